//! Cutting a stream of records into batches.

use std::fmt;
use std::mem::take;

use arrow_array::RecordBatch;
use converter_core::{Loss, Record, Result};

use super::Columns;
use super::shape::{Inferences, Shape};
use super::table::Table;

/// Turns records of any converter into [`RecordBatch`]es, whose schemas are those of the records.
///
/// Each field of a struct is a column, and any other value is the column `value`. A batch ends
/// when it is full, and before a record of another schema. Data without a schema gets one that fits
/// all that has been seen, in which every field is optional.
///
/// ```
/// use converter_arrow::Batcher;
/// use converter_core::{Data, Record, SchemaBuilder};
///
/// let (numbers, words) = (SchemaBuilder::int64().build()?, SchemaBuilder::string().build()?);
/// let mut batcher = Batcher::new();
/// for value in [Data::new(&numbers, 1_i64)?, Data::new(&numbers, 2_i64)?, Data::new(&words, "three")?] {
///     batcher.push(&Record::new("counts").with_value(value))?;
/// }
/// batcher.flush()?;
///
/// let rows: Vec<_> = batcher.drain().map(|batch| batch.num_rows()).collect();
/// assert_eq!(rows, [2, 1]);
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct Batcher {
    columns: Columns,
    allowed: Loss,
    max_rows: usize,
    max_bytes: usize,
    seen: Inferences,
    open: Option<Table>,
    ended: Vec<RecordBatch>,
}

impl Batcher {
    /// A batcher of values alone, for batches of 8,192 rows or 64 MiB.
    pub fn new() -> Self {
        Self {
            columns: Columns::NONE,
            allowed: Loss::NONE,
            max_rows: 8192,
            max_bytes: 64 << 20,
            seen: Inferences::default(),
            open: None,
            ended: Vec::new(),
        }
    }

    /// Adds columns for keys, headers or Kafka's coordinates. Call it before the first record.
    #[must_use]
    pub fn with_columns(self, columns: Columns) -> Self {
        Self { columns, ..self }
    }

    /// Lets values change as [`BatchBuilder::with_allowed_loss`](crate::BatchBuilder::with_allowed_loss)
    /// says, except that no field is dropped. Call it before the first record.
    #[must_use]
    pub fn with_allowed_loss(self, allowed: Loss) -> Self {
        // A member that is new must fail, so that the schema is inferred again.
        let kinds = [Loss::PRECISION, Loss::RANGE].into_iter();
        let kinds = kinds.filter(|&kind| allowed.contains(kind));
        let allowed = kinds.fold(Loss::NONE, |all, kind| all | kind);
        Self { allowed, ..self }
    }

    /// Ends a batch once it has this many rows.
    #[must_use]
    pub fn with_max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// Ends a batch once it takes up about this many bytes.
    #[must_use]
    pub fn with_max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Adds a record, which may end a batch. Take those out with [`drain`](Self::drain).
    ///
    /// # Errors
    ///
    /// A data error, with the field's path, for a value that Arrow cannot hold, for a recursive
    /// schema, and for a tombstone without [`Columns::KEY`]. The open batch is then as it was.
    pub fn push(&mut self, record: &Record) -> Result<()> {
        let appended = match &mut self.open {
            Some(open) if open.shape().suits(record) => match open.append(record) {
                Err(_) if open.shape().is_inferred() => None,
                outcome => Some(outcome),
            },
            _ => None,
        };
        appended.unwrap_or_else(|| self.start_with(record))?;
        let is_full =
            |it: &Table| it.len() >= self.max_rows || it.size_in_bytes() >= self.max_bytes;
        if self.open.as_ref().is_some_and(is_full) {
            self.flush()?;
        }
        Ok(())
    }

    /// Ends the open batch, if it has rows.
    ///
    /// # Errors
    ///
    /// A configuration error if Arrow refuses the batch.
    pub fn flush(&mut self) -> Result<()> {
        if let Some(open) = self.open.as_mut().filter(|open| open.len() > 0) {
            self.ended.push(open.finish()?);
        }
        Ok(())
    }

    /// Takes out the batches that have ended, oldest first.
    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = RecordBatch> + use<> {
        take(&mut self.ended).into_iter()
    }

    /// The open batch ends only once the record is known to be good.
    fn start_with(&mut self, record: &Record) -> Result<()> {
        let unknown = Shape::unknown(self.columns);
        let shape = self.open.as_ref().map_or(&unknown, Table::shape);
        let mut next = Table::new(shape.next(record, &mut self.seen)?, self.allowed)?;
        next.append(record)?;
        self.flush()?;
        self.open = Some(next);
        Ok(())
    }
}

impl Default for Batcher {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Batcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batcher")
            .field("columns", &self.columns)
            .finish_non_exhaustive()
    }
}

//! Writing records to a Parquet file.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{RecordBatch, new_null_array};
use arrow_schema::{DataType, SchemaRef};
use converter_core::{Error, Loss, Record, Result};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::extensions;
use crate::builder::batch_of;
use crate::records::{Columns, Shape, Table};
use crate::schema::parts_of;

/// Rows are encoded once they take up this many bytes.
const BATCH_BYTES: usize = 4 << 20;
/// Rows wait for the first key or value that is not null until they take up this many bytes.
const WAITING_BYTES: usize = 32 << 20;
/// A row group is written once its encoded pages take up this many bytes.
const ROW_GROUP_BYTES: usize = 64 << 20;
/// Arrow's schema is stored as a FlatBuffer, which readers refuse beyond 64 levels in all.
const MOST_LEVELS: usize = 60;

/// Writes records to a Parquet file, with the columns of a [`Batcher`](crate::Batcher) and zstd.
///
/// A file has one schema: that of the first key and the first value. A record of another is written
/// by the names of its fields, if each value then reads back as it was. Nothing is readable before
/// [`finish`](Self::finish). Memory holds one row group of about 64 MiB.
///
/// ```
/// use std::fs::File;
///
/// use converter_arrow::{Columns, ParquetReader, ParquetWriter};
/// use converter_core::{Data, Loss, Params, Record, SchemaBuilder};
///
/// let schema = SchemaBuilder::structure().name("shop.Order").field("id", SchemaBuilder::int64()).build()?;
/// let order = Record::new("orders").with_value(Data::builder(&schema).set("id", 7_i64)?.build()?);
///
/// let path = std::env::temp_dir().join(format!("orders-{}.parquet", std::process::id()));
/// let mut writer = ParquetWriter::new(File::create(&path)?, Columns::COORDINATES, Loss::NONE)?;
/// writer.write(&order)?;
/// writer.finish()?;
///
/// let records = ParquetReader::new(File::open(&path)?, &Params::new())?;
/// assert_eq!(records.collect::<Result<Vec<_>, _>>()?, [order]);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), converter_core::Error>(())
/// ```
pub struct ParquetWriter<W: Write + Send> {
    table: Table,
    allowed: Loss,
    state: State<W>,
}

enum State<W: Write + Send> {
    /// The schema may still change. The batches are those of the shapes before the table's.
    Waiting(W, Vec<RecordBatch>),
    Writing(Box<ArrowWriter<W>>),
    /// The output has failed, so rows may be missing from it.
    Failed,
}

impl<W: Write + Send> ParquetWriter<W> {
    /// A writer with these columns beside the values'. `allowed` is as for
    /// [`BatchBuilder::with_allowed_loss`](crate::BatchBuilder::with_allowed_loss).
    ///
    /// # Errors
    ///
    /// A configuration error if Arrow refuses the columns.
    pub fn new(output: W, columns: Columns, allowed: Loss) -> Result<Self> {
        Ok(Self {
            table: Table::new(Shape::unknown(columns), allowed)?,
            allowed,
            state: State::Waiting(output, Vec::new()),
        })
    }

    /// Appends a record.
    ///
    /// # Errors
    ///
    /// Those of [`write_all`](Self::write_all).
    pub fn write(&mut self, record: &Record) -> Result<()> {
        self.write_all(std::slice::from_ref(record))
    }

    /// Appends all the records, or none.
    ///
    /// # Errors
    ///
    /// A data error as for [`Batcher::push`](crate::Batcher::push), or for a record that does not
    /// fit the file's schema. The writer can go on after those, but not after the output's error.
    pub fn write_all(&mut self, records: &[Record]) -> Result<()> {
        let shape = self.table.shape();
        match &mut self.state {
            State::Failed => return Err(has_failed()),
            State::Waiting(_, earlier) if !shape.is_complete() => {
                let wider = records
                    .iter()
                    .try_fold(shape.clone(), Shape::completed_by)?;
                if wider == *shape {
                    append_all(&mut self.table, records)?;
                } else {
                    let mut table = Table::new(wider, self.allowed)?;
                    check_depth(table.schema())?;
                    append_all(&mut table, records)?;
                    earlier.push(std::mem::replace(&mut self.table, table).finish()?);
                }
            }
            _ => append_all(&mut self.table, records)?,
        }
        let is_waiting =
            matches!(self.state, State::Waiting(..)) && !self.table.shape().is_complete();
        let most_bytes = if is_waiting {
            WAITING_BYTES
        } else {
            BATCH_BYTES
        };
        if self.table.size_in_bytes() >= most_bytes {
            self.state = State::Writing(self.encode_rows()?);
        }
        Ok(())
    }

    /// Ends the file, and gives the output back.
    ///
    /// # Errors
    ///
    /// The output's.
    pub fn finish(mut self) -> Result<W> {
        let mut output = self.encode_rows()?.into_inner().map_err(failure)?;
        output.flush()?;
        Ok(output)
    }

    /// Moves the table's rows into the file. The state is `Failed` until the file is put back.
    fn encode_rows(&mut self) -> Result<Box<ArrowWriter<W>>> {
        let schema = Arc::clone(self.table.schema());
        let (mut file, earlier) = match std::mem::replace(&mut self.state, State::Failed) {
            State::Waiting(output, earlier) => (start(output, &schema).map_err(failure)?, earlier),
            State::Writing(file) => (file, Vec::new()),
            State::Failed => return Err(has_failed()),
        };
        for batch in earlier {
            file.write(&widen(&batch, &schema)?).map_err(failure)?;
        }
        file.write(&self.table.finish()?).map_err(failure)?;
        if file.memory_size() >= ROW_GROUP_BYTES {
            file.flush().map_err(failure)?;
        }
        Ok(file)
    }
}

impl<W: Write + Send> fmt::Debug for ParquetWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetWriter").finish_non_exhaustive()
    }
}

fn append_all(table: &mut Table, records: &[Record]) -> Result<()> {
    let len = table.len();
    for record in records {
        if let Err(error) = table.append(record) {
            table.truncate(len);
            return Err(explain(error, table.shape(), record));
        }
    }
    Ok(())
}

fn explain(error: Error, shape: &Shape, record: &Record) -> Error {
    let remedy = match shape.suits(record) {
        true if record.value.is_null() && !shape.has_keys() => return error,
        false => "write the records from here on to another file",
        true if shape.is_inferred() => "read the records under a schema that fits them all",
        true => return error,
    };
    let help = match error.help() {
        Some(other) => format!("{remedy}; or else {other}"),
        None => remedy.to_owned(),
    };
    (error.with_help(help)).context("a Parquet file has only the schema of its first record")
}

fn start<W: Write + Send>(
    output: W,
    schema: &SchemaRef,
) -> Result<Box<ArrowWriter<W>>, ParquetError> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .build();
    let options = ArrowWriterOptions::new()
        .with_properties(properties)
        .with_parquet_schema(extensions::to_parquet(schema)?);
    ArrowWriter::try_new_with_options(output, Arc::clone(schema), options).map(Box::new)
}

/// A batch from before the keys' or the values' schema was known, with nulls in their columns.
fn widen(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch> {
    let columns = schema.fields().iter().map(|field| {
        let own = batch.column_by_name(field.name());
        let own = own.filter(|column| column.data_type() == field.data_type());
        own.map_or_else(
            || new_null_array(field.data_type(), batch.num_rows()),
            Arc::clone,
        )
    });
    batch_of(schema, columns.collect(), batch.num_rows())
}

fn check_depth(schema: &SchemaRef) -> Result<()> {
    fn levels(data_type: &DataType) -> usize {
        let parts = parts_of(data_type).iter().map(|it| levels(it.data_type()));
        // A map's entries are a level of their own.
        parts.max().unwrap_or(0) + 1 + usize::from(matches!(data_type, DataType::Map(..)))
    }
    match (schema.fields().iter()).find(|it| levels(it.data_type()) > MOST_LEVELS) {
        Some(field) => {
            let message = format!("a Parquet file holds at most {MOST_LEVELS} levels of nesting");
            Err(Error::data(message).in_field(field.name()))
        }
        None => Ok(()),
    }
}

/// It is never a data error, since skipping a record would not mend the file.
fn failure(error: ParquetError) -> Error {
    let error = match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(cause) => Error::from(*cause),
            Err(cause) => Error::io(cause.to_string()),
        },
        other => Error::io(other.to_string()),
    };
    error.context("cannot write the Parquet file")
}

fn has_failed() -> Error {
    Error::io("cannot write the Parquet file after an earlier failure")
}

//! Reading a Parquet file as records.

use std::fmt;
use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use converter_core::{Error, Limits, Loss, Params, Record, Result, Schema, Text};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::ParquetMetaDataReader;

use super::panics::{damaged, decoding};
use super::{bounds, extensions};
use crate::records::{BatchReader, Columns};

/// Reads the rows of a Parquet file as records, as a [`BatchReader`] does.
///
/// It holds a few pages of each column at a time. If the file is damaged, the error is the last
/// item. See [`ParquetWriter`](super::ParquetWriter) for an example.
pub struct ParquetReader {
    file: File,
    metadata: ArrowReaderMetadata,
    limits: Limits,
    rows: BatchReader,
    next_group: usize,
    group: Option<Group>,
    batch: RecordBatch,
    next_row: usize,
}

/// The row group that is being read.
struct Group {
    batches: ParquetRecordBatchReader,
    rows_left: i64,
}

impl ParquetReader {
    /// Reads the file's schema. `params` may have `limits.*` and `allow.loss`.
    ///
    /// # Errors
    ///
    /// A data error if the file is damaged or has a type that Connect lacks, a configuration error
    /// for a bad setting, or the file's error.
    pub fn new(file: File, params: &Params) -> Result<Self> {
        let (limits, allowed) = Error::both(Limits::new(params), Loss::allowed(params))?;
        let footer = bounds::read_footer(&file, &limits)?;
        let offered = decoding(|| {
            let footer = ParquetMetaDataReader::decode_metadata(&footer)?;
            ArrowReaderMetadata::try_new(Arc::new(footer), ArrowReaderOptions::new())
        })?;
        // Without a column, nothing would bound the number of rows.
        if offered.parquet_schema().num_columns() == 0 {
            return Err(Error::data("the Parquet file has no columns"));
        }
        let schema = extensions::to_decoded(offered.schema(), offered.parquet_schema(), allowed)?;
        let schema = Arc::new(schema);
        let options = ArrowReaderOptions::new().with_schema(Arc::clone(&schema));
        let footer = Arc::clone(offered.metadata());
        Ok(Self {
            file,
            metadata: decoding(|| ArrowReaderMetadata::try_new(footer, options))?,
            limits,
            rows: BatchReader::new(&schema)?.with_limits(limits),
            next_group: 0,
            group: None,
            batch: RecordBatch::new_empty(Arc::new(arrow_schema::Schema::empty())),
            next_row: 0,
        })
    }

    /// Sets the topic of records whose row has none, which is otherwise empty.
    #[must_use]
    pub fn with_topic(mut self, topic: impl Into<Text>) -> Self {
        self.rows = self.rows.with_topic(topic);
        self
    }

    /// The schema of the records' values.
    pub fn value_schema(&self) -> &Schema {
        self.rows.value_schema()
    }

    /// The parts of a record that the file has beside the value.
    pub fn columns(&self) -> Columns {
        self.rows.columns()
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some(group) = &mut self.group {
                if let Some(batch) = decoding(|| group.batches.next().transpose())? {
                    group.rows_left -= batch.num_rows() as i64;
                    return Ok(Some(batch));
                }
                if group.rows_left != 0 {
                    return Err(damaged("a row group does not have the rows that it claims"));
                }
            }
            self.group = self.open_next_group()?;
            if self.group.is_none() {
                return Ok(None);
            }
        }
    }

    fn open_next_group(&mut self) -> Result<Option<Group>> {
        let index = self.next_group;
        let Some(group) = self.metadata.metadata().row_groups().get(index) else {
            return Ok(None);
        };
        self.next_group += 1;
        let batch_rows = bounds::batch_rows(&self.file, group, &self.limits)?;
        let (file, metadata) = (self.file.try_clone()?, self.metadata.clone());
        let batches = decoding(|| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata)
                .with_row_groups(vec![index])
                .with_batch_size(batch_rows)
                .build()
        })?;
        let rows_left = group.num_rows();
        Ok(Some(Group { batches, rows_left }))
    }
}

impl Iterator for ParquetReader {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        while self.next_row == self.batch.num_rows() {
            match self.next_batch().transpose()? {
                Ok(batch) => (self.batch, self.next_row) = (batch, 0),
                Err(error) => {
                    (self.group, self.next_group) = (None, usize::MAX);
                    return Some(Err(error));
                }
            }
        }
        let row = self.next_row;
        self.next_row += 1;
        // The decoder does not validate all its arrays, so reading one may panic too.
        let record = decoding(|| Ok::<_, Error>(self.rows.record(&self.batch, row)));
        Some(record.flatten())
    }
}

impl fmt::Debug for ParquetReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ParquetReader").finish_non_exhaustive()
    }
}

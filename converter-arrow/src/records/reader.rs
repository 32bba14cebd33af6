//! Reading the rows of batches as records.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::{Fields, SchemaRef};
use converter_core::{Data, Error, Limits, Record, Result, Schema, Text};

use super::Columns;
use super::cells::Cells;
use super::columns::{COLUMNS_KEY, Extra, VALUE_KEY};
use crate::schema::{from_arrow_field, from_arrow_schema};

/// Turns the rows of batches with one schema into records. It undoes a [`Batcher`](crate::Batcher).
///
/// A row of a batch from elsewhere is a value: the struct that
/// [`from_arrow_schema`](crate::from_arrow_schema) gives.
///
/// ```
/// use std::sync::Arc;
///
/// use arrow_array::{ArrayRef, RecordBatch, UInt8Array};
/// use converter_arrow::BatchReader;
///
/// let batch = RecordBatch::try_from_iter([("age", Arc::new(UInt8Array::from(vec![200])) as ArrayRef)])?;
/// let reader = BatchReader::new(&batch.schema())?.with_topic("people");
///
/// let records = reader.records(&batch).collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(records[0].value.field("age")?.as_i64()?, 200);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct BatchReader {
    fields: Fields,
    columns: Columns,
    topic: Text,
    limits: Limits,
    value: Schema,
    value_columns: ValueColumns,
    extras: Vec<(Extra, usize, Schema)>,
}

/// Where in a batch the values are.
#[derive(Clone, Debug)]
enum ValueColumns {
    Whole(usize),
    Fields(Vec<usize>),
}

impl BatchReader {
    /// A reader of batches with this schema.
    ///
    /// # Errors
    ///
    /// Those of [`from_arrow_schema`](crate::from_arrow_schema).
    pub fn new(schema: &SchemaRef) -> Result<Self> {
        let (fields, metadata) = (schema.fields(), schema.metadata());
        let columns = metadata
            .get(COLUMNS_KEY)
            .map_or(Ok(Columns::NONE), |list| {
                let damaged = |_| Error::data(format!("the metadata `{COLUMNS_KEY}` is damaged"));
                list.parse().map_err(damaged)
            })?;
        let mut extras = Vec::new();
        // A query may have dropped columns, and kept the metadata.
        for extra in columns.extras() {
            if let Some((index, field)) = fields.find(extra.name()) {
                let schema = from_arrow_field(field).map_err(|it| it.in_field(extra.name()))?;
                extras.push((extra, index, schema));
            }
        }
        let is_of_value = |index: &usize| extras.iter().all(|extra| extra.1 != *index);
        let rest: Vec<_> = (0..fields.len()).filter(is_of_value).collect();
        let (value, value_columns) = match rest[..] {
            [only] if metadata.get(VALUE_KEY) == Some(fields[only].name()) => {
                (from_arrow_field(&fields[only])?, ValueColumns::Whole(only))
            }
            _ => {
                let own: Fields = rest.iter().map(|&it| Arc::clone(&fields[it])).collect();
                let own = arrow_schema::Schema::new_with_metadata(own, metadata.clone());
                (from_arrow_schema(&own)?, ValueColumns::Fields(rest))
            }
        };
        Ok(Self {
            fields: fields.clone(),
            columns,
            topic: Text::default(),
            limits: Limits::default(),
            value,
            value_columns,
            extras,
        })
    }

    /// Sets the topic of records whose row has none, which is otherwise empty.
    #[must_use]
    pub fn with_topic(self, topic: impl Into<Text>) -> Self {
        let topic = topic.into();
        Self { topic, ..self }
    }

    /// Sets the most bytes and values of one row, in place of the defaults.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The schema of the records' values.
    pub fn value_schema(&self) -> &Schema {
        &self.value
    }

    /// The parts of a record that the batches have beside the value.
    pub fn columns(&self) -> Columns {
        self.columns
    }

    /// The record of each row.
    ///
    /// An item is a data error, with the field's path, if its row is beyond the limits or does not
    /// fit the Connect schema. It is a configuration error if the batch has other columns.
    pub fn records(&self, batch: &RecordBatch) -> impl ExactSizeIterator<Item = Result<Record>> {
        let is_ours = *batch.schema_ref().fields() == self.fields;
        (0..batch.num_rows()).map(move |row| match is_ours {
            true => self.record(batch, row),
            false => Err(Error::config(
                "the batch has another schema than its reader",
            )),
        })
    }

    /// The batch must have the reader's columns.
    pub(crate) fn record(&self, batch: &RecordBatch, row: usize) -> Result<Record> {
        let (mut record, mut is_tombstone) = (Record::new(self.topic.clone()), false);
        let mut cells = Cells::new(&self.limits);
        for (extra, index, schema) in &self.extras {
            let column = batch.column(*index);
            // A key's column is nullable, even if its schema is required.
            if column.is_null(row) {
                continue;
            }
            if let (Extra::Tombstone, Some(marks)) = (extra, column.as_boolean_opt()) {
                is_tombstone = marks.value(row);
                continue;
            }
            let cell = cells.read(column, row, schema.as_ref());
            cell.and_then(|it| extra.set(&mut record, Data::from_parts(Some(schema.clone()), it)))
                .map_err(|error| error.in_field(extra.name()))?;
        }
        if !is_tombstone {
            record.value = self.value(batch, row)?;
        }
        Ok(record)
    }

    fn value(&self, batch: &RecordBatch, row: usize) -> Result<Data> {
        let (mut cells, schema) = (Cells::new(&self.limits), self.value.as_ref());
        let value = match &self.value_columns {
            ValueColumns::Whole(index) => cells.read(batch.column(*index), row, schema),
            ValueColumns::Fields(indices) => {
                cells.fields(indices.iter().map(|&it| batch.column(it)), row, schema)
            }
        };
        Ok(Data::from_parts(Some(self.value.clone()), value?))
    }
}

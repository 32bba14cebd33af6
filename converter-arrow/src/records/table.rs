//! The rows of records that have one shape.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::{Field, Fields, SchemaRef};
use converter_core::text::Quoted;
use converter_core::{DataRef, Error, Loss, Record, Result, Schema};

use super::Columns;
use super::columns::{COLUMNS_KEY, Extra, VALUE_KEY};
use super::shape::Shape;
use crate::builder::{ArrayBuilder, Rules, batch_of};
use crate::schema::{labels, to_arrow_field, to_arrow_schema};

/// The column of values that are no structs.
const VALUE_COLUMN: &str = "value";

/// Collects records as rows, in which every value keeps its type.
pub(crate) struct Table {
    shape: Shape,
    schema: SchemaRef,
    values: ArrayBuilder,
    /// Whether each field of the values is a column.
    is_spread: bool,
    extras: Vec<ExtraColumn>,
}

struct ExtraColumn {
    extra: Extra,
    schema: Schema,
    builder: ArrayBuilder,
}

impl Table {
    pub(crate) fn new(shape: Shape, allowed: Loss) -> Result<Self> {
        let rules = Rules {
            allowed,
            keeps_types: true,
            ..Rules::default()
        };
        let value = shape.value.schema()?;
        let is_spread = value.fields().len() > 0;
        let (mut fields, mut metadata) = value_columns(&value, shape.columns)?;
        metadata.insert(COLUMNS_KEY.to_owned(), shape.columns.to_string());
        let values = match is_spread {
            true => Field::new_struct("", fields.clone(), false),
            false => fields[0].clone(),
        };
        let mut extras = Vec::new();
        for extra in shape.columns.extras() {
            if fields.iter().any(|field| field.name() == extra.name()) {
                return Err(name_taken(extra));
            }
            let schema = (extra.schema()).map_or_else(|| shape.key.schema(), |it| it.build())?;
            let mut field = to_arrow_field(extra.name(), schema.as_ref())?;
            if extra == Extra::Key {
                field = labels::with_nullable(field, true);
            }
            fields.push(field.clone());
            extras.push(ExtraColumn {
                extra,
                schema,
                builder: ArrayBuilder::new(Arc::new(field), rules)?,
            });
        }
        Ok(Self {
            shape,
            schema: Arc::new(arrow_schema::Schema::new_with_metadata(fields, metadata)),
            values: ArrayBuilder::new(Arc::new(values), rules)?,
            is_spread,
            extras,
        })
    }

    pub(crate) fn shape(&self) -> &Shape {
        &self.shape
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Appends a row, or leaves every column as it was.
    pub(crate) fn append(&mut self, record: &Record) -> Result<()> {
        let len = self.len();
        if !record.value.is_null() {
            self.values.append(record.value.as_ref())?;
        } else if self.shape.columns.contains(Columns::KEY) {
            self.values.append_absent();
        } else {
            return Err(
                Error::data("the record is a tombstone, which needs a key column")
                    .with_help("ask for `Columns::KEY`, or leave tombstones out"),
            );
        }
        let outcome = (self.extras.iter_mut()).try_for_each(|column| {
            let outcome = column.append(record);
            outcome.map_err(|error| error.in_field(column.extra.name()))
        });
        outcome.inspect_err(|_| self.truncate(len))
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        let extras = self.extras.iter().map(|it| it.builder.size_in_bytes());
        self.values.size_in_bytes() + extras.sum::<usize>()
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.values.truncate(len);
        for column in &mut self.extras {
            column.builder.truncate(len);
        }
    }

    /// Takes the rows out.
    pub(crate) fn finish(&mut self) -> Result<RecordBatch> {
        let (len, values) = (self.len(), self.values.finish()?);
        let mut arrays = match self.is_spread {
            true => values.as_struct().columns().to_vec(),
            false => vec![values],
        };
        for column in &mut self.extras {
            arrays.push(column.builder.finish()?);
        }
        batch_of(&self.schema, arrays, len)
    }
}

impl ExtraColumn {
    fn append(&mut self, record: &Record) -> Result<()> {
        match self.extra {
            Extra::Key if record.key.is_null() => {
                self.builder.append_absent();
                Ok(())
            }
            Extra::Key => self.builder.append(record.key.as_ref()),
            extra => {
                let value = extra.get(record)?;
                (self.builder).append(DataRef::new(Some(self.schema.as_ref()), &value))
            }
        }
    }
}

/// The columns of the values, and the metadata of their batch.
fn value_columns(value: &Schema, columns: Columns) -> Result<(Vec<Field>, labels::Metadata)> {
    let (fields, metadata) = if value.fields().len() > 0 {
        let schema = to_arrow_schema(value.as_ref())?;
        (schema.fields, schema.metadata)
    } else {
        let field = to_arrow_field(VALUE_COLUMN, value.as_ref())?;
        let mark = (VALUE_KEY.to_owned(), VALUE_COLUMN.to_owned());
        (Fields::from(vec![field]), [mark].into())
    };
    let has_tombstones = columns.contains(Columns::KEY);
    let fields = (fields.iter())
        .map(|it| labels::with_nullable(Field::clone(it), it.is_nullable() || has_tombstones));
    Ok((fields.collect(), metadata))
}

fn name_taken(extra: Extra) -> Error {
    let name = Quoted(extra.name());
    Error::data(format!(
        "the value has a field {name}, like the added column"
    ))
    .with_help("rename the field with ReplaceField, or do without that column")
}

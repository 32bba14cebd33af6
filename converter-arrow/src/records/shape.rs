//! The schemas that the keys and values of a batch have.

use converter_core::infer::Inference;
use converter_core::{Data, Record, Result, Schema, SchemaBuilder, SchemaRef, Value};

use super::Columns;

/// What decides a batch's Arrow schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(super) columns: Columns,
    /// It stays unknown if keys have no column.
    pub(super) key: Part,
    pub(super) value: Part,
}

/// The schema of the keys, or of the values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Part {
    /// There have been only nulls without a schema.
    Unknown,
    Declared(Schema),
    Inferred(Schema),
}

/// All that has been seen of keys and values without a schema.
#[derive(Debug, Default)]
pub(super) struct Inferences {
    key: Inference,
    value: Inference,
}

impl Shape {
    pub(crate) fn unknown(columns: Columns) -> Self {
        Self {
            columns,
            key: Part::Unknown,
            value: Part::Unknown,
        }
    }

    /// Whether the record has these schemas, or has none where they are inferred.
    pub(crate) fn suits(&self, record: &Record) -> bool {
        self.value.suits(&record.value) && (!self.has_keys() || self.key.suits(&record.key))
    }

    pub(crate) fn is_inferred(&self) -> bool {
        matches!(self.key, Part::Inferred(_)) || matches!(self.value, Part::Inferred(_))
    }

    /// The shape for this record. A null keeps the schema of the records before it.
    pub(super) fn next(&self, record: &Record, seen: &mut Inferences) -> Result<Self> {
        let key = match self.has_keys() {
            true => self.key.next(&record.key, &mut seen.key),
            false => Ok(Part::Unknown),
        };
        Ok(Self {
            columns: self.columns,
            key: key.map_err(|error| error.context("in the key"))?,
            value: self.value.next(&record.value, &mut seen.value)?,
        })
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.columns.contains(Columns::KEY)
    }
}

#[cfg(feature = "parquet")]
impl Shape {
    /// Whether no record can tell more.
    pub(crate) fn is_complete(&self) -> bool {
        self.value != Part::Unknown && (self.key != Part::Unknown || !self.has_keys())
    }

    /// This shape, with what is unknown taken from the record.
    pub(crate) fn completed_by(self, record: &Record) -> Result<Self> {
        let complete = |part, data| match part {
            Part::Unknown => part.next(data, &mut Inference::default()),
            known => Ok(known),
        };
        let key = if self.has_keys() {
            &record.key
        } else {
            &Data::NULL
        };
        Ok(Self {
            columns: self.columns,
            key: complete(self.key, key).map_err(|error| error.context("in the key"))?,
            value: complete(self.value, &record.value)?,
        })
    }
}

impl Part {
    /// A column of nulls needs some type, and gets that of bytes.
    pub(super) fn schema(&self) -> Result<Schema> {
        match self {
            Self::Unknown => SchemaBuilder::bytes().optional().build(),
            Self::Declared(schema) | Self::Inferred(schema) => Ok(schema.clone()),
        }
    }

    fn suits(&self, data: &Data) -> bool {
        match (self, data.schema()) {
            _ if data.is_null() => true,
            (Self::Declared(own), Some(schema)) => own == schema,
            (Self::Inferred(_), None) => true,
            _ => false,
        }
    }

    fn next(&self, data: &Data, seen: &mut Inference) -> Result<Self> {
        match data.schema() {
            Some(schema) => Ok(Self::Declared(schema.clone())),
            None if data.is_null() => Ok(self.clone()),
            None => {
                // A value that disagrees with those before it starts afresh.
                let inferred = infer(seen, data.value()).or_else(|_| {
                    *seen = Inference::default();
                    infer(seen, data.value())
                });
                inferred.map(Self::Inferred)
            }
        }
    }
}

fn infer(seen: &mut Inference, value: &Value) -> Result<Schema> {
    seen.add(value)?;
    all_optional(seen.schema()?.as_ref()).build()
}

/// That a member has always been there says little about later values.
fn all_optional(schema: SchemaRef<'_>) -> SchemaBuilder {
    let copy = match schema.items() {
        Some(items) => SchemaBuilder::array(all_optional(items)),
        None => (schema.fields()).fold(schema.to_builder().without_fields(), |copy, field| {
            copy.field(field.name(), all_optional(field.schema()))
        }),
    };
    copy.optional()
}

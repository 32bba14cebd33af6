//! SimpleHeaderConverter's guess at the type of a text.
//!
//! Throughout, `None` means that the text is no such value, or that the guess would lose some of it.

mod container;
mod scalar;

use crate::cache::SharedSchema;
use crate::java_text::{self, Notation};
use crate::{Data, DataRef, Kind, Limits, Loss, Result, Schema, SchemaBuilder, Value};

/// Guesses types, and holds the schemas that most guesses share.
#[derive(Debug)]
pub(super) struct Guesser {
    limits: Limits,
    allowed: Loss,
    schemas: Vec<(Kind, SharedSchema)>,
}

impl Guesser {
    /// A guesser that leaves as a string whatever passes the limits and, unless `allowed` has
    /// [`Loss::GUESS`], whatever would be written as other text.
    pub(super) fn new(limits: Limits, allowed: Loss) -> Result<Self> {
        let builders = [
            SchemaBuilder::string(),
            SchemaBuilder::int8(),
            SchemaBuilder::int16(),
            SchemaBuilder::int32(),
            SchemaBuilder::int64(),
            SchemaBuilder::boolean(),
            SchemaBuilder::float32(),
            SchemaBuilder::float64(),
            SchemaBuilder::date(),
            SchemaBuilder::time(),
            SchemaBuilder::timestamp(),
        ];
        let schemas = builders.into_iter().map(|builder| {
            builder
                .build()
                .map(|schema| (Kind::of(schema.as_ref()), SharedSchema::new(schema)))
        });
        Ok(Self {
            limits,
            allowed,
            schemas: schemas.collect::<Result<_>>()?,
        })
    }

    /// The value that `text` spells, or else `text` itself as a string.
    ///
    /// The schema is a required one. Null has none, nor has a container whose parts are of several
    /// types or of none.
    pub(super) fn guess(&self, text: &str) -> Data {
        let trimmed = text.trim_matches(is_blank);
        let value = match trimmed.as_bytes().first() {
            Some(b'[' | b'{') => container::parse(trimmed, &self.limits),
            _ => scalar::parse(trimmed, &self.limits),
        };
        let value = value
            // `007` and `1.10` would be written back as `7` and `1.1`.
            .filter(|value| self.allowed.contains(Loss::GUESS) || self.prints_as(value, text))
            .unwrap_or_else(|| text.into());
        Data::from_parts(self.schema_of(&value), value)
    }

    /// Whether `value` is written back as `text`. A null never is, since it is written as no value.
    fn prints_as(&self, value: &Value, text: &str) -> bool {
        let (mut printed, data) = (Vec::with_capacity(text.len()), DataRef::new(None, value));
        !value.is_null()
            && java_text::append(
                &mut printed,
                data,
                Notation::Header,
                &self.limits,
                self.allowed,
            )
            .is_ok()
            && printed == text.as_bytes()
    }

    fn schema_of(&self, value: &Value) -> Option<Schema> {
        let builder = match value {
            Value::Decimal(decimal) => SchemaBuilder::decimal(decimal.scale()),
            Value::Array(items) => SchemaBuilder::array(self.schema_of_all(items.iter())?),
            Value::Map(map) => SchemaBuilder::map(
                self.schema_of_all(map.iter().map(|(key, _)| key))?,
                self.schema_of_all(map.iter().map(|(_, value)| value))?,
            ),
            _ => {
                let kind = Kind::of_value(value)?;
                let shared = self.schemas.iter().find(|(known, _)| *known == kind);
                return shared.map(|(_, schema)| schema.get());
            }
        };
        builder.build().ok()
    }

    fn schema_of_all<'a>(&self, mut values: impl Iterator<Item = &'a Value>) -> Option<Schema> {
        let schema = self.schema_of(values.next()?)?;
        values
            .all(|value| self.schema_of(value).as_ref() == Some(&schema))
            .then_some(schema)
    }
}

/// Whether Java's `String.trim` removes the character.
fn is_blank(character: char) -> bool {
    character <= ' '
}

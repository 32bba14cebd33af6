//! Values without a schema.

use converter_core::{Decimal, Error, Map, Result, Value, float};

use super::Encoder;
use super::scalar::{append_base64, append_boolean, append_decimal, append_integer, append_text};

impl Encoder<'_> {
    /// The commonest values, inlined into each loop.
    #[inline(always)]
    pub(super) fn schemaless(&mut self, value: &Value) -> Result<()> {
        match *value {
            Value::String(ref text) => append_text(self.out, text),
            Value::Int64(value) => append_integer(self.out, value),
            Value::Null => self.out.extend_from_slice(b"null"),
            _ => return self.rarer_schemaless(value),
        }
        Ok(())
    }

    fn rarer_schemaless(&mut self, value: &Value) -> Result<()> {
        match *value {
            Value::Boolean(value) => append_boolean(self.out, value),
            Value::Int8(value) => append_integer(self.out, value.into()),
            Value::Int16(value) => append_integer(self.out, value.into()),
            Value::Int32(value) => append_integer(self.out, value.into()),
            Value::Float32(value) => float::append_json(self.out, value),
            Value::Float64(value) => float::append_json(self.out, value),
            Value::UInt64(value) => append_decimal(self.out, &Decimal::new(value.into(), 0)),
            Value::Decimal(ref decimal) => append_decimal(self.out, decimal),
            Value::Bytes(ref bytes) => append_base64(self.out, bytes),
            Value::Array(ref items) => {
                return self.nested(|this| this.each(*b"[]", items, Self::schemaless));
            }
            Value::Map(ref map) => return self.nested(|this| this.schemaless_map(map)),
            _ => return Err(needs_schema(value)),
        }
        Ok(())
    }

    fn schemaless_map(&mut self, map: &Map) -> Result<()> {
        // As in Java, a map is an object only if all its keys are strings, and else a list of
        // pairs.
        if !map.iter().all(|(key, _)| matches!(key, Value::String(_))) {
            return self.entries(map, Self::schemaless, Self::schemaless);
        }
        self.each(*b"{}", map.iter(), |this, (key, value)| {
            this.schemaless(key)?;
            this.out.push(b':');
            this.schemaless(value)
        })
    }
}

#[cold]
fn needs_schema(value: &Value) -> Error {
    Error::data(format!(
        "{} cannot be written without a schema",
        value.describe()
    ))
    .with_help("give the data a schema, or turn the value into a string or a number")
}

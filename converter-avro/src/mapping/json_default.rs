//! A Connect default, as an Avro schema's text spells it.

use converter_core::float::{Float, JavaFloat};
use converter_core::json_text::Json;
use converter_core::{Kind, Result, SchemaRef, Value};

use super::avro_form::{has_string_keys, is_union};
use super::{Packed, scrub};
use crate::settings::Options;

/// What one value of a default counts towards the limit on a schema's size, besides its text.
const VALUE_SIZE: usize = 8;

pub(super) struct JsonDefault {
    pub(super) json: Json,
    /// Whether Avro itself can read it, so that it may be a field's default.
    pub(super) is_valid: bool,
}

/// Spells the defaults of one schema.
///
/// A null in a struct's default becomes that field's default, which can multiply without end.
/// All the work therefore counts towards the size of the schema.
pub(super) struct DefaultToJson<'a> {
    options: &'a Options,
    spent: usize,
    is_valid: bool,
}

impl<'a> DefaultToJson<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self {
            options,
            spent: 0,
            is_valid: true,
        }
    }

    pub(super) fn default_of(&mut self, schema: SchemaRef<'_>) -> Result<Option<JsonDefault>> {
        let Some(default) = schema.default_value() else {
            return Ok(None);
        };
        self.is_valid = true;
        let json = self.value(schema, default, 0)?;
        Ok(Some(JsonDefault {
            json,
            is_valid: self.is_valid,
        }))
    }

    fn value(&mut self, schema: SchemaRef<'_>, value: &Value, level: usize) -> Result<Json> {
        self.options.limits.check_nesting(level)?;
        let json = match (value, schema.items(), schema.keys().zip(schema.values())) {
            (Value::Null, ..) => Json::Null,
            _ if let Some(packed) = Packed::of_connect(schema) => code_points(&packed.pack(value)?),
            (Value::Array(items), Some(schema), _) => {
                let items = items.iter().map(|item| self.value(schema, item, level + 1));
                Json::Array(items.collect::<Result<_>>()?)
            }
            (Value::Map(map), _, Some((keys, values))) => {
                let mut entries = Vec::with_capacity(map.len());
                for (key, value) in map.iter() {
                    let key = self.value(keys, key, level + 1)?;
                    entries.push([key, self.value(values, value, level + 1)?]);
                }
                self.map(entries, has_string_keys(schema, self.options))
            }
            (Value::Struct(values), ..) => self.structure(schema, values, level + 1)?,
            (Value::UInt64(_) | Value::NanoTime(_) | Value::NanoTimestamp { .. }, ..) => {
                // A default that Avro cannot hold is left out, since no value may ever need it.
                let narrowed = self.options.allowed.narrow(Kind::of(schema), value);
                self.is_valid &= narrowed.is_ok();
                narrowed.as_ref().map_or(Json::Null, scalar)
            }
            _ => scalar(value),
        };
        self.spent += VALUE_SIZE + json.as_str().map_or(0, str::len);
        self.options.limits.check_schema_bytes(self.spent)?;
        Ok(json)
    }

    fn map(&mut self, entries: Vec<[Json; 2]>, has_string_keys: bool) -> Json {
        if has_string_keys {
            let member = |[key, value]: [Json; 2]| Some((key.as_str()?.to_owned(), value));
            let members: Option<_> = entries.into_iter().map(member).collect();
            self.is_valid &= members.is_some();
            return members.map_or(Json::Null, Json::Object);
        }
        // Java prints the entries as `[key, value]`, where Avro expects records, so only an empty
        // map is a valid default.
        self.is_valid &= entries.is_empty();
        Json::Array(
            entries
                .into_iter()
                .map(|pair| Json::Array(pair.into()))
                .collect(),
        )
    }

    fn structure(&mut self, schema: SchemaRef<'_>, values: &[Value], level: usize) -> Result<Json> {
        let mut members = Vec::with_capacity(values.len());
        for (field, value) in schema.fields().zip(values) {
            let default = self.options.default_for_null(field.schema());
            let value = default.filter(|_| value.is_null()).unwrap_or(value);
            let json = self.value(field.schema(), value, level)?;
            // A union's default is the value of its first branch, so the other fields are not used.
            if is_union(schema) {
                self.is_valid &= !value.is_null() || schema.is_optional();
                return Ok(json);
            }
            self.spent += field.name().len();
            members.push((
                scrub::field_name(field.name(), self.options)?.into_owned(),
                json,
            ));
        }
        Ok(Json::Object(members))
    }
}

fn scalar(value: &Value) -> Json {
    match value {
        Value::Boolean(value) => Json::Boolean(*value),
        Value::Int8(number) => Json::number(number),
        Value::Int16(number) => Json::number(number),
        Value::Int32(number) | Value::Date(number) | Value::Time(number) => Json::number(number),
        Value::Int64(number) | Value::Timestamp(number) => Json::number(number),
        Value::Float32(number) => float(*number),
        Value::Float64(number) => float(*number),
        Value::String(text) => text.as_str().into(),
        Value::Bytes(bytes) => code_points(bytes),
        Value::Decimal(decimal) => decimal.with_be_bytes(code_points),
        _ => Json::Null,
    }
}

fn float(number: impl Float) -> Json {
    let text = JavaFloat(number).to_string();
    // JSON has no number for NaN or infinity.
    if number.into().is_finite() {
        Json::Number(text)
    } else {
        Json::String(text)
    }
}

fn code_points(bytes: &[u8]) -> Json {
    // Avro spells bytes as a string with one character from U+0000 to U+00FF for each byte.
    Json::String(bytes.iter().copied().map(char::from).collect())
}

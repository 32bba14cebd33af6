//! Whether a value fits a schema.

use super::SchemaRef;
use crate::{Error, Kind, Result, Value};

/// Checks types, arity and required values, all the way down.
pub(crate) fn check_value(schema: SchemaRef<'_>, value: &Value) -> Result<()> {
    if value.is_null() && schema.is_optional() {
        return Ok(());
    }
    let kind = Kind::of(schema);
    if Kind::of_value(value) != Some(kind) {
        return Err(Error::mismatch(kind, value));
    }
    let check_part = |part: Option<SchemaRef<'_>>, index, value| {
        part.map_or(Ok(()), |part| {
            check_value(part, value).map_err(|error| error.at_index(index))
        })
    };
    match value {
        Value::Array(items) => (0..)
            .zip(items)
            .try_for_each(|(index, item)| check_part(schema.items(), index, item)),
        Value::Map(map) => (0..).zip(map.iter()).try_for_each(|(index, (key, value))| {
            check_part(schema.keys(), index, key)?;
            check_part(schema.values(), index, value)
        }),
        Value::Struct(values) if values.len() != schema.fields().len() => Err(
            Error::wrong_field_count(schema.fields().len(), values.len()),
        ),
        Value::Struct(values) => schema.fields().zip(values).try_for_each(|(field, value)| {
            // Writers put the default in the place of this null, if the field is required.
            if value.is_null() && field.schema().default_value().is_some() {
                return Ok(());
            }
            check_value(field.schema(), value).map_err(|error| error.in_field(field.name()))
        }),
        _ => Ok(()),
    }
}

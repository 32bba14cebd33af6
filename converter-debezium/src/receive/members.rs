//! The parts of a record, which may or may not have a schema.

use converter_core::{DataRef, Value};

/// A struct's fields, or the entries of an object that was read without a schema.
pub(super) fn members(data: DataRef<'_>) -> impl Iterator<Item = (&str, DataRef<'_>)> {
    let fields = matches!(data.value(), Value::Struct(_))
        .then(|| data.fields().ok())
        .flatten();
    let entries = matches!(data.value(), Value::Map(_))
        .then(|| data.entries().ok())
        .flatten();
    let entries = entries.into_iter().flatten();
    let named = entries.filter_map(|(name, value)| Some((name.as_str().ok()?, value)));
    fields.into_iter().flatten().chain(named)
}

/// Unlike `DataRef::field`, a miss costs no error.
pub(super) fn member<'a>(data: DataRef<'a>, name: &str) -> Option<DataRef<'a>> {
    match data.value() {
        Value::Struct(values) => {
            let field = data.schema()?.field(name)?;
            Some(DataRef::new(
                Some(field.schema()),
                values.get(field.index())?,
            ))
        }
        Value::Map(map) => Some(DataRef::new(None, map.get(name)?)),
        _ => None,
    }
}

/// Unlike `DataRef::as_i64`, a miss costs no error.
pub(super) fn integer(value: &Value) -> Option<i64> {
    match *value {
        Value::Int8(number) => Some(number.into()),
        Value::Int16(number) => Some(number.into()),
        Value::Int32(number) => Some(number.into()),
        Value::Int64(number) => Some(number),
        _ => None,
    }
}

//! The key or the value that a transform works on: a struct with a schema, or a map without.

use std::collections::HashSet;

use converter_core::text::Quoted;
use converter_core::{Data, Error, Field, Kind, Map, Record, Result, SchemaRef, Side, Type, Value};

/// Moves the operand through `change`.
#[inline]
pub(crate) fn change(
    mut record: Record,
    side: Side,
    change: impl FnOnce(Data) -> Result<Data>,
) -> Result<Option<Record>> {
    let operand = of(&mut record, side);
    // The value is moved and never cloned. After an error, the record is dropped with it.
    *operand = change(std::mem::take(operand))?;
    Ok(Some(record))
}

/// As [`change`], but a null passes, and keeps its schema.
#[inline]
pub(crate) fn change_unless_null(
    record: Record,
    side: Side,
    change_data: impl FnOnce(Data) -> Result<Data>,
) -> Result<Option<Record>> {
    change(record, side, |data| {
        if data.is_null() {
            Ok(data)
        } else {
            change_data(data)
        }
    })
}

#[inline]
pub(crate) fn of(record: &mut Record, side: Side) -> &mut Data {
    match side {
        Side::Key => &mut record.key,
        Side::Value => &mut record.value,
    }
}

/// For the transforms that have nothing to make of a tombstone.
#[inline]
pub(crate) fn refuse_null(data: &Data) -> Result<()> {
    if data.is_null() {
        return Err(Error::data("expected a struct or a map, found null").with_help(
            "to let tombstones pass, give the transform a RecordIsTombstone predicate and `negate=true`",
        ));
    }
    Ok(())
}

/// The entries of a value without a schema.
#[inline]
pub(crate) fn into_map(value: Value) -> Result<Map> {
    match value {
        Value::Map(map) => Ok(map),
        other => Err(has_no_fields("a map", other.describe())),
    }
}

/// The values of a struct whose schema has `arity` fields.
#[inline]
pub(crate) fn read_values(value: &Value, arity: usize) -> Result<&[Value]> {
    match value {
        // `Data::from_parts` checks nothing, so this is what makes a plan's positions safe to index
        // by.
        Value::Struct(values) if values.len() == arity => Ok(values),
        Value::Struct(values) => Err(Error::wrong_field_count(arity, values.len())),
        other => Err(has_no_fields("a struct", other.describe())),
    }
}

/// The same, to be changed.
#[inline]
pub(crate) fn values_of(value: &mut Value, arity: usize) -> Result<&mut Vec<Value>> {
    match value {
        Value::Struct(values) => match values.len() {
            found if found == arity => Ok(values),
            found => Err(Error::wrong_field_count(arity, found)),
        },
        other => Err(has_no_fields("a struct", other.describe())),
    }
}

pub(crate) fn require_struct(schema: SchemaRef<'_>) -> Result<()> {
    match schema.base_type() {
        Type::Struct => Ok(()),
        _ => Err(has_no_fields("a struct", Kind::of(schema))),
    }
}

/// A field that a struct must have.
pub(crate) fn field_of<'a>(schema: SchemaRef<'a>, name: &str) -> Result<Field<'a>> {
    require_struct(schema)?;
    schema
        .field(name)
        .ok_or_else(|| Error::no_such_field(schema, name))
}

/// A map of entries that have been renamed, unless two have come to share a name.
pub(crate) fn distinct(entries: Vec<(Value, Value)>) -> Result<Map> {
    let mut keys =
        HashSet::with_capacity_and_hasher(entries.len(), foldhash::fast::RandomState::default());
    match entries.iter().find(|(key, _)| !keys.insert(key)) {
        Some((Value::String(name), _)) => Err(Error::data(format!(
            "two fields are named {}",
            Quoted(name)
        ))),
        _ => Ok(entries.into()),
    }
}

#[cold]
pub(crate) fn has_no_fields(expected: &str, found: impl std::fmt::Display) -> Error {
    Error::data(format!("expected {expected}, found {found}"))
        .with_help("this transform works on fields; check the converter, and `$Key` or `$Value`")
}

//! The members of a JSON object that its schema allows without naming them.
//!
//! They are a map in the struct's last field. Wherever the struct is shown as an object, that map's
//! entries stand beside the other fields.

use crate::{DataRef, Field, SchemaRef, Type, Value};

/// The name of the map's schema.
pub const NAME: &str = "kconv.json.AdditionalProperties";

/// The field that holds a struct's additional properties, if it has one.
pub fn field_of(schema: SchemaRef<'_>) -> Option<Field<'_>> {
    let is_text = |keys: SchemaRef<'_>| keys.base_type() == Type::String && !keys.is_optional();
    let holds_them = |map: SchemaRef<'_>| {
        map.name() == Some(NAME) && !map.is_optional() && map.keys().is_some_and(is_text)
    };
    schema
        .fields()
        // Only the last field can hold them, so this costs the same for a struct of any width.
        .next_back()
        .filter(|field| holds_them(field.schema()))
}

/// The named fields and then the additional properties, if the data is a struct that has those.
#[inline]
pub(crate) fn flattened(data: DataRef<'_>) -> Option<impl Iterator<Item = (&str, DataRef<'_>)>> {
    let Value::Struct(values) = data.value() else {
        return None;
    };
    let Some(Value::Map(others)) = values.last() else {
        return None;
    };
    let field = field_of(data.schema()?)?;
    let named = data.fields().ok()?.take(field.index());
    let others = others.iter().map(move |(name, value)| {
        let name = if let Value::String(name) = name {
            name.as_str()
        } else {
            // Only data that does not fit its schema has a key that is not a string.
            ""
        };
        (name, DataRef::new(field.schema().values(), value))
    });
    Some(named.chain(others))
}

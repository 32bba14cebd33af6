use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, Visitor};

use crate::Value;

/// The name by which our deserializers know a [`MaybeUnchanged`].
pub(super) const TYPE_NAME: &str = "$kconv::MaybeUnchanged";

/// What Debezium writes for an unchanged column, unless it is told otherwise.
const PLACEHOLDER: &str = "__debezium_unavailable_value";
const PLACEHOLDER_HSTORE: &str =
    r#"{"__debezium_unavailable_value":"__debezium_unavailable_value"}"#;
/// The version 3 UUID of its bytes.
const PLACEHOLDER_UUID: &str = "b68a35a7-17ad-35b3-af2a-ae46edb4545a";

/// A field for a column that an update may leave out, as PostgreSQL does with a large (TOASTed)
/// value that has not changed.
///
/// Such a column is an error for any other type, `Option<T>` included: it is not null. For a
/// nullable column, use `MaybeUnchanged<Option<T>>`. [`Data::deserialize`](crate::Data::deserialize)
/// knows it by Debezium's default placeholder, and leaves that as it is in a `serde_json::Value`.
///
/// ```
/// use converter_core::{Data, MaybeUnchanged};
///
/// let body: MaybeUnchanged<String> = Data::schemaless("__debezium_unavailable_value").deserialize()?;
/// assert_eq!(body, MaybeUnchanged::Unchanged);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaybeUnchanged<T> {
    /// The column's value.
    Value(T),
    /// Keep the value that you have.
    Unchanged,
}

impl<T> MaybeUnchanged<T> {
    /// The value, unless it is unchanged.
    pub fn into_value(self) -> Option<T> {
        match self {
            Self::Value(value) => Some(value),
            Self::Unchanged => None,
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for MaybeUnchanged<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(TYPE_NAME, ColumnVisitor(PhantomData))
    }
}

struct ColumnVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ColumnVisitor<T> {
    type Value = MaybeUnchanged<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a column's value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<Self::Value, D::Error> {
        T::deserialize(value).map(MaybeUnchanged::Value)
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(MaybeUnchanged::Unchanged)
    }
}

/// Whether this is Debezium's default placeholder, in the shape of any type of column.
#[inline]
pub(crate) fn is_placeholder(value: &Value) -> bool {
    match value {
        Value::Array(items) => match &items[..] {
            // In an array, the placeholder is one UUID, one string or byte string, or its bytes as
            // numbers.
            [Value::String(text)] if text == PLACEHOLDER_UUID => true,
            [item] => spells_placeholder(item),
            _ => items.iter().map(as_byte).eq(PLACEHOLDER.bytes().map(Some)),
        },
        Value::Map(map) => map.len() == 1 && map.get(PLACEHOLDER).is_some_and(spells_placeholder),
        _ => spells_placeholder(value),
    }
}

/// Whether a string or bytes may be the placeholder.
#[inline(always)]
pub(crate) fn is_placeholder_text(text: &[u8]) -> bool {
    text == PLACEHOLDER.as_bytes() || text == PLACEHOLDER_HSTORE.as_bytes()
}

#[inline]
fn spells_placeholder(value: &Value) -> bool {
    match value {
        Value::String(text) => is_placeholder_text(text.as_bytes()),
        Value::Bytes(bytes) => **bytes == *PLACEHOLDER.as_bytes(),
        _ => false,
    }
}

fn as_byte(value: &Value) -> Option<u8> {
    match *value {
        Value::Int32(number) | Value::Date(number) => number.try_into().ok(),
        Value::Int64(number) => number.try_into().ok(),
        _ => None,
    }
}

#[cold]
pub(super) fn has_no_value() -> crate::Error {
    crate::Error::data("the column is unchanged, so the event does not hold its value").with_help(
        "make the field a `MaybeUnchanged<_>`, or set the table to REPLICA IDENTITY FULL",
    )
}

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, Visitor};

/// The name by which our deserializers know a [`MaybeUnchanged`].
pub(super) const TYPE_NAME: &str = "$kconv::MaybeUnchanged";

/// What Debezium writes for an unchanged column, unless it is told otherwise.
pub(super) const DEFAULT_PLACEHOLDER: &str = "__debezium_unavailable_value";

/// A field for a column that an update may leave out, as PostgreSQL does with a large (TOASTed)
/// value that has not changed.
///
/// In a change event's row, such a column is an error for any other type, `Option<T>` included:
/// it is not null. For a nullable column, use `MaybeUnchanged<Option<T>>`.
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

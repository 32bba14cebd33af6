//! Connect's schemas as Arrow's, and back.

mod defaults;
mod from_arrow;
pub(crate) mod labels;
mod to_arrow;

use arrow_schema::{DataType, FieldRef, TimeUnit};

pub(crate) use self::from_arrow::from_arrow_field;
pub use self::from_arrow::from_arrow_schema;
pub use self::to_arrow::to_arrow_schema;
pub(crate) use self::to_arrow::{is_column_type_of, to_arrow_field};

/// Arrow's names for the types that are stored as 16 bytes and as a string.
pub(crate) const UUID_EXTENSION: &str = "arrow.uuid";
pub(crate) const JSON_EXTENSION: &str = "arrow.json";

pub(crate) fn nanoseconds_in(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

/// A struct's fields, a list's item, or a map's key and value.
pub(crate) fn parts_of(data_type: &DataType) -> &[FieldRef] {
    match data_type {
        DataType::Struct(fields) => fields,
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            std::slice::from_ref(item)
        }
        DataType::Map(entries, _) => parts_of(entries.data_type()),
        _ => &[],
    }
}

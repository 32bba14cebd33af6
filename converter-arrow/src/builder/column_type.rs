//! The Arrow types that can be written, in a form that is quick to match on.

use arrow_schema::{DataType, Field};
use converter_core::{Error, Result, Type};

use crate::schema::{labels, nanoseconds_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ColumnType {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float32,
    Float64,
    Decimal128(Digits),
    Decimal256(Digits),
    Date,
    Time32(Unit),
    Time64(Unit),
    Timestamp(Unit),
    String,
    Binary,
    FixedBinary(usize),
    List,
    Map,
    Struct,
    /// Parquet has no struct without fields, so a boolean says that one is there.
    EmptyStruct,
}

/// The digits of a decimal column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Digits {
    pub(super) precision: u8,
    pub(super) scale: i8,
}

/// A unit of time, as the nanoseconds in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Unit(pub(super) i64);

impl ColumnType {
    pub(super) fn of(field: &Field) -> Result<Self> {
        let data_type = field.data_type();
        Ok(match *data_type {
            DataType::Boolean if labels::base_type(field.metadata()) == Some(Type::Struct) => {
                Self::EmptyStruct
            }
            DataType::Boolean => Self::Boolean,
            DataType::Int8 => Self::Int8,
            DataType::Int16 => Self::Int16,
            DataType::Int32 => Self::Int32,
            DataType::Int64 => Self::Int64,
            DataType::UInt8 => Self::UInt8,
            DataType::UInt16 => Self::UInt16,
            DataType::UInt32 => Self::UInt32,
            DataType::UInt64 => Self::UInt64,
            DataType::Float32 => Self::Float32,
            DataType::Float64 => Self::Float64,
            DataType::Decimal128(precision @ 1..=38, scale) => {
                Self::Decimal128(Digits { precision, scale })
            }
            DataType::Decimal256(precision @ 1..=76, scale) => {
                Self::Decimal256(Digits { precision, scale })
            }
            DataType::Date32 => Self::Date,
            DataType::Time32(unit) if nanoseconds_in(unit) > 1000 => {
                Self::Time32(Unit(nanoseconds_in(unit)))
            }
            DataType::Time64(unit) if nanoseconds_in(unit) <= 1000 => {
                Self::Time64(Unit(nanoseconds_in(unit)))
            }
            DataType::Timestamp(unit, _) => Self::Timestamp(Unit(nanoseconds_in(unit))),
            DataType::Utf8 | DataType::LargeUtf8 => Self::String,
            DataType::Binary | DataType::LargeBinary => Self::Binary,
            DataType::FixedSizeBinary(size @ 1..) => Self::FixedBinary(size as usize),
            DataType::List(_) | DataType::LargeList(_) => Self::List,
            DataType::Map(ref entries, _) if is_pair(entries.data_type()) => Self::Map,
            DataType::Struct(_) => Self::Struct,
            _ => {
                let message = format!("columns of the type {data_type} cannot be written");
                return Err(Error::config(message));
            }
        })
    }

    /// The bytes of each value. It is 0 for the types that have offsets or only children.
    pub(super) fn width(self) -> usize {
        match self {
            // Booleans are packed into bits only when the array is made.
            Self::Boolean | Self::EmptyStruct | Self::Int8 | Self::UInt8 => 1,
            Self::Int16 | Self::UInt16 => 2,
            Self::Int32 | Self::UInt32 | Self::Float32 | Self::Date | Self::Time32(_) => 4,
            Self::Int64 | Self::UInt64 | Self::Float64 | Self::Time64(_) | Self::Timestamp(_) => 8,
            Self::Decimal128(_) => 16,
            Self::Decimal256(_) => 32,
            Self::FixedBinary(size) => size,
            Self::String | Self::Binary | Self::List | Self::Map | Self::Struct => 0,
        }
    }

    pub(super) fn has_offsets(self) -> bool {
        matches!(self, Self::String | Self::Binary | Self::List | Self::Map)
    }
}

fn is_pair(entries: &DataType) -> bool {
    matches!(entries, DataType::Struct(fields) if fields.len() == 2)
}

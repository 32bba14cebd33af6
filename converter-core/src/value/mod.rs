//! Connect's values.

mod binary;
mod decimal;
pub mod float;
pub mod in_place;
mod map;
mod text;

use std::hash::{Hash, Hasher};

pub use binary::Binary;
pub use decimal::Decimal;
pub use map::Map;
pub use text::Text;

use crate::time::NANOS_PER_MILLI;

/// A Connect value. It owns its contents, and holds neither names nor a schema.
///
/// Floats are equal if their bits are, as in Java, so NaN equals itself and `0.0` is not `-0.0`.
///
/// ```
/// use converter_core::Value;
///
/// assert_eq!(Value::from(7_i32), Value::Int32(7));
/// assert_ne!(Value::from(7_i32), Value::from(7_i64));
/// assert!(Value::from(None::<&str>).is_null());
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
// A plain tag is quicker to match on than a niche in a string's last byte, and a wide one aligns
// all that is copied.
#[repr(u64)]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// A boolean.
    Boolean(bool),
    /// An int8.
    Int8(i8),
    /// An int16.
    Int16(i16),
    /// An int32.
    Int32(i32),
    /// An int64.
    Int64(i64),
    /// A float32.
    Float32(f32),
    /// A float64.
    Float64(f64),
    /// Connect's Date: days since 1970-01-01.
    Date(i32),
    /// Connect's Time: milliseconds since midnight.
    Time(i32),
    /// Connect's Timestamp: milliseconds since 1970-01-01T00:00:00Z.
    Timestamp(i64),
    /// A string.
    String(Text),
    /// Bytes.
    Bytes(Binary),
    /// Connect's Decimal.
    Decimal(Decimal),
    /// An array's items.
    Array(Vec<Value>),
    /// A map.
    Map(Map),
    /// A struct's values, in the order of its schema's fields.
    Struct(Vec<Value>),
    /// An int64 of 2<sup>63</sup> or more, from an unsigned type.
    ///
    /// This and the next two hold what the type in Connect's schema is too narrow for, and only
    /// that. A writer whose format can keep the value does, and any other refuses it.
    UInt64(u64),
    /// A Time that is finer than milliseconds: nanoseconds since midnight.
    NanoTime(i64),
    /// A Timestamp that is finer than milliseconds.
    NanoTimestamp {
        /// Milliseconds since 1970-01-01T00:00:00Z.
        millis: i64,
        /// The nanoseconds after those, from 1 to 999,999.
        nanos: u32,
    },
}

// Records are vectors of values, so a larger variant would slow every format down.
const _: () = assert!(size_of::<Value>() <= 32);

impl Value {
    /// Whether this is [`Value::Null`].
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// A Time from nanoseconds since midnight, in the variant that holds it.
    #[inline]
    pub fn time_from_nanos(nanos: i64) -> Self {
        match (
            i32::try_from(nanos / NANOS_PER_MILLI),
            nanos % NANOS_PER_MILLI,
        ) {
            (Ok(millis), 0) => Self::Time(millis),
            _ => Self::NanoTime(nanos),
        }
    }

    /// A Timestamp from nanoseconds since 1970, in the variant that holds it. `None` if its
    /// milliseconds do not fit an int64.
    pub fn timestamp_from_nanos(nanos: i128) -> Option<Self> {
        let millis = nanos.div_euclid(NANOS_PER_MILLI.into()).try_into().ok()?;
        Some(match nanos.rem_euclid(NANOS_PER_MILLI.into()) as u32 {
            0 => Self::Timestamp(millis),
            nanos => Self::NanoTimestamp { millis, nanos },
        })
    }

    /// An int64 from an unsigned number, in the variant that holds it.
    #[inline]
    pub fn from_unsigned(number: u64) -> Self {
        i64::try_from(number).map_or(Self::UInt64(number), Self::Int64)
    }

    /// Moves the value out, and leaves a null.
    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::take(self)
    }

    /// Frees what the value owns, so that it can be forgotten.
    ///
    /// Most of a record's values own nothing, but dropping them takes a call and a jump each.
    #[inline(always)]
    pub(crate) fn release(&mut self) {
        match self {
            Self::String(text) => text.release(),
            Self::Bytes(_) | Self::Decimal(_) | Self::Array(_) | Self::Map(_) | Self::Struct(_) => {
                self.release_parts();
            }
            // A new variant that owns memory must be listed above, or it is leaked.
            _ => {}
        }
    }

    #[inline(never)]
    fn release_parts(&mut self) {
        match self {
            Self::Array(parts) | Self::Struct(parts) => {
                parts.iter_mut().for_each(Self::release);
                // The parts own nothing any more, so forgetting them leaks nothing.
                std::mem::take(parts).into_iter().for_each(std::mem::forget);
            }
            Self::Map(map) => map.release(),
            _ => *self = Self::Null,
        }
    }

    /// About the length of the value's text.
    pub(crate) fn approximate_size(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Array(parts) | Self::Struct(parts) => {
                parts.iter().map(|part| 1 + part.approximate_size()).sum()
            }
            Self::Map(map) => map
                .iter()
                .map(|(key, value)| key.approximate_size() + value.approximate_size())
                .sum(),
            _ => 4,
        }
    }

    fn contents(&self) -> Contents<'_> {
        match self {
            Self::Null => Contents::Bits(0),
            Self::Boolean(value) => Contents::Bits(i64::from(*value)),
            Self::Int8(value) => Contents::Bits(i64::from(*value)),
            Self::Int16(value) => Contents::Bits(i64::from(*value)),
            Self::Int32(value) | Self::Date(value) | Self::Time(value) => {
                Contents::Bits(i64::from(*value))
            }
            Self::Int64(value) | Self::Timestamp(value) | Self::NanoTime(value) => {
                Contents::Bits(*value)
            }
            Self::UInt64(value) => Contents::Bits(value.cast_signed()),
            Self::NanoTimestamp { millis, nanos } => Contents::Pair(*millis, *nanos),
            Self::Float32(value) => Contents::Bits(i64::from(value.to_bits())),
            Self::Float64(value) => Contents::Bits(value.to_bits().cast_signed()),
            Self::String(text) => Contents::Bytes(text.as_bytes()),
            Self::Bytes(bytes) => Contents::Bytes(bytes),
            Self::Decimal(decimal) => Contents::Decimal(decimal),
            Self::Array(parts) | Self::Struct(parts) => Contents::Parts(parts),
            Self::Map(map) => Contents::Map(map),
        }
    }
}

/// What equality and hashing look at, besides the variant.
#[derive(PartialEq, Hash)]
enum Contents<'a> {
    Bits(i64),
    Pair(i64, u32),
    Bytes(&'a [u8]),
    Decimal(&'a Decimal),
    Parts(&'a [Value]),
    Map(&'a Map),
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.contents() == other.contents()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        self.contents().hash(state);
    }
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            #[inline(always)]
            fn from(value: $source) -> Self {
                Self::$variant(From::from(value))
            }
        }
    )*};
}

conversions! {
    bool => Boolean, i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64, f32 => Float32,
    f64 => Float64, &str => String, String => String, Text => String, &[u8] => Bytes,
    Vec<u8> => Bytes, Binary => Bytes, Decimal => Decimal, Map => Map
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

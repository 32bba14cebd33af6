//! Which variant of [`Value`] a schema holds, and the errors for another.

use std::fmt;

use crate::time::NANOS_PER_MILLI;
use crate::{Decimal, Error, LogicalType, Loss, Result, SchemaRef, Type, Value};

/// The variants of [`Value`] that a schema can ask for: its type, with Connect's four logical
/// types told apart. Unlike `Value`, it can be matched exhaustively.
///
/// ```
/// use converter_core::{Error, Kind, SchemaBuilder, Value};
///
/// let kind = Kind::of(SchemaBuilder::date().build()?.as_ref());
/// assert_eq!(kind, Kind::Date);
/// assert_eq!(Error::mismatch(kind, &Value::Int32(7)).message(), "expected a Date, found an int32");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the variant of `Value` with its name")]
pub enum Kind {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    String,
    Bytes,
    Decimal,
    Date,
    Time,
    Timestamp,
    Array,
    Map,
    Struct,
}

impl Kind {
    /// The kind of the values under a schema.
    pub fn of(schema: SchemaRef<'_>) -> Self {
        match (schema.logical_type(), schema.base_type()) {
            (Some(LogicalType::Decimal { .. }), _) => Self::Decimal,
            (Some(LogicalType::Date), _) => Self::Date,
            (Some(LogicalType::Time), _) => Self::Time,
            (Some(LogicalType::Timestamp), _) => Self::Timestamp,
            (_, Type::Boolean) => Self::Boolean,
            (_, Type::Int8) => Self::Int8,
            (_, Type::Int16) => Self::Int16,
            (_, Type::Int32) => Self::Int32,
            (_, Type::Int64) => Self::Int64,
            (_, Type::Float32) => Self::Float32,
            (_, Type::Float64) => Self::Float64,
            (_, Type::String) => Self::String,
            (_, Type::Bytes) => Self::Bytes,
            (_, Type::Array) => Self::Array,
            (_, Type::Map) => Self::Map,
            (_, Type::Struct) => Self::Struct,
        }
    }

    /// The kind of a value; none for null.
    pub fn of_value(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Boolean(_) => Self::Boolean,
            Value::Int8(_) => Self::Int8,
            Value::Int16(_) => Self::Int16,
            Value::Int32(_) => Self::Int32,
            Value::Int64(_) | Value::UInt64(_) => Self::Int64,
            Value::Float32(_) => Self::Float32,
            Value::Float64(_) => Self::Float64,
            Value::String(_) => Self::String,
            Value::Bytes(_) => Self::Bytes,
            Value::Decimal(_) => Self::Decimal,
            Value::Date(_) => Self::Date,
            Value::Time(_) | Value::NanoTime(_) => Self::Time,
            Value::Timestamp(_) | Value::NanoTimestamp { .. } => Self::Timestamp,
            Value::Array(_) => Self::Array,
            Value::Map(_) => Self::Map,
            Value::Struct(_) => Self::Struct,
        })
    }

    fn with_article(self) -> &'static str {
        match self {
            Self::Boolean => "a boolean",
            Self::Int8 => "an int8",
            Self::Int16 => "an int16",
            Self::Int32 => "an int32",
            Self::Int64 => "an int64",
            Self::Float32 => "a float32",
            Self::Float64 => "a float64",
            Self::String => "a string",
            Self::Bytes => "bytes",
            Self::Decimal => "a Decimal",
            Self::Date => "a Date",
            Self::Time => "a Time",
            Self::Timestamp => "a Timestamp",
            Self::Array => "an array",
            Self::Map => "a map",
            Self::Struct => "a struct",
        }
    }
}

/// With its article, for messages: `an int32`.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.with_article())
    }
}

impl Value {
    /// What the value is, without its contents, for an error message: `a string`, `null`.
    pub fn describe(&self) -> &'static str {
        Kind::of_value(self).map_or("null", Kind::with_article)
    }
}

impl Error {
    /// The error for a value of another kind, one that is too wide for its own, or a null where a
    /// value is required.
    #[cold]
    pub fn mismatch(expected: Kind, found: &Value) -> Error {
        const AS_DECIMAL: &str = "read it as a Decimal, with `uint64.handling.mode=precise` for \
        Protobuf or `bigint.unsigned.handling.mode=precise` for a database's column";
        const AS_NANOS: &str = "keep it as nanoseconds, with `time.precision=nanoseconds` for \
        Protobuf, or `target.type=unix` and `unix.precision=nanoseconds` for TimestampConverter";
        let other_kind = || Error::data(format!("expected {expected}, found {}", found.describe()));
        match (expected, found) {
            (Kind::Int64, Value::UInt64(number)) => Loss::RANGE
                .refusal(
                    "the unsigned number is too large for an int64",
                    Some(AS_DECIMAL),
                )
                .with_content(number.to_string()),
            (Kind::Time, Value::NanoTime(_)) | (Kind::Timestamp, Value::NanoTimestamp { .. }) => {
                let message = format!("{expected} holds milliseconds, and the value is finer");
                Loss::PRECISION.refusal(message, Some(AS_NANOS))
            }
            (_, Value::Null) => {
                other_kind().with_help("give it a value, or make its schema optional")
            }
            _ => other_kind(),
        }
    }

    /// The error for a struct whose values do not match its schema's fields in number.
    #[cold]
    pub fn wrong_field_count(fields: usize, values: usize) -> Error {
        Error::data(format!(
            "the struct has {values} values, but its schema has {fields} fields"
        ))
    }
}

impl Decimal {
    /// Refuses a decimal whose bytes would stand for another number under the schema's scale.
    #[inline]
    pub fn check_scale(&self, scale: i32) -> Result<()> {
        #[cold]
        fn other_scale(found: i32, scale: i32) -> Error {
            Error::data(format!(
                "the decimal has the scale {found}, but its schema has the scale {scale}"
            ))
            .with_help(format!(
                "spell the number with {scale} digits after its point"
            ))
        }
        if self.scale() == scale {
            Ok(())
        } else {
            Err(other_scale(self.scale(), scale))
        }
    }
}

impl Loss {
    /// Narrows a value that is too wide for `kind` to a plain int64 or to milliseconds, as Java
    /// does, if these kinds of loss allow that. Any other value is an error.
    #[cold]
    pub fn narrow(self, kind: Kind, value: &Value) -> Result<Value> {
        let cuts = self.contains(Self::PRECISION);
        match (kind, value) {
            (Kind::Int64, Value::UInt64(number)) if self.contains(Self::RANGE) => {
                // Java keeps the bits, so the number becomes negative.
                Ok(number.cast_signed().into())
            }
            (Kind::Time, Value::NanoTime(nanos)) if cuts => {
                let millis = nanos.div_euclid(NANOS_PER_MILLI).try_into();
                millis
                    .map(Value::Time)
                    .map_err(|_| Error::mismatch(kind, value))
            }
            (Kind::Timestamp, Value::NanoTimestamp { millis, .. }) if cuts => {
                Ok(Value::Timestamp(*millis))
            }
            _ => Err(Error::mismatch(kind, value)),
        }
    }
}

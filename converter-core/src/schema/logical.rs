//! The logical types of Connect and Debezium.

use super::{Labels, Type};
use crate::{Error, Result};

/// The meaning that a schema's name gives to its base type.
///
/// Connect's four have a [`Value`](crate::Value) of their own. The others hold the base type's
/// value, which [`DataRef`](crate::DataRef) interprets. Any other name passes through untouched.
///
/// ```
/// use converter_core::{LogicalType, SchemaBuilder};
///
/// let schema = SchemaBuilder::int64().name("io.debezium.time.MicroTimestamp").build()?;
/// assert_eq!(schema.logical_type(), Some(LogicalType::MicroTimestamp));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LogicalType {
    /// Connect's Decimal.
    Decimal {
        /// The number of digits after the point.
        scale: i32,
    },
    /// Connect's Date.
    Date,
    /// Connect's Time.
    Time,
    /// Connect's Timestamp.
    Timestamp,
    /// A struct of `scale` and the unscaled `value`.
    VariableScaleDecimal,
    /// `io.debezium.time.Date`: days since 1970-01-01.
    EpochDate,
    /// `io.debezium.time.Time`: milliseconds since midnight.
    MilliTime,
    /// Microseconds since midnight.
    MicroTime,
    /// Nanoseconds since midnight.
    NanoTime,
    /// `io.debezium.time.Timestamp`: milliseconds since 1970, without a zone.
    MilliTimestamp,
    /// Microseconds since 1970, without a zone.
    MicroTimestamp,
    /// Nanoseconds since 1970, without a zone.
    NanoTimestamp,
    /// A date in ISO 8601.
    IsoDate,
    /// A time of day in ISO 8601.
    IsoTime,
    /// A date and time in ISO 8601, whose `Z` stands for no zone.
    IsoTimestamp,
    /// A time of day with an offset, in ISO 8601.
    ZonedTime,
    /// An instant in ISO 8601.
    ZonedTimestamp,
    /// A length of time in microseconds.
    MicroDuration,
    /// A length of time in nanoseconds.
    NanoDuration,
    /// A length of time in ISO 8601.
    Interval,
    /// A year.
    Year,
    /// A bit string as a little-endian number, with the parameter `length`.
    Bits,
    /// One of the labels in the parameter `allowed`.
    Enum,
    /// Some of the labels in the parameter `allowed`, with commas between.
    EnumSet,
    /// JSON text.
    Json,
    /// A UUID as text.
    Uuid,
    /// XML text.
    Xml,
    /// Microseconds since 1970 in UTC, as Avro's `timestamp-micros` counts them.
    MicroInstant,
    /// Nanoseconds since 1970 in UTC, as Avro's `timestamp-nanos` counts them.
    NanoInstant,
}

/// The unit that a logical type counts time in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Thousandths of a second.
    Milliseconds,
    /// Millionths of a second.
    Microseconds,
    /// Billionths of a second.
    Nanoseconds,
}

macro_rules! names {
    ($($variant:ident $({ $field:ident })? = $name:literal on $base:ident;)*) => {
        /// The schema name that stands for this type.
        pub fn name(self) -> &'static str {
            match self { $(Self::$variant { .. } => $name,)* }
        }

        /// The type that it is built on.
        pub fn base_type(self) -> Type {
            match self { $(Self::$variant { .. } => Type::$base,)* }
        }

        /// The type of this name. A Decimal has the scale 0.
        pub fn named(name: &str) -> Option<Self> {
            match name {
                $($name => Some(Self::$variant $({ $field: 0 })?),)*
                _ => None,
            }
        }
    };
}

impl LogicalType {
    names! {
        Decimal { scale } = "org.apache.kafka.connect.data.Decimal" on Bytes;
        Date = "org.apache.kafka.connect.data.Date" on Int32;
        Time = "org.apache.kafka.connect.data.Time" on Int32;
        Timestamp = "org.apache.kafka.connect.data.Timestamp" on Int64;
        VariableScaleDecimal = "io.debezium.data.VariableScaleDecimal" on Struct;
        EpochDate = "io.debezium.time.Date" on Int32;
        MilliTime = "io.debezium.time.Time" on Int32;
        MicroTime = "io.debezium.time.MicroTime" on Int64;
        NanoTime = "io.debezium.time.NanoTime" on Int64;
        MilliTimestamp = "io.debezium.time.Timestamp" on Int64;
        MicroTimestamp = "io.debezium.time.MicroTimestamp" on Int64;
        NanoTimestamp = "io.debezium.time.NanoTimestamp" on Int64;
        IsoDate = "io.debezium.time.IsoDate" on String;
        IsoTime = "io.debezium.time.IsoTime" on String;
        IsoTimestamp = "io.debezium.time.IsoTimestamp" on String;
        ZonedTime = "io.debezium.time.ZonedTime" on String;
        ZonedTimestamp = "io.debezium.time.ZonedTimestamp" on String;
        MicroDuration = "io.debezium.time.MicroDuration" on Int64;
        NanoDuration = "io.debezium.time.NanoDuration" on Int64;
        Interval = "io.debezium.time.Interval" on String;
        Year = "io.debezium.time.Year" on Int32;
        Bits = "io.debezium.data.Bits" on Bytes;
        Enum = "io.debezium.data.Enum" on String;
        EnumSet = "io.debezium.data.EnumSet" on String;
        Json = "io.debezium.data.Json" on String;
        Uuid = "io.debezium.data.Uuid" on String;
        Xml = "io.debezium.data.Xml" on String;
        MicroInstant = "kconv.time.MicroInstant" on Int64;
        NanoInstant = "kconv.time.NanoInstant" on Int64;
    }

    /// The unit of a time, timestamp or duration that is stored as a number.
    pub fn time_unit(self) -> Option<TimeUnit> {
        match self {
            Self::Time | Self::Timestamp | Self::MilliTime | Self::MilliTimestamp => {
                Some(TimeUnit::Milliseconds)
            }
            Self::MicroTime | Self::MicroTimestamp | Self::MicroInstant | Self::MicroDuration => {
                Some(TimeUnit::Microseconds)
            }
            Self::NanoTime | Self::NanoTimestamp | Self::NanoInstant | Self::NanoDuration => {
                Some(TimeUnit::Nanoseconds)
            }
            _ => None,
        }
    }

    /// The logical type that the name stands for. A known name on another base type has no meaning.
    pub(super) fn of(labels: &Labels) -> Result<Option<Self>> {
        let named = labels.name.as_deref().and_then(Self::named);
        match named.filter(|logical| logical.base_type() == labels.base_type) {
            Some(Self::Decimal { .. }) => match labels.parameter("scale").map(str::parse) {
                Some(Ok(scale)) => Ok(Some(Self::Decimal { scale })),
                _ => Err(Error::data(
                    "a Decimal's schema needs an integer as its parameter `scale`",
                )),
            },
            other => Ok(other),
        }
    }
}

impl TimeUnit {
    /// The nanoseconds in one unit.
    pub fn nanoseconds(self) -> i64 {
        match self {
            Self::Milliseconds => 1_000_000,
            Self::Microseconds => 1_000,
            Self::Nanoseconds => 1,
        }
    }
}

//! One column's value in one row.

use std::borrow::Cow;
use std::fmt;

use converter_core::time::{self, Fraction, NANOS_PER_SECOND, infinity};
use converter_core::{Data, Decimal, TimeUnit};

/// One column's value in one row, independent of Debezium's handling modes.
///
/// The [`Emitter`](crate::Emitter) takes either [`Text`](Self::Text) with the database's own text,
/// for a column of any type, or the variant that suits the type. A received [`Row`](crate::Row)
/// gives the variant that suits the type.
///
/// ```
/// use converter_debezium::Cell;
///
/// assert_eq!(Cell::from(7), Cell::Integer(7));
/// assert_eq!(Cell::from(None::<&str>), Cell::Null);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// SQL's NULL.
    Null,
    /// A TOASTed value that an update left alone, and the log left out. Keep the one that you have.
    Unchanged,
    /// A column of the old row that the log left out. Nothing is known about it.
    Absent,
    /// A string, a JSON or XML document, an enum's label, or the database's text for any value.
    Text(Cow<'a, str>),
    /// A boolean, or a single bit.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// An unsigned integer of 64 bits.
    Unsigned(u64),
    /// A float of 32 bits.
    Float32(f32),
    /// A float of 64 bits. An exact number's NaN and infinities are these too.
    Float64(f64),
    /// An exact number.
    Decimal(Decimal),
    /// Bytes.
    Bytes(Cow<'a, [u8]>),
    /// A bit string, in the order in which it is written.
    Bits(Vec<bool>),
    /// A UUID.
    Uuid([u8; 16]),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since midnight. MySQL's may be negative, or more than a day.
    Time(i64),
    /// Nanoseconds since midnight in UTC.
    ZonedTime(i64),
    /// A date and time on the wall clock of no particular zone.
    Timestamp(Timestamp),
    /// An instant.
    ZonedTimestamp(Timestamp),
    /// PostgreSQL's `infinity`, as a date or a timestamp.
    Infinity,
    /// PostgreSQL's `-infinity`, as a date or a timestamp.
    NegativeInfinity,
    /// A length of time in microseconds.
    Duration(i64),
    /// A length of time in months, days and microseconds.
    Interval(Interval),
    /// A point in a plane.
    Point {
        /// The first coordinate.
        x: f64,
        /// The second coordinate.
        y: f64,
        /// The spatial reference system.
        srid: Option<i32>,
    },
    /// A shape.
    Geometry {
        /// The shape as well-known binary.
        wkb: Cow<'a, [u8]>,
        /// The spatial reference system.
        srid: Option<i32>,
    },
    /// The entries of PostgreSQL's `hstore`.
    Hstore(Vec<(Cow<'a, str>, Option<Cow<'a, str>>)>),
    /// The items of an array or a vector.
    Array(Vec<Cell<'a>>),
    /// Received data that is none of the above, such as a nested struct.
    Other(Box<Data>),
}

/// A time since 1970-01-01T00:00:00, with room for any year that a database can hold.
///
/// ```
/// let time = converter_debezium::Timestamp::from_micros(1_709_214_307_250_000);
/// assert_eq!(time.to_string(), "2024-02-29T13:45:07.25");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    seconds: i64,
    nanos: u32,
}

/// PostgreSQL's `interval`, whose three parts do not convert into each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    /// The months, twelve for each year.
    pub months: i32,
    /// The days.
    pub days: i32,
    /// The rest, in microseconds.
    pub micros: i64,
}

impl Cell<'_> {
    /// The same cell, borrowing nothing.
    pub fn into_owned(self) -> Cell<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Cell::Null,
            Self::Unchanged => Cell::Unchanged,
            Self::Absent => Cell::Absent,
            Self::Text(text) => Cell::Text(own(text)),
            Self::Boolean(value) => Cell::Boolean(value),
            Self::Integer(value) => Cell::Integer(value),
            Self::Unsigned(value) => Cell::Unsigned(value),
            Self::Float32(value) => Cell::Float32(value),
            Self::Float64(value) => Cell::Float64(value),
            Self::Decimal(value) => Cell::Decimal(value),
            Self::Bytes(bytes) => bytes.into_owned().into(),
            Self::Bits(bits) => Cell::Bits(bits),
            Self::Uuid(uuid) => Cell::Uuid(uuid),
            Self::Date(days) => Cell::Date(days),
            Self::Time(nanos) => Cell::Time(nanos),
            Self::ZonedTime(nanos) => Cell::ZonedTime(nanos),
            Self::Timestamp(time) => Cell::Timestamp(time),
            Self::ZonedTimestamp(time) => Cell::ZonedTimestamp(time),
            Self::Infinity => Cell::Infinity,
            Self::NegativeInfinity => Cell::NegativeInfinity,
            Self::Duration(micros) => Cell::Duration(micros),
            Self::Interval(interval) => Cell::Interval(interval),
            Self::Point { x, y, srid } => Cell::Point { x, y, srid },
            Self::Geometry { wkb, srid } => Cell::Geometry {
                wkb: wkb.into_owned().into(),
                srid,
            },
            Self::Hstore(entries) => {
                let entries = entries.into_iter();
                Cell::Hstore(entries.map(|(key, it)| (own(key), it.map(own))).collect())
            }
            Self::Array(items) => Cell::Array(items.into_iter().map(Cell::into_owned).collect()),
            Self::Other(data) => Cell::Other(data),
        }
    }

    /// What it is, without its contents.
    pub(crate) fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Unchanged => "an unchanged value",
            Self::Absent => "no value",
            Self::Text(_) => "text",
            Self::Boolean(_) => "a boolean",
            Self::Integer(_) | Self::Unsigned(_) => "an integer",
            Self::Float32(_) => "a float32",
            Self::Float64(_) => "a float64",
            Self::Decimal(_) => "a decimal",
            Self::Bytes(_) => "bytes",
            Self::Bits(_) => "bits",
            Self::Uuid(_) => "a UUID",
            Self::Date(_) => "a date",
            Self::Time(_) => "a time without a zone",
            Self::ZonedTime(_) => "a time with a zone",
            Self::Timestamp(_) => "a timestamp without a zone",
            Self::ZonedTimestamp(_) => "a timestamp with a zone",
            Self::Infinity | Self::NegativeInfinity => "an infinite date",
            Self::Duration(_) | Self::Interval(_) => "a length of time",
            Self::Point { .. } => "a point",
            Self::Geometry { .. } => "a shape",
            Self::Hstore(_) => "an hstore",
            Self::Array(_) => "an array",
            Self::Other(_) => "nested data",
        }
    }
}

impl Timestamp {
    /// What Debezium writes for `infinity`.
    pub(crate) const INFINITY: Self = Self::from_micros(infinity::MICROS);
    /// What Debezium writes for `-infinity`.
    pub(crate) const NEGATIVE_INFINITY: Self = Self::from_micros(infinity::NEGATIVE_MICROS);

    /// The time that is this many seconds and nanoseconds after 1970. Either may be negative.
    pub const fn new(seconds: i64, nanos: i64) -> Self {
        Self {
            // The nanoseconds are never negative, so each instant has one form and the derived
            // traits hold.
            seconds: seconds.saturating_add(nanos.div_euclid(NANOS_PER_SECOND)),
            nanos: nanos.rem_euclid(NANOS_PER_SECOND) as u32,
        }
    }

    /// The time that is this many microseconds after 1970.
    pub const fn from_micros(micros: i64) -> Self {
        Self::new(micros / 1_000_000, micros % 1_000_000 * 1_000)
    }

    /// The whole seconds since 1970, rounded down.
    pub const fn seconds(self) -> i64 {
        self.seconds
    }

    /// The nanoseconds after [`seconds`](Self::seconds).
    pub const fn subsec_nanos(self) -> u32 {
        self.nanos
    }

    /// The count of `unit` since 1970, rounded down, if that fits.
    #[inline]
    pub fn count(self, unit: TimeUnit) -> Option<i64> {
        let nanos_per_unit = unit.nanoseconds() as u32;
        // The nanoseconds are never negative, so dividing them rounds down before 1970 too.
        let whole = i128::from(self.seconds) * i128::from(NANOS_PER_SECOND as u32 / nanos_per_unit);
        i64::try_from(whole + i128::from(self.nanos / nanos_per_unit)).ok()
    }

    pub(crate) fn from_count(count: i64, unit: TimeUnit) -> Self {
        let per_second = NANOS_PER_SECOND / unit.nanoseconds();
        Self::new(count / per_second, count % per_second * unit.nanoseconds())
    }

    pub(crate) fn plus_seconds(self, seconds: i64) -> Self {
        Self {
            seconds: self.seconds.saturating_add(seconds),
            ..self
        }
    }

    /// The days since 1970, and the nanoseconds since that midnight.
    pub(crate) fn split(self) -> (i64, i64) {
        let second_of_day = self.seconds.rem_euclid(SECONDS_PER_DAY);
        let nanos = second_of_day * NANOS_PER_SECOND + i64::from(self.nanos);
        (self.seconds.div_euclid(SECONDS_PER_DAY), nanos)
    }
}

/// ISO 8601, with no zone.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = i128::from(self.seconds) * i128::from(NANOS_PER_SECOND);
        time::date_time(whole + i128::from(self.nanos), Fraction::Shortest).fmt(f)
    }
}

macro_rules! conversions {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Cell<'a> {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions! {
    &'a str => Text, String => Text, bool => Boolean, i16 => Integer, i32 => Integer,
    i64 => Integer, u64 => Unsigned, f32 => Float32, f64 => Float64, Decimal => Decimal,
    &'a [u8] => Bytes, Vec<u8> => Bytes, Interval => Interval
}

impl<'a, T: Into<Cell<'a>>> From<Option<T>> for Cell<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

pub(crate) const SECONDS_PER_DAY: i64 = 86_400;

//! Dates, times and durations, whichever way Connect or Debezium stores them.

use std::fmt;

use crate::schema::AVRO_LOGICAL_TYPE;
use crate::time::{
    self, CivilDate, Fraction, NANOS_PER_DAY, NANOS_PER_SECOND, Period, clock, date_time, infinity,
};
use crate::{Error, LogicalType, Result, SchemaRef, TimeUnit, Value};

const DAY: i128 = NANOS_PER_DAY as i128;

/// What a temporal value means. All counts but the date's are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Temporal {
    /// Days since 1970-01-01.
    Date(i64),
    /// Since midnight. MySQL's may be negative, or longer than a day.
    Time(i128),
    /// Since 1970, without a zone.
    Civil(i128),
    /// Since 1970, in UTC.
    Instant(i128),
    Period(Period),
    /// PostgreSQL's `infinity` and `-infinity`.
    Infinity {
        is_negative: bool,
    },
}

impl Temporal {
    /// Reads ISO 8601, or an infinity. A value with an offset is moved to UTC.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        if let "infinity" | "+infinity" | "-infinity" = text {
            return Some(Self::Infinity {
                is_negative: text.starts_with('-'),
            });
        }
        if let Some(read) = time::parse_date_time(text) {
            return Some(match read.offset {
                Some(_) => Self::Instant(read.utc_nanos()),
                None => Self::Civil(read.utc_nanos()),
            });
        }
        if let Some(read) = time::parse_time(text) {
            let Some(offset) = read.offset else {
                return Some(Self::Time(read.nanos));
            };
            // Only a time within the day can go round midnight on its way to UTC.
            let in_utc = read.nanos - i128::from(offset) * i128::from(NANOS_PER_SECOND);
            return (0..DAY)
                .contains(&read.nanos)
                .then_some(Self::Time(in_utc.rem_euclid(DAY)));
        }
        let date = time::parse_date(text).map(Self::Date);
        date.or_else(|| Period::parse(text).map(Self::Period))
    }

    /// The meaning of a value that is stored as a number.
    pub(crate) fn of_number(schema: Option<SchemaRef<'_>>, value: &Value) -> Option<Self> {
        use LogicalType::*;
        let (logical, count) = match *value {
            // Connect's own types are known by their variant, and Debezium's by the name of the
            // schema.
            Value::Date(days) => (Date, days.into()),
            Value::Time(millis) => (Time, millis.into()),
            Value::Timestamp(millis) => (Timestamp, millis),
            Value::NanoTime(nanos) => return Some(Self::Time(nanos.into())),
            Value::NanoTimestamp { millis, nanos } => {
                return Some(Self::Instant(
                    i128::from(millis) * unit_of(Timestamp) + i128::from(nanos),
                ));
            }
            Value::Int32(count) => (schema?.logical_type()?, count.into()),
            Value::Int64(count) => (schema?.logical_type()?, count),
            _ => return None,
        };
        // Avro's types have no infinities.
        if let Some(ends) = infinities(logical).filter(|ends| ends.contains(&count))
            && schema.is_none_or(|schema| schema.parameter(AVRO_LOGICAL_TYPE).is_none())
        {
            return Some(Self::Infinity {
                is_negative: count == ends[0],
            });
        }
        let nanos = i128::from(count) * unit_of(logical);
        Some(match logical {
            Date | EpochDate => Self::Date(count),
            Time | MilliTime | MicroTime | NanoTime => Self::Time(nanos),
            Timestamp | MicroInstant | NanoInstant => Self::Instant(nanos),
            MilliTimestamp | MicroTimestamp | NanoTimestamp => Self::Civil(nanos),
            MicroDuration | NanoDuration => Self::Period(Period::of_nanos(nanos)),
            _ => return None,
        })
    }

    /// The number that stands for this under a logical type. It fails rather than round.
    pub(crate) fn to_count(self, logical: LogicalType) -> Result<i128> {
        use LogicalType::*;
        let nanos = match (logical, self) {
            (Date | EpochDate, Self::Date(days)) => return Ok(days.into()),
            (_, Self::Infinity { is_negative }) => {
                let ends = infinities(logical).ok_or_else(|| self.unfit_for(logical.name()))?;
                return Ok(ends[usize::from(!is_negative)].into());
            }
            (Timestamp | MicroInstant | NanoInstant, _)
            | (MilliTimestamp | MicroTimestamp | NanoTimestamp, _) => self.epoch_nanos(),
            (Time | MilliTime | MicroTime | NanoTime | MicroDuration | NanoDuration, _) => {
                self.length()
            }
            _ => None,
        };
        let nanos = nanos.ok_or_else(|| self.unfit_for(logical.name()))?;
        if nanos % unit_of(logical) != 0 {
            let message = format!(
                "the seconds have more digits than `{}` keeps",
                logical.name()
            );
            return Err(Error::data(message).with_help("round the value, or use a finer type"));
        }
        Ok(nanos / unit_of(logical))
    }

    /// The text that stands for this under one of Debezium's types that are strings.
    pub(crate) fn to_text(self, logical: LogicalType) -> Result<String> {
        use LogicalType::*;
        let text = match (logical, self) {
            (ZonedTimestamp, Self::Infinity { .. }) => Some(self.to_string()),
            (IsoDate, Self::Date(_)) | (IsoTime | ZonedTime, Self::Time(0..DAY)) => {
                Some(format!("{self}Z"))
            }
            (IsoTimestamp | ZonedTimestamp, _) => self
                .epoch_nanos()
                .map(|nanos| Self::Instant(nanos).to_string()),
            (Interval, Self::Period(period)) => Some(period.in_six_parts().to_string()),
            _ => None,
        };
        text.ok_or_else(|| self.unfit_for(logical.name()))
    }

    /// A value without a zone is taken to be in UTC, and a date to be its midnight.
    pub(crate) fn epoch_nanos(self) -> Option<i128> {
        match self {
            Self::Date(days) => Some(i128::from(days) * DAY),
            Self::Civil(nanos) | Self::Instant(nanos) => Some(nanos),
            _ => None,
        }
    }

    /// The nanoseconds in a duration, or since midnight.
    pub(crate) fn length(self) -> Option<i128> {
        match self {
            Self::Time(nanos) => Some(nanos),
            Self::Period(period) => period.length(),
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn unfit_for(self, type_name: &str) -> Error {
        let found = match self {
            Self::Date(_) => "a date",
            Self::Time(0..DAY) => "a time of day",
            Self::Time(_) => "a time outside the day",
            Self::Civil(_) | Self::Instant(_) => "a timestamp",
            Self::Period(period) if period.length().is_none() => "an interval of months",
            Self::Period(_) => "a duration",
            Self::Infinity { .. } => "an infinite date or timestamp",
        };
        Error::data(format!("`{type_name}` cannot hold {found}"))
    }
}

fn unit_of(logical: LogicalType) -> i128 {
    logical.time_unit().map_or(1, TimeUnit::nanoseconds).into()
}

/// The numbers that Debezium writes for PostgreSQL's `-infinity` and `infinity`.
fn infinities(logical: LogicalType) -> Option<[i64; 2]> {
    const MICROS: [i64; 2] = [infinity::NEGATIVE_MICROS, infinity::MICROS];
    match logical {
        LogicalType::Date | LogicalType::EpochDate => {
            Some([infinity::NEGATIVE_DAYS, infinity::DAYS].map(i64::from))
        }
        LogicalType::Timestamp | LogicalType::MilliTimestamp => Some(MICROS.map(|end| end / 1000)),
        LogicalType::MicroTimestamp => Some(MICROS),
        LogicalType::NanoTimestamp => Some([i64::MIN, i64::MAX]),
        _ => None,
    }
}

/// ISO 8601, with the shortest fraction.
impl fmt::Display for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Date(days) => CivilDate::from_epoch_days(days).fmt(f),
            Self::Time(nanos) => clock(nanos, Fraction::Shortest).fmt(f),
            Self::Civil(nanos) => date_time(nanos, Fraction::Shortest).fmt(f),
            Self::Instant(nanos) => write!(f, "{}Z", date_time(nanos, Fraction::Shortest)),
            Self::Period(period) => period.fmt(f),
            Self::Infinity { is_negative: true } => f.write_str("-infinity"),
            Self::Infinity { is_negative: false } => f.write_str("infinity"),
        }
    }
}

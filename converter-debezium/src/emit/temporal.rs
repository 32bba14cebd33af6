//! The logical types and values of dates, times and intervals.

use converter_core::data_transfer::{IntervalMode, TimePrecision};
use converter_core::time::{self, CivilDate, Fraction, NANOS_PER_DAY, infinity};
use converter_core::{Error, LogicalType, Loss, Result, TimeUnit, Value};

use super::codec::Codec;
use crate::cell::SECONDS_PER_DAY;
use crate::text::{MICROS_PER_DAY, MICROS_PER_MONTH, fraction_of, iso_interval, iso_timestamp};
use crate::types::{Dialect, SqlType};
use crate::{Cell, Interval, Timestamp};

const AS_ISO_INTERVAL: &str = "set `interval.handling.mode=string`";

impl Codec<'_> {
    /// None for a type that has nothing to do with time.
    #[inline]
    pub(super) fn temporal_type(self) -> Option<LogicalType> {
        use {LogicalType as L, SqlType as T, TimePrecision as Mode};
        Some(match (self.sql_type, self.modes.time) {
            (T::Date, Mode::Connect) => L::Date,
            (T::Date, Mode::IsoString) => L::IsoDate,
            (T::Date, _) => L::EpochDate,
            (T::Time(_), Mode::Connect) => L::Time,
            (T::Time(_), Mode::IsoString) => L::IsoTime,
            (T::Time(_), Mode::Nanoseconds) => L::NanoTime,
            // MySQL's times reach 838 hours, which overflow an int32 of milliseconds.
            (T::Time(..=3), Mode::Adaptive) if self.dialect != Dialect::MySql => L::MilliTime,
            (T::Time(_), _) => L::MicroTime,
            (T::Timestamp(_), Mode::Connect) => L::Timestamp,
            (T::Timestamp(_), Mode::IsoString) => L::IsoTimestamp,
            (T::Timestamp(_), Mode::Nanoseconds) => L::NanoTimestamp,
            (T::Timestamp(4..), _) | (T::Timestamp(_), Mode::Microseconds) => L::MicroTimestamp,
            (T::Timestamp(_), _) => L::MilliTimestamp,
            (T::ZonedTime, _) => L::ZonedTime,
            (T::ZonedTimestamp(_), _) => L::ZonedTimestamp,
            (T::Interval, _) => match (self.dialect, self.modes.interval) {
                (Dialect::Postgres, IntervalMode::String) => L::Interval,
                _ => L::MicroDuration,
            },
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn temporal(self, cell: &Cell<'_>) -> Result<Value> {
        use SqlType as T;
        let logical = self.temporal_type().ok_or_else(|| self.mismatch(cell))?;
        let is_nanos = logical == LogicalType::NanoTimestamp;
        Ok(match (self.sql_type, cell) {
            (T::Date, &Cell::Date(days)) => date(days + self.year_shift(days.into()), logical),
            (T::Date, Cell::Infinity) => date(infinity::DAYS, logical),
            (T::Date, Cell::NegativeInfinity) => date(infinity::NEGATIVE_DAYS, logical),
            (T::Time(_), &Cell::Time(nanos)) => self.time(nanos, logical)?,
            (T::ZonedTime, &Cell::ZonedTime(nanos)) => iso_time(nanos),
            (T::Timestamp(_), &Cell::Timestamp(time)) => {
                let unit = logical.time_unit().map_or(1, TimeUnit::nanoseconds);
                self.check_unit(time.subsec_nanos().into(), unit)?;
                let shift = self.year_shift(time.seconds().div_euclid(SECONDS_PER_DAY));
                timestamp(
                    time.plus_seconds(i64::from(shift) * SECONDS_PER_DAY),
                    logical,
                )?
            }
            // Debezium's numbers for the infinities overflow in nanoseconds, so it takes the ends
            // of int64.
            (T::Timestamp(_), Cell::Infinity) if is_nanos => i64::MAX.into(),
            (T::Timestamp(_), Cell::NegativeInfinity) if is_nanos => i64::MIN.into(),
            (T::Timestamp(_), Cell::Infinity) => timestamp(Timestamp::INFINITY, logical)?,
            (T::Timestamp(_), Cell::NegativeInfinity) => {
                timestamp(Timestamp::NEGATIVE_INFINITY, logical)?
            }
            (&T::ZonedTimestamp(digits), &Cell::ZonedTimestamp(time)) => self.instant(time, digits),
            (T::ZonedTimestamp(_), Cell::Infinity) => "infinity".into(),
            (T::ZonedTimestamp(_), Cell::NegativeInfinity) => "-infinity".into(),
            (T::Interval, &Cell::Interval(parts)) => {
                if parts.months != 0
                    && logical != LogicalType::Interval
                    && !self.modes.counts_months
                {
                    let problem = "the interval has months, which have no length in microseconds";
                    self.check_loss(Loss::GUESS, problem, Some(AS_ISO_INTERVAL))?;
                }
                interval(parts, logical)?
            }
            (T::Interval, &Cell::Duration(micros)) => interval(
                Interval {
                    micros,
                    ..Interval::default()
                },
                logical,
            )?,
            _ => return Err(self.mismatch(cell)),
        })
    }

    /// The days that move one of MySQL's years of two digits into its century.
    #[inline]
    fn year_shift(self, days: i64) -> i32 {
        // These are 0001-01-01 and 0100-01-01, in days since 1970.
        const YEARS_1_TO_99: std::ops::Range<i64> = -719_162..-683_003;
        if !YEARS_1_TO_99.contains(&days)
            || self.dialect != Dialect::MySql
            || !self.modes.adjusts_years
        {
            return 0;
        }
        let date = CivilDate::from_epoch_days(days);
        // This is Debezium's `enable.time.adjuster`, which follows MySQL's own rule for two digits.
        let year = date.year + if date.year < 70 { 2000 } else { 1900 };
        CivilDate { year, ..date }
            .to_epoch_days()
            .map_or(0, |moved| (moved - days) as i32)
    }

    fn time(self, nanos: i64, logical: LogicalType) -> Result<Value> {
        let is_mysql = self.dialect == Dialect::MySql;
        self.check_unit(nanos, logical.time_unit().map_or(1, TimeUnit::nanoseconds))?;
        Ok(match logical {
            // MySQL's `time` is also a duration, and only these two types have room for that.
            LogicalType::MicroTime if is_mysql => (nanos / 1000).into(),
            LogicalType::NanoTime if is_mysql => nanos.into(),
            // The end of the day is included, since PostgreSQL has the time `24:00:00`.
            _ if !(0..=NANOS_PER_DAY).contains(&nanos) => {
                let error = Error::data("expected a time of day, found one outside the day");
                let help = "set `time.precision.mode=adaptive_time_microseconds`";
                return Err(if is_mysql {
                    error.with_help(help)
                } else {
                    error
                });
            }
            LogicalType::IsoTime => {
                if nanos == NANOS_PER_DAY {
                    let remedy = "set `time.precision.mode=adaptive`";
                    self.check_loss(
                        Loss::RANGE,
                        "24:00:00 would be written as 00:00:00",
                        Some(remedy),
                    )?;
                }
                iso_time(nanos)
            }
            LogicalType::Time => Value::Time((nanos / 1_000_000) as i32),
            LogicalType::MilliTime => Value::Int32((nanos / 1_000_000) as i32),
            LogicalType::MicroTime => (nanos / 1000).into(),
            _ => nanos.into(),
        })
    }

    #[inline]
    fn instant(self, time: Timestamp, digits: u8) -> Value {
        let fraction = fraction_of(time.subsec_nanos(), digits, self.modes.allowed);
        if self.dialect != Dialect::MySql {
            return iso_timestamp(time, 0, fraction).into();
        }
        // MySQL's timestamps end long before the zones' rules do.
        let offset = jiff::Timestamp::from_second(time.seconds()).map_or(0, |instant| {
            self.modes.mysql_zone.to_offset(instant).seconds()
        });
        // Debezium prints the column's digits when it streams, and the fewest in a snapshot.
        let fraction = if self.is_snapshot {
            Fraction::Shortest
        } else {
            fraction
        };
        iso_timestamp(time, offset, fraction).into()
    }
}

#[inline]
fn date(days: i32, logical: LogicalType) -> Value {
    match logical {
        LogicalType::Date => Value::Date(days),
        LogicalType::IsoDate => format!("{}Z", CivilDate::from_epoch_days(days.into())).into(),
        _ => days.into(),
    }
}

fn iso_time(nanos: i64) -> Value {
    // The wrap brings a zoned time back into the day, and turns `24:00:00` into midnight.
    format!(
        "{}Z",
        time::clock(nanos.rem_euclid(NANOS_PER_DAY).into(), Fraction::Shortest)
    )
    .into()
}

#[inline]
fn timestamp(time: Timestamp, logical: LogicalType) -> Result<Value> {
    let Some(unit) = logical.time_unit() else {
        return Ok(iso_timestamp(time, 0, Fraction::Shortest).into());
    };
    let count = time.count(unit).ok_or_else(|| too_far(time, unit))?;
    Ok(if logical == LogicalType::Timestamp {
        Value::Timestamp(count)
    } else {
        count.into()
    })
}

#[cold]
fn too_far(time: Timestamp, unit: TimeUnit) -> Error {
    let unit = format!("{unit:?}").to_lowercase();
    Error::data(format!(
        "the timestamp is too far from 1970 to be counted in {unit}"
    ))
    .with_help("choose a coarser `time.precision.mode`, or `isostring`")
    .with_content(time.to_string())
}

fn interval(parts: Interval, logical: LogicalType) -> Result<Value> {
    if logical == LogicalType::Interval {
        return Ok(iso_interval(parts).into());
    }
    // As Debezium counts, but in integers: its floating-point sum loses digits of long intervals.
    let micros = i128::from(parts.months) * i128::from(MICROS_PER_MONTH)
        + i128::from(parts.days) * i128::from(MICROS_PER_DAY)
        + i128::from(parts.micros);
    i64::try_from(micros).map(Value::Int64).map_err(|_| {
        Error::data("the interval is too long to be counted in microseconds")
            .with_help(AS_ISO_INTERVAL)
    })
}

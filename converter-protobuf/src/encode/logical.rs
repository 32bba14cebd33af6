//! The fields of the messages that stand for Connect's logical types.

use converter_core::time::{CivilDate, MILLIS_PER_DAY, NANOS_PER_SECOND};
use converter_core::{Decimal, Error, LogicalType, Result, TimeUnit};

use super::output::Tag;
use crate::mapping::marks;
use crate::schema::WellKnown;
use crate::wire::{DURATION_SECONDS, NANOS_PER_MILLI, TIMESTAMP_SECONDS, WireType};

pub(super) fn decimal(out: &mut Vec<u8>, decimal: &Decimal) {
    decimal.with_be_bytes(|bytes| Tag::new(1, WireType::Delimited).bytes(out, bytes));
    // As in Java, this is the value's own count of digits, and not the schema's precision.
    integer::<2>(out, decimal.precision() as i64);
    integer::<3>(out, decimal.scale().into());
}

pub(super) fn date(out: &mut Vec<u8>, days: i64) -> Result<()> {
    let CivilDate { year, month, day } = CivilDate::from_epoch_days(days);
    if year < 1 {
        return Err(out_of_range("a Date from the year 1 on", days));
    }
    integer::<1>(out, year);
    integer::<2>(out, month.into());
    integer::<3>(out, day.into());
    Ok(())
}

/// `count` is in units of `unit` nanoseconds, here and below.
#[inline(always)]
pub(super) fn time(out: &mut Vec<u8>, count: i64, unit: i64) -> Result<()> {
    let (seconds, nanos) = split(count, unit);
    if !(0..MILLIS_PER_DAY / 1000).contains(&seconds) {
        return Err(out_of_range("a Time from 00:00 to before 24:00", count));
    }
    integer::<1>(out, seconds / 3600);
    integer::<2>(out, seconds / 60 % 60);
    integer::<3>(out, seconds % 60);
    integer::<4>(out, nanos);
    Ok(())
}

/// `further` nanoseconds come after the count.
#[inline(always)]
pub(super) fn timestamp(out: &mut Vec<u8>, count: i64, unit: i64, further: u32) -> Result<()> {
    let (seconds, nanos) = split(count, unit);
    if !TIMESTAMP_SECONDS.contains(&seconds) || i64::from(further) >= NANOS_PER_MILLI {
        return Err(out_of_range("a Timestamp in the years 1 to 9999", count));
    }
    integer::<1>(out, seconds);
    integer::<2>(out, nanos + i64::from(further));
    Ok(())
}

/// Writes a duration. Unlike a timestamp's, its nanoseconds have the same sign as its seconds.
fn duration(out: &mut Vec<u8>, count: i64, unit: i64) -> Result<()> {
    let per_second = NANOS_PER_SECOND / unit;
    if !DURATION_SECONDS.contains(&(count / per_second)) {
        return Err(out_of_range("a duration of at most 10,000 years", count));
    }
    integer::<1>(out, count / per_second);
    integer::<2>(out, count % per_second * unit);
    Ok(())
}

/// A date or a time that is stored as a plain integer.
pub(super) fn counted(out: &mut Vec<u8>, logical: LogicalType, count: i64) -> Result<()> {
    let unit = logical.time_unit().map_or(1, TimeUnit::nanoseconds);
    match marks::message_of(logical) {
        Some(WellKnown::Date) => date(out, count),
        Some(WellKnown::TimeOfDay) => time(out, count, unit),
        Some(WellKnown::Duration) => duration(out, count, unit),
        // Debezium's `infinity` and `-infinity`, which in other units lie beyond the year 9999.
        _ if logical == LogicalType::NanoTimestamp && matches!(count, i64::MIN | i64::MAX) => {
            Err(out_of_range("a Timestamp that is finite", count))
        }
        _ => timestamp(out, count, unit, 0),
    }
}

/// Whole seconds, and the nanoseconds after them.
#[inline(always)]
fn split(count: i64, unit: i64) -> (i64, i64) {
    let per_second = NANOS_PER_SECOND / unit;
    (
        count.div_euclid(per_second),
        count.rem_euclid(per_second) * unit,
    )
}

#[inline(always)]
fn integer<const NUMBER: u32>(out: &mut Vec<u8>, value: i64) {
    const { Tag::new(NUMBER, WireType::Varint) }.nonzero_varint(out, value.cast_unsigned());
}

#[cold]
fn out_of_range(expected: &str, found: i64) -> Error {
    Error::data(format!("expected {expected}, since Protobuf has no other"))
        .with_content(found.to_string())
}

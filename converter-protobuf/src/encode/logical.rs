//! The fields of the messages that stand for Connect's logical types.

use converter_core::internal::calendar::{CivilDate, MILLIS_PER_DAY};
use converter_core::{Decimal, Error, Result};

use super::output::Tag;
use crate::wire::{NANOS_PER_MILLI, TIMESTAMP_SECONDS, WireType};

pub(super) fn decimal(out: &mut Vec<u8>, decimal: &Decimal) {
    decimal.with_be_bytes(|bytes| Tag::new(1, WireType::Delimited).bytes(out, bytes));
    integer::<2>(out, decimal.precision() as i64);
    integer::<3>(out, decimal.scale().into());
}

pub(super) fn date(out: &mut Vec<u8>, days: i32) -> Result<()> {
    let CivilDate { year, month, day } = CivilDate::from_epoch_days(days.into());
    if year < 1 {
        return Err(out_of_range("a Date from the year 1 on", days.into()));
    }
    integer::<1>(out, year);
    integer::<2>(out, month.into());
    integer::<3>(out, day.into());
    Ok(())
}

pub(super) fn time(out: &mut Vec<u8>, millis: i32) -> Result<()> {
    let millis = i64::from(millis);
    if !(0..MILLIS_PER_DAY).contains(&millis) {
        return Err(out_of_range("a Time from 00:00 to before 24:00", millis));
    }
    let seconds = millis / 1000;
    integer::<1>(out, seconds / 3600);
    integer::<2>(out, seconds / 60 % 60);
    integer::<3>(out, seconds % 60);
    integer::<4>(out, millis % 1000 * NANOS_PER_MILLI);
    Ok(())
}

pub(super) fn timestamp(out: &mut Vec<u8>, millis: i64) -> Result<()> {
    let seconds = millis.div_euclid(1000);
    if !TIMESTAMP_SECONDS.contains(&seconds) {
        return Err(out_of_range("a Timestamp in the years 1 to 9999", millis));
    }
    integer::<1>(out, seconds);
    integer::<2>(out, millis.rem_euclid(1000) * NANOS_PER_MILLI);
    Ok(())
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

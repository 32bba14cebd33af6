//! Dates and times, as the three databases and ISO 8601 write them.

use converter_core::time::{self, CivilDate, Fraction, NANOS_PER_SECOND};
use converter_core::{Loss, Result};

use super::expected;
use crate::Timestamp;

/// Days since 1970, from `2024-02-29`, `0044-03-15 BC` or `-0043-03-15Z`.
pub(crate) fn parse_date(text: &str) -> Result<i32> {
    time::parse_date(text)
        .and_then(|days| days.try_into().ok())
        .ok_or_else(|| expected("a date such as 2024-02-29", text))
}

/// Nanoseconds since midnight, which may be negative, and any offset from UTC in seconds.
pub(crate) fn parse_time(text: &str) -> Result<(i64, Option<i64>)> {
    // MySQL's times, which are the longest, end at 838 hours. Callers can add to these freely.
    const LIMIT: i128 = 1000 * 3600 * NANOS_PER_SECOND as i128;
    time::parse_time(text)
        .filter(|read| read.nanos.abs() < LIMIT)
        .map(|read| (read.nanos as i64, read.offset.map(i64::from)))
        .ok_or_else(|| expected("a time such as 13:45:07.25", text))
}

/// The time on the wall clock, and any offset from UTC in seconds.
#[inline]
pub(crate) fn parse_timestamp(text: &str) -> Result<(Timestamp, Option<i64>)> {
    let read = time::parse_date_time(text)
        .ok_or_else(|| expected("a timestamp such as 2024-02-29 13:45:07.25", text))?;
    Ok((
        Timestamp::new(read.seconds, read.nanos.into()),
        read.offset.map(i64::from),
    ))
}

/// Whether MySQL's date has a zero for its month or day.
pub(super) fn is_zero_date(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [_, _, _, _, b'-', b'0', b'0', b'-', _, _, ..]
            | [_, _, _, _, b'-', _, _, b'-', b'0', b'0', ..]
    )
}

/// The type's digits of a second, or more if the value has more and may not be cut.
#[inline]
pub(crate) fn fraction_of(nanos: u32, digits: u8, allowed: Loss) -> Fraction {
    let last_place = 10_u32.pow(9_u32.saturating_sub(digits.into()));
    match nanos.is_multiple_of(last_place) || allowed.contains(Loss::PRECISION) {
        true => Fraction::Digits(digits),
        false => Fraction::Shortest,
    }
}

/// An instant at an offset from UTC, as `2024-02-29T13:45:07.250Z` or `…+03:00`.
///
/// Most rows have one, so it is spelled here without `fmt`.
pub(crate) fn iso_timestamp(instant: Timestamp, offset: i32, fraction: Fraction) -> String {
    let local = instant.plus_seconds(offset.into());
    let (days, nanos_of_day) = local.split();
    let (date, seconds) = (
        CivilDate::from_epoch_days(days),
        nanos_of_day / NANOS_PER_SECOND,
    );
    let mut text = String::with_capacity(32);
    if (0..=9999).contains(&date.year) {
        push_pairs(&mut text, "", &[date.year / 100, date.year % 100]);
        text.push('-');
        push_pairs(&mut text, "-", &[date.month.into(), date.day.into()]);
    } else {
        text.push_str(&date.to_string());
    }
    text.push('T');
    push_pairs(
        &mut text,
        ":",
        &[seconds / 3600, seconds / 60 % 60, seconds % 60],
    );
    push_fraction(&mut text, local.subsec_nanos(), fraction);
    let ahead = i64::from(offset).abs();
    let parts = [ahead / 3600, ahead / 60 % 60, ahead % 60];
    match offset {
        0 => text.push('Z'),
        _ => {
            text.push(if offset < 0 { '-' } else { '+' });
            // The seconds of an offset are shown only if it has any.
            push_pairs(&mut text, ":", &parts[..2 + usize::from(parts[2] != 0)]);
        }
    }
    text
}

#[inline]
fn push_pairs(text: &mut String, separator: &str, numbers: &[i64]) {
    for (index, &number) in numbers.iter().enumerate() {
        if index > 0 {
            text.push_str(separator);
        }
        text.push(digit(number as u32 / 10));
        text.push(digit(number as u32));
    }
}

#[inline]
fn push_fraction(text: &mut String, mut nanos: u32, fraction: Fraction) {
    for place in 0..9 {
        match fraction {
            Fraction::Digits(digits) if place == digits => return,
            Fraction::Shortest if nanos == 0 => return,
            _ if place == 0 => text.push('.'),
            _ => {}
        }
        text.push(digit(nanos / 100_000_000));
        nanos = nanos % 100_000_000 * 10;
    }
}

#[inline]
fn digit(number: u32) -> char {
    char::from(b'0' + (number % 10) as u8)
}

//! Reading dates and times in ISO 8601.

use super::calendar::{CivilDate, NANOS_PER_SECOND};
use super::cursor::Cursor;

const SECONDS_PER_DAY: i64 = 86_400;

/// What [`parse_time`] has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParsedTime {
    /// Nanoseconds since midnight on the wall clock. As in MySQL's `TIME`, they may be negative or
    /// more than a day.
    pub nanos: i128,
    /// The seconds by which the wall clock is ahead of UTC, if the text says.
    pub offset: Option<i32>,
}

/// What [`parse_date_time`] has read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParsedDateTime {
    /// Seconds since 1970-01-01T00:00 on the wall clock.
    pub seconds: i64,
    /// The nanoseconds after those.
    pub nanos: u32,
    /// The seconds by which the wall clock is ahead of UTC, if the text says.
    pub offset: Option<i32>,
}

impl ParsedDateTime {
    /// Nanoseconds since 1970 in UTC. A time without an offset is taken to be in UTC.
    #[inline]
    pub fn utc_nanos(self) -> i128 {
        let seconds = i128::from(self.seconds) - i128::from(self.offset.unwrap_or(0));
        seconds * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos)
    }
}

/// The days since 1970-01-01 of a date such as `2024-02-29`.
#[inline]
pub fn parse_date(text: &str) -> Option<i64> {
    let (mut cursor, is_bc) = without_era(text);
    let days = date(&mut cursor, is_bc)?;
    // Debezium's `IsoDate` ends in `Z`.
    matches!(cursor.0, [] | [b'Z']).then_some(days)
}

/// Reads a time such as `13:45:07.25`, `-838:59:59` or `00:30+05:30`.
#[inline]
pub fn parse_time(text: &str) -> Option<ParsedTime> {
    let mut cursor = Cursor(text.as_bytes());
    let sign = cursor.sign();
    // An int64 of microseconds has up to ten digits of hours.
    let (seconds, nanos) = clock(&mut cursor, 10)?;
    let nanos = i128::from(seconds) * i128::from(NANOS_PER_SECOND) + i128::from(nanos);
    Some(ParsedTime {
        nanos: i128::from(sign) * nanos,
        offset: offset_at_end(cursor)?,
    })
}

/// Reads a timestamp such as `2024-02-29T13:45:07.25Z`. `24:00` is the next day's midnight.
#[inline]
pub fn parse_date_time(text: &str) -> Option<ParsedDateTime> {
    // The name of a zone adds nothing to the offset before it.
    let before_zone = text
        .strip_suffix(']')
        .and_then(|text| Some(text.split_once('[')?.0));
    let (mut cursor, is_bc) = without_era(before_zone.unwrap_or(text));
    let days = date(&mut cursor, is_bc)?;
    let (b'T' | b't' | b' ') = cursor.0.split_off_first()? else {
        return None;
    };
    let (seconds, nanos) = clock(&mut cursor, 2).filter(|&time| time <= (SECONDS_PER_DAY, 0))?;
    let offset = offset_at_end(cursor)?;
    // With a zone's name and no offset, the instant is unknown.
    (offset.is_some() || before_zone.is_none()).then_some(ParsedDateTime {
        seconds: days * SECONDS_PER_DAY + seconds,
        nanos: nanos as u32,
        offset,
    })
}

#[inline]
fn without_era(text: &str) -> (Cursor<'_>, bool) {
    let stripped = text.strip_suffix(" BC");
    (
        Cursor(stripped.unwrap_or(text).as_bytes()),
        stripped.is_some(),
    )
}

#[inline]
fn date(cursor: &mut Cursor<'_>, is_bc: bool) -> Option<i64> {
    // Nine digits of a year keep its seconds within an int64.
    let year = cursor.sign() * cursor.digits(9).filter(|&(_, count)| count >= 4)?.0;
    cursor.expect(b'-')?;
    let month = cursor.two_digits(13)? as u8;
    cursor.expect(b'-')?;
    let day = cursor.two_digits(32)? as u8;
    // PostgreSQL has no year 0: its 1 BC is the year 0 of ISO 8601.
    let year = if is_bc { 1 - year } else { year };
    CivilDate { year, month, day }.to_epoch_days()
}

/// `H:MM`, perhaps with `:SS` and a fraction, in seconds and nanoseconds.
#[inline]
fn clock(cursor: &mut Cursor<'_>, hour_digits: u32) -> Option<(i64, i64)> {
    let (hours, _) = cursor.digits(hour_digits)?;
    cursor.expect(b':')?;
    let minutes = hours * 60 + cursor.two_digits(60)?;
    if !cursor.take(b':') {
        return Some((minutes * 60, 0));
    }
    // A leap second is refused, since no count since 1970 stands for it.
    Some((minutes * 60 + cursor.two_digits(60)?, cursor.fraction()?))
}

/// Nothing, `Z`, or an offset such as `+05:30`, and then the end of the text.
#[inline]
fn offset_at_end(mut cursor: Cursor<'_>) -> Option<Option<i32>> {
    match cursor.0 {
        [] => return Some(None),
        [b'Z' | b'z'] => return Some(Some(0)),
        [b'+' | b'-', ..] => {}
        _ => return None,
    }
    let sign = cursor.sign();
    let mut seconds = cursor.two_digits(24)? * 3600;
    // Local mean times before about 1900 have seconds in their offsets.
    for unit in [60, 1] {
        if cursor.take(b':') || !cursor.0.is_empty() {
            seconds += cursor.two_digits(60)? * unit;
        }
    }
    cursor.0.is_empty().then_some(Some((sign * seconds) as i32))
}

//! The values of `--offset`: a start, and perhaps an end.

use jiff::{Span, SpanRelativeTo, Timestamp};
use kconv::text::Quoted;
use kconv::time::{MILLIS_PER_DAY, NANOS_PER_MILLI, parse_date, parse_date_time};
use kconv::{Error, Result};
use kconv_kafka::Start;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Offsets {
    pub(super) start: Option<Start>,
    /// In milliseconds since 1970.
    pub(super) end_time: Option<i64>,
}

impl Offsets {
    /// Times such as `-2h` count back from `now`.
    pub(super) fn parse(values: &[String], now: Timestamp) -> Result<Self> {
        let mut offsets = Self::default();
        for value in values {
            let is_repeated = match value.strip_prefix("e@") {
                Some(time) => {
                    let end = parse_time(time, now).ok_or_else(|| unknown(value))?;
                    offsets.end_time.replace(end).is_some()
                }
                None => {
                    let start = parse_start(value, now).ok_or_else(|| unknown(value))?;
                    offsets.start.replace(start).is_some()
                }
            };
            if is_repeated {
                return Err(Error::config("--offset gives two starts, or two ends")
                    .with_help("an end is written as e@TIME"));
            }
        }
        match (&offsets.start, offsets.end_time) {
            (&Some(Start::Time(start)), Some(end)) if end < start => {
                Err(Error::config("--offset gives an end before its start"))
            }
            _ => Ok(offsets),
        }
    }
}

fn parse_start(text: &str, now: Timestamp) -> Option<Start> {
    let time = || parse_time(text.strip_prefix("s@").unwrap_or(text), now).map(Start::Time);
    match text {
        "beginning" => Some(Start::Beginning),
        "end" => Some(Start::End),
        _ => (text
            .strip_prefix('-')
            .and_then(parse_number)
            .map(Start::Tail))
        .or_else(|| parse_number(text).map(Start::Offset))
        .or_else(time),
    }
}

fn parse_number(digits: &str) -> Option<i64> {
    // The bound leaves room for librdkafka, which stores a tail's count as a negative offset.
    digits.parse().ok().filter(|it| (0..1 << 62).contains(it))
}

/// Milliseconds since 1970. A time with no offset from UTC is in UTC.
fn parse_time(text: &str, now: Timestamp) -> Option<i64> {
    let iso = || {
        // Rounding up keeps a start inclusive and an end exclusive.
        let nanos = u128::try_from(parse_date_time(text)?.utc_nanos().max(0)).ok()?;
        i64::try_from(nanos.div_ceil(NANOS_PER_MILLI as u128)).ok()
    };
    let ago = || {
        let span: Span = text.starts_with('-').then(|| text.parse().ok())??;
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        (now.as_millisecond()).checked_add(duration.as_millis().try_into().ok()?)
    };
    let date = || parse_date(text)?.checked_mul(MILLIS_PER_DAY);
    let millis = parse_number(text).or_else(iso).or_else(date).or_else(ago);
    // To a broker, negative times are the special offsets.
    millis.map(|millis| millis.max(0))
}

fn unknown(value: &str) -> Error {
    Error::config(format!(
        "--offset {} is none of beginning, end, OFFSET, -COUNT, s@TIME and e@TIME",
        Quoted(value)
    ))
    .with_help(
        "a time is milliseconds, 2026-01-31T12:00:00Z or -2h; a group's offsets are read with \
         --group, and a file is written with `> FILE`",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3_600_000;

    fn parse(values: &str) -> Result<Offsets> {
        let values = Vec::from_iter(values.split('|').map(str::to_owned));
        let now = Timestamp::from_millisecond(1000 * HOUR).unwrap_or_default();
        Offsets::parse(&values, now)
    }

    #[test]
    fn starts_and_ends_are_numbers_dates_or_durations() -> Result<()> {
        for (time, millis) in [
            ("17", 17),
            ("1970-01-02", 24 * HOUR),
            ("1970-01-01T02:00", 2 * HOUR),
            ("1970-01-01 03:00:00+01:00", 2 * HOUR),
            ("1970-01-01T00:00:00.0011Z", 2),
            ("1969-12-31T23:59:59.999Z", 0),
            ("-2h", 998 * HOUR),
            ("-1d60m", 975 * HOUR),
            ("-100w", 0),
        ] {
            let offsets = parse(&format!("e@{time}|s@{time}"))?;
            assert_eq!(offsets.start, Some(Start::Time(millis)), "{time}");
            assert_eq!(offsets.end_time, Some(millis), "{time}");
        }
        assert_eq!(parse("-2h")?.start, Some(Start::Time(998 * HOUR)));
        assert_eq!(parse("-2")?.start, Some(Start::Tail(2)));
        assert_eq!(parse("2026")?.start, Some(Start::Offset(2026)));
        Ok(())
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for values in [
            "2h",
            "-1mo",
            "e@-5",
            "e@",
            "s@2026-02-30",
            "1|2",
            "e@1|e@2",
            "s@2|e@1",
        ] {
            assert!(parse(values).is_err(), "{values}");
        }
    }
}

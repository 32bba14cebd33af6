//! A time zone's offsets, and moving one value by them.

use converter_core::time::{
    Fraction, NANOS_PER_DAY, NANOS_PER_SECOND, clock, date_time, infinity, parse_date_time,
    parse_time,
};
use converter_core::{Error, Loss, Result};
use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

/// Java's old names for regions.
const SHORT_NAMES: &[(&str, &str)] = &[
    ("AET", "Australia/Sydney"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("ECT", "Europe/Paris"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("PST", "America/Los_Angeles"),
];
const SECONDS_IN_400_YEARS: i64 = 146_097 * 86_400;
/// What Debezium writes for `-infinity` and `infinity`, in microseconds.
const INFINITIES: [i64; 2] = [infinity::NEGATIVE_MICROS, infinity::MICROS];

#[derive(Debug)]
pub(super) struct Zone {
    rules: TimeZone,
    allowed: Loss,
}

impl Zone {
    pub(super) fn new(name: &str, allowed: Loss) -> Result<Self> {
        let region = SHORT_NAMES
            .iter()
            .find(|(short, _)| *short == name)
            .map_or(name, |(_, region)| region);
        let zone = fixed_offset(name)
            .map(TimeZone::fixed)
            .or_else(|| TimeZone::get(region).ok());
        zone.filter(|zone| !zone.is_unknown())
            .map(|rules| Self { rules, allowed })
            .ok_or_else(|| {
                Error::config("there is no such time zone")
                    .with_help("give an offset like `+05:30`, or a region like `Europe/Vienna`")
            })
    }

    /// Reads a count as wall time in the zone, and gives that of the instant.
    pub(super) fn instant_of_wall_time(&self, count: i64, per_second: i64) -> Result<i64> {
        if is_infinite(count, per_second) && !self.allowed.contains(Loss::RANGE) {
            return Ok(count);
        }
        let (offset, is_certain) = self.offset_at_wall_time(count.div_euclid(per_second));
        if !is_certain && !self.allowed.contains(Loss::GUESS) {
            let message = "a change of clocks skips or repeats this time in the zone";
            return Err(Loss::GUESS.refusal(message, Some("name the field in `exclude.list`")));
        }
        shifted(count, -offset, per_second)
    }

    /// The other way round.
    pub(super) fn wall_time_of_instant(&self, count: i64, per_second: i64) -> Result<i64> {
        shifted(
            count,
            self.offset_at_instant(count.div_euclid(per_second)),
            per_second,
        )
    }

    /// The same instant at the offset that the zone has then.
    pub(super) fn zoned_timestamp(&self, text: &str) -> Result<String> {
        let (read, old) = parse_date_time(text)
            .and_then(|read| Some((read, read.offset?)))
            .ok_or_else(|| no_iso_8601(text, "2024-03-09T17:05:08Z"))?;
        let offset = match self.allowed.contains(Loss::GUESS) {
            // Java looks the offset up by the text's wall time, whichever zone that is in.
            true => self.offset_at_wall_time(read.seconds).0,
            false => self.offset_at_instant(read.seconds - i64::from(old)),
        };
        let moved = read.utc_nanos() + nanos(offset);
        Ok(format!(
            "{}{}",
            date_time(moved, Fraction::Shortest),
            offset_text(offset)
        ))
    }

    /// The same moment of the day at the offset that the zone has now.
    pub(super) fn zoned_time(&self, text: &str) -> Result<String> {
        let (wall_time, old) = parse_time(text)
            .filter(|read| (0..=NANOS_PER_DAY.into()).contains(&read.nanos))
            .and_then(|read| Some((read.nanos, read.offset?)))
            .ok_or_else(|| no_iso_8601(text, "17:05:08Z"))?;
        // A time of day has no date by which to look the offset up. Debezium takes the present.
        let offset = self.rules.to_offset(Timestamp::now()).seconds();
        let moved = (wall_time + nanos(offset - old)).rem_euclid(NANOS_PER_DAY.into());
        Ok(format!(
            "{}{}",
            clock(moved, Fraction::Shortest),
            offset_text(offset)
        ))
    }

    fn offset_at_instant(&self, seconds: i64) -> i32 {
        self.rules.to_offset(within_range(seconds)).seconds()
    }

    /// The offset, and whether it is certain. A wall time that a change of clocks skips or repeats
    /// has the one from before it.
    fn offset_at_wall_time(&self, seconds: i64) -> (i32, bool) {
        let wall_time = Offset::UTC.to_datetime(within_range(seconds));
        match self.rules.to_ambiguous_timestamp(wall_time).offset() {
            AmbiguousOffset::Unambiguous { offset } => (offset.seconds(), true),
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => {
                (before.seconds(), false)
            }
        }
    }
}

fn is_infinite(count: i64, per_second: i64) -> bool {
    match per_second {
        1000 => INFINITIES.map(|micros| micros / 1000).contains(&count),
        NANOS_PER_SECOND => count == i64::MIN || count == i64::MAX,
        _ => INFINITIES.contains(&count),
    }
}

/// `+05:30` or `+05:30:15`, perhaps after `GMT` or `UTC`.
fn fixed_offset(name: &str) -> Option<Offset> {
    let offset = name
        .strip_prefix("GMT")
        .or(name.strip_prefix("UTC"))
        .unwrap_or(name);
    if !offset.starts_with(['+', '-']) || !offset.contains(':') {
        return None;
    }
    let seconds = parse_time(&format!("00:00{offset}"))?.offset?;
    Offset::from_seconds(seconds)
        .ok()
        // Java's `ZoneOffset` ends at 18 hours.
        .filter(|_| seconds.abs() <= 18 * 3600)
}

/// An instant of the same offset among those that `jiff` has. Its last rules repeat with the calendar.
fn within_range(seconds: i64) -> Timestamp {
    let repeats_from = 10 * SECONDS_IN_400_YEARS;
    let seconds = if seconds > repeats_from {
        repeats_from + seconds % SECONDS_IN_400_YEARS
    } else {
        seconds
    };
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MIN)
}

fn shifted(count: i64, seconds: i32, per_second: i64) -> Result<i64> {
    count
        .checked_add(i64::from(seconds) * per_second)
        .ok_or_else(|| {
            Error::data("the moved timestamp does not fit an int64")
                .with_help("name the field in `exclude.list`")
        })
}

fn nanos(seconds: i32) -> i128 {
    i128::from(seconds) * i128::from(NANOS_PER_SECOND)
}

fn offset_text(seconds: i32) -> impl std::fmt::Display {
    let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
    let (hours, minutes) = (size / 3600, size / 60 % 60);
    std::fmt::from_fn(move |f| match size % 60 {
        _ if size == 0 => f.write_str("Z"),
        0 => write!(f, "{sign}{hours:02}:{minutes:02}"),
        rest => write!(f, "{sign}{hours:02}:{minutes:02}:{rest:02}"),
    })
}

#[cold]
fn no_iso_8601(text: &str, example: &str) -> Error {
    Error::data(format!(
        "expected ISO 8601 with an offset, like {example}, found other text"
    ))
    .with_content(text)
}

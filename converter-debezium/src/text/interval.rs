//! Lengths of time, in PostgreSQL's own style and in ISO 8601.

use converter_core::time::{self, Fraction, Period};
use converter_core::{Loss, Result};

use super::expected;
use crate::Interval;

const MICROS_PER_SECOND: i64 = 1_000_000;
const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub(crate) const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
/// Debezium's month is a twelfth of 365.25 days.
pub(crate) const MICROS_PER_MONTH: i64 = MICROS_PER_DAY * 1461 / 48;

/// Reads `1 year 2 mons -3 days +04:05:06.5` or `P1Y2M-3DT4H5M6.5S`.
pub(crate) fn parse_interval(text: &str) -> Result<Interval> {
    let sum = if text.contains('P') {
        Period::parse(text)
    } else {
        postgres(text)
    };
    let narrow = |sum: Period| {
        Some(Interval {
            months: sum.months.try_into().ok()?,
            days: sum.days.try_into().ok()?,
            // Callers ask `is_finer_than_micros` before they accept the digits that this drops.
            micros: (sum.nanos / 1000).try_into().ok()?,
        })
    };
    sum.and_then(narrow).ok_or_else(|| {
        expected("an interval such as `1 year 2 mons 3 days 04:05:06`", text)
            .with_help("PostgreSQL's `IntervalStyle` must be `postgres` or `iso_8601`")
    })
}

/// Whether an interval's text has digits that [`parse_interval`] drops.
pub(crate) fn is_finer_than_micros(text: &str) -> bool {
    let fraction = text.rsplit_once('.').map_or("", |(_, fraction)| fraction);
    fraction
        .bytes()
        .take_while(u8::is_ascii_digit)
        .skip(6)
        .any(|digit| digit != b'0')
}

fn postgres(text: &str) -> Option<Period> {
    let mut sum = Period::default();
    let mut words = text.split(' ');
    while let Some(word) = words.next() {
        if word.contains(':') {
            sum.nanos += time::parse_time(word)
                .filter(|read| read.offset.is_none())?
                .nanos;
            continue;
        }
        let count = i128::from(word.parse::<i32>().ok()?);
        match words.next()? {
            "year" | "years" => sum.months += count * 12,
            "mon" | "mons" => sum.months += count,
            "day" | "days" => sum.days += count,
            _ => return None,
        }
    }
    Some(sum)
}

/// As Debezium writes it, with all six parts: `P-1Y-2M3DT-4H-5M-6.5S`.
pub(crate) fn iso_interval(
    Interval {
        months,
        days,
        micros,
    }: Interval,
) -> String {
    let period = Period {
        months: months.into(),
        days: days.into(),
        nanos: i128::from(micros) * 1000,
    };
    period.in_six_parts().to_string()
}

/// As YDB writes it, with one sign and no part that is zero: `-P1DT2H`.
pub(super) fn ydb_interval(micros: i64) -> String {
    let part = |count: i64, unit| match count {
        0 => String::new(),
        _ => format!("{}{unit}", count.abs()),
    };
    let days = part(micros / MICROS_PER_DAY, 'D');
    let mut time = part(micros / MICROS_PER_HOUR % 24, 'H');
    time += &part(micros / MICROS_PER_MINUTE % 60, 'M');
    if micros % MICROS_PER_MINUTE != 0 || micros == 0 {
        time += &(seconds((micros % MICROS_PER_MINUTE).abs()) + "S");
    }
    let (sign, separator) = (
        if micros < 0 { "-" } else { "" },
        if time.is_empty() { "" } else { "T" },
    );
    format!("{sign}P{days}{separator}{time}")
}

/// As PostgreSQL writes it: a positive part after a negative one has its sign.
pub(super) fn postgres_interval(
    Interval {
        months,
        days,
        micros,
    }: Interval,
) -> String {
    let mut parts = Vec::new();
    let mut follows_negative = false;
    let mut plus = |count: i64| match std::mem::replace(&mut follows_negative, count < 0) {
        true if count > 0 => "+",
        _ => "",
    };
    for (count, unit) in [(months / 12, "year"), (months % 12, "mon"), (days, "day")] {
        if count != 0 {
            let plural = if count == 1 { "" } else { "s" };
            parts.push(format!("{}{count} {unit}{plural}", plus(count.into())));
        }
    }
    if micros != 0 || parts.is_empty() {
        let clock = time::clock(i128::from(micros) * 1000, Fraction::Shortest);
        parts.push(format!("{}{clock}", plus(micros)));
    }
    parts.join(" ")
}

/// Splits microseconds into days and time. Months, which Debezium adds in too, are split off only
/// under `allow.loss=guess`.
pub(super) fn split_duration(micros: i64, allowed: Loss) -> Interval {
    let months = if allowed.contains(Loss::GUESS) {
        micros / MICROS_PER_MONTH
    } else {
        0
    };
    let rest = micros - months * MICROS_PER_MONTH;
    Interval {
        months: months as i32,
        days: (rest / MICROS_PER_DAY) as i32,
        micros: rest % MICROS_PER_DAY,
    }
}

/// `-6.5`.
fn seconds(micros: i64) -> String {
    let digits = converter_core::Decimal::new(micros.into(), 6)
        .plain()
        .to_string();
    digits
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

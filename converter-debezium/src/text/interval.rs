//! Lengths of time, in PostgreSQL's own style and in ISO 8601.

use converter_core::time::{self, Fraction};
use converter_core::{Loss, Result};

use super::{Cursor, expected};
use crate::Interval;

const MICROS_PER_SECOND: i64 = 1_000_000;
const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub(crate) const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;
/// Debezium's month is a twelfth of 365.25 days.
pub(crate) const MICROS_PER_MONTH: i64 = MICROS_PER_DAY * 1461 / 48;

/// Wide enough that no text overflows it before its end.
#[derive(Default)]
struct Sum {
    months: i128,
    days: i128,
    micros: i128,
}

/// Reads `1 year 2 mons -3 days +04:05:06.5` or `P1Y2M-3DT4H5M6.5S`.
pub(crate) fn parse_interval(text: &str) -> Result<Interval> {
    let sum = if text.contains('P') {
        iso(text)
    } else {
        postgres(text)
    };
    let narrow = |sum: Sum| {
        Some(Interval {
            months: sum.months.try_into().ok()?,
            days: sum.days.try_into().ok()?,
            micros: sum.micros.try_into().ok()?,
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

fn postgres(text: &str) -> Option<Sum> {
    let mut sum = Sum::default();
    let mut words = text.split(' ');
    while let Some(word) = words.next() {
        if word.contains(':') {
            let mut cursor = Cursor(word.as_bytes());
            let sign = i128::from(cursor.sign());
            let (seconds, nanos) = cursor.clock(10).filter(|_| cursor.0.is_empty())?;
            sum.micros += sign * (i128::from(seconds) * 1_000_000 + i128::from(nanos / 1000));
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

fn iso(text: &str) -> Option<Sum> {
    let mut cursor = Cursor(text.as_bytes());
    let overall_sign = cursor.sign();
    cursor.expect(b'P')?;
    let (mut sum, mut is_time) = (Sum::default(), false);
    loop {
        is_time |= cursor.eat(b'T');
        let sign = overall_sign * cursor.sign();
        let count = i128::from(sign * cursor.digits(18)?.0);
        let fraction = i128::from(sign * cursor.fraction()? / 1000);
        match (is_time, cursor.0.split_off_first()?) {
            (true, b'S') => sum.micros += count * i128::from(MICROS_PER_SECOND) + fraction,
            _ if fraction != 0 => return None,
            (false, b'Y') => sum.months += count * 12,
            (false, b'M') => sum.months += count,
            (false, b'W') => sum.days += count * 7,
            (false, b'D') => sum.days += count,
            (true, b'H') => sum.micros += count * i128::from(MICROS_PER_HOUR),
            (true, b'M') => sum.micros += count * i128::from(MICROS_PER_MINUTE),
            _ => return None,
        }
        if cursor.0.is_empty() {
            return Some(sum);
        }
    }
}

/// As Debezium writes it, with all six parts: `P-1Y-2M3DT-4H-5M-6.5S`.
pub(crate) fn iso_interval(
    Interval {
        months,
        days,
        micros,
    }: Interval,
) -> String {
    let (hours, minutes) = (micros / MICROS_PER_HOUR, micros / MICROS_PER_MINUTE % 60);
    let seconds = seconds(micros % MICROS_PER_MINUTE);
    format!(
        "P{}Y{}M{days}DT{hours}H{minutes}M{seconds}S",
        months / 12,
        months % 12
    )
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

/// Days and time. That some of them were months, which Debezium sums up too, is a guess.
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

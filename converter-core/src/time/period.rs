//! Lengths of time.

use std::fmt;

use super::calendar::NANOS_PER_SECOND;
use super::parse::Cursor;
use super::{DAY, Temporal};

const SECOND: i128 = NANOS_PER_SECOND as i128;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;

/// A length of time, in the three parts of PostgreSQL's `interval`. Each has its own sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Period {
    months: i128,
    days: i128,
    nanos: i128,
}

impl Period {
    pub(crate) fn of_nanos(nanos: i128) -> Self {
        Self {
            nanos,
            ..Self::default()
        }
    }

    /// The nanoseconds, with 24 hours to a day. Months have no length.
    pub(super) fn length(self) -> Option<i128> {
        (self.months == 0).then_some(self.days * DAY + self.nanos)
    }

    /// Reads what follows the `P`.
    pub(super) fn parse(text: &str, is_negative: bool) -> Option<Self> {
        let (date, time) = text.split_once('T').unwrap_or((text, ""));
        let [years, months, weeks, days] = counts(date, ['Y', 'M', 'W', 'D'], is_negative)?;
        let [hours, minutes, nanos] = counts(time, ['H', 'M', 'S'], is_negative)?;
        let (months, days) = (years * 12 + months, weeks * 7 + days);
        let nanos = hours * HOUR + minutes * MINUTE + nanos;
        let fits = [months, days, nanos / HOUR]
            .into_iter()
            .all(|part| i64::try_from(part).is_ok());
        (fits && (!date.is_empty() || !time.is_empty())).then_some(Self {
            months,
            days,
            nanos,
        })
    }

    /// As Debezium prints an `Interval`: `P-1Y-2M3DT-4H-5M-6.5S`.
    pub(super) fn in_six_parts(self) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, |_| true))
    }

    fn write(self, f: &mut fmt::Formatter<'_>, is_shown: impl Fn(i128) -> bool) -> fmt::Result {
        let write_counts = |f: &mut fmt::Formatter<'_>, counts: &[(i128, char)]| {
            let mut shown = counts.iter().filter(|(count, _)| is_shown(*count));
            shown.try_for_each(|(count, unit)| write!(f, "{count}{unit}"))
        };
        f.write_str("P")?;
        write_counts(
            f,
            &[
                (self.months / 12, 'Y'),
                (self.months % 12, 'M'),
                (self.days, 'D'),
            ],
        )?;
        if is_shown(self.nanos) {
            f.write_str("T")?;
        }
        write_counts(
            f,
            &[(self.nanos / HOUR, 'H'), (self.nanos % HOUR / MINUTE, 'M')],
        )?;
        let nanos = self.nanos % MINUTE;
        if !is_shown(nanos) {
            return Ok(());
        }
        let seconds = (0..=9).find_map(|scale| crate::Decimal::new(nanos, 9).rescale(scale));
        seconds.map_or(Ok(()), |seconds| write!(f, "{}S", seconds.plain()))
    }
}

/// Debezium's `Interval` of these months, days and nanoseconds.
pub fn interval_text([months, days, nanos]: [i128; 3]) -> String {
    Period {
        months,
        days,
        nanos,
    }
    .in_six_parts()
    .to_string()
}

/// The months, days and nanoseconds of a length of time in ISO 8601.
pub fn interval_parts(text: &str) -> Option<[i128; 3]> {
    match Temporal::parse(text)? {
        Temporal::Period(Period {
            months,
            days,
            nanos,
        }) => Some([months, days, nanos]),
        _ => None,
    }
}

/// The count before each of `units`, which come in order and may be left out. Seconds are given
/// in nanoseconds.
fn counts<const N: usize>(mut text: &str, units: [char; N], negate: bool) -> Option<[i128; N]> {
    let mut counts = [0; N];
    for (count, unit) in counts.iter_mut().zip(units) {
        let Some((digits, rest)) = text.split_once(unit) else {
            continue;
        };
        let mut cursor = Cursor(digits);
        let sign = if cursor.take('-') == negate { 1 } else { -1 };
        let whole = cursor.number(1..=20)?;
        *count = sign
            * if unit == 'S' {
                whole * SECOND + cursor.fraction()?
            } else {
                whole
            };
        text = cursor.0.is_empty().then_some(rest)?;
    }
    text.is_empty().then_some(counts)
}

/// Without the parts that are zero, and with one sign if they agree: `-PT26H0.5S`.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            months,
            days,
            nanos,
        } = *self;
        if *self == Self::default() {
            f.write_str("PT0S")
        } else if months.max(days).max(nanos) > 0 {
            self.write(f, |count| count != 0)
        } else {
            write!(
                f,
                "-{}",
                Self {
                    months: -months,
                    days: -days,
                    nanos: -nanos
                }
            )
        }
    }
}

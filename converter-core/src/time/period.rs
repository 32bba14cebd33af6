//! Lengths of time.

use std::fmt;

use super::calendar::{Fraction, NANOS_PER_SECOND, write_fraction};
use super::cursor::Cursor;

const SECOND: i128 = NANOS_PER_SECOND as i128;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;
const DAY: i128 = 24 * HOUR;

/// A length of time, in the three parts of PostgreSQL's `interval`. Each has its own sign.
///
/// ```
/// use converter_core::time::Period;
///
/// let period = Period::parse("-P14MT0.5S").unwrap();
/// assert_eq!(period, Period { months: -14, days: 0, nanos: -500_000_000 });
/// assert_eq!(period.in_six_parts().to_string(), "P-1Y-2M0DT0H0M-0.5S");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    /// The months, twelve for each year.
    pub months: i128,
    /// The days, seven for each week.
    pub days: i128,
    /// The hours, minutes and seconds, in nanoseconds.
    pub nanos: i128,
}

impl Period {
    pub(crate) fn of_nanos(nanos: i128) -> Self {
        Self {
            nanos,
            ..Self::default()
        }
    }

    /// The length in nanoseconds, with 24 hours to a day. `None` if there are months, which vary.
    pub(crate) fn length(self) -> Option<i128> {
        (self.months == 0).then_some(self.days * DAY + self.nanos)
    }

    /// Reads a duration in ISO 8601. Its months, days and hours must each fit an int64.
    pub fn parse(text: &str) -> Option<Self> {
        let is_negative = text.starts_with('-');
        let text = text
            .strip_prefix(['+', '-'])
            .unwrap_or(text)
            .strip_prefix('P')?;
        // `M` is months before the `T`, and minutes after it.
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
    pub fn in_six_parts(self) -> impl fmt::Display {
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
        // The sign is written apart, since -0.5 has none in its whole part.
        let sign = if nanos < 0 { "-" } else { "" };
        write!(f, "{sign}{}", nanos.abs() / SECOND)?;
        write_fraction(f, (nanos.abs() % SECOND) as u32, Fraction::Shortest)?;
        f.write_str("S")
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
        // A minus in front of the whole duration and one on the part cancel out.
        let sign = if digits.starts_with('-') == negate {
            1
        } else {
            -1
        };
        let digits = digits.strip_prefix(['+', '-']).unwrap_or(digits);
        let (whole, fraction) =
            digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
        // Twenty digits are more than an int64 of hours needs, and cannot overflow the sums.
        let whole: i128 = whole.parse().ok().filter(|_| whole.len() <= 20)?;
        let mut cursor = Cursor(fraction.as_bytes());
        *count = sign
            * if unit == 'S' {
                whole * SECOND + i128::from(cursor.fraction()?)
            } else {
                whole
            };
        // Only seconds may have a fraction. That of any other unit is left unread, and fails here.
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
            // No part is positive, so the negated period takes the branch above.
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

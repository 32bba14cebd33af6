//! The proleptic Gregorian calendar, over the whole range of Connect's and Debezium's numbers.
//!
//! Calendar crates end at the year 9999, which is short of the sentinels that databases use.

use std::fmt;

/// The milliseconds in a day.
pub const MILLIS_PER_DAY: i64 = 86_400_000;
/// The nanoseconds in a millisecond.
pub const NANOS_PER_MILLI: i64 = 1_000_000;
/// The nanoseconds in a second.
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// The nanoseconds in a day.
pub const NANOS_PER_DAY: i64 = 86_400 * NANOS_PER_SECOND;

/// The calendar repeats after 400 years.
const DAYS_PER_ERA: i64 = 146_097;
/// Years are counted from March, which puts the leap day last. This is 0000-03-01 to 1970-01-01.
const DAYS_TO_EPOCH: i64 = 719_468;

/// A date. The year before 1 is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CivilDate {
    /// The year.
    pub year: i64,
    /// From 1 to 12.
    pub month: u8,
    /// From 1.
    pub day: u8,
}

impl CivilDate {
    /// The date this many days after 1970-01-01.
    pub fn from_epoch_days(days: i64) -> Self {
        let shifted = days.saturating_add(DAYS_TO_EPOCH);
        let (era, day_of_era) = (
            shifted.div_euclid(DAYS_PER_ERA),
            shifted.rem_euclid(DAYS_PER_ERA),
        );
        // Dividing by 366 never overshoots, and falls short by a year at most.
        let mut year_of_era = day_of_era / 366;
        while year_of_era < 399 && days_before_year(year_of_era + 1) <= day_of_era {
            year_of_era += 1;
        }
        let day_of_year = day_of_era - days_before_year(year_of_era);
        // This is the inverse of `days_before_month`.
        let month_from_march = (5 * day_of_year + 2) / 153;
        let month = (month_from_march + 2) % 12 + 1;
        Self {
            // January and February belong to the year that began in the March before.
            year: era * 400 + year_of_era + i64::from(month <= 2),
            month: month as u8,
            day: (day_of_year - days_before_month(month_from_march) + 1) as u8,
        }
    }

    /// The days since 1970-01-01, unless there is no such date or its year is beyond 32 bits.
    pub fn to_epoch_days(self) -> Option<i64> {
        let is_leap = self.year % 4 == 0 && (self.year % 100 != 0 || self.year % 400 == 0);
        let month_length = match self.month {
            1 | 3 | 5 | 7 | 8 | 10 | 12 => 31,
            4 | 6 | 9 | 11 => 30,
            2 => 28 + u8::from(is_leap),
            _ => return None,
        };
        if !(1..=month_length).contains(&self.day) || i32::try_from(self.year).is_err() {
            return None;
        }
        let year = self.year - i64::from(self.month <= 2);
        let day_of_year =
            days_before_month((i64::from(self.month) + 9) % 12) + i64::from(self.day) - 1;
        let day_of_era = days_before_year(year.rem_euclid(400)) + day_of_year;
        Some(year.div_euclid(400) * DAYS_PER_ERA + day_of_era - DAYS_TO_EPOCH)
    }
}

fn days_before_year(year_of_era: i64) -> i64 {
    // The year is below 400, so the rule for every 400th year never applies.
    year_of_era * 365 + year_of_era / 4 - year_of_era / 100
}

/// From March on, every five months have 153 days.
fn days_before_month(month_from_march: i64) -> i64 {
    (153 * month_from_march + 2) / 5
}

/// ISO 8601: `2024-02-29`, `-0043-03-15`, `+10000-01-01`.
impl fmt::Display for CivilDate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.year {
            ..0 => "-",
            0..=9999 => "",
            _ => "+",
        };
        write!(
            f,
            "{sign}{:04}-{:02}-{:02}",
            self.year.unsigned_abs(),
            self.month,
            self.day
        )
    }
}

/// How many digits of a second are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fraction {
    /// Those up to the last that is not zero, and no point if there are none.
    Shortest,
    /// Exactly this many, up to 9; further ones are cut.
    Digits(u8),
}

/// Prints nanoseconds since midnight as `13:45:07.25`. Hours may pass 24, and have a sign.
pub fn clock(nanos: i128, fraction: Fraction) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let per_second = NANOS_PER_SECOND as u128;
        let (seconds, rest) = (
            nanos.unsigned_abs() / per_second,
            nanos.unsigned_abs() % per_second,
        );
        let sign = if nanos < 0 { "-" } else { "" };
        write!(
            f,
            "{sign}{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        )?;
        write_fraction(f, rest as u32, fraction)
    })
}

/// Writes the point and the digits of `nanos`, which are less than a second.
pub(super) fn write_fraction(
    f: &mut fmt::Formatter<'_>,
    nanos: u32,
    fraction: Fraction,
) -> fmt::Result {
    let digits = match fraction {
        Fraction::Digits(digits) => digits.min(9).into(),
        Fraction::Shortest => (0..9)
            .find(|digits| nanos.is_multiple_of(10_u32.pow(9 - digits)))
            .unwrap_or(9),
    };
    match digits {
        0 => Ok(()),
        _ => write!(
            f,
            ".{:0width$}",
            nanos / 10_u32.pow(9 - digits),
            width = digits as usize
        ),
    }
}

/// Prints nanoseconds since 1970 as `2024-02-29T13:45:07.25`, with no zone.
pub fn date_time(nanos: i128, fraction: Fraction) -> impl fmt::Display {
    let date = CivilDate::from_epoch_days(nanos.div_euclid(NANOS_PER_DAY.into()) as i64);
    let time = clock(nanos.rem_euclid(NANOS_PER_DAY.into()), fraction);
    fmt::from_fn(move |f| write!(f, "{date}T{time}"))
}

//! Dates and weeks. Days count from 1970-01-01.

use converter_core::time::CivilDate;

/// From the Julian 1 March of the year 0. Years that start in March have their leap day last.
const JULIAN_DAYS_TO_EPOCH: i64 = 719_470;
const DAYS_IN_FOUR_YEARS: i64 = 1461;

/// A calendar that is Julian up to some day, and Gregorian from there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Calendar {
    first_gregorian_day: i64,
}

impl Calendar {
    /// That of ISO 8601, of databases and of Debezium.
    pub(super) const GREGORIAN: Self = Self {
        first_gregorian_day: i64::MIN,
    };
    /// `GregorianCalendar`, which is Julian before 15 October 1582.
    pub(super) const JAVA: Self = Self {
        first_gregorian_day: -141_427,
    };

    pub(super) fn date_of(self, day: i64) -> CivilDate {
        if day >= self.first_gregorian_day {
            return CivilDate::from_epoch_days(day);
        }
        // The four years from March 2000 have the months of any four Julian ones.
        const MARCH_2000: i64 = 11_017;
        let since_year_zero = day + JULIAN_DAYS_TO_EPOCH;
        let like =
            CivilDate::from_epoch_days(MARCH_2000 + since_year_zero.rem_euclid(DAYS_IN_FOUR_YEARS));
        CivilDate {
            year: since_year_zero.div_euclid(DAYS_IN_FOUR_YEARS) * 4 + like.year - 2000,
            ..like
        }
    }

    /// The day of a date, if there was one.
    pub(super) fn day_of(self, year: i64, month: i64, day: i64) -> Option<i64> {
        let date = CivilDate {
            year,
            month: month.try_into().ok()?,
            day: day.try_into().ok()?,
        };
        date.to_epoch_days()
            .filter(|day| *day >= self.first_gregorian_day)
            .or_else(|| {
                let like = CivilDate {
                    year: 2000 + year.rem_euclid(4),
                    ..date
                }
                .to_epoch_days()?;
                // In 2000 the Julian calendar is 13 days behind.
                let day = like + 13 + (year - 2000).div_euclid(4) * DAYS_IN_FOUR_YEARS;
                (day < self.first_gregorian_day).then_some(day)
            })
    }

    /// From 1.
    pub(super) fn day_of_year(self, day: i64) -> i64 {
        day - self.day_of(self.date_of(day).year, 1, 1).unwrap_or(day) + 1
    }

    /// The week's year and its number. Week 1 holds 1 January, so a week's Saturday decides.
    pub(super) fn week_of(self, day: i64) -> (i64, i64) {
        let saturday = start_of_week(day) + 6;
        (
            self.date_of(saturday).year,
            (self.day_of_year(saturday) - 1) / 7 + 1,
        )
    }

    /// From 1, for the week that holds the month's first day.
    pub(super) fn week_of_month(self, day: i64) -> i64 {
        let date = self.date_of(day);
        let first = self.day_of(date.year, date.month.into(), 1).unwrap_or(day);
        (day - start_of_week(first)) / 7 + 1
    }
}

/// From 0 for Sunday.
pub(super) fn weekday(day: i64) -> i64 {
    (day + 4).rem_euclid(7)
}

/// The Sunday that starts a day's week.
pub(super) fn start_of_week(day: i64) -> i64 {
    day - weekday(day)
}

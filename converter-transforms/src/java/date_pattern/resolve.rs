//! From the fields that were read to an instant.
//!
//! Where fields compete, the later one decides, as in Java, and the others must agree with it
//! unless guesses are allowed. Where Java would roll a field over into the next, there is an error.

use converter_core::time::{MILLIS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND};
use converter_core::{Error, Loss, Result};

use super::calendar::{Calendar, start_of_week, weekday};
use crate::instant::Instant;

/// The first year that POSIX's `strptime` reads two digits as.
const POSIX_FIRST_YEAR: i64 = 1969;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Era,
    Year,
    WeekYear,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    DayOfMonth,
    WeekdayInMonth,
    /// From 0 for Sunday.
    Weekday,
    HalfOfDay,
    HourOfDay,
    HourOfHalf,
    Minute,
    Second,
    Nanosecond,
    OffsetMinutes,
}

const SLOTS: usize = Slot::OffsetMinutes as usize + 1;

pub(super) struct Fields {
    calendar: Calendar,
    pub(super) guesses: bool,
    values: [Option<i64>; SLOTS],
    /// When each was set, from 1.
    orders: [usize; SLOTS],
    count: usize,
    pub(super) lacks_century: bool,
    /// Whether a number lacks digits that its meaning depends on.
    pub(super) is_short: bool,
    /// Whether a slot was given two values.
    is_contradicted: bool,
}

impl Fields {
    pub(super) fn new(calendar: Calendar, guesses: bool) -> Self {
        let (values, orders) = ([None; SLOTS], [0; SLOTS]);
        Self {
            calendar,
            guesses,
            values,
            orders,
            count: 0,
            lacks_century: false,
            is_short: false,
            is_contradicted: false,
        }
    }

    pub(super) fn set(&mut self, slot: Slot, value: i64) {
        self.is_contradicted |= self.get(slot).is_some_and(|earlier| earlier != value);
        self.count += 1;
        (self.values[slot as usize], self.orders[slot as usize]) = (Some(value), self.count);
    }

    pub(super) fn instant(&self) -> Result<Instant> {
        if self.is_short && !self.guesses {
            let message = "a number has fewer digits than the date pattern has letters for it";
            return Err(Loss::GUESS.refusal(message, Some("make `format` describe the text")));
        }
        let counts_weeks = self.order_of(Slot::WeekYear) > self.order_of(Slot::Year);
        let year = self
            .get(if counts_weeks {
                Slot::WeekYear
            } else {
                Slot::Year
            })
            .unwrap_or(1970);
        let day = if counts_weeks {
            self.check_week_year()?;
            self.day_by_week(self.full_year(year)?)
        } else {
            self.day(self.full_year(year)?)
        };
        let day = day.ok_or_else(|| {
            Error::data("the calendar has no such date")
                .with_help("check the order of day and month in `format`")
        })?;
        let millis_of_day = self.millis_of_day()?;
        if !self.guesses && !self.agree_on(day, millis_of_day / 3_600_000) {
            let message = "the parts of the text contradict each other";
            return Err(Loss::GUESS.refusal(message, Some("check the letters of `format`")));
        }
        let local = millis_of_day - self.get(Slot::OffsetMinutes).unwrap_or(0) * 60_000;
        let millis = day
            .checked_mul(MILLIS_PER_DAY)
            .and_then(|start| start.checked_add(local));
        Ok(Instant {
            millis: millis
                .ok_or_else(|| Error::data("the instant is beyond an int64 of milliseconds"))?,
            nanos: self.get(Slot::Nanosecond).unwrap_or(0) % NANOS_PER_MILLI,
        })
    }

    /// Whether all that was read is true of this day and hour.
    fn agree_on(&self, day: i64, hour: i64) -> bool {
        let is =
            |slot, actual: &dyn Fn() -> i64| self.get(slot).is_none_or(|read| read == actual());
        let date = self.calendar.date_of(day);
        !self.is_contradicted
            && is(Slot::Month, &|| date.month.into())
            && is(Slot::DayOfMonth, &|| date.day.into())
            && is(Slot::DayOfYear, &|| self.calendar.day_of_year(day))
            && is(Slot::Weekday, &|| weekday(day))
            && is(Slot::HalfOfDay, &|| hour / 12)
            && is(Slot::HourOfDay, &|| hour)
            && is(Slot::HourOfHalf, &|| hour % 12)
    }

    fn get(&self, slot: Slot) -> Option<i64> {
        self.values[slot as usize]
    }

    fn order_of(&self, slot: Slot) -> usize {
        self.orders[slot as usize]
    }

    /// Two digits stand for one of the hundred years that began 80 years ago. Where POSIX would
    /// choose the other century, that is a guess.
    fn full_year(&self, written: i64) -> Result<i64> {
        let mut year = written;
        if self.lacks_century {
            let today = self
                .calendar
                .date_of(jiff::Timestamp::now().as_millisecond() / MILLIS_PER_DAY);
            let first = today.year - 80;
            year = first + (written - first).rem_euclid(100);
            let [month, day] =
                [Slot::Month, Slot::DayOfMonth].map(|slot| self.get(slot).unwrap_or(1));
            // Java's hundred years start on today's date, and not on 1 January.
            if year == first && (month, day) <= (today.month.into(), today.day.into()) {
                year += 100;
            }
            if !self.guesses && !(POSIX_FIRST_YEAR..POSIX_FIRST_YEAR + 100).contains(&year) {
                return Err(Loss::GUESS.refusal("the year's two digits fit either century", None));
            }
        }
        Ok(if self.get(Slot::Era) == Some(0) {
            1 - year
        } else {
            year
        })
    }

    fn check_week_year(&self) -> Result<()> {
        let has = |slot| self.get(slot).is_some();
        if !has(Slot::WeekOfYear)
            && [Slot::Month, Slot::DayOfMonth, Slot::DayOfYear]
                .into_iter()
                .any(has)
        {
            return Err(Error::data(
                "`Y` is the year of a week, and cannot be read with a month or a day",
            )
            .with_help("write `yyyy` for `YYYY` in `format`"));
        }
        Ok(())
    }

    fn day(&self, year: i64) -> Option<i64> {
        let month = self.get(Slot::Month).unwrap_or(1);
        let weekday = self.get(Slot::Weekday).unwrap_or(0);
        let is_in_month =
            |day: &i64| weekday < 7 && i64::from(self.calendar.date_of(*day).month) == month;
        match self.deciding_slot() {
            Slot::DayOfYear => {
                let day = self.calendar.day_of(year, 1, 1)? + self.get(Slot::DayOfYear)? - 1;
                // Java would roll day 366 of a common year over into the next.
                (self.calendar.date_of(day).year == year).then_some(day)
            }
            Slot::WeekOfYear => self.day_by_week(year),
            Slot::WeekOfMonth => {
                let week = self
                    .get(Slot::WeekOfMonth)
                    .filter(|week| (1..=6).contains(week))?;
                let sunday = start_of_week(self.calendar.day_of(year, month, 1)?) + (week - 1) * 7;
                (weekday < 7 && (week == 1 || self.calendar.week_of_month(sunday) == week))
                    .then_some(sunday + weekday)
            }
            Slot::WeekdayInMonth => {
                let count = self.get(Slot::WeekdayInMonth).unwrap_or(1).min(6);
                let earliest = self.calendar.day_of(year, month, 1)? + (count - 1) * 7;
                Some(start_of_week(earliest + 6 - weekday) + weekday).filter(is_in_month)
            }
            _ => self
                .calendar
                .day_of(year, month, self.get(Slot::DayOfMonth).unwrap_or(1)),
        }
    }

    /// Of the ways to name a day, the complete one that was read last, or else any that was begun.
    fn deciding_slot(&self) -> Slot {
        let weekday = self.order_of(Slot::Weekday);
        let rank = |slot: &Slot| {
            let own = self.order_of(*slot);
            let completed = match slot {
                Slot::DayOfMonth | Slot::DayOfYear => own,
                _ if weekday > 0 => own.max(weekday),
                _ => 0,
            };
            (completed, own)
        };
        let ways = [
            Slot::DayOfMonth,
            Slot::DayOfYear,
            Slot::WeekOfYear,
            Slot::WeekOfMonth,
            Slot::WeekdayInMonth,
        ];
        let fallback = if weekday > 0 {
            Slot::WeekdayInMonth
        } else {
            Slot::DayOfMonth
        };
        ways.into_iter()
            .filter(|slot| self.get(*slot).is_some())
            .max_by_key(rank)
            .unwrap_or(fallback)
    }

    fn day_by_week(&self, year: i64) -> Option<i64> {
        let week = self.get(Slot::WeekOfYear).unwrap_or(1);
        let weekday = self.get(Slot::Weekday).unwrap_or(0);
        let day = start_of_week(self.calendar.day_of(year, 1, 1)?) + (week - 1) * 7 + weekday;
        // Reading the week back refuses a week 53 that this year does not have.
        (self.calendar.week_of(day) == (year, week)).then_some(day)
    }

    fn millis_of_day(&self) -> Result<i64> {
        let get = |slot| self.get(slot).unwrap_or(0);
        // An hour of the half competes only together with its half.
        let by_half = match [Slot::HourOfHalf, Slot::HalfOfDay].map(|slot| self.order_of(slot)) {
            [0, _] | [_, 0] => 0,
            [hour, half] => hour.max(half),
        };
        let hour = match self.order_of(Slot::HourOfDay) > by_half {
            true => get(Slot::HourOfDay),
            false => get(Slot::HourOfHalf) + 12 * get(Slot::HalfOfDay),
        };
        if get(Slot::Nanosecond) >= NANOS_PER_SECOND {
            return Err(
                Error::data("`S` counts milliseconds, and found more than 999")
                    .with_help("it is a fraction of a second unless `allow.loss` has `guess`"),
            );
        }
        if hour >= 24 || get(Slot::Minute) >= 60 || get(Slot::Second) >= 60 {
            return Err(Error::data("the day has no such time"));
        }
        Ok(
            ((hour * 60 + get(Slot::Minute)) * 60 + get(Slot::Second)) * 1000
                + get(Slot::Nanosecond) / NANOS_PER_MILLI,
        )
    }
}

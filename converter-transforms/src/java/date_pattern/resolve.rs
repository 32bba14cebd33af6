//! From the fields that were read to an instant.
//!
//! Where fields compete, the later one wins, as in Java. Where Java would roll a field over into
//! the next, there is an error.

use converter_core::internal::calendar::MILLIS_PER_DAY;
use converter_core::{Error, Result};

use super::calendar::{date_of, day_of, start_of_week, week_of, week_of_month};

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
    Millisecond,
    OffsetMinutes,
}

const SLOTS: usize = Slot::OffsetMinutes as usize + 1;

#[derive(Default)]
pub(super) struct Fields {
    values: [Option<i64>; SLOTS],
    /// When each was set, from 1.
    turns: [usize; SLOTS],
    turn: usize,
    pub(super) lacks_century: bool,
}

impl Fields {
    pub(super) fn set(&mut self, slot: Slot, value: i64) {
        self.turn += 1;
        (self.values[slot as usize], self.turns[slot as usize]) = (Some(value), self.turn);
    }

    pub(super) fn instant(&self) -> Result<i64> {
        let counts_weeks = self.turn_of(Slot::WeekYear) > self.turn_of(Slot::Year);
        let year = self.get(if counts_weeks { Slot::WeekYear } else { Slot::Year }).unwrap_or(1970);
        let day = if counts_weeks {
            self.check_week_year()?;
            self.day_by_week(self.full_year(year))
        } else {
            self.day(self.full_year(year))
        };
        let day = day.ok_or_else(|| {
            Error::data("the calendar has no such date")
                .with_help("check the order of day and month in `format`")
        })?;
        let local = self.millis_of_day()? - self.get(Slot::OffsetMinutes).unwrap_or(0) * 60_000;
        let instant = day.checked_mul(MILLIS_PER_DAY).and_then(|start| start.checked_add(local));
        instant.ok_or_else(|| Error::data("the instant is beyond an int64 of milliseconds"))
    }

    fn get(&self, slot: Slot) -> Option<i64> {
        self.values[slot as usize]
    }

    fn turn_of(&self, slot: Slot) -> usize {
        self.turns[slot as usize]
    }

    /// Two digits stand for one of the hundred years that began 80 years ago.
    fn full_year(&self, written: i64) -> i64 {
        let mut year = written;
        if self.lacks_century {
            let today = date_of(jiff::Timestamp::now().as_millisecond() / MILLIS_PER_DAY);
            let first = today.year - 80;
            year = first + (written - first).rem_euclid(100);
            let [month, day] =
                [Slot::Month, Slot::DayOfMonth].map(|slot| self.get(slot).unwrap_or(1));
            if year == first && (month, day) <= (today.month.into(), today.day.into()) {
                year += 100;
            }
        }
        if self.get(Slot::Era) == Some(0) { 1 - year } else { year }
    }

    fn check_week_year(&self) -> Result<()> {
        let has = |slot| self.get(slot).is_some();
        if !has(Slot::WeekOfYear)
            && [Slot::Month, Slot::DayOfMonth, Slot::DayOfYear].into_iter().any(has)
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
        let is_in_month = |day: &i64| weekday < 7 && i64::from(date_of(*day).month) == month;
        match self.deciding_slot() {
            Slot::DayOfYear => {
                let day = day_of(year, 1, 1)? + self.get(Slot::DayOfYear)? - 1;
                (date_of(day).year == year).then_some(day)
            }
            Slot::WeekOfYear => self.day_by_week(year),
            Slot::WeekOfMonth => {
                let week = self.get(Slot::WeekOfMonth).filter(|week| (1..=6).contains(week))?;
                let sunday = start_of_week(day_of(year, month, 1)?) + (week - 1) * 7;
                (weekday < 7 && (week == 1 || week_of_month(sunday) == week))
                    .then_some(sunday + weekday)
            }
            Slot::WeekdayInMonth => {
                let count = self.get(Slot::WeekdayInMonth).unwrap_or(1).min(6);
                let earliest = day_of(year, month, 1)? + (count - 1) * 7;
                Some(start_of_week(earliest + 6 - weekday) + weekday).filter(is_in_month)
            }
            _ => day_of(year, month, self.get(Slot::DayOfMonth).unwrap_or(1)),
        }
    }

    /// Of the ways to name a day, the complete one that was read last, or else any that was begun.
    fn deciding_slot(&self) -> Slot {
        let weekday = self.turn_of(Slot::Weekday);
        let rank = |slot: &Slot| {
            let own = self.turn_of(*slot);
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
        let fallback = if weekday > 0 { Slot::WeekdayInMonth } else { Slot::DayOfMonth };
        ways.into_iter()
            .filter(|slot| self.get(*slot).is_some())
            .max_by_key(rank)
            .unwrap_or(fallback)
    }

    fn day_by_week(&self, year: i64) -> Option<i64> {
        let week = self.get(Slot::WeekOfYear).unwrap_or(1);
        let weekday = self.get(Slot::Weekday).unwrap_or(0);
        let day = start_of_week(day_of(year, 1, 1)?) + (week - 1) * 7 + weekday;
        (week_of(day) == (year, week)).then_some(day)
    }

    fn millis_of_day(&self) -> Result<i64> {
        let get = |slot| self.get(slot).unwrap_or(0);
        // An hour of the half competes only together with its half.
        let by_half = match [Slot::HourOfHalf, Slot::HalfOfDay].map(|slot| self.turn_of(slot)) {
            [0, _] | [_, 0] => 0,
            [hour, half] => hour.max(half),
        };
        let hour = match self.turn_of(Slot::HourOfDay) > by_half {
            true => get(Slot::HourOfDay),
            false => get(Slot::HourOfHalf) + 12 * get(Slot::HalfOfDay),
        };
        if get(Slot::Millisecond) >= 1000 {
            return Err(Error::data("`S` counts milliseconds, and found more than 999")
                .with_help("end `format` before the fraction, which is then ignored"));
        }
        if hour >= 24 || get(Slot::Minute) >= 60 || get(Slot::Second) >= 60 {
            return Err(Error::data("the day has no such time"));
        }
        Ok(((hour * 60 + get(Slot::Minute)) * 60 + get(Slot::Second)) * 1000
            + get(Slot::Millisecond))
    }
}

//! Printing an instant.

use converter_core::time::{CivilDate, MILLIS_PER_DAY, NANOS_PER_MILLI};
use converter_core::{Error, Loss, Result};

use super::calendar::{Calendar, weekday};
use super::{
    DatePattern, ERAS, HALVES_OF_DAY, Item, Letter, MONTHS, NANO_DIGITS, SHORT_NAME, WEEKDAYS,
};
use crate::instant::Instant;

struct Parts {
    calendar: Calendar,
    day: i64,
    date: CivilDate,
    millis_of_day: i64,
}

enum Printed {
    Number(i64),
    Text(&'static str),
}

impl DatePattern {
    pub(crate) fn append(&self, out: &mut String, instant: Instant) -> Result<()> {
        let (calendar, day) = (self.calendar, instant.millis.div_euclid(MILLIS_PER_DAY));
        let millis_of_day = instant.millis.rem_euclid(MILLIS_PER_DAY);
        let parts = Parts {
            calendar,
            day,
            date: calendar.date_of(day),
            millis_of_day,
        };
        if parts.date.year <= 0 && !self.guesses && self.has(Letter::Year) && !self.has(Letter::Era)
        {
            let remedy = "add `G` to the pattern, for BC and AD";
            return Err(
                Loss::GUESS.refusal("a year before 1 would pass for one after", Some(remedy))
            );
        }
        out.reserve(self.items.len() * 2);
        for item in &self.items {
            match *item {
                Item::Literal(character) => out.push(character),
                // Java's `S` is a count of milliseconds, so it prints 42 ms under `SSSSSS` as
                // `000042`, which every other reader takes for 42 microseconds.
                Item::Field(Letter::Fraction, width) if !self.guesses => {
                    append_fraction(
                        out,
                        millis_of_day % 1000 * NANOS_PER_MILLI + instant.nanos,
                        width,
                    )?;
                }
                Item::Field(Letter::Fraction, _) if instant.nanos != 0 => return Err(too_fine()),
                Item::Field(letter, width) => match parts.field(letter, width) {
                    Printed::Number(number) => append_padded(out, number, width),
                    Printed::Text(text) => out.push_str(text),
                },
            }
        }
        Ok(())
    }

    fn has(&self, wanted: Letter) -> bool {
        self.items
            .iter()
            .any(|item| matches!(item, Item::Field(letter, _) if *letter == wanted))
    }
}

impl Parts {
    fn field(&self, letter: Letter, width: usize) -> Printed {
        use Printed::{Number, Text};
        let Self {
            calendar,
            day,
            date,
            millis_of_day,
        } = *self;
        let hour = millis_of_day / 3_600_000;
        let year = |year: i64| Number(if width == 2 { year % 100 } else { year });
        let name = |name: &'static str| {
            Text(if width > SHORT_NAME {
                name
            } else {
                &name[..SHORT_NAME]
            })
        };
        match letter {
            Letter::Era => Text(ERAS[usize::from(date.year > 0)]),
            // There is no year 0 in an era: the year before 1 AD is 1 BC.
            Letter::Year => year(if date.year > 0 {
                date.year
            } else {
                1 - date.year
            }),
            Letter::WeekYear => year(calendar.week_of(day).0),
            Letter::Month if letter.is_numeric(width) => Number(date.month.into()),
            Letter::Month => name(MONTHS[usize::from(date.month - 1)]),
            Letter::WeekOfYear => Number(calendar.week_of(day).1),
            Letter::WeekOfMonth => Number(calendar.week_of_month(day)),
            Letter::DayOfYear => Number(calendar.day_of_year(day)),
            Letter::DayOfMonth => Number(date.day.into()),
            Letter::WeekdayInMonth => Number(i64::from(date.day - 1) / 7 + 1),
            Letter::WeekdayName => name(WEEKDAYS[weekday(day) as usize]),
            Letter::WeekdayNumber => Number(weekday(day - 1) + 1),
            Letter::HalfOfDay => Text(HALVES_OF_DAY[usize::from(hour >= 12)]),
            Letter::Hour0To23 => Number(hour),
            Letter::Hour1To24 => Number((hour + 23) % 24 + 1),
            Letter::Hour0To11 => Number(hour % 12),
            Letter::Hour1To12 => Number((hour + 11) % 12 + 1),
            Letter::Minute => Number(millis_of_day / 60_000 % 60),
            Letter::Second => Number(millis_of_day / 1000 % 60),
            Letter::Fraction => Number(millis_of_day % 1000),
            // Kafka's transforms always print in UTC.
            Letter::ZoneName if width > SHORT_NAME => Text("Coordinated Universal Time"),
            Letter::ZoneName => Text("UTC"),
            Letter::ZoneOffset => Text("+0000"),
            Letter::IsoOffset => Text("Z"),
        }
    }
}

/// As in Java, fewer than three `S` still print all of the milliseconds.
fn append_fraction(out: &mut String, nanos: i64, width: usize) -> Result<()> {
    let digits = if nanos == 0 {
        width.min(NANO_DIGITS)
    } else {
        width.clamp(3, NANO_DIGITS)
    };
    let last_place = 10_i64.pow((NANO_DIGITS - digits) as u32);
    if nanos % last_place != 0 {
        return Err(too_fine());
    }
    append_padded(out, nanos / last_place, digits);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits)));
    Ok(())
}

#[cold]
fn too_fine() -> Error {
    let remedy = "write `SSSSSS` for microseconds, or `SSSSSSSSS` for nanoseconds";
    Loss::PRECISION.refusal("the second has more digits than the pattern", Some(remedy))
}

fn append_padded(out: &mut String, number: i64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number.unsigned_abs());
    if number < 0 {
        out.push('-');
    }
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}

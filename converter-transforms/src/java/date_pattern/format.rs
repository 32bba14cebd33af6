//! Printing an instant.

use converter_core::internal::calendar::{CivilDate, MILLIS_PER_DAY};

use super::calendar::{date_of, day_of_year, week_of, week_of_month, weekday};
use super::{DatePattern, ERAS, HALVES_OF_DAY, Item, Letter, MONTHS, SHORT_NAME, WEEKDAYS};

struct Instant {
    day: i64,
    date: CivilDate,
    millis_of_day: i64,
}

enum Printed {
    Number(i64),
    Text(&'static str),
}

impl DatePattern {
    pub(crate) fn append(&self, out: &mut String, millis: i64) {
        let day = millis.div_euclid(MILLIS_PER_DAY);
        let instant =
            Instant { day, date: date_of(day), millis_of_day: millis.rem_euclid(MILLIS_PER_DAY) };
        out.reserve(self.0.len() * 2);
        for item in &self.0 {
            match *item {
                Item::Literal(character) => out.push(character),
                Item::Field(letter, width) => match instant.field(letter, width) {
                    Printed::Number(number) => append_padded(out, number, width),
                    Printed::Text(text) => out.push_str(text),
                },
            }
        }
    }
}

impl Instant {
    fn field(&self, letter: Letter, width: usize) -> Printed {
        use Printed::{Number, Text};
        let Self { day, date, millis_of_day } = *self;
        let hour = millis_of_day / 3_600_000;
        let year = |year: i64| Number(if width == 2 { year % 100 } else { year });
        let name =
            |name: &'static str| Text(if width > SHORT_NAME { name } else { &name[..SHORT_NAME] });
        match letter {
            Letter::Era => Text(ERAS[usize::from(date.year > 0)]),
            Letter::Year => year(if date.year > 0 { date.year } else { 1 - date.year }),
            Letter::WeekYear => year(week_of(day).0),
            Letter::Month if letter.is_numeric(width) => Number(date.month.into()),
            Letter::Month => name(MONTHS[usize::from(date.month - 1)]),
            Letter::WeekOfYear => Number(week_of(day).1),
            Letter::WeekOfMonth => Number(week_of_month(day)),
            Letter::DayOfYear => Number(day_of_year(day)),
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
            Letter::Millisecond => Number(millis_of_day % 1000),
            Letter::ZoneName if width > SHORT_NAME => Text("Coordinated Universal Time"),
            Letter::ZoneName => Text("UTC"),
            Letter::ZoneOffset => Text("+0000"),
            Letter::IsoOffset => Text("Z"),
        }
    }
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

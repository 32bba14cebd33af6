//! Reading the fields of an instant from text.

use converter_core::time::NANOS_PER_MILLI;
use converter_core::{Error, Loss, Result};

use super::resolve::{Fields, Slot};
use super::{
    DatePattern, ERAS, HALVES_OF_DAY, Item, Letter, MONTHS, NANO_DIGITS, SHORT_NAME, WEEKDAYS,
};
use crate::instant::Instant;

/// The names of zones that stand for one offset, in hours. A name precedes any that it starts with.
const ZONE_NAMES: &[(&str, i64)] = &[
    ("UTC", 0),
    ("Coordinated Universal Time", 0),
    ("Greenwich Mean Time", 0),
    ("WET", 0),
    ("WEST", 1),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("AEST", 10),
    ("AEDT", 11),
    ("HST", -10),
    ("AKST", -9),
    ("AKDT", -8),
    ("PST", -8),
    ("PDT", -7),
    ("MST", -7),
    ("MDT", -6),
    ("CST", -6),
    ("CDT", -5),
    ("EST", -5),
    ("EDT", -4),
];

impl DatePattern {
    /// The instant that `text` spells.
    pub(crate) fn parse(&self, text: &str) -> Result<Instant> {
        let fields = Fields::new(self.calendar, self.guesses);
        let mut reader = Reader {
            rest: text,
            fields,
            follows_number: false,
        };
        for (index, item) in self.items.iter().enumerate() {
            let position = text.len() - reader.rest.len();
            let touches_number = matches!(
                self.items.get(index + 1), Some(&Item::Field(next, width)) if next.is_numeric(width)
            );
            reader
                .item(*item, touches_number)
                .ok_or_else(|| no_match(text, position))?;
            reader.follows_number = touches_number && matches!(item, Item::Field(..));
        }
        // Java ignores the rest of the text, and so drops an offset or a `PM` in silence.
        if !self.guesses && !reader.rest.trim_start().is_empty() {
            return Err(left_over(text, text.len() - reader.rest.len()));
        }
        reader
            .fields
            .instant()
            .map_err(|error| error.with_content(text))
    }
}

#[cold]
fn left_over(text: &str, position: usize) -> Error {
    let message = format!("the text goes on after the date pattern, from its byte {position}");
    let remedy = "make `format` describe all of it, as with `.SSS`, `XXX` or `a`";
    Loss::GUESS
        .refusal(message, Some(remedy))
        .with_content(text)
}

#[cold]
fn no_match(text: &str, position: usize) -> Error {
    Error::data(format!(
        "the text departs from the date pattern at its byte {position}"
    ))
    .with_content(text)
    .with_help("make `format` describe the text")
}

struct Reader<'a> {
    rest: &'a str,
    fields: Fields,
    /// Whether no literal stands between the next field and the one before it.
    follows_number: bool,
}

impl Reader<'_> {
    fn item(&mut self, item: Item, touches_number: bool) -> Option<()> {
        let (letter, width) = match item {
            Item::Field(letter, width) => (letter, width),
            Item::Literal(character) => {
                self.rest = self.rest.strip_prefix(character)?;
                return Some(());
            }
        };
        let blanks = self.rest.len() - self.rest.trim_start_matches([' ', '\t']).len();
        self.rest = &self.rest[blanks..];
        let before = self.rest.len();
        // Java ignores a field's width unless another number follows with nothing between.
        let most_digits = match touches_number && letter.is_numeric(width) {
            true => width.checked_sub(blanks)?,
            false => usize::MAX,
        };
        let value = match letter {
            Letter::Fraction if self.fields.guesses => self.number(most_digits)? * NANOS_PER_MILLI,
            Letter::Fraction => self.fraction(most_digits)?,
            _ if letter.is_numeric(width) => self.number(most_digits)?,
            Letter::Era => self.name(&ERAS)?,
            Letter::Month => self.name(&MONTHS)? + 1,
            Letter::WeekdayName => self.name(&WEEKDAYS)?,
            Letter::HalfOfDay => self.name(&HALVES_OF_DAY)?,
            Letter::IsoOffset => self.iso_offset(width)?,
            _ => self.zone()?,
        };
        let length = before - self.rest.len();
        let is_year = matches!(letter, Letter::Year | Letter::WeekYear);
        if is_year {
            // Java adds a century only to exactly two digits under `y` or `yy`.
            self.fields.lacks_century = width <= 2 && length == 2;
        }
        // `24` under `yyyy` is hardly the year 24, and `2024115` under `yyyyMMdd` is either of two days.
        let needs_width =
            is_year && length <= 2 || self.follows_number && letter != Letter::Fraction;
        self.fields.is_short |= needs_width && letter.is_numeric(width) && blanks + length < width;
        let (slot, value) = slot_of(letter, value);
        self.fields.set(slot, value);
        Some(())
    }

    fn digits(&mut self, most: usize) -> &str {
        let length = self
            .rest
            .bytes()
            .take(most)
            .take_while(u8::is_ascii_digit)
            .count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        digits
    }

    fn number(&mut self, most_digits: usize) -> Option<i64> {
        self.digits(most_digits).parse::<i32>().ok().map(i64::from)
    }

    /// In nanoseconds, after which only zeros may follow.
    fn fraction(&mut self, most_digits: usize) -> Option<i64> {
        let digits = self.digits(most_digits);
        let (digits, finer) = digits.split_at(digits.len().min(NANO_DIGITS));
        let count: i64 = digits
            .parse()
            .ok()
            .filter(|_| finer.bytes().all(|digit| digit == b'0'))?;
        Some(count * 10_i64.pow((NANO_DIGITS - digits.len()) as u32))
    }

    fn two_digits(&mut self) -> Option<i64> {
        let before = self.rest.len();
        self.number(2).filter(|_| before - self.rest.len() == 2)
    }

    /// The position of a name, long or short.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let is_next =
            |name: &&str| self.eat(name) || name.get(..SHORT_NAME).is_some_and(|it| self.eat(it));
        names
            .iter()
            .position(is_next)
            .map(|position| position as i64)
    }

    /// `Z`, or by the width `+01`, `+0100` or `+01:00`, in minutes.
    fn iso_offset(&mut self, width: usize) -> Option<i64> {
        if let Some(rest) = self.rest.strip_prefix('Z') {
            self.rest = rest;
            return Some(0);
        }
        let (sign, hours) = (self.sign()?, self.two_digits()?);
        let minutes = if width == 1 {
            0
        } else {
            self.minutes(if width == 3 { ":" } else { "" })?
        };
        offset(sign, hours, minutes)
    }

    /// `+0100`, `GMT+1:00` or a name, in minutes.
    fn zone(&mut self) -> Option<i64> {
        let is_from_gmt = self.eat("GMT");
        match self.sign() {
            Some(sign) => offset(
                sign,
                self.number(2)?,
                self.minutes(if is_from_gmt { ":" } else { "" })?,
            ),
            None if is_from_gmt => Some(0),
            None => ZONE_NAMES
                .iter()
                .find(|(name, _)| self.eat(name))
                .map(|(_, hours)| hours * 60),
        }
    }

    fn sign(&mut self) -> Option<i64> {
        [("+", 1), ("-", -1)]
            .into_iter()
            .find(|(sign, _)| self.eat(sign))
            .map(|(_, sign)| sign)
    }

    fn minutes(&mut self, separator: &str) -> Option<i64> {
        self.eat(separator).then(|| self.two_digits())?
    }

    /// Takes a word, in any case.
    fn eat(&mut self, word: &str) -> bool {
        let split = self.rest.split_at_checked(word.len());
        let rest = split
            .filter(|(start, _)| start.eq_ignore_ascii_case(word))
            .map(|(_, rest)| rest);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }
}

fn offset(sign: i64, hours: i64, minutes: i64) -> Option<i64> {
    (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes))
}

fn slot_of(letter: Letter, value: i64) -> (Slot, i64) {
    let zero_for = |last| if value == last { 0 } else { value };
    match letter {
        Letter::Era => (Slot::Era, value),
        Letter::Year => (Slot::Year, value),
        Letter::WeekYear => (Slot::WeekYear, value),
        Letter::Month => (Slot::Month, value),
        Letter::WeekOfYear => (Slot::WeekOfYear, value),
        Letter::WeekOfMonth => (Slot::WeekOfMonth, value),
        Letter::DayOfYear => (Slot::DayOfYear, value),
        Letter::DayOfMonth => (Slot::DayOfMonth, value),
        Letter::WeekdayInMonth => (Slot::WeekdayInMonth, value),
        Letter::WeekdayName | Letter::WeekdayNumber => (Slot::Weekday, zero_for(7)),
        Letter::HalfOfDay => (Slot::HalfOfDay, value),
        Letter::Hour0To23 => (Slot::HourOfDay, value),
        Letter::Hour1To24 => (Slot::HourOfDay, zero_for(24)),
        Letter::Hour0To11 => (Slot::HourOfHalf, value),
        Letter::Hour1To12 => (Slot::HourOfHalf, zero_for(12)),
        Letter::Minute => (Slot::Minute, value),
        Letter::Second => (Slot::Second, value),
        Letter::Fraction => (Slot::Nanosecond, value),
        Letter::ZoneName | Letter::ZoneOffset | Letter::IsoOffset => (Slot::OffsetMinutes, value),
    }
}

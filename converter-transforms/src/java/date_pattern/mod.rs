//! `SimpleDateFormat`'s patterns, in UTC and US English.

mod calendar;
mod format;
mod mistakes;
mod parse;
mod resolve;

use calendar::Calendar;
use converter_core::{Error, Loss, Result};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
const ERAS: [&str; 2] = ["BC", "AD"];
const HALVES_OF_DAY: [&str; 2] = ["AM", "PM"];
/// The length of a month's or a weekday's short name.
const SHORT_NAME: usize = 3;
/// The digits of a fraction that ends at nanoseconds.
const NANO_DIGITS: usize = 9;

/// A pattern that prints and reads instants.
#[derive(Debug)]
pub(crate) struct DatePattern {
    items: Vec<Item>,
    calendar: Calendar,
    /// Whether Java's traps are kept: `S` counts milliseconds, and text may contradict the pattern.
    guesses: bool,
}

#[derive(Clone, Copy, Debug)]
enum Item {
    Literal(char),
    /// A run of one letter, and its length.
    Field(Letter, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Letter {
    Era,
    Year,
    WeekYear,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    DayOfMonth,
    WeekdayInMonth,
    WeekdayName,
    WeekdayNumber,
    HalfOfDay,
    Hour0To23,
    Hour1To24,
    Hour0To11,
    Hour1To12,
    Minute,
    Second,
    Fraction,
    ZoneName,
    ZoneOffset,
    IsoOffset,
}

impl DatePattern {
    pub(crate) fn new(pattern: &str, allowed: Loss) -> Result<Self> {
        let mut items = Vec::new();
        let mut is_quoted = false;
        let mut characters = pattern.chars().peekable();
        while let Some(character) = characters.next() {
            // Two quotes are one literal quote, both inside and outside quoted text.
            if character == '\'' && characters.next_if_eq(&'\'').is_none() {
                is_quoted = !is_quoted;
            } else if is_quoted || !character.is_ascii_alphabetic() {
                items.push(Item::Literal(character));
            } else {
                let width = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                items.push(Item::Field(Letter::new(character, width)?, width));
            }
        }
        if is_quoted {
            return Err(Error::config("a quote in the date pattern is not closed")
                .with_help("write `''` for the quote itself"));
        }
        if allowed.contains(Loss::GUESS) {
            return Ok(Self {
                items,
                calendar: Calendar::JAVA,
                guesses: true,
            });
        }
        let pattern = Self {
            items,
            calendar: Calendar::GREGORIAN,
            guesses: false,
        };
        pattern.check_for_mistakes().map(|()| pattern)
    }
}

impl Letter {
    fn new(letter: char, width: usize) -> Result<Self> {
        Ok(match letter {
            'G' => Self::Era,
            'y' => Self::Year,
            'Y' => Self::WeekYear,
            'M' | 'L' => Self::Month,
            'w' => Self::WeekOfYear,
            'W' => Self::WeekOfMonth,
            'D' => Self::DayOfYear,
            'd' => Self::DayOfMonth,
            'F' => Self::WeekdayInMonth,
            'E' => Self::WeekdayName,
            'u' => Self::WeekdayNumber,
            'a' => Self::HalfOfDay,
            'H' => Self::Hour0To23,
            'k' => Self::Hour1To24,
            'K' => Self::Hour0To11,
            'h' => Self::Hour1To12,
            'm' => Self::Minute,
            's' => Self::Second,
            'S' => Self::Fraction,
            'z' => Self::ZoneName,
            'Z' => Self::ZoneOffset,
            'X' if width <= 3 => Self::IsoOffset,
            'X' => {
                return Err(Error::config(
                    "a date pattern takes `X`, `XX` or `XXX`, no more",
                ));
            }
            _ => {
                return Err(
                    Error::config(format!("`{letter}` is no letter of a date pattern"))
                        .with_help(format!("quote what is meant as text: `'{letter}'`")),
                );
            }
        })
    }

    fn is_numeric(self, width: usize) -> bool {
        match self {
            Self::Month => width < SHORT_NAME,
            Self::Era | Self::WeekdayName | Self::HalfOfDay => false,
            Self::ZoneName | Self::ZoneOffset | Self::IsoOffset => false,
            _ => true,
        }
    }
}

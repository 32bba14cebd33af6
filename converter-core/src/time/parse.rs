//! Reading ISO 8601.

use std::ops::RangeInclusive;

use super::calendar::{CivilDate, NANOS_PER_SECOND};
use super::{DAY, Period, Temporal};

const SECOND: i128 = NANOS_PER_SECOND as i128;

impl Temporal {
    /// Reads what Debezium, jiff and chrono print. A value with an offset is moved to UTC.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let is_negative = text.starts_with('-');
        if unsigned == "infinity" {
            return Some(Self::Infinity { is_negative });
        }
        if let Some(parts) = unsigned.strip_prefix('P') {
            return Period::parse(parts, is_negative).map(Self::Period);
        }
        let mut cursor = Cursor(unsigned);
        let starts_with_time = unsigned.trim_start_matches(is_digit).starts_with(':');
        let temporal = match starts_with_time {
            true => cursor.time(is_negative),
            false => cursor.date_time(is_negative),
        };
        temporal.filter(|_| cursor.0.is_empty())
    }
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// The text that is left.
pub(super) struct Cursor<'a>(pub(super) &'a str);

impl Cursor<'_> {
    pub(super) fn take(&mut self, character: char) -> bool {
        self.0
            .strip_prefix(character)
            .map(|rest| self.0 = rest)
            .is_some()
    }

    pub(super) fn number(&mut self, width: RangeInclusive<usize>) -> Option<i128> {
        let rest = self.0.trim_start_matches(is_digit);
        let digits = &self.0[..self.0.len() - rest.len()];
        self.0 = rest;
        digits
            .parse()
            .ok()
            .filter(|_| width.contains(&digits.len()))
    }

    /// The nanoseconds after a point, if one follows.
    pub(super) fn fraction(&mut self) -> Option<i128> {
        if !self.take('.') {
            return Some(0);
        }
        let before = self.0.len();
        let digits = self.number(1..=9)?;
        Some(digits * 10_i128.pow(9 - (before - self.0.len()) as u32))
    }

    fn two_digits_after(&mut self, separator: char, most: i128) -> Option<i128> {
        self.take(separator)
            .then(|| self.number(2..=2))?
            .filter(|&number| number <= most)
    }

    fn time(&mut self, is_negative: bool) -> Option<Temporal> {
        let nanos = if is_negative {
            -self.clock()?
        } else {
            self.clock()?
        };
        if self.0.is_empty() {
            return Some(Temporal::Time(nanos));
        }
        let in_utc = (nanos - self.offset()?).rem_euclid(DAY);
        (0..DAY).contains(&nanos).then_some(Temporal::Time(in_utc))
    }

    fn date_time(&mut self, is_negative: bool) -> Option<Temporal> {
        let year = self.number(4..=9)? as i64;
        let month = self.two_digits_after('-', 12)? as u8;
        let day = self.two_digits_after('-', 31)? as u8;
        let year = if is_negative { -year } else { year };
        let days = CivilDate { year, month, day }.to_epoch_days()?;
        if !self.take('T') && !self.take(' ') {
            self.take('Z');
            return Some(Temporal::Date(days));
        }
        let nanos = i128::from(days) * DAY + self.clock().filter(|&nanos| nanos < DAY)?;
        if self.0.is_empty() {
            return Some(Temporal::Civil(nanos));
        }
        let offset = self.offset()?;
        // The name of a zone adds nothing to the offset.
        if self.0.starts_with('[') && self.0.ends_with(']') {
            self.0 = "";
        }
        Some(Temporal::Instant(nanos - offset))
    }

    fn clock(&mut self) -> Option<i128> {
        let minutes = self.number(2..=10)? * 60 + self.two_digits_after(':', 59)?;
        if !self.0.starts_with(':') {
            return Some(minutes * 60 * SECOND);
        }
        Some((minutes * 60 + self.two_digits_after(':', 59)?) * SECOND + self.fraction()?)
    }

    fn offset(&mut self) -> Option<i128> {
        if self.take('Z') {
            return Some(0);
        }
        let sign = if self.take('-') {
            -1
        } else {
            self.take('+').then_some(1)?
        };
        let nanos = match self.0.len() {
            2 => self.number(2..=2)? * 3600 * SECOND,
            _ => self.clock()?,
        };
        (nanos < DAY).then_some(sign * nanos)
    }
}

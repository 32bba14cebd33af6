//! The databases' own text for values: reading it into cells, and printing cells as it.

mod collections;
mod interval;
mod numbers;
mod parse;
mod print;
mod spatial;
mod temporal;

use converter_core::Error;

pub(crate) use collections::{hstore_from_json, hstore_to_json};
pub(crate) use interval::{
    MICROS_PER_DAY, MICROS_PER_MONTH, is_finer_than_micros, iso_interval, parse_interval,
};
pub(crate) use numbers::{bits_from_bytes, bits_to_bytes, parse_decimal, round_half_up};
pub(crate) use parse::{parse, parse_uuid};
pub(crate) use print::{Printer, uuid_text};
pub(crate) use spatial::point_to_wkb;
pub(crate) use temporal::{fraction_of, iso_timestamp, parse_date, parse_time, parse_timestamp};

/// The error for text that is not what its type prints.
#[cold]
pub(crate) fn expected(what: &str, text: &str) -> Error {
    Error::data(format!("expected {what}, found other text")).with_content(text)
}

/// Text that is being read from its start.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    fn eat(&mut self, expected: u8) -> bool {
        self.0.first() == Some(&expected) && self.0.split_off_first().is_some()
    }

    #[inline]
    fn expect(&mut self, expected: u8) -> Option<()> {
        self.eat(expected).then_some(())
    }

    /// 1 or -1.
    #[inline]
    fn sign(&mut self) -> i64 {
        if !self.eat(b'+') && self.eat(b'-') {
            -1
        } else {
            1
        }
    }

    /// From one to `most` digits, which must be fewer than 19, and their count.
    #[inline]
    fn digits(&mut self, most: u32) -> Option<(i64, u32)> {
        let (mut number, mut count) = (0, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0
            && count < most
        {
            (number, count, self.0) = (number * 10 + i64::from(digit - b'0'), count + 1, rest);
        }
        (count > 0).then_some((number, count))
    }

    #[inline]
    fn two_digits(&mut self, limit: i64) -> Option<i64> {
        let (&[tens @ b'0'..=b'9', ones @ b'0'..=b'9'], rest) = self.0.split_first_chunk()? else {
            return None;
        };
        self.0 = rest;
        Some(i64::from((tens - b'0') * 10 + ones - b'0')).filter(|&number| number < limit)
    }

    /// A point and its digits, in nanoseconds; 0 if there is no point.
    #[inline]
    fn fraction(&mut self) -> Option<i64> {
        if !self.eat(b'.') {
            return Some(0);
        }
        self.digits(9)
            .map(|(number, count)| number * 10_i64.pow(9 - count))
    }

    /// `H:MM`, perhaps with `:SS` and a fraction, in seconds and nanoseconds.
    #[inline]
    fn clock(&mut self, hour_digits: u32) -> Option<(i64, i64)> {
        let (hours, _) = self.digits(hour_digits)?;
        self.expect(b':')?;
        let minutes = hours * 60 + self.two_digits(60)?;
        if !self.eat(b':') {
            return Some((minutes * 60, 0));
        }
        Some((minutes * 60 + self.two_digits(60)?, self.fraction()?))
    }
}

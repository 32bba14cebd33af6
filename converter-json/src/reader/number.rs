//! Numbers, with eight digits read at a time.

use converter_core::buffer::{HIGH_BITS, ONES, first_word};
use converter_core::float::Float;
use converter_core::{Error, Kind, Limits, Result};

use super::Reader;
use crate::rules::Dialect;

/// Any number of this many digits fits a `u64`.
const U64_DIGITS: usize = 19;
const POWERS_OF_TEN: [u64; 9] = [
    1,
    10,
    100,
    1_000,
    10_000,
    100_000,
    1_000_000,
    10_000_000,
    100_000_000,
];

/// A number, as it is spelled.
#[derive(Clone, Copy, Debug)]
pub struct Number<'a> {
    /// The text, which in Confluent's dialect may be `NaN`, `Infinity` or `-Infinity`.
    pub text: &'a str,
    /// Whether it has neither a fraction nor an exponent.
    pub is_integer: bool,
}

impl<'a> Reader<'a> {
    /// Reads an integer that fits, if one comes next in its usual spelling.
    #[inline(always)]
    pub fn integer(&mut self) -> Option<i64> {
        let is_negative = self.peek() == b'-';
        let start = self.position + usize::from(is_negative);
        let (magnitude, end) = self.digits_at(start);
        let has_leading_zero = self.byte_at(start) == b'0' && end - start > 1;
        let goes_on = matches!(self.byte_at(end), b'.' | b'e' | b'E');
        if !(1..=U64_DIGITS).contains(&(end - start)) || has_leading_zero || goes_on {
            return None;
        }
        let integer = match is_negative {
            true => 0_i64.checked_sub_unsigned(magnitude)?,
            false => i64::try_from(magnitude).ok()?,
        };
        self.position = end;
        Some(integer)
    }

    /// Reads any number.
    #[inline]
    pub fn number(&mut self) -> Result<Number<'a>> {
        if !matches!(self.peek(), b'-' | b'0'..=b'9' | b'N' | b'I') {
            return Err(self.unexpected("a number"));
        }
        let start = self.position;
        let is_negative = self.word(b"-");
        let is_word = self.dialect == Dialect::Confluent
            && (self.word(b"Infinity") || !is_negative && self.word(b"NaN"));
        let is_integer = !is_word && self.magnitude()?;
        Ok(Number {
            text: &self.text[start..self.position],
            is_integer,
        })
    }

    /// Reads a number after its sign, and says whether it is spelled as an integer.
    #[inline]
    fn magnitude(&mut self) -> Result<bool> {
        // Java's `JsonConverter` accepts leading zeros, but `JsonSchemaConverter` does not.
        if self.dialect == Dialect::Confluent && matches!(self.rest(), [b'0', b'0'..=b'9', ..]) {
            return Err(self.malformed("a number without leading zeros"));
        }
        self.digits()?;
        let whole_end = self.position;
        if self.word(b".") {
            self.digits()?;
        }
        if self.word(b"e") || self.word(b"E") {
            self.position += usize::from(matches!(self.byte_at(self.position), b'+' | b'-'));
            self.digits()?;
        }
        Ok(self.position == whole_end)
    }

    #[inline]
    fn digits(&mut self) -> Result<()> {
        let (_, end) = self.digits_at(self.position);
        if end == self.position {
            return Err(self.malformed("a digit"));
        }
        self.position = end;
        Ok(())
    }

    /// The low 64 bits of the digits that start at `position`, and where they end.
    #[inline(always)]
    fn digits_at(&self, mut position: usize) -> (u64, usize) {
        let mut sum = 0_u64;
        loop {
            // XOR with 0x30 turns a digit into its value, and any other byte into 10 or more.
            // Adding 118 then sets the high bit of each byte that is not a digit.
            let values = first_word(self.bytes_at(position)) ^ (ONES * u64::from(b'0'));
            let above_nine = (values.wrapping_add(ONES * (0x80 - 10)) | values) & HIGH_BITS;
            if above_nine == 0 {
                sum = sum
                    .wrapping_mul(POWERS_OF_TEN[8])
                    .wrapping_add(eight_digits(values));
                position += 8;
                continue;
            }
            let count = above_nine.trailing_zeros() as usize / 8;
            // The shift drops what follows the digits, and puts zeros before them.
            let digits = values.unbounded_shl(64 - 8 * count as u32);
            sum = sum
                .wrapping_mul(POWERS_OF_TEN[count])
                .wrapping_add(eight_digits(digits));
            return (sum, position + count);
        }
    }
}

/// Joins neighbouring digits into pairs, the pairs into fours, and those into one number.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    (fours * 10_000 + (fours >> 32)) & 0xffff_ffff
}

impl Number<'_> {
    /// Whether it is none of `NaN`, `Infinity` and `-Infinity`.
    pub fn is_finite(self) -> bool {
        self.text.ends_with(|last: char| last.is_ascii_digit())
    }

    /// The whole number that it stands for, however that is spelled.
    pub(crate) fn to_i64(self, kind: Kind, limits: &Limits) -> Result<i64> {
        let number = limits.decimal_from_str(self.text)?;
        // A union may go on to its next member, so no huge power of ten is worked out in vain.
        if number.scale() < -(i64::MAX.ilog10() as i32) && number.unscaled() != Some(0) {
            return Err(out_of_range(kind, self.text));
        }
        let Some(whole) = number.rescale(0) else {
            let message = format!("expected {kind}, found a number with a fraction");
            return Err(Error::data(message).with_content(self.text));
        };
        let integer = whole.unscaled().and_then(|integer| integer.try_into().ok());
        integer.ok_or_else(|| out_of_range(kind, self.text))
    }

    /// The low 64 bits of an integer.
    pub(crate) fn wrapped(self) -> i64 {
        let digits = self
            .text
            .bytes()
            .filter(u8::is_ascii_digit)
            .map(|digit| digit - b'0');
        let sum = digits.fold(0_i64, |sum, digit| {
            sum.wrapping_mul(10).wrapping_add(digit.into())
        });
        if self.text.starts_with('-') {
            sum.wrapping_neg()
        } else {
            sum
        }
    }

    /// The nearest float.
    #[inline]
    pub(crate) fn to_float<F: Float>(self, kind: Kind) -> Result<F> {
        let is_in_range = |float: &F| !(*float).into().is_infinite() || !self.is_finite();
        self.text
            .parse()
            .ok()
            .filter(is_in_range)
            .ok_or_else(|| out_of_range(kind, self.text))
    }
}

#[cold]
pub(crate) fn out_of_range(kind: Kind, number: impl std::fmt::Display) -> Error {
    Error::data(format!("expected {kind}, found a number outside its range"))
        .with_content(number.to_string())
}

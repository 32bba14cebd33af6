//! Floats as Java prints them (`1.0`, `1.0E7`, `9.99E-4`, `NaN`), and which numbers they hold.

use std::fmt;
use std::str::FromStr;

use crate::Decimal;

/// `f32` or `f64`. No other type can implement this.
pub trait Float: Copy + Default + FromStr + Into<f64> + sealed::Width {}

impl Float for f32 {}
impl Float for f64 {}

mod sealed {
    use std::ops::RangeInclusive;

    pub trait Width: zmij::Float {
        /// The shortest digits of the least subnormal, and the two that Java prints for it.
        const LEAST: (&str, &str);
        /// Any number of so many digits comes back from a normal float.
        const DIGITS: usize;
        /// The magnitudes of the normal floats.
        const NORMAL: RangeInclusive<f64>;
    }

    impl Width for f32 {
        // Java prints at least two digits, and takes the pair that is nearest to the float.
        const LEAST: (&str, &str) = ("1e-45", "1.4E-45");
        const DIGITS: usize = f32::DIGITS as usize;
        const NORMAL: RangeInclusive<f64> = f32::MIN_POSITIVE as f64..=f32::MAX as f64;
    }

    impl Width for f64 {
        const LEAST: (&str, &str) = ("5e-324", "4.9E-324");
        const DIGITS: usize = f64::DIGITS as usize;
        const NORMAL: RangeInclusive<f64> = f64::MIN_POSITIVE..=f64::MAX;
    }
}

/// Prints a float in Java's notation.
#[derive(Debug)]
pub struct JavaFloat<F>(pub F);

impl<F: Float> fmt::Display for JavaFloat<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut result = Ok(());
        print(self.0, |part| {
            result = result.and_then(|()| f.write_str(part))
        });
        result
    }
}

/// The float32 that is this very number or prints as it, if there is one.
pub(crate) fn narrow(wide: f64) -> Option<f32> {
    let narrow = wide as f32;
    let prints_alike = || Decimal::from_float(wide).is_some_and(|wide| wide.is_printed_by(narrow));
    (f64::from(narrow) == wide || wide.is_nan() || prints_alike()).then_some(narrow)
}

/// Whether `float`, which is the nearest to the number `text`, is printed as that same number.
#[inline]
pub fn prints_as<F: Float>(float: F, text: &str) -> bool {
    // The first test saves printing the float: so few digits always come back from a normal one.
    text.len() <= F::DIGITS && F::NORMAL.contains(&float.into().abs())
        || has_shortest_digits(float, text)
}

/// Whether `text` is some way to print `float`, which is the nearest to it: with the shortest
/// digits, with 17, or in full. Reading it as that float then loses nothing.
#[inline]
pub fn holds(float: impl Float, text: &str) -> bool {
    prints_as(float, text) || rounds_to(float.into(), text)
}

/// Since the float is the nearest to the text, equal digits cannot have different exponents.
fn has_shortest_digits<F: Float>(float: F, text: &str) -> bool {
    if !float.into().is_finite() {
        return false;
    }
    let mut buffer = zmij::Buffer::new();
    match buffer.format_finite(float).trim_start_matches('-') {
        shortest if shortest == F::LEAST.0 => digits(F::LEAST.1).eq(digits(text)),
        shortest => shortest == text.trim_start_matches('-') || digits(shortest).eq(digits(text)),
    }
}

/// Whether the float's exact value, rounded to as many digits as the text has, is the text.
#[cold]
fn rounds_to(float: f64, text: &str) -> bool {
    /// No double's exact value has more digits.
    const MOST_DIGITS: usize = 767;
    let count = digits(text).count();
    if !float.is_finite() || !(1..=MOST_DIGITS).contains(&count) {
        return false;
    }
    let rounded = |count: usize| format!("{float:.*e}", count - 1);
    // Printers break a tie in either direction.
    // In a tie, the exact value has one digit more than the text, and that digit is 5.
    let is_tie = || {
        let append = |sum: u128, digit| sum.checked_mul(10)?.checked_add(u128::from(digit - b'0'));
        let integer = |text: &str| digits(text).try_fold(0, append);
        Some(
            integer(text)?
                .checked_mul(10)?
                .abs_diff(integer(&rounded(MOST_DIGITS))?)
                == 5,
        )
    };
    digits(&rounded(count)).eq(digits(text)) || is_tie() == Some(true)
}

/// A number's digits, without the zeros at either end.
fn digits(number: &str) -> impl Iterator<Item = u8> {
    let number = number.as_bytes();
    let end = number
        .iter()
        .position(|byte| matches!(byte, b'e' | b'E'))
        .unwrap_or(number.len());
    let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
    let end = number[..end]
        .iter()
        .rposition(is_significant)
        .map_or(0, |last| last + 1);
    let start = number[..end].iter().position(is_significant).unwrap_or(end);
    number[start..end]
        .iter()
        .copied()
        .filter(u8::is_ascii_digit)
}

/// Appends a float as Java does in JSON, where it is a string if it is not finite.
pub fn append_json(out: &mut Vec<u8>, value: impl Float) {
    if value.into().is_finite() {
        return append(out, value);
    }
    out.push(b'"');
    append(out, value);
    out.push(b'"');
}

/// Appends a float in Java's notation.
#[inline]
pub fn append(out: &mut Vec<u8>, value: impl Float) {
    print(value, |part| out.extend_from_slice(part.as_bytes()));
}

#[inline]
fn print<F: Float>(value: F, mut write: impl FnMut(&str)) {
    let wide: f64 = value.into();
    if !wide.is_finite() {
        return write(match wide {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => "NaN",
        });
    }
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(value);
    // This is the range in which `Double.toString` uses no exponent.
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return write(shortest);
    }
    if wide < 0.0 {
        write("-");
    }
    match shortest.trim_start_matches('-') {
        magnitude if magnitude == F::LEAST.0 => write(F::LEAST.1),
        magnitude => print_with_exponent(magnitude, write),
    }
}

/// Respells digits, with or without an exponent, so that one stands before the point.
fn print_with_exponent(magnitude: &str, mut write: impl FnMut(&str)) {
    let (mantissa, exponent) = magnitude.split_once('e').unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mut all = compact_str::CompactString::new(whole);
    all.push_str(fraction);
    let significant = all.trim_start_matches('0');
    let leading_zeros = all.len() - significant.len();
    let exponent = exponent.parse().unwrap_or(0) + whole.len() as i64 - 1 - leading_zeros as i64;
    let (first, rest) = significant.trim_end_matches('0').split_at(1);
    let rest = if rest.is_empty() { "0" } else { rest };
    [first, ".", rest, "E", itoa::Buffer::new().format(exponent)]
        .into_iter()
        .for_each(&mut write);
}

//! Floats as Java prints them: `1.0`, `1.0E7`, `9.99E-4`, `NaN`.

use std::fmt;

use crate::Decimal;

/// A float of either width.
pub trait Float: zmij::Float + Copy + Into<f64> {
    /// The shortest digits of the least subnormal, and the two that Java prints for it.
    const LEAST: (&str, &str);
}

impl Float for f32 {
    const LEAST: (&str, &str) = ("1e-45", "1.4E-45");
}

impl Float for f64 {
    const LEAST: (&str, &str) = ("5e-324", "4.9E-324");
}

/// Prints a float in Java's notation.
#[derive(Debug)]
pub struct JavaFloat<F>(pub F);

impl<F: Float> fmt::Display for JavaFloat<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut result = Ok(());
        print(self.0, |part| result = result.and_then(|()| f.write_str(part)));
        result
    }
}

/// The float32 that is this very number or prints as it, if there is one.
pub(crate) fn narrow(wide: f64) -> Option<f32> {
    let narrow = wide as f32;
    let prints_alike = || Decimal::from_float(wide).is_some_and(|wide| wide.is_printed_by(narrow));
    (f64::from(narrow) == wide || wide.is_nan() || prints_alike()).then_some(narrow)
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
    [first, ".", rest, "E", itoa::Buffer::new().format(exponent)].into_iter().for_each(&mut write);
}

//! Numbers, strings and bytes as Java spells them in a message.

use converter_core::Decimal;
use converter_core::internal::float::{self, Float};
use converter_core::internal::json::{Astral, append_string};
use converter_core::internal::{base64, text};

/// Appends a string in quotes.
#[inline]
pub fn append_text(out: &mut Vec<u8>, text: &str) {
    append_string(out, text, Astral::Escaped);
}

/// Appends base64 in quotes.
#[inline]
pub fn append_base64(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    base64::append(out, bytes);
    out.push(b'"');
}

/// Appends an integer.
#[inline]
pub fn append_integer(out: &mut Vec<u8>, integer: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
}

/// Appends a float, in quotes if it is not finite.
pub fn append_float(out: &mut Vec<u8>, value: impl Float) {
    if value.into().is_finite() {
        return float::append(out, value);
    }
    out.push(b'"');
    float::append(out, value);
    out.push(b'"');
}

/// Appends a decimal as a number.
pub fn append_decimal(out: &mut Vec<u8>, decimal: &Decimal) {
    let small = decimal.unscaled().and_then(|unscaled| i64::try_from(unscaled).ok());
    match (small, usize::try_from(decimal.scale())) {
        (Some(unscaled), Ok(0)) => append_integer(out, unscaled),
        // With a digit before the point, it needs neither zeros nor an exponent.
        (Some(unscaled), Ok(scale)) if scale < decimal.precision() => {
            append_integer(out, unscaled);
            out.insert(out.len() - scale, b'.');
        }
        _ => text::append(out, decimal),
    }
}

#[inline]
pub(super) fn append_boolean(out: &mut Vec<u8>, value: bool) {
    match value {
        true => out.extend_from_slice(b"true"),
        false => out.extend_from_slice(b"false"),
    }
}

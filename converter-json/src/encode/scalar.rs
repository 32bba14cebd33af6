//! Numbers, strings and bytes as Java spells them in a message.

use converter_core::Decimal;
use converter_core::buffer::{ONES, Room};
use converter_core::json_text::{Escaping, append_string};
use converter_core::text::{self, base64};

/// Turns each digit of a word into its character.
const ZEROS: u64 = ONES * b'0' as u64;

/// Appends a string in quotes.
#[inline]
pub(super) fn append_text(out: &mut Vec<u8>, text: &str) {
    append_string(out, text, Escaping::SurrogatePairs);
}

/// Appends base64 in quotes.
#[inline]
pub(super) fn append_base64(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    base64::append(out, bytes);
    out.push(b'"');
}

/// Appends an integer.
#[inline]
pub(super) fn append_integer(out: &mut Vec<u8>, integer: i64) {
    put_integer(&mut Room::new(out), integer);
}

#[inline(always)]
pub(super) fn put_integer(room: &mut Room<'_>, integer: i64) {
    const EIGHT_DIGITS: u64 = 100_000_000;
    if integer < 0 {
        room.put(b"-");
    }
    let magnitude = integer.unsigned_abs();
    if magnitude < EIGHT_DIGITS {
        return put_leading(room, magnitude);
    }
    // An `i64` has at most 19 digits, so three groups of eight are enough.
    let high = magnitude / EIGHT_DIGITS;
    if high < EIGHT_DIGITS {
        put_leading(room, high);
    } else {
        put_leading(room, high / EIGHT_DIGITS);
        room.put(&(digits(high % EIGHT_DIGITS) | ZEROS).to_le_bytes());
    }
    room.put(&(digits(magnitude % EIGHT_DIGITS) | ZEROS).to_le_bytes());
}

/// Puts up to eight digits, without zeros before them.
#[inline(always)]
fn put_leading(room: &mut Room<'_>, number: u64) {
    let digits = digits(number);
    // The first digit is in the lowest byte. The extra bit keeps the last digit, so 0 prints as
    // `0`.
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    room.put_first(&(digits >> (8 * zeros) | ZEROS).to_le_bytes(), 8 - zeros);
}

/// Eight digits, one in each byte and the first lowest: split into fours, into pairs and into ones.
/// The multiplications divide each part by 100 and by 10.
#[inline(always)]
fn digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - tens * 10) << 8
}

/// Appends a decimal as a number.
pub(super) fn append_decimal(out: &mut Vec<u8>, decimal: &Decimal) {
    let small = decimal
        .unscaled()
        .and_then(|unscaled| i64::try_from(unscaled).ok());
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

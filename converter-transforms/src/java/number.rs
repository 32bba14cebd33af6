//! Numbers as Java reads and narrows them.

use converter_core::Decimal;

/// Rust's spelling of a float in the notation of `Double.parseDouble`, but for its hexadecimal form.
pub(crate) fn float_numeral(text: &str) -> Option<&str> {
    let text = text.trim_matches(|character| character <= ' ');
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(magnitude, "NaN" | "Infinity") {
        return Some(text);
    }
    // Rust would also read `inf` and `nan`, which Java refuses.
    let is_numeral = magnitude.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    is_numeral.then(|| text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text))
}

/// The low 64 bits of the integer part, like `BigDecimal.longValue`.
pub(crate) fn wrapped_integer(decimal: &Decimal) -> i64 {
    let places = decimal.scale().unsigned_abs();
    match decimal.unscaled() {
        Some(unscaled) if decimal.scale() < 0 => {
            (unscaled as i64).wrapping_mul(10_i64.wrapping_pow(places))
        }
        Some(unscaled) => 10_i128
            .checked_pow(places)
            .map_or(0, |one| (unscaled / one) as i64),
        None => {
            let text = decimal.plain().to_string();
            let digits = text
                .trim_start_matches('-')
                .bytes()
                .take_while(u8::is_ascii_digit);
            let magnitude = digits.fold(0_i64, |sum, digit| {
                sum.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'))
            });
            if decimal.is_negative() {
                magnitude.wrapping_neg()
            } else {
                magnitude
            }
        }
    }
}

//! Floats, exact numbers, money and bit strings.

use std::fmt::{Display, LowerExp};
use std::str::FromStr;

use converter_core::{Decimal, Limits, Result};

use super::expected;
use crate::Cell;
use crate::types::Dialect;

/// No database prints such an exponent, and an array of them would take long to write out.
const MOST_UNWRITTEN_ZEROS: i64 = 1000;

pub(super) fn parse_float<F: FromStr + Into<f64> + Copy>(text: &str) -> Result<F> {
    // Digits that are too large for the type would read as an infinity.
    let fits = |float: &F| (*float).into().is_finite() || !text.contains(|c: char| c.is_numeric());
    text.parse()
        .ok()
        .filter(fits)
        .ok_or_else(|| expected("a float in its type's range", text))
}

/// An exact number, or a float for NaN and the infinities as a database or Debezium spells them.
#[inline]
pub(crate) fn parse_decimal(text: &str, limits: &Limits) -> Result<Cell<'static>> {
    Ok(match text {
        "NaN" | "nan" | "NAN" => Cell::Float64(f64::NAN),
        "Infinity" | "inf" | "POSITIVE_INFINITY" => Cell::Float64(f64::INFINITY),
        "-Infinity" | "-inf" | "NEGATIVE_INFINITY" => Cell::Float64(f64::NEG_INFINITY),
        _ => {
            let number = limits.decimal_from_str(text)?;
            let most_places = MOST_UNWRITTEN_ZEROS + text.len() as i64;
            if !(-MOST_UNWRITTEN_ZEROS..=most_places).contains(&number.scale().into()) {
                return Err(expected(
                    "a number whose exponent stands for at most 1000 zeros",
                    text,
                ));
            }
            Cell::Decimal(number)
        }
    })
}

/// Reads `-$1,234.56`. Another locale's `1.234,56 €` is refused, since it would read as another number.
pub(super) fn parse_money(text: &str, limits: &Limits) -> Result<Decimal> {
    let invalid = || {
        expected("money such as -$1,234.56", text).with_help(
            "set PostgreSQL's `lc_monetary` to `C` for the connection that reads the log",
        )
    };
    // Some locales print a negative amount in brackets.
    let in_brackets = text
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    let negated = in_brackets.or_else(|| text.strip_prefix('-'));
    let amount = negated
        .unwrap_or(text)
        .trim_start_matches(['$', '£', '¥', '￥']);
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    // A comma that does not start a group of three digits is another locale's decimal point.
    if whole.split(',').skip(1).any(|group| group.len() != 3) || whole.starts_with(['-', '+']) {
        return Err(invalid());
    }
    let sign = if negated.is_some() { "-" } else { "" };
    // Decimals may end in a point, so an amount without a fraction needs no case of its own.
    let digits = format!("{sign}{}.{fraction}", whole.replace(',', ""));
    limits.decimal_from_str(&digits).map_err(|_| invalid())
}

/// Whether plain digits would turn a few bytes into pages, so that the exponent must stay.
pub(super) fn is_mostly_zeros(number: &Decimal) -> bool {
    let most_places = MOST_UNWRITTEN_ZEROS + number.precision() as i64;
    !(-MOST_UNWRITTEN_ZEROS..=most_places).contains(&number.scale().into())
}

pub(super) fn money_text(amount: &Decimal) -> String {
    let cents = amount.rescale(2);
    let digits = cents.as_ref().unwrap_or(amount).plain().to_string();
    let unsigned = digits.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_at(unsigned.find('.').unwrap_or(unsigned.len()));
    let mut text = String::from(if amount.is_negative() { "-$" } else { "$" });
    for (index, digit) in whole.char_indices() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text + fraction
}

/// The number at `scale`, a half going away from zero; none if it has more than 38 digits to round.
pub(crate) fn round_half_up(number: &Decimal, scale: i32) -> Option<Decimal> {
    number.rescale(scale).or_else(|| {
        let factor = 10_i128.checked_pow(number.scale().checked_sub(scale)?.try_into().ok()?)?;
        let unscaled = number.unscaled()?;
        // The factor is a power of ten above 1, so its half is exact.
        let carries = (unscaled % factor).abs() >= factor / 2;
        Some(Decimal::new(
            unscaled / factor + i128::from(carries) * unscaled.signum(),
            scale,
        ))
    })
}

/// The shortest digits. PostgreSQL takes to an exponent at `digits` digits before the point.
pub(super) fn float_text<F>(float: F, digits: i32, dialect: Dialect) -> String
where
    F: Display + LowerExp + Into<f64> + Copy,
{
    let scientific = format!("{float:e}");
    // Only NaN and the infinities are printed without an exponent.
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return match dialect {
            Dialect::Ydb => scientific.to_ascii_lowercase(),
            _ => scientific.replace("inf", "Infinity"),
        };
    };
    match (dialect, exponent.parse::<i32>().unwrap_or_default()) {
        (Dialect::Postgres, exponent) if !(-4..digits).contains(&exponent) => {
            format!("{mantissa}e{exponent:+03}")
        }
        (_, -15..15) => float.to_string(),
        _ => scientific,
    }
}

/// Reads `0101`, and MySQL's `0x05` and `b'101'`.
pub(super) fn parse_bits(text: &str) -> Result<Vec<bool>> {
    let invalid = || expected("a bit string", text);
    if let Some(digits) = text.strip_prefix("0x") {
        let bytes = hex::decode(digits).map_err(|_| invalid())?;
        return Ok(bits_from_bytes(bytes.into_iter()));
    }
    let quoted = text
        .strip_prefix("b'")
        .and_then(|rest| rest.strip_suffix('\''));
    let bit = |digit| {
        matches!(digit, b'0' | b'1')
            .then_some(digit == b'1')
            .ok_or_else(invalid)
    };
    quoted.unwrap_or(text).bytes().map(bit).collect()
}

/// Eight bits for each byte, the most significant first.
pub(crate) fn bits_from_bytes(bytes: impl Iterator<Item = u8>) -> Vec<bool> {
    bytes
        .flat_map(|byte| (0..8).rev().map(move |shift| byte >> shift & 1 == 1))
        .collect()
}

/// The bits as a little-endian number.
pub(crate) fn bits_to_bytes(bits: &[bool]) -> Vec<u8> {
    let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    bits.rchunks(8).map(byte).collect()
}

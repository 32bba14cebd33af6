//! Decimals as text.

use std::fmt::{self, Write as _};
use std::str::FromStr;

use num_bigint::BigInt;

use super::Decimal;
use crate::{Error, Limits, Result};

/// Any number of this many digits fits an `i128`.
const SMALL_DIGITS: usize = 38;

impl Decimal {
    /// The digits with no exponent, like Java's `toPlainString`.
    ///
    /// ```
    /// let tiny = converter_core::Decimal::new(1, 9);
    /// assert_eq!(tiny.to_string(), "1E-9");
    /// assert_eq!(tiny.plain().to_string(), "0.000000001");
    /// ```
    pub fn plain(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write(f, write_plain))
    }

    pub(crate) fn parse(text: &str, limits: &Limits) -> Result<Self> {
        let invalid = || {
            Error::data("expected a decimal number such as 12.34, found other text")
                .with_content(text)
        };
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let exponent: i32 = exponent.parse().map_err(|_| invalid())?;
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = || whole.bytes().chain(fraction.bytes());
        if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
            return Err(invalid());
        }
        let significant = || {
            digits()
                .skip_while(|&digit| digit == b'0')
                .map(|digit| digit - b'0')
        };
        let scale = fraction.len() as i64 - i64::from(exponent);
        // The limits come before the conversion, whose time grows faster than the number of digits.
        limits.check_decimal_digits(significant().count(), scale)?;
        let scale = i32::try_from(scale).map_err(|_| invalid())?;

        let is_negative = mantissa.starts_with('-');
        if whole.len() + fraction.len() <= SMALL_DIGITS {
            let magnitude = significant().fold(0, |sum, digit| sum * 10 + i128::from(digit));
            return Ok(Self::new(
                if is_negative { -magnitude } else { magnitude },
                scale,
            ));
        }
        let sign = if is_negative {
            num_bigint::Sign::Minus
        } else {
            num_bigint::Sign::Plus
        };
        let unscaled = BigInt::from_radix_be(sign, &significant().collect::<Vec<_>>(), 10);
        Ok(Self::from_big(unscaled.ok_or_else(invalid)?, scale))
    }

    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        layout: fn(&mut fmt::Formatter<'_>, &str, i64) -> fmt::Result,
    ) -> fmt::Result {
        if self.is_negative() {
            f.write_char('-')?;
        }
        let scale = self.scale().into();
        match self.unscaled() {
            Some(small) => layout(f, itoa::Buffer::new().format(small.unsigned_abs()), scale),
            None => layout(f, &self.big().magnitude().to_string(), scale),
        }
    }
}

fn write_plain(f: &mut fmt::Formatter<'_>, digits: &str, scale: i64) -> fmt::Result {
    let zeros = |f: &mut fmt::Formatter<'_>, count| (0..count).try_for_each(|_| f.write_char('0'));
    let whole_digits = digits.len() as i64 - scale;
    if scale <= 0 {
        f.write_str(digits)?;
        // Zero with a negative scale is `0`, not `000`.
        zeros(f, if digits == "0" { 0 } else { -scale })
    } else if whole_digits > 0 {
        let (whole, fraction) = digits.split_at(whole_digits as usize);
        write!(f, "{whole}.{fraction}")
    } else {
        f.write_str("0.")?;
        zeros(f, -whole_digits)?;
        f.write_str(digits)
    }
}

fn write_as_java(f: &mut fmt::Formatter<'_>, digits: &str, scale: i64) -> fmt::Result {
    let exponent = digits.len() as i64 - 1 - scale;
    // This is the rule by which `BigDecimal.toString` chooses an exponent.
    if scale >= 0 && exponent >= -6 {
        return write_plain(f, digits, scale);
    }
    let (first, rest) = digits.split_at(1);
    write!(
        f,
        "{first}{}{rest}E{exponent:+}",
        if rest.is_empty() { "" } else { "." }
    )
}

/// As Java's `BigDecimal` prints it: `1.500`, `1.20E+5`, `9.99E-7`.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, write_as_java)
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Keeps the scale that the number is spelled with. The default [`Limits`] apply.
impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, &Limits::default())
    }
}

//! Reading decimals within the limits on their digits.

use super::Decimal;
use crate::{Error, Limits, Result};

impl Limits {
    /// Parses a decimal, checking its size first.
    pub fn decimal_from_str(&self, text: &str) -> Result<Decimal> {
        Decimal::parse(text, self)
    }

    /// [`Decimal::from_be_bytes`], checking the size first. No bytes are an error.
    #[inline]
    pub fn decimal_from_bytes(&self, bytes: &[u8], scale: i32) -> Result<Decimal> {
        if bytes.is_empty() {
            return Err(Error::data("a decimal needs at least one byte, found none"));
        }
        // A byte holds a little over 2.408 digits, so 3 is an upper bound that saves counting them.
        if !self.allows_decimal(bytes.len().saturating_mul(3), scale) {
            return self.long_decimal_from_bytes(bytes, scale);
        }
        Ok(Decimal::from_be_bytes(bytes, scale))
    }

    /// Counting digits takes long, so a lower bound goes first.
    #[cold]
    fn long_decimal_from_bytes(&self, bytes: &[u8], scale: i32) -> Result<Decimal> {
        // Leading bytes that only extend the sign add no digits.
        let padding = if bytes[0] >= 0x80 { 0xff } else { 0 };
        let significant = bytes.iter().skip_while(|&&byte| byte == padding).count();
        let fewest_digits = significant.saturating_sub(1).saturating_mul(2408) / 1000 + 1;
        self.check_decimal_digits(fewest_digits, scale.into())?;
        let decimal = Decimal::from_be_bytes(bytes, scale);
        self.check_decimal(&decimal).map(|()| decimal)
    }

    pub(crate) fn check_decimal(&self, decimal: &Decimal) -> Result<()> {
        self.check_decimal_digits(decimal.precision(), decimal.scale().into())
    }
}

//! Numbers, strings and bytes.

use converter_core::float::{self, Float};
use converter_core::text::base64;
use converter_core::time::MILLIS_PER_DAY;
use converter_core::{Error, Kind, Loss, Result, Value};

use super::Decoder;
use crate::plan::Slot;
use crate::reader::{Number, Token, out_of_range};
use crate::rules::Reading;

/// The bytes of a decimal that are decoded on the stack.
const SMALL_DECIMAL: usize = 24;

impl Decoder<'_, '_> {
    /// `low_bits` cuts an integer to the width of `kind`.
    #[inline(always)]
    pub(super) fn integer<T: Into<i64> + Copy>(
        &mut self,
        kind: Kind,
        low_bits: impl Fn(i64) -> T,
    ) -> Result<T> {
        let wide = match self.reader.integer() {
            Some(wide) => wide,
            None => self.unusual_integer(kind)?,
        };
        let narrow = low_bits(wide);
        // Transferia writes unsigned numbers under signed types, and lenient reading keeps their
        // bits.
        if narrow.into() == wide || self.plan.rules.is_lenient() {
            Ok(narrow)
        } else {
            Err(out_of_range(kind, wide))
        }
    }

    /// Protobuf's `uint64` may be larger than its Connect type.
    #[cold]
    pub(super) fn unusual_int64(&mut self, slot: &Slot) -> Result<Value> {
        match slot.is_wide.then(|| self.unsigned()).flatten() {
            Some(number) => Ok(number),
            None => self.unusual_integer(slot.kind).map(Value::Int64),
        }
    }

    #[cold]
    fn unusual_integer(&mut self, kind: Kind) -> Result<i64> {
        let is_temporal = matches!(kind, Kind::Date | Kind::Time | Kind::Timestamp);
        let unit = if is_temporal { " as an integer" } else { "" };
        if self.reader.token()? != Token::Number {
            return Err(self.reader.unexpected(format_args!("{kind}{unit}")));
        }
        let number = self.reader.number()?;
        if number.is_integer && self.plan.rules.is_lenient() {
            return Ok(number.wrapped());
        }
        // As in Java, an integer may be spelled `7.0` or `3e4`, but a date or a time may not.
        if !number.is_integer && (is_temporal || !number.is_finite()) {
            let message = format!("expected {kind}{unit}, found another kind of number");
            return Err(Error::data(message).with_content(number.text));
        }
        number.to_i64(kind, self.limits())
    }

    pub(super) fn time(&mut self) -> Result<Value> {
        match self.integer(Kind::Time, |wide| wide as i32)? {
            millis if (0..=MILLIS_PER_DAY).contains(&millis.into()) => Ok(Value::Time(millis)),
            millis => Err(out_of_range(Kind::Time, millis)),
        }
    }

    pub(super) fn float<F: Float>(&mut self, kind: Kind) -> Result<F> {
        let mut ahead = self.reader.clone();
        match ahead.token()? {
            Token::Number => {
                let number = self.reader.number()?;
                return self.to_float(number, kind);
            }
            Token::String => {
                // Java writes these three as strings, but reads them back as 0.0.
                let text = ahead.string()?;
                if let ("NaN" | "Infinity" | "-Infinity", Ok(float)) = (&*text, text.parse()) {
                    self.reader = ahead;
                    return Ok(float);
                }
            }
            _ => {}
        }
        Err(self.reader.unexpected(kind))
    }

    #[inline]
    pub(super) fn to_float<F: Float>(&self, number: Number<'_>, kind: Kind) -> Result<F> {
        let (rules, float) = (self.rules(), number.to_float::<F>(kind)?);
        // In plain JSON an integer may be an id.
        let is_id = || number.is_integer && matches!(rules.reading, Reading::Plain { .. });
        if rules.allows(Loss::PRECISION) && !is_id() {
            // Java reads through a decimal, which has no negative zero.
            let is_zero = float.into() == 0.0 && float::prints_as(float, number.text);
            return Ok(if is_zero { F::default() } else { float });
        }
        if float::holds(float, number.text) || !number.is_finite() {
            return Ok(float);
        }
        Err(would_round(number, kind, is_id()))
    }

    pub(super) fn bytes(&mut self) -> Result<Value> {
        if self.reader.peek() != b'"' {
            return Err(self.reader.unexpected("bytes in base64"));
        }
        from_base64(self.reader.string()?.as_bytes()).map(Value::from)
    }

    pub(super) fn decimal(&mut self, scale: i32) -> Result<Value> {
        let limits = self.limits();
        let decimal = match self.reader.token()? {
            // As in Java, a number keeps the scale that it is spelled with, and not the schema's.
            Token::Number => limits.decimal_from_str(self.reader.number()?.text),
            Token::String => {
                let text = self.reader.string()?;
                let mut buffer = [0; SMALL_DECIMAL];
                // Base64 has four characters for every three bytes.
                let is_small = text.len() <= SMALL_DECIMAL / 3 * 4;
                match is_small.then(|| base64::decode_into(text.as_bytes(), &mut buffer)) {
                    Some(Ok(bytes)) => limits.decimal_from_bytes(bytes, scale),
                    _ => limits.decimal_from_bytes(&from_base64(text.as_bytes())?, scale),
                }
            }
            _ => Err(self
                .reader
                .unexpected("a Decimal, as a number or in base64")),
        };
        decimal.map(Value::Decimal)
    }
}

#[cold]
fn would_round(number: Number<'_>, kind: Kind, is_id: bool) -> Error {
    let message = format!("the number has more digits than {kind} keeps");
    let error = match is_id {
        true => Error::data(message).with_help("declare the field as an int64 or a Decimal"),
        false => Loss::PRECISION.refusal(message, Some("declare the field as a Decimal")),
    };
    error.with_content(number.text)
}

/// Java allows whitespace between groups of four characters.
fn from_base64(text: &[u8]) -> Result<Vec<u8>> {
    base64::decode(text).or_else(|error| {
        let runs = text.split(u8::is_ascii_whitespace).map(base64::decode);
        runs.collect::<Result<Vec<_>>>()
            .map(|runs| runs.concat())
            .map_err(|_| error)
    })
}

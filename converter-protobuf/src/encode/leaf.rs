//! Writes the values that hold no others.

use std::fmt::Display;

use converter_core::text::utf8;
use converter_core::{Decimal, Error, Kind, Loss, Result, Value};

use super::logical;
use super::plan::{Constants, Integer, Op, Slot, Symbols};
use crate::schema::Scalar;
use crate::wire::NANOS_PER_MILLI;

impl Slot {
    pub(super) fn write_leaf(&self, value: &Value, allowed: Loss, out: &mut Vec<u8>) -> Result<()> {
        let tag = self.tag;
        match (&self.op, value) {
            (Op::Date, &Value::Date(days)) => {
                tag.delimited(out, |out| logical::date(out, days.into()))?;
            }
            (Op::Time, &Value::Time(millis)) => {
                tag.delimited(out, |out| {
                    logical::time(out, millis.into(), NANOS_PER_MILLI)
                })?;
            }
            (Op::Timestamp, &Value::Timestamp(millis)) => {
                tag.delimited(out, |out| {
                    logical::timestamp(out, millis, NANOS_PER_MILLI, 0)
                })?;
            }
            (Op::Refuse(error), _) => return Err(error.clone()),
            _ if Kind::of_value(value) != Some(self.kind) => {
                return Err(Error::mismatch(self.kind, value));
            }
            (Op::Integer(to), &Value::Int8(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int16(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int32(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int64(value)) => self.integer(out, to, value)?,
            (Op::Symbol(to), Value::String(symbol)) => {
                let number = to
                    .numbers
                    .get(symbol)
                    .map_or_else(|| to.unknown(symbol), |&it| Ok(it));
                self.varint(out, number?.into());
            }
            _ => return self.write_rare(value, allowed, out),
        }
        Ok(())
    }

    /// `value` is of the slot's kind.
    #[inline(never)]
    fn write_rare(&self, value: &Value, allowed: Loss, out: &mut Vec<u8>) -> Result<()> {
        let tag = self.tag;
        match (&self.op, value, integer_of(value)) {
            (Op::Time, &Value::NanoTime(nanos), _) => {
                tag.delimited(out, |out| logical::time(out, nanos, 1))?;
            }
            (Op::Timestamp, &Value::NanoTimestamp { millis, nanos }, _) => {
                tag.delimited(out, |out| {
                    logical::timestamp(out, millis, NANOS_PER_MILLI, nanos)
                })?;
            }
            (&Op::Counted(logical), _, Some(count)) => {
                tag.delimited(out, |out| logical::counted(out, logical, count))?;
            }
            (&Op::Rescaled(scale), Value::Decimal(decimal), _) => {
                self.decimal(
                    out,
                    &decimal
                        .rescale(scale)
                        .ok_or_else(|| too_fine(decimal, scale))?,
                );
            }
            (Op::Integer(to), &Value::UInt64(number), _) if to.scalar.is_unsigned_64() => {
                self.bits(out, to.scalar, number.cast_signed());
            }
            (Op::Integer(to), Value::Decimal(decimal), _) => {
                let whole = decimal.rescale(0).and_then(|whole| whole.unscaled());
                let number = whole.and_then(|whole| u64::try_from(whole).ok());
                let number = number.ok_or_else(|| out_of_range(to, decimal))?;
                self.bits(out, to.scalar, number.cast_signed());
            }
            (_, Value::UInt64(_), _) => {
                return self.write_leaf(&allowed.narrow(self.kind, value)?, allowed, out);
            }
            (Op::Int64, _, Some(number)) => self.varint(out, number),
            (Op::Constant(to), _, Some(number)) => self.varint(out, to.check(number)?),
            (&Op::Converted(to), ..) => self.convert(out, to, value)?,
            _ => return Err(Error::mismatch(self.kind, value)),
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn decimal(&self, out: &mut Vec<u8>, decimal: &Decimal) {
        let open = self.tag.open(out);
        logical::decimal(out, decimal);
        open.close(out);
    }

    #[inline(always)]
    fn integer(&self, out: &mut Vec<u8>, to: &Integer, value: i64) -> Result<()> {
        if !to.range.contains(&value) {
            return Err(out_of_range(to, &value));
        }
        self.bits(out, to.scalar, value);
        Ok(())
    }

    #[inline(always)]
    fn bits(&self, out: &mut Vec<u8>, to: Scalar, value: i64) {
        match to {
            // Zigzag encoding. For a value in the range of 32 bits, the 64-bit form is the same.
            Scalar::Sint32 | Scalar::Sint64 => self.varint(out, value << 1 ^ value >> 63),
            Scalar::Fixed32 | Scalar::Sfixed32 => self.fixed(out, (value as i32).to_le_bytes()),
            Scalar::Fixed64 | Scalar::Sfixed64 => self.fixed(out, value.to_le_bytes()),
            _ => self.varint(out, value),
        }
    }

    #[cold]
    fn convert(&self, out: &mut Vec<u8>, to: Scalar, value: &Value) -> Result<()> {
        match *value {
            Value::Bytes(ref bytes) => self.bytes(out, utf8(bytes)?.as_bytes()),
            Value::Float32(float) => self.fixed(out, f64::from(float).to_le_bytes()),
            Value::Float64(double) if f64::from(double as f32) == double || double.is_nan() => {
                self.fixed(out, (double as f32).to_le_bytes());
            }
            _ => return Err(Error::data(format!("the value would change as a `{to}`"))),
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn varint(&self, out: &mut Vec<u8>, value: i64) {
        if value != 0 || self.keeps_zero {
            self.tag.varint(out, value.cast_unsigned());
        }
    }

    /// Leaves a zero out by comparing bits, so that `-0.0` is written.
    #[inline(always)]
    pub(super) fn fixed<const N: usize>(&self, out: &mut Vec<u8>, bytes: [u8; N]) {
        if bytes != [0; N] || self.keeps_zero {
            self.tag.fixed(out, bytes);
        }
    }

    #[inline(always)]
    pub(super) fn bytes(&self, out: &mut Vec<u8>, bytes: &[u8]) {
        if !bytes.is_empty() || self.keeps_zero {
            self.tag.bytes(out, bytes);
        }
    }
}

impl Symbols {
    /// The number in a symbol such as `UNKNOWN_ENUM_VALUE_Metal_77`, unless the enum has a constant
    /// with that number.
    #[cold]
    fn unknown(&self, symbol: &str) -> Result<i32> {
        let digits = self
            .unknown_prefix
            .as_ref()
            .and_then(|prefix| symbol.strip_prefix(prefix));
        // Only the spelling that reading produces counts, and not `+77` or `077`.
        let number =
            digits.and_then(|it| it.parse().ok().filter(|own: &i32| own.to_string() == it));
        let is_free = |number: &i32| self.numbers.values().all(|known| known != number);
        number.filter(is_free).ok_or_else(|| no_constant(&symbol))
    }
}

impl Constants {
    fn check(&self, value: i64) -> Result<i64> {
        let is_held = |number: &i32| self.only.as_ref().is_none_or(|only| only.contains(number));
        let number = i32::try_from(value)
            .ok()
            .filter(is_held)
            .ok_or_else(|| no_constant(&value))?;
        if self.moved.contains(&number) {
            let problem = "the number's symbol has another number in the schema's enum";
            let remedy = "give the enum as a string, by reading it without `int.for.enums`";
            return Err(Loss::SCHEMA
                .refusal(problem, Some(remedy))
                .with_content(value.to_string()));
        }
        Ok(value)
    }
}

fn integer_of(value: &Value) -> Option<i64> {
    match *value {
        Value::Int8(number) => Some(number.into()),
        Value::Int16(number) => Some(number.into()),
        Value::Int32(number) => Some(number.into()),
        Value::Int64(number) => Some(number),
        _ => None,
    }
}

#[cold]
fn out_of_range(to: &Integer, value: &dyn Display) -> Error {
    let (scalar, min) = (to.scalar, to.range.start());
    let max = if scalar.is_unsigned_64() {
        u64::MAX
    } else {
        to.range.end().cast_unsigned()
    };
    let problem = format!("the integer is out of range: this `{scalar}` holds {min} to {max}");
    let error = if to.may_be_bits {
        Loss::RANGE.refusal(problem, None)
    } else {
        Error::data(problem)
    };
    error.with_content(value.to_string())
}

#[cold]
fn too_fine(decimal: &Decimal, scale: i32) -> Error {
    let problem = format!("the Decimal has more digits than its field's option `scale`, {scale}");
    let remedy = "register a schema with a larger scale";
    Loss::SCHEMA
        .refusal(problem, Some(remedy))
        .with_content(decimal.to_string())
}

#[cold]
fn no_constant(found: &dyn Display) -> Error {
    Error::data("the value is none of the enum's constants").with_content(found.to_string())
}

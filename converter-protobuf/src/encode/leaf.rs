//! Writes the values that hold no others.

use converter_core::internal::text::utf8;
use converter_core::internal::{Kind, mismatch};
use converter_core::{Error, Result, Value};

use super::logical;
use super::plan::{Integer, Op, Slot};
use crate::schema::Scalar;

impl Slot {
    pub(super) fn write_leaf(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        let tag = self.tag;
        match (&self.op, value) {
            (Op::Decimal, Value::Decimal(decimal)) => tag.delimited(out, |out| {
                logical::decimal(out, decimal);
                Ok(())
            })?,
            (Op::Date, &Value::Date(days)) => tag.delimited(out, |out| logical::date(out, days))?,
            (Op::Time, &Value::Time(time)) => tag.delimited(out, |out| logical::time(out, time))?,
            (Op::Timestamp, &Value::Timestamp(millis)) => {
                tag.delimited(out, |out| logical::timestamp(out, millis))?;
            }
            (Op::Refuse(error), _) => return Err(error.clone()),
            _ if Kind::of_value(value) != Some(self.kind) => {
                return Err(mismatch(self.kind, value));
            }
            (Op::Integer(to), &Value::Int8(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int16(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int32(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int64(value)) => self.integer(out, to, value)?,
            (Op::Symbol(numbers), Value::String(symbol)) => {
                let number = numbers.get(symbol).ok_or_else(|| no_constant(symbol))?;
                self.varint(out, (*number).into());
            }
            (Op::Constant(numbers), &Value::Int32(number)) => {
                numbers.get(&number).ok_or_else(|| no_constant(&number))?;
                self.varint(out, number.into());
            }
            (&Op::Converted(to), _) => self.convert(out, to, value)?,
            _ => return Err(mismatch(self.kind, value)),
        }
        Ok(())
    }

    #[inline(always)]
    fn integer(&self, out: &mut Vec<u8>, to: &Integer, value: i64) -> Result<()> {
        if !to.range.contains(&value) {
            return Err(out_of_range(to, value));
        }
        match to.scalar {
            Scalar::Sint32 | Scalar::Sint64 => self.varint(out, value << 1 ^ value >> 63),
            Scalar::Fixed32 | Scalar::Sfixed32 => self.fixed(out, (value as i32).to_le_bytes()),
            Scalar::Fixed64 | Scalar::Sfixed64 => self.fixed(out, value.to_le_bytes()),
            _ => self.varint(out, value),
        }
        Ok(())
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

    /// Goes by the bits, so that `-0.0` is no zero.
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

#[cold]
fn out_of_range(to: &Integer, value: i64) -> Error {
    let (scalar, min, max) = (to.scalar, to.range.start(), to.range.end());
    Error::data(format!("the integer is out of range: this `{scalar}` holds {min} to {max}"))
        .with_content(value.to_string())
}

#[cold]
fn no_constant(found: &dyn std::fmt::Display) -> Error {
    Error::data("the value is none of the enum's constants").with_content(found.to_string())
}

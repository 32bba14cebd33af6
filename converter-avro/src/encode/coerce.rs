//! Writing a value as a type other than its own, or as a `fixed`.

use converter_core::text::utf8;
use converter_core::{Error, Kind, Loss, Result, Value};

use crate::binary::{write_bytes, write_long, write_sign_extended};
use crate::mapping::{Conversion, Packed, check_unrounded};
use crate::schema::Shape;

#[derive(Debug)]
pub(super) struct Coercion {
    pub(super) target: Target,
    /// The scale that a Decimal must have.
    pub(super) scale: i32,
    pub(super) conversion: Option<Conversion>,
    pub(super) packed: Option<Packed>,
    pub(super) allowed: Loss,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Target {
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
}

impl Target {
    /// The target for `target`, if at least some values of `own` can be written as it.
    pub(super) fn between(own: &Shape, target: &Shape) -> Option<Self> {
        let is_number = matches!(own, Shape::Int | Shape::Long | Shape::Float | Shape::Double);
        let is_bytes = matches!(own, Shape::Bytes | Shape::Fixed(..));
        let is_text = matches!(own, Shape::String | Shape::Enum(..));
        Some(match target {
            Shape::Int if is_number => Self::Int,
            Shape::Long if is_number => Self::Long,
            Shape::Float if is_number => Self::Float,
            Shape::Double if is_number => Self::Double,
            Shape::Bytes if is_bytes || is_text => Self::Bytes,
            Shape::String if is_bytes || is_text => Self::String,
            Shape::Fixed(_, size) if is_bytes => Self::Fixed(*size),
            _ => return None,
        })
    }
}

impl Coercion {
    pub(super) fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        if let Value::Decimal(decimal) = value {
            decimal.check_scale(self.scale)?;
        }
        match (self.conversion, self.packed) {
            (Some(conversion), _) => self.as_target(&conversion.apply(value)?, out),
            (_, Some(packed)) => self.bytes(&packed.pack(value)?, false, out),
            _ => self.as_target(value, out),
        }
    }

    fn as_target(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        let narrowed = |kind, out| self.as_target(&self.allowed.narrow(kind, value)?, out);
        match *value {
            Value::Int8(number) => self.integer(number.into(), value, out),
            Value::Int16(number) => self.integer(number.into(), value, out),
            Value::Int32(number) | Value::Date(number) | Value::Time(number) => {
                self.integer(number.into(), value, out)
            }
            Value::Int64(number) | Value::Timestamp(number) => self.integer(number, value, out),
            Value::Float32(number) => self.float(number.into(), value, out),
            Value::Float64(number) => self.float(number, value, out),
            Value::String(ref text) => self.bytes(text.as_bytes(), false, out),
            Value::Bytes(ref bytes) => self.bytes(bytes, false, out),
            Value::Decimal(ref decimal) => decimal.with_be_bytes(|it| self.bytes(it, true, out)),
            Value::UInt64(_) => narrowed(Kind::Int64, out),
            Value::NanoTime(_) => narrowed(Kind::Time, out),
            Value::NanoTimestamp { .. } => narrowed(Kind::Timestamp, out),
            _ => Err(self.does_not_fit(value)),
        }
    }

    fn integer(&self, number: i64, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        match self.target {
            Target::Int if i32::try_from(number).is_ok() => write_long(out, number),
            Target::Long => write_long(out, number),
            Target::Float => {
                check_unrounded(number, (number as f32).into(), self.allowed)?;
                out.extend_from_slice(&(number as f32).to_le_bytes());
            }
            Target::Double => {
                check_unrounded(number, number as f64, self.allowed)?;
                out.extend_from_slice(&(number as f64).to_le_bytes());
            }
            _ => return Err(self.does_not_fit(value)),
        }
        Ok(())
    }

    fn float(&self, number: f64, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        match self.target {
            Target::Double => out.extend_from_slice(&number.to_le_bytes()),
            Target::Float if f64::from(number as f32) == number || number.is_nan() => {
                out.extend_from_slice(&(number as f32).to_le_bytes());
            }
            Target::Int | Target::Long if number.fract() == 0.0 => {
                // A cast straight to `i64` would saturate, and hide a number that is too large.
                let whole = i64::try_from(number as i128).map_err(|_| self.does_not_fit(value))?;
                return self.integer(whole, value, out);
            }
            _ => return Err(self.does_not_fit(value)),
        }
        Ok(())
    }

    fn bytes(&self, bytes: &[u8], is_number: bool, out: &mut Vec<u8>) -> Result<()> {
        match self.target {
            Target::String => write_bytes(out, utf8(bytes)?.as_bytes()),
            // Only a decimal can be padded: extending its sign keeps its value.
            Target::Fixed(size) if bytes.len() == size || is_number && bytes.len() < size => {
                write_sign_extended(out, bytes, size);
            }
            Target::Fixed(size) => {
                let found = bytes.len();
                return Err(Error::data(format!(
                    "expected a `fixed` of {size} bytes, found {found}"
                )));
            }
            _ => write_bytes(out, bytes),
        }
        Ok(())
    }

    #[cold]
    fn does_not_fit(&self, value: &Value) -> Error {
        let (target, found) = (
            format!("{:?}", self.target).to_lowercase(),
            value.describe(),
        );
        Error::data(format!(
            "the registered schema expects `{target}`, found {found} that does not fit"
        ))
        .with_content(format!("{value:?}"))
    }
}

//! Writing a value as a type other than its own, or as a `fixed`.

use converter_core::internal::text::utf8;
use converter_core::internal::{check_scale, describe};
use converter_core::{Error, Result, Value};

use crate::binary::{write_bytes, write_long, write_sign_extended};
use crate::schema::Shape;

#[derive(Debug)]
pub(super) struct Coercion {
    target: Target,
    /// The scale that a Decimal must have.
    scale: i32,
}

#[derive(Clone, Copy, Debug)]
enum Target {
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
}

impl Coercion {
    /// The way from one type to the other, if any value of the first can fit the second.
    pub(super) fn between(own: &Shape, target: &Shape, scale: i32) -> Option<Self> {
        let is_number = matches!(own, Shape::Int | Shape::Long | Shape::Float | Shape::Double);
        let is_bytes = matches!(own, Shape::Bytes | Shape::Fixed(..));
        let is_text = matches!(own, Shape::String | Shape::Enum(..));
        let target = match target {
            Shape::Int if is_number => Target::Int,
            Shape::Long if is_number => Target::Long,
            Shape::Float if is_number => Target::Float,
            Shape::Double if is_number => Target::Double,
            Shape::Bytes if is_bytes || is_text => Target::Bytes,
            Shape::String if is_bytes || is_text => Target::String,
            Shape::Fixed(_, size) if is_bytes => Target::Fixed(*size),
            _ => return None,
        };
        Some(Self { target, scale })
    }

    pub(super) fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        let fitted = match *value {
            Value::Int8(number) => self.integer(number.into(), out),
            Value::Int16(number) => self.integer(number.into(), out),
            Value::Int32(number) | Value::Date(number) | Value::Time(number) => {
                self.integer(number.into(), out)
            }
            Value::Int64(number) | Value::Timestamp(number) => self.integer(number, out),
            Value::Float32(number) => self.float(number.into(), out),
            Value::Float64(number) => self.float(number, out),
            Value::String(ref text) => return self.bytes(text.as_bytes(), false, out),
            Value::Bytes(ref bytes) => return self.bytes(bytes, false, out),
            Value::Decimal(ref decimal) => {
                check_scale(decimal, self.scale)?;
                return decimal.with_be_bytes(|bytes| self.bytes(bytes, true, out));
            }
            _ => None,
        };
        fitted.ok_or_else(|| self.does_not_fit(value))
    }

    /// The specification's promotions to a float may round.
    fn integer(&self, number: i64, out: &mut Vec<u8>) -> Option<()> {
        match self.target {
            Target::Int => write_long(out, i32::try_from(number).ok()?.into()),
            Target::Long => write_long(out, number),
            Target::Float => out.extend_from_slice(&(number as f32).to_le_bytes()),
            Target::Double => out.extend_from_slice(&(number as f64).to_le_bytes()),
            _ => return None,
        }
        Some(())
    }

    fn float(&self, number: f64, out: &mut Vec<u8>) -> Option<()> {
        match self.target {
            Target::Double => out.extend_from_slice(&number.to_le_bytes()),
            Target::Float if f64::from(number as f32) == number || number.is_nan() => {
                out.extend_from_slice(&(number as f32).to_le_bytes());
            }
            Target::Int | Target::Long if number.fract() == 0.0 => {
                return self.integer(i64::try_from(number as i128).ok()?, out);
            }
            _ => return None,
        }
        Some(())
    }

    fn bytes(&self, bytes: &[u8], is_number: bool, out: &mut Vec<u8>) -> Result<()> {
        match self.target {
            Target::String => write_bytes(out, utf8(bytes)?.as_bytes()),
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
        let (target, found) = (format!("{:?}", self.target).to_lowercase(), describe(value));
        Error::data(format!(
            "the registered schema expects `{target}`, found {found} that does not fit"
        ))
        .with_content(format!("{value:?}"))
    }
}

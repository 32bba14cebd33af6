//! The values of integers and exact numbers.

use converter_core::data_transfer::DecimalMode;
use converter_core::{Decimal, Error, Loss, Result, Type, Value};

use super::codec::Codec;
use crate::Cell;
use crate::text::round_half_up;
use crate::types::{Dialect, SqlType};

pub(super) const KEEP_NAN: &str = "`decimal.handling.mode=string` keeps them";

impl Codec<'_> {
    /// YDB's `DyNumber` ignores the setting.
    pub(super) fn decimal_mode(self) -> DecimalMode {
        match (self.dialect, self.sql_type) {
            (Dialect::Ydb, SqlType::VariableDecimal) => DecimalMode::Precise,
            _ => self.modes.decimal,
        }
    }

    #[inline]
    pub(super) fn integer(self, cell: &Cell<'_>) -> Result<Value> {
        let number = match *cell {
            Cell::Integer(number) => i128::from(number),
            Cell::Unsigned(number) => i128::from(number),
            _ => return Err(self.mismatch(cell)),
        };
        let (width, min, max) = match *self.sql_type {
            SqlType::Integer { width, min, max } => (width, min.into(), max.into()),
            SqlType::Year => (Type::Int32, 0, 9999),
            _ => (Type::Int64, 0, u64::MAX.into()),
        };
        if !(min..=max).contains(&number) {
            let problem = format!("expected an integer from {min} to {max}, found another");
            return Err(Error::data(problem).with_content(number.to_string()));
        }
        // The range was checked above, so only the last cast can wrap.
        Ok(match width {
            Type::Int8 => Value::Int8(number as i8),
            Type::Int16 => Value::Int16(number as i16),
            Type::Int32 => Value::Int32(number as i32),
            _ if self.is_unsigned_a_decimal() && *self.sql_type == SqlType::Unsigned64 => {
                Decimal::new(number, 0).into()
            }
            _ if number > i64::MAX.into() && !self.modes.wraps_unsigned => {
                Value::UInt64(number as u64)
            }
            // Debezium wraps `bigint unsigned` from 2^63 to a negative number.
            _ => Value::Int64(number as i64),
        })
    }

    #[inline]
    pub(super) fn decimal(self, cell: &Cell<'_>) -> Result<Value> {
        match *cell {
            Cell::Decimal(ref number) => self.finite(number),
            Cell::Integer(number) => self.finite(&number.into()),
            Cell::Unsigned(number) => self.finite(&Decimal::new(number.into(), 0)),
            Cell::Float64(float) if !float.is_finite() => Ok(match self.decimal_mode() {
                DecimalMode::Double => float.into(),
                // These are Debezium's own spellings, and not the database's.
                DecimalMode::String if float.is_nan() => "NAN".into(),
                DecimalMode::String if float > 0.0 => "POSITIVE_INFINITY".into(),
                DecimalMode::String => "NEGATIVE_INFINITY".into(),
                _ => {
                    self.check_loss(
                        Loss::RANGE,
                        "a Decimal holds neither NaN nor an infinity",
                        Some(KEEP_NAN),
                    )?;
                    Value::Null
                }
            }),
            _ => Err(self.mismatch(cell)),
        }
    }

    #[inline]
    fn finite(self, number: &Decimal) -> Result<Value> {
        let mode = self.decimal_mode();
        let fitted = match *self.sql_type {
            SqlType::Decimal { precision, scale } => {
                let scaled = if number.scale() == scale {
                    Some(number.clone())
                } else {
                    number.rescale(scale)
                };
                // A number is padded to the column's scale, but never rounded to it.
                scaled.filter(|scaled| scaled.precision() <= precision as usize)
            }
            SqlType::Money if mode == DecimalMode::Precise => {
                let exact = number.rescale(self.modes.money_scale);
                if exact.is_none() {
                    let problem = "the amount has more digits after its point than are written";
                    self.check_loss(
                        Loss::PRECISION,
                        problem,
                        Some("raise `money.fraction.digits`"),
                    )?;
                }
                exact.or_else(|| round_half_up(number, self.modes.money_scale))
            }
            SqlType::VariableDecimal if mode == DecimalMode::Precise => {
                return variable_scale(number).ok_or_else(|| too_many_digits(number));
            }
            _ => Some(number.clone()),
        };
        let fitted = fitted.ok_or_else(|| too_many_digits(number))?;
        Ok(match mode {
            DecimalMode::Double => fitted.to_f64().into(),
            DecimalMode::String => fitted.plain().to_string().into(),
            _ => fitted.into(),
        })
    }
}

/// The number without its last zeros, but not below scale 0.
fn variable_scale(number: &Decimal) -> Option<Value> {
    let mut shortest = number.rescale(number.scale().max(0))?;
    // The step is halved whenever it would drop a digit, so a long run of zeros takes few
    // divisions.
    let mut step = shortest.scale();
    while step > 0 {
        match shortest.rescale(shortest.scale() - step) {
            Some(shorter) => (step, shortest) = (step.min(shorter.scale()), shorter),
            None => step /= 2,
        }
    }
    Some(Value::Struct(vec![
        shortest.scale().into(),
        shortest.to_be_bytes().into(),
    ]))
}

#[cold]
fn too_many_digits(number: &Decimal) -> Error {
    Error::data("the number has more digits than the column's type")
        .with_content(number.to_string())
}

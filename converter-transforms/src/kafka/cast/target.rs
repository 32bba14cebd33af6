//! Casting one value.
//!
//! Each cast works out Java's result, and whether that is the value which it was given.

use std::fmt::Display;

use converter_core::java_text::{self, Notation};
use converter_core::{
    DataRef, Decimal, Error, Kind, LogicalType, Loss, Result, SchemaBuilder, SchemaRef, Type, Value,
};

use crate::editor::Edit;
use crate::exact::{integer_part, is_double, is_single};
use crate::java::number::{float_numeral, wrapped_integer};

const TRUE_WORDS: [&str; 6] = ["true", "t", "yes", "y", "on", "1"];
const FALSE_WORDS: [&str; 6] = ["false", "f", "no", "n", "off", "0"];

/// A cast to one of the [`TARGETS`](super::TARGETS).
#[derive(Debug)]
pub(super) struct CastTo {
    pub(super) target: Type,
    pub(super) allowed: Loss,
}

/// Java's result, and whether it is the same number but for a fraction that an integer drops.
type Outcome = (Value, bool);

impl Edit for CastTo {
    fn value(&self, value: Value, _: Option<LogicalType>) -> Result<Value> {
        match (value, self.target) {
            (value @ (Value::Array(_) | Value::Map(_) | Value::Struct(_)), _) => {
                Err(self.impossible(&value))
            }
            (text @ Value::String(_), Type::String) => Ok(text),
            // Java's Cast prints with `Values.convertToString`, as SimpleHeaderConverter does.
            (value, Type::String) => {
                java_text::to_string(DataRef::new(None, &value), Notation::Header, self.allowed)
                    .map(Value::from)
            }
            (Value::String(text), Type::Boolean) => self.boolean(&text).map(Value::from),
            (Value::String(text), _) => self.checked(self.of_text(&text)?, text),
            (Value::Boolean(value), _) => self.integer(value),
            (Value::Int8(number), _) => self.integer(number),
            (Value::Int16(number), _) => self.integer(number),
            (Value::Int32(number) | Value::Date(number) | Value::Time(number), _) => {
                self.integer(number)
            }
            (Value::Int64(number) | Value::Timestamp(number), _) => self.integer(number),
            (Value::UInt64(number), _) => {
                self.checked(self.of_decimal(&Decimal::new(number.into(), 0))?, number)
            }
            (Value::Float32(number), _) => self.checked(self.of_float(number.into()), number),
            (Value::Float64(number), _) => self.checked(self.of_float(number), number),
            (Value::Decimal(number), _) => self.checked(self.of_decimal(&number)?, number),
            (fine @ Value::NanoTime(_), _) => {
                self.value(self.allowed.narrow(Kind::Time, &fine)?, None)
            }
            (fine @ Value::NanoTimestamp { .. }, _) => {
                self.value(self.allowed.narrow(Kind::Timestamp, &fine)?, None)
            }
            (other, _) => Err(self.impossible(&other)),
        }
    }

    fn schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        self.bare_schema(schema).map(Some)
    }

    /// Keeps the labels, unless they would make the new value pass for a Date or its kin.
    fn whole_schema(&self, schema: SchemaRef<'_>) -> Result<Option<SchemaBuilder>> {
        let mut target = self.bare_schema(schema)?;
        if !matches!(
            Kind::of(schema),
            Kind::Decimal | Kind::Date | Kind::Time | Kind::Timestamp
        ) {
            target = schema.name().into_iter().fold(target, SchemaBuilder::name);
            target = schema.doc().into_iter().fold(target, SchemaBuilder::doc);
            target = schema
                .parameters()
                .fold(target.version(schema.version()), |target, (name, value)| {
                    target.parameter(name, value)
                });
        }
        Ok(Some(target))
    }
}

impl CastTo {
    /// A default that the cast would change is left out, since it must not refuse every record.
    fn bare_schema(&self, schema: SchemaRef<'_>) -> Result<SchemaBuilder> {
        let mut target = SchemaBuilder::new(self.target).optional_if(schema.is_optional());
        if let Some(default) = schema.default_value() {
            let as_in_java = Self {
                allowed: Loss::ALL,
                ..*self
            };
            // A default that not even Java can cast is an error here too.
            as_in_java
                .value(default.clone(), None)
                .map_err(|it| it.context("in the default"))?;
            target = target.default_value(self.value(default.clone(), None).ok());
        }
        Ok(target)
    }

    #[inline]
    fn integer(&self, number: impl Into<i64>) -> Result<Value> {
        let number = number.into();
        self.checked(self.of_integer(number), number)
    }

    #[inline]
    fn of_integer(&self, number: i64) -> Outcome {
        // The comparison has 128 bits, since 2^63 would saturate back to `i64::MAX` and pass.
        let is_number = |float: f64| float as i128 == number.into();
        match self.target {
            Type::Int8 => (Value::Int8(number as i8), i8::try_from(number).is_ok()),
            Type::Int16 => (Value::Int16(number as i16), i16::try_from(number).is_ok()),
            Type::Int32 => (Value::Int32(number as i32), i32::try_from(number).is_ok()),
            Type::Float32 => (
                Value::Float32(number as f32),
                is_number((number as f32).into()),
            ),
            Type::Float64 => (Value::Float64(number as f64), is_number(number as f64)),
            Type::Boolean => (Value::Boolean(number != 0), matches!(number, 0 | 1)),
            _ => (Value::Int64(number), true),
        }
    }

    fn of_float(&self, number: f64) -> Outcome {
        // `i64::MAX` is no double, so the range ends just before 2^63.
        let int64s = i64::MIN as f64..-(i64::MIN as f64);
        match self.target {
            Type::Float32 => (
                Value::Float32(number as f32),
                is_single(number, number as f32),
            ),
            Type::Float64 => (Value::Float64(number), true),
            Type::Int64 => (Value::Int64(number as i64), int64s.contains(&number)),
            Type::Boolean => (
                Value::Boolean(number as i32 != 0),
                number == 0.0 || number == 1.0,
            ),
            // Java saturates to an int32, and wraps from there.
            _ => {
                let (cast, fits) = self.of_integer((number as i32).into());
                (cast, fits && f64::from(number as i32) == number.trunc())
            }
        }
    }

    fn of_decimal(&self, number: &Decimal) -> Result<Outcome> {
        if matches!(self.target, Type::Float32 | Type::Float64) {
            return self.of_text(&number.to_string());
        }
        let whole = integer_part(number);
        let (cast, fits) = self.of_integer(whole.unwrap_or_else(|| wrapped_integer(number)));
        let may_be_cut = || self.target != Type::Boolean || number.rescale(0).is_some();
        Ok((cast, fits && whole.is_some() && may_be_cut()))
    }

    fn of_text(&self, text: &str) -> Result<Outcome> {
        let outcome = match self.target {
            Type::Float32 | Type::Float64 => float_numeral(text).and_then(|it| self.of_numeral(it)),
            _ => text
                .parse()
                .ok()
                .map(|number| self.of_integer(number))
                .filter(|(_, fits)| *fits),
        };
        outcome.ok_or_else(|| {
            Error::data(format!(
                "expected a number that fits {}, found other text",
                self.target
            ))
            .with_content(text)
        })
    }

    fn of_numeral(&self, numeral: &str) -> Option<Outcome> {
        let wide: f64 = numeral.parse().ok()?;
        let is_word = numeral.ends_with(char::is_alphabetic);
        let is_same = is_word || numeral.parse().is_ok_and(|number| is_double(&number, wide));
        if self.target == Type::Float64 {
            return Some((wide.into(), is_same));
        }
        // Narrowing `wide` would round twice, and could differ from Java in the last bit.
        let narrow: f32 = numeral.parse().ok()?;
        Some((narrow.into(), is_same && is_single(wide, narrow)))
    }

    fn boolean(&self, text: &str) -> Result<bool> {
        if self.allowed.contains(Loss::GUESS) {
            // Java's `Boolean.parseBoolean` reads any other text as false, even `yes` and `1`.
            return Ok(text.eq_ignore_ascii_case("true"));
        }
        let is_among =
            |words: [&str; 6]| words.iter().any(|it| it.eq_ignore_ascii_case(text.trim()));
        let is_true = is_among(TRUE_WORDS);
        if is_true || is_among(FALSE_WORDS) {
            return Ok(is_true);
        }
        let message = "expected a word such as `true`, `no`, `Y` or `0`, found other text";
        Err(Loss::GUESS.refusal(message, None).with_content(text))
    }

    #[inline]
    fn checked(&self, (cast, is_same): Outcome, original: impl Display) -> Result<Value> {
        if is_same {
            Ok(cast)
        } else {
            self.changed(cast, &original)
        }
    }

    #[cold]
    fn changed(&self, cast: Value, original: &dyn Display) -> Result<Value> {
        let target = self.target;
        let (kind, message) = match DataRef::new(None, &cast).as_f64() {
            Ok(float) if float.is_finite() => (
                Loss::PRECISION,
                format!("the number has more digits than {target} holds"),
            ),
            _ if target == Type::Boolean => (
                Loss::RANGE,
                "only the numbers 0 and 1 stand for a boolean".to_owned(),
            ),
            _ => (
                Loss::RANGE,
                format!("the number is outside the range of {target}"),
            ),
        };
        if self.allowed.contains(kind) {
            return Ok(cast);
        }
        let remedy = "cast it to a wider type, or to a string";
        Err(kind
            .refusal(message, Some(remedy))
            .with_content(original.to_string()))
    }

    #[cold]
    fn impossible(&self, value: &Value) -> Error {
        Error::data(format!(
            "cannot cast {} to {}",
            value.describe(),
            self.target
        ))
        .with_help("bytes can be cast to a string only; arrays, maps and structs not at all")
    }
}

//! Values without parts, fitted to the type that asks for them.

use std::any::type_name;

use serde::de::{Error as _, Unexpected, Visitor};

use super::Reader;
use super::target::{Form, Target, spell_for_rust_decimal};
use crate::data::Temporal;
use crate::float::{Float, JavaFloat, narrow};
use crate::java_text::{self, Notation};
use crate::text::base64;
use crate::typed::decimal_of;
use crate::typed::failure::{Failure, Outcome};
use crate::{Decimal, Error, Kind, Limits, LogicalType, Loss, Result, SchemaRef, Value};

pub(super) fn visit_text<'a, V: Visitor<'a>>(text: String, visitor: V) -> Outcome<V::Value> {
    visitor.visit_string(text).map_err(Failure::by::<V::Value>)
}

/// Visits a decimal as text, within the default limits on its digits.
pub(super) fn visit_decimal<'a, V: Visitor<'a>>(number: &Decimal, visitor: V) -> Outcome<V::Value> {
    Limits::default().check_decimal_digits(number.precision(), number.scale().into())?;
    visit_text(decimal_text(number), visitor)
}

/// A decimal's digits, with an exponent only if they would otherwise be padded with many zeros.
pub(crate) fn decimal_text(number: &Decimal) -> String {
    const MOST_ZEROS: i64 = 100;
    let plain_scales = -MOST_ZEROS..=number.precision() as i64 + MOST_ZEROS;
    match plain_scales.contains(&number.scale().into()) {
        true => number.plain().to_string(),
        false => number.to_string(),
    }
}

/// A number that JSON spelled, for a type that takes any: as a number if one of serde's holds it.
pub(super) fn visit_json_number<'a, V: Visitor<'a>>(
    number: &Decimal,
    visitor: V,
) -> Outcome<V::Value> {
    if type_name::<V::Value>() == type_name::<Decimal>() {
        return visit_decimal(number, visitor);
    }
    let integer = number.unscaled().filter(|_| number.scale() == 0);
    let float = match integer.map(|it| (i64::try_from(it), u64::try_from(it))) {
        Some((Ok(integer), _)) => return visitor.visit_i64(integer),
        Some((_, Ok(integer))) => return visitor.visit_u64(integer),
        // An integer beyond 64 bits becomes a double only if the double's shortest digits spell it.
        Some(_) => number.to_exact_f64(),
        None => number.to_held_f64(),
    };
    match float {
        Some(float) => visitor.visit_f64(float),
        None => visit_decimal(number, visitor),
    }
}

/// `serde_json::Value` would turn a float that is not finite into null, and a float32's `0.1` into
/// a double with other digits.
pub(super) fn visit_json_float<'a, V: Visitor<'a>, F: Float>(
    float: F,
    visitor: V,
) -> Outcome<V::Value> {
    match float.into() {
        wide if !wide.is_finite() => visitor.visit_string(JavaFloat(wide).to_string()),
        wide if size_of::<F>() < size_of::<f64>() && F::NORMAL.contains(&wide.abs()) => {
            visitor.visit_f64(Decimal::from_float(float).map_or(wide, |digits| digits.to_f64()))
        }
        wide => visitor.visit_f64(wide),
    }
}

impl<'a> Reader<'a> {
    /// The value for a type that takes any.
    pub(super) fn visit_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match (self.data.value(), self.data.schema()) {
            // Plain JSON gives a Decimal only for a number that is longer than most.
            (Value::Decimal(number), None)
                if number.precision() > f64::DIGITS as usize
                    && Target::of::<V::Value>() != Target::RustDecimal =>
            {
                visit_json_number(number, visitor)
            }
            _ => self.visit(visitor),
        }
    }

    pub(super) fn visit_scalar<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        if let Some(temporal) = Temporal::of_number(self.data.schema(), self.data.value()) {
            return visit_text(temporal.to_string(), visitor);
        }
        // `serde_json::Value` has no bytes.
        let is_json = Target::of::<V::Value>() == Target::Json;
        match *self.data.value() {
            Value::Null => visitor.visit_unit(),
            Value::Boolean(value) => visitor.visit_bool(value),
            Value::String(ref text) => visitor.visit_borrowed_str(text),
            Value::Bytes(ref bytes) if is_json => visitor.visit_string(base64::encode(bytes)),
            Value::Bytes(ref bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Float32(float) if is_json => visit_json_float(float, visitor),
            Value::Float64(float) if is_json => visit_json_float(float, visitor),
            Value::Float32(float) => visitor.visit_f32(float),
            Value::Float64(float) => visitor.visit_f64(float),
            Value::UInt64(integer) => visitor.visit_u64(integer),
            _ => visitor.visit_i64(self.data.as_i64()?),
        }
        .map_err(Failure::by::<V::Value>)
    }

    pub(super) fn visit_boolean<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.key_text().and_then(|text| text.parse().ok()) {
            Some(value) => visitor.visit_bool(value),
            None => self.visit(visitor),
        }
    }

    /// Visits an integer. A date or a time gives the count that is stored.
    #[inline]
    pub(super) fn visit_integer<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match *self.data.value() {
            Value::Int8(integer) => visitor.visit_i8(integer),
            Value::Int16(integer) => visitor.visit_i16(integer),
            Value::Int32(integer) | Value::Date(integer) | Value::Time(integer) => {
                visitor.visit_i32(integer)
            }
            Value::Int64(integer) | Value::Timestamp(integer) => visitor.visit_i64(integer),
            // The stored count would be in another unit than that of the field's other values.
            Value::NanoTime(_) => Err(Error::mismatch(Kind::Time, self.data.value()).into()),
            Value::NanoTimestamp { .. } => {
                Err(Error::mismatch(Kind::Timestamp, self.data.value()).into())
            }
            _ => self.visit_whole_number(visitor),
        }
    }

    fn visit_whole_number<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let Some(number) = self.number().transpose()? else {
            return self.visit(visitor);
        };
        let integer = number
            .to_integer()
            .ok_or_else(|| would_lose::<V::Value>(&number))?;
        // Not every visitor takes an `i128`, so the narrower calls come first.
        match (i64::try_from(integer), u64::try_from(integer)) {
            (Ok(integer), _) => visitor.visit_i64(integer),
            (_, Ok(integer)) => visitor.visit_u64(integer),
            _ => visitor.visit_i128(integer),
        }
    }

    pub(super) fn visit_f32<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let Some(wide) = self.float::<V::Value>()? else {
            return self.visit(visitor);
        };
        visitor.visit_f32(narrow(wide).ok_or_else(|| would_lose::<f32>(JavaFloat(wide)))?)
    }

    pub(super) fn visit_f64<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.float::<V::Value>()? {
            Some(float) => visitor.visit_f64(float),
            None => self.visit(visitor),
        }
    }

    pub(super) fn visit_string<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        use Value::*;
        let is_bare = || self.temporal().is_none();
        match self.data.value() {
            Boolean(_) | Int8(_) | Int16(_) | Int32(_) | Int64(_) | UInt64(_) | Float32(_)
            | Float64(_)
                if self.is_key && is_bare() =>
            {
                visit_text(
                    java_text::to_string(self.data, Notation::Header, Loss::NONE)?,
                    visitor,
                )
            }
            _ => self.visit(visitor),
        }
    }

    pub(super) fn visit_bytes<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match (self.data.schema(), self.data.value()) {
            (None, Value::String(text)) => visitor.visit_byte_buf(base64::decode(text.as_bytes())?),
            _ => self.visit(visitor),
        }
    }

    pub(crate) fn visit_rust_decimal<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let number = match self.data.value() {
            Value::String(text) => text.parse(),
            Value::Null => return visitor.visit_unit(),
            other => self.number().unwrap_or_else(|| {
                Err(Error::data(format!(
                    "expected a finite number, found {}",
                    other.describe()
                )))
            }),
        };
        visit_text(spell_for_rust_decimal(&number?)?, visitor)
    }

    pub(crate) fn visit_temporal<V: Visitor<'a>>(
        self,
        form: Form,
        visitor: V,
    ) -> Outcome<V::Value> {
        let Some(temporal) = self.temporal() else {
            return match self.data.value() {
                Value::Int32(_) | Value::Int64(_) => Err(no_unit::<V::Value>().into()),
                Value::Null | Value::String(_) => self.visit_scalar(visitor),
                other => Err(Failure::invalid_type(
                    Unexpected::Other(other.describe()),
                    &visitor,
                )),
            };
        };
        if let Value::String(text) = self.data.value()
            && keeps_own_zone(text, self.data.schema(), temporal, form)
        {
            return self.visit_scalar(visitor);
        }
        let text = form
            .spell(temporal)
            .ok_or_else(|| temporal.unfit_for(type_name::<V::Value>()));
        visit_text(text?, visitor)
    }

    fn key_text(self) -> Option<&'a str> {
        match self.data.value() {
            Value::String(text) if self.is_key => Some(text),
            _ => None,
        }
    }

    /// Any finite number, exactly. A float is its shortest digits.
    fn number(self) -> Option<Result<Decimal>> {
        let number = match *self.data.value() {
            Value::Int8(_) | Value::Int16(_) | Value::Int32(_) | Value::Int64(_) => {
                return Some(self.data.as_i64().map(Decimal::from));
            }
            Value::UInt64(integer) => Some(Decimal::new(integer.into(), 0)),
            Value::Float32(float) => Decimal::from_float(float),
            Value::Float64(float) => Decimal::from_float(float),
            Value::String(_) => self.key_text()?.parse().ok(),
            _ => return decimal_of(self.data),
        };
        number.map(Ok)
    }

    /// The float that prints as this number, for a `T` that asks for one.
    fn float<T>(self) -> Result<Option<f64>> {
        Ok(match self.data.value() {
            // `rust_decimal`'s feature `serde-float` asks for a float, but takes text too.
            _ if Target::of::<T>() == Target::RustDecimal => None,
            Value::Float32(_) | Value::Float64(_) => Some(self.data.as_f64()?),
            // JSON has no numbers for these three, so Java writes them as strings.
            Value::String(text) if matches!(&**text, "NaN" | "Infinity" | "-Infinity") => {
                text.parse().ok()
            }
            // A Decimal without a schema is a JSON number, which may be a double printed with 17
            // digits.
            Value::Decimal(number) if self.data.schema().is_none() => Some(
                number
                    .to_held_f64()
                    .ok_or_else(|| would_lose::<T>(number))?,
            ),
            _ => match self.number().transpose()? {
                Some(number) => Some(
                    number
                        .to_exact_f64()
                        .ok_or_else(|| would_lose::<T>(&number))?,
                ),
                None => None,
            },
        })
    }
}

/// Whether text is passed unchanged to a type with a zone. That keeps its offset or zone, or lets
/// the type refuse text of which nothing says that it is in UTC.
fn keeps_own_zone(
    text: &str,
    schema: Option<SchemaRef<'_>>,
    temporal: Temporal,
    form: Form,
) -> bool {
    let logical: Option<LogicalType> = schema.and_then(SchemaRef::logical_type);
    match (form, temporal) {
        (Form::Instant, Temporal::Instant(_)) => !text.ends_with(['Z', ']']),
        (Form::Zoned, Temporal::Instant(_)) => text.ends_with(']'),
        (Form::Instant | Form::Zoned, Temporal::Civil(_)) => logical.is_none(),
        _ => false,
    }
}

#[cold]
pub(super) fn would_lose<T>(number: impl std::fmt::Display) -> Error {
    Error::data(format!(
        "`{}` would lose digits of the number",
        type_name::<T>()
    ))
    .with_content(number.to_string())
}

#[cold]
fn no_unit<T>() -> Error {
    let name = type_name::<T>();
    Error::data(format!(
        "expected a time for `{name}`, found an integer whose schema names no unit"
    ))
    .with_help("read it as an integer, or use a format that keeps the names of schemas")
}

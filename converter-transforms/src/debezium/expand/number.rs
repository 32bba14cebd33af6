//! The type and the value of a payload's number.

use converter_core::infer::NUMERIC_DECIMAL;
use converter_core::{Decimal, Error, Limits, Loss, Result, SchemaBuilder, Type, Value};

use crate::exact::is_double;

/// An array's items share one scale, so one exponent must not make pages of each. It is a little
/// more than any float64 needs.
const MOST_SCALE: u32 = 400;

/// What holds some numbers.
#[derive(Clone, Copy)]
pub(super) struct NumberType {
    /// `None` for a Decimal.
    primitive: Option<Type>,
    /// The most digits after the point.
    scale: i32,
}

impl NumberType {
    /// Java's type, or a Decimal where that would round the number or there is none.
    pub(super) fn of(text: &str, allowed: Loss, limits: &Limits) -> Result<Self> {
        let java = primitive(text);
        let primitive = java.as_ref().map(|(primitive, _)| *primitive);
        if allowed.contains(Loss::PRECISION) || matches!(primitive, Some(Type::Int32 | Type::Int64))
        {
            return java
                .map(|_| Self {
                    primitive,
                    scale: 0,
                })
                .ok_or_else(too_long);
        }
        let exact = limits.decimal_from_str(text)?;
        if exact.scale().unsigned_abs() > MOST_SCALE {
            return Err(too_long());
        }
        let is_held = matches!(java, Some((_, Value::Float64(float))) if is_double(&exact, float));
        Ok(Self {
            primitive: primitive.filter(|_| is_held),
            scale: exact.scale().max(0),
        })
    }

    /// What holds the numbers of both. As in Java, two primitive types do not mix.
    pub(super) fn merged(self, other: Self) -> Option<Self> {
        let primitive = match self.primitive.zip(other.primitive) {
            Some((ours, theirs)) if ours != theirs => return None,
            both => both.map(|(ours, _)| ours),
        };
        Some(Self {
            primitive,
            scale: self.scale.max(other.scale),
        })
    }

    /// Appends text that only types of one schema share.
    pub(super) fn append_signature(self, out: &mut String) {
        match self.primitive {
            Some(primitive) => out.push(char::from(b'a' + primitive as u8)),
            None => out.extend(["#", itoa::Buffer::new().format(self.scale), ";"]),
        }
    }

    pub(super) fn schema(self) -> SchemaBuilder {
        let (name, value) = NUMERIC_DECIMAL;
        let decimal = || SchemaBuilder::decimal(self.scale).parameter(name, value);
        self.primitive.map_or_else(decimal, SchemaBuilder::new)
    }

    pub(super) fn value(self, text: &str, limits: &Limits) -> Result<Value> {
        let value = match self.primitive {
            Some(_) => primitive(text).map(|(_, value)| value),
            None => limits
                .decimal_from_str(text)?
                .rescale(self.scale)
                .map(Decimal::into),
        };
        value.ok_or_else(too_long)
    }
}

fn primitive(text: &str) -> Option<(Type, Value)> {
    if text.contains(['.', 'e', 'E']) {
        let float = text.parse().ok().filter(|float: &f64| float.is_finite());
        return float.map(|float| (Type::Float64, float.into()));
    }
    let narrow = text
        .parse()
        .map(|integer| (Type::Int32, Value::Int32(integer)));
    narrow
        .or_else(|_| {
            text.parse()
                .map(|integer| (Type::Int64, Value::Int64(integer)))
        })
        .ok()
}

fn too_long() -> Error {
    Error::data("a number fits neither an int64 nor a float64")
}

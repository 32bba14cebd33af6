//! Decimals through serde.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};
use serde::{Serialize, Serializer};

use crate::{DataRef, Decimal, Result, SchemaRef, Value};

/// Whether this is Debezium's `VariableScaleDecimal`. Protobuf keeps only the last part of its
/// name.
pub(super) fn has_variable_scale(schema: SchemaRef<'_>) -> bool {
    schema
        .name()
        .is_some_and(|name| name.ends_with("VariableScaleDecimal"))
        && schema
            .fields()
            .map(crate::Field::name)
            .eq(["scale", "value"])
}

/// The number, if the data is one of Connect's or Debezium's decimals.
pub(crate) fn decimal_of(data: DataRef<'_>) -> Option<Result<Decimal>> {
    match data.value() {
        Value::Decimal(decimal) => Some(Ok(decimal.clone())),
        Value::Struct(_) if has_variable_scale(data.schema()?) => {
            Some(data.variable_scale_decimal())
        }
        _ => None,
    }
}

/// As a string, which keeps every digit and the scale.
impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// From a string, an integer, or a float's shortest digits.
impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(DecimalVisitor)
    }
}

struct DecimalVisitor;

impl Visitor<'_> for DecimalVisitor {
    type Value = Decimal;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a decimal number")
    }

    fn visit_i64<E: Error>(self, integer: i64) -> Result<Decimal, E> {
        Ok(integer.into())
    }

    fn visit_u64<E: Error>(self, integer: u64) -> Result<Decimal, E> {
        Ok(Decimal::new(integer.into(), 0))
    }

    fn visit_f32<E: Error>(self, float: f32) -> Result<Decimal, E> {
        let invalid = || E::invalid_value(Unexpected::Float(float.into()), &self);
        Decimal::from_float(float).ok_or_else(invalid)
    }

    fn visit_f64<E: Error>(self, float: f64) -> Result<Decimal, E> {
        Decimal::from_float(float).ok_or_else(|| E::invalid_value(Unexpected::Float(float), &self))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Decimal, E> {
        text.parse()
            .map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }
}

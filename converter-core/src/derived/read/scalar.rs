//! Values without parts, in the form in which their Rust type writes them.

use std::any::type_name;

use serde::de::{Deserializer, Visitor};

use super::Reader;
use crate::derived::Dialect;
use crate::derived::describe::{DecimalKind, Scalar, Shape, Spelling, Time};
use crate::derived::time::duration_of;
use crate::text::base64;
use crate::typed::{Document, Outcome, decimal_of, visit_all};
use crate::{Decimal, Error, Result, Value};

impl<'a> Reader<'a> {
    pub(super) fn visit_scalar<V: Visitor<'a>>(self, own: Scalar, visitor: V) -> Outcome<V::Value> {
        let general = self.general();
        match own {
            Scalar::Boolean => general.deserialize_bool(visitor),
            Scalar::Integer(_) => general.deserialize_i64(visitor),
            Scalar::Float32 => general.deserialize_f32(visitor),
            Scalar::Float64 => general.deserialize_f64(visitor),
            Scalar::String | Scalar::Uuid => general.deserialize_string(visitor),
            Scalar::Bytes => match self.data.value() {
                Value::String(text) if self.mapping.dialect == Dialect::JsonSchema => {
                    visit_all(base64::decode(text.as_bytes())?.into_iter(), visitor)
                }
                _ => general.deserialize_seq(visitor),
            },
            Scalar::Json => match self.document()? {
                Some(document) => document.deserialize_any(visitor),
                None => general.deserialize_any(visitor),
            },
            Scalar::Decimal(digits) => match digits.kind {
                DecimalKind::Exact => general.deserialize_any(visitor),
                #[cfg(feature = "rust_decimal-1")]
                DecimalKind::RustDecimal if !self.is_free_form() => {
                    general.visit_rust_decimal(visitor)
                }
                #[cfg(feature = "rust_decimal-1")]
                DecimalKind::RustDecimal => general.deserialize_any(visitor),
                DecimalKind::Unsigned64 | DecimalKind::Integer128 => self.visit_whole(visitor),
            },
            Scalar::Time(time) => self.visit_time(time, visitor),
        }
    }

    /// The JSON document that the type stands for, if the data is the text of one.
    pub(super) fn document(self) -> Result<Option<Document>> {
        match (self.own, self.data.schema(), self.data.value()) {
            (Some(Shape::Scalar(Scalar::Json)), Some(wire), Value::String(text))
                if self.mapping.has_json_as_text(wire) =>
            {
                let no_json = || Error::data("expected the text of JSON").with_content(&**text);
                Document::parse(text)?.ok_or_else(no_json).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// An integer that was written as a decimal, or as a string of its digits.
    fn visit_whole<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let Some(digits) = self.decimal()?.and_then(|number| number.rescale(0)) else {
            return self.general().deserialize_i128(visitor);
        };
        // serde's buffer takes no 128 bits, so the narrowest call comes first.
        let digits = digits.plain().to_string();
        match (digits.parse(), digits.parse(), digits.parse()) {
            (Ok(integer), ..) => visitor.visit_u64(integer),
            (_, Ok(integer), _) => visitor.visit_i128(integer),
            (.., Ok(integer)) => visitor.visit_u128(integer),
            _ => self.general().deserialize_i128(visitor),
        }
    }

    fn decimal(self) -> Result<Option<Decimal>> {
        match self.data.value() {
            Value::String(text) => Some(self.mapping.limits.decimal_from_str(text)),
            _ => decimal_of(self.data),
        }
        .transpose()
    }

    fn visit_time<V: Visitor<'a>>(self, time: Time, visitor: V) -> Outcome<V::Value> {
        let general = self.general();
        let temporal = match (duration_of(self.data), time.spelling) {
            _ if self.is_free_form() => return general.deserialize_any(visitor),
            (None, Spelling::Text) => None,
            (duration, _) => duration.or_else(|| general.temporal()),
        };
        let Some(temporal) = temporal else {
            return general.visit_temporal(time.form, visitor);
        };
        let unfit = || temporal.unfit_for(type_name::<V::Value>());
        match time.spelling {
            Spelling::Text => visitor.visit_string(time.form.spell(temporal).ok_or_else(unfit)?),
            _ => visit_all(
                time.numbers_of(temporal).ok_or_else(unfit)?.into_iter(),
                visitor,
            ),
        }
    }
}

//! A Variant, as the JSON that it holds.

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, CowStrDeserializer, MapAccessDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::access;
use super::leaf::{visit_decimal, visit_json_float, visit_json_number, would_lose};
use super::target::{Target, spell_for_rust_decimal};
use crate::float::{JavaFloat, narrow};
use crate::text::base64;
use crate::typed::failure::{Failure, Outcome};
use crate::variant::{Item, Node, Parts};
use crate::{Decimal, Result};

/// A value inside a Variant. An error in finding it is reported only when the value is asked for.
pub(super) struct FreeForm<'r, 'a>(pub(super) Result<Node<'r, 'a>>);

pub(super) fn visit<'a, V: Visitor<'a>>(item: Item<'_, 'a>, visitor: V) -> Outcome<V::Value> {
    let target = Target::of::<V::Value>();
    match item {
        Item::Null => visitor.visit_unit(),
        Item::Boolean(value) => visitor.visit_bool(value),
        Item::Integer(integer) => visitor.visit_i64(integer),
        Item::Float32(float) if target == Target::Json => visit_json_float(float, visitor),
        Item::Float64(float) if target == Target::Json => visit_json_float(float, visitor),
        Item::Float32(float) => visitor.visit_f32(float),
        Item::Float64(float) => visitor.visit_f64(float),
        Item::Decimal(number) if target == Target::RustDecimal => {
            visitor.visit_string(spell_for_rust_decimal(&number)?)
        }
        Item::Decimal(number) => visit_json_number(&number, visitor),
        Item::Text(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
        Item::Text(Cow::Owned(text)) => visitor.visit_string(text),
        Item::Bytes(bytes) if target == Target::Json => visitor.visit_string(base64::encode(bytes)),
        Item::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
        Item::Array(items) => access::visit_items(
            (0..items.len()).map(|at| FreeForm(items.value(at))),
            visitor,
        ),
        Item::Object(parts) => visitor.visit_map(Members {
            parts,
            read: 0,
            name: "",
        }),
    }
}

pub(super) fn visit_f32<'a, V: Visitor<'a>>(item: Item<'_, 'a>, visitor: V) -> Outcome<V::Value> {
    let Some(wide) = double::<V::Value>(&item)? else {
        return visit(item, visitor);
    };
    visitor.visit_f32(narrow(wide).ok_or_else(|| would_lose::<f32>(JavaFloat(wide)))?)
}

pub(super) fn visit_f64<'a, V: Visitor<'a>>(item: Item<'_, 'a>, visitor: V) -> Outcome<V::Value> {
    match double::<V::Value>(&item)? {
        Some(float) => visitor.visit_f64(float),
        None => visit(item, visitor),
    }
}

pub(super) fn visit_i128<'a, V: Visitor<'a>>(item: Item<'_, 'a>, visitor: V) -> Outcome<V::Value> {
    let Item::Decimal(number) = item else {
        return visit(item, visitor);
    };
    let integer = number.to_integer();
    visitor.visit_i128(integer.ok_or_else(|| would_lose::<i128>(&number))?)
}

pub(super) fn visit_string<'a, V: Visitor<'a>>(
    item: Item<'_, 'a>,
    visitor: V,
) -> Outcome<V::Value> {
    match item {
        Item::Decimal(number) => visit_decimal(&number, visitor),
        item => visit(item, visitor),
    }
}

/// The double that a number is, for a `T` that asks for a float.
fn double<T>(item: &Item<'_, '_>) -> Result<Option<f64>> {
    let number = match item {
        _ if Target::of::<T>() == Target::RustDecimal => return Ok(None),
        Item::Float64(float) => return Ok(Some(*float)),
        Item::Integer(integer) => &Decimal::from(*integer),
        Item::Decimal(number) => number,
        _ => return Ok(None),
    };
    number
        .to_held_f64()
        .map(Some)
        .ok_or_else(|| would_lose::<T>(number))
}

impl<'a> Deserializer<'a> for FreeForm<'_, 'a> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visit(self.0?.read()?, visitor)
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visit_f32(self.0?.read()?, visitor)
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visit_f64(self.0?.read()?, visitor)
    }

    fn deserialize_i128<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visit_i128(self.0?.read()?, visitor)
    }

    fn deserialize_u128<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visit_i128(self.0?.read()?, visitor)
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visit_string(self.0?.read()?, visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Ok(node) if node.is_null() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.0?.read()? {
            Item::Text(symbol) => visitor.visit_enum(CowStrDeserializer::new(symbol)),
            Item::Object(parts) if parts.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Members {
                    parts,
                    read: 0,
                    name: "",
                }))
            }
            item => visit(item, visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        // A Variant has the offset of each value, so one that is skipped need not be read.
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 char str bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}

struct Members<'r, 'a> {
    parts: Parts<'r, 'a>,
    /// How many values were read.
    read: usize,
    name: &'a str,
}

impl<'a> MapAccess<'a> for Members<'_, 'a> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        if self.read >= self.parts.len() {
            return Ok(None);
        }
        self.name = self.parts.name(self.read)?;
        seed.deserialize(BorrowedStrDeserializer::new(self.name))
            .map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<S::Value> {
        self.read += 1;
        let value = seed.deserialize(FreeForm(self.parts.value(self.read - 1)));
        value.map_err(|failure| failure.in_field(self.name))
    }
}

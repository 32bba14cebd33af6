//! A JSON column's text, as the document that it holds.
//!
//! serde_json's own deserializer would round long numbers, and misread the last digit of some
//! doubles.

use std::any::type_name;
use std::borrow::Cow;

use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::{Reader, access, free_form};
use crate::json_text::Json;
use crate::typed::failure::{Failure, Outcome};
use crate::variant::Item;
use crate::{Limits, LogicalType, Result, SchemaRef, Value};

/// A value inside a document.
pub(crate) struct Document(Json);

impl<'a> Reader<'a> {
    /// The document in a JSON column. Text that is no JSON, such as the placeholder or what
    /// Debezium makes up for a column that was not logged, stays text.
    #[inline]
    pub(super) fn document(self) -> Result<Option<Document>> {
        self.json_text().map_or(Ok(None), Document::parse)
    }

    /// The same for a type that has parts, and so takes no text. Plain JSON and Protobuf do not
    /// say which columns are JSON, so any string without a name may hold its document.
    #[inline]
    pub(super) fn document_with_parts(self) -> Result<Option<Document>> {
        match (
            self.data.value(),
            self.data.schema().and_then(SchemaRef::name),
        ) {
            (Value::String(text), None) if text.starts_with(['{', '[']) => Document::parse(text),
            _ => self.document(),
        }
    }

    /// Whether the column holds the document `null`, and that is `None` for the `Option` `T`. It is
    /// not for the types that can tell it from SQL's NULL.
    #[inline]
    pub(super) fn is_null_document_for<T>(self) -> bool {
        const TELL_THEM_APART: [&str; 5] = [
            "&",
            "alloc::borrow::Cow<",
            "alloc::boxed::Box<str>",
            "alloc::string::String",
            "serde_json::value::Value",
        ];
        self.json_text() == Some("null") && {
            let inner = type_name::<T>().trim_start_matches("core::option::Option<");
            !TELL_THEM_APART.iter().any(|name| inner.starts_with(name))
        }
    }

    #[inline]
    fn json_text(self) -> Option<&'a str> {
        match self.data.value() {
            Value::String(text) if self.data.schema()?.logical_type()? == LogicalType::Json => {
                Some(text)
            }
            _ => None,
        }
    }
}

impl Document {
    /// `None` if the text is no JSON.
    pub(crate) fn parse(text: &str) -> Result<Option<Self>> {
        match Json::parse(text, &Limits::default()) {
            Ok(json) => Ok(Some(Self(json))),
            Err(_) if serde_json::from_str::<IgnoredAny>(text).is_err() => Ok(None),
            Err(beyond_limits) => Err(beyond_limits),
        }
    }

    /// Hands a value without parts to `scalar`, which a Variant's values go through too.
    fn visit<'a, V: Visitor<'a>>(
        self,
        visitor: V,
        scalar: impl FnOnce(Item<'_, 'a>, V) -> Outcome<V::Value>,
    ) -> Outcome<V::Value> {
        let item = match self.0 {
            Json::Null => Item::Null,
            Json::Boolean(value) => Item::Boolean(value),
            Json::Number(text) => number(&text)?,
            Json::String(text) => Item::Text(Cow::Owned(text)),
            Json::Array(items) => return access::visit_items(items.into_iter().map(Self), visitor),
            Json::Object(members) => return visitor.visit_map(Members::new(members)),
        };
        scalar(item, visitor)
    }
}

fn number(text: &str) -> Result<Item<'static, 'static>> {
    Ok(match text.parse() {
        // Neither an integer nor a Decimal has a negative zero.
        _ if text == "-0.0" => Item::Float64(-0.0),
        Ok(integer) => Item::Integer(integer),
        Err(_) => Item::Decimal(Limits::default().decimal_from_str(text)?),
    })
}

macro_rules! scalars {
    ($($method:ident => $scalar:ident,)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
            self.visit(visitor, free_form::$scalar)
        }
    )*};
}

impl<'a> Deserializer<'a> for Document {
    type Error = Failure;

    scalars! {
        deserialize_any => visit,
        deserialize_f32 => visit_f32,
        deserialize_f64 => visit_f64,
        deserialize_i128 => visit_i128,
        deserialize_u128 => visit_i128,
        deserialize_string => visit_string,
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.0 {
            Json::Null => visitor.visit_none(),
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
        match self.0 {
            Json::String(symbol) => visitor.visit_enum(StringDeserializer::new(symbol)),
            Json::Object(members) if members.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Members::new(members)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 char str bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier
    }
}

struct Members {
    rest: std::vec::IntoIter<(String, Json)>,
    current: (String, Json),
}

impl Members {
    fn new(members: Vec<(String, Json)>) -> Self {
        Self {
            rest: members.into_iter(),
            current: (String::new(), Json::Null),
        }
    }
}

impl<'a> MapAccess<'a> for Members {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Some(member) = self.rest.next() else {
            return Ok(None);
        };
        self.current = member;
        seed.deserialize(Name(&self.current.0)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Outcome<S::Value> {
        let (name, value) = &mut self.current;
        seed.deserialize(Document(std::mem::replace(value, Json::Null)))
            .map_err(|failure| failure.in_field(name))
    }
}

/// A member's name, which is how JSON spells a map's key of any type.
struct Name<'n>(&'n str);

macro_rules! unquoted {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
            match Document::parse(self.0)? {
                Some(key) => key.$method(visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'a> Deserializer<'a> for Name<'_> {
    type Error = Failure;

    unquoted!(deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_i128 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_u128 deserialize_f32 deserialize_f64);

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_str(self.0)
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
        visitor.visit_enum(StringDeserializer::new(self.0.to_owned()))
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        char str string bytes byte_buf option unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}

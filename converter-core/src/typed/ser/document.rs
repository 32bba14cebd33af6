//! A Rust value, as the text of a JSON column or as a Variant.

use std::any::type_name;

use serde::ser::{self, Serialize, Serializer};

use super::Writer;
use crate::typed::failure::{Failure, Outcome};
use crate::{Error, Limits, LogicalType, Value, variant};

impl Writer<'_> {
    /// The value of a field, an item or the whole data.
    #[inline]
    pub(super) fn write<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        match self.is_json() {
            true => self.write_document(value),
            false if variant::is_variant(self.schema) => self.write_variant(value),
            false => value.serialize(self),
        }
    }

    #[inline]
    pub(super) fn is_json(self) -> bool {
        self.schema.logical_type() == Some(LogicalType::Json)
    }

    /// A string is the document's text, except in a `serde_json::Value`.
    fn write_document<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        let name = type_name::<T>().trim_start_matches('&');
        let is_tree =
            name.contains("serde_json::value::Value") && !name.starts_with("core::option");
        if !is_tree && let Ok(text_or_null) = value.serialize(self) {
            return Ok(text_or_null);
        }
        let text = json_text(value, self.level)?;
        Ok(match &*text {
            "null" if self.schema.is_optional() => Value::Null,
            _ => text.into(),
        })
    }

    fn write_variant<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        value.serialize(FiniteCheck { level: self.level })?;
        match serde_json::to_value(value).map_err(<Failure as ser::Error>::custom)? {
            serde_json::Value::Null if self.schema.is_optional() => Ok(Value::Null),
            json => Ok(variant::of_json(&json)?),
        }
    }
}

/// The JSON of a value that has `level` containers around it.
pub(crate) fn json_text<T: Serialize + ?Sized>(value: &T, level: usize) -> Outcome<String> {
    value.serialize(FiniteCheck { level })?;
    serde_json::to_string(value).map_err(ser::Error::custom)
}

/// Refuses NaN and the infinities, which serde_json would write as null, and what is nested too
/// deeply to be read back.
#[derive(Clone, Copy)]
struct FiniteCheck {
    level: usize,
}

impl FiniteCheck {
    fn inner(self) -> Outcome<Self> {
        let level = self.level + 1;
        Limits::default().check_nesting(level)?;
        Ok(Self { level })
    }
}

macro_rules! methods {
    ($result:ty = $outcome:expr; $($method:ident($($type:ty),*))*) => {$(
        fn $method(self, $(_: $type),*) -> Outcome<$result> {
            $outcome(self)
        }
    )*};
}

impl Serializer for FiniteCheck {
    type Ok = ();
    type Error = Failure;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    methods! {
        () = |_| Ok(());
        serialize_bool(bool) serialize_i8(i8) serialize_i16(i16) serialize_i32(i32)
        serialize_i64(i64) serialize_i128(i128) serialize_u8(u8) serialize_u16(u16)
        serialize_u32(u32) serialize_u64(u64) serialize_u128(u128) serialize_char(char)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_none() serialize_unit()
        serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    }

    methods! {
        Self = Self::inner;
        serialize_seq(Option<usize>) serialize_tuple(usize) serialize_tuple_struct(&str, usize)
        serialize_tuple_variant(&str, u32, &str, usize) serialize_map(Option<usize>)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }

    fn serialize_f32(self, value: f32) -> Outcome<()> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Outcome<()> {
        match value.is_finite() {
            true => Ok(()),
            false => Err(Error::data("JSON has no number for NaN or an infinity").into()),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<()> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        value: &T,
    ) -> Outcome<()> {
        value.serialize(self.inner()?)
    }
}

macro_rules! parts {
    ($($compound:ident: $($method:ident($($name:ty)?))+;)*) => {$(
        impl ser::$compound for FiniteCheck {
            type Ok = ();
            type Error = Failure;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Outcome<()> {
                part.serialize(*self)
            })+

            fn end(self) -> Outcome<()> {
                Ok(())
            }
        }
    )*};
}

parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(&str);
    SerializeStructVariant: serialize_field(&str);
}

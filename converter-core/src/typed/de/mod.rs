//! Connect data as a serde deserializer.

mod access;
mod document;
mod enums;
mod free_form;
mod leaf;
mod row;
mod target;

use serde::de::{Deserializer, Visitor};

use super::failure::{Failure, Outcome};
use super::{decimal_of, unchanged, unions};
use crate::data::Temporal;
use crate::variant::{Reader as VariantReader, fields_of};
use crate::{DataRef, Limits, SchemaRef, Value};
pub(crate) use access::{visit_all, visit_items, visit_members};
pub(crate) use document::Document;
use free_form::FreeForm;
pub(crate) use leaf::decimal_text;
use target::Target;
pub(crate) use target::{Form, is_ordinary};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    data: DataRef<'a>,
    /// JSON spells every key as a string, so a key passes between text and numbers.
    is_key: bool,
    /// Whether the value is known to be data, even if it is spelled like Debezium's placeholder.
    is_not_placeholder: bool,
}

/// The data, or the default that its null stands for.
#[inline]
pub(super) fn or_default(data: DataRef<'_>) -> DataRef<'_> {
    let mut value = data.value();
    if value.is_null() {
        // Where null is no value, it stands for the default, as it does for a writer. A nested
        // default could hold such nulls again, without end.
        let is_flat =
            |schema: SchemaRef<'_>| !schema.is_recursive() && schema.measures().depth <= 1;
        let required = data
            .schema()
            .filter(|&schema| !schema.is_optional() && is_flat(schema));
        value = required.and_then(SchemaRef::default_value).unwrap_or(value);
    }
    DataRef::new(data.schema(), value)
}

impl<'a> Reader<'a> {
    pub(crate) fn new(data: DataRef<'a>) -> Self {
        Self {
            data: or_default(data),
            is_key: false,
            is_not_placeholder: false,
        }
    }

    pub(crate) fn of_key(key: DataRef<'a>) -> Self {
        Self {
            is_key: true,
            is_not_placeholder: true,
            ..Self::new(key)
        }
    }

    /// Only an enum, or a struct of its members, sees a union; any other type gets the member.
    #[inline]
    fn resolved(self) -> Outcome<Self> {
        match self.data.value() {
            Value::Struct(_) => Ok(Self {
                data: unions::through_unions(self.data)?,
                ..self
            }),
            _ => Ok(self),
        }
    }

    pub(crate) fn temporal(self) -> Option<Temporal> {
        match self.data.value() {
            Value::String(text) => Temporal::parse(text),
            value => Temporal::of_number(self.data.schema(), value),
        }
    }

    #[inline]
    fn is_placeholder(self) -> bool {
        !self.is_not_placeholder && unchanged::is_placeholder(self.data.value())
    }

    /// The value to give to a `T`. Debezium's placeholder is an error, except for
    /// `serde_json::Value`, which shows the message as it is.
    #[inline]
    fn value_for<T>(self) -> Outcome<Self> {
        if Target::of::<T>() == Target::Json {
            return Ok(Self {
                data: unions::through_anonymous_unions(self.data)?,
                ..self
            });
        }
        if self.is_placeholder() {
            return Err(unchanged::has_no_value().into());
        }
        self.resolved()
    }

    /// The value in its natural form, with decimals and times as text.
    fn visit<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match Target::of::<V::Value>() {
            Target::RustDecimal => return self.visit_rust_decimal(visitor),
            Target::Temporal(form) => return self.visit_temporal(form, visitor),
            Target::Json => {
                if let Some((name, member)) = unions::named_member(self.data)? {
                    return access::visit_members([(name, Self::new(member))].into_iter(), visitor);
                }
            }
            Target::Other => {}
        }
        if let Some(decimal) = decimal_of(self.data) {
            return leaf::visit_decimal(&decimal?, visitor);
        }
        match self.data.value() {
            Value::Array(_) => access::visit_items(self.data.items()?.map(Self::new), visitor),
            Value::Map(_) => access::visit_entries(self.data.entries()?, visitor),
            Value::Struct(_) => access::visit_fields(self.data, &[], visitor),
            _ => self.visit_scalar(visitor),
        }
    }
}

/// Hands the call on to the JSON that `$reader` holds, if that is a Variant.
macro_rules! return_if_free_form {
    ($reader:expr, $method:ident($($argument:expr),*)) => {
        if let Some(fields) = fields_of($reader.data) {
            let variant = VariantReader::new(fields, &Limits::default())?;
            return FreeForm(Ok(variant.root())).$method($($argument),*);
        }
    };
}

/// Hands the call on to the document of a JSON column, if `$reader.$find()` gives one.
macro_rules! return_if_document {
    ($reader:ident.$find:ident, $method:ident($($argument:expr),*)) => {
        if let Some(document) = $reader.$find()? {
            return document.$method($($argument),*);
        }
    };
}

macro_rules! forward {
    ($target:ident or $find:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
            let this = self.value_for::<V::Value>()?;
            return_if_free_form!(this, $method(visitor));
            return_if_document!(this.$find, $method(visitor));
            this.$target(visitor)
        }
    )*};
    // A type that asks for text gets a JSON column as it is.
    ($target:ident: $($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
            let this = self.value_for::<V::Value>()?;
            return_if_free_form!(this, $method(visitor));
            this.$target(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Failure;

    forward!(visit_any or document: deserialize_any deserialize_unit);
    forward!(visit_boolean or document: deserialize_bool);
    forward!(visit_integer or document: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_i128 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_u128);
    forward!(visit_f32 or document: deserialize_f32);
    forward!(visit_f64 or document: deserialize_f64);
    forward!(visit_string: deserialize_char deserialize_str deserialize_string
        deserialize_identifier);
    forward!(visit_bytes: deserialize_bytes deserialize_byte_buf);
    forward!(visit_sequence or document_with_parts: deserialize_seq);
    forward!(visit_map or document_with_parts: deserialize_map);

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        return_if_free_form!(self, deserialize_option(visitor));
        // A union with no member set is null too.
        if self.resolved()?.data.is_null() || self.is_null_document_for::<V::Value>() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_unit_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        match self.data.value() {
            Value::Struct(values) if values.is_empty() => visitor.visit_unit(),
            Value::Map(map) if map.is_empty() => visitor.visit_unit(),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &str,
        visitor: V,
    ) -> Outcome<V::Value> {
        // `MaybeUnchanged` asks under this name, and takes a unit to mean that the column is
        // unchanged.
        if name == unchanged::TYPE_NAME && self.is_placeholder() {
            return visitor.visit_unit();
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, length: usize, visitor: V) -> Outcome<V::Value> {
        let this = self.resolved()?;
        return_if_free_form!(this, deserialize_any(visitor));
        return_if_document!(this.document_with_parts, deserialize_any(visitor));
        match this.temporal().and_then(Temporal::length) {
            // This is how chrono's `TimeDelta` asks.
            Some(nanos) if length == 2 => access::visit_seconds_and_nanos(nanos, visitor),
            _ => this.visit_sequence(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'a>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let lists_members = |union: SchemaRef<'_>| {
            unions::is_union(union) && fields.iter().all(|name| union.field(name).is_some())
        };
        let this = if self.data.schema().is_some_and(lists_members) {
            self
        } else {
            self.resolved()?
        };
        return_if_free_form!(this, deserialize_any(visitor));
        return_if_document!(this.document_with_parts, deserialize_any(visitor));
        let nanos = match (name, this.data.value()) {
            (_, Value::Struct(_)) => return access::visit_fields(this.data, fields, visitor),
            // serde reads these two types of `std` as structs of seconds and nanoseconds.
            ("Duration", _) => this.temporal().and_then(Temporal::length),
            ("SystemTime", _) => this.temporal().and_then(Temporal::epoch_nanos),
            _ => None,
        };
        match nanos {
            Some(nanos) => access::visit_seconds_and_nanos(nanos, visitor),
            None => this.visit(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        return_if_free_form!(self, deserialize_enum("", variants, visitor));
        return_if_document!(self.document, deserialize_enum("", variants, visitor));
        match enums::choose(self, variants)? {
            Some(variant) => visitor.visit_enum(variant),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }
}

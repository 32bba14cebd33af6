//! A serde deserializer that knows the Rust type.
//!
//! It gives each value in the form in which the type writes it, whatever serde asks for. That is
//! what makes `flatten` and tagged enums work, for which serde asks for "anything".

mod enums;
mod scalar;

use serde::de::value::MapDeserializer;
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::describe::{Body, Record, Scalar, Shape};
use super::place::inside;
use super::{Mapping, Style};
use crate::typed::unions::through_unions;
use crate::typed::{Failure, Outcome, visit_items, visit_members};
use crate::{DataRef, Result, SchemaRef, Value, typed};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    mapping: &'a Mapping,
    /// `None` for a field that the type does not describe.
    own: Option<&'a Shape>,
    data: DataRef<'a>,
    is_key: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn new(mapping: &'a Mapping, own: &'a Shape, mut data: DataRef<'a>) -> Self {
        while (data.schema()).is_some_and(|wire| mapping.unwrap(own, wire).is_some()) {
            data = inside(data);
            // An option has one wrapper. Any further one belongs to what it holds.
            if matches!(own, Shape::Option(_)) {
                break;
            }
            // A null has no end of wrappers in a message whose only field is of its own type.
            if data.is_null() && data.schema().is_some_and(SchemaRef::is_recursive) {
                break;
            }
        }
        Self {
            mapping,
            own: Some(own),
            data,
            is_key: false,
        }
    }

    /// A reader of a field that the type does not describe.
    pub(super) fn of_unknown_field(mapping: &'a Mapping, data: DataRef<'a>) -> Self {
        Self {
            mapping,
            own: None,
            data,
            is_key: false,
        }
    }

    fn inner(self, own: &'a Shape, data: DataRef<'a>) -> Self {
        Self::new(self.mapping, own, data)
    }

    fn undescribed(self, data: DataRef<'a>) -> Self {
        Self {
            own: None,
            data,
            ..self
        }
    }

    /// The reader that goes by the data alone. It also reports data of the wrong type.
    fn general(self) -> typed::Reader<'a> {
        match self.is_key {
            true => typed::Reader::of_key(self.data),
            false => typed::Reader::new(self.data),
        }
    }

    fn body(self) -> Option<&'a Body> {
        Some(&self.mapping.model.definition(self.own?)?.body)
    }

    /// The member that a union holds, for a type that is no enum.
    fn resolved(self) -> Result<Self> {
        let data = through_unions(self.data)?;
        Ok(Self { data, ..self })
    }

    fn visit_record<V: Visitor<'a>>(self, record: &'a Record, visitor: V) -> Outcome<V::Value> {
        match record.style {
            Style::Named => visit_members(self.members(record)?, visitor),
            Style::Unit => visitor.visit_unit(),
            Style::Tuple => {
                let items = record.fields.iter().map(|field| {
                    let data = self.data.field(field.info.name)?;
                    Ok(self.inner(field.shape(), data))
                });
                visit_items(items.collect::<Result<Vec<_>>>()?.into_iter(), visitor)
            }
        }
    }

    /// The data's fields, under serde's names for them.
    fn members(self, record: &'a Record) -> Result<impl Iterator<Item = (&'a str, Self)>> {
        let fields = self.data.schema().into_iter().flat_map(SchemaRef::fields);
        Ok(fields
            .zip(self.data.fields()?)
            .filter_map(move |(wire, (name, data))| {
                let Some(field) = record.field_for(wire) else {
                    return Some((name, self.undescribed(data)));
                };
                let is_missing = data.is_null() && field.is_missing_if_null();
                (!is_missing).then(|| (field.info.name, self.inner(field.shape(), data)))
            }))
    }

    fn visit_map<V: Visitor<'a>>(
        self,
        keys: &'a Shape,
        values: &'a Shape,
        visitor: V,
    ) -> Outcome<V::Value> {
        let entries = self.data.entries()?.map(|(key, value)| {
            let mut key = self.inner(keys, key);
            key.is_key = true;
            (key, self.inner(values, value))
        });
        MapDeserializer::new(entries).deserialize_any(visitor)
    }
}

impl<'a> Deserializer<'a> for Reader<'a> {
    type Error = Failure;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        let Some(own) = self.own else {
            return self.general().deserialize_any(visitor);
        };
        if let Shape::Option(_) = own {
            return self.deserialize_option(visitor);
        }
        if let Some(variant) = self.variant()? {
            return variant.visit_as_written(visitor);
        }
        let this = self.resolved()?;
        match (own, self.body(), this.data.value()) {
            (Shape::Scalar(scalar), ..) => this.visit_scalar(*scalar, visitor),
            (Shape::List(own), _, Value::Array(_)) => {
                visit_items(this.data.items()?.map(|it| self.inner(own, it)), visitor)
            }
            (Shape::Map(keys, values), _, Value::Map(_)) => this.visit_map(keys, values, visitor),
            (_, Some(Body::Record(record)), Value::Struct(_)) if !this.is_free_form() => {
                this.visit_record(record, visitor)
            }
            _ => this.general().deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match self.own {
            Some(Shape::Option(_)) if self.is_free_form() => {
                self.general().deserialize_option(visitor)
            }
            Some(Shape::Option(_)) if self.resolved()?.data.is_null() => visitor.visit_none(),
            Some(Shape::Option(own)) if self.mapping.is_unspecified(own, self.data) => {
                visitor.visit_none()
            }
            Some(Shape::Option(own)) => visitor.visit_some(self.inner(own, self.data)),
            _ if let Some(document) = self.document()? => document.deserialize_option(visitor),
            _ => self.general().deserialize_option(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.variant()? {
            Some(variant) => visitor.visit_enum(variant),
            None if let Some(it) = self.document()? => it.deserialize_enum(name, variants, visitor),
            None => self.general().deserialize_enum(name, variants, visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        match (self.own, self.data.value()) {
            (Some(Shape::Scalar(Scalar::Bytes)), Value::Bytes(_)) => {
                self.general().deserialize_bytes(visitor)
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Outcome<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_unit()
    }

    fn is_human_readable(&self) -> bool {
        self.own.is_none_or(Shape::is_human_readable)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string unit unit_struct seq
        tuple tuple_struct map struct identifier
    }
}

impl Reader<'_> {
    /// Whether the data is JSON that its schema says nothing about.
    fn is_free_form(self) -> bool {
        crate::variant::fields_of(self.data).is_some()
    }
}

impl<'a> IntoDeserializer<'a, Failure> for Reader<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

//! Sequences, maps and structs, fitted to a schema.

use std::sync::LazyLock;

use serde::ser::{self, Serialize};

use super::leaf::{Leaf, is_temporal};
use super::{Member, Writer};
use crate::data::Temporal;
use crate::schema_parameters::PROTOBUF_TAG;
use crate::time::NANOS_PER_SECOND;
use crate::time::Period;
use crate::typed::failure::{Failure, Outcome};
use crate::typed::unions;
use crate::{
    DataRef, Error, Field, Kind, Map, Result, Schema, SchemaBuilder, SchemaRef, Type, Value,
};

/// The schemas of parts that have none in the caller's schema.
pub(crate) static INTEGER: LazyLock<Result<Schema>> =
    LazyLock::new(|| SchemaBuilder::int64().build());
pub(crate) static NAME: LazyLock<Result<Schema>> =
    LazyLock::new(|| SchemaBuilder::string().build());

pub(crate) fn built(schema: &'static Result<Schema>) -> Result<SchemaRef<'static>> {
    schema.as_ref().map(Schema::as_ref).map_err(Error::clone)
}

/// How serde hands over the parts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Listed,
    Named,
}

impl Shape {
    pub(super) fn suits(self, base_type: Type) -> bool {
        match self {
            Self::Listed => matches!(base_type, Type::Array | Type::Bytes),
            Self::Named => matches!(base_type, Type::Map | Type::Struct),
        }
    }
}

pub(super) struct Compound<'a> {
    writer: Writer<'a>,
    member: Option<Member<'a>>,
    parts: Parts,
    /// A map's key, until its value comes.
    key: Value,
}

enum Parts {
    Array(Vec<Value>),
    Bytes(Vec<u8>),
    Map(Vec<(Value, Value)>),
    Struct(Vec<Option<Value>>),
    /// Seconds and then nanoseconds, and what to make of their sum.
    Clock(i128, fn(i128) -> Temporal),
}

impl<'a> Compound<'a> {
    pub(super) fn new(
        writer: Writer<'a>,
        shape: Shape,
        name: &str,
        member: Option<Member<'a>>,
    ) -> Result<Self> {
        let schema = writer.schema;
        let parts = match (shape, Kind::of(schema)) {
            (Shape::Listed, Kind::Array) => Parts::Array(Vec::new()),
            (Shape::Listed, Kind::Bytes) => Parts::Bytes(Vec::new()),
            (Shape::Named, Kind::Map) => Parts::Map(Vec::new()),
            (Shape::Named, Kind::Struct) => Parts::Struct(vec![None; schema.fields().len()]),
            // serde writes these two types of `std` as structs of seconds and nanoseconds.
            _ if name == "SystemTime" && is_temporal(schema) => Parts::Clock(0, Temporal::Instant),
            _ if name == "Duration" && is_temporal(schema) => {
                Parts::Clock(0, |nanos| Temporal::Period(Period::of_nanos(nanos)))
            }
            (Shape::Listed, kind) => return Err(Error::mismatch(kind, &Value::Array(Vec::new()))),
            (Shape::Named, kind) => return Err(Error::mismatch(kind, &Value::Struct(Vec::new()))),
        };
        Ok(Self {
            writer,
            member,
            parts,
            key: Value::Null,
        })
    }

    pub(super) fn finish(self) -> Outcome<Value> {
        let schema = self.writer.schema;
        let value = match self.parts {
            Parts::Array(items) => Ok(Value::Array(items)),
            Parts::Bytes(bytes) => Ok(bytes.into()),
            Parts::Map(entries) => distinct(entries),
            Parts::Struct(values) => complete(schema, values),
            Parts::Clock(nanos, meaning) => Leaf::Temporal(meaning(nanos)).fit(schema),
        };
        Ok(match self.member {
            Some(member) => {
                member.wrap(value.map_err(|error| error.in_field(member.field.name()))?)
            }
            None => value,
        }?)
    }

    /// Adds a part. A struct's and a map's have a `name` or else the waiting key.
    fn push<T: Serialize + ?Sized>(&mut self, name: Option<&str>, part: &T) -> Outcome<()> {
        let (writer, key) = (self.writer, self.key.take());
        let schema = writer.schema;
        let write =
            |inner: Option<SchemaRef<'a>>| writer.inner(inner.unwrap_or(schema))?.write(part);
        let integer = || Outcome::Ok(DataRef::new(None, &write(Some(built(&INTEGER)?))?).as_i64()?);
        match &mut self.parts {
            Parts::Array(items) => {
                items.push(write(schema.items()).map_err(|failure| failure.at_index(items.len()))?);
            }
            Parts::Bytes(bytes) => {
                let no_byte = |_| Error::data("expected a byte, found another number");
                bytes.push(integer()?.try_into().map_err(no_byte)?);
            }
            Parts::Clock(sum, _) => {
                // The first part leaves the seconds in the sum, and the second scales them and adds
                // nanoseconds.
                *sum = sum
                    .saturating_mul(NANOS_PER_SECOND.into())
                    .saturating_add(integer()?.into());
            }
            Parts::Map(entries) => {
                let key = name.map_or(Ok(key), |name| {
                    Leaf::Text(name).fit(schema.keys().unwrap_or(schema))
                })?;
                let value =
                    write(schema.values()).map_err(|failure| failure.at_index(entries.len()));
                entries.push((key, value?));
            }
            Parts::Struct(values) => {
                let field = field_named(
                    schema,
                    name.map_or_else(|| DataRef::new(None, &key).as_str(), Ok)?,
                )?;
                // A flattened struct or a map can give one name twice, and neither value may be
                // dropped.
                let value = write(Some(field.schema())).and_then(|value| {
                    let earlier = values[field.index()].replace(value);
                    earlier.map_or(
                        Ok(()),
                        |_| Err(Error::data("the value has it twice").into()),
                    )
                });
                value.map_err(|failure| failure.in_field(field.name()))?;
            }
        }
        Ok(())
    }

    fn push_in_member<T: Serialize + ?Sized>(
        &mut self,
        name: Option<&str>,
        part: &T,
    ) -> Outcome<()> {
        self.push(name, part).map_err(|failure| match self.member {
            Some(member) => failure.in_field(member.field.name()),
            None => failure,
        })
    }
}

fn field_named<'a>(schema: SchemaRef<'a>, name: &str) -> Result<Field<'a>> {
    let as_oneof = || {
        schema
            .fields()
            .find(|&field| unions::oneof_name(field) == Some(name))
    };
    schema
        .field(name)
        .or_else(as_oneof)
        .ok_or_else(|| Error::no_such_field(schema, name))
}

pub(crate) fn distinct(entries: Vec<(Value, Value)>) -> Result<Value> {
    let given = entries.len();
    let map = Map::from(entries);
    if map.len() < given {
        return Err(Error::data(
            "two keys of the map are the same under its schema",
        ));
    }
    Ok(map.into())
}

/// A field that was not given is null if it may be, and else its default.
pub(crate) fn complete(schema: SchemaRef<'_>, values: Vec<Option<Value>>) -> Result<Value> {
    let values = schema.fields().zip(values).map(|(field, value)| {
        value.or_else(|| stand_in(field.schema())).ok_or_else(|| {
            Error::data("the schema requires it, but the value has no such field")
                .in_field(field.name())
        })
    });
    values.collect::<Result<_>>().map(Value::Struct)
}

/// What is written for a field that the value lacks.
pub(crate) fn stand_in(field: SchemaRef<'_>) -> Option<Value> {
    match field.default_value() {
        // A field that was read from Protobuf has a default only if it cannot hold a null.
        Some(zero) if field.parameter(PROTOBUF_TAG).is_some() => Some(zero.clone()),
        _ if field.is_optional() => Some(Value::Null),
        default => default.cloned(),
    }
}

macro_rules! implement {
    ($($trait:ident::$method:ident($($name:ident)?))*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Value;
            type Error = Failure;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &str,)? part: &T) -> Outcome<()> {
                self.push_in_member(None$(.or(Some($name)))?, part)
            }

            fn end(self) -> Outcome<Value> {
                self.finish()
            }
        }
    )*};
}

implement! {
    SerializeSeq::serialize_element()
    SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field()
    SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(name)
    SerializeStructVariant::serialize_field(name)
}

impl ser::SerializeMap for Compound<'_> {
    type Ok = Value;
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        // A Rust map can fill a struct, whose keys are then the names of its fields.
        let schema = self.writer.schema.keys().map_or_else(|| built(&NAME), Ok)?;
        self.key = key.serialize(self.writer.inner(schema)?)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        self.push_in_member(None, value)
    }

    fn end(self) -> Outcome<Value> {
        self.finish()
    }
}

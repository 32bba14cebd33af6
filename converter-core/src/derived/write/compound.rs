//! Lists, maps, structs and the variants that have fields.

use std::collections::BTreeMap;

use serde::ser::{self, Serialize};

use super::{DefaultSlot, Path, Writer};
use crate::derived::Skipped;
use crate::derived::describe::{Body, Field, Record, Scalar, Shape, Time};
use crate::typed::{Failure, INTEGER, Leaf, NAME, Outcome, built, complete, distinct, to_value};
use crate::{DataRef, Error, Kind, Result, Value};

pub(crate) struct Compound<'a> {
    writer: Writer<'a>,
    /// The way from here to the enum's value, if this is a variant's content.
    path: Option<Path<'a>>,
    parts: Parts<'a>,
    /// A map's key or a field's name, until its value comes.
    key: Value,
}

enum Parts<'a> {
    List(&'a Shape, Vec<Value>),
    Bytes(Vec<u8>),
    Map(&'a Shape, &'a Shape, Vec<(Value, Value)>),
    Time(Time, Vec<i128>),
    Record(Fields<'a>),
    /// An enum whose first field, of this name, will tell its variant.
    Tag(&'static str),
}

struct Fields<'a> {
    record: &'a Record,
    /// In the order of the schema's fields.
    values: Vec<Option<Value>>,
    /// How many fields serde has given.
    given: usize,
}

impl<'a> Compound<'a> {
    pub(super) fn new(writer: Writer<'a>, path: Option<Path<'a>>) -> Outcome<Self> {
        let kind = Kind::of(writer.wire);
        let mismatch = |found| Err(Error::mismatch(kind, &found).into());
        let parts = match (writer.own, writer.body(), kind) {
            (Shape::List(items), _, Kind::Array) => Parts::List(items, Vec::new()),
            (Shape::List(_), ..) => return mismatch(Value::Array(Vec::new())),
            (Shape::Map(keys, values), _, Kind::Map) => Parts::Map(keys, values, Vec::new()),
            (Shape::Map(..), ..) => return mismatch(crate::Map::new().into()),
            (Shape::Scalar(Scalar::Bytes), ..) => Parts::Bytes(Vec::new()),
            (Shape::Scalar(Scalar::Time(time)), ..) => Parts::Time(*time, Vec::new()),
            (_, Some(Body::Record(record)), Kind::Struct) => Parts::Record(Fields {
                record,
                values: vec![None; writer.wire.fields().len()],
                given: 0,
            }),
            (_, Some(Body::Record(_)), _) => return mismatch(Value::Struct(Vec::new())),
            (_, Some(Body::Union(union)), _) if let Some(tag) = union.tag => Parts::Tag(tag),
            _ => return Err(writer.described_otherwise().into()),
        };
        Ok(Self {
            writer,
            path,
            parts,
            key: Value::Null,
        })
    }

    pub(super) fn of_variant(writer: Writer<'a>, name: &str) -> Outcome<Self> {
        let (content, path) = writer.content(name)?;
        Self::new(content, Some(path)).map_err(|failure| failure.in_field(name))
    }

    pub(super) fn finish(self) -> Outcome<Value> {
        let writer = self.writer;
        let value = match self.parts {
            Parts::List(_, items) => Ok(Value::Array(items)),
            Parts::Bytes(bytes) if Kind::of(writer.wire) == Kind::Array => {
                to_value(&bytes, writer.wire)
            }
            Parts::Bytes(bytes) => writer.scalar(Leaf::Bytes(&bytes)),
            Parts::Map(.., entries) => distinct(entries),
            Parts::Time(time, numbers) => time
                .of_numbers(&numbers)
                .and_then(|it| writer.time(time, it)),
            Parts::Record(fields) => fields.finish(writer),
            Parts::Tag(_) => Err(writer.described_otherwise()),
        };
        match self.path {
            Some(path) => path.wrap(value.map_err(Failure)),
            None => Ok(value?),
        }
    }

    /// Adds a part. A struct's field has a `name`, the waiting key, or else the next position.
    fn push<T: Serialize + ?Sized>(&mut self, name: Option<&str>, part: &T) -> Outcome<()> {
        let (writer, key) = (self.writer, self.key.take());
        let name = match &key {
            Value::String(key) => Some(&**key),
            _ => name,
        };
        let write =
            |own, wire: Option<_>| writer.inner(own, wire.unwrap_or(writer.wire))?.write(part);
        let number = || DataRef::new(None, &to_value(part, built(&INTEGER)?)?).as_i64();
        let pushed = match &mut self.parts {
            Parts::List(own, items) => write(own, writer.wire.items())
                .map_err(|failure| failure.at_index(items.len()))
                .map(|item| items.push(item)),
            Parts::Map(_, own, entries) => write(own, writer.wire.values())
                .map_err(|failure| failure.at_index(entries.len()))
                .map(|value| entries.push((key, value))),
            Parts::Bytes(bytes) => {
                bytes.push(
                    number()?
                        .try_into()
                        .map_err(|_| writer.described_otherwise())?,
                );
                Ok(())
            }
            Parts::Time(_, numbers) => {
                numbers.push(number()?.into());
                Ok(())
            }
            Parts::Record(fields) => fields.push(writer, name, part),
            Parts::Tag(tag) if name == Some(tag) => {
                let tag = *tag;
                return self.enter_variant(tag, &to_value(part, built(&NAME)?)?);
            }
            Parts::Tag(_) => Err(writer.described_otherwise().into()),
        };
        pushed.map_err(|failure| match &self.path {
            Some(path) => failure.in_field(path.variant),
            None => failure,
        })
    }

    fn enter_variant(&mut self, tag: &str, name: &Value) -> Outcome<()> {
        let name = DataRef::new(None, name).as_str()?;
        *self = Self::of_variant(self.writer, name)?;
        // Where the branch itself tells the variant, as in Avro, the schema has no field for the tag.
        if let (Parts::Record(fields), Some(wire)) = (&mut self.parts, self.writer.wire.field(tag))
        {
            fields.values[wire.index()] = Some(Leaf::Symbol(name).fit(wire.schema())?);
        }
        Ok(())
    }
}

impl<'a> Fields<'a> {
    fn push<T: Serialize + ?Sized>(
        &mut self,
        writer: Writer<'a>,
        name: Option<&str>,
        part: &T,
    ) -> Outcome<()> {
        let field = match name {
            Some(name) => self.record.field(name, self.given),
            None => self.record.fields.get(self.given),
        };
        let field = field.ok_or_else(|| writer.described_otherwise())?;
        self.given += 1;
        let wire = field
            .member_of(writer.wire)
            .ok_or_else(|| Error::no_such_field(writer.wire, field.info.name))?;
        let value = writer.inner(field.shape(), wire.schema())?.write(part);
        let value = value.map_err(|failure| failure.in_field(field.info.name))?;
        match self.values[wire.index()].replace(value) {
            None => Ok(()),
            Some(_) => Err(Error::data("the value has it twice")
                .in_field(wire.name())
                .into()),
        }
    }

    fn finish(mut self, writer: Writer<'a>) -> Result<Value> {
        let has_skipped = self.given < self.record.fields.len();
        for field in self.record.fields.iter().filter(|_| has_skipped) {
            if let Some(wire) = field.member_of(writer.wire)
                && self.values[wire.index()].is_none()
            {
                let value = skipped(writer.inner(field.shape(), wire.schema())?, field);
                self.values[wire.index()] = Some(value.map_err(|it| it.in_field(field.info.name))?);
            }
        }
        complete(writer.wire, self.values)
    }
}

/// The value of a field that `skip_serializing_if` has left out. No schema can leave it out too.
fn skipped(writer: Writer<'_>, field: &Field) -> Result<Value> {
    let default = field.info.default;
    let value = match (field.info.skipped, field.shape()) {
        (Skipped::None, _) => writer.write(&None::<()>),
        (Skipped::Empty, Shape::List(_) | Shape::Scalar(Scalar::Bytes)) => writer.write(&[0; 0]),
        (Skipped::Empty, Shape::Map(..)) => writer.write(&BTreeMap::<(), ()>::new()),
        (Skipped::Empty, Shape::Scalar(Scalar::String)) => writer.write(""),
        _ if let Some(value) = default.and_then(|it| (it.write)(DefaultSlot(writer))) => {
            return value;
        }
        (_, Shape::Option(_)) if default.is_none() => writer.write(&None::<()>),
        _ => {
            return Err(
                Error::data("serde leaves the field out, so its value is not known")
                    .with_help("remove `skip_serializing_if`, or add `#[serde(default)]`"),
            );
        }
    };
    value.map_err(|failure| failure.0)
}

macro_rules! by_position {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Value;
            type Error = Failure;

            fn $method<T: Serialize + ?Sized>(&mut self, part: &T) -> Outcome<()> {
                self.push(None, part)
            }

            fn end(self) -> Outcome<Value> {
                self.finish()
            }
        }
    )*};
}

macro_rules! by_name {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Value;
            type Error = Failure;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, part: &T) -> Outcome<()> {
                self.push(Some(name), part)
            }

            fn end(self) -> Outcome<Value> {
                self.finish()
            }
        }
    )*};
}

by_position! {
    SerializeSeq::serialize_element, SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field
}
by_name!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Compound<'_> {
    type Ok = Value;
    type Error = Failure;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Outcome<()> {
        self.key = match (&self.parts, self.writer.wire.keys()) {
            (Parts::Map(own, ..), Some(wire)) => {
                let writer = self.writer.inner(own, wire)?;
                match (own, Kind::of(wire)) {
                    // JSON spells every key as a string.
                    (Shape::Scalar(Scalar::Integer(_)), Kind::String) => {
                        let number = to_value(key, built(&INTEGER)?)?;
                        DataRef::new(None, &number).as_i64()?.to_string().into()
                    }
                    _ => writer.write(key)?,
                }
            }
            // serde writes a struct that has a flattened field as a map.
            _ => to_value(key, built(&NAME)?)?,
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome<()> {
        self.push(None, value)
    }

    fn end(self) -> Outcome<Value> {
        self.finish()
    }
}

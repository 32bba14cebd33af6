//! A serde serializer that builds the value of a schema.

mod compound;
mod document;
mod leaf;

use serde::ser::{Serialize, Serializer};

use super::failure::{Failure, Outcome};
use super::unions;
use crate::json_text::Json;
use crate::{Error, Field, Limits, Result, SchemaRef, Type, Value};
use compound::{Compound, Shape};
pub(crate) use compound::{INTEGER, NAME, built, complete, distinct, stand_in};
pub(crate) use document::json_text;
pub(crate) use leaf::{Leaf, is_temporal, is_unsigned};

pub(crate) fn to_value<T: Serialize + ?Sized>(value: &T, schema: SchemaRef<'_>) -> Result<Value> {
    Writer { schema, level: 0 }
        .write(value)
        .map_err(|failure| failure.0)
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    schema: SchemaRef<'a>,
    /// The containers around the value.
    level: usize,
}

/// The field of a union, or of a struct that is used as one, that a value goes into.
#[derive(Clone, Copy)]
struct Member<'a> {
    union: SchemaRef<'a>,
    field: Field<'a>,
}

impl Member<'_> {
    fn wrap(self, value: Value) -> Result<Value> {
        let mut values = vec![None; self.union.fields().len()];
        values[self.field.index()] = Some(value);
        compound::complete(self.union, values)
    }
}

impl<'a> Writer<'a> {
    fn inner(self, schema: SchemaRef<'a>) -> Result<Self> {
        Limits::default().check_nesting(self.level + 1)?;
        Ok(Self {
            schema,
            level: self.level + 1,
        })
    }

    /// In a union, a scalar goes to the member of its own type, or else to the first that it fits.
    fn leaf(self, leaf: Leaf<'_>, own_type: Type) -> Outcome<Value> {
        let union = self.schema;
        if matches!(leaf, Leaf::Null) || !unions::is_union(union) {
            return Ok(leaf.fit(union)?);
        }
        let is_own = |field: &Field<'_>| {
            field.schema().base_type() == own_type && field.schema().logical_type().is_none()
        };
        let mut candidates = union.fields().filter(is_own).chain(union.fields());
        let fitted = candidates.find_map(|field| Some((field, leaf.fit(field.schema()).ok()?)));
        let (field, value) = fitted.ok_or_else(fits_no_member)?;
        Ok(Member { union, field }.wrap(value)?)
    }

    /// The member that a variant stands for: by name or, in a union, by position.
    fn member(self, index: u32, variant: &str) -> Result<Member<'a>> {
        let union = self.schema;
        let by_name = union
            .fields()
            .find(|&field| unions::names_member(variant, field));
        let by_position = || {
            union
                .fields()
                .nth(index as usize)
                .filter(|&field| unions::is_anonymous(union, field))
        };
        let field = by_name.or_else(by_position).ok_or_else(|| {
            Error::data(format!(
                "the schema has no member for the variant `{variant}`"
            ))
            .with_help("name it after a member, or mark the enum `#[serde(untagged)]`")
        })?;
        Ok(Member { union, field })
    }

    /// In a union, a container goes to the member of its name, or else to the first of its shape.
    fn compound(self, shape: Shape, name: &str) -> Outcome<Compound<'a>> {
        let union = self.schema;
        if !unions::is_union(union) {
            return Ok(Compound::new(self, shape, name, None)?);
        }
        let suited = union
            .fields()
            .filter(|field| shape.suits(field.schema().base_type()));
        let by_name = suited
            .clone()
            .find(|&field| unions::names_member(name, field));
        if by_name.is_none() && shape == Shape::Named && unions::is_oneof(union) {
            // A struct of the members themselves.
            return Ok(Compound::new(self, shape, name, None)?);
        }
        let field = by_name
            .or_else(|| suited.clone().next())
            .ok_or_else(fits_no_member)?;
        Ok(Compound::new(
            self.inner(field.schema())?,
            shape,
            name,
            Some(Member { union, field }),
        )?)
    }

    fn compound_variant(self, shape: Shape, index: u32, variant: &str) -> Outcome<Compound<'a>> {
        let member = self.member(index, variant)?;
        Ok(Compound::new(
            self.inner(member.field.schema())?,
            shape,
            variant,
            Some(member),
        )?)
    }
}

#[cold]
fn fits_no_member() -> Error {
    Error::data("the value fits no member of the union")
}

macro_rules! leaves {
    ($($method:ident($type:ty) => $variant:ident as $own_type:ident;)*) => {$(
        fn $method(self, value: $type) -> Outcome<Value> {
            self.leaf(Leaf::$variant(value.into()), Type::$own_type)
        }
    )*};
}

impl<'a> Serializer for Writer<'a> {
    type Ok = Value;
    type Error = Failure;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    leaves! {
        serialize_bool(bool) => Boolean as Boolean;
        serialize_i8(i8) => Integer as Int8;
        serialize_i16(i16) => Integer as Int16;
        serialize_i32(i32) => Integer as Int32;
        serialize_i64(i64) => Integer as Int64;
        serialize_i128(i128) => Integer as Int64;
        // Connect has no unsigned types, so each prefers the next wider signed one, if there is
        // one.
        serialize_u8(u8) => Integer as Int16;
        serialize_u16(u16) => Integer as Int32;
        serialize_u32(u32) => Integer as Int64;
        serialize_u64(u64) => Integer as Int64;
        serialize_f32(f32) => Float as Float32;
        serialize_f64(f64) => Float as Float64;
        serialize_str(&str) => Text as String;
        serialize_bytes(&[u8]) => Bytes as Bytes;
    }

    fn serialize_u128(self, value: u128) -> Outcome<Value> {
        match value.try_into() {
            Ok(integer) => self.serialize_i128(integer),
            Err(_) => Err(Error::data("the integer needs more than 127 bits").into()),
        }
    }

    fn serialize_char(self, value: char) -> Outcome<Value> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_none(self) -> Outcome<Value> {
        Ok(Leaf::Null.fit(self.schema)?)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        match self.write(value)? {
            // The column has a document, so this is JSON's null and not SQL's.
            Value::Null if self.is_json() => Ok("null".into()),
            value => Ok(value),
        }
    }

    fn serialize_unit(self) -> Outcome<Value> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, name: &str) -> Outcome<Value> {
        self.compound(Shape::Named, name)?.finish()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Outcome<Value> {
        let union = self.schema;
        match union
            .fields()
            .find(|&field| unions::names_member(variant, field))
        {
            Some(field) => {
                let empty = self.inner(field.schema())?.serialize_unit_struct("")?;
                Ok(Member { union, field }.wrap(empty)?)
            }
            None if self.is_json() => Ok(Json::from(variant).to_string().into()),
            None => self.leaf(Leaf::Symbol(variant), Type::String),
        }
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome<Value> {
        self.write(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        index: u32,
        variant: &str,
        value: &T,
    ) -> Outcome<Value> {
        let member = self.member(index, variant)?;
        let value = self.inner(member.field.schema())?.write(value);
        Ok(member.wrap(value.map_err(|failure| failure.in_field(member.field.name()))?)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Compound<'a>> {
        self.compound(Shape::Listed, "")
    }

    fn serialize_tuple(self, length: usize) -> Outcome<Compound<'a>> {
        // This is how chrono's `TimeDelta` comes.
        self.compound(Shape::Listed, if length == 2 { "Duration" } else { "" })
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Compound<'a>> {
        self.compound(Shape::Listed, "")
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        index: u32,
        variant: &str,
        _: usize,
    ) -> Outcome<Compound<'a>> {
        self.compound_variant(Shape::Listed, index, variant)
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Compound<'a>> {
        self.compound(Shape::Named, "map")
    }

    fn serialize_struct(self, name: &str, _: usize) -> Outcome<Compound<'a>> {
        self.compound(Shape::Named, name)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        index: u32,
        variant: &str,
        _: usize,
    ) -> Outcome<Compound<'a>> {
        self.compound_variant(Shape::Named, index, variant)
    }
}

//! A serde serializer that knows both the Rust type and the schema.

mod compound;
mod scalar;

use std::fmt;

use serde::ser::{Serialize, Serializer};

use super::Mapping;
use super::describe::{Body, Scalar, Shape, Union, Variant, VariantKind};
use super::place::only_field;
use super::variants::{Layout, symbol_for};
use crate::typed::unions::{self, is_union};
use crate::typed::{Failure, Leaf, Outcome, json_text, to_value};
use crate::{DataRef, Error, Field, Kind, Result, SchemaRef, Value};
use compound::Compound;

#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    mapping: &'a Mapping,
    own: &'a Shape,
    wire: SchemaRef<'a>,
    /// The containers around the value.
    level: usize,
}

/// The structs and unions around a variant's content, innermost first, each as its field.
struct Path<'a> {
    variant: &'static str,
    steps: [Option<(SchemaRef<'a>, Field<'a>)>; 3],
}

impl<'a> Writer<'a> {
    pub(super) fn new(mapping: &'a Mapping, own: &'a Shape, wire: SchemaRef<'a>) -> Self {
        Self {
            mapping,
            own,
            wire,
            level: 0,
        }
    }

    /// The same writer, inside `level` containers.
    pub(super) fn at_level(self, level: usize) -> Self {
        Self { level, ..self }
    }

    pub(super) fn write<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        if let Some(wire) = self.mapping.unwrap(self.own, self.wire) {
            let inner = self.inner(self.own, wire)?;
            // The wrapper was this option's own, so a further one belongs to what it holds.
            let value = match self.own {
                Shape::Option(_) => value.serialize(inner),
                _ => inner.write(value),
            };
            return Ok(Value::Struct(vec![value?]));
        }
        if let Shape::Scalar(Scalar::Json) = self.own {
            return self.document(value);
        }
        let chooses = matches!(self.own, Shape::Option(_)) || self.union().is_some();
        if is_union(self.wire) && !chooses {
            // Only the value's own type can choose the member, as it does without a derive.
            return Ok(to_value(value, self.wire)?);
        }
        value.serialize(self)
    }

    fn document<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        match self.mapping.has_json_as_text(self.wire) {
            true => Ok(json_text(value, self.level)?.into()),
            false => Ok(to_value(value, self.wire)?),
        }
    }

    fn inner(self, own: &'a Shape, wire: SchemaRef<'a>) -> Result<Self> {
        self.mapping.limits.check_nesting(self.level + 1)?;
        Ok(Self {
            own,
            wire,
            level: self.level + 1,
            ..self
        })
    }

    fn body(self) -> Option<&'a Body> {
        self.mapping.model.definition(self.own).map(|it| &it.body)
    }

    fn union(self) -> Option<&'a Union> {
        self.mapping.model.union(self.own)
    }

    fn variant(self, name: &str) -> Result<(&'a [Variant], &'a Variant)> {
        let Some(Body::Enum(variants) | Body::Union(Union { variants, .. })) = self.body() else {
            return Err(self.described_otherwise());
        };
        let variant = variants.iter().find(|variant| variant.name == name);
        Ok((variants, variant.ok_or_else(|| self.described_otherwise())?))
    }

    /// The writer of a variant's content, and the way from that to the enum's value.
    fn content(self, name: &str) -> Result<(Self, Path<'a>)> {
        let (_, variant) = self.variant(name)?;

        let oneof = self.mapping.oneof_in(self.own, self.wire);
        let found = self
            .mapping
            .branch_for(self.own, variant, oneof.unwrap_or(self.wire));
        let (branch, layout) = found.ok_or_else(|| no_place_for(variant))?;
        let into = |holder: SchemaRef<'a>| Some((holder, only_field(holder)?));
        let holder = into(branch.schema).filter(|_| layout == Layout::InField);
        let wire = holder.map_or(branch.schema, |(_, field)| field.schema());
        let path = Path {
            variant: variant.name,
            steps: [holder, branch.member, oneof.and(into(self.wire))],
        };
        Ok((self.inner(&variant.content, wire)?, path))
    }

    /// A variant without data as a symbol, if the schema has one for it.
    fn symbol(self, name: &str) -> Result<Option<Value>> {
        let (variants, variant) = self.variant(name)?;
        let is_plain =
            Kind::of(self.wire) == Kind::String && unions::symbols(self.wire).next().is_none();
        if is_plain {
            return Ok(Some(variant.name_as_value.clone()));
        }
        Ok(self
            .mapping
            .branches(self.own, self.wire)
            .find_map(|branch| {
                let symbol = symbol_for(variants, variant, branch.schema)?;
                Some(branch.member.into_iter().fold(symbol.into(), as_only_field))
            }))
    }

    #[cold]
    fn described_otherwise(self) -> Error {
        let label = self.mapping.model.label(self.own);
        Error::data(format!(
            "the value is not serialized like the `{label}` that it is described as"
        ))
        .with_help("name the type that it is serialized like with `#[connect(as = …)]`")
    }
}

impl Path<'_> {
    fn wrap(&self, content: Outcome<Value>) -> Outcome<Value> {
        let content = content.map_err(|failure| failure.in_field(self.variant))?;
        // A null in a union's member would leave no member set.
        if content.is_null() && self.steps[0].is_none() {
            let problem = "the variant holds `None`, which a member of a union cannot";
            return Err(Error::data(problem).in_field(self.variant).into());
        }
        Ok(self
            .steps
            .into_iter()
            .flatten()
            .fold(content, as_only_field))
    }
}

/// A struct in which only one field is set.
fn as_only_field(value: Value, (holder, field): (SchemaRef<'_>, Field<'_>)) -> Value {
    let mut values = vec![Value::Null; holder.fields().len()];
    values[field.index()] = value;
    Value::Struct(values)
}

#[cold]
fn no_place_for(variant: &Variant) -> Error {
    let kind = match variant.kind {
        VariantKind::Unit => "symbol or member",
        _ => "member",
    };
    Error::data(format!(
        "the schema has no {kind} for the variant `{}`",
        variant.name
    ))
    .with_help("name the variant, or the struct in it, as the schema does")
}

macro_rules! scalars {
    ($($method:ident($($type:ty),*) => $leaf:ident;)*) => {$(
        fn $method(self, value: $($type)*) -> Outcome<Value> {
            Ok(self.scalar(Leaf::$leaf(value.into()))?)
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

    scalars! {
        serialize_bool(bool) => Boolean;
        serialize_i8(i8) => Integer;
        serialize_i16(i16) => Integer;
        serialize_i32(i32) => Integer;
        serialize_i64(i64) => Integer;
        serialize_i128(i128) => Integer;
        serialize_u8(u8) => Integer;
        serialize_u16(u16) => Integer;
        serialize_u32(u32) => Integer;
        serialize_u64(u64) => Integer;
        serialize_f32(f32) => Float;
        serialize_f64(f64) => Float;
        serialize_str(&str) => Text;
        serialize_bytes(&[u8]) => Bytes;
    }

    fn serialize_u128(self, value: u128) -> Outcome<Value> {
        self.collect_str(&value)
    }

    fn serialize_char(self, value: char) -> Outcome<Value> {
        self.collect_str(&value)
    }

    fn serialize_none(self) -> Outcome<Value> {
        let Shape::Option(own) = self.own else {
            return Err(self.described_otherwise().into());
        };
        let is_unspecified = |zero: &&Value| {
            self.mapping
                .is_unspecified(own, DataRef::new(Some(self.wire), zero))
        };
        match self.wire.default_value().filter(is_unspecified) {
            Some(zero) => Ok(zero.clone()),
            None => Ok(Leaf::Null.fit(self.wire)?),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome<Value> {
        let Shape::Option(own) = self.own else {
            return Err(self.described_otherwise().into());
        };
        match (Self { own, ..self }).write(value)? {
            Value::Null => {
                Err(Error::data("the schema cannot tell `Some(None)` from `None`").into())
            }
            value => Ok(value),
        }
    }

    fn serialize_unit(self) -> Outcome<Value> {
        self.serialize_unit_struct("")
    }

    fn serialize_unit_struct(self, _: &str) -> Outcome<Value> {
        Compound::new(self, None)?.finish()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Outcome<Value> {
        match self.symbol(name)? {
            Some(symbol) => Ok(symbol),
            None if self.union().is_none() => Err(no_place_for(self.variant(name)?.1).into()),
            None => Compound::of_variant(self, name)?.finish(),
        }
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Outcome<Value> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Outcome<Value> {
        let (content, path) = self.content(name)?;
        path.wrap(content.write(value))
    }

    fn serialize_seq(self, _: Option<usize>) -> Outcome<Compound<'a>> {
        Compound::new(self, None)
    }

    fn serialize_tuple(self, _: usize) -> Outcome<Compound<'a>> {
        Compound::new(self, None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Outcome<Compound<'a>> {
        Compound::new(self, None)
    }

    fn serialize_map(self, _: Option<usize>) -> Outcome<Compound<'a>> {
        Compound::new(self, None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Outcome<Compound<'a>> {
        Compound::new(self, None)
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Outcome<Compound<'a>> {
        Compound::of_variant(self, name)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Outcome<Compound<'a>> {
        Compound::of_variant(self, name)
    }

    fn is_human_readable(&self) -> bool {
        self.own.is_human_readable()
    }
}

/// The place that a field's default is written to.
pub struct DefaultSlot<'a>(pub(super) Writer<'a>);

/// A field's default. The derive calls `(&DefaultValue(…)).write_default(…)`, which the compiler
/// takes from [`WriteDefault`] if the type is `Serialize`, and else from [`WriteNoDefault`]. So a
/// type that is only read need not be `Serialize`.
#[derive(Debug)]
pub struct DefaultValue<'a, T>(pub &'a T);

/// See [`DefaultValue`].
pub trait WriteDefault {
    /// Writes the default.
    fn write_default(&self, slot: DefaultSlot<'_>) -> Option<Result<Value>>;
}

/// See [`DefaultValue`].
pub trait WriteNoDefault {
    /// Writes nothing.
    fn write_default(&self, _: DefaultSlot<'_>) -> Option<Result<Value>> {
        None
    }
}

impl<T: Serialize> WriteDefault for DefaultValue<'_, T> {
    fn write_default(&self, slot: DefaultSlot<'_>) -> Option<Result<Value>> {
        Some(slot.0.write(self.0).map_err(|failure| failure.0))
    }
}

impl<T> WriteNoDefault for &DefaultValue<'_, T> {}

impl fmt::Debug for DefaultSlot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DefaultSlot").field(self.0.own).finish()
    }
}

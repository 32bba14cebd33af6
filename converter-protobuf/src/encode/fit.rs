//! Whether a field of a message can hold the values of a Connect schema.

use converter_core::internal::Kind;
use converter_core::internal::text::Quoted;
use converter_core::{Error, Result, SchemaRef, Type};

use super::compile::Compiler;
use super::plan::{Integer, Op};
use crate::mapping::STRUCT_SUFFIX;
use crate::mapping::marks::{self, Natural};
use crate::schema::{FieldType, Label, LinkedField, Scalar, names};

/// How closely a message must match the data's schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    /// Each value needs a field of its name that can hold it.
    Lax,
    /// Also, types have the names and encodings that the data's own schema would give them.
    Strict,
}

impl Fit {
    pub(crate) const ADVICE: &str = "to write it all the same, turn `latest.compatibility.strict` or `id.compatibility.strict` off";
}

impl Compiler<'_> {
    /// Whether a field's type is the one that the schema would be given, or is encoded like it.
    pub(super) fn is_natural(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Result<bool> {
        let name = self.pool.name_of(to.of_type);
        let scalar = match to.of_type {
            FieldType::Scalar(scalar) => Some(scalar),
            FieldType::Enum(_) => Some(Scalar::Int32),
            FieldType::Message(_) | FieldType::Group => None,
        };
        Ok(match self.options.natural_type(schema)? {
            Natural::Scalar(own) => scalar.is_some_and(|scalar| scalar.is_encoded_like(own)),
            Natural::Enum(_) => scalar.is_some_and(|scalar| scalar.is_encoded_like(Scalar::Int32)),
            Natural::Known(known) => known.full_name() == name,
            Natural::Struct => schema.name().is_none_or(|own| {
                let rest =
                    names::short(name).strip_prefix(&self.options.scrubbed(names::short(own)));
                matches!(rest, Some("" | STRUCT_SUFFIX))
            }),
        })
    }

    pub(super) fn misfit(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Result<Op> {
        self.misfit_as(Kind::of(schema), to)
    }

    /// Unless the check is strict, only a value that is not null fails.
    pub(super) fn misfit_as(&self, kind: Kind, to: &LinkedField) -> Result<Op> {
        let error = Error::data(format!("{} cannot hold {kind}", self.describe(to)))
            .with_help("convert the field, or register a schema that fits the data");
        if self.fit == Fit::Strict { Err(error) } else { Ok(Op::Refuse(error)) }
    }

    pub(super) fn unnatural(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Error {
        let (field, kind) = (self.describe(to), Kind::of(schema));
        Error::data(format!("{field} has another name or encoding than {kind} of this schema"))
            .with_help(Fit::ADVICE)
    }

    fn describe(&self, to: &LinkedField) -> String {
        let label = if to.label == Label::Repeated { "repeated " } else { "" };
        format!("the schema's {label}{}", Quoted(self.pool.name_of(to.of_type)))
    }
}

/// How a primitive is written as a scalar, if it can be.
pub(super) fn scalar_op(
    schema: SchemaRef<'_>,
    to: Scalar,
    narrow: Option<Type>,
) -> Result<Option<Op>> {
    Ok(Some(match (Kind::of(schema), to) {
        (Kind::Boolean, Scalar::Bool) => Op::Bool,
        (Kind::Int32, Scalar::Int32 | Scalar::Int64) if narrow.is_none() => Op::Int32,
        (Kind::Int64, Scalar::Int64) => Op::Int64,
        (Kind::Float32, Scalar::Float) => Op::Float,
        (Kind::Float64, Scalar::Double) => Op::Double,
        (Kind::String, Scalar::String | Scalar::Bytes) => Op::String,
        (Kind::Bytes, Scalar::Bytes) => Op::Bytes,
        (Kind::Float32, Scalar::Double)
        | (Kind::Float64, Scalar::Float)
        | (Kind::Bytes, Scalar::String) => Op::Converted(to),
        (kind @ (Kind::Int8 | Kind::Int16 | Kind::Int32 | Kind::Int64), _) if to.is_integer() => {
            // An int64 that was read from an unsigned type holds its bits.
            let holds_bits = kind == Kind::Int64
                && marks::scalar_of(schema)?.map(Scalar::wrappable) == Some(Scalar::Uint64);
            let range = match (narrow, to.wrappable()) {
                (Some(Type::Int8), _) => i8::MIN.into()..=i8::MAX.into(),
                (Some(_), _) => i16::MIN.into()..=i16::MAX.into(),
                (_, Scalar::Int32) => i32::MIN.into()..=i32::MAX.into(),
                (_, Scalar::Uint32) => 0..=u32::MAX.into(),
                (_, Scalar::Uint64) if !holds_bits => 0..=i64::MAX,
                _ => i64::MIN..=i64::MAX,
            };
            Op::Integer(Box::new(Integer { scalar: to, range }))
        }
        _ => return Ok(None),
    }))
}

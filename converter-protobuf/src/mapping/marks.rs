//! The names and parameters by which a Connect schema remembers what it was in Protobuf.

use converter_core::schema_parameters::{PROTOBUF_TAG, PROTOBUF_TYPE};
use converter_core::text::Quoted;
use converter_core::{Error, Kind, LogicalType, Result, SchemaRef, Type};

use crate::schema::{MAX_FIELD_NUMBER, Scalar, WellKnown};
use crate::settings::Options;

pub(super) const UNION_PREFIX: &str = "io.confluent.connect.protobuf.Union.";
pub(super) const GENERALIZED_UNION: &str = "org.apache.kafka.connect.data.Union";
pub(super) const VARIANT: &str = "org.apache.kafka.connect.data.Variant";
/// The package of a root whose name is short.
pub(super) const PACKAGE: &str = "kconv.protobuf.package";
/// The Protobuf message that a count of micro- or nanoseconds was read from. Without this
/// parameter, it is written as an int64.
pub(super) const MESSAGE: &str = "kconv.protobuf.message";

/// What a schema that is neither an array nor a map becomes, unless a registered schema decides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum DefaultType<'a> {
    Scalar(Scalar),
    Enum(&'a str),
    Known(WellKnown),
    Struct,
}

impl Options {
    /// The parameter that names an enum, and begins those of its constants.
    pub(super) fn enum_parameter(&self) -> &'static str {
        match self.generalized_sum_types {
            true => "org.apache.kafka.connect.data.Enum",
            false => "io.confluent.connect.protobuf.Enum",
        }
    }

    /// An enum's symbols, each with the text of its number.
    pub(crate) fn symbols<'a>(
        &self,
        schema: SchemaRef<'a>,
    ) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let prefix = self.enum_parameter();
        schema.parameters().filter_map(move |(parameter, number)| {
            Some((parameter.strip_prefix(prefix)?.strip_prefix('.')?, number))
        })
    }

    /// The name of the oneof, if a struct is a union.
    pub(crate) fn union_name<'a>(&self, schema: SchemaRef<'a>) -> Option<&'a str> {
        let name = match self.generalized_sum_types {
            true => schema.parameter(GENERALIZED_UNION),
            false => schema.name()?.strip_prefix(UNION_PREFIX),
        };
        name.filter(|_| schema.base_type() == Type::Struct)
    }

    pub(crate) fn default_type<'a>(&self, schema: SchemaRef<'a>) -> Result<DefaultType<'a>> {
        let kind = Kind::of(schema);
        if let (Kind::String | Kind::Int32, Some(name)) =
            (kind, schema.parameter(self.enum_parameter()))
        {
            return Ok(DefaultType::Enum(name));
        }
        let is_instant = matches!(
            schema.logical_type(),
            Some(LogicalType::MicroInstant | LogicalType::NanoInstant)
        );
        if let Some(known) = schema.logical_type().and_then(message_of)
            && (is_instant || schema.parameter(MESSAGE) == Some(known.full_name()))
        {
            return Ok(DefaultType::Known(known));
        }
        Ok(match (kind, scalar_of(schema)?) {
            (_, Some(scalar)) if self.wrapper_for_nullables && schema.is_optional() => {
                DefaultType::Known(WellKnown::Wrapper(scalar.wrappable()))
            }
            (_, Some(scalar)) => DefaultType::Scalar(scalar),
            (Kind::Decimal, _) => DefaultType::Known(WellKnown::Decimal),
            (Kind::Date, _) => DefaultType::Known(WellKnown::Date),
            (Kind::Time, _) => DefaultType::Known(WellKnown::TimeOfDay),
            (Kind::Timestamp, _) => DefaultType::Known(WellKnown::Timestamp),
            (Kind::Struct, _) if schema.name() == Some(VARIANT) => {
                DefaultType::Known(WellKnown::Variant)
            }
            (Kind::Struct, _) => DefaultType::Struct,
            _ => {
                return Err(Error::data(format!(
                    "Protobuf cannot have {kind} in a list or a oneof"
                ))
                .with_help("put it into a struct of its own"));
            }
        })
    }
}

/// The message that can hold a date or a time that is stored as a plain integer.
pub(crate) fn message_of(logical: LogicalType) -> Option<WellKnown> {
    use LogicalType::*;
    Some(match logical {
        EpochDate => WellKnown::Date,
        MilliTime | MicroTime | NanoTime => WellKnown::TimeOfDay,
        MilliTimestamp | MicroTimestamp | NanoTimestamp | MicroInstant | NanoInstant => {
            WellKnown::Timestamp
        }
        MicroDuration | NanoDuration => WellKnown::Duration,
        _ => return None,
    })
}

/// The scalar for a primitive without a logical type of Connect's, or for a Decimal that was one.
pub(crate) fn scalar_of(schema: SchemaRef<'_>) -> Result<Option<Scalar>> {
    Ok(Some(
        match (Kind::of(schema), schema.parameter(PROTOBUF_TYPE)) {
            (Kind::Int32 | Kind::Int64, Some(name)) => Scalar::named(name)
                .filter(|scalar| scalar.is_integer())
                .ok_or_else(|| {
                    let name = Quoted(name);
                    Error::data(format!(
                        "expected an integer type as `{PROTOBUF_TYPE}`, found {name}"
                    ))
                })?,
            (Kind::Decimal, Some("uint64")) => Scalar::Uint64,
            (Kind::Decimal, Some("fixed64")) => Scalar::Fixed64,
            (Kind::Boolean, _) => Scalar::Bool,
            (Kind::Int8 | Kind::Int16 | Kind::Int32, _) => Scalar::Int32,
            (Kind::Int64, _) => Scalar::Int64,
            (Kind::Float32, _) => Scalar::Float,
            (Kind::Float64, _) => Scalar::Double,
            (Kind::String, _) => Scalar::String,
            (Kind::Bytes, _) => Scalar::Bytes,
            _ => return Ok(None),
        },
    ))
}

/// The number that a field asks for.
pub(super) fn tag_of(schema: SchemaRef<'_>) -> Result<Option<u32>> {
    let parse = |tag: &str| {
        tag.parse()
            .ok()
            .filter(|number| (1..=MAX_FIELD_NUMBER).contains(number))
            .ok_or_else(|| {
                let tag = Quoted(tag);
                Error::data(format!(
                    "expected 1 to {MAX_FIELD_NUMBER} as `{PROTOBUF_TAG}`, found {tag}"
                ))
            })
    };
    schema.parameter(PROTOBUF_TAG).map(parse).transpose()
}

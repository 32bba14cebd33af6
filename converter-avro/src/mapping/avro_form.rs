//! Which kind of Avro type a Connect schema becomes.

use converter_core::text::Quoted;
use converter_core::{Error, Result, SchemaRef, Type};

use super::{Packed, marks};
use crate::settings::Options;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum AvroForm<'a> {
    Primitive,
    Enum {
        name: &'a str,
        symbols: Vec<&'a str>,
    },
    Fixed {
        name: &'a str,
        size: usize,
    },
    Array,
    Map,
    /// An array of records with the fields `key` and `value`.
    Pairs,
    Union,
    Record {
        name: Option<&'a str>,
    },
}

impl<'a> AvroForm<'a> {
    pub(super) fn of(schema: SchemaRef<'a>, options: &Options) -> Result<Self> {
        if let Some(packed) = Packed::of_connect(schema) {
            let fixed = schema.parameter(marks::FIXED_NAME).zip(packed.size());
            return Ok(fixed.map_or(Self::Primitive, |(name, size)| Self::Fixed { name, size }));
        }
        Ok(match schema.base_type() {
            Type::String => Self::enumeration(schema, options).unwrap_or(Self::Primitive),
            Type::Bytes => match (schema.name(), integer_parameter(schema, marks::FIXED_SIZE)) {
                (Some(name), Some(size)) => Self::Fixed { name, size: size? },
                _ => Self::Primitive,
            },
            Type::Array => Self::Array,
            Type::Map if has_string_keys(schema, options) => Self::Map,
            Type::Map => Self::Pairs,
            Type::Struct if is_union(schema) => Self::Union,
            Type::Struct => Self::Record {
                name: schema.name(),
            },
            _ => Self::Primitive,
        })
    }

    fn enumeration(schema: SchemaRef<'a>, options: &Options) -> Option<Self> {
        // As in Java, an enum is written as a plain `string` unless one of these is set.
        let mark = match (options.generalized, options.enhanced) {
            (true, _) => marks::GENERALIZED_ENUM,
            (false, true) => marks::ENUM,
            (false, false) => return None,
        };
        Self::marked_enumeration(schema, mark)
    }

    /// The enum that a schema stands for, whatever the settings.
    pub(super) fn any_enumeration(schema: SchemaRef<'a>) -> Option<Self> {
        let marks = [marks::ENUM, marks::GENERALIZED_ENUM];
        marks
            .into_iter()
            .find_map(|mark| Self::marked_enumeration(schema, mark))
    }

    fn marked_enumeration(schema: SchemaRef<'a>, mark: &'a str) -> Option<Self> {
        Some(Self::Enum {
            name: schema.parameter(mark)?,
            symbols: symbols(schema, mark).collect(),
        })
    }
}

/// The symbols of a string that is marked as an enum, also where it is written as a `string`.
pub(crate) fn declared_symbols(schema: SchemaRef<'_>) -> impl Iterator<Item = &str> {
    symbols(schema, marks::ENUM).chain(symbols(schema, marks::GENERALIZED_ENUM))
}

/// The name of such an enum.
pub(crate) fn enum_name(schema: SchemaRef<'_>) -> Option<&str> {
    (schema.parameter(marks::ENUM)).or(schema.parameter(marks::GENERALIZED_ENUM))
}

fn symbols<'a>(schema: SchemaRef<'a>, mark: &'a str) -> impl Iterator<Item = &'a str> {
    schema
        .parameters()
        .filter_map(move |(key, _)| key.strip_prefix(mark)?.strip_prefix('.'))
}

/// Whether a schema stands for Avro's `null`.
pub(super) fn is_null(schema: SchemaRef<'_>) -> bool {
    schema.base_type() == Type::String
        && schema.is_optional()
        && schema.default_value().is_none()
        && schema.parameter(marks::NULL).is_some()
}

/// Whether a struct stands for a union.
pub(crate) fn is_union(schema: SchemaRef<'_>) -> bool {
    schema.base_type() == Type::Struct
        && (schema.name() == Some(marks::UNION)
            || schema.parameter(marks::GENERALIZED_UNION).is_some())
}

pub(super) fn has_string_keys(map: SchemaRef<'_>, options: &Options) -> bool {
    map.keys().is_some_and(|keys| {
        keys.base_type() == Type::String && (!keys.is_optional() || options.optional_map_keys)
    })
}

pub(super) fn integer_parameter<T: std::str::FromStr>(
    schema: SchemaRef<'_>,
    name: &str,
) -> Option<Result<T>> {
    let text = schema.parameter(name)?;
    let found = Quoted(text);
    Some(text.parse().map_err(|_| {
        Error::data(format!(
            "expected a whole number as the parameter `{name}`, found {found}"
        ))
    }))
}

/// Identifies a struct's list of fields, which all uses of one recursive struct share, or else the
/// schema itself.
pub(crate) fn fields_id(schema: SchemaRef<'_>) -> usize {
    schema
        .fields()
        .next()
        .map_or(schema.node_id(), |field| field.name().as_ptr().addr())
}

/// The schemas of a struct's fields, an array's items, or a map's keys and values.
pub(crate) fn parts(schema: SchemaRef<'_>) -> impl Iterator<Item = (&str, SchemaRef<'_>)> {
    let unnamed = [
        ("items", schema.items()),
        ("key", schema.keys()),
        ("value", schema.values()),
    ];
    let unnamed = unnamed
        .into_iter()
        .filter_map(|(name, part)| Some((name, part?)));
    schema
        .fields()
        .map(|field| (field.name(), field.schema()))
        .chain(unnamed)
}

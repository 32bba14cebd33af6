//! Which kind of Avro type a Connect schema becomes.

use converter_core::internal::text::Quoted;
use converter_core::internal::{Kind, node_id};
use converter_core::{Error, LogicalType, Result, SchemaRef, Type};
use foldhash::HashSet;

use super::marks;
use crate::settings::Options;

#[derive(PartialEq)]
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
            Type::Struct => Self::Record { name: schema.name() },
            _ => Self::Primitive,
        })
    }

    fn enumeration(schema: SchemaRef<'a>, options: &Options) -> Option<Self> {
        let mark = match (options.generalized, options.enhanced) {
            (true, _) => marks::GENERALIZED_ENUM,
            (false, true) => marks::ENUM,
            (false, false) => return None,
        };
        let name = schema.parameter(mark)?;
        let symbol = |(key, _): (&'a str, _)| key.strip_prefix(mark)?.strip_prefix('.');
        Some(Self::Enum { name, symbols: schema.parameters().filter_map(symbol).collect() })
    }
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
        Error::data(format!("expected a whole number as the parameter `{name}`, found {found}"))
    }))
}

/// Identifies a struct's list of fields, which all uses of one recursive struct share, or else the
/// schema itself.
pub(crate) fn fields_id(schema: SchemaRef<'_>) -> usize {
    schema.fields().next().map_or(node_id(schema), |field| field.name().as_ptr().addr())
}

/// The schemas of a struct's fields, an array's items, or a map's keys and values.
pub(crate) fn parts(schema: SchemaRef<'_>) -> impl Iterator<Item = (&str, SchemaRef<'_>)> {
    let unnamed = [("items", schema.items()), ("key", schema.keys()), ("value", schema.values())];
    let unnamed = unnamed.into_iter().filter_map(|(name, part)| Some((name, part?)));
    schema.fields().map(|field| (field.name(), field.schema())).chain(unnamed)
}

/// Compares schemas that have one Avro name, and remembers which it has found alike.
#[derive(Default)]
pub(super) struct ShapeComparer {
    alike: HashSet<(usize, usize)>,
}

impl ShapeComparer {
    /// Whether values of both mean the same under the Avro type of either.
    pub(super) fn are_alike(
        &mut self,
        first: SchemaRef<'_>,
        second: SchemaRef<'_>,
        options: &Options,
    ) -> Result<bool> {
        let mut pending = vec![(first, second)];
        while let Some((first, second)) = pending.pop() {
            if meaning(first) != meaning(second)
                || AvroForm::of(first, options)? != AvroForm::of(second, options)?
            {
                return Ok(false);
            }
            let ids = (fields_id(first), fields_id(second));
            if ids.0 == ids.1 || !self.alike.insert(ids) {
                continue;
            }
            let outline = |(name, part): (_, SchemaRef<'_>)| (name, part.is_optional());
            if !parts(first).map(outline).eq(parts(second).map(outline)) {
                return Ok(false);
            }
            pending.extend(parts(first).zip(parts(second)).map(|((_, a), (_, b))| (a, b)));
        }
        Ok(true)
    }
}

/// The kind of value, and the logical type if that gives a number its unit.
fn meaning(schema: SchemaRef<'_>) -> (Kind, Option<LogicalType>) {
    let has_unit = |logical: &LogicalType| {
        logical.time_unit().is_some() || matches!(logical, LogicalType::Decimal { .. })
    };
    (Kind::of(schema), schema.logical_type().filter(has_unit))
}

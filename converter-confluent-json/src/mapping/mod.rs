//! Between Connect's schemas and JSON Schema.

mod definitions;
mod form;
mod from_connect;
mod labels;
mod properties;
mod registered;
mod simple;
mod to_connect;
mod widen;

use converter_core::{SchemaRef, Type};
pub(crate) use from_connect::from_connect;
pub(crate) use registered::{OmitNulls, as_registered};
pub(crate) use to_connect::to_connect;

use crate::enums::{ENUM, GENERALIZED_ENUM, enum_symbols, symbols_of};
use crate::settings::Options;

/// Parameters that start with this stand for keywords, and are not written as parameters.
const OWN_PARAMETERS: &str = "io.confluent.connect.json";
/// The parameter of a schema that later uses refer to.
const ID: &str = "io.confluent.connect.json.Id";
const NULL_SYMBOL: &str = "<NULL>";

/// The types that `connect.type` can name on a number. Each is spelled as it prints.
const NUMBER_TYPES: [Type; 7] = [
    Type::Int8,
    Type::Int16,
    Type::Int32,
    Type::Int64,
    Type::Float32,
    Type::Float64,
    Type::Bytes,
];

/// How many of the values that a JSON Schema allows fit its Connect schema. Each width includes
/// those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Width {
    /// The values that Java's Connect schema holds.
    Java,
    /// Also every member that the schema declares anywhere, and every type that it names.
    Members,
    /// Also values of other types than its keywords are meant for.
    Types,
}

#[derive(Clone, Copy)]
struct Context<'o> {
    options: &'o Options,
    width: Width,
}

/// A struct's fields, an array's items, or a map's keys and values.
fn parts(schema: SchemaRef<'_>) -> impl Iterator<Item = (&str, SchemaRef<'_>)> {
    let unnamed = [schema.items(), schema.keys(), schema.values()]
        .into_iter()
        .flatten();
    schema
        .fields()
        .map(|field| (field.name(), field.schema()))
        .chain(unnamed.map(|part| ("", part)))
}

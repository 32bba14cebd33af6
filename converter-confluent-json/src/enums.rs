//! How the parameters of a Connect schema mark a string as an enum.

use converter_core::{SchemaRef, Type};

/// The parameter that marks an enum. Its symbols' parameters add a point and the symbol.
pub(crate) const ENUM: &str = "io.confluent.connect.json.Enum";
pub(crate) const GENERALIZED_ENUM: &str = "org.apache.kafka.connect.data.Enum";

/// The symbols of a string that is marked as an enum, in either way.
pub(crate) fn enum_symbols(schema: SchemaRef<'_>) -> Option<impl Iterator<Item = &str>> {
    let marker = [ENUM, GENERALIZED_ENUM]
        .into_iter()
        .find(|it| schema.parameter(it).is_some());
    marker
        .filter(|_| schema.base_type() == Type::String)
        .map(|marker| symbols_of(schema, marker))
}

pub(crate) fn symbols_of<'s>(
    schema: SchemaRef<'s>,
    marker: &'static str,
) -> impl Iterator<Item = &'s str> {
    schema
        .parameters()
        .filter_map(move |(name, _)| name.strip_prefix(marker)?.strip_prefix('.'))
}

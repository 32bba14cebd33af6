//! Avro's logical types, and the Connect types that stand for them.
//!
//! Java knows four. The others are read as Debezium's types where it has one. Those are written
//! without a `logicalType`, so a parameter says that this one came with it.

use converter_core::json_text::Json;
use converter_core::{Error, Kind, Limits, LogicalType, Result, SchemaRef, Type};

use super::conversion::contradict;
use super::marks;
use crate::schema::{Node, Properties, Shape, is_property};
use crate::settings::Options;

const PROPERTY: &str = "logicalType";

const TYPES: [(&str, LogicalType); 13] = [
    ("decimal", LogicalType::Decimal { scale: 0 }),
    ("date", LogicalType::Date),
    ("time-millis", LogicalType::Time),
    ("timestamp-millis", LogicalType::Timestamp),
    ("timestamp-micros", LogicalType::MicroInstant),
    ("timestamp-nanos", LogicalType::NanoInstant),
    ("time-micros", LogicalType::MicroTime),
    ("local-timestamp-millis", LogicalType::MilliTimestamp),
    ("local-timestamp-micros", LogicalType::MicroTimestamp),
    ("local-timestamp-nanos", LogicalType::NanoTimestamp),
    ("uuid", LogicalType::Uuid),
    ("duration", LogicalType::Interval),
    ("big-decimal", LogicalType::VariableScaleDecimal),
];

/// What a type's `logicalType` stands for, if it is a known one on the right base.
pub(super) fn stated(node: &Node) -> Option<LogicalType> {
    use LogicalType::{Decimal, Interval, Uuid, VariableScaleDecimal};
    match (&node.shape, by_avro_name(node.logical_type()?)?) {
        (_, Decimal { .. }) => node.decimal_scale().map(|scale| Decimal { scale }),
        (Shape::String | Shape::Fixed(_, 16), logical @ Uuid)
        | (Shape::Fixed(_, 12), logical @ Interval)
        | (Shape::Bytes, logical @ VariableScaleDecimal) => Some(logical),
        (Shape::Int, logical) if logical.base_type() == Type::Int32 => Some(logical),
        (Shape::Long, logical) if logical.base_type() == Type::Int64 => Some(logical),
        _ => None,
    }
}

/// The logical type that a type is read as. Except for Java's four, a `connect.name` goes first.
pub(super) fn read_as(node: &Node, options: &Options) -> Option<LogicalType> {
    let name = node.property(marks::NAME).and_then(Json::as_str);
    stated(node).filter(|&logical| {
        is_known_to_java(logical)
            || !options.has_javas_schemas() && name.is_none_or(|name| name == logical.name())
    })
}

/// The parameters that bring a `logicalType` back when the data is written again.
pub(super) fn parameters(node: &Node, options: &Options) -> Vec<(&'static str, Option<String>)> {
    let logical = read_as(node, options);
    let is_dropped = options.has_javas_schemas() || logical.is_some_and(is_known_to_java);
    let Some(name) = node.logical_type().filter(|_| !is_dropped) else {
        return Vec::new();
    };
    let fixed = node.name().filter(|_| logical.is_some());
    let others: Properties = node
        .properties
        .iter()
        .filter(|(name, _)| is_logical_property(name))
        .cloned()
        .collect();
    vec![
        (
            marks::LOGICAL_TYPE,
            (!logical.is_some_and(is_instant)).then(|| name.to_owned()),
        ),
        (marks::FIXED_NAME, fixed.map(|name| name.full().to_owned())),
        (
            marks::LOGICAL_PROPERTIES,
            (!others.is_empty()).then(|| Json::Object(others).to_string()),
        ),
    ]
}

/// The schema's logical type, if Java lacks it and its `logicalType` alone reads back as it.
pub(super) fn restored(schema: SchemaRef<'_>) -> Option<LogicalType> {
    let logical = schema
        .logical_type()
        .filter(|&logical| !is_known_to_java(logical))?;
    let is_marked = match schema.parameter(marks::LOGICAL_TYPE) {
        Some(name) => by_avro_name(name) == Some(logical),
        None => is_instant(logical),
    };
    let is_whole = match logical {
        LogicalType::Interval => schema.parameter(marks::FIXED_NAME).is_some(),
        LogicalType::VariableScaleDecimal => {
            let fields = schema
                .fields()
                .map(|field| (field.name(), Kind::of(field.schema())));
            fields.eq([("scale", Kind::Int32), ("value", Kind::Bytes)])
        }
        _ => true,
    };
    (is_marked && is_whole).then_some(logical)
}

/// The `logicalType` that a schema is written with.
pub(super) fn written(schema: SchemaRef<'_>) -> Option<&str> {
    let own = schema.logical_type();
    if let Some(logical) = own
        .filter(|&logical| is_known_to_java(logical))
        .or_else(|| restored(schema))
    {
        return TYPES
            .iter()
            .find(|(_, it)| it.name() == logical.name())
            .map(|&(name, _)| name);
    }
    // A transform may have changed the type and kept the parameters.
    let is_outdated = |marked: LogicalType| match own {
        Some(own) => contradict(own, marked),
        None => schema.name().is_none() && schema.base_type() == marked.base_type(),
    };
    let name = schema.parameter(marks::LOGICAL_TYPE);
    name.filter(|name| !by_avro_name(name).is_some_and(is_outdated))
}

/// The `logicalType` of a schema, and the properties that came with it.
pub(super) fn properties(schema: SchemaRef<'_>, limits: &Limits) -> Result<Properties> {
    let Some(name) = written(schema) else {
        return Ok(Vec::new());
    };
    let mut properties = vec![(PROPERTY.to_owned(), name.into())];
    if let Some(text) = schema.parameter(marks::LOGICAL_PROPERTIES)
        && !schema.logical_type().is_some_and(is_known_to_java)
    {
        let Ok(Json::Object(others)) = Json::parse(text, limits) else {
            let name = marks::LOGICAL_PROPERTIES;
            return Err(Error::data(format!(
                "expected a JSON object as the parameter `{name}`"
            )));
        };
        properties.extend(
            others
                .into_iter()
                .filter(|(name, _)| is_logical_property(name)),
        );
    }
    Ok(properties)
}

pub(super) fn is_known_to_java(logical: LogicalType) -> bool {
    use LogicalType::{Date, Decimal, Time, Timestamp};
    matches!(logical, Decimal { .. } | Date | Time | Timestamp)
}

/// Debezium has no such types, so they need no parameter to say that they came from Avro.
fn is_instant(logical: LogicalType) -> bool {
    matches!(
        logical,
        LogicalType::MicroInstant | LogicalType::NanoInstant
    )
}

/// Whether a property may belong to the `logicalType`, as `maxLength` does to Hive's `varchar`.
fn is_logical_property(name: &str) -> bool {
    let is_carried =
        name.starts_with(marks::CONNECT_PREFIX) || name.starts_with(marks::AVRO_PREFIX);
    is_property(name) && !is_carried && ![PROPERTY, "default"].contains(&name)
}

fn by_avro_name(name: &str) -> Option<LogicalType> {
    TYPES
        .iter()
        .find(|(known, _)| *known == name)
        .map(|&(_, logical)| logical)
}

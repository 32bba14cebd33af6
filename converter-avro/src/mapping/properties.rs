//! The properties that carry a Connect schema's labels in an Avro type.

use converter_core::internal::Kind;
use converter_core::internal::json::Json;
use converter_core::{LogicalType, Result, SchemaRef};

use super::avro_form::integer_parameter;
use super::json_default::DefaultSpeller;
use super::{DEFAULT_PRECISION, marks};
use crate::schema::Properties;
use crate::settings::Options;

/// The properties, in Java's order.
pub(super) fn properties(
    schema: SchemaRef<'_>,
    defaults: &mut DefaultSpeller<'_>,
    options: &Options,
) -> Result<Properties> {
    let mut members: Vec<(&str, Json)> = Vec::new();
    if let Some(LogicalType::Decimal { scale }) = schema.logical_type() {
        let precision = integer_parameter(schema, marks::PRECISION).transpose()?;
        members.push(("scale", Json::number(scale)));
        members.push(("precision", Json::number(precision.unwrap_or(DEFAULT_PRECISION))));
    }
    if options.meta_data {
        members.append(&mut connect_properties(schema, defaults, options)?);
    }
    members.extend(logical_type(schema).map(|name| ("logicalType", name.into())));
    let of_avro = schema.parameters().filter(|(name, _)| name.starts_with(marks::AVRO_PREFIX));
    members.extend(of_avro.map(|(name, value)| (name, value.into())));
    Ok(members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn connect_properties(
    schema: SchemaRef<'_>,
    defaults: &mut DefaultSpeller<'_>,
    options: &Options,
) -> Result<Vec<(&'static str, Json)>> {
    let is_flag = |name| name == marks::FIELD_DEFAULT && !options.discard_type_doc_default;
    let parameters = schema.parameters().filter(|&(name, _)| !is_flag(name));
    let parameters: Vec<_> = parameters.map(|(name, value)| (name, Json::from(value))).collect();
    let is_default_of_field = parameters.len() < schema.parameters().len();
    let default = if is_default_of_field { None } else { defaults.spell(schema)? };
    let is_narrow = matches!(Kind::of(schema), Kind::Int8 | Kind::Int16);
    let members = [
        (marks::DOC, schema.doc().map(Json::from)),
        (marks::VERSION, schema.version().map(Json::number)),
        (marks::PARAMETERS, (!parameters.is_empty()).then(|| Json::object(parameters))),
        (marks::DEFAULT, default.map(|default| default.json)),
        (marks::NAME, schema.name().map(Json::from)),
        (marks::TYPE, is_narrow.then(|| schema.base_type().to_string().into())),
    ];
    Ok(members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

fn logical_type(schema: SchemaRef<'_>) -> Option<&'static str> {
    match Kind::of(schema) {
        Kind::Decimal => Some("decimal"),
        Kind::Date => Some("date"),
        Kind::Time => Some("time-millis"),
        Kind::Timestamp => Some("timestamp-millis"),
        _ => None,
    }
}

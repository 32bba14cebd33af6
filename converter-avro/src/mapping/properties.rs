//! The properties that carry a Connect schema's labels in an Avro type.

use converter_core::json_text::Json;
use converter_core::schema_parameters::DECIMAL_PRECISION;
use converter_core::{Kind, LogicalType, Result, SchemaRef};

use super::avro_form::integer_parameter;
use super::json_default::DefaultToJson;
use super::{DEFAULT_PRECISION, logical, marks};
use crate::schema::Properties;
use crate::settings::Options;

/// The properties, in Java's order.
pub(super) fn properties(
    schema: SchemaRef<'_>,
    defaults: &mut DefaultToJson<'_>,
    options: &Options,
) -> Result<Properties> {
    let mut members: Vec<(&str, Json)> = Vec::new();
    if let Some(LogicalType::Decimal { scale }) = schema.logical_type() {
        // Avro requires a precision and Connect has none, so Java declares 64 by default.
        let precision = integer_parameter(schema, DECIMAL_PRECISION).transpose()?;
        members.push(("scale", Json::number(scale)));
        members.push((
            "precision",
            Json::number(precision.unwrap_or(DEFAULT_PRECISION)),
        ));
    }
    if options.meta_data {
        members.append(&mut connect_properties(schema, defaults, options)?);
    }
    let logical = logical::properties(schema, &options.limits)?;
    members.extend(
        logical
            .iter()
            .map(|(name, value)| (name.as_str(), value.clone())),
    );
    // Java copies these to the type whatever `connect.meta.data` says.
    let of_avro = schema
        .parameters()
        .filter(|(name, _)| name.starts_with(marks::AVRO_PREFIX));
    members.extend(of_avro.map(|(name, value)| (name, value.into())));
    Ok(members
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect())
}

fn connect_properties<'a>(
    schema: SchemaRef<'a>,
    defaults: &mut DefaultToJson<'_>,
    options: &Options,
) -> Result<Vec<(&'static str, Json)>> {
    let is_flag = |name| name == marks::FIELD_DEFAULT && !options.discard_type_doc_default;
    let is_listed = |name: &'a str| !is_flag(name) && !name.starts_with(marks::OWN_PREFIX);
    let parameters = schema.parameters().filter(|&(name, _)| is_listed(name));
    let parameters: Vec<_> = parameters
        .map(|(name, value)| (name, Json::from(value)))
        .collect();
    let is_default_of_field = schema.parameters().any(|(name, _)| is_flag(name));
    let default = if is_default_of_field {
        None
    } else {
        defaults.default_of(schema)?
    };
    // Avro has only `int` for these two.
    let is_narrow = matches!(Kind::of(schema), Kind::Int8 | Kind::Int16);
    // The `logicalType` says as much, and the type is then spelled as it was read.
    let is_implied = logical::restored(schema).is_some();
    let version = schema
        .version()
        .filter(|&version| !is_implied || version != 1);
    let members = [
        (marks::DOC, schema.doc().map(Json::from)),
        (marks::VERSION, version.map(Json::number)),
        (
            marks::PARAMETERS,
            (!parameters.is_empty()).then(|| Json::object(parameters)),
        ),
        (marks::DEFAULT, default.map(|default| default.json)),
        (
            marks::NAME,
            schema.name().filter(|_| !is_implied).map(Json::from),
        ),
        (
            marks::TYPE,
            is_narrow.then(|| schema.base_type().to_string().into()),
        ),
    ];
    Ok(members
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect())
}

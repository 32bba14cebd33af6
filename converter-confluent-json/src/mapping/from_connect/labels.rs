//! A schema's name, doc, version, parameters and default, as keywords.

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::text::utf8;
use converter_core::{Loss, Result, SchemaRef, Value};
use converter_json::internal::original_type_info;

use super::Writer;
use super::members::Members;
use crate::extension::{self, Guards};
use crate::mapping::OWN_PARAMETERS;
use crate::schema::{sort_as_members, sort_as_parameters};
use crate::settings::Options;

impl Writer<'_> {
    pub(super) fn labels(&self, schema: SchemaRef<'_>, members: &mut Members) -> Result<()> {
        let info = original_type_info(schema, self.options.limits());
        let is_keyword = |name: &str| {
            name.starts_with(OWN_PARAMETERS) || info.is_some() && name == ORIGINAL_TYPE_INFO
        };
        let parameters = schema.parameters().filter(|(name, _)| !is_keyword(name));
        let mut parameters: Vec<_> = parameters
            .map(|(name, value)| (name, value.into()))
            .collect();
        sort_as_parameters(&mut parameters);
        members.add(
            "connect.parameters",
            (!parameters.is_empty()).then(|| Json::object(parameters)),
        );
        members.add(ORIGINAL_TYPE_INFO, info);
        members.add("title", schema.name());
        members.add("description", schema.doc());
        members.add("connect.version", schema.version().map(Json::number));
        members.add(
            "default",
            schema
                .default_value()
                .map(|it| self.default(schema, it))
                .transpose()?,
        );
        Ok(())
    }

    fn default(&self, schema: SchemaRef<'_>, default: &Value) -> Result<Json> {
        let mut json = default_as_json(schema, default, self.options)?;
        self.respell(&mut json).map(|()| json)
    }

    /// Java's library for schemas has its own spelling of numbers, and its own order of members.
    fn respell(&self, json: &mut Json) -> Result<()> {
        match json {
            Json::Number(text) if text.contains('E') => {
                *text = self.options.limits().decimal_from_str(text)?.to_string();
            }
            Json::Number(text) if text.contains('.') => {
                text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
            }
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.respell(item))?,
            Json::Object(members) => {
                sort_as_members(members, |(name, _)| Some(name));
                members
                    .iter_mut()
                    .try_for_each(|(_, value)| self.respell(value))?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// A default as a payload has it.
pub(super) fn default_as_json(
    schema: SchemaRef<'_>,
    default: &Value,
    options: &Options,
) -> Result<Json> {
    // Any loss is allowed here, so that a default that no record uses cannot keep the records
    // from being written.
    let (mut payload, mut rules) = (Vec::new(), options.rules.clone());
    rules.allowed = Loss::ALL;
    let plan = extension::plan(&schema.to_schema(), &Guards::default(), &rules);
    let written = plan.encode(default, &mut payload);
    written.map_err(|error| error.context("cannot write a default"))?;
    Json::parse(utf8(&payload)?, options.limits())
}

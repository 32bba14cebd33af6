use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Result, Schema, SchemaBuilder, Type};

use super::TYPES;
use crate::plan::{JsonPlan, weight};
use crate::rules::Rules;

/// Reads a schema in the JSON of an envelope, under these rules.
pub fn parse(text: &str, rules: &Rules) -> Result<Schema> {
    let json = Json::parse(text, &rules.limits);
    let schema = json.and_then(|json| {
        Parser {
            rules,
            text_size: text.len(),
            defaults: 0,
        }
        .schema(&json, 0)?
        .build()
    });
    schema.map_err(|error| error.context("invalid schema"))
}

struct Parser<'a> {
    rules: &'a Rules,
    text_size: usize,
    /// The weight of all defaults so far. One may hold copies of others, so this can outgrow the text.
    defaults: usize,
}

impl Parser<'_> {
    /// `level` counts the containers around it.
    fn schema(&mut self, json: &Json, level: usize) -> Result<SchemaBuilder> {
        let base_type = type_of(json)?;
        if matches!(base_type, Type::Array | Type::Map | Type::Struct) {
            self.rules.limits.check_nesting(level + 1)?;
        }
        let mut part = |name| self.schema(member(json, name)?, level + 1);
        let builder = match base_type {
            Type::Array => SchemaBuilder::array(part("items")?),
            Type::Map => SchemaBuilder::map(part("keys")?, part("values")?),
            Type::Struct => self.fields(member(json, "fields")?, level + 1)?,
            _ => SchemaBuilder::new(base_type),
        };
        let builder = with_labels(builder, json)?;
        match json.get("default") {
            Some(default) => self.with_default(builder, default),
            None => Ok(builder),
        }
    }

    fn fields(&mut self, fields: &Json, level: usize) -> Result<SchemaBuilder> {
        let fields = fields
            .as_array()
            .ok_or_else(|| wrong_type("fields", "an array", fields))?;
        fields
            .iter()
            .try_fold(SchemaBuilder::structure(), |builder, field| {
                let name = member(field, "field")?;
                let name = name
                    .as_str()
                    .ok_or_else(|| wrong_type("field", "a string", name))?;
                let schema = self
                    .schema(field, level)
                    .map_err(|error| error.in_field(name))?;
                Ok(builder.field(name, schema))
            })
    }

    fn with_default(&mut self, builder: SchemaBuilder, default: &Json) -> Result<SchemaBuilder> {
        let schema = builder.build()?;
        // A default is spelled like a payload, so it is read by a plan for the schema.
        let default = JsonPlan::new(&schema, self.rules).decode(default.to_string().as_bytes());
        let default = default.map_err(|error| {
            Error::data(format!("its default does not fit: {}", error.message()))
        })?;
        self.defaults += weight(default.value());
        self.rules
            .limits
            .check_empty_values(self.defaults.saturating_sub(self.text_size))?;
        Ok(schema.to_builder().default_value(default))
    }
}

fn type_of(json: &Json) -> Result<Type> {
    let name = member(json, "type")?;
    let name = name
        .as_str()
        .ok_or_else(|| wrong_type("type", "a string", name))?;
    let known = TYPES.iter().find(|(known, _)| *known == name);
    known.map(|&(_, base_type)| base_type).ok_or_else(|| {
        Error::data(format!("{} is no type of Connect's", Quoted(name))).with_help(format!(
            "the types are {}",
            TYPES.map(|(name, _)| name).join(", ")
        ))
    })
}

/// As in Java, a label of the wrong JSON type is ignored.
fn with_labels(builder: SchemaBuilder, json: &Json) -> Result<SchemaBuilder> {
    let text = |name| json.get(name).and_then(Json::as_str);
    let mut builder = builder
        .optional_if(json.get("optional").and_then(Json::as_bool) == Some(true))
        .version(json.get("version").and_then(Json::as_number));
    builder = text("name").into_iter().fold(builder, SchemaBuilder::name);
    builder = text("doc").into_iter().fold(builder, SchemaBuilder::doc);
    for (name, value) in json
        .get("parameters")
        .and_then(Json::as_object)
        .unwrap_or_default()
    {
        let value = value
            .as_str()
            .ok_or_else(|| wrong_type(name, "a string", value))?;
        builder = builder.parameter(&**name, value);
    }
    Ok(match json.get(ORIGINAL_TYPE_INFO) {
        Some(info @ Json::Object(_)) => builder.parameter(ORIGINAL_TYPE_INFO, info.to_string()),
        _ => builder,
    })
}

fn member<'a>(json: &'a Json, name: &str) -> Result<&'a Json> {
    json.get(name).ok_or_else(|| match json {
        Json::Object(_) => Error::data(format!("the member `{name}` is missing")),
        _ => Error::data(format!(
            "expected an object with `{name}`, found {}",
            json.describe()
        )),
    })
}

fn wrong_type(name: &str, expected: &str, found: &Json) -> Error {
    Error::data(format!(
        "{} must be {expected}, but is {}",
        Quoted(name),
        found.describe()
    ))
}

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::{Escaping, Json};
use converter_core::{Error, Result, Schema, SchemaRef, Type};

use super::{TYPES, original_type_info};
use crate::plan::JsonPlan;
use crate::rules::Rules;

/// Appends a schema as the JSON of an envelope, under these rules.
pub fn append(out: &mut Vec<u8>, schema: &Schema, rules: &Rules) -> Result<()> {
    if schema.is_recursive() {
        return Err(
            Error::data("the schema contains itself, which an envelope cannot express")
                .with_help("set `schemas.enable=false` to write the payload alone"),
        );
    }
    rules.limits.check_schema(schema.as_ref())?;
    Printer { out, rules }.schema(schema.as_ref(), None)
}

struct Printer<'a> {
    out: &'a mut Vec<u8>,
    rules: &'a Rules,
}

impl Printer<'_> {
    fn schema(&mut self, schema: SchemaRef<'_>, field: Option<&str>) -> Result<()> {
        // The members are in Java's order, so that the bytes are the same.
        let type_name = TYPES.iter().find(|(_, known)| *known == schema.base_type());
        self.raw(r#"{"type":"#);
        self.json(&type_name.map_or(Json::Null, |&(name, _)| name.into()));
        self.parts(schema)?;
        let info = original_type_info(schema, &self.rules.limits);
        self.labels(schema, info.is_some())?;
        self.member("field", field);
        self.member(ORIGINAL_TYPE_INFO, info);
        self.raw("}");
        Ok(())
    }

    fn parts(&mut self, schema: SchemaRef<'_>) -> Result<()> {
        if schema.base_type() == Type::Struct {
            self.name("fields");
            self.raw("[");
            for field in schema.fields() {
                self.raw(if field.index() > 0 { "," } else { "" });
                let name = field.name();
                self.schema(field.schema(), Some(name))
                    .map_err(|error| error.in_field(name))?;
            }
            self.raw("]");
        }
        let parts = [
            ("items", schema.items()),
            ("keys", schema.keys()),
            ("values", schema.values()),
        ];
        for (name, part) in parts {
            if let Some(part) = part {
                self.name(name);
                self.schema(part, None)?;
            }
        }
        Ok(())
    }

    fn labels(&mut self, schema: SchemaRef<'_>, lifts_info: bool) -> Result<()> {
        self.member("optional", Some(Json::Boolean(schema.is_optional())));
        self.member("name", schema.name());
        self.member("version", schema.version().map(Json::number));
        self.member("doc", schema.doc());
        let parameters: Vec<_> = (schema.parameters())
            .filter(|&(name, _)| !(lifts_info && name == ORIGINAL_TYPE_INFO))
            .map(|(name, value)| (name, value.into()))
            .collect();
        self.member(
            "parameters",
            (!parameters.is_empty()).then(|| Json::object(parameters)),
        );
        let Some(default) = schema.default_value() else {
            return Ok(());
        };
        self.name("default");
        let written = JsonPlan::new(&schema.to_schema(), self.rules).encode(default, self.out);
        written.map_err(|error| error.context("cannot write a default"))
    }

    fn member(&mut self, name: &str, value: Option<impl Into<Json>>) {
        if let Some(value) = value {
            self.name(name);
            self.json(&value.into());
        }
    }

    fn name(&mut self, name: &str) {
        [",\"", name, "\":"]
            .into_iter()
            .for_each(|part| self.raw(part));
    }

    fn json(&mut self, json: &Json) {
        json.append(self.out, Escaping::SurrogatePairs);
    }

    fn raw(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}

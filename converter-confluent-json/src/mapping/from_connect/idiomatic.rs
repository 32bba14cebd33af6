//! The JSON Schema that a person would write, for a schema that asks for it.
//!
//! Unlike Java's, it lists what is `required`, keeps the order of fields, and has `definitions`
//! that any validator can follow.

use converter_core::json_text::Json;
use converter_core::variant::is_variant;
use converter_core::{Field, Result, SchemaRef, Type, idiomatic};
use converter_json::internal::Dialect;
use indexmap::IndexMap;

use super::labels::default_as_json;
use crate::enums::enum_symbols;
use crate::settings::Options;
use crate::union::is_union;

const DRAFT: &str = "http://json-schema.org/draft-07/schema#";

type Members = Vec<(&'static str, Json)>;

pub(super) fn generate(root: SchemaRef<'_>, options: &Options) -> Result<Json> {
    let mut writer = Writer {
        options,
        root: root.parameter(idiomatic::DEFINITION),
        definitions: IndexMap::default(),
    };
    let mut members = vec![("$schema", DRAFT.into())];
    members.extend(writer.written_out(root)?);
    // Writing a definition may add others.
    let mut definitions = Vec::new();
    while let Some((&name, &schema)) = writer.definitions.get_index(definitions.len()) {
        definitions.push((name, Json::object(writer.written_out(schema)?)));
    }
    members.extend((!definitions.is_empty()).then(|| ("definitions", Json::object(definitions))));
    Ok(Json::object(members))
}

struct Writer<'s> {
    options: &'s Options,
    /// The name of the root's type.
    root: Option<&'s str>,
    definitions: IndexMap<&'s str, SchemaRef<'s>, foldhash::fast::RandomState>,
}

impl<'s> Writer<'s> {
    /// A field, an item or a map's value.
    fn part(&mut self, schema: SchemaRef<'s>) -> Result<Json> {
        let mut members = self.required(schema)?;
        // Free-form JSON takes a null as it is.
        if schema.is_optional() && !is_variant(schema) {
            let null = Json::object([("type", "null".into())]);
            members = vec![("oneOf", Json::Array(vec![null, Json::object(members)]))];
        }
        members.extend(schema.doc().map(|doc| ("description", doc.into())));
        if let Some(default) = schema.default_value() {
            members.push(("default", default_as_json(schema, default, self.options)?));
        }
        Ok(Json::object(members))
    }

    fn required(&mut self, schema: SchemaRef<'s>) -> Result<Members> {
        let reference = match schema.parameter(idiomatic::DEFINITION) {
            None => return self.written_out(schema),
            name if name == self.root => "#".to_owned(),
            Some(name) => {
                self.definitions.entry(name).or_insert(schema);
                format!("#/definitions/{name}")
            }
        };
        Ok(vec![("$ref", reference.into())])
    }

    fn written_out(&mut self, schema: SchemaRef<'s>) -> Result<Members> {
        if is_variant(schema) {
            return Ok(Vec::new());
        }
        let is_object = schema.base_type() == Type::Struct && !is_union(schema);
        let title =
            (schema.parameter(idiomatic::DEFINITION)).or(schema.name().filter(|_| is_object));
        let labels = [
            ("title", title),
            ("description", schema.parameter(idiomatic::DOC)),
        ];
        let labels = labels
            .into_iter()
            .filter_map(|(name, text)| Some((name, text?.into())));
        let keywords = match (schema.items(), schema.keys().zip(schema.values())) {
            (Some(items), _) => vec![("type", "array".into()), ("items", self.part(items)?)],
            (_, Some((keys, values))) => self.map(keys, values)?,
            _ if is_object => self.object(schema.fields().map(|it| (it.name(), it.schema())))?,
            _ if is_union(schema) => {
                let branches = schema.fields().map(|field| self.branch(field));
                vec![("oneOf", Json::Array(branches.collect::<Result<_>>()?))]
            }
            _ => scalar(schema),
        };
        Ok(labels.chain(keywords).collect())
    }

    fn branch(&mut self, member: Field<'s>) -> Result<Json> {
        let doc = member.schema().doc().map(|doc| ("description", doc.into()));
        Ok(Json::object(
            doc.into_iter().chain(self.required(member.schema())?),
        ))
    }

    fn object(
        &mut self,
        fields: impl Iterator<Item = (&'s str, SchemaRef<'s>)>,
    ) -> Result<Members> {
        let (mut properties, mut required) = (Vec::new(), Vec::new());
        for (name, schema) in fields {
            properties.push((
                name,
                self.part(schema).map_err(|error| error.in_field(name))?,
            ));
            if !schema.is_optional() && schema.default_value().is_none() {
                required.push(name.into());
            }
        }
        let mut members = vec![("type", "object".into())];
        members.extend((!properties.is_empty()).then(|| ("properties", Json::object(properties))));
        members.extend((!required.is_empty()).then_some(("required", Json::Array(required))));
        // Confluent's registry takes a new property as compatible only in a closed object.
        members.push(("additionalProperties", Json::Boolean(false)));
        Ok(members)
    }

    fn map(&mut self, keys: SchemaRef<'s>, values: SchemaRef<'s>) -> Result<Members> {
        if Dialect::Confluent.names_members_by(keys) {
            return Ok(vec![
                ("type", "object".into()),
                ("additionalProperties", self.part(values)?),
            ]);
        }
        let entry = self.object([("key", keys), ("value", values)].into_iter())?;
        Ok(vec![
            ("type", "array".into()),
            ("connect.type", "map".into()),
            ("items", Json::object(entry)),
        ])
    }
}

/// `connect.type` is there only where a converter would read another value without it.
fn scalar(schema: SchemaRef<'_>) -> Members {
    let keywords: &[_] = match schema.base_type() {
        Type::Boolean => &[("type", "boolean")],
        Type::String => &[("type", "string")],
        Type::Bytes => &[
            ("type", "string"),
            ("contentEncoding", "base64"),
            ("connect.type", "bytes"),
        ],
        Type::Float32 => &[("type", "number"), ("connect.type", "float32")],
        Type::Float64 => &[("type", "number")],
        _ => &[("type", "integer")],
    };
    let format = schema
        .parameter(idiomatic::FORMAT)
        .map(|format| ("format", format));
    let texts = keywords
        .iter()
        .copied()
        .chain(format)
        .map(|(name, text)| (name, text.into()));
    let symbols =
        enum_symbols(schema).map(|it| ("enum", Json::Array(it.map(Json::from).collect())));
    texts.chain(symbols).collect()
}

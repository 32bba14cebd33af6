//! What a Connect schema says beyond its type, as the metadata of an Arrow field.
//!
//! Parquet files store this metadata, so the keys and their formats never change.

use std::collections::HashMap;

use arrow_schema::Field;
use converter_core::json_text::{Escaping, Json};
use converter_core::{Error, Limits, Result, SchemaBuilder, SchemaRef, Type};

use super::defaults;

pub(crate) type Metadata = HashMap<String, String>;

/// The base type. It is there whenever one of the next five is.
const TYPE: &str = "connect.type";
const NAME: &str = "connect.name";
const VERSION: &str = "connect.version";
const DOC: &str = "connect.doc";
/// A JSON object, in the order of the parameters.
const PARAMETERS: &str = "connect.parameters";
const DEFAULT: &str = "connect.default";
/// It is there only where a field's being nullable does not tell.
const OPTIONAL: &str = "connect.optional";

const TYPES: [Type; 12] = [
    Type::Boolean,
    Type::Int8,
    Type::Int16,
    Type::Int32,
    Type::Int64,
    Type::Float32,
    Type::Float64,
    Type::String,
    Type::Bytes,
    Type::Array,
    Type::Map,
    Type::Struct,
];

pub(super) fn of(schema: SchemaRef<'_>) -> Metadata {
    let parameters = schema.parameters();
    let parameters = (parameters.len() > 0)
        .then(|| Json::object(parameters.map(|(name, value)| (name, Json::String(value.into())))));
    let default = schema.default_value().map(defaults::to_json);
    let labels = [
        (NAME, schema.name().map(str::to_owned)),
        (VERSION, schema.version().map(|it| it.to_string())),
        (DOC, schema.doc().map(str::to_owned)),
        (PARAMETERS, parameters.as_ref().map(print)),
        (DEFAULT, default.as_ref().map(print)),
    ];
    let mut metadata: Metadata = labels
        .into_iter()
        .filter_map(|(key, text)| Some((key.to_owned(), text?)))
        .collect();
    let is_empty_struct = schema.base_type() == Type::Struct && schema.fields().len() == 0;
    if !metadata.is_empty() || is_empty_struct {
        metadata.insert(TYPE.to_owned(), schema.base_type().to_string());
    }
    metadata
}

/// The labels of a struct whose fields are the columns of a batch.
pub(super) fn of_row(schema: SchemaRef<'_>) -> Metadata {
    let mut metadata = of(schema);
    metadata.extend((schema.is_optional()).then(|| (OPTIONAL.to_owned(), true.to_string())));
    metadata
}

/// Changes whether a field is nullable, and not whether its Connect schema is optional.
pub(crate) fn with_nullable(mut field: Field, is_nullable: bool) -> Field {
    if field.is_nullable() != is_nullable {
        let is_optional = is_optional(&field).to_string();
        field.metadata_mut().insert(OPTIONAL.into(), is_optional);
    }
    field.with_nullable(is_nullable)
}

pub(crate) fn is_optional(field: &Field) -> bool {
    stated_optional(field.metadata()).unwrap_or(field.is_nullable())
}

pub(super) fn stated_optional(metadata: &Metadata) -> Option<bool> {
    metadata.get(OPTIONAL)?.parse().ok()
}

pub(super) fn name(field: &Field) -> Option<&str> {
    field.metadata().get(NAME).map(String::as_str)
}

pub(crate) fn base_type(metadata: &Metadata) -> Option<Type> {
    let name = metadata.get(TYPE)?;
    TYPES.into_iter().find(|it| it.to_string() == *name)
}

/// Gives a schema that has no labels those in the metadata.
pub(super) fn apply(metadata: &Metadata, mut schema: SchemaBuilder) -> Result<SchemaBuilder> {
    let damaged = |key| Error::data(format!("the column's metadata `{key}` is damaged"));
    let json = |key| {
        let text = metadata.get(key);
        let parsed = text.map(|text| Json::parse(text, &Limits::default()));
        parsed.transpose().map_err(|_| damaged(key))
    };
    if let Some(name) = metadata.get(NAME) {
        schema = schema.name(name.as_str());
    }
    if let Some(doc) = metadata.get(DOC) {
        schema = schema.doc(doc.as_str());
    }
    if let Some(version) = metadata.get(VERSION) {
        schema = schema.version(version.parse::<i32>().map_err(|_| damaged(VERSION))?);
    }
    if let Some(parameters) = json(PARAMETERS)? {
        for (name, value) in parameters.as_object().ok_or_else(|| damaged(PARAMETERS))? {
            let value = value.as_str().ok_or_else(|| damaged(PARAMETERS))?;
            schema = schema.parameter(name.as_str(), value);
        }
    }
    if let Some(default) = json(DEFAULT)? {
        let default = defaults::from_json(&default, schema.clone().build()?.as_ref());
        schema = schema.default_value(default.ok_or_else(|| damaged(DEFAULT))?);
    }
    Ok(schema)
}

fn print(json: &Json) -> String {
    let mut text = Vec::new();
    json.append(&mut text, Escaping::Minimal);
    String::from_utf8_lossy(&text).into_owned()
}

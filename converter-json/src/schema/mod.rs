//! Connect schemas in JSON, as an envelope holds them.

mod parse;
mod print;

use converter_core::data_transfer::ORIGINAL_TYPE_INFO;
use converter_core::json_text::Json;
use converter_core::text::utf8;
use converter_core::{Limits, Result, Schema, SchemaRef, Type};
pub use parse::parse;
pub use print::append;

use crate::rules::{Nulls, Rules};

/// Reads a schema in the JSON of an envelope's `schema` member, under the default [`Limits`].
///
/// ```
/// let schema = converter_json::parse_schema(r#"{"type":"array","items":{"type":"double"}}"#)?;
/// assert_eq!(schema.items().unwrap().base_type(), converter_core::Type::Float64);
/// # Ok::<(), converter_core::Error>(())
/// ```
///
/// # Errors
///
/// A data error, with the path of the field at fault, if the text is no such schema.
pub fn parse_schema(text: &str) -> Result<Schema> {
    parse(
        text,
        &Rules {
            nulls: Nulls::Kept,
            ..Rules::default()
        },
    )
}

/// Prints a schema as the JSON of an envelope's `schema` member.
///
/// ```
/// let schema = converter_core::SchemaBuilder::float32().optional().build()?;
/// assert_eq!(converter_json::print_schema(&schema)?, r#"{"type":"float","optional":true}"#);
/// # Ok::<(), converter_core::Error>(())
/// ```
///
/// # Errors
///
/// A data error if the schema is recursive or beyond the default [`Limits`].
pub fn print_schema(schema: &Schema) -> Result<String> {
    let mut text = Vec::new();
    append(
        &mut text,
        schema,
        &Rules {
            nulls: Nulls::Kept,
            ..Rules::default()
        },
    )?;
    utf8(&text).map(str::to_owned)
}

/// The object that a schema's parameter `__dt_original_type_info` holds. Other text stays a parameter.
pub fn original_type_info(schema: SchemaRef<'_>, limits: &Limits) -> Option<Json> {
    let info = Json::parse(schema.parameter(ORIGINAL_TYPE_INFO)?, limits).ok()?;
    info.as_object().is_some().then_some(info)
}

const TYPES: [(&str, Type); 12] = [
    ("boolean", Type::Boolean),
    ("int8", Type::Int8),
    ("int16", Type::Int16),
    ("int32", Type::Int32),
    ("int64", Type::Int64),
    ("float", Type::Float32),
    ("double", Type::Float64),
    ("string", Type::String),
    ("bytes", Type::Bytes),
    ("array", Type::Array),
    ("map", Type::Map),
    ("struct", Type::Struct),
];

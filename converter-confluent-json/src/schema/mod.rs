//! JSON Schemas as a registry holds them.

mod accepts;
mod group;
mod imports;
mod keywords;
mod node;
mod order;
mod resources;
mod types;

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Limits, Result};
use converter_registry::Resolved;

pub(crate) use accepts::{Strictness, check_accepts};
pub(crate) use group::{Gatherer, Group, Reach};
pub(crate) use imports::referred_to;
#[cfg(feature = "validation")]
pub(crate) use node::LONGEST_CHAIN;
pub(crate) use node::{Index, Node};
pub(crate) use order::{sort_as_members, sort_as_parameters};
pub(crate) use types::Types;

/// A schema with those that it refers to.
#[derive(Debug, PartialEq)]
pub(crate) struct Document {
    /// The schema itself comes first.
    sources: Vec<Source>,
}

#[derive(Debug, PartialEq)]
struct Source {
    /// What references call it; empty for the schema itself.
    name: String,
    json: Json,
    draft: Draft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
}

impl Document {
    pub(crate) fn parse(schema: &Resolved, limits: &Limits) -> Result<Self> {
        let mut document = Self::of(Json::parse(&schema.schema.text, limits)?);
        for dependency in &schema.dependencies {
            let json = Json::parse(&dependency.text, limits).map_err(|error| {
                error.context(format!("reference {}", Quoted(&dependency.name)))
            })?;
            let draft = Draft::of(&json).unwrap_or(document.sources[0].draft);
            document.sources.push(Source {
                name: dependency.name.clone(),
                json,
                draft,
            });
        }
        Ok(document)
    }

    /// A schema without references.
    pub(crate) fn of(json: Json) -> Self {
        // As in Java, a schema without a known `$schema` is of draft 7.
        let draft = Draft::of(&json).unwrap_or(Draft::V7);
        Self {
            sources: vec![Source {
                name: String::new(),
                json,
                draft,
            }],
        }
    }

    pub(crate) fn json(&self) -> &Json {
        &self.sources[0].json
    }
}

impl Draft {
    fn of(schema: &Json) -> Option<Self> {
        Self::at(schema.get("$schema")?.as_str()?)
    }

    /// The draft whose meta-schema has this URL.
    fn at(url: &str) -> Option<Self> {
        let (_, address) = url.split_once("://")?;
        match address
            .trim_end_matches('#')
            .strip_prefix("json-schema.org/")?
        {
            "draft-04/schema" => Some(Self::V4),
            "draft-06/schema" => Some(Self::V6),
            "draft-07/schema" => Some(Self::V7),
            "draft/2019-09/schema" => Some(Self::V2019),
            "draft/2020-12/schema" => Some(Self::V2020),
            _ => None,
        }
    }
}

/// What a keyword's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holds {
    /// A schema, or a list of them.
    Schemas,
    /// An object whose members are schemas.
    NamedSchemas,
    Data,
}

impl Holds {
    pub(crate) fn of(keyword: &str) -> Self {
        match keyword {
            "properties" | "patternProperties" | "dependencies" | "dependentSchemas"
            | "definitions" | "$defs" => Self::NamedSchemas,
            "allOf"
            | "anyOf"
            | "oneOf"
            | "not"
            | "if"
            | "then"
            | "else"
            | "items"
            | "prefixItems"
            | "additionalItems"
            | "unevaluatedItems"
            | "contains"
            | "additionalProperties"
            | "unevaluatedProperties"
            | "propertyNames" => Self::Schemas,
            _ => Self::Data,
        }
    }
}

/// The keywords that constrain the values of just one type, and so imply it where none is given.
pub(crate) const KEYWORDS_BY_TYPE: [(&str, &[&str]); 4] = [
    (
        "array",
        &[
            "items",
            "prefixItems",
            "minItems",
            "maxItems",
            "uniqueItems",
            "contains",
        ],
    ),
    (
        "object",
        &[
            "properties",
            "additionalProperties",
            "patternProperties",
            "required",
            "minProperties",
            "maxProperties",
            "propertyNames",
            "dependencies",
            "dependentRequired",
            "dependentSchemas",
        ],
    ),
    (
        "number",
        &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
        ],
    ),
    ("string", &["minLength", "maxLength", "pattern", "format"]),
];

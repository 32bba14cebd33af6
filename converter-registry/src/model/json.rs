//! Schemas in the JSON of the registry's REST API.

use converter_core::text::Quoted;
use converter_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::model::schema::Contract;
use crate::{Reference, Registered, SchemaText, SchemaType};

/// A schema in a request or an answer. What is empty is left out, since some registries refuse it.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SchemaJson {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) id: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) guid: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) version: Option<i32>,
    schema_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) schema: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    references: Option<Vec<ReferenceJson>>,
    #[serde(flatten)]
    pub(crate) contract: Contract,
}

#[derive(Clone, Deserialize, Serialize)]
struct ReferenceJson {
    name: String,
    subject: String,
    version: i32,
}

impl SchemaJson {
    pub(crate) fn of(schema: &SchemaText) -> Self {
        let references = schema.references.iter().cloned();
        let references: Vec<_> = references
            .map(
                |Reference {
                     name,
                     subject,
                     version,
                 }| ReferenceJson {
                    name,
                    subject,
                    version,
                },
            )
            .collect();
        Self {
            schema_type: Some(schema.schema_type.as_str().to_owned()),
            schema: Some(schema.text.clone()),
            references: (!references.is_empty()).then_some(references),
            contract: schema.contract.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn schema_type(&self) -> Result<SchemaType> {
        // Registries had only Avro at first, and still leave the type out for it.
        let Some(word) = &self.schema_type else {
            return Ok(SchemaType::Avro);
        };
        SchemaType::from_name(word).ok_or_else(|| {
            Error::data(format!(
                "the schema is of the unknown type {}",
                Quoted(word)
            ))
        })
    }

    pub(crate) fn refers_to(&self, subject: &str, version: i32) -> bool {
        let mut references = self.references.iter().flatten();
        references.any(|it| it.subject == subject && it.version == version)
    }

    pub(crate) fn with_id(self, id: i32) -> Self {
        Self {
            id: Some(id),
            ..self
        }
    }

    pub(crate) fn at(self, subject: &str, version: i32) -> Self {
        Self {
            subject: Some(subject.to_owned()),
            version: Some(version),
            ..self
        }
    }

    /// The answer to a request that held `sent`, which some registries repeat only in part.
    #[cfg(feature = "http")]
    pub(crate) fn completed_by(self, sent: &SchemaText) -> Self {
        let sent = Self::of(sent);
        Self {
            schema_type: sent.schema_type,
            schema: self.schema.or(sent.schema),
            references: self.references.or(sent.references),
            ..self
        }
    }

    pub(crate) fn into_registered(self) -> Result<Registered> {
        let schema_type = self.schema_type()?;
        let text = self
            .schema
            .ok_or_else(|| Error::unavailable("the answer holds no schema"))?;
        let references = self.references.into_iter().flatten();
        let references = references
            .map(
                |ReferenceJson {
                     name,
                     subject,
                     version,
                 }| Reference {
                    name,
                    subject,
                    version,
                },
            )
            .collect();
        Ok(Registered {
            schema: SchemaText {
                schema_type,
                text,
                references,
                contract: self.contract,
            },
            id: self.id,
            guid: self.guid.and_then(|guid| guid.parse().ok()),
            custom_id: None,
            subject: self.subject,
            version: self.version,
        })
    }
}

impl Registered {
    /// Reads a schema as the registry's REST API gives it, with its metadata and rules.
    ///
    /// # Errors
    ///
    /// If the JSON is no such answer, or its `schemaType` is not a plain word.
    pub fn from_json(json: &str) -> Result<Self> {
        let answer: SchemaJson = serde_json::from_str(json)
            .map_err(|error| Error::unavailable(format!("the answer is no schema: {error}")))?;
        answer.into_registered()
    }
}

//! Schemas as a registry holds them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Guid;

/// The format of a schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchemaType {
    /// An Avro schema.
    Avro,
    /// A JSON Schema.
    Json,
    /// A `.proto` file, or its descriptor in base64.
    Protobuf,
}

/// A schema in its format's own text, with all else that tells it from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SchemaText {
    /// The format.
    pub schema_type: SchemaType,
    /// The text.
    pub text: String,
    /// The registered schemas that the text refers to.
    pub references: Vec<Reference>,
    pub(crate) contract: Contract,
}

/// A registered schema that another refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Reference {
    /// What the referring text calls it: a type's full name, a URL or an import's path.
    pub name: String,
    /// Its subject.
    pub subject: String,
    /// Its version under the subject.
    pub version: i32,
}

/// A schema, and as much of its place in a registry as the registry has told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registered {
    /// The schema.
    pub schema: SchemaText,
    /// Its id.
    pub id: Option<i32>,
    /// Its GUID. Only newer registries have them.
    pub guid: Option<Guid>,
    /// A subject that holds it, perhaps with its context: `:.eu:orders-value`.
    pub subject: Option<String>,
    /// Its version under that subject.
    pub version: Option<i32>,
}

/// A schema's metadata and rules. They are kept whole, since a look-up must send them back.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Contract {
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) metadata: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub(crate) rule_set: Value,
}

impl SchemaType {
    /// The registry's word for it: `AVRO`, `JSON` or `PROTOBUF`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Avro => "AVRO",
            Self::Json => "JSON",
            Self::Protobuf => "PROTOBUF",
        }
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        [Self::Avro, Self::Json, Self::Protobuf]
            .into_iter()
            .find(|known| known.as_str() == word)
    }

    /// The Java class of the converter for this format.
    pub(crate) const fn converter_class(self) -> &'static str {
        match self {
            Self::Avro => "io.confluent.connect.avro.AvroConverter",
            Self::Json => "io.confluent.connect.json.JsonSchemaConverter",
            Self::Protobuf => "io.confluent.connect.protobuf.ProtobufConverter",
        }
    }
}

impl fmt::Display for SchemaType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Avro => "Avro",
            Self::Json => "JSON Schema",
            Self::Protobuf => "Protobuf",
        })
    }
}

impl SchemaText {
    /// A schema without references.
    pub fn new(schema_type: SchemaType, text: impl Into<String>) -> Self {
        let contract = Contract::default();
        Self {
            schema_type,
            text: text.into(),
            references: Vec::new(),
            contract,
        }
    }

    /// Adds a reference.
    #[must_use]
    pub fn with_reference(mut self, reference: Reference) -> Self {
        self.references.push(reference);
        self
    }

    /// Sets a property of the metadata, by which `use.latest.with.metadata` chooses.
    #[must_use]
    pub fn with_property(mut self, name: &str, value: &str) -> Self {
        let metadata = &mut self.contract.metadata;
        if !metadata.is_object() {
            *metadata = json!({});
        }
        if !metadata["properties"].is_object() {
            metadata["properties"] = json!({});
        }
        metadata["properties"][name] = value.into();
        self
    }

    /// A property of the metadata.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.contract.property(name)
    }
}

impl Reference {
    /// A reference by `name` to a version of a subject.
    pub fn new(name: impl Into<String>, subject: impl Into<String>, version: i32) -> Self {
        Self {
            name: name.into(),
            subject: subject.into(),
            version,
        }
    }
}

impl Registered {
    /// A schema of whose place nothing is known yet.
    pub fn new(schema: SchemaText) -> Self {
        Self {
            schema,
            id: None,
            guid: None,
            subject: None,
            version: None,
        }
    }
}

impl Contract {
    pub(crate) fn property(&self, name: &str) -> Option<&str> {
        self.metadata["properties"][name].as_str()
    }
}

//! Schemas as a registry holds them.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{CustomId, Guid, WireId};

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
    /// Another format, by the registry's word for it, such as `XML`.
    ///
    /// The word has 1 to 32 ASCII letters, digits, `_` and `-`, and is not one
    /// of the three above.
    Other(&'static str),
}

/// A schema's text, with everything else that identifies it: its format, references, metadata and
/// rules.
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

/// A schema, with the ids, subject and version that the registry has reported for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registered {
    /// The schema.
    pub schema: SchemaText,
    /// Its id.
    pub id: Option<i32>,
    /// Its GUID. Only newer registries have them.
    pub guid: Option<Guid>,
    /// Its id in a registry whose ids are neither numbers of 32 bits nor GUIDs.
    pub custom_id: Option<CustomId>,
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
    /// The registry's word for it: `AVRO`, `JSON`, `PROTOBUF` or another format's.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Avro => "AVRO",
            Self::Json => "JSON",
            Self::Protobuf => "PROTOBUF",
            Self::Other(word) => word,
        }
    }

    pub(crate) fn from_name(word: &str) -> Option<Self> {
        [Self::Avro, Self::Json, Self::Protobuf]
            .into_iter()
            .find(|known| known.as_str() == word)
            .or_else(|| intern(word).map(Self::Other))
    }

    /// The Java class of the converter for this format. Another format has only its word.
    pub(crate) const fn converter_class(self) -> &'static str {
        match self {
            Self::Avro => "io.confluent.connect.avro.AvroConverter",
            Self::Json => "io.confluent.connect.json.JsonSchemaConverter",
            Self::Protobuf => "io.confluent.connect.protobuf.ProtobufConverter",
            Self::Other(word) => word,
        }
    }
}

/// The word as a `&'static str`, which `SchemaType::as_str` must give.
fn intern(word: &str) -> Option<&'static str> {
    // Each new word is leaked as memory. A server chooses them, so their number is bounded.
    const MAX_WORDS: usize = 256;
    static WORDS: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    if !(1..=32).contains(&word.len()) || !word.bytes().all(is_plain) {
        return None;
    }
    let mut words = WORDS.lock().unwrap_or_else(PoisonError::into_inner);
    if !words.contains(&word) && words.len() < MAX_WORDS {
        words.push(Box::leak(word.into()));
    }
    words.iter().copied().find(|known| *known == word)
}

impl fmt::Display for SchemaType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Avro => "Avro",
            Self::Json => "JSON Schema",
            Self::Protobuf => "Protobuf",
            Self::Other(word) => word,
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

    /// About its bytes, with its references, metadata and rules.
    pub(crate) fn size(&self) -> usize {
        let references = self
            .references
            .iter()
            .map(|it| size_of::<Reference>() + it.name.len() + it.subject.len());
        let contract = serde_json::to_vec(&self.contract).map_or(0, |json| json.len());
        self.text.len() + references.sum::<usize>() + contract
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
    /// A schema without any id, subject or version yet.
    pub fn new(schema: SchemaText) -> Self {
        Self {
            schema,
            id: None,
            guid: None,
            custom_id: None,
            subject: None,
            version: None,
        }
    }

    /// Whichever id the registry has told, to name the schema in a request or a message.
    pub(crate) fn any_id(&self) -> Option<WireId> {
        (self.id.map(WireId::Id))
            .or(self.guid.map(WireId::Guid))
            .or(self.custom_id.map(WireId::Custom))
    }
}

impl Contract {
    pub(crate) fn property(&self, name: &str) -> Option<&str> {
        self.metadata["properties"][name].as_str()
    }

    pub(crate) fn remove_property(&mut self, name: &str) {
        let properties = self.metadata.get_mut("properties");
        if let Some(properties) = properties.and_then(Value::as_object_mut) {
            properties.remove(name);
        }
    }
}

/// Splits `:.eu:orders-value` into `:.eu:` and the rest. Without a context the first part is empty.
pub(crate) fn split_context(subject: &str) -> (&str, &str) {
    let end = subject.strip_prefix(":.").and_then(|rest| rest.find(':'));
    subject.split_at(end.map_or(0, |end| end + ":.:".len()))
}

//! Schemas in files, in any of the four languages.

use serde_json::Value;

use crate::json_text::raw_members;
use crate::registry::{Registered, Registry, Resolved, SchemaText, SchemaType};
use crate::text::Quoted;
use crate::unprefixed::for_any_converter;
use crate::{Error, Format, Limits, Params, Result, Schema, Schemas, Side};

/// Translating asks no registry, but a converter cannot exist without one.
const UNUSED_REGISTRY: &str = "mock://unused";

/// A language that schemas are written in. Each needs the feature of its converter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SchemaLanguage {
    /// The `schema` member of `JsonConverter`'s envelope.
    Connect,
    /// An `.avsc` file.
    Avro,
    /// JSON Schema, drafts 4 to 2020-12.
    JsonSchema,
    /// A `.proto` file.
    Protobuf,
}

/// The text of a schema in any [`SchemaLanguage`], or of a message with an envelope.
///
/// ```
/// # #[cfg(all(feature = "avro", feature = "protobuf"))] {
/// use kconv::{Params, SchemaFile, SchemaLanguage};
///
/// let proto = r#"syntax = "proto3"; message Order { int64 id = 1; }"#;
/// let schema = SchemaFile::new(proto).parse(&Params::new())?;
/// assert!(SchemaLanguage::Avro.print(&schema, &Params::new())?.contains(r#""name":"Order""#));
/// # }
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SchemaFile {
    text: String,
    language: Option<SchemaLanguage>,
    references: Vec<(String, String)>,
    message: Option<String>,
}

impl SchemaFile {
    /// A schema's text, whose language is recognised unless it is given.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            language: None,
            references: Vec::new(),
            message: None,
        }
    }

    /// Sets the language.
    #[must_use]
    pub fn with_language(mut self, language: SchemaLanguage) -> Self {
        self.language = Some(language);
        self
    }

    /// Adds the text of a schema that this one imports or refers to as `name`.
    #[must_use]
    pub fn with_reference(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.references.push((name.into(), text.into()));
        self
    }

    /// Chooses among the messages of a `.proto` file, of which the first is otherwise meant.
    #[must_use]
    pub fn with_message(mut self, name: impl Into<String>) -> Self {
        self.message = Some(name.into());
        self
    }

    /// The Connect schema. Of a connector's `settings`, only `allow.loss` and the limits count.
    ///
    /// # Errors
    ///
    /// If the text is no schema, lacks the message, or has no equivalent in Connect.
    pub fn parse(&self, settings: &Params) -> Result<Schema> {
        let text = schema_of_envelope(&self.text).unwrap_or(&self.text);
        let language = self.language.map_or_else(|| SchemaLanguage::of(text), Ok)?;
        let Some((format, schema_type)) = language.in_registry() else {
            return crate::json::parse_schema(text);
        };
        let mut resolved = Resolved::new(SchemaText::new(schema_type, text));
        for (name, text) in &self.references {
            resolved = resolved.with_dependency(name, text);
        }
        let schemas = translator(format, &for_any_converter(settings))?;
        let parse = |position| {
            let schema = schemas.parse(&resolved, &[position]);
            schema.map_err(|error| error.context(format!("as {schema_type}")))
        };
        let first = parse(0);
        let Some(wanted) = &self.message else {
            return first;
        };
        let is_wanted = |schema: &Schema| {
            schema.name().and_then(|name| name.rsplit('.').next()) == wanted.rsplit('.').next()
        };
        // Each message has its keyword, so there are no more than this.
        let most_messages = text.matches("message").count();
        (0..most_messages)
            // A message that Connect cannot hold is skipped, so that it does not hide the wanted
            // one.
            .flat_map(parse)
            .find(is_wanted)
            .ok_or_else(|| {
                first.err().unwrap_or_else(|| {
                    Error::config(format!(
                        "it has no message {} at its top level",
                        Quoted(wanted)
                    ))
                })
            })
    }
}

impl SchemaLanguage {
    /// The language of a registered schema.
    pub fn of_registered(schema_type: SchemaType) -> Self {
        match Format::of_registered(schema_type) {
            Format::JsonSchema => Self::JsonSchema,
            Format::Protobuf => Self::Protobuf,
            _ => Self::Avro,
        }
    }

    /// The format whose converter registers schemas in this language, and the registry's name for it.
    fn in_registry(self) -> Option<(Format, SchemaType)> {
        match self {
            Self::Connect => None,
            Self::Avro => Some((Format::Avro, SchemaType::Avro)),
            Self::JsonSchema => Some((Format::JsonSchema, SchemaType::Json)),
            Self::Protobuf => Some((Format::Protobuf, SchemaType::Protobuf)),
        }
    }

    /// A schema's text in this language, as a value converter with `settings` would write it.
    ///
    /// # Errors
    ///
    /// A data error, with the field, if the language cannot say it.
    pub fn print(self, schema: &Schema, settings: &Params) -> Result<String> {
        match self.in_registry() {
            Some((format, _)) => Ok(translator(format, settings)?.translate(schema)?.text),
            None => crate::json::print_schema(schema),
        }
    }

    /// A registered schema's text in this language. Its references are fetched if it is in another.
    ///
    /// # Errors
    ///
    /// The registry's, or those of [`print`](Self::print).
    pub async fn print_registered(
        self,
        registry: &dyn Registry,
        found: &Registered,
        settings: &Params,
    ) -> Result<String> {
        if self == Self::of_registered(found.schema.schema_type) {
            return Ok(found.schema.text.clone());
        }
        let (format, reading) = (
            Format::of_registered(found.schema.schema_type),
            for_any_converter(settings),
        );
        let resolved = Resolved::fetch(registry, found, &Limits::new(&reading)?).await?;
        self.print(
            &translator(format, &reading)?.parse(&resolved, &[])?,
            settings,
        )
    }

    fn of(text: &str) -> Result<Self> {
        // Comments and Markdown fences are skipped. Only Protobuf then starts with anything but
        // JSON.
        let is_remark = |line: &str| line.is_empty() || line.starts_with(['/', '*', '#', '`']);
        let Some(first) = text.lines().map(str::trim).find(|line| !is_remark(line)) else {
            return Err(Error::config("it holds no schema"));
        };
        if !first.starts_with(['{', '[', '"']) {
            return Ok(Self::Protobuf);
        }
        let json = serde_json::from_str(text).map_err(|error| {
            let error = Error::config(format!("it is not JSON: {error}"));
            error.with_help("only Avro allows comments; if this is Avro, name its language")
        });
        Ok(Self::of_json(&json?))
    }

    /// Where a text is right in several languages, as `{"type":"string"}` is, it means the same in all.
    fn of_json(schema: &Value) -> Self {
        let has = |member| schema.get(member).is_some();
        match schema["type"].as_str() {
            // The order matters: members that only one language has come before the shared type
            // names.
            _ if !schema.is_object() || has("logicalType") => Self::Avro,
            _ if has("$schema") || has("properties") => Self::JsonSchema,
            _ if has("optional") || has("keys") => Self::Connect,
            Some("struct" | "int8" | "int16" | "int32" | "int64") => Self::Connect,
            Some("array") if has("items") => Self::of_json(&schema["items"]),
            Some("object" | "array" | "integer" | "number" | "string" | "boolean") | None => {
                Self::JsonSchema
            }
            Some(_) => Self::Avro,
        }
    }
}

/// A format's value converter with these settings, for work that asks no registry.
fn translator(format: Format, settings: &Params) -> Result<Schemas> {
    let defaults = format
        .params(Side::Value)
        .with("schema.registry.url", UNUSED_REGISTRY);
    Schemas::new(Side::Value, &settings.over(&defaults))
}

/// The `schema` member, if the text is a message with an envelope.
fn schema_of_envelope(text: &str) -> Option<&str> {
    let members = raw_members(text).ok()?;
    let member = |wanted| {
        members
            .iter()
            .find(|(name, _)| name == wanted)
            .map(|(_, raw)| raw.get())
    };
    member("payload").and(member("schema"))
}

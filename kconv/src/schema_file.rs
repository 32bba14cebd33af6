//! Schemas in files, in any of the four languages.

use serde_json::Value;

use crate::json_text::raw_members;
use crate::plain_json::PlainJsonConverter;
use crate::registry::{Registered, Registry, Resolved, SchemaText, SchemaType, WrittenSchema};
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

    /// A registered schema, with the texts that it refers to.
    pub fn of_registered(schema: Resolved) -> Self {
        let references = schema.dependencies.into_iter();
        Self {
            language: Some(SchemaLanguage::of_registered(schema.schema.schema_type)),
            references: references.map(|it| (it.name, it.text)).collect(),
            ..Self::new(schema.schema.text)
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

    /// Chooses among the messages of a `.proto` file, of which the first is otherwise meant. A
    /// nested one is `Outer.Inner`.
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
        self.parse_with(&for_any_converter(settings))
    }

    /// The schema as it is written, if it is in the language of a format's converter.
    ///
    /// Without a named message, that of a `.proto` file is the one of the data's name.
    pub fn as_written(&self, format: Format) -> Option<WrittenSchema> {
        let (own, _) = self.language().ok()?.in_registry()?;
        // A primitive such as `{"type":"string"}` is as much Avro as JSON Schema.
        let may_be_avro = self.language.is_none() && is_shared_primitive(&self.text);
        if own != format && !(format == Format::Avro && may_be_avro) {
            return None;
        }
        let mut written = WrittenSchema::new(self.text());
        for (name, text) in &self.references {
            written = written.with_import(name, text);
        }
        Some(
            self.message
                .iter()
                .fold(written, WrittenSchema::with_message),
        )
    }

    /// The converter that reads plain JSON under this schema, such as what `readable` prints.
    ///
    /// `params` are those of a `JsonConverter`, without a prefix. `target` is the format that the
    /// data is written in under this very schema, if it is. A Protobuf field without presence may
    /// then be left out, and is zero.
    ///
    /// # Errors
    ///
    /// Those of [`parse`](Self::parse), or a configuration error for a bad setting.
    pub fn plain_json(
        &self,
        params: &Params,
        target: Option<Format>,
    ) -> Result<PlainJsonConverter> {
        let mut settings = for_any_converter(params);
        if target == Some(Format::Protobuf) {
            settings.insert("value.converter.zero.as.default", "true");
        }
        let converter = PlainJsonConverter::new(&self.parse_with(&settings)?, params)?;
        #[cfg(feature = "json-schema-base")]
        if self.language()? == SchemaLanguage::JsonSchema {
            let schema = self.resolved(SchemaType::Json);
            let decoder = crate::json_schema::JsonSchemaDecoder::new(&schema, params)?;
            return Ok(converter.with_json_schema(decoder));
        }
        Ok(converter)
    }

    fn text(&self) -> &str {
        schema_of_envelope(&self.text).unwrap_or(&self.text)
    }

    fn language(&self) -> Result<SchemaLanguage> {
        self.language
            .map_or_else(|| SchemaLanguage::of(self.text()), Ok)
    }

    fn resolved(&self, schema_type: SchemaType) -> Resolved {
        let schema = Resolved::new(SchemaText::new(schema_type, self.text()));
        let references = self.references.iter();
        references.fold(schema, |it, (name, text)| it.with_dependency(name, text))
    }

    fn parse_with(&self, settings: &Params) -> Result<Schema> {
        let text = self.text();
        let Some((format, schema_type)) = self.language()?.in_registry() else {
            return crate::json::parse_schema(text);
        };
        let (resolved, schemas) = (self.resolved(schema_type), translator(format, settings)?);
        let message = match &self.message {
            // A message at the top is also found under another package's name.
            Some(name) => schemas.find_message(&resolved, name).or_else(|error| {
                let short = name.rsplit('.').next().unwrap_or(name);
                schemas.find_message(&resolved, short).map_err(|_| error)
            }),
            None => Ok(Vec::new()),
        };
        let schema = message.and_then(|message| schemas.parse(&resolved, &message));
        schema.map_err(|error| error.context(format!("as {schema_type}")))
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

fn is_shared_primitive(text: &str) -> bool {
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    json.as_object().is_some_and(|members| members.len() == 1)
        && matches!(json["type"].as_str(), Some("string" | "boolean"))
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

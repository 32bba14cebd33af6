//! A registry converter's work on schemas, without any record.

use std::sync::Arc;

use converter_core::text::Quoted;
use converter_core::{Converter, Error, Limits, Params, Result, Schema, Side};
use converter_registry::format::SchemaTool;
use converter_registry::{
    Registered, Registry, Resolved, SchemaText, Version, VersionRequest, WrittenSchema,
};

use crate::{Format, Plugins};

/// Translates, fetches and registers schemas exactly as one side's converter would.
///
/// ```
/// # #[cfg(feature = "avro-base")] pollster::block_on(async {
/// use kconv::registry::Version;
/// use kconv::{Format, SchemaBuilder, Schemas, Side};
///
/// let params = Format::Avro.params(Side::Value).with("schema.registry.url", "mock://schemas");
/// let schemas = Schemas::new(Side::Value, &params)?;
///
/// let count = SchemaBuilder::int64().build()?;
/// assert_eq!(schemas.translate(&count)?.text, r#""long""#);
///
/// schemas.register("counts", Some(&count)).await?;
/// let fetched = schemas.fetch("counts-value", &Version::Latest).await?;
/// assert_eq!(fetched.base_type(), count.base_type());
/// # Ok::<(), kconv::Error>(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct Schemas {
    tool: Box<dyn SchemaTool>,
    limits: Limits,
}

impl Schemas {
    /// For the Avro, JSON Schema or Protobuf converter that a connector's settings give to `side`.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem, or if that converter is another.
    pub fn new(side: Side, params: &Params) -> Result<Self> {
        Self::with_plugins(side, params, &Plugins::new())
    }

    /// [`new`](Self::new), with the providers of `plugins`.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem, or if that converter is another.
    pub fn with_plugins(side: Side, params: &Params, plugins: &Plugins) -> Result<Self> {
        let chosen = plugins.choose_converter(side, params)?;
        let (class, own) = (chosen.plugin.class(), &chosen.params);
        let tool = match Format::of(class, own) {
            #[cfg(feature = "avro-base")]
            Some(Format::Avro) => crate::avro::AvroConverter::new(side, own)?.into_schema_tool(),
            #[cfg(feature = "json-schema-base")]
            Some(Format::JsonSchema) => {
                crate::json_schema::JsonSchemaConverter::new(side, own)?.into_schema_tool()
            }
            #[cfg(feature = "protobuf-base")]
            Some(Format::Protobuf) => {
                crate::protobuf::ProtobufConverter::new(side, own)?.into_schema_tool()
            }
            #[cfg(feature = "avro")]
            None if class == crate::avro::AvroConverter::APICURIO_CLASS => {
                crate::avro::AvroConverter::for_apicurio(side, own)?.into_schema_tool()
            }
            #[cfg(feature = "glue")]
            None if class == crate::avro::AvroConverter::GLUE_CLASS => {
                crate::avro::AvroConverter::for_glue(side, own)?.into_schema_tool()
            }
            #[cfg(feature = "json-schema")]
            None if class == crate::json_schema::apicurio::CLASS => {
                Box::new(crate::json_schema::apicurio::ext_json_converter(side, own)?)
            }
            _ => {
                let problem = format!("{} keeps no schemas in a registry", Quoted(class));
                return Err(params
                    .invalid(&format!("{side}.converter"), problem)
                    .with_help("name AvroConverter, JsonSchemaConverter or ProtobufConverter"));
            }
        };
        Ok(Self {
            tool,
            limits: Limits::new(own)?,
        })
    }

    /// Takes this schema as it is written, in place of those that are derived from Connect's. The
    /// methods that take an optional Connect schema then need none.
    ///
    /// # Errors
    ///
    /// A configuration error if the text is no schema of the converter's format.
    pub fn with_schema(self, schema: WrittenSchema) -> Result<Self> {
        let tool = self.tool.with_schema(schema)?;
        Ok(Self { tool, ..self })
    }

    /// The converter itself, for [`Components::with_converter`](crate::Components::with_converter).
    #[doc(hidden)]
    pub fn into_converter(self) -> Arc<dyn Converter> {
        Arc::<dyn SchemaTool>::from(self.tool)
    }

    /// The converter's registry.
    pub fn registry(&self) -> &dyn Registry {
        self.tool.registry()
    }

    /// A Connect schema in the converter's own language, as for a new subject. This asks no registry.
    ///
    /// # Errors
    ///
    /// A data error, with the field, if the language cannot say it.
    pub fn translate(&self, schema: &Schema) -> Result<SchemaText> {
        Ok(SchemaText::new(
            self.tool.schema_type(),
            self.tool.derive(Some(schema))?.text,
        ))
    }

    /// The Connect schema for one in the converter's own language. This asks no registry.
    ///
    /// Under Protobuf, `message` is the path of positions to the message; an empty one means the first.
    ///
    /// # Errors
    ///
    /// A data error if the text is no such schema, or Connect has no equivalent.
    pub fn parse(&self, schema: &Resolved, message: &[usize]) -> Result<Schema> {
        self.connect_schema(schema, None, message)
    }

    /// The Connect schema that reading gives for a version of a subject, with its references followed.
    ///
    /// # Errors
    ///
    /// The registry's, or a data error if it has no such version.
    pub async fn fetch(&self, subject: &str, version: &Version) -> Result<Schema> {
        let (registry, request) = (self.registry(), VersionRequest::new(subject, version));
        let found = registry
            .by_version(&request)
            .await?
            .ok_or_else(|| request.not_found(registry))?;
        let resolved = Resolved::fetch(registry, &found, &self.limits).await?;
        self.connect_schema(&resolved, found.version, &[])
    }

    /// The subject and the exact text that writing to `topic` would look up. This registers nothing.
    ///
    /// `schema` is `None` for data without one. Protobuf's field numbers follow the subject's versions.
    ///
    /// # Errors
    ///
    /// A data error if the schema cannot be translated, or the registry's if it had to be asked.
    pub async fn subject_and_text(
        &self,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<(String, SchemaText)> {
        self.tool.subject_and_schema(topic, schema).await
    }

    /// The schema that `subject_and_text` gives without data, with the texts that it refers to.
    ///
    /// # Errors
    ///
    /// The registry's, or a data error if there is no such schema.
    pub async fn resolved(&self, topic: &str) -> Result<Resolved> {
        let (subject, text) = self.subject_and_text(topic, None).await?;
        let mut schema = Registered::new(text);
        schema.subject = Some(subject);
        Resolved::fetch(self.registry(), &schema, &self.limits).await
    }

    /// Registers that subject and text, whatever `auto.register.schemas` says.
    ///
    /// # Errors
    ///
    /// The registry's. A refusal is a data error that gives the first difference from the latest version.
    pub async fn register(&self, topic: &str, schema: Option<&Schema>) -> Result<Registered> {
        self.tool.register(topic, schema).await
    }

    #[cfg(feature = "json")]
    pub(crate) fn find_message(&self, schema: &Resolved, name: &str) -> Result<Vec<usize>> {
        self.tool.find_message(schema, name)
    }

    fn connect_schema(
        &self,
        schema: &Resolved,
        version: Option<i32>,
        message: &[usize],
    ) -> Result<Schema> {
        let found = self.tool.connect_schema(schema, version, message)?;
        found.ok_or_else(|| Error::data("this schema stands for data without a Connect schema"))
    }
}

//! Deriving, registering and reading schemas without any records.

use converter_core::{Converter, Error, Result, Schema, async_trait};

use super::subject::Subject;
use super::{Derived, Reading, RegistryConverter, SchemaFormat, Versioned, WrittenSchema};
use crate::{Registered, Registry, Resolved, SchemaText, SchemaType};

/// What a registry converter of any format does with schemas, under its settings.
#[async_trait]
pub trait SchemaTool: Converter {
    /// The format.
    fn schema_type(&self) -> SchemaType;

    /// As [`RegistryConverter::with_schema`]. The Connect schemas that the other methods take may
    /// then be `None`.
    fn with_schema(self: Box<Self>, schema: WrittenSchema) -> Result<Box<dyn SchemaTool>>;

    /// The converter's registry client, which caches its answers.
    fn registry(&self) -> &dyn Registry;

    /// The format's schema for a Connect schema, or for data without one. This asks no registry.
    fn derive(&self, schema: Option<&Schema>) -> Result<Derived>;

    /// The subject and the exact schema that writing to `topic` would look up.
    ///
    /// This registers nothing, so imports that become references must be registered already.
    async fn subject_and_schema(
        &self,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<(String, SchemaText)>;

    /// Registers what writing to `topic` would, imports first. The answer has its subject.
    async fn register(&self, topic: &str, schema: Option<&Schema>) -> Result<Registered>;

    /// The message indexes of the Protobuf message of this name. This does not contact the registry.
    fn find_message(&self, schema: &Resolved, name: &str) -> Result<Vec<usize>>;

    /// The Connect schema that reading gives for the [`WrittenSchema`] of `topic`, so that data can
    /// be made to fit that. This registers nothing.
    ///
    /// `name` is the full name of the data's record. It chooses the subject under a record
    /// strategy, and the message of a `.proto` file.
    async fn written_schema(&self, topic: &str, name: Option<&str>) -> Result<Schema>;

    /// The Connect schema that reading gives, or `None` if it gives data without one.
    ///
    /// `message_indexes` choose a Protobuf message, and an empty list means the first. This does
    /// not contact the registry.
    fn connect_schema(
        &self,
        schema: &Resolved,
        version: Option<i32>,
        message_indexes: &[usize],
    ) -> Result<Option<Schema>>;
}

#[async_trait]
impl<F: SchemaFormat> SchemaTool for RegistryConverter<F> {
    fn schema_type(&self) -> SchemaType {
        F::SCHEMA_TYPE
    }

    fn with_schema(self: Box<Self>, schema: WrittenSchema) -> Result<Box<dyn SchemaTool>> {
        Ok(Box::new(RegistryConverter::with_schema(*self, schema)?))
    }

    fn registry(&self) -> &dyn Registry {
        &self.registry
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        self.format.derive(schema)
    }

    async fn subject_and_schema(
        &self,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<(String, SchemaText)> {
        let (subject, derived) = self.for_topic(topic, schema, self.registers()).await?;
        Ok((subject.name, self.schema_to_send(&derived, false).await?))
    }

    async fn register(&self, topic: &str, schema: Option<&Schema>) -> Result<Registered> {
        let _lock = self.lock_next_version(schema).await;
        let (subject, derived) = self.for_topic(topic, schema, true).await?;
        let text = self.schema_to_send(&derived, true).await?;
        let registered = RegistryConverter::register(self, &subject, &text).await?;
        Ok(Registered {
            subject: Some(subject.name),
            ..registered
        })
    }

    fn find_message(&self, schema: &Resolved, name: &str) -> Result<Vec<usize>> {
        self.format
            .find_message(&self.parse_unordered(schema)?, name)
    }

    async fn written_schema(&self, topic: &str, name: Option<&str>) -> Result<Schema> {
        let (parsed, message_indexes) = self.parse_written(topic, name).await?;
        let schema = self.read_as(&parsed, None, &message_indexes)?;
        schema.ok_or_else(|| Error::data("the schema stands for data without a Connect schema"))
    }

    fn connect_schema(
        &self,
        schema: &Resolved,
        version: Option<i32>,
        message_indexes: &[usize],
    ) -> Result<Option<Schema>> {
        self.check_format(schema.schema.schema_type)?;
        self.read_as(&self.parse_unordered(schema)?, version, message_indexes)
    }
}

impl<F: SchemaFormat> RegistryConverter<F> {
    fn read_as(
        &self,
        schema: &F::Parsed,
        version: Option<i32>,
        message_indexes: &[usize],
    ) -> Result<Option<Schema>> {
        let writer = Versioned { schema, version };
        let message_indexes = if F::HAS_MESSAGE_INDEXES && message_indexes.is_empty() {
            &[0]
        } else {
            message_indexes
        };
        let plan = self.format.read_plan(Reading {
            writer,
            reader: None,
            message_indexes,
        })?;
        Ok(self.format.connect_schema(&plan))
    }

    /// The subject and the schema that data of a Connect schema is written under.
    async fn for_topic(
        &self,
        topic: &str,
        schema: Option<&Schema>,
        registers: bool,
    ) -> Result<(Subject, Derived)> {
        if let Some(carried) = self.carried_by(schema) {
            return self.carried_for_topic(carried?, topic).await;
        }
        if let Some(written) = &self.written {
            return self.written_for_topic(written, topic, schema).await;
        }
        let derived = self.format.derive(schema);
        let subject = self.subject_for(topic, &derived).await?;
        let derived = self
            .derive_for_subject(&subject, schema, derived?, registers)
            .await?;
        Ok((subject, derived))
    }
}

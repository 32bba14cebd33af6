//! What Avro, JSON Schema and Protobuf each supply.

use converter_core::{Data, Error, Result, Schema, Setting, Settings, Side, Value};

use crate::{Resolved, SchemaType};

/// A format's own part of a [`RegistryConverter`](super::RegistryConverter).
///
/// Nothing here waits or sees a registry, a subject, an id or a header. [`write`](Self::write),
/// [`read`](Self::read) and [`is_tombstone`](Self::is_tombstone) run for every record. All else
/// runs when a schema is first seen on a topic, and its result is cached.
pub trait Format: Sized + Send + Sync + 'static {
    /// The format. It decides the converter's class name, and Protobuf has message indexes.
    const SCHEMA_TYPE: SchemaType;

    /// The format's own settings. The converter adds those of the registry, the limits,
    /// `allow.loss`, `schemas.cache.config`, `schema.format`, `schema.reflection` and `validation.rules.execution`.
    const SETTINGS: &'static [Setting];

    /// A registered schema, parsed.
    type Parsed: Send + Sync;

    /// All that [`write`](Self::write) needs to know about one Connect schema.
    type WritePlan: Send + Sync + 'static;

    /// All that [`read`](Self::read) needs to know about one registered schema.
    type ReadPlan: Send + Sync + 'static;

    /// Reads settings that have passed the whole table.
    fn new(side: Side, settings: &Settings) -> Result<Self>;

    /// Whether the data is written as no bytes at all, without asking the registry.
    #[inline]
    fn is_tombstone(&self, data: &Data) -> bool {
        data.is_null()
    }

    /// The format's schema for a Connect schema, or for data without one.
    ///
    /// Under a [`Target::Registered`] only the record's name is used, and an error counts only if
    /// the subject needs that name.
    fn derive(&self, schema: Option<&Schema>) -> Result<Derived>;

    /// Whether what is derived from a schema depends on the versions that its subject has.
    ///
    /// Only then are [`derive_after`](Self::derive_after) and [`still_serves`](Self::still_serves) asked.
    fn follows_versions(&self, schema: &Schema) -> bool {
        let _ = schema;
        false
    }

    /// As [`derive`](Self::derive), to come after `version`. `None` if that is of other data.
    fn derive_after(&self, schema: &Schema, version: &Self::Parsed) -> Result<Option<Derived>> {
        let _ = (schema, version);
        Ok(None)
    }

    /// Whether `earlier` has just the fields of `schema`, and `latest` gives them no other meaning.
    fn still_serves(&self, schema: &Schema, earlier: &Self::Parsed, latest: &Self::Parsed) -> bool {
        let _ = (schema, earlier, latest);
        false
    }

    /// What Java's defaults derive if that is another text, and the error for a subject that has
    /// only that one.
    fn derive_as_java(&self, schema: &Schema) -> Option<(Derived, Error)> {
        let _ = schema;
        None
    }

    /// Turns a text of [`derive`](Self::derive), or of one of its imports, into what
    /// `schema.format=serialized` sends. Only Protobuf has such a form.
    fn serialized(&self, schema: &Resolved) -> Result<String> {
        Ok(schema.schema.text.clone())
    }

    /// Parses a schema of this format. Its size, with its dependencies, is within the limit.
    fn parse(&self, schema: &Resolved) -> Result<Self::Parsed>;

    /// The name that the record strategies use on reading, if the schema has one.
    fn record_name(&self, schema: &Self::Parsed, message_indexes: &[usize]) -> Option<String>;

    /// Compiles the plan for writing data of a Connect schema, or of none.
    fn write_plan(
        &self,
        schema: Option<&Schema>,
        target: Target<'_, Self::Parsed>,
    ) -> Result<Self::WritePlan>;

    /// Protobuf only: the path to the message that a plan writes. The converter writes it.
    fn message_indexes(&self, plan: &Self::WritePlan) -> Vec<usize> {
        let _ = plan;
        vec![0]
    }

    /// Compiles the plan for reading bodies of one schema.
    fn read_plan(&self, reading: Reading<'_, Self::Parsed>) -> Result<Self::ReadPlan>;

    /// The Connect schema of the data that a plan reads, if it has one.
    fn connect_schema(&self, plan: &Self::ReadPlan) -> Option<Schema>;

    /// Appends the bare body. The converter checks its size, and takes it back on an error.
    fn write(&self, plan: &Self::WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()>;

    /// Reads a bare body, whose size is within the limit.
    fn read(&self, plan: &Self::ReadPlan, body: &[u8]) -> Result<Data>;

    /// The first framed value of a batch, and the rest.
    #[inline]
    fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        (bytes, &[])
    }
}

/// The schema that a format makes of a Connect schema.
#[derive(Clone, Debug, Default)]
pub struct Derived {
    /// The exact text to register or look up.
    pub text: String,
    /// The name that the record strategies use, if there is one.
    pub record_name: Option<String>,
    /// What is registered first, in order, and becomes the schema's references.
    pub imports: Vec<Import>,
}

/// A schema that a [`Derived`] one refers to.
#[derive(Clone, Debug, Default)]
pub struct Import {
    /// The name of the reference.
    pub name: String,
    /// The subject.
    pub subject: String,
    /// The exact text.
    pub text: String,
    /// Whether it is only looked up, even while `auto.register.schemas` is on.
    pub look_up_only: bool,
    /// The names of the earlier imports that it refers to itself.
    pub references: Vec<String>,
    /// Whether only other imports refer to it.
    pub is_indirect: bool,
}

/// The schema that data is written under.
#[derive(Debug)]
pub enum Target<'a, P> {
    /// The one that [`Format::derive`] or [`Format::derive_after`] gave.
    Derived(&'a Derived),
    /// One that `use.latest.version`, `use.schema.id` or their kin chose.
    Registered {
        /// That schema.
        schema: &'a P,
        /// Whether the plan must be one that can fail for no value, with names that agree.
        strict: bool,
    },
}

/// A schema that is not derived from Connect's, for bodies that the caller writes.
///
/// See [`RegistryConverter::encode_with`](super::RegistryConverter::encode_with).
pub trait OwnSchema<P>: Sync {
    /// Tells it from every other that the converter meets, such as a type's full name.
    fn key(&self) -> &str;

    /// As [`Format::derive`].
    fn derive(&self) -> Result<Derived>;

    /// The path to the message in the target, or an error if the caller's bodies do not fit there.
    fn message_indexes(&self, target: Target<'_, P>) -> Result<Vec<usize>>;
}

/// The schemas that a body is read by.
#[derive(Debug)]
pub struct Reading<'a, P> {
    /// The schema that the message names.
    pub writer: Versioned<'a, P>,
    /// The schema to read into, under `use.latest.version` or `use.latest.with.metadata`.
    pub reader: Option<Versioned<'a, P>>,
    /// Protobuf only: the path to the message in the writer's schema. It is never empty there.
    pub message_indexes: &'a [usize],
}

/// A schema with its version under the subject.
#[derive(Debug)]
pub struct Versioned<'a, P> {
    /// The schema.
    pub schema: &'a P,
    /// The version, if the subject holds the schema.
    pub version: Option<i32>,
}

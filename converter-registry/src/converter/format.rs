//! What a format supplies to the shared converter.

use converter_core::borrowed::{AnyValue, Arena, BorrowedData, BorrowedValue, Store};
use converter_core::text::Quoted;
use converter_core::{Data, Error, Result, Schema, Setting, Settings, Side, Value};

use crate::{Dependency, Resolved, SchemaText, SchemaType};

/// A serialization format whose schemas are kept in a registry, such as Avro.
///
/// [`RegistryConverter`](super::RegistryConverter) makes a converter of it. A format does no I/O,
/// and sees no registry, subject, id or header. [`write`](Self::write), [`read`](Self::read) and
/// [`is_tombstone`](Self::is_tombstone) run for every record. All else runs when a schema is first
/// seen on a topic, and its result is cached.
///
/// Writing goes [`derive`](Self::derive), [`write_plan`](Self::write_plan), `write`. Reading goes
/// [`parse`](Self::parse), [`read_plan`](Self::read_plan), `read`. A schema or a value that the
/// format cannot take is a data error. The example `custom_format` of `kconv` is a whole format.
pub trait SchemaFormat: Sized + Send + Sync + 'static {
    /// The registry's name for the format. A new format has a [`SchemaType::Other`].
    const SCHEMA_TYPE: SchemaType;

    /// The class name that settings give to choose the converter. By default it is that of
    /// Confluent's converter for the type, or the word in [`SchemaType::Other`].
    const CLASS: &'static str = Self::SCHEMA_TYPE.converter_class();

    /// Whether a schema holds several message types, so that each message must name one by its
    /// message indexes. By default only Protobuf's do.
    const HAS_MESSAGE_INDEXES: bool = matches!(Self::SCHEMA_TYPE, SchemaType::Protobuf);

    /// Whether the format has its own [`read_borrowed`](Self::read_borrowed) and
    /// [`write_borrowed`](Self::write_borrowed). Only then does its converter offer them.
    const BORROWS: bool = false;
    /// The format's own settings. The converter adds those of the registry, `limits.*`,
    /// `allow.loss` and the others that all registry converters share.
    const SETTINGS: &'static [Setting];

    /// A registered schema, parsed.
    type Parsed: Send + Sync;

    /// Everything that [`write`](Self::write) needs to know about one Connect schema.
    type WritePlan: Send + Sync + 'static;

    /// Everything that [`read`](Self::read) needs to know about one registered schema.
    type ReadPlan: Send + Sync + 'static;

    /// Makes the format of one converter. `settings` have been checked against their declarations.
    fn new(side: Side, settings: &Settings) -> Result<Self>;

    /// The format as a vendor's own converter has it, if that differs from Confluent's.
    #[must_use]
    fn for_vendor(self, vendor: crate::Vendor) -> Self {
        let _ = vendor;
        self
    }

    /// Whether the data is written as a tombstone, without asking the registry.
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
    /// Only then are [`derive_after`](Self::derive_after) and [`can_reuse_version`](Self::can_reuse_version) asked.
    fn follows_versions(&self, schema: &Schema) -> bool {
        let _ = schema;
        false
    }

    /// Derives the schema as the successor of `version`, for instance with the same field numbers.
    /// It gives `None` if `version` describes unrelated data.
    fn derive_after(&self, schema: &Schema, version: &Self::Parsed) -> Result<Option<Derived>> {
        let _ = (schema, version);
        Ok(None)
    }

    /// Whether data of `schema` may be written under the version `earlier`. That version must have
    /// exactly the data's fields, and `latest` must not give them another meaning.
    fn can_reuse_version(
        &self,
        schema: &Schema,
        earlier: &Self::Parsed,
        latest: &Self::Parsed,
    ) -> bool {
        let _ = (schema, earlier, latest);
        false
    }

    /// The schema that Java's converter derives by default, if it differs from ours, and the
    /// error to report if a look-up finds only that one in the subject.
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

    /// Looks for the mistakes in a [`WrittenSchema`](crate::WrittenSchema) that
    /// [`parse`](Self::parse) lets pass, since a registry may check nothing.
    fn check_written(&self, schema: &Self::Parsed) -> Result<()> {
        let _ = schema;
        Ok(())
    }

    /// The name that the record strategies use on reading, if the schema has one.
    fn record_name(&self, schema: &Self::Parsed, message_indexes: &[usize]) -> Option<String> {
        let _ = (schema, message_indexes);
        None
    }

    /// The message indexes of the message type of this name, if the format has them.
    fn find_message(&self, schema: &Self::Parsed, name: &str) -> Result<Vec<usize>> {
        let _ = schema;
        let name = Quoted(name);
        Err(Error::data(format!("the schema has no message {name}")))
    }

    /// Those of a [`WrittenSchema`](crate::WrittenSchema)'s imports that `text` itself refers to.
    /// By default they are those whose names it holds.
    fn referred_to<'a>(&self, text: &str, imports: &'a [Dependency]) -> Vec<&'a Dependency> {
        let is_named = |import: &&Dependency| text.contains(&import.name);
        imports.iter().filter(is_named).collect()
    }

    /// How such an import is registered. By default its name is its subject.
    fn import_of(&self, import: &Dependency) -> Import {
        Import::new(&import.name, &import.name, &import.text)
    }

    /// Compiles the plan for writing data of a Connect schema, or of none.
    fn write_plan(
        &self,
        schema: Option<&Schema>,
        target: Target<'_, Self::Parsed>,
    ) -> Result<Self::WritePlan>;

    /// The message indexes of the message type that a plan writes, if the format has them.
    fn message_indexes(&self, plan: &Self::WritePlan) -> Vec<usize> {
        let _ = plan;
        vec![0]
    }

    /// Compiles the plan for reading bodies of one schema.
    fn read_plan(&self, reading: Reading<'_, Self::Parsed>) -> Result<Self::ReadPlan>;

    /// The Connect schema of the data that a plan reads, if it has one.
    fn connect_schema(&self, plan: &Self::ReadPlan) -> Option<Schema>;

    /// Appends the body, without a schema id. The converter checks its size, and removes it again
    /// on an error.
    fn write(&self, plan: &Self::WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()>;

    /// Reads a body without its schema id. Its size is within the limit.
    fn read(&self, plan: &Self::ReadPlan, body: &[u8]) -> Result<Data>;

    /// [`write`](Self::write) for a [borrowed value](converter_core::borrowed) that is not null.
    /// [`is_tombstone`](Self::is_tombstone) is not asked about such a value.
    fn write_borrowed(
        &self,
        plan: &Self::WritePlan,
        value: &BorrowedValue<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.write(plan, &value.to_tree(), out)
    }

    /// [`read`](Self::read) into an arena.
    fn read_borrowed<'a>(
        &self,
        plan: &Self::ReadPlan,
        body: &'a [u8],
        arena: &'a Arena,
    ) -> Result<BorrowedData<'a>> {
        self.read(plan, body).map(|data| arena.keep(data))
    }

    /// Splits a message that holds several framed values into the first and the rest, as
    /// [`Converter::split`](converter_core::Converter::split) does. By default it holds one. It is
    /// called only under the default wire format.
    #[inline]
    fn split<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        (bytes, &[])
    }
}

/// The schema that a format makes of a Connect schema.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Derived {
    /// The exact text to register or look up.
    pub text: String,
    /// The name that the record strategies use, if there is one.
    pub record_name: Option<String>,
    /// The schemas that are registered first, in order, and become this schema's references.
    pub imports: Vec<Import>,
    /// What is sent for a schema that was not derived. Only its references' versions change.
    pub(super) verbatim: Option<SchemaText>,
}

impl Derived {
    pub(super) fn verbatim(schema: SchemaText) -> Self {
        Self {
            text: schema.text.clone(),
            verbatim: Some(schema),
            ..Self::default()
        }
    }

    /// A schema without a record name or imports.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Sets the name that the record strategies use.
    #[must_use]
    pub fn with_record_name(mut self, record_name: Option<String>) -> Self {
        self.record_name = record_name;
        self
    }

    /// Sets the schemas that are registered first.
    #[must_use]
    pub fn with_imports(mut self, imports: Vec<Import>) -> Self {
        self.imports = imports;
        self
    }
}

/// A schema that a [`Derived`] one refers to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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
    /// As in [`Derived`].
    pub(super) verbatim: Option<SchemaText>,
}

impl Import {
    /// A direct import without references of its own, which is registered under `subject`.
    pub fn new(name: &str, subject: &str, text: &str) -> Self {
        Self {
            name: name.to_owned(),
            subject: subject.to_owned(),
            text: text.to_owned(),
            ..Self::default()
        }
    }
}

/// The schema that data is written under.
#[derive(Debug)]
pub enum Target<'a, P> {
    /// The one that [`SchemaFormat::derive`] or [`SchemaFormat::derive_after`] gave.
    Derived(&'a Derived),
    /// One that `use.latest.version`, `use.schema.id` or a similar setting chose.
    Registered {
        /// That schema.
        schema: &'a P,
        /// Whether every value of the data's schema must fit, and names must agree. If not, a value
        /// that does not fit fails only when it is written.
        strict: bool,
    },
    /// A [`WrittenSchema`](crate::WrittenSchema). Names of types need not agree, and each value
    /// is written if it fits.
    Written {
        /// That schema.
        schema: &'a P,
        /// The path to the message type, if one was named.
        message_indexes: &'a [usize],
    },
}

/// A schema that is not derived from Connect's, for bodies that the caller writes.
///
/// See [`RegistryConverter::encode_with`](super::RegistryConverter::encode_with).
pub trait OwnSchema<P>: Sync {
    /// A key that differs from that of every other schema given to the converter, such as a type's
    /// full name.
    fn key(&self) -> &str;

    /// As [`SchemaFormat::derive`].
    fn derive(&self) -> Result<Derived>;

    /// The path to the message in the target, or an error if the caller's bodies do not fit there.
    fn message_indexes(&self, target: Target<'_, P>) -> Result<Vec<usize>>;
}

/// The schemas that a body is read by.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reading<'a, P> {
    /// The schema that the message names.
    pub writer: Versioned<'a, P>,
    /// The schema to read into, under `use.latest.version` or `use.latest.with.metadata`.
    pub reader: Option<Versioned<'a, P>>,
    /// The path to the message type in the writer's schema. It is empty if, and only if, the format
    /// has no message indexes.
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

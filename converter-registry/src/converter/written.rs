//! Writing under a schema that people wrote, in place of one that is derived from the data's.

use converter_core::{Error, ErrorKind, Limits, Result, Schema};

use super::settings::{AUTO_REGISTER, KEEP_BODIES, SchemaChoice};
use super::subject::Subject;
use super::{Body, Derived, Import, RegistryConverter, SchemaFormat, Target, Writer};
use crate::{Dependency, Reference, Registered, Resolved, SchemaText, Version};

/// A schema as you wrote it, for a converter's `with_schema`.
///
/// Exactly this text is registered, or looked up under `auto.register.schemas=false`. Data is
/// written under it field by field and by name, and a value that has no place in it is an error.
/// A version that lacks only the text's last line end counts as the same.
///
/// ```
/// use converter_registry::WrittenSchema;
///
/// let order = r#"syntax = "proto3"; import "item.proto"; message Order { Item item = 1; }"#;
/// let item = r#"syntax = "proto3"; message Item { string sku = 1; }"#;
/// let schema = WrittenSchema::new(order).with_import("item.proto", item).with_message("Order");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct WrittenSchema {
    /// `None` for the subject's latest version.
    text: Option<String>,
    imports: Vec<Dependency>,
    references: Vec<Reference>,
    message: Option<String>,
}

/// A written schema, with all that it needs from the registry.
struct Loaded<P> {
    parsed: P,
    size: usize,
    /// Empty unless a message was named.
    message_indexes: Vec<usize>,
}

impl WrittenSchema {
    /// The text of an `.avsc` file, a `.proto` file or a JSON Schema.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            ..Self::latest()
        }
    }

    /// The latest version of the subject, which must exist. Nothing is registered.
    pub fn latest() -> Self {
        Self {
            text: None,
            imports: Vec::new(),
            references: Vec::new(),
            message: None,
        }
    }

    /// Adds a schema that the text needs, directly or through another import.
    ///
    /// `name` is what they call it: an Avro type's full name, the target of a `$ref`, or the path
    /// of an `import`. It is registered first, with that name as its subject. Imports may be added
    /// in any order.
    pub fn with_import(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.imports.push(Dependency {
            name: name.into(),
            text: text.into(),
        });
        self
    }

    /// Adds a schema that the text itself needs, and that the registry has already.
    pub fn with_reference(mut self, reference: Reference) -> Self {
        self.references.push(reference);
        self
    }

    /// Chooses the message of a `.proto` file, by its name with or without the package.
    ///
    /// Otherwise it is the message with the name of the data's struct, or the file's only one.
    pub fn with_message(mut self, name: impl Into<String>) -> Self {
        self.message = Some(name.into());
        self
    }

    /// The text, if there is one and it needs no other schema.
    #[doc(hidden)]
    pub fn standalone_text(&self) -> Option<&str> {
        let stands_alone = self.imports.is_empty() && self.references.is_empty();
        self.text.as_deref().filter(|_| stands_alone)
    }
}

impl From<&str> for WrittenSchema {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<String> for WrittenSchema {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl<F: SchemaFormat> RegistryConverter<F> {
    /// Writes under this schema, whatever the `use.*` settings say. Reading stays as it is.
    ///
    /// # Errors
    ///
    /// A configuration error if the text is no schema of this format, or lacks the message. A
    /// schema that needs the registry is checked at the first record instead.
    pub fn with_schema(mut self, schema: WrittenSchema) -> Result<Self> {
        if self.checker.is_some() {
            let problem = "a body that is kept cannot be written under another schema";
            let error = self.settings.invalid(&KEEP_BODIES, problem);
            return Err(error.with_help("set it to `false`, or a pipeline may turn it on"));
        }
        let checked = match &schema.text {
            Some(text) if schema.references.is_empty() => {
                let whole = Resolved::new(SchemaText::new(F::SCHEMA_TYPE, text));
                let loaded = self.load_with_imports(&schema, whole);
                loaded.and_then(|it| self.format.check_written(&it.parsed))
            }
            None if !schema.imports.is_empty() || !schema.references.is_empty() => Err(
                Error::config("the subject's latest schema has its own references"),
            ),
            _ => Ok(()),
        };
        checked.map_err(|error| error.with_kind(ErrorKind::Config))?;
        self.options.choice = match schema.text {
            Some(_) if self.settings.boolean(&AUTO_REGISTER) => SchemaChoice::Register,
            Some(_) => SchemaChoice::LookUp,
            None => SchemaChoice::Version {
                version: Version::Latest,
                strict: false,
            },
        };
        self.written = Some(schema);
        Ok(self.without_plans())
    }

    pub(super) async fn written_writer(
        &self,
        written: &WrittenSchema,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<Writer<Body<F::WritePlan>>> {
        let (subject, registered, plan, size) = match &written.text {
            Some(text) => {
                let loaded = self.load(written, text).await?;
                // The plan comes first, so that nothing is registered that cannot be written.
                let plan = self.format.write_plan(schema, loaded.target())?;
                let indexes = self.format.message_indexes(&plan);
                let name = self.format.record_name(&loaded.parsed, &indexes);
                let (subject, derived) = self.under_subject(written, text, name, topic).await?;
                let registered = self.find_or_register(&subject, None, &derived).await?;
                (subject, registered, plan, loaded.size)
            }
            None => {
                let (subject, latest) = self.latest(written, topic, schema).await?;
                let plan = async {
                    let (parsed, size) = self.parse_with_size(&latest).await?;
                    let loaded = self.with_message(written, parsed, size)?;
                    Ok((self.format.write_plan(schema, loaded.target())?, size))
                };
                let (plan, size) = plan.await.map_err(|error: Error| {
                    error.context(format!("under the latest version of {subject}"))
                })?;
                (subject, latest, plan, size)
            }
        };
        let indexes = self.format.message_indexes(&plan);
        Ok(Writer {
            frame: self.frame_of(&registered, &subject, indexes).await?,
            plan: Body::Encoded(plan),
            size,
        })
    }

    /// The subject and the schema that writing would use, for work without any data.
    pub(super) async fn written_for_topic(
        &self,
        written: &WrittenSchema,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<(Subject, Derived)> {
        let Some(text) = &written.text else {
            let (subject, latest) = self.latest(written, topic, schema).await?;
            return Ok((subject, Derived::verbatim(latest.schema)));
        };
        let loaded = self.load(written, text).await?;
        let indexes = match schema {
            Some(_) => {
                let plan = self.format.write_plan(schema, loaded.target())?;
                self.format.message_indexes(&plan)
            }
            None if loaded.message_indexes.is_empty() => vec![0],
            None => loaded.message_indexes,
        };
        let name = self.format.record_name(&loaded.parsed, &indexes);
        self.under_subject(written, text, name, topic).await
    }

    /// The schema that a record of this name is written under, and the path to its message. An
    /// empty path stands for the first.
    pub(super) async fn parse_written(
        &self,
        topic: &str,
        name: Option<&str>,
    ) -> Result<(F::Parsed, Vec<usize>)> {
        let written = self.written.as_ref();
        let written = written.ok_or_else(|| Error::config("the converter was given no schema"))?;
        let loaded = match &written.text {
            Some(text) => self.load(written, text).await?,
            None => {
                let name = written.message.as_deref().or(name).map(str::to_owned);
                let named = Ok(Derived::default().with_record_name(name));
                let subject = self.subject_for(topic, &named).await?;
                let latest = self.schema_of_version(&subject, &Version::Latest).await?;
                let (parsed, size) = self.parse_with_size(&latest).await?;
                self.with_message(written, parsed, size)?
            }
        };
        let namesake = (name.filter(|_| written.message.is_none()))
            .and_then(|name| name.rsplit('.').next())
            .and_then(|short| self.format.find_message(&loaded.parsed, short).ok());
        Ok((loaded.parsed, namesake.unwrap_or(loaded.message_indexes)))
    }

    async fn latest(
        &self,
        written: &WrittenSchema,
        topic: &str,
        schema: Option<&Schema>,
    ) -> Result<(Subject, Registered)> {
        // The record strategies need a name before there is a schema to take it from.
        let named = match &written.message {
            Some(name) => Ok(Derived::default().with_record_name(Some(name.clone()))),
            None if schema.is_none() => Ok(Derived::default()),
            None => self.format.derive(schema),
        };
        let subject = self.subject_for(topic, &named).await?;
        let latest = self.schema_of_version(&subject, &Version::Latest).await?;
        Ok((subject, latest))
    }

    async fn load(&self, written: &WrittenSchema, text: &str) -> Result<Loaded<F::Parsed>> {
        let mut schema = SchemaText::new(F::SCHEMA_TYPE, text);
        schema.references.clone_from(&written.references);
        let whole = Resolved::fetch(&self.registry, &Registered::new(schema), &self.limits).await?;
        self.load_with_imports(written, whole)
    }

    fn load_with_imports(
        &self,
        written: &WrittenSchema,
        mut whole: Resolved,
    ) -> Result<Loaded<F::Parsed>> {
        let texts = whole.dependencies.iter().chain(&written.imports);
        let size = whole.schema.text.len() + texts.map(|it| it.text.len()).sum::<usize>();
        self.limits.check_schema_bytes(size)?;
        let ordered = self.with_imports(written, &whole.schema.text)?.imports;
        for import in ordered {
            whole = whole.with_dependency(import.name, import.text);
        }
        self.with_message(written, self.format.parse(&whole)?, size)
    }

    fn with_message(
        &self,
        written: &WrittenSchema,
        parsed: F::Parsed,
        size: usize,
    ) -> Result<Loaded<F::Parsed>> {
        let message_indexes = match &written.message {
            Some(name) if F::HAS_MESSAGE_INDEXES => self.format.find_message(&parsed, name)?,
            _ => Vec::new(),
        };
        Ok(Loaded {
            parsed,
            size,
            message_indexes,
        })
    }

    async fn under_subject(
        &self,
        written: &WrittenSchema,
        text: &str,
        record_name: Option<String>,
        topic: &str,
    ) -> Result<(Subject, Derived)> {
        let named = Ok(Derived::default().with_record_name(record_name));
        let subject = self.subject_for(topic, &named).await?;
        let exact = self.with_imports(written, text)?;
        // A schema that was saved to a file gains a line end, for which a registry that compares
        // texts would make a new version.
        let trimmed = text.trim_end_matches(['\r', '\n']);
        if trimmed != text && !self.subject_has(&subject, &exact).await? {
            let trimmed = self.with_imports(written, trimmed)?;
            if self.subject_has(&subject, &trimmed).await? {
                return Ok((subject, trimmed));
            }
        }
        Ok((subject, exact))
    }

    /// Parses a schema whose dependencies may be in any order.
    pub(super) fn parse_unordered(&self, schema: &Resolved) -> Result<F::Parsed> {
        let written = WrittenSchema {
            imports: schema.dependencies.clone(),
            ..WrittenSchema::latest()
        };
        let whole = Resolved::new(schema.schema.clone());
        Ok(self.load_with_imports(&written, whole)?.parsed)
    }

    /// The text with its imports, each after those that it refers to.
    fn with_imports(&self, written: &WrittenSchema, text: &str) -> Result<Derived> {
        self.limits.check_references(written.imports.len())?;
        let mut sorter = ImportSorter {
            format: &self.format,
            limits: &self.limits,
            given: &written.imports,
            started: Vec::new(),
            finished: Vec::new(),
        };
        let mut schema = sorter.with_references(text, 1)?;
        // One that nothing seems to refer to is kept, since the registry may see a use for it.
        for import in &written.imports {
            if !sorter.started.contains(&&*import.name) {
                schema.references.extend(sorter.add(import, 1)?);
            }
        }
        schema.references.splice(..0, written.references.clone());
        Ok(Derived::verbatim(schema).with_imports(sorter.finished))
    }
}

impl<P> Loaded<P> {
    fn target(&self) -> Target<'_, P> {
        Target::Written {
            schema: &self.parsed,
            message_indexes: &self.message_indexes,
        }
    }
}

/// Walks from a text through its imports, depth first.
struct ImportSorter<'a, F> {
    format: &'a F,
    limits: &'a Limits,
    given: &'a [Dependency],
    started: Vec<&'a str>,
    finished: Vec<Import>,
}

impl<'a, F: SchemaFormat> ImportSorter<'a, F> {
    fn with_references(&mut self, text: &str, level: usize) -> Result<SchemaText> {
        self.limits.check_nesting(level)?;
        let mut schema = SchemaText::new(F::SCHEMA_TYPE, text);
        for import in self.format.referred_to(text, self.given) {
            schema.references.extend(self.add(import, level)?);
        }
        Ok(schema)
    }

    /// The reference to an import, whose version is known only once that is registered. There is
    /// none back into a cycle, which no registry could hold.
    fn add(&mut self, given: &'a Dependency, level: usize) -> Result<Option<Reference>> {
        if !self.started.contains(&&*given.name) {
            self.started.push(&given.name);
            let mut import = self.format.import_of(given);
            import.verbatim = Some(self.with_references(&given.text, level + 1)?);
            self.finished.push(import);
        }
        let import = self.finished.iter().find(|it| it.name == given.name);
        Ok(import.map(|it| Reference::new(&it.name, &it.subject, 0)))
    }
}

//! Protobuf's part of a registry converter.

use converter_core::borrowed::{Arena, BorrowedData, BorrowedValue, Store, Tree};
use converter_core::cache::SharedSchema;
use converter_core::text::Quoted;
use converter_core::{
    Data, Error, Loss, Result, Schema, SchemaRef, Setting, Settings, Side, Type, Value,
};
use converter_registry::format::{Derived, Import, Reading, SchemaFormat, Target};
use converter_registry::{Dependency, Resolved, SchemaType};

use crate::decode::Decoder;
use crate::encode::{Encoder, Fit};
use crate::mapping::{Claims, Generated, Shapes, from_connect, root_name, to_connect};
use crate::numbering::Comparison;
use crate::schema::{File, MessageId, Pool, WellKnown, built_in, names};
use crate::settings::{Options, SETTINGS};

pub(crate) struct Protobuf {
    pub(crate) options: Options,
}

pub(crate) struct WritePlan {
    encoder: Encoder,
    indexes: Vec<usize>,
}

pub(crate) struct ReadPlan {
    decoder: Decoder,
    schema: SharedSchema,
    #[cfg(feature = "prost-0_14")]
    pub(crate) full_name: String,
}

impl SchemaFormat for Protobuf {
    const SCHEMA_TYPE: SchemaType = SchemaType::Protobuf;
    const BORROWS: bool = true;
    const SETTINGS: &'static [Setting] = SETTINGS;

    type Parsed = Pool;
    type WritePlan = WritePlan;
    type ReadPlan = ReadPlan;

    fn new(_: Side, settings: &Settings) -> Result<Self> {
        Ok(Self {
            options: Options::new(settings),
        })
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let schema = required(schema)?;
        let (text, file, _) = self.generate(schema)?;
        self.derived(schema, text, file)
    }

    fn follows_versions(&self, schema: &Schema) -> bool {
        schema.base_type() == Type::Struct && !self.options.allowed.contains(Loss::SCHEMA)
    }

    fn derive_after(&self, schema: &Schema, version: &Pool) -> Result<Option<Derived>> {
        let Some(comparison) = self.compare(schema.as_ref(), version)? else {
            return Ok(None);
        };
        let (_, mut file, claims) = self.generate(schema.as_ref())?;
        comparison.renumber(&mut file, &claims)?;
        self.derived(schema.as_ref(), file.to_string(), file)
            .map(Some)
    }

    fn can_reuse_version(&self, schema: &Schema, earlier: &Pool, latest: &Pool) -> bool {
        let has_same_members =
            matches!(self.compare(schema.as_ref(), earlier), Ok(Some(it)) if it.has_same_members());
        let roots = || {
            self.root_in(schema.as_ref(), earlier)
                .zip(self.root_in(schema.as_ref(), latest))
        };
        has_same_members
            && roots().is_some_and(|(earlier, latest)| Comparison::new(earlier, latest).agrees())
    }

    fn derive_as_java(&self, schema: &Schema) -> Option<(Derived, Error)> {
        let derive = |labels_optional, keeps_package| {
            let mut options = self.options;
            (options.labels_optional, options.keeps_package) = (labels_optional, keeps_package);
            Self { options }.derive(Some(schema)).ok()
        };
        let Options {
            labels_optional,
            optional_for_nullables,
            keeps_package,
            ..
        } = self.options;
        let javas = derive(optional_for_nullables, false)?;
        // Each of the two departures from Java is tried alone, so that the error names the right
        // one.
        let lacks_labels = derive(labels_optional, false)?.text != javas.text;
        let lacks_package = derive(optional_for_nullables, keeps_package)?.text != javas.text;
        let error = only_javas_text(lacks_labels, lacks_package)?;
        Some((javas, error))
    }

    /// A file that does not print back as the same text, such as a built-in one, is sent as text,
    /// since its descriptor would be incomplete. It gets the same id either way.
    fn serialized(&self, schema: &Resolved) -> Result<String> {
        let text = &schema.schema.text;
        let file = File::parse(text, &self.options.limits).ok();
        let whole = file.filter(|file| file.is_like_javas() && file.to_string() == *text);
        Ok(whole.map_or_else(|| text.clone(), |file| file.serialize()))
    }

    fn parse(&self, schema: &Resolved) -> Result<Pool> {
        let limits = &self.options.limits;
        let reference = |path: &str| {
            let found = schema
                .dependencies
                .iter()
                .find(|dependency| dependency.name == path)?;
            Some(found.text.as_str())
        };
        Pool::link(File::parse(&schema.schema.text, limits)?, reference, limits)
    }

    fn record_name(&self, pool: &Pool, message_indexes: &[usize]) -> Option<String> {
        pool.select(message_indexes)
            .ok()
            .map(|message| pool[message].full_name.clone())
    }

    fn find_message(&self, pool: &Pool, name: &str) -> Result<Vec<usize>> {
        let in_package = pool.find(&names::join(&pool.package, name));
        Ok(in_package.or_else(|_| pool.find(name))?.1)
    }

    fn referred_to<'a>(&self, text: &str, imports: &'a [Dependency]) -> Vec<&'a Dependency> {
        // A text that does not parse fails when it is linked.
        let file = File::parse(text, &self.options.limits).into_iter();
        file.flat_map(|file| file.imports)
            .filter_map(|import| imports.iter().find(|given| given.name == import.path))
            .collect()
    }

    fn import_of(&self, import: &Dependency) -> Import {
        self.import(&import.name, &import.text)
    }

    fn write_plan(&self, schema: Option<&Schema>, target: Target<'_, Pool>) -> Result<WritePlan> {
        let schema = required(schema)?;
        let generated;
        let (pool, fit) = match target {
            Target::Derived(derived) => {
                generated = self.link(File::parse(&derived.text, &self.options.limits)?)?;
                (&generated, Fit::Lax)
            }
            Target::Registered {
                schema,
                strict: true,
            } => (schema, Fit::Strict),
            Target::Registered {
                schema,
                strict: false,
            }
            | Target::Written { schema, .. } => (schema, Fit::Lax),
        };
        let indexes = match target {
            Target::Written {
                message_indexes: [],
                ..
            } => vec![self.written_message(pool, schema)?],
            Target::Written {
                message_indexes, ..
            } => message_indexes.to_vec(),
            _ => vec![self.message_of_same_name(pool, schema, fit)?.1],
        };
        let message = pool.select(&indexes)?;
        Ok(WritePlan {
            encoder: Encoder::new(schema, pool, message, fit, &self.options)?,
            indexes,
        })
    }

    fn message_indexes(&self, plan: &WritePlan) -> Vec<usize> {
        plan.indexes.clone()
    }

    fn read_plan(&self, reading: Reading<'_, Pool>) -> Result<ReadPlan> {
        let Reading {
            writer,
            reader,
            message_indexes,
            ..
        } = reading;
        let written = writer.schema.select(message_indexes)?;
        let full_name = &writer.schema[written].full_name;
        let (schema, message) = match &reader {
            // The indexes count the writer's messages, so the reader's message is found by name.
            Some(reader) => (reader, reader.schema.find(full_name)?.0),
            None => (&writer, written),
        };
        let shapes = Shapes {
            pool: schema.schema,
            options: &self.options,
        };
        // Whoever chooses a reader's schema wants only its fields, so the others may be skipped.
        let skipped = if reader.is_some() {
            Loss::UNDECLARED
        } else {
            Loss::NONE
        };
        Ok(ReadPlan {
            schema: SharedSchema::new(to_connect(shapes, message, schema.version)?),
            decoder: Decoder::new(shapes, message, self.options.allowed | skipped)?,
            #[cfg(feature = "prost-0_14")]
            full_name: full_name.clone(),
        })
    }

    fn connect_schema(&self, plan: &ReadPlan) -> Option<Schema> {
        Some(plan.schema.get())
    }

    #[inline]
    fn write(&self, plan: &WritePlan, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        plan.encoder.encode(value, out)
    }

    #[inline]
    fn read(&self, plan: &ReadPlan, body: &[u8]) -> Result<Data> {
        let value = plan.decoder.decode(Tree, body)?;
        Ok(Data::from_parts(Some(plan.schema.get()), value))
    }

    #[inline]
    fn write_borrowed(
        &self,
        plan: &WritePlan,
        value: &BorrowedValue<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        plan.encoder.encode(value, out)
    }

    #[inline]
    fn read_borrowed<'a>(
        &self,
        plan: &ReadPlan,
        body: &'a [u8],
        arena: &'a Arena,
    ) -> Result<BorrowedData<'a>> {
        let value = plan.decoder.decode(arena, body)?;
        Ok(arena.data(Some(plan.schema.get()), value))
    }
}

impl Protobuf {
    /// An import that becomes a reference.
    pub(crate) fn import(&self, path: &str, text: &str) -> Import {
        let mut import = Import::new(path, &self.options.reference_subject(path), text);
        import.look_up_only = self.options.reference_lookup_only;
        import
    }

    /// The file for a Connect schema, with its text.
    fn generate(&self, schema: SchemaRef<'_>) -> Result<(String, File, Claims)> {
        Ok(match from_connect(schema, &self.options)? {
            Generated::File(file, claims) => (file.to_string(), file, claims),
            Generated::Wrapper(scalar) => {
                let text = built_in::text(WellKnown::Wrapper(scalar).path()).unwrap_or_default();
                (
                    text.to_owned(),
                    File::parse(text, &self.options.limits)?,
                    Claims::new(),
                )
            }
        })
    }

    fn derived(&self, schema: SchemaRef<'_>, text: String, file: File) -> Result<Derived> {
        let registered = file
            .imports
            .iter()
            .filter(|_| !self.options.skip_known_types);
        let imports = registered
            .filter_map(|import| Some(self.import(&import.path, built_in::text(&import.path)?)))
            .collect();
        // Linking refuses a name or a number that is used twice.
        self.link(file)?;
        let name = root_name(schema, &self.options)?;
        Ok(Derived::new(text)
            .with_record_name(Some(name))
            .with_imports(imports))
    }

    /// Compares the file for a Connect schema with a version, if that has the schema's message.
    fn compare(&self, schema: SchemaRef<'_>, version: &Pool) -> Result<Option<Comparison>> {
        let own = self.link(self.generate(schema)?.1)?;
        let roots = self
            .root_in(schema, &own)
            .zip(self.root_in(schema, version));
        Ok(roots.map(|(own, old)| Comparison::new(own, old)))
    }

    fn root_in<'a>(&self, schema: SchemaRef<'_>, pool: &'a Pool) -> Option<(&'a Pool, MessageId)> {
        self.message_of_same_name(pool, schema, Fit::Lax)
            .ok()
            .map(|(root, _)| (pool, root))
    }

    /// The top-level message that data of this schema is written as, and its index.
    fn message_of_same_name(
        &self,
        pool: &Pool,
        schema: SchemaRef<'_>,
        fit: Fit,
    ) -> Result<(MessageId, usize)> {
        let full_name = root_name(schema, &self.options)?;
        let (message, index) = pool.find_top_level(names::short(&full_name))?;
        let found = &*pool[message].full_name;
        // A package that only a parameter remembers need not be there.
        if fit == Fit::Strict && found != full_name && Some(found) != schema.name() {
            let (found, full_name) = (Quoted(found), Quoted(&full_name));
            return Err(Error::data(format!(
                "the message {found} is not in the package of {full_name}"
            ))
            .with_help(Fit::ADVICE));
        }
        Ok((message, index))
    }

    /// The index of the message of the data's name, or else of the file's only one.
    fn written_message(&self, pool: &Pool, schema: SchemaRef<'_>) -> Result<usize> {
        match self.message_of_same_name(pool, schema, Fit::Lax) {
            Ok((_, index)) => Ok(index),
            Err(_) if pool.select(&[1]).is_err() => Ok(0),
            Err(error) => Err(error.with_help("name the message that is meant")),
        }
    }

    fn link(&self, file: File) -> Result<Pool> {
        Pool::link(file, |_| None, &self.options.limits)
    }
}

fn required(schema: Option<&Schema>) -> Result<SchemaRef<'_>> {
    schema.map(Schema::as_ref).ok_or_else(no_schema)
}

pub(crate) fn no_schema() -> Error {
    Error::data("Protobuf needs a schema, and the data has none")
        .with_help("read the data with a converter that gives it one")
}

/// The error for a subject that has only Java's text, if that lacks anything.
fn only_javas_text(lacks_labels: bool, lacks_package: bool) -> Option<Error> {
    const LABELS: &str = "`optional` labels, so that a null would become zero";
    let (lack, kinds, switch) = match (lacks_labels, lacks_package) {
        (false, false) => return None,
        (true, false) => (
            LABELS.to_owned(),
            Loss::NULL,
            ", or set `optional.for.nullables=false`",
        ),
        (false, true) => ("its package".to_owned(), Loss::SCHEMA, ""),
        (true, true) => (
            format!("its package and {LABELS}"),
            Loss::NULL | Loss::SCHEMA,
            "",
        ),
    };
    let remedy = format!(
        "register the new version with `kconv schema register` or `auto.register.schemas=true`{switch}"
    );
    let problem = format!("it has this schema only as Java's defaults write it, without {lack}");
    Some(kinds.refusal(problem, Some(&remedy)))
}

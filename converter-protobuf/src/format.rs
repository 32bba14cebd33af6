//! Protobuf's part of a registry converter.

use converter_core::internal::SharedSchema;
use converter_core::internal::text::Quoted;
use converter_core::{Data, Error, Result, Schema, SchemaRef, Setting, Settings, Side, Value};
use converter_registry::internal::{Derived, Format, Import, Reading, Target};
use converter_registry::{Resolved, SchemaType};

use crate::decode::Decoder;
use crate::encode::{Encoder, Fit};
use crate::mapping::{Generated, Shapes, from_connect, root_name, to_connect};
use crate::schema::{File, MessageId, Pool, WellKnown, built_in, names};
use crate::settings::{Options, SETTINGS};

pub(crate) struct Protobuf {
    pub(crate) options: Options,
}

pub(crate) struct WritePlan {
    encoder: Encoder,
    index: usize,
}

pub(crate) struct ReadPlan {
    decoder: Decoder,
    schema: SharedSchema,
    #[cfg(feature = "prost-0_14")]
    pub(crate) full_name: String,
}

impl Format for Protobuf {
    const SCHEMA_TYPE: SchemaType = SchemaType::Protobuf;
    const SETTINGS: &'static [Setting] = SETTINGS;

    type Parsed = Pool;
    type WritePlan = WritePlan;
    type ReadPlan = ReadPlan;

    fn new(_: Side, settings: &Settings) -> Result<Self> {
        Ok(Self { options: Options::new(settings) })
    }

    fn derive(&self, schema: Option<&Schema>) -> Result<Derived> {
        let schema = required(schema)?;
        let (text, file) = self.generate(schema)?;
        let registered = file.imports.iter().filter(|_| !self.options.skip_known_types);
        let imports = registered
            .filter_map(|import| Some(self.import(&import.path, built_in::text(&import.path)?)))
            .collect();
        // Linking refuses a name or a number that is used twice.
        self.link(file)?;
        Ok(Derived { text, record_name: Some(root_name(schema, &self.options)?), imports })
    }

    /// A file with more in it than we print, such as a built-in one, stays text. It has the same id.
    fn serialized(&self, schema: &Resolved) -> Result<String> {
        let text = &schema.schema.text;
        let file = File::parse(text, &self.options.limits).ok();
        let whole = file.filter(|file| file.to_string() == *text);
        Ok(whole.map_or_else(|| text.clone(), |file| file.serialize()))
    }

    fn parse(&self, schema: &Resolved) -> Result<Pool> {
        let limits = &self.options.limits;
        let reference = |path: &str| {
            let found = schema.dependencies.iter().find(|dependency| dependency.name == path)?;
            Some(found.text.as_str())
        };
        Pool::link(File::parse(&schema.schema.text, limits)?, reference, limits)
    }

    fn record_name(&self, pool: &Pool, message_indexes: &[usize]) -> Option<String> {
        pool.select(message_indexes).ok().map(|message| pool[message].full_name.clone())
    }

    fn write_plan(&self, schema: Option<&Schema>, target: Target<'_, Pool>) -> Result<WritePlan> {
        let schema = required(schema)?;
        let generated;
        let (pool, fit) = match target {
            Target::Derived(_) => {
                generated = self.link(self.generate(schema)?.1)?;
                (&generated, Fit::Lax)
            }
            Target::Registered { schema, strict: true } => (schema, Fit::Strict),
            Target::Registered { schema, strict: false } => (schema, Fit::Lax),
        };
        let (message, index) = namesake(pool, &root_name(schema, &self.options)?, fit)?;
        Ok(WritePlan { encoder: Encoder::new(schema, pool, message, fit, &self.options)?, index })
    }

    fn message_indexes(&self, plan: &WritePlan) -> Vec<usize> {
        vec![plan.index]
    }

    fn read_plan(&self, reading: Reading<'_, Pool>) -> Result<ReadPlan> {
        let Reading { writer, reader, message_indexes } = reading;
        let written = writer.schema.select(message_indexes)?;
        let full_name = &writer.schema[written].full_name;
        let (schema, message) = match &reader {
            Some(reader) => (reader, reader.schema.find(full_name)?.0),
            None => (&writer, written),
        };
        let shapes = Shapes { pool: schema.schema, options: &self.options };
        Ok(ReadPlan {
            schema: SharedSchema::new(to_connect(shapes, message, schema.version)?),
            decoder: Decoder::new(shapes, message)?,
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
        let value = plan.decoder.decode(body)?;
        Ok(Data::from_parts(Some(plan.schema.get()), value))
    }
}

impl Protobuf {
    /// An import that becomes a reference.
    pub(crate) fn import(&self, path: &str, text: &str) -> Import {
        Import {
            name: path.to_owned(),
            subject: self.options.reference_subject(path),
            text: text.to_owned(),
            look_up_only: self.options.reference_lookup_only,
            ..Import::default()
        }
    }

    /// The file for a Connect schema, with its text.
    fn generate(&self, schema: SchemaRef<'_>) -> Result<(String, File)> {
        Ok(match from_connect(schema, &self.options)? {
            Generated::File(file) => (file.to_string(), file),
            Generated::Wrapper(scalar) => {
                let text = built_in::text(WellKnown::Wrapper(scalar).path()).unwrap_or_default();
                (text.to_owned(), File::parse(text, &self.options.limits)?)
            }
        })
    }

    fn link(&self, file: File) -> Result<Pool> {
        Pool::link(file, |_| None, &self.options.limits)
    }
}

fn required(schema: Option<&Schema>) -> Result<SchemaRef<'_>> {
    schema.map(Schema::as_ref).ok_or_else(|| {
        Error::data("Protobuf needs a schema, and the data has none")
            .with_help("read the data with a converter that gives it one")
    })
}

/// The top-level message that data of this name is written as, and its index.
fn namesake(pool: &Pool, full_name: &str, fit: Fit) -> Result<(MessageId, usize)> {
    let (message, index) = pool.find_top_level(names::short(full_name))?;
    let found = &pool[message].full_name;
    if fit == Fit::Strict && found != full_name {
        let (found, full_name) = (Quoted(found), Quoted(full_name));
        return Err(Error::data(format!(
            "the message {found} is not in the package of {full_name}"
        ))
        .with_help(Fit::ADVICE));
    }
    Ok((message, index))
}

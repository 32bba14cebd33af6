//! `--schema` and `--infer-schema`: the schema that plain JSON is read under, and that values are
//! written under.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use kconv::framing::AvroFileWriter;
use kconv::plain_json::{PlainJsonConverter, SchemaInference};
use kconv::registry::WrittenSchema;
use kconv::{
    Components, Decoder, Encoder, Error, Format, Params, Plugins, Result, Schema, SchemaFile,
    Schemas, Side, Type,
};
use pollster::block_on;

use crate::input::Reader;
use crate::schema_file::{SchemaFileArgs, as_written, in_file};
use crate::sides::has_transforms;

const LATEST: &str = "latest";

/// Where the values' schema comes from.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "The values' schema")]
pub(crate) struct PlainJsonArgs {
    /// Reads plain JSON under this Connect, Avro, JSON or Protobuf schema, and writes under it as it is if it is in the target's language; `latest` is the subject's
    #[arg(long, value_name = "FILE|latest", conflicts_with = "infer_schema")]
    schema: Option<PathBuf>,
    /// Reads plain JSON values under a schema that fits the first N; a later misfit is an error
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1000")]
    infer_schema: Option<NonZeroUsize>,
    #[command(flatten)]
    file: SchemaFileArgs,
}

/// What a run converts between.
pub(crate) struct Route<'a> {
    pub(crate) from: &'a Params,
    pub(crate) to: &'a Params,
    pub(crate) plugins: &'a Plugins,
    /// The topic whose subject `--schema latest` reads plain JSON under.
    pub(crate) topic: &'a str,
    /// The container file that takes the schema in place of a registry.
    pub(crate) avro_file: Option<&'a AvroFileWriter>,
}

/// A decoder and an encoder, of which the decoder may still depend on the input.
pub(crate) struct Halves {
    decoder: Decoder,
    pub(crate) encoder: Encoder,
    from: Params,
    infer_from: Option<NonZeroUsize>,
    splits_arrays: bool,
}

/// What `--schema` says about either side.
#[derive(Default)]
struct Given {
    input: Option<PlainJsonConverter>,
    output: Option<WrittenSchema>,
}

impl PlainJsonArgs {
    /// Builds all that needs no input, so that a bad setting or schema is reported at once.
    pub(crate) fn halves(&self, route: &Route<'_>) -> Result<Halves> {
        let (mut from, mut to, plugins) = (route.from.clone(), route.to.clone(), route.plugins);
        if self.schema.is_some() && route.target().is_some() {
            to.insert("value.converter.keep.bodies", "false");
        }
        plugins.keep_bodies(&mut from, &mut to);
        let (mut decoder, mut encoder) = Error::both(
            Decoder::with_plugins(&from, plugins),
            Encoder::with_plugins(&to, plugins),
        )?;
        let given = match &self.schema {
            Some(path) if path.as_os_str() == LATEST => self.latest(route)?,
            Some(path) => self.file(path, route)?,
            None => Given::default(),
        };
        let is_asked = self.schema.is_some() || self.infer_schema.is_some();
        if is_asked && !route.reads_plain_json() && given.output.is_none() {
            return Err(Error::config(
                "--schema and --infer-schema are for JSON without an envelope",
            )
            .with_help(
                "use --from plain-json, or a schema in the language of the format that is written",
            ));
        }
        if let Some((written, path)) = given.output.zip(self.schema.as_ref()) {
            if let Some((file, text)) = route.avro_file.zip(written.standalone_text()) {
                file.set_schema_text(text).map_err(in_file(path))?;
            } else {
                let schemas = Schemas::new(Side::Value, &to)?.with_schema(written);
                let converter = schemas.map_err(in_file(path))?.into_converter();
                let components = Components::from_params(&to, plugins);
                encoder =
                    Encoder::from_components(&components.with_converter(Side::Value, converter))?;
            }
        }
        // Under an array's schema, an array at the top is one value.
        let splits_arrays =
            (given.input.as_ref()).is_some_and(|it| it.schema().base_type() != Type::Array);
        if let Some(converter) = given.input {
            decoder = decoder_with(converter, &from)?;
        }
        Ok(Halves {
            decoder,
            encoder,
            from,
            infer_from: self.infer_schema,
            splits_arrays,
        })
    }

    fn file(&self, path: &Path, route: &Route<'_>) -> Result<Given> {
        let file = self.file.open(path)?;
        // The schema of plain JSON describes it as it is before any transform.
        let is_changed =
            route.reads_plain_json() && [route.from, route.to].map(has_transforms) != [false; 2];
        let output =
            as_written(&file, Side::Value, route.to).filter(|it| route.can_hold(it) && !is_changed);
        let target = route.target().filter(|_| output.is_some());
        let input = route
            .reads_plain_json()
            .then(|| route.reading(&file, target));
        Ok(Given {
            input: input.transpose().map_err(in_file(path))?,
            output,
        })
    }

    fn latest(&self, route: &Route<'_>) -> Result<Given> {
        if route.target().is_none() {
            return Err(
                Error::config("--schema latest needs a registry to write with").with_help(
                    "use --to avro, json-schema or protobuf; a file of that name is ./latest",
                ),
            );
        }
        let latest = self.file.latest()?;
        let mut given = Given {
            input: None,
            output: route.can_hold(&latest).then(|| latest.clone()),
        };
        if route.reads_plain_json() {
            if route.topic.is_empty() {
                return Err(
                    Error::config("--schema latest needs a topic").with_help("give --topic NAME")
                );
            }
            let schemas = Schemas::new(Side::Value, route.to)?.with_schema(latest)?;
            let file = SchemaFile::of_registered(block_on(schemas.resolved(route.topic))?);
            let fetched = || {
                file.as_written(Format::Avro)
                    .filter(|it| route.can_hold(it))
            };
            given.output = given.output.or_else(fetched);
            given.input = Some(route.reading(&self.file.with_message(file), route.target())?);
        }
        Ok(given)
    }
}

impl Route<'_> {
    fn reads_plain_json(&self) -> bool {
        self.plugins.format(Side::Value, self.from) == Some(Format::PlainJson)
    }

    /// A container file has one text, and no registry to refer to.
    fn can_hold(&self, schema: &WrittenSchema) -> bool {
        self.avro_file.is_none() || schema.standalone_text().is_some()
    }

    /// The format that values are written in, if it has a registry.
    fn target(&self) -> Option<Format> {
        let format = self.plugins.format(Side::Value, self.to);
        format.filter(|format| format.needs_registry())
    }

    fn reading(&self, file: &SchemaFile, target: Option<Format>) -> Result<PlainJsonConverter> {
        let (_, own) = self.plugins.converter_params(Side::Value, self.from)?;
        file.plain_json(&own, target)
    }
}

impl Halves {
    /// The decoder for this input, from whose first values it may infer a schema.
    pub(crate) fn decoder(&self, reader: &mut Reader) -> Result<Decoder> {
        if self.splits_arrays || self.infer_from.is_some() {
            reader.split_arrays();
        }
        let Some(count) = self.infer_from else {
            return Ok(self.decoder.clone());
        };
        let plugins = Plugins::new();
        // Without any value there is nothing that a schema would be needed for.
        let Some(schema) = infer_from_first(count.get(), reader, &self.from, &plugins)? else {
            return Ok(self.decoder.clone());
        };
        let (_, own) = plugins.converter_params(Side::Value, &self.from)?;
        let converter = PlainJsonConverter::new(&schema, &own)?.with_help(format!(
            "the schema was inferred with --infer-schema={count}; raise that number, \
             or write one with `kconv schema infer` and use --schema"
        ));
        decoder_with(converter, &self.from)
    }
}

fn decoder_with(converter: PlainJsonConverter, from: &Params) -> Result<Decoder> {
    let components = Components::from_params(from, &crate::catalog::plugins());
    Decoder::from_components(&components.with_value_converter(converter))
}

/// Looks at the first values without using them up. One that is not JSON is left for the run to report.
fn infer_from_first(
    count: usize,
    reader: &mut Reader,
    from: &Params,
    plugins: &Plugins,
) -> Result<Option<Schema>> {
    let (mut inference, mut seen) = (SchemaInference::new(from, plugins)?, 0);
    reader.look_ahead(|message| {
        if let Ok(Some(data)) = inference.read(message) {
            inference
                .add(&data)
                .map_err(|error| error.context("cannot infer a schema"))?;
            seen += 1;
        }
        Ok(seen < count)
    })?;
    (seen > 0).then(|| inference.schema()).transpose()
}

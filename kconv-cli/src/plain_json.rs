//! Giving plain JSON a schema: one from a file, or one inferred from the first messages.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use kconv::plain_json::{PlainJsonConverter, SchemaInference};
use kconv::{Components, Decoder, Error, Format, Params, Plugins, Result, Schema, Side, Type};

use crate::input::Reader;
use crate::schema_file::SchemaFileArgs;

/// Where the schema of plain JSON values comes from.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Plain JSON")]
pub(crate) struct PlainJsonArgs {
    /// Reads plain JSON values under this Connect, Avro, JSON or Protobuf schema
    #[arg(long, value_name = "FILE", conflicts_with = "infer_schema")]
    schema: Option<PathBuf>,
    /// Reads plain JSON values under a schema that fits the first N; a later misfit is an error
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1000")]
    infer_schema: Option<NonZeroUsize>,
    #[command(flatten)]
    file: SchemaFileArgs,
}

impl PlainJsonArgs {
    /// The decoder that reads the values of the settings `from` under the schema, if one is asked for.
    pub(crate) fn decoder(&self, from: &Params, reader: &mut Reader) -> Result<Option<Decoder>> {
        if self.schema.is_none() && self.infer_schema.is_none() {
            return Ok(None);
        }
        let plugins = Plugins::new();
        if plugins.format(Side::Value, from) != Some(Format::PlainJson) {
            return Err(Error::config(
                "--schema and --infer-schema are for JSON without an envelope",
            )
            .with_help("use --from plain-json; other formats bring their own schemas"));
        }
        let (schema, advice) = match (&self.schema, self.infer_schema) {
            (Some(path), _) => {
                let schema = self.file.load(path, from)?;
                // Under an array's schema, an array at the top is one value.
                if schema.base_type() != Type::Array {
                    reader.split_arrays();
                }
                (schema, None)
            }
            (_, Some(count)) => {
                reader.split_arrays();
                let schema = infer_from_first(count.get(), reader, from, &plugins)?;
                // Without any value there is nothing that a schema would be needed for.
                let Some(schema) = schema else {
                    return Ok(None);
                };
                let advice = format!(
                    "the schema was inferred with --infer-schema={count}; raise that number, \
                     or write one with `kconv schema infer` and use --schema"
                );
                (schema, Some(advice))
            }
            (None, None) => return Ok(None),
        };
        let (_, own) = plugins.converter_params(Side::Value, from)?;
        let converter = PlainJsonConverter::new(&schema, &own)?;
        let converter = advice
            .into_iter()
            .fold(converter, PlainJsonConverter::with_help);
        let components = Components::from_params(from, &plugins).with_value_converter(converter);
        Decoder::from_components(&components).map(Some)
    }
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

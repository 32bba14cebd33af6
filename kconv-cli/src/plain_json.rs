//! Giving plain JSON a schema: one from a file, or one inferred from the first messages.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use kconv::infer::Inference;
use kconv::json::JsonConverter;
use kconv::{
    Data, Encoded, Error, Format, Params, Plugin, Plugins, Result, Role, Side, SyncConverter, Type,
};

use crate::inference::JsonInference;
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

/// Reads values under a schema, and says where that came from if one does not fit.
#[derive(Debug)]
struct UnderSchema {
    converter: JsonConverter,
    advice: Option<String>,
}

impl PlainJsonArgs {
    /// The plugins that read the values of the settings `from` under the schema, if one is asked for.
    pub(crate) fn plugins(&self, from: &Params, reader: &mut Reader) -> Result<Option<Plugins>> {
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
                if schema.base_type() != Type::Array {
                    reader.split_arrays();
                }
                (schema, None)
            }
            (_, Some(count)) => {
                reader.split_arrays();
                let inference = infer_from_first(count.get(), reader, from, &plugins)?;
                // Without any value there is nothing that a schema would be needed for.
                let Some(inference) = inference else {
                    return Ok(None);
                };
                let advice = format!(
                    "the schema was inferred with --infer-schema={count}; raise that number, \
                     or write one with `kconv schema infer` and use --schema"
                );
                (inference.schema()?, Some(advice))
            }
            (None, None) => return Ok(None),
        };
        let settings = plugins
            .find(Role::Converter, JsonConverter::CLASS)?
            .settings()
            .to_vec();
        let build = move |side, params: &Params| {
            Ok(match side {
                Side::Key => UnderSchema {
                    converter: JsonConverter::new(params)?,
                    advice: None,
                },
                Side::Value => {
                    let converter = JsonConverter::with_schema(&schema, params)?;
                    UnderSchema {
                        converter,
                        advice: advice.clone(),
                    }
                }
            })
        };
        Ok(Some(plugins.with(Plugin::converter(
            JsonConverter::CLASS,
            &settings,
            build,
        ))))
    }
}

/// Looks at the first values without using them up. One that is not JSON is left for the run to report.
fn infer_from_first(
    count: usize,
    reader: &mut Reader,
    from: &Params,
    plugins: &Plugins,
) -> Result<Option<Inference>> {
    let (_, params) = plugins.converter_params(Side::Value, from)?;
    let (mut inference, mut seen) = (JsonInference::new(&params)?, 0);
    reader.look_ahead(|message| {
        if let Ok(Some(data)) = inference.read(message) {
            inference
                .add(&data)
                .map_err(|error| error.context("cannot infer a schema"))?;
            seen += 1;
        }
        Ok(seen < count)
    })?;
    Ok((seen > 0).then(|| inference.finish()))
}

impl SyncConverter for UnderSchema {
    fn encode_sync(&self, data: &Data, out: &mut Vec<u8>) -> Result<Encoded> {
        self.converter.encode_sync(data, out)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        // `null` is how plain JSON spells a tombstone, whatever the schema of the other values.
        let bytes = bytes.filter(|bytes| bytes.trim_ascii() != b"null");
        self.converter
            .decode_sync(bytes)
            .map_err(|error| match &self.advice {
                Some(advice) => error.with_help(advice),
                None => error,
            })
    }
}

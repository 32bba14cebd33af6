//! `kconv schema print`, `check` and `register`: the schemas that some settings would look up.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kconv::framing::ReadOptions;
use kconv::registry::{SchemaText, WrittenSchema};
use kconv::text::Printable;
use kconv::{Decoder, Encoder, Error, Params, Result, Schema, Schemas, Side, Text};
use pollster::block_on;
use serde_json::json;

use crate::input::{InputArgs, Reader, reading_avro_files};
use crate::output;
use crate::schema_file::{SchemaFileArgs, as_written, in_file};
use crate::sides::{FromArgs, SharedArgs, ToArgs};

const EXAMPLES: &str = "\
Examples:
  The keys' and values' schemas of some sample messages, after the file's transforms:
    kconv schema print samples.jsonl --from json --to source.properties
  One schema file, for a topic's values:
    kconv schema register --schema order.avsc --topic orders --to source.properties";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Print,
    Check,
    Register,
}

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("from", |from| from.required(false).required_unless_present("schema")))]
pub(crate) struct Register {
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    to: ToArgs,
    #[command(flatten)]
    shared: SharedArgs,
    #[command(flatten)]
    input: InputArgs,
    /// Takes this schema file for the values of --topic, in place of sample messages; one in the target's language is used as it is
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "files"])]
    schema: Option<PathBuf>,
    /// The schema file is for the keys
    #[arg(long, requires = "schema")]
    key: bool,
    #[command(flatten)]
    reading: SchemaFileArgs,
}

/// A Connect schema, or the lack of one, where a converter meets it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Use {
    side: Side,
    topic: Text,
    schema: Option<Schema>,
}

impl Register {
    pub(super) fn run(mut self, action: Action) -> Result<()> {
        // `check` is `register` with converters that only ask whether the registry would agree.
        self.to.dry_run |= action == Action::Check;
        let (to, uses, written) = match &self.schema {
            Some(path) => self.use_in_file(path)?,
            None => self.uses_in_messages().map(|(to, uses)| (to, uses, None))?,
        };
        // Key and value may share a subject, and so may two topics.
        let mut said = HashSet::new();
        let outcomes = uses.iter().map(|it| {
            let mut schemas = Schemas::new(it.side, &to)?;
            if let Some((written, path)) = written.clone().zip(self.schema.as_ref()) {
                schemas = schemas.with_schema(written).map_err(in_file(path))?;
            }
            let line = block_on(self.act(action, &schemas, it))?;
            if said.insert(line.clone()) {
                output::print(&format!("{line}\n"))
            } else {
                Ok(())
            }
        });
        Error::all(outcomes.filter_map(Result::err))
    }

    fn use_in_file(&self, path: &Path) -> Result<(Params, Vec<Use>, Option<WrittenSchema>)> {
        let to = self.to.read(&self.shared)?;
        if to.has_transforms() {
            return Err(
                Error::config("the settings have transforms, which act only on records")
                    .with_help("give sample messages and --from, or add --to-set transforms="),
            );
        }
        let to = to.params();
        let side = if self.key { Side::Key } else { Side::Value };
        let file = self.reading.open(path)?;
        let written = as_written(&file, side, &to);
        let schema = written.is_none().then(|| file.parse(&to));
        let only = Use {
            side,
            topic: self.input.topic.as_str().into(),
            schema: schema.transpose().map_err(in_file(path))?,
        };
        Ok((to, vec![only], written))
    }

    fn uses_in_messages(&self) -> Result<(Params, Vec<Use>)> {
        let plugins = reading_avro_files()?;
        let (from, to) = (self.from.read(&self.shared)?, self.to.read(&self.shared)?);
        let (mut from, mut to) = (
            from.params_paired_with(&to, &plugins),
            to.params_paired_with(&from, &plugins),
        );
        plugins.keep_bodies(&mut from, &mut to);
        let (decoder, encoder) = (Decoder::with_plugins(&from, &plugins)?, Encoder::new(&to)?);
        let registers = |side| crate::sides::has_registry(side, &to, &plugins);
        // If neither side has a registry, the values' converter says so.
        let sides = [
            (Side::Key, registers(Side::Key)),
            (Side::Value, registers(Side::Value) || !registers(Side::Key)),
        ];

        let (mut uses, mut seen, mut records) = (Vec::new(), HashSet::new(), Vec::new());
        Reader::open(&self.input, ReadOptions::new(&from, &plugins)?)?.visit(|message, _| {
            block_on(decoder.decode(message, &mut records))?;
            for record in records.drain(..) {
                let Some(record) = encoder.transform(record)? else {
                    continue;
                };
                for ((side, is_wanted), data) in sides.into_iter().zip([&record.key, &record.value])
                {
                    let it = Use {
                        side,
                        topic: record.topic.clone(),
                        schema: data.schema().cloned(),
                    };
                    if is_wanted && !data.is_null() && seen.insert(it.clone()) {
                        uses.push(it);
                    }
                }
            }
            Ok(())
        })?;
        match uses.is_empty() {
            true => Err(Error::data(
                "the input has no key or value that would need a schema",
            )),
            false => Ok((to, uses)),
        }
    }

    async fn act(&self, action: Action, schemas: &Schemas, it: &Use) -> Result<String> {
        if action == Action::Print {
            let (subject, text) = schemas
                .subject_and_text(&it.topic, it.schema.as_ref())
                .await?;
            return Ok(request_line(&subject, &text));
        }
        let registered = schemas.register(&it.topic, it.schema.as_ref()).await?;
        let subject = Printable(registered.subject.as_deref().unwrap_or_default());
        // A dry run gives what is new the id 0.
        Ok(
            match (registered.id.filter(|&id| id != 0), registered.version) {
                (None, _) => format!("{subject}: new"),
                (Some(id), None) => format!("{subject}: id {id}"),
                (Some(id), Some(version)) => format!("{subject}: id {id}, version {version}"),
            },
        )
    }
}

/// The subject, beside the members of the body that would register the schema.
fn request_line(subject: &str, schema: &SchemaText) -> String {
    let references = schema.references.iter().map(|reference| {
        json!({"name": reference.name, "subject": reference.subject, "version": reference.version})
    });
    format!(
        r#"{{"subject":{},"schemaType":{},"schema":{},"references":{}}}"#,
        json!(subject),
        json!(schema.schema_type.as_str()),
        json!(schema.text),
        references.collect::<serde_json::Value>(),
    )
}

//! The arguments that name a schema file.

use std::io::Read;
use std::path::{Path, PathBuf};

use kconv::registry::WrittenSchema;
use kconv::{
    Error, ErrorKind, Loss, Params, Plugins, Result, Schema, SchemaFile, SchemaLanguage, Side, text,
};

use crate::choices;

/// How to read a schema file.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Schema file")]
pub(crate) struct SchemaFileArgs {
    /// The language of the schema file [default: recognised]
    #[arg(long, value_name = "LANGUAGE", value_parser = choices::language())]
    language: Option<SchemaLanguage>,
    /// A file that the schema imports or refers to, under the name that it uses
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_reference)]
    reference: Vec<(String, PathBuf)>,
    /// Which message of a .proto file is meant [default: the first]
    #[arg(long, value_name = "NAME")]
    message: Option<String>,
}

impl SchemaFileArgs {
    /// The Connect schema in a file.
    pub(crate) fn load(&self, path: &Path, settings: &Params) -> Result<Schema> {
        self.open(path)?.parse(settings).map_err(in_file(path))
    }

    /// The text of a file, and of those that it refers to.
    pub(crate) fn open(&self, path: &Path) -> Result<SchemaFile> {
        let mut file = self.with_message(SchemaFile::new(read(path)?));
        file = self
            .language
            .into_iter()
            .fold(file, SchemaFile::with_language);
        for (name, reference) in &self.reference {
            file = file.with_reference(name, read(reference).map_err(in_file(path))?);
        }
        Ok(file)
    }

    pub(crate) fn with_message(&self, file: SchemaFile) -> SchemaFile {
        self.message.iter().fold(file, SchemaFile::with_message)
    }

    /// The subject's latest schema, which has its own language and references.
    pub(crate) fn latest(&self) -> Result<WrittenSchema> {
        if self.language.is_some() || !self.reference.is_empty() {
            return Err(Error::config(
                "--language and --reference are for a file, and not for --schema latest",
            ));
        }
        let latest = WrittenSchema::latest();
        Ok(self
            .message
            .iter()
            .fold(latest, WrittenSchema::with_message))
    }
}

/// The file as it is, if it is in the language of a side's converter, and the settings leave the
/// choice of the schema to it.
pub(crate) fn as_written(file: &SchemaFile, side: Side, to: &Params) -> Option<WrittenSchema> {
    let plugins = Plugins::new();
    let (_, own) = plugins.converter_params(side, to).ok()?;
    let is_on = |value: &str| !matches!(&*value.trim().to_lowercase(), "" | "false" | "-1");
    let chooses_schema = own.iter().any(|(name, value)| {
        (name.starts_with("use.latest.") || name.starts_with("use.schema.")) && is_on(value)
    });
    let rewrites = Loss::allowed(&own).ok()?.contains(Loss::SCHEMA);
    file.as_written(plugins.format(side, to)?)
        .filter(|_| !chooses_schema && !rewrites)
}

/// Any fault in a schema file is a configuration error, and not a data error.
pub(crate) fn in_file(path: &Path) -> impl Fn(Error) -> Error {
    move |error| {
        error
            .context(path.display().to_string())
            .with_kind(ErrorKind::Config)
    }
}

fn read(path: &Path) -> Result<String> {
    if path != "-" {
        return text::read_file(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    text::file_text(&bytes, "standard input").map(str::to_owned)
}

fn parse_reference(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = argument.rsplit_once('=').ok_or("expected NAME=FILE")?;
    Ok((name.to_owned(), file.into()))
}

//! The arguments that name a schema file.

use std::io::Read;
use std::path::{Path, PathBuf};

use kconv::{ErrorKind, Params, Result, Schema, SchemaFile, SchemaLanguage, text};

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
    /// The Connect schema in a file. Any fault in it is a configuration error, and not a data
    /// error.
    pub(crate) fn load(&self, path: &Path, settings: &Params) -> Result<Schema> {
        self.parse(read(path)?, settings).map_err(|error| {
            error
                .context(path.display().to_string())
                .with_kind(ErrorKind::Config)
        })
    }

    fn parse(&self, text: String, settings: &Params) -> Result<Schema> {
        let mut file = SchemaFile::new(text);
        file = self
            .language
            .into_iter()
            .fold(file, SchemaFile::with_language);
        file = self.message.iter().fold(file, SchemaFile::with_message);
        for (name, path) in &self.reference {
            file = file.with_reference(name, read(path)?);
        }
        file.parse(settings)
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

//! `kconv schema translate`.

use std::path::PathBuf;

use kconv::{Result, SchemaLanguage};

use super::{PrintArgs, print_text};
use crate::schema_file::SchemaFileArgs;
use crate::sides::LossArgs;

/// Prints a schema in another language, as the converters would carry it there
#[derive(Debug, clap::Args)]
pub(crate) struct Translate {
    /// A Connect, Avro, JSON or Protobuf schema, or a message with an envelope; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The language to print
    #[arg(long, value_name = "LANGUAGE", value_parser = crate::choices::language())]
    to: SchemaLanguage,
    #[command(flatten)]
    printing: PrintArgs,
    #[command(flatten)]
    loss: LossArgs,
    #[command(flatten)]
    reading: SchemaFileArgs,
}

impl Translate {
    pub(super) fn run(self) -> Result<()> {
        let settings = self.printing.settings(&self.loss)?;
        print_text(
            &self
                .to
                .print(&self.reading.load(&self.file, &settings)?, &settings)?,
        )
    }
}

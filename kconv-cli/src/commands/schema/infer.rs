//! `kconv schema infer`.

use kconv::framing::ReadOptions;
use kconv::plain_json::SchemaInference;
use kconv::{Plugins, Result, SchemaLanguage};

use super::{PrintArgs, print_text};
use crate::input::{InputArgs, Reader};
use crate::sides::LossArgs;

/// Prints the schema that fits all of some plain JSON values
#[derive(Debug, clap::Args)]
pub(crate) struct Infer {
    #[command(flatten)]
    input: InputArgs,
    /// The schema's name, such as shop.Order
    #[arg(long)]
    name: Option<String>,
    /// The language to print
    #[arg(long, value_name = "LANGUAGE", value_parser = crate::choices::language(), default_value = "connect")]
    to: SchemaLanguage,
    #[command(flatten)]
    printing: PrintArgs,
    #[command(flatten)]
    loss: LossArgs,
}

impl Infer {
    pub(super) fn run(self) -> Result<()> {
        let settings = self.printing.settings(&self.loss)?;
        let mut inference = SchemaInference::new(&settings, &Plugins::new())?;
        let mut reader = Reader::open(&self.input, ReadOptions::json_records(inference.limits()))?;
        reader.visit(|message, _| {
            inference
                .read(message)?
                .map_or(Ok(()), |data| inference.add(&data))
        })?;
        let builder = self
            .name
            .iter()
            .fold(inference.to_builder()?, |builder, name| {
                builder.name(name.as_str())
            });
        print_text(&self.to.print(&builder.build()?, &settings)?)
    }
}

//! `kconv schema infer`.

use kconv::{Limits, Result};

use super::{PrintArgs, print_text};
use crate::inference::JsonInference;
use crate::input::{Contents, InputArgs, Reader};
use crate::schema_file::{Language, for_any_converter};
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
    #[arg(long, value_name = "LANGUAGE", default_value = "connect")]
    to: Language,
    #[command(flatten)]
    printing: PrintArgs,
    #[command(flatten)]
    loss: LossArgs,
}

impl Infer {
    pub(super) fn run(self) -> Result<()> {
        let settings = self.printing.settings(&self.loss)?;
        let json = for_any_converter(&settings).with("schemas.enable", "false");
        let mut reader = Reader::open(&self.input, Contents::json(&Limits::new(&json)?))?;
        let mut inference = JsonInference::new(&json)?;
        reader.visit(|message, _| {
            inference
                .read(message)?
                .map_or(Ok(()), |data| inference.add(&data))
        })?;
        let builder = self
            .name
            .iter()
            .fold(inference.finish().to_builder()?, |builder, name| {
                builder.name(name.as_str())
            });
        print_text(&self.to.print(&builder.build()?, &settings)?)
    }
}

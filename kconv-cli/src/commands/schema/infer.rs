//! `kconv schema infer`.

use kconv::internal::infer::Inference;
use kconv::json::JsonConverter;
use kconv::{Limits, Params, Result, SyncConverter};

use super::PrintArgs;
use crate::input::{Contents, InputArgs, Reader};
use crate::schema_file::Language;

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
}

impl Infer {
    pub(super) fn run(self) -> Result<()> {
        let json = JsonConverter::new(&Params::new().with("schemas.enable", "false"))?;
        let limits = Limits::default();
        let mut reader = Reader::open(&self.input, Contents::json(&limits))?;
        let mut inference = Inference::new(limits);
        reader.visit(|message, _| {
            let data = json.decode_sync(message.value.as_deref())?;
            // A tombstone says nothing about the values.
            if data.is_null() { Ok(()) } else { inference.add(data.value()) }
        })?;
        let builder = self
            .name
            .iter()
            .fold(inference.to_builder()?, |builder, name| builder.name(name.as_str()));
        self.printing.print(&builder.build()?, self.to)
    }
}

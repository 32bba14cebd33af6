//! `kconv schema`.

mod fetch;
mod infer;
mod register;
mod subjects;
mod translate;

use std::path::PathBuf;
use std::sync::Arc;

use kconv::registry::Registry;
use kconv::{Params, Result, Side};

use self::register::{Action, Register};
use crate::output;
use crate::sides::{self, LossArgs, SharedArgs};

const EXAMPLES: &str = "\
Examples:
  kconv schema translate order.avsc --to protobuf
  kconv schema fetch --subject orders-value --registry http://localhost:8081
  kconv schema infer events.jsonl --name shop.Event --to avro > event.avsc
  kconv schema check samples.jsonl --from json --to source.properties
  kconv schema compatibility --subject orders-value --set FULL --registry http://localhost:8081";

/// Translates, fetches, infers, checks, registers, lists and deletes schemas
#[derive(Debug, clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub(crate) enum SchemaCommand {
    Translate(translate::Translate),
    Fetch(fetch::Fetch),
    Infer(infer::Infer),
    /// Prints each subject and exact text that some settings would look up, as a line of JSON
    Print(Register),
    /// Says whether the registry has those schemas, would take them, or would refuse them
    Check(Register),
    /// Registers those schemas, whatever auto.register.schemas says
    Register(Register),
    List(subjects::List),
    Delete(subjects::Delete),
    Compatibility(subjects::Level),
}

/// The registry that a command asks.
#[derive(Debug, clap::Args)]
struct RegistryArgs {
    /// Settings whose value converter names the registry and its credentials
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    #[command(flatten)]
    shared: SharedArgs,
}

/// The converter's settings for printing a schema.
#[derive(Debug, clap::Args)]
struct PrintArgs {
    /// Adds a setting of the converter, such as value.converter.optional.for.nullables=true
    #[arg(long, value_name = "NAME=VALUE")]
    to_set: Vec<String>,
}

impl SchemaCommand {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Translate(command) => command.run(),
            Self::Fetch(command) => command.run(),
            Self::Infer(command) => command.run(),
            Self::Print(command) => command.run(Action::Print),
            Self::Check(command) => command.run(Action::Check),
            Self::Register(command) => command.run(Action::Register),
            Self::List(command) => command.run(),
            Self::Delete(command) => command.run(),
            Self::Compatibility(command) => command.run(),
        }
    }
}

impl RegistryArgs {
    fn connect(&self) -> Result<Arc<dyn Registry>> {
        let params = match &self.from {
            Some(file) => self.shared.load(file, &Params::new())?,
            None => self.shared.registry_params(),
        };
        kconv::registry::connect(&sides::registry_client(Side::Value, &params)?)
    }
}

impl PrintArgs {
    fn settings(&self, loss: &LossArgs) -> Result<Params> {
        Ok(sides::parse_settings("--to", &self.to_set)?.over(&loss.params()))
    }
}

fn print_text(text: &str) -> Result<()> {
    output::print(&format!("{}\n", text.trim_end()))
}

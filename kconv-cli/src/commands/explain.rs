//! `kconv explain`.

use kconv::{Limits, Result};

use crate::explain::Explainer;
use crate::input::{Contents, InputArgs, Reader};
use crate::sides::{FromArgs, SharedArgs};

const EXAMPLES: &str = "\
Examples:
  What is in this dump, and how is it read?
    kconv explain dump.jsonl --registry http://localhost:8081
  On which messages does a sink's configuration fail, and why?
    kconv explain dump.jsonl --from sink.properties";

/// Says what some messages are, and which settings read them
///
/// For each distinct shape: the format, the schema's id, subject and version, whether it is a
/// Debezium event, a sample, and the settings. With --from it also lists the messages that those
/// settings fail on, and then exits with 1.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("from", |from| from.required(false)))]
pub(crate) struct Explain {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    from: FromArgs,
    #[command(flatten)]
    shared: SharedArgs,
}

impl Explain {
    pub(crate) fn run(self) -> Result<()> {
        let params = self.from.read(&self.shared)?.params_for_values();
        let mut explainer = Explainer::new(&params, self.from.from.is_some())?;
        let mut reader = Reader::open(&self.input, Contents::json(&Limits::default()))?;
        reader.visit(|message, place| explainer.add(message, place))?;
        explainer.finish()
    }
}

//! The commands.

mod capture;
mod check;
mod consume;
mod convert;
mod dead_letters;
mod emit;
mod explain;
mod health;
mod mirror;
mod produce;
mod receive;
mod schema;
#[cfg(feature = "kafka")]
mod takeover;
mod worker;

use clap::{CommandFactory, Parser, Subcommand};

use crate::report::Failure;

const EXAMPLES: &str = "\
Examples:
  kconv convert orders.jsonl --from json --to avro -o orders.avro.jsonl
  kconv convert orders.avro.jsonl --from avro --to readable
  kconv explain orders.avro.jsonl
  kconv emit changes.jsonl --to avro --to-set topic.prefix=shop
  kconv capture postgres.json --to avro -o changes.jsonl
  kconv check sink.properties

Exit status: 0 success, 1 bad data, 2 bad settings, 3 a registry, broker or file failed.";

/// Kafka Connect's converters, with Java's settings, bytes and schemas.
#[derive(Debug, Parser)]
#[command(name = "kconv", version, after_help = EXAMPLES, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Convert(convert::Convert),
    Consume(consume::Consume),
    Produce(produce::Produce),
    Explain(explain::Explain),
    #[command(subcommand)]
    DeadLetters(dead_letters::DeadLettersCommand),
    #[command(subcommand)]
    Schema(schema::SchemaCommand),
    Emit(emit::Emit),
    Receive(receive::Receive),
    Capture(capture::Capture),
    Check(check::Check),
    Worker(worker::Worker),
    Health(health::Health),
    Mirror(mirror::Mirror),
    /// Prints the script that completes kconv's arguments in a shell
    #[command(after_help = "Example:\n  source <(kconv completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self) -> Result<(), Failure> {
        match self {
            Self::Convert(command) => command.run(),
            Self::Consume(command) => command.run(),
            Self::Produce(command) => command.run(),
            Self::Worker(command) => Ok(command.run()?),
            Self::Health(command) => Ok(command.run()?),
            Self::Mirror(command) => Ok(command.run()?),
            Self::Explain(command) => Ok(command.run()?),
            Self::DeadLetters(command) => Ok(command.run()?),
            Self::Schema(command) => Ok(command.run()?),
            Self::Emit(command) => command.run(),
            Self::Receive(command) => command.run(),
            Self::Capture(command) => Ok(command.run()?),
            Self::Check(command) => Ok(command.run()?),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "kconv", &mut script);
                Ok(crate::output::print(&String::from_utf8_lossy(&script))?)
            }
        }
    }
}

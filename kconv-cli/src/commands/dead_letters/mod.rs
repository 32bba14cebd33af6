//! `kconv dead-letters`.

mod replay;
mod summary;

use kconv::Result;
use kconv::dead_letters::Filter;

/// Counts dead letters by reason, or sends them back
#[derive(Debug, clap::Subcommand)]
pub(crate) enum DeadLettersCommand {
    Summary(summary::Summarise),
    Replay(replay::Replay),
}

/// Which letters a command is about.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters, each of which may be repeated")]
struct FilterArgs {
    /// Takes only the letters of this connector
    #[arg(long, value_name = "NAME")]
    connector: Vec<String>,
    /// Takes only those of this stage, such as VALUE_CONVERTER
    #[arg(long, value_name = "STAGE")]
    stage: Vec<String>,
    /// Takes only those whose reason holds this text, as the letter or the summary has it
    #[arg(long, value_name = "TEXT")]
    reason: Vec<String>,
    /// Takes only those that came from this topic
    #[arg(long, value_name = "NAME")]
    original_topic: Vec<String>,
}

impl DeadLettersCommand {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Summary(command) => command.run(),
            Self::Replay(command) => command.run(),
        }
    }
}

impl FilterArgs {
    fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        filter.connectors.clone_from(&self.connector);
        filter.stages.clone_from(&self.stage);
        filter.reasons.clone_from(&self.reason);
        filter.topics.clone_from(&self.original_topic);
        filter
    }
}

/// `1 letter`, or `1,000 letters`.
fn letters(count: u64) -> String {
    crate::report::counted(count, "letter")
}

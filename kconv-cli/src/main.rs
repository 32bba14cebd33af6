//! The `kconv` binary.

mod catalog;
mod choices;
mod commands;
mod explain;
mod flag_help;
mod input;
mod kafka;
mod memory;
mod output;
mod overlap;
mod parquet;
mod plain_json;
mod report;
mod run;
mod schema_file;
mod sides;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use kconv::ErrorKind;

/// Room for the deepest nesting that `limits.nesting` can allow: eight times the default, which
/// fits 2 MiB. More would only use up address space.
const STACK_SIZE: usize = 20 << 20;

fn main() -> ExitCode {
    // This must come first, while there is only one thread.
    memory::spare_address_space();
    let arguments = commands::Cli::command().get_matches();
    let cli = commands::Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    report::install();
    if let Err(error) = overlap::check_arguments(&arguments) {
        return fail(&error.into());
    }
    // The command runs on a thread of its own, since the main thread's stack cannot be sized.
    let outcome = std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(|| cli.command.run());
    let outcome = outcome.map(std::thread::JoinHandle::join);
    // Statics are never dropped, so the drafts of a failed run must be removed here.
    drop(output::remove_drafts());
    match outcome {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(failure))) => fail(&failure),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => fail(&kconv::Error::from(error).into()),
    }
}

fn fail(failure: &report::Failure) -> ExitCode {
    failure.print();
    ExitCode::from(match failure.kind() {
        ErrorKind::Data => 1,
        ErrorKind::Config => 2,
        _ => 3,
    })
}

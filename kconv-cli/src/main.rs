//! The `kconv` binary.

mod commands;
mod explain;
mod framing;
mod input;
mod kafka;
mod output;
mod plain_json;
mod report;
mod run;
mod schema_file;
mod sides;

use std::process::ExitCode;

use clap::Parser;
use kconv::ErrorKind;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Room for the deepest nesting that `limits.nesting` can allow.
const STACK_SIZE: usize = 64 << 20;

fn main() -> ExitCode {
    let command = commands::Cli::parse().command;
    report::install();
    let outcome = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(|| command.run());
    match outcome.map(std::thread::JoinHandle::join) {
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

//! The benchmarks, with the allocator of the `kconv` binary for kconv and its peers alike.

mod arrow;
mod rows;
mod typed;

use std::process::ExitCode;

use kconv_benches::Jobs;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let jobs = Jobs {
        typed: typed::jobs,
        arrow: arrow::jobs,
    };
    match kconv_benches::run(jobs) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

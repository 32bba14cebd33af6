//! The benchmarks behind `docs/performance.md`. `scripts/bench` builds and runs them.
//!
//! Nothing is timed before its result has been checked. The Rust peers are in `runner/`.

#![expect(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "this is a program's body"
)]

mod chart;
mod clock;
mod codec;
pub mod growth;
mod java;
mod job;
mod parts;
pub mod report;
mod sample;
mod targets;
mod workload;

use std::path::{Path, PathBuf};

pub use clock::Case;
pub use codec::{Codec, FORMATS};
pub use job::{Job, Jobs, MakeJobs};
pub use parts::run;
pub use report::Table;
pub use sample::{Sample, is_same, schema_of};
pub use workload::{Item, Workload};

/// Any failure ends the run.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// A program that was built beside this one.
pub fn sibling(name: &str) -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// The binary to measure: the one that the variable `KCONV` names, or else a sibling.
pub fn kconv_binary() -> Result<PathBuf> {
    match std::env::var_os("KCONV") {
        Some(path) => Ok(std::path::absolute(path)?),
        None => sibling("kconv"),
    }
}

/// Fails with `fault` unless a result `is_right`.
pub fn ensure(is_right: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if is_right {
        Ok(())
    } else {
        Err(fault().into())
    }
}

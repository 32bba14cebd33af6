//! Work that both kconv and another Rust library can do. The jobs themselves are in `runner/`.

use crate::{Case, Result, Workload};

/// The same work by kconv and by a peer, whose results have been checked against each other.
#[derive(Debug)]
pub struct Job {
    /// What is done, such as `Avro: encode`.
    pub name: String,
    /// The other library.
    pub peer: &'static str,
    /// How many times the peer's speed kconv aims at.
    pub target: f64,
    /// kconv at work.
    pub ours: Case<'static>,
    /// The peer at work.
    pub theirs: Case<'static>,
}

/// Gives the rows of a table, in the same order for each workload.
pub type MakeJobs = fn(&Workload) -> Result<Vec<Job>>;

/// The jobs of each table.
#[derive(Debug)]
pub struct Jobs {
    /// From structs to bytes and back.
    pub typed: MakeJobs,
    /// From messages to Arrow's batches.
    pub arrow: MakeJobs,
}

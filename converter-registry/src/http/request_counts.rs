//! Counting the requests that this process makes to registries.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use converter_core::ErrorKind;

use super::failure::Failure;

static COUNTS: Mutex<RequestCounts> = Mutex::new(RequestCounts {
    answered: 0,
    refused: 0,
    unavailable: 0,
    time: Duration::ZERO,
});

/// The HTTP requests of all registry clients in this process. Each retry
/// counts, and an answer from a cache does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RequestCounts {
    /// Those that got an answer, which may be that there is no such schema.
    pub answered: u64,
    /// Those that a registry refused, as for a wrong password or an
    /// incompatible schema.
    pub refused: u64,
    /// Those that found the registry down or busy.
    pub unavailable: u64,
    /// The time that all of them took.
    pub time: Duration,
}

impl RequestCounts {
    /// The counts since the process started.
    pub fn so_far() -> Self {
        *counts()
    }
}

pub(super) async fn counted<T>(
    request: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let started = Instant::now();
    let outcome = request.await;
    let mut counts = counts();
    counts.time += started.elapsed();
    match outcome.as_ref().map_err(|failure| failure.error.kind()) {
        Ok(_) => counts.answered += 1,
        Err(ErrorKind::Unavailable) => counts.unavailable += 1,
        Err(_) => counts.refused += 1,
    }
    outcome
}

fn counts() -> MutexGuard<'static, RequestCounts> {
    COUNTS.lock().unwrap_or_else(PoisonError::into_inner)
}

//! The `parquet` crate panics on some damaged files, which must be errors.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use converter_core::{Error, Result};

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would become the error of a [`ParquetReader`](super::ParquetReader).
///
/// The `parquet` crate panics on some damaged files. A panic hook can ask this, and print nothing.
#[doc(hidden)]
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}

/// Runs a step of decoding. After an error, whatever it has changed must not be used again.
pub(super) fn decoding<T, E: Display>(step: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let before = IS_CATCHING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(step));
    IS_CATCHING.set(before);
    match outcome {
        // The decoder's messages may quote values.
        Ok(outcome) => {
            outcome.map_err(|it| damaged("it cannot be decoded").with_content(it.to_string()))
        }
        Err(_) => Err(damaged("it contradicts itself")),
    }
}

pub(super) fn damaged(problem: &str) -> Error {
    Error::data(format!("the Parquet file is damaged: {problem}"))
}

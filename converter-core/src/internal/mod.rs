//! What only the `kconv` crates share. Nothing here is covered by the compatibility promise.

pub mod base64;
mod cache;
pub mod calendar;
pub mod float;
mod guess;
pub mod infer;
pub mod java_text;
pub mod json;
mod kind;
pub mod other_members;
pub mod place;
pub mod text;
pub mod variant;
pub mod words;

pub use cache::{Cache, Cached, SchemaCache, SharedSchema};
pub use guess::Guesser;
pub use hashbrown::Equivalent;
pub use kind::{Kind, check_scale, describe, mismatch, wrong_arity};

pub use crate::converters::plugins;
pub use crate::data::no_such_field;
pub use crate::temporal::{interval_parts, interval_text};
pub use crate::typed::deserialize_row;
use crate::{Error, Result, SchemaRef};

/// Identifies a node for as long as it is alive: the key by which a compiler finds cycles and reuse.
pub fn node_id(schema: SchemaRef<'_>) -> usize {
    schema.address()
}

/// Both values, or every problem of either.
pub fn both<A, B>(first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    Error::all(
        [first.as_ref().err(), second.as_ref().err()]
            .into_iter()
            .flatten()
            .cloned(),
    )?;
    Ok((first?, second?))
}

/// Runs `write`, and takes back what it appended to `out` if it fails.
#[inline]
pub fn append_or_undo<T>(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<T>,
) -> Result<T> {
    let start = out.len();
    write(out).inspect_err(|_| out.truncate(start))
}

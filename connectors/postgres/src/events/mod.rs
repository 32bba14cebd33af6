//! What a change stream gives, and the offsets from which it resumes.

mod batch;
mod layout;
mod offset;
mod progress;

use std::time::{SystemTime, UNIX_EPOCH};

pub use batch::{Batch, Event, LogicalMessage, Transaction};
pub(crate) use batch::{Entry, Origin, Place, Row};
pub(crate) use layout::{Image, Layout, Spelling};
pub(crate) use offset::{Offset, Stage};
pub(crate) use progress::{KeyRange, Progress, Request};

/// The clock, in microseconds since 1970.
pub(crate) fn now() -> i64 {
    let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH);
    since_1970.unwrap_or_default().as_micros() as i64
}

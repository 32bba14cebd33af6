//! Reads the server's replication messages and rows. It does no I/O, and borrows from its input.
//!
//! The fuzz target in `scripts/fuzz` includes this folder, so it uses nothing else of this crate.

mod cursor;
mod lsn;
pub(crate) mod pgoutput;
mod row;
#[cfg(test)]
mod tests;

pub(crate) use cursor::Cursor;
pub(crate) use lsn::Lsn;
pub(crate) use row::{RowFormat, Values};

/// PostgreSQL counts time from 2000-01-01, which is this many microseconds after 1970.
pub(crate) const EPOCH_MICROS: i64 = 946_684_800_000_000;

//! Tests of the public API. Those in `end_to_end` need a real PostgreSQL, and are ignored unless
//! asked for.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

#[cfg(unix)]
mod end_to_end;

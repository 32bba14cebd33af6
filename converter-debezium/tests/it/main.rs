//! Tests of the public API.
#![allow(clippy::unwrap_used, clippy::panic)]

mod cells;
mod dialects;
mod key_changes;
mod lines;
mod loss;
mod masks;
mod mutations;
mod notices;
mod operations;
mod receive;
mod settings;
mod support;
mod tables;
mod types;
mod wal2json;

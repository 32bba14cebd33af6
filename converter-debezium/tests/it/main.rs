//! Tests of the public API.
#![allow(clippy::unwrap_used, clippy::panic)]

mod dialects;
mod lines;
mod loss;
mod mutations;
mod operations;
mod receive;
mod settings;
mod support;
mod types;
mod wal2json;

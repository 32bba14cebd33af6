//! Tests of the binary, as users run it.
#![allow(clippy::unwrap_used, clippy::panic)]

mod avro_file;
mod batches;
mod capture;
mod check;
mod conformance;
mod convert;
mod dead_letters;
mod debezium;
mod debezium_round_trip;
mod environment;
mod explain;
mod failures;
mod files;
mod framings;
#[cfg(feature = "kafka")]
mod kafka;
mod links;
mod losses;
mod manual;
mod memory;
#[cfg(feature = "parquet")]
mod parquet;
mod saved_files;
mod schema;
mod settings_page;
mod support;
mod vendors;
mod written;

//! Tests of the public API.
#![allow(clippy::unwrap_used, clippy::panic)]

mod batches;
mod given_schema;
#[cfg(feature = "parquet")]
mod pages;
#[cfg(feature = "parquet")]
mod parquet;
mod random;

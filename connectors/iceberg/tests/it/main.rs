//! The sink on the test bench. Tables are read back by the crate `iceberg`;
//! `test-servers` has the tests with other readers.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod commits;
mod lake;
mod rest;
mod routing;
mod schemas;
mod settings;
mod upserts;

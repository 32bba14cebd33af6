//! Tests that need a real server. They run the binary that `cargo test --workspace` builds.
#![cfg(all(feature = "kafka", unix))]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod binary;
mod end_to_end;
mod on_broker;
mod record_release;
mod rest_checker;

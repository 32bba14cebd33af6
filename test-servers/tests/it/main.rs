//! Tests that need a real server. They run the binary that `cargo test --workspace` builds.
#![cfg(all(feature = "kafka", unix))]
#![allow(clippy::unwrap_used, clippy::panic)]

mod binary;
mod on_broker;

//! Real servers for tests, on free ports of the loopback address. They need Java 17, Maven and `sh`.
//!
//! A server stops when it is dropped, or when the process that started it ends in any way. What
//! cannot be done is a panic, as befits a test.
//!
//! The tests that need a server are in this crate's `tests/`, and are ignored unless asked for:
//!
//! ```console
//! $ cargo test --workspace --all-features --test it on_broker:: -- --ignored
//! ```
#![allow(clippy::expect_used, clippy::panic)]

mod kafka;
mod maven;
mod proxy;
mod server;

pub use kafka::{Kafka, KafkaOptions, TLS_FILES};
pub use proxy::{Api, Fault, Proxy};
pub use server::{eventually, free_port};

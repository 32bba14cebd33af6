//! Real servers for tests, on free ports of the loopback address: [`Kafka`], a [`JavaWorker`],
//! [`Apicurio`], [`Moto`], a [`Kdc`] and [`Postgres`]. They need Java 17, Maven and `sh`, and are fetched on first use.
//!
//! A server stops when it is dropped, or when the process that started it ends in any way. What
//! cannot be done is a panic, as befits a test.
//!
//! The tests that need a server are in this crate's `tests/`, and are ignored unless asked for:
//!
//! ```console
//! $ .ci/run servers
//! ```
#![allow(clippy::expect_used, clippy::panic)]

mod apicurio;
mod cache;
mod http;
mod iceberg;
mod java;
mod java_mirror;
mod java_worker;
mod kafka;
mod kdc;
mod maven;
mod moto;
#[cfg(unix)]
mod page;
mod postgres;
mod proxy;
mod python;
mod server;
mod usage;

pub use apicurio::Apicurio;
pub use http::Http;
pub use iceberg::{IcebergCatalog, WITHOUT_AWS, read_iceberg_with_java};
pub use java::Jvm;
pub use java_mirror::JavaMirror;
pub use java_worker::{JavaWorker, Mode};
pub use kafka::{Kafka, KafkaOptions, TLS_FILES};
pub use kdc::Kdc;
pub use maven::Artifact;
pub use moto::Moto;
#[cfg(unix)]
pub use page::Page;
pub use postgres::Postgres;
pub use proxy::{Api, Fault, Proxy};
pub use python::python;
pub use server::{eventually, free_port, run, signal};
pub use usage::Usage;

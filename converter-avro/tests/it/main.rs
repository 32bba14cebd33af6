//! Tests through the public API.
#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(feature = "apache-avro-0_23")]
mod bridge;
#[cfg(feature = "container")]
mod container;
mod generate;
mod interoperability;
mod limits;
mod logical;
mod loopback;
mod loss;
mod mutation;
mod names;
mod properties;
mod reading;
mod resolution;
mod support;
mod writing;

//! Confluent's `AvroConverter` for Kafka Connect data: the same bytes and the same schemas as Java.
//!
//! - [`AvroConverter`] reads and writes messages whose schemas are in a registry.
//! - [`AvroEncoder`] and [`AvroDecoder`] do the same for one schema, without a registry.

mod binary;
mod codec;
mod decode;
mod encode;
mod format;
mod mapping;
mod schema;
mod settings;

pub use codec::{AvroDecoder, AvroEncoder};
use converter_core::Plugin;

converter_registry::registry_converter! {
    /// Turns Connect data into Avro under a registered schema, and back.
    pub struct AvroConverter(format::Avro);
}

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<Plugin> {
    vec![AvroConverter::plugin()]
}

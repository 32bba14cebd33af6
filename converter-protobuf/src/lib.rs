//! Confluent's ProtobufConverter for Kafka Connect data.
//!
//! [`ProtobufConverter`] writes Java's bytes and registers Java's `.proto` text, except where Java's
//! defaults would change the data. It reads schemas that anyone wrote, in proto2, proto3 or an
//! edition, and needs no `protoc`. With the feature `prost-0_14`, the module `prost_0_14` puts typed
//! `prost` messages into the same framing.
//!
//! ```
//! use converter_core::{Converter, Data, DecodeContext, EncodeContext, Params, SchemaBuilder, Side};
//! use converter_protobuf::ProtobufConverter;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> converter_core::Result<()> {
//! let params = Params::new().with("schema.registry.url", "mock://shop");
//! let converter = ProtobufConverter::new(Side::Value, &params)?;
//!
//! let schema = SchemaBuilder::structure()
//!     .name("shop.Order")
//!     .field("id", SchemaBuilder::int64())
//!     .field("qty", SchemaBuilder::int32().optional())
//!     .build()?;
//! let order = Data::builder(&schema).set("id", 7_i64)?.build()?;
//!
//! let (mut headers, mut bytes) = (Vec::new(), Vec::new());
//! let _ = converter.encode(&mut EncodeContext::new("orders", &mut headers), &order, &mut bytes).await?;
//! assert_eq!(bytes, [0, 0, 0, 0, 1, 0, 0x08, 7]);
//!
//! let read = converter.decode(&mut DecodeContext::new("orders", &mut headers), Some(&bytes)).await?;
//! assert!(read.field("qty")?.is_null());
//! # Ok(())
//! # }
//! ```

mod budget;
mod config;
mod decode;
mod encode;
mod format;
mod mapping;
mod numbering;
#[cfg(feature = "prost-0_14")]
pub mod prost_0_14;
mod schema;
mod settings;
mod wire;

pub use config::ProtobufConfig;

converter_registry::registry_converter! {
    /// Connect data as Protobuf, with its schemas in a registry.
    ///
    /// An optional field is labelled `optional`, so that a null is told from a zero, and a field
    /// keeps the number that it has in the subject's latest version.
    pub struct ProtobufConverter(format::Protobuf);
}

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<converter_core::Plugin> {
    vec![ProtobufConverter::plugin()]
}

//! Confluent's ProtobufConverter for Kafka Connect data.
//!
//! [`ProtobufConverter`] writes Java's bytes and registers Java's `.proto` text, and reads proto2
//! and proto3 schemas that anyone wrote. It needs no `protoc`. With the feature `prost-0_14`, the
//! module `prost_0_14` puts typed `prost` messages into the same framing.

mod budget;
mod decode;
mod encode;
mod format;
mod mapping;
#[cfg(feature = "prost-0_14")]
pub mod prost_0_14;
mod schema;
mod settings;
mod wire;

converter_registry::registry_converter! {
    /// Connect data as Protobuf, with its schemas in a registry.
    ///
    /// proto3 cannot tell null from zero: an optional number, boolean or string that is null comes
    /// back as `0`, `false` or empty, unless `optional.for.nullables` or `wrapper.for.nullables` is set.
    ///
    /// ```
    /// use converter_core::{Converter, Data, DecodeContext, EncodeContext, Params, SchemaBuilder, Side};
    /// use converter_protobuf::ProtobufConverter;
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> converter_core::Result<()> {
    /// let params = Params::new()
    ///     .with("schema.registry.url", "mock://shop")
    ///     .with("optional.for.nullables", "true");
    /// let converter = ProtobufConverter::new(Side::Value, &params)?;
    ///
    /// let schema = SchemaBuilder::structure()
    ///     .name("shop.Order")
    ///     .field("id", SchemaBuilder::int64())
    ///     .field("qty", SchemaBuilder::int32().optional())
    ///     .build()?;
    /// let order = Data::builder(&schema).set("id", 7_i64)?.build()?;
    ///
    /// let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    /// let _ = converter.encode(&mut EncodeContext::new("orders", &mut headers), &order, &mut bytes).await?;
    /// assert_eq!(bytes, [0, 0, 0, 0, 1, 0, 0x08, 7]);
    ///
    /// let read = converter.decode(&mut DecodeContext::new("orders", &mut headers), Some(&bytes)).await?;
    /// assert!(read.field("qty")?.is_null());
    /// # Ok(())
    /// # }
    /// ```
    pub struct ProtobufConverter(format::Protobuf);
}

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<converter_core::Plugin> {
    vec![ProtobufConverter::plugin()]
}

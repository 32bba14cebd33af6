//! Confluent's `JsonSchemaConverter`, with Java's settings, Java's bytes and Java's schema text.
//!
//! ```
//! use converter_confluent_json::JsonSchemaConverter;
//! use converter_core::{Converter, Data, DecodeContext, EncodeContext, Params, SchemaBuilder, Side};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> converter_core::Result<()> {
//! let params = Params::new().with("schema.registry.url", "mock://shop");
//! let converter = JsonSchemaConverter::new(Side::Value, &params)?;
//!
//! let schema = SchemaBuilder::structure().field("id", SchemaBuilder::int32()).build()?;
//! let order = Data::builder(&schema).set("id", 7)?.build()?;
//!
//! let (mut headers, mut bytes) = (Vec::new(), Vec::new());
//! let _ = converter.encode(&mut EncodeContext::new("orders", &mut headers), &order, &mut bytes).await?;
//! assert_eq!(bytes, b"\0\0\0\0\x01{\"id\":7}");
//!
//! let read = converter.decode(&mut DecodeContext::new("orders", &mut headers), Some(&bytes)).await?;
//! assert_eq!(read.field("id")?.as_i64()?, 7);
//! # Ok(())
//! # }
//! ```
//!
//! The feature `validation` adds the setting `json.fail.invalid.schema`, and writing under a
//! registered schema that only some values fit, such as one with `required` or a bound.

#[cfg(feature = "http")]
pub mod apicurio;
mod config;
mod decode;
mod encode;
mod enums;
mod extension;
mod format;
mod mapping;
mod plain;
mod schema;
mod settings;
mod union;
mod validation;
mod variant;

use converter_core::Plugin;
pub use plain::JsonSchemaDecoder;

pub use config::JsonSchemaConfig;
pub use converter_json::DecimalFormat;

converter_registry::registry_converter! {
    /// Confluent's `JsonSchemaConverter`. A message is a schema id followed by JSON, and its JSON
    /// Schema is in a registry.
    ///
    /// It also reads Transferia's batches, which hold several values in one message.
    /// [`split`](converter_core::Converter::split) separates them.
    ///
    /// ```
    /// use converter_confluent_json::JsonSchemaConverter;
    /// use converter_core::{Converter, Data, EncodeContext, Params, SchemaBuilder, Side};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> converter_core::Result<()> {
    /// let params = Params::new().with("schema.registry.url", "mock://counts");
    /// let converter = JsonSchemaConverter::new(Side::Value, &params)?;
    /// let count = Data::new(&SchemaBuilder::int32().build()?, 7)?;
    ///
    /// let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    /// let _ = converter.encode(&mut EncodeContext::new("counts", &mut headers), &count, &mut bytes).await?;
    /// assert_eq!(bytes, [0, 0, 0, 0, 1, b'7']);
    /// # Ok(())
    /// # }
    /// ```
    pub struct JsonSchemaConverter(format::JsonSchema);
}

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<Plugin> {
    vec![
        JsonSchemaConverter::plugin(),
        #[cfg(feature = "http")]
        apicurio::plugin(),
    ]
}

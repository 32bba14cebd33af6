//! Confluent's `AvroConverter` for Kafka Connect data: the same bytes and the same schemas as Java.
//!
//! - [`AvroConverter`] reads and writes messages whose schemas are in a registry. It is also
//!   Apicurio's converter and, with the feature `glue`, AWS Glue's.
//! - [`AvroEncoder`] and [`AvroDecoder`] do the same for one schema, without a registry.
//! - With the feature `container`, `AvroFileReader` and `AvroFileWriter` handle container files,
//!   and the module `blocks` has those as the bytes of their values.
//! - With the feature `apache-avro-0_22` or `apache-avro-0_23`, the module of that name converts to
//!   `apache-avro`'s types.
//!
//! ```
//! use converter_avro::AvroConverter;
//! use converter_core::{Converter, Data, DecodeContext, EncodeContext, Params, SchemaBuilder, Side};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> converter_core::Result<()> {
//! let params = Params::new().with("schema.registry.url", "mock://shop");
//! let converter = AvroConverter::new(Side::Value, &params)?;
//!
//! let schema = SchemaBuilder::structure().name("shop.Order").field("id", SchemaBuilder::int64()).build()?;
//! let order = Data::builder(&schema).set("id", 7_i64)?.build()?;
//!
//! let (mut headers, mut bytes) = (Vec::new(), Vec::new());
//! let _ = converter.encode(&mut EncodeContext::new("orders", &mut headers), &order, &mut bytes).await?;
//! assert_eq!(bytes, [0, 0, 0, 0, 1, 14]);
//!
//! let read = converter.decode(&mut DecodeContext::new("orders", &mut headers), Some(&bytes)).await?;
//! assert_eq!(read.field("id")?.as_i64()?, 7);
//! # Ok(())
//! # }
//! ```

mod binary;
#[cfg(any(feature = "apache-avro-0_22", feature = "apache-avro-0_23"))]
mod bridge;
mod codec;
mod config;
#[cfg(feature = "container")]
mod container;
mod decode;
mod encode;
mod format;
mod mapping;
mod schema;
mod settings;
#[cfg(feature = "http")]
mod vendors;

pub use codec::{AvroDecoder, AvroEncoder};
pub use config::AvroConfig;
#[cfg(feature = "container")]
pub use container::{AvroFileReader, AvroFileWriter};

converter_registry::registry_converter! {
    /// Connect data as Avro, with its schemas in a registry.
    pub struct AvroConverter(format::Avro);
}

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<converter_core::Plugin> {
    vec![
        AvroConverter::plugin(),
        #[cfg(feature = "http")]
        AvroConverter::apicurio_plugin(),
        #[cfg(feature = "glue")]
        AvroConverter::glue_plugin(),
    ]
}

/// Conversions to and from the `Value` and `Schema` of `apache-avro` 0.22, which is the version that
/// `schema_registry_converter` 6 uses.
#[cfg(feature = "apache-avro-0_22")]
pub mod apache_avro_0_22 {
    crate::bridge::declare!(apache_avro_0_22, apache_avro_0_22);
}

/// Conversions to and from the `Value` and `Schema` of `apache-avro` 0.23.
#[cfg(feature = "apache-avro-0_23")]
pub mod apache_avro_0_23 {
    crate::bridge::declare!(apache_avro_0_23, apache_avro);
}

/// A container file as the bytes of its values, for programs that encode or decode those
/// themselves, for instance on several threads.
///
/// ```
/// use converter_avro::blocks::{BlockReader, BlockWriter};
/// use converter_core::{Limits, Params};
///
/// let mut writer = BlockWriter::new(&Params::new().with("avro.codec", "deflate"))?;
/// writer.start(r#""int""#);
/// writer.push(&[14])?;
/// writer.end_block()?;
/// let file = writer.take_ready();
///
/// let mut reader = BlockReader::new(file.as_slice(), Limits::default())?;
/// assert_eq!(reader.schema_text(), r#""int""#);
/// assert_eq!(reader.next_value()?, Some(&[14][..]));
/// assert_eq!(reader.next_value()?, None);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[cfg(feature = "container")]
pub mod blocks {
    pub use crate::container::{BlockReader, BlockWriter, CODEC};
}

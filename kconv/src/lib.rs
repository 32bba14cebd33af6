//! Kafka Connect's converters for Rust: your existing settings, and the same bytes and the same
//! registered schemas as Java.
//!
//! ```text
//! Message ──Decoder──▶ Record ──transforms──▶ Record ──Encoder──▶ Message
//! (bytes)              (Connect data)                             (bytes)
//! ```
//!
//! To write and read your own types in Avro, Protobuf or JSON Schema, start with `Codec`.
//!
//! A sink needs a [`Decoder`], a source an [`Encoder`], and a [`Pipeline`] is both. Each is built
//! from [`Params`]: the settings that you would give to Java.
//!
//! ```
//! # #[cfg(feature = "json")] {
//! use kconv::{Blocking, Decoder, Message, Params};
//!
//! let settings = "
//!     key.converter=org.apache.kafka.connect.storage.StringConverter
//!     value.converter=org.apache.kafka.connect.json.JsonConverter
//!     value.converter.schemas.enable=false
//! ";
//! let decoder = Blocking::new(Decoder::new(&Params::parse(settings, "sink.properties")?)?);
//!
//! let mut records = Vec::new();
//! decoder.decode(&Message::new("orders").with_value(br#"{"id":42}"#), &mut records)?;
//! assert_eq!(records[0].value.field("id")?.as_i64()?, 42);
//! # }
//! # Ok::<(), kconv::Error>(())
//! ```
//!
//! The `async` methods work on any runtime, and wait only when they meet a new schema.
//! [`Blocking`] is for programs that have none.
//!
//! # Features
//!
//! | feature | adds |
//! | --- | --- |
//! | `json` (default) | `JsonConverter`; no runtime, TLS or C code |
//! | `avro`, `protobuf`, `json-schema` | Confluent's three converters, Apicurio's two, and `registry` |
//! | `glue` | AWS Glue's Avro converter |
//! | `derive` | `#[derive(ConnectSchema)]`, for a `Codec` of your own types |
//! | `registry` | the schema registry client, and the embedded registries |
//! | `debezium` | row changes to Debezium records and back |
//! | `transforms` | Kafka's and Debezium's transforms and predicates |
//! | `avro-base`, `json-schema-base`, `protobuf-base`, `registry-base` | the same without the registry's HTTP client, and so without tokio, TLS or C code |
//! | `tls` | opens the trust stores and key stores that `ssl.*` settings name |
//! | `framing` | messages in files and pipes: lines, dumps, length prefixes, gzip |
//! | `keystores` | JKS and PKCS#12 stores for the registry's TLS |
//! | `json-schema-validation` | `json.fail.invalid.schema` |
//! | `avro-container` | Avro's container files |
//! | `full` | all of the above |
//! | `arrow-58`, `parquet` | records to Arrow's batches and to Parquet files, and back |
//! | `chrono-0_4`, `jiff-1`, `rust_decimal-1`, `time-0_3`, `uuid-1` | [`ConnectSchema`](trait@ConnectSchema) for those crates' types |
//! | `apache-avro-0_22`, `apache-avro-0_23`, `prost-0_14`, `rustls-0_23`, `schema_registry_converter-6`, `serde_json-1` | conversions to and from those crates' types |

#[cfg(all(feature = "json", feature = "registry-base"))]
mod auto;
mod blocking;
#[cfg(feature = "registry-base")]
mod blocking_registry;
mod check;
#[cfg(any(
    feature = "avro-base",
    feature = "json-schema-base",
    feature = "protobuf-base"
))]
mod codec;
pub mod dead_letters;
mod diagnosis;
mod error_handler;
mod error_policy;
mod format;
#[cfg(feature = "framing")]
pub mod framing;
mod json_parts;
mod pipeline;
#[cfg(feature = "json")]
pub mod plain_json;
mod plugins;
mod print;
#[cfg(feature = "registry-base")]
mod probe;
mod registry_login;
mod retry_watch;
#[cfg(all(
    feature = "json",
    any(
        feature = "avro-base",
        feature = "json-schema-base",
        feature = "protobuf-base"
    )
))]
mod schema_file;
#[cfg(any(
    feature = "avro-base",
    feature = "json-schema-base",
    feature = "protobuf-base"
))]
mod schemas;
mod settings;
mod task_stage;
mod unprefixed;
mod vendor_framing;

#[cfg(feature = "arrow-58")]
pub use converter_arrow as arrow;
#[cfg(feature = "avro-base")]
pub use converter_avro as avro;
#[cfg(feature = "json-schema-base")]
pub use converter_confluent_json as json_schema;
pub use converter_core::*;
#[cfg(feature = "debezium")]
pub use converter_debezium as debezium;
#[cfg(feature = "derive")]
pub use converter_derive::ConnectSchema;
#[cfg(feature = "json")]
pub use converter_json as json;
#[cfg(feature = "protobuf-base")]
pub use converter_protobuf as protobuf;
#[cfg(feature = "registry-base")]
pub use converter_registry as registry;
#[cfg(feature = "registry-base")]
pub use converter_registry::RegistryConfig;
#[cfg(feature = "tls")]
pub use converter_tls as tls;
#[cfg(feature = "transforms")]
pub use converter_transforms as transforms;

#[cfg(all(feature = "json", feature = "registry-base"))]
pub use auto::AutoConverter;
pub use blocking::Blocking;
#[cfg(any(
    feature = "avro-base",
    feature = "json-schema-base",
    feature = "protobuf-base"
))]
pub use codec::{Codec, CodecBuilder};
pub use error_handler::{BadRecord, ErrorHandler};
pub use error_policy::ErrorPolicy;
pub use format::Format;
pub use pipeline::{Components, Decoder, Encoder, MessageBuffer, Pipeline};
pub use plugins::Plugins;
#[cfg(feature = "registry-base")]
pub use probe::{Finding, Fingerprint, Probe};
pub use retry_watch::Retrying;
#[cfg(all(
    feature = "json",
    any(
        feature = "avro-base",
        feature = "json-schema-base",
        feature = "protobuf-base"
    )
))]
pub use schema_file::{SchemaFile, SchemaLanguage};
#[cfg(any(
    feature = "avro-base",
    feature = "json-schema-base",
    feature = "protobuf-base"
))]
pub use schemas::Schemas;
pub use task_stage::TaskStage;

/// What only the `kconv` crates share. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "debezium")]
    pub use crate::check::emitter::without_refused_registries;
    pub use crate::dead_letters::reason::generalise;
    pub use crate::print::PrintConverter;
    pub use crate::registry_login::registry_logins;
    pub use crate::retry_watch::{Outage, RetryWatch};
}

/// The manual's Rust examples run as tests.
#[cfg(all(doctest, feature = "full"))]
mod manual {
    #[cfg(all(feature = "jiff-1", feature = "rust_decimal-1", feature = "uuid-1"))]
    #[doc = include_str!("../../README.md")]
    mod readme {}
    #[doc = include_str!("../../docs/guides/writing-a-converter-or-transform.md")]
    mod plugin_guide {}
    #[cfg(feature = "parquet")]
    #[doc = include_str!("../../docs/reference/arrow.md")]
    mod arrow {}
    #[doc = include_str!("../../docs/reference/avro.md")]
    mod avro {}
    #[doc = include_str!("../../docs/reference/data-model.md")]
    mod data_model {}
    #[doc = include_str!("../../docs/reference/debezium.md")]
    mod debezium {}
    #[doc = include_str!("../../docs/reference/json.md")]
    mod json {}
    #[doc = include_str!("../../docs/reference/library.md")]
    mod library {}
    #[doc = include_str!("../../docs/reference/registry.md")]
    mod registry {}
    #[doc = include_str!("../../docs/reference/transferia.md")]
    mod transferia {}
    #[doc = include_str!("../../docs/reference/typed.md")]
    mod typed {}
}

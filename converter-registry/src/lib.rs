//! Schema registry clients, and the steps that the Avro, JSON Schema and Protobuf converters share.
//!
//! A converter finds its registry in its settings, so most programs need nothing from here. Come
//! here to reach a [`Registry`] with a [`RegistryConfig`], to implement one, or to name subjects
//! with your own [`SubjectStrategy`].
//!
//! The module [`wire`] says where a message holds its schema's id, and
//! [`format`](mod@format) is for adding a format. Everything works on any executor.
//!
//! The default feature `http` is the client for servers. Without it the crate needs no runtime,
//! TLS or C code, and has the registries in a folder and in memory.
//!
//! ```
//! use converter_registry::{RegistryConfig, SchemaRequest, SchemaText, SchemaType, Version, VersionRequest};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> converter_core::Result<()> {
//! // Or `https://…` for a server, or `file:PATH` for a folder.
//! let registry = RegistryConfig::new("mock://shop").connect()?;
//!
//! let schema = SchemaText::new(SchemaType::Avro, r#""string""#);
//! registry.register(&SchemaRequest::new("orders-key", &schema)).await?;
//!
//! let latest = registry.by_version(&VersionRequest::new("orders-key", &Version::Latest)).await?;
//! assert_eq!(latest.unwrap().schema, schema);
//! # Ok(())
//! # }
//! ```

// Imports go one way: `converter`, `config`, `connect`, then `http`, `embedded`, `dry_run` and
// `wire`, then `answer_cache`, `url` and `model`.
mod answer_cache;
mod config;
mod connect;
mod converter;
mod dry_run;
mod embedded;
#[cfg(feature = "http")]
mod http;
mod model;
mod url;
pub mod wire;

pub use config::RegistryConfig;
pub use connect::{connect, connection_settings};
pub use converter::{
    NameStrategy, SchemaRegistryTransfer, SubjectRequest, SubjectStrategy, WrittenSchema,
};
pub use embedded::in_memory;
pub use model::admin::{CompatibilityLevel, DeleteRequest};
pub use model::id::{CustomId, Guid, WireId};
pub use model::registry::{
    AssociationRequest, Compatibility, IdRequest, Registry, SchemaRequest, Version, VersionRequest,
};
pub use model::resolve::{Dependency, Resolved};
pub use model::schema::{Reference, Registered, SchemaText, SchemaType};
pub use model::vendor::Vendor;

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<converter_core::Plugin> {
    vec![SchemaRegistryTransfer::plugin()]
}

/// Adding a format beside Avro, JSON Schema and Protobuf.
///
/// Implement [`SchemaFormat`](format::SchemaFormat), and
/// [`RegistryConverter`](format::RegistryConverter) is its converter.
pub mod format {
    pub use crate::converter::{
        Derived, Import, OwnSchema, Reading, RegistryConverter, SchemaFormat, SchemaTool, Target,
        Versioned,
    };
}

/// What only the `kconv` crates share. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::converter::can_keep_bodies;
    #[cfg(feature = "http")]
    pub use crate::http::{
        issuer::Token, jaas::Jaas, request_counts::RequestCounts, sasl::TokenSource,
    };
}

/// A [`Registry`] for applications that already use `schema_registry_converter` 6.
#[cfg(feature = "schema_registry_converter-6")]
pub mod schema_registry_converter_6 {
    pub use crate::http::sr_settings::registry;
}

// For `registry_converter!`, whose caller may know the core under another name.
#[doc(hidden)]
pub use converter_core as __core;

// For `registry_converter_config!`.
#[doc(hidden)]
pub use converter::shared_settings as __settings;

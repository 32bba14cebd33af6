//! Schema registry clients, and the steps that the Avro, JSON Schema and Protobuf converters share.
//!
//! A converter finds its registry in its settings, so most programs need nothing from here. Come
//! here to ask a [`Registry`] yourself, to implement one, or to name subjects with your own
//! [`SubjectStrategy`]. Everything works on any executor.
//!
//! ```
//! use converter_core::Params;
//! use converter_registry::{SchemaRequest, SchemaText, SchemaType, Version, VersionRequest};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> converter_core::Result<()> {
//! // Or `https://…` for a server, or `file:PATH` for a folder.
//! let registry = converter_registry::connect(&Params::new().with("schema.registry.url", "mock://shop"))?;
//!
//! let schema = SchemaText::new(SchemaType::Avro, r#""string""#);
//! registry.register(&SchemaRequest::new("orders-key", &schema)).await?;
//!
//! let latest = registry.by_version(&VersionRequest::new("orders-key", &Version::Latest)).await?;
//! assert_eq!(latest.unwrap().schema, schema);
//! # Ok(())
//! # }
//! ```

mod answer;
mod connect;
mod converter;
mod difference;
mod dry_run;
mod embedded;
mod http;
mod id;
mod memo;
mod registry;
mod remembering;
mod resolve;
mod rules;
mod schema;
mod subject;
mod wire;

pub use connect::{connect, connection_settings};
pub use embedded::in_memory;
pub use id::{Guid, WireId};
pub use registry::{
    AssociationRequest, Compatibility, IdRequest, Registry, SchemaRequest, Version, VersionRequest,
};
pub use resolve::{Dependency, Resolved};
pub use schema::{Reference, Registered, SchemaText, SchemaType};
pub use subject::{SubjectRequest, SubjectStrategy};

/// A [`Registry`] for applications that already use `schema_registry_converter` 6.
#[cfg(feature = "schema_registry_converter-6")]
pub mod schema_registry_converter_6 {
    pub use crate::http::sr_settings::registry;
}

/// What only the `kconv` crates share. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    pub use converter_core as core;

    pub use crate::converter::{
        Derived, Format, Import, OwnSchema, Reading, RegistryConverter, SchemaTool, Target,
        Versioned,
    };
    pub use crate::difference::first_difference;
    pub use crate::wire::{header_name, split_message_indexes};
}

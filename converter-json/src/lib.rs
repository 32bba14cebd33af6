//! Kafka Connect's `JsonConverter`, with Java's settings and Java's bytes.
//!
//! ```
//! use converter_core::{Params, SyncConverter};
//! use converter_json::JsonConverter;
//!
//! let enveloped = JsonConverter::new(&Params::new())?;
//! let data = enveloped.decode_sync(Some(
//!     br#"{"schema":{"type":"struct","fields":[{"type":"int32","field":"id"}]},"payload":{"id":7}}"#,
//! ))?;
//! assert_eq!(data.field("id")?.as_i64()?, 7);
//!
//! let plain = JsonConverter::new(&Params::new().with("schemas.enable", "false"))?;
//! let mut bytes = Vec::new();
//! let _ = plain.encode_sync(&data, &mut bytes)?;
//! assert_eq!(bytes, br#"{"id":7}"#);
//! # Ok::<(), converter_core::Error>(())
//! ```

mod config;
mod converter;
mod decode;
mod encode;
mod envelope;
mod flink;
mod label;
mod plain_union;
mod plan;
mod reader;
mod rules;
mod schema;
mod settings;
mod shared_text;

use converter_core::Plugin;

pub use config::{DecimalFormat, JsonConfig};
pub use converter::JsonConverter;
pub use schema::{parse_schema, print_schema};

/// What only the `kconv` crates share. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::converter::nulls_of;
    pub use crate::decode::{Decoder, repeated_member};
    pub use crate::encode::{Encoder, Written};
    pub use crate::plan::{Compiler, Extension, JsonPlan, Slot, Special, weight};
    pub use crate::reader::{Number, Reader, Token};
    pub use crate::rules::{Dialect, Nulls, Rules};
    pub use crate::schema::{append as append_schema, original_type_info, parse as parse_schema};
    pub use crate::settings::{DECIMAL_FORMAT, LENIENT, PLACEHOLDER, REPLACE_NULL};
}

/// This crate's plugins, under their Java class names.
pub fn plugins() -> Vec<Plugin> {
    vec![Plugin::sync_converter(
        JsonConverter::CLASS,
        &settings::table(),
        JsonConverter::new,
    )]
}

//! Kafka Connect's data model, its settings, and the traits of converters and transforms.
//!
//! Applications usually depend on `kconv`, which re-exports all of this. Depend on this crate alone
//! to write a converter or a transform: it needs no network and no runtime.
//!
//! - Data: [`Schema`], [`Value`], and [`Data`], which pairs them. [`DataRef`] reads by name.
//! - Your own types: [`Data::deserialize`] and [`Data::serialize`], with the schema that
//!   [`ConnectSchema`] gives.
//! - Topics hold [`Message`]s, which a [`Converter`] turns into [`Record`]s, which a [`Transform`] changes.
//! - Settings: [`Params`] as users wrote them, [`Setting`] to declare one, [`Settings`] to read them.
//! - A [`Plugin`] puts a converter or a transform under a Java class name.
//!
//! The modules hold what our own converters and transforms are built with. Most plugins need only
//! [`cache`], for the work that is done once for each schema, and [`text`], for error messages.
//!
//! ```
//! use converter_core::{Data, SchemaBuilder};
//!
//! let schema = SchemaBuilder::structure()
//!     .name("shop.Customer")
//!     .field("id", SchemaBuilder::int64())
//!     .field("email", SchemaBuilder::string().optional())
//!     .build()?;
//! let customer = Data::builder(&schema).set("id", 17_i64)?.build()?;
//!
//! assert_eq!(customer.field("id")?.as_i64()?, 17);
//! assert!(customer.field("email")?.is_null());
//! # Ok::<(), converter_core::Error>(())
//! ```

pub mod additional_properties;
pub mod borrowed;
pub mod buffer;
pub mod cache;
mod converter;
mod converter_names;
mod converters;
mod data;
pub mod data_transfer;
#[doc(hidden)]
pub mod derived;
mod error;
#[doc(hidden)]
pub mod idiomatic;
pub mod infer;
pub mod java_text;
pub mod json_text;
mod limits;
mod loss;
mod message;
pub mod one_of;
mod params;
mod plugin;
mod printable;
pub mod retry;
mod schema;
pub mod schema_parameters;
mod setting;
mod settings;
pub mod text;
pub mod time;
mod transform;
mod typed;
mod typed_settings;
mod value;
pub mod variant;

/// Implement [`Converter`] under this attribute.
pub use async_trait::async_trait;

pub use converter::{
    BorrowingConverter, Converter, DecodeContext, EncodeContext, Encoded, SyncConverter,
};
pub use converters::{
    BooleanConverter, ByteArrayConverter, DoubleConverter, FloatConverter, IntegerConverter,
    LongConverter, ReadableConverter, ShortConverter, SimpleHeaderConverter, StringConverter,
};
pub use data::{Data, DataRef, StructBuilder};
#[doc(inline)]
pub use derived::{ConnectSchema, Describer, Description};
pub use error::{Error, ErrorKind, Result, Stage};
pub use limits::Limits;
pub use loss::Loss;
pub use message::{Header, Message, Record, Side, check_topic_name};
pub use params::{Origin, Params, Providers};
pub use plugin::{Plugin, Role};
pub use schema::{
    Field, Kind, LogicalType, Schema, SchemaBuilder, SchemaGraph, SchemaId, SchemaPart, SchemaRef,
    TimeUnit, Type,
};
pub use setting::{Setting, SettingKind, Support};
pub use settings::Settings;
pub use transform::{AsyncTransform, Predicate, Transform};
pub use typed::MaybeUnchanged;
#[doc(hidden)]
pub use value::in_place;
pub use value::{Binary, Decimal, Map, Text, Value, float};

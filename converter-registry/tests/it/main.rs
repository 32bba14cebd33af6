#![allow(clippy::unwrap_used, clippy::panic, missing_docs)]

mod auth;
mod caching;
mod contract;
mod dry_run;
mod failures;
mod folder;
mod oauth;
mod reading;
mod requests;
mod secrets;
#[cfg(feature = "schema_registry_converter-6")]
mod sr_settings;
mod support;
mod tls;
mod wire;
mod writing;

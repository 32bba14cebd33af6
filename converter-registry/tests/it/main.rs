#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, missing_docs)]

mod admin;
mod apicurio;
mod auth;
mod caching;
mod config;
mod contract;
mod dry_run;
mod failures;
mod folder;
#[cfg(feature = "glue")]
mod glue;
mod oauth;
mod reading;
mod requests;
mod sasl;
mod secrets;
#[cfg(feature = "schema_registry_converter-6")]
mod sr_settings;
mod support;
mod tls;
mod transfer;
mod wire;
mod wire_formats;
mod writing;

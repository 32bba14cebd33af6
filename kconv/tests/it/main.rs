//! Tests of the pipeline and of the plugins that it is built from.
#![allow(clippy::unwrap_used, clippy::panic)]

mod blocking;
mod codec;
mod components;
mod config;
mod damage;
mod error_handler;
mod formats;
mod framing;
mod kept_bodies;
mod pipeline;
mod plugins;
mod transfer;
mod written;

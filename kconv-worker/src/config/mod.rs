//! The settings of a worker and of its connectors, and what a connector may touch.

pub(crate) mod access;
mod aws_access;
mod catalog;
#[cfg(feature = "kafka")]
pub(crate) mod clients;
pub(crate) mod definition;
#[cfg(feature = "kafka")]
pub(crate) mod distributed;
pub(crate) mod env_file;
pub(crate) mod environment;
mod exactly_once;
#[cfg(feature = "kafka")]
mod login_access;
#[cfg(feature = "kafka")]
pub(crate) mod offsets_topic;
mod services;
pub(crate) mod settings;
pub(crate) mod topics;
mod worker;

pub use self::catalog::Worker;
pub(crate) use self::worker::WorkerConfig;

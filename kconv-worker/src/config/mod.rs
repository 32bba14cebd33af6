//! The settings of a worker and of its connectors, and what a connector may touch.

pub(crate) mod access;
#[cfg(feature = "kafka")]
pub(crate) mod clients;
#[cfg(feature = "kafka")]
pub(crate) mod distributed;
mod services;
pub(crate) mod settings;
pub(crate) mod topics;
mod worker;

pub(crate) use self::worker::WorkerConfig;

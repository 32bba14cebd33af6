//! Running connectors and tasks.
//!
//! The [`Supervisor`] gives each a thread, and steers it through a `Control`. A
//! task's thread runs the loop in `source.rs`, `transactional_source.rs` or
//! `sink.rs`.

mod activity;
mod clients;
mod connector;
mod dead_letters;
mod failed_sinks;
mod job;
mod meters;
mod metrics;
mod open_files;
mod restarts;
mod sink;
mod source;
mod subscription;
mod supervisor;
mod transactional_source;

use crate::control;

pub(crate) use connector::ConnectorCalls;
pub(crate) use control::State;
pub(crate) use failed_sinks::follow_failed_sinks;
pub(crate) use job::Ownership;
pub(crate) use metrics::Metrics;
pub(crate) use supervisor::{Host, Supervisor};

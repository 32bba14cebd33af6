//! Running connectors and tasks.

mod activity;
mod bad_records;
mod dead_letters;
mod job;
mod memory;
mod metrics;
mod open_files;
mod progress;
mod sink;
mod source;
mod source_errors;
mod subscription;
mod supervisor;
mod unit;

pub(crate) use activity::Counters;
pub(crate) use metrics::Metrics;
pub(crate) use supervisor::{Host, Supervisor};
pub(crate) use unit::State;

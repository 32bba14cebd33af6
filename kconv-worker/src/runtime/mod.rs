//! Running connectors and tasks.

mod activity;
mod bad_records;
mod job;
mod progress;
mod sink;
mod source;
mod subscription;
mod supervisor;
mod unit;

pub(crate) use activity::Counters;
pub(crate) use supervisor::{Supervisor, TaskId};
pub(crate) use unit::State;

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

pub(crate) use activity::{Counters, TopicUse};
pub(crate) use supervisor::{Host, Supervisor, TaskId};
pub(crate) use unit::State;

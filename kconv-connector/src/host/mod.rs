//! What the worker and the test bench share, so that both treat a task alike.
//! Nothing here is covered by the compatibility promise.
//!
//! A [`SourceDriver`] or a [`SinkDriver`] makes the calls to one task, and knows
//! which of its offsets are safe. Its owner says when to take each step, and
//! stands for Kafka through the traits here.

// Each task has a thread of its own, so these futures need not be `Send`.
#![allow(async_fn_in_trait, missing_debug_implementations)]

mod bad_records;
mod memory;
mod progress;
mod raw;
mod sink;
mod source;
mod transactions;

use std::time::Duration;

use kconv::{Error, Message, Result};

pub use self::memory::size_of_message;
pub use self::progress::Counts;
pub use self::sink::SinkDriver;
pub use self::source::{SourceDriver, poll};
pub use self::transactions::{Boundary, TransactionHost, Transactions};
pub use crate::context::Services;
pub use crate::metrics::{Counters, OwnMetric, Series};
pub use crate::plugin::{Connector, Kind};
pub use crate::reasons::{Reason, Reasons};
pub use crate::settings::{
    BOUNDARY, BOUNDARY_INTERVAL, DEAD_LETTER_HEADERS, DEAD_LETTER_TOPIC, EXACTLY_ONCE, MAX_TASKS,
    NAME, TOPICS, TOPICS_REGEX,
};
pub use crate::task_context::TaskHandle;
pub use crate::topics::about;

/// The pause after an empty poll, for tasks that do not wait for records themselves.
pub const POLL_PAUSE: Duration = Duration::from_millis(10);

/// What a task of either kind runs on.
pub trait TaskHost {
    /// Such as ``task 0 of `orders` ``.
    fn label(&self) -> &str;

    /// Calls again for as long as the error is an outage.
    async fn retry<T>(&self, call: impl AsyncFnMut() -> Result<T>) -> Result<T>;

    /// Queues a message for the dead-letter topic. It is called only if the
    /// settings name one.
    async fn send_dead_letter(&self, letter: Message<'_>) -> Result<()>;

    /// Waits until Kafka has acknowledged all dead letters.
    async fn flush_dead_letters(&self) -> Result<()>;
}

/// A source's producer. Messages are numbered from 0 as they are queued.
pub trait SourceHost: TaskHost {
    /// Is called before the first message of a run for one topic.
    async fn prepare_topic(&self, topic: &str) -> Result<()>;

    /// Queues a message. Only a data error is the message's fault.
    async fn send(&self, message: &Message<'_>) -> Result<()>;

    /// Waits until Kafka has acknowledged or refused all that was sent.
    async fn flush(&self) -> Result<()>;

    fn sent(&self) -> Counts;

    /// How many of the first are acknowledged or passed, with no gap.
    fn acknowledged(&self) -> Counts;

    /// The number and the data error of each message that the broker has
    /// refused since the last call.
    fn take_refusals(&self) -> Vec<(usize, Error)>;

    /// Lets the count go past a refused message that has been dealt with.
    fn pass(&self, number: usize);

    /// Starts keeping what `take_deliveries` gives.
    fn record_deliveries(&self);

    /// The number, partition and offset of each message that Kafka has
    /// acknowledged since the last call.
    fn take_deliveries(&self) -> Vec<(usize, i32, Option<i64>)>;
}

/// A sink's consumer.
pub trait SinkHost: TaskHost {
    /// A message as the consumer holds it.
    type Consumed;

    /// All of a message that can be read, and a data error unless that is the whole.
    fn read(consumed: &Self::Consumed) -> (Message<'_>, Result<()>);

    fn note_topic(&self, topic: &str);

    /// `None` if the order to stop comes first.
    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T>;
}

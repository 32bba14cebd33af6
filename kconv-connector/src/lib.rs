//! The traits of Kafka Connect's connectors and tasks, and a [test bench](mod@bench)
//! for them. This crate has no Kafka client and builds no C code.
//!
//! You write your own end: a [`SourceConnector`] and its [`SourceTask`], or a
//! [`SinkConnector`] and its [`SinkTask`]. A [`ConnectorPlugin`] gives it a
//! class name and declares its settings. The worker in `kconv-worker` brings
//! the converters, transforms, offsets and dead letters. Delivery is at least
//! once, or [exactly once](SourceConnector::supports_exactly_once) where the
//! worker uses Kafka's transactions.
//!
//! ```
//! use kconv::{Data, Params, Record, Result, async_trait};
//! use kconv_connector::bench::Bench;
//! use kconv_connector::{
//!     ConnectorPlugin, Position, SourceConnector, SourceRecord, SourceTask, TaskContext,
//! };
//!
//! struct Numbers;
//!
//! struct NumbersTask {
//!     last: i64,
//! }
//!
//! #[async_trait]
//! impl SourceConnector for Numbers {
//!     async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
//!         let stored = cx.offsets().get(&Position::new());
//!         let last = stored.and_then(|offset| offset.integer("last")).unwrap_or(0);
//!         Ok(Box::new(NumbersTask { last }))
//!     }
//! }
//!
//! #[async_trait]
//! impl SourceTask for NumbersTask {
//!     async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
//!         self.last += 1;
//!         let record = Record::new("numbers").with_value(Data::schemaless(self.last));
//!         let offset = Position::new().with_integer("last", self.last);
//!         Ok(vec![SourceRecord::new(record).at(&Position::new(), offset)])
//!     }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<()> {
//! let plugin = ConnectorPlugin::source("com.example.Numbers", &[], |_| Ok(Numbers));
//! let bench = Bench::new(&plugin, &Params::new())?;
//!
//! let mut task = bench.start_source(0).await?;
//! task.poll().await?;
//! task.commit().await?;
//! task.poll().await?;
//! // A crash: the second offset was not stored, so its record comes again.
//! drop(task);
//! bench.start_source(0).await?.poll().await?;
//! assert_eq!(bench.values("numbers"), ["1", "2", "2"]);
//! # Ok(())
//! # }
//! ```
//!
//! # Errors
//!
//! Each task has a thread of its own, inside a Tokio runtime. When a connector
//! or a task fails with [`ErrorKind::Unavailable`](kconv::ErrorKind::Unavailable),
//! the same call is made again after a pause, for as long as it takes. Any other
//! error ends it. A bad record is not such an error: mark it with
//! [`SourceRecord::rejected`] or [`SinkBatch::reject`].
//!
//! # Which call does what
//!
//! | to | use |
//! | --- | --- |
//! | check settings, with no connection or against the live system | [`SourceConnector::check`], [`SourceConnector::validate`] |
//! | read offsets or create topics while planning | [`SourceConnector::plan_with`], [`ConnectorContext`] |
//! | check or refuse altered offsets | [`SourceConnector::alter_offsets`], [`SinkConnector::alter_offsets`] |
//! | keep a connection alive while the task is paused or Kafka is down | [`TaskContext::spawn`] |
//! | hear that offsets are stored | [`SourceTask::committed`], [`TaskContext::stored_offsets`] |
//! | move an offset with no record | [`SourceRecord::offset_only`] |
//! | mark the end of a transaction | [`SourceRecord::ending_transaction`] |
//! | say that the source has ended | [`SourceTask::is_finished`] |
//! | deliver each record exactly once | [`SourceConnector::supports_exactly_once`], [`SinkTask::is_transactional`] |
//! | send bytes past the converters | [`SourceTask::poll_into`], [`SourceBatch::push_message`] |
//! | hear where Kafka has put each record | [`SourceTask::delivered`] |
//! | hear of a rebalance, and choose where to read | [`SinkTask::assigned`], [`SinkTask::revoked`], [`TaskContext::seek`] |
//! | commit on a schedule of your own | [`SinkTask::pre_commit`], [`SinkTask::idle`], [`TaskContext::request_commit`] |
//! | know a record's topic, partition and offset before the transforms | [`SinkBatch::origin`] |
//! | keep records without copying them | [`SinkTask::put_owned`] |
//! | report metrics | [`TaskContext::counter`], [`TaskContext::gauge`] |

pub mod bench;
mod connector;
mod context;
#[doc(hidden)]
pub mod host;
mod metrics;
mod plugin;
mod position;
mod reasons;
mod settings;
mod sink;
mod source;
mod task_context;
mod topics;

pub use connector::{SinkConnector, SourceConnector};
pub use context::{AwsUse, ClientRole, ConnectorContext};
pub use metrics::{Counter, Gauge};
pub use plugin::ConnectorPlugin;
pub use position::Position;
pub use settings::inherit_converters;
pub use sink::{RecordOrigin, Rejecter, SinkBatch, SinkCommit, SinkOffsets, SinkTask};
pub use source::{Delivery, SourceBatch, SourceOffsets, SourceRecord, SourceTask};
pub use task_context::{StoredOffsets, TaskContext};
pub use topics::{NewTopic, TopicPartition, TopicSelection, check_topic_setting};

/// Locks a mutex whose value is whole even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

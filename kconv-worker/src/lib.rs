//! Runs source and sink tasks on Kafka, as Kafka Connect does.
//!
//! You write your own end: a [`SourceConnector`] and its [`SourceTask`], or a [`SinkConnector`] and
//! its [`SinkTask`]. The [`Worker`] brings the converters, transforms, offsets and dead letters, from
//! the settings that you would give to Java. Delivery is at least once, or exactly once with
//! `exactly.once.source.support=enabled`.
//!
//! The traits are those of [`kconv_connector`], which also has a test bench. A crate that only
//! holds connectors needs no more than that.
//!
//! ```
//! use kconv::{Params, Result, async_trait};
//! use kconv_worker::{ConnectorPlugin, SinkBatch, SinkConnector, SinkTask, TaskContext, Worker};
//!
//! struct Print;
//!
//! #[async_trait]
//! impl SinkConnector for Print {
//!     async fn start(&self, _: &TaskContext) -> Result<Box<dyn SinkTask>> {
//!         Ok(Box::new(Print))
//!     }
//! }
//!
//! #[async_trait]
//! impl SinkTask for Print {
//!     async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
//!         batch.records().iter().for_each(|record| println!("{:?}", record.value));
//!         Ok(())
//!     }
//!
//!     async fn flush(&mut self) -> Result<()> {
//!         Ok(std::io::Write::flush(&mut std::io::stdout())?)
//!     }
//! }
//!
//! let worker = Worker::new().with_connector(ConnectorPlugin::sink("com.example.Print", &[], |_| Ok(Print)));
//! worker.check(&Params::parse("name=out\n connector.class=Print\n topics=orders", "out.properties")?)?;
//! // With the feature `kafka`: worker.run_files(std::env::args_os().skip(1))?;
//! # Ok::<(), kconv::Error>(())
//! ```
//!
//! Each task has a thread of its own, inside a Tokio runtime. When a connector or a task fails with
//! [`ErrorKind::Unavailable`](kconv::ErrorKind::Unavailable), the same call is made again after a
//! pause, for as long as it takes; any other error ends it.
//!
//! # Features
//!
//! | feature | adds |
//! | --- | --- |
//! | none | the traits, checking settings, and a [`Capture`], which runs a source without Kafka |
//! | `kafka` | running a [`Worker`]; it builds librdkafka and OpenSSL with a C toolchain |
//! | `rdkafka-0_40` | conversions for programs that have an `rdkafka` client of their own |

// Without a client no worker runs, so most of what the settings say is checked and then not used.
#![cfg_attr(not(feature = "kafka"), allow(dead_code))]

mod capture;
mod check;
#[cfg(feature = "kafka")]
mod cluster;
mod config;
mod control;
#[cfg(feature = "kafka")]
mod dedicated;
mod logging;
#[cfg(feature = "kafka")]
mod rest;
#[cfg(feature = "kafka")]
mod run;
#[cfg(feature = "kafka")]
mod setup;
mod signals;
mod storage;
#[cfg(feature = "kafka")]
mod takeover;
#[cfg(feature = "kafka")]
mod task;

pub use capture::{Capture, CaptureOutput};
pub use config::Worker;
#[doc(inline)]
pub use kconv_connector::{
    ClientRole, ConnectorContext, ConnectorPlugin, Counter, Delivery, Gauge, NewTopic, Position,
    RecordOrigin, Rejecter, SinkBatch, SinkCommit, SinkConnector, SinkOffsets, SinkTask,
    SourceBatch, SourceConnector, SourceOffsets, SourceRecord, SourceTask, StoredOffsets,
    TaskContext, TopicPartition, TopicSelection,
};
pub use logging::LogLayer;

/// Between the messages of `rdkafka` 0.40 and those of a [`Pipeline`](kconv::Pipeline).
///
/// Keys and values are borrowed both ways. The examples `rdkafka_consumer` and `rdkafka_producer`
/// are whole programs.
#[cfg(feature = "rdkafka-0_40")]
pub mod rdkafka_0_40 {
    pub use kconv_kafka::rdkafka_0_40::{base_record, future_record, message};
}

/// What only the `kconv` crates share. Nothing here is covered by the compatibility promise.
#[doc(hidden)]
pub mod internal {
    pub use crate::config::env_file::load_settings;
    pub use crate::config::environment::{environment_settings, required_environment_settings};
    pub use crate::config::settings::TABLES;
    #[cfg(feature = "kafka")]
    pub use crate::dedicated::Dedicated;
    #[cfg(feature = "kafka")]
    pub use crate::rest::probe;
    #[cfg(feature = "kafka")]
    pub use crate::setup::Setup;
    #[cfg(feature = "kafka")]
    pub use crate::takeover::{RunningCluster, RunningConnector, Takeover};
}

/// Of the worker, and so of every plugin that was built into it.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Locks a mutex whose value is whole even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}

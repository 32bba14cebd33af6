//! MirrorMaker 2's connectors for Kafka Connect, with no JVM.
//!
//! They have Java's class names, settings, offsets and internal topics, so
//! either side takes over from the other.
//!
//! | connector | job |
//! | --- | --- |
//! | [`source`] | copies topics, with their partitions, settings and ACLs |
//! | [`checkpoint`] | translates the offsets of consumer groups |
//! | [`heartbeat`] | writes the time, which shows that a flow is alive |
//!
//! Give them to a worker of `kconv-worker` that runs on the target cluster.
//! [`Flow`] reads the `mm2.properties` of a dedicated MirrorMaker.
//!
//! ```
//! # #[cfg(feature = "kafka")] {
//! use kconv::Params;
//! use kconv_connector::bench::Bench;
//!
//! let settings = Params::new()
//!     .with("source.cluster.alias", "A")
//!     .with("source.cluster.bootstrap.servers", "a.example:9092")
//!     .with("target.cluster.alias", "B")
//!     .with("target.cluster.bootstrap.servers", "b.example:9092");
//! assert!(Bench::new(&kconv_mirror::source(), &settings).is_ok());
//!
//! let settings = settings.with("topics", "orders(");
//! let error = Bench::new(&kconv_mirror::source(), &settings).unwrap_err();
//! assert_eq!(error.setting(), Some("topics"));
//! # }
//! ```
//!
//! All of it needs the feature `kafka`, which builds librdkafka and OpenSSL with
//! a C toolchain.
#![cfg(feature = "kafka")]

mod checkpoint;
mod clusters;
mod config;
mod dedicated;
mod heartbeat;
mod records;
mod source;
mod translation;

use kconv_connector::ConnectorPlugin;

use crate::config::settings;
// Only for `kconv mirror`, and not covered by the compatibility promise.
#[doc(hidden)]
pub use crate::dedicated::Flow;

/// `org.apache.kafka.connect.mirror.MirrorSourceConnector`.
pub fn source() -> ConnectorPlugin {
    let class = "org.apache.kafka.connect.mirror.MirrorSourceConnector";
    ConnectorPlugin::source(class, &settings::of_source(), source::Source::new)
}

/// `org.apache.kafka.connect.mirror.MirrorCheckpointConnector`.
pub fn checkpoint() -> ConnectorPlugin {
    let class = "org.apache.kafka.connect.mirror.MirrorCheckpointConnector";
    let table = settings::of_checkpoints();
    ConnectorPlugin::source(class, &table, checkpoint::Checkpoints::new)
}

/// `org.apache.kafka.connect.mirror.MirrorHeartbeatConnector`.
pub fn heartbeat() -> ConnectorPlugin {
    let class = "org.apache.kafka.connect.mirror.MirrorHeartbeatConnector";
    let table = settings::of_heartbeats();
    ConnectorPlugin::source(class, &table, heartbeat::Heartbeats::new)
}

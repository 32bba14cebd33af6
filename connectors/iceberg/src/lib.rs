//! Apache Iceberg's sink connector for Kafka Connect, with upserts and no JVM.
//!
//! It takes the settings of Java's `IcebergSinkConnector`, writes Parquet files
//! to a folder or to S3, and commits them through a REST catalog or the `hadoop`
//! catalog. Each record is written exactly once, with no coordinator and no
//! control topic. `docs/reference/iceberg.md` is the manual.
//!
//! ```
//! use kconv::{Message, Params};
//! use kconv_connector::{TopicPartition, bench::Bench};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let warehouse = tempfile::tempdir()?;
//! let settings = Params::new()
//!     .with("topics", "orders")
//!     .with("iceberg.catalog.type", "hadoop")
//!     .with("iceberg.catalog.warehouse", warehouse.path().to_string_lossy())
//!     .with("iceberg.tables", "shop.{topic}")
//!     .with("iceberg.tables.auto-create-enabled", "true");
//! let bench = Bench::new(&kconv_iceberg::sink(), &settings)?;
//! bench.produce(&Message::new("orders").with_value(br#"{"id": 1}"#));
//!
//! let mut task = bench.start_sink(0).await?;
//! task.assign(&[TopicPartition::new("orders", 0)]).await?;
//! task.consume().await?;
//! task.stop().await?;
//! assert!(warehouse.path().join("shop/orders/metadata/v2.metadata.json").exists());
//! # Ok(())
//! # }
//! ```
//!
//! A worker needs the feature `kafka`. Only with it does a task ask the broker
//! whether Java's sink has left files uncommitted, and whether a topic was made
//! anew.

mod catalog;
mod commit;
mod connector;
mod debezium_transform;
mod errors;
mod files;
mod http;
mod schema;
mod settings;
mod storage;
mod table;
mod takeover;
mod task;

pub use connector::{sink, tabular_sink};
pub use debezium_transform::transforms;

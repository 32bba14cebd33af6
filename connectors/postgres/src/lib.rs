//! Debezium's PostgreSQL connector for Kafka Connect, with no JVM.
//!
//! - [`plugin`] is the connector, for a worker or a test bench. It takes Debezium's settings, and
//!   gives its topics, keys, values, headers and offsets.
//! - [`ChangeStream`] gives the same snapshot and changes as typed rows, with no worker and no Kafka.
//!
//! Its settings are checked with no connection:
//!
//! ```
//! use kconv::Params;
//! use kconv_connector::bench::Bench;
//!
//! let settings = Params::new()
//!     .with("database.hostname", "localhost")
//!     .with("database.user", "postgres")
//!     .with("database.dbname", "shop");
//! let error = Bench::new(&kconv_postgres::plugin(), &settings).unwrap_err();
//! assert_eq!(error.setting(), Some("topic.prefix"));
//! ```
//!
//! This follows a database, and so needs one:
//!
//! ```no_run
//! use kconv::Params;
//! use kconv_postgres::{ChangeStream, Event, Position};
//!
//! # fn stored_offset() -> Option<Position> { None }
//! # fn store(_: &Position) {}
//! # async fn follow() -> kconv::Result<()> {
//! let settings = Params::new()
//!     .with("database.hostname", "localhost")
//!     .with("database.user", "postgres")
//!     .with("database.dbname", "shop")
//!     .with("topic.prefix", "shop");
//!
//! let mut changes = ChangeStream::connect(&settings, stored_offset().as_ref()).await?;
//! while let Some(batch) = changes.next_batch().await? {
//!     for event in batch.events() {
//!         match event? {
//!             Event::Change(change) => println!("{}: {:?}", change.table.name(), change.after),
//!             Event::Checkpoint(offset) => {
//!                 store(&offset);
//!                 changes.confirm(&offset)?;
//!             }
//!             _ => {}
//!         }
//!     }
//! }
//! changes.close().await
//! # }
//! ```

// Each module uses only those in the groups before its own.
mod protocol;
mod settings;

mod events;
mod wire;

mod catalogue;
mod context;

mod checks;
mod incremental;
mod snapshot;

mod stream;

mod changes;

mod task;

pub use changes::ChangeStream;
pub use events::{Batch, Event, LogicalMessage, Transaction};
use kconv_connector::ConnectorPlugin;
pub use kconv_connector::Position;

/// The connector's class name, which is Debezium's.
pub const CLASS: &str = "io.debezium.connector.postgresql.PostgresConnector";

/// The connector, under [`CLASS`].
///
/// ```
/// use kconv::Params;
/// use kconv_connector::bench::Bench;
///
/// let error = Bench::new(&kconv_postgres::plugin(), &Params::new()).unwrap_err();
/// assert_eq!(error.setting(), Some("database.hostname"));
/// ```
pub fn plugin() -> ConnectorPlugin {
    ConnectorPlugin::source(CLASS, &settings::table::all(), task::PostgresConnector::new)
}

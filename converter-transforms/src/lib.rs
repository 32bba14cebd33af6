//! Kafka's and Debezium's transforms and predicates, under Java's class names and settings.
//!
//! `kconv` builds a chain of them from a connector's `transforms=`. To use one alone, find its
//! [`Plugin`] and give it its settings without their prefix:
//!
//! ```
//! use converter_core::{Params, Record};
//!
//! let plugins = converter_transforms::plugins();
//! let class = "org.apache.kafka.connect.transforms.RegexRouter";
//! let plugin = plugins.iter().find(|plugin| plugin.class() == class).unwrap();
//! let params = Params::from_iter([("regex", r"pg\.public\.(.*)"), ("replacement", "$1")]);
//! let router = plugin.build_transform(&params)?;
//!
//! assert_eq!(router.apply(Record::new("pg.public.orders"))?, Some(Record::new("orders")));
//! # Ok::<(), converter_core::Error>(())
//! ```

mod debezium;
mod editor;
mod exact;
mod instant;
mod java;
mod kafka;
mod operand;
mod plugin;
mod reshape;
mod router;
mod settings;

use converter_core::Plugin;
pub use converter_regex::JavaRegex;

/// The schemas, topics or shapes that one transform keeps its work for.
const CACHE_CAPACITY: usize = 4096;

/// Every transform and predicate, under its Java class name.
///
/// One that works on either side is there twice, as `…$Key` and as `…$Value`.
pub fn plugins() -> Vec<Plugin> {
    [kafka::plugins(), debezium::plugins()].concat()
}

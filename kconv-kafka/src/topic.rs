//! Topics' names, and how a topic is created.

use kconv::text::Quoted;
use kconv::{Error, Params, Result};

/// A topic's name, and the number of one of its partitions.
pub type TopicPartition = (String, i32);

/// How a topic is created.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TopicConfig {
    /// How many partitions it has; -1 is the broker's default.
    pub partitions: i32,
    /// Its replication factor; -1 is the broker's default.
    pub replicas: i32,
    /// Its settings, such as `cleanup.policy`.
    pub settings: Params,
}

impl TopicConfig {
    /// A topic with the broker's default settings.
    pub fn new(partitions: i32, replicas: i32) -> Self {
        Self {
            partitions,
            replicas,
            settings: Params::new(),
        }
    }

    /// Sets the topic's settings.
    #[must_use]
    pub fn with_settings(self, settings: Params) -> Self {
        Self { settings, ..self }
    }
}

/// Checks that Kafka allows a topic's name.
///
/// ```
/// assert!(kconv_kafka::check_topic_name("shop.orders").is_ok());
/// assert!(kconv_kafka::check_topic_name("shop/orders").is_err());
/// ```
///
/// # Errors
///
/// A data error that says what a name may hold.
pub fn check_topic_name(topic: &str) -> Result<()> {
    const LONGEST: usize = 249;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
    if topic.len() <= LONGEST && topic.bytes().all(is_allowed) && !matches!(topic, "" | "." | "..")
    {
        return Ok(());
    }
    Err(Error::data(format!(
        "{} is no topic's name, which is 1 to {LONGEST} of `a-z`, `A-Z`, `0-9`, `.`, `_` and `-`",
        Quoted(topic)
    )))
}

//! Topics' names, and how a topic is created.

use kconv::Params;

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

//! What a consumer group has committed.

use std::collections::BTreeMap;

use crate::TopicPartition;

/// A group's offset in each partition in which it has one.
pub type CommittedOffsets = BTreeMap<TopicPartition, CommittedOffset>;

/// A group's offset in one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommittedOffset {
    /// The next offset that the group would read.
    pub offset: i64,
    /// The text that its consumer has committed with it.
    pub metadata: String,
}

impl CommittedOffset {
    /// An offset with its metadata, which may be empty.
    pub fn new(offset: i64, metadata: impl Into<String>) -> Self {
        Self {
            offset,
            metadata: metadata.into(),
        }
    }
}

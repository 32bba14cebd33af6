//! Keeping away from the topics in which the workers keep their own state.

use kconv::Result;

use crate::clusters::Clusters;
use crate::config::{Cluster, HeldBack, Policy};

/// A copy of one would show every connector's secrets, and a copy into one would change its
/// partitions, settings and ACLs.
pub(super) struct StorageTopics {
    on_source: Vec<String>,
    on_target: Vec<String>,
}

impl StorageTopics {
    pub(super) async fn find(clusters: &Clusters) -> Result<Self> {
        Ok(Self {
            on_source: clusters.storage_topics(Cluster::Source).await?,
            on_target: clusters.storage_topics(Cluster::Target).await?,
        })
    }

    pub(super) fn holds_back(&self, policy: &Policy, topic: &str) -> Option<HeldBack> {
        let is_read = self.on_source.iter().any(|it| it == topic);
        (is_read || self.on_target.contains(&policy.remote(topic))).then_some(HeldBack::Storage)
    }
}

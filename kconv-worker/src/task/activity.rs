//! The topics that tasks have used.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{SystemTime, UNIX_EPOCH};

use tokio::sync::watch;

use crate::lock;
use crate::storage::TopicUse;

/// The topics that each connector has used on this worker. They outlast its tasks.
pub(crate) struct ActiveTopics {
    by_connector: Mutex<BTreeMap<String, BTreeMap<String, TopicUse>>>,
    changes: watch::Sender<()>,
}

impl ActiveTopics {
    pub(super) fn new(changes: watch::Sender<()>) -> Self {
        Self {
            by_connector: Mutex::default(),
            changes,
        }
    }

    pub(crate) fn of(&self, connector: &str) -> BTreeMap<String, TopicUse> {
        lock(&self.by_connector)
            .get(connector)
            .cloned()
            .unwrap_or_default()
    }

    pub(crate) fn reset(&self, connector: &str) {
        lock(&self.by_connector).remove(connector);
    }

    pub(super) fn note(&self, connector: &str, task: u32, topic: &str) {
        let mut all = lock(&self.by_connector);
        if all
            .get(connector)
            .is_none_or(|topics| !topics.contains_key(topic))
        {
            let discovered = SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap_or_default()
                .as_millis();
            all.entry(connector.to_owned())
                .or_default()
                .insert(topic.to_owned(), TopicUse { task, discovered });
            self.changes.send_replace(());
        }
    }
}

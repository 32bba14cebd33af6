//! What tasks have done: their counters, and the topics that they use.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use tokio::sync::watch;

use crate::lock;
use crate::storage::TopicUse;

/// One task's counts since it started.
#[derive(Debug, Default)]
pub(crate) struct Counters {
    /// Records that a source gave, or messages that a sink was sent.
    pub(crate) read: Counter,
    /// Messages queued for Kafka, or records that a sink took.
    pub(crate) written: Counter,
    /// Bad records that were tolerated.
    pub(crate) skipped: Counter,
    /// Those that Kafka has acknowledged.
    pub(crate) dead_letters: Counter,
    /// Times that offsets were stored or committed.
    pub(crate) commits: Counter,
    pub(crate) failed_commits: Counter,
}

#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicU64);

/// The topics that each connector has used on this worker. They outlast its tasks.
pub(crate) struct ActiveTopics {
    by_connector: Mutex<BTreeMap<String, BTreeMap<String, TopicUse>>>,
    changes: watch::Sender<()>,
}

impl Counter {
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub(super) fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Ordering::Relaxed);
    }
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

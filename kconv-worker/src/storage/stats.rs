//! A task's figures, as the REST API and the status topic show them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A sink that is behind counts as stuck once it has taken no record for this long.
const STUCK_MS: i64 = 10_000;

/// Times are in milliseconds since 1970, by the clock of the task's worker.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TaskStats {
    /// When these figures were taken.
    pub(crate) time: i64,
    /// When the counts started from 0.
    pub(crate) started: i64,
    pub(crate) last_record: Option<i64>,
    pub(crate) last_commit: Option<i64>,
    /// How old a source's latest record was when it was sent.
    pub(crate) delay_ms: Option<i64>,
    pub(crate) counts: BTreeMap<String, u64>,
    /// Of a sink's partitions.
    pub(crate) lag: Vec<PartitionLag>,
    pub(crate) outage: Option<Outage>,
    pub(crate) bad_records: Vec<BadRecords>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PartitionLag {
    pub(crate) topic: String,
    pub(crate) partition: i32,
    pub(crate) records: u64,
}

/// A call that the task is trying again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outage {
    pub(crate) since: i64,
    pub(crate) retries: u64,
    pub(crate) reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BadRecords {
    pub(crate) stage: String,
    pub(crate) reason: String,
    pub(crate) count: u64,
}

impl From<((String, i32), u64)> for PartitionLag {
    fn from(((topic, partition), records): ((String, i32), u64)) -> Self {
        Self {
            topic,
            partition,
            records,
        }
    }
}

impl TaskStats {
    pub(crate) fn total_lag(&self) -> u64 {
        let lags = self.lag.iter().map(|it| it.records);
        lags.fold(0, u64::saturating_add)
    }

    /// Since `time`, or since the task's start if it is `None`.
    pub(crate) fn millis_since(&self, time: Option<i64>) -> i64 {
        (self.time.saturating_sub(time.unwrap_or(self.started))).max(0)
    }

    /// Whether it is retrying, or is behind and takes no records.
    pub(crate) fn is_stuck(&self) -> bool {
        self.outage.is_some()
            || self.total_lag() > 0 && self.millis_since(self.last_record) >= STUCK_MS
    }
}

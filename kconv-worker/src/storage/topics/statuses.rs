//! The status topic: which workers live, how their tasks fare, and which topics those use.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use kconv::{Message, Result};
use kconv_kafka::internal::LogState;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Entry, Record, VERSION, json_record, parse_task, tombstone};
use crate::storage::stats::TaskStats;
use crate::storage::{Status, TaskId, TopicUse};

const CONNECTOR: &str = "status-connector-";
const TASK: &str = "status-task-";
const TOPIC: &str = "status-topic-";
const OF_CONNECTOR: &str = ":connector-";
const WORKER: &str = "kconv-worker-";
const STATS: &str = "kconv-stats-";
const STATS_REQUEST: &str = "kconv-request-stats";

#[derive(Default)]
pub(crate) struct Statuses {
    pub(crate) reports: BTreeMap<Subject, Report>,
    /// Each a connector and a topic.
    pub(crate) topics: BTreeSet<(String, String)>,
    /// By the id of their session, each with the time at which this worker last heard of it.
    pub(crate) workers: BTreeMap<String, (Heartbeat, Instant)>,
    pub(crate) stats: BTreeMap<TaskId, StatsReport>,
    /// When this worker last heard that someone is asking for them.
    pub(crate) stats_requested: Option<Instant>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Connector(String),
    Task(TaskId),
}

#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Report {
    #[serde(flatten)]
    pub(crate) status: Status,
    /// The offset of the config record that it is about, by which a stale report is told.
    pub(crate) generation: i64,
}

/// A task's figures, which count only beside a [`Report`] of the same worker and generation.
#[derive(Serialize, Deserialize)]
pub(crate) struct StatsReport {
    pub(crate) worker_id: String,
    pub(crate) generation: i64,
    pub(crate) stats: TaskStats,
}

/// A worker's heartbeat.
#[derive(Serialize, Deserialize)]
pub(crate) struct Heartbeat {
    pub(crate) worker_id: String,
    /// The offset of the last assignment that it has carried out: it runs no task beyond that one's.
    pub(crate) assignment: Option<i64>,
    /// After this long without another heartbeat, its tasks have stopped.
    pub(crate) expiry_ms: u64,
}

impl Statuses {
    /// Whether every worker has carried out the assignment at this offset.
    pub(crate) fn all_have_applied(&self, assigned_at: Option<i64>) -> bool {
        self.workers
            .values()
            .all(|(heartbeat, _)| heartbeat.assignment >= assigned_at)
    }

    /// The sessions that had expired at a time.
    pub(crate) fn expired(&self, at: Instant) -> Vec<String> {
        let expired = self.workers.iter().filter(|(_, (heartbeat, heard))| {
            at.saturating_duration_since(*heard) > Duration::from_millis(heartbeat.expiry_ms)
        });
        expired.map(|(session, _)| session.clone()).collect()
    }

    pub(crate) fn topics_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a String> {
        let from = self.topics.range((name.to_owned(), String::new())..);
        from.map_while(move |(connector, topic)| (connector == name).then_some(topic))
    }
}

impl LogState for Statuses {
    fn apply(&mut self, message: &Message<'_>) -> Result<()> {
        let entry = Entry::of(message);
        let key = entry.key();
        if let Some(name) = key.strip_prefix(CONNECTOR) {
            set(
                &mut self.reports,
                Subject::Connector(name.to_owned()),
                entry.value()?,
            );
        } else if let Some(id) = key.strip_prefix(TASK) {
            set(
                &mut self.reports,
                Subject::Task(parse_task(id)?),
                entry.value()?,
            );
        } else if let Some(session) = key.strip_prefix(WORKER) {
            // By this worker's clock, so that no two clocks need agree. A worker that has just
            // started therefore waits a whole expiry for one that is long dead.
            let heard = entry
                .own_value()?
                .map(|heartbeat| (heartbeat, Instant::now()));
            set(&mut self.workers, session.to_owned(), heard);
        } else if let Some(id) = key.strip_prefix(STATS) {
            // Nothing depends on figures, so those of a later release are only left out.
            let report = entry.own_value().unwrap_or_default();
            set(&mut self.stats, parse_task(id)?, report);
        } else if key == STATS_REQUEST {
            self.stats_requested = Some(Instant::now());
        } else if let Some((topic, name)) = key
            .strip_prefix(TOPIC)
            .and_then(|rest| rest.split_once(OF_CONNECTOR))
        {
            let pair = (name.to_owned(), topic.to_owned());
            match entry.value {
                Some(_) => self.topics.insert(pair),
                None => self.topics.remove(&pair),
            };
        }
        Ok(())
    }
}

fn set<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}

impl Report {
    /// `None` makes a tombstone.
    pub(crate) fn record(subject: &Subject, report: Option<&Self>) -> Record {
        let key = match subject {
            Subject::Connector(name) => format!("{CONNECTOR}{name}"),
            Subject::Task(TaskId { connector, task }) => format!("{TASK}{connector}-{task}"),
        };
        // In Java's reports `version` is that of the plugin, and not of the record's format.
        versioned(key, report, crate::VERSION)
    }
}

impl Heartbeat {
    /// `None` makes a tombstone.
    pub(crate) fn record(session: &str, heartbeat: Option<&Self>) -> Record {
        versioned(format!("{WORKER}{session}"), heartbeat, VERSION)
    }
}

impl StatsReport {
    /// `None` makes a tombstone.
    pub(crate) fn record(TaskId { connector, task }: &TaskId, report: Option<&Self>) -> Record {
        versioned(format!("{STATS}{connector}-{task}"), report, VERSION)
    }
}

/// Asks all workers to write their tasks' figures often.
pub(crate) fn stats_request() -> Record {
    json_record(STATS_REQUEST.to_owned(), &json!({"version": VERSION}))
}

/// Says that a connector has used a topic; `None` makes a tombstone.
pub(crate) fn topic_record(connector: &str, topic: &str, used: Option<TopicUse>) -> Record {
    let key = format!("{TOPIC}{topic}{OF_CONNECTOR}{connector}");
    let Some(TopicUse { task, discovered }) = used else {
        return tombstone(key);
    };
    let when = u64::try_from(discovered).unwrap_or(0);
    let value =
        json!({"name": topic, "connector": connector, "task": task, "discoverTimestamp": when});
    json_record(key, &json!({"topic": value}))
}

fn versioned(key: String, value: Option<impl Serialize>, version: impl Serialize) -> Record {
    let Some(mut value) = value.map(|value| json!(value)) else {
        return tombstone(key);
    };
    value["version"] = json!(version);
    json_record(key, &value)
}

impl Subject {
    pub(crate) fn connector(&self) -> &str {
        match self {
            Self::Connector(name)
            | Self::Task(TaskId {
                connector: name, ..
            }) => name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fixtures_figures_are_read_whole_and_a_later_releases_are_left_out() -> Result<()> {
        let fixture = include_str!("../../../tests/fixtures/status-topic-v1.tsv");
        let (key, mut statuses) = ("kconv-stats-src-0", Statuses::default());
        let line = fixture.lines().find_map(|it| it.strip_prefix(key));
        let value = line.unwrap_or_default().trim();
        let message = Message::new("statuses").with_key(key.as_bytes());

        statuses.apply(&message.clone().with_value(value.as_bytes()))?;
        let mut read = json!(statuses.stats[&parse_task("src-0")?]);
        read["version"] = json!(VERSION);
        assert_eq!(read.to_string(), value);

        let later = value.replace(r#""version":1"#, r#""version":2"#);
        statuses.apply(&message.with_value(later.as_bytes()))?;
        assert!(statuses.stats.is_empty());
        Ok(())
    }
}

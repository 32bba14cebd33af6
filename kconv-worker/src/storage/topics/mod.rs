//! The records of the three topics. They are Java's, but for the keys that start with `kconv-`,
//! which Java skips. Those carry a version.

mod configs;
mod offsets;
mod open;
mod statuses;
mod task_counts;

use crate::storage::TaskId;
use kconv::{Error, Message, Result};
pub(crate) use kconv_kafka::internal::LogRecord as Record;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::configs::{Configs, RestartRequests, StoredConnector, log_level_record};
pub(crate) use self::offsets::Offsets;
pub(crate) use self::open::{open, retry_outages};
pub(crate) use self::statuses::{
    Heartbeat, Report, StatsReport, Statuses, Subject, stats_request, topic_record,
};
pub(crate) use self::task_counts::Fencing;

const VERSION: u64 = 1;

/// A record that was read.
struct Entry<'a> {
    key: &'a [u8],
    value: Option<&'a [u8]>,
    offset: i64,
    timestamp: i64,
}

fn json_record(key: String, value: &Value) -> Record {
    Record::new(key, Some(value.to_string().into()))
}

fn tombstone(key: String) -> Record {
    Record::new(key, None)
}

impl<'a> Entry<'a> {
    fn of(message: &'a Message<'_>) -> Self {
        Self {
            key: message.key.as_deref().unwrap_or_default(),
            value: message.value.as_deref(),
            offset: message.offset.unwrap_or(0),
            timestamp: message.timestamp.unwrap_or(0),
        }
    }

    fn key(&self) -> &str {
        str::from_utf8(self.key).unwrap_or_default()
    }

    /// `None` for a tombstone. Serde's message is left out, since it may quote a secret.
    fn value<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.value
            .map_or(Ok(None), serde_json::from_slice)
            .map_err(|error| {
                Error::data(format!(
                    "its value is not as Connect writes it, at byte {}",
                    error.column()
                ))
            })
    }

    /// Skipping what a later release wrote could make two workers run one task.
    fn own_value<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        match self.value()? {
            Some(Versioned { version }) if version != VERSION => Err(Error::config(format!(
                "a record has the version {version}, and this worker knows only {VERSION}"
            ))
            .with_help("use the newer release that the other workers run")),
            _ => self.value(),
        }
    }
}

/// From `NAME-N`; a name may hold dashes and digits.
fn parse_task(text: &str) -> Result<TaskId> {
    let parsed = text
        .rsplit_once('-')
        .and_then(|(name, task)| Some((name, task.parse().ok()?)));
    let (name, task) = parsed.ok_or_else(|| Error::data("its key names no task"))?;
    Ok(TaskId {
        connector: name.to_owned(),
        task,
    })
}

//! The snapshots that signals have asked for, as an offset keeps them.

use std::collections::VecDeque;
use std::sync::Arc;

use kconv::{Error, Result};
use serde::{Deserialize, Serialize};

/// The tables that are still to be read.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Progress {
    /// The first is being read.
    pub(crate) incremental: VecDeque<Request>,
    /// These are read before the stream goes on.
    pub(crate) blocking: Vec<Request>,
    pub(crate) is_paused: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Request {
    /// `schema.table`.
    #[serde(alias = "incremental_snapshot_collections_id")]
    pub(crate) table: String,
    /// SQL: a condition, or for a blocking snapshot also a whole query.
    #[serde(alias = "incremental_snapshot_collections_additional_condition")]
    pub(crate) filter: Option<String>,
    #[serde(alias = "incremental_snapshot_collections_surrogate_key")]
    pub(crate) surrogate_key: Option<String>,
    /// The keys that are left, once the table has been begun.
    #[serde(skip_serializing_if = "is_secret")]
    pub(crate) range: Option<KeyRange>,
}

/// Keys are the server's text for each of `columns`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct KeyRange {
    pub(crate) columns: Vec<String>,
    pub(crate) after: Option<Vec<String>>,
    pub(crate) up_to: Vec<String>,
    /// Offsets can be read over REST, so such a range is not stored, and its table is begun afresh.
    #[serde(skip)]
    pub(crate) is_secret: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "version")]
enum Stored<T> {
    #[serde(rename = "1")]
    First(T),
}

impl Progress {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let Stored::First(progress) = serde_json::from_str(text).map_err(unreadable)?;
        Ok(progress)
    }

    /// Debezium keeps its keys as serialized Java objects, so its tables are begun afresh.
    pub(super) fn parse_javas(collections: &str) -> Result<Self> {
        Ok(Self {
            incremental: serde_json::from_str(collections).map_err(unreadable)?,
            ..Self::default()
        })
    }

    /// `None` if there is nothing to keep.
    pub(crate) fn text(&self) -> Option<Arc<str>> {
        if self.incremental.is_empty() && self.blocking.is_empty() {
            return None;
        }
        // Strings and lists cannot fail to be written.
        serde_json::to_string(&Stored::First(self))
            .ok()
            .map(Arc::from)
    }
}

fn is_secret(range: &Option<KeyRange>) -> bool {
    range.as_ref().is_some_and(|it| it.is_secret)
}

/// serde's own message may quote a key.
#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn unreadable(error: serde_json::Error) -> Error {
    Error::config(format!(
        "its incremental snapshot cannot be read at character {}",
        error.column()
    ))
}

//! Offsets, in the forms that Debezium writes and reads.

use std::sync::Arc;

use kconv::{Error, Result};
use kconv_connector::Position;

use super::Progress;
use crate::protocol::Lsn;

/// Our own member. Debezium passes over it.
const PROGRESS: &str = "kconv_signalled_snapshots";
const JAVA_PROGRESS: &str = "incremental_snapshot_collections";

/// A place from which to go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Offset {
    pub(crate) stage: Stage,
    /// The server is to send the transactions that commit from here on.
    pub(crate) lsn: Lsn,
    /// The furthest that the offset's writer may have confirmed. In ours it is `lsn`.
    pub(crate) greatest_lsn: Lsn,
    pub(crate) xid: Option<i64>,
    /// Microseconds since 1970.
    pub(crate) time: i64,
    /// A [`Progress`] as text, which is made once and not for each transaction.
    pub(crate) progress: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    InSnapshot,
    /// No commit has been received since.
    AfterSnapshot,
    /// `lsn` lies between two transactions.
    Streaming,
}

impl Offset {
    pub(crate) fn new(stage: Stage, lsn: Lsn) -> Self {
        Self {
            stage,
            lsn,
            greatest_lsn: lsn,
            xid: None,
            time: super::now(),
            progress: None,
        }
    }

    /// Reads one of Debezium's offsets, or of ours.
    pub(crate) fn read(stored: &Position) -> Result<Self> {
        let invalid = |problem: &str| {
            Error::config(format!(
                "the offset is not a PostgreSQL connector's: {problem}"
            ))
            .with_help("reset the connector's offsets")
        };
        let lsns = ["lsn_commit", "lsn_proc", "lsn"].map(|name| stored.integer(name));
        let mut lsns = lsns.into_iter().flatten().map(|it| Lsn(it.cast_unsigned()));
        let lsn = lsns
            .next()
            .ok_or_else(|| invalid("it has no whole number `lsn`"))?;
        let progress = match (stored.text(PROGRESS), stored.text(JAVA_PROGRESS)) {
            (Some(text), _) => Progress::parse(text),
            (None, Some(text)) => Progress::parse_javas(text),
            (None, None) => Ok(Progress::default()),
        };
        Ok(Self {
            stage: stage_of(stored),
            lsn,
            greatest_lsn: lsns.fold(lsn, Lsn::max),
            xid: stored.integer("txId"),
            time: stored.integer("ts_usec").unwrap_or_else(super::now),
            progress: progress.map_err(|error| invalid(error.message()))?.text(),
        })
    }

    /// There is no `lsn_proc`. Debezium would search for that place, and drop a whole transaction
    /// that has a change exactly there.
    pub(crate) fn position(&self) -> Position {
        let mut position = Position::new().with_integer("lsn", self.lsn.signed());
        position = match self.stage {
            Stage::Streaming => position.with_integer("lsn_commit", self.lsn.signed()),
            stage => position
                .with_text("snapshot", "INITIAL")
                .with_boolean("last_snapshot_record", stage == Stage::AfterSnapshot)
                .with_boolean("snapshot_completed", stage == Stage::AfterSnapshot),
        };
        position = position.with_integer("ts_usec", self.time);
        if let Some(xid) = self.xid {
            position = position.with_integer("txId", xid);
        }
        if let Some(progress) = &self.progress {
            position = position.with_text(PROGRESS, &**progress);
        }
        position
    }

    pub(crate) fn progress(&self) -> Result<Progress> {
        self.progress
            .as_deref()
            .map_or_else(|| Ok(Progress::default()), Progress::parse)
    }

    /// The same offset at another place in the log.
    pub(crate) fn at(self, lsn: Lsn) -> Self {
        Self {
            lsn,
            greatest_lsn: lsn,
            ..self
        }
    }

    /// The first half of `source.sequence`.
    pub(crate) fn last_commit(&self) -> Option<Lsn> {
        (self.stage == Stage::Streaming).then_some(self.lsn)
    }
}

fn stage_of(stored: &Position) -> Stage {
    let is_true = |name| stored.boolean(name) == Some(true);
    // Old versions of Debezium wrote `true`.
    let is_snapshot = stored.text("snapshot") == Some("INITIAL") || is_true("snapshot");
    if is_snapshot && !is_true("last_snapshot_record") && !is_true("snapshot_completed") {
        Stage::InSnapshot
    } else if stored.integer("lsn_commit").is_some() {
        Stage::Streaming
    } else {
        Stage::AfterSnapshot
    }
}

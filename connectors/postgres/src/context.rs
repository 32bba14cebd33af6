//! What the parts of a change stream share.

use std::sync::atomic::{AtomicU64, Ordering};

use kconv::Result;
use kconv_connector::{Counter, Gauge, TaskContext};
use tokio::sync::watch;

use crate::events::{Offset, Stage};
use crate::protocol::Lsn;
use crate::settings::Config;

pub(crate) struct Context {
    pub(crate) config: std::sync::Arc<Config>,
    pub(crate) metrics: Metrics,
    pub(crate) confirmations: Confirmations,
}

/// With no worker they are kept, and nobody reads them.
#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) connected: Gauge,
    pub(crate) slot_lag: Gauge,
    pub(crate) snapshot_rows: Counter,
    pub(crate) snapshot_rows_expected: Gauge,
    pub(crate) snapshot_tables_left: Gauge,
    pub(crate) failed_signals: Counter,
}

/// How far the slot may be advanced.
#[derive(Default)]
pub(crate) struct Confirmations {
    stored: watch::Sender<Lsn>,
    /// The last checkpoint that was handed out.
    handed_out: AtomicU64,
}

impl Metrics {
    pub(crate) fn new(cx: &TaskContext) -> Result<Self> {
        let gauge = |name, help| cx.gauge(name, help, &[]);
        let counter = |name, help| cx.counter(name, help, &[]);
        Ok(Self {
            connected: gauge("postgres_connected", "1 while the task has a connection.")?,
            slot_lag: gauge(
                "postgres_slot_lag_bytes",
                "The log that the slot has not confirmed.",
            )?,
            snapshot_rows: counter("postgres_snapshot_rows", "Rows that snapshots have read.")?,
            snapshot_rows_expected: gauge(
                "postgres_snapshot_rows_expected",
                "The server's estimate of the rows in the latest snapshot that was not incremental.",
            )?,
            snapshot_tables_left: gauge(
                "postgres_snapshot_tables_left",
                "Tables that snapshots have still to read.",
            )?,
            failed_signals: counter(
                "postgres_failed_signals",
                "Signals, or tables in them, that were given up.",
            )?,
        })
    }
}

impl Confirmations {
    pub(crate) fn hand_out(&self, offset: &Offset) {
        self.handed_out.store(offset.lsn.0, Ordering::Relaxed);
    }

    /// An offset past all that was handed out is of another log, such as the one before a restore.
    pub(crate) fn confirm(&self, offset: &Offset) {
        if offset.stage != Stage::InSnapshot
            && offset.lsn.0 <= self.handed_out.load(Ordering::Relaxed)
        {
            self.stored.send_if_modified(|stored| {
                let is_further = offset.lsn > *stored;
                *stored = offset.lsn.max(*stored);
                is_further
            });
        }
    }

    /// For a new start, to which earlier offsets do not apply.
    pub(crate) fn forget(&self) {
        self.handed_out.store(0, Ordering::Relaxed);
        self.stored.send_replace(Lsn(0));
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Lsn> {
        self.stored.subscribe()
    }

    /// Waits until every subscriber has gone.
    pub(crate) async fn unsubscribed(&self) {
        self.stored.closed().await;
    }
}

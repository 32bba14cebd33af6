//! A task's own metrics.

use std::time::{Duration, Instant};

use kconv::Result;
use kconv_connector::{Counter, Gauge, TaskContext};
use tokio::sync::watch;

pub(super) struct Metrics {
    pub(super) buffered_bytes: Gauge,
    pub(super) uncommitted: Gauge,
    pub(super) repeated: Counter,
    pub(super) unrouted: Counter,
    pub(super) overtaken: Counter,
    last_commit: watch::Sender<Instant>,
}

impl Metrics {
    pub(super) fn new(cx: &TaskContext) -> Result<Self> {
        let gauge = |name, help| cx.gauge(name, help, &[]);
        let counter = |name, help| cx.counter(name, help, &[]);
        let age = gauge(
            "iceberg_commit_age_seconds",
            "The time since the task last committed, or started.",
        )?;
        let (last_commit, mut watcher) = watch::channel(Instant::now());
        // It has to grow while a commit hangs, too.
        cx.spawn(async move {
            loop {
                age.set(watcher.borrow_and_update().elapsed().as_secs_f64());
                let change = tokio::time::timeout(Duration::from_secs(1), watcher.changed());
                if let Ok(Err(_)) = change.await {
                    return Ok(());
                }
            }
        });
        Ok(Self {
            buffered_bytes: gauge("iceberg_buffered_bytes", "The memory that rows take.")?,
            uncommitted: gauge(
                "iceberg_uncommitted_records",
                "Records that wait for the next commit.",
            )?,
            repeated: counter(
                "iceberg_repeated_records",
                "Records that were read again, and skipped because their table has them.",
            )?,
            unrouted: counter(
                "iceberg_unrouted_records",
                "Records that no table's route-regex matched.",
            )?,
            overtaken: counter(
                "iceberg_overtaken_commits",
                "Commits that were dropped because another task had written their rows.",
            )?,
            last_commit,
        })
    }

    pub(super) fn note_commit(&self) {
        self.last_commit.send_replace(Instant::now());
    }
}

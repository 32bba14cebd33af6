//! What is measured of one task. Its loop reads the clock only around a batch
//! or a commit, and all else is worked out when someone asks.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use kconv::internal::RetryWatch;
use kconv_connector::host::Counters;
use kconv_kafka::internal::LagMeter;
use prometheus_client::metrics::histogram::Histogram;
use tokio::task::JoinSet;
use tracing::Instrument as _;

use crate::config::definition::Definition;
use crate::lock;
use crate::storage::stats::{BadRecords, Outage, PartitionLag, TaskStats};

/// In seconds.
const BUCKETS: [f64; 7] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0];
const LAG_INTERVAL: Duration = Duration::from_secs(5);
/// In characters. A server's answer may be part of it.
const LONGEST_REASON: usize = 1000;

/// One of the counts that every task has.
pub(super) struct Count {
    /// In `stats`, and after `kconv_task_` in `/metrics`.
    pub(super) name: &'static str,
    pub(super) help: &'static str,
    pub(super) get: fn(&Meters) -> u64,
}

pub(super) const COUNTS: [Count; 11] = [
    Count {
        name: "records_read",
        help: "Records that a source gave or a sink was sent.",
        get: |it| it.counters.read.get(),
    },
    Count {
        name: "records_written",
        help: "Records queued for Kafka or taken by a sink.",
        get: |it| it.counters.written.get(),
    },
    Count {
        name: "records_skipped",
        help: "Bad records that were tolerated.",
        get: |it| it.counters.skipped.get(),
    },
    Count {
        name: "bytes",
        help: "Bytes of the keys, values and headers that a source queued or a sink was sent.",
        get: |it| it.counters.bytes.get(),
    },
    Count {
        name: "dead_letters",
        help: "Records sent to the dead-letter topic.",
        get: |it| it.counters.dead_letters.get(),
    },
    Count {
        name: "commits",
        help: "Times that offsets were stored.",
        get: |it| it.counters.commits.get(),
    },
    Count {
        name: "failed_commits",
        help: "Times that offsets could not be stored.",
        get: |it| it.counters.failed_commits.get(),
    },
    Count {
        name: "transactions",
        help: "Kafka transactions that were committed.",
        get: |it| it.counters.transactions.get(),
    },
    Count {
        name: "aborted_transactions",
        help: "Kafka transactions that were aborted, or whose commit was not confirmed.",
        get: |it| it.counters.aborted_transactions.get(),
    },
    Count {
        name: "restarts",
        help: "Times that a task started again by itself, as after it was fenced.",
        get: |it| it.counters.restarts.get(),
    },
    Count {
        name: "retries",
        help: "Times that a call was tried again after an outage.",
        get: |it| it.retries.retries(),
    },
];

pub(crate) struct Meters {
    pub(super) counters: Arc<Counters>,
    pub(super) retries: RetryWatch,
    pub(super) batch_times: Histogram,
    pub(super) commit_times: Histogram,
    started: Timestamp,
    latest: Mutex<Latest>,
    /// `None` for a source.
    sink: Mutex<Option<Sink>>,
}

struct Sink {
    definition: Arc<Definition>,
    /// It tells nothing once the task has ended.
    meter: LagMeter,
    /// What stands in for that while all of the connector's tasks have failed.
    group_lag: Vec<PartitionLag>,
}

/// As in [`TaskStats`].
#[derive(Clone, Copy, Default)]
struct Latest {
    record: Option<i64>,
    commit: Option<i64>,
    delay_ms: Option<i64>,
}

impl Meters {
    pub(super) fn new() -> Self {
        Self {
            counters: Arc::default(),
            retries: RetryWatch::default(),
            batch_times: Histogram::new(BUCKETS),
            commit_times: Histogram::new(BUCKETS),
            started: Timestamp::now(),
            latest: Mutex::default(),
            sink: Mutex::default(),
        }
    }

    /// Times the converting and sending, or putting, of one batch.
    pub(super) async fn batch<T>(&self, work: impl Future<Output = T>) -> T {
        let (started, read) = (Instant::now(), self.counters.read.get());
        let outcome = work.await;
        // A source's batch may hold nothing but offsets.
        if self.counters.read.get() > read {
            self.batch_times.observe(started.elapsed().as_secs_f64());
            let (now, mut latest) = (Timestamp::now().as_millisecond(), lock(&self.latest));
            latest.record = Some(now);
            if let Some(happened) = self.counters.take_event_time() {
                latest.delay_ms = Some((now - happened).max(0));
            }
        }
        outcome
    }

    pub(super) fn note_commit(&self, started: Instant) {
        self.commit_times.observe(started.elapsed().as_secs_f64());
        lock(&self.latest).commit = Some(Timestamp::now().as_millisecond());
    }

    /// Keeps a sink's lag current until the result is dropped, whatever its own thread does.
    pub(super) fn follow_lag(&self, sink: &Arc<Definition>, meter: LagMeter) -> JoinSet<()> {
        *lock(&self.sink) = Some(Sink {
            definition: Arc::clone(sink),
            meter: meter.clone(),
            group_lag: Vec::new(),
        });
        let refreshing = async move {
            loop {
                tokio::time::sleep(LAG_INTERVAL).await;
                if let Err(error) = meter.refresh().await {
                    tracing::debug!("cannot find out the lag: {error}");
                }
            }
        };
        JoinSet::from_iter([refreshing.in_current_span()])
    }

    /// The settings of a sink whose lag is followed.
    pub(super) fn sink(&self) -> Option<Arc<Definition>> {
        (lock(&self.sink).as_ref()).map(|it| Arc::clone(&it.definition))
    }

    pub(super) fn set_group_lag(&self, lag: Vec<PartitionLag>) {
        if let Some(sink) = &mut *lock(&self.sink) {
            sink.group_lag = lag;
        }
    }

    pub(super) fn forget_sink(&self) {
        *lock(&self.sink) = None;
    }

    pub(crate) fn stats(&self) -> TaskStats {
        let latest = *lock(&self.latest);
        let counts = COUNTS.iter().map(|it| (it.name.to_owned(), (it.get)(self)));
        TaskStats {
            time: Timestamp::now().as_millisecond(),
            started: self.started.as_millisecond(),
            last_record: latest.record,
            last_commit: latest.commit,
            delay_ms: latest.delay_ms,
            counts: counts.collect(),
            lag: self.lag(),
            outage: self.outage(),
            bad_records: self.bad_records(),
        }
    }

    fn lag(&self) -> Vec<PartitionLag> {
        let Some(sink) = &*lock(&self.sink) else {
            return Vec::new();
        };
        let own = sink.meter.read().into_iter().map(PartitionLag::from);
        own.chain(sink.group_lag.iter().cloned()).collect()
    }

    fn outage(&self) -> Option<Outage> {
        let outage = self.retries.outage()?;
        Some(Outage {
            since: Timestamp::try_from(outage.since).ok()?.as_millisecond(),
            retries: outage.retries,
            reason: String::from_iter(outage.error.to_string().chars().take(LONGEST_REASON)),
        })
    }

    fn bad_records(&self) -> Vec<BadRecords> {
        let counts = self.counters.reasons.by_reason().into_iter();
        let counts = counts.map(|(reason, count)| BadRecords {
            stage: reason.stage.to_owned(),
            reason: reason.text,
            count,
        });
        counts.collect()
    }
}

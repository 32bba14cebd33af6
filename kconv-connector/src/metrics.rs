//! A task's metrics: those that every task has, and its own.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use kconv::text::Quoted;
use kconv::{Error, Result};

use crate::lock;
use crate::reasons::Reasons;

/// A count that only grows; see [`TaskContext::counter`](crate::TaskContext::counter).
/// Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Counter(Arc<AtomicU64>);

/// A number that goes up and down; see [`TaskContext::gauge`](crate::TaskContext::gauge).
/// Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Gauge(Arc<AtomicU64>);

/// One task's counts since it started.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Counters {
    /// Records that a source gave, or messages that a sink was sent.
    pub read: Counter,
    /// Messages queued for Kafka, or records that a sink took.
    pub written: Counter,
    /// Of the messages that a source has queued, or a sink was sent.
    pub bytes: Counter,
    /// Of all bad records, tolerated or not.
    pub reasons: Reasons,
    /// Bad records that were tolerated.
    pub skipped: Counter,
    /// Those that Kafka has acknowledged.
    pub dead_letters: Counter,
    /// Times that offsets were stored or committed.
    pub commits: Counter,
    pub failed_commits: Counter,
    /// Kafka transactions that were committed.
    pub transactions: Counter,
    /// Those that were aborted, or whose commit was not confirmed.
    pub aborted_transactions: Counter,
    /// Times that the task has started again without failing.
    pub restarts: Counter,
    /// When a source's latest record happened, in milliseconds since 1970; 0 if that is unknown.
    event_time: AtomicI64,
    own: Mutex<BTreeMap<String, OwnMetric>>,
}

/// A metric that a task has declared itself.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct OwnMetric {
    pub help: String,
    pub series: Series,
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum Series {
    Counters(BTreeMap<Labels, Counter>),
    Gauges(BTreeMap<Labels, Gauge>),
}

/// Names and values, sorted by name.
type Labels = Vec<(String, String)>;

impl Counter {
    /// Adds to the count.
    #[inline]
    pub fn add(&self, count: u64) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }

    /// The count so far.
    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl Gauge {
    /// Sets the number, which is 0 at first.
    #[inline]
    pub fn set(&self, value: f64) {
        self.0.store(value.to_bits(), Ordering::Relaxed);
    }

    /// The number that was last set.
    pub fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }
}

impl Counters {
    /// Counts the bytes of a message that a source has queued. Only the task's
    /// own thread may call it, which spares each message an atomic addition.
    #[inline]
    pub fn add_sent_bytes(&self, count: usize) {
        let total = self.bytes.get() + count as u64;
        self.bytes.0.store(total, Ordering::Relaxed);
    }

    #[inline]
    pub fn set_event_time(&self, millis: i64) {
        self.event_time.store(millis, Ordering::Relaxed);
    }

    /// The time that was set since the last call, if one was.
    pub fn take_event_time(&self) -> Option<i64> {
        Some(self.event_time.swap(0, Ordering::Relaxed)).filter(|millis| *millis > 0)
    }

    /// The task's own metrics, by name.
    pub fn own(&self) -> BTreeMap<String, OwnMetric> {
        lock(&self.own).clone()
    }

    pub(crate) fn counter(
        &self,
        name: &str,
        help: &str,
        given: &[(&str, &str)],
    ) -> Result<Counter> {
        let (labels, mut own) = (checked(name, given)?, lock(&self.own));
        match declare(&mut own, name, help, Series::Counters(BTreeMap::new())) {
            Series::Counters(series) => Ok(series.entry(labels).or_default().clone()),
            Series::Gauges(_) => Err(is_taken(name, "gauge")),
        }
    }

    pub(crate) fn gauge(&self, name: &str, help: &str, given: &[(&str, &str)]) -> Result<Gauge> {
        let (labels, mut own) = (checked(name, given)?, lock(&self.own));
        match declare(&mut own, name, help, Series::Gauges(BTreeMap::new())) {
            Series::Gauges(series) => Ok(series.entry(labels).or_default().clone()),
            Series::Counters(_) => Err(is_taken(name, "counter")),
        }
    }
}

fn declare<'a>(
    own: &'a mut BTreeMap<String, OwnMetric>,
    name: &str,
    help: &str,
    series: Series,
) -> &'a mut Series {
    // Prometheus's format has one line for the help, and escapes backslashes.
    let help = help.replace(|it: char| it.is_control() || it == '\\', " ");
    let metric = own.entry(name.to_owned());
    &mut metric.or_insert(OwnMetric { help, series }).series
}

pub(crate) fn sorted(labels: &[(&str, &str)]) -> Labels {
    let labels = labels.iter().map(|&(name, it)| (name.into(), it.into()));
    BTreeMap::from_iter(labels).into_iter().collect()
}

/// One bad name would make Prometheus refuse the metrics of the whole worker.
fn checked(name: &str, labels: &[(&str, &str)]) -> Result<Labels> {
    let is_snake_case = |name: &str| {
        let is_allowed = |it: char| matches!(it, 'a'..='z' | '0'..='9' | '_');
        name.starts_with(|it: char| it.is_ascii_lowercase()) && name.chars().all(is_allowed)
    };
    // The worker adds `_total` to counters, so a gauge with it could clash.
    if !is_snake_case(name) || name.ends_with("_total") {
        return Err(
            Error::config(format!("{} is no metric's name", Quoted(name)))
                .with_help("write it in `snake_case`, without `_total` at its end"),
        );
    }
    for &(label, _) in labels {
        if !is_snake_case(label) || matches!(label, "connector" | "task") {
            let (label, name) = (Quoted(label), Quoted(name));
            return Err(
                Error::config(format!("{name} cannot have the label {label}"))
                    .with_help("write it in `snake_case`; the worker adds `connector` and `task`"),
            );
        }
    }
    Ok(sorted(labels))
}

fn is_taken(name: &str, kind: &str) -> Error {
    Error::config(format!("the metric {} is a {kind} already", Quoted(name)))
}

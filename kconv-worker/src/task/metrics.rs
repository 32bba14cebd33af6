//! Gathering what runs on this worker, for Prometheus. It needs no broker.

use std::collections::BTreeMap;
use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeCounterValue, EncodeGaugeValue, EncodeMetric, prometheus_text,
};
use prometheus_client::metrics::TypedMetric;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::meters::{COUNTS, Meters};
use super::{State, Supervisor};
use crate::storage::TaskId;
use crate::storage::stats::TaskStats;
use kconv_connector::host::{Counters, Series};

/// The names and values of a series' labels.
type Labels = Vec<(String, String)>;

/// A gauge in seconds, which a task may lack.
struct DurationGauge {
    name: &'static str,
    help: &'static str,
    millis: fn(&TaskStats) -> Option<i64>,
}

const DURATIONS: [DurationGauge; 4] = [
    DurationGauge {
        name: "kconv_task_seconds_since_last_record",
        help: "The time since a task finished its last batch, or else since its start.",
        millis: |it| Some(it.millis_since(it.last_record)),
    },
    DurationGauge {
        name: "kconv_task_seconds_since_last_commit",
        help: "The time since a task last stored offsets, or else since its start.",
        millis: |it| Some(it.millis_since(it.last_commit)),
    },
    DurationGauge {
        name: "kconv_task_retrying_seconds",
        help: "For how long a task has been trying a call again; 0 if it is not.",
        millis: |it| {
            Some((it.outage.as_ref()).map_or(0, |outage| it.millis_since(Some(outage.since))))
        },
    },
    DurationGauge {
        name: "kconv_task_source_delay_seconds",
        help: "How old a source's latest record was when it was queued for Kafka.",
        millis: |it| it.delay_ms,
    },
];

/// The metrics at one moment. They are gathered anew for each request, so the series of a task end
/// with it. Each name may be added only once.
pub(crate) struct Metrics(Registry);

/// The series of one name. Unlike the library's `Family`, it keeps their order.
#[derive(Debug)]
struct Family<M> {
    name: String,
    help: String,
    series: Vec<(Labels, M)>,
}

impl Metrics {
    /// Those of the connectors and tasks that run here.
    pub(crate) fn of(supervisor: &Supervisor) -> Self {
        let mut metrics = Self(Registry::default());
        let (connectors, tasks) = (supervisor.connectors(), supervisor.tasks());
        metrics.add_gauges(
            "kconv_connector_state",
            "1 for the state that a connector is in.",
            (connectors.iter()).flat_map(|(name, state)| states(of_connector(name), state)),
        );
        metrics.add_gauges(
            "kconv_task_state",
            "1 for the state that a task is in.",
            (tasks.iter()).flat_map(|(id, (state, _))| states(of_task(id), state)),
        );
        let meters = Vec::from_iter(tasks.iter().map(|(id, (_, it))| (of_task(id), &**it)));
        metrics.add_counts_and_times(&meters);
        let stats = Vec::from_iter(meters.iter().map(|(task, it)| (task.clone(), it.stats())));
        metrics.add_progress(&stats);
        metrics.add_own(tasks.iter().map(|(id, (_, it))| (id, &*it.counters)));
        metrics
    }

    fn add_counts_and_times(&mut self, tasks: &[(Labels, &Meters)]) {
        let each = || tasks.iter().cloned();
        for count in COUNTS {
            let series = each().map(|(task, it)| (task, (count.get)(it)));
            self.add_counters(&format!("kconv_task_{}", count.name), count.help, series);
        }
        self.add(
            "kconv_task_batch_seconds",
            "The time to convert a batch, and to queue it for Kafka or put it into the sink.",
            each(),
            |it| it.batch_times.clone(),
        );
        self.add(
            "kconv_task_commit_seconds",
            "The time to commit offsets, with a sink's flush.",
            each(),
            |it| it.commit_times.clone(),
        );
    }

    fn add_progress(&mut self, tasks: &[(Labels, TaskStats)]) {
        let each = || tasks.iter().map(|(task, stats)| (task.clone(), stats));
        for duration in DURATIONS {
            let series = each().filter_map(|(task, it)| Some((task, (duration.millis)(it)?)));
            let series = series.map(|(task, millis)| (task, millis as f64 / 1000.0));
            self.add_gauges(duration.name, duration.help, series);
        }
        self.add_gauges(
            "kconv_task_retrying",
            "1 while a task is trying a call again after an outage.",
            each().map(|(task, it)| (task, i64::from(it.outage.is_some()))),
        );
        self.add_gauges(
            "kconv_task_lag_records",
            "The offsets in a partition that a sink has yet to take.",
            each().flat_map(|(task, it)| lags(task, it)),
        );
        self.add_counters(
            "kconv_task_bad_records",
            "Records that have failed, be they skipped or not.",
            each().flat_map(|(task, it)| bad_records(task, it)),
        );
    }

    /// Those that tasks have declared. A name may stand only once in the text, so the series of
    /// all tasks are joined.
    fn add_own<'a>(&mut self, tasks: impl Iterator<Item = (&'a TaskId, &'a Counters)>) {
        let (mut counters, mut gauges) = (BTreeMap::new(), BTreeMap::new());
        for (id, task) in tasks {
            let labeled = |own: Labels| [of_task(id), own].concat();
            for (name, metric) in task.own() {
                let name = format!("kconv_plugin_{name}");
                match metric.series {
                    Series::Counters(series) => {
                        let (_, all) = counters.entry(name).or_insert((metric.help, Vec::new()));
                        all.extend(series.into_iter().map(|(own, it)| (labeled(own), it.get())));
                    }
                    Series::Gauges(series) => {
                        let (_, all) = gauges.entry(name).or_insert((metric.help, Vec::new()));
                        all.extend(series.into_iter().map(|(own, it)| (labeled(own), it.get())));
                    }
                }
            }
        }
        for (name, (help, series)) in counters {
            self.add_counters(&name, &help, series);
        }
        for (name, (help, series)) in gauges {
            self.add_gauges(&name, &help, series);
        }
    }

    /// The name gets `_total` behind it.
    pub(crate) fn add_counters<N: EncodeCounterValue + fmt::Debug + Send + Sync + 'static>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels, N)>,
    ) {
        self.add(name, help, series, ConstCounter::new);
    }

    pub(crate) fn add_gauges<N: EncodeGaugeValue + fmt::Debug + Send + Sync + 'static>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels, N)>,
    ) {
        self.add(name, help, series, ConstGauge::new);
    }

    fn add<N, M>(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels, N)>,
        metric: fn(N) -> M,
    ) where
        Family<M>: Collector,
    {
        let series = series.into_iter().map(|(labels, it)| (labels, metric(it)));
        self.0.register_collector(Box::new(Family {
            name: name.to_owned(),
            help: help.to_owned(),
            series: series.collect(),
        }));
    }
}

/// Prometheus's text format.
impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        prometheus_text::encode(f, &self.0)
    }
}

impl<M> Collector for Family<M>
where
    M: EncodeMetric + TypedMetric + fmt::Debug + Send + Sync + 'static,
{
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let mut family = encoder.encode_descriptor(&self.name, &self.help, None, M::TYPE)?;
        let mut series = self.series.iter();
        series.try_for_each(|(labels, metric)| metric.encode(family.encode_family(labels)?))
    }
}

/// Every state has its series, so that an alert on `failed` also ends.
fn states(labels: Labels, current: &State) -> impl Iterator<Item = (Labels, i64)> {
    let states = [
        ("unassigned", *current == State::Unassigned),
        ("running", *current == State::Running),
        ("paused", *current == State::Paused),
        ("failed", matches!(current, State::Failed(_))),
    ];
    (states.into_iter())
        .map(move |(state, is_current)| (with(labels.clone(), "state", state), is_current.into()))
}

fn lags(task: Labels, stats: &TaskStats) -> impl Iterator<Item = (Labels, i64)> {
    stats.lag.iter().map(move |lag| {
        let topic = with(task.clone(), "topic", &lag.topic);
        let partition = with(topic, "partition", &lag.partition.to_string());
        (partition, lag.records.cast_signed())
    })
}

/// By stage alone: a reason is free text, which has no place in a label.
fn bad_records(task: Labels, stats: &TaskStats) -> impl Iterator<Item = (Labels, u64)> {
    let stages = stats
        .bad_records
        .chunk_by(|one, next| one.stage == next.stage);
    stages.map(move |reasons| {
        let count = reasons.iter().map(|it| it.count).sum();
        (with(task.clone(), "stage", &reasons[0].stage), count)
    })
}

fn of_connector(name: &str) -> Labels {
    with(Labels::new(), "connector", name)
}

fn of_task(id: &TaskId) -> Labels {
    with(of_connector(&id.connector), "task", &id.task.to_string())
}

fn with(mut labels: Labels, name: &str, value: &str) -> Labels {
    labels.push((name.to_owned(), value.to_owned()));
    labels
}

//! Gathering what runs on this worker, for Prometheus. It needs no broker.

use std::collections::BTreeMap;
use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{
    DescriptorEncoder, EncodeGaugeValue, EncodeMetric, prometheus_text,
};
use prometheus_client::metrics::TypedMetric;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::{State, Supervisor};
use crate::storage::TaskId;
use kconv_connector::host::{Counters, Series};

/// The names and values of a series' labels.
type Labels = Vec<(String, String)>;

type Count = fn(&Counters) -> u64;

const COUNTERS: [(&str, &str, Count); 9] = [
    (
        "records_read",
        "Records that a source gave or a sink was sent.",
        |it| it.read.get(),
    ),
    (
        "records_written",
        "Records queued for Kafka or taken by a sink.",
        |it| it.written.get(),
    ),
    (
        "records_skipped",
        "Bad records that were tolerated.",
        |it| it.skipped.get(),
    ),
    (
        "dead_letters",
        "Records sent to the dead-letter topic.",
        |it| it.dead_letters.get(),
    ),
    ("commits", "Times that offsets were stored.", |it| {
        it.commits.get()
    }),
    (
        "failed_commits",
        "Times that offsets could not be stored.",
        |it| it.failed_commits.get(),
    ),
    (
        "transactions",
        "Kafka transactions that were committed.",
        |it| it.transactions.get(),
    ),
    (
        "aborted_transactions",
        "Kafka transactions that were aborted, or whose commit was not confirmed.",
        |it| it.aborted_transactions.get(),
    ),
    (
        "restarts",
        "Times that a task started again by itself, as after it was fenced.",
        |it| it.restarts.get(),
    ),
];

/// The metrics at one moment. They are gathered anew for each request, so the series of a task end
/// with it. Each name gets `kconv_` before it, and may be added only once.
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
        let mut metrics = Self(Registry::with_prefix("kconv"));
        let (connectors, tasks) = (supervisor.connectors(), supervisor.tasks());
        metrics.add_gauges(
            "connector_state",
            "1 for the state that a connector is in.",
            (connectors.iter()).flat_map(|(name, state)| states(of_connector(name), state)),
        );
        metrics.add_gauges(
            "task_state",
            "1 for the state that a task is in.",
            (tasks.iter()).flat_map(|(id, (state, _))| states(of_task(id), state)),
        );
        for (name, help, count) in COUNTERS {
            let series = tasks.iter().map(|(id, (_, it))| (of_task(id), count(it)));
            metrics.add_counters(&format!("task_{name}"), help, series);
        }
        metrics.add_own(tasks.iter().map(|(id, (_, counters))| (id, &**counters)));
        metrics
    }

    /// Those that tasks have declared. A name may stand only once in the text, so the series of
    /// all tasks are joined.
    fn add_own<'a>(&mut self, tasks: impl Iterator<Item = (&'a TaskId, &'a Counters)>) {
        let (mut counters, mut gauges) = (BTreeMap::new(), BTreeMap::new());
        for (id, task) in tasks {
            let labeled = |own: Labels| [of_task(id), own].concat();
            for (name, metric) in task.own() {
                let name = format!("plugin_{name}");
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
    pub(crate) fn add_counters(
        &mut self,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels, u64)>,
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

//! MirrorMaker between two brokers, which all its tests share. Each has topics and aliases of its own.

mod among_workers;
mod broker;
mod copying;
mod dedicated;
mod losses;
mod schemas;

use std::ops::Range;
use std::sync::LazyLock;

use kconv_test_servers::{Kafka, KafkaOptions, eventually};

use self::broker::{Broker, Record};
use crate::binary::{Sandbox, Worker};

/// For brokers that are alone, and tests that wait.
const QUICK: &str = "replication.factor=1 | offset-syncs.topic.replication.factor=1 | \
    checkpoints.topic.replication.factor=1 | heartbeats.topic.replication.factor=1 | \
    refresh.topics.interval.seconds=1 | refresh.groups.interval.seconds=1 | \
    emit.checkpoints.interval.seconds=1 | sync.group.offsets.interval.seconds=1 | \
    heartbeats.replication.enabled=false";

static SOURCE: LazyLock<Broker> = LazyLock::new(|| start("c291cmNlLWNsdXN0ZXItMQ"));
static TARGET: LazyLock<Broker> = LazyLock::new(|| start("dGFyZ2V0LWNsdXN0ZXItMQ"));

fn start(cluster_id: &'static str) -> Broker {
    Broker(Kafka::start(KafkaOptions {
        acls: true,
        cluster_id: Some(cluster_id),
        ..KafkaOptions::default()
    }))
}

/// A standalone worker on the target.
fn worker(sandbox: &Sandbox) -> Worker {
    sandbox.worker(&format!("bootstrap.servers={}", TARGET.address()))
}

/// The settings of a source connector that copies one topic to `A.TOPIC`.
fn source_of(topic: &str, more: &str) -> String {
    format!(
        "connector.class=org.apache.kafka.connect.mirror.MirrorSourceConnector | {QUICK} | \
         source.cluster.alias=A | source.cluster.bootstrap.servers={} | \
         target.cluster.alias=B | target.cluster.bootstrap.servers={} | topics={topic} | {more}",
        SOURCE.address(),
        TARGET.address()
    )
}

/// Records of partition 0 whose values are these numbers.
fn numbered(numbers: Range<i64>) -> Vec<Record> {
    let record = |number: i64| Record {
        value: Some(number.to_string().into_bytes()),
        timestamp: 1000 + number,
        ..Record::default()
    };
    numbers.map(record).collect()
}

/// Waits until a topic has as many records, which must then be these.
#[track_caller]
fn assert_arrives(broker: &Broker, topic: &str, expected: &[Record]) {
    let mut found = Vec::new();
    eventually(|| {
        found = broker.records(topic);
        found.len() >= expected.len()
    });
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(found, expected);
    }
}

/// One of a task's own metrics, in partition 0.
fn metric(worker: &Worker, name: &str) -> Option<f64> {
    let start = format!("kconv_plugin_mirror_{name}{{");
    let (_, metrics) = worker.call("GET /metrics", "");
    let mut lines = metrics.lines();
    let line = lines.find(|it| it.starts_with(&start) && it.contains("partition=\"0\""))?;
    line.rsplit(' ').next()?.parse().ok()
}

#[track_caller]
fn wait_for_metric(worker: &Worker, name: &str, value: f64) {
    eventually(|| metric(worker, name) == Some(value));
}

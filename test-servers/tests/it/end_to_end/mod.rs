//! The binary among real servers, as a user would run it. A test that harms its broker has its own;
//! the others share that of `on_broker`, so their topics, groups and sinks need names of their own.

mod apicurio;
mod beside_debezium;
mod beside_java;
mod capture;
mod cluster;
mod console;
mod duckdb;
mod exactly_once;
mod examples;
mod faults;
mod guides;
mod iceberg;
mod ksqldb;
mod logins;
mod mirror;
mod postgres;
mod postgres_faults;
mod python;
mod security;
pub(crate) mod stored;
mod takeover;
mod vendors;

use std::ops::RangeInclusive;

use kconv_test_servers::{Http, Kafka};
use serde_json::{Value, json};

use crate::binary::{Outcome, Sandbox, WorkerFile, items};
pub(crate) use cluster::Cluster;

/// A thousand of Debezium's messages.
pub(crate) const ORDERS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../examples/data/orders.messages.jsonl.gz"
);

/// What Java's worker and ours both take.
fn common_settings(kafka: &Kafka) -> String {
    format!(
        "bootstrap.servers={} | plugin.discovery=service_load | offset.flush.interval.ms=1000 | \
         key.converter=org.apache.kafka.connect.json.JsonConverter | \
         value.converter=org.apache.kafka.connect.json.JsonConverter",
        kafka.address()
    )
}

/// A standalone worker, whose offset file is `NAME.offsets`.
pub(crate) fn standalone(sandbox: &Sandbox, kafka: &Kafka, name: &str, more: &str) -> WorkerFile {
    let common = common_settings(kafka);
    let settings = format!("{common} | offset.storage.file.filename={name}.offsets | {more}");
    sandbox.worker_file(name, &settings)
}

/// A distributed worker with string values, whose topics are `GROUP-config` and so on.
pub(crate) fn member(
    sandbox: &Sandbox,
    kafka: &Kafka,
    name: &str,
    group: &str,
    more: &str,
) -> WorkerFile {
    let topics = ["config", "offset", "status"]
        .map(|it| format!("{it}.storage.topic={group}-{it} | {it}.storage.replication.factor=1"));
    // With the default session of 10 s, a busy machine could pass for an outage.
    let settings = format!(
        "{} | group.id={group} | {} | session.timeout.ms=30000 | \
         file.connectors.allowed.paths={} | \
         value.converter=org.apache.kafka.connect.storage.StringConverter | {more}",
        common_settings(kafka),
        topics.join(" | "),
        sandbox.folder().display(),
    );
    sandbox.worker_file(name, &settings)
}

/// Asks for a new connector, and gives the status and the body of the answer.
fn try_create(http: Http, name: &str, class: &str, settings: &str) -> (u16, String) {
    let config = Value::from_iter(items(settings).chain([("connector.class", class)]));
    let body = json!({"name": name, "config": config});
    http.call("POST /connectors", &body.to_string())
}

#[track_caller]
pub(crate) fn create(http: Http, name: &str, class: &str, settings: &str) {
    let (status, body) = try_create(http, name, class, settings);
    assert_eq!(status, 201, "{body}");
}

/// For conditions that are waited for: a refusal is no failure, and matches nothing.
pub(crate) fn get(http: Http, path: &str) -> Value {
    match http.call(&format!("GET {path}"), "") {
        (200, body) => serde_json::from_str(&body).unwrap(),
        _ => Value::Null,
    }
}

/// Prints a topic's values, one on each line. It fails if the topic does not exist yet.
fn consume(sandbox: &Sandbox, kafka: &Kafka, topic: &str) -> Outcome {
    let arguments = format!(
        "consume -b {} -e -t {topic} --from bytes --to bytes --output-format lines",
        kafka.address()
    );
    sandbox.run(&arguments, &[])
}

/// Whether a topic has each line of a file once, and in order.
pub(crate) fn holds(sandbox: &Sandbox, kafka: &Kafka, topic: &str, file: &str) -> bool {
    consume(sandbox, kafka, topic).stdout == sandbox.read(file)
}

/// A line for each number.
pub(crate) fn counted(numbers: RangeInclusive<usize>) -> String {
    numbers.map(|number| format!("{number}\n")).collect()
}

/// Lines of 100 bytes, in sorted order.
fn long_lines(numbers: RangeInclusive<usize>) -> String {
    let padding = "x".repeat(90);
    numbers.map(|it| format!("{it:08} {padding}\n")).collect()
}

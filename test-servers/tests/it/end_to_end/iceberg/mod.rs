//! The Iceberg sink, whose tables are read by programs that are not ours.

mod beside_java;
mod exactly_once;
mod from_postgres;
mod partitions;
mod signatures;

use std::fs;
use std::process::Command;
use std::time::Duration;

use kconv::Params;
use kconv_kafka::GroupOffsets;
use kconv_test_servers::{WITHOUT_AWS, python, read_iceberg_with_java, run};
use rdkafka::ClientConfig;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use serde_json::Value;

use crate::binary::{Sandbox, Worker, WorkerFile, binary};
use crate::on_broker::KAFKA;

const SINK: &str = "org.apache.iceberg.connect.IcebergSinkConnector";
const DEBEZIUM: &str = "transforms=row | \
    transforms.row.type=org.apache.iceberg.connect.transforms.DebeziumTransform";
/// So that a worker which is killed or frozen soon loses its partitions.
const SHORT_SESSION: &str = "consumer.session.timeout.ms=6000 | consumer.heartbeat.interval.ms=500";
const PACKAGES: &[&str] = &[
    "pyiceberg[pyarrow,pyiceberg-core,sql-sqlite]==0.12.0",
    "duckdb==1.5.5",
    "duckdb-extension-avro==1.5.5",
    "duckdb-extension-iceberg==1.5.5",
    "pytz",
    "botocore==1.45.11",
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Reader {
    Java,
    DuckDb,
    PyIceberg,
}

impl Reader {
    /// For each table its `columns`, and its `rows` in a fixed order with every
    /// value as text. `storage` are properties, each as `NAME=VALUE`.
    fn read(self, metadata_files: &[String], storage: &[String]) -> Vec<Value> {
        let in_python = |reader| {
            let mut python = script("read_iceberg.py");
            run(python
                .arg(reader)
                .args(storage)
                .arg("--")
                .args(metadata_files))
        };
        let lines = match self {
            Self::Java => read_iceberg_with_java(metadata_files, storage),
            Self::DuckDb => in_python("duckdb"),
            Self::PyIceberg => in_python("pyiceberg"),
        };
        let tables = lines.lines().filter(|it| it.starts_with('{')).map(|line| {
            let mut table: Value = serde_json::from_str(line).unwrap();
            (table["rows"].as_array_mut().unwrap()).sort_by_cached_key(Value::to_string);
            table
        });
        let tables = Vec::from_iter(tables);
        assert_eq!(tables.len(), metadata_files.len(), "{lines}");
        tables
    }
}

fn script(name: &str) -> Command {
    let mut command = python(PACKAGES);
    let path = format!("{}/tests/python/{name}", env!("CARGO_MANIFEST_DIR"));
    command.args(["-B", &path]).envs(WITHOUT_AWS);
    command
}

/// A `hadoop` catalog in a sandbox.
struct Warehouse<'a>(&'a Sandbox);

impl Warehouse<'_> {
    /// For a sink that creates its tables, and commits twice a second.
    fn settings(&self) -> String {
        format!(
            "iceberg.catalog.type=hadoop | iceberg.catalog.warehouse={} | \
             iceberg.tables.auto-create-enabled=true | iceberg.control.commit.interval-ms=500",
            self.0.path("warehouse").display()
        )
    }

    fn metadata_file(&self, table: &str) -> String {
        let folder = format!("warehouse/{}/metadata", table.replace('.', "/"));
        let files = (1..).map(|it| self.0.path(&format!("{folder}/v{it}.metadata.json")));
        let last = files.take_while(|it| it.exists()).last();
        last.unwrap_or_default().display().to_string()
    }

    /// Null if the table is missing.
    fn metadata(&self, table: &str) -> Value {
        let json = fs::read(self.metadata_file(table)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn record_count(&self, table: &str) -> usize {
        record_count(&self.metadata(table))
    }
}

/// That of a table's present snapshot.
fn summary(metadata: &Value) -> Value {
    let mut snapshots = metadata["snapshots"].as_array().into_iter().flatten();
    let current = snapshots.find(|it| it["snapshot-id"] == metadata["current-snapshot-id"]);
    current.map(|it| it["summary"].clone()).unwrap_or_default()
}

fn record_count(metadata: &Value) -> usize {
    (summary(metadata)["total-records"].as_str()).map_or(0, |it| it.parse().unwrap())
}

/// The values of a column of integers, sorted.
fn numbers(table: &Value, column: &str) -> Vec<usize> {
    let rows = table["rows"].as_array().unwrap().iter();
    let mut numbers =
        Vec::from_iter(rows.map(|it| it[column].as_str().unwrap().parse::<usize>().unwrap()));
    numbers.sort_unstable();
    numbers
}

/// Starts a worker whose AWS credentials are made up, unless `environment` has others.
fn start(
    sandbox: &Sandbox,
    file: &WorkerFile,
    connectors: &[String],
    environment: &[(&str, String)],
) -> Worker {
    let mut command = Command::new(binary());
    command.arg("worker").arg(&file.name).args(connectors);
    command.envs(WITHOUT_AWS).envs(environment.iter().cloned());
    Worker::once_ready(sandbox.spawn(&mut command), file.http)
}

/// Deals the values out to a topic's partitions in turn.
fn produce(topic: &str, partitions: i32, values: impl IntoIterator<Item = Value>) {
    let values = values.into_iter().map(|it| it.to_string().into_bytes());
    produce_bytes(topic, partitions, values);
}

fn produce_bytes(topic: &str, partitions: i32, values: impl IntoIterator<Item = Vec<u8>>) {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", KAFKA.address());
    let producer: BaseProducer = config.set("enable.idempotence", "true").create().unwrap();
    for (partition, value) in (0..partitions).cycle().zip(values) {
        let record = BaseRecord::<(), _>::to(topic).partition(partition);
        producer.send(record.payload(&value)).unwrap();
    }
    producer.flush(Duration::from_secs(60)).unwrap();
}

fn group(name: &str) -> GroupOffsets {
    let params = Params::new().with("bootstrap.servers", KAFKA.address());
    GroupOffsets::new(&params.with("group.id", name)).unwrap()
}

#[tokio::main(flavor = "current_thread")]
async fn on_runtime<T>(work: impl Future<Output = T>) -> T {
    work.await
}

/// Fails at once if a task has failed, in place of waiting in vain.
#[track_caller]
fn eventually_while_running(worker: &Worker, mut is_true: impl FnMut() -> bool) {
    kconv_test_servers::eventually(|| {
        assert!(!worker.log().contains("has failed"), "a task has failed");
        assert!(worker.http.serves("/connectors"), "the worker has ended");
        std::thread::sleep(Duration::from_millis(100));
        is_true()
    });
}

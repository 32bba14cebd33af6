//! Processor time and peak memory of our Iceberg sink and Java's. Each writes
//! Debezium's changes to the sample `orders`, as JSON without schemas, through
//! `DebeziumTransform` into one local table. Fails if ours takes more than a third
//! of either.
//!
//! Arguments: `KCONV [COPIES [ROUNDS]]`, where the binary has the features `kafka`
//! and `iceberg`, and a copy is 1,000 changes.
#![allow(clippy::print_stdout, clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use kconv_test_servers::{
    JavaWorker, Jvm, Kafka, KafkaOptions, Usage, WITHOUT_AWS, free_port, run,
};
use serde_json::Value;

const ORDERS: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../examples/data/orders.messages.jsonl.gz"
);
const CHANGES_PER_COPY: usize = 1000;
const FILES: [&str; 2] = ["worker.properties", "sink.properties"];

enum Worker {
    Java(Box<JavaWorker>),
    Kconv(Child),
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let kconv = arguments.next().expect("expected KCONV [COPIES [ROUNDS]]");
    let kconv: PathBuf = fs::canonicalize(kconv).unwrap();
    let mut number = |default: usize| arguments.next().map_or(default, |it| it.parse().unwrap());
    let (copies, rounds) = (number(1000), number(3));

    let (kafka, count) = (
        Kafka::start(KafkaOptions::default()),
        copies * CHANGES_PER_COPY,
    );
    let mut produce = Command::new(&kconv);
    produce.args(["produce", "-b", &kafka.address(), "-t", "orders"]);
    produce.args(["--from", "json", "--to", "plain-json"]);
    run(produce.args(vec![ORDERS; copies]).envs(WITHOUT_AWS));

    let start_java = |folder: &Path| {
        let worker = JavaWorker::spawn_with_iceberg(Jvm::Production, folder, &FILES);
        Worker::Java(Box::new(worker))
    };
    let start_kconv = |folder: &Path| {
        let mut worker = Command::new(&kconv);
        worker.arg("worker").args(FILES).current_dir(folder);
        Worker::Kconv(
            worker
                .envs(WITHOUT_AWS)
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    };
    let (mut java, mut ours) = (Vec::new(), Vec::new());
    for round in 0..rounds {
        ours.push(measure(
            &kafka,
            &format!("ours-{round}"),
            count,
            start_kconv,
        ));
        java.push(measure(&kafka, &format!("java-{round}"), count, start_java));
    }

    let [java, ours] = [java, ours].map(|mut runs| {
        runs.sort_by_key(|it| it.processor_time);
        runs[(rounds - 1) / 2]
    });
    println!("{count} changes; of {rounds} runs, the one with the median processor time.\n");
    println!("| Iceberg sink | processor time, with the start | peak resident |");
    println!("| --- | --: | --: |");
    for (name, it) in [("Java", java), ("kconv", ours)] {
        let (time, peak) = (it.processor_time.as_secs_f64(), it.peak_kib / 1024);
        println!("| {name} | {time:.1} s | {peak} MiB |");
    }
    let is_lean =
        ours.processor_time * 3 <= java.processor_time && ours.peak_kib * 3 <= java.peak_kib;
    assert!(is_lean, "ours takes over a third of the time or the memory");
}

/// What a worker has used by the time that its table has all the rows.
fn measure(kafka: &Kafka, name: &str, count: usize, start: impl Fn(&Path) -> Worker) -> Usage {
    let folder = tempfile::tempdir().unwrap();
    let converters = ["key", "value"].map(|side| {
        format!(
            "{side}.converter=org.apache.kafka.connect.json.JsonConverter\n\
             {side}.converter.schemas.enable=false\n"
        )
    });
    let worker = format!(
        "bootstrap.servers={}\nlisteners=http://127.0.0.1:{}\nplugin.discovery=service_load\n\
         offset.storage.file.filename=offsets\n{}",
        kafka.address(),
        free_port(),
        converters.concat()
    );
    let sink = format!(
        "name={name}\nconnector.class=org.apache.iceberg.connect.IcebergSinkConnector\n\
         topics=orders\ntransforms=row\n\
         transforms.row.type=org.apache.iceberg.connect.transforms.DebeziumTransform\n\
         iceberg.tables=db.orders\niceberg.tables.auto-create-enabled=true\n\
         iceberg.tables.evolve-schema-enabled=true\niceberg.control.commit.interval-ms=10000\n\
         iceberg.catalog.type=hadoop\niceberg.catalog.warehouse={}\n",
        folder.path().display()
    );
    for (file, text) in FILES.into_iter().zip([worker, sink]) {
        fs::write(folder.path().join(file), text).unwrap();
    }
    let (worker, started) = (start(folder.path()), Instant::now());
    let rows = || row_count(&folder.path().join("db/orders/metadata")).unwrap_or(0);
    while rows() < count {
        assert!(started.elapsed().as_secs() < 900, "{name} is stuck");
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(rows(), count, "{name} has repeated rows");
    Usage::of(match &worker {
        Worker::Java(worker) => worker.pid(),
        Worker::Kconv(child) => child.id(),
    })
}

fn row_count(metadata: &Path) -> Option<usize> {
    let version = fs::read_to_string(metadata.join("version-hint.text")).ok()?;
    let table = fs::read(metadata.join(format!("v{version}.metadata.json"))).ok()?;
    let table: Value = serde_json::from_slice(&table).ok()?;
    let totals = table["snapshots"].as_array()?.iter();
    let totals = totals.filter_map(|it| it["summary"]["total-records"].as_str()?.parse().ok());
    totals.max()
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Self::Kconv(child) = self {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

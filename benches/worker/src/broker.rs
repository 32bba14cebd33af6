//! A broker, and the topics that the parts read.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use kconv::Params;
use kconv_kafka::{Admin, Consumer, TopicConfig};
use kconv_test_servers::{Jvm, Kafka, KafkaOptions, Usage, eventually, run};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::process::kconv;

/// In the topic of [`Broker::records`].
pub(crate) const RECORDS: u64 = 1_000_000;
pub(crate) const RECORD_PARTITIONS: i32 = 3;
/// In the topic of [`Broker::changes`], which also has their tombstones.
pub(crate) const CHANGES: u64 = 500_000;
const CHANGES_IN_SAMPLE: u64 = 1000;
const RECORDS_IN_DUMP: u64 = 100_000;

pub(crate) struct Broker {
    /// It reads no messages.
    probe: Consumer,
    kafka: Kafka,
    records: OnceCell<&'static str>,
    changes: OnceCell<&'static str>,
}

/// A message of a dump: a value of 100 bytes, with a key and a header.
pub(crate) fn record(topic: &str, number: u64) -> Value {
    let (key, value) = (number.to_string(), format!("{number:x<100}"));
    json!({"topic": topic, "key": key, "value": value, "headers": [["origin", "bench"]]})
}

/// A file for [`Broker::produce`].
pub(crate) fn dump(messages: impl Iterator<Item = Value>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let mut lines = BufWriter::new(file.reopen().unwrap());
    messages.for_each(|message| writeln!(lines, "{message}").unwrap());
    lines.flush().unwrap();
    file
}

impl Broker {
    pub(crate) fn start(cluster_id: Option<&'static str>) -> Self {
        let kafka = Kafka::start(KafkaOptions {
            jvm: Jvm::Production,
            cluster_id,
            ..KafkaOptions::default()
        });
        Self {
            probe: Consumer::new(&client(&kafka)).unwrap(),
            kafka,
            records: OnceCell::new(),
            changes: OnceCell::new(),
        }
    }

    pub(crate) fn address(&self) -> String {
        self.kafka.address()
    }

    /// The settings of a client.
    pub(crate) fn client(&self) -> Params {
        client(&self.kafka)
    }

    pub(crate) fn usage(&self) -> Usage {
        Usage::of(self.kafka.pid())
    }

    /// A topic of [`record`]s, which is filled on first use.
    pub(crate) fn records(&self) -> &str {
        self.records.get_or_init(|| {
            self.create(&["records"], RECORD_PARTITIONS);
            self.add_records("records");
            "records"
        })
    }

    /// Adds [`RECORDS`] to a topic.
    pub(crate) fn add_records(&self, topic: &str) {
        let file = dump((0..RECORDS_IN_DUMP).map(|number| record(topic, number)));
        self.produce(file.path(), RECORDS / RECORDS_IN_DUMP, &[]);
    }

    /// A topic of two partitions with Debezium's changes to the sample `orders`, as JSON without
    /// schemas. It is filled on first use.
    pub(crate) fn changes(&self) -> &str {
        self.changes.get_or_init(|| {
            let sample = kconv_benches::repository("examples/data/orders.messages.jsonl.gz");
            let (mut convert, file) = (kconv("convert"), NamedTempFile::new().unwrap());
            let plain = run(convert.arg(sample).args(["--from=json", "--to=plain-json"]));
            std::fs::write(&file, plain).unwrap();
            self.create(&["changes"], 2);
            let copies = CHANGES / CHANGES_IN_SAMPLE;
            self.produce(file.path(), copies, &["-t", "changes", "--repartition"]);
            "changes"
        })
    }

    pub(crate) fn create(&self, topics: &[impl AsRef<str>], partitions: i32) {
        let shape = |name: &str| (name.to_owned(), TopicConfig::new(partitions, 1));
        let shapes = BTreeMap::from_iter(topics.iter().map(|it| shape(it.as_ref())));
        let runtime = tokio::runtime::Builder::new_current_thread().build();
        let admin = Admin::new(&self.client()).unwrap();
        (runtime.unwrap().block_on(admin.create_topics(&shapes))).unwrap();
        for topic in shapes.keys() {
            eventually(|| self.ends(topic).len() == partitions as usize);
        }
    }

    /// Writes the messages of a dump so many times.
    pub(crate) fn produce(&self, dump: &Path, copies: u64, arguments: &[&str]) {
        let mut produce = kconv("produce");
        produce.args(["-b", &self.address(), "--input-format=messages"]);
        produce.args(["--from=bytes", "--to=bytes"]).args(arguments);
        run(produce.args(vec![dump; copies as usize]));
    }

    /// How many messages a topic has; 0 until it exists.
    pub(crate) fn count(&self, topic: &str) -> u64 {
        self.ends(topic).into_iter().sum()
    }

    /// Waits until a topic has at least so many messages, and says how many it has. Only a topic
    /// that stands still runs out of time.
    pub(crate) fn wait_for_at_least(&self, topic: &str, count: u64) -> u64 {
        let mut seen = self.count(topic);
        while seen < count {
            std::thread::sleep(Duration::from_millis(50));
            let before = seen;
            eventually(|| {
                seen = self.count(topic);
                seen > before
            });
        }
        seen
    }

    /// Waits until a topic has exactly so many messages.
    pub(crate) fn wait_for(&self, topic: &str, count: u64) {
        let found = self.wait_for_at_least(topic, count);
        assert_eq!(found, count, "{topic} has repeated messages");
    }

    fn ends(&self, topic: &str) -> Vec<u64> {
        let count = self.probe.partition_count(topic, Duration::from_secs(10));
        let partitions = (0..count.ok().flatten().unwrap_or(0)).map(|it| (topic.to_owned(), it));
        let ranges = self.probe.offset_ranges(&Vec::from_iter(partitions));
        Vec::from_iter(ranges.into_iter().flatten().map(|it| it.end as u64))
    }
}

fn client(kafka: &Kafka) -> Params {
    (Params::new().with("bootstrap.servers", kafka.address()))
        .with("allow.auto.create.topics", "false")
}

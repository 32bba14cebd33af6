//! Workers are killed and frozen inside a transaction, and a `read_committed` consumer still sees
//! each record once, in order.

mod distributed;
mod mirror;
mod postgres;
mod standalone;

use std::time::{Duration, Instant};

use kconv_test_servers::{eventually, signal};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use super::counted;
use crate::binary::Sandbox;
use crate::on_broker::{KAFKA, Topic, assert_same};

const PATIENCE: Duration = Duration::from_secs(60);
/// With ten minutes for a transaction, only fencing ends one that is lost.
const ENABLED: &str = "exactly.once.source.support=enabled | \
    producer.transaction.timeout.ms=600000 | offset.storage.partitions=3 | \
    status.storage.partitions=1 | key.converter=org.apache.kafka.connect.storage.StringConverter | \
    value.converter=org.apache.kafka.connect.storage.StringConverter";

/// One partition that is written in transactions.
struct Output {
    topic: &'static str,
    partition: i32,
    committed: BaseConsumer,
    uncommitted: BaseConsumer,
}

/// A file of numbered lines that grows.
struct Lines<'a> {
    sandbox: &'a Sandbox,
    file: &'static str,
}

impl Output {
    fn create(topic: &'static str) -> Self {
        Topic::create(topic, 1, &[]);
        Self::of(topic, 0)
    }

    fn of(topic: &'static str, partition: i32) -> Self {
        let [committed, uncommitted] = ["read_committed", "read_uncommitted"].map(|level| {
            ClientConfig::new()
                .set("bootstrap.servers", KAFKA.address())
                .set("group.id", "tests")
                .set("enable.auto.commit", "false")
                .set("enable.partition.eof", "true")
                .set("fetch.wait.max.ms", "10")
                .set("isolation.level", level)
                .create()
                .unwrap()
        });
        Self {
            topic,
            partition,
            committed,
            uncommitted,
        }
    }

    fn has_open_transaction(&self) -> bool {
        // In this order, a transaction that begins or ends in between does not count.
        let [end, committed_end] = [&self.uncommitted, &self.committed].map(|consumer| {
            let found = consumer.fetch_watermarks(self.topic, self.partition, PATIENCE);
            found.unwrap().1
        });
        committed_end < end
    }

    /// Feeds the worker until it has a transaction open here, and leaves it frozen so.
    fn freeze_in_transaction(&self, pid: u32, mut feed: impl FnMut()) {
        eventually(|| {
            feed();
            let fed = Instant::now();
            // A transaction may last only milliseconds.
            while !self.has_open_transaction() && fed.elapsed() < Duration::from_secs(2) {
                std::thread::sleep(Duration::from_millis(2));
            }
            signal(pid, "STOP");
            // A commit that is under way gets its time.
            std::thread::sleep(Duration::from_millis(200));
            let is_open = self.has_open_transaction();
            if !is_open {
                signal(pid, "CONT");
            }
            is_open
        });
    }

    fn values(&self) -> Vec<String> {
        self.read(&self.committed)
    }

    /// Waits until as many are committed, which must be these.
    #[track_caller]
    fn wait_for(&self, expected: &[String]) {
        eventually(|| {
            std::thread::sleep(Duration::from_millis(300));
            !self.has_open_transaction() && self.values().len() >= expected.len()
        });
        assert_same(&self.values(), expected);
    }

    /// Repeats `strike` until it has had records aborted so many times. It must end with all
    /// records committed.
    fn until_aborted(&self, times: usize, mut strike: impl FnMut()) {
        let count_aborted = || self.read(&self.uncommitted).len() - self.values().len();
        let (mut aborted, mut hits) = (count_aborted(), 0);
        for _ in 0..times + 5 {
            strike();
            let before = std::mem::replace(&mut aborted, count_aborted());
            hits += usize::from(aborted > before);
            if hits == times {
                return;
            }
        }
        panic!("records were aborted only {hits} times");
    }

    fn read(&self, consumer: &BaseConsumer) -> Vec<String> {
        let (mut start, mut values) = (TopicPartitionList::new(), Vec::new());
        start
            .add_partition_offset(self.topic, self.partition, Offset::Offset(0))
            .unwrap();
        consumer.assign(&start).unwrap();
        loop {
            match consumer.poll(PATIENCE).unwrap() {
                Err(KafkaError::PartitionEOF(_)) => break,
                message => {
                    let message = message.unwrap();
                    let value = message.payload().unwrap_or_default();
                    values.push(String::from_utf8_lossy(value).into_owned());
                }
            }
        }
        consumer.unassign().unwrap();
        values
    }
}

impl<'a> Lines<'a> {
    fn new(sandbox: &'a Sandbox, file: &'static str) -> Self {
        let lines = Self { sandbox, file };
        lines.feed();
        lines
    }

    fn feed(&self) {
        let count = self.all().len();
        (self.sandbox).append(self.file, counted(count + 1..=count + 1000));
    }

    fn all(&self) -> Vec<String> {
        self.sandbox.lines(self.file)
    }
}

//! Tests on Kafka. They share one broker, so each has topics, groups and client ids of its own.

mod administration;
mod own_connectors;
mod reading;
mod replay;
mod selecting;
mod settings;
mod transactions;
mod worker;
mod writing;

use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use kconv_test_servers::{Kafka, KafkaOptions, eventually};
use pollster::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::OwnedMessage;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

const PATIENCE: Duration = Duration::from_secs(60);
const TEXT: &str = "--from string --to string";
const DEAD_LETTERS: &str = "errors.deadletterqueue.topic.replication.factor=1 | \
                            errors.deadletterqueue.context.headers.enable=true | errors.deadletterqueue.topic.name";

pub(crate) static KAFKA: LazyLock<Kafka> = LazyLock::new(|| {
    Kafka::start(KafkaOptions {
        tls: true,
        sasl: true,
        ..KafkaOptions::default()
    })
});

/// A topic, of which partition 0 is used.
pub(crate) struct Topic(&'static str);

fn servers() -> String {
    format!("bootstrap.servers={}", KAFKA.address())
}

/// A distributed worker, whose topics start with its group's name.
fn group(name: &str) -> String {
    let topics = ["config", "offset", "status"].map(|it| {
        format!("{it}.storage.topic={name}-{it} | {it}.storage.partitions=1 | {it}.storage.replication.factor=1")
    });
    format!(
        "{} | group.id={name} | session.timeout.ms=60000 | {}",
        servers(),
        topics.join(" | ")
    )
}

fn client() -> ClientConfig {
    ClientConfig::new()
        .set("bootstrap.servers", KAFKA.address())
        .clone()
}

fn admin() -> AdminClient<DefaultClientContext> {
    client().create().unwrap()
}

/// Lines of at least this length that start with their numbers.
fn numbered(numbers: Range<usize>, length: usize) -> Vec<String> {
    numbers
        .map(|number| format!("{number:x<length$}"))
        .collect()
}

/// Says where two lists part, in place of printing them.
#[track_caller]
pub(crate) fn assert_same(found: &[String], expected: &[String]) {
    let same = found
        .iter()
        .zip(expected)
        .take_while(|(one, other)| one == other)
        .count();
    let [one, other] =
        [found, expected].map(|it| it.get(same).map(|line| &line[..line.len().min(20)]));
    assert!(
        found == expected,
        "line {same} of {} is {one:?}, not {other:?}",
        found.len()
    );
}

/// A producer with a transaction open, in which it has written these keys and values.
fn transaction(topic: &Topic, records: &[(&str, &str)]) -> BaseProducer {
    let mut config = client();
    config
        .set("transactional.id", topic.0)
        .set("transaction.timeout.ms", "600000");
    let producer: BaseProducer = config.create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    for (key, value) in records {
        producer
            .send(
                BaseRecord::to(topic.0)
                    .partition(0)
                    .key(*key)
                    .payload(*value),
            )
            .unwrap();
    }
    producer.flush(PATIENCE).unwrap();
    producer
}

impl Topic {
    pub(crate) fn create(name: &'static str, partitions: i32, settings: &[(&str, &str)]) -> Self {
        let (admin, new) = (
            admin(),
            NewTopic::new(name, partitions, TopicReplication::Fixed(1)),
        );
        let new = settings
            .iter()
            .fold(new, |new, (name, value)| new.set(name, value));
        block_on(admin.create_topics([&new], &AdminOptions::new()))
            .unwrap()
            .remove(0)
            .unwrap();
        eventually(|| {
            admin
                .inner()
                .fetch_watermarks(name, partitions - 1, PATIENCE)
                .is_ok()
        });
        Self(name)
    }

    fn new(name: &'static str) -> Self {
        Self::create(name, 1, &[])
    }

    fn delete(&self) {
        block_on(admin().delete_topics(&[self.0], &AdminOptions::new()))
            .unwrap()
            .remove(0)
            .unwrap();
    }

    fn delete_before(&self, offset: i64) {
        let offsets = self.at(Offset::Offset(offset));
        block_on(admin().delete_records(&offsets, &AdminOptions::new())).unwrap();
    }

    fn send(&self, values: &[String]) {
        self.send_records(
            values
                .iter()
                .map(|value| BaseRecord::to(self.0).payload(value.as_str())),
        );
    }

    fn send_records<'a>(&self, records: impl IntoIterator<Item = BaseRecord<'a, str, str>>) {
        let mut config = client();
        config
            .set("enable.idempotence", "true")
            .set("message.max.bytes", "10000000");
        let producer: BaseProducer = config.create().unwrap();
        records
            .into_iter()
            .for_each(|record| producer.send(record.partition(0)).unwrap());
        producer.flush(PATIENCE).unwrap();
    }

    fn messages(&self) -> Vec<OwnedMessage> {
        let mut config = client();
        config
            .set("group.id", "tests")
            .set("enable.partition.eof", "true")
            .set("fetch.wait.max.ms", "10");
        let (consumer, mut messages): (BaseConsumer, _) = (config.create().unwrap(), Vec::new());
        consumer.assign(&self.at(Offset::Beginning)).unwrap();
        loop {
            match consumer.poll(PATIENCE).unwrap() {
                Ok(message) => messages.push(message.detach()),
                Err(KafkaError::PartitionEOF(_)) => return messages,
                Err(error) => {
                    assert_eq!(
                        error.rdkafka_error_code(),
                        Some(Code::UnknownTopicOrPartition)
                    )
                }
            }
        }
    }

    fn values(&self) -> Vec<String> {
        let text = |message: &OwnedMessage| {
            String::from_utf8_lossy(message.payload().unwrap_or_default()).into_owned()
        };
        self.messages().iter().map(text).collect()
    }

    fn at(&self, offset: Offset) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(self.0, 0, offset).unwrap();
        list
    }
}

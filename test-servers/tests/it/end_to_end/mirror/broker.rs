//! Writing to and reading from one of the two brokers, with clients other than those under test.

use std::time::Duration;

use kconv::Params;
use kconv_kafka::Admin;
use kconv_test_servers::{Kafka, eventually};
use pollster::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::message::{BorrowedMessage, Header, Headers, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Broker(pub(super) Kafka);

/// All of a record that its copy must have too.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Record {
    pub(super) partition: i32,
    pub(super) timestamp: i64,
    pub(super) key: Option<Vec<u8>>,
    pub(super) value: Option<Vec<u8>>,
    pub(super) headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Broker {
    pub(super) fn address(&self) -> String {
        self.0.address()
    }

    pub(super) fn admin(&self) -> Admin {
        Admin::new(&Params::new().with("bootstrap.servers", self.address())).unwrap()
    }

    pub(super) fn create(&self, topic: &str, partitions: i32, settings: &[(&str, &str)]) {
        let new = NewTopic::new(topic, partitions, TopicReplication::Fixed(1));
        let new = (settings.iter()).fold(new, |new, (name, value)| new.set(name, value));
        let client = self.admin_client();
        let created = block_on(client.create_topics([&new], &AdminOptions::new()));
        created.unwrap().remove(0).unwrap();
        self.wait_for(topic, partitions);
    }

    pub(super) fn wait_for(&self, topic: &str, partitions: i32) {
        let consumer = self.consumer("tests");
        eventually(|| (consumer.fetch_watermarks(topic, partitions - 1, PATIENCE)).is_ok());
    }

    pub(super) fn delete(&self, topic: &str) {
        let client = self.admin_client();
        let deleted = block_on(client.delete_topics(&[topic], &AdminOptions::new()));
        deleted.unwrap().remove(0).unwrap();
        eventually(|| !self.topics().iter().any(|it| it == topic));
    }

    /// In partition 0.
    pub(super) fn delete_before(&self, topic: &str, offset: i64) {
        let (client, offsets) = (self.admin_client(), at(topic, Offset::Offset(offset)));
        block_on(client.delete_records(&offsets, &AdminOptions::new())).unwrap();
    }

    pub(super) fn topics(&self) -> Vec<String> {
        let metadata = self.consumer("tests").fetch_metadata(None, PATIENCE);
        let metadata = metadata.unwrap();
        let names = metadata.topics().iter().map(|it| it.name().to_owned());
        names.collect()
    }

    pub(super) fn send(&self, topic: &str, records: &[Record]) {
        let producer = self.config().set("enable.idempotence", "true").create();
        send(&producer.unwrap(), topic, records);
    }

    /// A producer that has written these in a transaction, which is still open.
    pub(super) fn transaction(&self, topic: &str, records: &[Record]) -> Transaction {
        let producer = self.config().set("transactional.id", topic).create();
        let producer: BaseProducer = producer.unwrap();
        producer.init_transactions(PATIENCE).unwrap();
        producer.begin_transaction().unwrap();
        send(&producer, topic, records);
        Transaction(producer)
    }

    /// The committed ones, by partition. A topic that does not exist has none.
    pub(super) fn records(&self, topic: &str) -> Vec<Record> {
        let consumer = self.consumer("tests");
        let metadata = consumer.fetch_metadata(Some(topic), PATIENCE).unwrap();
        let mut starts = TopicPartitionList::new();
        for partition in metadata.topics()[0].partitions() {
            (starts.add_partition_offset(topic, partition.id(), Offset::Beginning)).unwrap();
        }
        read(&consumer, &starts)
    }

    /// What a group would read next in partition 0, if it has an offset there.
    pub(super) fn unread(&self, group: &str, topic: &str) -> Option<Vec<Record>> {
        let start = Offset::Offset(self.committed(group, topic)?);
        Some(read(&self.consumer("tests"), &at(topic, start)))
    }

    pub(super) fn committed(&self, group: &str, topic: &str) -> Option<i64> {
        let consumer = self.consumer(group);
        let offsets = consumer.committed_offsets(at(topic, Offset::Invalid), PATIENCE);
        let offset = offsets.ok()?.elements()[0].offset();
        offset.to_raw().filter(|it| *it >= 0)
    }

    /// In partition 0, with the group's name as metadata.
    pub(super) fn commit(&self, group: &str, topic: &str, offset: i64) {
        let offsets = at(topic, Offset::Offset(offset));
        offsets.elements()[0].set_metadata(group);
        let consumer = self.consumer(group);
        // A broker that has just started has no coordinator yet.
        eventually(|| consumer.commit(&offsets, CommitMode::Sync).is_ok());
    }

    /// It stays in the group until it is dropped, and commits nothing.
    pub(super) fn join(&self, group: &str, topic: &str) -> BaseConsumer {
        let consumer = self.consumer(group);
        consumer.subscribe(&[topic]).unwrap();
        eventually(|| {
            consumer.poll(Duration::ZERO);
            consumer.assignment().unwrap().count() > 0
        });
        consumer
    }

    fn config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.address());
        config.set("allow.auto.create.topics", "false");
        config
    }

    fn admin_client(&self) -> AdminClient<DefaultClientContext> {
        self.config().create().unwrap()
    }

    fn consumer(&self, group: &str) -> BaseConsumer {
        let mut config = self.config();
        config.set("group.id", group).set("fetch.wait.max.ms", "10");
        config.set("enable.auto.commit", "false");
        config.set("enable.partition.eof", "true").create().unwrap()
    }
}

pub(super) struct Transaction(BaseProducer);

impl Transaction {
    pub(super) fn commit(self) {
        self.0.commit_transaction(PATIENCE).unwrap();
    }

    pub(super) fn abort(self) {
        self.0.abort_transaction(PATIENCE).unwrap();
    }
}

impl Record {
    fn of(message: &BorrowedMessage<'_>) -> Self {
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Self {
            partition: message.partition(),
            timestamp: message.timestamp().to_millis().unwrap(),
            key: message.key().map(<[u8]>::to_vec),
            value: message.payload().map(<[u8]>::to_vec),
            headers: Vec::from_iter(
                headers.map(|it| (it.key.to_owned(), it.value.map(<[u8]>::to_vec))),
            ),
        }
    }
}

fn at(topic: &str, offset: Offset) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    list.add_partition_offset(topic, 0, offset).unwrap();
    list
}

fn send(producer: &BaseProducer, topic: &str, records: &[Record]) {
    for record in records {
        let mut sent = BaseRecord::<[u8], [u8]>::to(topic).partition(record.partition);
        (sent.key, sent.payload) = (record.key.as_deref(), record.value.as_deref());
        let headers = (record.headers.iter()).fold(OwnedHeaders::new(), |all, (key, value)| {
            let value = value.as_deref();
            all.insert(Header { key, value })
        });
        let sent = sent.timestamp(record.timestamp).headers(headers);
        producer.send(sent).unwrap();
    }
    producer.flush(PATIENCE).unwrap();
}

fn read(consumer: &BaseConsumer, starts: &TopicPartitionList) -> Vec<Record> {
    consumer.assign(starts).unwrap();
    let (mut records, mut ended) = (Vec::new(), std::collections::HashSet::new());
    while ended.len() < starts.count() {
        match consumer.poll(PATIENCE).unwrap() {
            Ok(message) => records.push(Record::of(&message)),
            Err(KafkaError::PartitionEOF(partition)) => drop(ended.insert(partition)),
            Err(error) => assert_eq!(
                error.rdkafka_error_code(),
                Some(Code::UnknownTopicOrPartition)
            ),
        }
    }
    records.sort_by_key(|it| it.partition);
    records
}

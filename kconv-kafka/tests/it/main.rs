//! The public API, on librdkafka's mock cluster. What that lacks is tested in `test-servers`.
#![allow(clippy::unwrap_used)]

mod admin;
mod consumer;
mod producer;
mod settings;

use kconv::{Message, Params};
use kconv_kafka::TopicWriter;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;

/// It has the topic `t`, with two partitions.
struct Cluster(MockCluster<'static, DefaultProducerContext>);

impl Cluster {
    fn new() -> Self {
        let mock = MockCluster::new(1).unwrap();
        mock.create_topic("t", 2, 1).unwrap();
        Self(mock)
    }

    fn params(&self) -> Params {
        Params::new().with("bootstrap.servers", self.0.bootstrap_servers())
    }

    fn send(&self, partition: i32, count: usize) {
        let writer = TopicWriter::open(&self.params()).unwrap();
        (0..count).for_each(|_| writer.send(&message(partition)).unwrap());
        writer.flush().unwrap();
    }
}

fn message(partition: i32) -> Message<'static> {
    let mut message = Message::new("t").with_value(b"value");
    message.partition = Some(partition);
    message
}

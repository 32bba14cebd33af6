//! Copies a topic until it is killed, with nothing but `rdkafka`. It has the worker's client
//! settings and allocator, but commits no offsets and looks at no delivery.
//!
//! Arguments: `BROKER FROM TO`.

use std::error::Error;
use std::time::Duration;

use kconv::Params;
use kconv_kafka::settings::{Client, native};
use rdkafka::Message as _;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{BorrowedHeaders, BorrowedMessage};
use rdkafka::producer::{BaseProducer, BaseRecord};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Between two looks for delivery reports, as many as in a batch of the worker's.
const BATCH: usize = 500;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [broker, from, to] = &arguments[..] else {
        return Err("expected BROKER FROM TO".into());
    };
    let params = Params::new().with("bootstrap.servers", broker);
    let producer: BaseProducer = native(&params, Client::Producer)?.create()?;
    let params = params.with("group.id", to);
    let consumer: BaseConsumer = native(&params, Client::Consumer)?.create()?;
    consumer.subscribe(&[from])?;
    loop {
        let polled = std::iter::from_fn(|| consumer.poll(Duration::from_millis(100)));
        for message in polled.take(BATCH) {
            send(&producer, &message?, to)?;
        }
        producer.poll(Duration::ZERO);
    }
}

fn send(
    producer: &BaseProducer,
    message: &BorrowedMessage<'_>,
    topic: &str,
) -> Result<(), KafkaError> {
    let mut record = BaseRecord::to(topic);
    (record.key, record.payload) = (message.key(), message.payload());
    record.timestamp = message.timestamp().to_millis();
    record.headers = message.headers().map(BorrowedHeaders::detach);
    while let Err((error, kept)) = producer.send(record) {
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::QueueFull) {
            return Err(error);
        }
        producer.poll(Duration::from_millis(1));
        record = kept;
    }
    Ok(())
}

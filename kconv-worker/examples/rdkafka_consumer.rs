//! Reads a topic with an `rdkafka` consumer of your own, and prints it converted by a `Pipeline`.
//!
//! ```text
//! cargo run -p kconv-worker --features rdkafka-0_40 --example rdkafka_consumer -- localhost:9092 orders
//! ```
#![allow(clippy::print_stdout)]

use kconv::{Format, MessageBuffer, Pipeline, Side};
use kconv_worker::rdkafka_0_40::message;
use rdkafka::ClientConfig;
use rdkafka::consumer::{Consumer, StreamConsumer};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [brokers, topic] = arguments.as_slice() else {
        return Err("expected BROKERS TOPIC".into());
    };

    let keys = Format::String.params(Side::Key);
    let from = Format::Json.params(Side::Value).over(&keys);
    let to = Format::Readable.params(Side::Value).over(&keys);
    let (mut pipeline, mut converted) = (Pipeline::new(&from, &to)?, MessageBuffer::new());

    let consumer: StreamConsumer = ClientConfig::new()
        .set("bootstrap.servers", brokers)
        .set("group.id", "kconv-example")
        .set("auto.offset.reset", "earliest")
        .set("enable.auto.offset.store", "false")
        .create()?;
    consumer.subscribe(&[topic])?;
    loop {
        let consumed = consumer.recv().await?;
        pipeline
            .convert(&message(&consumed)?, &mut converted)
            .await?;
        for message in converted.drain() {
            println!(
                "{}",
                String::from_utf8_lossy(message.value.as_deref().unwrap_or(b"null"))
            );
        }
        consumer.store_offset_from_message(&consumed)?;
    }
}

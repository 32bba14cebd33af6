//! Encodes records with Connect's settings, and sends them with an `rdkafka` producer of your own.
//!
//! ```text
//! cargo run -p kconv-worker --features rdkafka-0_40 --example rdkafka_producer -- localhost:9092 orders
//! ```

use std::time::Duration;

use kconv::{Data, Decimal, Encoder, Format, MessageBuffer, Record, SchemaBuilder, Side};
use kconv_worker::rdkafka_0_40::future_record;
use rdkafka::ClientConfig;
use rdkafka::producer::FutureProducer;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [brokers, topic] = arguments.as_slice() else {
        return Err("expected BROKERS TOPIC".into());
    };

    let settings = Format::Json
        .params(Side::Value)
        .over(&Format::String.params(Side::Key));
    let (mut encoder, mut messages) = (Encoder::new(&settings)?, MessageBuffer::new());
    let schema = SchemaBuilder::structure()
        .field("total", SchemaBuilder::decimal(2))
        .build()?;
    let order = Data::builder(&schema)
        .set("total", Decimal::new(1234, 2))?
        .build()?;
    let record = Record::new(topic.as_str())
        .with_key(Data::schemaless("17"))
        .with_value(order);
    encoder.encode(record, &mut messages).await?;

    let producer: FutureProducer = ClientConfig::new()
        .set("bootstrap.servers", brokers)
        // A key then goes to the partition that Java would choose.
        .set("partitioner", "murmur2_random")
        .create()?;
    for message in messages.drain() {
        producer
            .send(future_record(&message), Duration::from_secs(10))
            .await
            .map_err(|(error, _)| error)?;
    }
    Ok(())
}

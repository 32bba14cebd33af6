//! A source that publishes its own structs as Avro.

use kconv::{Blocking, Data, Encoder, MessageBuffer, Params, Record, Result, SchemaBuilder};

const SETTINGS: &str = "
    key.converter=org.apache.kafka.connect.storage.StringConverter
    value.converter=io.confluent.connect.avro.AvroConverter
    value.converter.schema.registry.url=mock://shop
";

#[derive(serde::Serialize)]
struct Payment {
    id: i64,
    /// `rust_decimal::Decimal` does as well.
    amount: &'static str,
    paid_at: jiff::Timestamp,
}

#[expect(clippy::print_stdout)]
fn main() -> Result<()> {
    // `kconv::Schemas::fetch` gives the schema of a subject instead.
    let schema = SchemaBuilder::structure()
        .name("shop.Payment")
        .field("id", SchemaBuilder::int64())
        .field("amount", SchemaBuilder::decimal(2))
        .field("paid_at", SchemaBuilder::timestamp())
        .build()?;
    let mut encoder = Blocking::new(Encoder::new(&Params::parse(
        SETTINGS,
        "source.properties",
    )?)?);

    let payment = Payment {
        id: 1,
        amount: "12.5",
        paid_at: jiff::Timestamp::UNIX_EPOCH,
    };
    let record = Record::new("payments")
        .with_key(Data::schemaless(payment.id.to_string()))
        .with_value(Data::serialize(&payment, &schema)?);
    let mut messages = MessageBuffer::new();
    encoder.encode(record, &mut messages)?;

    for message in messages.drain() {
        // The magic byte, the schema's id, and the three fields.
        assert_eq!(
            message.value.as_deref(),
            Some(&[0, 0, 0, 0, 1, 2, 4, 0x04, 0xe2, 0][..])
        );
        println!(
            "send to {}: {:02x?}",
            message.topic,
            message.value.unwrap_or_default()
        );
    }
    Ok(())
}

//! A sink that reads Debezium's Avro into structs.

use kconv::debezium::{Emitter, Event, Receiver, RowLines};
use kconv::{Blocking, Decoder, Encoder, MaybeUnchanged, MessageBuffer, Params, Result};

const SETTINGS: &str = "
    key.converter=io.confluent.connect.avro.AvroConverter
    value.converter=io.confluent.connect.avro.AvroConverter
    schema.registry.url=mock://shop
";

#[derive(Debug, serde::Deserialize)]
struct Order {
    id: i64,
    /// `rust_decimal::Decimal` does as well.
    total: String,
    placed_at: jiff::Timestamp,
    /// PostgreSQL leaves a large value out of an update that does not change it.
    note: MaybeUnchanged<Option<String>>,
}

#[expect(clippy::print_stdout)]
fn main() -> Result<()> {
    let params = Params::parse(SETTINGS, "sink.properties")?;
    let decoder = Blocking::new(Decoder::new(&Receiver::decoder_params(&params))?);
    let receiver = Receiver::new(&params)?;

    let mut records = Vec::new();
    topic(&params)?
        .drain()
        .try_for_each(|message| decoder.decode(&message, &mut records))?;
    for record in &records {
        let Event::Change(change) = receiver.receive(record)? else {
            continue;
        };
        if let Some(row) = change.after {
            let Order {
                id,
                total,
                placed_at,
                note,
            } = row.deserialize()?;
            println!("upsert {id}: {total} at {placed_at}, note {note:?}");
        } else if let Some(key) = change.key {
            println!("delete {:?}", key.get("id")?);
        }
    }
    Ok(())
}

/// Stands in for your Kafka client.
fn topic(params: &Params) -> Result<MessageBuffer> {
    let emitter = Emitter::new(&params.clone().with("topic.prefix", "shop"))?;
    let (mut lines, mut records, mut messages) =
        (RowLines::new(), Vec::new(), MessageBuffer::new());
    for line in include_str!("change_events.jsonl").lines() {
        lines
            .read(line)?
            .iter()
            .try_for_each(|change| emitter.emit(change, &mut records))?;
    }
    let mut encoder = Blocking::new(Encoder::new(params)?);
    records
        .into_iter()
        .try_for_each(|record| encoder.encode(record, &mut messages))?;
    Ok(messages)
}

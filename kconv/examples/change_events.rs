//! A sink that reads Debezium's Avro into structs, and keeps a copy of the table.

use std::collections::BTreeMap;

use kconv::debezium::{Action, Emitter, Event, Receiver, RowLines};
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

/// Stands in for your database.
type Orders = BTreeMap<i64, Order>;

#[expect(clippy::print_stdout)]
fn main() -> Result<()> {
    let params = Params::parse(SETTINGS, "sink.properties")?;
    let decoder = Blocking::new(Decoder::new(&Receiver::decoder_params(&params))?);
    let receiver = Receiver::new(&params)?;

    let mut records = Vec::new();
    topic(&params)?
        .drain()
        .try_for_each(|message| decoder.decode(&message, &mut records))?;
    let mut orders = Orders::new();
    for record in &records {
        if let Event::Change(change) = receiver.receive(record)? {
            change
                .actions()?
                .try_for_each(|action| apply(action, &mut orders))?;
        }
    }

    for Order {
        id,
        total,
        placed_at,
        note,
    } in orders.values()
    {
        println!("{id}: {total} at {placed_at}, note {note:?}");
    }
    // Only the first event had the note, and the order has had another key since.
    assert_eq!(orders.keys().collect::<Vec<_>>(), [&2]);
    assert_eq!(
        orders[&2].note,
        MaybeUnchanged::Value(Some("ring twice".to_owned()))
    );
    Ok(())
}

fn apply(action: Action<'_>, orders: &mut Orders) -> Result<()> {
    match action {
        Action::Move(keys) => {
            let (old, id) = (keys.old_key().get_as("id")?, keys.new_key().get_as("id")?);
            if !orders.contains_key(&id)
                && let Some(order) = orders.remove(&old)
            {
                orders.insert(id, Order { id, ..order });
            }
        }
        Action::Upsert(row) => {
            let mut order: Order = row.deserialize()?;
            if let (MaybeUnchanged::Unchanged, Some(stored)) =
                (&order.note, orders.remove(&order.id))
            {
                order.note = stored.note;
            }
            orders.insert(order.id, order);
        }
        Action::Delete(key) => _ = orders.remove(&key.get_as("id")?),
        Action::Truncate => orders.clear(),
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

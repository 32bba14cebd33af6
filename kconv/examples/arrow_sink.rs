//! A sink for a columnar store: messages of any converter become Arrow batches.
//!
//! DataFusion, Polars, DuckDB and ClickHouse all take such batches. This one adds up a column.

use kconv::arrow::arrow_array::RecordBatch;
use kconv::arrow::arrow_array::cast::AsArray;
use kconv::arrow::arrow_array::types::Decimal128Type;
use kconv::arrow::{Batcher, Columns};
use kconv::{Blocking, Decimal, Decoder, Message, Params, Result};

const SETTINGS: &str = "
    key.converter=org.apache.kafka.connect.storage.StringConverter
    value.converter=org.apache.kafka.connect.json.JsonConverter
";

const SCHEMA: &str = r#"{"type":"struct","fields":[
    {"field":"total","type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"2"}},
    {"field":"paid_at","type":"int64","name":"io.debezium.time.MicroTimestamp"}]}"#;

#[expect(clippy::print_stdout)]
fn main() -> Result<()> {
    let decoder = Blocking::new(Decoder::new(&Params::parse(SETTINGS, "sink.properties")?)?);
    let mut batcher = Batcher::new().with_columns(Columns::KEY);

    let mut records = Vec::new();
    for message in poll() {
        decoder.decode(&message, &mut records)?;
        for record in records.drain(..) {
            batcher.push(&record)?;
        }
    }
    // Store every batch before the consumer's offsets are committed.
    batcher.flush()?;
    let cents: i128 = batcher.drain().map(|batch| store(&batch)).sum();

    assert_eq!(cents, 1750);
    println!("the total is {}", Decimal::new(cents, 2));
    Ok(())
}

/// Stands for a Kafka consumer. The last message is a tombstone, which becomes a row of nulls.
fn poll() -> [Message<'static>; 3] {
    let message = |key: &'static str| Message::new("payments").with_key(key.as_bytes());
    let payment = |total| {
        let payload = format!(r#"{{"total":{total},"paid_at":1700000000000001}}"#);
        format!(r#"{{"schema":{SCHEMA},"payload":{payload}}}"#).into_bytes()
    };
    [
        message("1").with_value(payment("12.50")),
        message("2").with_value(payment("5.00")),
        message("3"),
    ]
}

/// Stands for the store, and gives the sum of `total`.
fn store(batch: &RecordBatch) -> i128 {
    let totals = batch["total"].as_primitive::<Decimal128Type>();
    totals.iter().flatten().sum()
}

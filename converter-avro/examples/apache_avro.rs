//! Code that works with `apache-avro`'s values hands them to Connect, and takes them back.
//!
//! Run it with `cargo run -p converter-avro --features apache-avro-0_23 --example apache_avro`.

#![allow(clippy::print_stdout)]

use apache_avro::Decimal;
use apache_avro::types::Value;
use converter_avro::apache_avro_0_23::Bridge;
use converter_core::Params;

const ORDER: &str = r#"{
  "type": "record", "name": "shop.Order", "fields": [
    {"name": "id", "type": "long"},
    {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAID"]}},
    {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}
  ]
}"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bridge = Bridge::from_avro(&apache_avro::Schema::parse_str(ORDER)?, &Params::new())?;
    let order = Value::Record(vec![
        ("id".to_owned(), Value::Long(7)),
        ("state".to_owned(), Value::Enum(1, "PAID".to_owned())),
        (
            "total".to_owned(),
            Value::Decimal(Decimal::new(1234_i16.to_be_bytes())?),
        ),
    ]);

    let data = bridge.to_connect(&order)?;
    println!("state: {}", data.field("state")?.as_str()?);
    println!("total: {}", data.field("total")?.as_decimal()?);

    assert_eq!(bridge.to_avro(&data)?, order);
    Ok(())
}

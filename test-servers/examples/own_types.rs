//! The program of `docs/guides/publishing-your-own-types.md`. A test keeps the two equal.
#![expect(clippy::print_stdout)]

use kconv::{Blocking, Codec, ConnectSchema, Message, Params, RegistryConfig};
use kconv_kafka::{Selection, TopicReader, TopicWriter};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// What a customer has bought.
#[derive(Debug, Serialize, Deserialize, ConnectSchema)]
#[connect(name = "shop.Sale")]
struct Sale {
    id: i64,
    #[connect(scale = 2)]
    total: Decimal,
    paid_at: Option<jiff::Timestamp>,
}

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let registry = RegistryConfig::new(std::env::var("REGISTRY")?).connect()?;
    let sales = Blocking::new(Codec::<Sale>::avro(&registry).build()?);
    let kafka = Params::new().with("bootstrap.servers", std::env::var("BROKERS")?);
    publish(&sales, &kafka)?;
    read(&sales, &kafka)
}

fn publish(sales: &Blocking<Codec<Sale>>, kafka: &Params) -> Result<()> {
    let sale = Sale {
        id: 1,
        total: Decimal::new(2450, 2),
        paid_at: Some("2026-03-01T09:30:00Z".parse()?),
    };
    let mut message = Message::new("sales");
    sales.encode_message(Some(&sale), &mut message)?;

    let writer = TopicWriter::open(kafka)?;
    writer.send(&message)?;
    Ok(writer.flush()?)
}

fn read(sales: &Blocking<Codec<Sale>>, kafka: &Params) -> Result<()> {
    let reader = TopicReader::open(kafka, Selection::new(["sales"]))?;
    while !reader.is_at_end() {
        for (message, readable) in reader.next_batch(500)?.messages() {
            readable?;
            // A tombstone is `None`.
            if let Some(sale) = sales.decode_message(&message)? {
                println!("{sale:?}");
            }
        }
    }
    Ok(())
}

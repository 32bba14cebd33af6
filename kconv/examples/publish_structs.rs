//! A program that publishes its own structs as Avro, and reads them back.

use kconv::{Blocking, Codec, ConnectSchema, Message, RegistryConfig, Result};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

/// Money that a customer has paid.
#[derive(Debug, PartialEq, Serialize, Deserialize, ConnectSchema)]
#[connect(name = "shop.Payment")]
struct Payment {
    id: i64,
    #[connect(scale = 2)]
    amount: Decimal,
    paid_at: jiff::Timestamp,
}

#[expect(clippy::print_stdout)]
fn main() -> Result<()> {
    let registry = RegistryConfig::new("mock://shop").connect()?;
    let payments = Blocking::new(Codec::<Payment>::avro(&registry).build()?);
    let ids = Blocking::new(Codec::<i64>::avro(&registry).for_keys().build()?);

    let payment = Payment {
        id: 1,
        amount: Decimal::new(1250, 2),
        paid_at: jiff::Timestamp::UNIX_EPOCH,
    };
    let mut message = Message::new("payments");
    payments.encode_message(Some(&payment), &mut message)?;
    ids.encode_message(Some(&payment.id), &mut message)?;
    println!("send {message:?}");

    // The magic byte, the schema's id, and the three fields.
    let value = [0, 0, 0, 0, 1, 2, 4, 0x04, 0xe2, 0];
    assert_eq!(message.value.as_deref(), Some(&value[..]));
    assert_eq!(payments.decode_message(&message)?, Some(payment));
    Ok(())
}

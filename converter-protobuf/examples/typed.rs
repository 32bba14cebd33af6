//! A producer writes typed `prost` messages, and a sink reads them as Connect data.
//!
//! Run it with `cargo run -p converter-protobuf --features prost-0_14 --example typed`.

#![allow(clippy::print_stdout)]

use converter_core::{Converter, DecodeContext, EncodeContext, Params, Result, Side};
use converter_protobuf::ProtobufConverter;
use converter_protobuf::prost_0_14::TypedConverter;

/// A project would have this from `include_str!`, and the struct below from `prost-build`.
const ORDER_PROTO: &str = r#"
syntax = "proto3";
package shop;

import "google/protobuf/timestamp.proto";

message Order {
  int64 id = 1;
  string customer = 2;
  google.protobuf.Timestamp placed_at = 3;
}
"#;

#[derive(prost::Message)]
struct Order {
    #[prost(int64, tag = 1)]
    id: i64,
    #[prost(string, tag = 2)]
    customer: String,
    #[prost(message, optional, tag = 3)]
    placed_at: Option<prost_types::Timestamp>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let params = Params::new().with("schema.registry.url", "mock://shop");
    let converter = || ProtobufConverter::new(Side::Value, &params);
    let orders = TypedConverter::<Order>::new(converter()?, "shop.Order", ORDER_PROTO, &[])?;

    let placed_at = Some(prost_types::Timestamp {
        seconds: 1_700_000_000,
        nanos: 0,
    });
    let order = Order {
        id: 7,
        customer: "Zoë".to_owned(),
        placed_at,
    };
    let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    orders
        .encode(
            &mut EncodeContext::new("orders", &mut headers),
            &order,
            &mut bytes,
        )
        .await?;
    println!("on the wire:     {bytes:02x?}");

    let mut cx = DecodeContext::new("orders", &mut headers);
    println!(
        "typed:           {:?}",
        orders.decode(&mut cx, Some(&bytes)).await?
    );
    println!(
        "as Connect data: {:?}",
        converter()?.decode(&mut cx, Some(&bytes)).await?.value()
    );
    Ok(())
}

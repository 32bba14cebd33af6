//! A producer writes messages that `prost-build` generated, and a sink reads them as Connect data.
//!
//! Run it with `cargo run -p converter-protobuf --features prost-0_14 --example typed`.
//!
//! The code and the descriptor set lie beside their `.proto` files in `shop/`. A project has them in
//! `OUT_DIR`, from a build script like this:
//!
//! ```ignore
//! prost_build::Config::new()
//!     .file_descriptor_set_path(out_dir.join("descriptors.binpb"))
//!     .compile_protos(&["shop/order.proto"], &["shop"])?;
//! ```

#![allow(clippy::print_stdout)]

use converter_core::{Converter, DecodeContext, EncodeContext, Result, Side};
use converter_protobuf::prost_0_14::TypedConverter;
use converter_protobuf::{ProtobufConfig, ProtobufConverter};
use converter_registry::RegistryConfig;

#[allow(unreachable_pub)]
mod shop {
    include!("shop/shop.rs");
}

const DESCRIPTORS: &[u8] = include_bytes!("shop/descriptors.binpb");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let registry = RegistryConfig::new("mock://shop").connect()?;
    let converter =
        || ProtobufConverter::with_registry(Side::Value, &ProtobufConfig::new(), registry.clone());
    let orders = TypedConverter::from_descriptor_set(converter()?, "shop.Order", DESCRIPTORS)?;

    let order = shop::Order {
        id: 7,
        state: shop::order::State::Paid.into(),
        total: Some(shop::Money {
            currency: "EUR".to_owned(),
            cents: 1250,
        }),
        ..Default::default()
    };
    let (mut headers, mut bytes) = (Vec::new(), Vec::new());
    let mut cx = EncodeContext::new("orders", &mut headers);
    orders.encode(&mut cx, &order, &mut bytes).await?;
    println!("subjects:    {:?}", registry.subjects().await?);
    println!("on the wire: {bytes:02x?}");

    let mut cx = DecodeContext::new("orders", &mut headers);
    assert_eq!(orders.decode(&mut cx, Some(&bytes)).await?, Some(order));

    // This converter knows nothing of the Rust type.
    let data = converter()?.decode(&mut cx, Some(&bytes)).await?;
    println!("state:       {}", data.field("state")?.as_str()?);
    Ok(())
}

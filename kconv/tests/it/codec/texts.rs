//! The registered texts, which readers in other languages see. A change makes a new version of
//! every subject that a derived type was registered under.

use std::collections::BTreeMap;

use kconv::{ConnectSchema, Data, Format};

use super::{Bench, typed};

typed! {
    /// What a customer has bought.
    #[connect(name = "shop.Order")]
    struct Order {
        id: uuid::Uuid,
        /// With tax.
        #[connect(scale = 2, precision = 12)]
        total: rust_decimal::Decimal,
        status: Status,
        paid_at: Option<jiff::Timestamp>,
        #[connect(number = 10)]
        #[serde(default = "one")]
        quantity: u32,
        labels: BTreeMap<String, String>,
        codes: Option<Vec<i32>>,
        payment: Payment,
        #[serde(skip)]
        cached: Option<std::time::Instant>,
    }

    #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
    enum Status {
        /// It is in the basket.
        New,
        OnHold,
        #[serde(other)]
        Unknown,
    }

    enum Payment { Cash, Email(String), Card { number: String } }
}

fn one() -> u32 {
    1
}

fn order() -> Order {
    Order {
        id: uuid::Uuid::nil(),
        total: rust_decimal::Decimal::new(1250, 2),
        status: Status::OnHold,
        paid_at: Some("2024-11-13T14:38:32.229224Z".parse().unwrap()),
        quantity: 2,
        labels: [("gift".into(), "yes".into())].into(),
        codes: Some(Vec::new()),
        payment: Payment::Card {
            number: "4242".into(),
        },
        cached: None,
    }
}

fn text_in(format: Format) -> String {
    let bench = Bench::new(format);
    bench.assert_reads_back(&order());
    bench.latest_text()
}

/// The text without the spaces and line ends that lay it out in a file.
fn compact(json: &str) -> String {
    kconv::json_text::Json::parse(json, &kconv::Limits::default())
        .unwrap()
        .to_string()
}

#[test]
fn avro_has_logical_types_enums_and_docs() {
    assert_eq!(text_in(Format::Avro), compact(include_str!("order.avsc")));
}

#[test]
fn protobuf_has_optional_oneof_maps_and_well_known_types() {
    assert_eq!(text_in(Format::Protobuf), include_str!("order.proto"));
}

#[test]
fn json_schema_has_required_formats_and_definitions() {
    assert_eq!(
        text_in(Format::JsonSchema),
        compact(include_str!("order.schema.json"))
    );
}

#[test]
fn the_json_is_serdes() {
    let bytes = Bench::new(Format::JsonSchema).write(&order());
    assert_eq!(bytes[5..], serde_json::to_vec(&order()).unwrap());
}

#[test]
fn the_connect_schema_serves_any_converter() {
    let schema = Order::schema().unwrap();
    let total = schema.field("total").unwrap().schema();
    assert_eq!(schema.name(), Some("shop.Order"));
    assert_eq!(total.doc(), Some("With tax."));
    assert_eq!(
        total.logical_type(),
        Some(kconv::LogicalType::Decimal { scale: 2 })
    );

    let data = Data::serialize(&order(), &schema).unwrap();
    assert_eq!(data.deserialize::<Order>().unwrap(), order());
}

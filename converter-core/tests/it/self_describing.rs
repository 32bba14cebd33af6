//! Data and values in serde's formats.

use converter_core::{Data, Decimal, LogicalType, Map, SchemaBuilder, Value, variant};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error;

fn through_message_pack(written: &impl serde::Serialize) -> Value {
    rmp_serde::from_slice(&rmp_serde::to_vec(written).unwrap()).unwrap()
}

#[test]
fn a_value_comes_back_from_message_pack() {
    let value = Value::Array(vec![
        Value::Null,
        true.into(),
        i64::MIN.into(),
        Value::UInt64(u64::MAX),
        0.1_f32.into(),
        f64::NAN.into(),
        "text".into(),
        b"text".as_slice().into(),
        Map::from_iter([(2_i64, "b"), (1, "a")]).into(),
    ]);
    assert_eq!(through_message_pack(&value), value);
}

#[test]
fn data_has_names_and_exact_text_and_fits_its_schema_again() {
    let schema = SchemaBuilder::structure()
        .field("small", SchemaBuilder::int8())
        .field("total", SchemaBuilder::decimal(9))
        .field("due", SchemaBuilder::date())
        .field("at", SchemaBuilder::logical(LogicalType::MicroTimestamp))
        .field("raw", SchemaBuilder::bytes())
        .field(
            "note",
            SchemaBuilder::string().optional().default_value("none"),
        )
        .build()
        .unwrap();
    let values = vec![
        7_i8.into(),
        Decimal::new(10, 9).into(),
        Value::Date(19_000),
        1_i64.into(),
        vec![0xff_u8].into(),
        Value::Null,
    ];
    let data = Data::new(&schema, Value::Struct(values)).unwrap();
    assert_eq!(
        serde_json::to_string(&data).unwrap(),
        r#"{"small":7,"total":"0.000000010","due":"2022-01-08","at":"1970-01-01T00:00:00.000001","raw":[255],"note":null}"#
    );
    assert_eq!(
        Data::serialize(&through_message_pack(&data), &schema).unwrap(),
        data
    );
    assert!(
        serde_json::to_string(data.value())
            .unwrap()
            .starts_with("[7,")
    );
}

#[test]
fn a_variant_is_what_it_holds() {
    let schema = SchemaBuilder::structure()
        .name(variant::NAME)
        .field("metadata", SchemaBuilder::bytes())
        .field("value", SchemaBuilder::bytes());
    // The one key `a`, and an object in which it is the int8 7.
    let parts = [vec![1_u8, 1, 0, 1, b'a'], vec![2, 1, 0, 0, 2, 12, 7]];
    let data = Data::new(
        &schema.build().unwrap(),
        Value::Struct(parts.map(Value::from).into()),
    );
    assert_eq!(serde_json::to_string(&data.unwrap()).unwrap(), r#"{"a":7}"#);
}

#[test]
fn the_widest_integers_keep_their_digits() {
    let read: Result<_, Error> = Value::deserialize(u128::MAX.into_deserializer());
    assert_eq!(
        read.unwrap(),
        Value::Decimal(u128::MAX.to_string().parse().unwrap())
    );
}

#[test]
fn bad_input_is_an_error() {
    let problem = |bytes: &[u8]| {
        rmp_serde::from_slice::<Value>(bytes)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        problem(b"\x82\x01\x01\x01\x02"),
        "a map has the same key twice"
    );
    assert_eq!(problem(&[0x91; 500]), "more than 128 levels of nesting");
    assert!(rmp_serde::from_slice::<Value>(b"\xdd\xff\xff\xff\xff").is_err());
}

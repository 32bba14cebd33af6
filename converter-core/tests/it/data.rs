use std::hash::{BuildHasher, RandomState};

use converter_core::{Data, Decimal, LogicalType, Map, SchemaBuilder as B, Value};
use proptest::prelude::*;

use crate::support::{array, complaint, data, logical, map, row, seeded};

#[test]
fn values_are_equal_by_variant_and_bits() {
    assert_eq!(Value::from(f64::NAN), Value::from(f64::NAN));
    assert_ne!(Value::from(0.0), Value::from(-0.0));
    assert_ne!(Value::Date(1), Value::Int32(1));
    assert_ne!(Value::from("a"), Value::from(&b"a"[..]));
    assert_ne!(array([1]), Value::Struct(vec![1.into()]));
    assert_ne!(data(B::int8().optional(), Value::Null), Data::NULL);
}

#[test]
fn checking_names_the_path_to_what_does_not_fit() {
    let item = B::structure().field("price", B::decimal(2));
    let schema = B::structure()
        .field("items", B::array(item))
        .build()
        .unwrap();
    let order = |last| {
        Value::Struct(vec![array([
            Value::Struct(vec![Decimal::new(1, 2).into()]),
            last,
        ])])
    };
    let cases = [
        (
            Value::Struct(vec![1.5.into()]),
            "field `items[1].price`: expected a Decimal, found a float64",
        ),
        (
            Value::Struct(vec![]),
            "field `items[1]`: the struct has 0 values, but its schema has 1 fields",
        ),
        (
            Value::Null,
            "field `items[1]`: expected a struct, found null",
        ),
    ];
    for (last, expected) in cases {
        assert_eq!(complaint(Data::new(&schema, order(last))), expected);
    }
}

#[test]
fn the_builder_wants_required_fields_and_fills_in_no_default() {
    let schema = B::structure()
        .field("id", B::int32())
        .field("qty", B::int32().default_value(5));
    let schema = schema.build().unwrap();
    assert_eq!(
        complaint(Data::builder(&schema).build()),
        "field `id`: expected an int32, found null"
    );
    assert_eq!(
        Data::builder(&schema).set("qyt", 1).unwrap_err().help(),
        Some("did you mean `qty`?")
    );

    let built = Data::builder(&schema)
        .set("id", 1)
        .unwrap()
        .build()
        .unwrap();
    assert_eq!(
        complaint(built.field("qty").unwrap().as_i64()),
        "field `qty`: expected an integer, found null"
    );
}

#[test]
fn views_read_units_from_the_schemas_name() {
    let scaled = Value::Struct(vec![3.into(), vec![0x04, 0xd2].into()]);
    let row = row([
        ("scaled", logical(LogicalType::VariableScaleDecimal, scaled)),
        ("micros", logical(LogicalType::MicroTimestamp, -1_i64)),
        ("millis", logical(LogicalType::MilliTime, 2)),
        ("bare", data(B::int64(), 3_i64)),
    ]);
    assert_eq!(
        row.field("scaled").unwrap().as_decimal().unwrap(),
        Decimal::new(1234, 3)
    );
    assert_eq!(
        row.field("micros").unwrap().as_epoch_nanos().unwrap(),
        -1_000
    );
    assert_eq!(
        row.field("millis").unwrap().as_nanos_of_day().unwrap(),
        2_000_000
    );
    assert_eq!(
        complaint(row.field("bare").unwrap().as_epoch_nanos()),
        "field `bare`: expected a Timestamp, found an int64"
    );
}

#[test]
fn views_survive_data_that_was_never_checked() {
    let schema = B::structure().field("a", B::int8()).build().unwrap();
    let short = Data::from_parts(Some(schema), Value::Struct(vec![]));
    let expected = "the struct has 0 values, but its schema has 1 fields";
    assert_eq!(complaint(short.field("a")), expected);
    assert_eq!(
        complaint(short.deserialize::<serde_json::Value>()),
        expected
    );

    let object = Data::schemaless(map([("a", 1)]));
    assert_eq!(object.field("a").unwrap().as_i64().unwrap(), 1);
    assert_eq!(complaint(object.field("b")), "the map has no key `b`");
}

fn key() -> impl Strategy<Value = Value> {
    prop_oneof![
        "[ab]{0,7}".prop_map(Value::from),
        (0..90).prop_map(Value::Int32),
        Just(Value::Null)
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn collecting_a_map_is_inserting_in_turn(keys in prop::collection::vec(key(), 0..100)) {
        let entries = || keys.iter().cloned().zip(0..);
        let mut inserted = Map::new();
        entries().for_each(|(key, value): (Value, i32)| drop(inserted.insert(key, value)));
        let collected: Map = entries().collect();
        prop_assert!(collected.iter().eq(inserted.iter()));
    }

    #[test]
    fn a_maps_order_does_not_count(keys in prop::collection::vec(key(), 1..20)) {
        let forwards: Map = keys.into_iter().zip(0_i32..).collect();
        let mut backwards: Map = forwards.clone().into_iter().rev().collect();
        let hasher = RandomState::new();
        prop_assert_eq!(&forwards, &backwards);
        prop_assert_eq!(hasher.hash_one(&forwards), hasher.hash_one(&backwards));
        *backwards.iter_mut().next().unwrap().1 = Value::Null;
        prop_assert_ne!(forwards, backwards);
    }
}

use std::collections::BTreeMap;

use converter_core::{Data, Decimal, LogicalType, Result, SchemaBuilder as B, Value};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{array, complaint, data, map, row};

fn under(schema: B, value: impl Serialize) -> Result<Value> {
    Data::serialize(&value, &schema.build()?).map(Value::from)
}

#[test]
fn a_struct_goes_under_its_schema_by_name() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Order {
        total: rust_decimal::Decimal,
        id: u8,
        raw: Vec<u8>,
        reference: uuid::Uuid,
        rates: BTreeMap<i32, Vec<Option<f32>>>,
    }
    let (total, reference) = (rust_decimal::Decimal::new(15, 1), uuid::Uuid::from_u128(17));
    let order = Order {
        total,
        id: 7,
        raw: vec![0, 255],
        reference,
        rates: [(1, vec![Some(0.5), None])].into(),
    };
    let rates = B::map(B::int64(), B::array(B::float64().optional()));
    let expected = row([
        ("id", data(B::int32(), 7)),
        ("total", data(B::decimal(2), Decimal::new(150, 2))),
        ("note", data(B::string().optional(), Value::Null)),
        ("qty", data(B::int32().default_value(5), 5)),
        ("raw", data(B::bytes(), vec![0, 255])),
        (
            "reference",
            data(B::logical(LogicalType::Uuid), reference.to_string()),
        ),
        (
            "rates",
            data(rates, map([(1_i64, array([Some(0.5), None]))])),
        ),
    ]);
    assert_eq!(
        Data::serialize(&order, expected.schema().unwrap()).unwrap(),
        expected
    );
    assert_eq!(expected.deserialize::<Order>().unwrap(), order);
}

#[test]
fn flattened_fields_are_fields() {
    #[derive(Serialize)]
    struct Outer {
        a: i8,
        #[serde(flatten)]
        rest: BTreeMap<&'static str, i8>,
    }
    let schema = || {
        B::structure()
            .field("b", B::int8().optional())
            .field("a", B::int8())
    };
    let with = |name| {
        under(
            schema(),
            Outer {
                a: 1,
                rest: [(name, 2)].into(),
            },
        )
    };
    assert_eq!(
        with("b").unwrap(),
        Value::Struct(vec![2_i8.into(), 1_i8.into()])
    );
    assert_eq!(complaint(with("a")), "field `a`: the value has it twice");
}

#[test]
fn decimals_are_padded_but_never_rounded() {
    assert_eq!(
        under(B::decimal(2), 3).unwrap(),
        Decimal::new(300, 2).into()
    );
    assert_eq!(
        under(B::decimal(2), "1.5000").unwrap(),
        Decimal::new(150, 2).into()
    );
    assert_eq!(
        under(B::decimal(-2), Decimal::new(3, -2)).unwrap(),
        Decimal::new(3, -2).into()
    );
    assert_eq!(
        under(B::logical(LogicalType::VariableScaleDecimal), "1.234").unwrap(),
        Value::Struct(vec![3.into(), vec![0x04, 0xd2].into()])
    );
    assert!(complaint(under(B::decimal(2), "1.505")).contains("scale of 2 would drop"));
    assert_eq!(
        complaint(under(B::decimal(2), 1.5)),
        "expected a Decimal, found a float"
    );
}

#[test]
fn a_field_of_protobufs_takes_all_that_protobuf_holds() {
    for name in ["uint64", "fixed64"] {
        let unsigned = || B::int64().parameter("io.confluent.connect.protobuf.Type", name);
        assert_eq!(
            under(unsigned(), u64::MAX).unwrap(),
            Value::UInt64(u64::MAX)
        );
        assert_eq!(under(unsigned(), 7_u64).unwrap(), Value::Int64(7));
        assert_eq!(
            complaint(under(unsigned(), -1)),
            "the number does not fit a uint64"
        );
        assert_eq!(
            complaint(under(unsigned(), 1_u128 << 64)),
            "the number does not fit a uint64"
        );
    }
    assert_eq!(
        complaint(under(B::int64(), u64::MAX)),
        "the number does not fit an int64"
    );

    let tagged = |schema: B| schema.parameter("io.confluent.connect.protobuf.Tag", "1");
    let at = "1970-01-01T00:00:00.072229523Z";
    let whole = Value::NanoTimestamp {
        millis: 72,
        nanos: 229_523,
    };
    assert_eq!(under(tagged(B::timestamp()), at).unwrap(), whole);
    assert_eq!(
        under(tagged(B::time()), "00:00:00.000001").unwrap(),
        Value::NanoTime(1_000)
    );
    assert!(under(B::timestamp(), at).is_err());
}

#[test]
fn what_does_not_fit_is_an_error_with_its_path() {
    let item = B::structure()
        .field("qty", B::int8())
        .field("rate", B::float32().optional());
    let schema = B::structure().field("items", B::array(item));
    let cases = [
        (
            json!({"qty": 128}),
            "field `items[0].qty`: the number does not fit an int8",
        ),
        (
            json!({"qty": null}),
            "field `items[0].qty`: expected an int8, found null",
        ),
        (
            json!({"qty": [1]}),
            "field `items[0].qty`: expected an int8, found an array",
        ),
        (
            json!({"qty": 1, "rate": 0.123_456_789_012}),
            "field `items[0].rate`: the number does not fit a float32",
        ),
        (
            json!({"qty": 1, "rate": 16_777_217}),
            "field `items[0].rate`: the number does not fit a float32",
        ),
        (
            json!({"qty": 1, "rat": 1}),
            "field `items[0]`: the struct has no field `rat`",
        ),
    ];
    for (item, expected) in cases {
        assert_eq!(
            complaint(under(schema.clone(), json!({"items": [item]}))),
            expected
        );
    }
    assert!(under(B::bytes(), [256]).is_err());
    assert!(under(B::map(B::decimal(1), B::int8()), json!({"1": 1, "1.0": 2})).is_err());
}

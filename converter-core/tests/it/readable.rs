use converter_core::LogicalType::*;
use converter_core::{
    Data, Decimal, ErrorKind, Params, ReadableConverter, SchemaBuilder as B, SyncConverter, Value,
};
use serde_json::json;

use crate::support::{array, data, encode, encode_text, logical, map, row};

fn readable() -> ReadableConverter {
    ReadableConverter::new(&Params::new()).unwrap()
}

#[test]
fn logical_types_are_written_for_people() {
    let cases = [
        (data(B::decimal(9), Decimal::new(1, 9)), "0.000000001"),
        (
            logical(
                VariableScaleDecimal,
                Value::Struct(vec![3.into(), vec![0x04, 0xd2].into()]),
            ),
            "1.234",
        ),
        (logical(EpochDate, 19_000), r#""2022-01-08""#),
        (logical(EpochDate, -2_147_472_692), r#""infinity""#),
        (logical(MicroTime, 86_400_000_000_i64), r#""24:00:00""#),
        (logical(Time, Value::Time(250)), r#""00:00:00.25""#),
        (
            logical(Timestamp, Value::Timestamp(-1)),
            r#""1969-12-31T23:59:59.999Z""#,
        ),
        (
            logical(NanoTimestamp, 1_i64),
            r#""1970-01-01T00:00:00.000000001""#,
        ),
        (
            logical(MicroTimestamp, -9_223_372_036_832_400_000_i64),
            r#""-infinity""#,
        ),
        (
            logical(MicroDuration, -93_600_500_000_i64),
            r#""-PT26H0.5S""#,
        ),
        (logical(MicroDuration, 0_i64), r#""PT0S""#),
        (logical(Year, 2024), "2024"),
    ];
    for (data, expected) in cases {
        assert_eq!(encode_text(&readable(), &data), expected);
    }
}

fn mixture() -> Data {
    let union = B::structure()
        .name("io.confluent.connect.avro.Union")
        .field("int", B::int32().optional());
    row([
        (
            "qty",
            data(B::int32().optional().default_value(5), Value::Null),
        ),
        ("raw", data(B::bytes(), vec![0, 255])),
        (
            "floats",
            data(B::array(B::float32()), array([0.1, f32::NAN])),
        ),
        (
            "by_name",
            data(B::map(B::string(), B::boolean()), map([("\n🚢", true)])),
        ),
        (
            "by_id",
            data(
                B::map(B::int32(), B::decimal(1)),
                map([(1, Decimal::new(15, 1))]),
            ),
        ),
        ("either", data(union, Value::Struct(vec![7.into()]))),
    ])
}

#[test]
fn the_rest_is_plain_json() {
    assert_eq!(
        encode_text(&readable(), &mixture()),
        r#"{"qty":null,"raw":"AP8=","floats":[0.1,"NaN"],"by_name":{"\n🚢":true},"by_id":[[1,1.5]],"either":7}"#
    );
    assert_eq!(encode(&readable(), &Data::NULL).unwrap(), None);
    assert!(encode(&readable(), &Data::schemaless(Decimal::new(1, i32::MIN))).is_err());
    assert_eq!(
        readable().decode_sync(Some(b"1")).unwrap_err().kind(),
        ErrorKind::Config
    );
}

#[test]
fn data_becomes_a_serde_json_value_and_back() {
    assert_eq!(
        serde_json::Value::try_from(&mixture()).unwrap(),
        json!({"qty": null, "raw": "AP8=", "floats": [0.1, "NaN"], "by_name": {"\n🚢": true}, "by_id": {"1": "1.5"}, "either": 7})
    );

    let json = json!({"a": [1, 2.5, null, "x", {"b": false}], "long": i64::MIN});
    assert_eq!(
        serde_json::Value::try_from(&Data::from(json.clone())).unwrap(),
        json
    );
    assert_eq!(
        Value::from(json!(u64::MAX)),
        Decimal::new(u64::MAX.into(), 0).into()
    );
}

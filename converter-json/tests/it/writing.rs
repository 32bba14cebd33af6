use converter_core::{Data, Decimal, Encoded, Map, SchemaBuilder, SyncConverter, Value};

use crate::{BARE, converter, encode, problem};

fn unchecked(schema: SchemaBuilder, value: impl Into<Value>) -> Data {
    Data::from_parts(Some(schema.build().unwrap()), value.into())
}

#[test]
fn only_a_null_without_a_schema_is_a_tombstone() {
    assert_eq!(
        converter(&[])
            .encode_sync(&Data::NULL, &mut Vec::new())
            .unwrap(),
        Encoded::Null
    );
    assert_eq!(
        encode(
            BARE,
            &unchecked(SchemaBuilder::int8().optional(), Value::Null)
        )
        .unwrap(),
        "null"
    );
}

#[test]
fn a_null_becomes_the_default_only_on_request() {
    let data = unchecked(
        SchemaBuilder::int32().optional().default_value(5),
        Value::Null,
    );
    assert_eq!(encode(BARE, &data).unwrap(), "null");
    for request in [
        ("replace.null.with.default", "true"),
        ("allow.loss", "null"),
    ] {
        assert_eq!(encode(&[BARE[0], request], &data).unwrap(), "5");
    }
    let kept = [
        BARE[0],
        ("allow.loss", "null"),
        ("replace.null.with.default", "false"),
    ];
    assert_eq!(encode(&kept, &data).unwrap(), "null");
}

#[test]
fn a_numeric_decimal_keeps_its_own_scale() {
    for digits in [
        "0", "-1.500", "12.5", "0.05", "-0.5", "1.20E+5", "9.99E-7", "0E-9",
    ] {
        let data = unchecked(
            SchemaBuilder::decimal(2),
            digits.parse::<Decimal>().unwrap(),
        );
        assert_eq!(
            encode(&[BARE[0], ("decimal.format", "numeric")], &data).unwrap(),
            digits
        );
    }
}

#[test]
fn a_map_is_an_object_only_with_string_keys() {
    let by_name = Data::schemaless(Map::from_iter([("b", 1), ("a", 2)]));
    assert_eq!(
        encode(&[], &by_name).unwrap(),
        r#"{"schema":null,"payload":{"b":1,"a":2}}"#
    );
    assert_eq!(
        encode(BARE, &Data::schemaless(Map::from_iter([(1, "a")]))).unwrap(),
        r#"[[1,"a"]]"#
    );
}

#[test]
fn data_that_does_not_fit_is_refused_with_its_path() {
    let row = || SchemaBuilder::structure().field("n", SchemaBuilder::array(SchemaBuilder::int8()));
    let items = Value::Array(vec![Value::Int8(1), Value::Null]);
    let nameless = Map::from_iter([(Value::Null, 1)]);
    let map = SchemaBuilder::map(SchemaBuilder::string().optional(), SchemaBuilder::int32());
    for (data, expected) in [
        (
            unchecked(row(), Value::Struct(vec![items])),
            "field `n[1]`: expected an int8, found null",
        ),
        (
            unchecked(row(), Value::Struct(vec![])),
            "the struct has 0 values, but its schema has 1 fields",
        ),
        (unchecked(row(), 1), "expected a struct, found an int32"),
        (
            unchecked(map, nameless),
            "field `[0]`: a map's key is null, which no member can be named",
        ),
        (
            unchecked(SchemaBuilder::decimal(2), Decimal::new(1505, 3)),
            "the decimal has the scale 3, but its schema has the scale 2",
        ),
        (
            Data::schemaless(Value::Date(1)),
            "a Date cannot be written without a schema",
        ),
    ] {
        assert_eq!(problem(encode(&[], &data)), expected);
    }
}

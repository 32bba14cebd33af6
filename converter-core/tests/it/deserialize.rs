use std::collections::BTreeMap;

use converter_core::{
    Data, DataRef, Decimal, LogicalType, MaybeUnchanged, SchemaBuilder as B, Value,
};
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::support::{array, complaint, data, logical, map, row, seeded};

#[derive(Debug, PartialEq, Deserialize)]
struct Order<'a> {
    id: u32,
    customer: &'a str,
    reference: uuid::Uuid,
    note: Option<String>,
    raw: Vec<u8>,
    by_id: BTreeMap<i32, (i8, i8)>,
}

#[test]
fn a_struct_and_a_schemaless_object_read_alike() {
    let reference = uuid::Uuid::from_u128(17);
    let typed = row([
        ("ignored", data(B::bytes(), vec![1])),
        ("id", data(B::int64().optional(), 7_i64)),
        ("customer", data(B::string().optional(), "Zoë")),
        (
            "reference",
            logical(LogicalType::Uuid, reference.to_string()),
        ),
        (
            "note",
            data(B::string().optional().default_value("d"), Value::Null),
        ),
        ("raw", data(B::bytes(), vec![0, 255])),
        (
            "by_id",
            data(
                B::map(B::int32(), B::array(B::int32())),
                map([(1, array([2, 3]))]),
            ),
        ),
    ]);
    let schemaless = |by_id| {
        Data::from(
            json!({"id": 7, "customer": "Zoë", "reference": reference, "raw": "AP8=", "by_id": by_id}),
        )
    };
    let by_id = [(1, (2, 3))].into();
    let expected = Order {
        id: 7,
        customer: "Zoë",
        reference,
        note: None,
        raw: vec![0, 255],
        by_id,
    };
    for data in [
        typed,
        schemaless(json!([[1, [2, 3]]])),
        schemaless(json!({"1": [2, 3]})),
    ] {
        assert_eq!(data.deserialize::<Order>().unwrap(), expected);
    }
}

#[test]
fn errors_name_the_path_and_keep_contents_apart() {
    #[derive(Debug, Deserialize)]
    #[expect(dead_code, reason = "only errors are looked at")]
    struct Item {
        qty: u8,
        pair: Option<[u8; 2]>,
        id: Option<uuid::Uuid>,
    }
    let cases = [
        (
            json!({}),
            "field `items[0].qty`: the data has no such field",
        ),
        (
            json!({"qty": null}),
            "field `items[0].qty`: expected u8, found null",
        ),
        (
            json!({"qty": "4711"}),
            "field `items[0].qty`: expected u8, found a string",
        ),
        (
            json!({"qty": 4711}),
            "field `items[0].qty`: expected u8, found an integer that does not fit",
        ),
        (
            json!({"qty": 47.11}),
            "field `items[0].qty`: `u8` would lose digits of the number",
        ),
        (
            json!({"pair": [1, 2, 3]}),
            "field `items[0].pair`: expected 2 items, found 3",
        ),
        (
            json!({"id": "4711"}),
            "field `items[0].id`: `uuid::Uuid` refused the value",
        ),
    ];
    for (item, expected) in cases {
        let data = Data::from(json!({"items": [item]}));
        let error = data
            .field("items")
            .unwrap()
            .deserialize::<Vec<Item>>()
            .unwrap_err();
        assert!(!error.to_string().contains("4711"));
        assert_eq!(complaint::<()>(Err(error)), expected);
    }
}

#[test]
fn only_a_required_null_stands_for_the_default() {
    let schema = B::structure()
        .field("qty", B::int32().default_value(5))
        .build()
        .unwrap();
    let built = Data::builder(&schema).build().unwrap();
    assert_eq!(built.field("qty").unwrap().deserialize::<i32>().unwrap(), 5);
}

fn decimal(text: &str) -> Data {
    Data::schemaless(text.parse::<Decimal>().unwrap())
}

#[test]
fn decimals_land_in_any_type_that_holds_their_digits() {
    let scaled = logical(
        LogicalType::VariableScaleDecimal,
        Value::Struct(vec![2.into(), vec![0x04, 0xe2].into()]),
    );
    for data in [decimal("12.50"), scaled] {
        assert_eq!(data.deserialize::<String>().unwrap(), "12.50");
        assert_eq!(
            data.deserialize::<Decimal>().unwrap(),
            Decimal::new(1250, 2)
        );
        assert_eq!(
            data.deserialize::<rust_decimal::Decimal>()
                .unwrap()
                .to_string(),
            "12.50"
        );
        assert_eq!(data.deserialize::<f32>().unwrap(), 12.5);
        assert!(data.deserialize::<i64>().is_err());
    }
    assert_eq!(
        decimal("18446744073709551615.00")
            .deserialize::<u64>()
            .unwrap(),
        u64::MAX
    );
    assert_eq!(
        decimal("1E+30").deserialize::<i128>().unwrap(),
        10_i128.pow(30)
    );
    assert_eq!(
        Data::schemaless(0.1_f32)
            .deserialize::<rust_decimal::Decimal>()
            .unwrap()
            .to_string(),
        "0.1"
    );
}

#[test]
fn no_digit_is_lost_in_silence() {
    let long = "0.12345678901234567890123456789";
    for data in [
        decimal(long),
        Data::schemaless(long),
        decimal("79228162514264337593543950336"),
    ] {
        let complaint = complaint(data.deserialize::<rust_decimal::Decimal>());
        assert_eq!(
            complaint,
            "the number has more digits than `rust_decimal::Decimal` holds"
        );
    }
    assert!(decimal(long).deserialize::<f64>().is_err());
    assert!(
        Data::schemaless(9_007_199_254_740_993_i64)
            .deserialize::<f64>()
            .is_err()
    );
    assert!(
        Data::schemaless(0.123_456_789_012)
            .deserialize::<f32>()
            .is_err()
    );
    assert!(Data::schemaless(1e300).deserialize::<f32>().is_err());
    assert_eq!(Data::schemaless(0.1).deserialize::<f32>().unwrap(), 0.1);
    assert_eq!(
        Data::schemaless("-Infinity").deserialize::<f64>().unwrap(),
        f64::NEG_INFINITY
    );
}

#[test]
fn a_decimal_too_long_to_write_out_is_an_error() {
    let huge = Data::schemaless(Decimal::new(1, i32::MIN));
    assert!(complaint(huge.deserialize::<String>()).contains("digits before a decimal's point"));
}

#[test]
fn an_unchanged_column_needs_a_type_that_can_say_so() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row<T> {
        body: T,
    }
    fn read<T: for<'a> Deserialize<'a>>(
        body: Option<MaybeUnchanged<&Data>>,
    ) -> converter_core::Result<T> {
        let body = body.map(|body| match body {
            MaybeUnchanged::Value(data) => ("body", MaybeUnchanged::Value(data.as_ref())),
            MaybeUnchanged::Unchanged => ("body", MaybeUnchanged::Unchanged),
        });
        let columns = body
            .into_iter()
            .chain([("undeclared", MaybeUnchanged::Unchanged)]);
        DataRef::deserialize_row::<Row<T>>(columns).map(|row| row.body)
    }
    use MaybeUnchanged::Unchanged;
    type Nullable = MaybeUnchanged<Option<String>>;

    assert_eq!(read::<Nullable>(Some(Unchanged)).unwrap(), Unchanged);
    assert_eq!(
        read::<Nullable>(Some(MaybeUnchanged::Value(&Data::NULL))).unwrap(),
        MaybeUnchanged::Value(None)
    );
    assert_eq!(
        read::<Option<Nullable>>(Some(Unchanged)).unwrap(),
        Some(Unchanged)
    );
    assert_eq!(read::<Option<String>>(None).unwrap(), None);
    assert!(read::<Nullable>(None).is_err());

    let expected = "field `body`: the column is unchanged, so the event does not hold its value";
    assert_eq!(complaint(read::<String>(Some(Unchanged))), expected);
    assert_eq!(complaint(read::<Option<String>>(Some(Unchanged))), expected);
}

#[test]
fn the_default_placeholder_is_never_taken_for_data() {
    fn assert_unchanged<T: for<'a> Deserialize<'a> + PartialEq + std::fmt::Debug>(value: Value) {
        let data = Data::schemaless(value);
        assert_eq!(
            data.deserialize::<MaybeUnchanged<T>>().unwrap(),
            MaybeUnchanged::Unchanged
        );
        assert!(complaint(data.deserialize::<T>()).contains("the column is unchanged"));
        assert!(complaint(data.deserialize::<Option<T>>()).contains("the column is unchanged"));
        assert!(!serde_json::Value::try_from(&data).unwrap().is_null());
    }
    let text = "__debezium_unavailable_value";
    assert_unchanged::<String>(text.into());
    assert_unchanged::<String>(format!(r#"{{"{text}":"{text}"}}"#).into());
    assert_unchanged::<Vec<u8>>(text.as_bytes().into());
    assert_unchanged::<Vec<String>>(array([text]));
    assert_unchanged::<Vec<i64>>(array(text.bytes().map(i64::from)));
    assert_unchanged::<Vec<uuid::Uuid>>(array(["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]));
    assert_unchanged::<std::collections::BTreeMap<String, String>>(map([(text, text)]));

    // Whoever reads an event knows its placeholder, which may be another.
    let genuine = Data::schemaless(text);
    let columns = [("body", MaybeUnchanged::Value(genuine.as_ref()))].into_iter();
    let row: std::collections::BTreeMap<&str, &str> = DataRef::deserialize_row(columns).unwrap();
    assert_eq!(row["body"], text);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn rust_decimal_gets_exactly_the_numbers_that_it_holds(
        bits in any::<i128>(), shift in 28..127_u32, scale in 0..=30_u32, zeros in 0..12_i32,
    ) {
        let unscaled = (bits >> shift) / 10 * 10 + 1;
        let expected = rust_decimal::Decimal::try_from_i128_with_scale(unscaled, scale).ok();
        let padded = Decimal::new(unscaled, scale as i32).rescale(scale as i32 + zeros).unwrap();
        prop_assert_eq!(Data::schemaless(padded).deserialize().ok(), expected);
    }
}

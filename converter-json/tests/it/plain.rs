use converter_core::{Decimal, LogicalType, Params, Result, SchemaBuilder, SyncConverter, Value};
use converter_json::JsonConverter;

use crate::problem;

fn read_with(params: &Params, schema: SchemaBuilder, text: &str) -> Result<Value> {
    let converter = JsonConverter::with_schema(&schema.build()?, params)?;
    converter
        .decode_sync(Some(text.as_bytes()))
        .map(Value::from)
}

fn read(logical: LogicalType, text: &str) -> Result<Value> {
    read_with(&Params::new(), SchemaBuilder::logical(logical), text)
}

const CENTS: LogicalType = LogicalType::Decimal { scale: 2 };

#[test]
fn logical_types_may_be_spelled_out() {
    use LogicalType::*;
    for (logical, text, expected) in [
        (
            CENTS,
            "1.5",
            Value::from(converter_core::Decimal::new(150, 2)),
        ),
        (
            CENTS,
            r#""1250""#,
            converter_core::Decimal::new(125_000, 2).into(),
        ),
        (
            VariableScaleDecimal,
            "1.234",
            Value::Struct(vec![3.into(), vec![0x04, 0xd2].into()]),
        ),
        (Date, r#""2022-01-08""#, Value::Date(19_000)),
        (Date, "19000", Value::Date(19_000)),
        (
            MicroInstant,
            r#""1970-01-01T01:00:00.000007+01:00""#,
            Value::Int64(7),
        ),
        (EpochDate, r#""1969-12-31""#, Value::Int32(-1)),
        (Time, r#""00:01:01.5Z""#, Value::Time(61_500)),
        (MicroTime, r#""24:00""#, Value::Int64(86_400_000_000)),
        (
            Timestamp,
            r#""1970-01-01T01:00:00.25+01:00""#,
            Value::Timestamp(250),
        ),
        (
            Timestamp,
            r#""1969-12-31T23:30-00:30""#,
            Value::Timestamp(0),
        ),
        (
            MicroTimestamp,
            r#""1969-12-31 23:59:59.999999""#,
            Value::Int64(-1),
        ),
    ] {
        assert_eq!(read(logical, text).unwrap(), expected, "{text}");
    }
}

#[test]
fn what_is_ambiguous_or_would_be_cut_is_refused() {
    use LogicalType::*;
    for (logical, text) in [
        (CENTS, "1.234"),
        (CENTS, r#""BNI=""#),
        (Date, r#""2023-02-29""#),
        (Date, r#""01-02-03""#),
        (Time, r#""12:00:00.0001""#),
        (Time, r#""24:00:01""#),
        (Time, r#""12:00:00+01:00""#),
        (Timestamp, r#""2024-02-29T12:00:00""#),
        (MicroTimestamp, r#""2024-02-29T12:00:00+01:00""#),
        (NanoTimestamp, r#""9999-12-31T00:00:00""#),
    ] {
        assert!(read(logical, text).is_err(), "{text}");
    }
}

#[test]
fn decimals_are_base64_on_request() {
    let params = Params::new().with("decimal.format", "base64");
    let read = read_with(&params, SchemaBuilder::decimal(2), r#""BNI=""#);
    assert_eq!(read.unwrap(), Decimal::new(1234, 2).into());
}

#[test]
fn an_undeclared_member_is_an_error() {
    let schema = SchemaBuilder::array(SchemaBuilder::structure());
    assert_eq!(
        problem(read_with(&Params::new(), schema, r#"[{},{"tip":null}]"#)),
        "field `[1].tip`: the schema does not declare this member"
    );
}

#[test]
fn a_float_takes_only_the_numbers_that_keep_their_digits() {
    let double = |text| read_with(&Params::new(), SchemaBuilder::float64(), text);
    for kept in [
        "-9007199254740992",
        "1152921504606846976",
        "1152921504606847000",
        "0.10000000000000001",
    ] {
        assert_eq!(double(kept).unwrap(), Value::Float64(kept.parse().unwrap()));
    }
    for rounded in ["9007199254740993", "0.12345678901234567890"] {
        assert_eq!(
            problem(double(rounded)),
            "the number has more digits than a float64 keeps"
        );
    }
    assert!(read_with(&Params::new(), SchemaBuilder::float32(), " -16777217").is_err());
}

#[test]
fn the_zeros_that_decimals_are_padded_with_share_one_limit() {
    let params = Params::new().with("limits.empty.values", "1000");
    let read = |text| {
        read_with(
            &params,
            SchemaBuilder::array(SchemaBuilder::decimal(0)),
            text,
        )
    };
    assert!(read("[1e4000,1e4000]").is_ok());
    let error = read("[1e4000,1e4000,1e4000]").unwrap_err();
    assert!(error.help().unwrap().contains("limits.empty.values"));
}

//! A cast keeps its value, or refuses it.

use converter_core::{Data, Decimal, Result, SchemaBuilder, Value};

use crate::support::{build, data, map, record, refusal, structure, text, value};

const CAST: &str = "Cast$Value";

fn cast(input: &Value, target: &str, allowed: &str) -> Result<Value> {
    let cast = build(CAST, &[("spec", target), ("allow.loss", allowed)]);
    Ok(cast
        .apply(record(Data::schemaless(input.clone())))?
        .unwrap()
        .value
        .into())
}

fn decimal(digits: &str) -> Value {
    digits.parse::<Decimal>().unwrap().into()
}

#[test]
fn what_the_target_holds_is_cast() {
    let cases: &[(Value, &str, Value)] = &[
        ((-128).into(), "int8", i8::MIN.into()),
        (127.9.into(), "int8", i8::MAX.into()),
        ((i64::MIN as f64).into(), "int64", i64::MIN.into()),
        (decimal("-19.99"), "int32", (-19).into()),
        (decimal("-9223372036854775808.9"), "int64", i64::MIN.into()),
        (decimal("0E+30"), "int8", 0_i8.into()),
        (decimal("19.99"), "float32", 19.99_f32.into()),
        (decimal("1.00"), "boolean", true.into()),
        (
            decimal("12345678901234567.89"),
            "string",
            "12345678901234567.89".into(),
        ),
        ((1_i64 << 60).into(), "float64", 2_f64.powi(60).into()),
        (0.1.into(), "float32", 0.1_f32.into()),
        (f64::INFINITY.into(), "float32", f32::INFINITY.into()),
        ("0.10000000000000001".into(), "float64", 0.1.into()),
        ("-Infinity".into(), "float32", f32::NEG_INFINITY.into()),
        (" 2.5f ".into(), "float64", 2.5.into()),
        ("+7".into(), "INT32", 7.into()),
        ("1".into(), "boolean", true.into()),
        ("Y".into(), "boolean", true.into()),
        (" off".into(), "boolean", false.into()),
        (1e7_f32.into(), "string", "1.0E7".into()),
        (vec![0_u8, 255].into(), "string", "AP8=".into()),
        (Value::Date(-1625), "string", "1965-07-21".into()),
        (
            Value::Timestamp(5),
            "string",
            "1970-01-01T00:00:00.005Z".into(),
        ),
        (
            Value::UInt64(u64::MAX),
            "string",
            "18446744073709551615".into(),
        ),
        (Value::NanoTime(1), "string", "00:00:00.000000001Z".into()),
    ];
    for (input, target, expected) in cases {
        assert_eq!(cast(input, target, "none").unwrap(), *expected, "{input:?}");
    }
}

#[test]
fn a_change_needs_its_kind_and_is_then_java_s() {
    let huge = decimal("-1000000000000000000000000000000000000000018446744073709551621.9");
    let cases: &[(Value, &str, &str, Value)] = &[
        (
            3_000_000_000_i64.into(),
            "int32",
            "range",
            (-1_294_967_296).into(),
        ),
        (300.into(), "int8", "range", 44_i8.into()),
        (1e12.into(), "int16", "range", (-1_i16).into()),
        (3e9.into(), "int32", "range", i32::MAX.into()),
        (2_f64.powi(63).into(), "int64", "range", i64::MAX.into()),
        (f64::NAN.into(), "int32", "range", 0.into()),
        (f32::NAN.into(), "int64", "range", 0_i64.into()),
        (1e300.into(), "float32", "range", f32::INFINITY.into()),
        ("1e400".into(), "float64", "range", f64::INFINITY.into()),
        (huge, "int32", "range", (-5).into()),
        (
            decimal("9223372036854775808"),
            "int64",
            "range",
            i64::MIN.into(),
        ),
        (Value::UInt64(u64::MAX), "int64", "range", (-1_i64).into()),
        (Value::Timestamp(1 << 32), "int32", "range", 0.into()),
        (0.9.into(), "boolean", "range", false.into()),
        (decimal("0.5"), "boolean", "range", false.into()),
        (2.into(), "boolean", "range", true.into()),
        (
            16_777_217.into(),
            "float32",
            "precision",
            16_777_216_f32.into(),
        ),
        (
            i64::MAX.into(),
            "float64",
            "precision",
            2_f64.powi(63).into(),
        ),
        (
            0.123_456_789.into(),
            "float32",
            "precision",
            0.123_456_79_f32.into(),
        ),
        (1e-60.into(), "float32", "precision", 0_f32.into()),
        (
            "9007199254740993".into(),
            "float64",
            "precision",
            2_f64.powi(53).into(),
        ),
        (
            decimal("169299987.35345112"),
            "float64",
            "precision",
            169_299_987.353_451_13.into(),
        ),
        (
            Value::NanoTimestamp {
                millis: 7,
                nanos: 1,
            },
            "int64",
            "precision",
            7_i64.into(),
        ),
        ("maybe".into(), "boolean", "guess", false.into()),
    ];
    for (input, target, kind, javas) in cases {
        assert_eq!(refusal(cast(input, target, "none")), *kind, "{input:?}");
        assert_eq!(cast(input, target, kind).unwrap(), *javas, "{input:?}");
    }
}

#[test]
fn text_that_is_no_such_number_is_refused_under_any_setting() {
    for (input, target) in [
        (" 7", "int32"),
        ("300", "int8"),
        ("inf", "float64"),
        ("1ff", "float32"),
    ] {
        let cast = build(
            CAST,
            &[("spec", &format!("a:{target}")), ("allow.loss", "all")],
        );
        let error = cast.apply(record(map([("a", input.into())]))).unwrap_err();
        assert_eq!(
            (error.path().as_deref(), error.content()),
            (Some("a"), Some(input))
        );
    }
}

#[test]
fn a_default_that_does_not_fit_refuses_no_record() {
    let row = structure([("n", data(SchemaBuilder::int32().default_value(300), 7))]);
    let cast = value(CAST, &[("spec", "n:int8")], row);
    assert_eq!(text(&cast), "{n:7}");
    assert_eq!(
        cast.field("n").unwrap().schema().unwrap().default_value(),
        None
    );
}

#[test]
fn any_integer_that_is_cast_comes_back() {
    let mut random = fastrand::Rng::with_seed(9);
    let numbers = (0..200)
        .map(|_| random.i64(..) >> random.u32(..64))
        .chain([i64::MIN, i64::MAX]);
    let mut refused = 0;
    for number in numbers.map(Value::Int64) {
        for target in [
            "int8", "int16", "int32", "float32", "float64", "boolean", "string",
        ] {
            match cast(&number, target, "none") {
                Ok(there) => assert_eq!(cast(&there, "int64", "none").unwrap(), number),
                Err(_) => refused += 1,
            }
        }
    }
    assert!((200..1000).contains(&refused), "{refused}");
}

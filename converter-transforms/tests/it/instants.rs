//! TimestampConverter's units, and the digits after the millisecond.

use converter_core::{Data, LogicalType, Result, SchemaBuilder, Value};

use crate::support::{Pairs, build, data, record, refusal};

/// 2024-11-13T14:38:32.229224Z.
const MICROS: i64 = 1_731_508_712_229_224;
const IN_MICROS: (&str, &str) = ("unix.precision", "microseconds");

fn convert(target: &str, settings: Pairs<'_>, input: Data) -> Result<Value> {
    let settings = [settings, &[("target.type", target)]].concat();
    Ok(build("TimestampConverter$Value", &settings)
        .apply(record(input))?
        .unwrap()
        .value
        .into())
}

fn named(logical: LogicalType, count: impl Into<Value>) -> Data {
    data(SchemaBuilder::logical(logical), count)
}

#[test]
fn microseconds_are_kept_or_refused() {
    let count = || Data::schemaless(MICROS);
    let fine = Value::NanoTimestamp {
        millis: MICROS / 1000,
        nanos: 224_000,
    };
    assert_eq!(convert("Timestamp", &[IN_MICROS], count()).unwrap(), fine);
    assert_eq!(
        convert("unix", &[IN_MICROS], Data::schemaless(fine.clone())).unwrap(),
        MICROS.into()
    );
    assert_eq!(
        convert("Time", &[IN_MICROS], count()).unwrap(),
        Value::NanoTime(52_712_229_224_000)
    );
    assert_eq!(
        refusal(convert("unix", &[], Data::schemaless(fine))),
        "precision"
    );

    let print = |format, allowed| {
        convert(
            "string",
            &[IN_MICROS, ("format", format), ("allow.loss", allowed)],
            count(),
        )
    };
    assert_eq!(print("ss.SSSSSS", "none").unwrap(), "32.229224".into());
    assert_eq!(print("mm:ss", "none").unwrap(), "38:32".into());
    assert_eq!(refusal(print("ss.SSS", "none")), "precision");
    assert_eq!(refusal(print("ss.SSSSSS", "guess")), "precision");
    assert_eq!(print("ss.SSS", "precision").unwrap(), "32.229".into());
}

#[test]
fn a_schema_names_its_unit() {
    let day = Value::Date(20_040);
    for input in [
        named(LogicalType::MicroTimestamp, MICROS),
        named(LogicalType::NanoInstant, MICROS * 1000),
        named(LogicalType::MilliTimestamp, MICROS / 1000),
        named(LogicalType::EpochDate, 20_040),
    ] {
        assert_eq!(convert("Date", &[], input.clone()).unwrap(), day);
        assert_eq!(
            convert("Date", &[("unix.precision", "seconds")], input).unwrap(),
            day
        );
    }
    let as_in_java = convert(
        "Timestamp",
        &[("allow.loss", "guess")],
        named(LogicalType::MicroTimestamp, MICROS),
    );
    assert_eq!(as_in_java.unwrap(), Value::Timestamp(MICROS));
}

#[test]
fn a_time_does_not_wrap_around_the_clock() {
    let long = || named(LogicalType::MicroTime, 25 * 3_600_000_000_i64);
    assert_eq!(refusal(convert("Time", &[], long())), "range");
    assert_eq!(
        convert("Time", &[("allow.loss", "range")], long()).unwrap(),
        Value::Time(3_600_000)
    );
}

#[test]
fn units_round_down_and_do_not_overflow() {
    let convert = |target, precision, allowed, value: Value| {
        let settings = [("unix.precision", precision), ("allow.loss", allowed)];
        convert(target, &settings, Data::schemaless(value)).ok()
    };
    let before_1970 = Value::Timestamp(-1500);
    assert_eq!(
        convert("unix", "seconds", "none", before_1970.clone()),
        Some(Value::Int64(-2))
    );
    assert_eq!(
        convert("unix", "seconds", "precision", before_1970),
        Some(Value::Int64(-1))
    );
    assert_eq!(
        convert("Date", "microseconds", "none", Value::Int64(-1)),
        Some(Value::Date(-1))
    );
    assert_eq!(
        convert("Date", "microseconds", "precision", Value::Int64(-1)),
        Some(Value::Date(0))
    );
    assert_eq!(
        convert("Timestamp", "seconds", "all", Value::Int64(i64::MAX)),
        None
    );
    assert_eq!(
        convert("Date", "milliseconds", "all", Value::Int64(i64::MAX)),
        None
    );
    assert_eq!(
        convert("Timestamp", "seconds", "all", Value::Int32(1)),
        None
    );
    assert_eq!(
        convert("Timestamp", "nanoseconds", "none", Value::UInt64(u64::MAX)),
        None
    );
}

#[test]
fn any_count_of_nanoseconds_survives_its_text() {
    let mut random = fastrand::Rng::with_seed(9);
    let settings = [
        ("unix.precision", "nanoseconds"),
        ("format", "yyyy-MM-dd HH:mm:ss.SSSSSSSSS"),
    ];
    for nanos in (0..100)
        .map(|_| random.i64(..) >> random.u32(..40))
        .chain([i64::MIN, i64::MAX])
    {
        let text = convert("string", &settings, Data::schemaless(nanos)).unwrap();
        assert_eq!(
            convert("unix", &settings, Data::schemaless(text)).unwrap(),
            nanos.into()
        );
    }
}

//! Times keep their nanoseconds and their units.

use converter_core::{LogicalType, SchemaBuilder, Value};

use crate::{LATEST, Topic, assert_refused, copied, message, one, read, shop, written_under};

const TIMESTAMP: &str = "google.protobuf.Timestamp v = 1;";
const TIME: &str = "google.type.TimeOfDay v = 1;";
const DURATION: &str = "google.protobuf.Duration v = 1;";

#[test]
fn nanoseconds_are_kept_or_refused() {
    // One second and 72,229,523 nanoseconds.
    for (field, body, whole, cut, finest) in [
        (
            TIMESTAMP,
            "0a 07 08 01 10 93 c5 b8 22",
            Value::NanoTimestamp {
                millis: 1072,
                nanos: 229_523,
            },
            Value::Timestamp(1072),
            LogicalType::NanoInstant,
        ),
        (
            TIME,
            "0a 07 18 01 20 93 c5 b8 22",
            Value::NanoTime(1_072_229_523),
            Value::Time(1072),
            LogicalType::NanoTime,
        ),
    ] {
        let (text, cuts) = (shop(field), ("allow.loss", "precision"));
        let [micros, nanos] = ["microseconds", "nanoseconds"].map(|unit| ("time.precision", unit));
        for (settings, expected) in [
            (&[][..], whole),
            (&[cuts], cut),
            (&[nanos], Value::Int64(1_072_229_523)),
            (&[micros, cuts], Value::Int64(1_072_229)),
        ] {
            assert_eq!(
                *read(settings, &text, body).unwrap().value(),
                Value::Struct(vec![expected])
            );
        }
        assert_refused(read(&[micros], &text, body), "precision");
        let data = read(&[nanos], &text, body).unwrap();
        assert_eq!(
            data.field("v").unwrap().schema().unwrap().logical_type(),
            Some(finest)
        );
        for settings in [&[][..], &[nanos]] {
            let (again, written) = copied(settings, &text, body).unwrap();
            assert!(
                again.contains(field) && written == body,
                "{again} {written}"
            );
        }
    }
}

#[test]
fn the_year_one_needs_a_coarser_unit_than_nanoseconds() {
    let body = "0a 0b 08 80 92 b8 c3 98 fe ff ff ff 01";
    let copy = |unit| copied(&[("time.precision", unit)], &shop(TIMESTAMP), body);
    assert!(message(copy("nanoseconds")).contains("1677 to 2262"));
    assert_eq!(copy("microseconds").unwrap().1, body);
}

#[test]
fn a_registered_message_takes_each_unit_exactly() {
    use LogicalType::*;
    let write = |field, logical, count: Value| {
        written_under(&[], field, &one(SchemaBuilder::logical(logical), count))
    };
    let minus = "ff ff ff ff ff ff ff ff ff 01";
    for (field, logical, count, expected) in [
        (
            TIMESTAMP,
            MilliTimestamp,
            1_001_i64.into(),
            "0a 06 08 01 10 c0 84 3d".to_owned(),
        ),
        (
            TIMESTAMP,
            MicroTimestamp,
            1_000_001_i64.into(),
            "0a 05 08 01 10 e8 07".to_owned(),
        ),
        (
            TIMESTAMP,
            NanoTimestamp,
            (-999_999_999_i64).into(),
            format!("0a 0d 08 {minus} 10 01"),
        ),
        (
            TIME,
            MilliTime,
            60_001.into(),
            "0a 06 10 01 20 c0 84 3d".to_owned(),
        ),
        (
            TIME,
            MicroTime,
            3_600_000_001_i64.into(),
            "0a 05 08 01 20 e8 07".to_owned(),
        ),
        (
            "google.type.Date v = 1;",
            EpochDate,
            1.into(),
            "0a 07 08 b2 0f 10 01 18 02".to_owned(),
        ),
        (
            DURATION,
            NanoDuration,
            (-1_000_000_001_i64).into(),
            format!("0a 16 08 {minus} 10 {minus}"),
        ),
    ] {
        assert_eq!(
            write(field, logical, count).unwrap(),
            expected,
            "{logical:?}"
        );
    }
    let named = "int64 v = 1 [(confluent.field_meta).params = { key: 'connect.name' value: 'io.debezium.time.Timestamp' }];";
    assert_eq!(write(named, MilliTimestamp, 1_i64.into()).unwrap(), "08 01");
    for (field, logical, count) in [
        (named, MicroTimestamp, 1),
        (TIMESTAMP, MicroTime, 1),
        (TIMESTAMP, NanoTimestamp, i64::MAX),
        (TIMESTAMP, MicroTimestamp, i64::MIN),
        (TIME, MicroTime, -1),
        (DURATION, MicroDuration, i64::MAX),
    ] {
        assert!(write(field, logical, count.into()).is_err(), "{logical:?}");
    }
}

#[test]
fn an_instant_passes_the_strict_check_as_a_timestamp_or_as_its_count() {
    for (field, expected) in [
        (TIMESTAMP, "00 0a 03 10 e8 07"),
        ("int64 v = 1;", "00 08 01"),
    ] {
        let topic = Topic::new(LATEST);
        topic.register(&shop(field), &[]);
        let instant = one(SchemaBuilder::logical(LogicalType::MicroInstant), 1_i64);
        assert_eq!(topic.written(&instant).unwrap(), expected);
    }
}

#[test]
fn a_duration_is_a_struct_of_all_its_digits() {
    let body = "0a 07 08 01 10 93 c5 b8 22";
    assert_eq!(copied(&[], &shop(DURATION), body).unwrap().1, body);
}

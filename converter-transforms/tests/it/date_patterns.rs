use converter_core::{Data, Record, Result, Value};

use crate::support::{apply, build, record, text, value};

const CONVERTER: &str = "TimestampConverter$Value";
/// Saturday, 2024-03-09T17:05:08.042Z.
const INSTANT: i64 = 1_710_003_908_042;

fn format(pattern: &str, millis: i64) -> String {
    text(&value(
        CONVERTER,
        &[("target.type", "string"), ("format", pattern)],
        Data::schemaless(millis),
    ))
}

fn parse(pattern: &str, text: &str) -> Result<i64> {
    let converter = build(CONVERTER, &[("target.type", "unix"), ("format", pattern)]);
    converter.apply(record(Data::schemaless(text)))?.unwrap().value.as_ref().as_i64()
}

#[test]
fn every_letter_prints() {
    assert_eq!(
        format("G yy YYYY M MMM MMMM w W D d F E EEEE u", INSTANT),
        "AD 24 2024 3 Mar March 10 2 69 9 2 Sat Saturday 6"
    );
    assert_eq!(
        format("a H k K hh m ss SSSSSS z Z XXX 'o''clock'", INSTANT),
        "PM 17 17 5 05 5 08 000042 UTC +0000 Z o'clock"
    );
    assert_eq!(format("YYYY-MM-dd", 1_735_560_000_000), "2025-12-30");
}

#[test]
fn the_calendar_is_julian_before_the_reform() {
    assert_eq!(format("yyyy-MM-dd", -12_219_292_800_001), "1582-10-04");
    assert_eq!(format("yyyy-MM-dd", -12_219_292_800_000), "1582-10-15");
    assert_eq!(format("yyyy-MM-dd G", -62_135_769_600_001), "0001-12-31 BC");
    assert!(parse("yyyy-MM-dd", "1500-02-29").is_ok());
    assert!(parse("yyyy-MM-dd", "1582-10-10").is_err());
}

#[test]
fn parsing_is_as_loose_as_in_java() {
    let minute = INSTANT - 8042;
    assert_eq!(parse("yyyy-MM-dd HH:mm", "2024-3-9  17:5 and more").unwrap(), minute);
    assert_eq!(parse("yyyyMMddhhmm a", "202403090505 pm").unwrap(), minute);
    assert_eq!(parse("d MMM yy hh:mm Z", "9 MARCH 24 18:05 +0100").unwrap(), minute);
    assert_eq!(parse("YYYY-'W'ww-u HH:mm z", "2024-W10-6 09:05 PST").unwrap(), minute);
    assert_eq!(parse("yyyy-DDD HH:mmXXX", "2024-069 22:35+05:30").unwrap(), minute);
    assert_eq!(parse("yyyy-MM-dd HH:mm hh", "2024-03-09 17:05 05").unwrap(), minute);
    assert_eq!(parse("s.SSS", "1.5").unwrap(), 1005);
    assert!(parse("HH:mmZ", "17:05Z").is_err());
}

#[test]
fn nothing_rolls_over() {
    let cases = [
        ("yyyy-MM-dd", "2023-02-29"),
        ("yyyy-MM-dd", "2023-25-01"),
        ("yyyy-DDD", "2023-366"),
        ("YYYY-ww", "2023-53"),
        ("YYYY-MM-dd", "2024-03-09"),
        ("HH:mm", "24:00"),
        ("hh a", "13 PM"),
        ("ss.SSSSSS", "08.654321"),
        ("yyyy", "2000000000"),
    ];
    for (pattern, text) in cases {
        let error = parse(pattern, text).unwrap_err();
        assert_eq!(error.content(), Some(text));
    }
}

#[test]
fn any_instant_survives_its_text() {
    let mut random = fastrand::Rng::with_seed(9);
    let patterns = ["G yyyy-MM-dd HH:mm:ss.SSS", "G yyyy DDD hh:mm:ss.SSS a XXX"];
    let extremes = [i64::MIN / 2, i64::MAX];
    for millis in (0..100).map(|_| random.i64(..) >> random.u32(..24)).chain(extremes) {
        for pattern in patterns {
            assert_eq!(parse(pattern, &format(pattern, millis)).unwrap(), millis);
        }
    }
}

#[test]
fn units_truncate_and_do_not_overflow() {
    let convert = |target, precision, value: Value| {
        let converter = build(CONVERTER, &[("target.type", target), ("unix.precision", precision)]);
        converter.apply(record(Data::schemaless(value))).ok().flatten().map(|it| it.value.into())
    };
    assert_eq!(convert("unix", "seconds", Value::Timestamp(-1500)), Some(Value::Int64(-1)));
    assert_eq!(convert("Date", "milliseconds", Value::Int64(-1)), Some(Value::Date(-1)));
    assert_eq!(convert("Time", "microseconds", Value::Int64(-1000)), Some(Value::Time(86_399_999)));
    assert_eq!(convert("Timestamp", "seconds", Value::Int64(i64::MAX)), None);
    assert_eq!(convert("Date", "milliseconds", Value::Int64(i64::MAX)), None);
    assert_eq!(convert("Timestamp", "seconds", Value::Int32(1)), None);
}

#[test]
fn a_topic_gets_its_date() {
    let mut record = Record::new("logs");
    assert!(build("TimestampRouter", &[]).apply(record.clone()).is_err());
    record.timestamp = Some(INSTANT);
    assert_eq!(apply("TimestampRouter", &[], record).topic, "logs-20240309");
}

#[test]
fn milliseconds_end_at_999() {
    assert_eq!(parse("s.SSS", "1.999").unwrap(), 1999);
    assert!(parse("s.SSS", "1.1000").is_err());
}

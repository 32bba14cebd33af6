//! Dates, times and durations through serde.

use std::fmt::Debug;
use std::time::{Duration, SystemTime};

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use converter_core::LogicalType::*;
use converter_core::{Data, LogicalType, Result, SchemaBuilder, Value};
use jiff::{SignedDuration, Span, ZonedDateTime, civil};
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::support::{complaint, logical, seeded};

#[track_caller]
fn assert_both_ways<T: Serialize + DeserializeOwned + PartialEq + Debug>(rust: &T, data: &Data) {
    assert_eq!(&data.deserialize::<T>().unwrap(), rust, "{data:?}");
    assert_eq!(
        &Data::serialize(rust, data.schema().unwrap()).unwrap(),
        data,
        "{rust:?}"
    );
}

fn under(logical: LogicalType, value: impl Serialize) -> Result<Value> {
    Data::serialize(&value, &SchemaBuilder::logical(logical).build()?).map(Value::from)
}

#[test]
fn every_timestamp_suits_zoned_and_zoneless_types() {
    let millis = 1_709_210_096_250_i64;
    let text = "2024-02-29T12:34:56.25Z";
    let timestamps = [
        logical(Timestamp, Value::Timestamp(millis)),
        logical(MilliTimestamp, millis),
        logical(MicroTimestamp, millis * 1000),
        logical(NanoTimestamp, millis * 1_000_000),
        logical(IsoTimestamp, text),
        logical(ZonedTimestamp, text),
    ];
    let instant: jiff::Timestamp = text.parse().unwrap();
    let (zoned, utc) = (
        instant.to_zoned_datetime(jiff::tz::TimeZone::UTC),
        text.parse::<DateTime<Utc>>().unwrap(),
    );
    for data in &timestamps {
        assert_both_ways(&instant, data);
        assert_both_ways(&zoned.datetime(), data);
        assert_both_ways(&utc.naive_utc(), data);
        assert_both_ways(&SystemTime::try_from(instant).unwrap(), data);
        assert_eq!(data.deserialize::<ZonedDateTime>().unwrap(), zoned);
        assert_eq!(data.deserialize::<DateTime<Utc>>().unwrap(), utc);
    }
    assert_both_ways(&millis, &timestamps[0]);
    assert_both_ways(&text.to_owned(), &timestamps[0]);
    assert_both_ways(&text.replace('Z', ""), &timestamps[2]);
    assert_both_ways(&zoned, &timestamps[2]);
    assert_both_ways(&utc, &timestamps[2]);
}

#[test]
fn an_offset_is_kept_where_it_has_a_place_and_applied_elsewhere() {
    let text = "2024-02-29T01:00:00+02:00";
    for data in [logical(ZonedTimestamp, text), Data::schemaless(text)] {
        assert_eq!(
            data.deserialize::<DateTime<FixedOffset>>()
                .unwrap()
                .to_rfc3339(),
            text
        );
        assert_eq!(
            data.deserialize::<civil::DateTime>().unwrap().to_string(),
            "2024-02-28T23:00:00"
        );
    }
    assert_eq!(
        under(ZonedTimestamp, format!("{text}[Europe/Athens]")).unwrap(),
        text.into()
    );
    assert_eq!(
        under(IsoTimestamp, text).unwrap(),
        "2024-02-28T23:00:00Z".into()
    );
    let time = logical(ZonedTime, "01:00:00+02");
    assert_eq!(
        time.deserialize::<civil::Time>().unwrap(),
        civil::time(23, 0, 0, 0)
    );
    assert!(
        Data::schemaless("2024-02-29T01:00:00")
            .deserialize::<jiff::Timestamp>()
            .is_err()
    );
}

#[test]
fn dates_and_times_of_day() {
    for data in [
        logical(Date, Value::Date(-735_160)),
        logical(EpochDate, -735_160),
        logical(IsoDate, "-0043-03-15Z"),
    ] {
        assert_both_ways(&civil::date(-43, 3, 15), &data);
        assert_both_ways(&NaiveDate::from_ymd_opt(-43, 3, 15).unwrap(), &data);
    }
    let times = [
        logical(Time, Value::Time(3_723_500)),
        logical(MilliTime, 3_723_500),
        logical(NanoTime, 3_723_500_000_000_i64),
        logical(IsoTime, "01:02:03.5Z"),
        logical(ZonedTime, "01:02:03.5Z"),
    ];
    for data in times {
        assert_both_ways(&civil::time(1, 2, 3, 500_000_000), &data);
        assert_both_ways(&NaiveTime::from_hms_milli_opt(1, 2, 3, 500).unwrap(), &data);
    }
}

#[test]
fn durations_and_intervals() {
    let micros = 93_600_500_000_i64;
    for data in [
        logical(MicroDuration, micros),
        logical(MicroTime, micros),
        logical(Interval, "P0Y0M0DT26H0M0.5S"),
    ] {
        assert_both_ways(&SignedDuration::from_micros(micros), &data);
        assert_both_ways(&Duration::from_micros(micros.unsigned_abs()), &data);
        assert_both_ways(&TimeDelta::microseconds(micros), &data);
    }
    for data in [
        logical(NanoDuration, -500_000_000_i64),
        logical(Interval, "P0Y0M0DT0H0M-0.5S"),
    ] {
        assert_both_ways(&SignedDuration::from_millis(-500), &data);
        assert_both_ways(&TimeDelta::milliseconds(-500), &data);
        assert!(data.deserialize::<Duration>().is_err());
    }

    let interval = logical(Interval, "P-1Y-2M-3DT-4H0M-6.5S");
    let span: Span = interval.deserialize().unwrap();
    assert_eq!(span.to_string(), "-P1Y2M3DT4H6.5S");
    assert_eq!(&under(Interval, span).unwrap(), interval.value());
    assert!(
        complaint(interval.deserialize::<SignedDuration>())
            .ends_with("cannot hold an interval of months")
    );
    assert!(under(MicroDuration, span).is_err());
}

#[test]
fn no_part_of_a_time_is_dropped_in_silence() {
    let timestamp = logical(MicroTimestamp, 1_i64);
    assert!(complaint(timestamp.deserialize::<civil::Date>()).ends_with("cannot hold a timestamp"));
    assert!(timestamp.deserialize::<civil::Time>().is_err());
    assert!(
        logical(MicroTime, 86_400_000_000_i64)
            .deserialize::<NaiveTime>()
            .is_err()
    );
    assert!(
        complaint(Data::schemaless(1_i64).deserialize::<NaiveDateTime>())
            .ends_with("names no unit")
    );

    assert!(complaint(under(Timestamp, "2024-02-29T12:34:56.0001Z")).contains("more digits"));
    assert_eq!(
        complaint(under(NanoTimestamp, "9999-12-31T00:00:00")),
        "the number does not fit an int64"
    );
    assert!(under(EpochDate, "2024-02-29T12:00:00").is_err());
    assert!(under(EpochDate, "2023-02-29").is_err());
    assert!(under(Time, "25:00:00").is_err());
}

#[test]
fn infinity_is_a_word_and_no_date() {
    let ends = [
        logical(EpochDate, -2_147_472_692),
        logical(MicroTimestamp, 9_223_372_036_825_200_000_i64),
        logical(ZonedTimestamp, "infinity"),
    ];
    for data in ends {
        assert_both_ways(&"infinity".to_owned(), &data);
        assert!(
            complaint(data.deserialize::<NaiveDateTime>())
                .ends_with("an infinite date or timestamp")
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn timestamps_agree_with_jiff_and_chrono(micros in -377_000_000_000_000_000..253_000_000_000_000_000_i64) {
        let data = logical(MicroTimestamp, micros);
        assert_both_ways(&jiff::Timestamp::from_microsecond(micros).unwrap(), &data);
        assert_both_ways(&DateTime::from_timestamp_micros(micros).unwrap(), &data);
    }

    #[test]
    fn every_number_survives_as_text(count in any::<i64>()) {
        for kind in [MilliTimestamp, MicroTimestamp, NanoTimestamp, MicroTime, MicroDuration, NanoDuration] {
            let data = logical(kind, count);
            assert_both_ways(&data.deserialize::<String>().unwrap(), &data);
        }
    }

    #[test]
    fn odd_text_is_read_or_refused(text in "[-+]?P?([0-9]{1,22}|[-+:.TZYMDHSé\\[\\]]|2024-02-29|12:00){0,7}") {
        for kind in [EpochDate, NanoTime, MicroTimestamp, NanoDuration, Interval, ZonedTime] {
            if let Ok(value) = under(kind, &text) {
                let data = logical(kind, value);
                assert_both_ways(&data.deserialize::<String>().unwrap(), &data);
            }
        }
    }
}

#[test]
fn an_interval_whose_parts_pass_64_bits_is_refused() {
    assert!(under(LogicalType::Interval, "P9223372036854775807D").is_ok());
    assert!(under(LogicalType::Interval, "P1W9223372036854775807D").is_err());
}

#[test]
fn a_zoned_type_keeps_only_spellings_that_java_reads() {
    for (logical, text, written) in [
        (
            ZonedTimestamp,
            "2024-02-29T06:00+05:30",
            "2024-02-29T06:00+05:30",
        ),
        (
            ZonedTimestamp,
            "2024-02-29T06:00+0530",
            "2024-02-29T00:30:00Z",
        ),
        (ZonedTimestamp, "2024-02-29T24:00Z", "2024-03-01T00:00:00Z"),
        (
            ZonedTimestamp,
            "0001-01-01T00:00Z BC",
            "0000-01-01T00:00:00Z",
        ),
        (ZonedTime, "1:00+01:00", "00:00:00Z"),
        (ZonedTime, "+12:00", "12:00:00Z"),
    ] {
        assert_eq!(under(logical, text).unwrap(), written.into());
    }
}

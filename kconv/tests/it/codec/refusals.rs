//! What could not be read back equal is an error that says how to mend it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI32, Ordering};

use kconv::registry::NameStrategy;
use kconv::{ConnectSchema, ErrorKind, Format};
use rust_decimal::Decimal;

use super::{Bench, FORMATS, TOPIC, Typed, assert_says, benches, typed};

#[track_caller]
fn assert_no_codec<T: ConnectSchema>(formats: &[Format], parts: &[&str]) {
    for &format in formats {
        let error = Bench::new(format).builder::<T>().build().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config);
        assert_says(&error, parts);
    }
}

/// The other formats keep the value.
#[track_caller]
fn assert_refused<T: Typed>(value: &T, formats: &[Format], parts: &[&str]) {
    for bench in benches() {
        if !formats.contains(&bench.format) {
            bench.assert_reads_back(value);
            continue;
        }
        let error = bench.codec().encode(TOPIC, value).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data);
        assert_says(&error, parts);
    }
}

typed! { struct Holder<T> { it: T } }

#[test]
fn a_value_that_its_schema_cannot_hold_is_refused() {
    use Format::{Avro, JsonSchema, Protobuf};
    typed! {
        struct Price { #[connect(scale = 2, precision = 4)] net: Decimal }
        struct Exact { #[connect(scale = 2)] net: kconv::Decimal }
    }
    let fine = jiff::Timestamp::from_nanosecond(1).unwrap();
    assert_refused(
        &Holder { it: vec![fine] },
        &[Avro],
        &["`it[0]`", "microseconds", "unit = \"nanos\""],
    );
    assert_refused(
        &Holder { it: u64::MAX },
        &[Avro, JsonSchema],
        &["`it`", "scale = 0"],
    );
    assert_refused(&Holder { it: f64::INFINITY }, &[JsonSchema], &["`it`"]);
    assert_refused(
        &Holder {
            it: jiff::civil::date(-1, 1, 1),
        },
        &[Protobuf],
        &["`it`", "year 1"],
    );
    assert_refused(
        &Holder {
            it: std::time::Duration::from_secs(1 << 60),
        },
        &[Protobuf],
        &["too long"],
    );
    assert_refused(
        &Price {
            net: Decimal::new(1505, 3),
        },
        &FORMATS,
        &["`net`", "round it"],
    );
    assert_refused(
        &Price {
            net: Decimal::new(100, 0),
        },
        &FORMATS,
        &["`net`", "precision"],
    );
    assert_refused(
        &Exact {
            net: kconv::Decimal::new(15, 1),
        },
        &FORMATS,
        &["`net`", "the scale 2"],
    );

    let offset = time::macros::datetime!(2024-01-01 00:00 +2);
    assert_refused(&Holder { it: offset }, &FORMATS, &["`it`", "UTC"]);
    let leap = chrono::NaiveTime::from_hms_milli_opt(23, 59, 59, 1500).unwrap();
    assert_refused(&Holder { it: leap }, &FORMATS, &["`it`", "leap second"]);
    let placeholder = "__debezium_unavailable_value".to_owned();
    assert_refused(
        &Holder { it: placeholder },
        &FORMATS,
        &["`it`", "placeholder"],
    );
}

#[test]
fn a_value_is_written_only_as_deep_as_it_can_be_read() {
    typed! { enum Chain { End, Link(Vec<Option<Chain>>) } }
    for bench in benches() {
        let (codec, mut chain) = (bench.codec::<Chain>(), Chain::End);
        while let Ok(bytes) = codec.encode(TOPIC, &chain) {
            assert_eq!(codec.decode(TOPIC, &bytes).unwrap(), chain);
            chain = Chain::Link(vec![Some(chain)]);
        }
        assert_says(
            &codec.encode(TOPIC, &chain).unwrap_err(),
            &["limits.nesting"],
        );
    }
}

#[test]
fn a_type_that_serde_cannot_read_back_has_no_codec() {
    typed! {
        struct Open { #[serde(flatten)] extra: HashMap<String, String> }
        struct Maybe { #[serde(flatten)] inner: Option<Holder<i32>> }
        struct Wide { #[serde(flatten)] inner: Holder<Vec<i128>> }
        struct Twice { it: i32, #[serde(flatten)] inner: Holder<i32> }
        struct Endless(Vec<Endless>);
        #[serde(tag = "type")]
        enum Tagged { Text(String) }
    }
    assert_no_codec::<Open>(&FORMATS, &["Open`", "`extra`", "only a struct"]);
    assert_no_codec::<Maybe>(&FORMATS, &["`inner`", "only a struct"]);
    assert_no_codec::<Wide>(&FORMATS, &["`inner`", "`i128`"]);
    assert_no_codec::<Twice>(&FORMATS, &["two fields have the name `it`"]);
    assert_no_codec::<Endless>(&FORMATS, &["holds itself"]);
    assert_no_codec::<Tagged>(&FORMATS, &["`Text`", "only a struct"]);
    assert_no_codec::<Option<i32>>(&FORMATS, &["tombstones"]);
}

#[test]
fn names_that_a_format_would_confuse_have_no_codec() {
    typed! {
        #[connect(name = "Item")]
        struct Other { n: i32 }
        struct Item { other: Other }
        enum Alike { #[serde(rename = "a-b")] One, #[serde(rename = "a_b")] Two }
        struct ConfigEntry { key: String, value: String }
        enum Texts { Email(String) }
    }
    assert_no_codec::<Item>(&FORMATS, &["Other`", "the name `Item`", "#[connect(name"]);
    assert_no_codec::<Alike>(&[Format::Avro, Format::Protobuf], &["two variants"]);
    assert_no_codec::<Vec<ConfigEntry>>(&[Format::Protobuf], &["read as a map"]);

    let builder = Bench::new(Format::Avro).builder::<Texts>();
    let error = builder
        .subject_name_strategy(NameStrategy::Record)
        .build()
        .unwrap_err();
    assert_says(&error, &["`Email` is no record"]);
}

#[test]
fn a_default_that_changes_stays_out_of_the_schema() {
    fn next() -> i32 {
        static COUNT: AtomicI32 = AtomicI32::new(0);
        COUNT.fetch_add(1, Ordering::Relaxed)
    }
    typed! {
        struct Stated { #[serde(default = "next")] n: i32 }
        struct Unstated { #[serde(default = "next")] #[connect(no_default)] n: i32 }
    }
    assert_no_codec::<Stated>(&[Format::Avro, Format::JsonSchema], &["`n`", "no_default"]);
    for bench in benches() {
        bench.assert_reads_back(&Unstated { n: -1 });
        assert!(!bench.latest_text().contains("default"));
    }
}

#[test]
fn a_field_with_a_serializer_of_its_own_is_what_it_says() {
    typed! {
        struct Seconds {
            #[serde(with = "chrono::serde::ts_seconds")]
            #[connect(as = i64)]
            at: chrono::DateTime<chrono::Utc>,
            #[connect(as = kconv::Decimal, scale = 1)]
            amount: String,
        }
        struct Mistaken { #[connect(as = String)] n: i32 }
    }
    let at = chrono::DateTime::from_timestamp(5, 0).unwrap();
    assert_refused(
        &Seconds {
            at,
            amount: "1.5".into(),
        },
        &[],
        &[],
    );
    assert_refused(
        &Mistaken { n: 1 },
        &FORMATS,
        &["`n`", "not serialized like the `String`"],
    );
}

#[test]
fn truncate_drops_only_the_digits_that_the_schema_lacks() {
    typed! {
        struct Times {
            #[connect(truncate)]
            at: Option<jiff::Timestamp>,
            #[connect(truncate, unit = "millis")]
            clock: Vec<time::Time>,
        }
    }
    let times = |at: &str, nanos| Times {
        at: Some(at.parse().unwrap()),
        clock: vec![time::Time::from_hms_nano(1, 2, 3, nanos).unwrap()],
    };
    let fine = times("1969-12-31T23:59:59.123456789Z", 987_654_321);
    for bench in benches() {
        let expected = match bench.format {
            Format::Avro => times("1969-12-31T23:59:59.123456Z", 987_000_000),
            _ => fine.clone(),
        };
        assert_eq!(bench.read::<Times>(&bench.write(&fine)).unwrap(), expected);
    }
}

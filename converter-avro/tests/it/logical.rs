//! The logical types that Java's converter does not know.

use converter_core::{
    Data, LogicalType, Params, ReadableConverter, Schema, SchemaBuilder, SyncConverter,
};

use crate::support::{
    assert_refused, connect_schema, decode, encode, json, long, record, schema_text,
};

const UUID: &str = "{'type':'fixed','name':'Id','size':16,'logicalType':'uuid'}";
const DURATION: &str = "{'type':'fixed','name':'Span','size':12,'logicalType':'duration'}";
const BIG_DECIMAL: &str = "{'type':'bytes','logicalType':'big-decimal'}";

pub(crate) fn readable(data: &Data) -> String {
    let mut out = Vec::new();
    let _ = ReadableConverter::new(&Params::new())
        .unwrap()
        .encode_sync(data, &mut out)
        .unwrap();
    String::from_utf8(out).unwrap()
}

fn text_of(schema: &Schema, settings: &str) -> String {
    schema_text(schema.to_builder(), settings).unwrap()
}

fn on_long(name: &str) -> String {
    format!("{{'type':'long','logicalType':'{name}'}}")
}

#[test]
fn each_is_read_as_what_it_means_and_written_again_as_it_was() {
    let id = "ffffffff-ffff-ffff-ffff-ffffffffffff";
    let cases = [
        (
            on_long("timestamp-micros"),
            long(1),
            "'1970-01-01T00:00:00.000001Z'",
        ),
        (
            on_long("timestamp-nanos"),
            long(-1),
            "'1969-12-31T23:59:59.999999999Z'",
        ),
        (
            on_long("local-timestamp-millis"),
            long(1),
            "'1970-01-01T00:00:00.001'",
        ),
        (
            on_long("local-timestamp-micros"),
            long(1),
            "'1970-01-01T00:00:00.000001'",
        ),
        (
            on_long("local-timestamp-nanos"),
            long(1),
            "'1970-01-01T00:00:00.000000001'",
        ),
        (
            on_long("local-timestamp-nanos"),
            long(i64::MAX),
            "'2262-04-11T23:47:16.854775807'",
        ),
        (on_long("time-micros"), long(1), "'00:00:00.000001'"),
        (
            "{'type':'string','logicalType':'uuid'}".into(),
            [b"H", id.as_bytes()].concat(),
            &format!("'{id}'"),
        ),
        (UUID.into(), vec![0xff; 16], &format!("'{id}'")),
        (DURATION.into(), vec![0; 12], "'P0Y0M0DT0H0M0S'"),
        (
            DURATION.into(),
            vec![0xff; 12],
            "'P357913941Y3M4294967295DT1193H2M47.295S'",
        ),
        (BIG_DECIMAL.into(), vec![6, 2, 0x85, 4], "-1.23"),
        (on_long("date"), long(1), "1"),
        (
            "{'type':'string','logicalType':'varchar','maxLength':3}".into(),
            vec![0],
            "''",
        ),
        (
            "{'type':'array','items':'int','logicalType':'set'}".into(),
            vec![0],
            "[]",
        ),
    ];
    for (avro, bytes, shown) in cases {
        let data = decode(&avro, "", &bytes).unwrap();
        assert_eq!(readable(&data), json(shown));
        assert_eq!(encode(&data, "").unwrap(), bytes, "{avro}");
        for settings in ["", "connect.meta.data=false"] {
            assert_eq!(
                text_of(&connect_schema(&avro, settings), settings),
                json(&avro)
            );
        }
        let javas = connect_schema(&avro, "allow.loss=schema");
        assert!(javas.logical_type().is_none() && !text_of(&javas, "").contains("logicalType"));
    }
}

#[test]
fn each_goes_through_serde_and_back() {
    fn crosses<T>(avro: &str, bytes: &[u8], expected: &T)
    where
        T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug,
    {
        let data = decode(avro, "", bytes).unwrap();
        assert_eq!(data.deserialize::<T>().unwrap(), *expected);
        let back = Data::serialize(expected, data.schema().unwrap()).unwrap();
        assert_eq!(encode(&back, "").unwrap(), bytes);
    }
    use std::time::{Duration, UNIX_EPOCH};
    crosses(
        &on_long("timestamp-micros"),
        &[2],
        &(UNIX_EPOCH + Duration::from_micros(1)),
    );
    crosses(UUID, &[0xff; 16], &apache_avro::Uuid::max());
    crosses(
        DURATION,
        &[0, 0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0],
        &Duration::from_millis(5),
    );
    crosses(
        BIG_DECIMAL,
        &[6, 2, 0x85, 4],
        &converter_core::Decimal::new(-123, 2),
    );
}

#[test]
fn debeziums_own_types_get_no_logical_type() {
    use LogicalType::*;
    for logical in [
        MicroTime,
        MilliTimestamp,
        MicroTimestamp,
        Uuid,
        Interval,
        VariableScaleDecimal,
    ] {
        let text = schema_text(SchemaBuilder::logical(logical), "").unwrap();
        assert!(
            !text.contains("logicalType") && text.contains(logical.name()),
            "{text}"
        );
    }
}

#[test]
fn a_connect_name_stands_beside_a_logical_type_that_it_does_not_contradict() {
    let named = |name| {
        format!("{{'type':'long','connect.name':'{name}','logicalType':'timestamp-micros'}}")
    };
    for name in ["io.debezium.time.MicroTimestamp", "shop.Paid"] {
        let schema = connect_schema(&named(name), "");
        assert_eq!(
            (schema.name(), text_of(&schema, "")),
            (Some(name), json(&named(name)))
        );
    }
    assert_refused(
        decode(&named("io.debezium.time.Timestamp"), "", &[0]),
        "`connect.name` is",
    );
}

#[test]
fn a_logical_type_does_not_outlive_a_change_of_type() {
    let changed = |schema: SchemaBuilder| {
        schema_text(
            schema.parameter("kconv.avro.logicalType", "time-micros"),
            "",
        )
        .unwrap()
    };
    assert_eq!(changed(SchemaBuilder::int64()), json("'long'"));
    assert!(!changed(SchemaBuilder::logical(LogicalType::NanoTime)).contains("time-micros"));
}

#[test]
fn defaults_go_back_as_they_were() {
    for (avro, default) in [
        (UUID, "a".repeat(16)),
        (DURATION, "a".repeat(12)),
        (BIG_DECIMAL, r"\u0002a\u0004".into()),
    ] {
        let text = record(&format!(
            "{{'name':'a','type':[{avro},'null'],'default':'{default}'}}"
        ));
        assert_eq!(
            text_of(&connect_schema(&text, ""), "connect.meta.data=false"),
            text
        );
    }
}

#[test]
fn what_the_bytes_cannot_hold_is_refused() {
    let write = |avro, text: &str| encode(&Data::new(&connect_schema(avro, ""), text)?, "");
    assert_refused(write(UUID, "masked"), "expected a UUID");
    for text in ["PT0.0001S", "-P1D", "PT1194H", "2024-01-01"] {
        assert_refused(write(DURATION, text), "expected a duration");
    }
    assert_refused(
        decode(BIG_DECIMAL, "", &[8, 2, 1, 0, 0]),
        "found other bytes",
    );
    assert_refused(decode(BIG_DECIMAL, "", &[4, 0, 0]), "at least one byte");
    assert_refused(
        decode(BIG_DECIMAL, "", &[10, 2, 1, 0x80, 0x80, 4]),
        "limits.decimal",
    );
}

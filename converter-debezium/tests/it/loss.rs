//! A value is emitted and received as it was, unless `allow.loss` or a written setting says otherwise.

use converter_core::Value as Connect;
use converter_debezium::Cell;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_change_needs_its_kind_and_is_then_debezium_s() {
    // The settings, a type, a value, the kind, the remedy, and what Debezium writes.
    let cases = r#"
        | money | $0.125 | precision | money.fraction.digits | ConnectDecimal "DQ=="
        | numeric(5,2) | NaN | range | decimal.handling.mode | ConnectDecimal null
        | numeric | -Infinity | range | decimal.handling.mode | VariableScaleDecimal null
        | numeric(5,2)[] | {NULL,NaN} | range | decimal.handling.mode | array [null,null]
        | ydb:Decimal | inf | range | decimal.handling.mode | ConnectDecimal null
        | mysql:date | 2024-03-00 | range | varchar | Date null
        | timestamp(3) | 1970-01-01 00:00:00.0015 | precision | time.precision.mode | Timestamp 1
        | mysql:datetime | 1970-01-01 00:00:00.0015 | precision | time.precision.mode | Timestamp 1
        | time | 00:00:00.0000015 | precision | time.precision.mode | MicroTime 1
        | interval | 00:00:00.0000015 | precision | | MicroDuration 1
        | interval | 1 mon | guess | interval.handling.mode | MicroDuration 2629800000000
        | bit varying(10) | 0101 | precision | | Bits "BQ=="
        | integer[] | [0:1]={1,2} | undeclared | | array [1,2]
        time.precision.mode=isostring | time | 24:00:00 | range | time.precision.mode | IsoTime "00:00:00Z"
    "#;
    for case in cases.trim().lines() {
        let parts: Vec<_> = case.split('|').map(str::trim).collect();
        let [settings, type_name, text, kind, remedy, debeziums] = parts[..] else {
            panic!()
        };
        let error = complaint(emit_one(settings, type_name, text));
        let named = ["field `after.c", &format!("`allow.loss={kind}`"), remedy];
        assert!(named.iter().all(|part| error.contains(part)), "{error}");
        assert_eq!(
            spelled(&format!("{settings} allow.loss={kind}"), type_name, text),
            debeziums
        );
    }
}

#[test]
fn what_the_message_can_hold_is_kept() {
    for (type_name, text, kept, asking, debeziums) in [
        (
            "mysql:date",
            "0001-01-01",
            "Date -719162",
            "enable.time.adjuster=true",
            "Date 11323",
        ),
        (
            "mysql:date",
            "0001-01-01",
            "Date -719162",
            "allow.loss=range",
            "Date 11323",
        ),
        (
            "timestamptz(0)",
            "2024-01-01 00:00:00.5+00",
            r#"ZonedTimestamp "2024-01-01T00:00:00.5Z""#,
            "allow.loss=precision",
            r#"ZonedTimestamp "2024-01-01T00:00:00Z""#,
        ),
    ] {
        assert_eq!(spelled("", type_name, text), kept);
        assert_eq!(spelled(asking, type_name, text), debeziums);
    }
}

#[test]
fn a_zero_date_is_null_where_it_can_be() {
    assert_eq!(
        spelled(MYSQL, "datetime", "0000-00-00 00:00:00"),
        "Timestamp null"
    );
    let lines = [
        table(&[], &["c mysql:date!"]),
        insert(json!({"c": "0000-00-00"})),
    ];
    assert!(complaint(emit("", &lines)).contains("`allow.loss=range`"));
    assert_eq!(
        payload(&emit("allow.loss=range", &lines).unwrap()[0].value)["after"]["c"],
        0
    );
}

#[test]
fn an_unsigned_number_wraps_only_if_asked_to_and_is_received_whole() {
    #[derive(serde::Deserialize)]
    struct Row<N> {
        c: N,
    }
    let decimal = converter_core::Decimal::new(u64::MAX.into(), 0);
    for type_name in ["mysql:bigint unsigned", "ydb:Uint64"] {
        for (settings, expected) in [
            ("", Connect::UInt64(u64::MAX)),
            (
                "bigint.unsigned.handling.mode=precise",
                decimal.clone().into(),
            ),
            ("bigint.unsigned.handling.mode=long", Connect::Int64(-1)),
            ("allow.loss=range", Connect::Int64(-1)),
        ] {
            let settings = format!("{settings} dt.add.original.type.info=true");
            let record = emit_one(&settings, type_name, "18446744073709551615").unwrap();
            assert_eq!(
                *record
                    .value
                    .field("after")
                    .unwrap()
                    .field("c")
                    .unwrap()
                    .value(),
                expected
            );
            let after = event("", &record).after.unwrap();
            assert_eq!(after.get("c").unwrap(), Cell::Unsigned(u64::MAX));
            assert_eq!(after.deserialize::<Row<u64>>().unwrap().c, u64::MAX);
            assert!(after.deserialize::<Row<i64>>().is_err());
        }
    }
}

#[test]
fn a_default_too_large_for_its_schema_is_left_out() {
    let mut line = table(&[], &["c bigint unsigned"]);
    line["table"]["columns"][0]["default"] = "18446744073709551615".into();
    let records = emit(MYSQL, &[line, insert(json!({"c": "1"}))]).unwrap();
    assert_eq!(first_column(&records[0])["default"], Value::Null);
}

#[test]
fn a_length_of_time_is_received_without_months() {
    let record = [emit_one("", "interval", "45 days").unwrap()];
    assert_eq!(receive("", &record).unwrap()[1]["after"]["c"], "45 days");
    assert_eq!(
        receive("allow.loss=guess", &record).unwrap()[1]["after"]["c"],
        "1 mon 14 days 13:30:00"
    );
}

#[test]
fn wide_values_are_received_whole() {
    use converter_core::{Data, Decimal, Map, Record};
    let map = |entries: Vec<(&str, Connect)>| Connect::from(Map::from_iter(entries));
    let long: Decimal = "12345678901234567.89".parse().unwrap();
    let fine = Connect::NanoTimestamp {
        millis: 1,
        nanos: 5,
    };
    let nested = Connect::Array(vec![
        Connect::UInt64(u64::MAX),
        Connect::NanoTime(5),
        fine.clone(),
    ]);
    let envelope = map(vec![
        ("op", "c".into()),
        ("after", map(vec![("n", long.into()), ("all", nested)])),
        (
            "source",
            map(vec![("txId", Decimal::new(u64::MAX.into(), 0).into())]),
        ),
    ]);
    let line = receive(
        "",
        &[Record::new("t").with_value(Data::schemaless(envelope))],
    )
    .unwrap()
    .remove(1);
    assert_eq!(
        line["after"],
        json!({"n": "12345678901234567.89", "all": "[18446744073709551615,0.000005,1.000005]"})
    );
    assert_eq!(line["source"]["txId"], "18446744073709551615");

    let mut record = emit_one(
        "time.precision.mode=connect",
        "timestamp",
        "2000-01-01 00:00:00",
    )
    .unwrap();
    let Connect::Struct(parts) = record.value.value_mut() else {
        panic!()
    };
    parts[1] = Connect::Struct(vec![fine]);
    assert_eq!(
        receive("", &[record]).unwrap()[1]["after"]["c"],
        "1970-01-01 00:00:00.001000005"
    );
}

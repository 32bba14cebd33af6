//! The messages of Transferia, of old Debezium, and of other connectors.

use converter_core::Record;
use converter_debezium::{Cell, ColumnKind};
use serde_json::{Value, json};

use crate::support::*;

/// An insert as Transferia writes it, with the key `id` and the column `c`.
pub(crate) fn transferia(mut column: Value, original_type: &str, value: &Value) -> String {
    (column["field"], column["optional"]) = ("c".into(), true.into());
    column["__dt_original_type_info"] = json!({"original_type": original_type});
    let required = |name, kind| json!({"field": name, "type": kind, "optional": false});
    let row = |name| json!({"field": name, "type": "struct", "optional": true, "fields": [required("id", "int32"), column]});
    let names =
        ["version", "connector", "name", "db", "table"].map(|name| required(name, "string"));
    let source = json!({"field": "source", "type": "struct", "fields": names});
    json!({
        "schema": {"type": "struct", "name": "shop..t.Envelope", "fields": [row("before"), row("after"), source, required("op", "string")]},
        "payload": {"op": "c", "before": null, "after": {"id": 1, "c": value, "skipped": 2},
            "source": {"version": "1.1.2.Final", "name": "shop", "db": "main", "table": "t", "step": 1}},
    })
    .to_string()
}

#[test]
fn transferia_s_departures_are_undone() {
    let plain = |kind| json!({"type": kind});
    let named = |kind, name| json!({"type": kind, "name": format!("io.debezium.{name}")});
    let unchanged = json!("__debezium_unavailable_value");
    for (column, original_type, value, text) in [
        (plain("int8"), "ydb:Uint8", json!(255), json!("255")),
        (
            plain("int32"),
            "mysql:int(10) unsigned",
            json!(u32::MAX),
            json!("4294967295"),
        ),
        (
            plain("int64"),
            "ydb:Uint64",
            json!(-1),
            json!("18446744073709551615"),
        ),
        (
            plain("boolean"),
            "mysql:tinyint(1)",
            json!(true),
            json!("1"),
        ),
        (
            named("int64", "time.MicroDuration"),
            "ydb:Interval",
            json!(123_000),
            json!("PT0.000123S"),
        ),
        (
            named("int64", "time.MicroDuration"),
            "pg:interval",
            json!(u64::MAX),
            json!("-00:00:00.000001"),
        ),
        (
            named("int64", "time.MicroTime"),
            "pg:time(0) without time zone",
            json!(1_000_000),
            json!("00:00:01"),
        ),
        (
            named("bytes", "data.Bits"),
            "pg:bit(3)",
            json!("oA=="),
            json!("101"),
        ),
        (
            named("bytes", "data.Bits"),
            "pg:bit(10)",
            json!("QIA="),
            json!("1000000001"),
        ),
        (
            named("bytes", "data.Bits"),
            "pg:bit(3)",
            json!(""),
            json!("000"),
        ),
        (
            plain("bytes"),
            "pg:bytea",
            unchanged,
            json!({"unchanged": true}),
        ),
        (
            plain("string"),
            "",
            json!("(1,1),(0,0)"),
            json!("(1,1),(0,0)"),
        ),
    ] {
        let lines = receive("", &[record(&transferia(column, original_type, &value))]).unwrap();
        assert_eq!(
            lines[1]["after"],
            json!({"id": "1", "c": text}),
            "{original_type}"
        );
        assert_eq!(
            [&lines[0]["table"]["key"], &lines[0]["table"]["schema"]],
            [&json!(["id"]), &json!("")]
        );
    }
}

#[test]
fn propagated_source_types_are_reported() {
    let parameters = |name, length| json!({"__debezium.source.column.type": name, "__debezium.source.column.length": length});
    let text = record(&transferia(
        json!({"type": "string", "parameters": parameters("VARCHAR", "20")}),
        "",
        &json!("x"),
    ));
    let table = event("", &text).table;
    assert_eq!(
        (
            table.columns()[1].source_type(),
            table.columns()[1].precision()
        ),
        (Some("VARCHAR"), Some(20))
    );

    let unsigned = json!({"type": "int64", "parameters": parameters("BIGINT UNSIGNED", "20")});
    let unsigned = record(&transferia(unsigned, "", &json!(-1)));
    assert_eq!(
        event("", &unsigned).after.unwrap().get("c").unwrap(),
        Cell::Unsigned(u64::MAX)
    );
}

#[test]
fn json_without_a_schema_is_read_in_each_of_its_wrappings() {
    let bare = r#"{"op":"c","after":{"id":1,"tags":["a"]},"source":{"name":"shop","ts_sec":2,"snapshot":true}}"#;
    let cloud_event = r#"{"iodebeziumop":"c","iodebeziumschema":"s","iodebeziumtable":"t","iodebeziumtsms":"2000",
        "iodebeziumsnapshot":"true","data":{"after":{"id":1,"tags":["a"]}}}"#;
    for value in [bare, &format!(r#"{{"payload":{bare}}}"#), cloud_event] {
        let record = record(value);
        assert_eq!(
            *event("", &record).table.columns()[0].kind(),
            ColumnKind::Other
        );
        assert_eq!(
            receive("", &[record]).unwrap()[1],
            json!({"op": "c", "schema": "s", "name": "t", "before": null, "after": {"id": "1", "tags": "[\"a\"]"},
                "source": {"ts_us": 2_000_000, "snapshot": "true"}})
        );
    }
}

#[test]
fn mongodb_s_row_is_its_document_and_its_key() {
    let source = r#""source":{"connector":"mongodb","db":"s","collection":"t"}"#;
    let keyed =
        |value: &str| -> Record { record(value).with_key(decoded(r#"{"id":"7"}"#).unwrap()) };
    let records = [
        format!(r#"{{"op":"c","after":"{{}}",{source}}}"#),
        format!(r#"{{"op":"d",{source}}}"#),
    ];
    let lines = receive("", &records.map(|value| keyed(&value))).unwrap();
    assert_eq!(lines[1]["after"], json!({"document": "{}", "id": "7"}));
    assert_eq!(lines[2]["before"], json!({"id": "7"}));
}

//! What each setting changes, but for the modes of types, which are in `types`.

use converter_core::{ErrorKind, Record};
use converter_debezium::Emitter;
use serde_json::{Value, json};

use crate::support::*;

fn emit_row(settings: &str) -> Vec<Record> {
    let lines = [
        table(&["id"], &["id integer!", "a-b text"]),
        insert(json!({"id": "1", "a-b": "x"})),
    ];
    emit(settings, &lines).unwrap()
}

fn source(settings: &str) -> Value {
    payload(&emit_row(settings)[0].value)["source"].clone()
}

#[test]
fn the_prefix_names_topic_schemas_and_source() {
    for settings in [
        "topic.prefix=eu.shop",
        "topic.prefix= database.server.name=eu.shop",
    ] {
        let record = &emit_row(settings)[0];
        assert_eq!(record.topic, "eu.shop.s.t");
        assert_eq!(written(&record.key)["schema"]["name"], "eu.shop.s.t.Key");
        assert_eq!(
            written(&record.value)["schema"]["name"],
            "eu.shop.s.t.Envelope"
        );
        assert_eq!(source(settings)["name"], "eu.shop");
    }
    assert_eq!(source("database.server.name=old")["name"], "shop");
}

#[test]
fn the_source_type_and_the_database_shape_the_source() {
    let pg = source("database.dbname=main");
    assert_eq!(
        [&pg["connector"], &pg["db"], &pg["schema"]],
        ["postgresql", "main", "s"]
    );
    let mysql = source("database.dbname=main dt.source.type=mysql");
    assert_eq!(
        [&mysql["connector"], &mysql["db"], &mysql["file"]],
        ["mysql", "s", ""]
    );
    assert_eq!(
        source("dt.source.type="),
        json!({"version": "3.6.3.Final", "connector": "kconv", "name": "shop", "ts_ms": 1_700_000_000_000_i64,
            "snapshot": null, "db": "", "table": "t"})
    );
    let by_class =
        source("dt.source.type= connector.class=io.debezium.connector.mysql.MySqlConnector");
    assert_eq!(by_class["connector"], "mysql");

    let mut row = insert(json!({"c": "1"}));
    row["source"] = json!({"txId": u64::MAX, "step": 7});
    let ydb =
        payload(&emit(YDB, &[table(&[], &["c Int8"]), row]).unwrap()[0].value)["source"].clone();
    assert_eq!(
        [&ydb["connector"], &ydb["txId"]],
        ["ydb", "18446744073709551615"]
    );
    assert_eq!(ydb["step"], 7);
}

#[test]
fn one_topic_keeps_the_schemas_names_and_commit_order_takes_one_partition() {
    let record = &emit_row("dt.write.into.one.topic=true")[0];
    assert_eq!((&*record.topic, record.partition), ("shop", None));
    assert_eq!(
        written(&record.value)["schema"]["name"],
        "shop.s.t.Envelope"
    );
    assert_eq!(
        emit_row("dt.write.into.one.topic=true save_tx_order=true")[0].partition,
        Some(0)
    );
}

#[test]
fn names_are_adjusted_for_avro() {
    let names = |mode| {
        let settings = format!(
            "topic.prefix=1-a schema.name.adjustment.mode={mode} field.name.adjustment.mode={mode}"
        );
        let schema = &written(&emit_row(&settings)[0].value)["schema"];
        json!([schema["name"], schema["fields"][0]["fields"][1]["field"]])
    };
    assert_eq!(names("none"), json!(["1-a.s.t.Envelope", "a-b"]));
    assert_eq!(names("avro"), json!(["_1_a.s.t.Envelope", "a_b"]));
    assert_eq!(
        names("avro_unicode"),
        json!(["_u0031_u002da.s.t.Envelope", "a_u002db"])
    );
}

#[test]
fn an_unknown_type_fails_is_skipped_or_is_text() {
    let after = |policy| {
        let lines = [
            table(&[], &["n integer", "c box"]),
            insert(json!({"n": "1", "c": "(1,1),(0,0)"})),
        ];
        emit(policy, &lines).map(|records| payload(&records[0].value)["after"].clone())
    };
    assert_eq!(
        complaint(after("")),
        "table `s.t`: column `c` has the type `box`, which has no mapping\n \
         help: set `dt.unknown.types.policy` to `to_string` to pass its text, or to `skip`"
    );
    assert_eq!(
        after("dt.unknown.types.policy=skip").unwrap(),
        json!({"n": 1})
    );
    assert_eq!(
        after("dt.unknown.types.policy=to_string").unwrap(),
        json!({"n": 1, "c": "(1,1),(0,0)"})
    );
}

#[test]
fn original_types_are_in_the_schemas_of_columns_and_items() {
    let info = |settings: &str, type_name| {
        first_column(&emit_one(settings, type_name, "{}").unwrap())["__dt_original_type_info"]
            .clone()
    };
    let on = "dt.add.original.type.info=true";
    assert_eq!(info("", "integer[]"), Value::Null);
    assert_eq!(
        info(on, "integer[]"),
        json!({"original_type": "pg:integer[]"})
    );
    assert_eq!(
        info(on, "citext"),
        json!({"original_type": "pg:USER-DEFINED:citext"})
    );
    assert_eq!(
        info(on, "mysql:VARCHAR(5)"),
        json!({"original_type": "mysql:varchar(5)"})
    );
    assert_eq!(
        info(on, "ydb:Optional<Utf8>"),
        json!({"original_type": "ydb:Utf8"})
    );
    let items = &first_column(&emit_one(on, "integer[]", "{}").unwrap())["items"];
    assert_eq!(
        items["__dt_original_type_info"],
        json!({"original_type": "pg:integer"})
    );
}

#[test]
fn the_lists_keep_out_what_they_name() {
    for (settings, is_published) in [
        (r"table.include.list=other,S\.T", true),
        ("table.include.list=t", false),
        ("table.whitelist=s.u", false),
        (r"table.exclude.list=\Qs.t\E", false),
        ("schema.include.list=public", false),
        ("schema.exclude.list=public", true),
        ("schema.exclude.list=s", false),
        ("database.dbname=main database.include.list=other", false),
        ("dt.source.type=mysql database.include.list=s", true),
        ("dt.source.type=mysql database.exclude.list=s", false),
    ] {
        assert_eq!(
            emit_row(settings).len(),
            usize::from(is_published),
            "{settings}"
        );
    }
    for settings in ["column.exclude.list=s.t.a-.*", "column.include.list=s.t.id"] {
        let value = written(&emit_row(settings)[0].value);
        assert_eq!(value["payload"]["after"], json!({"id": 1}));
        assert!(!value.to_string().contains("a-b"));
    }
}

#[test]
fn the_database_s_own_tables_are_left_out_unless_asked_for() {
    let (mut table, mut row) = (table(&[], &["c text"]), insert(json!({"c": "x"})));
    (table["table"]["schema"], row["schema"]) = ("pg_catalog".into(), "pg_catalog".into());
    let lines = [table, row];
    assert_eq!(emit("", &lines).unwrap().len(), 0);
    assert_eq!(emit("table.ignore.builtin=false", &lines).unwrap().len(), 1);
}

#[test]
fn key_columns_replace_the_primary_key() {
    assert_eq!(
        payload(&emit_row("message.key.columns=s.u:id;s.t:a-b")[0].key),
        json!({"a-b": "x"})
    );
    assert_eq!(
        payload(&emit_row("message.key.columns=s.u:a-b")[0].key),
        json!({"id": 1})
    );
}

#[test]
fn a_masks_salt_stays_out_of_its_refusal() {
    let error = Emitter::new(&params("column.mask.hash.MD2.with.salt.hunter2=s.t.c")).unwrap_err();
    assert!(
        error.to_string().contains("column.mask.hash") && !error.to_string().contains("hunter2")
    );
}

#[test]
fn a_bad_or_refused_setting_is_named() {
    for (settings, name) in [
        ("topic.prefix=", "topic.prefix"),
        ("column.mask.with.x.chars=s.t.c", "column.mask.with.x.chars"),
        (
            "column.mask.hash.MD2.with.salt.x=s.t.c",
            "column.mask.hash.MD2.with.salt.x",
        ),
        ("column.truncate.to.5.chars=(", "column.truncate.to.5.chars"),
        ("table.include.list=(", "table.include.list"),
        (
            "table.include.list=a table.exclude.list=b",
            "table.exclude.list",
        ),
        ("message.key.columns=s.t", "message.key.columns"),
        ("skipped.operations=r", "skipped.operations"),
        ("dt.mysql.timezone=Mars/Olympus", "dt.mysql.timezone"),
        (
            "unavailable.value.placeholder=hex:f",
            "unavailable.value.placeholder",
        ),
        (
            "value.converter.schema.registry.url=mock://x",
            "value.converter.schema.registry.url",
        ),
    ] {
        let error = Emitter::new(&params(settings)).unwrap_err();
        assert_eq!(
            (error.kind(), error.setting()),
            (ErrorKind::Config, Some(name)),
            "{error}"
        );
    }
}

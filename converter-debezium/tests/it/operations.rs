//! The records of each operation.

use converter_core::Record;
use converter_debezium::{Column, Emitter, Operation, RowChange, Table};
use serde_json::{Value, json};

use crate::support::*;

fn emit_change(settings: &str, op: &str, before: Value, after: Value) -> Vec<Record> {
    let table = table(&["id"], &["id integer!", "n integer!", "note text"]);
    emit(settings, &[table, change(op, before, after)]).unwrap()
}

fn row(id: &str, n: &str) -> Value {
    json!({"id": id, "n": n, "note": null})
}

/// Each record's `op`, with `-` for a tombstone.
fn ops(records: &[Record]) -> String {
    records
        .iter()
        .map(|record| {
            payload(&record.value)["op"]
                .as_str()
                .unwrap_or("-")
                .to_owned()
        })
        .collect()
}

#[test]
fn a_delete_makes_up_what_the_log_left_out_and_has_a_tombstone() {
    let records = emit_change("", "d", json!({"id": "1"}), Value::Null);
    assert_eq!(ops(&records), "d-");
    assert_eq!(
        payload(&records[0].value)["before"],
        json!({"id": 1, "n": 0, "note": null})
    );
    assert_eq!(records[1].key, records[0].key);
    assert_eq!(
        ops(&emit_change(
            "tombstones.on.delete=false",
            "d",
            json!({"id": "1"}),
            Value::Null
        )),
        "d"
    );
}

#[test]
fn a_key_change_is_a_delete_and_a_create_with_headers() {
    let records = emit_change("", "u", json!({"id": "1"}), row("2", "5"));
    assert_eq!(ops(&records), "d-c");
    let header =
        |record: &Record| json!([*record.headers[0].name, payload(&record.headers[0].value)]);
    assert_eq!(header(&records[0]), json!(["__debezium.newkey", {"id": 2}]));
    assert_eq!(header(&records[2]), json!(["__debezium.oldkey", {"id": 1}]));
    assert_eq!(
        ops(&emit_change(
            "tombstones.on.delete=false",
            "u",
            json!({"id": "1"}),
            row("2", "5")
        )),
        "dc"
    );
}

#[test]
fn operations_can_be_skipped() {
    assert_eq!(ops(&emit_change("", "t", Value::Null, Value::Null)), "t");
    assert_eq!(
        ops(&emit_change(
            "allow.loss=undeclared",
            "t",
            Value::Null,
            Value::Null
        )),
        ""
    );
    assert_eq!(
        ops(&emit_change(
            "skipped.operations=c,d",
            "d",
            row("1", "1"),
            Value::Null
        )),
        ""
    );

    let skip = "skip.messages.without.change=true";
    assert_eq!(
        ops(&emit_change("", "u", row("1", "1"), row("1", "1"))),
        "u"
    );
    assert_eq!(
        ops(&emit_change(skip, "u", row("1", "1"), row("1", "1"))),
        ""
    );
    assert_eq!(
        ops(&emit_change(skip, "u", row("1", "1"), row("1", "2"))),
        "u"
    );
    assert_eq!(
        ops(&emit_change(skip, "u", json!({"id": "1"}), row("1", "0"))),
        "u"
    );
}

#[test]
fn an_unchanged_value_is_a_placeholder_of_its_type_s_shape_and_is_received_as_unchanged() {
    let unchanged = json!({"unchanged": true});
    for (type_name, placeholder) in [
        ("text", json!("?")),
        ("bytea", json!("Pw==")),
        ("hstore", json!(r#"{"?":"?"}"#)),
        ("text[]", json!(["?"])),
        ("bigint[]", json!([63])),
        ("uuid[]", json!(["d1457b72-c3fb-323a-a671-125aef3eab5d"])),
    ] {
        let settings = "unavailable.value.placeholder=hex:3f";
        let lines = [
            table(&[], &[&format!("c {type_name}")]),
            change("u", Value::Null, json!({"c": unchanged})),
        ];
        let records = emit(settings, &lines).unwrap();
        assert_eq!(payload(&records[0].value)["after"]["c"], placeholder);
        assert_eq!(
            receive(settings, &records).unwrap()[1]["after"]["c"],
            unchanged
        );
        assert_ne!(receive("", &records).unwrap()[1]["after"]["c"], unchanged);
    }
}

#[test]
fn an_unchanged_value_is_taken_from_a_whole_old_row_or_refused_if_it_has_no_shape() {
    let update = |before| {
        emit(
            "",
            &[
                table(&[], &["c real[]"]),
                change("u", before, json!({"c": {"unchanged": true}})),
            ],
        )
    };
    assert_eq!(
        payload(&update(json!({"c": "{1}"})).unwrap()[0].value)["after"],
        json!({"c": [1.0]})
    );
    assert!(complaint(update(Value::Null)).contains("REPLICA IDENTITY FULL"));
}

#[test]
fn a_change_that_fails_appends_nothing() {
    let table = Table::new("s", "t", [Column::new("id", "integer").not_null()], &["id"]).unwrap();
    let (emitter, mut records) = (Emitter::new(&params("")).unwrap(), Vec::new());
    let update = RowChange::new(&table, Operation::Update);
    for (change, problem) in [
        (
            update
                .clone()
                .with_before([1.into()])
                .with_after(["x".into()]),
            "expected an integer",
        ),
        (
            update.clone().with_after([None::<i32>.into()]),
            "the column is NOT NULL",
        ),
        (update.clone().with_after([true.into()]), "found a boolean"),
        (
            update.clone().with_after([]),
            "a row has 0 cells, but the table has 1 columns",
        ),
        (update, "expected the new row"),
        (
            RowChange::new(&table, Operation::Delete),
            "a delete needs all of the key's columns",
        ),
    ] {
        let error = complaint(emitter.emit(&change, &mut records));
        assert!(error.contains(problem), "{error}");
    }
    assert_eq!(records, []);
}

#[test]
fn an_update_whose_old_row_lacks_the_key_is_refused() {
    let table = table(&["id"], &["id integer!", "n integer!"]);
    let update = [
        table,
        change("u", json!({"n": "2"}), json!({"id": "7", "n": "2"})),
    ];
    assert!(complaint(emit("", &update)).contains("a change of the key would go unseen"));
    for settings in ["message.key.columns=.*:n", "allow.loss=guess"] {
        assert_eq!(emit(settings, &update).unwrap().len(), 1);
    }
}

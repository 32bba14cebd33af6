//! wal2json's two formats.

use converter_debezium::{Cell, Column, Operation, RowChange, RowLines};
use serde_json::{Value, json};

use crate::support::*;

pub(crate) const FORMAT_1: &str = r#"{"xid":7,"nextlsn":"1/A","timestamp":"1970-01-01 05:30:01.5+05:30","change":[
    {"kind":"insert","schema":"s","table":"t","columnnames":["id","n","blob"],"columntypes":["integer","numeric","bytea"],
     "columnoptionals":[false,false,true],"columnvalues":[1,0.10000000000000000001,"ff"],"pk":{"pknames":["id"],"pktypes":["integer"]}},
    {"kind":"delete","schema":"s","table":"t","pk":{"pknames":["id"],"pktypes":["integer"]},
     "oldkeys":{"keynames":["id"],"keytypes":["integer"],"keyvalues":[1]}}]}"#;

/// A line of format 2. A column is `name type value`.
pub(crate) fn format_2(action: &str, identity: &[&str], columns: &[&str]) -> String {
    let list = |columns: &[&str]| {
        let column = |column: &&str| {
            let parts: Vec<_> = column.split(' ').collect();
            json!({"name": parts[0], "type": parts[1], "value": parts[2].parse::<Value>().unwrap()})
        };
        (!columns.is_empty()).then(|| columns.iter().map(column).collect::<Vec<_>>())
    };
    let pk = json!([{"name": "id", "type": "integer"}]);
    json!({"action": action, "schema": "s", "table": "t", "columns": list(columns), "identity": list(identity), "pk": pk})
        .to_string()
}

fn columns(change: &RowChange<'_>) -> String {
    change
        .table
        .columns()
        .iter()
        .map(Column::name)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn format_1_is_a_transaction_with_exact_numbers() {
    let [insert, delete] = &*RowLines::new().read(FORMAT_1).unwrap() else {
        panic!()
    };
    assert_eq!(
        insert.after.as_deref().unwrap(),
        ["1", "0.10000000000000000001", r"\xff"].map(Cell::from)
    );
    assert_eq!(
        insert.table.columns()[1],
        Column::new("n", "numeric").not_null()
    );
    assert_eq!(
        insert.table.key().map(Column::name).collect::<Vec<_>>(),
        ["id"]
    );
    let position = &insert.position;
    assert_eq!(
        (position.ts_us, position.lsn, position.tx_id.as_deref()),
        (Some(1_500_000), Some((1 << 32) + 10), Some("7"))
    );
    assert_eq!(
        (delete.operation, &delete.table),
        (Operation::Delete, &insert.table)
    );
    assert_eq!(
        delete.before.as_deref().unwrap(),
        ["1".into(), Cell::Absent, Cell::Absent]
    );
}

#[test]
fn markers_give_no_change() {
    for line in [r#"{"action":"B"}"#, r#"{"action":"C"}"#, r#"{"change":[]}"#] {
        assert_eq!(RowLines::new().read(line).unwrap(), []);
    }
    let truncate = RowLines::new()
        .read(r#"{"action":"T","schema":"s","table":"t"}"#)
        .unwrap();
    assert_eq!(truncate[0].operation, Operation::Truncate);
}

#[test]
fn an_update_lacks_a_large_value_that_is_unchanged_and_a_small_one_that_is_dropped() {
    let mut lines = RowLines::new();
    lines
        .read(&format_2(
            "I",
            &[],
            &["id integer 1", "body text null", "n integer 2"],
        ))
        .unwrap();

    let line = format_2("U", &["id integer 1"], &["id integer 1", "n integer 3"]);
    let update = lines.read(&line).unwrap().remove(0);
    assert_eq!(
        (update.before, update.after),
        (None, Some(vec!["1".into(), Cell::Unchanged, "3".into()]))
    );

    let line = format_2("U", &["id integer 1"], &["id integer 2", "added date null"]);
    let update = lines.read(&line).unwrap().remove(0);
    assert_eq!(columns(&update), "id body added");
    assert_eq!(update.before.unwrap()[0], "1".into());

    assert_eq!(
        columns(&lines.read(&format_2("I", &[], &["id integer 3"])).unwrap()[0]),
        "id"
    );
}

#[test]
fn a_table_first_met_in_a_delete_grows() {
    let mut lines = RowLines::new();
    assert_eq!(
        columns(&lines.read(&format_2("D", &["id integer 1"], &[])).unwrap()[0]),
        "id"
    );
    let insert = format_2("I", &[], &["a text null", "id integer 1"]);
    assert_eq!(columns(&lines.read(&insert).unwrap()[0]), "a id");
}

#[test]
fn a_table_line_adds_what_wal2json_lacks_and_yields_to_an_altered_type() {
    let mut declared = table(&["id"], &["id int4!", "m mood"]);
    declared["table"]["columns"][1]["enum"] = json!(["sad", "happy"]);
    let row = |id| {
        format_2("I", &[], &[id, r#"m public.mood "sad""#])
            .parse()
            .unwrap()
    };
    let records = emit("", &[declared, row("id integer 1"), row("id bigint 2")]).unwrap();
    for (record, id_type) in records.iter().zip(["int32", "int64"]) {
        let columns = &written(&record.value)["schema"]["fields"][1]["fields"];
        assert_eq!(
            [&columns[0]["type"], &columns[1]["parameters"]["allowed"]],
            [id_type, "sad,happy"]
        );
    }
}

#[test]
fn the_columns_of_one_transaction_s_rows_are_limited() {
    let columns: Vec<_> = (0..2048).map(|index| format!("c{index} integer")).collect();
    let columns: Vec<_> = columns.iter().map(String::as_str).collect();
    let mut lines = RowLines::new();
    lines.read(&table(&[], &columns).to_string()).unwrap();
    let mut read = |changes| {
        let change = json!({"kind": "delete", "schema": "s", "table": "t"});
        lines
            .read(&json!({"change": vec![change; changes]}).to_string())
            .map(|read| read.len())
    };
    assert_eq!(read(2048).unwrap(), 2048);
    assert!(complaint(read(2049)).contains("`format-version=2`"));
}

#[test]
fn a_logical_message_is_skipped_only_if_that_is_allowed() {
    for line in [
        json!({"action": "M", "prefix": "p"}),
        json!({"change": [{"kind": "message"}]}),
    ] {
        let lines = [line];
        assert!(complaint(emit("", &lines)).contains("filter-msg-prefixes"));
        assert_eq!(emit("allow.loss=undeclared", &lines).unwrap(), []);
    }
}

#[test]
fn a_key_that_wal2json_does_not_show_must_be_named() {
    let row = |key: &[&str]| {
        let mut row: Value = format_2("I", &[], &["a integer 1", "b integer 2"])
            .parse()
            .unwrap();
        row["pk"] = key.iter().map(|name| json!({"name": name})).collect();
        row
    };
    let key = |settings, lines: &[Value]| {
        let fields = |key: &converter_core::Data| {
            key.schema()
                .map(|it| it.fields().map(|field| field.name()).collect::<String>())
        };
        emit(settings, lines).map(|records| fields(&records[0].key).unwrap_or_default())
    };
    let declared = table(&["b", "a"], &["a integer!", "b integer!"]);
    for (logged, problem) in [(&["a", "b"][..], "in which order"), (&[], "deferrable")] {
        assert!(complaint(key("", &[row(logged)])).contains(problem));
        assert_eq!(key("", &[declared.clone(), row(logged)]).unwrap(), "ba");
        assert_eq!(
            key("message.key.columns=s.t:b,a", &[row(logged)]).unwrap(),
            "ba"
        );
        assert_eq!(
            key("allow.loss=schema", &[row(logged)]).unwrap(),
            logged.concat()
        );
        assert_eq!(emit("table.exclude.list=s.t", &[row(logged)]).unwrap(), []);
    }
    // Format 1 has no member for a key that it does not show.
    let mut format_1: Value = FORMAT_1.parse().unwrap();
    format_1["change"][0].as_object_mut().unwrap().remove("pk");
    assert!(complaint(emit("", &[format_1])).contains("deferrable"));
}

#[test]
fn no_bytes_are_trusted_once_some_were_escaped() {
    let row = |column: &str| format_2("I", &[], &["id integer 1", column]);
    let (hex, array) = (
        row(r#"v bytea "1234""#),
        row(r#"v bytea[] "{\"\\\\x12\",NULL}""#),
    );
    for escaped in [
        r#"v bytea "00\\377""#,
        r#"v bytea "ABCD""#,
        r#"v bytea "123""#,
        r#"v bytea[] "{0x41}""#,
    ] {
        let mut lines = RowLines::new();
        assert!(lines.read(&hex).is_ok() && lines.read(&array).is_ok());
        for line in [&row(escaped), &hex] {
            assert!(
                complaint(lines.read(line)).contains("bytea_output=hex"),
                "{escaped}"
            );
        }
    }
    let mut domain = table(&["id"], &["id integer!", "v blob"]);
    domain["table"]["columns"][1]["base"] = "bytea".into();
    let lines = [domain, row(r#"v blob "ab1234""#).parse().unwrap()];
    assert!(complaint(emit("", &lines)).contains("bytea_output=hex"));
}

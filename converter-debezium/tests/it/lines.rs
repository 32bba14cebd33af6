//! Row-change lines.

use converter_debezium::{Cell, RowLines};
use serde_json::json;

use crate::support::*;

const TABLE: &str = r#"{"table":{"schema":"s","name":"t","key":["id"],"columns":[{"name":"id","type":"integer","nullable":false},{"name":"note","type":"text","nullable":true}]}}"#;

fn reader() -> RowLines {
    let mut lines = RowLines::new();
    assert_eq!(lines.read(TABLE).unwrap(), []);
    lines
}

#[test]
fn columns_come_in_any_order_and_numbers_may_be_bare() {
    let line = r#"{"after":{"n\u006fte":"a\"b","id":7},"before":{"id":"7"},"name":"t","schema":"s","op":"u"}"#;
    let change = reader().read(line).unwrap().remove(0);
    assert_eq!(change.before.unwrap(), ["7".into(), Cell::Absent]);
    assert_eq!(change.after.unwrap(), ["7".into(), Cell::from("a\"b")]);
}

#[test]
fn lines_come_back_as_they_went_in() {
    let mut pg = insert(json!({"id": "1", "note": "\u{1}\n"}));
    pg["source"] =
        json!({"ts_us": 1, "txId": 2, "lsn": 3, "snapshot": "last", "sequence": "[null,\"3\"]"});
    let mut mysql = pg.clone();
    mysql["source"] = json!({"ts_us": 1, "server_id": 2, "gtid": "a:1", "file": "b.1", "pos": 3, "row": 4, "thread": 5});
    for (settings, row) in [("", pg), (MYSQL, mysql)] {
        let lines = [serde_json::from_str(TABLE).unwrap(), row.clone(), row];
        assert_eq!(
            receive("", &emit(settings, &lines).unwrap()).unwrap(),
            lines
        );
    }
}

#[test]
fn a_bad_line_says_what_is_wrong_and_shows_no_value() {
    let start = r#"{"op":"c","schema":"s","name":"t""#;
    for (line, error) in [
        (
            "secret".to_owned(),
            "it is not JSON: expected value at column 1",
        ),
        (
            r#""secret""#.to_owned(),
            "expected an object before column 8",
        ),
        (
            r#"{"id":"secret"}"#.to_owned(),
            "expected a member `table`, `op`, `action` or `change`",
        ),
        (
            r#"{"op":"c","schema":"s","name":"u"}"#.to_owned(),
            "no table line has described `s.u`",
        ),
        (
            format!(r#"{start},"after":"secret"}}"#),
            "expected an object of columns before column 50",
        ),
        (
            format!(r#"{start},"after":{{"nite":"secret"}}}}"#),
            "there is no column `nite`\n help: did you mean `note`?",
        ),
        (
            format!(r#"{start},"after":{{"note":["secret"]}}}}"#),
            "field `after.note`: expected a string, null or",
        ),
        (
            format!(r#"{start},"after":{{"id":1,"id":2}}}}"#),
            "field `after.id`: the column is given twice",
        ),
        (
            TABLE.replace("key", "keys"),
            "field `table`: unknown field `keys`",
        ),
        (TABLE.replace("note", "id"), "two columns are named `id`"),
    ] {
        let found = complaint(reader().read(&line));
        assert!(
            found.contains(error) && !found.contains("secret"),
            "{found}"
        );
    }
}

#[test]
fn rows_after_a_bad_table_line_are_not_read_by_the_old_one() {
    let mut lines = reader();
    lines
        .read(&TABLE.replace(r#"["id"]"#, r#"["gone"]"#))
        .unwrap_err();
    assert!(
        complaint(lines.read(&insert(json!({"id": "1"})).to_string())).starts_with("no table line")
    );
}

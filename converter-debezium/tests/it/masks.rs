//! `column.truncate.*` and `column.mask.*`.

use converter_core::ErrorKind;
use serde_json::{Value, json};

use crate::support::{change, emit, emit_one, first_column, insert, payload, table};

#[test]
fn the_first_matching_mask_changes_the_value_and_marks_the_schema() {
    let md5 = |bytes: &[u8]| hex::encode(md5::compute(bytes).0);
    let serialized = md5(b"x\xac\xed\x00\x05\x74\x00\x07a\xed\xa0\xbd\xed\xb8\x80");
    for (settings, type_name, expected, parameters) in [
        (
            "column.truncate.to.2.chars=s.t.c column.mask.with.1.chars=.*",
            "text",
            "a",
            json!({"truncateLength": "2"}),
        ),
        (
            "column.truncate.to.5.chars=s.t.c",
            "varchar(5)",
            "a😀",
            Value::Null,
        ),
        (
            "column.mask.with.3.chars=S.T.C",
            "text",
            "***",
            json!({"masked": "true"}),
        ),
        (
            "column.mask.hash.md5.with.salt.x=s.t.c",
            "text",
            &serialized,
            json!({"masked": "true"}),
        ),
        (
            "column.mask.hash.v2.MD5.with.salt.x=s.t.c",
            "varchar(8)",
            &md5("xa😀".as_bytes())[..8],
            json!({"masked": "true"}),
        ),
    ] {
        let record = emit_one(settings, type_name, "a😀").unwrap();
        assert_eq!(payload(&record.value)["after"]["c"], expected, "{settings}");
        assert_eq!(
            first_column(&record)["parameters"],
            parameters,
            "{settings}"
        );
    }
}

#[test]
fn an_old_row_is_masked_too() {
    let lines = [
        table(&["id"], &["id integer!", "c text"]),
        change("d", json!({"id": "1", "c": null}), Value::Null),
    ];
    let records = emit("column.mask.with.2.chars=s.t.c", &lines).unwrap();
    assert_eq!(payload(&records[0].value)["before"]["c"], "**");
}

#[test]
fn a_mask_that_would_leave_a_value_in_the_clear_is_refused() {
    for column in ["id", "n"] {
        let lines = [
            table(&["id"], &["id text!", "n integer"]),
            insert(json!({"id": "a", "n": "1"})),
        ];
        let error = emit(&format!("column.mask.with.2.chars=s.t.{column}"), &lines).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Config && error.message().contains("cannot be masked"),
            "{error}"
        );
    }
}

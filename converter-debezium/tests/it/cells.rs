//! Cells as Rust's values and as text, and the cells that a change has changed.

use std::collections::HashMap;

use converter_core::{Decimal, MaybeUnchanged};
use converter_debezium::{Cell, Timestamp};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_getter_takes_only_what_it_gives_exactly() {
    assert_eq!(Cell::Unsigned(7).as_i64().unwrap(), 7);
    assert_eq!(Cell::Unsigned(u64::MAX).as_u64().unwrap(), u64::MAX);
    assert_eq!(Cell::from(7).as_decimal().unwrap(), Decimal::new(7, 0));
    assert_eq!(Cell::Float32(0.5).as_f64().unwrap(), 0.5);
    let time = Timestamp::from_micros(5);
    assert_eq!(Cell::ZonedTimestamp(time).as_timestamp().unwrap(), time);
    assert!(complaint(Cell::Unsigned(u64::MAX).as_i64()).contains("does not fit an i64"));
    assert!(complaint(Cell::from(-1).as_u64()).contains("does not fit a u64"));
    assert_eq!(
        complaint(Cell::Float64(1.0).as_decimal()),
        "expected a decimal, found a float64"
    );
    assert_eq!(
        complaint(Cell::Unchanged.as_str()),
        "expected text, found an unchanged value"
    );
    assert_eq!(Cell::Unchanged.non_null(), Some(&Cell::Unchanged));
}

#[test]
fn a_cell_prints_as_postgresql_does() {
    for (type_name, text) in [
        ("numeric(10,2)", "12.50"),
        ("date", "2024-02-29"),
        ("timestamp with time zone", "2024-02-29 13:45:07.25+00"),
        ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("bytea", r"\x00ff"),
        ("text[]", r#"{a,"b c",NULL}"#),
        ("boolean", "true"),
    ] {
        let record = emit_one("", type_name, text).unwrap();
        assert_eq!(
            event("", &record)
                .after
                .unwrap()
                .get("c")
                .unwrap()
                .to_string(),
            text
        );
    }
    let [null, unchanged, absent] = [Cell::Null, Cell::Unchanged, Cell::Absent];
    assert_eq!(
        format!("{null:>5} {unchanged} {absent}"),
        " NULL (unchanged) (absent)"
    );
}

fn update(before: Value) -> converter_core::Record {
    let columns = [
        "id integer!",
        "n real",
        "note text",
        "body text",
        "doc jsonb",
    ];
    let after =
        json!({"id": "1", "n": "NaN", "note": null, "body": {"unchanged": true}, "doc": "[1, 2]"});
    let lines = [table(&["id"], &columns), change("u", before, after)];
    emit("", &lines).unwrap().remove(0)
}

#[test]
fn the_changed_cells_are_those_that_differ_or_may() {
    let changed = |before| -> Vec<_> {
        let record = update(before);
        let change = event("", &record);
        let cells = change.changed_cells().unwrap().into_iter();
        cells
            .map(|it| format!("{}: {} to {}", it.column.name(), it.before, it.after))
            .collect()
    };
    let whole = json!({"id": "1", "n": "NaN", "note": "a", "body": "b", "doc": "[1, 2]"});
    assert_eq!(changed(whole), ["note: a to NULL"]);
    assert_eq!(
        changed(Value::Null),
        [
            "n: (absent) to NaN",
            "note: (absent) to NULL",
            "doc: (absent) to [1, 2]"
        ]
    );
}

#[test]
fn json_has_no_member_for_an_unchanged_column() {
    let record = update(Value::Null);
    let row = event("", &record).after.unwrap();
    let expected = json!({"id": 1, "n": "NaN", "note": null, "doc": [1, 2]});
    assert_eq!(row.deserialize::<Value>().unwrap(), expected);
    assert_eq!(
        json!(row.deserialize::<HashMap<String, Value>>().unwrap()),
        expected
    );

    let all: HashMap<String, MaybeUnchanged<Value>> = row.deserialize().unwrap();
    assert_eq!(all["body"], MaybeUnchanged::Unchanged);
    assert!(complaint(row.get_as::<Value>("body")).contains("`body`"));
    assert!(complaint(row.get_as::<Option<String>>("body")).contains("is unchanged"));
}

#[test]
fn one_column_reads_into_any_type_and_a_json_cell_is_made_of_any() {
    let record = update(Value::Null);
    let change = event("", &record);
    let row = change.after.unwrap();
    assert_eq!(row.get_as::<Vec<u8>>("doc").unwrap(), [1, 2]);
    assert_eq!(row.get_as::<&str>("doc").unwrap(), "[1, 2]");
    assert_eq!(row.get_as::<Option<&str>>("note").unwrap(), None);
    assert!(complaint(row.get_as::<bool>("id")).contains("field `id`"));
    assert!(
        complaint(change.key.unwrap().get_as::<Option<&str>>("note")).contains("does not hold")
    );

    assert_eq!(Cell::json(&(1, "a")).unwrap(), r#"[1,"a"]"#.into());
    assert_eq!(Cell::json(&None::<u8>).unwrap(), Cell::Null);
}

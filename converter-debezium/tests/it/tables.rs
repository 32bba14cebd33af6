//! The versions of a table, as a receiver sees them.

use converter_core::Params;
use converter_debezium::{Event, EventTable, Receiver, TableDifference as D};
use serde_json::{Value, json};

use crate::support::*;

fn version(key: &[&str], columns: &[&str], defaults: &[(usize, &str)]) -> EventTable {
    let mut line = table(key, columns);
    for &(index, default) in defaults {
        line["table"]["columns"][index]["default"] = default.into();
    }
    let ones = columns
        .iter()
        .map(|it| (it.split(' ').next().unwrap(), "1"));
    let records = emit("", &[line, insert(Value::from_iter(ones))]).unwrap();
    event("", &records[0]).table
}

#[test]
fn two_versions_differ_in_columns_types_defaults_and_key() {
    let old = [
        "id integer!",
        "gone text",
        "wide integer",
        "total numeric(10,2)",
        "state text",
    ];
    let old = version(&["id"], &old, &[(2, "5"), (4, "'new'::text")]);
    let new = [
        "wide bigint",
        "id integer!",
        "total numeric(12,2)",
        "state text!",
        "qty integer!",
    ];
    let new = version(
        &["id", "qty"],
        &new,
        &[(0, "5"), (3, "'open'::text"), (4, "7")],
    );

    let default = |column: &converter_debezium::EventColumn| {
        column.default_value().unwrap().unwrap().to_string()
    };
    let differences = new.differences_from(&old).into_iter().map(|it| match it {
        D::ColumnDropped(column) => format!("drop {}", column.name()),
        D::ColumnAdded(column) => format!("add {} default {}", column.name(), default(column)),
        D::TypeChanged { new, .. } => format!("retype {}", new.name()),
        D::NullabilityChanged(column) => format!("{} null {}", column.name(), column.is_nullable()),
        D::DefaultChanged { old, new } => format!("default {} to {}", default(old), default(new)),
        other => format!("{other:?}"),
    });
    assert_eq!(
        differences.collect::<Vec<_>>(),
        [
            "drop gone",
            "retype wide",
            "retype total",
            "state null false",
            "default new to open",
            "add qty default 7",
            "KeyChanged"
        ]
    );
    assert_eq!(new.differences_from(&new), []);
}

#[test]
fn a_truncate_has_the_latest_table_when_shapes_alternate() {
    let receiver = Receiver::new(&Params::new()).unwrap();
    let table = |op, after: &Value| {
        let value = json!({"op": op, "after": after, "source": {"schema": "s", "table": "t"}});
        match receiver.receive(&record(&value.to_string())).unwrap() {
            Event::Change(change) => change.table,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(table("t", &Value::Null).columns(), []);
    let shapes = [json!({"a": 1}), json!({"a": 1, "b": 2})];
    for row in shapes.iter().cycle().take(5) {
        let latest = table("c", row);
        assert_eq!(table("t", &Value::Null), latest);
    }
}

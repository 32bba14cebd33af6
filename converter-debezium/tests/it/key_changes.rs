//! A change of key, and the actions that a sink takes.

use std::collections::BTreeMap;

use converter_core::{
    ByteArrayConverter, Data, Header, Params, Record, SimpleHeaderConverter, StringConverter,
    SyncConverter,
};
use converter_debezium::{Action, Cell, Row};
use converter_json::JsonConverter;
use serde_json::{Value, json};

use crate::support::*;

/// The delete and the create for an update of the key `k` from `old` to `new`.
fn halves(settings: &str, type_name: &str, old: &str, new: &str) -> [Record; 2] {
    let lines = [
        table(&["n", "k"], &[&format!("k {type_name}!"), "n integer!"]),
        change(
            "u",
            json!({"k": old, "n": "1"}),
            json!({"k": new, "n": "1"}),
        ),
    ];
    let [delete, _, create] = emit(settings, &lines).unwrap().try_into().unwrap();
    [delete, create]
}

/// The record after its header has been written by `writer` and read by `reader`.
fn sent(record: &Record, writer: &dyn SyncConverter, reader: &dyn SyncConverter) -> Record {
    let (mut record, mut bytes) = (record.clone(), Vec::new());
    let header = &mut record.headers[0].value;
    let _ = writer.encode_sync(header, &mut bytes).unwrap();
    *header = reader.decode_sync(Some(&bytes)).unwrap();
    record
}

fn simple(settings: &[(&str, &str)]) -> SimpleHeaderConverter {
    SimpleHeaderConverter::new(&settings.iter().copied().collect()).unwrap()
}

fn without_schemas(mut record: Record) -> Record {
    for data in [&mut record.key, &mut record.value] {
        *data = decoded(&payload(data).to_string()).unwrap();
    }
    record
}

#[track_caller]
fn assert_both_have_both_keys(halves: &[Record; 2]) {
    let [delete, create] = halves.each_ref().map(|record| event("", record));
    let expected = [&delete, &create].map(|half| half.key.as_ref().unwrap().cells().unwrap());
    assert_ne!(expected[0], expected[1]);
    for half in [&delete, &create] {
        let keys = half.key_change().unwrap().unwrap();
        let (old, new) = (keys.old_key(), keys.new_key());
        assert_eq!([old.cells().unwrap(), new.cells().unwrap()], expected);
    }
}

const KEYS: &[[&str; 3]] = &[
    ["bigint", "1", "-9223372036854775808"],
    ["boolean", "f", "t"],
    ["double precision", "0.1", "1.5e+20"],
    ["text", "007", "a\"b\\c,\n}é"],
    ["text", "null", "2024-02-29"],
    ["bytea", r"\x00ff", r"\x"],
    ["numeric(30,2)", "0.10", "12345678901234567890.12"],
    ["numeric", "1", "-2.50"],
    ["date", "1970-01-01", "2024-02-29"],
    ["time(3) without time zone", "00:00:00", "13:45:07.25"],
    [
        "timestamp(3) without time zone",
        "2024-02-29 00:00:00",
        "1970-01-01 00:00:01.5",
    ],
    [
        "timestamp with time zone",
        "2024-02-29 13:45:07+01",
        "infinity",
    ],
    [
        "uuid",
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "00000000-0000-0000-0000-000000000007",
    ],
];

#[test]
fn both_halves_give_both_keys_for_any_type_and_header_converter() {
    let (ours, javas) = (simple(&[]), simple(&[("allow.loss", "all")]));
    let (text, bytes) = (
        StringConverter::new(&Params::new()).unwrap(),
        ByteArrayConverter::new(&Params::new()).unwrap(),
    );
    let json = JsonConverter::new(&Params::new()).unwrap();
    let plain = JsonConverter::new(&Params::new().with("schemas.enable", "false")).unwrap();
    let ways: [[&dyn SyncConverter; 2]; 6] = [
        [&ours, &ours],
        [&javas, &ours],
        [&javas, &text],
        [&javas, &bytes],
        [&json, &json],
        [&plain, &plain],
    ];
    for settings in ["", "time.precision.mode=connect"] {
        for [type_name, old, new] in KEYS {
            let halves = halves(settings, type_name, old, new);
            assert_both_have_both_keys(&halves);
            for [writer, reader] in ways {
                assert_both_have_both_keys(&halves.each_ref().map(|it| sent(it, writer, reader)));
            }
        }
    }
}

#[test]
fn without_schemas_the_header_gives_what_the_key_would() {
    let simple = simple(&[]);
    for [type_name, old, new] in KEYS {
        let halves = halves("", type_name, old, new);
        assert_both_have_both_keys(&halves.map(|it| without_schemas(sent(&it, &simple, &simple))));
    }
    // `2024-02-29` may be a count of days or of milliseconds.
    let [delete, _] = halves(
        "time.precision.mode=connect",
        "date",
        "2024-02-28",
        "2024-02-29",
    );
    let delete = without_schemas(sent(&delete, &simple, &simple));
    assert!(complaint(event("", &delete).key_change()).contains("needs its schema"));
}

#[test]
fn a_header_that_is_no_key_is_an_error_only_when_it_is_asked_for() {
    let [mut delete, _] = halves("", "integer", "1", "2");
    for text in [
        "",
        "2",
        r#"{"k":2}"#,
        r#"{"n":1,"k":2,"x":3}"#,
        r#"{"n":1,"k":2,"k":3}"#,
        r#"{"n":1,"k":"2"}"#,
        r#"{"n":1,"k":3000000000}"#,
        r#"{"n":1,"k":{"k":2}}"#,
        r#"{"n":1,"k":2}}"#,
        r#"{"n":1,"k"#,
    ] {
        delete.headers = vec![Header::new("__debezium.newkey", Data::schemaless(text))];
        let problem = complaint(event("", &delete).key_change());
        assert!(problem.contains("`__debezium.newkey`"), "{text}: {problem}");
    }
}

/// The `body` of each `id`, after the actions of these records.
fn copy<'a>(
    settings: &str,
    records: impl IntoIterator<Item = &'a Record>,
) -> BTreeMap<i64, String> {
    let (mut rows, id) = (BTreeMap::new(), |row: &Row<'_>| {
        row.get_as::<i64>("id").unwrap()
    });
    for record in records {
        for action in event(settings, record).actions().unwrap() {
            match action {
                Action::Move(keys) => {
                    let (old, new) = (id(&keys.old_key()), id(&keys.new_key()));
                    if !rows.contains_key(&new)
                        && let Some(body) = rows.remove(&old)
                    {
                        rows.insert(new, body);
                    }
                }
                Action::Upsert(row) => match row.get("body").unwrap() {
                    Cell::Unchanged => _ = rows.entry(id(row)).or_default(),
                    body => _ = rows.insert(id(row), body.to_string()),
                },
                Action::Delete(key) => _ = rows.remove(&id(&key)),
                Action::Truncate => rows.clear(),
            }
        }
    }
    rows
}

#[test]
fn a_toasted_value_survives_whichever_half_comes_first() {
    let moved = json!({"id": "2", "body": {"unchanged": true}});
    let lines = [
        table(&["id"], &["id integer!", "body text"]),
        insert(json!({"id": "1", "body": "long"})),
        change("u", json!({"id": "1"}), moved),
        insert(json!({"id": "1", "body": "other"})),
        change("t", Value::Null, Value::Null),
    ];
    let records = emit("tombstones.on.delete=false", &lines).unwrap();
    let expected = BTreeMap::from([(1, "other".to_owned()), (2, "long".to_owned())]);
    for order in [[0, 1, 2, 3], [0, 2, 1, 3], [0, 1, 3, 2]] {
        assert_eq!(copy("", order.map(|index| &records[index])), expected);
    }
    assert_eq!(copy("", &records), BTreeMap::new());
}

#[test]
fn a_key_that_only_the_receiver_knows_changes_in_an_update() {
    let row = |id| json!({"id": id, "body": "x"});
    let lines = [
        table(&[], &["id integer!", "body text"]),
        insert(row("1")),
        change("u", row("1"), row("2")),
        change("u", row("2"), row("2")),
    ];
    let (records, keyed) = (emit("", &lines).unwrap(), "message.key.columns=s.t:id");
    let twice = records.iter().chain(&records);
    assert_eq!(copy(keyed, twice), BTreeMap::from([(2, "x".to_owned())]));
    assert!(event(keyed, &records[2]).key_change().unwrap().is_none());
    let keyless = event("", &records[1]).actions().map(Iterator::count);
    assert!(complaint(keyless).contains("`message.key.columns`"));
}

#[test]
fn row_lines_keep_both_keys_and_give_the_headers_back() {
    let halves = halves("", "text", "old", "new");
    let lines = receive("", &halves).unwrap();
    assert_eq!(lines[1]["other_key"], json!({"k": "new", "n": "1"}));
    assert_eq!(lines[2]["other_key"], json!({"k": "old", "n": "1"}));
    let [delete, _, create] = emit("", &lines).unwrap().try_into().unwrap();
    assert_both_have_both_keys(&[delete, create]);
}

//! Events, their tables and their rows.

use converter_core::{Decimal, MaybeUnchanged, Params};
use converter_debezium::{Cell, ColumnKind, Event, EventColumn, Receiver, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

fn orders() -> Value {
    table(
        &["shop", "id"],
        &[
            "id bigint!",
            "shop uuid!",
            "total numeric(10,2)!",
            "at timestamp(3)",
            "note text",
        ],
    )
}

const SHOP: &str = "11111111-1111-1111-1111-111111111111";

fn order(note: &Value) -> Value {
    json!({"id": "7", "shop": SHOP, "total": "12.50", "at": "1970-01-01 00:00:01", "note": note})
}

#[test]
fn an_event_describes_its_table() {
    let records = emit(
        "database.dbname=main",
        &[orders(), insert(order(&Value::Null))],
    )
    .unwrap();
    let table = event("", &records[0]).table;
    assert_eq!(
        [table.database(), table.schema(), table.name()],
        ["main", "s", "t"]
    );
    assert_eq!(
        table.key().map(EventColumn::name).collect::<Vec<_>>(),
        ["shop", "id"]
    );
    let facts = |name| {
        let column = table.column(name).unwrap();
        (
            column.kind().clone(),
            column.precision(),
            column.scale(),
            column.is_nullable(),
            column.key_position(),
        )
    };
    assert_eq!(facts("id"), (ColumnKind::Int64, None, None, false, Some(1)));
    assert_eq!(
        facts("total"),
        (ColumnKind::Decimal, Some(10), Some(2), false, None)
    );
    assert_eq!(
        facts("at"),
        (ColumnKind::Timestamp, Some(3), None, true, None)
    );
    assert_eq!(table.column("total").unwrap().source_type(), None);

    let record = emit_one(
        "dt.add.original.type.info=true",
        "character varying(5)[]",
        "{}",
    )
    .unwrap();
    let table = event("", &record).table;
    let column = &table.columns()[0];
    assert_eq!(
        (column.source_type(), column.precision()),
        (Some("character varying(5)[]"), Some(5))
    );
    assert_eq!(
        *column.kind(),
        ColumnKind::Array(Box::new(ColumnKind::Text))
    );
}

#[test]
fn tables_are_equal_until_one_is_altered() {
    let row = || insert(json!({"c": "1"}));
    let records = emit(
        "",
        &[
            table(&[], &["c integer"]),
            row(),
            row(),
            table(&[], &["c bigint"]),
            row(),
        ],
    )
    .unwrap();
    let [first, second, altered] = [0, 1, 2].map(|index| event("", &records[index]).table);
    assert_eq!(first, second);
    assert_ne!(first, altered);
}

#[test]
fn rows_give_typed_cells() {
    let records = emit("", &[orders(), insert(order(&json!("x")))]).unwrap();
    let change = event("", &records[0]);
    let (id, shop) = (Cell::Integer(7), Cell::Uuid([0x11; 16]));
    let (total, at) = (
        Decimal::new(1250, 2).into(),
        Cell::Timestamp(Timestamp::new(1, 0)),
    );
    assert_eq!(
        change.after.unwrap().cells().unwrap(),
        [id.clone(), shop.clone(), total, at, "x".into()]
    );
    let key = change.key.unwrap();
    assert_eq!(
        key.cells().unwrap(),
        [id, shop, Cell::Absent, Cell::Absent, Cell::Absent]
    );
    assert!(complaint(key.get("totl")).ends_with("did you mean `total`?"));
}

#[test]
fn a_uuid_may_have_its_dashes_anywhere() {
    let record = emit_one("", "uuid", "1111-1111-1111-1111-1111-1111-1111-1111").unwrap();
    let row = event("", &record).after.unwrap();
    assert_eq!(row.cells().unwrap(), [Cell::Uuid([0x11; 16])]);
}

#[test]
fn key_before_and_after_are_read_by_serde() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Key<'a> {
        id: u32,
        shop: &'a str,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Order<Note> {
        total: String,
        at: String,
        note: Note,
    }
    let update = change("u", Value::Null, order(&json!({"unchanged": true})));
    let delete = change("d", json!({"id": "7", "shop": SHOP}), Value::Null);
    let records = emit("", &[orders(), update, delete]).unwrap();
    let (update, delete) = (event("", &records[0]), event("", &records[1]));

    assert_eq!(
        update.key.unwrap().deserialize::<Key<'_>>().unwrap(),
        Key { id: 7, shop: SHOP }
    );
    let after = update.after.unwrap();
    let (total, at) = ("12.50".into(), "1970-01-01T00:00:01".into());
    assert_eq!(
        after
            .deserialize::<Order<MaybeUnchanged<Option<String>>>>()
            .unwrap(),
        Order {
            total,
            at,
            note: MaybeUnchanged::Unchanged
        }
    );
    let error = complaint(after.deserialize::<Order<Option<String>>>());
    assert!(
        error.starts_with("table `s.t`: field `note`: the column is unchanged"),
        "{error}"
    );

    let before = delete.before.unwrap();
    assert_eq!(
        before.deserialize::<Key<'_>>().unwrap(),
        Key { id: 7, shop: SHOP }
    );
    assert!(complaint(before.deserialize::<Order<Option<String>>>()).contains("total"));
}

#[test]
fn made_up_values_are_left_out_but_a_whole_row_keeps_its_zeros() {
    let before = |settings, row| {
        let table = table(&["id"], &["id integer!", "n integer!", "m integer"]);
        let records = emit(settings, &[table, change("d", row, Value::Null)]).unwrap();
        receive("", &records).unwrap()[1]["before"].clone()
    };
    assert_eq!(before("", json!({"id": "0"})), json!({"id": "0"}));
    let whole = json!({"id": "1", "n": "0", "m": "0"});
    assert_eq!(before("", whole.clone()), whole);
    let only_zeros = json!({"id": "1", "n": "0", "m": null});
    assert_eq!(before(MYSQL, only_zeros.clone()), only_zeros);
}

#[test]
fn the_schema_is_found_where_the_source_has_none() {
    for settings in [
        "dt.source.type=",
        "dt.source.type= topic.prefix=a.b dt.write.into.one.topic=true",
    ] {
        let record = emit_one(settings, "text", "x").unwrap();
        assert_eq!(event("", &record).table.schema(), "s");
    }
}

#[test]
fn a_truncate_has_the_table_of_the_changes_before_it() {
    let lines = [
        orders(),
        insert(order(&Value::Null)),
        change("t", Value::Null, Value::Null),
    ];
    assert_eq!(
        receive("", &emit("skipped.operations=none", &lines).unwrap()).unwrap()[2..],
        lines[2..]
    );
}

#[test]
fn the_key_of_a_keyless_message_is_named_or_guessed_only_where_batches_drop_it() {
    let records = emit(
        "",
        &[
            table(&[], &["a integer!", "b integer"]),
            insert(json!({"a": "1", "b": "2"})),
        ],
    )
    .unwrap();
    let key = |settings| receive(settings, &records).unwrap()[0]["table"]["key"].clone();
    assert_eq!(key(""), json!([]));
    assert_eq!(key("value.converter=JsonSchemaConverter"), json!([]));
    assert!(
        complaint(receive("dt.batching.max.size=9", &records)).contains("`message.key.columns`")
    );
    assert_eq!(key("dt.batching.max.size=9 allow.loss=guess"), json!(["a"]));
    assert_eq!(
        key("value.converter=JsonSchemaConverter message.key.columns=s.t:b"),
        json!(["b"])
    );
}

#[test]
fn other_records_are_told_apart() {
    let receiver = Receiver::new(&Params::new()).unwrap();
    let kind = |value| {
        receiver
            .receive(&record(value))
            .map(|event: Event<'_>| format!("{event:?}"))
    };
    for (value, expected) in [
        ("null", "Tombstone"),
        (r#"{"ts_ms":1}"#, "Heartbeat"),
        (
            r#"{"status":"BEGIN","id":"1:2","event_count":null}"#,
            "TransactionBegin",
        ),
        (
            r#"{"status":"END","id":"1:2","event_count":2}"#,
            "TransactionEnd",
        ),
        (r#"{"source":{},"ddl":"DROP TABLE t"}"#, "SchemaChange"),
        (r#"{"op":"m","source":{},"message":{}}"#, "LogicalMessage"),
    ] {
        assert_eq!(kind(value).unwrap().split('(').next(), Some(expected));
    }
    for (value, problem) in [
        (r#"{"id":1,"status":"BEGIN"}"#, "`ExtractNewRecordState`"),
        (r#"{"before":null,"after":{}}"#, "Flink CDC"),
        ("[]", "expected a Debezium event, found an array"),
        (
            r#"{"op":"x"}"#,
            "field `op`: expected `r`, `c`, `u`, `d` or `t`",
        ),
        (r#"{"op":"c","after":1}"#, "field `after`: expected a row"),
        (
            r#"{"op":"u","updateDescription":{}}"#,
            "`capture.mode=change_streams_update_full`",
        ),
    ] {
        assert!(complaint(kind(value)).contains(problem), "{value}");
    }
}

#[test]
fn a_decimal_keeps_its_exponent_past_the_limit_on_zeros() {
    let received = |scale: i32| {
        let row = json!({"type": "struct", "field": "after", "fields": [{
            "type": "bytes", "field": "n", "name": "org.apache.kafka.connect.data.Decimal",
            "parameters": {"scale": scale.to_string()},
        }]});
        let source = json!({"type": "struct", "field": "source", "fields": [{"type": "string", "field": "table"}]});
        let envelope = json!({
            "schema": {"type": "struct", "fields": [row, source, {"type": "string", "field": "op"}]},
            "payload": {"after": {"n": "AQ=="}, "source": {"table": "t"}, "op": "c"},
        });
        let record = record(&envelope.to_string());
        receive("", &[record]).unwrap().pop().unwrap()["after"]["n"].take()
    };
    assert_eq!(received(-1000), format!("1{}", "0".repeat(1000)));
    assert_eq!(received(-1001), "1E+1001");
}

#[test]
fn bits_are_padded_up_to_the_limit() {
    for (length, received) in [(4096, 4096), (4097, 1)] {
        let record = emit_one("", &format!("bit({length})"), "1").unwrap();
        assert_eq!(
            event("", &record).after.unwrap().get("c").is_ok(),
            length == received
        );
        let Cell::Bits(bits) = event("allow.loss=precision", &record)
            .after
            .unwrap()
            .get("c")
            .unwrap()
        else {
            panic!()
        };
        assert_eq!(bits.len(), received);
    }
}

#[test]
fn made_up_values_are_known_without_a_schema() {
    let columns = [
        "id integer!",
        "d date!",
        "i interval!",
        "n numeric!",
        "p point!",
        "h hstore!",
    ];
    let modes =
        "time.precision.mode=isostring interval.handling.mode=string hstore.handling.mode=map";
    let lines = [
        table(&["id"], &columns),
        change("d", json!({"id": "1"}), Value::Null),
    ];
    let delete = emit(modes, &lines).unwrap().remove(0);
    let key = decoded(&payload(&delete.key).to_string()).unwrap();
    let plain = record(&payload(&delete.value).to_string()).with_key(key);
    assert_eq!(
        receive("", &[plain]).unwrap()[1]["before"],
        json!({"id": "1"})
    );
}

#[test]
fn a_decoder_s_settings_get_defaults_for_the_json_converters_only() {
    let added = |settings| {
        let given = params(settings);
        let all = Receiver::decoder_params(&given);
        assert!(
            given
                .iter()
                .all(|(name, value)| all.get(name) == Some(value))
        );
        let added = all.iter().filter(|(name, _)| given.get(name).is_none());
        let mut added: Vec<_> = added
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        added.sort();
        added
    };
    assert_eq!(
        added("key.converter=Avro value.converter.dt.lenient.reading=false"),
        ["value.converter.replace.null.with.default=false"]
    );
    assert_eq!(
        added("key.converter=JsonSchema value.converter=Avro unavailable.value.placeholder=?"),
        [
            "key.converter.dt.lenient.reading=true",
            "key.converter.ignore.default.for.nullables=true",
            "key.converter.unavailable.value.placeholder=?",
        ]
    );
}

//! The contents of the events that are no change to a row.

use converter_core::{Params, Record, Result};
use converter_debezium::{Cell, Event, Receiver};
use serde_json::json;

use crate::support::*;

fn received(record: &Record) -> Result<Event<'_>> {
    Receiver::new(&Params::new())?.receive(record)
}

#[test]
fn a_transactions_markers_and_changes_name_it() {
    let begin = record(r#"{"status":"BEGIN","id":"5:1","ts_ms":7,"event_count":null}"#);
    let Ok(Event::TransactionBegin(begin)) = received(&begin) else {
        panic!()
    };
    assert_eq!(
        (begin.id, begin.ts_us, begin.event_count),
        ("5:1", Some(7000), None)
    );

    let tables = json!([{"data_collection": "s.t", "event_count": 2}]);
    let mut end =
        json!({"status": "END", "id": "5:3", "event_count": 2, "data_collections": tables});
    let sound = record(&end.to_string());
    let Ok(Event::TransactionEnd(marker)) = received(&sound) else {
        panic!()
    };
    assert_eq!(marker.event_count, Some(2));
    assert_eq!(
        (marker.tables[0].table, marker.tables[0].event_count),
        ("s.t", 2)
    );

    end["data_collections"][0]["event_count"] = json!(-1);
    assert!(
        complaint(received(&record(&end.to_string()))).contains("data_collections.event_count")
    );

    let block = json!({"id": "5:2", "total_order": 2, "data_collection_order": "1"});
    let change = record(&json!({"op": "c", "after": {"a": 1}, "transaction": block}).to_string());
    let place = event("", &change).transaction().unwrap().unwrap();
    assert_eq!(
        (place.id, place.total_order, place.table_order),
        ("5:2", 2, 1)
    );
    let outside = emit_one("", "text", "x").unwrap();
    assert_eq!(event("", &outside).transaction().unwrap(), None);
}

#[test]
fn a_schema_change_has_its_statement_and_tables_in_both_forms() {
    let column =
        json!({"name": "n", "typeName": "DECIMAL", "length": 9, "scale": 2, "optional": true});
    let table = json!({"primaryKeyColumnNames": null, "columns": [column]});
    let changes = json!([
        {"type": "ALTER", "id": "\"shop\".\"t\"", "table": table},
        {"type": "DROP", "id": "\"shop\".\"u\"", "table": null},
    ]);
    let mut own = json!({"databaseName": "shop", "ddl": "ALTER …", "tableChanges": changes});
    let flinks = json!({"source": {"pos": 4}, "historyRecord": own.to_string()});
    own["source"] = json!({"pos": 4});
    for value in [own, flinks] {
        let record = record(&value.to_string());
        let Event::SchemaChange(change) = received(&record).unwrap() else {
            panic!()
        };
        assert_eq!(change.ddl.as_deref(), Some("ALTER …"));
        assert_eq!(
            (change.database.as_deref(), change.position.pos),
            (Some("shop"), Some(4))
        );
        let [altered, dropped] = &change.tables[..] else {
            panic!()
        };
        let column = &altered.table.as_ref().unwrap().columns[0];
        assert_eq!((&*column.type_name, column.scale), ("DECIMAL", Some(2)));
        assert_eq!((&*dropped.kind, &dropped.table), ("DROP", &None));
    }
}

#[test]
fn a_logical_message_has_its_prefix_and_content() {
    let field = |name, of_type| json!({"field": name, "type": of_type});
    let parts = [field("prefix", "string"), field("content", "bytes")];
    let fields =
        json!([field("op", "string"), {"field": "message", "type": "struct", "fields": parts}]);
    let payload = json!({"op": "m", "message": {"prefix": "audit", "content": "aGk="}});
    let enveloped = json!({"schema": {"type": "struct", "fields": fields}, "payload": payload});
    for (value, content) in [
        (enveloped, Cell::from(&b"hi"[..])),
        (payload, "aGk=".into()),
    ] {
        let record = record(&value.to_string());
        let Ok(Event::LogicalMessage(message)) = received(&record) else {
            panic!()
        };
        assert_eq!((message.prefix, message.content), ("audit", content));
    }
}

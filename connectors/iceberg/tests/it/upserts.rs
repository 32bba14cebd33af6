//! Upserts, deletes and `DebeziumTransform`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::lake::{Lake, WITH_SCHEMAS, consume_all, typed};

const BY_ID: &str = "~cdc-field=op | ~upsert-mode-enabled=true | ~default-id-columns=id";
const DEBEZIUM: &str = "transforms=d | ~cdc-field=_cdc.op | ~default-id-columns=id | \
    transforms.d.type=org.apache.iceberg.connect.transforms.DebeziumTransform";

#[tokio::test]
async fn random_changes_leave_each_keys_last_row() {
    let settings = [
        "",
        "~default-partition-by=bucket(id, 3) | iceberg.buffer.memory-bytes=20000",
        "~auto-create-props.format-version=3",
    ];
    for (seed, more) in (0..).zip(settings) {
        let (lake, mut random) = (
            Lake::new(&format!("{BY_ID} | {more}")),
            fastrand::Rng::with_seed(seed),
        );
        let mut expected = BTreeMap::new();
        for _ in 0..3 {
            let changes = (0..700).map(|_| {
                let (id, op) = (random.i64(0..60), ["I", "U", "D"][random.usize(..3)]);
                let row = json!({"id": id, "op": op, "value": random.i32(..)});
                match op {
                    "D" => expected.remove(&id),
                    _ => expected.insert(id, row.clone()),
                };
                row
            });
            lake.write(Vec::from_iter(changes)).await;
            assert_eq!(
                lake.rows("db.t").await,
                Vec::from_iter(expected.values().cloned())
            );
        }
        // Only a commit frees the memory of upserts.
        let snapshots = lake.metadata("db.t").snapshots().len();
        assert_eq!(snapshots > 3, more.contains("memory"));
    }
}

#[tokio::test]
async fn a_key_stays_the_same_when_its_column_widens() {
    let lake = Lake::new(&format!(
        "{WITH_SCHEMAS} | ~upsert-mode-enabled=true | ~default-id-columns=id | \
         ~evolve-schema-enabled=true"
    ));
    lake.write([
        typed("id:int32", &json!({"id": 1})),
        typed("id:int32", &json!({"id": 2})),
        typed("id:int64 new:string", &json!({"id": 1, "new": "x"})),
    ])
    .await;
    let rows = [json!({"id": 1, "new": "x"}), json!({"id": 2, "new": null})];
    assert_eq!(lake.rows("db.t").await, rows);
}

#[tokio::test]
async fn a_rejected_change_leaves_the_row() {
    let lake = Lake::new(&format!("{BY_ID} | errors.tolerance=all"));
    let row = json!({"id": 1, "n": 1, "text": "long"});
    lake.write([row.clone()]).await;
    lake.write([
        json!({"id": 1, "n": "x"}),
        json!({"id": 1, "n": 2, "text": "__debezium_unavailable_value"}),
        json!({"n": 3}),
        // A delete needs only its key.
        json!({"id": 2, "op": "d", "n": "x"}),
    ])
    .await;
    assert_eq!(lake.rows("db.t").await, [row]);
    lake.assert_rejections(&["field `n`", "placeholder", "in the key"]);
}

#[tokio::test]
async fn a_delete_that_is_not_recognised_is_a_bad_record() {
    let key = "~default-id-columns=id | errors.tolerance=all";
    let lake = Lake::new(&format!("{key} | ~cdc-field=misspelt"));
    lake.write([json!({"id": 1, "op": "D"}), Value::Null]).await;
    lake.assert_rejections(&["`misspelt` has no value"]);

    let lake = Lake::new(&format!("{key} | ~upsert-mode-enabled=true"));
    lake.write([json!({"id": 1}), Value::Null]).await;
    lake.assert_rejections(&["a tombstone deletes no row"]);
}

#[tokio::test]
async fn a_part_of_the_sources_key_is_no_key() {
    let row = |shop| json!({"id": 1, "shop": shop, "_cdc": {"key": {"shop": shop, "id": 1}}});
    let lake = Lake::new(BY_ID);
    lake.produce(0, [row("a"), row("b")]);
    assert!(lake.failure().await.contains("its key lacks `shop`"));

    let lake = Lake::new(&format!("{BY_ID} | iceberg.table.db.t.id-columns=shop,id"));
    lake.write([row("a"), row("b")]).await;
    assert_eq!(lake.ids("db.t").await, [1, 1]);
}

#[tokio::test]
async fn the_tables_identifier_fields_are_the_default_key() {
    let row = |n: i32| typed("id:int64 n:int32", &json!({"id": 1, "n": n}));
    let lake = Lake::new(WITH_SCHEMAS);
    lake.write([row(1)]).await;
    let upserts = format!("{WITH_SCHEMAS} | name=other | ~upsert-mode-enabled=true");
    let lake = Lake::in_folder(lake.folder, &upserts);
    lake.produce(0, [row(2)]);
    assert!(lake.failure().await.contains("upserts need a key"));

    lake.edit_metadata(|it| it["schemas"][0]["identifier-field-ids"] = json!([1]));
    lake.write([]).await;
    assert_eq!(lake.rows("db.t").await, [json!({"id": 1, "n": 2})]);
}

#[tokio::test]
async fn upserts_refuse_partitions_that_an_update_could_leave() {
    let lake = Lake::new(&format!("{BY_ID} | ~default-partition-by=state"));
    lake.produce(0, [json!({"id": 1, "state": "new"})]);
    assert!(lake.failure().await.contains("not made from the key"));
}

#[tokio::test]
async fn a_frozen_tasks_older_row_does_not_come_back() {
    let lake = Lake::new(BY_ID);
    lake.produce(0, [json!({"id": 1, "n": 1})]);
    let mut frozen = lake.task(0).await;
    lake.write([json!({"id": 1, "n": 2})]).await;
    frozen.revoke(&crate::lake::partition(1)).await.unwrap();
    consume_all(&mut frozen).await;
    frozen.stop().await.unwrap();
    assert_eq!(lake.rows("db.t").await, [json!({"id": 1, "n": 2})]);
}

#[tokio::test]
async fn debeziums_events_become_rows() {
    let lake = Lake::new(&format!(
        "{DEBEZIUM} | transforms.d.cdc.target.pattern=cdc.{{db}}_{{table}} | iceberg.tables= | \
         ~dynamic-enabled=true | ~route-field=_cdc.target | errors.tolerance=all"
    ));
    let event = |op: &str, before: Value, after: Value| {
        let source = json!({"db": "shop", "schema": "public", "table": "orders"});
        json!({"op": op, "before": before, "after": after, "source": source, "ts_ms": 1000})
    };
    lake.write([
        event("r", Value::Null, json!({"id": 1, "n": 1})),
        event("c", Value::Null, json!({"id": 2, "n": 1})),
        event("u", Value::Null, json!({"id": 1, "n": 2})),
        event("d", json!({"id": 2, "n": null}), Value::Null),
        Value::Null,
        event("t", Value::Null, Value::Null),
    ])
    .await;
    let cdc = json!({
        "op": "U", "ts": "1970-01-01T00:00:01+00:00", "offset": 2,
        "source": "public.orders", "target": "cdc.public_orders",
    });
    assert_eq!(
        lake.rows("cdc.public_orders").await,
        [json!({"id": 1, "n": 2, "_cdc": cdc})]
    );
    lake.assert_rejections(&["has no `after`"]);
}

//! Which tables a record goes to.

use kconv::Message;
use kconv_connector::TopicPartition;
use serde_json::json;

use crate::lake::Lake;

const DYNAMIC: &str = "iceberg.tables= | ~dynamic-enabled=true | errors.tolerance=all";

#[tokio::test]
async fn without_a_route_field_each_table_gets_each_record() {
    let lake = Lake::new("iceberg.tables=db.a, db.b, db.{topic}, db.in");
    lake.write([json!({"id": 1})]).await;
    for table in ["db.a", "db.b", "db.in"] {
        assert_eq!(lake.ids(table).await, [1]);
    }
}

#[tokio::test]
async fn a_topics_dots_make_no_namespaces() {
    let lake = Lake::new("iceberg.tables=db.{topic}");
    (lake.bench).produce(&Message::new("shop.orders").with_value(br#"{"id":1}"#));
    let mut task = lake.bench.start_sink(0).await.unwrap();
    task.assign(&[TopicPartition::new("shop.orders", 0)])
        .await
        .unwrap();
    task.consume().await.unwrap();
    task.stop().await.unwrap();
    assert_eq!(lake.ids("db.shop_orders").await, [1]);
}

#[tokio::test]
async fn a_pattern_must_match_the_whole_route() {
    let lake = Lake::new(
        "iceberg.tables=db.a,db.b | ~route-field=to.kind | errors.tolerance=all | \
         iceberg.table.db.a.route-regex=a+ | iceberg.table.db.b.route-regex=aa|b",
    );
    let kinds = [
        json!("a"),
        json!("aa"),
        json!("b"),
        json!("ab"),
        json!(null),
    ];
    lake.produce(
        0,
        (0..)
            .zip(kinds)
            .map(|(id, kind)| json!({"id": id, "to": {"kind": kind}})),
    );
    let task = lake.task(0).await;
    assert_eq!(task.metric("iceberg_unrouted_records", &[]), Some(1.0));
    task.stop().await.unwrap();
    assert_eq!(
        (lake.ids("db.a").await, lake.ids("db.b").await),
        (vec![0, 1], vec![1, 2])
    );
    lake.assert_rejections(&["the route field `to.kind`"]);
}

#[tokio::test]
async fn a_dynamic_name_stays_inside_the_warehouse() {
    let lake = Lake::new(&format!("{DYNAMIC} | ~route-field=to"));
    let names = ["DB.One", "db.../up", "db./tmp/x", "plain", "a.b.c d#?"];
    lake.write((0..).zip(names).map(|(id, to)| json!({"id": id, "to": to})))
        .await;
    assert_eq!(
        (lake.ids("db.one").await, lake.ids("a.b.c d#?").await),
        (vec![0], vec![4])
    );
    lake.assert_rejections(&["no table's name"; 3]);
}

#[tokio::test]
async fn a_missing_table_is_the_records_fault_only_if_the_record_names_it() {
    let lake = Lake::new(&format!(
        "{DYNAMIC} | ~route-field=to | ~auto-create-enabled=false"
    ));
    lake.write([json!({"to": "db.t"}), json!(7)]).await;
    lake.assert_rejections(&["`db.t` does not exist", "expected a struct or a map"]);

    let lake = Lake::new("errors.tolerance=all | ~auto-create-enabled=false");
    lake.produce_ids(0, 0..1);
    assert!(lake.bench.validate().await.is_err());
    assert!(lake.failure().await.contains("`db.t` does not exist"));
}

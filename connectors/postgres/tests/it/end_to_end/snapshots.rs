//! When a snapshot is taken, and what it reads.

use serde_json::json;

use super::{Database, ITEMS, Running, assert_says, events, summary};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_mode_takes_its_snapshots() {
    let db = Database::new("modes", &format!("{ITEMS} INSERT INTO t VALUES (1)"));
    for (mode, expected) in [
        ("initial", "r1 u1"),
        ("when_needed", "r1 u1"),
        ("always", "r1 r1 u1"),
        ("never", "u1"),
    ] {
        let bench = db.bench(&format!("snapshot.mode={mode}"));
        let mut running = Running::start(&bench).await;
        running.catch_up(&db).await;
        running.stop().await;
        db.sql("UPDATE t SET v = 'x'");
        Running::start(&bench).await.catch_up(&db).await;
        assert_eq!(summary(&bench, "t"), expected, "{mode}");
        db.change_slot("pg_drop_replication_slot(slot_name)").await;
    }

    let bench = db.bench("snapshot.mode=initial_only");
    Running::past_snapshot(&bench).await.stop().await;
    assert_eq!(Running::start(&bench).await.task.poll().await.unwrap(), 0);
    assert_eq!(
        (summary(&bench, "t"), db.slot("1")),
        ("r1".into(), String::new())
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tables_are_read_in_the_lists_order_and_rows_say_their_place() {
    let setup = r#"CREATE TABLE z AS SELECT generate_series(1, 3) AS id; CREATE TABLE "B""" AS SELECT 1 AS id;
        CREATE TABLE a AS SELECT generate_series(1, 3) AS id; CREATE TABLE c AS SELECT generate_series(1, 2) AS id;
        CREATE TABLE empty (); CREATE TABLE later AS SELECT 1 AS id; CREATE TABLE spatial_ref_sys AS SELECT 1 AS id"#;
    let db = Database::new("places", setup);
    let bench = db.bench("table.include.list=public.z,public.* | snapshot.include.collection.list=public.[^l].* , public.z | \
        dt.write.into.one.topic=true");
    let running = Running::past_snapshot(&bench).await;
    let place = |event: &serde_json::Value| {
        ["table", "snapshot"]
            .map(|it| event["source"][it].as_str().unwrap())
            .join(" ")
    };
    let places = Vec::from_iter(super::values(&bench, "db").iter().map(place));
    assert_eq!(
        places,
        [
            "z first",
            "z true",
            "z last_in_data_collection",
            "B\" last_in_data_collection",
            "a first_in_data_collection",
            "a true",
            "a last_in_data_collection",
            "c first_in_data_collection",
            "c last",
        ]
    );
    let metrics = ["postgres_snapshot_rows", "postgres_snapshot_tables_left"];
    assert_eq!(
        metrics.map(|it| running.task.metric(it, &[])),
        [Some(9.0), Some(0.0)]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_snapshot_obeys_the_publication_the_column_lists_and_the_users_query() {
    let setup = "CREATE TABLE t (id int PRIMARY KEY, v text, hidden text, secret text);
        CREATE TABLE own (id int PRIMARY KEY, v text, w text);
        INSERT INTO t VALUES (1, 'a', 'h', 's'), (2, 'b', 'h', 's'); INSERT INTO own VALUES (1, 'a', 'x'), (2, 'b', 'y');
        CREATE PUBLICATION dbz_publication FOR TABLE t (id, v, secret) WHERE (id > 1), own;
        CREATE ROLE narrow LOGIN REPLICATION; GRANT SELECT (id, v) ON t TO narrow; GRANT SELECT ON own TO narrow";
    let db = Database::new("narrowed", setup);
    let settings = "database.user=narrow | publication.autocreate.mode=filtered | column.exclude.list=public.t.secret | \
        snapshot.select.statement.overrides=public.own | \
        snapshot.select.statement.overrides.public.own=SELECT w, id FROM own WHERE id = 2";
    let bench = db.bench(settings);
    let mut running = Running::past_snapshot(&bench).await;
    db.sql("UPDATE t SET v = v");
    running.catch_up(&db).await;
    running.stop().await;
    let rows = |table| Vec::from_iter(events(&bench, table).iter().map(|it| it["after"].clone()));
    assert_eq!(
        rows("t"),
        [json!({"id": 2, "v": "b"}), json!({"id": 2, "v": "b"})]
    );
    assert_eq!(rows("own"), [json!({"id": 2, "v": null, "w": "y"})]);

    db.sql("ALTER TABLE t ENABLE ROW LEVEL SECURITY");
    assert_says(
        &super::start_failure(&db.bench(settings)).await,
        &["public.t", "row-level security"],
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_filtered_publication_and_replica_identities_follow_the_settings() {
    let db = Database::new(
        "filtered",
        &format!("{ITEMS} CREATE TABLE u (id int); CREATE TABLE w (id int)"),
    );
    let published = || {
        db.sql("SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_publication_tables")
    };
    for (tables, expected) in [("public.[tu]", "t u"), ("public.[uw]", "u w")] {
        let bench = db.bench(&format!(
            "publication.autocreate.mode=filtered | table.include.list={tables} | \
            skipped.operations=t,d | replica.identity.autoset.values=public.*:FULL"
        ));
        Running::past_snapshot(&bench).await.stop().await;
        assert_eq!(published(), expected);
    }
    assert_eq!(
        db.sql("SELECT pubinsert, pubupdate, pubdelete, pubtruncate FROM pg_publication"),
        "t|t|f|f"
    );
    assert_eq!(
        db.sql("SELECT count(*) FROM pg_class WHERE relreplident = 'f'"),
        "3"
    );
}

//! Incremental and blocking snapshots.

use kconv_connector::Position;

use super::{Database, ITEMS, Running, events, offset, partition, replayed, summary};

const SIGNALS: &str = "CREATE TABLE signals (id text PRIMARY KEY, type text NOT NULL, data text);";
const SETTINGS: &str = "signal.data.collection=public.signals | snapshot.mode=no_data | table.include.list=public.[tu]";
const PROGRESS: &str = "kconv_signalled_snapshots";

fn signal(db: &Database<'_>, kind: &str, data: &str) {
    db.sql(&format!(
        "INSERT INTO signals VALUES (gen_random_uuid(), '{kind}', $${data}$$)"
    ));
}

async fn finish_snapshots(running: &mut Running<'_>, db: &Database<'_>) {
    let bench = running.bench;
    running.catch_up(db).await;
    running
        .until(|| offset(bench).text(PROGRESS).is_none())
        .await;
    running.catch_up(db).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_table_is_read_beside_random_writes_and_crashes() {
    let db = Database::new(
        "chunks",
        &format!("{ITEMS} {SIGNALS} INSERT INTO t SELECT generate_series(1, 200), '0'"),
    );
    let mut random = fastrand::Rng::with_seed(21);
    for read_only in [false, true] {
        let bench = db.bench(&format!(
            "{SETTINGS} | incremental.snapshot.chunk.size=10 | read.only={read_only}"
        ));
        let mut running = Running::start(&bench).await;
        signal(
            &db,
            "execute-snapshot",
            r#"{"data-collections": ["public.t"]}"#,
        );
        for step in 0..20 {
            let (low, deleted) = (random.i32(0..200), random.i32(0..200));
            db.sql(&format!("UPDATE t SET v = v::int + 1 WHERE id BETWEEN {low} AND {low} + 40; DELETE FROM t WHERE id = {deleted}"));
            running.task.poll().await.unwrap();
            if step % 7 == 6 {
                drop(running);
                running = Running::start(&bench).await;
            }
        }
        finish_snapshots(&mut running, &db).await;
        running.stop().await;
        assert_eq!(replayed(&bench), db.items());

        // No row is read twice, and no read takes a row back in time.
        let (mut read, mut versions) = (Vec::new(), std::collections::HashMap::new());
        for event in events(&bench, "t")
            .iter()
            .filter(|it| it["after"].is_object())
        {
            let (id, version) = (
                event["after"]["id"].as_i64(),
                event["after"]["v"].as_str().unwrap().parse::<i32>().ok(),
            );
            let earlier = versions.insert(id, version);
            if event["op"] == "r" {
                assert!(
                    event["source"]["snapshot"] == "incremental"
                        && event["source"]["lsn"].is_null()
                );
                assert!(earlier <= Some(version));
                read.push(id);
            }
        }
        assert!(read.len() > 150 && read.is_sorted_by(|a, b| a < b));
        let marks = db.sql("WITH gone AS (DELETE FROM signals WHERE type ~ 'window' RETURNING 1) SELECT count(*) FROM gone");
        assert_eq!(marks == "0", read_only);
        db.change_slot("pg_drop_replication_slot(slot_name)").await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn each_option_and_type_of_signal_is_obeyed_and_a_bad_one_is_counted() {
    let setup = format!(
        "{ITEMS} {SIGNALS} INSERT INTO t SELECT generate_series(1, 3);
        CREATE TABLE u (id int, rank int); INSERT INTO u VALUES (1, 5), (2, 5), (3, 5), (4, 1)"
    );
    let db = Database::new("signals", &setup);
    let bench = db.bench(&format!(
        "{SETTINGS} | incremental.snapshot.chunk.size=2 | \
        incremental.snapshot.watermarking.strategy=insert_delete"
    ));
    let mut running = Running::start(&bench).await;
    let only = |filter| {
        format!(
            r#""data-collections": ["public.t"], "additional-conditions": [{{"data-collection": "public.t", "filter": "{filter}"}}]"#
        )
    };
    for (kind, data) in [
        ("execute-snapshot", format!("{{{}}}", only("id <> 2"))),
        (
            "execute-snapshot",
            format!(
                r#"{{"type": "blocking", {}}}"#,
                only("SELECT * FROM t WHERE id = 2")
            ),
        ),
        (
            "execute-snapshot",
            r#"{"data-collections": ["\"public\".\"u\""], "surrogate-key": "rank"}"#.into(),
        ),
        ("log", r#"{"message": "hello"}"#.into()),
        // These six are bad.
        (
            "execute-snapshot",
            r#"{"data-collections": ["public.u"]}"#.into(),
        ),
        ("execute-snapshot", format!("{{{}}}", only("nonsense"))),
        (
            "execute-snapshot",
            format!(r#"{{"type": "blocking", {}}}"#, only("nonsense")),
        ),
        (
            "execute-snapshot",
            r#"{"data-collections": ["public.t"], "additional-condition": "false"}"#.into(),
        ),
        (
            "execute-snapshot",
            r#"{"data-collections": ["public.nothing"]}"#.into(),
        ),
        ("schema-changes", String::new()),
    ] {
        signal(&db, kind, &data);
        finish_snapshots(&mut running, &db).await;
    }
    assert_eq!(
        ["t", "u"].map(|it| summary(&bench, it)),
        ["r1 r3 r2", "r4 r1 r2 r3"]
    );
    assert_eq!(
        running.task.metric("postgres_failed_signals", &[]),
        Some(6.0)
    );
    assert_eq!(db.sql("SELECT count(*) FROM signals"), "10");

    let start_paused = r#"INSERT INTO signals VALUES (gen_random_uuid(), 'execute-snapshot', '{"data-collections": ["public.t"]}'),
        (gen_random_uuid(), 'pause-snapshot', NULL)"#;
    for (kind, expected) in [
        ("stop-snapshot", "r1 r3 r2"),
        ("resume-snapshot", "r1 r3 r2 r1 r2 r3"),
    ] {
        db.sql(start_paused);
        running.catch_up(&db).await;
        running.stop().await;
        running = Running::start(&bench).await;
        running.catch_up(&db).await;
        assert!(offset(&bench).text(PROGRESS).is_some() && summary(&bench, "t") == "r1 r3 r2");
        signal(&db, kind, "");
        finish_snapshots(&mut running, &db).await;
        assert_eq!(summary(&bench, "t"), expected);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn stored_progress_is_resumed_and_debeziums_is_begun_afresh() {
    // The stored form of version 1, which every later release must read.
    const OURS: &str = r#"{"version":"1","incremental":[{"table":"public.t","filter":"id <> 3","surrogate_key":null,
        "range":{"columns":["id"],"after":["1"],"up_to":["4"]}}],"blocking":[],"is_paused":false}"#;
    const JAVAS: &str = r#"[{"incremental_snapshot_collections_id":"public.t",
        "incremental_snapshot_collections_additional_condition":"id > 3","incremental_snapshot_collections_surrogate_key":null}]"#;
    let db = Database::new(
        "progress",
        &format!("{ITEMS} {SIGNALS} INSERT INTO t SELECT generate_series(1, 5)"),
    );
    Running::start(&db.bench(SETTINGS)).await.stop().await;
    for (member, progress, expected) in [
        (PROGRESS, OURS, "r2 r4"),
        ("incremental_snapshot_collections", JAVAS, "r4 r5"),
    ] {
        let stored = Position::new()
            .with_integer("lsn", db.end_of_log())
            .with_text(member, progress);
        let bench = db.bench(SETTINGS);
        bench
            .alter_source_offsets(&[(partition(), Some(stored))])
            .await
            .unwrap();
        let mut running = Running::start(&bench).await;
        finish_snapshots(&mut running, &db).await;
        running.stop().await;
        assert_eq!(summary(&bench, "t"), expected);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn wide_rows_come_in_smaller_chunks() {
    let setup = format!(
        "{ITEMS} {SIGNALS} INSERT INTO t SELECT generate_series(1, 6), repeat('x', 1 << 20)"
    );
    let db = Database::new("wide", &setup);
    let bench = db.bench(&format!(
        "{SETTINGS} | read.only=true | value.converter=StringConverter"
    ));
    let mut running = Running::start(&bench).await;
    signal(
        &db,
        "execute-snapshot",
        r#"{"data-collections": ["public.t"]}"#,
    );
    let rows = |running: &Running<'_>| running.task.metric("postgres_snapshot_rows", &[]).unwrap();
    while rows(&running) < 6.0 {
        let before = rows(&running);
        running.task.poll().await.unwrap();
        assert!(rows(&running) - before <= 4.0);
    }
    assert_eq!(bench.messages("db.public.t").len(), 6);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn no_row_is_missed_under_a_key_with_an_order_of_its_own() {
    let setup = format!(
        r#"{SIGNALS} CREATE SCHEMA aside; CREATE EXTENSION citext SCHEMA aside;
        CREATE TABLE t (id int, name aside.citext PRIMARY KEY);
        INSERT INTO t VALUES (1, 'a'), (2, 'B'), (3, 'c'), (4, 'D');
        CREATE TABLE u (id int, name varchar COLLATE "und-x-icu", day date, PRIMARY KEY (name, day));
        INSERT INTO u VALUES (1, 'a''\', '2024-01-02'), (2, 'a''\', '2024-01-10'), (3, 'B', '2024-01-01'), (4, 'ç', '2024-01-01')"#
    );
    let db = Database::new("orders", &setup);
    let bench = db.bench(&format!(
        "{SETTINGS} | incremental.snapshot.chunk.size=1 | message.key.columns=public.u:id | column.exclude.list=public.u.day"
    ));
    let mut running = Running::start(&bench).await;
    signal(&db, "execute-snapshot", r#"{"data-collections": [".*"]}"#);
    finish_snapshots(&mut running, &db).await;
    assert_eq!(
        ["t", "u"].map(|it| summary(&bench, it)),
        ["r2 r4 r1 r3", "r1 r2 r3 r4"]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn no_offset_shows_a_masked_key_and_a_key_that_too_many_share_is_refused() {
    let setup = format!(
        "{SIGNALS} CREATE TABLE t (id int, card text PRIMARY KEY);
        INSERT INTO t SELECT id, 'secret' || id FROM generate_series(1, 3) id;
        CREATE TABLE u AS SELECT 1 AS id FROM generate_series(1, 10000)"
    );
    let db = Database::new("masked_key", &setup);
    let bench = db.bench(&format!(
        "{SETTINGS} | incremental.snapshot.chunk.size=1 | message.key.columns=public.t:id | \
        column.mask.with.3.chars=public.t.card"
    ));
    let mut running = Running::start(&bench).await;
    signal(
        &db,
        "execute-snapshot",
        r#"{"data-collections": ["public.t"]}"#,
    );
    running
        .until(|| {
            let offsets = Vec::from_iter(bench.source_offsets().values().map(Position::to_string));
            assert!(!offsets.concat().contains("secret"), "{offsets:?}");
            summary(&bench, "t") == "r1 r2 r3"
        })
        .await;

    let data = r#"{"data-collections": ["public.u"], "surrogate-key": "id"}"#;
    signal(&db, "execute-snapshot", data);
    finish_snapshots(&mut running, &db).await;
    let failures = running.task.metric("postgres_failed_signals", &[]);
    assert_eq!((summary(&bench, "u"), failures), (String::new(), Some(1.0)));
}

//! Restarts, outages, and slots that do not fit the offset.

use kconv_connector::Position;
use kconv_test_servers::{Postgres, eventually};

use super::{
    Database, ITEMS, Running, assert_says, events, offset, partition, replayed, start_failure,
    summary,
};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_transaction_comes_again_whole_after_a_crash_and_once_after_a_lost_connection() {
    const ROWS: usize = 20_000;
    let db = Database::new("cut_short", ITEMS);
    let bench = db.bench("value.converter=StringConverter | key.converter=StringConverter");
    let sent = || bench.messages("db.public.t").len();
    let mut running = Running::past_snapshot(&bench).await;
    // The rows of a `COPY` share their LSNs. These are more than the socket can hold.
    db.sql(&format!(
        "COPY t FROM PROGRAM 'seq -f \"%g,{}\" {ROWS}' (FORMAT csv)",
        "x".repeat(800)
    ));
    running.until(|| sent() > 0).await;
    drop(running);
    let before_crash = sent();
    assert!(before_crash < ROWS);

    let mut running = Running::start(&bench).await;
    running.until(|| sent() > before_crash).await;
    db.slot("pg_terminate_backend(active_pid)");
    running
        .task
        .poll_at_least(ROWS - (sent() - before_crash))
        .await
        .unwrap();
    running.catch_up(&db).await;
    let keys = Vec::from_iter(
        bench
            .messages("db.public.t")
            .into_iter()
            .skip(before_crash)
            .map(|it| it.key.unwrap()),
    );
    assert!(keys == Vec::from_iter((1..=ROWS).map(|id| format!("Struct{{id={id}}}").into_bytes())));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn only_what_is_stored_is_confirmed_and_a_quiet_database_frees_the_log() {
    let db = Database::new("quiet", ITEMS);
    let bench = db.bench("");
    let mut running = Running::past_snapshot(&bench).await;
    bench.set_kafka_down(true);
    let stored = offset(&bench).integer("lsn").unwrap();
    db.sql("INSERT INTO t VALUES (1)");
    let mut reports = std::collections::BTreeSet::new();
    let last_report = "(SELECT reply_time FROM pg_stat_replication WHERE pid = active_pid)";
    running
        .until(|| reports.insert(db.slot(last_report)) && reports.len() > 3)
        .await;
    assert_eq!(db.confirmed(), stored);
    assert!(running.task.metric("postgres_slot_lag_bytes", &[]) > Some(0.0));

    bench.set_kafka_down(false);
    db.server
        .query("CREATE TABLE elsewhere AS SELECT generate_series(1, 1000)");
    let end = db.end_of_log();
    running.until(|| db.confirmed() >= end).await;
    assert!(db.confirmed() <= offset(&bench).integer("lsn").unwrap());
    assert_eq!(summary(&bench, "t"), "c1");

    running.stop().await;
    let (manual, confirmed) = (
        db.bench_after(&bench, "lsn.flush.mode=manual").await,
        db.confirmed(),
    );
    let mut running = Running::start(&manual).await;
    running.catch_up(&db).await;
    running.stop().await;
    assert!(
        confirmed <= db.confirmed() && db.confirmed() <= offset(&bench).integer("lsn").unwrap()
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_row_that_a_broken_snapshot_sent_is_deleted_downstream() {
    let db = Database::new(
        "broken",
        &format!("{ITEMS} INSERT INTO t SELECT generate_series(1, 600)"),
    );
    let bench = db.bench("");
    let mut running = Running::start(&bench).await;
    running.until(|| !events(&bench, "t").is_empty()).await;
    drop(running);
    assert_eq!(offset(&bench).boolean("snapshot_completed"), Some(false));
    db.sql("DELETE FROM t WHERE id = 1; UPDATE t SET v = 'new' WHERE id = 2");
    Running::start(&bench).await.catch_up(&db).await;
    assert_eq!(replayed(&bench), db.items());
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_slot_that_cannot_give_the_changes_since_the_offset_is_an_error() {
    let db = Database::new("gaps", ITEMS);
    let bench = db.bench("");
    Running::past_snapshot(&bench).await.stop().await;
    let renamed = db.bench_after(&bench, "publication.name=other").await;
    assert_says(&start_failure(&renamed).await, &["no such publication"]);

    db.sql("INSERT INTO t VALUES (1)");
    db.change_slot("pg_replication_slot_advance(slot_name, pg_current_wal_lsn())")
        .await;
    assert_says(
        &start_failure(&bench).await,
        &["past the stored offset", "when_needed"],
    );
    for (settings, expected) in [
        ("offset.mismatch.strategy=trust_slot", ""),
        ("snapshot.mode=when_needed", "r1"),
    ] {
        let accepting = db.bench_after(&bench, settings).await;
        Running::start(&accepting).await.catch_up(&db).await;
        assert_eq!(summary(&accepting, "t"), expected);
    }

    let restored = db.bench("");
    let future = Position::new().with_integer("lsn", i64::MAX / 2);
    restored
        .alter_source_offsets(&[(partition(), Some(future))])
        .await
        .unwrap();
    assert_says(
        &start_failure(&restored).await,
        &["past the end of the server's log"],
    );

    db.change_slot("pg_drop_replication_slot(slot_name)").await;
    assert_says(&start_failure(&bench).await, &["the slot is gone"]);
    assert_eq!(db.slot("1"), "");
    db.sql("SELECT pg_create_physical_replication_slot('gaps')");
    assert_says(
        &start_failure(&bench).await,
        &["`slot.name`", "physical replication"],
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_slot_in_use_is_waited_for_and_one_may_be_dropped_at_the_stop() {
    let db = Database::new("in_use", ITEMS);
    let bench = db.bench("slot.drop.on.stop=true");
    let mut running = Running::start(&bench).await;
    running.catch_up(&db).await;
    let second = db.bench("slot.max.retries=2 | slot.retry.delay.ms=10");
    assert_says(
        &start_failure(&second).await,
        &["no retries are left", "is using that slot"],
    );
    running.stop().await;
    assert_eq!(db.slot("1"), "");

    db.sql("INSERT INTO t VALUES (1)");
    let mut running = Running::start(&bench).await;
    db.sql("INSERT INTO t VALUES (2)");
    running.catch_up(&db).await;
    assert_eq!(summary(&bench, "t"), "c2");
}

/// The runtime has threads of its own, as a worker's does, so the server hears from the task while
/// the test waits for it.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL"]
async fn the_task_lets_the_server_restart_and_knows_a_lost_slot() {
    let mut server = Postgres::start("max_slot_wal_keep_size = 1MB\nwal_sender_timeout = 10min");
    let bench =
        Database::on(&server, "restarts", ITEMS).bench("retriable.restart.connector.wait.ms=200");
    let mut running = Running::past_snapshot(&bench).await;
    for (signal, id) in [("INT", 1), ("QUIT", 3)] {
        let db = Database {
            server: &server,
            name: "restarts",
        };
        running.catch_up(&db).await;
        // A fast shutdown waits for this to be confirmed, and the task is not polled.
        db.sql(&format!("INSERT INTO t VALUES ({id})"));
        server.restart_after(signal);
        Database {
            server: &server,
            name: "restarts",
        }
        .sql(&format!("INSERT INTO t VALUES ({id} + 1)"));
    }
    let db = Database {
        server: &server,
        name: "restarts",
    };
    running.catch_up(&db).await;
    assert_eq!(summary(&bench, "t"), "c1 c2 c3 c4");
    running.stop().await;

    eventually(|| {
        db.sql("UPDATE t SET v = 'x'; SELECT pg_switch_wal(); CHECKPOINT");
        db.slot("wal_status") == "lost"
    });
    assert_says(&start_failure(&bench).await, &["has removed log"]);
    let when_needed = db.bench_after(&bench, "snapshot.mode=when_needed").await;
    Running::start(&when_needed).await.catch_up(&db).await;
    assert_eq!(replayed(&when_needed), db.items());
}

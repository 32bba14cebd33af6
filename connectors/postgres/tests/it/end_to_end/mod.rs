//! The connector on the bench, and a real PostgreSQL. Most tests share a server, each with a
//! database and a slot of its own name.

mod checks;
mod connecting;
mod library;
mod recovery;
mod signals;
mod snapshots;
mod streaming;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use kconv::{Error, Params};
use kconv_connector::Position;
use kconv_connector::bench::{Bench, SourceRun};
use kconv_test_servers::{Postgres, run};
use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(60);
const ITEMS: &str = "CREATE TABLE t (id int PRIMARY KEY, v text);";

static SHARED: LazyLock<Postgres> = LazyLock::new(|| {
    Postgres::start("max_replication_slots = 64\nmax_wal_senders = 64\nlock_timeout = 60s")
});

struct Database<'a> {
    server: &'a Postgres,
    name: &'static str,
}

/// A task, and the bench that has its messages.
struct Running<'a> {
    bench: &'a Bench,
    task: SourceRun,
}

impl Database<'static> {
    fn new(name: &'static str, setup: &str) -> Self {
        Database::on(&SHARED, name, setup)
    }
}

impl<'a> Database<'a> {
    fn on(server: &'a Postgres, name: &'static str, setup: &str) -> Self {
        server.query(&format!("CREATE DATABASE {name}"));
        let database = Self { server, name };
        database.sql(setup);
        database
    }

    /// Runs the statements as one transaction, and gives the rows of the last.
    #[track_caller]
    fn sql(&self, sql: &str) -> String {
        let rows = run(self
            .server
            .psql()
            .args(["--dbname", self.name, "--command", sql]));
        rows.trim_end().to_owned()
    }

    /// `more` has `NAME=VALUE` items with `|` between.
    fn params(&self, more: &str) -> Params {
        let (name, port) = (self.name, self.server.port());
        let all = format!(
            "database.hostname=127.0.0.1 | database.port={port} | database.user=postgres | \
             database.dbname={name} | slot.name={name} | topic.prefix=db | \
             status.update.interval.ms=200 | {more}"
        );
        all.split('|')
            .filter_map(|it| it.trim().split_once('='))
            .collect()
    }

    #[track_caller]
    fn bench(&self, more: &str) -> Bench {
        Bench::new(&kconv_postgres::plugin(), &self.params(more)).unwrap()
    }

    /// A bench with other settings, and the offset that `earlier` has stored.
    async fn bench_after(&self, earlier: &Bench, more: &str) -> Bench {
        let bench = self.bench(more);
        bench
            .alter_source_offsets(&[(partition(), Some(offset(earlier)))])
            .await
            .unwrap();
        bench
    }

    /// An expression over the slot's row in `pg_replication_slots`; empty if there is none.
    fn slot(&self, expression: &str) -> String {
        self.sql(&format!(
            "SELECT {expression} FROM pg_replication_slots WHERE slot_name = '{}'",
            self.name
        ))
    }

    fn confirmed(&self) -> i64 {
        self.slot("confirmed_flush_lsn - '0/0'").parse().unwrap()
    }

    fn end_of_log(&self) -> i64 {
        self.sql("SELECT pg_current_wal_lsn() - '0/0'")
            .parse()
            .unwrap()
    }

    /// Runs a function such as `pg_drop_replication_slot(slot_name)` once the slot is free.
    async fn change_slot(&self, call: &str) {
        let started = Instant::now();
        // A task that was dropped closes its connection on this runtime, which must not block.
        while self.slot("active") != "f" {
            assert!(started.elapsed() < PATIENCE, "the slot stays in use");
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.slot(call);
    }

    /// The rows of `t`.
    fn items(&self) -> BTreeMap<i64, Value> {
        let rows = self.sql("SELECT to_json(t) FROM t");
        let rows = rows
            .lines()
            .map(|row| serde_json::from_str::<Value>(row).unwrap());
        rows.map(|row| (row["id"].as_i64().unwrap(), row)).collect()
    }
}

impl<'a> Running<'a> {
    async fn start(bench: &'a Bench) -> Self {
        let task = bench.start_source(0).await.unwrap();
        Self { bench, task }
    }

    /// Starts a task, and waits until its snapshot is over.
    async fn past_snapshot(bench: &'a Bench) -> Self {
        let mut running = Self::start(bench).await;
        let is_over = |offset: &Position| offset.boolean("snapshot_completed") != Some(false);
        running
            .until(|| bench.source_offsets().values().any(is_over))
            .await;
        running
    }

    /// Polls until the condition holds or the task fails.
    async fn try_until(&mut self, mut is_true: impl FnMut() -> bool) -> Result<(), Error> {
        let started = Instant::now();
        while !is_true() {
            assert!(started.elapsed() < PATIENCE, "it never came true");
            let polling = tokio::time::timeout(Duration::from_millis(100), self.task.poll());
            polling.await.unwrap_or(Ok(0))?;
        }
        Ok(())
    }

    async fn until(&mut self, is_true: impl FnMut() -> bool) {
        self.try_until(is_true).await.unwrap();
    }

    async fn failure(&mut self) -> String {
        self.try_until(|| false).await.unwrap_err().to_string()
    }

    /// Polls until all that has been committed so far is sent, and its offset stored.
    async fn catch_up(&mut self, database: &Database<'_>) {
        let (end, bench) = (database.end_of_log(), self.bench);
        let has_reached = |offset: &Position| offset.integer("lsn_commit") >= Some(end);
        // On an idle server the stream may have nothing to move its offset by.
        database.server.query("SELECT txid_current()");
        self.until(|| bench.source_offsets().values().any(has_reached))
            .await;
    }

    async fn stop(self) {
        self.task.stop().await.unwrap();
    }
}

fn partition() -> Position {
    Position::new().with_text("server", "db")
}

fn offset(bench: &Bench) -> Position {
    bench.source_offsets()[&partition()].clone()
}

async fn start_failure(bench: &Bench) -> String {
    bench.start_source(0).await.unwrap_err().to_string()
}

fn values(bench: &Bench, topic: &str) -> Vec<Value> {
    let values = bench.values(topic).into_iter();
    values
        .map(|it| serde_json::from_str(&it).unwrap())
        .collect()
}

/// The events of a table in the schema `public`.
fn events(bench: &Bench, table: &str) -> Vec<Value> {
    values(bench, &format!("db.public.{table}"))
}

/// Each event's `op` and the `id` of its row, as in `r1 c2 d1 -`, where `-` is a tombstone.
fn summary(bench: &Bench, table: &str) -> String {
    let brief = |event: &Value| {
        let id = event["after"]["id"]
            .as_i64()
            .or(event["before"]["id"].as_i64());
        let id = id.map(|it| it.to_string()).unwrap_or_default();
        format!("{}{id}", event["op"].as_str().unwrap_or("-"))
    };
    Vec::from_iter(events(bench, table).iter().map(brief)).join(" ")
}

/// The rows that a consumer of `t`'s topic ends with.
fn replayed(bench: &Bench) -> BTreeMap<i64, Value> {
    let mut rows = BTreeMap::new();
    for event in events(bench, "t") {
        if let Some(id) = event["before"]["id"].as_i64() {
            rows.remove(&id);
        }
        rows.extend(
            event["after"]["id"]
                .as_i64()
                .map(|id| (id, event["after"].clone())),
        );
    }
    rows
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "{parts:?} in {text}"
    );
}

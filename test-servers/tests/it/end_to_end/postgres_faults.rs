//! The PostgreSQL connector follows a table under random writes, while its worker, the database
//! and the broker fail. `KCONV_SEED` chooses other writes, and another order of the faults.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use fastrand::Rng;
use kconv_test_servers::{Kafka, KafkaOptions, Postgres, eventually};
use serde_json::Value;

use super::{consume, create, get, member};
use crate::binary::{Sandbox, Worker, WorkerFile};

const CLASS: &str = "io.debezium.connector.postgresql.PostgresConnector";
const TOPIC: &str = "shop.public.items";
/// The writes are to the ids from 1 to about this.
const IDS: i32 = 4000;

/// The snapshot waits at the row 0, in the middle of the table, until the sequence is used. A
/// sequence is the one thing whose changes it can see. No write touches the negative ids.
const SCHEMA: &str = "
    CREATE TABLE items (id integer PRIMARY KEY, count integer NOT NULL, note text);
    INSERT INTO items SELECT id, 0, 'first' FROM generate_series(-100, -1) id;
    INSERT INTO items SELECT id, 0, 'first' FROM generate_series(1, 2000) id;
    INSERT INTO items SELECT id, 0, 'first' FROM generate_series(0, 3000) id ON CONFLICT DO NOTHING;
    CREATE SEQUENCE gate;
    CREATE FUNCTION pass(id integer) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
        WHILE id = 0 AND NOT (SELECT is_called FROM gate) LOOP PERFORM pg_sleep(0.1); END LOOP;
        RETURN true;
    END $$";

#[derive(Clone, Copy, Debug)]
enum Fault {
    WorkerKilled,
    DatabaseRestarted,
    DatabaseCrashed,
    BrokerCrashed,
    /// For so long that the worker stops its tasks.
    BrokerCutOff,
}

struct Servers {
    worker: Option<Worker>,
    file: WorkerFile,
    kafka: Kafka,
    postgres: Postgres,
    sandbox: Sandbox,
}

/// Ends the writes, also when the test fails.
struct Writing<'a>(&'a AtomicBool);

#[test]
#[ignore = "needs a broker and PostgreSQL"]
fn replaying_the_topic_gives_the_table() {
    let seed = std::env::var("KCONV_SEED").map_or(21, |it| it.parse().unwrap());
    let (mut random, mut servers) = (Rng::with_seed(seed), Servers::start());
    let (mut writers, is_writing) = (random.fork(), AtomicBool::new(true));
    let mut psql = servers.postgres.psql();
    let script = servers.sandbox.path("writes.sql");
    psql.arg("--file").arg(&script);

    thread::scope(|scope| {
        let _writing = Writing(&is_writing);
        scope.spawn(|| {
            while is_writing.load(Ordering::Relaxed) {
                std::fs::write(&script, transactions(&mut writers)).unwrap();
                // Only a server that has gone away, which is status 2, may fail a write.
                let output = psql.output().unwrap();
                assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
            }
        });
        servers.break_the_snapshot();
        let mut faults = [
            Fault::WorkerKilled,
            Fault::WorkerKilled,
            Fault::DatabaseRestarted,
            Fault::DatabaseCrashed,
            Fault::BrokerCrashed,
            Fault::BrokerCutOff,
        ];
        random.shuffle(&mut faults);
        for fault in faults {
            servers.catch_up();
            // So the fault is likely to strike amid a transaction.
            let large = "UPDATE items SET count = count + 1 WHERE id > 0";
            servers.postgres.query(&format!(
                "BEGIN; LOCK items IN EXCLUSIVE MODE; {large}; COMMIT"
            ));
            servers.strike(fault);
        }
        servers.catch_up();
    });

    let end = servers.catch_up();
    let (rows, replayed) = (servers.rows(), servers.replay());
    let ids = rows.keys().chain(replayed.keys());
    for id in ids {
        assert_eq!(
            replayed.get(id),
            rows.get(id),
            "row {id}, with the seed {seed}"
        );
    }
    let is_released =
        format!("SELECT confirmed_flush_lsn - '0/0' >= {end} FROM pg_replication_slots");
    eventually(|| servers.postgres.query(&is_released) == "t");
}

/// SQL for about a second of writes.
fn transactions(random: &mut Rng) -> String {
    let mut sql = String::new();
    for _ in 0..20 {
        // With the lock, two writers cannot wait for each other.
        sql += "BEGIN; LOCK items IN EXCLUSIVE MODE;\n";
        for _ in 0..random.usize(1..4) {
            let (first, other) = (random.i32(1..IDS), random.i32(1..IDS));
            let (last, note) = (first + random.i32(0..8), random.u32(..));
            let range = format!("WHERE id BETWEEN {first} AND {last}");
            let statement = match random.u8(..5) {
                0 => format!("DELETE FROM items {range}"),
                1 => format!("UPDATE items SET count = count + 1, note = NULL {range}"),
                2 => format!(
                    "DELETE FROM items WHERE id = {other}; \
                     UPDATE items SET id = {other} WHERE id = {first}"
                ),
                // The rows of a `COPY` share their position in the log.
                3 => format!(
                    "DELETE FROM items {range}; COPY items FROM STDIN;\n{}\\.\nSELECT",
                    String::from_iter((first..=last).map(|id| format!("{id}\t0\tcopy {note}\n")))
                ),
                _ => format!(
                    "INSERT INTO items SELECT id, 0, 'new {note}' \
                     FROM generate_series({first}, {last}) id \
                     ON CONFLICT (id) DO UPDATE SET note = excluded.note"
                ),
            };
            writeln!(sql, "{statement};").unwrap();
        }
        let end = if random.u8(..10) == 0 {
            "ROLLBACK"
        } else {
            "COMMIT"
        };
        writeln!(sql, "{end}; SELECT pg_sleep(0.05);").unwrap();
    }
    sql
}

impl Servers {
    fn start() -> Self {
        let (sandbox, kafka) = (Sandbox::new(), Kafka::start(KafkaOptions::default()));
        let postgres = Postgres::start("");
        postgres.query(SCHEMA);
        // A killed worker's tasks wait for its session to end.
        let file = member(
            &sandbox,
            &kafka,
            "worker",
            "shop",
            "session.timeout.ms=10000",
        );
        let worker = sandbox.start(&file, &[]);
        let settings = format!(
            "database.hostname=127.0.0.1 | database.port={} | database.user=postgres | \
             database.dbname=postgres | topic.prefix=shop | plugin.name=pgoutput | \
             value.converter=org.apache.kafka.connect.json.JsonConverter | \
             value.converter.schemas.enable=false | \
             snapshot.select.statement.overrides=public.items | \
             snapshot.select.statement.overrides.public.items=SELECT * FROM items WHERE pass(id)",
            postgres.port()
        );
        create(worker.http, "shop", CLASS, &settings);
        Self {
            worker: Some(worker),
            file,
            kafka,
            postgres,
            sandbox,
        }
    }

    /// Each time, rows that the topic already has are deleted before the snapshot starts again.
    fn break_the_snapshot(&mut self) {
        let faults = [Fault::WorkerKilled, Fault::DatabaseRestarted];
        for (earlier, fault) in faults.into_iter().enumerate() {
            let doomed = earlier as i32 - 100;
            let is_waiting = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%pass(id)%' AND pid <> pg_backend_pid()";
            // The killed worker's query still waits too.
            eventually(|| self.postgres.query(is_waiting).parse::<usize>().unwrap() > earlier);
            eventually(|| {
                let topic = consume(&self.sandbox, &self.kafka, TOPIC).stdout;
                topic
                    .matches(&format!(r#""after":{{"id":{doomed},"#))
                    .count()
                    > earlier
            });
            self.postgres
                .query(&format!("DELETE FROM items WHERE id = {doomed}"));
            self.strike(fault);
        }
        self.postgres.query("SELECT nextval('gate')");
    }

    fn strike(&mut self, fault: Fault) {
        match fault {
            Fault::WorkerKilled => {
                // This is SIGKILL.
                self.worker = None;
                self.worker = Some(self.sandbox.start(&self.file, &[]));
            }
            Fault::DatabaseRestarted => self.postgres.restart_after("INT"),
            Fault::DatabaseCrashed => self.postgres.restart_after("QUIT"),
            Fault::BrokerCrashed => self.kafka.crash_and_restart(),
            Fault::BrokerCutOff => self.kafka.while_frozen(|| {
                // A task that was stopped must let go of its slot, or the next would wait for it.
                let is_active = "SELECT active FROM pg_replication_slots";
                eventually(|| self.postgres.query(is_active) == "f");
            }),
        }
    }

    /// Waits until the stored offset is past all that was written so far, and gives that position.
    fn catch_up(&self) -> u64 {
        let touch = "UPDATE items SET count = count + 1 WHERE id = -1 \
             RETURNING pg_current_wal_insert_lsn() - '0/0'";
        let end: u64 = self.postgres.query(touch).parse().unwrap();
        eventually(|| {
            let status = get(self.file.http, "/connectors/shop/status");
            assert_ne!(status["tasks"][0]["state"], "FAILED", "{status}");
            let offsets = get(self.file.http, "/connectors/shop/offsets");
            offsets["offsets"][0]["offset"]["lsn_commit"].as_u64() >= Some(end)
        });
        end
    }

    fn rows(&self) -> BTreeMap<i64, Value> {
        let rows = self.postgres.query("SELECT to_json(items) FROM items");
        let rows = rows
            .lines()
            .map(|row| serde_json::from_str::<Value>(row).unwrap());
        rows.map(|row| (row["id"].as_i64().unwrap(), row)).collect()
    }

    fn replay(&self) -> BTreeMap<i64, Value> {
        let mut rows = BTreeMap::new();
        for value in consume(&self.sandbox, &self.kafka, TOPIC).ok() {
            let event: Value = serde_json::from_str(&value).unwrap();
            match (
                event["after"]["id"].as_i64(),
                event["before"]["id"].as_i64(),
            ) {
                (Some(id), _) => rows.insert(id, event["after"].clone()),
                (None, Some(id)) => rows.remove(&id),
                // It is a tombstone.
                (None, None) => None,
            };
        }
        rows
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

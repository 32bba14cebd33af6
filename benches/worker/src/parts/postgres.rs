//! The PostgreSQL connector: beside Debezium, and alone on a large table.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kconv_benches::report::{Report, Table, at_most, figure};
use kconv_kafka::Consumer;
use kconv_test_servers::{Postgres, Usage, eventually};
use serde_json::{Value, json};

use crate::beside_java::{self, Runs, Target};
use crate::broker::Broker;
use crate::process::{mib, seconds};
use crate::worker::{PLAIN_JSON, Program, Worker};

const ROWS: u64 = 500_000;
const CHANGES: u64 = 500_000;
const LARGE_TABLE: u64 = 10_000_000;
const LARGE_TRANSACTION: u64 = 1_000_000;
/// Single insertions, 20 ms apart, whose delay is measured.
const PROBES: usize = 250;
const MOST_MIB: f64 = 64.0;
const TARGET: Target = Target {
    least_ratio: 5.0,
    most_mib: |_| MOST_MIB,
};

const SETTINGS: &str = "autovacuum = off\nmax_wal_size = 4GB";
const SCHEMA: &str = "
    CREATE TABLE orders (
        id bigint, customer uuid NOT NULL, status text NOT NULL, quantity integer,
        total numeric(10, 2), is_paid boolean, placed timestamptz, note text);
    CREATE FUNCTION new_orders(first bigint, last bigint) RETURNS SETOF orders LANGUAGE sql AS $$
        SELECT id, md5((id % 9973)::text)::uuid, 'new', id % 17, id % 99991 / 100.0, id % 2 = 0,
            timestamptz '2024-01-01Z' + id * interval '1.000007 s', 'Leave order ' || id || ' at the door'
        FROM generate_series(first, last) id $$";

/// One connector, and the table `orders` that it follows.
struct Capture<'a> {
    broker: &'a Broker,
    postgres: &'a Postgres,
    worker: &'a Worker,
    name: String,
    /// The highest id in the table.
    rows: u64,
    /// How many the topic is to have by now.
    messages: u64,
}

struct Figures {
    snapshot: Runs,
    stream: Runs,
    /// Sorted.
    delays: Vec<Duration>,
}

pub(crate) fn beside_debezium(broker: &Broker, report: &mut Report) {
    let postgres = Postgres::start(SETTINGS);
    let [ours, java] =
        [Program::Kconv, Program::JavaWithDebezium].map(|it| measure(broker, &postgres, it));
    let jobs = [
        ("snapshot", java.snapshot, ours.snapshot),
        ("stream", java.stream, ours.stream),
    ];
    report.add("postgres", beside_java::table(TARGET, &jobs));

    let header = [
        "from commit to consumer",
        "median, ms",
        "99th percentile, ms",
    ];
    let mut table = Table::new(1, header);
    for (name, delays) in [("Debezium", java.delays), ("kconv", ours.delays)] {
        let [median, high] =
            [50, 99].map(|it| figure(delays[PROBES * it / 100].as_secs_f64() * 1e3));
        table.row([name.to_owned(), median, high]);
    }
    report.add("delay", table);
}

pub(crate) fn large(broker: &Broker, report: &mut Report) {
    let postgres = Postgres::start(SETTINGS);
    let worker = Worker::start(Program::Kconv, broker, PLAIN_JSON);
    let mut capture = Capture::new(broker, &postgres, &worker, "large", LARGE_TABLE);
    // The messages would take 8 GB of the broker's disk.
    let snapshot = capture.snapshot("lz4");
    let transaction = capture.transaction(LARGE_TRANSACTION);
    let mut table = Table::new(1, ["kconv", "s", &format!("MiB; at most {MOST_MIB}")]);
    for (name, usage) in [
        (format!("a snapshot of {LARGE_TABLE} rows"), snapshot),
        (
            format!("a transaction of {LARGE_TRANSACTION} rows"),
            transaction,
        ),
    ] {
        table.row([name, figure(seconds(usage)), at_most(mib(usage), MOST_MIB)]);
    }
    report.add("postgres-large", table);
}

fn measure(broker: &Broker, postgres: &Postgres, program: Program) -> Figures {
    let worker = Worker::start(program, broker, PLAIN_JSON);
    let follow = |run: &str| {
        let name = format!("{}_{run}", program.name());
        let mut capture = Capture::new(broker, postgres, &worker, &name, ROWS);
        let usages = [capture.snapshot("producer"), capture.stream()];
        (capture, usages)
    };
    let (capture, first) = follow("first");
    worker.delete(&capture.name);
    let (capture, warm) = follow("warm");
    let [snapshot, stream] = [0, 1].map(|phase| Runs {
        first: first[phase],
        warm: warm[phase],
    });
    Figures {
        snapshot,
        stream,
        delays: capture.delays(),
    }
}

impl<'a> Capture<'a> {
    /// Fills the table anew. The connector is not created yet.
    fn new(
        broker: &'a Broker,
        postgres: &'a Postgres,
        worker: &'a Worker,
        name: &str,
        rows: u64,
    ) -> Self {
        eventually(|| postgres.query("SELECT active FROM pg_replication_slots") != "t");
        postgres.query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
        postgres.query(&format!(
            "DROP TABLE IF EXISTS orders CASCADE; {SCHEMA}; \
             INSERT INTO orders SELECT * FROM new_orders(1, {rows}); \
             ALTER TABLE orders ADD PRIMARY KEY (id)"
        ));
        Self {
            broker,
            postgres,
            worker,
            name: name.to_owned(),
            rows,
            messages: 0,
        }
    }

    /// `compression` is the topic's.
    fn snapshot(&mut self, compression: &str) -> Usage {
        let config = json!({
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": "127.0.0.1",
            "database.port": self.postgres.port().to_string(),
            "database.user": "postgres",
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "topic.prefix": self.name,
            "topic.creation.default.compression.type": compression,
            "topic.creation.default.partitions": "1",
            "topic.creation.default.replication.factor": "1",
        });
        self.measure(self.rows, |it| it.worker.create(&it.name, &config))
    }

    /// Each transaction has six insertions, three updates and a delete, which has a tombstone too.
    fn stream(&mut self) -> Usage {
        let (count, last) = (CHANGES / 10, self.rows);
        self.rows += count * 6;
        let writes = format!(
            "DO $$ BEGIN FOR n IN 0..{count} - 1 LOOP
                INSERT INTO orders SELECT * FROM new_orders({last} + 6 * n + 1, {last} + 6 * n + 6);
                UPDATE orders SET status = 'paid' WHERE id IN (4 * n + 1, 4 * n + 2, 4 * n + 3);
                DELETE FROM orders WHERE id = 4 * n + 4;
                COMMIT;
            END LOOP; END $$"
        );
        self.measure(count * 11, |it| drop(it.postgres.query(&writes)))
    }

    fn transaction(&mut self, rows: u64) -> Usage {
        let update = format!("UPDATE orders SET status = 'paid' WHERE id <= {rows}");
        self.measure(rows, |it| drop(it.postgres.query(&update)))
    }

    /// What the worker uses from before `cause` until the topic has exactly `count` more messages.
    fn measure(&mut self, count: u64, cause: impl FnOnce(&Self)) -> Usage {
        self.messages += count;
        self.worker.process.measure(|| {
            cause(self);
            self.broker.wait_for(&self.topic(), self.messages);
        })
    }

    /// From the time of each commit, which its message holds, until a consumer has that.
    fn delays(&self) -> Vec<Duration> {
        let consumer = Consumer::new(&self.broker.client()).unwrap();
        let poll = || consumer.poll(1, Duration::from_secs(300)).unwrap();
        // It reads one old message first, so that its own start is not measured.
        let last = Some(self.messages as i64 - 1);
        consumer.assign([((self.topic(), 0), last)]).unwrap();
        assert_eq!(poll().len(), 1);
        let mut psql = self.postgres.psql();
        psql.arg(format!(
            "--command=DO $$ BEGIN PERFORM pg_sleep(1); FOR id IN {0} + 1..{0} + {PROBES} LOOP
                PERFORM pg_sleep(0.02); INSERT INTO orders SELECT * FROM new_orders(id, id); COMMIT;
            END LOOP; END $$",
            self.rows
        ));
        let mut writer = psql.spawn().unwrap();
        let next_delay = |_| {
            let polled = poll();
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
            let event: Value = serde_json::from_slice(&polled[0].read().0.value.unwrap()).unwrap();
            now - Duration::from_micros(event["source"]["ts_us"].as_u64().unwrap())
        };
        let mut delays = Vec::from_iter((0..PROBES).map(next_delay));
        assert!(writer.wait().unwrap().success());
        delays.sort();
        delays
    }

    fn topic(&self) -> String {
        format!("{}.public.orders", self.name)
    }
}

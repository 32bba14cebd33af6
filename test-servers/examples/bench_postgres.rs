//! Processor time, memory and delay of the PostgreSQL connector, on a real database and broker.
//! Fails if a target is missed.
//!
//! Arguments: `target/release/kconv [PART [ROWS]]`. Without a part it runs both.
//!
//! | part | measures | target |
//! | --- | --- | --- |
//! | `beside` | ours and Debezium: a snapshot of ROWS (a million), half as many changes, and the delay | a fifth of Java's time in each, and 64 MiB |
//! | `alone` | ours: a snapshot of ten times ROWS, and one transaction of ROWS | 64 MiB |
#![allow(clippy::print_stdout, clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use kconv_test_servers::{
    Artifact, Http, JavaWorker, Jvm, Kafka, KafkaOptions, Mode, Postgres, Usage, eventually,
    free_port,
};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::{Value, json};

const DEBEZIUM: Artifact<'_> = ["io.debezium", "debezium-connector-postgres", "3.6.3.Final"];
const WORKER_FILE: &str = "worker.properties";
const MOST_KIB: u64 = 64 * 1024;
const LEAST_RATIO: f64 = 5.0;
/// Single insertions, 20 ms apart, whose delay is measured.
const PROBES: usize = 500;

const SCHEMA: &str = "
    CREATE TABLE orders (
        id bigint PRIMARY KEY, customer uuid NOT NULL, status text NOT NULL, quantity integer,
        total numeric(10, 2), is_paid boolean, placed timestamptz, note text);
    CREATE FUNCTION new_orders(first bigint, last bigint) RETURNS SETOF orders LANGUAGE sql AS $$
        SELECT id, md5((id % 9973)::text)::uuid, 'new', id % 17, id % 99991 / 100.0, id % 2 = 0,
            timestamptz '2024-01-01Z' + id * interval '1.000007 s', 'Leave order ' || id || ' at the door'
        FROM generate_series(first, last) id $$";

struct Servers {
    kconv: PathBuf,
    kafka: Kafka,
    postgres: Postgres,
    consumer: BaseConsumer,
}

/// A worker, and the table `orders` for its connector.
struct Run<'a> {
    servers: &'a Servers,
    name: &'a str,
    process: Process,
    http: Http,
    /// The highest id in the table.
    rows: u64,
    /// How many the topic is to have by now.
    messages: u64,
    _folder: tempfile::TempDir,
}

enum Process {
    Java(Box<JavaWorker>),
    Kconv(Child),
}

#[derive(Clone, Copy)]
struct Phase {
    usage: Usage,
    clock_time: Duration,
}

struct Figures {
    snapshot: Phase,
    stream: Phase,
    /// Sorted.
    delays: Vec<Duration>,
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let kconv = arguments.next().expect("expected KCONV [PART [ROWS]]");
    let part = arguments.next();
    let rows = arguments.next().map_or(1_000_000, |it| it.parse().unwrap());
    let parts: &[fn(&Servers, u64) -> Vec<String>] = match part.as_deref() {
        None => &[beside_java, alone],
        Some("beside") => &[beside_java],
        Some(other) => {
            assert_eq!(other, "alone", "the parts are `beside` and `alone`");
            &[alone]
        }
    };
    let servers = Servers::start(fs::canonicalize(kconv).unwrap());
    let missed = Vec::from_iter(parts.iter().flat_map(|part| part(&servers, rows)));
    drop(servers);
    assert!(missed.is_empty(), "{}", missed.join("; "));
}

/// Gives the targets that were missed.
fn beside_java(servers: &Servers, rows: u64) -> Vec<String> {
    let measure = |name, rows, start: fn(&Servers, &Path) -> Process| {
        let mut run = Run::start(servers, name, rows, start);
        Figures {
            snapshot: run.snapshot(),
            stream: run.stream(rows / 2),
            delays: run.delays(),
        }
    };
    // The broker has a compiler to warm up too.
    Run::start(servers, "warm_up", rows / 5, Servers::start_kconv).snapshot();
    let ours = measure("ours", rows, Servers::start_kconv);
    let java = measure("java", rows, Servers::start_java);

    println!(
        "A snapshot of {rows} rows, and a stream of {} changes.\n",
        rows / 2
    );
    print_heading();
    let mut missed = Vec::new();
    for (phase, java, ours) in [
        ("snapshot", java.snapshot, ours.snapshot),
        ("stream", java.stream, ours.stream),
    ] {
        java.print(&format!("{phase}, Debezium"));
        ours.print(&format!("{phase}, kconv"));
        let ratio = (java.usage.processor_time).div_duration_f64(ours.usage.processor_time);
        println!("| {phase}, Debezium over kconv | {ratio:.1} | | |");
        missed.extend(
            (ratio < LEAST_RATIO).then(|| format!("the {phase} has a ratio of {ratio:.1}")),
        );
        missed.extend(ours.check_memory(phase));
    }
    println!("\n| from commit to consumer | median | 99th percentile |\n| --- | --: | --: |");
    for (name, delays) in [("Debezium", java.delays), ("kconv", ours.delays)] {
        let [median, high] = [50, 99].map(|percent| delays[PROBES * percent / 100].as_millis());
        println!("| {name} | {median} ms | {high} ms |");
    }
    println!();
    missed
}

/// Gives the targets that were missed.
fn alone(servers: &Servers, rows: u64) -> Vec<String> {
    let mut run = Run::start(servers, "alone", rows * 10, Servers::start_kconv);
    let phases = [
        (format!("snapshot of {} rows", rows * 10), run.snapshot()),
        (format!("transaction of {rows} rows"), run.transaction(rows)),
    ];
    print_heading();
    let report = |(name, phase): (String, Phase)| {
        phase.print(&name);
        phase.check_memory(&name)
    };
    phases.into_iter().filter_map(report).collect()
}

fn print_heading() {
    println!("| | processor time | peak resident | clock time |\n| --- | --: | --: | --: |");
}

impl Servers {
    fn start(kconv: PathBuf) -> Self {
        let kafka = Kafka::start(KafkaOptions {
            jvm: Jvm::Production,
            ..KafkaOptions::default()
        });
        let mut consumer = ClientConfig::new();
        consumer.set("bootstrap.servers", kafka.address());
        // It joins no group, but cannot be assigned a partition without one.
        consumer
            .set("group.id", "bench")
            .set("enable.auto.commit", "false");
        Self {
            kconv,
            consumer: consumer.create().unwrap(),
            kafka,
            postgres: Postgres::start("autovacuum = off\nmax_wal_size = 4GB"),
        }
    }

    fn start_kconv(&self, folder: &Path) -> Process {
        let mut worker = Command::new(&self.kconv);
        worker.args(["worker", WORKER_FILE]).current_dir(folder);
        Process::Kconv(worker.spawn().unwrap())
    }

    fn start_java(&self, folder: &Path) -> Process {
        let (mode, jvm) = (Mode::Standalone, Jvm::Production);
        let worker = JavaWorker::spawn_with(&[DEBEZIUM], mode, jvm, folder, &[WORKER_FILE]);
        Process::Java(Box::new(worker))
    }
}

impl<'a> Run<'a> {
    /// Fills the table anew, and starts a worker that has no connector yet.
    fn start(
        servers: &'a Servers,
        name: &'a str,
        rows: u64,
        start: fn(&Servers, &Path) -> Process,
    ) -> Self {
        let postgres = &servers.postgres;
        eventually(|| postgres.query("SELECT active FROM pg_replication_slots") != "t");
        postgres.query("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
        postgres.query(&format!(
            "DROP TABLE IF EXISTS orders CASCADE; {SCHEMA}; \
             INSERT INTO orders SELECT * FROM new_orders(1, {rows})"
        ));
        let (folder, http) = (tempfile::tempdir().unwrap(), Http { port: free_port() });
        let converters = ["key", "value"].map(|side| {
            format!(
                "{side}.converter=org.apache.kafka.connect.json.JsonConverter\n\
                 {side}.converter.schemas.enable=false\n"
            )
        });
        let settings = format!(
            "bootstrap.servers={}\nlisteners={}\nplugin.discovery=service_load\n\
             offset.storage.file.filename=offsets\n{}",
            servers.kafka.address(),
            http.url(),
            converters.concat()
        );
        fs::write(folder.path().join(WORKER_FILE), settings).unwrap();
        let process = start(servers, folder.path());
        eventually(|| http.serves("/health"));
        Self {
            servers,
            name,
            process,
            http,
            rows,
            messages: 0,
            _folder: folder,
        }
    }

    fn snapshot(&mut self) -> Phase {
        // Ten million messages would take 8 GB of the broker's disk.
        let compression = if self.rows > 2_000_000 {
            "lz4"
        } else {
            "producer"
        };
        let connector = json!({"name": self.name, "config": {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": "127.0.0.1",
            "database.port": self.servers.postgres.port().to_string(),
            "database.user": "postgres",
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "topic.prefix": self.name,
            "topic.creation.default.compression.type": compression,
            "topic.creation.default.partitions": "1",
            "topic.creation.default.replication.factor": "1",
        }});
        self.measure(self.rows, |run| {
            let (status, body) = run.http.call("POST /connectors", &connector.to_string());
            assert_eq!(status, 201, "{body}");
        })
    }

    /// Each transaction has six insertions, three updates and a delete, which has a tombstone too.
    fn stream(&mut self, changes: u64) -> Phase {
        let (count, last) = (changes / 10, self.rows);
        self.rows += count * 6;
        let writes = format!(
            "DO $$ BEGIN FOR n IN 0..{count} - 1 LOOP
                INSERT INTO orders SELECT * FROM new_orders({last} + 6 * n + 1, {last} + 6 * n + 6);
                UPDATE orders SET status = 'paid' WHERE id IN (4 * n + 1, 4 * n + 2, 4 * n + 3);
                DELETE FROM orders WHERE id = 4 * n + 4;
                COMMIT;
            END LOOP; END $$"
        );
        self.measure(count * 11, |run| drop(run.servers.postgres.query(&writes)))
    }

    fn transaction(&mut self, rows: u64) -> Phase {
        let update = format!("UPDATE orders SET status = 'paid' WHERE id <= {rows}");
        self.measure(rows, |run| drop(run.servers.postgres.query(&update)))
    }

    /// What the worker uses from before `cause` until the topic has exactly `count` more messages.
    fn measure(&mut self, count: u64, cause: impl FnOnce(&Self)) -> Phase {
        let pid = self.process.pid();
        Usage::reset_peak(pid);
        let (before, started) = (Usage::of(pid), Instant::now());
        cause(self);
        self.messages += count;
        // Only a topic that stands still runs out of time.
        let mut end = self.topic_end();
        while end < self.messages {
            eventually(|| self.topic_end() > end);
            thread::sleep(Duration::from_millis(50));
            end = self.topic_end();
        }
        let (mut usage, clock_time) = (Usage::of(pid), started.elapsed());
        assert_eq!(end, self.messages, "{} has repeated messages", self.name);
        usage.processor_time -= before.processor_time;
        Phase { usage, clock_time }
    }

    /// From the time of each commit, which its message holds, until a consumer has that.
    fn delays(&self) -> Vec<Duration> {
        let Servers {
            consumer, postgres, ..
        } = self.servers;
        let mut partition = TopicPartitionList::new();
        let end = Offset::Offset(self.messages as i64);
        partition
            .add_partition_offset(&self.topic(), 0, end)
            .unwrap();
        consumer.assign(&partition).unwrap();
        let mut psql = postgres.psql();
        psql.arg(format!(
            "--command=DO $$ BEGIN PERFORM pg_sleep(2); FOR id IN {0} + 1..{0} + {PROBES} LOOP
                PERFORM pg_sleep(0.02); INSERT INTO orders SELECT * FROM new_orders(id, id); COMMIT;
            END LOOP; END $$",
            self.rows
        ));
        let mut writer = psql.spawn().unwrap();
        let next_delay = |_| {
            let message = consumer.poll(Duration::from_secs(300)).unwrap().unwrap();
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
            let event: Value = serde_json::from_slice(message.payload().unwrap()).unwrap();
            now - Duration::from_micros(event["source"]["ts_us"].as_u64().unwrap())
        };
        let mut delays = Vec::from_iter((0..PROBES).map(next_delay));
        assert!(writer.wait().unwrap().success());
        consumer.unassign().unwrap();
        delays.sort();
        delays
    }

    fn topic(&self) -> String {
        format!("{}.public.orders", self.name)
    }

    /// It is 0 until the topic exists.
    fn topic_end(&self) -> u64 {
        let (consumer, topic) = (&self.servers.consumer, self.topic());
        let timeout = Duration::from_secs(10);
        // Without this, the client would remember that the topic is missing.
        let _ = consumer.fetch_metadata(Some(&topic), timeout);
        let ends = consumer.fetch_watermarks(&topic, 0, timeout);
        ends.map_or(0, |(_, end)| end as u64)
    }
}

impl Phase {
    fn print(&self, name: &str) {
        let (time, clock) = (self.usage.processor_time, self.clock_time);
        let (time, clock) = (time.as_secs_f64(), clock.as_secs_f64());
        let peak = self.usage.peak_kib.div_ceil(1024);
        println!("| {name} | {time:.1} s | {peak} MiB | {clock:.1} s |");
    }

    fn check_memory(&self, name: &str) -> Option<String> {
        let peak = self.usage.peak_kib;
        (peak >= MOST_KIB).then(|| format!("the {name} peaks at {peak} KiB"))
    }
}

impl Process {
    fn pid(&self) -> u32 {
        match self {
            Self::Java(worker) => worker.pid(),
            Self::Kconv(child) => child.id(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Self::Kconv(child) = self {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

//! Processor time and peak memory of `kconv mirror` and Java's MirrorMaker, copying one topic
//! between two real brokers. Fails if ours takes more than a third of either.
//!
//! Arguments: `target/release/kconv [RECORDS [ROUNDS]]`.
#![allow(clippy::print_stdout, clippy::unwrap_used, clippy::expect_used)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use kconv::{Header, Message, Params};
use kconv_kafka::{Admin, Consumer, Producer, SendRules, TopicConfig};
use kconv_test_servers::{JavaMirror, Jvm, Kafka, KafkaOptions, Usage};

const TOPIC: &str = "orders";
const PARTITIONS: i32 = 3;

#[derive(Clone, Copy)]
struct Figures {
    until_first_record: Duration,
    in_all: Usage,
}

enum Mirror {
    Java(Box<JavaMirror>),
    Kconv(Child),
}

struct Clusters {
    source: Kafka,
    target: Kafka,
    count: i64,
}

fn main() {
    let mut arguments = std::env::args().skip(1);
    let kconv = arguments.next().expect("expected KCONV [RECORDS [ROUNDS]]");
    let kconv: PathBuf = fs::canonicalize(kconv).unwrap();
    let mut number = |default: i64| arguments.next().map_or(default, |it| it.parse().unwrap());
    let (count, rounds) = (number(1_000_000), number(3));

    let [source, target] = [None, Some("dGFyZ2V0LWNsdXN0ZXItMQ")].map(|cluster_id| {
        Kafka::start(KafkaOptions {
            cluster_id,
            ..KafkaOptions::default()
        })
    });
    fill(&source, count);
    let clusters = Clusters {
        source,
        target,
        count,
    };
    let (mut java, mut ours) = (Vec::new(), Vec::new());
    for round in 0..rounds {
        ours.push(clusters.measure(&format!("ours{round}"), |file| {
            Mirror::Kconv(
                Command::new(&kconv)
                    .arg("mirror")
                    .arg(file)
                    .spawn()
                    .unwrap(),
            )
        }));
        java.push(clusters.measure(&format!("java{round}"), |file| {
            Mirror::Java(Box::new(JavaMirror::spawn(Jvm::Production, file)))
        }));
    }

    let (java, ours) = (median(java), median(ours));
    println!("{count} records; of {rounds} runs, the one with the median processor time.\n");
    println!("| MirrorMaker | processor time | of that, until the first record | peak resident |");
    println!("| --- | --: | --: | --: |");
    for (name, it) in [("Java", java), ("kconv", ours)] {
        let times = [it.in_all.processor_time, it.until_first_record];
        let ([time, start], peak) = (times.map(|it| it.as_secs_f64()), it.in_all.peak_kib / 1024);
        println!("| {name} | {time:.1} s | {start:.1} s | {peak} MiB |");
    }
    let (java, ours) = (java.in_all, ours.in_all);
    assert!(
        ours.processor_time * 3 <= java.processor_time,
        "ours takes over a third of the time"
    );
    assert!(
        ours.peak_kib * 3 <= java.peak_kib,
        "ours takes over a third of the memory"
    );
}

fn client(kafka: &Kafka) -> Params {
    (Params::new().with("bootstrap.servers", kafka.address()))
        .with("allow.auto.create.topics", "false")
}

/// Each record has 100 bytes, a key and a header.
#[tokio::main(flavor = "current_thread")]
async fn fill(source: &Kafka, count: i64) {
    let (admin, shape) = (
        Admin::new(&client(source)).unwrap(),
        TopicConfig::new(PARTITIONS, 1),
    );
    admin.ensure_topic(TOPIC, &shape).await.unwrap();
    while admin.topics().await.unwrap().get(TOPIC) != Some(&PARTITIONS) {}
    let producer = Producer::new(&client(source), SendRules::default()).unwrap();
    for number in 0..count {
        let (key, value) = (number.to_string(), format!("{number:x<100}"));
        let mut message =
            (Message::new(TOPIC).with_key(key.as_bytes())).with_value(value.as_bytes());
        message.headers = vec![Header::new("origin", Some(b"bench".to_vec()))];
        producer.send(&message, ()).await.unwrap();
    }
    producer.flush().await.unwrap();
}

impl Clusters {
    /// Each run has a source alias of its own, and so starts with no topics and no offsets.
    fn measure(&self, alias: &str, start: impl Fn(&Path) -> Mirror) -> Figures {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("mm2.properties");
        fs::write(&file, self.settings(alias)).unwrap();
        let (mirror, copy) = (start(&file), format!("{alias}.{TOPIC}"));
        let probe = Consumer::new(&client(&self.target)).unwrap();
        let partitions = Vec::from_iter((0..PARTITIONS).map(|it| (copy.clone(), it)));
        let copied = || -> i64 {
            let exists = probe.partition_count(&copy, Duration::from_secs(10));
            let ranges =
                matches!(exists, Ok(Some(PARTITIONS))).then(|| probe.offset_ranges(&partitions));
            ranges
                .into_iter()
                .flatten()
                .flatten()
                .map(|it| it.end)
                .sum()
        };
        let usage_at = |count: i64| {
            let started = Instant::now();
            while copied() < count {
                assert!(started.elapsed().as_secs() < 900, "{alias} is stuck");
                std::thread::sleep(Duration::from_millis(50));
            }
            Usage::of(mirror.pid())
        };
        let figures = Figures {
            until_first_record: usage_at(1).processor_time,
            in_all: usage_at(self.count),
        };
        assert_eq!(copied(), self.count, "{alias} has repeated records");
        figures
    }

    /// All else is at its default.
    fn settings(&self, alias: &str) -> String {
        let replicated = [
            "",
            "checkpoints.topic.",
            "heartbeats.topic.",
            "offset-syncs.topic.",
            "config.storage.",
            "offset.storage.",
            "status.storage.",
        ];
        let replicas = replicated.map(|it| format!("{it}replication.factor=1\n"));
        format!(
            "clusters={alias},B\n{alias}.bootstrap.servers={}\nB.bootstrap.servers={}\n\
             {alias}->B.enabled=true\nB->{alias}.emit.heartbeats.enabled=false\n\
             topics={TOPIC}\nB.plugin.discovery=service_load\n{}",
            self.source.address(),
            self.target.address(),
            replicas.concat()
        )
    }
}

fn median(mut runs: Vec<Figures>) -> Figures {
    runs.sort_by_key(|it| it.in_all.processor_time);
    runs[(runs.len() - 1) / 2]
}

impl Mirror {
    fn pid(&self) -> u32 {
        match self {
            Self::Java(mirror) => mirror.pid(),
            Self::Kconv(child) => child.id(),
        }
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        if let Self::Kconv(child) = self {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

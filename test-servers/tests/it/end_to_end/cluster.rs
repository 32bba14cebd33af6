//! Three distributed workers, under faults and racing each other.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::thread;
use std::time::Duration;

use kconv_test_servers::{Kafka, KafkaOptions, eventually};
use serde_json::{Value, json};

use super::{consume, counted, create, get, member, try_create};
use crate::binary::{Sandbox, Worker, WorkerFile, ask};
use crate::on_broker::{KAFKA, Topic};

const SOURCES: [&str; 3] = ["s0", "s1", "s2"];
/// One for each source, and three for the sink.
const TASKS: usize = 6;

pub(crate) struct Cluster {
    pub(crate) workers: Vec<Worker>,
    files: [WorkerFile; 3],
    pub(crate) sandbox: Sandbox,
}

#[test]
#[ignore = "needs a broker"]
fn no_record_is_lost_to_a_kill_an_outage_or_a_restart() {
    let mut kafka = Kafka::start(KafkaOptions::default());
    let mut cluster = Cluster::start(&kafka, "workers");
    for (worker, name) in cluster.workers.iter().zip(SOURCES) {
        let settings = format!(
            "file={name}.txt | topic=lines | topic.creation.default.partitions=6 | \
             topic.creation.default.replication.factor=1"
        );
        create(worker.http, name, "FileStreamSource", &settings);
    }
    feed(&cluster.sandbox, 0..=0);
    let http = cluster.workers[0].http;
    eventually(|| get(http, "/connectors/s0/topics")["s0"]["topics"] == json!(["lines"]));
    let sink = "file=lines.out | topics=lines | tasks.max=3";
    create(http, "sink", "FileStreamSink", sink);
    eventually(|| is_shared_evenly(&cluster.workers));

    the_leader_dies_and_comes_back(&mut cluster);
    all_are_cut_off(&cluster, &mut kafka);
    all_restart(&mut cluster, &kafka);
}

fn the_leader_dies_and_comes_back(cluster: &mut Cluster) {
    let (sandbox, workers) = (&cluster.sandbox, &mut cluster.workers);
    let mut leader = None;
    eventually(|| {
        let leads = |it: &Worker| count_metrics(it, "kconv_worker_leader", " 1") == 1;
        leader = workers.iter().position(leads);
        leader.is_some()
    });
    let leader = leader.unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            // The pauses keep records in flight while the leader is killed.
            for first in (1..20_000).step_by(500) {
                feed(sandbox, first..=first + 499);
                thread::sleep(Duration::from_millis(100));
            }
        });
        eventually(|| sandbox.read("lines.out").lines().count() >= 6000);
        // This is SIGKILL.
        drop(workers.remove(leader));
    });
    eventually(|| is_shared_evenly(workers));
    eventually(|| all_has_arrived(sandbox));

    workers.insert(leader, sandbox.start(&cluster.files[leader], &[]));
    eventually(|| is_shared_evenly(workers));
}

fn all_are_cut_off(cluster: &Cluster, kafka: &mut Kafka) {
    kafka.while_frozen(|| {
        for worker in &cluster.workers {
            eventually(|| running_tasks(worker) == 0);
            assert_eq!(worker.call("GET /health", "").0, 503);
        }
        feed(&cluster.sandbox, 20_001..=20_100);
    });
    eventually(|| is_shared_evenly(&cluster.workers));
    eventually(|| all_has_arrived(&cluster.sandbox));
}

fn all_restart(cluster: &mut Cluster, kafka: &Kafka) {
    let sandbox = &cluster.sandbox;
    let settings = cluster.workers[0].ask("GET /connectors?expand=info", "");
    for worker in &cluster.workers {
        worker.signal("TERM");
    }
    for worker in cluster.workers.drain(..) {
        worker.wait();
    }
    let count_sent = || consume(sandbox, kafka, "lines").ok().len();
    let (sent, written) = (count_sent(), sandbox.lines("lines.out").len());
    feed(sandbox, 20_101..=20_200);

    cluster.workers = start_together(sandbox, &cluster.files);
    eventually(|| is_shared_evenly(&cluster.workers));
    eventually(|| all_has_arrived(sandbox));
    let kept = cluster.workers[1].ask("GET /connectors?expand=info", "");
    assert_eq!(kept, settings);
    assert_eq!(count_sent(), sent + 300, "sources go on from their offsets");
    let is_resumed = sandbox.lines("lines.out").len() < written + sent / 2;
    assert!(is_resumed, "the sink goes on from its offsets");
}

#[test]
#[ignore = "needs a broker"]
fn of_racing_requests_one_creates_and_no_change_is_lost() {
    let cluster = Cluster::start(&KAFKA, "racers");
    Topic::create("raced", 1, &[]);
    let apis = Vec::from_iter(cluster.workers.iter().map(|it| it.http));
    let sink = "file=raced.out | topics=raced";
    let mut statuses = all_at_once(&apis, |&it| {
        try_create(it, "raced", "FileStreamSink", sink).0
    });
    statuses.sort();
    assert_eq!(statuses, [201, 409, 409]);

    all_at_once(&apis, |&http| {
        let change = json!({format!("from.{}", http.port): "yes"});
        ask(http, "PATCH /connectors/raced/config", &change.to_string())
    });
    eventually(|| {
        let config = get(apis[0], "/connectors/raced/config");
        let mut names = apis.iter().map(|it| format!("from.{}", it.port));
        names.all(|name| config[name] == "yes")
    });
}

/// The mock cluster cannot delete a group.
#[test]
#[ignore = "needs a broker"]
fn a_sinks_offsets_are_altered_and_reset() {
    let cluster = Cluster::start(&KAFKA, "rewinders");
    let [a, b, c] = [0, 1, 2].map(|index| &cluster.workers[index]);
    cluster.sandbox.write("in.txt", counted(1..=10));
    Topic::create("rewound", 2, &[]);
    let source = "file=in.txt | topic=rewound";
    create(a.http, "rewound-in", "FileStreamSource", source);
    let sink = "file=out.txt | topics=rewound | tasks.max=3";
    create(a.http, "rewound", "FileStreamSink", sink);
    let path = "/connectors/rewound/offsets";
    eventually(|| get(a.http, path)["offsets"][0].is_object());

    let entry = |partition: i32, offset: Value| {
        let partition = json!({"kafka_topic": "rewound", "kafka_partition": partition});
        json!({"partition": partition, "offset": offset})
    };
    let at_start = |partition| entry(partition, json!({"kafka_offset": 0}));
    a.ask("PUT /connectors/rewound/stop", "");
    for entries in [vec![at_start(0), at_start(1)], vec![entry(0, Value::Null)]] {
        let body = json!({"offsets": entries});
        b.ask(&format!("PATCH {path}"), &body.to_string());
    }
    assert_eq!(get(c.http, path), json!({"offsets": [at_start(1)]}));
    c.ask(&format!("DELETE {path}"), "");
    assert_eq!(get(a.http, path), json!({"offsets": []}));
}

#[test]
#[ignore = "needs a broker"]
fn a_topic_that_would_lose_or_reorder_records_is_refused() {
    let sandbox = Sandbox::new();
    Topic::create("unfit-deleting", 1, &[]);
    Topic::create("unfit-wide", 5, &[("cleanup.policy", "compact")]);
    for (setting, reason) in [
        ("offset.storage.topic=unfit-deleting", "cleanup.policy"),
        ("config.storage.topic=unfit-wide", "exactly one"),
    ] {
        let file = member(&sandbox, &KAFKA, "unfit", "unfit", setting);
        let refusal = sandbox.run(&format!("worker {}", file.name), &[]);
        refusal.says(2, reason);
    }
}

impl Cluster {
    pub(crate) fn start(kafka: &Kafka, group: &str) -> Self {
        let sandbox = Sandbox::new();
        let files = ["a", "b", "c"].map(|name| member(&sandbox, kafka, name, group, ""));
        Self {
            workers: start_together(&sandbox, &files),
            files,
            sandbox,
        }
    }
}

/// So they race to create their topics, and to lead.
fn start_together(sandbox: &Sandbox, files: &[WorkerFile]) -> Vec<Worker> {
    all_at_once(files, |file| sandbox.start(file, &[]))
}

fn all_at_once<T: Sync, R: Send>(items: &[T], action: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let threads = Vec::from_iter(items.iter().map(|item| scope.spawn(|| action(item))));
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    })
}

/// Appends numbered lines to each source's file.
fn feed(sandbox: &Sandbox, numbers: RangeInclusive<usize>) {
    for name in SOURCES {
        let lines = numbers.clone().map(|it| format!("{name} {it:08}\n"));
        sandbox.append(&format!("{name}.txt"), String::from_iter(lines));
    }
}

fn all_has_arrived(sandbox: &Sandbox) -> bool {
    let fed = SOURCES.map(|name| sandbox.read(&format!("{name}.txt")));
    let (fed, arrived) = (fed.concat(), sandbox.read("lines.out"));
    // Comparing lengths first spares a busy machine most of the sorting.
    arrived.len() >= fed.len()
        && BTreeSet::from_iter(arrived.lines())
            .into_iter()
            .eq(fed.lines())
}

/// The first worker says so of them all, and each says so of itself.
fn is_shared_evenly(workers: &[Worker]) -> bool {
    let share = TASKS / workers.len();
    let connectors = get(workers[0].http, "/connectors?expand=status");
    let connectors = connectors
        .as_object()
        .into_iter()
        .flat_map(|it| it.values());
    let tasks = connectors.filter_map(|it| it["status"]["tasks"].as_array());
    let mut counts = BTreeMap::new();
    for task in tasks.flatten().filter(|task| task["state"] == "RUNNING") {
        *counts.entry(task["worker_id"].as_str()).or_insert(0) += 1;
    }
    Vec::from_iter(counts.into_values()) == vec![share; workers.len()]
        && workers.iter().all(|it| running_tasks(it) == share)
}

fn running_tasks(worker: &Worker) -> usize {
    count_metrics(worker, "kconv_task_state{", r#"state="running"} 1"#)
}

fn count_metrics(worker: &Worker, start: &str, end: &str) -> usize {
    let (status, metrics) = worker.call("GET /metrics", "");
    assert_eq!(status, 200, "{metrics}");
    let matches = |line: &&str| line.starts_with(start) && line.ends_with(end);
    metrics.lines().filter(matches).count()
}

//! Java's worker and ours share topics, offsets and connectors.

use std::collections::BTreeSet;

use kconv_test_servers::{JavaWorker, Jvm, Mode, eventually};
use serde_json::{Value, json};

use super::{ORDERS, consume, counted, create, get, holds, member, standalone};
use crate::binary::{Sandbox, WorkerFile, ask};
use crate::on_broker::KAFKA;

const KEYED_BY_LINE: &str = "\
    topic.creation.default.partitions=7 | topic.creation.default.replication.factor=1 | \
    transforms=hoist,key | transforms.hoist.field=line | transforms.key.fields=line | \
    transforms.hoist.type=org.apache.kafka.connect.transforms.HoistField$Value | \
    transforms.key.type=org.apache.kafka.connect.transforms.ValueToKey";

pub(super) fn start_java(
    sandbox: &Sandbox,
    mode: Mode,
    file: &WorkerFile,
    connectors: &[&str],
) -> JavaWorker {
    let files = [&[file.name.as_str()], connectors].concat();
    let worker = JavaWorker::spawn(mode, Jvm::QuickStart, sandbox.folder(), &files);
    eventually(|| file.http.serves("/health"));
    worker
}

/// The partition, the key and the value of each message, sorted.
fn placement(sandbox: &Sandbox, topic: &str) -> Vec<[String; 3]> {
    let broker = KAFKA.address();
    let arguments = format!("consume -b {broker} -e -t {topic} --from string --to string -J");
    let mut messages = Vec::from_iter(sandbox.run(&arguments, &[]).ok().iter().map(|line| {
        let message: Value = serde_json::from_str(line).unwrap();
        ["partition", "key", "value"].map(|member| message.get(member).unwrap().to_string())
    }));
    messages.sort();
    messages
}

/// Both workers run the same settings, and each one's sink reads the other's source.
#[test]
#[ignore = "needs a broker and Java's worker"]
fn standalone_workers_read_each_other_and_ours_takes_javas_offsets() {
    let sandbox = Sandbox::new();
    let topic = |name: &str| consume(&sandbox, &KAFKA, name);
    let ascii = counted(1..=100) + "a \"quoted\" \\ line\n\n";
    sandbox.write("ascii.txt", &ascii);
    let [java_connectors, our_connectors] = [("java", "ours"), ("ours", "java")].map(|names| {
        let (who, other) = names;
        sandbox.write(&format!("{who}.txt"), &ascii);
        let source = format!("file={who}.txt | topic=from-{who}");
        let sink = format!("file={who}.out | topics=from-{other}");
        let keyed = format!("file=ascii.txt | topic=keyed-{who} | {KEYED_BY_LINE}");
        [
            sandbox.connector_file(&format!("{who}-in"), "FileStreamSource", &source),
            sandbox.connector_file(&format!("{who}-out"), "FileStreamSink", &sink),
            sandbox.connector_file(&format!("{who}-keyed"), "FileStreamSource", &keyed),
        ]
    });
    let [java_in, java_out, java_keyed] = java_connectors.each_ref().map(String::as_str);
    let our_connectors @ [_, our_out, _] = our_connectors.each_ref().map(String::as_str);
    let orders = "file=orders.out | topics=orders";
    let java_orders = sandbox.connector_file("java-orders", "FileStreamSink", orders);
    std::fs::copy(ORDERS, sandbox.path("orders.jsonl.gz")).unwrap();
    let broker = KAFKA.address();
    let produce = format!("produce -b {broker} -t orders --from json --to json orders.jsonl.gz");
    sandbox.run(&produce, &[]).ok();

    let [java_file, our_file] = ["java", "ours"].map(|it| standalone(&sandbox, &KAFKA, it, ""));
    let ours = sandbox.start(&our_file, &our_connectors);
    let java_connectors = [java_in, java_out, java_keyed, &java_orders];
    let java = start_java(&sandbox, Mode::Standalone, &java_file, &java_connectors);
    eventually(|| sandbox.read("java.out") == ascii && sandbox.read("ours.out") == ascii);
    let orders = topic("orders").ok().len();
    eventually(|| sandbox.lines("orders.out").len() >= orders);
    for keyed in ["keyed-java", "keyed-ours"] {
        eventually(|| topic(keyed).stdout.lines().count() >= 102);
    }
    java.stop();
    ours.stop("TERM");

    assert_eq!(topic("from-ours").ok(), topic("from-java").ok());
    let placed = placement(&sandbox, "keyed-ours");
    assert_eq!(placed, placement(&sandbox, "keyed-java"));
    let partitions = BTreeSet::from_iter(placed.iter().map(|[partition, ..]| partition));
    assert_eq!(partitions.len(), 7, "topic.creation is obeyed");

    // Under Java's settings, ours reads Java's offset file and sends only the new line.
    sandbox.append("java.txt", "größer\n");
    let ours = sandbox.start(&java_file, &[java_in, our_out]);
    eventually(|| sandbox.read("ours.out") == sandbox.read("java.txt"));
    ours.stop("TERM");
}

#[test]
#[ignore = "needs a broker and Java's worker"]
fn a_cluster_passes_from_java_to_us_and_back() {
    let sandbox = Sandbox::new();
    let has_arrived = |topic: &str| holds(&sandbox, &KAFKA, topic, &format!("{topic}.txt"));
    let [java_file, our_file] = ["java", "ours"].map(|it| member(&sandbox, &KAFKA, it, "old", ""));
    sandbox.write("carried.txt", counted(1..=1000));
    let java = start_java(&sandbox, Mode::Distributed, &java_file, &[]);
    let source = "file=carried.txt | topic=carried";
    create(java_file.http, "carried-1", "FileStreamSource", source);
    let sink = "file=resting.out | topics=carried";
    create(java_file.http, "resting", "FileStreamSink", sink);
    // Java answers 409 while it rebalances.
    eventually(|| java_file.http.call("PUT /connectors/resting/stop", "").0 < 300);
    eventually(|| has_arrived("carried"));
    let refusal = sandbox.run(&format!("worker {}", our_file.name), &[]);
    refusal.says(2, "Java's Connect workers");
    java.stop();

    sandbox.append("carried.txt", counted(1001..=2000));
    let ours = sandbox.start(&our_file, &[]);
    eventually(|| has_arrived("carried"));
    eventually(|| get(ours.http, "/connectors/resting/status")["connector"]["state"] == "STOPPED");
    sandbox.write("added.txt", counted(1..=10));
    let source = "file=added.txt | topic=added";
    create(ours.http, "added", "FileStreamSource", source);
    eventually(|| has_arrived("added"));
    let sink = "file=gone.out | topics=added | tasks.max=2";
    create(ours.http, "gone", "FileStreamSink", sink);
    let tasks = || get(ours.http, "/connectors/gone/status")["tasks"].take();
    eventually(|| tasks().as_array().is_some_and(|tasks| tasks.len() == 2));
    ours.ask("DELETE /connectors/gone", "");
    ours.stop("TERM");

    sandbox.append("carried.txt", "more\n");
    sandbox.append("added.txt", "more\n");
    let _java = start_java(&sandbox, Mode::Distributed, &java_file, &[]);
    eventually(|| has_arrived("carried") && has_arrived("added"));
    let mut names = ask(java_file.http, "GET /connectors", "");
    names.as_array_mut().unwrap().sort_by_key(Value::to_string);
    assert_eq!(names, json!(["added", "carried-1", "resting"]));
}

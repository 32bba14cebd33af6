//! The worker's own topics, its process, and its offsets over REST.

use kconv_test_servers::{Api, Fault, eventually};
use rdkafka::Message;
use rdkafka::producer::{BaseRecord, Producer};
use serde_json::{Value, json};

use super::{KAFKA, PATIENCE, Topic, assert_same, group, numbered, servers, transaction};
use crate::binary::Sandbox;

#[test]
#[ignore = "needs a broker"]
fn a_source_waits_for_the_true_end_of_the_offset_topic() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("finished"));
    let offsets = Topic::create("open-offset", 1, &[("cleanup.policy", "compact")]);
    sandbox.write("in.txt", "old\nnew\n");
    let open = transaction(&offsets, &[(r#"["other",{}]"#, r#"{"n":1}"#)]);
    let key = r#"["source",{"filename":"in.txt"}]"#;
    offsets.send_records([BaseRecord::to(offsets.0)
        .key(key)
        .payload(r#"{"position":4}"#)]);

    let worker = sandbox.worker(&group("open"));
    worker.put(
        "source",
        "connector.class=FileStreamSource | file=in.txt | topic=finished",
    );
    eventually(|| worker.log().contains("a transaction may be open") || !topic.values().is_empty());
    open.abort_transaction(PATIENCE).unwrap();
    worker.wait_for_offset("source", "position", 8);
    assert_eq!(topic.values(), ["new"]);
}

#[test]
#[ignore = "needs a broker"]
fn sighup_is_a_clean_stop_unless_it_is_ignored() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("hangup"));
    let settings = format!("{} | offset.flush.interval.ms=600000", servers());
    for (shell, count, signal) in [("", 1, "HUP"), ("trap '' HUP", 2, "TERM")] {
        sandbox.write("in.txt", numbered(0..count, 1).join("\n") + "\n");
        let worker = sandbox.worker_after(shell, &settings);
        if signal != "HUP" {
            worker.signal("HUP");
        }
        worker.put(
            "source",
            "connector.class=FileStreamSource | file=in.txt | topic=hangup",
        );
        eventually(|| topic.values().len() >= count);
        worker.stop(signal);
        assert_same(&topic.values(), &numbered(0..count, 1));
    }
}

#[test]
#[ignore = "needs a broker"]
fn many_tasks_get_their_files_or_fail_while_rest_answers() {
    let topic = Topic::new("crowded");
    for (limits, all_run) in [("ulimit -Sn 256", true), ("ulimit -n 256", false)] {
        let sandbox = Sandbox::new();
        let worker = sandbox.worker_after(limits, &servers());
        worker.put(
            topic.0,
            "connector.class=FileStreamSink | file=out | topics=crowded | tasks.max=40",
        );
        let count = |state: &str| {
            worker
                .tasks(topic.0)
                .iter()
                .filter(|it| it["state"] == state)
                .count()
        };
        eventually(|| count("RUNNING") + count("FAILED") == 40);
        assert!(
            count("RUNNING") > 5 && (count("FAILED") == 0) == all_run,
            "{limits}"
        );
        let mut traces = worker
            .tasks(topic.0)
            .into_iter()
            .map(|task| task["trace"].to_string());
        assert!(traces.all(|trace| trace == "null" || trace.contains("limit of 256 open files")));
        worker.ask("DELETE /connectors/crowded", "");
        assert!(!worker.log().contains("Too many open files"));
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_deleted_connector_leaves_no_secret_for_compaction_to_keep() {
    let (sandbox, configs) = (Sandbox::new(), Topic("deleted-config"));
    let worker = sandbox.worker(&group("deleted"));
    let sink = format!(
        "connector.class=FileStreamSink | file=out | topics={}",
        Topic::new("deleted").0
    );
    let with_secret = || {
        let messages = configs.messages();
        let latest = messages
            .iter()
            .map(|it| (it.key().unwrap(), it.payload().unwrap_or_default()));
        let latest = std::collections::BTreeMap::from_iter(latest);
        latest
            .values()
            .filter(|value| String::from_utf8_lossy(value).contains("hunter2"))
            .count()
    };
    for tasks in [3, 2] {
        worker.put(
            "secretive",
            &format!("{sink} | password=hunter2 | tasks.max={tasks}"),
        );
        eventually(|| worker.tasks("secretive").len() == tasks);
        assert_eq!(with_secret(), 1 + tasks);
    }
    worker.ask("DELETE /connectors/secretive", "");
    assert_eq!(with_secret(), 0);
}

#[test]
#[ignore = "needs a broker"]
fn forgetting_some_offsets_never_touches_the_others() {
    let (sandbox, proxy, topic) = (
        Sandbox::new(),
        KAFKA.proxy(),
        Topic::create("forgetful", 2, &[]),
    );
    let worker = sandbox.worker(&format!(
        "bootstrap.servers={} | consumer.client.id=forgetful",
        proxy.address()
    ));
    let config = json!({"connector.class": "FileStreamSink", "file": "out", "topics": topic.0});
    worker.ask(
        "POST /connectors",
        &json!({"name": topic.0, "config": config, "initial_state": "STOPPED"}).to_string(),
    );
    let entry = |partition, offset: Option<i64>| {
        let offset = offset.map(|it| json!({"kafka_offset": it}));
        json!({"partition": {"kafka_topic": topic.0, "kafka_partition": partition}, "offset": offset})
    };
    let offsets = |entries: &[Value]| json!({"offsets": entries});
    let (patch, read) = (
        "PATCH /connectors/forgetful/offsets",
        "GET /connectors/forgetful/offsets",
    );
    let both = offsets(&[entry(0, Some(3)), entry(1, Some(4))]);
    eventually(|| worker.call(patch, &both.to_string()).0 == 200);

    let forget = offsets(&[entry(0, None)]).to_string();
    for api in [Api::OffsetCommit, Api::OffsetDelete] {
        proxy.inject(topic.0, api, &[Fault::LoseRequest; 1000]);
    }
    assert_eq!(worker.call(patch, &forget).0, 503);
    assert_eq!(worker.ask(read, ""), both);
    proxy.inject(topic.0, Api::OffsetDelete, &[]);
    worker.ask(patch, &forget);
    assert_eq!(worker.ask(read, ""), offsets(&[entry(1, Some(4))]));
}

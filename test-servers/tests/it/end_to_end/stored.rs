//! What a release has stored opens whole. Each folder in `tests/stored/` is named for a released
//! commit, and holds only what that commit's binary wrote, in `record_release`.

use std::fs;
use std::path::Path;
use std::process::Command;

use kconv_test_servers::{eventually, run};
use serde_json::Value;

use super::{consume, get, holds, member, standalone};
use crate::binary::{Sandbox, Worker};
use crate::on_broker::{KAFKA, Topic, assert_same};

pub(crate) const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored");
pub(crate) const FORMATS: [&str; 3] = ["avro", "json-schema", "protobuf"];
/// Java's defaults are the same in every release, whereas ours may come to keep more of a value.
pub(crate) const CONVERT: &str =
    "convert --output-format messages --registry file:registry --allow-loss all";
pub(crate) const STRINGS: &str = "value.converter=org.apache.kafka.connect.storage.StringConverter";
/// The worker's topics, with the default numbers of partitions.
pub(crate) const TOPICS: [(&str, i32); 3] = [("config", 1), ("offset", 25), ("status", 5)];

/// The name of each release, and a sandbox with a copy of its files.
fn releases() -> Vec<(String, Sandbox)> {
    let releases = Vec::from_iter(fs::read_dir(STORED).unwrap().map(|entry| {
        let (entry, sandbox) = (entry.unwrap(), Sandbox::new());
        copy(&entry.path().join("."), sandbox.folder());
        (entry.file_name().into_string().unwrap(), sandbox)
    }));
    assert!(!releases.is_empty());
    releases
}

pub(crate) fn copy(from: &Path, to: &Path) {
    run(Command::new("cp").arg("-R").args([from, to]));
}

pub(crate) fn start_source(sandbox: &Sandbox, release: &str) -> Worker {
    let settings = format!("file=standalone.txt | topic=standalone-{release}");
    let source = sandbox.connector_file("source", "FileStreamSource", &settings);
    let file = standalone(sandbox, &KAFKA, "standalone", STRINGS);
    sandbox.start(&file, &[&source])
}

#[test]
fn a_registry_folder_reads_its_messages_and_keeps_its_ids() {
    for (_, sandbox) in releases() {
        for format in FORMATS {
            let [written, read] = ["written", "read"].map(|it| format!("{format}.{it}.jsonl"));
            let decode = format!("{CONVERT} --from {format} --to json {written}");
            assert_same(&sandbox.run(&decode, &[]).ok(), &sandbox.lines(&read));
            // The ids in the messages stay the same only if each schema is found under its subject.
            let encode = format!("{CONVERT} --from json --to {format} {format}.input.jsonl");
            assert_same(&sandbox.run(&encode, &[]).ok(), &sandbox.lines(&written));
        }
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_source_goes_on_from_an_offset_file() {
    for (release, sandbox) in releases() {
        sandbox.append("standalone.txt", "new\n");
        let worker = start_source(&sandbox, &release);
        let sent = || consume(&sandbox, &KAFKA, &format!("standalone-{release}")).stdout;
        eventually(|| sent().ends_with("new\n"));
        worker.stop("TERM");
        assert_eq!(sent(), "new\n");
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_worker_takes_over_a_clusters_topics() {
    for (release, sandbox) in releases() {
        let broker = KAFKA.address();
        for (kind, partitions) in TOPICS {
            let topic = format!("{release}-{kind}").leak();
            Topic::create(topic, partitions, &[("cleanup.policy", "compact")]);
            let load = format!("produce -b {broker} --from bytes --to bytes {kind}-topic.jsonl");
            sandbox.run(&load, &[]).ok();
        }
        sandbox.append("distributed.txt", "new\n");
        sandbox.write("new.txt", "new\n");
        let worker = sandbox.start(&member(&sandbox, &KAFKA, "heir", &release, ""), &[]);

        let answers: Value = serde_json::from_str(&sandbox.read("answers.json")).unwrap();
        for (path, answer) in answers.as_object().unwrap() {
            assert_eq!(&worker.ask(&format!("GET {path}"), ""), answer, "{path}");
        }
        for (name, state) in [
            ("source", "RUNNING"),
            ("copy", "RUNNING"),
            ("paused", "PAUSED"),
            ("stopped", "STOPPED"),
        ] {
            let status = format!("/connectors/{name}-{release}/status");
            eventually(|| get(worker.http, &status)["connector"]["state"] == state);
        }
        for topic in ["lines", "copied"] {
            let topic = format!("{topic}-{release}");
            eventually(|| holds(&sandbox, &KAFKA, &topic, "new.txt"));
        }
        worker.stop("TERM");
    }
}

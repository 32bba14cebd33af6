//! Has a released binary store a registry folder, an offset file and a cluster's topics, for the
//! tests in `end_to_end::stored`.

use std::fs;
use std::path::PathBuf;

use kconv_test_servers::eventually;
use serde_json::{Value, json};

use crate::binary::Sandbox;
use crate::end_to_end::stored::{CONVERT, FORMATS, STORED, STRINGS, TOPICS, copy, start_source};
use crate::end_to_end::{ORDERS, counted, create, get, holds, member};
use crate::on_broker::KAFKA;

/// Adds the folder that `KCONV_RELEASE` names, with the binary that `KCONV` names.
#[test]
#[ignore = "is run once for each release"]
fn record() {
    let release = std::env::var("KCONV_RELEASE").expect("set KCONV_RELEASE");
    let sandbox = Sandbox::new();
    record_registry(&sandbox);
    record_offset_file(&sandbox, &release);
    record_topics(&sandbox, &release);
    let folder = PathBuf::from(STORED).join(&release);
    fs::create_dir_all(STORED).unwrap();
    fs::create_dir(&folder).expect("a release's files are never written twice");
    for entry in fs::read_dir(sandbox.folder()).unwrap() {
        let path = entry.unwrap().path();
        let extension = path.extension().unwrap_or_default();
        if !["properties", "gz", "out", "lock"]
            .iter()
            .any(|it| extension == *it)
        {
            copy(&path, &folder);
        }
    }
}

fn record_registry(sandbox: &Sandbox) {
    fs::copy(ORDERS, sandbox.path("orders.gz")).unwrap();
    let orders = format!("{CONVERT} --from json --to json orders.gz");
    let mut order: Value = serde_json::from_str(&sandbox.run(&orders, &[]).ok()[0]).unwrap();
    for format in FORMATS {
        // A subject with a slash, and a second version of it.
        order["topic"] = format!("shop/{format}").into();
        let schema = json!({"type": "struct", "name": "shop.Note", "fields": [
            {"field": "text", "type": "string"},
        ]});
        let value = json!({"schema": schema, "payload": {"text": "größer"}}).to_string();
        let note = json!({"topic": order["topic"], "key": order["key"], "value": value});
        let [input, written, read] =
            ["input", "written", "read"].map(|it| format!("{format}.{it}.jsonl"));
        sandbox.write(&input, format!("{order}\n{note}\n"));
        let encode = format!("{CONVERT} --from json --to {format} {input} -o {written}");
        sandbox.run(&encode, &[]).ok();
        let decode = format!("{CONVERT} --from {format} --to json {written} -o {read}");
        sandbox.run(&decode, &[]).ok();
    }
}

fn record_offset_file(sandbox: &Sandbox, release: &str) {
    sandbox.write("standalone.txt", counted(1..=10) + "größer\n");
    let (worker, topic) = (
        start_source(sandbox, release),
        format!("standalone-{release}"),
    );
    eventually(|| holds(sandbox, &KAFKA, &topic, "standalone.txt"));
    worker.stop("TERM");
}

fn record_topics(sandbox: &Sandbox, release: &str) {
    sandbox.write("distributed.txt", counted(1..=10) + "größer\n");
    let worker = sandbox.start(&member(sandbox, &KAFKA, "released", release, ""), &[]);
    let source = |topic| format!("file=distributed.txt | topic={topic}-{release}");
    let sink = format!("file=sink.out | topics=lines-{release} | tasks.max=2");
    let copy = format!(
        "topics=lines-{release} | target.topic=copied-{release} | \
         target.key.converter=StringConverter | target.{STRINGS}"
    );
    for (name, class, settings, last_request) in [
        (
            "source",
            "FileStreamSource",
            source("lines"),
            "POST /restart?includeTasks=true",
        ),
        ("copy", "TopicCopy", copy, "POST /tasks/0/restart"),
        ("paused", "FileStreamSink", sink.clone(), "PUT /pause"),
        ("stopped", "FileStreamSource", source("unread"), "PUT /stop"),
        ("deleted", "FileStreamSink", sink, "DELETE /"),
    ] {
        let path = format!("/connectors/{name}-{release}");
        create(worker.http, &format!("{name}-{release}"), class, &settings);
        eventually(|| get(worker.http, &format!("{path}/offsets"))["offsets"][0].is_object());
        let (method, action) = last_request.split_once(' ').unwrap();
        let request = format!("{method} {path}{action}");
        worker.ask(request.trim_end_matches('/'), "");
    }
    let stopped = format!("/connectors/stopped-{release}");
    eventually(|| get(worker.http, &format!("{stopped}/tasks")) == json!([]));
    let paths = [
        "/connectors?expand=info".to_owned(),
        format!("{stopped}/offsets"),
        format!("{stopped}/topics"),
    ];
    let answers = paths.map(|path| (path.clone(), worker.ask(&format!("GET {path}"), "")));
    sandbox.write("answers.json", format!("{:#}\n", Value::from_iter(answers)));
    worker.stop("TERM");

    let broker = KAFKA.address();
    for (kind, _) in TOPICS {
        let dump = format!("consume -b {broker} -e -t {release}-{kind} --from bytes --to bytes -J");
        let messages = sandbox.run(&dump, &[]).ok();
        sandbox.write(&format!("{kind}-topic.jsonl"), messages.join("\n") + "\n");
    }
}

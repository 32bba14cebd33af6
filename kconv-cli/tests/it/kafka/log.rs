//! The log of `kconv worker`, and `/admin/loggers`.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Kafka;

/// `ann:hunter2`, `ann:swordfish` and `swordfish:ann`.
const ANN: &str = "YW5uOmh1bnRlcjI=";
const WRONG_PASSWORD: &str = "YW5uOnN3b3JkZmlzaA==";
const SWAPPED: &str = "c3dvcmRmaXNoOmFubg==";

struct Worker<'a> {
    kafka: &'a Kafka,
    name: &'a str,
    process: Child,
}

#[track_caller]
fn eventually<T>(mut find: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(started.elapsed().as_secs() < 60, "it never came true");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl<'a> Worker<'a> {
    fn start(kafka: &'a Kafka, name: &'a str, more: &str, variables: &[(&str, &str)]) -> Self {
        let Kafka { mock, sandbox } = kafka;
        let settings = format!(
            "bootstrap.servers={}\nlisteners=http://127.0.0.1:0\nconsumer.group.protocol=consumer\n\
             key.converter=String\nvalue.converter=String\nrest.basic.auth.file=users\n\
             file.connectors.allowed.paths=.\n{more}",
            mock.bootstrap_servers()
        );
        sandbox.write("users", "ann=hunter2").write(name, settings);
        let mut command = sandbox.command(&format!("worker {name}"));
        command.env_remove("RUST_LOG").envs(variables.to_vec());
        let log = File::create(sandbox.path(format!("{name}.log"))).unwrap();
        let process = command.stderr(log).spawn().unwrap();
        Self {
            kafka,
            name,
            process,
        }
    }

    /// The lines that are whole.
    fn log(&self) -> String {
        let log = self.kafka.sandbox.read(&format!("{}.log", self.name));
        log[..log.rfind('\n').unwrap_or(0)].to_owned()
    }

    #[track_caller]
    fn line_with(&self, part: &str) -> String {
        eventually(|| Some(self.log().lines().find(|it| it.contains(part))?.to_owned()))
    }

    #[track_caller]
    fn event_with(&self, part: &str) -> Value {
        serde_json::from_str(&self.line_with(part)).unwrap()
    }

    fn call(&self, request: &str, body: &Value) -> (u16, Value) {
        self.call_as(ANN, request, body)
    }

    fn call_as(&self, credentials: &str, request: &str, body: &Value) -> (u16, Value) {
        self.call_with(
            &format!("Authorization: Basic {credentials}"),
            request,
            body,
        )
    }

    fn call_with(&self, headers: &str, request: &str, body: &Value) -> (u16, Value) {
        let line = self.line_with("listens on");
        let (_, address) = line.split_once("http://").unwrap();
        let address = address.split('"').next().unwrap();
        let (mut stream, body) = (TcpStream::connect(address).unwrap(), body.to_string());
        let request = format!(
            "{request} HTTP/1.1\r\nHost: {address}\r\n{headers}\r\n\
             Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        let status = head.split(' ').nth(1).unwrap().parse().unwrap();
        (status, serde_json::from_str(body).unwrap_or_default())
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn each_event_is_a_json_object_with_its_task_or_its_user_and_no_secret() {
    let kafka = Kafka::new();
    let standalone = "offset.storage.file.filename=offsets";
    let worker = Worker::start(&kafka, "w", standalone, &[("KCONV_LOG_FORMAT", "json")]);
    let sink = json!({"name": "out", "config": {
        "connector.class": "FileStreamSink", "topics": "t", "file": "out.txt",
        "consumer.override.debug": "cgrp", "db.password": "swordfish",
    }});
    assert_eq!(
        worker.call("POST /connectors?token=swordfish", &sink).0,
        201
    );
    let change = worker.event_with("POST /connectors with 201");
    assert_eq!([&change["user"], &change["connector"]], ["ann", "out"]);
    assert!(change["client"].as_str().unwrap().starts_with("127.0.0.1:"));
    worker.event_with("has started");
    worker.call(
        "PATCH /connectors/out/config",
        &json!({"db.password": null}),
    );
    assert_eq!(worker.event_with("PATCH")["settings"], "db.password");
    worker.call("DELETE /connectors/a%0Ab", &Value::Null);
    assert_eq!(worker.event_with("with 404")["connector"], "a\nb");

    let page = "Origin: https://other.example\r\nSec-Fetch-Site: cross-site";
    let (status, _) = worker.call_with(page, "DELETE /connectors/out?swordfish", &Value::Null);
    let refusal = worker.event_with("DELETE /connectors/out with 403");
    assert_eq!(
        (status, &refusal["origin"]),
        (403, &json!("https://other.example"))
    );
    assert!(
        refusal["client"]
            .as_str()
            .unwrap()
            .starts_with("127.0.0.1:")
    );

    // The second is one of librdkafka's.
    for part in ["has started", "JOIN"] {
        let event = worker.event_with(part);
        assert_eq!(
            [&event["connector"], &event["task"]],
            [&json!("out"), &json!(0)]
        );
    }

    for credentials in [WRONG_PASSWORD, WRONG_PASSWORD, SWAPPED, ANN] {
        worker.call_as(credentials, "GET /connectors", &Value::Null);
    }
    let log = worker.log();
    let events = log
        .lines()
        .map(|it| serde_json::from_str::<Value>(it).unwrap());
    let refusals = events.filter(|it| it["message"] == "the REST API has refused a password");
    let users = Value::from_iter(refusals.map(|it| it["user"].clone()));
    assert_eq!(users, json!(["ann", "ann", null]));
    for absent in ["hunter2", "swordfish", "GET /connectors"] {
        assert!(!log.contains(absent), "{absent} in {log}");
    }
}

#[test]
fn levels_come_from_rust_log_and_change_over_rest() {
    let kafka = Kafka::new();
    let variables = [("RUST_LOG", "warn,kconv_worker::rest=info,x=loud")];
    let worker = Worker::start(&kafka, "w", "offset.storage.file.filename=o", &variables);
    worker.line_with("warning: `x=loud` in RUST_LOG has no effect");
    let (_, loggers) = worker.call("GET /admin/loggers", &Value::Null);
    assert_eq!(
        loggers["root"],
        json!({"level": "WARN", "last_modified": null})
    );
    assert_eq!(loggers["kconv_worker::rest"]["level"], "INFO");

    let source =
        json!({"connector.class": "FileStreamSource", "topic": "t", "file": "a\nerror: b"});
    worker.call("PUT /connectors/in/config", &source);
    worker.line_with(r#"[connector="in" task=0] warning: waiting for"#);
    assert!(!worker.log().contains("has started"));

    let set = |path: &str, level| {
        worker.call(
            &format!("PUT /admin/loggers/{path}"),
            &json!({"level": level}),
        )
    };
    assert_eq!(set("kconv_worker", "info"), (200, json!(["kconv_worker"])));
    worker.call("POST /connectors/in/tasks/0/restart", &Value::Null);
    worker.line_with(r#"[connector="in" task=0] note: task 0 of `in` has started"#);
    let (_, logger) = worker.call("GET /admin/loggers/kconv_worker", &Value::Null);
    assert!(logger["level"] == "INFO" && logger["last_modified"].is_i64());
    let log = worker.log();
    assert!(log.lines().all(|it| it.starts_with("20")), "{log}");

    assert_eq!(worker.call("GET /admin/loggers/other", &Value::Null).0, 404);
    assert_eq!(worker.call("PUT /admin/loggers/root", &json!({})).0, 400);
    assert_eq!(set("root", "LOUD").0, 404);
    assert_eq!(set("root?scope=world", "INFO").0, 400);
    assert_eq!(set("root?scope=cluster", "INFO").0, 204);
}

#[test]
fn a_level_for_the_cluster_reaches_the_workers_that_run() {
    let kafka = Kafka::new();
    let mut group = "group.id=g\ncheck.crcs=false\nfetch.max.wait.ms=10\n".to_owned();
    for topic in ["config", "offset", "status"] {
        kafka.mock.create_topic(topic, 1, 1).unwrap();
        group += &format!("{topic}.storage.topic={topic}\n");
    }
    let [one, two] = ["one", "two"].map(|name| Worker::start(&kafka, name, &group, &[]));
    two.line_with("has joined its group");
    let (route, debug) = ("/admin/loggers/kconv_kafka", json!({"level": "DEBUG"}));
    assert_eq!(
        one.call(&format!("PUT {route}?scope=cluster"), &debug).0,
        204
    );
    let read = || two.call(&format!("GET {route}"), &Value::Null).1;
    eventually(|| (read()["level"] == "DEBUG").then_some(()));
}

#[test]
fn a_failure_to_start_is_an_event_too() {
    let kafka = Kafka::new();
    let mut worker = Worker::start(&kafka, "w", "", &[("KCONV_LOG_FORMAT", "JSON")]);
    assert_eq!(worker.process.wait().unwrap().code(), Some(2));
    assert_eq!(worker.event_with("offset.storage")["level"], "ERROR");
}

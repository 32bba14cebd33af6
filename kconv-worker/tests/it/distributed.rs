//! Distributed mode. Kills, races and Java's own worker are in `test-servers`.

use kconv::{ErrorKind, Message, Params};
use kconv_test_servers::free_port;
use kconv_worker::Worker;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use serde_json::{Value, json};

use crate::http::{Api, probing, serve};
use crate::rest::a_connectors_life;
use crate::support::{Cluster, Events, block_on, eventually, text};
use crate::{cases, mutated};

/// The mock's transaction markers have no checksum, and it holds a fetch even if records come.
pub(crate) const GROUP: &str = "group.id=g | config.storage.topic=configs | offset.storage.topic=offsets | \
                     status.storage.topic=statuses | session.timeout.ms=20000 | heartbeat.interval.ms=300 | \
                     check.crcs=false | fetch.max.wait.ms=10";

/// Each line is a key, a tab, and a value or nothing. These must open in every later release.
const FIXTURES: [(&str, &str); 3] = [
    ("configs", include_str!("../fixtures/config-topic-v1.tsv")),
    ("offsets", include_str!("../fixtures/offset-topic-v1.tsv")),
    ("statuses", include_str!("../fixtures/status-topic-v1.tsv")),
];

pub(crate) fn cluster() -> Cluster {
    Cluster::new(&["configs", "offsets", "statuses", "t"])
}

fn record<'a>(topic: &'a str, key: &'a [u8], value: &'a [u8]) -> Message<'a> {
    let message = Message::new(topic).with_key(key);
    if value.is_empty() {
        message
    } else {
        message.with_value(value)
    }
}

fn fixture_records() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    FIXTURES.into_iter().flat_map(|(topic, lines)| {
        let pairs = lines
            .lines()
            .map(|line| line.split_once('\t').unwrap_or((line, "")));
        pairs.map(move |(key, value)| (topic, key, value))
    })
}

/// The latest value of a key; null for none.
pub(crate) fn latest(cluster: &Cluster, topic: &str, is_key: impl Fn(&str) -> bool) -> Value {
    let messages = cluster.messages(topic, 1);
    let found = messages
        .iter()
        .rfind(|message| is_key(&text(message.key.as_deref())));
    serde_json::from_str(&text(found.and_then(|message| message.value.as_deref()))).unwrap()
}

pub(crate) fn running_on(api: &Api) -> usize {
    let metrics = api.call("GET /metrics", "", 200).text;
    metrics
        .lines()
        .filter(|it| it.contains("task=") && it.ends_with("\"running\"} 1"))
        .count()
}

fn refusal(settings: &Params, connectors: &[Params]) -> String {
    let running = Worker::new().run_until(settings, connectors, std::future::pending());
    let error = block_on(running).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config, "{error}");
    error.to_string()
}

#[test]
fn a_connector_is_created_steered_and_deleted() {
    let (cluster, events) = (cluster(), Events::default());
    let (running, api) = serve(&cluster, &probing(&events), GROUP);
    a_connectors_life(&api, &events);
    let sink = json!({
        "connector.class": "TopicCopy", "topics": "t", "target.topic": "u", "consumer.override.group.id": "g",
    });
    api.call("PUT /connectors/s/config", &sink.to_string(), 400)
        .says("the workers' own");
    for topics in [
        json!({"topics": "t, configs"}),
        json!({"topics.regex": "conf.*"}),
    ] {
        let mut copy = json!({"connector.class": "TopicCopy", "target.topic": "u"});
        copy.as_object_mut()
            .unwrap()
            .extend(topics.as_object().unwrap().clone());
        api.call("PUT /connectors/s/config", &copy.to_string(), 400)
            .says("config.storage.topic");
    }
    eventually(|| latest(&cluster, "statuses", |key| key == "status-task-p-0").is_null());
    assert!(latest(&cluster, "configs", |key| key == "task-p-0").is_null());
    running.stop();
}

#[test]
fn the_fixtures_open() {
    let (cluster, events) = (cluster(), Events::default());
    cluster.send(fixture_records().map(|(to, key, it)| record(to, key.as_bytes(), it.as_bytes())));
    let (running, api) = serve(
        &cluster,
        &probing(&events),
        &format!("{GROUP} | file.connectors.allowed.paths=."),
    );
    let names = [
        "compacted",
        "jdbc",
        "my-probe-2",
        "old-pause",
        "resting",
        "src",
    ];
    assert_eq!(api.get("/connectors"), json!(names));
    for (name, states) in names.into_iter().zip([
        "RUNNING RUNNING",
        "FAILED",
        "RUNNING RUNNING RUNNING",
        "PAUSED PAUSED",
        "STOPPED",
        "RUNNING RUNNING",
    ]) {
        api.wait_for_states(name, states);
    }
    let mut started = events.of("start ");
    started.sort();
    let expected = [
        "compacted/0 at 0",
        "my-probe-2/0 at 7",
        "my-probe-2/1 at 0",
        "old-pause/0 at 0",
        "src/0 at 0",
    ];
    assert_eq!(started, expected, "no order to restart is obeyed on replay");
    let java = json!({"partition": {"filename": "in.txt"}, "offset": {"position": 17}});
    assert_eq!(api.get("/connectors/src/offsets")["offsets"][0], java);
    assert_eq!(
        api.get("/connectors/src/topics")["src"]["topics"][0],
        "lines"
    );
    assert_eq!(api.get("/connectors/jdbc")["type"], "unknown");
    // Java would not find the offset under our own spelling of the key.
    let as_found = r#"["my-probe-2",{"task":0,"of":"p"}]"#;
    eventually(|| latest(&cluster, "offsets", |key| key == as_found) == json!({"n": 8}));
    running.stop();
}

#[test]
fn the_records_are_javas() {
    let (cluster, events) = (cluster(), Events::default());
    let (running, api) = serve(&cluster, &probing(&events), GROUP);
    api.call(
        "PUT /connectors/p/config",
        r#"{"connector.class":"Probe"}"#,
        201,
    );
    api.wait_for_states("p", "RUNNING RUNNING");
    let of = |topic, key: &str| latest(&cluster, topic, |own| own == key);
    let mut properties = json!({"properties": {"connector.class": "Probe", "name": "p"}});
    assert_eq!(of("configs", "connector-p"), properties);
    properties["properties"]["task.class"] = json!("test.ProbeTask");
    assert_eq!(of("configs", "task-p-0"), properties);
    assert_eq!(of("configs", "commit-p"), json!({"tasks": 1}));
    let (worker_id, version) = (
        api.url.trim_start_matches("http://"),
        env!("CARGO_PKG_VERSION"),
    );
    let status = of("statuses", "status-task-p-0");
    let generation = status["generation"].as_i64().unwrap();
    let expected = json!({
        "state": "RUNNING", "trace": null, "worker_id": worker_id, "generation": generation, "version": version,
    });
    assert_eq!(status, expected);
    eventually(|| {
        of("statuses", "status-topic-t:connector-p")["topic"]["discoverTimestamp"].is_i64()
    });

    api.call("POST /connectors/p/restart?includeTasks=true", "", 202);
    assert_eq!(
        of("configs", "restart-connector-p"),
        json!({"include-tasks": true, "only-failed": false})
    );
    events.wait_for("start ", 2);
    api.call("PUT /connectors/p/stop", "", 204);
    assert_eq!(
        of("configs", "target-state-p"),
        json!({"state": "PAUSED", "state.v2": "STOPPED"})
    );
    eventually(|| of("configs", "commit-p") == json!({"tasks": 0}));
    assert!(of("offsets", r#"["p",{"of":"p","task":0}]"#)["n"].is_i64());
    running.stop();
    assert!(latest(&cluster, "statuses", |key| key.starts_with("kconv-worker-")).is_null());
}

#[test]
fn tasks_move_when_a_worker_joins_or_leaves_and_never_run_twice() {
    let (cluster, events) = (cluster(), Events::default());
    let group = format!("{GROUP} | session.timeout.ms=4000");
    let (first, one) = serve(&cluster, &probing(&events), &group);
    one.call(
        "PUT /connectors/p/config",
        r#"{"connector.class":"Probe","tasks.max":4}"#,
        201,
    );
    eventually(|| running_on(&one) == 4);
    let (second, other) = serve(&cluster, &probing(&events), &group);
    eventually(|| (running_on(&one), running_on(&other)) == (2, 2));
    first.stop();
    eventually(|| running_on(&other) == 4);
    other.wait_for_states("p", "RUNNING RUNNING RUNNING RUNNING RUNNING");
    second.stop();
    for task in 0..4 {
        let own = events
            .of("st")
            .into_iter()
            .filter(|it| it.contains(&format!(" p/{task}")));
        let expected = (0..).flat_map(|n| [format!("art p/{task} at {n}"), format!("op p/{task}")]);
        own.zip(expected)
            .for_each(|(event, expected)| assert_eq!(event, expected));
    }
}

#[test]
fn a_worker_that_is_cut_off_stops_its_tasks_and_comes_back() {
    let (cluster, events) = (cluster(), Events::default());
    let quick =
        format!("{GROUP} | session.timeout.ms=3500 | task.shutdown.graceful.timeout.ms=500");
    let (running, api) = serve(&cluster, &probing(&events), &quick);
    api.call(
        "PUT /connectors/p/config",
        r#"{"connector.class":"Probe"}"#,
        201,
    );
    eventually(|| running_on(&api) == 1);
    cluster.mock.broker_down(1).unwrap();
    eventually(|| running_on(&api) == 0);
    assert_eq!(api.try_call("GET /health", "").unwrap().status, 503);
    cluster.mock.broker_up(1).unwrap();
    eventually(|| running_on(&api) == 1);
    running.stop();
}

#[test]
fn javas_group_is_refused_before_anything_is_written() {
    let cluster = cluster();
    let error = RDKafkaRespErr::RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL;
    cluster
        .mock
        .request_errors(RDKafkaApiKey::JoinGroup, &[error; 10]);
    assert!(refusal(&cluster.worker(GROUP), &[]).contains("stop all of Java's workers"));
    assert!(cluster.messages("statuses", 0).is_empty());
}

#[test]
fn settings_and_topics_that_cannot_work_are_refused() {
    let cluster = cluster();
    cluster.mock.create_topic("two", 2, 1).unwrap();
    cluster.mock.create_topic("newer", 1, 1).unwrap();
    cluster.send([record("newer", b"kconv-assignment", br#"{"version":2}"#)]);
    for (more, part) in [
        (
            "status.storage.topic=",
            "`status.storage.topic`: it must be set",
        ),
        ("status.storage.topic=offsets", "must differ"),
        ("heartbeat.interval.ms=20000", "less than"),
        ("config.storage.topic=two", "exactly one"),
        ("config.storage.topic=newer", "version 2"),
    ] {
        let error = refusal(&cluster.worker(&format!("{GROUP} | {more}")), &[]);
        assert!(error.contains(part), "{more}: {error}");
    }
    Worker::new()
        .check(&cluster.worker(&format!("{GROUP} | heartbeat.interval.ms=19999")))
        .unwrap();
    assert!(refusal(&cluster.worker(GROUP), &[Params::new()]).contains("REST API"));
}

#[test]
fn damaged_records_are_skipped() {
    let (cluster, mut random) = (cluster(), fastrand::Rng::with_seed(14));
    // Another version in one of our own records is meant to end the worker.
    let valid: Vec<_> = fixture_records()
        .filter(|(_, key, _)| !key.starts_with("kconv-"))
        .collect();
    for _ in 0..cases(1000).div_ceil(1000) {
        let damaged = (0..1000).map(|_| {
            let (topic, key, value) = valid[random.usize(..valid.len())];
            let line = mutated(format!("{key}\t{value}").as_bytes(), &mut random);
            let (key, value) = line.split_at(key.len().min(line.len()));
            record(topic, key, value.trim_ascii()).into_owned()
        });
        cluster.send(damaged);
    }
    cluster.send([record(
        "configs",
        b"connector-last",
        br#"{"properties":{"a":"b","c":null}}"#,
    )]);
    // It never joins, and so starts none of them.
    let busy = RDKafkaRespErr::RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS;
    cluster
        .mock
        .request_errors(RDKafkaApiKey::JoinGroup, &[busy; 1000]);
    let api = Api::at(format!("http://127.0.0.1:{}", free_port()));
    let running = cluster.start(
        &Worker::new(),
        &format!("{GROUP} | listeners={}", api.url),
        &[],
    );
    eventually(|| api.try_call("GET /health", "").is_ok());
    assert_eq!(api.get("/connectors/last/config"), json!({"a": "b"}));
    api.get("/connectors?expand=status&expand=info");
    running.stop();
}

#[test]
fn no_connector_may_write_to_the_workers_topics() {
    let cluster = cluster();
    let (running, api) = serve(&cluster, &probing(&Events::default()), GROUP);
    for (class, name, topic) in [
        ("Probe", "topic", "configs"),
        ("Probe", "errors.deadletterqueue.topic.name", "statuses"),
        ("TopicCopy", "target.topic", "offsets"),
    ] {
        let settings = json!({"connector.class": class, "topics": "t", name: topic});
        let answer = api.call("PUT /connectors/x/config", &settings.to_string(), 400);
        answer.says(name);
        answer.says("the workers keep their own state in this topic");
    }
    running.stop();
}

#[test]
fn no_transform_routes_a_source_into_the_workers_topics() {
    let cluster = cluster();
    let (running, api) = serve(&cluster, &probing(&Events::default()), GROUP);
    let settings = json!({
        "connector.class": "Probe",
        "transforms": "t",
        "transforms.t.type": "RegexRouter",
        "transforms.t.regex": ".*",
        "transforms.t.replacement": "configs",
    });
    api.call("PUT /connectors/x/config", &settings.to_string(), 201);
    api.wait_for_states("x", "RUNNING FAILED");
    let status = api.call("GET /connectors/x/status", "", 200);
    status.says("the workers keep their own state in `configs`");
    running.stop();
}

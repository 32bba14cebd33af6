//! What `/metrics`, a status and `stats` say of tasks that are busy, idle or stuck.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use kconv::{Data, Message, Record, Result, async_trait};
use kconv_worker::{
    ConnectorPlugin, Position, SinkBatch, SinkConnector, SinkTask, SourceConnector, SourceRecord,
    SourceTask, TaskContext, Worker,
};
use serde_json::{Value, json};

use crate::distributed::{self, GROUP, latest, running_on};
use crate::http::{Api, serve};
use crate::support::{Cluster, eventually};

/// The string `a` in Avro, under the schema with the id 1.
const AVRO: &[u8] = b"\0\0\0\0\x01\x02a";
const AGE: Duration = Duration::from_secs(3600);

/// Answers 503 until it is up.
struct Registry {
    url: String,
    is_up: Arc<AtomicBool>,
}

/// A sink that takes all and keeps nothing.
struct Discard;

/// A source of one record, which is `AGE` old.
struct Late(Option<SourceRecord>);

impl Registry {
    fn down() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let is_up = Arc::new(AtomicBool::new(false));
        let answers = Arc::clone(&is_up);
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                let mut head = BufReader::new(&stream).lines().map_while(|it| it.ok());
                let asks_for_id = head.next().is_some_and(|it| it.contains("/schemas/ids/"));
                head.find(String::is_empty);
                let (status, body) = match answers.load(Ordering::Relaxed) {
                    true if asks_for_id => ("200 OK", r#"{"schema":"\"string\""}"#),
                    true => ("404 Not Found", r#"{"error_code":40401,"message":""}"#),
                    false => ("503 Service Unavailable", ""),
                };
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{body}"
                );
            }
        });
        Self { url, is_up }
    }

    /// The settings of a sink that waits for it for ever, and fetches nothing meanwhile.
    fn sink(&self) -> Value {
        json!({
            "connector.class": "Discard", "topics": "in", "value.converter": "Avro",
            "value.converter.schema.registry.url": self.url, "value.converter.max.retries": 0,
            "errors.retry.timeout": -1, "errors.retry.delay.max.ms": 300,
            "consumer.override.max.poll.records": 10, "consumer.override.queued.min.messages": 1,
        })
    }
}

fn worker() -> Worker {
    Worker::new()
        .with_connector(ConnectorPlugin::sink("test.Discard", &[], |_| Ok(Discard)))
        .with_connector(ConnectorPlugin::source("test.Late", &[], |_| {
            Ok(Late(None))
        }))
}

fn send_avro(cluster: &Cluster, partition: i32, count: usize) {
    let mut message = Message::new("in").with_value(AVRO);
    message.partition = Some(partition);
    cluster.send(vec![message; count]);
}

fn create(api: &Api, name: &str, settings: &Value) {
    let request = format!("PUT /connectors/{name}/config");
    api.call(&request, &settings.to_string(), 201);
}

fn metric(api: &Api, series: &str) -> Option<f64> {
    let text = api.call("GET /metrics", "", 200).text;
    let value = text.lines().find_map(|line| line.strip_prefix(series))?;
    Some(value.trim().parse().unwrap())
}

/// Of task 0 of the connector `c`. `labels` start with a comma.
fn of_task(api: &Api, name: &str, labels: &str) -> Option<f64> {
    let series = format!(r#"kconv_task_{name}{{connector="c",task="0"{labels}}}"#);
    metric(api, &series)
}

fn lags(api: &Api) -> [Option<f64>; 2] {
    [0, 1].map(|it| {
        of_task(
            api,
            "lag_records",
            &format!(r#",topic="in",partition="{it}""#),
        )
    })
}

fn first_task(api: &Api, route: &str) -> Value {
    api.get(&format!("/connectors/c/{route}"))["tasks"][0].clone()
}

#[test]
fn a_sink_behind_a_dead_registry_shows_its_lag_and_its_retries() {
    let (cluster, registry) = (Cluster::new(&[]), Registry::down());
    cluster.mock.create_topic("in", 2, 1).unwrap();
    send_avro(&cluster, 0, 1000);
    send_avro(&cluster, 1, 60);
    let (running, api) = serve(&cluster, &worker(), "");
    create(&api, "c", &registry.sink());
    eventually(|| of_task(&api, "retrying", "") == Some(1.0));
    eventually(|| lags(&api) == [Some(1000.0), Some(60.0)]);

    // The task does not poll, and its client's queue is full.
    send_avro(&cluster, 1, 25);
    eventually(|| lags(&api) == [Some(1000.0), Some(85.0)]);
    eventually(|| of_task(&api, "retrying_seconds", "") > Some(1.0));
    let status = first_task(&api, "status");
    assert_eq!(status["state"], "RUNNING");
    let partitions = json!([
        {"topic": "in", "partition": 0, "records": 1000},
        {"topic": "in", "partition": 1, "records": 85},
    ]);
    assert_eq!(
        status["lag"],
        json!({"records": 1085, "partitions": partitions})
    );
    let retrying = &status["retrying"];
    assert!(retrying["duration_ms"].as_u64() > Some(1000), "{status}");
    assert!(retrying["retries"].as_u64() > Some(0), "{status}");
    assert!(
        retrying["reason"].as_str().unwrap().contains("503"),
        "{status}"
    );
    let unavailable = r#"kconv_registry_requests_total{outcome="unavailable"}"#;
    assert!(metric(&api, unavailable) > Some(0.0));

    registry.is_up.store(true, Ordering::Relaxed);
    eventually(|| lags(&api) == [Some(0.0); 2]);
    eventually(|| of_task(&api, "commit_seconds_count", "") > Some(0.0));
    assert_eq!(of_task(&api, "retrying_seconds", ""), Some(0.0));
    assert_eq!(of_task(&api, "bytes_total", ""), Some(1085.0 * 7.0));
    assert!(of_task(&api, "batch_seconds_sum", "") > Some(1.0));
    let (status, stats) = (first_task(&api, "status"), first_task(&api, "stats"));
    assert_eq!((status.get("lag"), status.get("retrying")), (None, None));
    assert_eq!(stats["records_written"], 1085);
    assert!(stats["last_record"].as_u64() > retrying["since"].as_u64());
    assert!(stats["last_commit"].as_u64() > retrying["since"].as_u64());

    // A paused consumer fetches nothing either.
    api.call("PUT /connectors/c/pause", "", 202);
    eventually(|| {
        send_avro(&cluster, 0, 1);
        lags(&api)[0] > Some(1.0)
    });
    running.stop();
}

#[test]
fn a_sink_whose_tasks_have_all_failed_shows_its_lag_once() {
    let (cluster, registry) = (distributed::cluster(), Registry::down());
    cluster.mock.create_topic("in", 2, 1).unwrap();
    let mut tombstone = Message::new("in");
    tombstone.partition = Some(0);
    cluster.send(vec![tombstone; 7]);
    let (running, api) = serve(&cluster, &worker(), GROUP);
    let mut sink = registry.sink();
    (sink["errors.retry.timeout"], sink["tasks.max"]) = (json!(0), json!(2));
    create(&api, "c", &sink);
    eventually(|| cluster.committed("c", "in") == Some(7));

    send_avro(&cluster, 0, 1000);
    send_avro(&cluster, 1, 85);
    let tasks = |route| api.get(&format!("/connectors/c/{route}"))["tasks"].take();
    eventually(|| [0, 1].map(|it| tasks("status")[it]["state"] == "FAILED") == [true; 2]);
    eventually(|| lags(&api) == [Some(1000.0), Some(85.0)]);
    let stats = tasks("stats");
    assert_eq!(stats[0]["lag"]["records"], 1085);
    assert_eq!(stats[1]["lag"], Value::Null);
    running.stop();
}

#[test]
fn a_source_and_a_sink_are_retrying_for_as_long_as_kafka_is_down() {
    let cluster = Cluster::new(&["t"]);
    let allowed = format!(
        "file.connectors.allowed.paths={}",
        cluster.path("").display()
    );
    let (running, api) = serve(&cluster, &worker(), &allowed);
    let (path, task) = (cluster.path("in.txt"), |name, route| {
        api.get(&format!("/connectors/{name}/{route}"))["tasks"][0].take()
    });
    let mut file = std::fs::File::create(&path).unwrap();
    let source = json!({"connector.class": "FileStreamSource", "file": path, "topic": "t"});
    create(&api, "source", &source);
    create(
        &api,
        "c",
        &json!({"connector.class": "Discard", "topics": "t"}),
    );
    writeln!(file, "first").unwrap();
    eventually(|| cluster.committed("c", "t") == Some(1));

    cluster.mock.broker_down(1).unwrap();
    writeln!(file, "second").unwrap();
    for (name, part) in [("c", "no broker"), ("source", "does not acknowledge")] {
        eventually(|| task(name, "status")["retrying"].is_object());
        let status = task(name, "status");
        let reason = status["retrying"]["reason"].as_str().unwrap();
        assert!(reason.contains(part), "{status}");
        assert_eq!(status["state"], "RUNNING");
    }
    assert_eq!(of_task(&api, "retrying", ""), Some(1.0));

    cluster.mock.broker_up(1).unwrap();
    eventually(|| task("c", "stats")["records_written"] == 2);
    for name in ["c", "source"] {
        eventually(|| task(name, "status").get("retrying").is_none());
    }
    running.stop();
}

#[test]
fn bad_records_are_counted_by_reason_without_their_contents() {
    let cluster = Cluster::new(&["in", "dead"]);
    let envelope = |payload| format!(r#"{{"schema":{{"type":"int32"}},"payload":{payload}}}"#);
    let values = [r#""hunter2""#, "7", r#""swordfish""#].map(envelope);
    cluster.send_values("in", &[&values[0], &values[1], &values[2], "{"]);
    let (running, api) = serve(&cluster, &worker(), "");
    let sink = json!({
        "connector.class": "Discard", "topics": "in", "value.converter": "Json",
        "errors.tolerance": "all", "errors.deadletterqueue.topic.name": "dead",
    });
    create(&api, "c", &sink);
    eventually(|| first_task(&api, "stats")["dead_letters"] == 3);

    let all = api.get("/connectors?expand=stats");
    let reasons = all["c"]["stats"]["tasks"][0]["bad_records"]
        .as_array()
        .unwrap();
    let mut counts = Vec::from_iter(reasons.iter().map(|it| it["count"].as_u64().unwrap()));
    counts.sort_unstable();
    assert_eq!(counts, [1, 2], "{all}");
    assert!(!all.to_string().contains("hunter2"), "{all}");
    let stage = r#",stage="VALUE_CONVERTER""#;
    assert_eq!(of_task(&api, "bad_records_total", stage), Some(3.0));
    api.call("GET /connectors/other/stats", "", 404);
    running.stop();
}

#[test]
fn a_source_shows_its_delay_and_all_that_the_alerts_and_the_manual_name_is_served() {
    let cluster = Cluster::new(&["in", "out"]);
    cluster.send_values("in", &["{"]);
    let (running, api) = serve(&cluster, &worker(), "");
    create(&api, "c", &json!({"connector.class": "Late"}));
    let sink = json!({
        "connector.class": "Discard", "topics": "in", "value.converter": "Json", "errors.tolerance": "all",
    });
    create(&api, "sink", &sink);
    eventually(|| of_task(&api, "commit_seconds_count", "") == Some(1.0));
    let delay = of_task(&api, "source_delay_seconds", "").unwrap();
    assert!((AGE..AGE * 2).contains(&Duration::from_secs_f64(delay)));
    assert_eq!(of_task(&api, "bytes_total", ""), Some(4.0));
    assert_eq!(of_task(&api, "batch_seconds_count", ""), Some(1.0));
    eventually(|| {
        let stats = &api.get("/connectors/sink/stats")["tasks"][0];
        stats["records_skipped"] == 1 && stats["lag"]["records"] == 0
    });

    let text = api.call("GET /metrics", "", 200).text;
    let served = Vec::from_iter(text.lines().filter_map(|it| it.split(['{', ' ']).next()));
    for file in ["deploy/alerts.yml", "docs/reference/monitoring.md"] {
        let path = format!("{}/../{file}", env!("CARGO_MANIFEST_DIR"));
        let contents = std::fs::read_to_string(path).unwrap();
        let words = contents.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let kinds = [
            "kconv_task_",
            "kconv_connector_",
            "kconv_worker_",
            "kconv_registry_",
        ];
        let names =
            Vec::from_iter(words.filter(|it| kinds.iter().any(|kind| it.starts_with(kind))));
        assert!(names.len() > 10, "{file}");
        for name in names {
            let is_histogram = served.contains(&&*format!("{name}_bucket"));
            assert!(is_histogram || served.contains(&name), "{file}: {name}");
        }
    }
    if cfg!(target_os = "linux") {
        assert!(metric(&api, "process_resident_memory_bytes") > Some(1e6));
    }
    running.stop();
}

#[test]
fn each_worker_shows_the_tasks_of_the_others() {
    let (cluster, registry) = (distributed::cluster(), Registry::down());
    cluster.mock.create_topic("in", 1, 1).unwrap();
    send_avro(&cluster, 0, 30);
    let workers = [(); 2].map(|()| serve(&cluster, &worker(), GROUP));
    let apis = workers.each_ref().map(|(_, api)| api);
    create(apis[0], "c", &registry.sink());
    eventually(|| apis.map(running_on).contains(&1));
    let other = *apis.iter().find(|api| running_on(api) == 0).unwrap();

    eventually(|| first_task(other, "status")["retrying"].is_object());
    eventually(|| first_task(other, "stats")["lag"]["records"] == 30);
    registry.is_up.store(true, Ordering::Relaxed);
    eventually(|| first_task(other, "stats")["records_written"] == 30);
    // Nothing of this is urgent, so it comes only because it is asked for.
    send_avro(&cluster, 0, 5);
    eventually(|| first_task(other, "stats")["records_written"] == 35);
    assert_eq!(first_task(other, "status").get("retrying"), None);

    other.call("DELETE /connectors/c", "", 204);
    eventually(|| latest(&cluster, "statuses", |key| key == "kconv-stats-c-0").is_null());
    workers.into_iter().for_each(|(running, _)| running.stop());
}

#[async_trait]
impl SinkConnector for Discard {
    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SinkTask>> {
        Ok(Box::new(Self))
    }
}

#[async_trait]
impl SinkTask for Discard {
    async fn put(&mut self, _: &SinkBatch) -> Result<()> {
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

#[async_trait]
impl SourceConnector for Late {
    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let happened = (SystemTime::now() - AGE)
            .duration_since(UNIX_EPOCH)
            .unwrap();
        let mut record = Record::new("out").with_value(Data::schemaless("late"));
        record.timestamp = happened.as_millis().try_into().ok();
        let position = Position::new().with_integer("n", 1);
        let record = SourceRecord::new(record).at(&position, position.clone());
        Ok(Box::new(Self(Some(record))))
    }
}

#[async_trait]
impl SourceTask for Late {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        Ok(Vec::from_iter(self.0.take()))
    }
}

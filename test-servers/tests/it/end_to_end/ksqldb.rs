//! The requests that ksqlDB sends for its statements about connectors, in its order. The worker, the
//! connector and the table are those of the Compose example.

use std::process::Command;

use kconv_test_servers::{Http, Jvm, Postgres, eventually, free_port, run};
use serde_json::{Value, json};

use super::get;
use crate::binary::{Sandbox, Worker, binary};
use crate::on_broker::KAFKA;

const ENVIRONMENT: &str = include_str!("../../../../examples/compose/worker.env");
const CONNECTOR: &str = include_str!("../../../../examples/compose/shop.json");
const TABLE: &str = include_str!("../../../../examples/compose/shop.sql");
const PARSER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/java/ParseReplies.java");

const VALIDATE: &str =
    "PUT /connector-plugins/io.debezium.connector.postgresql.PostgresConnector/config/validate";
const REGISTRY: &str = "file:registry";

fn start_worker(sandbox: &Sandbox) -> Worker {
    let http = Http { port: free_port() };
    let environment = ENVIRONMENT
        .replace("kafka:19092", &KAFKA.address())
        .replace("http://registry:8081", REGISTRY);
    let lines = environment.lines().filter(|line| !line.starts_with('#'));
    let mut command = Command::new(binary());
    command.envs(lines.filter_map(|line| line.split_once('=')));
    command.env("CONNECT_REST_PORT", http.port.to_string());
    // With the default session of 10 s, a busy machine could pass for an outage.
    command.env("CONNECT_SESSION_TIMEOUT_MS", "30000");
    Worker::once_ready(sandbox.spawn(command.arg("worker")), http)
}

/// ksqlDB takes each status but the one that it expects for an error.
#[track_caller]
fn expect(worker: &Worker, status: u16, request: &str, body: &str) -> Value {
    let (found, text) = worker.call(request, body);
    assert_eq!(found, status, "{request}: {text}");
    serde_json::from_str(&text).unwrap_or_default()
}

/// The settings for which ksqlDB would refuse the statement.
fn at_fault(validation: &Value) -> Vec<&Value> {
    let values = validation["configs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["value"]);
    let faulty = values.filter(|it| it["errors"] != json!([]));
    faulty.map(|it| &it["name"]).collect()
}

/// Each reply as it is after Kafka's class of that name has read it.
fn parsed_by_java<const N: usize>(sandbox: &Sandbox, replies: [(&str, &Value); N]) -> [Value; N] {
    let mut java = Jvm::QuickStart.program(PARSER, sandbox.folder(), &[]);
    for (class, reply) in replies {
        sandbox.write(&format!("{class}.json"), reply.to_string());
        java.arg(class);
    }
    let lines = run(java.current_dir(sandbox.folder()));
    let parsed = Vec::from_iter(lines.lines().map(|it| serde_json::from_str(it).unwrap()));
    parsed.try_into().unwrap()
}

#[test]
#[ignore = "needs a broker and PostgreSQL"]
fn a_source_connector_is_created_described_and_dropped() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start(""));
    postgres.query(TABLE);
    let worker = start_worker(&sandbox);
    let mut config = serde_json::from_str::<Value>(CONNECTOR).unwrap()["config"].take();
    config["name"] = json!("SHOP");
    config["database.hostname"] = json!("127.0.0.1");
    config["database.port"] = json!("none");
    config["topic.prefix"] = json!("ksql");

    // CREATE SOURCE CONNECTOR IF NOT EXISTS shop WITH (…), first with a mistake.
    let refusal = expect(&worker, 200, VALIDATE, &config.to_string());
    assert_eq!(at_fault(&refusal), ["database.port"]);
    config["database.port"] = json!(postgres.port().to_string());
    assert_eq!(expect(&worker, 200, "GET /connectors", ""), json!([]));
    let validation = expect(&worker, 200, VALIDATE, &config.to_string());
    assert_eq!(validation["error_count"], 0);
    let creation = json!({"name": "SHOP", "config": config}).to_string();
    let created = expect(&worker, 201, "POST /connectors", &creation);
    assert_eq!(created["type"], "source");
    expect(&worker, 409, "POST /connectors", &creation);

    // DESCRIBE CONNECTOR shop
    let topics = json!({"SHOP": {"topics": ["ksql.public.orders"]}});
    eventually(|| get(worker.http, "/connectors/SHOP/topics") == topics);
    worker.wait_for("SHOP", "RUNNING");
    let status = expect(&worker, 200, "GET /connectors/SHOP/status", "");
    let info = expect(&worker, 200, "GET /connectors/SHOP", "");
    let consume = format!(
        "consume -b {} -e -t ksql.public.orders --from avro --registry {REGISTRY}",
        KAFKA.address()
    );
    eventually(|| sandbox.run(&consume, &[]).stdout.contains("kettle"));

    // DROP CONNECTOR shop, and again with IF EXISTS.
    expect(&worker, 204, "DELETE /connectors/SHOP", "");
    expect(&worker, 404, "DELETE /connectors/SHOP", "");
    worker.stop("TERM");

    let replies = [
        ("ConfigInfos", &refusal),
        ("ConnectorStateInfo", &status),
        ("ConnectorInfo", &info),
    ];
    let [javas_refusal, status, javas_info] = parsed_by_java(&sandbox, replies);
    assert_eq!(javas_refusal, refusal);
    assert_eq!(status["tasks"][0]["state"], "RUNNING");
    assert_eq!(javas_info, info);
    assert_eq!(info["config"]["connector.class"], config["connector.class"]);
}

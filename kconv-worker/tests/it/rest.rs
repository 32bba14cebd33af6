//! The REST API's routes.

use kconv_worker::Worker;
use serde_json::{Value, json};

use crate::http::{Api, probing, serve, states};
use crate::support::{Cluster, Events, block_on, eventually};

/// Also run by a distributed worker.
pub(crate) fn a_connectors_life(api: &Api, events: &Events) {
    let creation = r#"{"name":"p","config":{"connector.class":"Probe","tasks.max":1}}"#;
    let created = api.call("POST /connectors/", creation, 201);
    assert_eq!(created.headers["location"], "/connectors/p");
    let config = json!({"connector.class": "Probe", "tasks.max": "1", "name": "p"});
    assert_eq!(
        created.json(),
        json!({"name": "p", "config": config, "tasks": [], "type": "source"})
    );
    api.call("POST /connectors", creation, 409);
    api.wait_for_states("p", "RUNNING RUNNING");
    assert_eq!(api.get("/connectors"), json!(["p"]));
    let expanded = api.get("/connectors?expand=status&expand=info");
    assert_eq!(
        expanded["p"]["info"]["tasks"],
        json!([{"connector": "p", "task": 0}])
    );
    assert_eq!(
        expanded["p"]["status"]["tasks"][0],
        api.get("/connectors/p/tasks/0/status")
    );
    assert_eq!(
        api.get("/connectors/p/tasks")[0]["config"]["task.class"],
        "test.ProbeTask"
    );
    eventually(|| api.get("/connectors/p/topics") == json!({"p": {"topics": ["t"]}}));

    api.call("PUT /connectors/p/config", &config.to_string(), 200);
    api.call("PUT /connectors/p/pause", "", 202);
    api.wait_for_states("p", "PAUSED PAUSED");
    assert_eq!(
        events.of("start "),
        ["p/0 at 0"],
        "the same settings and a pause keep the task"
    );
    api.call("DELETE /connectors/p/offsets", "", 400)
        .says("stop the connector first");
    api.call("PUT /connectors/p/stop", "", 204);
    api.wait_for_states("p", "STOPPED");
    let at = |n| json!({"offsets": [{"partition": {"of": "p", "task": 0}, "offset": {"n": n}}]});
    assert_eq!(api.get("/connectors/p/offsets"), at(1));
    api.call("DELETE /connectors/p/offsets", "", 200);
    assert_eq!(api.get("/connectors/p/offsets"), json!({"offsets": []}));
    api.call("PATCH /connectors/p/offsets", &at(40).to_string(), 200);
    api.call("PUT /connectors/p/topics/reset", "", 202);
    assert_eq!(
        api.get("/connectors/p/topics"),
        json!({"p": {"topics": []}})
    );
    api.call("PUT /connectors/p/resume", "", 202);
    api.wait_for_states("p", "RUNNING RUNNING");
    assert_eq!(events.of("start "), ["p/0 at 0", "p/0 at 40"]);
    api.call("POST /connectors/p/tasks/0/restart", "", 204);
    events.wait_for("start ", 3);

    api.call(
        "PATCH /connectors/p/config",
        r#"{"fail":true,"tasks.max":null}"#,
        200,
    );
    assert_eq!(api.get("/connectors/p/config").get("tasks.max"), None);
    api.wait_for_states("p", "RUNNING FAILED");
    assert_eq!(
        api.get("/connectors/p/tasks/0/status")["trace"],
        "it was told to fail"
    );
    let restarting = api.call(
        "POST /connectors/p/restart?includeTasks=true&onlyFailed=true",
        "",
        202,
    );
    assert_eq!(states(&restarting.json()), "RUNNING RESTARTING");
    events.wait_for("start ", 5);

    api.call("DELETE /connectors/p", "", 204);
    api.call("GET /connectors/p/status", "", 404);
    assert_eq!(events.of("start ").len(), 5);
}

#[test]
fn a_connector_is_created_steered_and_deleted() {
    let (cluster, events) = (Cluster::new(&["t"]), Events::default());
    let (running, api) = serve(&cluster, &probing(&events), "");
    assert_eq!(api.get("/health")["status"], "healthy");
    assert!(api.get("/")["kafka_cluster_id"].is_string());
    // kcctl parses what stands before the first two dots as numbers.
    let version = concat!("4.3.0-kconv-", env!("CARGO_PKG_VERSION"));
    assert_eq!(api.get("/")["version"], version);
    a_connectors_life(&api, &events);
    running.stop();
    assert!(api.try_call("GET /", "").is_err());
}

#[test]
fn a_worker_can_be_a_task_of_its_callers_runtime() {
    let cluster = Cluster::new(&[]);
    let settings = cluster.worker("");
    let running = async move { Worker::new().run_until(&settings, &[], async {}).await };
    block_on(async { tokio::spawn(running).await })
        .unwrap()
        .unwrap();
}

#[test]
fn a_bad_request_says_what_is_wrong() {
    let cluster = Cluster::new(&["t"]);
    let (running, api) = serve(&cluster, &probing(&Events::default()), "");
    let stopped = r#"{"name":"p","config":{"connector.class":"Probe"},"initial_state":"STOPPED"}"#;
    api.call("POST /connectors", &format!("\u{feff}{stopped}"), 201);
    for (request, body, status, part) in [
        ("POST /connectors", r#"{"name":"#, 400, "not JSON"),
        ("POST /connectors", r#"{"name":"q"}"#, 400, "expected {"),
        (
            "POST /connectors",
            r#"{"name":" ","config":{"connector.class":"Probe"}}"#,
            400,
            "be set",
        ),
        (
            "POST /connectors",
            &stopped.replace("STOPPED", "ASLEEP"),
            400,
            "initial_state",
        ),
        (
            "PUT /connectors/q/config",
            r#"{"connector.class":"Prob"}"#,
            400,
            "mean `Probe`",
        ),
        (
            "PUT /connectors/q/config",
            r#"{"topics":["a"]}"#,
            400,
            "commas",
        ),
        ("PUT /connectors/q/config", stopped, 400, "under `config`"),
        (
            "PUT /connectors/q/config",
            r#"{"name":"p"}"#,
            400,
            "its `name` is `p`",
        ),
        (
            "PUT /connectors/q%20/config",
            r#"{"connector.class":"Probe"}"#,
            400,
            "spaces",
        ),
        ("PATCH /connectors/q/config", "{}", 404, "no connector `q`"),
        (
            "PATCH /connectors/p/config",
            r#"{"tasks.max":0}"#,
            400,
            "tasks.max",
        ),
        (
            "PATCH /connectors/p/offsets",
            r#"{"offsets":[{"partition":{}}]}"#,
            400,
            "expected {",
        ),
        (
            "POST /connectors/p/restart?includeTasks=yes",
            "",
            400,
            "includeTasks",
        ),
        ("POST /connectors/p/tasks/x/restart", "", 404, "no task `x`"),
        ("GET /connectors/%FF", "", 400, "UTF-8"),
        ("GET /connectors/p/pause", "", 405, "no GET"),
        ("GET /nowhere", "", 404, "no such path"),
    ] {
        api.call(request, body, status).says(part);
    }
    api.with("content-type", "text/plain")
        .call("POST /connectors", "{}", 415);
    assert_eq!(api.get("/connectors"), json!(["p"]));
    running.stop();
}

#[test]
fn an_odd_name_stays_text_in_paths_and_metrics() {
    let cluster = Cluster::new(&["t"]);
    let (running, api) = serve(&cluster, &probing(&Events::default()), "");
    let creation = json!({"name": r#"a/b "ü"?\"#, "config": {"connector.class": "Probe"}});
    let created = api.call("POST /connectors", &creation.to_string(), 201);
    assert_eq!(
        api.get(created.headers["location"].to_str().unwrap())["name"],
        creation["name"]
    );
    let metrics = || api.call("GET /metrics", "", 200);
    let labels = r#"connector="a/b \"ü\"?\\",task="0""#;
    eventually(|| {
        metrics()
            .text
            .contains(&format!("kconv_task_commits_total{{{labels}}} 1\n"))
    });
    metrics().says("# TYPE kconv_task_commits_total counter\n");
    metrics().says("# TYPE kconv_worker_ready gauge\nkconv_worker_ready{version=");
    metrics().says(&format!("kconv_task_records_written_total{{{labels}}} 1\n"));
    metrics().says(&format!(
        "kconv_task_state{{{labels},state=\"running\"}} 1\n"
    ));
    metrics().says(&format!(
        "kconv_task_state{{{labels},state=\"failed\"}} 0\n"
    ));
    running.stop();
}

#[test]
fn plugins_are_listed_and_their_settings_validated() {
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &probing(&Events::default()), "");
    let has = |list: Value, member: &str, value: &str| {
        list.as_array()
            .unwrap()
            .iter()
            .any(|item| item[member] == value)
    };
    assert!(has(
        api.get("/connector-plugins"),
        "class",
        "test.ProbeConnector"
    ));
    assert!(!has(
        api.get("/connector-plugins"),
        "type",
        "transformation"
    ));
    assert!(has(
        api.get("/connector-plugins?connectorsOnly=false"),
        "type",
        "transformation"
    ));
    assert!(has(
        api.get("/connector-plugins/Probe/config"),
        "type",
        "PASSWORD"
    ));
    assert!(has(
        api.get("/connector-plugins/JsonConverter/config"),
        "name",
        "schemas.enable"
    ));
    api.call("GET /connector-plugins/Other/config", "", 404);

    let validate = "PUT /connector-plugins/Probe/config/validate";
    assert_eq!(
        api.call(validate, r#"{"name":"p"}"#, 200).json()["error_count"],
        0
    );
    let faulty =
        r#"{"name":"p","fail":"x","key.converter":"Json","key.converter.schemas.enable":1}"#;
    let verdict = api.call(validate, faulty, 200).json();
    let values = verdict["configs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|config| &config["value"]);
    let at_fault: Vec<_> = values
        .filter(|it| it["errors"] != json!([]))
        .map(|it| &it["name"])
        .collect();
    assert_eq!(at_fault, ["fail", "key.converter.schemas.enable"]);
    assert_eq!(verdict["error_count"], 2);
    api.call(validate, r#"{"connector.class":"FileStreamSink"}"#, 400);
    running.stop();
}

#[test]
fn a_sinks_offsets_are_those_of_its_group() {
    let cluster = Cluster::new(&["t", "u"]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    let config = json!({"connector.class": "TopicCopy", "topics": "t", "target.topic": "u"});
    let creation = json!({"name": "c", "config": config, "initial_state": "STOPPED"});
    api.call("POST /connectors", &creation.to_string(), 201);
    let at = |partition: i32, offset: i64| {
        let partition = json!({"kafka_topic": "t", "kafka_partition": partition});
        json!({"offsets": [{"partition": partition, "offset": {"kafka_offset": offset}}]})
    };
    cluster.send_values("t", &["a", "b", "c"]);
    api.call("PATCH /connectors/c/offsets", &at(1, 2).to_string(), 400)
        .says("no partition 1");
    api.call("PATCH /connectors/c/offsets", &at(0, -2).to_string(), 400)
        .says("kafka_offset");
    api.call("PATCH /connectors/c/offsets", &at(0, 2).to_string(), 200);
    assert_eq!(api.get("/connectors/c/offsets"), at(0, 2));
    api.call("PUT /connectors/c/resume", "", 202);
    assert_eq!(cluster.values("u", 1), ["c"]);
    running.stop();
}

//! Debezium's own PostgreSQL connector and ours follow one database, and take turns on one slot.

use std::collections::BTreeMap;
use std::time::Duration;

use kconv_test_servers::{Artifact, Http, JavaWorker, Jvm, Mode, Postgres, eventually, run};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::Headers;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::{Value, json};

use super::{create, get, member, standalone};
use crate::binary::{Sandbox, WorkerFile};
use crate::on_broker::KAFKA;

pub(super) const DEBEZIUM: Artifact<'_> =
    ["io.debezium", "debezium-connector-postgres", "3.6.3.Final"];
const CLASS: &str = "io.debezium.connector.postgresql.PostgresConnector";
const JSON_VALUES: &str = "value.converter=org.apache.kafka.connect.json.JsonConverter";
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Both connectors have these. Truncates are the one default that is set, since Debezium skips them.
const ALL_CHANGES: &str = "topic.prefix=twin | skipped.operations=none | provide.transaction.metadata=true | \
    table.exclude.list=public.chunks,public.signals,public.turns,public.customers | column.exclude.list=public.people.hidden | \
    column.truncate.to.3.chars=public.people.note,public.people.photo | column.mask.with.4.chars=public.people.card | \
    column.mask.hash.SHA-256.with.salt.pepper=public.people.email | \
    column.mask.hash.v2.MD5.with.salt.pepper=public.people.phone";
const SIGNALLED: &str = "topic.prefix=signalled | table.include.list=public.chunks | snapshot.mode=no_data | \
    signal.data.collection=public.signals | incremental.snapshot.chunk.size=2 | heartbeat.interval.ms=1000";

/// Each topic's messages, with the members `key`, `value` and `headers`.
type Topics = BTreeMap<String, Vec<Value>>;

#[test]
#[ignore = "needs a broker, PostgreSQL and Debezium"]
fn debezium_and_ours_write_the_same_and_take_turns_on_one_slot() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start(""));
    let script = |name: &str, sql: &str| {
        sandbox.write(name, sql);
        run(postgres.psql().arg("--file").arg(sandbox.path(name)));
    };
    script("tables.sql", include_str!("beside_debezium/tables.sql"));
    let [java_file, our_file] =
        ["java", "ours"].map(|it| member(&sandbox, &KAFKA, it, "turns", JSON_VALUES));
    let java = start_java(&sandbox, &java_file);
    let twin = sandbox.start(&standalone(&sandbox, &KAFKA, "twin", ""), &[]);
    for (who, http) in [("java", java_file.http), ("ours", twin.http)] {
        for (name, settings) in [("all", ALL_CHANGES), ("signalled", SIGNALLED)] {
            let routed = format!(
                "{settings} | transforms=route | transforms.route.type=org.apache.kafka.connect.transforms.RegexRouter | \
                 transforms.route.regex=(.*) | transforms.route.replacement={who}.$1"
            );
            add_connector(http, &postgres, &format!("{who}_{name}"), &routed);
        }
    }
    add_connector(
        java_file.http,
        &postgres,
        "turns",
        "topic.prefix=turns | table.include.list=public.turns",
    );
    eventually(|| {
        postgres.query("SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'") == "5"
    });

    script("changes.sql", include_str!("beside_debezium/changes.sql"));
    assert_same("twin.", |topics| {
        let count = |topic: &str, part| {
            topics.get(topic).map_or(0, |it| {
                it.iter().filter(|it| it.to_string().contains(part)).count()
            })
        };
        count("twin.transaction", "\"public.last\"") == 1
            && count("twin.public.last", "\"c\"") == 1
            && count("twin.message", "outbox") == 2
    });
    postgres.query(r#"INSERT INTO signals VALUES ('1', 'execute-snapshot', '{"data-collections": ["public.chunks"]}')"#);
    assert_same("signalled.public.chunks", |topics| {
        topics.values().any(|it| it.len() == 5)
    });
    let [theirs, ours] = ["java", "ours"].map(first_heartbeat);
    assert_eq!(ours, theirs);
    run_founding_example(twin.http, &postgres);
    twin.stop("TERM");
    for name in ["java_all", "java_signalled"] {
        eventually(|| {
            matches!(
                java_file
                    .http
                    .call(&format!("DELETE /connectors/{name}"), "")
                    .0,
                204 | 404
            )
        });
    }

    let add_and_await = |id| {
        postgres.query(&format!("INSERT INTO turns VALUES ({id})"));
        eventually(|| turns().last() == Some(&format!("c{id}")));
    };
    add_and_await(2);
    add_and_await(3);
    java.stop();
    postgres.query("INSERT INTO turns VALUES (4)");
    let ours = sandbox.start(&our_file, &[]);
    add_and_await(5);
    ours.stop("TERM");
    postgres.query("INSERT INTO turns VALUES (6)");
    let _java = start_java(&sandbox, &java_file);
    add_and_await(7);
    // Debezium's offset does not say that its last transaction is whole, so that one comes again.
    assert_eq!(turns().join(" "), "r1 c2 c3 c3 c4 c5 c6 c7");
}

fn start_java(sandbox: &Sandbox, file: &WorkerFile) -> JavaWorker {
    let worker = JavaWorker::spawn_with(
        &[DEBEZIUM],
        Mode::Distributed,
        Jvm::QuickStart,
        sandbox.folder(),
        &[&file.name],
    );
    eventually(|| file.http.serves("/health"));
    worker
}

/// Its slot has its name.
fn add_connector(http: Http, postgres: &Postgres, name: &str, more: &str) {
    let settings = format!(
        "database.hostname=127.0.0.1 | database.port={} | database.user=postgres | database.dbname=postgres | \
         plugin.name=pgoutput | slot.name={name} | {more}",
        postgres.port()
    );
    create(http, name, CLASS, &settings);
}

/// Only the server's address differs from the example as it is posted.
fn run_founding_example(http: Http, postgres: &Postgres) {
    let example = json!({"name": "debezium", "config": {"connector.class": CLASS,
        "database.hostname": "127.0.0.1", "database.port": postgres.port().to_string(), "database.user": "postgres",
        "database.password": "password", "database.dbname": "postgres", "database.server.name": "postgres",
        "table.whitelist": "public.customers", "topic.prefix": "postgres", "transforms": "unwrap",
        "transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState", "transforms.unwrap.drop.tombstones": "false",
        "transforms.unwrap.delete.handling.mode": "rewrite", "plugin.name": "pgoutput", "tasks.max": "1"}});
    let (status, body) = http.call("POST /connectors", &example.to_string());
    assert_eq!(status, 201, "{body}");
    eventually(|| get(http, "/connectors/debezium/status")["tasks"][0]["state"] == "RUNNING");
    postgres.query("DELETE FROM customers");
    let rows = || {
        Vec::from_iter(
            read("", "postgres.")
                .into_values()
                .flatten()
                .map(|it| it["value"]["payload"].clone()),
        )
    };
    eventually(|| rows().len() >= 3);
    let expected = json!([{"id": 1, "name": "Ann", "__deleted": "false"}, {"id": 1, "name": null, "__deleted": "true"}, null]);
    assert_eq!(Value::from(rows()), expected);
}

/// Compares the topics whose names have this start, once `is_complete` holds for both connectors.
fn assert_same(start: &str, is_complete: impl Fn(&Topics) -> bool) {
    let [theirs, ours] = ["java.", "ours."].map(|who| {
        eventually(|| is_complete(&read(who, start)));
        read(who, start)
    });
    assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(theirs.keys()));
    let mut differences = Vec::new();
    for (topic, messages) in theirs {
        let [theirs, ours] = [messages, ours[&topic].clone()]
            .map(|it| Value::from_iter(it.into_iter().map(without_clocks)));
        compare(&topic, &theirs, &ours, &mut differences);
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn compare(path: &str, theirs: &Value, ours: &Value, differences: &mut Vec<String>) {
    match (theirs, ours) {
        (Value::Object(theirs), Value::Object(ours)) if theirs.keys().eq(ours.keys()) => {
            for (name, theirs) in theirs {
                compare(&format!("{path}.{name}"), theirs, &ours[name], differences);
            }
        }
        (Value::Array(theirs), Value::Array(ours)) if theirs.len() == ours.len() => {
            for (index, (theirs, ours)) in theirs.iter().zip(ours).enumerate() {
                compare(&format!("{path}[{index}]"), theirs, ours, differences);
            }
        }
        _ if theirs != ours => differences.push(format!("{path}: Debezium {theirs}, ours {ours}")),
        _ => {}
    }
}

/// Also without what depends on when a slot was made, and on Java's hash order and addresses.
fn without_clocks(mut message: Value) -> Value {
    let blank = |object: &mut Value, names: &[&str]| {
        for name in names {
            if let Some(value) = object.get_mut(name).filter(|it| !it.is_null()) {
                *value = "any".into();
            }
        }
    };
    for header in message["headers"].as_array_mut().unwrap() {
        blank(header, &["__debezium.context.runId"]);
    }
    let Some(payload) = message.pointer_mut("/value/payload") else {
        return message;
    };
    if payload.get("status").is_none() {
        blank(payload, &["ts_ms", "ts_us", "ts_ns"]);
    }
    if payload["op"] == "r" {
        blank(
            &mut payload["source"],
            &["ts_ms", "ts_us", "ts_ns", "lsn", "txId", "sequence"],
        );
    }
    if let Some(Value::Array(collections)) = payload.get_mut("data_collections") {
        for collection in &mut *collections {
            if !collection["data_collection"]
                .as_str()
                .unwrap()
                .starts_with("public.")
            {
                blank(collection, &["data_collection"]);
            }
        }
        collections.sort_by_key(Value::to_string);
    }
    message
}

fn first_heartbeat(who: &str) -> Value {
    let beats = || {
        read(&format!("{who}."), "__debezium-heartbeat.signalled")
            .into_values()
            .flatten()
    };
    eventually(|| beats().next().is_some());
    without_clocks(beats().next().unwrap())
}

/// The `op` and the id of each event of the table `turns`.
fn turns() -> Vec<String> {
    let brief = |message: Value| {
        let event = &message["value"]["payload"];
        format!("{}{}", event["op"].as_str().unwrap(), event["after"]["id"])
    };
    read("", "turns.public.")
        .into_values()
        .flatten()
        .map(brief)
        .collect()
}

/// The topics whose names begin with `who` and then `start`, by their names without `who`.
fn read(who: &str, start: &str) -> Topics {
    let mut config = ClientConfig::new();
    config
        .set("bootstrap.servers", KAFKA.address())
        .set("group.id", "unused");
    let consumer: BaseConsumer = config.set("enable.auto.commit", "false").create().unwrap();
    let (mut topics, mut partitions, mut count) = (Topics::new(), TopicPartitionList::new(), 0);
    for topic in consumer.fetch_metadata(None, TIME_LIMIT).unwrap().topics() {
        // A topic that has just been created has no leader yet.
        if topic.name().starts_with(&format!("{who}{start}"))
            && let Ok((_, end)) = consumer.fetch_watermarks(topic.name(), 0, TIME_LIMIT)
        {
            partitions
                .add_partition_offset(topic.name(), 0, Offset::Offset(0))
                .unwrap();
            count += end;
        }
    }
    consumer.assign(&partitions).unwrap();
    for message in consumer.iter().flatten().take(count as usize) {
        let json = |bytes: Option<&[u8]>| {
            bytes.map_or(Value::Null, |it| serde_json::from_slice(it).unwrap())
        };
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        let headers = Value::from_iter(
            headers.map(|it| json!({it.key: it.value.map(String::from_utf8_lossy)})),
        );
        let messages = topics
            .entry(message.topic()[who.len()..].to_owned())
            .or_default();
        messages.push(json!({"key": json(message.key()), "value": json(message.payload()), "headers": headers}));
    }
    topics
}

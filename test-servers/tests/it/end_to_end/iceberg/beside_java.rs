//! Java's sink and ours write the same topics, and then ours takes over from Java's.

use std::collections::BTreeMap;
use std::fs;

use kconv_kafka::GroupOffsets;
use kconv_test_servers::{JavaWorker, Jvm, eventually};
use serde_json::{Value, json};

use super::{
    DEBEZIUM, Reader, SINK, Warehouse, eventually_while_running, group, numbers, on_runtime,
    produce, produce_bytes, start, summary,
};
use crate::binary::Sandbox;
use crate::end_to_end::{ORDERS, standalone};
use crate::on_broker::{KAFKA, Topic};

const PLAIN: &str = "value.converter=org.apache.kafka.connect.json.JsonConverter | \
    value.converter.schemas.enable=false | iceberg.tables.evolve-schema-enabled=true";
const PARTITIONED: &str = "iceberg.tables.default-partition-by=\
    day(timestamp),bucket(id,2),truncate(string,2),month(date),inner.flag";
/// Each table's name, its number of rows, and its own settings.
const TABLES: [(&str, usize, &str); 3] = [
    ("types", 12, PARTITIONED),
    ("orders", 1000, DEBEZIUM),
    ("plain", 20, PLAIN),
];

#[test]
#[ignore = "needs a broker, Java's sink and Python"]
fn both_write_the_same_tables_and_ours_takes_over() {
    let sandbox = Sandbox::new();
    let warehouse = Warehouse(&sandbox);
    fill_topics(&sandbox);
    let connectors = |who: &str| {
        TABLES.map(|(table, _, own)| {
            let settings = format!(
                "{} | topics=iceberg-{table} | iceberg.tables={who}.{table} | {own} | \
                 iceberg.control.commit.timeout-ms=20000",
                warehouse.settings()
            );
            sandbox.connector_file(&format!("iceberg-{who}-{table}"), SINK, &settings)
        })
    };
    let is_full = |who: &str| {
        (TABLES.iter()).all(|it| warehouse.record_count(&format!("{who}.{}", it.0)) >= it.1)
    };
    let [java_file, our_file] = ["java", "ours"].map(|it| standalone(&sandbox, &KAFKA, it, ""));
    let of_java = connectors("java");
    let files = [&java_file.name].into_iter().chain(&of_java);
    let files = Vec::from_iter(files.map(String::as_str));
    let java = JavaWorker::spawn_with_iceberg(Jvm::QuickStart, sandbox.folder(), &files);
    let ours = start(&sandbox, &our_file, &connectors("ours"), &[]);
    eventually_while_running(&ours, || is_full("ours"));
    ours.stop("TERM");
    eventually(|| is_full("java") && has_coordinator_finished(&warehouse));
    java.stop();

    let tables = TABLES
        .iter()
        .flat_map(|it| ["java", "ours"].map(|who| format!("{who}.{}", it.0)));
    let mut files = Vec::from_iter(tables.map(|it| warehouse.metadata_file(&it)));
    take_over(&sandbox, &of_java[2]);
    files.push(warehouse.metadata_file("java.plain"));

    for reader in [Reader::Java, Reader::DuckDb, Reader::PyIceberg] {
        let tables = reader.read(&files, &[]);
        for (pair, (name, count, _)) in tables.chunks(2).zip(TABLES) {
            let rows = [0, 1].map(|it| pair[it]["rows"].as_array().unwrap());
            assert_eq!(rows.map(Vec::len), [count; 2], "{name} in {reader:?}");
            for member in ["columns", "partitions"] {
                assert_eq!(pair[0][member], pair[1][member], "{name} in {reader:?}");
            }
            for (java, ours) in rows[0].iter().zip(rows[1]) {
                assert_eq!(java, ours, "{name} in {reader:?}");
            }
        }
        assert_eq!(
            numbers(&tables[6], "id"),
            Vec::from_iter(0..30),
            "{reader:?}"
        );
    }
}

/// Runs our worker on the file of Java's connector for `java.plain`.
fn take_over(sandbox: &Sandbox, connector: &str) {
    let (warehouse, name) = (Warehouse(sandbox), "iceberg-java-plain");
    let file = standalone(
        sandbox,
        &KAFKA,
        "successor",
        "consumer.session.timeout.ms=6000",
    );
    let worker = || start(sandbox, &file, &[connector.to_owned()], &[]);
    produce("iceberg-plain", 1, (20..25).map(plain));

    // As if Java had been killed between its tasks' answers and its commit.
    let (coordinator, done) = (coordinator(), on_runtime(coordinator().read()).unwrap());
    set_offsets(&coordinator, done.keys().map(|it| (it.clone(), 0)));
    let trace = worker().wait_for(name, "FAILED");
    assert!(trace.contains("has not committed"), "{trace}");
    set_offsets(&coordinator, done.clone());
    let successor = worker();
    eventually_while_running(&successor, || warehouse.record_count("java.plain") >= 25);
    successor.stop("TERM");

    produce("iceberg-plain", 1, (25..30).map(plain));
    // As if they had expired. The control topic still shows that Java has finished.
    let none = BTreeMap::from_iter(done.into_keys().map(|it| (it, None)));
    eventually(|| on_runtime(coordinator.alter(none.clone())).is_ok());
    assert!(on_runtime(coordinator.read()).unwrap().is_empty());

    let successor = worker();
    eventually_while_running(&successor, || warehouse.record_count("java.plain") >= 30);
    successor.stop("TERM");
}

#[test]
#[ignore = "needs a broker"]
fn tabulars_offsets_are_taken_over_and_marks_past_the_end_refused() {
    let (sandbox, topic) = (Sandbox::new(), "iceberg-tabular");
    let warehouse = Warehouse(&sandbox);
    Topic::create(topic, 1, &[]);
    produce(topic, 1, (0..10).map(plain));
    set_offsets(
        &group("cg-control-iceberg-tabular"),
        [((topic.to_owned(), 0), 4)],
    );
    let file = standalone(&sandbox, &KAFKA, "worker", "");
    let worker = |name: &str| {
        let settings = format!(
            "{} | {PLAIN} | topics={topic} | iceberg.tables=db.t | iceberg.connect.group-id=g",
            warehouse.settings()
        );
        let class = "io.tabular.iceberg.connect.IcebergSinkConnector";
        start(
            &sandbox,
            &file,
            &[sandbox.connector_file(name, class, &settings)],
            &[],
        )
    };
    let first = worker("iceberg-tabular");
    let marks = || warehouse.metadata("db.t")["properties"]["kconv.offsets.g"].take();
    eventually_while_running(&first, || {
        marks().as_str().is_some_and(|it| it.contains(":10}"))
    });
    first.stop("TERM");
    assert_eq!(warehouse.record_count("db.t"), 6);

    // As if the topic had been longer, and was made anew.
    let metadata = warehouse.metadata_file("db.t");
    let longer = fs::read_to_string(&metadata)
        .unwrap()
        .replace(":10}}}", ":50}}}");
    fs::write(metadata, longer).unwrap();
    let trace = worker("iceberg-anew").wait_for("iceberg-anew", "FAILED");
    assert!(
        trace.contains("up to offset 50, but that partition ends at 10"),
        "{trace}"
    );
}

#[test]
#[ignore = "needs a broker"]
fn the_files_of_javas_first_round_are_not_passed_over() {
    let (sandbox, name, control) = (Sandbox::new(), "iceberg-first", "control-first");
    let event = |event_type: u8| {
        let head = [&b"\xc2\x01\0\x02{}"[..], &[0; 16], &[event_type << 1, 2]];
        [&head.concat(), &b"\x2aconnect-iceberg-first"[..], &[1; 16]].concat()
    };
    for topic in [name, control] {
        Topic::create(topic, 1, &[]);
    }
    // A task has listed its files and committed its offsets, and the coordinator nothing.
    produce(name, 1, (0..10).map(plain));
    produce_bytes(control, 1, [event(1)]);
    set_offsets(&group("connect-iceberg-first"), [((name.to_owned(), 0), 4)]);

    let warehouse = Warehouse(&sandbox);
    let settings = format!(
        "{} | {PLAIN} | topics={name} | iceberg.tables=db.t | iceberg.control.topic={control}",
        warehouse.settings()
    );
    let connector = [sandbox.connector_file(name, SINK, &settings)];
    let file = standalone(&sandbox, &KAFKA, "worker", "");
    let trace = start(&sandbox, &file, &connector, &[]).wait_for(name, "FAILED");
    assert!(trace.contains("has not committed"), "{trace}");

    produce_bytes(control, 1, [event(4)]);
    let worker = start(&sandbox, &file, &connector, &[]);
    eventually_while_running(&worker, || warehouse.record_count("db.t") == 6);
}

fn coordinator() -> GroupOffsets {
    group("connect-iceberg-java-plain-coord")
}

/// It waits for members that were killed to leave the group.
fn set_offsets(group: &GroupOffsets, offsets: impl IntoIterator<Item = ((String, i32), i64)>) {
    let offsets = BTreeMap::from_iter(offsets.into_iter().map(|(it, offset)| (it, Some(offset))));
    eventually(|| on_runtime(group.alter(offsets.clone())).is_ok());
}

/// Whether Java has noted, in Kafka too, that it has committed the table `java.plain`.
fn has_coordinator_finished(warehouse: &Warehouse<'_>) -> bool {
    let summary = summary(&warehouse.metadata("java.plain"));
    let in_table = &summary["kafka.connect.offsets.control-iceberg.connect-iceberg-java-plain"];
    let in_table: Value = serde_json::from_str(in_table.as_str().unwrap()).unwrap();
    let in_kafka = on_runtime(coordinator().read()).unwrap_or_default();
    in_kafka.into_values().next() >= in_table["0"].as_i64()
}

fn fill_topics(sandbox: &Sandbox) {
    for topic in [
        "iceberg-types",
        "iceberg-orders",
        "iceberg-plain",
        "control-iceberg",
    ] {
        Topic::create(topic, 1, &[]);
    }
    produce("iceberg-types", 1, (0..12).map(of_every_type));
    produce("iceberg-plain", 1, (0..20).map(plain));
    fs::copy(ORDERS, sandbox.path("orders.jsonl.gz")).unwrap();
    let arguments = format!(
        "produce -b {} -t iceberg-orders --from bytes --to bytes orders.jsonl.gz",
        KAFKA.address()
    );
    sandbox.run(&arguments, &[]).ok();
}

/// A value without a schema. Later ones have more members.
fn plain(id: i64) -> Value {
    let mut value = json!({"id": id, "price": 0.5 + id as f64, "tags": ["a"], "none": null});
    if id >= 10 {
        value["later"] = json!({"flag": id % 2 == 0});
    }
    value
}

fn of_every_type(id: i64) -> Value {
    let field = |name: &str, kind: &str| json!({"field": name, "type": kind, "optional": true});
    let logical = |name: &str, kind: &str, class: &str| {
        let mut field = field(name, kind);
        field["name"] = format!("org.apache.kafka.connect.data.{class}").into();
        field["parameters"] = json!({"scale": "2"});
        field
    };
    let primitives = [
        "boolean", "int8", "int16", "int32", "float", "double", "string", "bytes",
    ];
    let fields = primitives.map(|it| field(it, it)).into_iter().chain([
        json!({"field": "id", "type": "int64"}),
        json!({"field": "uuid", "type": "string", "name": "uuid", "optional": true}),
        logical("decimal", "bytes", "Decimal"),
        logical("date", "int32", "Date"),
        logical("time", "int32", "Time"),
        logical("timestamp", "int64", "Timestamp"),
        json!({"field": "list", "type": "array", "items": {"type": "int32", "optional": true}}),
        json!({"field": "map", "type": "map", "keys": {"type": "string"}, "values": {"type": "double"}}),
        json!({"field": "inner", "type": "struct", "fields": [field("flag", "boolean")]}),
    ]);
    let payload = match id {
        0 => json!({"id": id, "list": [], "map": {}, "inner": {}}),
        _ => json!({
            "id": id, "boolean": id % 2 == 0, "int8": -id, "int16": 300, "int32": 70_000,
            "float": 1.5, "double": -0.1, "string": format!("ü{id}/x"), "bytes": "AP8=",
            "uuid": "b68a35a7-17ad-35b3-af2a-ae46edb4545b", "decimal": "+y4=", "date": 19_000 + 9 * id,
            "time": 86_399_999, "timestamp": 1_700_000_000_123 + id * 30_000_000,
            "list": [1, null, id], "map": {"a": 1.0}, "inner": {"flag": id > 6},
        }),
    };
    json!({"schema": {"type": "struct", "fields": Vec::from_iter(fields)}, "payload": payload})
}

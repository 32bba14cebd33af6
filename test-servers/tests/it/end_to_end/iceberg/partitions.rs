//! Our partitions and bounds beside pyiceberg's, and the rows that readers' filters find.

use kconv_test_servers::run;
use serde_json::{Value, json};

use super::{SINK, Warehouse, eventually_while_running, produce, script, start};
use crate::binary::Sandbox;
use crate::end_to_end::standalone;
use crate::on_broker::{KAFKA, Topic};

const TOPIC: &str = "iceberg-partitions";
const TIMES: [&str; 4] = ["year", "month", "day", "hour"];
/// Five are before 1970, and one of those is at the start of its month.
const SECONDS: [i64; 7] = [
    -1,
    -86_401,
    -2_678_400,
    -4_048_200,
    -615_556_800,
    0,
    1_709_168_520,
];

#[test]
#[ignore = "needs a broker and Python"]
fn partitions_are_pyicebergs_and_duckdb_misses_the_same_rows_in_both() {
    let sandbox = Sandbox::new();
    let warehouse = Warehouse(&sandbox);
    Topic::create(TOPIC, 1, &[]);
    produce(TOPIC, 1, SECONDS.map(row));
    let settings = format!(
        "{} | topics={TOPIC} | iceberg.tables=db.t | iceberg.tables.debezium-types-enabled=true | \
         iceberg.tables.default-partition-by=bucket(id, 4), {}",
        warehouse.settings(),
        TIMES.map(|it| format!("{it}({it})")).join(", ")
    );
    let connector = sandbox.connector_file(TOPIC, SINK, &settings);
    let worker = start(
        &sandbox,
        &standalone(&sandbox, &KAFKA, "worker", ""),
        &[connector],
        &[],
    );
    eventually_while_running(&worker, || warehouse.record_count("db.t") == SECONDS.len());
    worker.stop("TERM");

    let mut compare = script("compare_partitions.py");
    compare
        .arg(warehouse.metadata_file("db.t"))
        .arg(sandbox.folder());
    let [ours, theirs]: [Value; 2] = serde_json::from_str(&run(&mut compare)).unwrap();
    assert_eq!(ours["files"].as_array().unwrap().len(), SECONDS.len());
    assert_eq!(ours, theirs);
    // The manual lists these.
    let missed = json!({"pyiceberg": [], "duckdb": ["id", "month", "day"], "remedy": []});
    assert_eq!(ours["missed"], missed);
}

fn row(seconds: i64) -> Value {
    let mut fields = vec![json!({"field": "id", "type": "string", "name": "uuid"})];
    let id = format!("f79c3e09-677c-4bbd-a479-{:012}", seconds.abs());
    let mut payload = json!({"id": id});
    for name in TIMES {
        let class = "io.debezium.time.MicroTimestamp";
        fields.push(json!({"field": name, "type": "int64", "name": class}));
        payload[name] = (seconds * 1_000_000).into();
    }
    json!({"schema": {"type": "struct", "fields": fields}, "payload": payload})
}

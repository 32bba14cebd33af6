//! Debezium's changes through `DebeziumTransform` into a local table, by our sink and Java's.

use std::fs;
use std::path::Path;

use kconv_benches::report::Report;
use kconv_test_servers::eventually;
use serde_json::{Value, json};

use crate::beside_java::{self, A_THIRD, Runs};
use crate::broker::{Broker, CHANGES};
use crate::worker::{PLAIN_JSON, Program, Worker};

pub(crate) fn run(broker: &Broker, report: &mut Report) {
    let [ours, java] = [Program::Kconv, Program::JavaWithIceberg].map(|it| measure(broker, it));
    let job = format!("{CHANGES} changes");
    report.add(
        "iceberg",
        beside_java::table(A_THIRD, &[(&job, java, ours)]),
    );
}

fn measure(broker: &Broker, program: Program) -> Runs {
    let (topic, worker) = (broker.changes(), Worker::start(program, broker, PLAIN_JSON));
    let [first, warm] = ["first", "warm"].map(|run| {
        let (name, warehouse) = (
            format!("iceberg-{}-{run}", program.name()),
            worker.path(run),
        );
        let config = json!({
            "connector.class": "org.apache.iceberg.connect.IcebergSinkConnector",
            "topics": topic,
            "transforms": "row",
            "transforms.row.type": "org.apache.iceberg.connect.transforms.DebeziumTransform",
            "iceberg.tables": "db.orders",
            "iceberg.tables.auto-create-enabled": "true",
            "iceberg.tables.evolve-schema-enabled": "true",
            "iceberg.control.commit.interval-ms": "5000",
            "iceberg.catalog.type": "hadoop",
            "iceberg.catalog.warehouse": warehouse,
        });
        let rows = || row_count(&warehouse.join("db/orders/metadata")).unwrap_or(0);
        let usage = worker.process.measure(|| {
            worker.create(&name, &config);
            eventually(|| rows() >= CHANGES);
        });
        assert_eq!(rows(), CHANGES, "{name} has repeated rows");
        worker.delete(&name);
        usage
    });
    Runs { first, warm }
}

fn row_count(metadata: &Path) -> Option<u64> {
    let version = fs::read_to_string(metadata.join("version-hint.text")).ok()?;
    let table = fs::read(metadata.join(format!("v{version}.metadata.json"))).ok()?;
    let table: Value = serde_json::from_slice(&table).ok()?;
    let totals = table["snapshots"].as_array()?.iter();
    let totals = totals.filter_map(|it| it["summary"]["total-records"].as_str()?.parse().ok());
    totals.max()
}

//! The whole way: PostgreSQL, our connector, Avro, Kafka, and the sink with upserts.

use kconv::Params;
use kconv_kafka::Consumer;
use kconv_test_servers::Postgres;
use serde_json::Value;

use super::{
    DEBEZIUM, Reader, SHORT_SESSION, SINK, Warehouse, eventually_while_running, group, on_runtime,
    start,
};
use crate::binary::Sandbox;
use crate::end_to_end::standalone;
use crate::on_broker::{KAFKA, Topic};

const TOPIC: &str = "lake.public.orders";
const TABLE: &str = "lake.public_orders";

/// Each change is a transaction. Some updates change the key.
const CHANGES: &str = "
CREATE PROCEDURE change(count int) LANGUAGE plpgsql AS $$
DECLARE key int;
BEGIN
  FOR step IN 1..count LOOP
    key := floor(random() * 200);
    CASE floor(random() * 8)
      WHEN 0, 1 THEN DELETE FROM orders WHERE id = key;
      WHEN 2 THEN UPDATE orders SET id = nextval('moved') WHERE id = key;
      WHEN 3, 4 THEN UPDATE orders SET total = total + 1.25, note = nullif(note, note) WHERE id = key;
      ELSE INSERT INTO orders (id, note, total, due)
        VALUES (key, md5(random()::text), random() * 1000, date '2024-01-01' + key) ON CONFLICT DO NOTHING;
    END CASE;
    COMMIT;
  END LOOP;
END $$";

#[test]
#[ignore = "needs a broker, PostgreSQL, Java's reader and Python"]
fn the_table_equals_postgresqls_after_changes_a_new_column_and_kills() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start(""));
    let warehouse = Warehouse(&sandbox);
    postgres.query(
        "CREATE TABLE orders (id int PRIMARY KEY, note text, total numeric(10, 2) NOT NULL, due date); \
         CREATE SEQUENCE moved START 1000",
    );
    postgres.query(CHANGES);
    let change = |seed: usize| {
        let seeding = format!("SELECT setseed(0.{seed})");
        kconv_test_servers::run(
            postgres
                .psql()
                .args(["-c", &seeding, "-c", "CALL change(400)"]),
        );
    };
    change(0);

    Topic::create(TOPIC, 3, &[]);
    let avro = "key.converter=Avro | value.converter=Avro | schema.registry.url=file:registry";
    let file = standalone(
        &sandbox,
        &KAFKA,
        "worker",
        &format!("{avro} | {SHORT_SESSION}"),
    );
    let source = format!(
        "database.hostname=127.0.0.1 | database.port={} | database.user=postgres | \
         database.dbname=postgres | topic.prefix=lake",
        postgres.port()
    );
    let sink = format!(
        "{} | {DEBEZIUM} | topics.regex=lake\\\\.public\\\\..* | tasks.max=2 | \
         transforms.row.cdc.target.pattern=lake.{{db}}_{{table}} | \
         iceberg.tables.dynamic-enabled=true | iceberg.tables.route-field=_cdc.target | \
         iceberg.tables.cdc-field=_cdc.op | iceberg.tables.default-id-columns=id | \
         iceberg.tables.default-partition-by=bucket(id, 2) | \
         iceberg.tables.evolve-schema-enabled=true | iceberg.tables.debezium-types-enabled=true",
        warehouse.settings()
    );
    let class = "io.debezium.connector.postgresql.PostgresConnector";
    let connectors = [
        sandbox.connector_file("lake-source", class, &source),
        sandbox.connector_file("lake-sink", SINK, &sink),
    ];
    let snapshots = || {
        warehouse.metadata(TABLE)["snapshots"]
            .as_array()
            .map_or(0, Vec::len)
    };
    for round in 1..=3 {
        let (before, worker) = (snapshots(), start(&sandbox, &file, &connectors, &[]));
        if round == 2 {
            postgres.query("ALTER TABLE orders ADD rush int");
            postgres.query("UPDATE orders SET rush = id WHERE id % 3 = 0");
        }
        change(round);
        eventually_while_running(&worker, || snapshots() > before);
        change(round + 3);
        // The worker is dropped, which is SIGKILL.
    }

    // Once the table has this row's column, the source has sent every change.
    let worker = start(&sandbox, &file, &connectors, &[]);
    postgres.query("ALTER TABLE orders ADD last int");
    postgres.query("INSERT INTO orders (id, total, last) VALUES (-1, 0, 1)");
    let has_column = || {
        warehouse.metadata(TABLE)["schemas"]
            .to_string()
            .contains("\"last\"")
    };
    eventually_while_running(&worker, || has_column() && is_caught_up());
    worker.stop("TERM");

    let columns = ["id", "note", "total", "due", "rush", "last"];
    let expected = postgres.query(&format!("SELECT {} FROM orders", columns.join(",")));
    let mut expected = Vec::from_iter(expected.lines());
    expected.sort_unstable();
    assert!(expected.len() > 100);
    for reader in [Reader::Java, Reader::DuckDb] {
        let table = reader
            .read(&[warehouse.metadata_file(TABLE)], &[])
            .remove(0);
        let line = |row: &Value| {
            columns
                .map(|it| row[it].as_str().unwrap_or_default())
                .join("|")
        };
        let mut found = Vec::from_iter(table["rows"].as_array().unwrap().iter().map(line));
        found.sort_unstable();
        assert_eq!(found, expected, "{reader:?}");
    }
}

/// Whether the sink's group has committed the whole topic.
fn is_caught_up() -> bool {
    let params = Params::new().with("bootstrap.servers", KAFKA.address());
    let partitions = [0, 1, 2].map(|it| (TOPIC.to_owned(), it));
    let ranges = Consumer::new(&params)
        .unwrap()
        .offset_ranges(&partitions)
        .unwrap();
    let committed = on_runtime(group("connect-lake-sink").read()).unwrap_or_default();
    (partitions.iter().zip(ranges)).all(|(it, range)| committed.get(it) == Some(&range.end))
}

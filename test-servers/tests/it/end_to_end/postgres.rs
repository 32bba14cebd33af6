//! Changes to a table of many types go through wal2json, `kconv emit` and `kconv receive` into a
//! second table, which must then equal the first. And what `kconv check` says of a server.

use kconv_test_servers::{Postgres, run};
use serde_json::json;

use crate::binary::Sandbox;

const SQL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sql");

/// Each is a format of messages and a format of wal2json.
const RUNS: [(&str, u8); 3] = [("avro", 2), ("json", 1), ("json-schema", 2)];

const EMITTER: &str = "--to-set topic.prefix=shop --to-set dt.source.type=pg \
    --to-set dt.add.original.type.info=true --to-set dt.unknown.types.policy=to_string \
    --to-set interval.handling.mode=string";

#[test]
#[ignore = "needs PostgreSQL"]
fn a_table_is_rebuilt_from_its_changes() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start("timezone = 'Asia/Kolkata'"));
    let script = |name: &str| {
        let mut psql = postgres.psql();
        psql.arg(format!("--file={SQL}/{name}"));
        run(psql.current_dir(sandbox.folder()))
    };
    script("table.sql");
    postgres.query("SELECT pg_create_logical_replication_slot('runs', 'wal2json')");
    script("changes.sql");

    for (index, (format, version)) in RUNS.into_iter().enumerate() {
        let changes = postgres.query(&format!(
            "SELECT data FROM pg_logical_slot_peek_changes('runs', NULL, NULL, \
             'format-version', '{version}', 'include-pk', '1', 'include-not-null', '1', \
             'include-timestamp', '1')"
        ));
        let changes = Vec::from_iter(changes.lines().map(str::to_owned));
        let registry = format!("--registry file:registry-{index}");
        let emit = format!("emit --to {format} {registry} {EMITTER}");
        let messages = sandbox.run(&emit, &changes).ok();
        let receive = format!("receive --from {format} {registry}");
        let rows = sandbox.run(&receive, &messages).ok().join("\n") + "\n";
        assert!(rows.contains(r#"{"unchanged":true}"#), "{format}");

        // The script fails unless the tables are equal, and prints how many rows they have.
        sandbox.write("rows.jsonl", rows);
        assert_eq!(script("load.sql").trim(), "243", "{format}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_check_warns_of_tables_whose_changes_would_not_come() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start(""));
    postgres.query(
        "CREATE TABLE bare (id int); CREATE TABLE root (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE part PARTITION OF root DEFAULT",
    );
    let check = |tables: &str, is_via_root: bool| {
        // As the body of a `PUT`, it has no name.
        let config = json!({
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.hostname": "127.0.0.1", "database.port": postgres.port(),
            "database.user": "postgres", "database.dbname": "postgres", "topic.prefix": "db",
            "table.include.list": tables, "publish.via.partition.root": is_via_root,
        });
        sandbox.write("db.json", config.to_string());
        sandbox.run("check db.json --connect", &[])
    };
    let root = check("public.root", false);
    root.says(0, r#"`ALTER TABLE "public"."bare" REPLICA IDENTITY FULL;`"#);
    root.says(
        0,
        "`public.root` is captured, but its changes come under its partitions' names",
    );
    let part = check("public.part", true);
    part.says(
        0,
        "`public.part` is captured, but its changes come under its root's name",
    );

    postgres.query("CREATE PUBLICATION dbz_publication FOR TABLE root");
    let cure = r#"ALTER PUBLICATION "dbz_publication" SET (publish_via_partition_root = true);"#;
    check("public.root", true).says(0, cure);
    postgres.query(cure);
    let mended = check("public.root", true);
    mended.says(0, "ok: db.json");
    assert!(!mended.stderr.contains("is captured"), "{}", mended.stderr);
}

//! `kconv capture` on PostgreSQL, with no broker.

use std::collections::BTreeSet;

use kconv_test_servers::{Postgres, eventually};

use crate::binary::Sandbox;

const CLASS: &str = "io.debezium.connector.postgresql.PostgresConnector";
const IDS: &str = "transforms=unwrap,id | \
    transforms.unwrap.type=io.debezium.transforms.ExtractNewRecordState | \
    transforms.id.type=org.apache.kafka.connect.transforms.ExtractField$Value | \
    transforms.id.field=id";

/// The arguments that capture a table with the ids 1 to 3.
fn prepare(more: &str) -> (Sandbox, Postgres, String) {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::start(""));
    postgres.query(
        "CREATE TABLE items (id integer PRIMARY KEY); INSERT INTO items VALUES (1), (2), (3)",
    );
    let settings = format!(
        "database.hostname=127.0.0.1 | database.port={} | database.user=postgres | \
         database.dbname=postgres | topic.prefix=shop | plugin.name=pgoutput | {more}",
        postgres.port()
    );
    let file = sandbox.connector_file("shop", CLASS, &settings);
    (sandbox, postgres, format!("capture {file} --to plain-json"))
}

/// Runs an insertion, and gives a query of whether the slot has let go of it.
fn insert(postgres: &Postgres, rows: &str) -> String {
    let end = postgres.query(&format!(
        "INSERT INTO items {rows}; SELECT pg_current_wal_insert_lsn()"
    ));
    format!("SELECT confirmed_flush_lsn >= '{end}' FROM pg_replication_slots")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_is_confirmed_only_once_it_is_written() {
    let (sandbox, postgres, capture) = prepare(IDS);
    let capture = format!("{capture} --output-format lines -o");
    let first = sandbox.launch(&format!("{capture} out"));
    eventually(|| sandbox.read("out") == "1\n2\n3\n");
    let is_confirmed = insert(&postgres, "VALUES (4)");
    eventually(|| sandbox.read("out") == "1\n2\n3\n4\n");
    first.signal("INT");
    first.wait().ok();
    eventually(|| postgres.query(&is_confirmed) == "t");

    let is_confirmed = insert(&postgres, "VALUES (5)");
    sandbox
        .run(&format!("{capture} /dev/full"), &[])
        .says(3, "No space left");
    assert_eq!(postgres.query(&is_confirmed), "f");

    let killed = sandbox.launch(&format!("{capture} out"));
    let is_confirmed = insert(&postgres, "SELECT generate_series(6, 20000)");
    eventually(|| sandbox.lines("out").len() > 5);
    drop(killed);
    let _last = sandbox.launch(&format!("{capture} out"));
    eventually(|| postgres.query(&is_confirmed) == "t");
    let ids = Vec::from_iter(
        sandbox
            .lines("out")
            .iter()
            .map(|it| it.parse::<i32>().unwrap()),
    );
    assert_eq!(ids[..5], [1, 2, 3, 4, 5], "a clean stop repeats nothing");
    assert!(BTreeSet::from_iter(ids).into_iter().eq(1..=20_000));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_snapshot_alone_ends_the_run() {
    let (sandbox, postgres, capture) = prepare(&format!("{IDS} | snapshot.mode=initial_only"));
    let capture = format!("{capture} --output-format lines");
    assert_eq!(sandbox.run(&capture, &[]).ok(), ["1", "2", "3"]);
    assert_eq!(sandbox.run(&capture, &[]).ok(), [""; 0]);
    assert_eq!(
        postgres.query("SELECT count(*) FROM pg_replication_slots"),
        "0"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_logical_message_becomes_an_outbox_event() {
    let (sandbox, postgres, capture) = prepare(
        "snapshot.mode=no_data | transforms=decode,outbox | \
         transforms.decode.type=io.debezium.connector.postgresql.transforms.DecodeLogicalDecodingMessageContent | \
         transforms.outbox.type=io.debezium.transforms.outbox.EventRouter",
    );
    let running = sandbox.launch(&capture);
    let is_streaming = "SELECT confirmed_flush_lsn IS NOT NULL FROM pg_replication_slots";
    eventually(|| postgres.query(is_streaming) == "t");
    let event = r#"{"id":"e1","aggregatetype":"Order","aggregateid":17,"payload":{"total":12}}"#;
    postgres.query(&format!(
        "SELECT pg_logical_emit_message(true, 'outbox', '{event}')"
    ));
    eventually(|| running.stdout().ends_with('\n'));
    let message: serde_json::Value = serde_json::from_str(&running.stdout()).unwrap();
    let parts = ["topic", "key", "value"].map(|it| message[it].as_str().unwrap());
    assert_eq!(parts, ["outbox.event.Order", "17", r#"{"total":12}"#]);
}

//! Each kind of change, and DDL between them.

use kconv_test_servers::{Postgres, eventually};
use serde_json::{Value, json};

use super::{Database, ITEMS, Running, assert_says, events, offset, summary, values};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_snapshot_is_followed_by_each_kind_of_change() {
    let db = Database::new(
        "kinds",
        &format!("{ITEMS} INSERT INTO t VALUES (1, 'a'), (2, NULL)"),
    );
    let bench = db.bench("");
    let mut running = Running::past_snapshot(&bench).await;
    db.sql("INSERT INTO t VALUES (3, 'ü'); UPDATE t SET v = 'b' WHERE id = 1");
    db.sql("UPDATE t SET id = 4 WHERE id = 2; DELETE FROM t WHERE id = 3; TRUNCATE t");
    running.catch_up(&db).await;
    assert_eq!(summary(&bench, "t"), "r1 r2 c3 u1 d2 - c4 d3 - t");

    let (events, messages) = (events(&bench, "t"), bench.messages("db.public.t"));
    assert_eq!(events[2]["after"], json!({"id": 3, "v": "ü"}));
    let [first, second] = [&events[2]["source"], &events[4]["source"]];
    assert_eq!(first["sequence"], format!("[null,\"{}\"]", first["lsn"]));
    assert!(second["sequence"].as_str().unwrap().starts_with("[\""));
    let names = Vec::from_iter(messages[5].headers.iter().map(|it| it.name.as_str()));
    assert_eq!(
        names[..2],
        [
            "__debezium.newkey",
            "__debezium.context.connectorLogicalName"
        ]
    );
    let stored = offset(&bench);
    assert_eq!(
        (stored.integer("lsn"), stored.integer("lsn_proc")),
        (stored.integer("lsn_commit"), None)
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn changes_keep_the_shape_of_their_time_though_the_catalogue_is_newer() {
    let setup = "CREATE TYPE mood AS ENUM ('ok'); CREATE DOMAIN age AS int;
        CREATE TABLE t (id int PRIMARY KEY, v text, m mood, a age); CREATE TABLE gone (id int PRIMARY KEY)";
    let db = Database::new("shapes", setup);
    let bench = db.bench("snapshot.mode=no_data");
    Running::start(&bench).await.stop().await;
    db.sql("INSERT INTO t VALUES (1, NULL, 'ok', 7); INSERT INTO gone VALUES (5); UPDATE t SET v = 'x'");
    db.sql("ALTER TABLE t ALTER v SET NOT NULL, DROP m, DROP a, DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (v);
        DROP TYPE mood; DROP DOMAIN age; DROP TABLE gone; INSERT INTO t VALUES (2, 'y')");
    db.sql("CREATE TABLE added (id int PRIMARY KEY); INSERT INTO added VALUES (9)");
    Running::start(&bench).await.catch_up(&db).await;

    let rows = Vec::from_iter(events(&bench, "t").iter().map(|it| it["after"].clone()));
    assert_eq!(rows[0], json!({"id": 1, "v": null, "m": "ok", "a": 7}));
    assert_eq!(rows[2], json!({"id": 2, "v": "y"}));
    let key = |topic, index: usize| {
        String::from_utf8(bench.messages(topic)[index].key.clone().unwrap().into()).unwrap()
    };
    assert_eq!(
        [key("db.public.t", 0), key("db.public.t", 2)],
        [r#"{"id":1}"#, r#"{"v":"y"}"#]
    );
    assert_eq!(key("db.public.gone", 0), r#"{"id":5}"#);
    assert_eq!(summary(&bench, "added"), "c9");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_key_stays_the_same_though_its_column_is_renamed_or_its_table_dropped() {
    let setup = format!(
        "{ITEMS} ALTER TABLE t REPLICA IDENTITY FULL; CREATE TABLE gone (id int PRIMARY KEY);
        INSERT INTO t VALUES (1); INSERT INTO gone VALUES (1)"
    );
    let db = Database::new("renamed", &setup);
    let bench = db.bench("key.converter=JsonConverter | key.converter.schemas.enable=true");
    Running::past_snapshot(&bench).await.stop().await;
    db.sql("DELETE FROM t; DELETE FROM gone");
    db.sql("ALTER TABLE t RENAME id TO number; DROP TABLE gone");
    Running::start(&bench).await.catch_up(&db).await;
    for topic in ["db.public.t", "db.public.gone"] {
        let keys = Vec::from_iter(bench.messages(topic).into_iter().map(|it| it.key));
        assert_eq!(keys, vec![keys[0].clone(); 3], "{topic}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_table_is_looked_up_only_once_queries_show_its_transaction() {
    let server = Postgres::start("synchronous_standby_names = absent\nsynchronous_commit = local");
    let db = Database::on(&server, "unseen", "SELECT 1");
    let bench = db.bench("");
    let mut running = Running::past_snapshot(&bench).await;
    running.catch_up(&db).await;
    let sql = format!(
        "SET synchronous_commit = on; {ITEMS} ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1)"
    );
    let mut psql = server.psql();
    let mut writer = psql
        .args(["--dbname=unseen", "--command", &sql])
        .spawn()
        .unwrap();
    let of_writer = |column| {
        db.sql(&format!(
            "SELECT {column} FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        ))
    };
    eventually(|| of_writer("1") == "1");
    let asking = "SELECT 1 FROM pg_stat_activity WHERE application_name = 'kconv' AND query ~ 'txid_snapshot_xip'";
    running
        .until(|| db.sql(asking) == "1" || !events(&bench, "t").is_empty())
        .await;
    of_writer("pg_cancel_backend(pid)");
    writer.wait().unwrap();
    running.catch_up(&db).await;
    let key = bench.messages("db.public.t")[0].key.clone();
    assert_eq!(key.as_deref(), Some(&br#"{"id":1}"#[..]));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_databases_own_settings_change_no_value() {
    let setup = r"CREATE TABLE t (id int PRIMARY KEY, f float8, i interval, d date, b bytea, r tstzrange);
        ALTER DATABASE printing SET extra_float_digits = -5; ALTER DATABASE printing SET IntervalStyle = sql_standard;
        ALTER DATABASE printing SET DateStyle = German; ALTER DATABASE printing SET TimeZone = 'Asia/Tokyo';
        ALTER DATABASE printing SET bytea_output = escape; ALTER DATABASE printing SET client_encoding = LATIN1;
        INSERT INTO t VALUES (1, 0.12345678901234568, '-1 day +2 s', '1970-01-03', '\xff', '[2024-01-01Z,)')";
    let db = Database::new("printing", setup);
    let bench = db.bench("");
    let mut running = Running::start(&bench).await;
    db.sql("UPDATE t SET id = id");
    running.catch_up(&db).await;
    let row = json!({"id": 1, "f": 0.123_456_789_012_345_68, "i": -86_398_000_000_i64, "d": 2, "b": "/w==",
        "r": "[\"2024-01-01 00:00:00+00\",)"});
    assert_eq!(
        Vec::from_iter(events(&bench, "t").iter().map(|it| &it["after"])),
        [&row, &row]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn partitions_come_under_their_own_names_or_their_roots() {
    let setup = "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
        CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20); INSERT INTO t VALUES (1)";
    let db = Database::new("partitions", setup);
    let own = db.bench("");
    let root = db.bench(
        "slot.name=partitions_root | publication.name=It's | publish.via.partition.root=true | \
        table.include.list=public.t | publication.autocreate.mode=filtered",
    );
    let tasks = [Running::start(&own).await, Running::start(&root).await];
    db.sql("UPDATE t SET id = 11");
    for mut running in tasks {
        running.catch_up(&db).await;
    }
    assert_eq!(
        ["t", "low", "high"].map(|it| summary(&own, it)),
        ["r1", "r1 d1 -", "c11"]
    );
    assert_eq!(
        ["t", "low", "high"].map(|it| summary(&root, it)),
        ["r1 d1 - c11", "", ""]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn messages_transactions_origins_and_heartbeats_have_their_records() {
    let db = Database::new(
        "metadata",
        &format!("{ITEMS} CREATE TABLE beats (at timestamptz)"),
    );
    let bench = db.bench("provide.transaction.metadata=true | message.prefix.exclude.list=NOISE.* | \
        table.include.list=public.t | heartbeat.interval.ms=3600000 | heartbeat.action.query=INSERT INTO beats VALUES (now())");
    let mut running = Running::start(&bench).await;
    db.sql("SELECT pg_replication_origin_create('east')");
    db.sql("SELECT pg_replication_origin_session_setup('east'); SELECT pg_replication_origin_xact_setup('0/10', now());
        INSERT INTO t VALUES (1); UPDATE t SET id = 2; SELECT pg_logical_emit_message(true, 'outbox', 'hi');
        SELECT pg_logical_emit_message(true, 'noise1', '')");
    db.sql("SELECT pg_logical_emit_message(false, 'alone', 'x'), txid_current()");
    running.catch_up(&db).await;

    let (events, messages) = (events(&bench, "t"), values(&bench, "db.message"));
    let orders = Value::from_iter(
        events
            .iter()
            .map(|it| it["transaction"]["total_order"].clone()),
    );
    assert_eq!(orders, json!([1, 2, null, 3]));
    assert_eq!(
        [
            &events[0]["source"]["origin"],
            &events[0]["source"]["origin_lsn"]
        ],
        [&json!("east"), &json!(16)]
    );
    assert_eq!(messages.len(), 2);
    assert_eq!(
        messages[0]["message"],
        json!({"prefix": "outbox", "content": "aGk="})
    );
    assert_eq!(
        [&messages[1]["source"]["txId"], &messages[1]["transaction"]],
        [&Value::Null; 2]
    );
    let end = values(&bench, "db.transaction")
        .into_iter()
        .find(|it| it["event_count"] == 4);
    let collections = json!([{"data_collection": "LOGICAL_DECODING_MESSAGE", "event_count": 1},
        {"data_collection": "public.t", "event_count": 3}]);
    assert_eq!(end.unwrap()["data_collections"], collections);
    assert_eq!(bench.values("__debezium-heartbeat.db").len(), 1);
    assert_eq!(db.sql("SELECT count(*) FROM beats"), "1");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_value_that_cannot_be_converted_is_a_bad_record_that_shows_no_masked_column() {
    let setup = "CREATE TABLE t (id int PRIMARY KEY, n numeric(5,2), card text);
        INSERT INTO t VALUES (1, 'NaN', '4111'), (2, 1, '4111')";
    let db = Database::new("bad_values", setup);
    let strict = db.bench("snapshot.mode=initial_only");
    assert_says(
        &Running::start(&strict).await.failure().await,
        &["public.t", "after.n"],
    );

    let tolerant = db.bench("errors.tolerance=all | column.mask.with.3.chars=public.t.card");
    Running::past_snapshot(&tolerant).await;
    assert_eq!(events(&tolerant, "t")[0]["after"]["card"], "***");
    let letter =
        String::from_utf8(tolerant.dead_letters()[0].value.clone().unwrap().into()).unwrap();
    assert!(
        letter.contains(r#""after":{"id":"1","n":"NaN"}"#),
        "{letter}"
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_topic_has_an_underscore_for_what_kafka_does_not_allow() {
    let db = Database::new("odd_prefix", ITEMS);
    let bench = db.bench(
        "topic.prefix=my shop | provide.transaction.metadata=true | heartbeat.interval.ms=3600000",
    );
    let mut running = Running::start(&bench).await;
    db.sql("INSERT INTO t VALUES (1)");
    running.catch_up(&db).await;

    let rows = values(&bench, "my_shop.public.t");
    assert_eq!(rows[0]["source"]["name"], "my shop");
    assert!(!values(&bench, "my_shop.transaction").is_empty());
    assert!(!values(&bench, "__debezium-heartbeat.my_shop").is_empty());
}

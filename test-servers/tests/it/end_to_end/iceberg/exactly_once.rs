//! Two workers write to Iceberg's own REST catalog and to moto's S3, while they
//! are killed and frozen.

use std::cell::Cell;

use kconv_test_servers::{IcebergCatalog, Moto};
use serde_json::json;

use super::{
    Reader, SHORT_SESSION, SINK, eventually_while_running, numbers, produce, record_count, start,
};
use crate::binary::{Sandbox, Worker};
use crate::end_to_end::{get, standalone, try_create};
use crate::on_broker::{KAFKA, Topic};

const TOPIC: &str = "iceberg-once";
const PARTITIONS: i32 = 4;

/// Makes a bucket and a user who may write it, and prints that user's keys.
const SET_UP: &str = r#"
import boto3, json
boto3.client("s3").create_bucket(Bucket="lake", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
iam = boto3.client("iam")
iam.create_user(UserName="sink")
policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
iam.put_user_policy(UserName="sink", PolicyName="all", PolicyDocument=json.dumps(policy))
key = iam.create_access_key(UserName="sink")["AccessKey"]
print(key["AccessKeyId"], key["SecretAccessKey"])
"#;

#[test]
#[ignore = "needs a broker, Iceberg's REST catalog, moto and Python"]
fn each_row_is_there_once_through_kills_rebalances_and_a_frozen_worker() {
    let (sandbox, moto) = (Sandbox::new(), Moto::start());
    let keys = moto.run_python(SET_UP);
    let (id, secret) = keys.trim().split_once(' ').unwrap();
    let storage = [
        format!("s3.endpoint={}", moto.url()),
        "s3.path-style-access=true".to_owned(),
        "client.region=eu-west-1".to_owned(),
        format!("s3.access-key-id={id}"),
        format!("s3.secret-access-key={secret}"),
    ];
    let warehouse = ["warehouse=s3://lake/rest".to_owned()];
    let catalog = IcebergCatalog::start(&moto, &[&storage[..], &warehouse].concat());
    let table = || get(catalog.http(), "/v1/namespaces/db/tables/once");
    Topic::create(TOPIC, PARTITIONS, &[]);

    // One worker has keys in its settings, and the other finds them in its environment.
    let sink = |storage: &[String]| {
        format!(
            "topics={TOPIC} | tasks.max=2 | iceberg.tables=db.once | \
             value.converter=Json | value.converter.schemas.enable=false | \
             iceberg.tables.auto-create-enabled=true | iceberg.tables.evolve-schema-enabled=true | \
             iceberg.tables.default-partition-by=bucket(id, 2) | \
             iceberg.control.commit.interval-ms=700 | iceberg.catalog.{}",
            storage.join(" | iceberg.catalog.")
        )
    };
    let rest = format!(
        "iceberg.catalog.type=rest | iceberg.catalog.uri={}",
        catalog.http().url()
    );
    let environment = [
        ("AWS_ACCESS_KEY_ID", id.to_owned()),
        ("AWS_SECRET_ACCESS_KEY", secret.to_owned()),
    ];
    let files = ["a", "b"].map(|it| standalone(&sandbox, &KAFKA, it, SHORT_SESSION));
    let worker = |number: usize| {
        let settings = match number {
            0 => format!("{rest} | {}", sink(&storage)),
            _ => format!(
                "{rest} | {} | iceberg.catalog.rest.sigv4-enabled=true",
                sink(&storage[..3])
            ),
        };
        let connector = sandbox.connector_file(TOPIC, SINK, &settings);
        start(
            &sandbox,
            &files[number],
            &[connector],
            &environment[..2 * number],
        )
    };
    let count = Cell::new(0);
    let add_records = || {
        let ids = count.replace(count.get() + 100)..count.get();
        // Now and then a column is added.
        let row = |id: usize| json!({"id": id, format!("c{}", id / 2000): "x"});
        produce(TOPIC, PARTITIONS, ids.map(row));
    };
    let wait_for_all = |worker: &Worker| {
        eventually_while_running(worker, || record_count(&table()["metadata"]) >= count.get());
    };
    let wait_until_it_holds_rows = |worker: &Worker| {
        eventually_while_running(worker, || {
            add_records();
            holds_rows(worker)
        });
    };

    let mut first = worker(0);
    for _ in 0..2 {
        wait_until_it_holds_rows(&first);
        // This is SIGKILL.
        drop(first);
        first = worker(0);
    }
    let second = worker(1);
    wait_until_it_holds_rows(&second);
    wait_until_it_holds_rows(&first);
    first.signal("STOP");
    add_records();
    wait_for_all(&second);
    first.signal("CONT");
    wait_until_it_holds_rows(&first);
    drop(first);
    wait_for_all(&second);
    refuses_to_send_the_workers_keys_elsewhere(&second, &sink(&storage[..3]));
    second.stop("TERM");

    let file = [table()["metadata-location"].as_str().unwrap().to_owned()];
    for reader in [Reader::Java, Reader::PyIceberg] {
        let ids = numbers(&reader.read(&file, &storage)[0], "id");
        assert!(
            ids.iter().copied().eq(0..count.get()),
            "{reader:?} finds {}",
            ids.len()
        );
    }

    // The `hadoop` catalog works in S3 too, and moto agrees with the signatures.
    moto.check_signatures();
    let hadoop = "iceberg.catalog.type=hadoop | iceberg.catalog.warehouse=s3://lake/hadoop";
    let settings = format!("{hadoop} | {} | tasks.max=1", sink(&storage[..3]));
    let connector = sandbox.connector_file("iceberg-s3", SINK, &settings);
    let worker = start(&sandbox, &files[0], &[connector], &environment);
    eventually_while_running(&worker, || {
        let offsets = get(worker.http, "/connectors/iceberg-s3/offsets")["offsets"].take();
        let offsets = offsets.as_array().into_iter().flatten();
        let committed = offsets.filter_map(|it| it["offset"]["kafka_offset"].as_u64());
        committed.sum::<u64>() == count.get() as u64
    });
}

/// A connector that comes over REST may not name an endpoint for the worker's own keys.
fn refuses_to_send_the_workers_keys_elsewhere(worker: &Worker, sink: &str) {
    let hadoop = "iceberg.catalog.type=hadoop | iceberg.catalog.warehouse=s3://lake/posted";
    let (status, body) = try_create(worker.http, "posted", SINK, &format!("{hadoop} | {sink}"));
    assert!(
        status == 400 && body.contains("aws.allowed.endpoints"),
        "{body}"
    );
}

/// Whether a task has records that it has not committed.
fn holds_rows(worker: &Worker) -> bool {
    let (_, metrics) = worker.call("GET /metrics", "");
    let gauges = (metrics.lines()).filter(|it| it.starts_with("kconv_plugin_iceberg_uncommitted"));
    (gauges.filter_map(|it| it.rsplit(' ').next()?.parse::<f64>().ok())).any(|it| it > 0.0)
}

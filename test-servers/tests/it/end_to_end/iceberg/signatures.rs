//! botocore checks the signatures of the requests to a REST catalog.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use super::{SINK, produce, script, start};
use crate::binary::Sandbox;
use crate::end_to_end::standalone;
use crate::on_broker::{KAFKA, Topic};

const TOPIC: &str = "iceberg-signed";

#[test]
#[ignore = "needs a broker and Python"]
fn botocore_agrees_with_the_signatures_for_a_catalog() {
    let sandbox = Sandbox::new();
    Topic::create(TOPIC, 1, &[]);
    produce(TOPIC, 1, [json!({"id": 1})]);
    let token = [("AWS_SESSION_TOKEN", "made-up-token".to_owned())];
    let mut catalog = script("signed_catalog.py");
    catalog.envs(token.clone()).stdin(Stdio::piped());
    let mut catalog = catalog.stdout(Stdio::piped()).spawn().unwrap();
    let output = BufReader::new(catalog.stdout.take().unwrap());
    let mut lines = output.lines().map(Result::unwrap);
    let settings = format!(
        "topics={TOPIC} | value.converter=Json | value.converter.schemas.enable=false | \
         iceberg.tables=a.b c.t | iceberg.tables.auto-create-enabled=true | \
         iceberg.catalog.type=rest | iceberg.catalog.uri=http://127.0.0.1:{}/iceberg | \
         iceberg.catalog.warehouse=1:s3tables/a b | iceberg.catalog.token=made-up | \
         iceberg.catalog.rest.sigv4-enabled=true | iceberg.catalog.rest.signing-name=glue | \
         iceberg.catalog.rest.signing-region=us-east-2",
        lines.next().unwrap()
    );
    let connector = [sandbox.connector_file(TOPIC, SINK, &settings)];
    let file = standalone(&sandbox, &KAFKA, "worker", "");
    let failure =
        |environment| start(&sandbox, &file, &connector, environment).wait_for(TOPIC, "FAILED");

    let trace = failure(&token);
    assert!(trace.contains("the table's request is signed"), "{trace}");
    let other_key = [
        token[0].clone(),
        ("AWS_SECRET_ACCESS_KEY", "other".to_owned()),
    ];
    let trace = failure(&other_key);
    assert!(trace.contains("403"), "{trace}");

    // It ends with its input, which `wait` closes.
    assert!(catalog.wait().unwrap().success());
    let requests = Vec::from_iter(lines);
    for part in [
        "GET /iceberg/v1/config?warehouse=1",
        "GET /iceberg/v1/namespaces/a%1Fb%20c/tables/t",
        "POST /iceberg/v1/namespaces/a%1Fb%20c/tables",
    ] {
        assert!(
            requests.iter().any(|it| it.starts_with(part)),
            "{requests:?}"
        );
    }
}

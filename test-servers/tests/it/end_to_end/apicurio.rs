//! The registry formats on a real registry.

use std::fs::File;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use kconv_test_servers::Apicurio;
use serde_json::Value;

use super::ORDERS;
use crate::binary::Sandbox;
use crate::on_broker::assert_same;

const CONVERT: &str = "convert --output-format messages --registry";

static REGISTRY: LazyLock<Apicurio> = LazyLock::new(Apicurio::start);

/// Debezium's messages, in topics (and so subjects) whose names start with `prefix`.
fn orders(prefix: &str) -> Vec<String> {
    let text = std::io::read_to_string(GzDecoder::new(File::open(ORDERS).unwrap())).unwrap();
    let renamed = text.lines().map(|line| {
        let mut message: Value = serde_json::from_str(line).unwrap();
        message["topic"] = format!("{prefix}.{}", message["topic"].as_str().unwrap()).into();
        message.to_string()
    });
    renamed.collect()
}

/// A folder registry is the reference: a server must change nothing in what is read back.
#[test]
#[ignore = "needs Apicurio"]
fn each_format_makes_the_round_trip() {
    let (sandbox, url) = (Sandbox::new(), REGISTRY.url());
    for format in ["avro", "json-schema", "protobuf"] {
        let orders = orders(format);
        let write = format!("--from json --to {format}");
        let [through_server, through_folder] = [&url, "file:folder"].map(|url| {
            let written = sandbox.run(&format!("{CONVERT} {url} {write}"), &orders);
            let read = format!("{CONVERT} {url} --from {format} --to json");
            sandbox.run(&read, &written.ok()).ok()
        });
        assert_eq!(through_server.len(), orders.len(), "{format}");
        assert_same(&through_server, &through_folder);

        let look_up = "--to-set value.converter.auto.register.schemas=false";
        let arguments = format!("{CONVERT} {url} {write} {look_up}");
        sandbox.run(&arguments, &orders).ok();
    }
}

#[test]
#[ignore = "needs Apicurio"]
fn an_incompatible_schema_is_refused() {
    let (sandbox, url) = (Sandbox::new(), REGISTRY.url());
    let write = |kind: &str, payload: &str| {
        let value = format!(r#"{{"schema":{{"type":"{kind}"}},"payload":{payload}}}"#);
        let arguments = format!("{CONVERT} {url} --from json --to avro --topic strict");
        sandbox.run(&arguments, &[value])
    };
    write("int32", "1").ok();
    // Apicurio checks compatibility only once a subject has a level.
    let level = r#"{"compatibility":"BACKWARD"}"#;
    assert_eq!(REGISTRY.call("PUT", "/config/strict-value", level).0, 200);
    let refusal = write("boolean", "true");
    refusal.says(1, "strict-value");
    refusal.says(1, "409");
}

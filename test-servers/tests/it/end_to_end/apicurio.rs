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

pub(super) static REGISTRY: LazyLock<Apicurio> = LazyLock::new(Apicurio::start);

/// Debezium's messages, in topics (and so subjects) whose names start with `prefix`.
pub(super) fn orders(prefix: &str) -> Vec<String> {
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

#[test]
#[ignore = "needs Apicurio"]
fn subjects_are_listed_deleted_and_given_a_level() {
    let (sandbox, url) = (Sandbox::new(), REGISTRY.url());
    let run = |command: &str, input: &[String]| {
        sandbox.run(&format!("schema {command} --registry {url}"), input)
    };
    let ask = |command: &str| run(&format!("{command} --subject kept-value"), &[]);
    let register = |text: &str| run("register --schema - --to avro --topic kept", &[text.into()]);
    for text in [r#""int""#, r#""long""#] {
        register(text).ok();
    }
    assert!(run("list", &[]).ok().contains(&"kept-value".to_owned()));
    assert_eq!(ask("list").ok(), ["1", "2"]);

    assert_eq!(ask("compatibility").ok(), run("compatibility", &[]).ok());
    assert_eq!(ask("compatibility --set BACKWARD").ok(), ["BACKWARD"]);
    register(r#""boolean""#).says(1, "409");

    assert_eq!(ask("delete --version 2").ok(), ["2"]);
    assert_eq!(ask("list").ok(), ["1"]);
    assert_eq!(ask("delete --permanent").ok(), ["1"]);
    ask("list").says(1, "has no subject");
    ask("delete").says(1, "has no subject");
}

#[test]
#[ignore = "needs Apicurio"]
fn a_written_schema_moves_to_the_server_and_back_with_its_references() {
    let (sandbox, url) = (Sandbox::new(), REGISTRY.url());
    let avro = [
        "moved.Part",
        r#"{"type": "enum", "name": "moved.Part", "symbols": ["A", "B"]}"#,
        r#"{"type": "record", "name": "moved.Whole", "fields": [{"name": "part", "type": "Part"}]}"#,
    ];
    let proto = [
        "part.proto",
        r#"syntax = "proto3"; enum Part { A = 0; B = 1; }"#,
        r#"syntax = "proto3"; import "part.proto"; message Whole { Part part = 1; }"#,
    ];
    for (format, [name, part, whole]) in [("avro", avro), ("protobuf", proto)] {
        sandbox.write("part", part);
        sandbox.write("whole", whole);
        let schema = format!("--schema whole --reference {name}=part --topic moved-{format}");
        let write = format!("{CONVERT} file:first {schema} --to {format}");
        let written = sandbox.run(&write, &[r#"{"part":"B"}"#.into()]).ok();
        let moved = |from: &str, to: &str, messages: &[String]| {
            let sides = format!("--from {format} --to {format} --to-set schema.registry.url={to}");
            sandbox
                .run(&format!("{CONVERT} {from} {sides}"), messages)
                .ok()
        };
        let on_server = moved("file:first", &url, &written);
        // A folder's ids follow from the texts and the references, so equal ids prove both.
        assert_eq!(moved(&url, "file:second", &on_server), written);
        let check = format!("schema check {schema} --to {format} --registry {url}");
        assert!(sandbox.run(&check, &[]).ok()[0].ends_with("version 1"));
    }
}

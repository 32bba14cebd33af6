//! `kconv explain`.

use crate::support::{Sandbox, TOTAL, order, sample};

#[test]
fn shapes_and_their_settings() {
    let sandbox = Sandbox::new();
    let write = |arguments: &str| {
        let arguments = format!("convert --from json --output-format messages {arguments}");
        sandbox
            .run(&arguments, [order(1, TOTAL), order(2, TOTAL)].concat())
            .ok()
    };
    let mixed = [
        write("--to avro --topic orders"),
        write("--to json --topic orders"),
        write("--to json-schema --topic billing"),
        write("--to protobuf --topic shipping --to-set value.converter.value.subject.name.strategy=io.confluent.kafka.serializers.subject.TopicRecordNameStrategy"),
        r#"{"topic":"orders","key":{"base64":"AAAAAAAAACo="},"value":null,"headers":[["trace","1"]]}"#.to_owned() + "\n",
        r#"{"topic":"logs","key":"host-1","value":"{\"level\":\"warn\"}"}"#.to_owned() + "\n",
    ];
    let transcript = sandbox.transcript(&[
        ("explain", &mixed.concat()),
        ("explain --from avro", &mixed[..2].concat()),
        ("explain --from avro", &mixed[0]),
        ("explain --registry mock://empty", &mixed[0]),
        ("explain", ""),
    ]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn debezium_events_are_recognised_in_any_format() {
    let (sandbox, file) = (Sandbox::new(), sample("orders.messages.jsonl.gz"));
    for format in ["json", "plain-json", "avro", "protobuf"] {
        let messages = sandbox
            .run(&format!("convert {file} --from json --to {format}"), "")
            .bytes();
        let report = sandbox.run("explain", messages).ok();
        assert!(
            report.contains("1,000 messages") && report.contains("85 messages"),
            "{report}"
        );
        assert!(
            report.contains("a Debezium change event of postgresql, table `public.orders`"),
            "{report}"
        );
    }
}

#[test]
fn a_container_file_needs_no_registry() {
    let sandbox = Sandbox::new();
    let file = sandbox
        .run(
            "convert --from json --to avro --output-format avro-file",
            order(0, TOTAL),
        )
        .bytes();
    let report = sandbox.run("explain --from avro", file).ok();
    assert!(
        report.contains("Avro, under its file's schema") && report.contains("12.34"),
        "{report}"
    );
    assert!(
        !report.contains("registry") && !report.contains("headers"),
        "{report}"
    );
}

#[test]
fn up_to_50_shapes_and_20_failures_are_shown() {
    let explained = |arguments, count| {
        let line = |topic| format!("{{\"topic\":\"t{topic}\",\"key\":null,\"value\":\"a\"}}\n");
        Sandbox::new()
            .run(arguments, String::from_iter((0..count).map(line)))
            .text()
            .to_owned()
    };
    assert!(!explained("explain", 50).contains("Not shown"));
    assert!(explained("explain", 51).contains("Not shown: 1 message of other shapes"));
    assert!(explained("explain --from json", 20).contains("Failures:"));
    assert!(explained("explain --from json", 21).contains("The first 20 failures:"));
}

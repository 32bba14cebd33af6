//! Files as people save them give what clean ones give.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Sandbox, TOTAL, json_lines, order};

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn as_saved(clean: &str) -> Vec<String> {
    vec![
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\n\n{}", clean.replace('\n', "\n  \n")),
        clean.replace('\n', " \t\n"),
        clean.trim_end().to_owned(),
    ]
}

#[test]
fn inputs() {
    let sandbox = Sandbox::new();
    let lines = [order(1, TOTAL), order(2, TOTAL)].concat();
    let messages = sandbox
        .run(
            "convert --from json --to json --output-format messages",
            &lines,
        )
        .ok();
    for clean in [lines, messages] {
        let convert = |input: &[u8]| sandbox.run("convert --from json --to readable", input).ok();
        let expected = convert(clean.as_bytes());
        assert_eq!(expected.lines().count(), 2);
        let pretty: String = json_lines(&clean)
            .iter()
            .map(|line| format!("{line:#}\n"))
            .collect();
        for saved in [as_saved(&clean), as_saved(&pretty)].concat() {
            assert_eq!(convert(saved.as_bytes()), expected, "{saved:?}");
        }
        let (first, second) = clean.split_at(100);
        assert_eq!(
            convert(&[gzipped(first), gzipped(second)].concat()),
            expected
        );
    }
}

#[test]
fn kcats_lines() {
    let line = r#"{"topic":"t","partition":0,"offset":4,"tstype":"create","ts":17,"broker":1,"headers":["a","b"],"key":null,"payload":"[1]"}"#;
    assert_eq!(
        Sandbox::new()
            .run("convert --from plain-json --to plain-json", line)
            .ok()
            .trim_end(),
        r#"{"topic":"t","partition":0,"offset":4,"timestamp":17,"key":null,"value":"[1]","headers":[["a","b"]]}"#
    );
}

#[test]
fn settings() {
    let properties = "key.converter=ByteArray\nvalue.converter=org.apache.kafka.connect.json.JsonConverter\n\
                      value.converter.schemas.enable=false\nvalue.converter.schemas.cache.size=9\n";
    let json = r#"{"name": "sink", "config": {
        "key.converter": "ByteArray", "value.converter": "JsonConverter",
        "value.converter.schemas.enable": false, "value.converter.schemas.cache.size": 9}}
    "#;
    let continued = properties.replace("connect.json", "connect.\\\n    json");
    let sandbox = Sandbox::new();
    for saved in [as_saved(properties), as_saved(json), vec![continued]].concat() {
        let outcome = sandbox
            .write("sink.conf", &saved)
            .run("convert --from json --to sink.conf", order(1, TOTAL));
        assert_eq!(outcome.stderr, "", "{saved:?}");
        assert_eq!(outcome.ok(), "{\"id\":1,\"total\":\"BNI=\"}\n", "{saved:?}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}{}\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let errors = sandbox
        .run("convert --from plain-json --to json", utf16)
        .failed(1);
    assert!(errors.contains("UTF-16"), "{errors}");

    let (line, bare) = (order(1, TOTAL), order(1, TOTAL).trim_end().to_owned());
    for (saved, cause) in [
        (format!("```json\n{line}```\n"), "Markdown"),
        (format!("// orders\n{line}"), "comments"),
        (format!("{bare}\r{bare}\r"), "carriage return"),
        (format!("[{bare},\n {bare}]"), "array"),
    ] {
        let errors = sandbox
            .run("convert --from json --to json", saved)
            .failed(1);
        assert!(
            errors.split_once("help:").unwrap().1.contains(cause),
            "{errors}"
        );
    }

    let packed = gzipped(&order(1, TOTAL));
    let errors = sandbox
        .run(
            "convert --from json --to json",
            &packed[..packed.len() - 20],
        )
        .failed(1);
    assert!(errors.contains("cut short"), "{errors}");
}

#[test]
fn mutated_inputs_end_with_a_status_and_never_with_a_panic() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let clean = sandbox
        .run("convert --from json --to avro", order(1, TOTAL))
        .bytes();
    let mut input = Vec::new();
    for _ in 0..2000 {
        let mut line = clean.clone();
        let position = random.usize(..line.len() - 1);
        line[position] = *random.choice(b"{}[]\",:\\\n0A=\xff").unwrap();
        input.extend(line);
    }
    let arguments =
        "convert --from avro --to json --input-format messages --from-set errors.tolerance=all";
    let outcome = sandbox.run(arguments, input);
    assert!(outcome.stderr.contains(" skipped"), "{}", outcome.stderr);
    assert!(!outcome.ok().is_empty());
}

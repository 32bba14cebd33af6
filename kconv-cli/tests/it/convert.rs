//! `kconv convert`: what comes out, and in which order.

use std::io::{BufRead, BufReader, Write};

use serde_json::Value;

use crate::support::{Sandbox, TOTAL, json_lines, order, sample};

/// The payloads of a `messages` file's values.
fn payloads(messages: &str) -> Vec<Value> {
    let payload = |message: Value| match message["value"].as_str() {
        Some(envelope) => serde_json::from_str::<Value>(envelope).unwrap()["payload"].take(),
        None => Value::Null,
    };
    json_lines(messages).into_iter().map(payload).collect()
}

#[test]
fn debezium_traffic_keeps_its_payloads_through_avro_and_json_schema() {
    let keeping = |side| format!("--{side}-set value.converter.ignore.default.for.nullables=true");
    let exact = "--from-set value.converter.replace.null.with.default=false";
    for (name, count) in [("orders", 1085), ("wide", 222)] {
        let sandbox = Sandbox::new();
        let file = sample(&format!("{name}.messages.jsonl.gz"));
        let original = sandbox
            .run(&format!("convert {file} --from bytes --to bytes"), "")
            .ok();
        assert_eq!(original.lines().count(), count);
        for format in ["avro", "json-schema"] {
            let there = format!(
                "convert --from json {exact} --to {format} {}",
                keeping("to")
            );
            let back = format!(
                "convert --from {format} {} --to json {}",
                keeping("from"),
                exact.replace("from", "to")
            );
            let encoded = sandbox.run(&there, &original).bytes();
            assert!(encoded.len() < original.len() / 2);
            assert_eq!(
                payloads(&sandbox.run(&back, encoded).ok()),
                payloads(&original),
                "{name} {format}"
            );
        }
    }
}

#[test]
fn readable_output_has_digits_in_every_format() {
    let sandbox = Sandbox::new();
    for format in ["json", "avro", "json-schema", "protobuf"] {
        let there = format!(
            "convert --from json --to {format} --topic {format} --output-format length-prefixed"
        );
        let encoded = sandbox.run(&there, order(7, TOTAL)).bytes();
        let back = format!("convert --from {format} --to readable --topic {format}");
        assert_eq!(
            sandbox.run(&back, encoded).ok(),
            "{\"id\":7,\"total\":12.34}\n"
        );
    }
}

#[test]
fn tombstones_survive_every_framing() {
    let (sandbox, lines) = (Sandbox::new(), format!("null\n{}null\n", order(1, TOTAL)));
    for framing in ["lines", "messages", "length-prefixed"] {
        let framed = sandbox
            .run(
                &format!("convert --from json --to json --output-format {framing}"),
                &lines,
            )
            .bytes();
        assert_eq!(
            sandbox
                .run(
                    "convert --from json --to json --output-format lines",
                    framed
                )
                .ok(),
            lines
        );
    }
}

#[test]
fn keys_headers_and_places_pass_through() {
    let line = r#"{"topic":"t","partition":3,"offset":9,"timestamp":5,"key":{"base64":"AAE="},"value":"1","headers":[["a","x"],["a",null]]}"#;
    let output = Sandbox::new()
        .run("convert --from plain-json --to plain-json", line)
        .ok();
    assert_eq!(output, format!("{line}\n"));
}

#[test]
fn messages_and_first_registrations_keep_their_order_on_many_threads() {
    let lines = (0..6000)
        .map(|id| order(id, TOTAL).replace("shop.Order", &format!("shop.Order{}", id / 300)));
    let output = Sandbox::new()
        .run(
            "convert --from json --to avro --registry mock://order --output-format length-prefixed",
            lines.collect::<String>(),
        )
        .bytes();
    let (mut rest, mut ids) = (&output[..], Vec::new());
    while let Some((length, tail)) = rest.split_first_chunk() {
        let (value, tail) = tail.split_at(u32::from_be_bytes(*length) as usize);
        ids.push(usize::from(value[4]));
        rest = tail;
    }
    assert_eq!(ids, (0..6000).map(|id| id / 300 + 1).collect::<Vec<_>>());
}

#[test]
fn a_message_comes_out_while_the_input_stays_open() {
    let sandbox = Sandbox::new();
    let mut child = sandbox
        .command("convert --from json --to readable")
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for id in 0..3 {
        input.write_all(order(id, TOTAL).as_bytes()).unwrap();
        assert_eq!(
            output.next().unwrap().unwrap(),
            format!(r#"{{"id":{id},"total":12.34}}"#)
        );
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_dry_run_registers_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(
        "convert --from json --to avro --topic orders --dry-run -o out",
        order(1, TOTAL),
    );
    assert!(
        outcome
            .stderr
            .contains("`orders-value` would get a new Avro schema"),
        "{}",
        outcome.stderr
    );
    assert!(
        outcome.stderr.contains("1 would be written"),
        "{}",
        outcome.stderr
    );
    assert_eq!(outcome.ok(), "");
    assert!(!sandbox.path("out").exists() && !sandbox.path("kconv-registry").exists());
}

#[test]
fn the_reading_sides_transforms_run_before_the_writing_sides() {
    let sandbox = Sandbox::new();
    for side in ["from", "to"] {
        let settings = format!(
            "key.converter=ByteArray\nvalue.converter=Json\nvalue.converter.schemas.enable=false\n\
             transforms=wrap\ntransforms.wrap.type=HoistField$Value\ntransforms.wrap.field={side}\n"
        );
        sandbox.write(&format!("{side}.properties"), settings);
    }
    let output = sandbox
        .run(
            "convert --from from.properties --to to.properties --output-format lines",
            "1",
        )
        .ok();
    assert_eq!(output, "{\"to\":{\"from\":1}}\n");
}

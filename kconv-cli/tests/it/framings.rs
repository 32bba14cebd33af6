//! Finding the messages in an input, and keeping all their parts in the output.

use crate::support::{Sandbox, json_lines};

const COPY: &str = "convert --from plain-json --to plain-json";
const INFER: &str = "convert --infer-schema --to readable";
const MESSAGE: &str = "{\"topic\":\"t\",\"key\":\"k\",\"value\":\"{\\\"a\\\":2}\"}\n";

#[test]
fn an_array_is_one_value_unless_records_are_wanted() {
    let sandbox = Sandbox::new();
    let record = r#"{"type":"record","name":"R","fields":[{"name":"a","type":"long"}]}"#;
    sandbox
        .write("record", record)
        .write("array", format!(r#"{{"type":"array","items":{record}}}"#));
    let schema = sandbox.run("schema infer", r#"{"a":1}"#).ok();
    for text in [
        "[\n{\"a\":1},\n{\"a\":2}\n]\n",
        "[{\"a\":1},{\"a\":2}]",
        "[{\"a\":1}\n,{\"a\":2}\n]",
        "\u{feff}[\r\n  {\r\n    \"a\": 1\r\n  },\r\n\r\n  {\"a\": 2\r\n  }\r\n]\r\n",
    ] {
        for whole in [COPY, "convert --schema array --to readable"] {
            assert_eq!(
                sandbox.run(whole, text).ok(),
                "[{\"a\":1},{\"a\":2}]\n",
                "{text}"
            );
        }
        for records in [INFER, "convert --schema record --to readable"] {
            assert_eq!(
                sandbox.run(records, text).ok(),
                "{\"a\":1}\n{\"a\":2}\n",
                "{text}"
            );
        }
        assert_eq!(sandbox.run("schema infer", text).ok(), schema);
    }
}

#[test]
fn an_array_may_be_larger_than_any_message() {
    let items: Vec<_> = (0..40_000).map(|n| format!("{{\"n\":{n}}}")).collect();
    let arguments = format!("{INFER} --from-set limits.message.bytes=100");
    let output = Sandbox::new()
        .run(&arguments, format!("[{}]", items.join(",")))
        .ok();
    assert!(output.lines().eq(&items));
}

#[test]
fn a_bad_item_fails_alone_and_an_array_that_is_cut_short_fails_the_run() {
    let (sandbox, text) = (Sandbox::new(), "[\n1,\n\n  oops,\n3\n]");
    assert!(
        sandbox
            .run(INFER, text)
            .failed(1)
            .contains("line 4, item 2")
    );
    assert!(
        sandbox
            .run(INFER, "[1,]")
            .failed(1)
            .contains("one too many")
    );

    let tolerant = format!("{INFER} --from-set errors.tolerance=all");
    assert_eq!(sandbox.run(&tolerant, text).ok(), "1\n3\n");
    for cut in ["[", "[1,", "[1,2\n"] {
        assert!(
            sandbox
                .run(&tolerant, cut)
                .failed(1)
                .contains("ends inside an array"),
            "{cut}"
        );
    }
}

#[test]
fn data_with_the_names_of_a_message_is_data() {
    let sandbox = Sandbox::new();
    for line in [
        r#"{"topic":"room/1","timestamp":17,"value":"21.5"}"#,
        r#"{"topic":"room","timestamp":17,"value":21.5}"#,
        r#"{"topic":"room","timestamp":"noon","value":"warm"}"#,
        r#"{"topic":"room","partition":0,"offset":1,"key":"k","value":{"a":1}}"#,
    ] {
        for from in [
            "--infer-schema",
            "--from plain-json",
            "--from string",
            "--from bytes",
        ] {
            let to = if from.contains("js") || from.contains("infer") {
                "readable"
            } else {
                &from[7..]
            };
            let arguments = format!("convert {from} --to {to} --output-format lines");
            assert_eq!(
                sandbox.run(&arguments, line).ok().trim_end(),
                line,
                "{from}"
            );
        }
    }
}

#[test]
fn what_may_be_a_message_or_a_value_is_an_error() {
    let (sandbox, line) = (
        Sandbox::new(),
        r#"{"topic":"room","timestamp":17,"value":"21.5"}"#,
    );
    for (command, line) in [
        (INFER, line),
        (INFER, r#"{"topic":"room","key":"heat","value":"21.5"}"#),
        (COPY, line),
        ("schema infer", line),
        ("convert --from bytes --to bytes", line),
        ("convert --from string --to string", line),
        ("convert --from string --to string", MESSAGE),
    ] {
        assert!(
            sandbox
                .run(command, line)
                .failed(2)
                .contains("--input-format"),
            "{command}"
        );
        let is_convert = command.starts_with("convert");
        let shown = if is_convert {
            " --output-format messages"
        } else {
            ""
        };
        let [values, messages] = ["lines", "messages"].map(|framing| {
            sandbox
                .run(&format!("{command} --input-format {framing}{shown}"), line)
                .ok()
        });
        assert_ne!(values, messages);
    }
    assert_eq!(sandbox.run(INFER, MESSAGE).ok(), MESSAGE);
}

#[test]
fn a_dump_that_is_not_utf8_is_not_taken_for_values() {
    let line = b"{\"topic\":\"t\",\"partition\":0,\"offset\":4,\"key\":null,\"payload\":\"\xff\"}";
    let errors = Sandbox::new()
        .run("convert --from bytes --to bytes", line)
        .failed(1);
    assert!(errors.contains("not UTF-8"), "{errors}");
}

#[test]
fn no_part_of_a_line_hides_another() {
    let run = |line: &str| Sandbox::new().run(&format!("{COPY} --input-format messages"), line);
    for twice in [r#""value":"1","value":"2""#, r#""value":"1","payload":"2""#] {
        assert!(
            run(&format!(r#"{{"topic":"t",{twice}}}"#))
                .failed(1)
                .contains("given twice")
        );
    }
    let output = run(r#"{"topic":"t","headers":{"a":"1","a":"2"}}"#).ok();
    assert!(
        output.contains(r#""headers":[["a","1"],["a","2"]]"#),
        "{output}"
    );
}

#[test]
fn messages_after_lines_keep_their_keys_and_topics() {
    let sandbox = Sandbox::new();
    sandbox
        .write("lines", "1\n")
        .write("empty", "")
        .write("messages", MESSAGE);
    for command in [COPY, "convert --from plain-json --to string"] {
        let output = json_lines(
            &sandbox
                .run(&format!("{command} empty lines messages"), "")
                .ok(),
        );
        assert_eq!(
            (&output[0]["topic"], &output[0]["value"]),
            (&"kconv".into(), &"1".into())
        );
        assert_eq!(
            (&output[1]["topic"], &output[1]["key"]),
            (&"t".into(), &"k".into())
        );
    }
    // A pipe cannot be looked at ahead of its turn.
    let piped = format!("{COPY} lines -");
    assert!(
        sandbox
            .run(&piped, MESSAGE)
            .failed(2)
            .contains("--output-format messages")
    );
    assert_eq!(sandbox.run(&piped, "2").ok(), "1\n2\n");
    let asked = format!("{piped} --output-format lines");
    assert_eq!(sandbox.run(&asked, MESSAGE).ok(), "1\n{\"a\":2}\n");
}

#[test]
fn a_value_is_not_parted_from_the_header_that_holds_its_schema_id() {
    let arguments = "convert --infer-schema --to avro --output-format length-prefixed --to-set \
        value.converter.value.schema.id.serializer=io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
    let errors = Sandbox::new().run(arguments, "1").failed(2);
    assert!(errors.contains("--output-format messages"), "{errors}");
}

#[test]
fn a_dump_with_a_flaw_is_not_read_as_values_in_silence() {
    let (sandbox, copy) = (Sandbox::new(), "convert --from plain-json --to plain-json");
    for (flaw, named) in [
        (r#""offset":"17""#, "`offset`"),
        (r#""offset":17,"remark":1"#, "`remark`"),
    ] {
        let line = format!(r#"{{"topic":"t","partition":0,{flaw},"value":"1"}}"#);
        let run = sandbox.run(copy, &line);
        assert!(
            run.stderr.contains("like a dump") && run.stderr.contains(named),
            "{run:?}"
        );
        assert_eq!(run.ok().trim_end(), line);
        assert_eq!(
            sandbox
                .run(&format!("{copy} --input-format lines"), &line)
                .stderr,
            ""
        );
    }
}

#[test]
fn an_inferred_schema_is_not_blamed_for_a_line_that_is_no_json() {
    let errors = Sandbox::new()
        .run(
            "convert --infer-schema --to json",
            "{\"a\":1}\n{\"a\":1,}\n",
        )
        .failed(1);
    assert!(
        errors.contains("line 2") && !errors.contains("inferred"),
        "{errors}"
    );
}

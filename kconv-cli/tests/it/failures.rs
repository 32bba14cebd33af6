//! What a run says, keeps and leaves alone when something goes wrong.

use std::io::Read;

use crate::support::{Sandbox, TOTAL, json_lines, order, sample};

fn one_bad_of_three() -> String {
    [order(1, TOTAL), order(2, "true"), order(3, TOTAL)].concat()
}

#[test]
fn bad_messages() {
    let good = order(1, TOTAL);
    let truncated = format!("{good}{}\n{good}", &good[..good.len() - 9]);
    let bad_key = r#"{"topic":"orders","partition":0,"offset":17,"key":"k-1","value":null}"#;
    let transcript = Sandbox::new().transcript(&[
        ("convert --from json --to readable", &one_bad_of_three()),
        (
            "convert --from json --to readable --from-set errors.log.include.messages=true",
            &order(2, "true"),
        ),
        ("convert --from json --to readable", &truncated),
        (
            "convert --from json --to json --from-set key.converter=JsonConverter",
            bad_key,
        ),
        (
            "convert --from json --to readable --input-format length-prefixed",
            &good,
        ),
        (
            "convert --from json --to readable --input-format messages",
            &good,
        ),
        (
            "convert --from json --to json --input-format messages",
            r#"{"topic":"t","vaule":"1"}"#,
        ),
        (
            "convert --from avro --to json",
            r#"{"topic":"t","value":{"base64":"AAAAAAkC"}}"#,
        ),
        (
            "convert --from avro --to json",
            r#"{"topic":"t","value":{"base64":"AAAA"}}"#,
        ),
        (
            "convert --from avro --to json",
            r#"{"topic":"t","value":{"base64":"AAAAAAAAACo="}}"#,
        ),
        (
            "convert --from string --to string --input-format messages --output-format lines",
            r#"{"topic":"t","value":"a\nb"}"#,
        ),
    ]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn bad_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", order(1, TOTAL));
    let transcript = sandbox.transcript(&[
        ("convert --from jsno --to avro", ""),
        ("convert --from readable --to avro", ""),
        ("convert --from missing.properties --to avro", ""),
        ("convert missing.jsonl --from json --to avro", ""),
        ("convert in.jsonl --from json --to avro -o ./in.jsonl", ""),
        ("convert --from json --to avro --to-set hunter2", ""),
        (
            "convert --from json --to json --to-set value.converter.decimal.format=DIGITS",
            "",
        ),
        (
            "convert --from json --to json --to-set dt.batching.max.size=100",
            "",
        ),
    ]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn every_wrong_format_is_told_the_right_one() {
    let formats = [
        ("json", "JsonConverter"),
        ("plain-json", "schemas.enable=false"),
        ("avro", "AvroConverter"),
        ("json-schema", "JsonSchemaConverter"),
        ("protobuf", "ProtobufConverter"),
        ("string", "StringConverter"),
    ];
    let sandbox = Sandbox::new();
    for (written, advice) in formats {
        let there = format!(
            "convert --from json --to {written} --topic {written} --output-format messages"
        );
        let message = sandbox.run(&there, order(1, TOTAL)).bytes();
        // Any bytes are a string, and an envelope is plain JSON too.
        let can_fail =
            |read| read != written && read != "string" && (written, read) != ("json", "plain-json");
        for (read, _) in formats.into_iter().filter(|(read, _)| can_fail(*read)) {
            let errors = sandbox
                .run(&format!("convert --from {read} --to json"), &message)
                .failed(1);
            let help = errors.split_once("help:").map_or("", |(_, help)| help);
            assert!(help.contains(advice), "{written} read as {read}: {errors}");
        }
    }
}

#[test]
fn tolerated_failures_are_counted_and_kept_fit_to_be_fed_in_again() {
    for side in ["from", "to"] {
        let sandbox = Sandbox::new();
        let arguments = format!(
            "convert --from json --to readable --{side}-set errors.tolerance=all --dead-letters dead"
        );
        let outcome = sandbox.run(&arguments, one_bad_of_three());
        assert!(
            outcome.stderr.contains("2 written, 1 skipped"),
            "{}",
            outcome.stderr
        );
        assert_eq!(outcome.ok().lines().count(), 2);

        let [letter] = &json_lines(&sandbox.read("dead"))[..] else {
            panic!("expected one dead letter")
        };
        assert_eq!(letter["value"], order(2, "true").trim_end());
        let stage = serde_json::json!(["__connect.errors.stage", "VALUE_CONVERTER"]);
        assert!(letter["headers"].as_array().unwrap().contains(&stage));
        let again = sandbox
            .run(
                "convert dead --from plain-json --to plain-json --output-format lines",
                "",
            )
            .ok();
        assert_eq!(json_lines(&again), json_lines(&order(2, "true")));
    }
}

#[test]
fn an_outage_is_not_tolerated() {
    let closed_port = format!("127.0.0.1:{}", kconv_test_servers::free_port());
    let arguments = format!(
        "convert --from json --to avro --registry http://{closed_port} --to-set errors.tolerance=all \
         --to-set value.converter.max.retries=0 --dead-letters dead"
    );
    let sandbox = Sandbox::new();
    sandbox.run(&arguments, order(1, TOTAL)).failed(3);
    assert_eq!(sandbox.read("dead"), "");
}

#[test]
fn a_failed_run_leaves_the_output_file_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("out", "precious");
    sandbox
        .run(
            "convert --from json --to readable -o out",
            one_bad_of_three(),
        )
        .failed(1);
    assert_eq!(sandbox.read("out"), "precious");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);

    sandbox
        .run("convert --from json --to readable -o out", order(1, TOTAL))
        .ok();
    assert_eq!(sandbox.read("out"), "{\"id\":1,\"total\":12.34}\n");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let (sandbox, file) = (Sandbox::new(), sample("orders.messages.jsonl.gz"));
    let mut child = sandbox
        .command(&format!("convert {file} --from json --to json"))
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(0), &b""[..])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let errors = Sandbox::new()
        .run(
            "convert --from json --to json -o /dev/full",
            order(1, TOTAL),
        )
        .failed(3);
    assert!(
        errors.contains("cannot write /dev/full: No space left"),
        "{errors}"
    );
}

#[test]
fn control_characters_in_data_stay_out_of_errors() {
    let line = r#"{"topic":"\u001b[2Jt","offset":1,"value":"{\"\u001b[2J\":"}"#;
    let arguments = "convert --from json --to json --from-set errors.log.include.messages=true";
    let errors = Sandbox::new().run(arguments, line).failed(1);
    assert!(
        errors.contains("[2J") && !errors.contains('\u{1b}'),
        "{errors:?}"
    );
}

#[test]
fn the_help_of_a_library_error_names_the_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("commented", "// A remark.\n{}");
    let fields = (0..=100_000).map(|number| format!("\"f{number}\":1"));
    let wide = format!("{{{}}}", Vec::from_iter(fields).join(","));
    for (arguments, input, status, flag) in [
        (
            "convert --from json --to json",
            "Obj\x01",
            2,
            "`kconv convert --from avro`",
        ),
        (
            "convert --schema commented --to json",
            "1",
            2,
            "--language avro",
        ),
        (
            "convert --infer-schema --to json",
            &wide,
            1,
            "--schema FILE",
        ),
    ] {
        let errors = sandbox.run(arguments, input).failed(status);
        assert!(errors.contains(flag), "{arguments}: {errors}");
    }
}

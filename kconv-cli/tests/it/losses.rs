//! What a run refuses so that nothing is lost, and that the advice of each refusal works.

use crate::support::{Sandbox, TOTAL, json_lines, order};

const A_TO_B: &str = "convert --from avro --from-set value.converter.schema.registry.url=file:a \
                      --to avro --to-set value.converter.schema.registry.url=file:b";
const ID_IN_HEADER: &str = "--to-set key.converter.key.schema.id.serializer=\
                            io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";

/// A message whose value is Avro in the registry `a`. Its key is written by `key_settings`.
fn keyed(sandbox: &Sandbox, key_settings: &str) -> String {
    let key = r#"{"schema":{"type":"int32"},"payload":7}"#;
    let line = serde_json::json!({"topic": "t", "key": key, "value": order(1, TOTAL)});
    let arguments = format!(
        "convert --from json --from-set key.converter=Json --to avro --registry file:a {key_settings}"
    );
    sandbox.run(&arguments, line.to_string()).ok()
}

#[test]
fn a_key_does_not_take_its_id_to_another_registry() {
    for key_settings in ["", ID_IN_HEADER] {
        let sandbox = Sandbox::new();
        let message = keyed(&sandbox, key_settings);
        let tolerant = format!("{A_TO_B} --from-set errors.tolerance=all");
        let errors = sandbox.run(&tolerant, &message).failed(2);
        assert!(
            errors.contains("`--from-set key.converter=AvroConverter`"),
            "{errors}"
        );

        let carrying = format!("{A_TO_B} --from-set key.converter=AvroConverter");
        let carried = sandbox.run(&carrying, &message).ok();
        let read =
            "convert --from avro --from-set key.converter=Avro --registry file:b --to readable";
        assert_eq!(
            sandbox.run(read, carried).ok().trim_end(),
            r#"{"topic":"t","key":"7","value":"{\"id\":1,\"total\":12.34}"}"#
        );
        assert!(!sandbox.path("kconv-registry").exists());

        let key = |lines: &str| json_lines(lines)[0]["key"].clone();
        for keeping in [
            &format!("{A_TO_B} --from-set key.converter=ByteArrayConverter"),
            "convert --from avro --to avro --registry file:a",
            "convert --from avro --to json --registry file:a",
        ] {
            assert_eq!(key(&sandbox.run(keeping, &message).ok()), key(&message));
        }
    }
}

#[test]
fn other_keys_pass_between_two_registries() {
    let sandbox = Sandbox::new();
    let mut message = json_lines(&keyed(&sandbox, "")).remove(0);
    // The last two are an int32 and an int64.
    for key in [
        "null",
        r#""k""#,
        r#"{"base64":"AAAAKg=="}"#,
        r#"{"base64":"AAAAAAAAACo="}"#,
    ] {
        message["key"] = serde_json::from_str(key).unwrap();
        let output = sandbox.run(A_TO_B, message.to_string()).ok();
        assert_eq!(json_lines(&output)[0]["key"], message["key"]);
    }
}

#[test]
fn data_without_a_schema_becomes_anything_only_on_request() {
    let keyed = r#"{"topic":"t","key":"{\"a\":1}","value":null}"#;
    for (command, input) in [
        ("convert --from plain-json --to avro", r#"{"a":1}"#),
        (
            "convert --from json --to avro",
            r#"{"schema":null,"payload":1}"#,
        ),
        (
            "convert --from plain-json --to avro --output-format avro-file",
            "[1]",
        ),
        ("schema register --from plain-json --to avro", "1"),
        (
            "convert --from json --to avro --from-set key.converter=Json \
             --from-set key.converter.schemas.enable=false",
            keyed,
        ),
    ] {
        let sandbox = Sandbox::new();
        let errors = sandbox.run(command, input).failed(1);
        for offer in [
            "--infer-schema",
            "--schema",
            "`allow.loss=schema`",
            "--allow-loss schema",
        ] {
            assert!(errors.contains(offer), "{command}: {errors}");
        }
        assert!(!sandbox.path("kconv-registry").exists());
        for allowing in ["--allow-loss schema", "--to-set allow.loss=schema"] {
            assert!(
                !sandbox
                    .run(&format!("{command} {allowing}"), input)
                    .bytes()
                    .is_empty()
            );
        }
    }
    Sandbox::new()
        .run("convert --from plain-json --to avro", "null")
        .ok();
}

#[test]
fn allow_loss_holds_for_both_sides_and_over_a_file() {
    let sandbox = Sandbox::new();
    let settings = "key.converter=ByteArray\nvalue.converter=Json\nallow.loss=none";
    sandbox.write("json.properties", settings);
    let line = r#"{"topic":"t","value":null,"headers":[["h","007"]]}"#;
    let header = |flag: &str| {
        let arguments = format!("convert --from json.properties --to json {flag}");
        json_lines(&sandbox.run(&arguments, line).ok())[0]["headers"][0][1].clone()
    };
    assert_eq!(header("--allow-loss null"), "007");
    assert_eq!(header("--allow-loss null,guess"), "7");
    assert_eq!(header("--allow-loss guess --allow-loss null"), "7");
    assert_eq!(header("--allow-loss all --from-set allow.loss=none"), "007");
    let errors = sandbox
        .run("convert --from json --to json --allow-loss nul", "")
        .failed(2);
    assert!(errors.contains("allow.loss"), "{errors}");
}

#[test]
fn a_setting_on_the_command_line_reaches_a_converter_that_the_worker_names() {
    let sandbox = Sandbox::new();
    sandbox
        .write("w.properties", "key.converter=Json\nvalue.converter=Json")
        .write("c.json", "{}");
    let arguments = "convert --from c.json --worker w.properties --to readable \
                     --from-set value.converter.schemas.enable=false";
    assert_eq!(sandbox.run(arguments, "{\"a\":1}").ok(), "{\"a\":1}\n");
}

#[test]
fn the_limits_that_are_given_hold_for_schema_files_and_inference() {
    let sandbox = Sandbox::new();
    let deep = format!("{}1{}", "{\"a\":".repeat(3), "}".repeat(3));
    sandbox.write(
        "deep.avsc",
        sandbox.run("schema infer --to avro", &deep).ok(),
    );
    for command in [
        "schema infer --to-set",
        "schema translate deep.avsc --to connect --to-set",
        "convert --schema deep.avsc --to readable --from-set",
    ] {
        sandbox
            .run(&format!("{command} limits.nesting=9"), &deep)
            .ok();
        let refused = sandbox.run(&format!("{command} limits.nesting=2"), &deep);
        assert!(
            refused.status != 0 && refused.stderr.contains("limits.nesting"),
            "{command}"
        );
    }
}

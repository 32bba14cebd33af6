//! `kconv schema`, and plain JSON under a schema.

use crate::support::{Sandbox, TOTAL, json_lines, order};

const EVENTS: &str = "{\"id\":1,\"tags\":[\"a\"]}\n{\"id\":2,\"tags\":[],\"price\":1.5}\n";

#[test]
fn commands() {
    let sandbox = Sandbox::new();
    let message = order(1, TOTAL);
    sandbox
        .write("order.json", &message)
        .write("bad.avsc", r#"{"type":"record","name":"A"}"#);
    sandbox.write("shop.proto", "syntax = \"proto3\";\nimport \"money.proto\";\nmessage A { int32 a = 1; }\nmessage B { Money b = 1; }\n");
    sandbox.write(
        "money.proto",
        "syntax = \"proto3\";\nmessage Money { int64 cents = 1; }\n",
    );
    let transcript = sandbox.transcript(&[
        ("schema translate order.json --to avro", ""),
        ("schema translate shop.proto --to connect --message B --reference money.proto=money.proto", ""),
        ("schema translate shop.proto --to connect --message C --reference money.proto=money.proto", ""),
        ("schema translate bad.avsc --to connect", ""),
        ("schema infer --name shop.Event --to protobuf", EVENTS),
        ("schema infer", "{\"id\":1}\n{\"id\":\"two\"}"),
        ("schema print --from json --to avro --topic orders", &message),
        ("schema check --from json --to avro --topic orders", &message),
        ("schema register --schema order.json --to avro --topic orders", ""),
        ("schema check --from json --to avro --topic orders", &message),
        ("schema register --from json --to json", &message),
        ("schema fetch --subject orders-value", ""),
        ("schema fetch --id 1748813013 --to json-schema", ""),
        ("schema fetch --subject orders", ""),
        ("schema fetch --subject orders-value --version 2", ""),
        ("schema fetch --id 2", ""),
    ]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn what_is_registered_ahead_is_what_the_converter_looks_up() {
    for format in ["Avro", "JsonSchema", "Protobuf"] {
        let sandbox = Sandbox::new();
        let settings = format!(
            "key.converter=ByteArray\nvalue.converter={format}\nvalue.converter.schema.registry.url=file:registry\n\
             value.converter.auto.register.schemas=false\ntransforms=mark,route\n\
             transforms.mark.type=InsertField$Value\ntransforms.mark.topic.field=origin\n\
             transforms.route.type=RegexRouter\ntransforms.route.regex=.*\ntransforms.route.replacement=routed\n"
        );
        let run = |command| {
            sandbox.run(
                &format!("{command} --from json --to source.properties"),
                order(1, TOTAL),
            )
        };
        sandbox.write("source.properties", settings);
        run("convert").failed(1);

        let printed = json_lines(&run("schema print").ok()).remove(0);
        let registered = run("schema register").ok();
        assert!(
            registered.starts_with("routed-value: id ") && registered.ends_with(", version 1\n")
        );
        let fetched = sandbox
            .run(
                "schema fetch --subject routed-value --from source.properties",
                "",
            )
            .ok();
        assert_eq!(
            fetched.trim_end(),
            printed["schema"].as_str().unwrap().trim_end()
        );
        assert_eq!(run("convert").ok().lines().count(), 1);
    }
}

#[test]
fn plain_json_is_read_under_a_schema_in_any_language() {
    let sandbox = Sandbox::new();
    for language in ["connect", "avro", "json-schema", "protobuf"] {
        let schema = sandbox
            .run(
                &format!("schema translate --to {language}"),
                order(1, TOTAL),
            )
            .ok();
        sandbox.write(
            "schema",
            format!("\u{feff}{}", schema.replace('\n', "\r\n")),
        );
        let output = sandbox.run(
            "convert --schema schema --to readable",
            "{\"id\":1,\"total\":1.5}\nnull\n",
        );
        assert_eq!(
            output.ok(),
            "{\"id\":1,\"total\":1.50}\nnull\n",
            "{language}"
        );
        sandbox
            .run(
                "convert --schema schema --to readable",
                r#"{"id":1,"total":1.5,"tip":1}"#,
            )
            .failed(1);
    }
}

#[test]
fn an_inferred_schema_takes_plain_json_to_avro() {
    let sandbox = Sandbox::new();
    let avro = sandbox
        .run("convert --infer-schema --to avro", EVENTS)
        .bytes();
    let back = sandbox
        .run(
            "convert --from avro --to readable --output-format lines",
            avro,
        )
        .ok();
    assert_eq!(
        back,
        "{\"id\":1,\"tags\":[\"a\"],\"price\":null}\n{\"id\":2,\"tags\":[],\"price\":1.5}\n"
    );
}

#[test]
fn a_later_message_is_never_cut_to_fit() {
    let after = |first: &str, later: &str| format!("{{\"n\":{first}}}\n{later}\n");
    let run = "convert --infer-schema=1 --to readable";
    let transcript = Sandbox::new().transcript(&[
        (run, &after("1", r#"{"n":1,"more":2}"#)),
        (run, &after("1", r#"{"n":1.5}"#)),
        (run, &after("1", r#"{"n":"1"}"#)),
        (run, &after("1", r#"{"n":99999999999999999999}"#)),
        (run, &after("1", "{}")),
        (run, &after("0.5", r#"{"n":9007199254740993}"#)),
        (run, &after("\"text\"", r#"{"n":1}"#)),
        (run, &after("true", r#"{"n":2}"#)),
        (run, &after("[1]", r#"{"n":{"a":1}}"#)),
        ("convert --infer-schema --from json --to avro", ""),
    ]);
    insta::assert_snapshot!(transcript);
}

#[test]
fn inference_looks_ahead_for_256_mebibytes() {
    let frame = |value: &[u8]| [&(value.len() as u32).to_be_bytes()[..], value].concat();
    // Inference passes over what is no text, and the run skips it.
    let mebibyte = frame(&vec![0xff; 1 << 20]);
    let converted = |mebibytes| {
        let input = [frame(b"1"), mebibyte.repeat(mebibytes), frame(b"2.5")].concat();
        let arguments = "convert --infer-schema --from-set errors.tolerance=all --to readable";
        Sandbox::new()
            .write("input", input)
            .run(&format!("{arguments} input"), "")
            .ok()
    };
    assert_eq!(converted(255), "1.0\n2.5\n");
    assert_eq!(converted(257), "1\n");
}

#[test]
fn inference_looks_at_1000_values() {
    let after = |integers| {
        Sandbox::new().run(
            "convert --infer-schema --to readable",
            "1\n".repeat(integers) + "2.5",
        )
    };
    assert!(after(999).ok().ends_with("2.5\n"));
    assert!(after(1000).failed(1).contains("--infer-schema=1000"));
}

//! The framing `parquet`.

use crate::support::{Sandbox, TOTAL, json_lines, order, sample};

const WRITE: &str = "convert --from json --to parquet -o f.parquet";
const READ: &str = "convert f.parquet --from parquet --to json";

/// An envelope with optional fields of these names and types.
fn envelope(fields: &[(&str, &str)], payload: &str) -> String {
    let field = |(name, base_type): &(&str, &str)| {
        format!(r#"{{"type":"{base_type}","optional":true,"field":"{name}"}}"#)
    };
    let fields = fields.iter().map(field).collect::<Vec<_>>().join(",");
    format!(r#"{{"schema":{{"type":"struct","fields":[{fields}]}},"payload":{payload}}}"#) + "\n"
}

#[test]
fn debeziums_messages_come_back_whole() {
    let sandbox = Sandbox::new();
    let orders = std::fs::read(sample("orders.messages.jsonl.gz")).unwrap();
    let direct = sandbox.run("convert --from json --to json", &orders).ok();
    for keys in ["", "--from-set key.converter=JsonConverter"] {
        let write = format!("{WRITE} --columns key,headers --columns coordinates {keys}");
        sandbox.run(&write, &orders).ok();
        let read = sandbox.run(READ, "").ok();
        assert_eq!(read.lines().count(), 1085);
        for (found, expected) in read.lines().zip(direct.lines()) {
            assert_eq!(found, expected);
        }
    }
    assert!(!sandbox.path("kconv-registry").exists());
}

#[test]
fn tombstones_are_errors_unless_they_are_kept_or_dropped() {
    let (sandbox, lines) = (Sandbox::new(), format!("null\n{}null\n", order(1, TOTAL)));
    let plain = "convert --from plain-json --to parquet -o f.parquet";
    for (write, lines) in [(WRITE, &*lines), (plain, "{\"a\":1}\nnull\n")] {
        let error = sandbox.run(write, lines).failed(1);
        let names_both = error.contains("--columns key") && error.contains("--drop-tombstones");
        assert!(names_both && !sandbox.path("f.parquet").exists(), "{error}");
    }
    let written = sandbox.run(&format!("{WRITE} --drop-tombstones"), &lines);
    assert_eq!(written.stderr, "");
    assert_eq!(sandbox.run(READ, "").ok(), order(1, TOTAL));

    let written = sandbox.run(&format!("{WRITE} --columns key"), &lines);
    assert_eq!(written.stderr, "");
    assert_eq!(
        sandbox
            .run(&format!("{READ} --output-format lines"), "")
            .ok(),
        lines
    );
}

#[test]
fn a_later_schema_is_written_only_if_nothing_changes() {
    let sandbox = Sandbox::new();
    let lines = [
        envelope(&[("a", "int32"), ("b", "string")], r#"{"a":1,"b":"x"}"#),
        envelope(&[("a", "int64"), ("c", "int32")], r#"{"a":2,"c":null}"#),
        envelope(&[("a", "int32"), ("c", "int32")], r#"{"a":3,"c":4}"#),
        envelope(&[("b", "int32")], r#"{"b":5}"#),
    ];
    let error = sandbox.run(WRITE, lines.concat()).failed(1);
    for part in [
        "line 3",
        "field `c`",
        "another file",
        "--allow-loss undeclared",
    ] {
        assert!(error.contains(part), "{error}");
    }
    assert!(!sandbox.path("f.parquet").exists());

    let tolerant = format!("{WRITE} --from-set errors.tolerance=all --dead-letters failed");
    sandbox.run(&tolerant, lines.concat()).ok();
    assert_eq!(json_lines(&sandbox.read("failed")).len(), 2);
    let read = sandbox
        .run("convert f.parquet --from json --to readable", "")
        .ok();
    assert_eq!(read, "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":null}\n");
}

#[test]
fn plain_json_takes_an_inferred_schema() {
    let (sandbox, lines) = (Sandbox::new(), "{\"a\":1}\n{\"a\":2.5,\"b\":[true]}\n");
    let write = "convert --from plain-json --output-format parquet --to avro -o f.parquet";
    assert!(
        sandbox
            .run(write, lines)
            .failed(1)
            .contains("--infer-schema")
    );
    sandbox.run(&format!("{write} --infer-schema"), lines).ok();
    let read = sandbox
        .run("convert f.parquet --from parquet --to plain-json", "")
        .ok();
    assert_eq!(read, "{\"a\":1.0,\"b\":null}\n{\"a\":2.5,\"b\":[true]}\n");
}

#[test]
fn the_largest_uint64_comes_back() {
    let (sandbox, row) = (Sandbox::new(), "{\"id\":18446744073709551615}\n");
    sandbox.write(
        "m.proto",
        r#"syntax = "proto3"; message M { uint64 id = 1; }"#,
    );
    let messages = sandbox
        .run("convert --schema m.proto --topic t --to protobuf", row)
        .ok();
    let write = "convert --from protobuf --to parquet --columns all -o f.parquet";
    sandbox.run(write, messages).ok();

    let again = sandbox
        .run("convert f.parquet --from parquet --to protobuf", "")
        .ok();
    let readable = "--to readable --output-format lines";
    assert_eq!(
        sandbox
            .run(&format!("convert --from protobuf {readable}"), again)
            .ok(),
        row
    );
    assert_eq!(
        sandbox
            .run(&format!("convert f.parquet --from parquet {readable}"), "")
            .ok(),
        row
    );
    // Java would wrap it around, so it gets no such envelope.
    assert!(sandbox.run(READ, "").failed(1).contains("range"));
}

#[test]
fn protobufs_times_keep_their_nanoseconds() {
    let sandbox = Sandbox::new();
    let proto = r#"syntax = "proto3";
        import "google/protobuf/timestamp.proto";
        import "google/type/timeofday.proto";
        message M {
          google.protobuf.Timestamp at = 1;
          repeated google.protobuf.Timestamp seen = 2;
          map<string, google.type.TimeOfDay> opens = 3;
        }"#;
    sandbox.write("m.proto", proto);
    let publish = "convert --schema m.proto --topic t --to protobuf";
    let write = "convert --from protobuf --to parquet --columns all -o f.parquet";
    let read_back = || {
        let again = sandbox.run("convert f.parquet --from parquet --to protobuf", "");
        let readable = "convert --from protobuf --to readable --output-format lines";
        sandbox.run(readable, again.ok()).ok()
    };

    let row = r#"{"at":"2026-01-02T03:04:05.072229523Z","seen":["1969-12-31T23:59:59.999999999Z"],"opens":{"mon":"08:00:00.000000001"}}"#;
    let messages = sandbox.run(publish, row).ok();
    sandbox.run(write, &messages).ok();
    assert_eq!(read_back().trim_end(), row);

    let row = r#"{"at":"0001-01-01T00:00:00Z","seen":[],"opens":{}}"#;
    let messages = sandbox.run(publish, row).ok();
    let remedy = "time.precision=microseconds";
    assert!(sandbox.run(write, &messages).failed(1).contains(remedy));
    let write = format!("{write} --from-set value.converter.{remedy}");
    sandbox.run(&write, &messages).ok();
    assert_eq!(read_back().trim_end(), row);
}

#[test]
fn an_empty_input_gives_an_empty_file() {
    let sandbox = Sandbox::new();
    sandbox.run(WRITE, "").ok();
    assert_eq!(
        sandbox
            .run("convert f.parquet --from json --to json", "")
            .ok(),
        ""
    );
}

#[test]
fn what_cannot_work_says_what_can() {
    let sandbox = Sandbox::new();
    sandbox.run(WRITE, order(1, TOTAL)).ok();
    let file = std::fs::read(sandbox.path("f.parquet")).unwrap();
    sandbox.write("cut.parquet", &file[..file.len() - 1]);
    for (arguments, status, advice) in [
        ("convert --from parquet --to json", 2, "save it as a file"),
        (
            "convert f.parquet --from avro --to json",
            2,
            "--from parquet",
        ),
        (
            "convert cut.parquet --from parquet --to json",
            1,
            "cut short",
        ),
        (
            "convert --from json --to json --columns key",
            2,
            "--to parquet",
        ),
        (
            "convert --from json --to parquet --columns keys",
            2,
            "key, headers",
        ),
        (
            "convert --from json --to parquet --to-set transforms=a",
            2,
            "--from-set",
        ),
        (
            "convert --from json --to json --drop-tombstones",
            2,
            "Filter",
        ),
        ("emit --to json --output-format parquet", 2, "kconv convert"),
    ] {
        let error = sandbox.run(arguments, &file).failed(status);
        assert!(error.contains(advice), "{arguments}: {error}");
    }
}

//! `--schema` in the target's own language, and the commands for subjects.

use crate::support::{Sandbox, TOTAL, json_lines, order};

const AVRO: &str = r#"{"type": "record", "name": "Order", "fields": [
  {"name": "id", "type": {"type": "string", "logicalType": "uuid"}},
  {"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
  {"name": "any", "type": {"type": "array", "items": ["null", "long", "double", "string",
    {"type": "enum", "name": "Status", "symbols": ["NEW"]}, {"type": "map", "values": "int"},
    {"type": "record", "name": "Two", "fields": [{"name": "a", "type": "int"}, {"name": "b", "type": ["null", "int"]}]},
    {"type": "record", "name": "One", "fields": [{"name": "a", "type": "int"}]}]}}]}
"#;
const AVRO_ROW: &str = r#"{"id":"b9c67fee-6d7b-fc85-5e92-34f7454d14bc","at":"2024-02-29T13:45:07.000001Z","any":[null,1,1.0,"x","NEW",{},{"z":1},{"a":1},{"a":1,"b":null}]}"#;
const PROTO: &str = r#"syntax = "proto3";
package shop;
import "google/protobuf/timestamp.proto";
message Order {
  oneof pick { string email = 4; string phone = 5; }
  uint64 id = 9;
  repeated google.protobuf.Timestamp at = 2;
}
"#;
const PROTO_ROW: &str = r#"{"pick_0":{"phone":"555"},"id":18446744073709551615,"at":["2024-02-29T13:45:07.000000001Z"]}"#;
const JSON: &str = r#"{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["a"], "type": "object",
  "properties": {"a": {"oneOf": [{"type": "integer"}, {"type": "string"}]}, "b": {}, "c": {"type": "string"}}}
"#;
const JSON_ROW: &str = r#"{"a":"x","b":{"free":[1]},"c":null}"#;

#[test]
fn a_file_is_registered_as_it_is_and_takes_what_readable_prints() {
    for (format, text, row) in [
        ("avro", AVRO, AVRO_ROW),
        ("protobuf", PROTO, PROTO_ROW),
        ("json-schema", JSON, JSON_ROW),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("order", text);
        let check = format!("schema check --schema order --topic t --to {format}");
        assert_eq!(sandbox.run(&check, "").ok(), "t-value: new\n");
        let write = |schema| {
            let arguments = format!("convert --schema {schema} --topic t --to {format}");
            sandbox.run(&arguments, row).ok()
        };
        let written = write("order");
        assert_eq!(write("latest"), written);
        assert_eq!(sandbox.run("schema fetch --subject t-value", "").ok(), text);
        assert!(sandbox.run(&check, "").ok().ends_with(", version 1\n"));

        let read = format!("convert --from {format} --to readable --output-format lines");
        assert_eq!(sandbox.run(&read, &written).ok().trim_end(), row);
    }
}

#[test]
fn a_protobuf_field_that_is_left_out_is_zero_and_a_null_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("order.proto", PROTO);
    let write = |row| sandbox.run("convert --schema order.proto --to protobuf", row);
    let read = "convert --from protobuf --to readable --output-format lines";
    let read = sandbox.run(read, write("{}").ok()).ok();
    assert_eq!(read.trim_end(), r#"{"pick_0":null,"id":0,"at":[]}"#);
    assert!(
        write(r#"{"id":null}"#)
            .failed(1)
            .contains("--allow-loss null")
    );
}

#[test]
fn a_union_also_takes_its_members_name() {
    let sandbox = Sandbox::new();
    sandbox.write("union.avsc", r#"["int", "long"]"#);
    let rows = "7\n{\"long\":7}\n{\"int\":null,\"long\":7}\n";
    let read = sandbox.run("convert --schema union.avsc --to plain-json", rows);
    let longs = json_lines(&read.ok())
        .into_iter()
        .map(|it| it["long"].as_i64());
    assert_eq!(longs.collect::<Vec<_>>(), [None, Some(7), Some(7)]);
}

#[test]
fn any_format_is_written_under_a_file_and_javas_rewriting_stays_at_hand() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.avsc", "[\"null\", \"long\"]\n");
    let write = "convert --from json --to avro --schema wide.avsc --topic t";
    let seven = r#"{"schema":{"type":"int32"},"payload":7}"#;
    sandbox.run(write, seven).ok();
    let fetch = || sandbox.run("schema fetch --subject t-value", "").ok();
    assert_eq!(fetch(), sandbox.read("wide.avsc"));
    let rewrite = "convert --to avro --schema wide.avsc --topic t --allow-loss schema";
    sandbox.run(rewrite, "7").ok();
    assert_eq!(fetch(), "[\"null\",\"long\"]\n");
}

#[test]
fn subjects_are_listed_deleted_and_given_a_level() {
    let register = "schema register --schema - --to avro --topic t";
    insta::assert_snapshot!(Sandbox::new().transcript(&[
        (register, r#""int""#),
        (register, r#""long""#),
        ("schema list", ""),
        ("schema list --subject t-value", ""),
        ("schema delete --subject t-value --version 2", ""),
        ("schema delete --subject t-value --version 2", ""),
        ("schema list --subject t", ""),
        ("schema compatibility --subject t-value --set full", ""),
        ("schema compatibility", ""),
        ("schema delete --subject t-value --permanent", ""),
        ("schema list", ""),
        ("convert --schema latest --to avro --topic t", "7"),
    ]));
}

#[test]
fn a_nested_message_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.proto",
        "message A { message B { optional int32 id = 1; } }",
    );
    let write =
        "convert --schema a.proto --message A.B --to protobuf --output-format length-prefixed";
    let written = sandbox.run(write, r#"{"id":7}"#).bytes();
    assert!(written.ends_with(&[4, 0, 0, 8, 7]), "{written:?}");
}

#[test]
fn a_decimal_is_base64_only_where_the_schema_says_so() {
    for (total, expected) in [
        (r#"{"type": "number"}"#, "12.34"),
        ("{}", "12.34"),
        (r#"{"type": ["string", "null"]}"#, r#""12.34""#),
        (
            r#"{"type": "string", "contentEncoding": "base64"}"#,
            r#""BNI=""#,
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(
            "order.json",
            format!(r#"{{"properties": {{"total": {total}}}}}"#),
        );
        let write = "convert --from json --schema order.json --to json-schema \
                     --output-format length-prefixed";
        let written = sandbox.run(write, order(1, TOTAL)).bytes();
        let written = String::from_utf8_lossy(&written);
        let expected = format!(r#"{{"id":1,"total":{expected}}}"#);
        assert!(written.ends_with(&expected), "{total}: {written}");
    }
}

#[test]
fn a_container_file_has_the_schema_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("order", AVRO);
    sandbox
        .run("schema register --schema order --topic t --to avro", "")
        .ok();
    for (schema, rows) in [("order", AVRO_ROW), ("order", ""), ("latest", AVRO_ROW)] {
        let write =
            format!("convert --schema {schema} --topic t --to avro --output-format avro-file");
        let file = sandbox.run(&write, rows).bytes();
        assert!(String::from_utf8_lossy(&file).contains(AVRO), "{schema}");
        let read = "convert --from avro --to readable --output-format lines";
        assert_eq!(sandbox.run(read, &file).ok().trim_end(), rows);
    }
}

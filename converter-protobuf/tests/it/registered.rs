//! Writing and reading under a schema that is registered already.

use converter_core::Result;

use crate::{LATEST, Topic, hex, json, message, proto3, row, shop};

const FIELDS: &str =
    r#"{"field":"n","type":"int64"},{"field":"s","type":"string","optional":true}"#;

fn write_under(is_strict: &str, text: &str, payload: &str) -> Result<String> {
    let topic = Topic::new(&[LATEST, &[("latest.compatibility.strict", is_strict)]].concat());
    topic.register(text, &[]);
    topic.written(&row(FIELDS, payload))
}

#[test]
fn fields_go_by_name_with_the_schemas_numbers_and_presence() {
    let second = proto3("package shop; message A {} message Row { int64 n = 1; }");
    for (text, payload, expected) in [
        (
            shop("string s = 1; int64 n = 7;"),
            r#"{"n":1,"s":"a"}"#,
            "00 0a 01 61 38 01",
        ),
        (
            shop("optional int64 n = 1; bool further = 2;"),
            r#"{"n":0}"#,
            "00 08 00",
        ),
        (second, r#"{"n":1}"#, "02 02 08 01"),
    ] {
        assert_eq!(
            write_under("true", &text, payload).unwrap(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn another_package_or_encoding_needs_the_strict_check_off() {
    for (text, expected) in [
        (shop("sint64 n = 1;"), "00 08 02"),
        (shop("fixed32 n = 1;"), "00 0d 01 00 00 00"),
        (shop("int64 n = 1; optional double s = 2;"), "00 08 01"),
        (
            proto3("package other; message Row { int64 n = 1; }"),
            "00 08 01",
        ),
    ] {
        assert!(write_under("true", &text, r#"{"n":1}"#).is_err(), "{text}");
        assert_eq!(
            write_under("false", &text, r#"{"n":1}"#).unwrap(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn no_value_is_lost_even_with_the_check_off() {
    let required = "package shop; message Row { optional int64 n = 1; required bool b = 2; }";
    for (text, expected) in [
        (
            shop("int64 n = 1; string renamed = 2;"),
            "the message `shop.Row` has no field for this value",
        ),
        (
            shop("int64 n = 1; double s = 2;"),
            "the schema's `double` cannot hold a string",
        ),
        (
            shop("uint64 n = 1; string s = 2;"),
            "the integer is out of range",
        ),
        (
            shop("oneof o { int64 n = 1; string s = 2; }"),
            "`n` and `s` are both set",
        ),
        (
            required.to_owned(),
            "the data has no field `b`, which is `required`",
        ),
        (
            proto3("message Other {}"),
            "the schema has no message `Row`",
        ),
    ] {
        let message = message(write_under("false", &text, r#"{"n":-1,"s":"a"}"#));
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn the_latest_version_reads_the_message_of_the_same_name_by_number() {
    let topic = Topic::new(LATEST);
    let old = topic.register(&shop("int64 n = 1;"), &[]);
    topic.register(
        &proto3("package shop; message A {} message Row { int64 m = 1; bool b = 2; }"),
        &[],
    );
    let data = topic.decode(&[old, hex("00 08 07")].concat());
    assert_eq!(data.as_ref().unwrap().schema().unwrap().version(), Some(2));
    assert_eq!(json(data), r#"{"m":7,"b":false}"#);
}

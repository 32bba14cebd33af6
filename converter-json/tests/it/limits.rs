use converter_core::{Data, SchemaBuilder, SchemaGraph, Value};

use crate::{BARE, decode, encode, envelope, problem};

#[test]
fn nesting_is_read_and_written_up_to_its_limit() {
    let nested = |levels, open: &str, inner, close: &str| {
        format!("{}{inner}{}", open.repeat(levels), close.repeat(levels))
    };
    let typed = |levels| {
        let open = r#"{"type":"struct","field":"a","fields":["#;
        let schema = nested(levels, open, r#"{"type":"int8","field":"a"}"#, "]}");
        envelope(&schema, &nested(levels, r#"{"a":"#, "1", "}"))
    };
    let schemaless = |levels| envelope("null", &nested(levels, "[", "", "]"));
    for text in [typed(128), schemaless(128)] {
        let data = decode(&[], &text).unwrap();
        assert_eq!(decode(&[], &encode(&[], &data).unwrap()).unwrap(), data);
    }
    for text in [typed(129), schemaless(129), typed(10_000), schemaless(10_000)] {
        assert_eq!(decode(&[], &text).unwrap_err().message(), "more than 128 levels of nesting");
    }
}

#[test]
fn a_short_text_cannot_ask_for_many_copies_of_a_default() {
    let items = format!(r#"{{"type":"string","default":"{}"}}"#, "x".repeat(100_000));
    let schema = format!(r#"{{"type":"array","items":{items}}}"#);
    let error = decode(&[], &envelope(&schema, &format!("[null{}]", ",null".repeat(1000))));
    assert!(error.unwrap_err().help().unwrap().contains("limits.empty.values"));
}

#[test]
fn a_schema_that_doubles_or_recurses_fits_no_envelope() {
    let doubling = (0..100).fold(SchemaBuilder::int8().optional().build().unwrap(), |half, _| {
        SchemaBuilder::structure().optional().field("a", &half).field("b", &half).build().unwrap()
    });
    let mut graph = SchemaGraph::new();
    let list = graph.declare();
    graph.define(list, SchemaBuilder::structure().optional().field("next", list));
    for (schema, expected) in [
        (doubling, "more than 16777216 bytes in one schema, written out"),
        (
            graph.build(list).unwrap(),
            "the schema contains itself, which an envelope cannot express",
        ),
    ] {
        let data = Data::new(&schema, Value::Null).unwrap();
        assert_eq!(problem(encode(&[], &data)), expected);
        assert_eq!(encode(BARE, &data).unwrap(), "null");
    }
}

#[test]
fn the_size_of_a_message_is_limited_both_ways() {
    let settings = [BARE[0], ("limits.message.bytes", "4")];
    assert_eq!(problem(decode(&settings, "12345")), "more than 4 bytes in one message");
    assert_eq!(
        problem(encode(&settings, &Data::schemaless(12345))),
        "more than 4 bytes in one message"
    );
}

//! The names and types here are those that Debezium 3.6.3 gives.

use converter_core::{Data, ErrorKind, Record, SchemaBuilder, Value};

use crate::support::{
    apply, build, data, headers, insertion, person, record, remembers, string, structure, text,
};

const DECODE: &str = "DecodeLogicalDecodingMessageContent";
const EVENT: &str =
    r#"{"id":"e1","aggregatetype":"Order","aggregateid":17,"payload":{"to":{"city":"Köln"}}}"#;

fn message_with(content: Data) -> Record {
    let (schema, value) = structure([
        ("op", string("m")),
        ("ts_ms", data(SchemaBuilder::int64(), 2000_i64)),
        ("message", structure([("content", content)])),
        ("source", structure([("db", string("shop"))])),
    ])
    .into_parts();
    let schema = schema.unwrap().to_builder().version(1);
    let schema = schema.name("io.debezium.connector.postgresql.MessageValue");
    record(data(schema, value)).with_key(string("outbox"))
}

fn message(content: impl AsRef<[u8]>) -> Record {
    message_with(data(SchemaBuilder::bytes(), content.as_ref().to_vec()))
}

#[test]
fn a_message_becomes_an_insertion_without_a_key() {
    let output = apply(DECODE, &[], message(r#"{"a":1,"b":{"c":{"d":true}}}"#));
    assert_eq!(output.key, Data::NULL);
    assert_eq!(
        text(&output.value),
        "{op:c,ts_ms:2000,source:{db:shop},after:{a:1,b:{c:{d:true}}}}"
    );
    let schema = output.value.schema().unwrap();
    let name = "io.debezium.connector.postgresql.MessageValue.Envelope";
    assert_eq!((schema.name(), schema.version()), (Some(name), None));
    let after = schema.field("after").unwrap().schema();
    let b = after.field("b").unwrap().schema();
    let c = b.field("c").unwrap().schema();
    assert!(after.is_optional());
    assert_eq!(
        [after, b, c].map(|it| it.name()),
        [None, Some("b"), Some("b.c")]
    );
}

#[test]
fn the_outbox_router_takes_it() {
    let output = apply("EventRouter", &[], apply(DECODE, &[], message(EVENT)));
    assert_eq!(output.topic, "outbox.event.Order");
    assert_eq!(output.key, data(SchemaBuilder::int32().optional(), 17));
    assert_eq!(text(&output.value), "{to:{city:Köln}}");
    assert_eq!(output.value.schema().unwrap().name(), Some("payload"));
    assert_eq!(
        (&*headers(&output), output.timestamp),
        ("id=e1", Some(2000))
    );
}

#[test]
fn nulls_and_empty_arrays_are_kept_unless_asked() {
    for (settings, after) in [
        (&[][..], "{n:null,l:[],a:1}"),
        (&[("fields.null.include", "false")], "{l:[],a:1}"),
        (&[("allow.loss", "null")], "{a:1}"),
    ] {
        let output = apply(DECODE, settings, message(r#"{"n":null,"l":[],"a":1}"#));
        assert!(text(&output.value).ends_with(&format!("after:{after}}}")));
    }
}

#[test]
fn other_records_and_tombstones_pass() {
    for input in [insertion(person(1, None)), record(Data::NULL)] {
        assert_eq!(apply(DECODE, &[], input.clone()), input);
    }
}

#[test]
fn content_that_no_struct_holds_is_a_bad_record() {
    let texts = [
        "",
        "text",
        "[1]",
        "{",
        r#"{"a":1} x"#,
        r#"{"a":[1,"x"]}"#,
        r#"{"a":1,"a":2}"#,
    ];
    let others = [
        message(b"{\"a\":\"\xff\"}"),
        message_with(string("7b7d")),
        message_with(data(SchemaBuilder::bytes().optional(), Value::Null)),
    ];
    for input in texts.map(message).into_iter().chain(others) {
        let error = build(DECODE, &[]).apply(input).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data);
        assert!(error.to_string().contains("message.content"), "{error}");
    }
}

#[test]
fn schemas_are_made_once_for_each_shape() {
    let inputs = [message(EVENT), message("{}")];
    assert!(remembers(&*build(DECODE, &[]), &inputs));
}

use converter_core::{DecodeContext, EncodeContext, ErrorKind, Result};
use converter_protobuf::prost_0_14::TypedConverter;
use pollster::block_on;

use crate::{LATEST, Pairs, Topic, json, message, row};

const TEXT: &str = r#"syntax = "proto3"; package shop; import "price.proto";
    message First {} message Row { int64 id = 1; Price price = 2; }"#;
const IMPORTS: Pairs<'_> = &[
    (
        "price.proto",
        r#"package shop; import "unit.proto"; message Price { optional Unit unit = 1; }"#,
    ),
    ("unit.proto", "package shop; enum Unit { EUR = 1; }"),
];

#[derive(PartialEq, prost::Message)]
struct Row {
    #[prost(int64, tag = 1)]
    id: i64,
}

/// A typed converter on the topic's registry.
fn typed(topic: &Topic, settings: Pairs<'_>) -> TypedConverter<Row> {
    let converter = Topic::on(topic.registry.clone(), settings).converter;
    TypedConverter::new(converter, "shop.Row", TEXT, IMPORTS).unwrap()
}

fn encode(typed: &TypedConverter<Row>) -> Result<Vec<u8>> {
    let (mut headers, mut out) = (Vec::new(), Vec::new());
    block_on(typed.encode(
        &mut EncodeContext::new("t", &mut headers),
        &Row { id: 7 },
        &mut out,
    ))?;
    Ok(out)
}

fn decode(typed: &TypedConverter<Row>, bytes: Option<&[u8]>) -> Result<Option<Row>> {
    block_on(typed.decode(&mut DecodeContext::new("t", &mut Vec::new()), bytes))
}

#[test]
fn typed_messages_and_connect_data_read_each_other() {
    let topic = Topic::new(&[]);
    let typed = typed(&topic, &[]);
    let bytes = encode(&typed).unwrap();
    assert_eq!(bytes, [0, 0, 0, 0, 3, 2, 2, 8, 7]);
    assert_eq!(json(topic.decode(&bytes)), r#"{"id":7,"price":null}"#);

    let bytes = topic
        .encode(&row(r#"{"field":"id","type":"int64"}"#, r#"{"id":9}"#))
        .unwrap();
    assert_eq!(decode(&typed, Some(&bytes)).unwrap(), Some(Row { id: 9 }));
    assert_eq!(decode(&typed, None).unwrap(), None);
}

#[test]
fn another_message_is_not_taken_for_the_type() {
    let topic = Topic::new(&[]);
    let typed = typed(&topic, &[]);
    encode(&typed).unwrap();
    assert_eq!(
        message(decode(&typed, Some(&[0, 0, 0, 0, 3, 0]))),
        "expected the message `shop.Row`, found `shop.First`"
    );
}

#[test]
fn the_latest_version_must_have_each_field_as_it_is_meant() {
    let topic = Topic::new(&[]);
    encode(&typed(&topic, &[])).unwrap();
    assert!(encode(&typed(&topic, LATEST)).is_ok());

    topic.register("package shop; message Row { optional sint64 id = 1; }", &[]);
    assert_eq!(
        message(encode(&typed(&topic, LATEST))),
        "`shop.Row` has no field `id` with the same number and type"
    );

    let moved = "package shop; message Row { optional int64 id = 1; optional Price price = 2; }
        message Price { optional Unit unit = 1; } enum Unit { USD = 1; EUR = 2; }";
    topic.register(moved, &[]);
    assert_eq!(
        message(encode(&typed(&topic, LATEST))),
        "`shop.Unit` has another number for `EUR`"
    );
}

#[test]
fn a_missing_message_or_import_is_a_configuration_error() {
    let circle = [("price.proto", "import 'price.proto';")];
    for (name, imports) in [
        ("shop.Gone", IMPORTS),
        ("shop.Row", &IMPORTS[..1]),
        ("shop.Row", &circle),
    ] {
        let built = TypedConverter::<Row>::new(Topic::new(&[]).converter, name, TEXT, imports);
        assert_eq!(built.unwrap_err().kind(), ErrorKind::Config);
    }
}

#[test]
fn a_type_that_does_not_match_its_text_is_refused_before_anything_is_registered() {
    #[derive(prost::Message)]
    struct Outer {
        #[prost(int64, tag = 1)]
        id: i64,
        #[prost(sint32, repeated, tag = 2)]
        steps: Vec<i32>,
        #[prost(message, repeated, tag = 3)]
        rows: Vec<Row>,
    }
    let outer = Outer {
        id: 1 << 40,
        steps: vec![-1],
        rows: vec![Row { id: 1 }, Row { id: 2 }],
    };
    let text = "syntax = 'proto3'; message Outer { int64 id = 1; repeated sint32 steps = 2;
        repeated Row rows = 3; } message Row { int64 id = 1; }";
    for (right, wrong, expected) in [
        ("", "", None),
        (
            "{ int64 id = 1; repeated",
            "{ string id = 1; repeated",
            Some("the value is no `string`"),
        ),
        (
            "{ int64 id = 1; repeated",
            "{ int32 id = 1; repeated",
            Some("the value is no `int32`"),
        ),
        (
            "repeated sint32",
            "sint32",
            Some("the value is no `sint32`"),
        ),
        ("repeated Row", "Row", Some("it is not repeated")),
        (
            "Row { int64 id = 1",
            "Row { int64 id = 2",
            Some("`Row` has no field 1"),
        ),
    ] {
        let (topic, text) = (Topic::new(&[]), text.replacen(right, wrong, 1));
        let typed = TypedConverter::new(topic.converter, "Outer", &text, &[]).unwrap();
        let (mut headers, mut out) = (Vec::new(), Vec::new());
        let written =
            block_on(typed.encode(&mut EncodeContext::new("t", &mut headers), &outer, &mut out));
        assert_eq!(
            written.as_ref().err().map(|error| error.message()),
            expected,
            "{text}"
        );
        assert_eq!(
            block_on(topic.registry.subjects()).unwrap().is_empty(),
            expected.is_some()
        );
    }
}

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
    block_on(typed.encode(&mut EncodeContext::new("t", &mut headers), &Row { id: 7 }, &mut out))?;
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

    let bytes = topic.encode(&row(r#"{"field":"id","type":"int64"}"#, r#"{"id":9}"#)).unwrap();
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
}

#[test]
fn a_missing_message_or_import_is_a_configuration_error() {
    let circle = [("price.proto", "import 'price.proto';")];
    for (name, imports) in
        [("shop.Gone", IMPORTS), ("shop.Row", &IMPORTS[..1]), ("shop.Row", &circle)]
    {
        let built = TypedConverter::<Row>::new(Topic::new(&[]).converter, name, TEXT, imports);
        assert_eq!(built.unwrap_err().kind(), ErrorKind::Config);
    }
}

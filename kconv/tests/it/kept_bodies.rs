//! From a registry format to the same one.

use kconv::registry::{Reference, SchemaText, SchemaType};
use kconv::{
    Blocking, ErrorKind, Format, Header, Message, MessageBuffer, Params, Pipeline, Result,
};

use crate::written::Mock;

/// A schema that refers to version 2 of the subject `part`, and a body that would be respelled.
pub(crate) struct Case {
    pub(crate) format: Format,
    pub(crate) source: Mock,
    schema: SchemaText,
    part: SchemaText,
    /// With any message indexes.
    pub(crate) body: &'static [u8],
}

pub(crate) fn cases() -> [Case; 3] {
    let case = |format, schema_type, [name, part, text]: [&str; 3], body| {
        let (source, part) = (Mock::new(), SchemaText::new(schema_type, part));
        let schema = SchemaText::new(schema_type, text).with_property("owner", "billing");
        source.register("part", &SchemaText::new(schema_type, "older"));
        source.register("part", &part);
        let reference = |version| Reference::new(name, "part", version);
        source.register("t-value", &schema.clone().with_reference(reference(2)));
        Case {
            format,
            source,
            schema: schema.with_reference(reference(1)),
            part,
            body,
        }
    };
    let avro = [
        "E",
        r#"{"type": "enum", "name": "E", "symbols": ["A", "B"]}"#,
        r#"{"type": "array", "items": "E"}"#,
    ];
    let proto = [
        "e.proto",
        r#"syntax = "proto3"; enum E { A = 0; B = 1; }"#,
        r#"syntax = "proto3"; import "e.proto"; message X {} message Y { message Z { E e = 1; } }"#,
    ];
    let json = [
        "e.json",
        r#"{"enum": ["A", "B"]}"#,
        r#"{"type": "object", "properties": {"e": {"$ref": "e.json"}}}"#,
    ];
    [
        // Two blocks.
        case(
            Format::Avro,
            SchemaType::Avro,
            avro,
            b"\x02\x00\x02\x02\x00",
        ),
        // A nested message, with a field that the schema lacks.
        case(
            Format::Protobuf,
            SchemaType::Protobuf,
            proto,
            b"\x04\x02\x00\x48\x07\x08\x01",
        ),
        case(
            Format::JsonSchema,
            SchemaType::Json,
            json,
            br#"{ "e": "B", "more": 1.10 }"#,
        ),
    ]
}

impl Case {
    pub(crate) fn framed(&self, id: u8) -> Vec<u8> {
        [&[0, 0, 0, 0, id], self.body].concat()
    }

    #[track_caller]
    pub(crate) fn assert_carried_to(&self, target: &Mock, subject: &str) {
        assert_eq!(target.latest(subject), self.schema);
        assert_eq!(target.latest("part"), self.part);
    }
}

fn convert(from: &Params, to: &Params, message: &Message<'_>) -> Result<Message<'static>> {
    let mut out = MessageBuffer::new();
    Blocking::new(Pipeline::new(from, to)?).convert(message, &mut out)?;
    Ok(out.drain().next().unwrap().into_owned())
}

#[test]
fn only_the_id_changes() {
    for case in cases() {
        let (from, target) = (case.source.params(case.format), Mock::new());
        let mut message = Message::new("t").with_key(b"k").with_value(case.framed(3));
        message.headers = vec![Header::new("trace", Some(b"007".to_vec()))];
        assert_eq!(convert(&from, &from, &message).unwrap(), message);
        let moved = convert(&from, &target.params(case.format), &message).unwrap();
        assert_eq!(moved, message.with_value(case.framed(2)));
        case.assert_carried_to(&target, "t-value");

        let tombstone = Message::new("t").with_key(b"k");
        assert_eq!(convert(&from, &from, &tombstone).unwrap(), tombstone);
    }
}

#[test]
fn keys_are_kept_too_and_an_id_moves_into_a_header_and_back() {
    for case in cases() {
        let target = Mock::new();
        let [from, to] = [&case.source, &target].map(|it| {
            it.params(case.format)
                .with("key.converter", case.format.class())
        });
        let serializer = "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
        let in_header = to.clone().with("key.schema.id.serializer", serializer);
        let moved = convert(
            &from,
            &in_header,
            &Message::new("t").with_key(case.framed(3)),
        );
        let moved = moved.unwrap();
        assert_eq!(moved.headers[0].name, "__key_schema_id");
        case.assert_carried_to(&target, "t-key");
        let back = convert(&to, &to, &moved).unwrap();
        assert_eq!(back, Message::new("t").with_key(case.framed(2)));
    }
}

#[test]
fn a_broken_body_is_a_bad_record_and_registers_nothing() {
    for case in cases() {
        let (target, mut bytes) = (Mock::new(), case.framed(3));
        bytes.pop();
        let [from, to] = [&case.source, &target].map(|it| it.params(case.format));
        let error = convert(&from, &to, &Message::new("t").with_value(bytes)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Data, "{error}");
        assert!(target.subjects().is_empty());
    }
}

#[test]
fn a_transform_or_a_setting_that_shapes_the_schema_rewrites() {
    let [case, ..] = cases();
    let router = "transforms=r transforms.r.type=RegexRouter transforms.r.regex=x transforms.r.replacement=y";
    for settings in [
        "allow.loss=schema",
        "value.converter.enhanced.avro.schema.support=true",
        "value.converter.keep.bodies=false",
        router,
    ] {
        let settings = settings.split(' ').map(|it| it.split_once('=').unwrap());
        let to = Params::from_iter(settings).over(&Mock::new().params(Format::Avro));
        let message = Message::new("t").with_value(case.framed(3));
        let moved = convert(&case.source.params(Format::Avro), &to, &message).unwrap();
        assert_eq!(moved.value.unwrap()[4..6], [1, 4], "{to:?}");
    }
}

#[test]
fn a_setting_at_its_default_shapes_nothing() {
    let [case, ..] = cases();
    let from = case.source.params(Format::Avro);
    let to = (from.clone()).with("value.converter.enhanced.avro.schema.support", "False");
    let message = Message::new("t").with_value(case.framed(3));
    assert_eq!(convert(&from, &to, &message).unwrap(), message);
}

#[test]
fn an_envelope_cannot_pose_as_a_kept_body() {
    let [case, ..] = cases();
    let (from, target) = (case.source.params(Format::Avro), Mock::new());
    let json = from.clone().with("value.converter", "Json");
    let message = Message::new("t").with_value(case.framed(3));
    let posing = convert(
        &from.with("value.converter.keep.bodies", "true"),
        &json,
        &message,
    );
    convert(&json, &target.params(Format::Avro), &posing.unwrap()).unwrap();
    assert_eq!(target.subjects(), ["t-value"]);
    assert!(
        target
            .latest("t-value")
            .text
            .starts_with(r#"{"type":"bytes""#)
    );
}

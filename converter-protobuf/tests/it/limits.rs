//! Each test runs on a thread of 2 MiB, as all tests do.

use converter_core::text::base64;
use converter_core::{Data, Decimal, LogicalType, Result, SchemaBuilder, Value};
use prost::Message as _;
use prost::encoding::encode_varint;
use prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorProto, field_descriptor_proto,
};

use crate::{AS_JAVA, Pairs, Topic, hex, message, one, proto3, read, written_under};

const TOO_DEEP: &str = "more than 128 levels of nesting";
const LIST: &str = "message Node { Node next = 1; }";

/// The body of `levels` messages, each in the first field of the one before.
fn nested_body(levels: usize) -> Vec<u8> {
    let mut reversed = Vec::new();
    for _ in 1..levels {
        let mut head = vec![0x0a];
        encode_varint(reversed.len() as u64, &mut head);
        reversed.extend(head.iter().rev());
    }
    reversed.into_iter().rev().collect()
}

fn read_bytes(topic: &Topic, text: &str, body: &[u8]) -> Result<Data> {
    topic.decode(&[&topic.register(text, &[]), &[0][..], body].concat())
}

/// Messages `M0` to `M60`, each of which has two fields of the next.
fn doubling(last: &str) -> String {
    let levels = (0..60).map(|n| format!("message M{n} {{ M{0} a = 1; M{0} b = 2; }}", n + 1));
    proto3(&format!(
        "{} message M60 {{ {last} }}",
        levels.collect::<String>()
    ))
}

fn help<T: std::fmt::Debug>(result: Result<T>) -> String {
    result.unwrap_err().help().unwrap().to_owned()
}

#[test]
fn recursive_data_is_read_and_written_up_to_the_limit() {
    let topic = Topic::new(&[]);
    let data = read_bytes(&topic, &proto3(LIST), &nested_body(128)).unwrap();
    assert_eq!(topic.encode(&data).unwrap()[6..], nested_body(128));

    let (schema, value) = data.into_parts();
    assert_eq!(
        message(topic.encode(&Data::from_parts(schema, Value::Struct(vec![value])))),
        TOO_DEEP
    );
    for levels in [129, 100_000] {
        assert_eq!(
            message(read_bytes(&topic, &proto3(LIST), &nested_body(levels))),
            TOO_DEEP
        );
    }
}

#[test]
fn unknown_groups_nest_up_to_the_limit() {
    let groups = |count| [vec![0x13; count], vec![0x14; count]].concat();
    let read = |count| read_bytes(&Topic::new(AS_JAVA), &proto3(LIST), &groups(count));
    assert!(read(127).is_ok());
    assert_eq!([message(read(128)), message(read(100_000))], [TOO_DEEP; 2]);
}

#[test]
fn a_schema_is_written_and_read_again_up_to_the_limit() {
    let nested = |levels| {
        let innermost = (SchemaBuilder::int32().build().unwrap(), Value::Int32(1));
        let (schema, value) = (0..levels).fold(innermost, |(schema, value), _| {
            (
                SchemaBuilder::structure()
                    .field("f", &schema)
                    .build()
                    .unwrap(),
                Value::Struct(vec![value]),
            )
        });
        Data::new(&schema, value).unwrap()
    };
    let (topic, data) = (Topic::new(&[]), nested(128));
    assert_eq!(
        topic.decode(&topic.encode(&data).unwrap()).unwrap().value(),
        data.value()
    );
    assert_eq!(message(topic.encode(&nested(129))), TOO_DEEP);
}

#[test]
fn a_text_that_nests_too_deeply_is_refused() {
    let messages = |levels| proto3(&("message M {".repeat(levels) + &"}".repeat(levels)));
    let chain = |count: usize| {
        let links = (1..count).map(|n| format!("message M{n} {{ M{} next = 1; }}", n + 1));
        proto3(&format!(
            "{} message M{count} {{}}",
            links.collect::<String>()
        ))
    };
    for text in [messages(128), chain(128)] {
        assert!(read(&[], &text, "").is_ok());
    }
    for text in [messages(129), messages(50_000), chain(129)] {
        assert_eq!(message(read(&[], &text, "")), TOO_DEEP);
    }
    assert!(message(read(&[], &chain(5_000), "")).contains("levels"));
    let groups = format!("message M {{ {}", "optional group G = 1 {".repeat(10_000));
    let options = format!("option (o) = {}", "{ a ".repeat(10_000));
    for text in [groups, options] {
        assert!(message(read(&[], &text, "")).starts_with("the schema is not valid Protobuf"));
    }
}

#[test]
fn a_schema_that_doubles_at_each_level_costs_little() {
    assert!(help(read(&[], &doubling(""), "")).contains("limits.schema.bytes"));

    let (recursive, fills) = (
        doubling("M0 again = 1;"),
        [("generate.struct.for.nulls", "true")],
    );
    let data = read(&[], &recursive, "0a 00").unwrap();
    assert_eq!(Topic::new(&[]).written(&data).unwrap(), "00 0a 00");
    let few_empty = [fills[0], ("limits.empty.values", "10000")];
    assert!(help(read(&few_empty, &recursive, "")).contains("limits.empty.values"));
}

#[test]
fn defaults_that_double_at_each_level_stop_at_the_size_of_a_message() {
    let nulls = || Value::Struct(vec![Value::Null; 2]);
    let schema = (0..60).fold(
        SchemaBuilder::int8().optional().build().unwrap(),
        |half, level| {
            let whole = SchemaBuilder::structure()
                .name(format!("M{level}"))
                .default_value(nulls());
            whole.field("a", &half).field("b", &half).build().unwrap()
        },
    );
    let topic = Topic::new(&[("limits.message.bytes", "100000")]);
    let data = Data::from_parts(Some(schema), nulls());
    assert!(help(topic.encode(&data)).contains("limits.message.bytes"));
}

#[test]
fn each_size_limit_holds_to_the_unit() {
    let text = proto3(
        "import 'confluent/type/decimal.proto';
         message M { confluent.type.Decimal d = 1; int32 a = 2; int32 b = 3; int32 c = 4; }",
    );
    let body = hex("0a 05 0a 01 01 18 09");
    let read = |settings: Pairs<'_>| read_bytes(&Topic::new(settings), &text, &body);
    for (limit, enough) in [
        ("limits.message.bytes", 13),
        ("limits.decimal.fraction.digits", 9),
        ("limits.empty.values", 3),
        ("limits.values", 4),
    ] {
        assert!(read(&[(limit, &enough.to_string())]).is_ok(), "{limit}");
        assert!(help(read(&[(limit, &(enough - 1).to_string())])).contains(limit));
    }
}

#[test]
fn a_descriptor_nests_99_levels() {
    let mut field = FieldDescriptorProto {
        name: Some("n".to_owned()),
        ..Default::default()
    };
    (field.number, field.r#type) = (Some(1), Some(field_descriptor_proto::Type::Bool.into()));
    let descriptor = |levels| {
        let nested = (0..levels).fold(None, |inner, _| {
            let (name, nested_type) = (Some("M".to_owned()), Vec::from_iter(inner));
            Some(DescriptorProto {
                name,
                nested_type,
                field: vec![field.clone()],
                ..Default::default()
            })
        });
        let message_type = Vec::from_iter(nested);
        base64::encode(
            &FileDescriptorProto {
                message_type,
                ..Default::default()
            }
            .encode_to_vec(),
        )
    };
    assert!(read(&[], &descriptor(99), "").is_ok());
    assert!(read(&[], &descriptor(100), "").is_err());
}

#[test]
fn a_schema_counts_with_each_use_of_a_message_written_out() {
    let levels = (0..6).map(|n| format!("message M{n} {{ M{0} a = 1; M{0} b = 2; }}", n + 1));
    let text = proto3(&format!("{} message M6 {{}}", levels.collect::<String>()));
    let within = |limit: usize| {
        read_bytes(
            &Topic::new(&[("limits.schema.bytes", &limit.to_string())]),
            &text,
            &[],
        )
    };
    assert!(text.len() < 400 && within(6696).is_ok());
    assert!(help(within(6695)).contains("limits.schema.bytes"));
}

#[test]
fn each_item_counts_as_a_value_and_a_long_symbol_as_several() {
    let text = proto3(&format!(
        "message M {{ repeated int32 n = 1; repeated N m = 2; map<int32, bool> k = 3; repeated E e = 4; }}
         message N {{}} enum E {{ {} = 0; }}",
        "A".repeat(64)
    ));
    for (body, values) in [
        ("0a 03 00 00 00", 3),
        ("08 00 08 00", 2),
        ("12 00 12 00 12 00", 3),
        ("1a 00 1a 02 08 01", 4),
        ("22 02 00 00", 6),
    ] {
        let within = |limit: usize| read(&[("limits.values", &limit.to_string())], &text, body);
        assert!(within(4 + values).is_ok(), "{body}");
        assert!(help(within(3 + values)).contains("limits.values"), "{body}");
    }
}

#[test]
fn decimals_that_grow_with_their_scale_stop_at_the_limit() {
    let field = r#"repeated confluent.type.Decimal v = 1
        [(confluent.field_meta) = { params: [{ key: "scale", value: "1000" }] }];"#;
    let ones = Value::Array(vec![Decimal::new(1, 0).into(); 1000]);
    let data = one(
        SchemaBuilder::array(SchemaBuilder::logical(LogicalType::Decimal { scale: 0 })),
        ones,
    );
    let error = written_under(&[("limits.message.bytes", "1000")], field, &data).unwrap_err();
    assert_eq!(error.message(), "more than 1000 bytes in one message");
    // Each takes over 400 bytes, so the writer must stop at the third, and not at the end.
    assert_eq!(error.path().unwrap(), "v[2]");
}

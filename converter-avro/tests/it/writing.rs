//! From Connect to Avro: the schema's text, and the bytes.

use converter_avro::AvroEncoder;
use converter_core::{Data, Decimal, Params, SchemaBuilder, SchemaGraph, Value};

use crate::support::{
    Topic, assert_refused, decode, encode, framed, json, record, row, schema_text,
};

#[track_caller]
fn assert_text(schema: SchemaBuilder, settings: &str, expected: &str) {
    assert_eq!(schema_text(schema, settings).unwrap(), json(expected));
}

fn structure(name: &str) -> SchemaBuilder {
    SchemaBuilder::structure().name(name)
}

#[test]
fn properties_come_in_javas_order() {
    let decimal = || {
        SchemaBuilder::decimal(2)
            .doc("d")
            .parameter("avro.x", "y")
            .default_value(Decimal::new(255, 2))
    };
    let expected = concat!(
        "{'type':'bytes','scale':2,'precision':64,'connect.doc':'d','connect.version':1,",
        r"'connect.parameters':{'scale':'2','avro.x':'y'},'connect.default':'\u0000ÿ',",
        "'connect.name':'org.apache.kafka.connect.data.Decimal','logicalType':'decimal','avro.x':'y'}",
    );
    assert_text(decimal(), "", expected);
    let expected = "{'type':'bytes','scale':2,'precision':64,'logicalType':'decimal','avro.x':'y'}";
    assert_text(decimal(), "connect.meta.data=false", expected);
}

#[test]
fn a_default_puts_null_last() {
    let data = row([(
        "a",
        SchemaBuilder::int32().optional().default_value(5),
        Value::Null,
    )]);
    let text = schema_text(
        data.schema().unwrap().to_builder(),
        "connect.meta.data=false",
    );
    assert_eq!(
        text.unwrap(),
        record("{'name':'a','type':['int','null'],'default':5}")
    );
}

#[test]
fn a_name_is_defined_once() {
    let point = |x| structure("geo.Point").field("x", x);
    let line = |x| {
        structure("geo.Line")
            .field("a", point(SchemaBuilder::int32()))
            .field("b", point(x))
    };
    let expected = concat!(
        "{'type':'record','name':'Line','namespace':'geo','fields':[{'name':'a','type':",
        "{'type':'record','name':'Point','fields':[{'name':'x','type':'int'}]}},",
        "{'name':'b','type':'Point'}]}",
    );
    assert_text(
        line(SchemaBuilder::int32()),
        "connect.meta.data=false",
        expected,
    );
}

#[test]
fn a_recursive_struct_refers_to_itself() {
    let mut graph = SchemaGraph::new();
    let node = graph.declare();
    graph.define(
        node,
        structure("Row").field("children", SchemaBuilder::array(node)),
    );
    let schema = graph.build(node).unwrap();
    let expected = record("{'name':'children','type':{'type':'array','items':'Row'}}");
    assert_text(schema.to_builder(), "connect.meta.data=false", &expected);

    let tree = |children| Value::Struct(vec![Value::Array(children)]);
    let data = Data::new(&schema, tree(vec![tree(Vec::new())])).unwrap();
    assert_eq!(encode(&data, "").unwrap(), [2, 0, 0]);
}

#[test]
fn illegal_names_are_refused_or_scrubbed() {
    let with = |names: &[&str]| {
        names.iter().fold(structure("Row"), |all, name| {
            all.field(*name, SchemaBuilder::int32())
        })
    };
    let scrub = "scrub.invalid.names=true connect.meta.data=false";
    assert_refused(schema_text(with(&["order-id"]), ""), "scrub.invalid.names");
    let expected = record("{'name':'x1_a','type':'int'},{'name':'_24_C3_A9','type':'int'}");
    assert_text(with(&["1-a", "$é"]), scrub, &expected);
    assert_refused(schema_text(with(&["a-b", "a.b"]), scrub), "`a-b` and `a.b`");
}

#[test]
fn a_union_takes_exactly_one_field() {
    let schema = structure("io.confluent.connect.avro.Union")
        .field("int", SchemaBuilder::int32().optional())
        .field("string", SchemaBuilder::string().optional());
    assert_text(schema.clone(), "", "['int','string']");
    let schema = schema.build().unwrap();
    let write = |values: [Value; 2]| encode(&Data::new(&schema, Value::Struct(values.into()))?, "");
    assert_eq!(write([Value::Null, "a".into()]).unwrap(), [2, 2, b'a']);
    assert_refused(write([1.into(), "a".into()]), "found `int` and `string`");
    assert_refused(write([Value::Null, Value::Null]), "found none");
}

#[test]
fn an_enum_beside_a_string_in_a_union_stays_an_enum() {
    let union = "['string',{'type':'enum','name':'E','symbols':['A','B']}]";
    let data = decode(union, "", &[2, 2]).unwrap();
    assert_text(
        data.schema().unwrap().to_builder(),
        "connect.meta.data=false",
        union,
    );
    assert_eq!(encode(&data, "").unwrap(), [2, 2]);
    assert_refused(encode(&data, "allow.loss=schema"), "two branches");
}

#[test]
fn a_fixed_decimal_is_sign_extended_but_never_cut() {
    let write = |unscaled| {
        let schema = SchemaBuilder::decimal(0).parameter("connect.fixed.size", "2");
        encode(&row([("a", schema, Decimal::new(unscaled, 0).into())]), "")
    };
    assert_eq!(write(-2).unwrap(), [0xff, 0xfe]);
    assert_refused(write(32_768), "a `fixed` of 2 bytes, found 3");
}

#[test]
fn bytes_at_the_top_of_a_message_have_no_length() {
    let topic = Topic::new(&[]);
    let data = Data::new(&SchemaBuilder::bytes().build().unwrap(), vec![7, 8]).unwrap();
    assert_eq!(topic.write(&data, "").unwrap(), framed(1, &[7, 8]));
    assert_eq!(
        topic.read(&framed(1, &[7, 8]), "").unwrap().value(),
        data.value()
    );
    assert_eq!(encode(&data, "").unwrap(), [4, 7, 8]);
}

#[test]
fn a_value_that_does_not_fit_names_its_place_and_writes_nothing() {
    let items = Value::Array(vec![1.into(), "secret".into()]);
    let data = row([("a", SchemaBuilder::array(SchemaBuilder::int32()), items)]);
    let (encoder, mut out) = (
        AvroEncoder::new(data.schema(), &Params::new()).unwrap(),
        vec![9],
    );
    let error = encoder.encode(&data, &mut out).unwrap_err();
    assert_eq!(error.path().as_deref(), Some("a[1]"));
    assert!(!error.to_string().contains("secret"));
    assert_eq!(out, [9]);
    assert_refused(
        encoder.encode(&Data::schemaless(1), &mut out),
        "a second schema",
    );
}

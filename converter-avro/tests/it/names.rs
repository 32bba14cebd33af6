//! Names that Avro does not allow, or not twice.

use converter_core::{Data, LogicalType, SchemaBuilder, SchemaGraph, Value};

use crate::support::{
    Topic, assert_refused, connect_schema, decode, encode, framed, json, record, row, schema_text,
};

fn item(field: SchemaBuilder) -> SchemaBuilder {
    SchemaBuilder::structure().name("Item").field("x", field)
}

fn all_of<const N: usize>(parts: [SchemaBuilder; N]) -> SchemaBuilder {
    let row = SchemaBuilder::structure().name("Row");
    ["a", "b", "c", "d"]
        .into_iter()
        .zip(parts)
        .fold(row, |all, (name, part)| all.field(name, part))
}

#[test]
fn the_second_type_of_one_name_gets_another() {
    let schema = all_of(
        [
            SchemaBuilder::int32,
            SchemaBuilder::int64,
            SchemaBuilder::int64,
        ]
        .map(|it| item(it())),
    );
    let expected = record(concat!(
        "{'name':'a','type':{'type':'record','name':'Item','fields':[{'name':'x','type':'int'}]}},",
        "{'name':'b','type':{'type':'record','name':'Item_2','fields':[{'name':'x','type':'long'}]}},",
        "{'name':'c','type':'Item_2'}",
    ));
    assert_eq!(
        schema_text(schema.clone(), "connect.meta.data=false").unwrap(),
        expected
    );
    assert_refused(
        schema_text(schema, "allow.loss=schema"),
        "two different types",
    );
}

#[test]
fn types_of_one_name_read_back_as_they_were() {
    let int = SchemaBuilder::int32;
    let pairs = |values| SchemaBuilder::map(int(), values);
    let fixed = |scale| SchemaBuilder::decimal(scale).parameter("connect.fixed.size", "4");
    let taken = SchemaBuilder::structure().name("Item_2");
    for schema in [
        all_of([pairs(int()), pairs(SchemaBuilder::string())]),
        all_of([fixed(1), fixed(2)]),
        all_of([
            item(int()),
            item(SchemaBuilder::logical(LogicalType::EpochDate)),
        ]),
        all_of([item(int().default_value(1)), item(int().default_value(2))]),
        all_of([item(int()), item(item(int())), item(item(item(int())))]),
        all_of([item(int()), taken.clone(), item(SchemaBuilder::string())]),
        all_of([item(int()), item(SchemaBuilder::string()), taken]),
    ] {
        let text = schema_text(schema.clone(), "").unwrap();
        assert_eq!(connect_schema(&text, ""), schema.build().unwrap(), "{text}");
    }
}

#[test]
fn a_renamed_type_may_be_recursive() {
    let mut graph = SchemaGraph::new();
    let tree = graph.declare();
    graph.define(tree, item(SchemaBuilder::array(tree)));
    let schema = all_of([item(SchemaBuilder::int32())]).field("b", graph.build(tree).unwrap());
    assert!(
        schema_text(schema, "")
            .unwrap()
            .contains(&json("'items':'Item_2'"))
    );
}

#[test]
fn the_names_that_protobuf_makes_up_are_written_under_any_setting() {
    let tagged = |schema: SchemaBuilder| schema.parameter("io.confluent.connect.protobuf.Tag", "1");
    let oneof = |member, schema| {
        let name = "io.confluent.connect.protobuf.Union.pick";
        SchemaBuilder::structure()
            .name(name)
            .field(member, tagged(schema).optional())
    };
    let map = |name| {
        SchemaBuilder::map(
            tagged(SchemaBuilder::int32()),
            tagged(SchemaBuilder::int32()),
        )
        .name(name)
    };
    let entries = || Value::Map([(1, 2)].into_iter().collect());
    let data = row([
        (
            "a",
            oneof("email", SchemaBuilder::string()),
            Value::Struct(vec!["x".into()]),
        ),
        (
            "b",
            oneof("phone", SchemaBuilder::int32()),
            Value::Struct(vec![5.into()]),
        ),
        ("c", map(""), entries()),
        ("d", map("string"), entries()),
    ]);
    for settings in ["", "allow.loss=all"] {
        let text = schema_text(data.schema().unwrap().to_builder(), settings).unwrap();
        assert_eq!(
            decode(&text, "", &encode(&data, settings).unwrap()).unwrap(),
            data
        );
    }
}

#[test]
fn names_that_the_specification_forbids_are_read() {
    let text =
        record("{'name':'first-name','type':{'type':'enum','name':'my-e','symbols':['a b']}}");
    let symbol = |data: Data| {
        data.field("first-name")
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        symbol(decode(&text, "allow.loss=all", &[0]).unwrap()),
        "a b"
    );
    let topic = Topic::new(&[&text]);
    assert_eq!(symbol(topic.read(&framed(1, &[0]), "").unwrap()), "a b");
    assert_refused(
        topic.read(&framed(1, &[0]), "allow.loss=schema"),
        "no Avro name",
    );
}

use converter_core::{Data, SchemaBuilder, SchemaGraph, Value};

use crate::{OPTIONAL, Topic, message, outline_of, read};

const ID: &str = "io.confluent.connect.json.Id";

#[test]
fn references_lead_to_pointers_anchors_and_other_subjects() {
    let schema = r##"{"$id":"http://example.com/a.json","definitions":{"x y":{"type":"string"},"n":{"$id":"#n","type":"integer"}},
        "properties":{"a":{"$ref":"#/$defs/x%20y"},"b":{"$ref":"#n"},"c":{"$ref":"lib.json#/definitions/list"}}}"##;
    let library =
        r##"{"definitions":{"list":{"items":{"$ref":"#/definitions/n"}},"n":{"type":"boolean"}}}"##;
    let topic = Topic::new(&[]);
    let prefix = topic.register(schema, &[("http://example.com/lib.json", library)]);
    let data = topic.decode(&[&prefix, &b"{}"[..]].concat()).unwrap();
    assert_eq!(outline_of(&data), "{a:string?,b:int64?,c:[boolean]?}");
}

#[test]
fn a_reference_is_never_fetched() {
    assert_eq!(
        message(read(
            &[],
            r#"{"$ref":"https://example.invalid/a.json"}"#,
            "1"
        )),
        "`$ref` at `#` names `https://example.invalid/a.json`, which the registry did not supply"
    );
}

#[test]
fn later_uses_of_a_struct_get_the_last_id_and_are_written_as_references() {
    let schema = r##"{"definitions":{"p":{"properties":{"x":{"type":"boolean"}}}},"properties":
        {"a":{"$ref":"#/definitions/p"},"b":{"$ref":"#/definitions/p"},"c":{"$ref":"#/definitions/p"}}}"##;
    let data = read(&[], schema, "{}").unwrap();
    let ids: Vec<_> = data
        .schema()
        .unwrap()
        .fields()
        .map(|it| it.schema().parameter(ID))
        .collect();
    assert_eq!(ids, [None, Some("#id2"), Some("#id2")]);

    let topic = Topic::new(&[]);
    topic.encode(&data).unwrap();
    assert!(
        topic
            .latest("t-value")
            .ends_with(r##""c":{"$ref":"#id2"}}}"##)
    );
}

#[test]
fn recursive_data_survives_being_written_and_read_again() {
    for (schema, payload) in [
        (
            r##"{"properties":{"next":{"$ref":"#"}}}"##,
            r#"{"next":{"next":{"next":null}}}"#,
        ),
        (
            r##"{"properties":{"kids":{"additionalProperties":{"$ref":"#"}}}}"##,
            r#"{"kids":{"a":{"kids":{"b":{"kids":null}}}}}"#,
        ),
        (r##"{"items":{"$ref":"#"}}"##, "[[],[[]]]"),
        (
            r##"{"anyOf":[{"type":"integer"},{"type":"null"},{"items":{"$ref":"#"}}]}"##,
            "[1,[null,[2]]]",
        ),
    ] {
        let topic = Topic::new(&[]);
        let written = topic
            .encode(&read(OPTIONAL, schema, payload).unwrap())
            .unwrap();
        assert_eq!(
            Topic::new(&[])
                .body(&topic.decode(&written).unwrap())
                .unwrap(),
            payload
        );
    }
}

#[test]
fn a_struct_inside_itself_gets_an_id_made_up() {
    let mut graph = SchemaGraph::new();
    let list = graph.declare();
    let next = SchemaBuilder::structure().optional().fields_of(list);
    graph.define(list, SchemaBuilder::structure().field("next", next));
    let topic = Topic::new(&[]);
    topic
        .encode(
            &Data::new(
                &graph.build(list).unwrap(),
                Value::Struct(vec![Value::Null]),
            )
            .unwrap(),
        )
        .unwrap();
    assert_eq!(
        topic.latest("t-value"),
        r##"{"type":"object","id":"#cycle1","properties":{"next":{"connect.index":0,"oneOf":[{"type":"null"},{"$ref":"#cycle1"}]}}}"##
    );
}

use converter_core::Value;

use crate::{AS_JAVA, Topic, data, message, read};

#[test]
fn a_value_takes_the_branch_that_suits_it_or_else_the_first_that_holds_it() {
    let schema = r#"{"oneOf":[
        {"type":"integer","connect.type":"int8"},
        {"type":"number"},
        {"type":"string","connect.type":"bytes"},
        {"type":"string"},
        {"properties":{"a":{"type":"integer"}}},
        {"properties":{"a":{"type":"integer"},"b":{"type":"integer"}}},
        {"properties":{"a":{"type":"string"}}},
        {}]}"#;
    for (payload, expected) in [
        ("1", 0),
        ("1.0", 1),
        ("300", 1),
        (r#""AQ==""#, 3),
        (r#"{"a":1}"#, 4),
        (r#"{"a":1,"b":2}"#, 5),
        (r#"{"a":"x"}"#, 6),
        ("true", 7),
        ("null", 7),
    ] {
        let data = read(&[], schema, payload).unwrap();
        let Value::Struct(members) = data.value() else {
            panic!("{data:?}")
        };
        let set: Vec<_> = (0..members.len())
            .filter(|&at| !members[at].is_null())
            .collect();
        assert_eq!(set, [expected], "{payload}");
    }
}

#[test]
fn generalized_unions_are_numbered() {
    let schema =
        r#"{"properties":{"a":{"type":["string","null"]},"b":{"type":["string","integer"]}}}"#;
    let data = read(
        &[("generalized.sum.type.support", "true")],
        schema,
        r#"{"b":1}"#,
    )
    .unwrap();
    let union = data.field("b").unwrap();
    assert_eq!(union.schema().unwrap().name(), Some("connect_union_1"));
    assert_eq!(
        union
            .field("connect_union_field_1")
            .unwrap()
            .as_i64()
            .unwrap(),
        1
    );
}

#[test]
fn a_union_is_written_as_its_one_member() {
    let union = r#"{"type":"struct","field":"u","name":"io.confluent.connect.json.OneOf","fields":[
        {"field":"s","type":"string","optional":true,"default":"d"},{"field":"n","type":"int8","optional":true}]}"#;
    let body = |schema: &str, payload| Topic::new(AS_JAVA).body(&data(schema, payload));
    assert_eq!(body(union, r#"{"n":7}"#).unwrap(), "7");
    assert_eq!(
        body(
            &format!(r#"{{"type":"struct","fields":[{union}]}}"#),
            r#"{"u":{}}"#
        )
        .unwrap(),
        "{}"
    );
    assert_eq!(
        body(&format!(r#"{{"type":"array","items":{union}}}"#), "[{}]").unwrap(),
        "[null]"
    );
    assert_eq!(
        message(body(union, "{}")),
        "the union is required, but has no member set"
    );
    assert_eq!(
        message(body(union, r#"{"s":"a","n":7}"#)),
        "a union holds one value, but both `s` and `n` are set"
    );
}

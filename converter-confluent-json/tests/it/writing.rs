use converter_core::{Data, Side};

use crate::{Pairs, Topic, data};

fn registered(settings: Pairs<'_>, data: &Data) -> String {
    let topic = Topic::new(settings);
    topic.encode(data).unwrap();
    topic.latest("t-value")
}

#[test]
fn the_registered_text_is_javas() {
    for (schema, payload, expected) in [
        (
            r#"{"type":"boolean","name":"N","version":3,"doc":"🚢","default":false}"#,
            "true",
            r#"{"title":"N","description":"🚢","default":false,"connect.version":3,"type":"boolean"}"#,
        ),
        (
            r#"{"type":"struct","fields":[{"field":"id","type":"int32"},{"field":"note","type":"bytes","optional":true}]}"#,
            r#"{"id":1}"#,
            r#"{"type":"object","properties":{"note":{"connect.index":1,"oneOf":[{"type":"null"},{"type":"string","connect.type":"bytes"}]},"id":{"type":"integer","connect.index":0,"connect.type":"int32"}}}"#,
        ),
        (
            r#"{"type":"map","keys":{"type":"double"},"values":{"type":"string"},"default":[[1e7,"a"],[100,"b"]]}"#,
            "[]",
            r#"{"type":"array","default":[{"value":"a","key":1.0E+7},{"value":"b","key":100}],"connect.type":"map","items":{"type":"object","properties":{"value":{"type":"string","connect.index":1},"key":{"type":"number","connect.index":0,"connect.type":"float64"}}}}"#,
        ),
        (
            r#"{"type":"string","parameters":{"zone":"1","allowed":"1","length":"1","io.confluent.connect.json.Hint":"1"},"__dt_original_type_info":{"original_type":"pg:text"}}"#,
            r#""a""#,
            r#"{"type":"string","connect.parameters":{"length":"1","zone":"1","allowed":"1"},"__dt_original_type_info":{"original_type":"pg:text"}}"#,
        ),
        (
            r#"{"type":"string","parameters":{"io.confluent.connect.json.Enum":"","io.confluent.connect.json.Enum.on":"on","io.confluent.connect.json.Enum.<NULL>":"<NULL>"}}"#,
            r#""on""#,
            r#"{"enum":[null,"on"]}"#,
        ),
    ] {
        assert_eq!(registered(&[], &data(schema, payload)), expected);
    }
}

#[test]
fn closed_content_closes_just_the_rows() {
    let row = |name| format!(r#"{{"type":"struct","field":"{name}","optional":true,"fields":[]}}"#);
    let event = data(
        &format!(
            r#"{{"type":"struct","fields":[{},{}]}}"#,
            row("after"),
            row("source")
        ),
        "{}",
    );
    let settings = [("dt.json.generate.closed.content.schema", "true")];
    assert_eq!(
        registered(&settings, &event),
        r#"{"type":"object","properties":{"after":{"connect.index":0,"oneOf":[{"type":"null"},{"type":"object","additionalProperties":false}]},"source":{"connect.index":1,"oneOf":[{"type":"null"},{"type":"object"}]}}}"#
    );
    let keys = Topic::of(Side::Key, &settings);
    keys.encode(&event).unwrap();
    let key = keys.latest("t-key");
    assert!(
        key.starts_with(r#"{"type":"object","additionalProperties":false,"#),
        "{key}"
    );
    assert_eq!(key.matches("additionalProperties").count(), 1);
}

#[test]
fn a_null_with_a_schema_is_no_tombstone_and_may_take_the_default() {
    let null = data(r#"{"type":"int8","optional":true,"default":5}"#, "null");
    assert_eq!(Topic::new(&[]).body(&null).unwrap(), "null");
    for request in [
        ("ignore.default.for.nullables", "false"),
        ("allow.loss", "null"),
    ] {
        assert_eq!(Topic::new(&[request]).body(&null).unwrap(), "5");
    }
}

#[test]
fn indenting_leaves_arrays_in_line_and_strings_alone() {
    let schema = r#"{"type":"array","items":{"type":"map","keys":{"type":"string"},"values":{"type":"array","items":{"type":"string"}}}}"#;
    let data = data(schema, r#"[{"a":["{,\":\\","]"],"b":[]},{}]"#);
    assert_eq!(
        Topic::new(&[("json.indent.output", "true")])
            .body(&data)
            .unwrap(),
        "[ {\n  \"a\" : [ \"{,\\\":\\\\\", \"]\" ],\n  \"b\" : [ ]\n}, { } ]"
    );
}

fn struct_with_id(name: &str, is_optional: bool, field: &str) -> String {
    format!(
        r##"{{"field":"{name}","type":"struct","optional":{is_optional},"fields":[{field}],
            "parameters":{{"io.confluent.connect.json.Id":"#id1"}}}}"##
    )
}

#[test]
fn an_id_is_only_referred_to_by_structs_of_the_same_shape() {
    let first = struct_with_id("a", false, r#"{"field":"x","type":"int32"}"#);
    for (field, member, is_reference) in [
        (
            r#"{"field":"x","type":"int32","doc":"labels may differ"}"#,
            r#""x":2"#,
            true,
        ),
        (r#"{"field":"y","type":"int32"}"#, r#""y":2"#, false),
        (r#"{"field":"x","type":"string"}"#, r#""x":"two""#, false),
        (
            r#"{"field":"x","type":"int32","optional":true}"#,
            r#""x":null"#,
            false,
        ),
        (
            r#"{"field":"x","type":"int32","name":"org.apache.kafka.connect.data.Date"}"#,
            r#""x":2"#,
            false,
        ),
        (
            r#"{"field":"x","type":"int32"},{"field":"y","type":"int32"}"#,
            r#""x":2,"y":3"#,
            false,
        ),
    ] {
        let second = struct_with_id("b", false, field);
        let data = data(
            &format!(r#"{{"type":"struct","fields":[{first},{second}]}}"#),
            &format!(r#"{{"a":{{"x":1}},"b":{{{member}}}}}"#),
        );
        let topic = Topic::new(&[]);
        let read = topic.decode(&topic.encode(&data).unwrap()).unwrap();
        assert_eq!(
            topic.latest("t-value").contains("$ref"),
            is_reference,
            "{field}"
        );
        assert_eq!(
            read.field("b").unwrap().value(),
            data.field("b").unwrap().value(),
            "{field}"
        );
    }
}

#[test]
fn an_optional_reference_to_a_required_struct_allows_null() {
    let [first, second] = [("a", false), ("b", true)].map(|(name, is_optional)| {
        struct_with_id(name, is_optional, r#"{"field":"x","type":"int32"}"#)
    });
    let data = data(
        &format!(r#"{{"type":"struct","fields":[{first},{second}]}}"#),
        r#"{"a":{"x":1}}"#,
    );
    let topic = Topic::new(&[]);
    let read = topic.decode(&topic.encode(&data).unwrap()).unwrap();
    assert_eq!(read.value(), data.value());

    let topic = Topic::new(&[("allow.loss", "schema")]);
    assert_eq!(topic.body(&data).unwrap(), r#"{"a":{"x":1},"b":null}"#);
    assert!(topic.latest("t-value").contains(r##""b":{"$ref":"#id1"}"##));
}

use converter_core::{Data, SchemaBuilder, Value};

use crate::{OPTIONAL, Topic, message, read};

/// A schema of 60 definitions, each of which has `NEXT` in the places of the next one.
pub(crate) fn doubling(level: &str, last: &str) -> String {
    let next = |n: usize| format!(r##"{{"$ref":"#/definitions/{n}"}}"##);
    let levels = (0..60).map(|n| format!(r#""{n}":{},"#, level.replace("NEXT", &next(n + 1))));
    format!(
        r##"{{"$ref":"#/definitions/0","definitions":{{{}"60":{last}}}}}"##,
        levels.collect::<String>()
    )
}

#[test]
fn a_schema_that_doubles_at_each_level_is_read() {
    let last = r#"{"type":"object","properties":{"n":{"type":"integer"}}}"#;
    for level in [
        r#"{"type":"object","properties":{"a":NEXT,"b":NEXT}}"#,
        r#"{"type":["object","null"],"properties":{"a":NEXT,"b":NEXT}}"#,
        r#"{"allOf":[NEXT,NEXT]}"#,
        r#"{"oneOf":[NEXT,NEXT]}"#,
    ] {
        let schema = doubling(level, last);
        assert!(read(OPTIONAL, &schema, "{}").is_ok(), "{level}");
        assert!(read(OPTIONAL, &schema, "1").is_err(), "{level}");
    }
}

#[test]
fn one_is_written_only_if_ids_keep_its_text_short() {
    let write = |has_ids: bool| {
        let schema = (0..60).fold(SchemaBuilder::int8().build().unwrap(), |half, level| {
            let name = if has_ids {
                "io.confluent.connect.json.Id"
            } else {
                "level"
            };
            let whole = SchemaBuilder::structure()
                .optional()
                .parameter(name, format!("#id{level}"));
            whole.field("a", &half).field("b", &half).build().unwrap()
        });
        Topic::new(&[]).body(&Data::new(&schema, Value::Null).unwrap())
    };
    assert_eq!(write(true).unwrap(), "null");
    assert_eq!(
        message(write(false)),
        "more than 16777216 bytes in one schema, written out"
    );
}

#[test]
fn a_schema_that_is_nothing_but_itself_is_refused() {
    for schema in [
        r##"{"$ref":"#"}"##,
        r##"{"allOf":[{"$ref":"#"}]}"##,
        r##"{"allOf":[{"$ref":"#"},{"$ref":"#"}]}"##,
        r##"{"oneOf":[{"type":"null"},{"$ref":"#"}]}"##,
    ] {
        assert_eq!(
            message(read(&[], schema, "1")),
            "`$ref` at `#` leads in a circle, and never to a type"
        );
    }
    let union = r##"{"oneOf":[{"$ref":"#"},{"$ref":"#"}]}"##;
    assert_eq!(
        message(read(&[], union, "1")),
        "more than 128 levels of nesting"
    );
}

#[test]
fn retries_in_nested_unions_do_not_multiply() {
    let branch =
        |tag| format!(r##"{{"properties":{{"inner":{{"$ref":"#"}},"tag":{{"type":"{tag}"}}}}}}"##);
    let schema = format!(
        r#"{{"oneOf":[{},{}]}}"#,
        branch("integer"),
        branch("string")
    );
    let payload = format!(
        "{}null{}",
        r#"{"inner":"#.repeat(50),
        r#","tag":"s"}"#.repeat(50)
    );
    assert!(read(OPTIONAL, &schema, &payload).is_ok());
}

#[test]
fn nesting_is_read_and_written_up_to_its_limit() {
    let nested = |levels| {
        let schema = r#"{"properties":{"a":"#.repeat(levels)
            + r#"{"type":"integer"}"#
            + &"}}".repeat(levels);
        (
            schema,
            r#"{"a":"#.repeat(levels) + "1" + &"}".repeat(levels),
        )
    };
    let (schema, payload) = nested(128);
    let topic = Topic::new(&[]);
    let written = topic
        .encode(&read(OPTIONAL, &schema, &payload).unwrap())
        .unwrap();
    assert_eq!(
        topic.body(&topic.decode(&written).unwrap()).unwrap(),
        payload
    );

    for (schema, payload) in [nested(129), ("{}".to_owned(), nested(10_000).1)] {
        assert_eq!(
            message(read(&[], &schema, &payload)),
            "more than 128 levels of nesting"
        );
    }
}

#[test]
fn defaults_count_with_all_that_is_copied_into_them() {
    let text = format!(r#"{{"type":"string","default":"{}"}}"#, "x".repeat(1000));
    let read = |nulls: usize| {
        let schema = format!(
            r#"{{"items":{text},"default":[{}]}}"#,
            vec!["null"; nulls].join(",")
        );
        read(&[("limits.schema.bytes", "50000")], &schema, "null")
    };
    assert!(read(10).is_ok());
    assert_eq!(
        message(read(100)),
        "more than 50000 bytes in one schema, written out"
    );
}

#[test]
fn a_default_counts_with_the_zeros_that_it_is_padded_with() {
    let labels = r#""type":"number","title":"org.apache.kafka.connect.data.Decimal",
        "connect.type":"bytes","connect.parameters":{"scale":"0"}"#;
    let read = |default| {
        read(
            &[("limits.schema.bytes", "5000")],
            &format!(r#"{{{labels},"default":{default}}}"#),
            "1",
        )
    };
    assert!(read("1e1000").is_ok());
    assert_eq!(
        message(read("1e5000")),
        "more than 5000 bytes in one schema, written out"
    );
}

#[test]
fn a_run_of_references_may_be_255_long() {
    let chain = |links: usize| {
        let link = |n| format!(r##""{n}":{{"$ref":"#/$defs/{}"}},"##, n + 1);
        let all: String = (1..links).map(link).collect();
        format!(r##"{{"$ref":"#/$defs/1","$defs":{{{all}"{links}":true}}}}"##)
    };
    assert!(read(&[], &chain(255), "1").is_ok());
    assert!(read(&[], &chain(256), "1").is_err());
}

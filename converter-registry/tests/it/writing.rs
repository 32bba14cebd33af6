//! How a writer comes by its subject, its schema and its id.

use std::sync::Arc;

use converter_core::{
    Converter, Data, EncodeContext, Encoded, ErrorKind, Header, SchemaBuilder, Side,
};
use converter_registry::{
    Reference, Registry, SubjectRequest, SubjectStrategy, Version, VersionRequest, WireId,
    in_memory,
};
use serde_json::json;

use crate::support::*;

const MANUAL: (&str, &str) = ("auto.register.schemas", "false");

/// Holds `A`, `B` with the property `major=1`, and `C` under `t-value`, and `D` elsewhere.
fn filled() -> Arc<dyn Registry> {
    let registry = in_memory();
    for schema in [
        schema("A"),
        schema("B").with_property("major", "1"),
        schema("C"),
    ] {
        register(&registry, "t-value", &schema);
    }
    register(&registry, "other", &schema("D"));
    registry
}

fn strategy(name: &str) -> String {
    format!("io.confluent.kafka.serializers.subject.{name}NameStrategy")
}

#[test]
fn each_side_has_its_own_strategy() {
    for (side, setting, name, subject) in [
        (Side::Key, "key", "Topic", "t-key"),
        (Side::Key, "key", "Record", "shop.Order"),
        (Side::Key, "value", "Record", "t-key"),
        (Side::Value, "value", "TopicRecord", "t-shop.Order"),
        (Side::Value, "value", "Associated", "t-value"),
    ] {
        let registry = in_memory();
        let params = params(
            "",
            &[(&format!("{setting}.subject.name.strategy"), &strategy(name))],
        );
        let converter = Plain::with_registry(side, &params, Arc::clone(&registry)).unwrap();
        write(&converter, &data("shop.Order")).unwrap();
        assert_eq!(block_on(registry.subjects()).unwrap(), [subject]);
    }
}

#[test]
fn a_record_strategy_needs_a_name() {
    let converter = converter_on(
        &in_memory(),
        &[("value.subject.name.strategy", &strategy("Record"))],
    );
    let nameless = Data::new(&SchemaBuilder::string().build().unwrap(), "x").unwrap();
    assert_fails(
        write(&converter, &nameless),
        ErrorKind::Data,
        &["RecordNameStrategy finds no subject"],
    );
}

#[test]
fn a_users_strategy_comes_before_the_settings() {
    #[derive(Debug)]
    struct Shouting;

    impl SubjectStrategy for Shouting {
        fn subject(&self, request: &SubjectRequest<'_>) -> Option<String> {
            Some(format!("{} {}!", request.topic, request.record_name?))
        }
    }

    let registry = in_memory();
    let converter = converter_on(&registry, &[]).with_subject_strategy(Shouting);
    assert_eq!(
        read(&converter, &write(&converter, &data("A")).unwrap()).unwrap(),
        "A Some(1) []: x"
    );
    assert_eq!(block_on(registry.subjects()).unwrap(), ["t A!"]);
}

#[test]
fn the_first_choice_that_applies_wins() {
    let registry = filled();
    let guid = register(&registry, "t-value", &schema("A"))
        .guid
        .unwrap()
        .to_string();
    let choices = [
        ("use.schema.id", "4"),
        ("use.schema.guid", &guid),
        ("use.latest.with.metadata", "major=1"),
        ("use.latest.version", "true"),
        MANUAL,
    ];
    let expected = [
        "\0\0\0\0\x04under D, strict true: x",
        "\0\0\0\0\x01under A, strict true: x",
        "\0\0\0\0\x02under B, strict false: x",
        "\0\0\0\0\x03under C, strict true: x",
        "\0\0\0\0\x01x",
    ];
    for (skipped, expected) in expected.into_iter().enumerate() {
        let written = write(&converter_on(&registry, &choices[skipped..]), &data("A"));
        assert_eq!(written.unwrap(), expected.as_bytes());
    }
    let (written, log) = logged(|| write(&converter_on(&registry, &choices[..4]), &data("New")));
    assert_eq!(written.unwrap(), framed(5));
    assert_has(&log, &["use.schema.id", "no effect on writing"]);
}

#[test]
fn a_miss_gives_the_subject_the_strategy_and_the_difference() {
    let missed = write(&converter_on(&filled(), &[MANUAL]), &data("New"));
    let parts = [
        "`t-value`",
        "TopicNameStrategy",
        "version 3",
        "`/name`",
        r#"`"New"`"#,
        r#"`"C"`"#,
    ];
    assert_fails(missed, ErrorKind::Data, &parts);

    let registry = filled();
    let server = Server::new(move |request| match &*request.method {
        "POST" => Reply::refusal(40901, "its reasons"),
        _ => answer(&*registry, request),
    });
    let refused = write(&converter(&server.url, &[]), &data("New"));
    assert_fails(
        refused,
        ErrorKind::Data,
        &[&parts[..], &["its reasons"]].concat(),
    );
}

#[test]
fn imports_become_references() {
    let registry = filled();
    let schema = SchemaBuilder::string()
        .name("A")
        .parameter("B", "other")
        .build()
        .unwrap();
    write(
        &converter_on(&registry, &[]),
        &Data::new(&schema, "x").unwrap(),
    )
    .unwrap();
    let latest = block_on(registry.by_version(&VersionRequest::new("t-value", &Version::Latest)));
    assert_eq!(
        latest.unwrap().unwrap().schema.references,
        [Reference::new("B", "other", 2)]
    );
}

#[test]
fn an_id_header_replaces_older_ones() {
    let registry = in_memory();
    let serializer = "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
    let converter = converter_on(&registry, &[("value.schema.id.serializer", serializer)]);
    let others = Header::new("__key_schema_id", Some(vec![9]));
    let mut headers = vec![Header::new("__value_schema_id", None), others.clone()];
    assert_eq!(
        write_with(&converter, &mut headers, &data("A")).unwrap(),
        b"x"
    );

    let mut guid = Vec::new();
    WireId::Guid(register(&registry, "t-value", &schema("A")).guid.unwrap()).append(&mut guid);
    assert_eq!(
        headers,
        [others.clone(), Header::new("__value_schema_id", Some(guid))]
    );
    assert_eq!(
        read_with(&converter, &mut headers, b"x").unwrap(),
        "A Some(1) []: x"
    );
    assert_eq!(headers, [others]);
}

#[test]
fn a_tombstone_asks_nothing_and_a_failure_leaves_nothing() {
    let (server, _) = empty_registry();
    let converter = converter(&server.url, &[]);
    let (mut headers, mut out) = (Vec::new(), b"kept".to_vec());
    let mut encode = |data: &Data| {
        block_on(converter.encode(&mut EncodeContext::new("t", &mut headers), data, &mut out))
    };
    assert_eq!(encode(&Data::NULL).unwrap(), Encoded::Null);
    assert_eq!(server.lines(), [""; 0]);
    encode(&Data::new(&SchemaBuilder::int32().build().unwrap(), 1).unwrap()).unwrap_err();
    assert_eq!(out, b"kept");
}

#[test]
fn a_rule_that_would_run_stops_writing() {
    let outcome = |rule: serde_json::Value, settings: Pairs<'_>| {
        let rules = json!({"domainRules": [rule]});
        let found = json!({"id": 1, "version": 1, "schema": text_of("A"), "ruleSet": rules});
        let server = Server::new(in_turn([Reply::no_subjects(), Reply::new(200, found)]));
        write(&converter(&server.url, settings), &data("A"))
    };
    for settings in [
        &[][..],
        &[MANUAL],
        &[MANUAL, ("use.latest.version", "true")],
    ] {
        let rule = json!({"name": "hide", "type": "ENCRYPT", "mode": "WRITEREAD"});
        assert_fails(
            outcome(rule, settings),
            ErrorKind::Data,
            &["`hide`", "`ENCRYPT`"],
        );
        outcome(json!({"mode": "READ"}), settings).unwrap();
        outcome(json!({"mode": "WRITE", "disabled": true}), settings).unwrap();
    }
}

#[test]
fn every_problem_of_the_settings_is_told_at_once() {
    let settings = [
        ("use.schema.guid", "7"),
        ("basic.auth.user.info", "bob"),
        ("ssl.ca", "x"),
    ];
    let error = Plain::new(Side::Value, &params("ftp://host", &settings)).unwrap_err();
    assert_eq!(error.problems().count(), 4, "{error}");
    for refused in [
        "rule.executors",
        "rule.actions.x.class",
        "context.name.strategy",
    ] {
        let built = Plain::new(Side::Value, &params("mock://writing", &[(refused, "x")]));
        assert_fails(built, ErrorKind::Config, &[refused, "not implemented"]);
    }
}

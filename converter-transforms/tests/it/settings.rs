use std::collections::HashSet;

use converter_core::{ErrorKind, Role};

use crate::support::{Pairs, build, try_build};

#[test]
fn every_class_is_there_once() {
    let plugins = converter_transforms::plugins();
    let classes: HashSet<_> = plugins.iter().map(|plugin| plugin.class()).collect();
    assert_eq!(classes.len(), plugins.len());

    let count = |package: &str, role| {
        let own = plugins
            .iter()
            .filter(|it| it.class().starts_with(package) && it.plays(role));
        own.filter(|plugin| !plugin.class().ends_with("$Key"))
            .count()
    };
    assert_eq!(
        count("org.apache.kafka.connect.transforms.", Role::Transform),
        16
    );
    assert_eq!(
        count(
            "org.apache.kafka.connect.transforms.predicates.",
            Role::Predicate
        ),
        3
    );
    assert_eq!(count("io.debezium.transforms.", Role::Transform), 8);
}

#[test]
fn a_bad_setting_fails_at_start_up_and_is_named() {
    // The last setting of each is the one at fault.
    let cases: &[(&str, Pairs<'_>)] = &[
        ("Cast$Value", &[("spec", "id:long")]),
        ("Cast$Value", &[("spec", "string,id:int32")]),
        ("Cast$Value", &[("spec", "bytes")]),
        ("DropHeaders", &[("headers", "a,,b")]),
        (
            "ExtractField$Key",
            &[("field.syntax.version", "V2"), ("field", r"`a\`")],
        ),
        (
            "HeaderFrom$Value",
            &[("fields", "a,b"), ("operation", "move"), ("headers", "a")],
        ),
        (
            "HeaderFrom$Value",
            &[("fields", "a"), ("headers", "a"), ("operation", "MOVE")],
        ),
        ("MaskField$Value", &[("fields", "a"), ("replacement", " ")]),
        ("RegexRouter", &[("regex", "(.*)"), ("replacement", "$2")]),
        (
            "RegexRouter",
            &[("regex", "(.*)"), ("replacement", "${table}")],
        ),
        ("RegexRouter", &[("regex", "(.*)"), ("replacement", "a$")]),
        ("ReplaceField$Value", &[("renames", "a:b:c")]),
        (
            "TimestampConverter$Value",
            &[("target.type", "unix"), ("format", "yyyy-MM-ddTHH")],
        ),
        ("TimestampRouter", &[("timestamp.format", "'yyyy")]),
        ("ExtractNewRecordState", &[("add.fields", "a.b.c")]),
        (
            "EventRouter",
            &[("table.fields.additional.placement", "type:body")],
        ),
        (
            "HeaderToValue",
            &[("headers", "a"), ("operation", "move"), ("fields", "a..b")],
        ),
        ("TimezoneConverter", &[("converted.timezone", "+19:00")]),
        (
            "TimezoneConverter",
            &[("converted.timezone", "UTC"), ("include.list", "people")],
        ),
    ];
    for (name, settings) in cases {
        let error = try_build(name, settings).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Config, "{error}");
        assert_eq!(
            error.setting(),
            settings.last().map(|(name, _)| *name),
            "{error}"
        );
    }
}

#[test]
fn a_constant_may_be_a_secret() {
    let header = build(
        "InsertHeader",
        &[("header", "token"), ("value.literal", "hunter2")],
    );
    let field = build(
        "InsertField$Value",
        &[("static.field", "token"), ("static.value", "hunter2")],
    );
    let shown = format!("{header:?} {field:?}");
    assert!(
        shown.contains("token") && !shown.contains("hunter2"),
        "{shown}"
    );
}

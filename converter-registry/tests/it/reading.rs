//! How a reader comes by its id, its schemas and their versions.

use std::sync::Arc;

use converter_core::ErrorKind::{Config, Data};
use converter_core::{Header, Side};
use converter_registry::{Reference, Registered, Registry, SchemaText, SchemaType, in_memory};
use serde_json::json;

use crate::support::*;

const LATEST: (&str, &str) = ("use.latest.version", "true");

fn holding(schemas: &[SchemaText]) -> Arc<dyn Registry> {
    let registry = in_memory();
    for schema in schemas {
        register(&registry, "t-value", schema);
    }
    registry
}

fn deserializer(name: &str) -> (&'static str, String) {
    let class = format!("io.confluent.kafka.serializers.schema.id.{name}SchemaIdDeserializer");
    ("value.schema.id.deserializer", class)
}

fn with_rule(name: &str, list: &str, mode: &str) -> SchemaText {
    let answer = json!({"schema": text_of(name), "ruleSet": {list: [{"name": "r", "mode": mode}]}});
    Registered::from_json(&answer.to_string()).unwrap().schema
}

#[test]
fn each_record_is_read_by_its_own_id() {
    let registry = holding(&[
        schema("A"),
        schema("B").with_property("confluent:version", "9"),
    ]);
    let converter = converter_on(&registry, &[]);
    let told = [1, 2, 1].map(|id| read(&converter, &framed(id)).unwrap());
    assert_eq!(
        told,
        ["A Some(1) []: x", "B Some(9) []: x", "A Some(1) []: x"]
    );
    let into_latest = read(&converter_on(&registry, &[LATEST]), &framed(1));
    assert_eq!(into_latest.unwrap(), "A Some(1) into B Some(2) []: x");
}

#[test]
fn a_schema_of_another_subject_is_read_with_one_warning() {
    let registry = in_memory();
    for name in ["A", "B"] {
        register(&registry, "other", &schema(name));
    }
    let converter = converter_on(&registry, &[]);
    let (told, log) = logged(|| [1, 2].map(|id| read(&converter, &framed(id)).unwrap()));
    assert_eq!(told, ["A None []: x", "B None []: x"]);
    assert_eq!(log.matches("WARN").count(), 1);
    assert_fails(
        read(&converter_on(&registry, &[LATEST]), &framed(1)),
        Data,
        &["`t-value`"],
    );
}

#[test]
fn a_schema_of_another_format_names_its_converter() {
    let converter = converter_on(&holding(&[SchemaText::new(SchemaType::Json, "{}")]), &[]);
    assert_fails(
        read(&converter, &framed(1)),
        Data,
        &["JSON Schema", "JsonSchemaConverter"],
    );
}

#[test]
fn another_formats_body_is_not_blamed_for_its_message_indexes() {
    let converter = Indexed::with_registry(Side::Value, &params("", &[]), holding(&[schema("A")]));
    assert_fails(
        read(&converter.unwrap(), b"\0\0\0\0\x01\x01"),
        Data,
        &["AvroConverter"],
    );
}

#[test]
fn the_deserializer_says_where_the_id_is() {
    let registry = holding(&[schema("A"), schema("B"), schema("C")]);
    let told = |name: &str, header: Option<&[u8]>| {
        let (setting, class) = deserializer(name);
        let converter = converter_on(&registry, &[(setting, &class), ("use.schema.id", "3")]);
        let headers = [Some(b"older".to_vec()), header.map(<[u8]>::to_vec)];
        let mut headers = headers
            .map(|value| Header::new("__value_schema_id", value))
            .to_vec();
        read_with(&converter, &mut headers, &framed(1))
    };
    let second = Some(&b"\0\0\0\0\x02"[..]);
    assert_eq!(told("Dual", second).unwrap(), "B Some(2) []: \0\0\0\0\x01x");
    assert_eq!(told("Dual", None).unwrap(), "A Some(1) []: x");
    assert_eq!(told("Prefix", second).unwrap(), "A Some(1) []: x");
    assert_eq!(
        told("Config", second).unwrap(),
        "C Some(3) []: \0\0\0\0\x01x"
    );
    assert_fails(
        told("Dual", Some(b"bad")),
        Data,
        &["header `__value_schema_id`"],
    );

    let (setting, class) = deserializer("Config");
    let without_id = Plain::new(Side::Value, &params("mock://reading", &[(setting, &class)]));
    assert_fails(without_id, Config, &["use.schema.id"]);
}

#[test]
fn references_are_followed_once_each_and_within_the_limits() {
    let registry = in_memory();
    let referring = |name, to: &[&str]| {
        to.iter().fold(schema(name), |schema, to| {
            schema.with_reference(Reference::new(*to, *to, 1))
        })
    };
    for (name, to) in [
        ("D", &[][..]),
        ("B", &["D"]),
        ("C", &["D"]),
        ("A", &["B", "C"]),
    ] {
        register(&registry, name, &referring(name, to));
    }
    let within = |limit, value| read(&converter_on(&registry, &[(limit, value)]), &framed(4));
    assert_eq!(
        within("limits.references", "3").unwrap(),
        "A+D+B+C None []: x"
    );
    assert_fails(
        within("limits.references", "2"),
        Data,
        &["limits.references"],
    );
    within("limits.schema.bytes", "48").unwrap();
    assert_fails(
        within("limits.schema.bytes", "47"),
        Data,
        &["limits.schema.bytes"],
    );
}

#[test]
fn references_without_end_come_to_one() {
    let referring_to = |next: fn(&Request) -> String| {
        let server = Server::new(move |request| {
            if request.target.starts_with("/associations") {
                return Reply::no_subjects();
            }
            let references =
                json!([{"name": next(request), "subject": next(request), "version": 1}]);
            Reply::new(
                200,
                json!({"schema": text_of("A"), "references": references}),
            )
        });
        read(
            &converter(&server.url, &[("limits.references", "5")]),
            &framed(1),
        )
    };
    assert_eq!(referring_to(|_| "A".to_owned()).unwrap(), "A+A None []: x");
    assert_fails(
        referring_to(|it| it.target.clone()),
        Data,
        &["more than 5 references"],
    );
}

#[test]
fn a_rule_that_would_run_stops_reading() {
    let registry = holding(&[
        with_rule("A", "encodingRules", "READ"),
        with_rule("B", "domainRules", "WRITE"),
    ]);
    assert_fails(
        read(&converter_on(&registry, &[]), &framed(1)),
        Data,
        &["rule `r`", "on reading"],
    );
    read(&converter_on(&registry, &[]), &framed(2)).unwrap();
}

#[test]
fn a_migration_rule_stops_only_reading_across_it() {
    let registry = holding(&[
        schema("A"),
        with_rule("B", "migrationRules", "UPGRADE"),
        schema("C"),
    ]);
    let into_latest = converter_on(&registry, &[LATEST]);
    assert_fails(
        read(&into_latest, &framed(1)),
        Data,
        &["version 2", "to upgrade"],
    );
    read(&into_latest, &framed(2)).unwrap();
    read(&converter_on(&registry, &[]), &framed(1)).unwrap();
}

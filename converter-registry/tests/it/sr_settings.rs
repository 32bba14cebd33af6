//! What is particular to the registry over `SrSettings`.

use std::sync::Arc;

use converter_core::ErrorKind::{Config, Data, Denied, Unavailable};
use converter_registry::{
    Compatibility, IdRequest, Registry, SchemaRequest, WireId, schema_registry_converter_6,
};
use schema_registry_converter::async_impl::schema_registry::{SrSettings, SrSettingsBuilder};
use serde_json::json;

use crate::support::*;

pub(crate) fn adapter(url: &str) -> Arc<dyn Registry> {
    build(&mut SrSettings::new_builder(url.to_owned()))
}

fn build(builder: &mut SrSettingsBuilder) -> Arc<dyn Registry> {
    let _ = converter_tls::crypto_provider().install_default();
    schema_registry_converter_6::registry(builder.no_proxy().build().unwrap())
}

#[test]
fn the_applications_credentials_are_sent_and_never_shown() {
    let server = Server::always(Reply::refusal(40101, "who is hunter2?"));
    let mut builder = SrSettings::new_builder(server.url.clone());
    let registry = build(
        builder
            .set_token_authorization("hunter2")
            .add_header("X-Key", "hunter2"),
    );
    let error = assert_fails(block_on(registry.subjects()), Denied, &["401"]);
    assert_eq!(
        server.last().header("authorization"),
        Some("Bearer hunter2")
    );
    assert!(!format!("{error:?} {registry:?}").contains("hunter2"));

    let port = ClosedPort::new();
    let registry = adapter(&port.url.replace("://", "://bob:hunter2@"));
    let error = assert_fails(block_on(registry.subjects()), Unavailable, &[]);
    assert!(!format!("{error:?} {registry:?}").contains("hunter2"));
}

#[test]
fn only_a_refused_schema_is_a_data_error() {
    for (reply, kind) in [
        (Reply::refusal(40901, "no"), Data),
        (Reply::refusal(42205, "no"), Denied),
        (Reply::refusal(42901, "no"), Unavailable),
        (Reply::refusal(50001, "no"), Unavailable),
        (Reply::new(404, "<html>"), Config),
        (Reply::new(400, "<html>"), Config),
        (Reply::new(200, "<html>"), Unavailable),
    ] {
        let server = Server::always(reply);
        let outcome =
            block_on(adapter(&server.url).register(&SchemaRequest::new("s", &schema("A"))));
        assert_fails(outcome, kind, &[]);
    }
}

#[test]
fn what_it_cannot_send_is_refused() {
    let (server, _) = empty_registry();
    let registry = adapter(&server.url);
    for setting in [
        ("normalize.schemas", "true"),
        ("use.latest.with.metadata", "major=1"),
    ] {
        let converter = converter_on(&registry, &[setting, ("auto.register.schemas", "false")]);
        assert_fails(
            write(&converter, &data("A")),
            Config,
            &["cannot send", setting.0],
        );
    }
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn compatibility_is_asked_for() {
    for (reply, expected) in [
        (
            Reply::new(200, r#"{"is_compatible":true}"#),
            Compatibility::Compatible,
        ),
        (
            Reply::new(200, r#"{"is_compatible":false}"#),
            Compatibility::Incompatible(Vec::new()),
        ),
        (
            Reply::refusal(40401, "no subject"),
            Compatibility::Compatible,
        ),
        (Reply::refusal(404, "no route"), Compatibility::Unchecked),
    ] {
        let (server, schema) = (Server::always(reply), schema("A"));
        let verdict =
            block_on(adapter(&server.url).compatibility(&SchemaRequest::new("s", &schema)));
        assert_eq!(verdict.unwrap(), expected);
    }
}

#[test]
fn a_schema_whose_fields_a_rule_may_encrypt_is_refused() {
    let rules = json!({"domainRules": [{"type": "ENCRYPT", "mode": "WRITEREAD", "tags": ["PII"]}]});
    let proto = |option| format!("message M {{ optional string tags = 1 [{option}]; }}");
    let answer = |format, text: &str, metadata| {
        let mut found = json!({"id": 1, "version": 1, "schemaType": format, "schema": text});
        (found["metadata"], found["ruleSet"]) = (metadata, rules.clone());
        Server::always(Reply::new(200, found))
    };
    let manual = ("auto.register.schemas", "false");
    for server in [
        answer("AVRO", &text_of("A"), json!({"tags": {"A.ssn": ["PII"]}})),
        answer(
            "AVRO",
            r#"{"name":"A","confluent:tags":["PII"]}"#,
            json!(null),
        ),
    ] {
        for settings in [
            &[][..],
            &[manual],
            &[manual, ("use.latest.version", "true")],
            &[manual, ("use.schema.id", "1")],
        ] {
            let converter = converter_on(&adapter(&server.url), settings);
            assert_fails(
                write(&converter, &data("A")),
                Data,
                &["tags", "`schema.registry.url`"],
            );
            assert_fails(read(&converter, &framed(1)), Data, &["tags"]);
        }
    }
    for (option, has_tags) in [
        (r#"(confluent.field_meta).tags = "PII""#, true),
        ("(confluent.field_meta) = {\n tags : ['PII'] }", true),
        ("(confluent.field_meta) = { doc: 'a' }", false),
    ] {
        let server = answer("PROTOBUF", &proto(option), json!({"tags": {}}));
        let found = block_on(adapter(&server.url).by_id(&IdRequest::new(WireId::Id(1))));
        assert_eq!(found.is_err(), has_tags, "{option}");
    }
}

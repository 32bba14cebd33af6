//! The requests that go out, and the dialects that come back.

use converter_core::ErrorKind::{Config, Data};
use converter_core::Side;
use converter_registry::{Compatibility, Reference, SchemaRequest};
use serde_json::json;

use crate::support::*;

const ASSOCIATION: &str =
    "GET /associations/resources/-/t?resourceType=topic&associationType=value";
const MANUAL: (&str, &str) = ("auto.register.schemas", "false");

#[test]
fn writing_makes_javas_requests() {
    let cases: [(Pairs<'_>, &str); 6] = [
        (&[], "POST /subjects/t-value/versions?normalize=false"),
        (
            &[("normalize.schemas", "true")],
            "POST /subjects/t-value/versions?normalize=true",
        ),
        (
            &[MANUAL],
            "POST /subjects/t-value?normalize=false&deleted=false",
        ),
        (
            &[MANUAL, ("use.schema.id", "1")],
            "GET /schemas/ids/1?fetchMaxId=false&subject=t-value",
        ),
        (
            &[MANUAL, ("use.latest.version", "true")],
            "GET /subjects/t-value/versions/latest",
        ),
        (
            &[MANUAL, ("use.latest.with.metadata", "major=a &b")],
            "GET /subjects/t-value/metadata?key=major&value=a%20%26b&deleted=true",
        ),
    ];
    for (settings, request) in cases {
        let (server, registry) = empty_registry();
        register(&registry, "t-value", &schema("A"));
        register(
            &registry,
            "t-value",
            &schema("A").with_property("major", "a &b"),
        );
        write(&converter(&server.url, settings), &data("A")).unwrap();
        assert_eq!(server.lines(), [ASSOCIATION, request]);
    }
}

#[test]
fn reading_looks_the_version_up_only_if_it_was_not_told() {
    let (server, registry) = empty_registry();
    register(&registry, "t-value", &schema("A"));
    register(&registry, "other", &schema("B"));
    let converter = converter(&server.url, &[]);
    for id in [1, 2, 1, 2] {
        read(&converter, &framed(id)).unwrap();
    }
    let expected = [
        ASSOCIATION,
        "GET /schemas/ids/1?fetchMaxId=false&subject=t-value",
        "GET /schemas/ids/2?fetchMaxId=false&subject=t-value",
        "POST /subjects/t-value?normalize=false&deleted=true",
    ];
    assert_eq!(server.lines(), expected);
}

#[test]
fn a_body_has_no_empty_members() {
    let server = Server::always(Reply::new(200, r#"{"id":1}"#));
    let registry = connect(&server.url, &[]);
    register(&registry, "s", &schema("A"));
    assert_eq!(
        server.last().json(),
        json!({"schemaType": "AVRO", "schema": text_of("A")})
    );
    assert_eq!(
        server.last().header("confluent-accept-unknown-properties"),
        Some("true")
    );

    let holder = schema("A").with_reference(Reference::new("B", "b", 2));
    let mut request = SchemaRequest::new("s", &holder);
    request.propagate_tags = true;
    block_on(registry.register(&request)).unwrap();
    let body = server.last().json();
    assert_eq!(
        body["references"],
        json!([{"name": "B", "subject": "b", "version": 2}])
    );
    assert_eq!(body["propagateSchemaTags"], true);
}

#[test]
fn the_urls_path_is_kept_and_no_subject_leaves_it() {
    let server = Server::always(Reply::new(200, r#"{"id":1}"#));
    let registry = connect(&format!("{}/contexts/.eu/", server.url), &[]);
    register(&registry, "geo/port v:1", &schema("A"));
    for subject in ["", ".", ".."] {
        let outcome = block_on(registry.register(&SchemaRequest::new(subject, &schema("A"))));
        assert_fails(outcome, Data, &["cannot stand in a URL"]);
    }
    let request = "POST /contexts/.eu/subjects/geo%2Fport%20v:1/versions?normalize=false";
    assert_eq!(server.lines(), [request]);
}

#[test]
fn a_context_is_kept_through_a_wrong_subject_and_through_references() {
    let server = Server::new(|request| match &*request.target {
        "/schemas/ids/1?fetchMaxId=false&subject=" => {
            let references = json!([{"name": "B", "subject": "b", "version": 3}]);
            Reply::new(
                200,
                json!({"subject": ":.eu:a", "schema": text_of("A"), "references": references}),
            )
        }
        "/subjects/:.eu:b/versions/3?deleted=true" => {
            Reply::new(200, json!({"schema": text_of("B")}))
        }
        _ => Reply::refusal(40403, "not found"),
    });
    assert_eq!(
        read(&converter(&server.url, &[]), &framed(1)).unwrap(),
        "A+B None []: x"
    );
}

#[test]
fn apicurios_short_answers_serve() {
    let server = Server::new(|request| {
        let (path, text) = (request.target.split('?').next().unwrap(), text_of("A"));
        Reply::new(
            200,
            match path {
                "/subjects/t-value/versions" => json!({"id": 7}),
                "/subjects/t-value" | "/subjects/t-value/versions/latest" => {
                    json!({"id": 7, "subject": "t-value", "version": 2, "schema": text, "references": []})
                }
                "/schemas/ids/7" => json!({"schema": text, "schemaType": "PROTOBUF", "new": 1}),
                _ => return Reply::new(404, r#"{"error_code":0,"message":"no such route"}"#),
            },
        )
    });
    let indexed = |settings| Indexed::new(Side::Value, &params(&server.url, settings)).unwrap();
    let bytes = write(&indexed(&[]), &data("A")).unwrap();
    assert_eq!(read(&indexed(&[]), &bytes).unwrap(), "A Some(2) [1, 64]: x");
    assert_eq!(write(&indexed(&[MANUAL]), &data("A")).unwrap(), bytes);
    write(
        &indexed(&[MANUAL, ("use.latest.version", "true")]),
        &data("A"),
    )
    .unwrap();

    let header = "io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer";
    let in_header = indexed(&[("value.schema.id.serializer", header)]);
    assert_fails(write(&in_header, &data("A")), Config, &["has no GUIDs"]);
}

#[test]
fn an_association_names_the_subject() {
    let associated = |subjects: &[&str], settings: Pairs<'_>| {
        let list: Vec<_> = subjects
            .iter()
            .map(|subject| json!({"subject": subject}))
            .collect();
        let replies = [Reply::new(200, json!(list)), Reply::new(200, r#"{"id":1}"#)];
        let server = Server::new(in_turn(replies));
        write(&converter(&server.url, settings), &data("A")).map(|_| server.lines().join("\n"))
    };
    let fallback = "subject.name.strategy.fallback.type";
    let cluster = ("subject.name.strategy.kafka.cluster.id", "lkc-1");
    assert_has(
        &associated(&["s"], &[cluster]).unwrap(),
        &["/resources/lkc-1/t?", "/subjects/s/"],
    );
    assert_has(
        &associated(&[], &[(fallback, "topic_record")]).unwrap(),
        &["/subjects/t-A/"],
    );
    assert_fails(associated(&["a", "b"], &[]), Data, &["both `a` and `b`"]);
    assert_fails(
        associated(&[], &[(fallback, "NONE")]),
        Data,
        &["no subject is associated"],
    );
}

#[test]
fn compatibility_is_asked_of_older_registries_too() {
    let no_route = Reply::refusal(404, "no route");
    let verdict = Reply::new(200, r#"{"is_compatible":false,"messages":["why"]}"#);
    for (second, expected) in [
        (verdict, Compatibility::Incompatible(vec!["why".to_owned()])),
        (
            Reply::refusal(40401, "no subject"),
            Compatibility::Compatible,
        ),
        (no_route.clone(), Compatibility::Unchecked),
    ] {
        let (server, schema) = (
            Server::new(in_turn([no_route.clone(), second])),
            schema("A"),
        );
        let asked =
            block_on(connect(&server.url, &[]).compatibility(&SchemaRequest::new("s", &schema)));
        assert_eq!(asked.unwrap(), expected);
        assert_has(
            &server.last().target,
            &["/compatibility/subjects/s/versions/latest?"],
        );
    }
}

//! Apicurio's settings and API, on a stand-in. Version 2 is also tested on a real server; version
//! 3 only here, by its documentation.

use converter_core::ErrorKind::{Config, Data, Denied, Unavailable};
use converter_core::{Converter, Result};
use converter_registry::Vendor;
use serde_json::{Value, json};

use crate::support::*;

const REGISTERS: (&str, &str) = ("apicurio.registry.auto-register", "true");
const NO_HEADERS: (&str, &str) = ("apicurio.registry.headers.enabled", "false");

fn on(server: &Server, path: &str, more: Pairs<'_>) -> Result<impl Converter + use<>> {
    let url = format!("{}{path}", server.url);
    vendors(
        Vendor::Apicurio,
        &[&[("apicurio.registry.url", &*url)], more].concat(),
    )
}

fn version() -> Value {
    json!({"artifactId": "t-value", "version": "1", "globalId": 7, "contentId": 3})
}

fn problem(status: u16, name: &str) -> Reply {
    Reply::new(
        status,
        json!({"name": name, "title": "because", "status": status}),
    )
}

/// A registry whose every id is the schema `text`, and that gives `other` to all else.
fn serving(
    text: &'static str,
    other: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> Server {
    Server::new(move |request| match &request.target {
        target if target.ends_with("/references") => Reply::new(200, "[]"),
        target if target.contains("/ids/") => Reply::new(200, text),
        _ => other(request),
    })
}

#[test]
fn version_3_registers_and_reads_content_ids_of_four_bytes() {
    let server = serving(r#"{"name":"A"}"#, |_| {
        Reply::new(200, json!({"version": version()}))
    });
    let converter = on(&server, "/apis/registry/v3", &[REGISTERS]).unwrap();
    assert_eq!(write(&converter, &data("A")).unwrap(), framed(3));
    let content = json!({"content": text_of("A"), "contentType": "application/json"});
    assert_eq!(
        server.last().json(),
        json!({"artifactId": "t-value", "artifactType": "AVRO", "firstVersion": {"content": content}})
    );
    assert_eq!(read(&converter, &framed(3)).unwrap(), "A None []: x");
    assert_eq!(
        server.lines(),
        [
            "POST /apis/registry/v3/groups/default/artifacts?ifExists=FIND_OR_CREATE_VERSION&canonical=false",
            "GET /apis/registry/v3/ids/contentIds/3/references",
            "GET /apis/registry/v3/ids/contentIds/3",
        ]
    );
}

#[test]
fn version_3_looks_up_and_finds_the_latest() {
    let server = serving(r#"{"name":"B"}"#, |request| match &*request.method {
        "POST" => {
            let disabled = json!({"artifactId": "t-value", "state": "DISABLED", "version": "2", "globalId": 8, "contentId": 4});
            Reply::new(200, json!({"versions": [disabled, version()]}))
        }
        _ => Reply::new(200, version()),
    });
    let looking_up = on(&server, "/apis/registry/v3", &[]).unwrap();
    assert_eq!(write(&looking_up, &data("A")).unwrap(), framed(3));
    assert_has(
        &server.last().target,
        &["/search/versions?groupId=default&artifactId=t-value&"],
    );

    let latest = on(
        &server,
        "/apis/registry/v3",
        &[("apicurio.registry.find-latest", "true")],
    );
    let bytes = write(&latest.unwrap(), &data("A")).unwrap();
    assert_eq!(bytes, b"\0\0\0\0\x03under B, strict false: x");
    assert_has(
        &server.lines()[1],
        &["/artifacts/t-value/versions/branch%3Dlatest"],
    );
}

#[test]
fn a_schema_that_is_equal_only_in_canonical_form_is_not_written_under() {
    for (registered, is_same) in [
        (r#"{ "name": "A" }"#, true),
        (r#"{"name":"A","x":1}"#, false),
    ] {
        let server = serving(registered, |request| {
            match request.target.ends_with("=true") {
                true => Reply::new(200, version()),
                false => problem(404, "ArtifactNotFoundException"),
            }
        });
        let written = write(&on(&server, "", &[NO_HEADERS]).unwrap(), &data("A"));
        if is_same {
            assert_eq!(written.unwrap(), b"\0\0\0\0\0\0\0\0\x07x");
        } else {
            assert_fails(
                written,
                Data,
                &["`t-value`", "apicurio.registry.auto-register=true"],
            );
        }
    }
}

#[test]
fn a_reference_is_fetched_by_its_group_and_a_version_of_any_name() {
    let server = Server::new(|request| {
        let reference = json!({"groupId": "g", "artifactId": "a/b", "version": "1.0", "name": "R"});
        match request.target.trim_start_matches("/apis/registry/v2") {
            "/ids/globalIds/1/references" => Reply::new(200, json!([reference])),
            "/groups/g/artifacts/a%2Fb/versions/1.0/meta" => Reply::new(200, version()),
            "/ids/globalIds/7/references" => Reply::new(200, "[]"),
            "/ids/globalIds/1" | "/ids/globalIds/7" => Reply::new(200, text_of("A")),
            _ => problem(404, "NotFoundException"),
        }
    });
    let converter = on(&server, "", &[("apicurio.registry.as-confluent", "true")]).unwrap();
    assert_eq!(read(&converter, &framed(1)).unwrap(), "A+R None []: x");
}

#[test]
fn only_a_verdict_on_a_schema_is_a_data_error() {
    for (reply, kind, part) in [
        (
            problem(404, "ContentNotFoundException"),
            Data,
            "apicurio.registry.use-id",
        ),
        (
            problem(404, "NotFoundException"),
            Config,
            "value.converter.apicurio.registry.url",
        ),
        (
            problem(403, "ForbiddenException"),
            Denied,
            "value.converter.apicurio.auth.*",
        ),
        (Reply::new(503, ""), Unavailable, "503"),
        (
            Reply::new(200, "<html>"),
            Unavailable,
            "not as Apicurio Registry does",
        ),
    ] {
        let server = Server::always(reply);
        let converter = on(&server, "/apis/registry/v3", &[]).unwrap();
        assert_fails(read(&converter, &framed(1)), kind, &[part]);
    }
    let server = Server::always(problem(409, "RuleViolationException"));
    let refused = write(&on(&server, "", &[REGISTERS]).unwrap(), &data("A"));
    assert_fails(refused, Data, &["409", "because"]);
}

#[test]
fn credentials_headers_and_retries_have_apicurios_names() {
    let server = Server::always(Reply::new(503, ""));
    let settings = [
        ("apicurio.auth.username", "ann"),
        ("apicurio.auth.password", "hunter2"),
        ("apicurio.registry.request.headers.X-Team", "shop"),
        ("apicurio.registry.retry-count", "1"),
    ];
    let converter = on(&server, "/apis/registry/v3", &settings).unwrap();
    let error = read(&converter, &framed(1)).unwrap_err();
    assert!(!format!("{converter:?} {error:?}").contains("hunter2"));
    assert_eq!(server.requests().len(), 2);
    assert_eq!(
        server.last().header("authorization"),
        Some("Basic YW5uOmh1bnRlcjI=")
    );
    assert_eq!(server.last().header("x-team"), Some("shop"));
}

#[test]
fn a_token_comes_from_keycloaks_realm() {
    let server = serving(r#"{"name":"A"}"#, |_| {
        Reply::new(200, json!({"access_token": "abc"}))
    });
    let settings = [
        ("apicurio.auth.service.url", &*server.url),
        ("apicurio.auth.realm", "shop"),
        ("apicurio.auth.client.id", "id"),
        ("apicurio.auth.client.secret", "secret"),
    ];
    read(
        &on(&server, "/apis/registry/v3", &settings).unwrap(),
        &framed(1),
    )
    .unwrap();
    assert_eq!(
        server.lines()[0],
        "POST /realms/shop/protocol/openid-connect/token"
    );
    assert_eq!(server.last().header("authorization"), Some("Bearer abc"));
}

#[test]
fn confluents_settings_have_no_effect() {
    let server = Server::always(problem(404, "ArtifactNotFoundException"));
    let converter = on(
        &server,
        "",
        &[("use.schema.id", "5"), ("auto.register.schemas", "true")],
    );
    write(&converter.unwrap(), &data("A")).unwrap_err();
    assert_has(&server.lines()[0], &["/artifacts/t-value/meta?"]);
}

#[test]
fn an_error_names_the_setting_that_was_written() {
    let server = Server::always(Reply::silence());
    for (name, value) in [
        (
            "apicurio.registry.request.ssl.truststore.location",
            "missing.jks",
        ),
        ("apicurio.registry.tls.truststore.location", "missing.jks"),
        ("apicurio.auth.username", "ann"),
        ("apicurio.registry.avro.encoding", "JSON"),
        ("apicurio.registry.auto-register.if-exists", "RETURN"),
        ("apicurio.registry.id-handler", "com.example.Ids"),
        ("apicurio.registry.headers.value.globalId.name", "id"),
        ("apicurio.registry.fallback.artifact-id", "a"),
    ] {
        let refused = on(&server, "", &[(name, value)]);
        assert_fails(refused, Config, &[&format!("`value.converter.{name}`")]);
    }
    assert_fails(
        on(&server, "/apis/ccompat/v7", &[]),
        Config,
        &["/apis/registry/v2"],
    );
}

//! Glue's wire format and settings, and what moto cannot show of its API.

use std::process::Command;

use converter_core::ErrorKind::{Config, Data, Denied, Unavailable};
use converter_core::{Converter, SchemaBuilder};
use converter_registry::wire::Glue;
use converter_registry::{Vendor, in_memory};
use serde_json::json;

use crate::support::*;

const VERSION_ID: &str = "b9c67fee-6d7b-4c85-9e92-34f7454d14bc";
const TOKEN: &str = "made-up-token";
const PREFIX_BYTES: usize = 18;

fn with(wire: Glue, settings: Pairs<'_>) -> Plain {
    let registry = in_memory();
    register(&registry, "t-value", &schema("A"));
    converter_on(&registry, settings)
        .with_wire_format(wire)
        .unwrap()
}

fn text(text: &str) -> converter_core::Data {
    let schema = SchemaBuilder::string().name("A").build().unwrap();
    converter_core::Data::new(&schema, text).unwrap()
}

/// Runs the calling test again in a process that has only made-up credentials, since a test
/// cannot change its own environment.
fn with_made_up_credentials(test: impl FnOnce()) {
    if std::env::var("AWS_SESSION_TOKEN").is_ok_and(|token| token == TOKEN) {
        return test();
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env_clear()
        .env("AWS_EC2_METADATA_DISABLED", "true")
        .env("AWS_ACCESS_KEY_ID", "made-up-id")
        .env("AWS_SECRET_ACCESS_KEY", "made-up-secret")
        .env("AWS_SESSION_TOKEN", TOKEN)
        .output()
        .unwrap();
    assert_has(&String::from_utf8_lossy(&output.stdout), &[" 1 passed"]);
}

fn on(server: &Server) -> impl Converter + use<> {
    let settings = [
        ("region", "eu-west-1"),
        ("endpoint", &*server.url),
        ("schemaAutoRegistrationEnabled", "true"),
    ];
    vendors(Vendor::Glue, &settings).unwrap()
}

fn exception(name: &str, message: &str) -> Reply {
    Reply::new(
        400,
        json!({"__type": format!("{name}Exception"), "Message": message}),
    )
}

fn version(status: &str) -> Reply {
    Reply::new(
        200,
        json!({"SchemaVersionId": VERSION_ID, "Status": status}),
    )
}

fn operations(server: &Server) -> String {
    let requests = server.requests();
    let targets = requests.iter().map(|it| it.header("x-amz-target").unwrap());
    Vec::from_iter(targets).join(" ").replace("AWSGlue.", "")
}

#[test]
fn the_prefix_has_a_version_a_compression_and_a_uuid() {
    let converter = with(Glue::new(), &[]);
    let guid = register(&in_memory(), "t-value", &schema("A"))
        .guid
        .unwrap();
    let bytes = write(&converter, &data("A")).unwrap();
    assert_eq!(bytes, [&[3, 0][..], &guid.to_bytes(), b"x"].concat());
    assert_eq!(read(&converter, &bytes).unwrap(), "A Some(1) []: x");
    assert_fails(read(&converter, &bytes[..17]), Data, &["UUID of 16 bytes"]);
    assert_fails(read(&converter, &framed(1)), Data, &["0x03"]);
}

#[test]
fn a_compressed_body_is_read_whole_or_not_at_all() {
    let (writer, reader) = (with(Glue::zlib(), &[]), with(Glue::new(), &[]));
    let varied = String::from_iter((0..50_000_u64).map(|it| (it * it % 9973).to_string()));
    for body in ["", "x", &"x".repeat(1 << 20), &varied] {
        let bytes = write(&writer, &text(body)).unwrap();
        assert_eq!((bytes[1], bytes[PREFIX_BYTES]), (5, 0x78));
        assert!(read(&reader, &bytes).unwrap() == format!("A Some(1) []: {body}"));
    }
    let mut bytes = write(&writer, &text("some text")).unwrap();
    for end in PREFIX_BYTES..bytes.len() {
        assert_fails(read(&reader, &bytes[..end]), Data, &["cut short"]);
    }
    assert_fails(
        read(&reader, &[&bytes[..], b"x"].concat()),
        Data,
        &["other bytes"],
    );
    *bytes.last_mut().unwrap() ^= 1;
    assert_fails(read(&reader, &bytes), Data, &["corrupt"]);
}

#[test]
fn the_limit_holds_for_the_body_without_compression() {
    let unlimited = with(Glue::zlib(), &[]);
    let limited = with(Glue::zlib(), &[("limits.message.bytes", "1000")]);
    let [fitting, larger] = [1000, 1001].map(|length| text(&"x".repeat(length)));
    read(&limited, &write(&limited, &fitting).unwrap()).unwrap();
    assert_fails(write(&limited, &larger), Data, &["limits.message.bytes"]);
    let small = write(&unlimited, &larger).unwrap();
    assert_fails(
        read(&limited, &small),
        Data,
        &["after decompression", "limits.message.bytes"],
    );
}

#[test]
fn a_new_version_is_used_only_once_its_check_has_passed() {
    with_made_up_credentials(|| {
        let missing = || exception("EntityNotFound", "Schema is not found.");
        let raced = exception("AlreadyExists", "");
        let [pending, available] = ["PENDING", "AVAILABLE"].map(version);
        let replies = [
            missing(),
            missing(),
            raced,
            pending.clone(),
            pending.clone(),
            available,
        ];
        let server = Server::new(in_turn(replies));
        assert_eq!(
            write(&on(&server), &data("A")).unwrap()[..4],
            [3, 0, 0xb9, 0xc6]
        );
        assert_eq!(
            operations(&server),
            "GetSchemaByDefinition RegisterSchemaVersion CreateSchema RegisterSchemaVersion \
             GetSchemaVersion GetSchemaVersion"
        );

        let server = Server::new(in_turn([missing(), pending, version("FAILURE"), missing()]));
        assert_fails(write(&on(&server), &data("A")), Data, &["incompatible"]);
    });
}

#[test]
fn only_a_verdict_on_a_schema_is_a_data_error() {
    with_made_up_credentials(|| {
        for (reply, kind, part) in [
            (
                exception("InvalidInput", "Schema definition of AVRO is invalid"),
                Data,
                "AVRO",
            ),
            (
                exception("InvalidInput", "The name has a space"),
                Config,
                "a space",
            ),
            (
                exception("EntityNotFound", "Registry is not found."),
                Config,
                "Registry is not",
            ),
            (
                exception("AccessDenied", "ann may not"),
                Denied,
                "glue:GetSchemaByDefinition",
            ),
            (
                exception("InvalidSignature", TOKEN),
                Denied,
                "InvalidSignatureException",
            ),
            (
                exception("Throttling", "Rate exceeded"),
                Unavailable,
                "Rate exceeded",
            ),
            (
                Reply::new(200, "<html>"),
                Unavailable,
                "not as AWS Glue does",
            ),
        ] {
            let server = Server::always(reply);
            let converter = on(&server);
            let error = assert_fails(write(&converter, &data("A")), kind, &[part]);
            assert!(!format!("{converter:?} {error:?}").contains("made-up"));
        }
    });
}

#[test]
fn a_throttled_request_is_repeated_and_no_token_follows_a_redirect() {
    with_made_up_credentials(|| {
        let other = Server::always(version("AVAILABLE"));
        let away = Reply::new(307, "").with_header("Location", &other.url);
        let server = Server::new(in_turn([exception("Throttling", ""), away]));
        write(&on(&server), &data("A")).unwrap();
        assert_eq!(server.requests().len(), 2);
        assert_eq!(server.last().header("x-amz-security-token"), Some(TOKEN));
        for name in ["authorization", "x-amz-security-token"] {
            assert_eq!(other.last().header(name), None);
        }
    });
}

#[test]
fn what_is_not_implemented_is_refused_by_name() {
    for (name, value) in [
        ("region", "invalid/eu-west-1"),
        ("proxyUrl", "socks5://127.0.0.1"),
        ("compression", "GZIP"),
        ("avroRecordType", "SPECIFIC_RECORD"),
        ("dataFormat", "JSON"),
        ("schemaNameGenerationClass", "com.example.Names"),
        ("secondaryDeserializer", "com.example.Other"),
    ] {
        let settings = [
            ("region", "eu-west-1"),
            ("endpoint", "http://127.0.0.1:1"),
            (name, value),
        ];
        let refused = vendors(Vendor::Glue, &settings);
        assert_fails(refused, Config, &[&format!("`value.converter.{name}`")]);
    }
}

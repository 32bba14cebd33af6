//! `dry.run` says what would happen, and registers nothing.

use converter_core::{Data, ErrorKind, SchemaBuilder};

use crate::support::*;

const DRY: (&str, &str) = ("dry.run", "true");

#[test]
fn a_known_schema_keeps_its_id_and_a_new_one_is_reported_once() {
    let (server, registry) = empty_registry();
    register(&registry, "t-value", &schema("A"));
    let converter = converter(&server.url, &[DRY]);
    let (written, log) =
        logged(|| ["A", "B", "B"].map(|name| write(&converter, &data(name)).unwrap()));
    assert_eq!(written, [framed(1), framed(0), framed(0)]);
    assert_has(&log, &["`t-value` has this Avro schema already"]);
    assert_eq!(
        log.matches("the subject `t-value` would get a new Avro schema")
            .count(),
        1
    );
    assert_fails(
        read(&converter, &framed(2)),
        ErrorKind::Data,
        &["no schema"],
    );
    assert_fails(
        read(&converter, &framed(0)),
        ErrorKind::Data,
        &["a dry run"],
    );
}

#[test]
fn new_imports_are_reported_too() {
    let registry = converter_registry::in_memory();
    let schema = SchemaBuilder::string()
        .name("A")
        .parameter("B", "imported")
        .build()
        .unwrap();
    let data = Data::new(&schema, "x").unwrap();
    let (_, log) = logged(|| write(&converter_on(&registry, &[DRY]), &data).unwrap());
    assert_has(
        &log,
        &[
            "`imported` would get",
            "`t-value` would get",
            "was not checked",
        ],
    );
    assert_eq!(block_on(registry.subjects()).unwrap(), [""; 0]);
}

#[test]
fn a_schema_that_would_be_refused_is_an_error() {
    let registry = converter_registry::in_memory();
    register(&registry, "t-value", &schema("A"));
    let server = Server::new(
        move |request| match request.target.starts_with("/compatibility/") {
            true => Reply::new(200, r#"{"is_compatible":false,"messages":["its reasons"]}"#),
            false => answer(&*registry, request),
        },
    );
    let refused = write(&converter(&server.url, &[DRY]), &data("B"));
    assert_fails(
        refused,
        ErrorKind::Data,
        &["would refuse", "its reasons", "`/name`"],
    );
}

//! What every `Registry` does, checked on each of ours.

use std::sync::Arc;

use converter_core::{ErrorKind, Limits};
use converter_registry::{
    Guid, IdRequest, Reference, Registered, Registry, Resolved, SchemaRequest, SchemaText,
    SchemaType, Version, VersionRequest, WireId,
};

use crate::support::*;

type Shared = Arc<dyn Registry>;

macro_rules! on_each_registry {
    ($($check:ident),* $(,)?) => {$(
        mod $check {
            use super::*;

            #[test]
            fn in_memory() {
                $check(&converter_registry::in_memory());
            }

            #[test]
            fn in_a_folder() {
                let folder = tempfile::tempdir().unwrap();
                $check(&connect(&format!("file:{}", folder.path().display()), &[]));
            }

            #[test]
            fn over_http() {
                let (server, _) = empty_registry();
                $check(&connect(&server.url, &[]));
            }

            #[cfg(feature = "schema_registry_converter-6")]
            #[test]
            fn over_sr_settings() {
                let (server, _) = empty_registry();
                $check(&crate::sr_settings::adapter(&server.url));
            }
        }
    )*};
}

on_each_registry![
    what_is_missing_is_no_error,
    a_schema_is_found_in_every_way,
    versions_count_under_each_subject,
    subjects_may_hold_any_character,
    references_are_kept_and_checked,
    metadata_tells_schemas_apart,
    a_converter_makes_a_round_trip,
];

fn by_id(registry: &Shared, id: WireId) -> Option<Registered> {
    block_on(registry.by_id(&IdRequest::new(id))).unwrap()
}

fn by_version(registry: &Shared, subject: &str, version: &Version) -> Option<Registered> {
    block_on(registry.by_version(&VersionRequest::new(subject, version))).unwrap()
}

fn look_up(registry: &Shared, subject: &str, schema: &SchemaText) -> Option<Registered> {
    block_on(registry.look_up(&SchemaRequest::new(subject, schema))).unwrap()
}

fn what_is_missing_is_no_error(registry: &Shared) {
    block_on(registry.check_connection()).unwrap();
    assert_eq!(block_on(registry.subjects()).unwrap(), [""; 0]);
    register(registry, "s", &schema("A"));
    for id in [
        WireId::Id(2),
        WireId::Id(0),
        WireId::Id(-1),
        WireId::Guid(Guid::from_bytes([7; 16])),
    ] {
        assert_eq!(by_id(registry, id), None);
    }
    assert_eq!(by_version(registry, "other", &Version::Latest), None);
    assert_eq!(by_version(registry, "s", &Version::Number(2)), None);
    assert_eq!(look_up(registry, "other", &schema("A")), None);
    assert_eq!(look_up(registry, "s", &schema("B")), None);
}

fn a_schema_is_found_in_every_way(registry: &Shared) {
    for format in [SchemaType::Avro, SchemaType::Json, SchemaType::Protobuf] {
        let (subject, text) = (
            format.as_str(),
            SchemaText::new(format, "größe \"\r\n\\ 🦀"),
        );
        let registered = register(registry, subject, &text);
        assert_eq!((&registered.schema, registered.version), (&text, Some(1)));
        let found = [
            look_up(registry, subject, &text),
            by_id(registry, WireId::Id(registered.id.unwrap())),
            by_id(registry, WireId::Guid(registered.guid.unwrap())),
            by_version(registry, subject, &Version::Latest),
            by_version(registry, subject, &Version::Number(1)),
        ];
        assert_eq!(found, std::array::from_fn(|_| Some(registered.clone())));
    }
}

fn versions_count_under_each_subject(registry: &Shared) {
    let places = [("s", "A"), ("s", "B"), ("s", "A"), ("t", "B")].map(|(subject, name)| {
        let registered = register(registry, subject, &schema(name));
        (registered.id.unwrap(), registered.version.unwrap())
    });
    let (a, b) = (places[0].0, places[1].0);
    assert_ne!(a, b);
    assert_eq!(places, [(a, 1), (b, 2), (a, 1), (b, 1)]);
    assert_eq!(
        by_version(registry, "s", &Version::Latest).unwrap().schema,
        schema("B")
    );
    assert_eq!(
        by_version(registry, "s", &Version::Number(1))
            .unwrap()
            .schema,
        schema("A")
    );
    assert_eq!(block_on(registry.subjects()).unwrap(), ["s", "t"]);
}

fn subjects_may_hold_any_character(registry: &Shared) {
    let subjects = [
        "../up", "a b+c", "a#b", "a%2Fb", "a/b", "a?b=c&d", "a\\b", "größe",
    ];
    for subject in subjects {
        register(registry, subject, &schema("A"));
        let latest = by_version(registry, subject, &Version::Latest).unwrap();
        assert_eq!(latest.subject.as_deref(), Some(subject));
        assert_eq!(look_up(registry, subject, &schema("A")), Some(latest));
    }
    assert_eq!(block_on(registry.subjects()).unwrap(), subjects);
}

fn references_are_kept_and_checked(registry: &Shared) {
    let holder = schema("Trip").with_reference(Reference::new("Port", "geo/port", 1));
    let too_early = block_on(registry.register(&SchemaRequest::new("trips", &holder)));
    assert_fails(too_early, ErrorKind::Data, &["`Port`"]);

    register(registry, "geo/port", &schema("Port"));
    register(registry, "geo/port", &schema("NewerPort"));
    let id = register(registry, "trips", &holder).id.unwrap();
    let found = by_id(registry, WireId::Id(id)).unwrap();
    let resolved = block_on(Resolved::fetch(&**registry, &found, &Limits::default()));
    assert_eq!(
        resolved.unwrap(),
        Resolved::new(holder).with_dependency("Port", text_of("Port"))
    );
}

fn metadata_tells_schemas_apart(registry: &Shared) {
    let [first, second] = ["1", "2"].map(|major| schema("A").with_property("major", major));
    let ids = [&first, &second].map(|it| register(registry, "s", it).id.unwrap());
    assert_ne!(ids[0], ids[1]);
    let found = by_id(registry, WireId::Id(ids[0])).unwrap();
    assert_eq!(found.schema, first);
    assert_eq!(
        look_up(registry, "s", &found.schema).unwrap().version,
        Some(1)
    );
}

fn a_converter_makes_a_round_trip(registry: &Shared) {
    let bytes = write(&converter_on(registry, &[]), &data("A")).unwrap();
    assert_eq!(
        bytes,
        framed(
            look_up(registry, "t-value", &schema("A"))
                .unwrap()
                .id
                .unwrap()
        )
    );
    assert_eq!(
        read(&converter_on(registry, &[]), &bytes).unwrap(),
        "A Some(1) []: x"
    );
}

#[test]
fn ids_in_memory_count_from_1() {
    let registry = connect("mock://counting", &[]);
    let ids = ["A", "B", "A", "C"].map(|name| register(&registry, "s", &schema(name)).id.unwrap());
    assert_eq!(ids, [1, 2, 1, 3]);
}

#[test]
fn a_mock_scope_is_one_registry_throughout_the_process() {
    register(&connect("mock://contract", &[]), "s", &schema("A"));
    assert_eq!(subjects("mock://contract", &[]).unwrap(), ["s"]);
    assert_eq!(subjects("mock://another", &[]).unwrap(), [""; 0]);
}

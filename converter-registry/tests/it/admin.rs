//! Listing, deleting, and compatibility levels.

use std::sync::Arc;

use converter_core::ErrorKind;
use converter_registry::{
    CompatibilityLevel, DeleteRequest, IdRequest, Reference, Registry, SchemaRequest, Version,
    VersionRequest, WireId,
};

use crate::support::*;

fn in_memory_and_in_a_folder(test: impl Fn(&Arc<dyn Registry>)) {
    test(&converter_registry::in_memory());
    let folder = tempfile::tempdir().unwrap();
    test(&connect(&format!("file:{}", folder.path().display()), &[]));
}

fn delete(registry: &Arc<dyn Registry>, request: DeleteRequest<'_>) -> Vec<i32> {
    block_on(registry.delete(&request)).unwrap()
}

fn is_readable(registry: &Arc<dyn Registry>, id: Option<i32>) -> bool {
    let request = IdRequest::new(WireId::Id(id.unwrap()));
    block_on(registry.by_id(&request)).unwrap().is_some()
}

#[test]
fn a_soft_deletion_hides_a_version_and_keeps_its_messages_readable() {
    in_memory_and_in_a_folder(|registry| {
        let [_, second] = ["A", "B"].map(|name| register(registry, "s", &schema(name)));
        let request = DeleteRequest::new("s").with_version(2);
        assert_eq!(
            [delete(registry, request), delete(registry, request)],
            [vec![2], vec![]]
        );
        assert_eq!(block_on(registry.versions("s")).unwrap(), [1]);
        let latest = block_on(registry.by_version(&VersionRequest::new("s", &Version::Latest)));
        assert_eq!(latest.unwrap().unwrap().version, Some(1));
        assert!(is_readable(registry, second.id));
        let mut look_up = SchemaRequest::new("s", &second.schema);
        assert_eq!(block_on(registry.look_up(&look_up)).unwrap(), None);
        look_up.include_deleted = true;
        assert!(block_on(registry.look_up(&look_up)).unwrap().is_some());

        let again = register(registry, "s", &second.schema);
        assert_eq!((again.id, again.version), (second.id, Some(3)));
        assert_eq!(delete(registry, DeleteRequest::new("s")), [1, 3]);
        assert!(block_on(registry.subjects()).unwrap().is_empty());
    });
}

#[test]
fn a_permanent_deletion_takes_the_schema_with_its_last_version() {
    in_memory_and_in_a_folder(|registry| {
        let [first, _] = ["s", "other"].map(|subject| register(registry, subject, &schema("A")));
        assert_eq!(delete(registry, DeleteRequest::new("s").permanently()), [1]);
        assert!(is_readable(registry, first.id));
        delete(registry, DeleteRequest::new("other"));
        assert_eq!(
            delete(registry, DeleteRequest::new("other").permanently()),
            [1]
        );
        assert!(!is_readable(registry, first.id));

        assert_eq!(register(registry, "third", &schema("A")).id, first.id);
        assert!(is_readable(registry, first.id));
    });
}

#[test]
fn a_version_that_another_refers_to_stays() {
    in_memory_and_in_a_folder(|registry| {
        register(registry, "part", &schema("A"));
        let holder = schema("B").with_reference(Reference::new("A", "part", 1));
        register(registry, "s", &holder);
        let part = DeleteRequest::new("part");
        assert_fails(
            block_on(registry.delete(&part)),
            ErrorKind::Data,
            &["version 1 of `s`"],
        );
        delete(registry, DeleteRequest::new("s"));
        assert!(block_on(registry.delete(&part.permanently())).is_err());
        assert_eq!(delete(registry, part), [1]);
    });
}

#[test]
fn a_subjects_level_comes_before_that_of_all() {
    use CompatibilityLevel::{Backward, Full};
    in_memory_and_in_a_folder(|registry| {
        let level = |subject| block_on(registry.compatibility_level(subject)).unwrap();
        assert_eq!(level(Some("s")), CompatibilityLevel::None);
        block_on(registry.set_compatibility_level(None, Backward)).unwrap();
        block_on(registry.set_compatibility_level(Some("s"), Full)).unwrap();
        assert_eq!(
            [None, Some("s"), Some("t")].map(level),
            [Backward, Full, Backward]
        );
    });
}

#[test]
fn a_server_is_asked_to_delete_softly_first() {
    let replies = [
        Reply::refusal(40404, "was soft deleted"),
        Reply::new(200, "[2,1]"),
    ];
    let server = Server::new(in_turn(replies));
    let request = DeleteRequest::new("a/b").permanently();
    assert_eq!(delete(&connect(&server.url, &[]), request), [1, 2]);
    assert_eq!(
        server.lines(),
        [
            "DELETE /subjects/a%2Fb",
            "DELETE /subjects/a%2Fb?permanent=true"
        ]
    );
}

#[test]
fn a_subject_without_a_level_has_the_servers() {
    let global = Reply::new(200, r#"{"compatibilityLevel":"FULL"}"#);
    let server = Server::new(in_turn([Reply::refusal(40408, "no level"), global]));
    let level = block_on(connect(&server.url, &[]).compatibility_level(Some("s")));
    assert_eq!(level.unwrap(), CompatibilityLevel::Full);
    assert_eq!(
        server.lines(),
        ["GET /config/s?defaultToGlobal=true", "GET /config"]
    );
}

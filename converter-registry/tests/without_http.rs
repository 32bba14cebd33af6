//! A build without the feature `http`.
#![cfg(not(feature = "http"))]
#![allow(clippy::unwrap_used)]

use converter_core::{ErrorKind, Params};
use converter_registry::{SchemaRequest, SchemaText, SchemaType, connect};

#[test]
fn a_servers_url_names_the_feature_and_hides_its_password() {
    let params = Params::new().with("schema.registry.url", "https://me:secret@registry");
    let error = connect(&params).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    let text = error.to_string();
    assert!(text.contains("feature `http`") && !text.contains("secret"));
}

#[test]
fn the_embedded_registries_work() {
    let folder = tempfile::tempdir().unwrap();
    let schema = SchemaText::new(SchemaType::Avro, r#""string""#);
    for url in [&format!("file:{}", folder.path().display()), "mock://a"] {
        let registry = connect(&Params::new().with("schema.registry.url", url)).unwrap();
        let request = SchemaRequest::new("t-value", &schema);
        pollster::block_on(registry.register(&request)).unwrap();
        assert_eq!(
            pollster::block_on(registry.subjects()).unwrap(),
            ["t-value"]
        );
    }
}

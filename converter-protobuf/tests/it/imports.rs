use std::collections::BTreeSet;

use pollster::block_on;
use prost_reflect::{DescriptorPool, FileDescriptor};
use protox::Compiler;
use protox::file::GoogleFileResolver;

use crate::{Topic, hex, json, message, proto3, read, reflect, row};

const DAY: &str = r#"{"field":"day","type":"int32","name":"org.apache.kafka.connect.data.Date"}"#;

/// The import paths of the files in a folder of `proto/`.
fn built_in(folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(format!("{}/{folder}", reflect::BUILT_IN)).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".proto"))
        .map(|name| format!("{folder}/{name}"))
        .collect()
}

#[test]
fn imports_come_from_references_which_win_over_built_in_files() {
    let topic = Topic::new(&[]);
    let text = "import 'all.proto'; message M { google.type.Date day = 1; }";
    let id = topic.register(
        &proto3(text),
        &[
            ("all.proto", "import public 'google/type/date.proto';"),
            (
                "google/type/date.proto",
                "package google.type; message Date { optional bool ok = 1; }",
            ),
        ],
    );
    assert_eq!(
        json(topic.decode(&[id, hex("00 0a 00")].concat())),
        r#"{"day":{"ok":null}}"#
    );
}

#[test]
fn an_import_of_an_import_is_out_of_sight() {
    let text =
        "import 'google/type/interval.proto'; message M { google.protobuf.Timestamp t = 1; }";
    assert_eq!(
        message(read(&[], &proto3(text), "")),
        "the type `google.protobuf.Timestamp` of `M.t` is not defined"
    );
}

#[test]
fn built_in_files_can_be_registered_or_looked_up_as_references() {
    let (data, skip) = (row(DAY, r#"{"day":0}"#), ("skip.known.types", "false"));
    let qualified = (
        "reference.subject.name.strategy",
        "io.confluent.kafka.serializers.subject.QualifiedReferenceSubjectNameStrategy",
    );
    for (settings, subject) in [
        (&[skip][..], "google/type/date.proto"),
        (&[skip, qualified], "google.type.date"),
    ] {
        let registry = converter_registry::in_memory();
        let looking_up = [settings, &[("reference.lookup.only", "true")]].concat();
        assert!(
            Topic::on(registry.clone(), &looking_up)
                .encode(&data)
                .is_err()
        );
        assert!(block_on(registry.subjects()).unwrap().is_empty());

        let topic = Topic::on(registry.clone(), settings);
        let bytes = topic.encode(&data).unwrap();
        assert_eq!(topic.latest("t-value").references[0].subject, subject);
        assert_eq!(json(topic.decode(&bytes)), r#"{"day":0}"#);
        assert_eq!(
            Topic::on(registry, &looking_up).encode(&data).unwrap(),
            bytes
        );
    }
}

#[test]
fn every_built_in_file_is_valid_and_can_be_imported() {
    let folders = [
        "confluent",
        "confluent/type",
        "google/protobuf",
        "google/type",
    ];
    for path in folders.into_iter().flat_map(built_in) {
        let file = reflect::compile(&proto3(&format!("import '{path}';")))
            .dependencies()
            .next();
        let file = file.unwrap();
        let messages = file
            .messages()
            .map(|message| message.full_name().to_owned());
        let first = messages
            .chain(file.enums().map(|it| it.full_name().to_owned()))
            .next();
        let text = format!("import '{path}'; message M {{ {} v = 1; }}", first.unwrap());
        assert!(read(&[], &proto3(&text), "").is_ok(), "{path}");
    }
}

#[test]
fn googles_own_files_declare_what_ours_do() {
    fn facts(file: &FileDescriptor) -> BTreeSet<String> {
        let pool: &DescriptorPool = file.parent_pool();
        let fields = pool
            .all_messages()
            .flat_map(|message| message.fields().collect::<Vec<_>>());
        let fields = fields.map(|field| {
            let proto = field.field_descriptor_proto();
            let shape = (
                proto.label,
                proto.r#type,
                &proto.type_name,
                proto.oneof_index,
            );
            format!("{} = {} {shape:?}", field.full_name(), field.number())
        });
        let constants = pool
            .all_enums()
            .flat_map(|it| it.values().collect::<Vec<_>>());
        fields
            .chain(constants.map(|it| format!("{} = {}", it.full_name(), it.number())))
            .collect()
    }
    // Fields come and go in `descriptor.proto` from one release to the next.
    for path in built_in("google/protobuf")
        .into_iter()
        .filter(|path| !path.contains("descriptor"))
    {
        let mut compiler = Compiler::with_file_resolver(GoogleFileResolver::new());
        let theirs = compiler.open_file(&path).unwrap().descriptor_pool();
        let theirs = facts(&theirs.get_file_by_name(&path).unwrap());
        let ours = facts(&reflect::compile(&proto3(&format!("import '{path}';"))));
        assert_eq!(
            theirs.difference(&ours).collect::<Vec<_>>(),
            [""; 0],
            "{path}"
        );
    }
}

//! The registry in a folder: its format, and its safety among processes.

use std::collections::BTreeMap;
use std::io::{BufRead as _, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use converter_core::ErrorKind::{Config, Data, Io};
use converter_core::Result;
use converter_registry::{
    CompatibilityLevel, DeleteRequest, IdRequest, Reference, Registered, Registry, SchemaText,
    SchemaType, Version, VersionRequest, WireId,
};
use tempfile::TempDir;

use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn open(folder: &Path) -> Arc<dyn Registry> {
    connect(&format!("file:{}", folder.display()), &[])
}

/// What the fixtures hold, in the order in which it was registered.
fn contents() -> [(&'static str, SchemaText); 4] {
    let trip = SchemaText::new(SchemaType::Avro, r#"["null","Port"]"#)
        .with_reference(Reference::new("Port", "geo/port", 1))
        .with_property("major", "1");
    let proto = "syntax = \"proto3\";\nmessage Trip {}\n";
    [
        (
            "geo/port",
            SchemaText::new(
                SchemaType::Avro,
                r#"{"type":"fixed","name":"Port","size":2}"#,
            ),
        ),
        ("trips-value", trip),
        (
            "trips-key",
            SchemaText::new(SchemaType::Json, r#"{"type":"string"}"#),
        ),
        ("trips-value", SchemaText::new(SchemaType::Protobuf, proto)),
    ]
}

/// The path and the text of each file, but for the lock.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let (mut files, mut paths) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(
                fs::read_dir(path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
        } else if !path.ends_with(".lock") {
            let text = fs::read_to_string(&path).unwrap();
            files.insert(path.strip_prefix(folder).unwrap().to_owned(), text);
        }
    }
    files
}

fn copy_of(fixture: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files_in(&Path::new(FIXTURES).join(fixture)) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn by_id(registry: &Arc<dyn Registry>, id: i32) -> Result<Option<Registered>> {
    block_on(registry.by_id(&IdRequest::new(WireId::Id(id))))
}

/// Asserts that the fixtures' schemas have these ids, and are found in every way.
fn assert_holds_contents(registry: &Arc<dyn Registry>, ids: [i32; 4]) {
    for ((id, version), (subject, schema)) in ids.into_iter().zip([1, 1, 1, 2]).zip(contents()) {
        let found = by_id(registry, id).unwrap().unwrap();
        assert_eq!((found.id, found.version), (Some(id), Some(version)));
        assert_eq!(
            (found.subject.as_deref(), &found.schema),
            (Some(subject), &schema)
        );
        assert_eq!(register(registry, subject, &schema), found);
        let (guid, version) = (WireId::Guid(found.guid.unwrap()), Version::Number(version));
        let by_guid = block_on(registry.by_id(&IdRequest::new(guid))).unwrap();
        let by_version = block_on(registry.by_version(&VersionRequest::new(subject, &version)));
        assert_eq!(
            [by_guid, by_version.unwrap()],
            [Some(found.clone()), Some(found)]
        );
    }
}

const IDS_2: [i32; 4] = [2_021_031_511, 1_351_736_142, 1_960_205_803, 1_335_865_361];

#[test]
fn each_format_is_read_and_left_as_it_is() {
    for (fixture, ids) in [("folder-1", [1, 2, 3, 4]), ("folder-2", IDS_2)] {
        let folder = copy_of(fixture);
        assert_holds_contents(&open(folder.path()), ids);
        assert_eq!(
            files_in(folder.path()),
            files_in(&Path::new(FIXTURES).join(fixture))
        );
    }
}

#[test]
fn format_2_is_written() {
    let folder = tempfile::tempdir().unwrap();
    for (subject, schema) in contents() {
        register(&open(folder.path()), subject, &schema);
    }
    register(&open(folder.path()), "ports-key", &contents()[0].1);
    assert_eq!(
        files_in(folder.path()),
        files_in(&Path::new(FIXTURES).join("folder-2"))
    );
}

#[test]
fn format_3_is_written_by_a_deletion_and_read() {
    let folder = copy_of("folder-2");
    let (registry, full) = (open(folder.path()), CompatibilityLevel::Full);
    let soft = DeleteRequest::new("trips-value").with_version(2);
    for request in [soft, DeleteRequest::new("trips-key").permanently()] {
        block_on(registry.delete(&request)).unwrap();
    }
    block_on(registry.set_compatibility_level(Some("trips-value"), full)).unwrap();
    block_on(registry.set_compatibility_level(None, CompatibilityLevel::Forward)).unwrap();
    let fixture = Path::new(FIXTURES).join("folder-3");
    assert_eq!(files_in(folder.path()), files_in(&fixture));

    let registry = open(&fixture);
    assert_eq!(block_on(registry.versions("trips-value")).unwrap(), [1]);
    let level = block_on(registry.compatibility_level(Some("trips-value")));
    assert_eq!(level.unwrap(), full);
    let is_readable = IDS_2.map(|id| by_id(&registry, id).unwrap().is_some());
    assert_eq!(is_readable, [true, true, false, true]);
}

#[test]
fn format_1_keeps_its_ids_when_it_is_added_to() {
    for was_interrupted in [false, true] {
        let folder = copy_of("folder-1");
        let (index, reader) = (folder.path().join("index.json"), open(folder.path()));
        assert_holds_contents(&reader, [1, 2, 3, 4]);
        if was_interrupted {
            let text = fs::read(&index).unwrap();
            register(&open(folder.path()), "ports-key", &contents()[0].1);
            fs::write(&index, text).unwrap();
        }
        let new = register(&open(folder.path()), "trips-value", &schema("A"));
        assert_eq!(fs::read_to_string(index).unwrap(), "{\"format\":2}\n");
        assert_eq!(
            (new.id, new.version),
            (Some(id_in_a_new_folder("A")), Some(3))
        );
        assert_eq!(by_id(&reader, new.id.unwrap()).unwrap(), Some(new));
        assert_holds_contents(&reader, [1, 2, 3, 4]);
        assert_eq!(register(&reader, "ports-key", &contents()[0].1).id, Some(1));
        let subjects = block_on(reader.subjects()).unwrap();
        assert_eq!(
            subjects,
            ["geo/port", "ports-key", "trips-key", "trips-value"]
        );
    }
}

fn id_in_a_new_folder(name: &str) -> i32 {
    register(
        &open(tempfile::tempdir().unwrap().path()),
        "other",
        &schema(name),
    )
    .id
    .unwrap()
}

#[test]
fn a_message_from_another_folder_is_read_only_by_its_own_schema() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [one, other] = folders.each_ref().map(|folder| open(folder.path()));
    let bytes = write(&converter_on(&one, &[]), &data("Age")).unwrap();
    write(&converter_on(&other, &[]), &data("Price")).unwrap();
    assert_fails(
        read(&converter_on(&other, &[]), &bytes),
        Data,
        &["has no schema with the id"],
    );
    assert_eq!(
        write(&converter_on(&other, &[]), &data("Age")).unwrap(),
        bytes
    );
}

#[test]
fn of_two_schemas_with_one_hash_the_second_takes_the_next_id() {
    let names = ["S21454", "S27297"];
    let id = id_in_a_new_folder(names[0]);
    assert_eq!(id_in_a_new_folder(names[1]), id);
    let folder = tempfile::tempdir().unwrap();
    let registry = open(folder.path());
    for (id, name) in [id, id + 1].into_iter().zip(names).cycle().take(4) {
        assert_eq!(register(&registry, "s", &schema(name)).id, Some(id));
        assert_eq!(by_id(&registry, id).unwrap().unwrap().schema, schema(name));
    }
}

#[test]
fn reading_makes_no_folder_and_blames_no_message_for_a_wrong_path() {
    let parent = tempfile::tempdir().unwrap();
    let registry = open(&parent.path().join("absent"));
    assert_eq!(block_on(registry.subjects()).unwrap(), [""; 0]);
    assert_fails(
        by_id(&registry, IDS_2[0]),
        Config,
        &["absent has no schema", "nor any other"],
    );
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
}

#[test]
fn what_cannot_be_trusted_is_neither_used_nor_replaced() {
    let index = fs::read_to_string(Path::new(FIXTURES).join("folder-1/index.json")).unwrap();
    for (text, part) in [
        (r#"{"format":4,"subjects":7}"#, "of format 4"),
        (&index[..100], "cannot read"),
        (&index.replace(r#""id": 3"#, r#""id": 9"#), "do not agree"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("index.json");
        fs::write(&path, text).unwrap();
        assert_fails(
            write(&converter_on(&open(folder.path()), &[]), &data("A")),
            Io,
            &[part],
        );
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn a_folder_without_its_index_is_neither_used_nor_changed() {
    for (fixture, part) in [
        ("folder-1", "index.json"),
        ("folder-2", "index.json"),
        ("folder-2", "ids"),
        ("folder-2", "subjects"),
    ] {
        let folder = copy_of(fixture);
        fs::rename(folder.path().join(part), folder.path().join("lost")).unwrap();
        let (before, converter) = (
            files_in(folder.path()),
            converter_on(&open(folder.path()), &[]),
        );
        let problem = format!("`{part}` is missing");
        assert_fails(write(&converter, &data("A")), Io, &[&problem]);
        assert_fails(read(&converter, &framed(1)), Io, &[&problem]);
        assert_eq!(files_in(folder.path()), before);
    }
}

#[test]
fn a_schema_that_was_edited_is_refused() {
    for (fixture, id) in [("folder-1", 1), ("folder-2", IDS_2[0])] {
        let (folder, name) = (copy_of(fixture), format!("{id}.avsc"));
        fs::write(folder.path().join("schemas").join(&name), r#""int""#).unwrap();
        assert_fails(by_id(&open(folder.path()), id), Io, &[&name, "has changed"]);
    }
}

#[test]
fn a_text_that_the_index_lacks_is_not_overwritten() {
    let folder = copy_of("folder-2");
    let path = folder
        .path()
        .join(format!("schemas/{}.avsc", id_in_a_new_folder("A")));
    fs::write(&path, r#""int""#).unwrap();
    let written = write(&converter_on(&open(folder.path()), &[]), &data("A"));
    assert_fails(written, Io, &["the index lacks"]);
    assert_eq!(fs::read_to_string(path).unwrap(), r#""int""#);
}

#[test]
fn a_version_that_a_killed_writer_began_goes_to_the_next_schema() {
    for unwritten in [&["subjects"][..], &["subjects", "ids"]] {
        let folder = copy_of("folder-2");
        let (before, registry) = (files_in(folder.path()), open(folder.path()));
        let id = register(&registry, "s", &schema("A")).id;
        for name in files_in(folder.path())
            .keys()
            .filter(|name| !before.contains_key(*name))
        {
            if unwritten.iter().any(|part| name.starts_with(part)) {
                fs::remove_file(folder.path().join(name)).unwrap();
            }
        }
        fs::write(folder.path().join(".draft"), "half of a very long schema").unwrap();
        assert_eq!(register(&registry, "s", &schema("B")).version, Some(1));
        let again = register(&registry, "s", &schema("A"));
        assert_eq!(
            (again.id, again.version, again.schema),
            (id, Some(2), schema("A"))
        );
    }
}

const JOB: &str = "FOLDER_TEST_JOB";

/// Runs `test` again in a new process, where [`act_as_writer`] registers `count` schemas.
fn start_writer(test: &str, folder: &Path, name: &str, count: usize) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", test, "--nocapture"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    command
        .env(JOB, format!("{name} {count} {}", folder.display()))
        .spawn()
        .unwrap()
}

#[expect(clippy::print_stderr, reason = "the parent reads it")]
fn act_as_writer() -> Option<()> {
    let job = env::var(JOB).ok()?;
    let [name, count, folder] = job.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!()
    };
    let registry = open(Path::new(folder));
    for number in 0..count.parse().unwrap() {
        let name = format!("{name}{number}");
        let id = register(&registry, "s", &schema(&name)).id.unwrap();
        // One piece, so that a kill cannot cut it.
        let line = format!("{id} {name}\n");
        eprint!("{line}");
    }
    Some(())
}

/// The ids and names that a writer says it has registered.
fn reports(writer: &mut Child) -> impl Iterator<Item = (i32, String)> + use<> {
    BufReader::new(writer.stderr.take().unwrap())
        .lines()
        .map(|line| {
            let line = line.unwrap();
            let (id, name) = line.split_once(' ').unwrap();
            (id.parse().expect(&line), name.to_owned())
        })
}

/// Reads all versions, finds what was reported among them, and counts them.
fn check(folder: &Path, reported: &[(i32, String)]) -> usize {
    let registry = open(folder);
    let versions = (1..).map_while(|number| {
        block_on(registry.by_version(&VersionRequest::new("s", &Version::Number(number)))).unwrap()
    });
    let versions: Vec<_> = versions.collect();
    for (id, name) in reported {
        let version = versions
            .iter()
            .find(|version| version.id == Some(*id))
            .unwrap();
        assert_eq!(version.schema, schema(name));
    }
    versions.len()
}

#[test]
fn processes_that_write_at_once_lose_nothing_and_agree_on_ids() {
    const TEST: &str = "folder::processes_that_write_at_once_lose_nothing_and_agree_on_ids";
    let None = act_as_writer() else { return };
    let folder = tempfile::tempdir().unwrap();
    let mut writers = ["a", "b", "b"].map(|name| start_writer(TEST, folder.path(), name, 20));
    let reported: Vec<_> = writers.iter_mut().flat_map(reports).collect();
    assert!(
        writers
            .iter_mut()
            .all(|writer| writer.wait().unwrap().success())
    );
    assert_eq!((reported.len(), check(folder.path(), &reported)), (60, 40));
}

#[test]
fn a_kill_at_any_moment_leaves_the_folder_whole() {
    const TEST: &str = "folder::a_kill_at_any_moment_leaves_the_folder_whole";
    let None = act_as_writer() else { return };
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(4));
    let mut reported = Vec::new();
    for round in 0..12 {
        let mut writer = start_writer(TEST, folder.path(), &format!("r{round}n"), 1000);
        let mut reports = reports(&mut writer);
        reported.push(reports.next().unwrap());
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..5000)));
        writer.kill().unwrap();
        writer.wait().unwrap();
        reported.extend(reports);
        let unreported = check(folder.path(), &reported) - reported.len();
        assert!(unreported <= round + 1);
    }
}

#[test]
fn a_schema_of_another_type_is_kept_if_its_word_is_plain() {
    let folder = tempfile::tempdir().unwrap();
    let schema = SchemaText::new(SchemaType::Other("XML"), "<schema/>");
    let id = register(&open(folder.path()), "t-value", &schema)
        .id
        .unwrap();
    assert_eq!(
        by_id(&open(folder.path()), id).unwrap().unwrap().schema,
        schema
    );
    assert!(folder.path().join(format!("schemas/{id}.txt")).exists());

    let avro = converter_on(&open(folder.path()), &[]);
    assert_fails(
        read(&avro, &framed(id)),
        Data,
        &["its format is XML, not Avro"],
    );
    let odd = Registered::from_json(r#"{"schemaType":"../x","schema":""}"#);
    assert_fails(odd, Data, &["unknown type"]);
}

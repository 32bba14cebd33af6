//! The registry in a folder: its format, and its safety among processes.

use std::io::{BufRead as _, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::{env, fs};

use converter_core::ErrorKind::Io;
use converter_registry::{
    IdRequest, Reference, Registry, SchemaText, SchemaType, Version, VersionRequest, WireId,
};

use crate::support::*;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/folder-1");
const FILES: [&str; 5] =
    ["index.json", "schemas/1.avsc", "schemas/2.avsc", "schemas/3.json", "schemas/4.proto"];

fn open(folder: &Path) -> Arc<dyn Registry> {
    connect(&format!("file:{}", folder.display()), &[])
}

/// What the fixture holds, in the order of its ids.
fn contents() -> [(&'static str, SchemaText); 4] {
    let trip = SchemaText::new(SchemaType::Avro, r#"["null","Port"]"#)
        .with_reference(Reference::new("Port", "geo/port", 1))
        .with_property("major", "1");
    let proto = "syntax = \"proto3\";\nmessage Trip {}\n";
    [
        (
            "geo/port",
            SchemaText::new(SchemaType::Avro, r#"{"type":"fixed","name":"Port","size":2}"#),
        ),
        ("trips-value", trip),
        ("trips-key", SchemaText::new(SchemaType::Json, r#"{"type":"string"}"#)),
        ("trips-value", SchemaText::new(SchemaType::Protobuf, proto)),
    ]
}

fn filled() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (subject, schema) in contents() {
        register(&open(folder.path()), subject, &schema);
    }
    folder
}

#[test]
fn format_1_is_read() {
    let registry = open(Path::new(FORMAT_1));
    for (id, (subject, schema)) in (1..).zip(contents()) {
        let found = block_on(registry.by_id(&IdRequest::new(WireId::Id(id)))).unwrap().unwrap();
        assert_eq!((found.subject.unwrap(), found.schema), (subject.to_owned(), schema));
    }
}

#[test]
fn format_1_is_written() {
    let folder = filled();
    for file in FILES {
        let [written, kept] = [folder.path(), Path::new(FORMAT_1)]
            .map(|folder| fs::read_to_string(folder.join(file)).unwrap());
        assert_eq!(written, kept);
    }
}

#[test]
fn reading_makes_no_folder() {
    let parent = tempfile::tempdir().unwrap();
    assert_eq!(block_on(open(&parent.path().join("absent")).subjects()).unwrap(), [""; 0]);
    assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
}

#[test]
fn what_cannot_be_trusted_is_neither_used_nor_replaced() {
    let index = fs::read_to_string(Path::new(FORMAT_1).join("index.json")).unwrap();
    for (text, part) in [
        (r#"{"format":2,"subjects":7}"#, "of format 2"),
        (&index[..100], "cannot read"),
        (&index.replace(r#""id": 3"#, r#""id": 9"#), "do not agree"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("index.json");
        fs::write(&path, text).unwrap();
        assert_fails(write(&converter_on(&open(folder.path()), &[]), &data("A")), Io, &[part]);
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn a_schema_that_was_edited_is_refused() {
    let folder = filled();
    fs::write(folder.path().join(FILES[1]), r#""int""#).unwrap();
    let found = block_on(open(folder.path()).by_id(&IdRequest::new(WireId::Id(1))));
    assert_fails(found, Io, &["1.avsc", "has changed"]);
}

#[test]
fn what_a_killed_writer_leaves_is_replaced() {
    let folder = filled();
    for leftover in [".draft", "schemas/5.avsc"] {
        fs::write(folder.path().join(leftover), "half of a very long schema").unwrap();
    }
    let registered = register(&open(folder.path()), "s", &schema("A"));
    assert_eq!((registered.id, registered.schema), (Some(5), schema("A")));
}

const JOB: &str = "FOLDER_TEST_JOB";

/// Runs `test` again in a new process, where [`act_as_writer`] registers `count` schemas.
fn start_writer(test: &str, folder: &Path, name: &str, count: usize) -> Child {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]).stdout(Stdio::null()).stderr(Stdio::piped());
    command.env(JOB, format!("{name} {count} {}", folder.display())).spawn().unwrap()
}

#[expect(clippy::print_stderr, reason = "the parent reads it")]
fn act_as_writer() -> Option<()> {
    let job = env::var(JOB).ok()?;
    let [name, count, folder] = job.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!() };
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
fn reports(writer: &mut Child) -> impl Iterator<Item = (usize, String)> + use<> {
    BufReader::new(writer.stderr.take().unwrap()).lines().map(|line| {
        let line = line.unwrap();
        let (id, name) = line.split_once(' ').unwrap();
        (id.parse().expect(&line), name.to_owned())
    })
}

/// Reads all versions, finds what was reported among them, and counts them.
fn check(folder: &Path, reported: &[(usize, String)]) -> usize {
    let registry = open(folder);
    let versions = (1..).map_while(|number| {
        block_on(registry.by_version(&VersionRequest::new("s", &Version::Number(number)))).unwrap()
    });
    let versions: Vec<_> = versions.collect();
    for (id, name) in reported {
        assert_eq!(versions[id - 1].id, Some(*id as i32));
        assert_eq!(versions[id - 1].schema, schema(name));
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
    assert!(writers.iter_mut().all(|writer| writer.wait().unwrap().success()));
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

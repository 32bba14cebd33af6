//! What is read while files are rewritten and rotated, by a task that runs, waits or is restarted.

use std::fs::{self, File};
use std::io::{Seek as _, Write as _};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use flate2::Compression;
use flate2::write::GzEncoder;
use kconv::{Data, Error, ErrorKind, Record, Result, Value};

use super::follower::Follower;
use super::{READ_SIZE, offset};
use crate::{Position, SourceRecord, TaskContext};

const LOG: &str = "app.log";

/// A folder and a follower of its `app.log`. Each step of a test happens between two of its looks.
struct Bench {
    folder: tempfile::TempDir,
    follower: Option<Follower>,
    offset: Option<Position>,
    /// Whether the follower is stopped after each read, and started from its offset.
    restarts: bool,
    grace: Duration,
}

impl Bench {
    fn new(restarts: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            folder,
            follower: None,
            offset: None,
            restarts,
            grace: Duration::ZERO,
        }
    }

    /// One that has sent `text`.
    fn after(restarts: bool, text: &str) -> Self {
        let mut bench = Self::new(restarts);
        bench.append(LOG, text);
        assert_eq!(bench.read(), text);
        bench
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn append(&self, name: &str, text: &str) {
        let file = File::options()
            .create(true)
            .append(true)
            .open(self.path(name));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    fn copy(&self, from: &str, to: &str) {
        fs::copy(self.path(from), self.path(to)).unwrap();
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// As logrotate does; then `text` is written to the new file.
    fn rotate(&self, copies: bool, text: &str) {
        for (number, extension) in (1..20).rev().flat_map(|it| [(it, ""), (it, ".gz")]) {
            let name = |number| format!("{LOG}.{number}{extension}");
            if self.path(&name(number)).exists() {
                self.rename(&name(number), &name(number + 1));
            }
        }
        if copies {
            self.copy(LOG, "app.log.1")
        } else {
            self.rename(LOG, "app.log.1")
        }
        self.write(LOG, text);
    }

    /// Gives the text.
    fn compress(&self, name: &str) -> String {
        let text = fs::read_to_string(self.path(name)).unwrap();
        let file = File::create(self.path(&format!("{name}.gz"))).unwrap();
        let mut encoder = GzEncoder::new(file, Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        let modified = self.path(name).metadata().unwrap().modified().unwrap();
        encoder.finish().unwrap().set_modified(modified).unwrap();
        self.remove(name);
        text
    }

    /// At most `most` lines, each with an LF, and the failure that came after them.
    fn take(&mut self, most: usize) -> (String, Result<()>) {
        let mut follower = self.follower.take().unwrap_or_else(|| {
            let (path, cx) = (self.path(LOG), TaskContext::new("test", 0));
            Follower::new(path.to_str().unwrap(), &cx, self.offset.as_ref()).unwrap()
        });
        follower.grace = self.grace;
        let (mut text, mut count) = (String::new(), 0);
        let outcome = loop {
            let records = follower.records(&Position::new(), most - count, |line, _| {
                let value = Data::schemaless(str::from_utf8(line).unwrap());
                SourceRecord::new(Record::new("t").with_value(value))
            });
            count += records.len();
            for record in &records {
                let Value::String(line) = record.record.value.value() else {
                    panic!()
                };
                text.extend([line, "\n"]);
                self.offset = record.offset().cloned();
            }
            match (count < most).then(|| follower.advance()) {
                Some(Ok(true)) => {}
                Some(Err(error)) => break Err(error),
                Some(Ok(false)) | None => break Ok(()),
            }
        };
        self.follower = Some(follower).filter(|_| !self.restarts && outcome.is_ok());
        (text, outcome)
    }

    #[track_caller]
    fn read(&mut self) -> String {
        let (text, outcome) = self.take(usize::MAX);
        outcome.map(|()| text).unwrap()
    }

    /// The lines before a failure, which no tolerance skips and which says how to go on.
    #[track_caller]
    fn read_until(&mut self, problem: &str) -> String {
        let (text, outcome) = self.take(usize::MAX);
        let error: Error = outcome.expect_err(&text);
        assert!(
            error.kind() == ErrorKind::Io && error.message().contains(problem),
            "{error}"
        );
        assert!(error.help().is_some());
        text
    }
}

fn numbered(prefix: &str, count: usize) -> String {
    (0..count)
        .map(|number| format!("{prefix}{number}\n"))
        .collect()
}

/// Whether the task restarts, and whether rotation copies and truncates.
const WAYS: [(bool, bool); 4] = [(false, false), (false, true), (true, false), (true, true)];

#[test]
fn a_rewritten_file_is_read_from_its_start() {
    for (restarts, count) in [(false, 100), (true, 100), (false, 50_000), (true, 50_000)] {
        let old = numbered("old", count);
        let (head, last_changed) = ("old0\n", old.replace(&format!("d{}\n", count - 1), "xyz\n"));
        let first_changed = old.replacen("old0", "new0", 1);
        for new in [
            &numbered("longer", count),
            &numbered("new", count),
            head,
            &last_changed,
            &first_changed,
        ] {
            let mut bench = Bench::after(restarts, &old);
            bench.write(LOG, new);
            assert!(bench.read() == *new);
        }
    }
}

#[test]
fn a_truncation_fails_if_lines_were_seen_and_not_sent() {
    for restarts in [false, true] {
        let (mut bench, old) = (Bench::new(restarts), numbered("old", READ_SIZE / 4));
        bench.write(LOG, &old);
        let mut text = bench.take(10).0;
        bench.write(LOG, "new\n");
        text += &bench.read_until("bytes unread");
        bench.write("app.log.1", &old);
        assert!(text + &bench.read() == old + "new\n");
    }
}

#[test]
fn rotated_files_are_finished_in_order() {
    for ((restarts, copies), rotations) in
        WAYS.into_iter().flat_map(|it| [(it, 1), (it, 2), (it, 3)])
    {
        let mut bench = Bench::new(restarts);
        bench.write(LOG, "before the connector\n");
        bench.rotate(copies, "first\n");
        assert_eq!(bench.read(), "first\n");
        for round in 0..3 {
            let mut expected = format!("rest{round}\n");
            bench.append(LOG, &expected);
            for rotation in 0..rotations {
                let text = numbered(&format!("r{round}f{rotation}n"), 3);
                bench.rotate(copies, &text);
                expected += &text;
            }
            assert_eq!(bench.read(), expected, "{restarts} {copies} {rotations}");
        }
    }
}

#[test]
fn a_restart_after_any_line_goes_on_with_the_next() {
    for copies in [false, true] {
        let mut bench = Bench::after(true, "a\n");
        bench.append(LOG, "b\nc");
        ["d\ne\n", "", "f\n", "g\n"]
            .into_iter()
            .for_each(|text| bench.rotate(copies, text));
        let lines: String = (0..8).map(|_| bench.take(1).0).collect();
        assert_eq!(lines, "b\nc\nd\ne\nf\ng\n");
    }
}

#[test]
fn rotation_may_count_up_or_write_dates_and_other_logs_are_left_alone() {
    for names in [
        ["app.log.1", "app.log.2"],
        ["app.log-20240131", "app.log-20240201"],
        ["app-2024-01-31.log", "app-2024-02-01.log"],
        ["app.2.log", "app.1.log"],
    ] {
        let mut bench = Bench::after(true, "a\n");
        for (name, text) in names.into_iter().zip(["b\n", "c\n"]) {
            bench.append(LOG, text);
            bench.rename(LOG, name);
        }
        for other in ["app.log.lock", "app2.log", "app-7.log.1", "out.log"] {
            bench.write(other, "other\n");
        }
        assert_eq!(bench.read(), "b\nc\n");
        bench.write(LOG, "d\n");
        assert_eq!(bench.read(), "d\n");
    }
    let mut bench = Bench::after(true, "a\n");
    bench.write("app-2.log", "other\n");
    bench.rotate(false, "b\n");
    assert_eq!(bench.read(), "b\n");
}

#[test]
fn a_new_file_with_the_old_ones_start_is_read_whole() {
    for (restarts, copies) in WAYS {
        let mut bench = Bench::after(restarts, "id,name\n");
        bench.append(LOG, "1,ann\n");
        bench.rotate(copies, "id,name\n2,bob\n");
        assert_eq!(bench.read(), "1,ann\nid,name\n2,bob\n");
        bench.rotate(false, "id,name\n2,bob\n");
        assert_eq!(bench.read(), "id,name\n2,bob\n");
    }
}

#[test]
fn a_header_does_not_pass_for_the_file_that_was_compressed() {
    for restarts in [false, true] {
        let mut bench = Bench::after(restarts, "id\n");
        bench.rotate(false, "id\n1\n");
        bench.compress("app.log.1");
        assert_eq!(bench.read(), "id\n1\n");
    }
}

#[test]
fn an_empty_file_that_is_filled_and_rotated_unseen_is_found() {
    for (restarts, copies) in WAYS {
        let mut bench = Bench::after(restarts, "a\n");
        bench.rotate(copies, "");
        assert_eq!(bench.read(), "");
        // A folder's time moves in ticks.
        std::thread::sleep(Duration::from_millis(20));
        bench.append(LOG, "b\n");
        bench.rotate(copies, "c\n");
        assert_eq!(bench.read(), "b\nc\n");
    }
}

#[test]
fn the_new_file_waits_for_the_last_writes_to_the_old() {
    let mut bench = Bench::after(false, "a\n");
    bench.grace = Duration::MAX;
    bench.append(LOG, "hal");
    bench.rotate(false, "new\n");
    assert_eq!(bench.read(), "");
    bench.append("app.log.1", "f\nlast");
    assert_eq!(bench.read(), "half\n");
    bench.grace = Duration::ZERO;
    assert_eq!(bench.read(), "last\nnew\n");
}

#[test]
fn lines_that_reach_a_finished_file_are_sent_once() {
    for restarts in [false, true] {
        let mut bench = Bench::after(restarts, "a\n");
        bench.rotate(false, "b\n");
        assert_eq!(bench.read(), "b\n");
        bench.append("app.log.1", "late\nlater\n");
        assert_eq!(bench.take(1).0 + &bench.read(), "late\nlater\n");
        bench.rotate(false, "c\n");
        assert_eq!(bench.read(), "c\n");
    }
}

#[test]
fn a_copy_with_the_same_content_is_not_read_again() {
    for restarts in [false, true] {
        let mut bench = Bench::after(restarts, "a\n");
        bench.copy(LOG, "draft");
        bench.append("draft", "b\n");
        bench.rename("draft", LOG);
        assert_eq!(bench.read(), "b\n");
        bench.rename(LOG, "app.log~");
        bench.write(LOG, "a\nb\nc\n");
        assert_eq!(bench.read(), "c\n");
        bench.copy(LOG, "app.log.1");
        bench.append(LOG, "d\n");
        assert_eq!(bench.read(), "d\n");
    }
}

#[test]
fn a_file_that_is_moved_back_goes_on() {
    let mut bench = Bench::after(false, "a\n");
    bench.rotate(false, "");
    assert_eq!(bench.read(), "");
    bench.rename("app.log.1", LOG);
    bench.append(LOG, "b\n");
    assert_eq!(bench.read(), "b\n");
}

#[test]
fn a_backup_gives_the_lines_it_holds_and_no_later_ones() {
    let mut bench = Bench::after(false, "a\n");
    bench.append(LOG, "b\n");
    bench.copy(LOG, "app.log.out");
    bench.write(LOG, "new\n");
    assert_eq!(bench.read(), "b\nnew\n");
    bench.append("app.log.out", "new\n");
    assert_eq!(bench.read(), "");
}

#[test]
fn a_deleted_file_is_finished_if_it_is_open_and_else_fails() {
    for restarts in [false, true] {
        let mut bench = Bench::after(restarts, "a\n");
        bench.append(LOG, "b\n");
        bench.remove(LOG);
        // The new file may get the same inode, and then differs by the time of its creation.
        std::thread::sleep(Duration::from_millis(20));
        bench.write(LOG, "new\n");
        if restarts && bench.path(LOG).metadata().unwrap().created().is_ok() {
            assert_eq!(
                bench.read_until("is not the file that was read up to byte 2"),
                ""
            );
            bench.write("app.log.1", "a\nb\n");
        } else if restarts {
            continue;
        }
        assert_eq!(bench.read(), "b\nnew\n");
    }
}

#[test]
fn a_missing_file_between_others_fails() {
    for (rotations, deleted) in [(2, "app.log.1"), (3, "app.log.2")] {
        let mut bench = Bench::after(true, "a\n");
        bench.append(LOG, "b\n");
        (0..rotations).for_each(|number| bench.rotate(false, &format!("{number}\n")));
        bench.remove(deleted);
        assert_eq!(bench.read_until("is missing"), "b\n");
    }
}

#[test]
fn a_second_file_with_a_name_of_no_known_form_fails() {
    let mut bench = Bench::after(true, "a\n");
    for (name, text) in [("app.log.a", "b\n"), ("app.log.b", "c\n")] {
        bench.rename(LOG, name);
        bench.write(LOG, text);
    }
    assert_eq!(bench.read_until("app.log.b may hold"), "");
    bench.rename("app.log.b", "app.log.1");
    assert_eq!(bench.read(), "b\nc\n");
}

#[test]
fn a_compressed_file_fails_only_if_it_has_lines_that_are_not_at_hand() {
    for (restarts, copies) in WAYS {
        let mut bench = Bench::after(restarts, "a\n");
        bench.rotate(copies, "b\n");
        bench.compress("app.log.1");
        assert_eq!(bench.read(), "b\n");

        bench.append(LOG, "c\n");
        bench.rotate(copies, "d\n");
        let text = bench.compress("app.log.1");
        if restarts || copies {
            assert_eq!(bench.read_until("compressed"), "");
            bench.write("app.log.1", &text);
        }
        assert_eq!(bench.read(), "c\nd\n");

        ["e\n", "f\n"]
            .into_iter()
            .for_each(|text| bench.rotate(copies, text));
        let text = bench.compress("app.log.1");
        assert_eq!(bench.read_until("app.log.1.gz"), "");
        bench.write("app.log.1", &text);
        assert_eq!(bench.read(), "e\nf\n");
    }
}

#[test]
fn another_compression_passes_only_for_the_file_that_is_open() {
    for restarts in [false, true] {
        let mut bench = Bench::after(restarts, "a\n");
        bench.write("app.log.1.xz", "?");
        bench.rename(LOG, "gone");
        bench.write(LOG, "b\n");
        bench.remove("gone");
        match restarts {
            true => assert_eq!(bench.read_until("app.log.1.xz"), ""),
            false => assert_eq!(bench.read(), "b\n"),
        }
    }
}

#[test]
fn zeros_that_a_writer_leaves_after_a_truncation_are_no_line() {
    let mut bench = Bench::after(false, &numbered("old", READ_SIZE / 4));
    let mut writer = File::options().write(true).open(bench.path(LOG)).unwrap();
    writer.seek(std::io::SeekFrom::End(0)).unwrap();
    for text in ["a\n", "b\n"] {
        bench.rotate(true, "");
        writer.write_all(text.as_bytes()).unwrap();
        assert_eq!(bench.read(), text);
    }
}

#[cfg(unix)]
#[test]
fn rotation_is_followed_behind_a_link() {
    let mut bench = Bench::new(true);
    fs::create_dir(bench.path("pod")).unwrap();
    std::os::unix::fs::symlink("pod/0.log", bench.path(LOG)).unwrap();
    bench.append(LOG, "a\n");
    assert_eq!(bench.read(), "a\n");
    for (name, text) in [
        ("pod/0.log.20240131-120000", "b\n"),
        ("pod/0.log.20240131-130000", "c\n"),
    ] {
        bench.append(LOG, text);
        bench.rename("pod/0.log", name);
    }
    assert_eq!(bench.read(), "b\nc\n");
}

#[test]
fn a_position_alone_goes_on_at_the_start_of_a_line() {
    for (text, position, expected) in [
        ("one\ntwo\n", 4, "two\n"),
        ("one\ntwo\n", 8, ""),
        // Java has counted characters.
        ("one\ngröße\nend\n", 10, "größe\nend\n"),
        ("one\nä\r\nend\n", 7, "ä\nend\n"),
        // These cannot be positions in this file.
        ("one\ntwo\n", 6, "one\ntwo\n"),
        ("one\ntwo\n", 9, "one\ntwo\n"),
    ] {
        let mut bench = Bench::new(true);
        bench.write(LOG, text);
        bench.offset = Some(offset::at(position));
        assert_eq!(bench.read(), expected);
    }
    let mut bench = Bench::new(true);
    bench.write(LOG, "one\ntwo\n");
    bench.rotate(false, "three\n");
    bench.offset = Some(offset::at(4));
    assert_eq!(bench.read_until("stored position 4"), "");
}

#[test]
fn version_1_of_the_marks_is_read() {
    let fixture = include_str!("../../../tests/fixtures/file-source-offset-v1.json");
    let mut bench = Bench::new(true);
    bench.offset = Some(serde_json::from_str(fixture).unwrap());
    for (name, text, age) in [
        ("app.log.2", "a\nlate\n", 2),
        ("app.log.1", "b\nc\n", 1),
        (LOG, "d\n", 0),
    ] {
        bench.write(name, text);
        let file = File::options().append(true).open(bench.path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age))
            .unwrap();
    }
    assert_eq!(bench.read(), "late\nc\nd\n");

    let newer = offset::in_files("2 what a later release writes", 0);
    assert_eq!(
        offset::files_in(&newer).err().unwrap().kind(),
        ErrorKind::Config
    );
}

//! What is read while files are rewritten and rotated, by a task that runs, waits or is restarted.

mod folder;
mod unusual;

use std::fs::{self, File};
use std::io::{Seek as _, Write as _};
use std::time::{Duration, SystemTime};

use kconv::ErrorKind;

use self::folder::{LOG, LogFolder, WAYS, numbered};
use super::{READ_SIZE, offset};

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
            let mut log = LogFolder::after(restarts, &old);
            log.write(LOG, new);
            assert!(log.read() == *new);
        }
    }
}

#[test]
fn a_truncation_fails_if_lines_were_seen_and_not_sent() {
    for restarts in [false, true] {
        let (mut log, old) = (LogFolder::new(restarts), numbered("old", READ_SIZE / 4));
        log.write(LOG, &old);
        let mut text = log.take(10).0;
        log.write(LOG, "new\n");
        text += &log.read_until("bytes unread");
        log.write("app.log.1", &old);
        assert!(text + &log.read() == old + "new\n");
    }
}

#[test]
fn rotated_files_are_finished_in_order() {
    for ((restarts, copies), rotations) in
        WAYS.into_iter().flat_map(|it| [(it, 1), (it, 2), (it, 3)])
    {
        let mut log = LogFolder::new(restarts);
        log.write(LOG, "before the connector\n");
        log.rotate(copies, "first\n");
        assert_eq!(log.read(), "first\n");
        for round in 0..3 {
            let mut expected = format!("rest{round}\n");
            log.append(LOG, &expected);
            for rotation in 0..rotations {
                let text = numbered(&format!("r{round}f{rotation}n"), 3);
                log.rotate(copies, &text);
                expected += &text;
            }
            assert_eq!(log.read(), expected, "{restarts} {copies} {rotations}");
        }
    }
}

#[test]
fn a_restart_after_any_line_goes_on_with_the_next() {
    for copies in [false, true] {
        let mut log = LogFolder::after(true, "a\n");
        log.append(LOG, "b\nc");
        ["d\ne\n", "", "f\n", "g\n"]
            .into_iter()
            .for_each(|text| log.rotate(copies, text));
        let lines: String = (0..8).map(|_| log.take(1).0).collect();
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
        let mut log = LogFolder::after(true, "a\n");
        for (name, text) in names.into_iter().zip(["b\n", "c\n"]) {
            log.append(LOG, text);
            log.rename(LOG, name);
        }
        for other in ["app.log.lock", "app2.log", "app-7.log.1", "out.log"] {
            log.write(other, "other\n");
        }
        assert_eq!(log.read(), "b\nc\n");
        log.write(LOG, "d\n");
        assert_eq!(log.read(), "d\n");
    }
    let mut log = LogFolder::after(true, "a\n");
    log.write("app-2.log", "other\n");
    log.rotate(false, "b\n");
    assert_eq!(log.read(), "b\n");
}

#[test]
fn a_new_file_with_the_old_ones_start_is_read_whole() {
    for (restarts, copies) in WAYS {
        let mut log = LogFolder::after(restarts, "id,name\n");
        log.append(LOG, "1,ann\n");
        log.rotate(copies, "id,name\n2,bob\n");
        assert_eq!(log.read(), "1,ann\nid,name\n2,bob\n");
        log.rotate(false, "id,name\n2,bob\n");
        assert_eq!(log.read(), "id,name\n2,bob\n");
    }
}

#[test]
fn a_header_does_not_pass_for_the_file_that_was_compressed() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "id\n");
        log.rotate(false, "id\n1\n");
        log.compress("app.log.1");
        assert_eq!(log.read(), "id\n1\n");
    }
}

#[test]
fn an_empty_file_that_is_filled_and_rotated_unseen_is_found() {
    for (restarts, copies) in WAYS {
        let mut log = LogFolder::after(restarts, "a\n");
        log.rotate(copies, "");
        assert_eq!(log.read(), "");
        // A folder's time moves in ticks.
        std::thread::sleep(Duration::from_millis(20));
        log.append(LOG, "b\n");
        log.rotate(copies, "c\n");
        assert_eq!(log.read(), "b\nc\n");
    }
}

#[test]
fn the_new_file_waits_for_the_last_writes_to_the_old() {
    let mut log = LogFolder::after(false, "a\n");
    log.rotation_wait = Duration::MAX;
    log.append(LOG, "hal");
    log.rotate(false, "new\n");
    assert_eq!(log.read(), "");
    log.append("app.log.1", "f\nlast");
    assert_eq!(log.read(), "half\n");
    log.rotation_wait = Duration::ZERO;
    assert_eq!(log.read(), "last\nnew\n");
}

#[test]
fn lines_that_reach_a_finished_file_are_sent_once() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "a\n");
        log.rotate(false, "b\n");
        assert_eq!(log.read(), "b\n");
        log.append("app.log.1", "late\nlater\n");
        assert_eq!(log.take(1).0 + &log.read(), "late\nlater\n");
        log.rotate(false, "c\n");
        assert_eq!(log.read(), "c\n");
    }
}

#[test]
fn a_copy_with_the_same_content_is_not_read_again() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "a\n");
        log.copy(LOG, "draft");
        log.append("draft", "b\n");
        log.rename("draft", LOG);
        assert_eq!(log.read(), "b\n");
        log.rename(LOG, "app.log~");
        log.write(LOG, "a\nb\nc\n");
        assert_eq!(log.read(), "c\n");
        log.copy(LOG, "app.log.1");
        log.append(LOG, "d\n");
        assert_eq!(log.read(), "d\n");
    }
}

#[test]
fn a_file_that_is_moved_back_goes_on() {
    let mut log = LogFolder::after(false, "a\n");
    log.rotate(false, "");
    assert_eq!(log.read(), "");
    log.rename("app.log.1", LOG);
    log.append(LOG, "b\n");
    assert_eq!(log.read(), "b\n");
}

#[test]
fn a_backup_gives_the_lines_it_holds_and_no_later_ones() {
    let mut log = LogFolder::after(false, "a\n");
    log.append(LOG, "b\n");
    log.copy(LOG, "app.log.out");
    log.write(LOG, "new\n");
    assert_eq!(log.read(), "b\nnew\n");
    log.append("app.log.out", "new\n");
    assert_eq!(log.read(), "");
}

#[test]
fn a_deleted_file_is_finished_if_it_is_open_and_else_fails() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "a\n");
        log.append(LOG, "b\n");
        log.remove(LOG);
        // The new file may get the same inode, and then differs by the time of its creation.
        std::thread::sleep(Duration::from_millis(20));
        log.write(LOG, "new\n");
        if restarts && log.path(LOG).metadata().unwrap().created().is_ok() {
            assert_eq!(
                log.read_until("is not the file that was read up to byte 2"),
                ""
            );
            log.write("app.log.1", "a\nb\n");
        } else if restarts {
            continue;
        }
        assert_eq!(log.read(), "b\nnew\n");
    }
}

#[test]
fn a_missing_file_between_others_fails() {
    for (rotations, deleted) in [(2, "app.log.1"), (3, "app.log.2")] {
        let mut log = LogFolder::after(true, "a\n");
        log.append(LOG, "b\n");
        (0..rotations).for_each(|number| log.rotate(false, &format!("{number}\n")));
        log.remove(deleted);
        assert_eq!(log.read_until("is missing"), "b\n");
    }
}

#[test]
fn a_second_file_with_a_name_of_no_known_form_fails() {
    let mut log = LogFolder::after(true, "a\n");
    for (name, text) in [("app.log.a", "b\n"), ("app.log.b", "c\n")] {
        log.rename(LOG, name);
        log.write(LOG, text);
    }
    assert_eq!(log.read_until("app.log.b may hold"), "");
    log.rename("app.log.b", "app.log.1");
    assert_eq!(log.read(), "b\nc\n");
}

#[test]
fn a_compressed_file_fails_only_if_it_has_lines_that_are_not_at_hand() {
    for (restarts, copies) in WAYS {
        let mut log = LogFolder::after(restarts, "a\n");
        log.rotate(copies, "b\n");
        log.compress("app.log.1");
        assert_eq!(log.read(), "b\n");

        log.append(LOG, "c\n");
        log.rotate(copies, "d\n");
        let text = log.compress("app.log.1");
        if restarts || copies {
            assert_eq!(log.read_until("compressed"), "");
            log.write("app.log.1", &text);
        }
        assert_eq!(log.read(), "c\nd\n");

        ["e\n", "f\n"]
            .into_iter()
            .for_each(|text| log.rotate(copies, text));
        let text = log.compress("app.log.1");
        assert_eq!(log.read_until("app.log.1.gz"), "");
        log.write("app.log.1", &text);
        assert_eq!(log.read(), "e\nf\n");
    }
}

#[test]
fn another_compression_passes_only_for_the_file_that_is_open() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "a\n");
        log.write("app.log.1.xz", "?");
        log.rename(LOG, "gone");
        log.write(LOG, "b\n");
        log.remove("gone");
        match restarts {
            true => assert_eq!(log.read_until("app.log.1.xz"), ""),
            false => assert_eq!(log.read(), "b\n"),
        }
    }
}

#[test]
fn zeros_that_a_writer_leaves_after_a_truncation_are_no_line() {
    let mut log = LogFolder::after(false, &numbered("old", READ_SIZE / 4));
    let mut writer = File::options().write(true).open(log.path(LOG)).unwrap();
    writer.seek(std::io::SeekFrom::End(0)).unwrap();
    for text in ["a\n", "b\n"] {
        log.rotate(true, "");
        writer.write_all(text.as_bytes()).unwrap();
        assert_eq!(log.read(), text);
    }
}

#[cfg(unix)]
#[test]
fn rotation_is_followed_behind_a_link() {
    let mut log = LogFolder::new(true);
    fs::create_dir(log.path("pod")).unwrap();
    std::os::unix::fs::symlink("pod/0.log", log.path(LOG)).unwrap();
    log.append(LOG, "a\n");
    assert_eq!(log.read(), "a\n");
    for (name, text) in [
        ("pod/0.log.20240131-120000", "b\n"),
        ("pod/0.log.20240131-130000", "c\n"),
    ] {
        log.append(LOG, text);
        log.rename("pod/0.log", name);
    }
    assert_eq!(log.read(), "b\nc\n");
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
        let mut log = LogFolder::new(true);
        log.write(LOG, text);
        log.offset = Some(offset::at(position));
        assert_eq!(log.read(), expected);
    }
    let mut log = LogFolder::new(true);
    log.write(LOG, "one\ntwo\n");
    log.rotate(false, "three\n");
    log.offset = Some(offset::at(4));
    assert_eq!(log.read_until("stored position 4"), "");
}

#[test]
fn version_1_of_the_fingerprints_is_read() {
    let fixture = include_str!("../../../tests/fixtures/file-source-offset-v1.json");
    let mut log = LogFolder::new(true);
    log.offset = Some(serde_json::from_str(fixture).unwrap());
    for (name, text, age) in [
        ("app.log.2", "a\nlate\n", 2),
        ("app.log.1", "b\nc\n", 1),
        (LOG, "d\n", 0),
    ] {
        log.write(name, text);
        let file = File::options().append(true).open(log.path(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(age))
            .unwrap();
    }
    assert_eq!(log.read(), "late\nc\nd\n");

    let newer = offset::in_files("2 what a later release writes", 0);
    assert_eq!(
        offset::files_in(&newer).err().unwrap().kind(),
        ErrorKind::Config
    );
}

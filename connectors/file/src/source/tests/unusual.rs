//! Rotation to unusual names and places, and files that only look rotated.

use std::fs::{self, File};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use super::folder::{LOG, LogFolder, WAYS, numbered};
use crate::source::watcher::LONGEST_GAP;

/// A file's times move in ticks.
fn next_tick() {
    sleep(Duration::from_millis(20));
}

/// One that has sent enough to be known by its content.
fn long_log(restarts: bool) -> LogFolder {
    LogFolder::after(restarts, &numbered("old", 500))
}

#[test]
fn a_middle_file_under_any_name_is_not_passed_over() {
    for (restarts, names) in [
        (false, ["app.log.a", "app.log.b"]),
        (false, ["first.txt", "second.txt"]),
        (true, ["2026-01-01-app.log", "2026-01-02-app.log"]),
        (true, ["old/app.log.2", "old/app.log.1"]),
    ] {
        let mut log = LogFolder::after(restarts, "a\n");
        fs::create_dir(log.path("old")).unwrap();
        log.write("unrelated.txt", "before the rotation\n");
        next_tick();
        for (name, text) in names.into_iter().zip(["b\n", "c\n"]) {
            log.rename(LOG, name);
            log.write(LOG, text);
        }
        sleep(LONGEST_GAP);
        assert_eq!(log.read_until(&format!("{} may hold", names[1])), "");
        log.rename(names[1], "app.log.1");
        assert_eq!(log.read(), "b\nc\n", "{names:?}");
    }
}

#[test]
fn two_rotations_between_two_looks_skip_no_file() {
    let mut log = LogFolder::after(false, "a\n");
    for (name, text) in [("first.txt", "b\n"), ("second.txt", "c\n")] {
        log.rename(LOG, name);
        log.write(LOG, text);
    }
    // Without times of creation, only a longer absence makes a file of any name suspect.
    if log.path(LOG).metadata().unwrap().created().is_err() {
        sleep(LONGEST_GAP);
    }
    assert_eq!(log.read_until("second.txt may hold"), "");
}

#[cfg(unix)]
#[test]
fn a_link_that_has_moved_twice_skips_no_file() {
    let mut log = LogFolder::new(true);
    for name in ["a", "b", "c"] {
        log.write(name, &format!("{name}\n"));
        let _ = fs::remove_file(log.path(LOG));
        std::os::unix::fs::symlink(name, log.path(LOG)).unwrap();
        if name == "a" {
            assert_eq!(log.read(), "a\n");
        }
    }
    assert_eq!(log.read_until("b may hold"), "");
}

#[test]
fn a_middle_file_with_an_old_time_is_not_passed_over() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "a\n");
        let set_time = |log: &LogFolder, name, time| {
            let file = File::options().append(true).open(log.path(name));
            file.unwrap().set_modified(time).unwrap();
        };
        log.rotate(false, "b\n");
        set_time(&log, LOG, SystemTime::UNIX_EPOCH);
        log.rotate(false, "c\n");
        assert_eq!(log.read_until("app.log.1 may hold"), "");
        set_time(&log, "app.log.1", SystemTime::now());
        assert_eq!(log.read(), "b\nc\n");
    }
}

#[test]
fn a_truncated_file_is_finished_in_a_copy_of_any_name() {
    for restarts in [false, true] {
        for name in ["old/app.log.1", "saved.txt"] {
            let mut log = long_log(restarts);
            fs::create_dir(log.path("old")).unwrap();
            log.append(LOG, "unread\n");
            log.copy(LOG, name);
            log.write(LOG, "new\n");
            assert_eq!(log.read(), "unread\nnew\n");
        }
    }
}

#[test]
fn a_few_equal_bytes_get_no_other_file_sent() {
    let mut log = LogFolder::after(false, "id\n");
    log.write("salaries.csv", "id\nsecret\n");
    log.write(LOG, "new\n");
    assert_eq!(log.read(), "new\n");
}

#[test]
fn a_dated_backup_is_not_sent_again() {
    for (restarts, copies) in WAYS {
        let mut log = long_log(restarts);
        log.append(LOG, "b\n");
        log.copy(LOG, "app.log.20261231");
        next_tick();
        log.append(LOG, "c\n");
        log.rotate(copies, "d\n");
        assert_eq!(log.read(), "b\nc\nd\n", "{restarts} {copies}");
    }
}

#[test]
fn an_old_file_that_was_touched_is_not_sent() {
    for restarts in [false, true] {
        let mut log = LogFolder::after(restarts, "a\n");
        log.write("app.log.5", "from before the connector\n");
        log.rename(LOG, "app.log.1");
        log.write(LOG, "b\n");
        assert_eq!(log.read_until("number 2 is missing"), "");
        log.remove("app.log.5");
        assert_eq!(log.read(), "b\n");
    }
}

#[test]
fn another_writers_file_is_not_taken_for_a_rotated_one() {
    for (restarts, name) in [(false, "app-2026-01-01.log"), (true, "app.log.8081")] {
        let mut log = LogFolder::new(restarts);
        log.write(name, "not ours\n");
        if log.path(name).metadata().unwrap().created().is_err() {
            return;
        }
        next_tick();
        log.write(LOG, "a\n");
        assert_eq!(log.read(), "a\n");
        next_tick();
        log.append(name, "nor this\n");
        log.rotate(false, "b\n");
        assert_eq!(log.read(), "b\n");
    }
}

#[test]
fn empty_files_do_not_push_out_the_one_that_is_still_written() {
    let mut log = LogFolder::after(false, "a\n");
    for _ in 0..6 {
        log.rotate(false, "");
        assert_eq!(log.read(), "");
    }
    log.append("app.log.6", "b\n");
    assert_eq!(log.read(), "b\n");
}

//! A folder with a log that is rotated, and a follower of it.

use std::fs::{self, File};
use std::io::Write as _;
use std::path::PathBuf;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use kconv::{Data, Error, ErrorKind, Record, Result, Value};

use crate::source::follower::Follower;
use kconv_connector::{Position, SourceRecord, TaskContext};

pub(super) const LOG: &str = "app.log";

/// A folder and a follower of its `app.log`. Each step of a test happens between two of its looks.
pub(super) struct LogFolder {
    folder: tempfile::TempDir,
    follower: Option<Follower>,
    pub(super) offset: Option<Position>,
    /// Whether the follower is stopped after each read, and started from its offset.
    restarts: bool,
    pub(super) rotation_wait: Duration,
}

impl LogFolder {
    pub(super) fn new(restarts: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            folder,
            follower: None,
            offset: None,
            restarts,
            rotation_wait: Duration::ZERO,
        }
    }

    /// One that has sent `text`.
    pub(super) fn after(restarts: bool, text: &str) -> Self {
        let mut log = Self::new(restarts);
        log.append(LOG, text);
        assert_eq!(log.read(), text);
        log
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn append(&self, name: &str, text: &str) {
        let file = File::options()
            .create(true)
            .append(true)
            .open(self.path(name));
        file.unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub(super) fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub(super) fn copy(&self, from: &str, to: &str) {
        fs::copy(self.path(from), self.path(to)).unwrap();
    }

    pub(super) fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// As logrotate does; then `text` is written to the new file.
    pub(super) fn rotate(&self, copies: bool, text: &str) {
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
    pub(super) fn compress(&self, name: &str) -> String {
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
    pub(super) fn take(&mut self, most: usize) -> (String, Result<()>) {
        let mut follower = self.follower.take().unwrap_or_else(|| {
            let (path, cx) = (self.path(LOG), TaskContext::new("test", 0));
            Follower::new(path.to_str().unwrap(), &cx, self.offset.as_ref()).unwrap()
        });
        follower.rotation_wait = self.rotation_wait;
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
    pub(super) fn read(&mut self) -> String {
        let (text, outcome) = self.take(usize::MAX);
        outcome.map(|()| text).unwrap()
    }

    /// The lines before a failure, which no tolerance skips and which says how to go on.
    #[track_caller]
    pub(super) fn read_until(&mut self, problem: &str) -> String {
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

pub(super) fn numbered(prefix: &str, count: usize) -> String {
    (0..count)
        .map(|number| format!("{prefix}{number}\n"))
        .collect()
}

/// Whether the task restarts, and whether rotation copies and truncates.
pub(super) const WAYS: [(bool, bool); 4] =
    [(false, false), (false, true), (true, false), (true, true)];

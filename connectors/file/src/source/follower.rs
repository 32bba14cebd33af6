//! Reading the files that a path has named, one after the other.

use std::time::Duration;

use kconv::{Error, ErrorKind, Result};

use super::lines::Lines;
use super::offset;
use super::tail::Tail;
use super::watcher::{RESET_ADVICE, Watcher};
use kconv_connector::{Position, SourceRecord, TaskContext};

/// How long the lines of a new file wait for the last writes to the old one.
const ROTATION_WAIT: Duration = Duration::from_secs(2);
/// How long a finished file must be idle before it is closed, if it was deleted, and before its
/// unfinished line is sent.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// How many finished files are still read, for writers that go on using them.
const MOST_FINISHED: usize = 3;

pub(super) struct Follower {
    watcher: Watcher,
    /// Oldest first: finished files, the current one, and those that wait for their turn.
    tails: Vec<Tail>,
    current: usize,
    /// Why no file can follow the last. It is raised once the lines before it are sent.
    failure: Option<Error>,
    /// Whether no offset has been given that names the current file.
    is_file_new: bool,
    pub(super) rotation_wait: Duration,
}

impl Follower {
    pub(super) fn new(path: &str, cx: &TaskContext, stored: Option<&Position>) -> Result<Self> {
        let tails = stored.map_or(Ok(Vec::new()), offset::files_in)?;
        Ok(Self {
            is_file_new: !tails.iter().any(Tail::is_known),
            watcher: Watcher::new(path, cx, stored.map_or(Ok(0), offset::position_in)?),
            current: tails.len().saturating_sub(1),
            tails,
            failure: None,
            rotation_wait: ROTATION_WAIT,
        })
    }

    pub(super) fn knows_a_file(&self) -> bool {
        self.tails.iter().any(Tail::is_known)
    }

    /// The offset after the lines that were taken, once for each file.
    pub(super) fn take_new_offset(&mut self) -> Option<Position> {
        let (finished, [current, ..]) = self.tails.split_at(self.current) else {
            return None;
        };
        if !current.is_known() || !std::mem::take(&mut self.is_file_new) {
            return None;
        }
        let files = offset::describe(current, finished);
        Some(offset::in_files(&files, current.lines.position()))
    }

    /// What was read of the files whose lines may be sent.
    pub(super) fn buffers(&self) -> impl Iterator<Item = &Lines> {
        self.tails
            .iter()
            .take(self.current + 1)
            .map(|tail| &tail.lines)
    }

    /// At most `most` whole lines, which `record` is given with their ends.
    pub(super) fn records(
        &mut self,
        partition: &Position,
        most: usize,
        record: impl Fn(&[u8], u64) -> SourceRecord,
    ) -> Vec<SourceRecord> {
        let mut records = Vec::new();
        let (finished, [current, ..]) = self.tails.split_at_mut(self.current) else {
            return records;
        };
        // Late lines of finished files are older, and so come first. Each moves
        // its own file's position inside the offset.
        for index in 0..finished.len() {
            while records.len() < most
                && let Some((line, end)) = finished[index].lines.next()
            {
                let record = record(line, end);
                let files = offset::describe(current, finished);
                records.push(record.at(
                    partition,
                    offset::in_files(&files, current.lines.position()),
                ));
            }
        }
        let files = offset::describe(current, finished);
        while records.len() < most
            && let Some((line, end)) = current.lines.next()
        {
            records.push(record(line, end).at(partition, offset::in_files(&files, end)));
        }
        records
    }

    /// To be called when no whole line is left. It gives `false` if there is only waiting to do.
    pub(super) fn advance(&mut self) -> Result<bool> {
        if self.failure.is_none() {
            // An outage here is a rotation that is under way.
            let looked = self.watcher.look(&mut self.tails);
            self.failure = looked
                .err()
                .filter(|error| error.kind() != ErrorKind::Unavailable);
        }
        let mut has_changed = false;
        for (index, tail) in self.tails.iter_mut().enumerate() {
            // A waiting file is read once, so that it can be known by its content.
            if index <= self.current || tail.fingerprint.length == 0 {
                has_changed |= tail
                    .read()
                    .map_err(|error| self.watcher.cannot_read(error))?;
            }
        }
        Ok(has_changed || self.close_idle_files() || self.move_on()?)
    }

    /// Lets go of idle files, and says whether that has ended a line.
    fn close_idle_files(&mut self) -> bool {
        let is_idle = |tail: &Tail| tail.read_at.elapsed() >= IDLE_TIMEOUT;
        // An empty file that is written later still is found again at the next rotation.
        if let Some([empty, _, ..]) = self.tails.get(self.current + 1..)
            && empty.fingerprint.length == 0
            && is_idle(empty)
        {
            self.tails.remove(self.current + 1);
        }
        let excess = self.current.saturating_sub(MOST_FINISHED);
        for (index, tail) in self.tails[..self.current].iter_mut().enumerate() {
            if (index < excess || is_idle(tail)) && tail.lines.end_last_line() {
                return true;
            }
            if is_idle(tail) && tail.is_deleted() {
                tail.close();
            }
        }
        self.tails.drain(..excess);
        self.current -= excess;
        false
    }

    /// Goes from a file that is read to its end to the next, once its writers have had time to move.
    fn move_on(&mut self) -> Result<bool> {
        let (tail, later) = match &mut self.tails[self.current..] {
            [tail, later @ ..] if !later.is_empty() => (tail, later),
            _ => return self.failure.take().map_or(Ok(false), Err),
        };
        // It was seen to be longer than what could be read of it.
        if let lost @ 1.. = tail.fingerprint.size.saturating_sub(tail.lines.end()) {
            let name = self.watcher.name();
            let problem = format!("{name} was truncated or rewritten with {lost} bytes unread");
            return Err(Error::io(problem).with_help(format!(
                "put a copy of the old content beside it as {name}.1 and restart the task; \
                 {RESET_ADVICE}"
            )));
        }
        // An empty successor takes over too, so that a restart does not depend on
        // a rotated file that may be gone by then. But no empty file takes over
        // from another: a writer may go on in the old file for days, and they
        // would push that out of the finished ones.
        let is_at_rest = tail.fingerprint.length > 0
            && tail.lines.unfinished().is_empty()
            && tail.read_at.elapsed() >= self.rotation_wait;
        let written = later.iter().find(|next| next.fingerprint.length > 0);
        let Some(next) = written.or(later.first().filter(|_| is_at_rest)) else {
            return self.failure.take().map_or(Ok(false), Err);
        };
        let is_in_mid_line =
            !tail.lines.unfinished().is_empty() && tail.read_at.elapsed() < self.rotation_wait;
        if tail.is_open() && (next.read_at.elapsed() < self.rotation_wait || is_in_mid_line) {
            return Ok(false);
        }
        if !tail.lines.end_last_line() {
            if tail.is_backup {
                tail.close();
            }
            self.current += 1;
            self.is_file_new = true;
        }
        Ok(true)
    }
}

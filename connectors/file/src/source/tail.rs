//! Reading one file, for as long as it holds what was read from it before.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::time::{Instant, SystemTime};

use super::READ_SIZE;
use super::fingerprint::{Fingerprint, Sample, Time, is_start_of, time_of};
use super::folder::Opened;
use super::lines::Lines;

pub(super) struct Tail {
    pub(super) lines: Lines,
    pub(super) fingerprint: Fingerprint,
    /// When it last gave bytes.
    pub(super) read_at: Instant,
    /// It was found by its content under a name that rotation does not give, so whatever is added
    /// to it later is someone else's.
    pub(super) is_backup: bool,
    /// All its bytes so far are zeros, which a writer leaves that goes on at its old position after
    /// a truncation.
    is_in_hole: bool,
    state: State,
}

enum State {
    /// It is known only from a stored offset.
    Stored,
    /// The sample reaches to the end of `lines`.
    Open(File, Sample),
    Closed,
}

impl Tail {
    pub(super) fn stored(fingerprint: Fingerprint, position: u64) -> Self {
        Self {
            lines: Lines::starting_at(position),
            fingerprint,
            read_at: Instant::now(),
            is_backup: false,
            is_in_hole: false,
            state: State::Stored,
        }
    }

    pub(super) fn closed() -> Self {
        Self {
            state: State::Closed,
            ..Self::stored(Fingerprint::default(), 0)
        }
    }

    /// A file that follows another, whose fingerprint has `since`.
    pub(super) fn following(Opened { file, info }: Opened, since: Time) -> Self {
        let fingerprint = Fingerprint {
            id: info.id,
            since,
            ..Fingerprint::default()
        };
        let state = State::Open(file, Sample::default());
        let mut tail = Self {
            state,
            is_in_hole: true,
            ..Self::stored(fingerprint, 0)
        };
        tail.raise_since(info.modified);
        tail
    }

    pub(super) fn file(&self) -> Option<&File> {
        match &self.state {
            State::Open(file, _) => Some(file),
            State::Stored | State::Closed => None,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.file().is_some()
    }

    /// False for one that only stands for a file that is yet to come.
    pub(super) fn is_known(&self) -> bool {
        self.is_open() || self.fingerprint.id != 0 || self.fingerprint.length > 0
    }

    pub(super) fn is_reading(&self, id: u64) -> bool {
        self.is_open() && self.fingerprint.id == id
    }

    pub(super) fn is_stored_only(&self) -> bool {
        matches!(self.state, State::Stored)
    }

    pub(super) fn is_deleted(&self) -> bool {
        #[cfg(unix)]
        if let Some(Ok(metadata)) = self.file().map(File::metadata) {
            return std::os::unix::fs::MetadataExt::nlink(&metadata) == 0;
        }
        false
    }

    /// From here on it is known only by its content, since its identity may pass to other content.
    pub(super) fn close(&mut self) {
        (self.state, self.fingerprint.id) = (State::Closed, 0);
    }

    /// A time in the future would hide the files that are written until then.
    pub(super) fn raise_since(&mut self, time: Time) {
        self.fingerprint.since = self
            .fingerprint
            .since
            .max(time.min(time_of(SystemTime::now())));
    }

    /// Whether another file starts with all that there is of this one.
    pub(super) fn is_start_of(&self, other: &File) -> io::Result<bool> {
        self.file().map_or_else(
            || self.fingerprint.fits(other),
            |file| is_start_of(file, other),
        )
    }

    /// Goes on in another file, if that starts with what was read.
    pub(super) fn continue_in(&mut self, other: &Opened) -> io::Result<bool> {
        let sample = Sample::of(&other.file, self.lines.end())?;
        let Some(sample) = sample else {
            return Ok(false);
        };
        if !self.fingerprint.fits(&other.file)? {
            return Ok(false);
        }
        if self.lines.end() > self.fingerprint.length {
            self.fingerprint.cover(&sample);
        }
        (self.fingerprint.id, self.is_backup) = (other.info.id, false);
        self.state = State::Open(other.file.try_clone()?, sample);
        Ok(true)
    }

    /// Closes the file if it was truncated or rewritten.
    pub(super) fn verify(&mut self) -> io::Result<()> {
        if self
            .file()
            .map(|file| self.fingerprint.fits(file))
            .transpose()?
            == Some(false)
        {
            self.close();
        }
        Ok(())
    }

    /// Says whether anything has changed: it has more bytes, or it is closed.
    pub(super) fn read(&mut self) -> io::Result<bool> {
        let State::Open(file, sample) = &mut self.state else {
            return Ok(false);
        };
        let size = file.metadata()?.len();
        file.seek(SeekFrom::Start(self.lines.end()))?;
        let buffer = self.lines.buffer();
        let before = buffer.len();
        buffer.reserve(READ_SIZE);
        let count = (&*file).take(READ_SIZE as u64).read_to_end(buffer)?;
        if count == 0 {
            return Ok(false);
        }
        // Checked after the read, or a rewrite in between would pass for the file's continuation.
        if !self.fingerprint.fits(file)? {
            buffer.truncate(before);
            self.close();
            return Ok(true);
        }
        sample.push(&buffer[before..]);
        self.fingerprint.cover(sample);
        self.fingerprint.size = self.fingerprint.size.max(size);
        self.read_at = Instant::now();
        if self.is_in_hole {
            self.lines.skip_zeros();
            self.is_in_hole = self.lines.unfinished().is_empty();
        }
        Ok(true)
    }
}

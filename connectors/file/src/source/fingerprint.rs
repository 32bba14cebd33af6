//! What a file is known by: its identity, and a sample of what was read from it.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{SystemTime, UNIX_EPOCH};

/// How many bytes are sampled at each end.
pub(super) const WINDOW: u64 = 32 << 10;

/// Fewer bytes may be no more than a header that every file of a log starts with.
pub(super) const IDENTIFYING_BYTES: u64 = 1024;

/// Nanoseconds since 1970.
pub(super) type Time = u64;

const SECOND: Time = 1_000_000_000;

/// All that an offset says of one file, apart from the position.
#[derive(Clone, Copy, Default)]
pub(super) struct Fingerprint {
    pub(super) id: u64,
    /// Its last known write before it was rotated. Files that follow it were written no earlier.
    pub(super) since: Time,
    /// The most bytes that it was seen to have.
    pub(super) size: u64,
    /// How many of them the checksum stands for.
    pub(super) length: u64,
    pub(super) checksum: u32,
}

/// The first and the last bytes of the start of a file. Stored offsets hold its checksum.
#[derive(Default)]
pub(super) struct Sample {
    first: Vec<u8>,
    last: Vec<u8>,
    length: u64,
}

/// What the system says of a file.
#[derive(Clone, Copy)]
pub(super) struct FileInfo {
    pub(super) id: u64,
    pub(super) created: Option<Time>,
    pub(super) modified: Time,
    /// Its last write or renaming.
    pub(super) changed: Time,
    pub(super) size: u64,
}

impl Fingerprint {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let numbers = text
            .split('-')
            .map(|number| u64::from_str_radix(number, 16).ok());
        let [id, since, size, length, checksum] =
            numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        Some(Self {
            id,
            since,
            size,
            length,
            checksum: checksum.try_into().ok()?,
        })
    }

    pub(super) fn cover(&mut self, sample: &Sample) {
        (self.length, self.checksum) = (sample.length, sample.checksum());
        self.size = self.size.max(self.length);
    }

    /// Whether a file starts with what was read.
    pub(super) fn fits(&self, file: &File) -> io::Result<bool> {
        Ok(Sample::of(file, self.length)?.is_some_and(|sample| sample.checksum() == self.checksum))
    }

    /// The whole length of a stream, if it starts with what was read.
    pub(super) fn length_of(&self, mut stream: impl Read) -> io::Result<Option<u64>> {
        let mut sample = Sample::default();
        io::copy(&mut stream.by_ref().take(self.length), &mut sample)?;
        if sample.length < self.length || sample.checksum() != self.checksum {
            return Ok(None);
        }
        Ok(Some(self.length + io::copy(&mut stream, &mut io::sink())?))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            id,
            since,
            size,
            length,
            checksum,
        } = self;
        write!(f, "{id:x}-{since:x}-{size:x}-{length:x}-{checksum:x}")
    }
}

impl Sample {
    /// Samples the first `length` bytes of a file, if it has as many.
    pub(super) fn of(mut file: &File, length: u64) -> io::Result<Option<Self>> {
        let size = length.min(WINDOW);
        let mut window = |start| {
            let mut bytes = Vec::with_capacity(size as usize);
            file.seek(SeekFrom::Start(start))?;
            let count = file.take(size).read_to_end(&mut bytes)?;
            io::Result::Ok((count as u64 == size).then_some(bytes))
        };
        let windows = window(0)?.zip(window(length - size)?);
        Ok(windows.map(|(first, last)| Self {
            first,
            last,
            length,
        }))
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let window = WINDOW as usize;
        self.first
            .extend(&bytes[..bytes.len().min(window - self.first.len())]);
        self.last
            .extend(&bytes[bytes.len().saturating_sub(window)..]);
        self.last.drain(..self.last.len().saturating_sub(window));
        self.length += bytes.len() as u64;
    }

    fn checksum(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.first);
        hasher.update(&self.last);
        hasher.finalize()
    }
}

impl Write for Sample {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl FileInfo {
    pub(super) fn new(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt as _;
            let seconds = Time::try_from(metadata.ctime()).unwrap_or(0);
            let nanos = metadata.ctime_nsec().unsigned_abs();
            (
                metadata.ino(),
                seconds.saturating_mul(SECOND).saturating_add(nanos),
            )
        };
        #[cfg(not(unix))]
        let (inode, changed) = (0_u64, metadata.modified().map_or(0, time_of));
        let created = metadata.created().ok().map(time_of);
        Self {
            // A new file may get a deleted one's inode. The device is left out, since its number
            // may change with each mount.
            id: inode.rotate_left(32) ^ created.unwrap_or_default(),
            created,
            modified: metadata.modified().map_or(0, time_of),
            changed,
            size: metadata.len(),
        }
    }

    /// Some file systems and compressors keep only whole seconds.
    pub(super) fn was_written_since(&self, time: Time) -> bool {
        self.modified >= time || self.modified == time - time % SECOND
    }
}

pub(super) fn time_of(time: SystemTime) -> Time {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_nanos() as Time)
}

/// Whether the file's whole content is the start of another.
pub(super) fn is_start_of(file: &File, other: &File) -> io::Result<bool> {
    let Some(sample) = Sample::of(file, file.metadata()?.len())? else {
        return Ok(false);
    };
    let mut fingerprint = Fingerprint::default();
    fingerprint.cover(&sample);
    fingerprint.fits(other)
}

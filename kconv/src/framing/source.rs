//! A file or a pipe, unpacked if it is gzipped, with room to look ahead.

use std::io::{self, Cursor, Read};

use flate2::read::MultiGzDecoder;

use crate::{Error, Result};

/// Large enough to spread the cost of a read, and small enough to stay in the processor's cache.
const READ_SIZE: usize = 128 << 10;
const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

pub(super) struct Source {
    name: String,
    reader: Box<dyn Read + Send>,
    /// Read, but not yet taken.
    pub(super) pending: Vec<u8>,
    pub(super) has_ended: bool,
}

impl Source {
    pub(super) fn open(name: &str, reader: Box<dyn Read + Send>) -> Result<Self> {
        let mut source = Self::new(name.to_owned(), reader);
        // This waits for a further byte only while the input could still be gzip.
        source.fill_while(|start| GZIP_MAGIC.starts_with(start))?;
        if source.pending.starts_with(GZIP_MAGIC) {
            // Files that were gzipped one by one and then joined have several members.
            source = Self::new(
                name.to_owned(),
                Box::new(MultiGzDecoder::new(source.into_reader())),
            );
        }
        Ok(source)
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Adds what one read gives to the pending bytes.
    pub(super) fn fill(&mut self) -> Result<()> {
        let start = self.pending.len();
        self.pending.resize(start + READ_SIZE, 0);
        let read = loop {
            match self.reader.read(&mut self.pending[start..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => break read,
            }
        };
        self.pending.truncate(start + read.as_ref().unwrap_or(&0));
        self.has_ended = read.map_err(|error| failed(&self.name, error))? == 0;
        Ok(())
    }

    /// Reads more for as long as `is_undecided` holds for the pending bytes.
    pub(super) fn fill_while(&mut self, mut is_undecided: impl FnMut(&[u8]) -> bool) -> Result<()> {
        while !self.has_ended && is_undecided(&self.pending) {
            self.fill()?;
        }
        Ok(())
    }

    /// All that has not been taken, as one stream.
    pub(super) fn into_reader(self) -> impl Read + Send {
        Cursor::new(self.pending).chain(self.reader)
    }

    fn new(name: String, reader: Box<dyn Read + Send>) -> Self {
        Self {
            name,
            reader,
            pending: Vec::new(),
            has_ended: false,
        }
    }
}

fn failed(name: &str, error: io::Error) -> Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    // These are the kinds that flate2 gives to damaged input.
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => {
            Error::data(format!("cannot unpack {name}: {error}"))
                .with_help("the gzip file is cut short or damaged")
        }
        _ => Error::from(error).context(format!("cannot read {name}")),
    }
}

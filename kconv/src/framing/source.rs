//! A file or a pipe, unpacked if it is gzipped, with room to look ahead.

use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use kconv::{Error, Result};

/// The name that stands for standard input.
pub(super) const STDIN: &str = "-";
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
    /// Finds a mistyped name before any work is done.
    pub(super) fn check(path: &Path) -> Result<()> {
        let unreadable =
            |problem| Error::config(format!("cannot read {}: {problem}", path.display()));
        match path.metadata() {
            _ if path == STDIN => Ok(()),
            Ok(metadata) if metadata.is_dir() => Err(unreadable("it is a folder".to_owned())),
            Ok(_) => Ok(()),
            Err(error) => Err(unreadable(error.to_string())),
        }
    }

    pub(super) fn open(path: &Path) -> Result<Self> {
        let mut source = if path == STDIN {
            if io::stdin().is_terminal() {
                tracing::info!("reading from the terminal; name a file, or end with Ctrl-D");
            }
            Self::new("standard input".to_owned(), Box::new(io::stdin()))
        } else {
            let name = path.display().to_string();
            let file = File::open(path).map_err(|error| failed(&name, error))?;
            Self::new(name, Box::new(file))
        };
        source.fill_while(|start| GZIP_MAGIC.starts_with(start))?;
        if source.pending.starts_with(GZIP_MAGIC) {
            let name = source.name.clone();
            source = Self::new(name, Box::new(MultiGzDecoder::new(source.into_reader())));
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

    /// Reads for as long as the pending bytes leave a question open.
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
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => {
            Error::data(format!("cannot unpack {name}: {error}"))
                .with_help("the gzip file is cut short or damaged")
        }
        _ => Error::from(error).context(format!("cannot read {name}")),
    }
}

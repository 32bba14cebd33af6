//! The file of `--dead-letters`.
//!
//! Each letter is added to the file at once, so that neither it nor those of an earlier run are lost
//! however the run ends. A draft gets this run's letters alone, and replaces the file on success.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kconv::framing::FrameWriter;
use kconv::{Error, Result};

use super::{Output, Pipe, Target};

/// Clones write to the same file.
#[derive(Clone)]
pub(crate) struct DeadLetters(Arc<Mutex<Files>>);

struct Files {
    output: Output,
    /// The file that the draft would replace, from the first letter on.
    appended: Option<File>,
}

impl DeadLetters {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Output::file(path).map(Self::to)
    }

    /// Never drops the letters of earlier runs.
    #[cfg_attr(not(feature = "kafka"), expect(dead_code))]
    pub(crate) fn open_to_append(path: &Path) -> Result<Self> {
        let open = |file: PathBuf| Ok(Target::Stream(Box::new(open_at_line_start(&file)?)));
        Output::file_with(path, open).map(Self::to)
    }

    /// `letters` are in the framing `messages`.
    pub(crate) fn write(&self, letters: &FrameWriter) -> Result<()> {
        if letters.count() == 0 {
            return Ok(());
        }
        let mut files = self.files();
        files
            .append(letters.bytes())
            .map_err(|error| files.output.failed(error))?;
        match files.output.write(letters.bytes())? {
            Pipe::Open => Ok(()),
            Pipe::Closed => Err(Error::io(
                "cannot write the dead letters: their pipe is closed",
            )),
        }
    }

    /// Drops the letters of earlier runs only if this one `is_complete`.
    pub(crate) fn finish(self, is_complete: bool) -> Result<()> {
        let output = &mut self.files().output;
        match &output.target {
            // After a failed run the file stays, with this run's letters appended to the earlier
            // ones.
            Target::Replacement(draft) if !is_complete && draft.target().exists() => Ok(()),
            _ => output.finish(),
        }
    }

    fn to(output: Output) -> Self {
        Self(Arc::new(Mutex::new(Files {
            output,
            appended: None,
        })))
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files {
    fn append(&mut self, letters: &[u8]) -> io::Result<()> {
        let Target::Replacement(draft) = &self.output.target else {
            return Ok(());
        };
        let file = match &mut self.appended {
            Some(file) => file,
            None => self.appended.insert(open_at_line_start(draft.target())?),
        };
        file.write_all(letters)
    }
}

/// A run that was killed may have left half a line, which must not spoil the next letter.
fn open_at_line_start(path: &Path) -> io::Result<File> {
    let mut file = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)?;
    let mut last = [b'\n'];
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    if last != [b'\n'] {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

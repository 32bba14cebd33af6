//! The file of `--dead-letters`.
//!
//! Each letter is added to the file at once, so that neither it nor those of an earlier run are lost
//! however the run ends. A draft gets this run's letters alone, and replaces the file on success.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use kconv::{Error, Result};

use super::{Output, Pipe, Target};

pub(crate) struct DeadLetters {
    output: Output,
    /// The file that the draft would replace, from the first letter on.
    appended: Option<File>,
}

impl DeadLetters {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            output: Output::file(path)?,
            appended: None,
        })
    }

    pub(crate) fn write(&mut self, letters: &[u8]) -> Result<()> {
        if letters.is_empty() {
            return Ok(());
        }
        self.append(letters)
            .map_err(|error| self.output.failed(error))?;
        match self.output.write(letters)? {
            Pipe::Open => Ok(()),
            Pipe::Closed => Err(Error::io(
                "cannot write the dead letters: their pipe is closed",
            )),
        }
    }

    /// Drops the letters of earlier runs only if this one `is_complete`.
    pub(crate) fn finish(self, is_complete: bool) -> Result<()> {
        match &self.output.target {
            Target::Replacement(draft) if !is_complete && draft.target().exists() => Ok(()),
            _ => self.output.finish(),
        }
    }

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

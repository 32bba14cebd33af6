//! Writing to standard output or to a file.

mod avro_file;
mod frames;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

pub(crate) use avro_file::AvroFile;
pub(crate) use frames::Frames;
use kconv::{Error, Result};
use tempfile::NamedTempFile;

/// Where bytes go. A file takes its place only when the run has succeeded.
pub(crate) struct Output {
    name: String,
    target: Target,
    /// What the frames are packed into on their way.
    pub(crate) avro_file: Option<AvroFile>,
}

enum Target {
    Stream(Box<dyn Write + Send>),
    Terminal,
    Replacement { draft: NamedTempFile, path: PathBuf },
}

/// Whether anybody still reads what is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pipe {
    Open,
    Closed,
}

impl Output {
    pub(crate) fn stdout() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let target =
            if is_terminal { Target::Terminal } else { Target::Stream(unbuffered_stdout()) };
        Self { name: "standard output".to_owned(), target, avro_file: None }
    }

    pub(crate) fn nowhere() -> Self {
        Self {
            name: "nowhere".to_owned(),
            target: Target::Stream(Box::new(io::sink())),
            avro_file: None,
        }
    }

    /// A file that is none of `others`, the files that the run reads or writes.
    pub(crate) fn file<'a>(
        path: &Path,
        others: impl IntoIterator<Item = &'a Path>,
    ) -> Result<Self> {
        if path == "-" {
            return Ok(Self::stdout());
        }
        let name = path.display().to_string();
        if path.is_file() && others.into_iter().any(|other| is_same_file(path, other)) {
            return Err(Error::config(format!("{name} is both read and written"))
                .with_help("write to another file"));
        }
        let target = Self::create(path).map_err(|error| {
            Error::io(format!("cannot write {name}: {}", io::Error::from(error.kind())))
        })?;
        Ok(Self { name, target, avro_file: None })
    }

    pub(crate) fn is_terminal(&self) -> bool {
        matches!(self.target, Target::Terminal)
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<Pipe> {
        let packed = self.avro_file.as_mut().map(|file| file.pack(bytes)).transpose()?;
        let bytes = packed.as_deref().unwrap_or(bytes);
        let written = match &mut self.target {
            _ if bytes.is_empty() => Ok(()),
            Target::Stream(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
            Target::Terminal => crate::report::PROGRESS.suspend(|| show(bytes)),
            Target::Replacement { draft, .. } => draft.as_file_mut().write_all(bytes),
        };
        match written {
            Ok(()) => Ok(Pipe::Open),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Pipe::Closed),
            Err(error) => Err(self.failed(error)),
        }
    }

    /// Puts a file into its place.
    pub(crate) fn finish(mut self) -> Result<()> {
        if let Some(file) = self.avro_file.take() {
            self.write(&file.finish()?)?;
        }
        match std::mem::replace(&mut self.target, Target::Terminal) {
            Target::Replacement { draft, path } => {
                draft.as_file().sync_all().map_err(|error| self.failed(error))?;
                draft.persist(path).map(drop).map_err(|error| self.failed(error.error))
            }
            Target::Stream(_) | Target::Terminal => Ok(()),
        }
    }

    fn create(path: &Path) -> io::Result<Target> {
        let existing = path.metadata().ok();
        // A device or a named pipe cannot be replaced.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(Target::Stream(Box::new(File::create(path)?)));
        }
        let path =
            if existing.is_some() { path.canonicalize() } else { std::path::absolute(path) }?;
        let folder = path.parent().unwrap_or(&path);
        // Made like any new file, so that the user's umask decides who may read it.
        let draft = tempfile::Builder::new()
            .prefix(".kconv-")
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(existing) = existing {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Target::Replacement { draft, path })
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::from(error).context(format!("cannot write {}", self.name))
    }
}

/// Prints a command's whole result.
pub(crate) fn print(text: &str) -> Result<()> {
    Output::stdout().write(text.as_bytes()).map(drop)
}

fn is_same_file(path: &Path, other: &Path) -> bool {
    let handle = same_file::Handle::from_path;
    let other = if other == "-" { same_file::Handle::stdin() } else { handle(other) };
    matches!((handle(path), other), (Ok(one), Ok(other)) if one == other)
}

/// Rust's standard output looks for line ends in every write, and splits it at the last.
fn unbuffered_stdout() -> Box<dyn Write + Send> {
    #[cfg(unix)]
    if let Ok(descriptor) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        return Box::new(File::from(descriptor));
    }
    Box::new(io::stdout())
}

/// Writes to a terminal, with control characters and bytes that are no text escaped.
fn show(bytes: &[u8]) -> io::Result<()> {
    let mut terminal = io::BufWriter::new(io::stdout().lock());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character.is_control() && !matches!(character, '\n' | '\t') {
                true => write!(terminal, "\\u{:04x}", u32::from(character))?,
                false => write!(terminal, "{character}")?,
            }
        }
        write!(terminal, "{}", chunk.invalid().escape_ascii())?;
    }
    terminal.flush()
}

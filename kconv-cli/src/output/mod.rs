//! Writing to standard output or to a file.

mod appended;
mod dead_letters;
mod destination;
mod draft;
#[cfg(not(feature = "parquet"))]
mod no_parquet_file;
#[cfg(feature = "parquet")]
mod parquet_file;
#[cfg(unix)]
mod pipe;
#[cfg(unix)]
mod signals;
mod tombstones;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

pub(crate) use appended::Appended;
pub(crate) use dead_letters::DeadLetters;
pub(crate) use destination::{Destination, regular_file};
use draft::Draft;
pub(crate) use draft::remove_drafts;
use kconv::framing::{AvroFileWriter, FrameWriter, Framing};
use kconv::{Error, Format, Params, Plugins, Result, Side};
#[cfg(not(feature = "parquet"))]
pub(crate) use no_parquet_file::ParquetFile;
#[cfg(feature = "parquet")]
pub(crate) use parquet_file::ParquetFile;
use same_file::Handle;
pub(crate) use tombstones::TombstoneArgs;

/// Where bytes go. A file takes its place only when the run has succeeded.
pub(crate) struct Output {
    name: String,
    target: Target,
    /// What the frames are packed into on their way.
    pub(crate) avro_file: Option<AvroFileWriter>,
    /// What is written in place of the frames.
    pub(crate) parquet_file: Option<ParquetFile>,
}

enum Target {
    Stream(Box<dyn Write + Send>),
    Terminal,
    Replacement(Draft),
}

/// Whether anybody still reads what is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pipe {
    Open,
    Closed,
}

impl Output {
    pub(crate) fn stdout() -> Self {
        Self {
            name: "standard output".to_owned(),
            target: Target::stdout(),
            avro_file: None,
            parquet_file: None,
        }
    }

    pub(crate) fn nowhere() -> Self {
        Self {
            name: "nowhere".to_owned(),
            target: Target::Stream(Box::new(io::sink())),
            avro_file: None,
            parquet_file: None,
        }
    }

    pub(crate) fn file(path: &Path) -> Result<Self> {
        Self::file_with(path, |file| Draft::new(file).map(Target::Replacement))
    }

    /// `open` gets the path if that is of a regular file, and not of a stream.
    fn file_with(path: &Path, open: fn(PathBuf) -> io::Result<Target>) -> Result<Self> {
        if path == "-" {
            return Ok(Self::stdout());
        }
        let name = path.display().to_string();
        let target = Target::at(path, open).map_err(|error| {
            Error::io(format!(
                "cannot write {name}: {}",
                // Only the error's kind is shown, since its text may name the draft and not the
                // user's file.
                io::Error::from(error.kind())
            ))
        })?;
        Ok(Self {
            name,
            target,
            avro_file: None,
            parquet_file: None,
        })
    }

    pub(crate) fn is_terminal(&self) -> bool {
        matches!(self.target, Target::Terminal)
    }

    pub(crate) fn write_frames(&mut self, frames: &FrameWriter) -> Result<Pipe> {
        if let Some(file) = &self.parquet_file {
            return self.write(&file.take_bytes());
        }
        let packed = self.avro_file.as_mut().map(|file| file.pack(frames));
        self.write(packed.transpose()?.as_deref().unwrap_or(frames.bytes()))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<Pipe> {
        let written = match &mut self.target {
            _ if bytes.is_empty() => Ok(()),
            Target::Stream(stream) => stream.write_all(bytes).and_then(|()| stream.flush()),
            Target::Terminal => crate::report::PROGRESS.suspend(|| show(bytes)),
            Target::Replacement(draft) => draft.file.write_all(bytes),
        };
        match written {
            Ok(()) => Ok(Pipe::Open),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Pipe::Closed),
            Err(error) => Err(self.failed(error)),
        }
    }

    /// Puts a file into its place.
    pub(crate) fn finish(&mut self) -> Result<()> {
        if let Some(file) = self.avro_file.take() {
            self.write(&file.finish()?)?;
        }
        if let Some(file) = self.parquet_file.take() {
            self.write(&file.finish()?)?;
        }
        // `Terminal` is only a filler: nothing is written after this.
        match std::mem::replace(&mut self.target, Target::Terminal) {
            Target::Replacement(draft) => {
                draft.replace_target().map_err(|error| self.failed(error))
            }
            Target::Stream(_) | Target::Terminal => Ok(()),
        }
    }

    fn failed(&self, error: io::Error) -> Error {
        Error::from(error).context(format!("cannot write {}", self.name))
    }
}

impl Target {
    fn stdout() -> Self {
        if io::stdout().is_terminal() {
            Self::Terminal
        } else {
            Self::Stream(unbuffered_stdout())
        }
    }

    /// A file that the shell has already opened is written through that descriptor and not
    /// replaced, since it may hold a log.
    fn at(path: &Path, open: fn(PathBuf) -> io::Result<Self>) -> io::Result<Self> {
        let file = regular_file(path, Handle::stdout);
        let is_at = |stream: io::Result<Handle>| file.is_some() && file == stream.ok();
        Ok(match Destination::of(path)? {
            Destination::StandardOutput => Self::stdout(),
            Destination::StandardError => Self::Stream(Box::new(io::stderr())),
            _ if is_at(Handle::stdout()) => Self::stdout(),
            _ if is_at(Handle::stderr()) => Self::Stream(Box::new(io::stderr())),
            Destination::Descriptor => {
                Self::Stream(Box::new(File::options().append(true).open(path)?))
            }
            Destination::Special => Self::Stream(Box::new(File::create(path)?)),
            Destination::File(path) => open(path)?,
        })
    }
}

/// An empty writer, whose errors name the flag that chooses its framing.
pub(crate) fn frames(framing: Framing) -> FrameWriter {
    // Beside a Parquet file, frames only count the rows.
    let framing = match framing {
        Framing::Parquet => Framing::LengthPrefixed,
        other => other,
    };
    FrameWriter::new(framing).with_option_name("--output-format")
}

/// The container file for the writing side `to`, if `framing` asks for one. The `AvroConverter` of
/// `plugins` then writes for it.
pub(crate) fn avro_file(
    framing: Option<Framing>,
    tombstones: TombstoneArgs,
    to: &Params,
    plugins: &mut Plugins,
) -> Result<Option<AvroFileWriter>> {
    if framing != Some(Framing::AvroFile) {
        return Ok(None);
    }
    if plugins
        .format(Side::Value, to)
        .is_some_and(|format| format != Format::Avro)
    {
        return Err(
            Error::config("--output-format avro-file holds only Avro").with_help("use --to avro")
        );
    }
    let file = AvroFileWriter::new(to, plugins)?;
    if tombstones.drop_tombstones {
        file.drop_tombstones();
    }
    Ok(Some(file))
}

/// Prints a command's whole result.
pub(crate) fn print(text: &str) -> Result<()> {
    Output::stdout().write(text.as_bytes()).map(drop)
}

/// Standard output without Rust's line buffer, which searches every write for line ends.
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

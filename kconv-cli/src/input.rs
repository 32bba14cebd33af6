//! Reading files and pipes as chunks of whole messages.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use kconv::framing::{Chunk, Frame, FrameReader, Framing, ReadOptions, with_avro_files};
use kconv::{Error, Message, Plugins, Result};

use crate::output::Destination;

/// The name that stands for standard input.
const STDIN: &str = "-";
/// Looking ahead ends here, however few messages that is.
const MOST_HELD_BYTES: usize = 256 << 20;

/// Where the messages come from.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// The files to read, gzipped or not [default: standard input]
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// How messages follow one another in the input [default: recognised]
    #[arg(long, value_name = "FRAMING", value_parser = crate::choices::framing())]
    pub(crate) input_format: Option<Framing>,
    /// The topic of messages whose framing has none
    #[arg(long, value_name = "NAME", default_value = "kconv")]
    pub(crate) topic: String,
}

/// Gives the messages of all the input files in turn.
pub(crate) struct Reader {
    files: std::vec::IntoIter<PathBuf>,
    current: Option<FrameReader>,
    /// The chunks, and any error, that `look_ahead` has read and that are still to be returned.
    held: VecDeque<Result<Chunk>>,
    options: ReadOptions,
    /// Those of the files that have been opened.
    framings: Vec<Framing>,
    refuses_messages: bool,
}

impl Reader {
    /// Checks that all the files exist. Nothing is read yet.
    pub(crate) fn open(args: &InputArgs, options: ReadOptions) -> Result<Self> {
        let files = if args.files.is_empty() {
            vec![STDIN.into()]
        } else {
            args.files.clone()
        };
        files.iter().try_for_each(|file| check_readable(file))?;
        let options = options
            .with_topic(&args.topic)
            .with_option_name("--input-format");
        Ok(Self {
            files: files.into_iter(),
            current: None,
            held: VecDeque::new(),
            options: args
                .input_format
                .into_iter()
                .fold(options, ReadOptions::with_framing),
            framings: Vec::new(),
            refuses_messages: false,
        })
    }

    /// Gives each item of an array at the top as a value. To be called before anything is read.
    pub(crate) fn split_arrays(&mut self) {
        self.options = self.options.clone().with_split_arrays();
    }

    /// The framings of the first input, for which it waits, and of the later ones that are no pipes.
    pub(crate) fn framings(&mut self) -> Result<Vec<Framing>> {
        if self.framings.is_empty() && self.held.is_empty() {
            self.current = self.open_next()?;
        }
        let later = self.files.as_slice().iter();
        // Opening a pipe here would use up the start of its input.
        let later = later.filter(|path| matches!(Destination::of(path), Ok(Destination::File(_))));
        // A fault of a later file is reported in its turn.
        let later = later
            .flat_map(|path| self.open_file(path))
            .map(|file| framing_of(&file));
        Ok(self.framings.iter().copied().chain(later).collect())
    }

    /// Makes a later input of whole messages an error, since the output would keep only its values.
    pub(crate) fn refuse_messages(&mut self) {
        self.refuses_messages = true;
    }

    /// The messages that have arrived, waiting only if there are none. `None` at the end.
    pub(crate) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        self.held
            .pop_front()
            .map_or_else(|| self.read_chunk(), |held| held.map(Some))
    }

    /// Calls `visit` with each message in turn, and with its place.
    pub(crate) fn visit(
        &mut self,
        mut visit: impl FnMut(&Message<'_>, &dyn fmt::Display) -> Result<()>,
    ) -> Result<()> {
        while let Some(chunk) = self.next_chunk()? {
            for frame in chunk.frames() {
                let place = frame.place();
                let outcome = frame.message().and_then(|message| visit(&message, &place));
                outcome.map_err(|error| locate(frame, error))?;
            }
        }
        Ok(())
    }

    /// Shows the first messages to `look` for as long as it returns true. They are kept, with any
    /// error of the input, and `next_chunk` returns them later.
    pub(crate) fn look_ahead(
        &mut self,
        mut look: impl FnMut(&Message<'_>) -> Result<bool>,
    ) -> Result<()> {
        let (mut wants_more, mut held_bytes) = (true, 0);
        while wants_more && held_bytes < MOST_HELD_BYTES {
            let Some(mut next) = self.read_chunk().transpose() else {
                break;
            };
            wants_more = next.is_ok();
            if let Ok(chunk) = &mut next {
                held_bytes += chunk.shrink();
                for frame in chunk.frames() {
                    // A line that is no message is passed over here, and reported in its turn.
                    if wants_more && let Ok(message) = frame.message() {
                        let outcome = look(&message);
                        wants_more = outcome.map_err(|error| locate(frame, error))?;
                    }
                }
            }
            self.held.push_back(next);
        }
        Ok(())
    }

    fn read_chunk(&mut self) -> Result<Option<Chunk>> {
        loop {
            if let Some(file) = &mut self.current
                && let Some(chunk) = file.next_chunk()?
            {
                return Ok(Some(chunk));
            }
            self.current = self.open_next()?;
            if self.current.is_none() {
                return Ok(None);
            }
        }
    }

    fn open_file(&self, path: &Path) -> Result<FrameReader> {
        let name = name_of(path);
        if path == STDIN {
            if io::stdin().is_terminal() {
                tracing::info!("reading from the terminal; name a file, or end with Ctrl-D");
            }
            return FrameReader::new(io::stdin(), &name, &self.options);
        }
        let file = File::open(path)
            .map_err(|error| Error::from(error).context(format!("cannot read {name}")))?;
        FrameReader::from_file(file, &name, &self.options)
    }

    fn open_next(&mut self) -> Result<Option<FrameReader>> {
        let Some(path) = self.files.next() else {
            return Ok(None);
        };
        let file = self.open_file(&path)?;
        if !file.has_only_values() && self.refuses_messages {
            return Err(Error::config(format!(
                "{} has topics and keys, but the output has begun as lines of values",
                name_of(&path)
            ))
            .with_help(
                "--output-format messages keeps them, and --output-format lines drops them",
            ));
        }
        self.framings.push(framing_of(&file));
        Ok(Some(file))
    }
}

/// A Parquet file with keys needs the same of the output as a file of whole messages does.
fn framing_of(file: &FrameReader) -> Framing {
    match file.has_only_values() {
        true => file.framing(),
        false => Framing::Messages,
    }
}

/// The plugins, with an `AvroConverter` that reads the messages of a container file too.
pub(crate) fn reading_avro_files() -> Result<Plugins> {
    with_avro_files(crate::catalog::plugins())
}

/// Adds a frame's place to its error, and the advice that fits the command line.
pub(crate) fn locate(frame: Frame<'_>, error: Error) -> Error {
    with_loss_flag(frame.locate(error))
}

/// Adds the flag to an error that offers `allow.loss`, so that nobody has to guess at its side.
fn with_loss_flag(error: Error) -> Error {
    let offer = error.help().and_then(|help| {
        let (kinds, _) = help.split_once("`allow.loss=")?.1.split_once('`')?;
        Some(format!("{help} (--allow-loss {kinds})"))
    });
    offer.into_iter().fold(error, Error::with_help)
}

/// Finds a mistyped name before any work is done.
fn check_readable(path: &Path) -> Result<()> {
    let unreadable = |problem| Error::config(format!("cannot read {}: {problem}", path.display()));
    match path.metadata() {
        _ if path == STDIN => Ok(()),
        Ok(metadata) if metadata.is_dir() => Err(unreadable("it is a folder".to_owned())),
        Ok(_) => Ok(()),
        Err(error) => Err(unreadable(error.to_string())),
    }
}

fn name_of(path: &Path) -> String {
    match path == STDIN {
        true => "standard input".to_owned(),
        false => path.display().to_string(),
    }
}

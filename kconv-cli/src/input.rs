//! Reading files and pipes as chunks of whole messages.

mod advice;
mod avro_file;
mod chunk;
mod contents;
mod message_line;
mod recognise;
mod scan;
mod source;
mod split;

use std::collections::VecDeque;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use kconv::{Error, Message, Result};

use self::avro_file::AvroFile;
pub(crate) use self::avro_file::reading_avro_files;
pub(crate) use self::chunk::Chunk;
use self::chunk::{FileFacts, Frame};
pub(crate) use self::contents::Contents;
use self::source::Source;
use self::split::Splitter;
use crate::framing::Framing;
use crate::output::Destination;

/// Looking ahead ends here, however few messages that is.
const MOST_HELD_BYTES: usize = 256 << 20;

/// Where the messages come from.
#[derive(Debug, clap::Args)]
pub(crate) struct InputArgs {
    /// The files to read, gzipped or not [default: standard input]
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// How messages follow one another in the input [default: recognised]
    #[arg(long, value_name = "FRAMING")]
    pub(crate) input_format: Option<Framing>,
    /// The topic of messages whose framing has none
    #[arg(long, value_name = "NAME", default_value = "kconv")]
    pub(crate) topic: String,
}

/// Gives the messages of all the input files in turn.
pub(crate) struct Reader {
    files: std::vec::IntoIter<PathBuf>,
    current: Option<OpenFile>,
    /// What was looked at ahead of its turn.
    held: VecDeque<Result<Chunk>>,
    given_framing: Option<Framing>,
    /// Those of the files that have been opened.
    framings: Vec<Framing>,
    refuses_messages: bool,
    contents: Contents,
    topic: Arc<str>,
    key_delimiter: Option<String>,
}

enum OpenFile {
    Stream(Box<Splitter>),
    Avro(Box<AvroFile>),
}

impl Reader {
    /// Checks that all the files exist. Nothing is read yet.
    pub(crate) fn open(args: &InputArgs, contents: Contents) -> Result<Self> {
        Self::open_keyed(args, contents, None)
    }

    /// [`open`](Self::open) for lines whose key ends at the first `key_delimiter`.
    pub(crate) fn open_keyed(
        args: &InputArgs,
        contents: Contents,
        key_delimiter: Option<String>,
    ) -> Result<Self> {
        let files = if args.files.is_empty() {
            vec![source::STDIN.into()]
        } else {
            args.files.clone()
        };
        files.iter().try_for_each(|file| Source::check(file))?;
        Ok(Self {
            files: files.into_iter(),
            current: None,
            held: VecDeque::new(),
            given_framing: args.input_format,
            framings: Vec::new(),
            refuses_messages: false,
            contents,
            topic: args.topic.as_str().into(),
            key_delimiter,
        })
    }

    /// Gives each item of an array at the top as a value. To be called before anything is read.
    pub(crate) fn split_arrays(&mut self) {
        self.contents.splits_arrays = true;
    }

    /// The framings of the first input, for which it waits, and of the later ones that are no pipes.
    pub(crate) fn framings(&mut self) -> Result<Vec<Framing>> {
        if self.framings.is_empty() && self.held.is_empty() {
            self.current = self.open_next()?;
        }
        let later = self.files.as_slice().iter();
        let later = later.filter(|path| matches!(Destination::of(path), Ok(Destination::File(_))));
        // A fault of a later file is reported in its turn.
        let later = later.flat_map(|path| self.framing_of(&mut Source::open(path)?));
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
                let place = chunk.place(frame);
                let outcome = chunk
                    .message(frame)
                    .and_then(|message| visit(&message, &place));
                outcome.map_err(|error| chunk.blame(frame, error))?;
            }
        }
        Ok(())
    }

    /// Shows the first messages to `look` while it wants more, and keeps them, and faults, for their turn.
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
                    if wants_more && let Ok(message) = chunk.message(frame) {
                        let outcome = look(&message);
                        wants_more = outcome.map_err(|error| chunk.blame(frame, error))?;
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

    fn framing_of(&self, source: &mut Source) -> Result<Framing> {
        self.given_framing
            .map_or_else(|| recognise::framing(source, self.contents), Ok)
    }

    fn open_next(&mut self) -> Result<Option<OpenFile>> {
        let Some(path) = self.files.next() else {
            return Ok(None);
        };
        let mut source = Source::open(&path)?;
        let framing = self.framing_of(&mut source)?;
        if framing == Framing::Messages && self.refuses_messages {
            let name = source.name();
            return Err(Error::config(format!(
                "{name} has topics and keys, but the output has begun as lines of values"
            ))
            .with_help(
                "--output-format messages keeps them, and --output-format lines drops them",
            ));
        }
        self.framings.push(framing);
        let (name, topic) = (source.name().to_owned(), Arc::clone(&self.topic));
        let file = FileFacts {
            name,
            topic,
            framing,
            contents: self.contents,
            key_delimiter: self.key_delimiter.clone(),
            headers: Vec::new(),
        };
        Ok(Some(match framing {
            Framing::AvroFile => OpenFile::Avro(AvroFile::new(source, file)?.into()),
            _ => OpenFile::Stream(Box::new(Splitter::new(source, file)?)),
        }))
    }
}

impl OpenFile {
    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        match self {
            Self::Stream(splitter) => splitter.next_chunk(),
            Self::Avro(file) => file.next_chunk(),
        }
    }
}

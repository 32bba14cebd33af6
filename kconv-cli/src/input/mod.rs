//! Reading files and pipes as chunks of whole messages.

mod avro_file;
mod chunk;
mod message_line;
mod mishaps;
mod recognise;
mod source;
mod split;

use std::collections::VecDeque;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use kconv::{Format, Limits, Message, Params, Plugins, Result, Side};

use self::avro_file::AvroFile;
pub(crate) use self::avro_file::reading_avro_files;
pub(crate) use self::chunk::Chunk;
use self::chunk::{FileFacts, Frame};
use self::source::Source;
use self::split::Splitter;
use crate::framing::Framing;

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

/// What the values are, as far as it matters to splitting lines.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contents {
    /// Every line is a value as it stands: also an empty one, `null` or a lone `{`.
    is_verbatim: bool,
    /// The most bytes that one message may take up in the input.
    frame_limit: usize,
    /// The limits for a container file, unless its values could not be read.
    avro_limits: Option<Limits>,
}

/// Gives the messages of all the input files in turn.
pub(crate) struct Reader {
    files: std::vec::IntoIter<PathBuf>,
    current: Option<OpenFile>,
    /// What was looked at ahead of its turn.
    held: VecDeque<Result<Chunk>>,
    given_framing: Option<Framing>,
    first_framing: Framing,
    contents: Contents,
    topic: Arc<str>,
    key_delimiter: Option<String>,
}

enum OpenFile {
    Stream(Splitter),
    Avro(Box<AvroFile>),
}

impl Contents {
    /// The contents that some settings read.
    pub(crate) fn read_by(params: &Params, plugins: &Plugins) -> Result<Self> {
        let format = plugins.format(Side::Value, params);
        let own = params.under("value.converter.").over(params);
        let limits = Limits::from_settings(&plugins.read_settings(&own, Limits::SETTINGS)?);
        Ok(Self {
            is_verbatim: matches!(format, Some(Format::String | Format::Bytes)),
            avro_limits: matches!(format, Some(Format::Avro | Format::Bytes)).then_some(limits),
            ..Self::json(&limits)
        })
    }

    /// Values of any format.
    pub(crate) fn unknown() -> Self {
        let limits = Limits::default();
        Self { avro_limits: Some(limits), ..Self::json(&limits) }
    }

    /// JSON documents, such as row changes.
    pub(crate) fn json(limits: &Limits) -> Self {
        // A line holds a key and a value, in base64 or with their quotes escaped.
        Self {
            is_verbatim: false,
            frame_limit: limits.message_bytes().saturating_mul(3).max(1 << 16),
            avro_limits: None,
        }
    }
}

impl Reader {
    /// Checks that all the files exist, and waits for enough of the first to know its framing.
    pub(crate) fn open(args: &InputArgs, contents: Contents) -> Result<Self> {
        Self::open_keyed(args, contents, None)
    }

    /// [`open`](Self::open) for lines whose key ends at the first `key_delimiter`.
    pub(crate) fn open_keyed(
        args: &InputArgs,
        contents: Contents,
        key_delimiter: Option<String>,
    ) -> Result<Self> {
        let files =
            if args.files.is_empty() { vec![source::STDIN.into()] } else { args.files.clone() };
        files.iter().try_for_each(|file| Source::check(file))?;
        let mut reader = Self {
            files: files.into_iter(),
            current: None,
            held: VecDeque::new(),
            given_framing: args.input_format,
            first_framing: Framing::Lines,
            contents,
            topic: args.topic.as_str().into(),
            key_delimiter,
        };
        reader.current = reader.open_next()?;
        reader.first_framing = reader.current.as_ref().map_or(Framing::Lines, OpenFile::framing);
        Ok(reader)
    }

    /// The framing of the first file.
    pub(crate) fn framing(&self) -> Framing {
        self.first_framing
    }

    /// The messages that have arrived, waiting only if there are none. `None` at the end.
    pub(crate) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        self.held.pop_front().map_or_else(|| self.read_chunk(), |held| held.map(Some))
    }

    /// Calls `visit` with each message in turn, and with its place.
    pub(crate) fn visit(
        &mut self,
        mut visit: impl FnMut(&Message<'_>, &dyn fmt::Display) -> Result<()>,
    ) -> Result<()> {
        while let Some(chunk) = self.next_chunk()? {
            for frame in chunk.frames() {
                let place = chunk.place(frame);
                let outcome = chunk.message(frame).and_then(|message| visit(&message, &place));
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
            let Some(mut next) = self.read_chunk().transpose() else { break };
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
        while let Some(file) = &mut self.current {
            match file.next_chunk()? {
                Some(chunk) => return Ok(Some(chunk)),
                None => self.current = self.open_next()?,
            }
        }
        Ok(None)
    }

    fn open_next(&mut self) -> Result<Option<OpenFile>> {
        let Some(path) = self.files.next() else { return Ok(None) };
        let mut source = Source::open(&path)?;
        let framing = match self.given_framing {
            Some(framing) => framing,
            None => recognise::framing(&mut source, self.contents)?,
        };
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
            _ => OpenFile::Stream(Splitter::new(source, file)?),
        }))
    }
}

impl OpenFile {
    fn framing(&self) -> Framing {
        match self {
            Self::Stream(splitter) => splitter.framing(),
            Self::Avro(_) => Framing::AvroFile,
        }
    }

    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        match self {
            Self::Stream(splitter) => splitter.next_chunk(),
            Self::Avro(file) => file.next_chunk(),
        }
    }
}

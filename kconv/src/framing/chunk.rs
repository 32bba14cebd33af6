//! Frames that were cut from a file, and the messages that they hold.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use super::options::Values;
use super::{Framing, NULL_LINE, ReadOptions, advice, message_line};
use crate::{Error, ErrorKind, Header, Message, Result};

/// A run of whole messages from one stream, cut apart but not parsed yet.
pub struct Chunk {
    pub(super) bytes: Vec<u8>,
    pub(super) spans: Vec<Span>,
    pub(super) file: Arc<FileFacts>,
}

/// One message of a [`Chunk`].
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    chunk: &'a Chunk,
    span: &'a Span,
}

pub(super) struct FileFacts {
    pub(super) name: String,
    pub(super) framing: Framing,
    pub(super) options: ReadOptions,
    /// The headers that each of its messages gets.
    pub(super) headers: Vec<Header>,
}

/// The place of one message in a [`Chunk`].
pub(super) struct Span {
    /// `None` for a tombstone.
    pub(super) bytes: Option<Range<usize>>,
    /// The line or, where there are no lines, the message; from 1.
    pub(super) number: u64,
    /// The position in the array that it is an item of.
    pub(super) item: Option<NonZeroU64>,
}

impl Chunk {
    /// Its messages, in order. There is at least one.
    #[inline]
    pub fn frames(&self) -> impl ExactSizeIterator<Item = Frame<'_>> {
        self.spans.iter().map(|span| Frame { chunk: self, span })
    }

    /// The bytes of input that the chunk took up.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Frees unused capacity, and returns the bytes of memory that the chunk still takes. Call it
    /// on chunks that are to be kept for a while.
    #[doc(hidden)]
    pub fn shrink(&mut self) -> usize {
        self.bytes.shrink_to_fit();
        self.spans.shrink_to_fit();
        size_of::<Self>() + self.bytes.len() + size_of_val(&*self.spans)
    }
}

impl<'a> Frame<'a> {
    /// The message, which borrows from the chunk where it can.
    ///
    /// # Errors
    ///
    /// A data error if a line of [`Framing::Messages`] is no message. Later frames are unharmed.
    pub fn message(self) -> Result<Message<'a>> {
        let (file, mut message) = (&*self.chunk.file, self.unparsed());
        let Some(Cow::Borrowed(mut bytes)) = message.value else {
            return Ok(message);
        };
        if let Some(delimiter) = &file.options.key_delimiter
            && file.framing == Framing::Lines
            && let Some(end) = memchr::memmem::find(bytes, delimiter.as_bytes())
        {
            message.key = (end > 0).then_some(Cow::Borrowed(&bytes[..end]));
            bytes = &bytes[end + delimiter.len()..];
            message.value = Some(Cow::Borrowed(bytes));
        }
        match file.framing {
            Framing::Messages | Framing::Parquet => {
                return message_line::parse(text(bytes)?, file.options.option_name);
            }
            Framing::Lines if file.is_verbatim() => {}
            Framing::Lines if bytes.trim_ascii() == NULL_LINE => message.value = None,
            Framing::Lines | Framing::LengthPrefixed | Framing::AvroFile => {}
        }
        Ok(message)
    }

    /// A message whose value is the frame's raw bytes. Use it as the dead letter of a line that
    /// cannot be parsed.
    pub fn unparsed(self) -> Message<'a> {
        let file = &*self.chunk.file;
        let mut message = Message::new(&*file.options.topic);
        message.value = self.bytes().map(Cow::Borrowed);
        message.headers.clone_from(&file.headers);
        message
    }

    /// Adds the frame's place to an error, and advice if the file itself is to blame.
    #[cold]
    pub fn locate(self, error: Error) -> Error {
        let file = &*self.chunk.file;
        let is_json = file.framing.is_text() && !file.is_verbatim();
        let line = self
            .bytes()
            .filter(|_| is_json && error.kind() == ErrorKind::Data);
        let advice = line.and_then(advice::on_line);
        advice
            .into_iter()
            .fold(error, Error::with_help)
            .context(self.place().to_string())
    }

    /// Its position in the input, such as `orders.jsonl, line 3` or `orders.json, line 1, item 3`.
    pub fn place(self) -> impl fmt::Display {
        let (place, item) = (self.chunk.file.place(self.span.number), self.span.item);
        fmt::from_fn(move |f| match item {
            Some(item) => write!(f, "{place}, item {item}"),
            None => write!(f, "{place}"),
        })
    }

    fn bytes(self) -> Option<&'a [u8]> {
        self.span
            .bytes
            .clone()
            .map(|range| &self.chunk.bytes[range])
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk")
            .field("frames", &self.spans.len())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({})", self.place())
    }
}

impl FileFacts {
    /// Whether every line is a value as it stands: also an empty one, `null` or a lone `{`.
    pub(super) fn is_verbatim(&self) -> bool {
        self.framing == Framing::Lines
            && matches!(self.options.values, Values::Text | Values::Bytes)
    }

    pub(super) fn place(&self, number: u64) -> impl fmt::Display {
        let unit = match self.framing {
            Framing::Lines | Framing::Messages => "line",
            Framing::LengthPrefixed | Framing::AvroFile => "message",
            Framing::Parquet => "row",
        };
        fmt::from_fn(move |f| write!(f, "{}, {unit} {number}", self.name))
    }
}

fn text(line: &[u8]) -> Result<&str> {
    crate::text::utf8(line).map_err(|error: Error| error.with_help("save the file as UTF-8"))
}

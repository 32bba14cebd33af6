//! Frames that were cut from a file, and the messages that they hold.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use kconv::{Error, ErrorKind, Header, Message, Result};

use super::{Contents, advice, message_line};
use crate::framing::{Framing, NULL_LINE};

/// Some whole messages of one file.
pub(crate) struct Chunk {
    pub(super) bytes: Vec<u8>,
    pub(super) frames: Vec<Frame>,
    pub(super) file: Arc<FileFacts>,
}

pub(super) struct FileFacts {
    pub(super) name: String,
    pub(super) topic: Arc<str>,
    pub(super) framing: Framing,
    pub(super) contents: Contents,
    pub(super) key_delimiter: Option<String>,
    /// What each of its messages has.
    pub(super) headers: Vec<Header>,
}

/// The place of one message in a [`Chunk`].
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    /// `None` for a tombstone.
    pub(super) bytes: Option<Range<usize>>,
    /// The line or, where there are no lines, the message; from 1.
    pub(super) number: u64,
    /// The position in the array that it is an item of.
    pub(super) item: Option<NonZeroU64>,
}

impl Chunk {
    pub(crate) fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The bytes of input that the chunk took up.
    pub(crate) fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Gives up the room for a whole read, which a slow pipe leaves unused, and says what is left.
    pub(super) fn shrink(&mut self) -> usize {
        self.bytes.shrink_to_fit();
        self.frames.shrink_to_fit();
        size_of::<Self>() + self.bytes.len() + size_of_val(&*self.frames)
    }

    pub(crate) fn message(&self, frame: &Frame) -> Result<Message<'_>> {
        let mut message = self.unparsed(frame);
        let Some(Cow::Borrowed(mut bytes)) = message.value else {
            return Ok(message);
        };
        if let Some(delimiter) = &self.file.key_delimiter
            && let Some(end) = memchr::memmem::find(bytes, delimiter.as_bytes())
        {
            message.key = (end > 0).then_some(Cow::Borrowed(&bytes[..end]));
            bytes = &bytes[end + delimiter.len()..];
            message.value = Some(Cow::Borrowed(bytes));
        }
        match self.file.framing {
            Framing::Messages => return message_line::parse(text(bytes)?),
            Framing::Lines if self.file.is_verbatim() => {}
            Framing::Lines if bytes.trim_ascii() == NULL_LINE => message.value = None,
            Framing::Lines | Framing::LengthPrefixed | Framing::AvroFile => {}
        }
        Ok(message)
    }

    /// The frame's bytes as a message's value: the dead letter of a line that is no message.
    pub(crate) fn unparsed(&self, frame: &Frame) -> Message<'_> {
        let mut message = Message::new(&*self.file.topic);
        message.value = frame
            .bytes
            .clone()
            .map(|range| Cow::Borrowed(&self.bytes[range]));
        message.headers.clone_from(&self.file.headers);
        message
    }

    /// Adds the frame's place to an error, and advice if the file itself is to blame.
    pub(crate) fn blame(&self, frame: &Frame, error: Error) -> Error {
        let is_json = matches!(self.file.framing, Framing::Lines | Framing::Messages)
            && !self.file.is_verbatim();
        let line = frame
            .bytes
            .clone()
            .filter(|_| is_json && error.kind() == ErrorKind::Data);
        let error = match line.and_then(|range| advice::on_line(&self.bytes[range])) {
            Some(advice) => error.with_help(advice),
            None => advice::with_loss_flag(error),
        };
        error.context(self.place(frame).to_string())
    }

    /// `orders.jsonl, line 3`, or `orders.json, line 1, item 3`.
    pub(crate) fn place(&self, frame: &Frame) -> impl fmt::Display {
        let (place, item) = (self.file.place(frame.number), frame.item);
        fmt::from_fn(move |f| match item {
            Some(item) => write!(f, "{place}, item {item}"),
            None => write!(f, "{place}"),
        })
    }
}

impl FileFacts {
    pub(super) fn is_verbatim(&self) -> bool {
        self.framing == Framing::Lines && self.contents.is_verbatim()
    }

    pub(super) fn place(&self, number: u64) -> impl fmt::Display {
        let unit = match self.framing {
            Framing::Lines | Framing::Messages => "line",
            Framing::LengthPrefixed | Framing::AvroFile => "message",
        };
        fmt::from_fn(move |f| write!(f, "{}, {unit} {number}", self.name))
    }
}

fn text(line: &[u8]) -> Result<&str> {
    kconv::text::utf8(line).map_err(|error: Error| error.with_help("save the file as UTF-8"))
}

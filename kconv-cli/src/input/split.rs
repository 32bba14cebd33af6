//! Cutting a stream into frames.

use std::sync::Arc;

use kconv::{Error, Result};

use super::source::Source;
use super::{Chunk, FileFacts, Frame};
use crate::framing::{Framing, NULL_LENGTH};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Splitter {
    source: Source,
    file: Arc<FileFacts>,
    /// The number of the next line or message.
    number: u64,
    /// How many bytes must be pending before it is worth looking for a frame's end again.
    wanted: usize,
}

impl Splitter {
    pub(super) fn new(mut source: Source, file: FileFacts) -> Result<Self> {
        if matches!(file.framing, Framing::Lines | Framing::Messages) {
            source.fill_while(|start| start.len() < 3 && BYTE_ORDER_MARK.starts_with(start))?;
            if matches!(source.pending[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
                let message = format!("{} is UTF-16, not UTF-8", file.name);
                return Err(Error::data(message).with_help("save the file as UTF-8"));
            }
            if source.pending.starts_with(BYTE_ORDER_MARK) {
                source.pending.drain(..BYTE_ORDER_MARK.len());
            }
        }
        Ok(Self { source, file: Arc::new(file), number: 1, wanted: 1 })
    }

    pub(super) fn framing(&self) -> Framing {
        self.file.framing
    }

    pub(super) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        loop {
            let wanted = self.wanted;
            self.source.fill_while(|pending| pending.len() < wanted)?;
            if self.source.pending.is_empty() {
                return Ok(None);
            }
            let mut frames = Vec::new();
            let cut = match self.file.framing {
                Framing::LengthPrefixed => self.cut_at_lengths(&mut frames),
                _ => self.cut_at_lines(&mut frames),
            };
            let taken =
                cut.map_err(|error| error.context(self.file.place(self.number).to_string()))?;
            if taken == 0 {
                continue;
            }
            let rest = self.source.pending.split_off(taken);
            let bytes = std::mem::replace(&mut self.source.pending, rest);
            self.wanted = 1;
            if !frames.is_empty() {
                return Ok(Some(Chunk { bytes, frames, file: Arc::clone(&self.file) }));
            }
        }
    }

    /// Gives the number of bytes that the frames took. A fault counts only once it comes first.
    fn cut_at_lengths(&mut self, frames: &mut Vec<Frame>) -> Result<usize> {
        let pending = &self.source.pending;
        let mut taken = 0;
        let needed = loop {
            let Some((prefix, rest)) = pending[taken..].split_first_chunk() else { break 4 };
            let length = i32::from_be_bytes(*prefix);
            let size = if length == NULL_LENGTH { 0 } else { length.cast_unsigned() as usize };
            if size > rest.len() {
                break size.saturating_add(4);
            }
            let bytes = taken + 4..taken + 4 + size;
            taken = bytes.end;
            frames.push(Frame {
                bytes: (length != NULL_LENGTH).then_some(bytes),
                number: self.number,
            });
            self.number += 1;
        };
        let (found, help) = (pending.len(), "if the input has another framing, set --input-format");
        if taken == 0 && (self.source.has_ended || needed > self.file.contents.frame_limit) {
            let message = match self.source.has_ended {
                true => format!(
                    "the input ends after {found} of the {needed} bytes of its length and value"
                ),
                false => format!(
                    "its length of {} bytes is far beyond `limits.message.bytes`",
                    needed - 4
                ),
            };
            return Err(Error::data(message).with_help(help));
        }
        self.wanted = needed;
        Ok(taken)
    }

    fn cut_at_lines(&mut self, frames: &mut Vec<Frame>) -> Result<usize> {
        let Source { pending, has_ended, .. } = &self.source;
        let is_verbatim = self.file.contents.is_verbatim && self.file.framing == Framing::Lines;
        let mut taken = 0;
        while let Some(length) = text_frame_length(&pending[taken..], is_verbatim, *has_ended) {
            let whole = &pending[taken..taken + length];
            let text = whole.strip_suffix(b"\n").unwrap_or(whole);
            let text = text.strip_suffix(b"\r").unwrap_or(text);
            if is_verbatim || !text.trim_ascii().is_empty() {
                frames.push(Frame { bytes: Some(taken..taken + text.len()), number: self.number });
            }
            self.number += memchr::memchr_iter(b'\n', whole).count() as u64;
            taken += length;
        }
        if taken == 0 && pending.len() > self.file.contents.frame_limit {
            return Err(Error::data("the line is far longer than `limits.message.bytes`")
                .with_help("if the input is not one message a line, set --input-format"));
        }
        // Looking again after every read of a very long line would take quadratic time.
        self.wanted =
            pending.len() + 1 + if pending.len() > 16 << 20 { pending.len() / 4 } else { 0 };
        Ok(taken)
    }
}

/// The length of the first line with its end or, if that opens pretty-printed JSON, of the whole
/// document. `None` if more input is needed, or there is none.
pub(super) fn text_frame_length(text: &[u8], is_verbatim: bool, has_ended: bool) -> Option<usize> {
    let line_length = |text: &[u8]| match memchr::memchr(b'\n', text) {
        Some(end) => Some(end + 1),
        None => (has_ended && !text.is_empty()).then_some(text.len()),
    };
    let mut length = line_length(text)?;
    let first = text[..length].trim_ascii();
    if is_verbatim || !matches!(first, [b'{' | b'['] | [b'{' | b'[', .., b'{' | b'[' | b',' | b':'])
    {
        return Some(length);
    }
    let mut open = bracket_balance(first);
    while open > 0 {
        let Some(next) = line_length(&text[length..]) else { return has_ended.then_some(length) };
        let line = &text[length..length + next];
        // A document that was cut short must not swallow the good ones after it.
        if line.starts_with(b"{")
            && bracket_balance(line) == 0
            && !line.trim_ascii_end().ends_with(b",")
        {
            break;
        }
        open += bracket_balance(line);
        length += next;
    }
    Some(length)
}

/// The brackets that a line opens, less those that it closes. No JSON string spans lines.
fn bracket_balance(line: &[u8]) -> isize {
    let (mut balance, mut in_string, mut bytes) = (0, false, line.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            b'{' | b'[' if !in_string => balance += 1,
            b'}' | b']' if !in_string => balance -= 1,
            _ => {}
        }
    }
    balance
}

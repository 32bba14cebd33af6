//! Cutting a stream into frames.

use std::sync::Arc;

use super::chunk::{Chunk, FileFacts, Span};
use super::scan::{Piece, Scanner, Unit};
use super::source::Source;
use super::{Framing, NULL_LENGTH};
use crate::text::BYTE_ORDER_MARK;
use crate::{Error, Result};

const MOST_SPARE_BYTES: usize = 1 << 20;

pub(super) struct Splitter {
    source: Source,
    file: Arc<FileFacts>,
    scanner: Scanner,
    /// The number of the next line or message.
    number: u64,
    /// How many bytes must be pending before it is worth looking for a frame's end again.
    wanted: usize,
}

impl Splitter {
    pub(super) fn new(mut source: Source, file: FileFacts) -> Result<Self> {
        if file.framing.is_text() {
            source.fill_while(|start| start.len() < 3 && BYTE_ORDER_MARK.starts_with(start))?;
            if matches!(source.pending[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
                let message = format!("{} is UTF-16, not UTF-8", file.name);
                return Err(Error::data(message).with_help("save the file as UTF-8"));
            }
            if source.pending.starts_with(BYTE_ORDER_MARK) {
                source.pending.drain(..BYTE_ORDER_MARK.len());
            }
        }
        let unit = match file.framing {
            Framing::Lines if file.is_verbatim() || file.options.key_delimiter.is_some() => {
                Unit::Line
            }
            Framing::Lines if file.options.splits_arrays => Unit::Record,
            _ => Unit::Document,
        };
        Ok(Self {
            source,
            file: Arc::new(file),
            scanner: Scanner::new(unit),
            number: 1,
            wanted: 1,
        })
    }

    pub(super) fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        loop {
            let wanted = self.wanted;
            self.source.fill_while(|pending| pending.len() < wanted)?;
            // An array that is still open at the end goes on below, to be reported as cut short.
            if self.source.pending.is_empty() && !self.scanner.is_in_array() {
                return Ok(None);
            }
            let mut frames = Vec::new();
            let cut = match self.file.framing {
                Framing::LengthPrefixed => self.cut_at_lengths(&mut frames),
                _ => self.cut_at_lines(&mut frames),
            };
            let taken =
                cut.map_err(|error| error.context(self.file.place(self.number).to_string()))?;
            // No frame is whole yet, and `wanted` says how much more to read.
            if taken == 0 {
                continue;
            }
            // The chunk takes the buffer, so only the start of the next frame is copied.
            let rest = self.source.pending.split_off(taken);
            let mut bytes = std::mem::replace(&mut self.source.pending, rest);
            // A long line has doubled its room on the way.
            bytes.shrink_to(taken + MOST_SPARE_BYTES);
            self.wanted = 1;
            if !frames.is_empty() {
                return Ok(Some(Chunk {
                    bytes,
                    spans: frames,
                    file: Arc::clone(&self.file),
                }));
            }
        }
    }

    /// Returns the number of bytes that the frames took. An error is reported only once the frames
    /// before it have been returned.
    fn cut_at_lengths(&mut self, frames: &mut Vec<Span>) -> Result<usize> {
        let pending = &self.source.pending;
        let mut taken = 0;
        let needed = loop {
            let Some((prefix, rest)) = pending[taken..].split_first_chunk() else {
                break 4;
            };
            let length = i32::from_be_bytes(*prefix);
            let size = if length == NULL_LENGTH {
                0
            } else {
                // Any other negative length becomes a huge one, which the limit below refuses.
                length.cast_unsigned() as usize
            };
            if size > rest.len() {
                break size.saturating_add(4);
            }
            let bytes = taken + 4..taken + 4 + size;
            taken = bytes.end;
            frames.push(Span {
                bytes: (length != NULL_LENGTH).then_some(bytes),
                number: self.number,
                item: None,
            });
            self.number += 1;
        };
        let (found, option) = (pending.len(), self.file.options.option_name);
        if taken == 0 && (self.source.has_ended || needed > self.file.options.frame_limit) {
            let message = match self.source.has_ended {
                true => format!(
                    "the input ends after {found} of the {needed} bytes of its length and value"
                ),
                false => format!(
                    "its length of {} bytes is far beyond `limits.message.bytes`",
                    needed - 4
                ),
            };
            let help = format!("if the input has another framing, set {option}");
            return Err(Error::data(message).with_help(help));
        }
        self.wanted = needed;
        Ok(taken)
    }

    fn cut_at_lines(&mut self, frames: &mut Vec<Span>) -> Result<usize> {
        let Source {
            pending, has_ended, ..
        } = &self.source;
        let (is_verbatim, mut taken) = (self.file.is_verbatim(), 0);
        while let Some(Piece {
            length,
            value,
            item,
        }) = self.scanner.next(&pending[taken..], *has_ended)
        {
            let whole = &pending[taken..taken + length];
            if let Some(value) = value
                && (is_verbatim || !whole[value.clone()].trim_ascii().is_empty())
            {
                // An item's piece starts with the blanks before it, which may hold line ends.
                let number = self.number + line_ends(&whole[..value.start]);
                let bytes = Some(taken + value.start..taken + value.end);
                frames.push(Span {
                    bytes,
                    number,
                    item,
                });
            }
            self.number += line_ends(whole);
            taken += length;
        }
        // At the end, the scanner gives any rest as a piece, except inside an array.
        if taken == 0 && *has_ended {
            return Err(Error::data("the input ends inside an array")
                .with_help("the file is cut short, or a bracket is not closed"));
        }
        if taken == 0 && pending.len() > self.file.options.frame_limit {
            return Err(
                Error::data("the line is far longer than `limits.message.bytes`").with_help(
                    format!(
                        "if the input is not one message a line, set {}",
                        self.file.options.option_name
                    ),
                ),
            );
        }
        self.wanted = pending.len() + 1;
        Ok(taken)
    }
}

#[inline]
fn line_ends(text: &[u8]) -> u64 {
    if text.is_empty() {
        0
    } else {
        memchr::memchr_iter(b'\n', text).count() as u64
    }
}

//! Messages in an output's framing.

use kconv::json_text::{Astral, append_string};
use kconv::registry::wire::Confluent;
use kconv::text::{self, base64};
use kconv::{Error, Header, Message, MessageBuffer, Result, Side};

use crate::framing::{Framing, NULL_LENGTH, NULL_LINE};

/// A buffer that has grown past this is not kept for the next message.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// Framed messages that wait for their turn to be written.
#[derive(Debug)]
pub(crate) struct Frames {
    framing: Framing,
    bytes: Vec<u8>,
    count: u64,
}

impl Frames {
    pub(crate) fn new(framing: Framing) -> Self {
        Self {
            framing,
            bytes: Vec::new(),
            count: 0,
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        if self.bytes.capacity() > MOST_KEPT_BYTES {
            self.bytes = Vec::new();
        }
        self.count = 0;
    }

    /// Takes all the messages out of `messages`. If one does not suit the framing, none is written.
    pub(crate) fn push_all(&mut self, messages: &mut MessageBuffer) -> Result<()> {
        let (length, count) = (self.bytes.len(), self.count);
        let outcome = messages.drain().try_for_each(|message| self.push(&message));
        if self.bytes.len() - length > MOST_KEPT_BYTES {
            *messages = MessageBuffer::new();
        }
        outcome.inspect_err(|_| {
            self.bytes.truncate(length);
            self.count = count;
        })
    }

    pub(crate) fn push(&mut self, message: &Message<'_>) -> Result<()> {
        let value = message.value.as_deref();
        match self.framing {
            Framing::Messages => self.push_line(|line| append_message(line, message)),
            _ if message.headers.iter().any(is_value_id) && value.is_some() => {
                return Err(Error::config(
                    "the value's schema id is in a header, which this framing would drop",
                )
                .with_help("use --output-format messages"));
            }
            Framing::Lines => {
                let value = value.unwrap_or(NULL_LINE);
                if memchr::memchr(b'\n', value).is_some() || value.ends_with(b"\r") {
                    return Err(Error::data(
                        "the value holds a line end, so it cannot be one line",
                    )
                    .with_help("use --output-format messages or length-prefixed"));
                }
                self.push_line(|line| line.extend_from_slice(value));
            }
            Framing::AvroFile if value.is_none() => {}
            Framing::LengthPrefixed | Framing::AvroFile => {
                let length = value.map_or(Ok(NULL_LENGTH), |value| i32::try_from(value.len()));
                let length = length.map_err(|_| Error::data("the value is larger than 2 GiB"))?;
                self.bytes.extend_from_slice(&length.to_be_bytes());
                self.bytes.extend_from_slice(value.unwrap_or_default());
                self.count += 1;
            }
        }
        Ok(())
    }

    /// Appends what `write` appends, and a line end.
    pub(crate) fn push_line(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.bytes.push(b'\n');
        self.count += 1;
    }
}

fn is_value_id(header: &Header) -> bool {
    header.name == Confluent::header_name(Side::Value) && header.value.is_some()
}

fn append_message(line: &mut Vec<u8>, message: &Message<'_>) {
    // Room for base64 at once, or the last few bytes of a large message would double it.
    let size = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    line.reserve((size(message.key.as_deref()) + size(message.value.as_deref())) / 3 * 4 + 1024);
    line.extend_from_slice(br#"{"topic":"#);
    append_string(line, &message.topic, Astral::Plain);
    let partition = message.partition.map(i64::from);
    for (name, number) in [
        ("partition", partition),
        ("offset", message.offset),
        ("timestamp", message.timestamp),
    ] {
        if let Some(number) = number {
            text::append(line, format_args!(r#","{name}":{number}"#));
        }
    }
    line.extend_from_slice(br#","key":"#);
    append_bytes(line, message.key.as_deref());
    line.extend_from_slice(br#","value":"#);
    append_bytes(line, message.value.as_deref());
    for (index, header) in message.headers.iter().enumerate() {
        line.extend_from_slice(if index == 0 {
            br#","headers":[["#
        } else {
            b",["
        });
        append_string(line, &header.name, Astral::Plain);
        line.push(b',');
        append_bytes(line, header.value.as_deref());
        line.push(b']');
    }
    line.extend_from_slice(if message.headers.is_empty() {
        b"}"
    } else {
        b"]}"
    });
}

fn append_bytes(line: &mut Vec<u8>, bytes: Option<&[u8]>) {
    let Some(bytes) = bytes else {
        return line.extend_from_slice(b"null");
    };
    match as_plain_text(bytes) {
        Some(text) => append_string(line, text, Astral::Plain),
        None => {
            line.extend_from_slice(br#"{"base64":""#);
            base64::append(line, bytes);
            line.extend_from_slice(br#""}"#);
        }
    }
}

/// UTF-8 with no control characters but tabs and line ends.
fn as_plain_text(bytes: &[u8]) -> Option<&str> {
    let is_unwanted =
        |character: char| character.is_control() && !matches!(character, '\t' | '\n' | '\r');
    let text = str::from_utf8(bytes).ok()?;
    // Control characters start with these bytes, and this loop is vectorised.
    let may_have_control = bytes.iter().fold(false, |found, &byte| {
        found | (byte < 0x20) | (byte == 0x7f) | (byte == 0xc2)
    });
    (!may_have_control || !text.contains(is_unwanted)).then_some(text)
}

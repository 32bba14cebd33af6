//! Messages in an output's framing.

use super::{FRAMING_OPTION, Framing, NULL_LENGTH, NULL_LINE, Template};
use crate::json_text::{Escaping, append_string};
use crate::print::append_base64_object;
use crate::text;
use crate::{Error, Header, Message, MessageBuffer, Result};

/// Where Confluent's serializers may put a value's schema id.
const VALUE_ID_HEADER: &str = "__value_schema_id";
/// A buffer that has grown past this is not kept for the next message.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// Messages in a framing, held in memory until you write their [`bytes`](Self::bytes) somewhere.
///
/// A value that its framing cannot hold is an error. See the [module's example](super).
#[derive(Clone, Debug)]
pub struct FrameWriter {
    framing: Framing,
    layout: Layout,
    key_delimiter: Option<String>,
    option_name: &'static str,
    bytes: Vec<u8>,
    count: u64,
}

/// How a message is written.
#[derive(Clone, Debug)]
enum Layout {
    /// As the framing says, so that it can be read again.
    Framing,
    NestedJson,
    Template(Template),
}

impl FrameWriter {
    /// An empty writer. The bytes of [`Framing::AvroFile`] still have to pass an `AvroFileWriter`.
    pub fn new(framing: Framing) -> Self {
        Self {
            framing,
            layout: Layout::Framing,
            key_delimiter: None,
            option_name: FRAMING_OPTION,
            bytes: Vec::new(),
            count: 0,
        }
    }

    /// A writer of lines like those of [`Framing::Messages`], but with the key and the value as
    /// JSON, and not in strings. Each must be JSON on one line, as
    /// [`PrintConverter::json`](crate::internal::PrintConverter::json) writes it. No reader takes such lines.
    #[doc(hidden)]
    pub fn nested_json() -> Self {
        Self {
            layout: Layout::NestedJson,
            ..Self::new(Framing::Messages)
        }
    }

    /// A writer that fills in `template` for each message, and adds no line end of its own.
    pub fn from_template(template: Template) -> Self {
        Self {
            layout: Layout::Template(template),
            ..Self::new(Framing::Lines)
        }
    }

    /// Starts each line of [`Framing::Lines`] with the key and `delimiter`, as `kcat -K` does.
    #[must_use]
    pub fn with_key_delimiter(mut self, delimiter: impl Into<String>) -> Self {
        self.key_delimiter = Some(delimiter.into());
        self
    }

    /// Names your program's option for the framing, such as `--output-format`, for errors to offer.
    #[must_use]
    #[doc(hidden)]
    pub fn with_option_name(mut self, name: &'static str) -> Self {
        self.option_name = name;
        self
    }

    /// The framing that it writes.
    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// The messages since the last [`clear`](Self::clear).
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many messages those are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Empties the writer, which keeps its memory unless that is a lot.
    pub fn clear(&mut self) {
        self.bytes.clear();
        if self.bytes.capacity() > MOST_KEPT_BYTES {
            self.bytes = Vec::new();
        }
        self.count = 0;
    }

    /// Takes all the messages out of `messages`, and appends them.
    ///
    /// # Errors
    ///
    /// Those of [`push`](Self::push). None of the messages is then written.
    pub fn push_all(&mut self, messages: &mut MessageBuffer) -> Result<()> {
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

    /// Appends a message, or as much of it as the framing holds.
    ///
    /// # Errors
    ///
    /// A data error if a line would hold a line end, and a configuration error if the value's
    /// schema id is in a header that the framing drops, or under [`Framing::Parquet`].
    pub fn push(&mut self, message: &Message<'_>) -> Result<()> {
        let (value, option) = (message.value.as_deref(), self.option_name);
        match self.framing {
            _ if let Layout::Template(template) = &self.layout => {
                template.append(&mut self.bytes, message);
                self.count += 1;
            }
            _ if matches!(self.layout, Layout::NestedJson) => {
                self.push_line(|line| append_message_with(line, message, append_json));
            }
            Framing::Messages => self.push_line(|line| append_message(line, message)),
            Framing::Parquet => {
                return Err(
                    Error::config("a Parquet file is written from records, not messages")
                        .with_help("use `ParquetWriter`"),
                );
            }
            _ if message.headers.iter().any(is_value_id) && value.is_some() => {
                return Err(Error::config(
                    "the value's schema id is in a header, which this framing would drop",
                )
                .with_help(format!("use {option} messages")));
            }
            Framing::Lines => {
                let (start, value) = (self.bytes.len(), value.unwrap_or(NULL_LINE));
                if let Some(delimiter) = &self.key_delimiter {
                    self.bytes
                        .extend_from_slice(message.key.as_deref().unwrap_or_default());
                    self.bytes.extend_from_slice(delimiter.as_bytes());
                }
                self.bytes.extend_from_slice(value);
                // A reader takes a carriage return at the end for a part of the line end.
                let line = &self.bytes[start..];
                if memchr::memchr(b'\n', line).is_some() || line.ends_with(b"\r") {
                    self.bytes.truncate(start);
                    return Err(Error::data(
                        "the value holds a line end, so it cannot be one line",
                    )
                    .with_help(format!("use {option} messages or length-prefixed")));
                }
                self.push_line(|_| {});
            }
            // `AvroFileWriter`'s converter lets a tombstone pass only if it is to be dropped.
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
    fn push_line(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.bytes.push(b'\n');
        self.count += 1;
    }
}

fn is_value_id(header: &Header) -> bool {
    header.name == *VALUE_ID_HEADER && header.value.is_some()
}

pub(super) fn append_message(line: &mut Vec<u8>, message: &Message<'_>) {
    append_message_with(line, message, append_bytes);
}

/// `append_side` writes the key and the value.
fn append_message_with(
    line: &mut Vec<u8>,
    message: &Message<'_>,
    append_side: impl Fn(&mut Vec<u8>, Option<&[u8]>),
) {
    // Room for base64 at once, or the last few bytes of a large message would double it.
    let size = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    line.reserve((size(message.key.as_deref()) + size(message.value.as_deref())) / 3 * 4 + 1024);
    line.extend_from_slice(br#"{"topic":"#);
    append_string(line, &message.topic, Escaping::Minimal);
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
    append_side(line, message.key.as_deref());
    line.extend_from_slice(br#","value":"#);
    append_side(line, message.value.as_deref());
    for (index, header) in message.headers.iter().enumerate() {
        line.extend_from_slice(if index == 0 {
            br#","headers":[["#
        } else {
            b",["
        });
        append_string(line, &header.name, Escaping::Minimal);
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

fn append_json(line: &mut Vec<u8>, json: Option<&[u8]>) {
    line.extend_from_slice(json.unwrap_or(b"null"));
}

fn append_bytes(line: &mut Vec<u8>, bytes: Option<&[u8]>) {
    let Some(bytes) = bytes else {
        return line.extend_from_slice(b"null");
    };
    match as_plain_text(bytes) {
        Some(text) => append_string(line, text, Escaping::Minimal),
        None => append_base64_object(line, bytes),
    }
}

/// UTF-8 with no control characters but tabs and line ends.
fn as_plain_text(bytes: &[u8]) -> Option<&str> {
    let is_unwanted =
        |character: char| character.is_control() && !matches!(character, '\t' | '\n' | '\r');
    let text = str::from_utf8(bytes).ok()?;
    // Control characters start with these bytes, and this loop is vectorised.
    // U+0080 to U+009F start with 0xc2 in UTF-8. Unlike `any`, `fold` has no early exit.
    let may_have_control = bytes.iter().fold(false, |found, &byte| {
        found | (byte < 0x20) | (byte == 0x7f) | (byte == 0xc2)
    });
    (!may_have_control || !text.contains(is_unwanted)).then_some(text)
}

//! Telling a file's framing from its start.

use super::Framing;
use super::options::Values;
use super::scan::{Scanner, Unit};
use super::source::Source;
use super::{ReadOptions, message_line};
use crate::json_parts::visit_json_parts;
use crate::text::BYTE_ORDER_MARK;
use crate::{Error, Result};

const AVRO_FILE_MAGIC: &[u8] = b"Obj\x01";
/// The magic bytes, and the control character that a page's header and the footer start with.
const PARQUET_START: &[u8] = b"PAR1\x15";

pub(super) fn framing(source: &mut Source, options: &ReadOptions) -> Result<Framing> {
    // A short first line on a pipe must not wait for a second.
    source.fill_while(|start| start.len() < 4 && !start.contains(&b'\n'))?;
    source.fill_while(|start| start == &PARQUET_START[..4])?;
    match source.pending[..] {
        _ if source.pending.starts_with(PARQUET_START) => return Ok(Framing::Parquet),
        _ if source.pending.starts_with(AVRO_FILE_MAGIC) => return Ok(Framing::AvroFile),
        // No text starts as a length of under 128 MiB does, or as a tombstone's.
        [0..8, ..] | [0xff, 0xff, 0xff, 0xff, ..] => return Ok(Framing::LengthPrefixed),
        _ => {}
    }
    let Some(first) = first_object(source, options.frame_limit)? else {
        return Ok(Framing::Lines);
    };
    // A line of messages that is not all UTF-8 must be refused as that, and not pass for a value.
    let first = String::from_utf8_lossy(first);
    let framing = of_text(&first, options.values);
    if framing == Some(Framing::Lines)
        && let Some(fault) = fault_of_dump(&first)
    {
        let (name, option) = (source.name(), options.option_name);
        tracing::warn!(
            "{name} starts almost like a dump of messages ({fault}), so each whole line is read as \
             a value; give {option} lines if that is meant"
        );
    }
    framing.ok_or_else(|| {
        let (name, option) = (source.name(), options.option_name);
        Error::config(format!(
            "{name} starts with what may be a whole message or only a value"
        ))
        .with_help(format!(
            "give {option} messages if each line has a message's topic, key and value, \
             or {option} lines if each line is a value"
        ))
    })
}

/// The JSON object that the text starts with.
fn first_object(source: &mut Source, limit: usize) -> Result<Option<&[u8]>> {
    let mut start = if source.pending.starts_with(BYTE_ORDER_MARK) {
        3
    } else {
        0
    };
    let mut scanner = Scanner::new(Unit::Document);
    loop {
        start = source.pending.len() - source.pending[start..].trim_ascii_start().len();
        let text = &source.pending[start..];
        if text.first().is_some_and(|&first| first != b'{') {
            return Ok(None);
        }
        match scanner.next(text, source.has_ended) {
            Some(piece) => return Ok(Some(&source.pending[start..start + piece.length])),
            None if source.has_ended || source.pending.len() > limit => return Ok(None),
            None => source.fill()?,
        }
    }
}

/// The framing of a text that starts with this object, or `None` if it could be either lines of
/// values or a dump of messages.
fn of_text(first: &str, values: Values) -> Option<Framing> {
    if !message_line::resembles(first) {
        return Some(Framing::Lines);
    }
    let signs = Signs::of(first);
    let is_sure = match values {
        // This converter could not read such a line as a value, so it can only be a message.
        Values::Other => return Some(Framing::Messages),
        // Anything is text, a dump's lines too.
        Values::Text => false,
        Values::Bytes => signs.are_of_dump() || signs.has_key,
        Values::PlainJson | Values::Unknown => signs.are_of_dump(),
    };
    match message_line::parse_members(first) {
        // A line with `base64` is a damaged message, and must be refused as one.
        Err(_) if signs.has_base64 => (values != Values::Text).then_some(Framing::Messages),
        Err(_) => Some(Framing::Lines),
        Ok(message) if is_kafka_topic(&message.topic) => {
            (is_sure || values == Values::Unknown).then_some(Framing::Messages)
        }
        // Kafka allows no such topic, so this is a value, unless the rest looks like a dump.
        Ok(_) => (!signs.are_of_dump() || values == Values::Unknown).then_some(Framing::Lines),
    }
}

/// Why a line that has a topic, a partition, an offset and a value is no message.
fn fault_of_dump(line: &str) -> Option<String> {
    let signs = Signs::of(line);
    let is_like_dump =
        signs.has_topic && signs.has_partition && signs.has_offset && signs.has_value;
    let error = is_like_dump.then(|| message_line::parse_members(line).err())??;
    error.to_string().lines().next().map(str::to_owned)
}

/// What a message's line has, beyond the names of its members.
#[derive(Default)]
struct Signs {
    has_topic: bool,
    has_value: bool,
    has_key: bool,
    has_partition: bool,
    has_offset: bool,
    has_headers: bool,
    has_base64: bool,
    /// The key or the value is null, or is JSON in a string.
    has_null_or_json: bool,
}

impl Signs {
    fn of(line: &str) -> Self {
        let mut signs = Self::default();
        // The line is known to be JSON.
        let _ = visit_json_parts(line, |name, raw| match name.as_deref() {
            Some("topic") => signs.has_topic = true,
            Some("partition") => signs.has_partition = true,
            Some("offset") => signs.has_offset = true,
            Some("headers") => signs.has_headers = true,
            Some(name @ ("key" | "value" | "payload")) => {
                let raw = raw.get();
                signs.has_key |= name == "key";
                signs.has_value |= name != "key";
                signs.has_null_or_json |=
                    ["null", "\"{", "\"["].iter().any(|it| raw.starts_with(it));
                signs.has_base64 |= raw
                    .strip_prefix('{')
                    .is_some_and(|it| it.trim_start().starts_with("\"base64\""));
            }
            _ => {}
        });
        signs
    }

    /// Whether the line has what tools write for messages, and ordinary data hardly has by chance.
    fn are_of_dump(&self) -> bool {
        self.has_base64
            || self.has_partition && self.has_offset
            || self.has_key && (self.has_headers || self.has_null_or_json)
    }
}

fn is_kafka_topic(name: &str) -> bool {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    (1..=249).contains(&name.len()) && name.bytes().all(is_legal)
}

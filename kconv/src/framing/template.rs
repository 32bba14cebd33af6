//! The format strings of `kcat -f`.

use std::str::{Chars, FromStr};

use crate::text::{self, Quoted};
use crate::{Error, Message, Result};

/// Text with places for the parts of a message, as `kcat -f` takes it.
///
/// | Token | Stands for |
/// | --- | --- |
/// | `%t`, `%p`, `%o`, `%T` | the topic, the partition, the offset, and the timestamp in milliseconds |
/// | `%k`, `%s` | the key and the value; nothing for a null |
/// | `%K`, `%S` | their lengths; -1 for a null |
/// | `%R` | the value's length in 4 bytes |
/// | `%h` | the headers, as `a=1,b=NULL` |
/// | `%%`, `\\`, `\n`, `\r`, `\t`, `\xXX` | one character |
///
/// ```
/// use kconv::Message;
/// use kconv::framing::FrameWriter;
///
/// let mut writer = FrameWriter::from_template(r"%t: %k=%s\n".parse()?);
/// writer.push(&Message::new("counts").with_key(b"a").with_value(b"7"))?;
/// assert_eq!(writer.bytes(), b"counts: a=7\n");
/// # Ok::<(), kconv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Literal(Vec<u8>),
    Topic,
    Partition,
    Offset,
    Timestamp,
    Key,
    KeyLength,
    Value,
    ValueLength,
    BinaryValueLength,
    Headers,
}

impl Template {
    /// Whether it prints the key or the key's length.
    pub fn has_key(&self) -> bool {
        (self.0.iter()).any(|part| matches!(part, Part::Key | Part::KeyLength))
    }

    pub(super) fn append(&self, out: &mut Vec<u8>, message: &Message<'_>) {
        let (key, value) = (message.key.as_deref(), message.value.as_deref());
        // Kafka's lengths are int32s, and the limit on a message's size is too.
        let length = |bytes: Option<&[u8]>| bytes.map_or(-1, |it| it.len() as i32);
        for part in &self.0 {
            match part {
                Part::Literal(bytes) => out.extend_from_slice(bytes),
                Part::Topic => out.extend_from_slice(message.topic.as_bytes()),
                Part::Partition => text::append(out, message.partition.unwrap_or(-1)),
                Part::Offset => text::append(out, message.offset.unwrap_or(-1)),
                Part::Timestamp => text::append(out, message.timestamp.unwrap_or(-1)),
                Part::Key => out.extend_from_slice(key.unwrap_or_default()),
                Part::KeyLength => text::append(out, length(key)),
                Part::Value => out.extend_from_slice(value.unwrap_or_default()),
                Part::ValueLength => text::append(out, length(value)),
                Part::BinaryValueLength => out.extend(length(value).to_be_bytes()),
                Part::Headers => append_headers(out, message),
            }
        }
    }

    fn push_literal(&mut self, bytes: &[u8]) {
        match self.0.last_mut() {
            Some(Part::Literal(earlier)) => earlier.extend_from_slice(bytes),
            _ => self.0.push(Part::Literal(bytes.to_vec())),
        }
    }
}

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut template, mut rest) = (Self(Vec::new()), text.chars());
        while let Some(character) = rest.next() {
            match character {
                '%' => match rest.next() {
                    Some('%') => template.push_literal(b"%"),
                    letter => template.0.push(token(letter)?),
                },
                '\\' => template.push_literal(&[escape(&mut rest)?]),
                _ => template.push_literal(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        Ok(template)
    }
}

fn token(letter: Option<char>) -> Result<Part> {
    Ok(match letter {
        Some('t') => Part::Topic,
        Some('p') => Part::Partition,
        Some('o') => Part::Offset,
        Some('T') => Part::Timestamp,
        Some('k') => Part::Key,
        Some('K') => Part::KeyLength,
        Some('s') => Part::Value,
        Some('S') => Part::ValueLength,
        Some('R') => Part::BinaryValueLength,
        Some('h') => Part::Headers,
        _ => return Err(unknown('%', letter)),
    })
}

/// The byte for what follows a backslash.
fn escape(rest: &mut Chars<'_>) -> Result<u8> {
    match rest.next() {
        Some('n') => Ok(b'\n'),
        Some('r') => Ok(b'\r'),
        Some('t') => Ok(b'\t'),
        Some('x') => {
            let text = rest.as_str();
            // kcat also takes three digits, which fit a byte only if the first is 0.
            let most = if text.starts_with('0') { 3 } else { 2 };
            let digits = text.bytes().take(most).take_while(u8::is_ascii_hexdigit);
            let (digits, after) = text.split_at(digits.count());
            *rest = after.chars();
            u8::from_str_radix(digits, 16).map_err(|_| unknown('\\', Some('x')))
        }
        Some(other) if other.is_ascii_punctuation() || other == ' ' => Ok(other as u8),
        other => Err(unknown('\\', other)),
    }
}

fn unknown(mark: char, letter: Option<char>) -> Error {
    let token = String::from_iter([mark].into_iter().chain(letter));
    Error::config(format!(
        "{} has no meaning in a format string",
        Quoted(&token)
    ))
    .with_help(r"there are %t, %p, %o, %T, %k, %K, %s, %S, %R, %h, %%, \n, \r, \t, \xXX and \\")
}

fn append_headers(out: &mut Vec<u8>, message: &Message<'_>) {
    for (index, header) in message.headers.iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        out.extend_from_slice(header.name.as_bytes());
        out.push(b'=');
        out.extend_from_slice(header.value.as_deref().unwrap_or(b"NULL"));
    }
}

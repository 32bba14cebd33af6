//! JSON's syntax: a reader that is asked for one token at a time.

mod number;
mod string;

use std::borrow::Cow;
use std::fmt;

use converter_core::borrowed::Tree;
use converter_core::text::{utf8, without_byte_order_mark};
use converter_core::{Error, Limits, Result, Value};
pub use number::Number;
pub(crate) use number::out_of_range;

use crate::rules::Dialect;

/// One level of a schema takes up to this many levels of JSON.
const JSON_LEVELS_PER_LEVEL: usize = 4;

/// Reads JSON text in place.
///
/// An object is read as `let mut more = reader.open_object()?; while more { reader.name()?; …;
/// more = reader.next_member()?; }`, and an array likewise.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    text: &'a str,
    position: usize,
    dialect: Dialect,
}

/// What the next value is, going by its first character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "these are JSON's types")]
pub enum Token {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`, or after their byte order mark. They must be UTF-8.
    #[inline]
    pub fn new(bytes: &'a [u8], dialect: Dialect) -> Result<Self> {
        let text = utf8(bytes)?;
        let position = text.len() - without_byte_order_mark(text).len();
        Ok(Self {
            text,
            position,
            dialect,
        })
    }

    /// What comes next. Only whitespace is consumed.
    #[inline(always)]
    pub fn token(&mut self) -> Result<Token> {
        Ok(match self.peek() {
            b'n' => Token::Null,
            b't' | b'f' => Token::Boolean,
            b'-' | b'0'..=b'9' => Token::Number,
            b'N' | b'I' if self.dialect == Dialect::Confluent => Token::Number,
            b'"' => Token::String,
            b'[' => Token::Array,
            b'{' => Token::Object,
            _ => return Err(self.malformed("a value")),
        })
    }

    /// Reads `null`, if that comes next.
    #[inline]
    pub fn null(&mut self) -> bool {
        self.peek() == b'n' && self.word(b"null")
    }

    /// Reads `true` or `false`.
    #[inline]
    pub fn boolean(&mut self) -> Result<bool> {
        match self.peek() {
            b't' if self.word(b"true") => Ok(true),
            b'f' if self.word(b"false") => Ok(false),
            _ => Err(self.unexpected("a boolean")),
        }
    }

    /// Reads `[`, and says whether an item follows.
    #[inline]
    pub fn open_array(&mut self) -> Result<bool> {
        if self.eat(b'[') {
            Ok(!self.eat(b']'))
        } else {
            Err(self.unexpected("an array"))
        }
    }

    /// Reads what follows an item, and says whether another does.
    #[inline]
    pub fn next_item(&mut self) -> Result<bool> {
        self.next_part(b']', "`,` or `]`")
    }

    /// Reads `{`, and says whether a member follows.
    #[inline]
    pub fn open_object(&mut self) -> Result<bool> {
        if self.eat(b'{') {
            Ok(!self.eat(b'}'))
        } else {
            Err(self.unexpected("an object"))
        }
    }

    /// Reads a member's name and its colon.
    #[inline]
    pub fn name(&mut self) -> Result<Cow<'a, str>> {
        if self.peek() != b'"' {
            return Err(self.malformed("a name in double quotes"));
        }
        let name = self.string()?;
        if self.eat(b':') {
            Ok(name)
        } else {
            Err(self.malformed("`:`"))
        }
    }

    /// [`name`](Self::name) into `place`, which holds a null.
    #[inline(always)]
    pub(crate) fn name_into(&mut self, place: &mut Value) -> Result<()> {
        if self.peek() != b'"' {
            return Err(self.malformed("a name in double quotes"));
        }
        self.string_into(Tree, place)?;
        if self.eat(b':') {
            Ok(())
        } else {
            Err(self.malformed("`:`"))
        }
    }

    /// Reads what follows a member, and says whether another does.
    #[inline]
    pub fn next_member(&mut self) -> Result<bool> {
        self.next_part(b'}', "`,` or `}`")
    }

    /// Checks the next value's syntax, and gives its text.
    pub fn skip(&mut self, limits: &Limits) -> Result<&'a str> {
        self.peek();
        let start = self.position;
        self.skip_at(1, limits)?;
        Ok(&self.text[start..self.position])
    }

    /// Checks that only whitespace is left.
    #[inline]
    pub fn finish(&mut self) -> Result<()> {
        if self.is_at_end() {
            Ok(())
        } else {
            Err(self.malformed("nothing after the value"))
        }
    }

    /// The error for a value that is not what the caller expects, or no value at all.
    #[cold]
    pub fn unexpected(&self, expected: impl fmt::Display) -> Error {
        let mut ahead = self.clone();
        let found = ahead.token().and_then(|token| match token {
            Token::Array | Token::Object => Ok((token, None)),
            _ if token == Token::Boolean && !(ahead.comes(b"true") || ahead.comes(b"false")) => {
                Err(ahead.malformed("a value"))
            }
            _ => Ok((token, Some(ahead.skip(&Limits::default())?))),
        });
        match found {
            Ok((token, text)) => {
                let error = Error::data(format!("expected {expected}, found {token}"));
                text.into_iter().fold(error, Error::with_content)
            }
            Err(malformed) => malformed,
        }
    }

    #[inline]
    pub(crate) fn is_at_end(&mut self) -> bool {
        self.peek();
        self.position == self.text.len()
    }

    /// Skips whitespace and returns the next byte, or 0 at the end.
    #[inline]
    pub(crate) fn peek(&mut self) -> u8 {
        loop {
            let byte = self.byte_at(self.position);
            // The first comparison settles nearly every byte.
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return byte;
            }
            self.position += 1;
        }
    }

    #[inline]
    pub(crate) fn eat(&mut self, byte: u8) -> bool {
        let comes = self.peek() == byte;
        if comes {
            self.position += 1;
        }
        comes
    }

    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    /// A reader of the same text at an earlier position.
    pub(crate) fn at(&self, position: usize) -> Self {
        Self {
            position,
            ..self.clone()
        }
    }

    /// Passes bytes that the caller has recognised.
    #[inline]
    pub(crate) fn advance(&mut self, length: usize) {
        self.position += length;
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes_at(self.position)
    }

    #[inline]
    fn bytes_at(&self, position: usize) -> &'a [u8] {
        self.text.as_bytes().get(position..).unwrap_or_default()
    }

    #[inline]
    fn byte_at(&self, position: usize) -> u8 {
        self.text.as_bytes().get(position).copied().unwrap_or(0)
    }

    #[inline]
    fn comes(&self, word: &[u8]) -> bool {
        self.rest().starts_with(word)
    }

    #[inline]
    fn word(&mut self, word: &[u8]) -> bool {
        let comes = self.comes(word);
        self.position += if comes { word.len() } else { 0 };
        comes
    }

    #[inline]
    fn next_part(&mut self, close: u8, expected: &str) -> Result<bool> {
        let byte = self.peek();
        if byte != b',' && byte != close {
            return Err(self.malformed(expected));
        }
        self.position += 1;
        Ok(byte == b',')
    }

    fn skip_at(&mut self, level: usize, limits: &Limits) -> Result<()> {
        limits.check_nesting(level.saturating_sub(1) / JSON_LEVELS_PER_LEVEL)?;
        match self.token()? {
            Token::Null if self.null() => {}
            Token::Null => return Err(self.malformed("a value")),
            Token::Boolean => drop(self.boolean()?),
            Token::Number => drop(self.number()?),
            Token::String => drop(self.string()?),
            Token::Array => {
                let mut more = self.open_array()?;
                while more {
                    self.skip_at(level + 1, limits)?;
                    more = self.next_item()?;
                }
            }
            Token::Object => {
                let mut more = self.open_object()?;
                while more {
                    self.name()?;
                    self.skip_at(level + 1, limits)?;
                    more = self.next_member()?;
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn malformed(&self, expected: &str) -> Error {
        const SHOWN: usize = 40;
        let (position, rest) = (self.position, self.rest());
        if rest.is_empty() {
            return Error::data(format!(
                "the JSON ends after {position} bytes: expected {expected}"
            ));
        }
        Error::data(format!(
            "the text is not JSON at its byte {position}: expected {expected}"
        ))
        .with_content(String::from_utf8_lossy(&rest[..rest.len().min(SHOWN)]))
    }
}

/// With its article, for messages.
impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        })
    }
}

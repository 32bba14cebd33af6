//! An ordered JSON tree for the text of schemas, and the spelling of JSON strings.
//!
//! A registry tells schemas apart by the order of members and the spelling of numbers, and
//! `serde_json::Value` keeps neither.

mod escape;
mod scan;
mod tree;

use std::fmt;

pub use escape::{Escaping, append_string, put_plain_string};
pub use scan::{plain_chunks, plain_in_block};
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::{Limits, Result};

/// A JSON value that keeps the order of members and the text of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Json {
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// A number, as it is spelled.
    Number(String),
    /// A string.
    String(String),
    /// An array.
    Array(Vec<Json>),
    /// An object. Parsing leaves each name once, in its first place with its last value.
    Object(Vec<(String, Json)>),
}

impl Json {
    /// Parses a schema's text, within the limits on its size and nesting.
    ///
    /// One level of a schema takes up to four of JSON, as in an optional field of an Avro record.
    pub fn parse(text: &str, limits: &Limits) -> Result<Self> {
        Self::parse_with_span(text, limits, 4)
    }

    /// [`parse`](Self::parse), where one level of a schema takes up to `span` of JSON.
    pub fn parse_with_span(text: &str, limits: &Limits, span: usize) -> Result<Self> {
        limits.check_schema_bytes(text.len())?;
        tree::parse(text, limits, span)
    }

    /// An object of these members.
    pub fn object<N: Into<String>>(members: impl IntoIterator<Item = (N, Json)>) -> Self {
        Self::Object(
            members
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
        )
    }

    /// A number that is spelled as `number` prints.
    pub fn number(number: impl fmt::Display) -> Self {
        Self::Number(number.to_string())
    }

    /// An object's member.
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.as_object()?
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value)
    }

    /// A boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(value) = self {
            Some(*value)
        } else {
            None
        }
    }

    /// A number that parses as a `T`.
    pub fn as_number<T: std::str::FromStr>(&self) -> Option<T> {
        if let Self::Number(text) = self {
            text.parse().ok()
        } else {
            None
        }
    }

    /// A string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// An array's items.
    pub fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self {
            Some(items)
        } else {
            None
        }
    }

    /// An object's members.
    pub fn as_object(&self) -> Option<&[(String, Self)]> {
        if let Self::Object(members) = self {
            Some(members)
        } else {
            None
        }
    }

    /// What it is, for messages: `an object`.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(_) => "an object",
        }
    }

    /// Appends the text, without whitespace.
    pub fn append(&self, out: &mut Vec<u8>, escaping: Escaping) {
        match self {
            Self::Null => out.extend_from_slice(b"null"),
            Self::Boolean(value) => crate::text::append(out, value),
            Self::Number(text) => out.extend_from_slice(text.as_bytes()),
            Self::String(text) => append_string(out, text, escaping),
            Self::Array(items) => {
                append_each(out, *b"[]", items, |out, item| item.append(out, escaping))
            }
            Self::Object(members) => append_each(out, *b"{}", members, |out, (name, value)| {
                append_string(out, name, escaping);
                out.push(b':');
                value.append(out, escaping);
            }),
        }
    }
}

fn append_each<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    parts: &[T],
    append: impl Fn(&mut Vec<u8>, &T),
) {
    out.push(open);
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        append(out, part);
    }
    out.push(close);
}

/// An object's members in order, unparsed. A repeated name has its first place and its last value.
#[doc(hidden)]
pub fn raw_members(object: &str) -> serde_json::Result<Vec<(String, &RawValue)>> {
    struct Members;

    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(String, &'de RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = indexmap::IndexMap::new();
            while let Some((name, value)) = map.next_entry()? {
                members.insert(name, value);
            }
            Ok(members.into_iter().collect())
        }
    }

    let mut deserializer = serde_json::Deserializer::from_str(object);
    let members = deserializer.deserialize_map(Members)?;
    // `end` refuses any text after the object.
    deserializer.end().map(|()| members)
}

/// The text without whitespace, and with characters beyond U+FFFF as they are.
impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.append(&mut text, Escaping::Minimal);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Json {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

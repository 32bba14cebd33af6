//! What travels on a topic: as bytes, and as Connect data.

use std::borrow::Cow;
use std::fmt;

use crate::text::Quoted;
use crate::{Data, Error, Result, Text};

/// A Kafka message as bytes. It can borrow them from a client's buffers.
///
/// ```
/// use converter_core::Message;
///
/// let message = Message::new("orders").with_key(b"42").with_value(br#"{"id":42}"#);
/// assert_eq!(message.key.as_deref(), Some(&b"42"[..]));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message<'a> {
    /// The topic.
    pub topic: Cow<'a, str>,
    /// The partition, if one is known or chosen.
    pub partition: Option<i32>,
    /// The offset, if the message was read from a partition.
    pub offset: Option<i64>,
    /// Milliseconds since 1970.
    pub timestamp: Option<i64>,
    /// The key. No key differs from an empty one.
    pub key: Option<Cow<'a, [u8]>>,
    /// The value. A message without one is a tombstone.
    pub value: Option<Cow<'a, [u8]>>,
    /// The headers, in order. Names may repeat.
    pub headers: Vec<Header>,
}

/// A Kafka message as Connect data.
///
/// ```
/// use converter_core::{Data, Record};
///
/// let record = Record::new("greetings").with_value(Data::schemaless("hello"));
/// assert!(record.key.is_null());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// The topic.
    pub topic: Text,
    /// The partition, if one is known or chosen.
    pub partition: Option<i32>,
    /// The offset, if the record was read from a partition.
    pub offset: Option<i64>,
    /// Milliseconds since 1970.
    pub timestamp: Option<i64>,
    /// The key.
    pub key: Data,
    /// The value.
    pub value: Data,
    /// The headers, in order. Names may repeat.
    pub headers: Vec<Header<Data>>,
}

/// A header: bytes in a [`Message`], and [`Data`] in a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header<V = Option<Vec<u8>>> {
    /// The name.
    pub name: Text,
    /// The value.
    pub value: V,
}

/// The key or the value of a record. Each has a converter of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The key.
    Key,
    /// The value.
    Value,
}

impl<'a> Message<'a> {
    /// A message with nothing but a topic.
    pub fn new(topic: impl Into<Cow<'a, str>>) -> Self {
        Self {
            topic: topic.into(),
            ..Self::default()
        }
    }

    /// Sets the key.
    #[must_use]
    pub fn with_key(self, key: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            key: Some(key.into()),
            ..self
        }
    }

    /// Sets the value.
    #[must_use]
    pub fn with_value(self, value: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            value: Some(value.into()),
            ..self
        }
    }

    /// Copies whatever is borrowed.
    pub fn into_owned(self) -> Message<'static> {
        let own = |bytes: Cow<'_, [u8]>| Cow::Owned(bytes.into_owned());
        Message {
            topic: Cow::Owned(self.topic.into_owned()),
            key: self.key.map(own),
            value: self.value.map(own),
            partition: self.partition,
            offset: self.offset,
            timestamp: self.timestamp,
            headers: self.headers,
        }
    }
}

impl Record {
    /// A record with nothing but a topic.
    pub fn new(topic: impl Into<Text>) -> Self {
        Self {
            topic: topic.into(),
            ..Self::default()
        }
    }

    /// Sets the key.
    #[must_use]
    pub fn with_key(self, key: Data) -> Self {
        Self { key, ..self }
    }

    /// Sets the value.
    #[must_use]
    pub fn with_value(self, value: Data) -> Self {
        Self { value, ..self }
    }
}

impl<V> Header<V> {
    /// A header of this name and value.
    pub fn new(name: impl Into<Text>, value: V) -> Self {
        Self {
            name: name.into(),
            value,
        }
    }
}

impl Side {
    /// `key` or `value`, as in the names of settings and subjects.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Value => "value",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Checks that Kafka allows a topic's name.
///
/// ```
/// assert!(converter_core::check_topic_name("shop.orders").is_ok());
/// assert!(converter_core::check_topic_name("shop/orders").is_err());
/// ```
///
/// # Errors
///
/// A data error that says what a name may hold.
pub fn check_topic_name(topic: &str) -> Result<()> {
    const LONGEST: usize = 249;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-');
    if topic.len() <= LONGEST && topic.bytes().all(is_allowed) && !matches!(topic, "" | "." | "..")
    {
        return Ok(());
    }
    Err(Error::data(format!(
        "{} is no topic's name, which is 1 to {LONGEST} of `a-z`, `A-Z`, `0-9`, `.`, `_` and `-`",
        Quoted(topic)
    )))
}

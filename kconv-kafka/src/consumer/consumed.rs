//! Reading a consumed message, whatever its headers hold.

use std::fmt;

use kconv::{Error, Header, Message, Result};
use rdkafka::Message as _;
use rdkafka::message::BorrowedMessage;

use crate::conversions::{unreadable, without_headers};
use crate::native::{self, RawHeader};

/// A message that was read. Its bytes lie in the consumer's memory until it is dropped.
pub struct Consumed<'a>(pub(super) BorrowedMessage<'a>);

impl Consumed<'_> {
    /// The name of its topic.
    #[inline]
    pub fn topic(&self) -> &str {
        self.0.topic()
    }

    /// Whether another message of the same consumer is from the same topic. No names are compared.
    #[inline]
    pub fn has_topic_of(&self, other: &Self) -> bool {
        self.0.topic_ptr() == other.0.topic_ptr()
    }

    /// Splits messages where the partition changes.
    pub(super) fn runs(messages: &[Self]) -> impl Iterator<Item = &[Self]> {
        messages.chunk_by(|one, next| one.partition() == next.partition() && one.has_topic_of(next))
    }

    /// The number of its partition.
    #[inline]
    pub fn partition(&self) -> i32 {
        self.0.partition()
    }

    /// Its offset in that partition.
    #[inline]
    pub fn offset(&self) -> i64 {
        self.0.offset()
    }

    /// Its timestamp in milliseconds since 1970, if it has one.
    pub(crate) fn timestamp(&self) -> Option<i64> {
        self.0.timestamp().to_millis()
    }

    /// The bytes of its key and its value together.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.key_len() + self.0.payload_len()
    }

    /// All of it that can be read, with the key and the value borrowed; and a data error unless
    /// that is the whole. As in Java, a header's name gets U+FFFD for what is not UTF-8.
    pub fn read(&self) -> (Message<'_>, Result<()>) {
        let (mut message, mut problem) = (without_headers(&self.0), None);
        let listed = native::headers(
            &self.0,
            |RawHeader {
                 name,
                 name_has_nul,
                 value,
             }| {
                let text = String::from_utf8_lossy(name);
                let header = Header::new(&*text, value.map(<[u8]>::to_vec));
                message.headers.push(header);
                let fault = match name_has_nul {
                    true => "holds a NUL",
                    false if text.as_bytes() != name => "is not UTF-8",
                    false => return,
                };
                let number = message.headers.len();
                problem.get_or_insert(format!("the name of header {number} {fault}"));
            },
        );
        if listed.is_err() {
            problem = Some("its headers are damaged, or more than 100,000".to_owned());
        }
        let readable = problem.map_or(Ok(()), |it| Err(unreadable(Error::data(it), &message)));
        (message, readable)
    }
}

impl fmt::Debug for Consumed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Its place, such as `orders/0@17`.
impl fmt::Display for Consumed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}@{}", self.topic(), self.partition(), self.offset())
    }
}

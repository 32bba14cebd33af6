//! Encoded messages that share one allocation.

use std::borrow::Cow;
use std::ops::Range;

use converter_core::{Header, Message, Text};

/// The messages that an [`Encoder`](crate::Encoder) wrote. Reuse it, so that encoding need not
/// allocate memory for keys and values.
///
/// ```
/// let mut messages = kconv::MessageBuffer::new();
/// messages.push(&kconv::Message::new("orders").with_value(b"42"));
///
/// for message in messages.drain() {
///     assert_eq!(message.topic, "orders");
/// }
/// assert!(messages.is_empty());
/// ```
#[derive(Clone, Debug, Default)]
pub struct MessageBuffer {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    /// The entries before this one were handed out by `drain`, whose messages borrow from them.
    first: usize,
}

/// A message whose key and value lie in the buffer's bytes.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) topic: Text,
    pub(super) partition: Option<i32>,
    pub(super) offset: Option<i64>,
    pub(super) timestamp: Option<i64>,
    pub(super) key: Option<Range<usize>>,
    pub(super) value: Option<Range<usize>>,
    pub(super) headers: Vec<Header>,
}

/// Appends to a buffer, and takes it all back unless it is [kept](PendingMessages::keep).
pub(super) struct PendingMessages<'a> {
    buffer: &'a mut MessageBuffer,
    kept_bytes: usize,
    kept_entries: usize,
}

impl MessageBuffer {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of messages.
    pub fn len(&self) -> usize {
        self.entries.len() - self.first
    }

    /// Whether there are no messages.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Appends a copy of `message`.
    pub fn push(&mut self, message: &Message<'_>) {
        let mut draft = self.draft();
        let mut append = |part: &[u8]| {
            let start = draft.bytes().len();
            draft.bytes().extend_from_slice(part);
            start..start + part.len()
        };
        let entry = Entry {
            topic: Text::from(&*message.topic),
            partition: message.partition,
            offset: message.offset,
            timestamp: message.timestamp,
            key: message.key.as_deref().map(&mut append),
            value: message.value.as_deref().map(&mut append),
            headers: message.headers.clone(),
        };
        draft.push(entry);
        draft.keep();
    }

    /// Takes all the messages out, in order. They borrow from the buffer until it is used again;
    /// [`Message::into_owned`] keeps one for longer.
    pub fn drain(&mut self) -> impl ExactSizeIterator<Item = Message<'_>> {
        let first = std::mem::replace(&mut self.first, self.entries.len());
        let bytes = &self.bytes;
        self.entries[first..].iter_mut().map(move |entry| {
            let part = |range: &Range<usize>| Cow::Borrowed(&bytes[range.clone()]);
            let mut message = Message::new(entry.topic.as_str());
            (message.partition, message.offset) = (entry.partition, entry.offset);
            message.timestamp = entry.timestamp;
            message.key = entry.key.as_ref().map(part);
            message.value = entry.value.as_ref().map(part);
            message.headers = std::mem::take(&mut entry.headers);
            message
        })
    }

    pub(super) fn draft(&mut self) -> PendingMessages<'_> {
        // `drain` cannot clear the buffer, since its messages borrow from it. The next write does.
        if self.is_empty() {
            self.bytes.clear();
            self.entries.clear();
            self.first = 0;
        }
        PendingMessages {
            kept_bytes: self.bytes.len(),
            kept_entries: self.entries.len(),
            buffer: self,
        }
    }
}

impl PendingMessages<'_> {
    pub(super) fn bytes(&mut self) -> &mut Vec<u8> {
        &mut self.buffer.bytes
    }

    /// The bytes that were appended.
    pub(super) fn size(&self) -> usize {
        self.buffer.bytes.len() - self.kept_bytes
    }

    pub(super) fn push(&mut self, entry: Entry) {
        self.buffer.entries.push(entry);
    }

    pub(super) fn keep(mut self) {
        // `drop` then cuts the buffer back to its present size, which changes nothing.
        (self.kept_bytes, self.kept_entries) = (self.buffer.bytes.len(), self.buffer.entries.len());
    }
}

impl Drop for PendingMessages<'_> {
    fn drop(&mut self) {
        self.buffer.bytes.truncate(self.kept_bytes);
        self.buffer.entries.truncate(self.kept_entries);
    }
}

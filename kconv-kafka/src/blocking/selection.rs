//! Which messages a reader gives.

/// Where reading starts, in each partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// At the first message.
    Beginning,
    /// After the last.
    End,
    /// At this offset, which must exist.
    Offset(i64),
    /// This many before the end.
    Tail(i64),
    /// At the first message of this time or later, in milliseconds since 1970.
    Time(i64),
    /// Where this group stands, without joining it.
    OffsetsOf(String),
    /// As a member of this group.
    Join(String),
}

/// Where reading ends, in each partition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum End {
    /// Nowhere, or at the [end time](Selection::with_end_time) if there is one.
    Never,
    /// Once the reader has caught up with the writers. Several topics are then read in turn.
    CaughtUp,
    /// As `CaughtUp`, but with no message that was written after the reader was opened.
    Initial,
}

/// Some topics, and where a [`TopicReader`](crate::TopicReader) starts and ends in them. By default
/// it reads every partition from its beginning until it has caught up.
///
/// ```
/// use kconv_kafka::{End, Selection, Start};
///
/// let following = Selection::new(["orders", "refunds"]).with_start(Start::Tail(10)).with_end(End::Never);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Selection {
    pub(crate) topics: Vec<String>,
    pub(crate) partition: Option<i32>,
    pub(crate) start: Start,
    pub(crate) end: End,
    pub(crate) end_time: Option<i64>,
}

impl Selection {
    /// All of these topics. One that is named twice is read once.
    pub fn new(topics: impl IntoIterator<Item: Into<String>>) -> Self {
        let mut distinct = Vec::new();
        for topic in topics.into_iter().map(Into::into) {
            if !distinct.contains(&topic) {
                distinct.push(topic);
            }
        }
        Self {
            topics: distinct,
            partition: None,
            start: Start::Beginning,
            end: End::CaughtUp,
            end_time: None,
        }
    }

    /// Chooses one partition, which each of the topics must have, or with `None` all.
    pub fn with_partition(self, partition: Option<i32>) -> Self {
        Self { partition, ..self }
    }

    /// Sets the start.
    pub fn with_start(self, start: Start) -> Self {
        Self { start, ..self }
    }

    /// Sets the end.
    pub fn with_end(self, end: End) -> Self {
        Self { end, ..self }
    }

    /// Also ends each partition before its first message of this time or later, in milliseconds
    /// since 1970. One that has no such message ends once the time has come and the reader has
    /// caught up.
    pub fn with_end_time(self, end_time: Option<i64>) -> Self {
        Self { end_time, ..self }
    }

    /// Whether some messages may lie past its end.
    pub(crate) fn has_limit(&self) -> bool {
        self.end == End::Initial || self.end_time.is_some()
    }
}

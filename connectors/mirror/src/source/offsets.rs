//! The stored offsets, and telling whether a partition still has the records behind one.

use std::fmt;
use std::ops::Range;

use kconv::text::{Quoted, base64};
use kconv::{Error, Result};
use kconv_connector::Position;
use kconv_kafka::TopicPartition;

use crate::config::Policy;

/// As in Java, this is the offset of the last record that was copied.
const OFFSET: &str = "offset";
/// Java ignores it.
const TOPIC_ID: &str = "topic_id";

/// Where a task goes on in a partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) next: i64,
    /// Of the topic that `next` is an offset in. There is none in Java's offsets, or before Kafka 2.8.
    pub(super) topic_id: Option<String>,
}

/// Why a task cannot go on at its place.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Loss {
    cause: Cause,
    wanted: i64,
    held: Range<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Deleted,
    PastEnd,
    NewTopic,
}

/// The source partition under which an offset is stored.
pub(super) fn key(policy: &Policy, (topic, partition): &TopicPartition) -> Position {
    Position::new()
        .with_text("cluster", &policy.source)
        .with_integer("partition", (*partition).into())
        .with_text("topic", topic)
}

pub(super) fn partition_of(key: &Position) -> Option<(&str, i32)> {
    let partition = key.integer("partition")?.try_into().ok()?;
    Some((key.text("topic")?, partition))
}

pub(super) fn last_copied(offset: &Position) -> Option<i64> {
    offset.integer(OFFSET)
}

/// As Kafka's tools print it.
pub(super) fn id_text(topic_id: u128) -> String {
    base64::encode_url_safe(&topic_id.to_be_bytes()).replace('=', "")
}

/// Checks an offset that a user wants to store.
pub(super) fn check_altered(policy: &Policy, key: &Position, offset: &Position) -> Result<()> {
    let known = partition_of(key).map(|(topic, n)| self::key(policy, &(topic.to_owned(), n)));
    if known.as_ref() != Some(key) {
        let example = self::key(policy, &("orders".to_owned(), 0));
        return Err(Error::config(format!("the connector reads no {key}"))
            .with_help(format!("a partition looks like {example}")));
    }
    Place::stored(offset).map(drop)
}

impl Place {
    /// `None` if the offset says that nothing was copied.
    pub(super) fn stored(offset: &Position) -> Result<Option<Self>> {
        let next = last_copied(offset).and_then(|it| it.checked_add(1));
        let next = next.ok_or_else(|| {
            Error::config(format!("{offset} is no offset of MirrorMaker's"))
                .with_help(r#"it is that of the last record copied, such as {"offset":41}"#)
        })?;
        let topic_id = offset.text(TOPIC_ID).map(str::to_owned);
        // To Java any negative offset is none. Beside an id, -1 is a start at 0.
        let is_place = next > 0 || next == 0 && topic_id.is_some();
        Ok(is_place.then_some(Self { next, topic_id }))
    }

    /// What is stored once the record at `offset` is copied.
    #[inline]
    pub(super) fn offset_at(&self, offset: i64) -> Position {
        let position = Position::new().with_integer(OFFSET, offset);
        match &self.topic_id {
            Some(id) => position.with_text(TOPIC_ID, id),
            None => position,
        }
    }

    /// Gaps among the offsets that are held are no loss: compaction and transactions leave them.
    pub(super) fn find_loss(&self, topic_id: Option<&str>, held: Range<i64>) -> Option<Loss> {
        let ids = self.topic_id.as_deref().zip(topic_id);
        let cause = match self.next {
            _ if ids.is_some_and(|(stored, found)| stored != found) => Cause::NewTopic,
            next if next < held.start => Cause::Deleted,
            next if next > held.end => Cause::PastEnd,
            _ => return None,
        };
        let wanted = self.next;
        Some(Loss {
            cause,
            wanted,
            held,
        })
    }
}

impl Loss {
    /// How many offsets are passed over by going on at `start`, as far as that is known.
    pub(super) fn skipped(&self, start: i64) -> u64 {
        let from = match self.cause {
            Cause::Deleted => self.wanted,
            Cause::PastEnd | Cause::NewTopic => self.held.start,
        };
        (start - from).try_into().unwrap_or(0)
    }

    pub(super) fn error(&self, (topic, partition): &TopicPartition) -> Error {
        let (wanted, topic) = (self.wanted, Quoted(topic));
        Error::config(self.to_string()).context(format!(
            "cannot go on at offset {wanted} of partition {partition} of {topic}"
        ))
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Range { start, end } = self.held;
        match self.cause {
            Cause::Deleted => f.write_str("records were deleted before they were copied"),
            Cause::PastEnd => write!(f, "it ends at {end}, so it was truncated or created again"),
            Cause::NewTopic => f.write_str("the topic was deleted and created again"),
        }?;
        write!(f, "; the first offset left is {start}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(next: i64, topic_id: Option<&str>) -> Place {
        let topic_id = topic_id.map(str::to_owned);
        Place { next, topic_id }
    }

    #[test]
    fn the_stored_offset_is_that_of_the_last_record() -> Result<()> {
        let (javas, ours) = (place(42, None), place(0, Some("id")));
        assert_eq!(javas.offset_at(41).to_string(), r#"{"offset":41}"#);
        let first = ours.offset_at(-1);
        assert_eq!(first.to_string(), r#"{"offset":-1,"topic_id":"id"}"#);
        assert_eq!(Place::stored(&first)?, Some(ours));
        assert_eq!(Place::stored(&javas.offset_at(-1))?, None);
        assert_eq!(Place::stored(&javas.offset_at(41))?, Some(javas));
        assert!(Place::stored(&Position::new().with_text(OFFSET, "1")).is_err());
        assert_eq!(id_text(1), "AAAAAAAAAAAAAAAAAAAAAQ");
        Ok(())
    }

    #[test]
    fn each_way_to_lose_records_is_found() {
        let cause = |place: Place, held| place.find_loss(Some("new"), held).map(|it| it.cause);
        assert_eq!(cause(place(50, Some("new")), 50..50), None);
        assert_eq!(cause(place(50, None), 0..80), None);
        assert_eq!(cause(place(50, Some("old")), 0..80), Some(Cause::NewTopic));
        assert_eq!(cause(place(50, None), 0..49), Some(Cause::PastEnd));
        assert_eq!(cause(place(50, None), 51..80), Some(Cause::Deleted));
    }
}

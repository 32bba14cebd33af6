//! How far each partition was read.

use std::collections::HashMap;

use rdkafka::message::BorrowedMessage;
use rdkafka::{Message as _, Offset, TopicPartitionList};

/// For each partition, the offset after the last message that was dealt with.
#[derive(Default)]
pub(crate) struct Positions(HashMap<String, HashMap<i32, i64>>);

impl Positions {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Moves past these messages, which are in the order in which they were read.
    pub(crate) fn pass(&mut self, messages: &[BorrowedMessage<'_>]) {
        let runs = messages.chunk_by(|one, next| {
            one.partition() == next.partition() && one.topic_ptr() == next.topic_ptr()
        });
        for last in runs.filter_map(<[_]>::last) {
            self.set(last.topic(), last.partition(), last.offset() + 1);
        }
    }

    pub(super) fn get(&self, topic: &str, partition: i32) -> Option<i64> {
        self.0.get(topic)?.get(&partition).copied()
    }

    pub(super) fn set(&mut self, topic: &str, partition: i32, next: i64) {
        self.0
            .entry(topic.to_owned())
            .or_default()
            .insert(partition, next);
    }

    /// Takes the offsets of a list, and forgets those of its partitions that have none.
    pub(super) fn replace(&mut self, list: &TopicPartitionList) {
        for entry in list.elements() {
            match (entry.offset(), self.0.get_mut(entry.topic())) {
                (Offset::Offset(next), _) => self.set(entry.topic(), entry.partition(), next),
                (_, Some(partitions)) => drop(partitions.remove(&entry.partition())),
                (_, None) => {}
            }
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, i32, i64)> {
        self.0.iter().flat_map(|(topic, partitions)| {
            partitions
                .iter()
                .map(move |(&partition, &next)| (topic.as_str(), partition, next))
        })
    }
}

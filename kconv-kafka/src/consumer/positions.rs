//! How far each partition was read.

use std::collections::HashMap;

use rdkafka::{Offset, TopicPartitionList};

use super::Consumed;

/// For each partition, the offset after the last message that was dealt with: what a consumer commits.
#[derive(Clone, Debug, Default)]
pub struct Positions(HashMap<String, HashMap<i32, i64>>);

impl Positions {
    /// Whether no partition has an offset.
    pub fn is_empty(&self) -> bool {
        self.0.values().all(HashMap::is_empty)
    }

    /// Forgets all offsets.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Moves past these messages, which are in the order in which they were read.
    pub fn pass(&mut self, messages: &[Consumed<'_>]) {
        for last in Consumed::runs(messages).filter_map(<[_]>::last) {
            self.set(last.topic(), last.partition(), last.offset() + 1);
        }
    }

    /// The next offset to read in a partition.
    pub fn get(&self, topic: &str, partition: i32) -> Option<i64> {
        self.0.get(topic)?.get(&partition).copied()
    }

    /// Sets the next offset to read in a partition.
    pub fn set(&mut self, topic: &str, partition: i32, next: i64) {
        self.0
            .entry(topic.to_owned())
            .or_default()
            .insert(partition, next);
    }

    /// Forgets a partition's offset, and gives it.
    pub fn remove(&mut self, topic: &str, partition: i32) -> Option<i64> {
        self.0.get_mut(topic)?.remove(&partition)
    }

    /// Takes the offsets of a list, and forgets those of its partitions that have none.
    pub(super) fn replace(&mut self, list: &TopicPartitionList) {
        for entry in list.elements() {
            match entry.offset() {
                Offset::Offset(next) => self.set(entry.topic(), entry.partition(), next),
                _ => drop(self.remove(entry.topic(), entry.partition())),
            }
        }
    }

    /// Each topic, partition and next offset, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i32, i64)> {
        self.0.iter().flat_map(|(topic, partitions)| {
            partitions
                .iter()
                .map(move |(&partition, &next)| (topic.as_str(), partition, next))
        })
    }
}

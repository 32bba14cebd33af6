//! Pausing some of a consumer's partitions, so as to read several topics up to their ends.
//!
//! `rdkafka` tells the number of a partition whose end is reached, but not its topic. So only one
//! topic is read at a time. librdkafka discards what it has queued for a partition that is paused,
//! and tells of an end again once it is resumed.

use std::collections::HashSet;

use kconv::Result;
use rdkafka::TopicPartitionList;
use rdkafka::consumer::Consumer as _;
use rdkafka::error::KafkaResult;

use super::Consumer;
use crate::TopicPartition;
use crate::errors::kafka_error;

/// The partitions that stay paused while the consumer reads.
#[derive(Default)]
pub(super) struct Paused {
    all_but_topic: Option<String>,
    finished: HashSet<TopicPartition>,
}

impl Paused {
    fn contains(&self, topic: &str, partition: i32) -> bool {
        self.all_but_topic.as_ref().is_some_and(|it| it != topic)
            || self.finished.contains(&(topic.to_owned(), partition))
    }
}

impl Consumer {
    /// Pauses all other topics, and forgets the ends that were reached so far.
    pub(crate) fn read_only(&self, topic: &str) -> Result<()> {
        self.paused.borrow_mut().all_but_topic = Some(topic.to_owned());
        self.ended.borrow_mut().clear();
        (self.client.assignment())
            .and_then(|assigned| self.client.pause(&assigned))
            .and_then(|()| self.apply_pause())
            .map_err(|error| kafka_error(&error))
    }

    /// Reads no more of a partition, which then counts as ended.
    pub(crate) fn finish(&self, partition: TopicPartition) -> Result<()> {
        self.paused.borrow_mut().finished.insert(partition);
        self.apply_pause().map_err(|error| kafka_error(&error))
    }

    /// Whether it has partitions, and has at some time reached the end of each. This needs
    /// `enable.partition.eof=true`, and holds only for a consumer of one topic.
    pub fn is_at_end(&self) -> bool {
        let assigned = self.client.assignment().unwrap_or_default();
        let (ended, paused) = (self.ended.borrow(), self.paused.borrow());
        assigned.count() > 0
            && assigned.elements().iter().all(|it| {
                ended.contains(&it.partition()) || paused.contains(it.topic(), it.partition())
            })
    }

    /// Also resumes, since a partition that left while paused would come back paused.
    pub(super) fn apply_pause(&self) -> KafkaResult<()> {
        let assigned = self.client.assignment()?;
        if self.is_paused.get() || self.rejoining.borrow().is_some() {
            return self.client.pause(&assigned);
        }
        let (mut idle, mut read) = (TopicPartitionList::new(), TopicPartitionList::new());
        for entry in assigned.elements() {
            let (topic, partition) = (entry.topic(), entry.partition());
            match self.paused.borrow().contains(topic, partition) {
                true => idle.add_partition(topic, partition),
                false => read.add_partition(topic, partition),
            };
        }
        self.client.pause(&idle)?;
        self.client.resume(&read)
    }
}

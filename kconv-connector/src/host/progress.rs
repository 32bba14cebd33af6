//! Which of a source's offsets may be stored.

use std::collections::VecDeque;

use crate::{Position, SourceOffsets};

/// A count of messages for each of a source's two producers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Counts {
    pub(super) messages: usize,
    pub(super) dead_letters: usize,
}

/// Offsets on their way from the task to the store, and back to the task.
#[derive(Default)]
pub(super) struct Progress {
    /// In the order of their records, each with all that had been sent once its record was.
    waiting: VecDeque<(Counts, Position, Position)>,
    /// Acknowledged by Kafka.
    pub(super) unstored: SourceOffsets,
    /// Stored, which the task has not heard yet.
    pub(super) unannounced: SourceOffsets,
}

impl Progress {
    pub(super) fn wait_for(&mut self, sent: Counts, (partition, offset): (Position, Position)) {
        self.waiting.push_back((sent, partition, offset));
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// That of the record whose message has this number, if it has one.
    pub(super) fn position_of_message(&self, number: usize) -> Option<(Position, Position)> {
        let index = self
            .waiting
            .partition_point(|(sent, ..)| sent.messages <= number);
        let (sent, partition, offset) = self.waiting.get(index)?;
        (sent.messages == number + 1).then(|| (partition.clone(), offset.clone()))
    }

    pub(super) fn advance(&mut self, acknowledged: Counts) {
        let is_safe = |sent: &Counts| {
            sent.messages <= acknowledged.messages && sent.dead_letters <= acknowledged.dead_letters
        };
        while let Some((_, partition, offset)) =
            self.waiting.pop_front_if(|(sent, ..)| is_safe(sent))
        {
            // Hashing is spared for all but the last of a run of one partition.
            if !self
                .waiting
                .front()
                .is_some_and(|(sent, next, _)| is_safe(sent) && *next == partition)
            {
                self.unstored.insert(partition, offset);
            }
        }
    }

    /// Offsets that have moved on while these were being stored are still to be stored.
    pub(super) fn mark_stored(&mut self, stored: SourceOffsets) {
        self.unstored
            .retain(|partition, offset| stored.get(partition) != Some(offset));
        self.unannounced.extend(stored);
    }
}

//! Which of a source's offsets may be stored.

use std::collections::VecDeque;

use crate::{Position, SourceOffsets};

/// A count of messages for each of a source's two producers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub messages: usize,
    pub dead_letters: usize,
}

/// Offsets on their way from the task to the store, and back to the task.
#[derive(Default)]
pub(super) struct Progress {
    /// In the order of their records, each with all that had been sent once its
    /// record was.
    waiting: VecDeque<(Counts, Position, Position)>,
    /// All that had been sent at each end of a transaction.
    transaction_ends: VecDeque<Counts>,
    /// Whether Kafka has acknowledged one of those since the last commit began.
    pub(super) has_transaction_ended: bool,
    /// Acknowledged by Kafka.
    pub(super) unstored: SourceOffsets,
    /// Stored, which the task has not heard yet.
    pub(super) unannounced: SourceOffsets,
}

impl Counts {
    fn is_within(self, other: Self) -> bool {
        self.messages <= other.messages && self.dead_letters <= other.dead_letters
    }
}

impl Progress {
    #[inline]
    pub(super) fn wait_for(&mut self, sent: Counts, (partition, offset): (Position, Position)) {
        self.waiting.push_back((sent, partition, offset));
    }

    pub(super) fn end_transaction(&mut self, sent: Counts) {
        // Transactions that send nothing must not pile up in an outage.
        if self.transaction_ends.back() != Some(&sent) {
            self.transaction_ends.push_back(sent);
        }
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub(super) fn next_transaction_end(&self) -> Option<Counts> {
        self.transaction_ends.front().copied()
    }

    /// That of the record whose message has this number, if it has one.
    pub(super) fn position_of_message(&self, number: usize) -> Option<(Position, Position)> {
        // Each entry counts the messages up to and with its own, and the counts
        // never fall.
        let index = self
            .waiting
            .partition_point(|(sent, ..)| sent.messages <= number);
        let (sent, partition, offset) = self.waiting.get(index)?;
        (sent.messages == number + 1).then(|| (partition.clone(), offset.clone()))
    }

    pub(super) fn advance(&mut self, acknowledged: Counts) {
        let is_safe = |sent: &Counts| sent.is_within(acknowledged);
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
        while self
            .transaction_ends
            .pop_front_if(|it| is_safe(it))
            .is_some()
        {
            self.has_transaction_ended = true;
        }
    }

    /// Offsets that have moved on while these were being stored are still to be
    /// stored.
    pub(super) fn mark_stored(&mut self, stored: SourceOffsets) {
        self.unstored
            .retain(|partition, offset| stored.get(partition) != Some(offset));
        self.unannounced.extend(stored);
    }
}

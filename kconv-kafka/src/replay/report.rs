//! What a replay has done with each letter.

use std::collections::BTreeMap;

use kconv::Error;

/// Letters may name any number of topics that do not exist.
const MOST_CAUSES: usize = 100;

/// What a [`Replay`](crate::Replay) has done, or in a dry run would do.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ReplayReport {
    /// How many letters were sent to each topic.
    pub sent: BTreeMap<String, u64>,
    /// How many of the chosen letters an earlier run has sent.
    pub sent_before: u64,
    /// How many letters the filter has passed over.
    pub not_chosen: u64,
    /// How many of the chosen letters cannot be sent. A later run tries them again.
    pub unsendable: u64,
    /// Why, for the first hundred different causes.
    pub causes: Vec<UnsendableLetters>,
}

/// The letters that cannot be sent for one cause.
#[derive(Debug)]
#[non_exhaustive]
pub struct UnsendableLetters {
    /// How many there are.
    pub count: u64,
    /// The place of the first, such as `dead/0@17`.
    pub first: String,
    /// The cause.
    pub error: Error,
}

impl ReplayReport {
    /// How many letters were sent in all.
    pub fn total_sent(&self) -> u64 {
        self.sent.values().sum()
    }

    pub(super) fn add_sent(&mut self, topic: &str) {
        *self.sent.entry(topic.to_owned()).or_default() += 1;
    }

    pub(super) fn add_unsendable(&mut self, place: String, error: Error) {
        self.unsendable += 1;
        let has_room = self.causes.len() < MOST_CAUSES;
        let mut causes = self.causes.iter_mut();
        match causes.find(|it| it.error.message() == error.message()) {
            Some(cause) => cause.count += 1,
            None if has_room => self.causes.push(UnsendableLetters {
                count: 1,
                first: place,
                error,
            }),
            None => {}
        }
    }
}

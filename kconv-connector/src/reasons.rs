//! Counting a task's bad records by why they failed.

use std::collections::BTreeMap;
use std::sync::Mutex;

use kconv::internal::generalise;

use crate::lock;

/// Further reasons are counted together, as `OTHER`.
const MOST_REASONS: usize = 20;
const OTHER: &str = "other";

/// How many records have failed, for each reason.
#[doc(hidden)]
#[derive(Debug, Default)]
pub struct Reasons(Mutex<BTreeMap<Reason, u64>>);

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reason {
    /// As in a dead letter's header.
    pub stage: &'static str,
    /// An error's message, without what differs from record to record.
    pub text: String,
}

impl Reasons {
    pub fn by_reason(&self) -> BTreeMap<Reason, u64> {
        lock(&self.0).clone()
    }

    pub(crate) fn count(&self, stage: &'static str, message: &str) {
        let text = generalise(message);
        let (mut reason, mut counts) = (Reason { stage, text }, lock(&self.0));
        if counts.len() >= MOST_REASONS && !counts.contains_key(&reason) {
            OTHER.clone_into(&mut reason.text);
        }
        *counts.entry(reason).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_differ_in_their_values_count_together() {
        let reasons = Reasons::default();
        for message in ["`id` 17 is not \"a\"", "`id` 0x7b is not \"b\""] {
            reasons.count("TASK_PUT", message);
        }
        let counts = reasons.by_reason().into_iter();
        let counts = Vec::from_iter(counts.map(|(reason, count)| (reason.text, count)));
        assert_eq!(counts, [("`id` # is not \"…\"".to_owned(), 2)]);
    }

    #[test]
    fn there_are_at_most_20_reasons_and_then_other() {
        let reasons = Reasons::default();
        for length in (1..=30).chain([1]) {
            reasons.count("TASK_PUT", &"x".repeat(length));
        }
        let counts = reasons.by_reason().into_iter();
        let counts = BTreeMap::from_iter(counts.map(|(reason, count)| (reason.text, count)));
        assert_eq!((counts.len(), counts["x"], counts["other"]), (21, 2, 10));
    }
}

//! Counting a task's bad records by why they failed.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::lock;

/// Further reasons are counted together, as `OTHER`.
const MOST_REASONS: usize = 20;
const OTHER: &str = "other";
/// In characters.
const LONGEST_REASON: usize = 120;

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
        let text = without_particulars(message);
        let (mut reason, mut counts) = (Reason { stage, text }, lock(&self.0));
        if counts.len() >= MOST_REASONS && !counts.contains_key(&reason) {
            OTHER.clone_into(&mut reason.text);
        }
        *counts.entry(reason).or_default() += 1;
    }
}

/// Puts `…` for what is quoted, and for each word that starts with a digit.
fn without_particulars(message: &str) -> String {
    let (mut text, mut characters) = (Vec::new(), message.chars().peekable());
    while let Some(next) = characters.next().filter(|_| text.len() < LONGEST_REASON) {
        let starts_word = !text.last().is_some_and(|it: &char| it.is_alphanumeric());
        text.push(match next {
            '`' | '"' | '\'' if starts_word => {
                characters.find(|it| *it == next);
                '…'
            }
            '0'..='9' if starts_word => {
                while characters.next_if(|it| it.is_alphanumeric()).is_some() {}
                '…'
            }
            _ if next.is_control() => ' ',
            _ => next,
        });
    }
    text.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_has_no_quoted_text_and_no_numbers() {
        for (message, reason) in [
            (
                "expected an int32, found `ann`",
                "expected an int32, found …",
            ),
            ("byte 0x7b isn't \"a\" or 'b'", "byte … isn't … or …"),
            ("id 17\nof `unclosed", "id … of …"),
        ] {
            assert_eq!(without_particulars(message), reason);
        }
        assert_eq!(without_particulars(&"é".repeat(500)), "é".repeat(120));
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

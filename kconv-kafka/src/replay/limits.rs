//! Foreseeing which letters a topic refuses, so that each has a transaction to itself.
//!
//! A refusal aborts the whole transaction. Its other letters are then written again, and a consumer
//! that reads uncommitted records gets them twice. The broker still has the last word on each.

use std::collections::{BTreeMap, BTreeSet};

use kconv::{Message, Params, Result};

use super::sender::{CLEANUP_POLICY, Outgoing};
use crate::Admin;
use crate::producer::size_in_batch;

const BATCH_HEADER_BYTES: usize = 61;
/// How far a broker's clock may be from ours.
const CLOCK_MARGIN_MS: i64 = 60_000;
/// Kafka's defaults, for a topic whose settings may not be read.
const USUAL: TopicLimits = TopicLimits {
    needs_key: false,
    batch_bytes: 1_048_588,
    before_ms: i64::MAX,
    after_ms: 3_600_000,
};

/// The limits of the topics that letters have named so far.
#[derive(Default)]
pub(super) struct Limits(BTreeMap<String, TopicLimits>);

#[derive(Clone, Copy)]
struct TopicLimits {
    needs_key: bool,
    /// A broker judges the size of a whole batch, and librdkafka does not split one.
    batch_bytes: usize,
    /// How far from the present a timestamp may be.
    before_ms: i64,
    after_ms: i64,
}

impl Limits {
    /// Asks for the settings of those of the letters' topics that are new to it.
    pub(super) async fn learn(&mut self, admin: &Admin, letters: &[Outgoing<'_>]) -> Result<()> {
        let topics = letters.iter().map(|it| &*it.message.topic);
        let new = BTreeSet::from_iter(topics.filter(|topic| !self.0.contains_key(*topic)));
        if new.is_empty() {
            return Ok(());
        }
        let new = Vec::from_iter(new);
        let described = admin.settings_of_topics(&new).await?;
        self.0.extend(new.into_iter().map(|topic| {
            let limits = (described.get(topic)).map_or(USUAL, |it| TopicLimits::of(&it.effective));
            (topic.to_owned(), limits)
        }));
        Ok(())
    }

    /// The letters of each transaction, in order. `now` is in milliseconds since 1970.
    pub(super) fn transactions<'a, 'm>(
        &self,
        letters: &'a [Outgoing<'m>],
        now: i64,
    ) -> Vec<Vec<&'a Outgoing<'m>>> {
        let (mut all, mut open, mut sizes) = (Vec::new(), Vec::new(), BTreeMap::new());
        for letter @ Outgoing { message, .. } in letters {
            let limits = self.0.get(&*message.topic).unwrap_or(&USUAL);
            let (partition, size) = ((&message.topic, message.partition), size_in_batch(message));
            let fits = |bytes| BATCH_HEADER_BYTES + bytes <= limits.batch_bytes;
            let is_doubtful = !fits(size) || limits.may_refuse(message, now);
            if is_doubtful || !fits(sizes.get(&partition).unwrap_or(&0) + size) {
                all.push(std::mem::take(&mut open));
                sizes.clear();
            }
            if is_doubtful {
                all.push(vec![letter]);
            } else {
                *sizes.entry(partition).or_insert(0) += size;
                open.push(letter);
            }
        }
        all.push(open);
        all.retain(|letters| !letters.is_empty());
        all
    }
}

impl TopicLimits {
    fn of(settings: &Params) -> Self {
        let millis = |name| {
            // Before Kafka 3.6 one setting holds for both directions.
            let text = (settings.get(name)).or(settings.get("message.timestamp.difference.max.ms"));
            text.and_then(|it| it.parse().ok()).unwrap_or(i64::MAX)
        };
        let batch_bytes = settings.get("max.message.bytes").map(str::parse);
        Self {
            needs_key: (settings.get(CLEANUP_POLICY)).is_some_and(|it| it.contains("compact")),
            batch_bytes: batch_bytes
                .and_then(Result::ok)
                .unwrap_or(USUAL.batch_bytes),
            before_ms: millis("message.timestamp.before.max.ms"),
            after_ms: millis("message.timestamp.after.max.ms"),
        }
    }

    fn may_refuse(&self, message: &Message<'_>, now: i64) -> bool {
        let [before, after] = [self.before_ms, self.after_ms].map(|it| it - CLOCK_MARGIN_MS);
        let accepted = now.saturating_sub(before)..=now.saturating_add(after);
        self.needs_key && message.key.is_none()
            || message.timestamp.is_some_and(|it| !accepted.contains(&it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: i64 = 1_700_000_000_000;
    const HOUR: i64 = 3_600_000;

    #[test]
    fn a_doubtful_letter_is_alone_and_no_batch_can_be_too_large() {
        let settings = Params::from_iter([
            (CLEANUP_POLICY, "compact,delete"),
            ("max.message.bytes", "1000"),
            ("message.timestamp.difference.max.ms", "3600000"),
        ]);
        let limits = Limits(BTreeMap::from([("t".into(), TopicLimits::of(&settings))]));
        let bytes = [0; 1000];
        let sized = |size| Message::new("t").with_key(b"k").with_value(&bytes[..size]);
        let at = |time| {
            let mut message = sized(1);
            message.timestamp = Some(time);
            message
        };
        for (middle, expected) in [
            (at(NOW), &[4][..]),
            (Message::new("other"), &[4]),
            (Message::new("t"), &[2, 1, 1]),
            (at(NOW - HOUR), &[2, 1, 1]),
            (at(NOW + HOUR), &[2, 1, 1]),
            (sized(1000), &[2, 1, 1]),
            (sized(500), &[2, 2]),
        ] {
            let letters = [sized(250), sized(250), middle, sized(250)].map(|message| Outgoing {
                place: (0, 0),
                message,
            });
            let transactions = limits.transactions(&letters, NOW);
            assert_eq!(Vec::from_iter(transactions.iter().map(Vec::len)), expected);
        }
    }
}

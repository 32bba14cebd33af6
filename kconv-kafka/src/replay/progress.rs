//! Which letters were sent, as the progress topic records it.
//!
//! Each transaction adds one record for each partition of the dead-letter topic that it has sent
//! letters of. No letter is sent twice, so no key is written twice, and compaction removes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use kconv::{Error, Message, Result};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// A letter's partition and offset in the dead-letter topic.
pub(super) type Place = (i32, i64);

/// The letters of one dead-letter topic that were sent.
pub(super) struct Progress {
    topic: String,
    /// It tells the topic from an earlier one of its name. Kafka before 2.8 has none.
    topic_id: Option<String>,
    /// From the start of each run of offsets to its end. Runs neither overlap nor touch.
    runs: BTreeMap<Place, i64>,
}

#[derive(Deserialize, Serialize)]
struct Key {
    topic: String,
    topic_id: Option<String>,
    partition: i32,
    first: i64,
}

#[derive(Deserialize, Serialize)]
struct Value {
    version: u32,
    /// Each is a first offset, and the one after the last.
    sent: Vec<[i64; 2]>,
}

impl Progress {
    pub(super) fn new(topic: &str, topic_id: Option<u128>) -> Self {
        Self {
            topic: topic.to_owned(),
            topic_id: topic_id.map(|id| format!("{id:032x}")),
            runs: BTreeMap::new(),
        }
    }

    pub(super) fn contains(&self, (partition, offset): Place) -> bool {
        let run = self
            .runs
            .range((partition, 0)..=(partition, offset))
            .next_back();
        run.is_some_and(|(_, &end)| offset < end)
    }

    /// Takes in a record of the progress topic. One that cannot be read is an error, since the
    /// letters that it names would be sent again.
    pub(super) fn apply(&mut self, record: &Message<'_>) -> Result<()> {
        let key = serde_json::from_slice::<Key>(record.key.as_deref().unwrap_or_default());
        let value = serde_json::from_slice::<Value>(record.value.as_deref().unwrap_or_default());
        let (
            Ok(key),
            Ok(Value {
                version: VERSION,
                sent,
            }),
        ) = (key, value)
        else {
            let problem = format!("it is no record of a replay's progress in version {VERSION}");
            return Err(Error::config(problem)
                .with_help("use the kconv that has written it, or another progress topic"));
        };
        if (&key.topic, &key.topic_id) == (&self.topic, &self.topic_id) {
            for [start, end] in sent {
                self.insert(key.partition, start..end);
            }
        }
        Ok(())
    }

    /// The records which say that these letters are sent, with no topic yet.
    pub(super) fn records(&self, letters: &BTreeSet<Place>) -> Result<Vec<Message<'static>>> {
        let mut partitions = BTreeMap::<i32, Vec<[i64; 2]>>::new();
        for &(partition, offset) in letters {
            let sent = partitions.entry(partition).or_default();
            match sent.last_mut() {
                Some([_, end]) if *end == offset => *end += 1,
                _ => sent.push([offset, offset + 1]),
            }
        }
        let record = |(partition, sent): (i32, Vec<[i64; 2]>)| {
            let key = Key {
                topic: self.topic.clone(),
                topic_id: self.topic_id.clone(),
                partition,
                first: sent[0][0],
            };
            let value = Value {
                version: VERSION,
                sent,
            };
            let message = Message::default().with_key(serde_json::to_vec(&key)?);
            Ok(message.with_value(serde_json::to_vec(&value)?))
        };
        let records: serde_json::Result<_> = partitions.into_iter().map(record).collect();
        records.map_err(|error| Error::io(error.to_string()))
    }

    fn insert(&mut self, partition: i32, Range { mut start, mut end }: Range<i64>) {
        // From the last run that starts no later than this one ends, back to the first it touches.
        while let Some((&place, &run_end)) = self.runs.range(..=(partition, end)).next_back()
            && place.0 == partition
            && run_end >= start
        {
            self.runs.remove(&place);
            (start, end) = (start.min(place.1), end.max(run_end));
        }
        self.runs.insert((partition, start), end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Records as version 1 has them, each a key, a tab and a value. Every later release reads them.
    const STORED: &str = include_str!("../../tests/fixtures/replay-progress-1.tsv");

    fn stored() -> impl Iterator<Item = Message<'static>> {
        let pairs = STORED.lines().filter_map(|line| line.split_once('\t'));
        pairs.map(|(key, value)| {
            let message = Message::default().with_key(key.as_bytes());
            message.with_value(value.as_bytes())
        })
    }

    #[test]
    fn version_1_opens_and_only_this_topics_records_count() -> Result<()> {
        let mut progress = Progress::new("dead", Some(0xabc));
        stored().try_for_each(|record| progress.apply(&record))?;
        let sent =
            |partition| Vec::from_iter((0..12).filter(|&it| progress.contains((partition, it))));
        assert_eq!(sent(0), [0, 1, 2, 3, 4, 7]);
        assert_eq!(sent(1), [5]);
        assert_eq!(progress.runs.len(), 3);
        Ok(())
    }

    #[test]
    fn version_1_is_what_is_written() -> Result<()> {
        let letters = BTreeSet::from([(0, 0), (0, 1), (0, 4), (1, 5)]);
        let records = Progress::new("dead", Some(0xabc)).records(&letters)?;
        assert_eq!(records, Vec::from_iter(stored().take(2)));
        Ok(())
    }

    #[test]
    fn a_later_version_is_refused() {
        let record = stored().next().unwrap_or_default();
        let record = record.with_value(br#"{"version":2,"sent":[]}"#);
        assert!(Progress::new("dead", None).apply(&record).is_err());
    }
}

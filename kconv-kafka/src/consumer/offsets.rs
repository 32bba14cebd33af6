//! Where a consumer starts, what it commits, and what it has missed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{Error, Result};
use rdkafka::consumer::{CommitMode, Consumer as _};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::{Offset, TopicPartitionList};

use super::rebalance::Rebalance;
use super::{Consumer, Positions};
use crate::errors::kafka_error;
use crate::settings::reset::{self, Reset};
use crate::{REQUEST_TIMEOUT, TopicPartition, lock};

impl Consumer {
    /// The group's offsets in these partitions, and for those without what `auto.offset.reset` says.
    pub(crate) fn group_offsets(
        &self,
        partitions: &TopicPartitionList,
    ) -> KafkaResult<TopicPartitionList> {
        if partitions.count() == 0 {
            return Ok(TopicPartitionList::new());
        }
        self.learn_ids(partitions)?;
        let offsets = self
            .client
            .committed_offsets(partitions.clone(), REQUEST_TIMEOUT)?;
        self.with_starts(offsets)
    }

    /// Gives each partition that has no offset, or one in an earlier topic of the same name, the
    /// start that `auto.offset.reset` says.
    pub(super) fn with_starts(
        &self,
        mut offsets: TopicPartitionList,
    ) -> KafkaResult<TopicPartitionList> {
        let mut starts = TopicPartitionList::new();
        for entry in offsets.elements() {
            entry.error()?;
            let partition = (entry.topic().to_owned(), entry.partition());
            self.never_committed.borrow_mut().remove(&partition);
            if entry.offset() == Offset::Invalid
                || self
                    .ids
                    .borrow()
                    .is_of_earlier_topic(entry.topic(), entry.metadata())
            {
                let start = self
                    .reset
                    .start()
                    .ok_or(KafkaError::OffsetFetch(Code::NoOffset))?;
                starts.add_partition_offset(entry.topic(), entry.partition(), start)?;
                self.never_committed.borrow_mut().insert(partition);
            }
        }
        // Up to here, those starts are times.
        if matches!(self.reset, Reset::Ago(_)) && starts.count() > 0 {
            starts = self.client.offsets_for_times(starts, REQUEST_TIMEOUT)?;
        }
        for start in starts.elements() {
            start.error()?;
            offsets.set_partition_offset(start.topic(), start.partition(), start.offset())?;
        }
        Ok(offsets)
    }

    /// Moves `positions` past all that was polled, and past the ends of transactions behind that.
    /// Those take offsets too, and would count as lost records once Kafka has deleted them.
    ///
    /// A partition in which the group has no offset, and nothing was read, gets its start. Else the
    /// group's next consumer would start anew, past what was deleted or, with `latest`, written.
    pub fn pass_all(&self, positions: &mut Positions) {
        let (saved, never_committed) = (self.saved.borrow(), self.never_committed.borrow());
        for entry in self.client.position().unwrap_or_default().elements() {
            let (topic, partition) = (entry.topic(), entry.partition());
            let saved = saved.get(topic, partition);
            let next = match entry.offset() {
                Offset::Offset(next) if saved != Some(next) => Some(next),
                _ => saved.filter(|_| never_committed.contains(&(topic.to_owned(), partition))),
            };
            if let Some(next) = next {
                positions.set(topic, partition, next);
            }
        }
    }

    /// Commits these offsets for its group, and waits for Kafka's answer.
    ///
    /// # Errors
    ///
    /// `Unavailable` in an outage or a rebalance, after which a later commit may succeed.
    pub fn commit(&self, positions: &Positions) -> Result<()> {
        if positions.is_empty() {
            return Ok(());
        }
        self.check_group()?;
        let committed = (self.labeled(positions))
            .and_then(|offsets| self.client.commit(&offsets, CommitMode::Sync));
        committed.map_err(|error| kafka_error(&error).context("cannot commit offsets"))?;
        self.mark_committed(positions);
        Ok(())
    }

    /// Says that a transaction has committed these offsets for its group.
    pub fn mark_committed(&self, positions: &Positions) {
        let mut saved = self.saved.borrow_mut();
        for (topic, partition, next) in positions.iter() {
            saved.set(topic, partition, next);
        }
        let is_missing =
            |(topic, partition): &TopicPartition| positions.get(topic, *partition).is_none();
        self.never_committed.borrow_mut().retain(is_missing);
    }

    /// Each offset has its topic's id beside it.
    pub(super) fn labeled(&self, positions: &Positions) -> KafkaResult<TopicPartitionList> {
        let (mut offsets, ids) = (TopicPartitionList::new(), self.ids.borrow());
        let listed = positions.iter().try_for_each(|(topic, partition, next)| {
            let mut entry = offsets.add_partition(topic, partition);
            ids.label(topic)
                .into_iter()
                .for_each(|label| entry.set_metadata(label));
            entry.set_offset(Offset::Offset(next))
        });
        listed.map(|()| offsets)
    }

    /// Makes `offset` the next that it reads in one of its partitions.
    pub fn seek(&self, topic: &str, partition: i32, offset: i64) -> Result<()> {
        let place = || format!("cannot seek in partition {partition} of {}", Quoted(topic));
        if let Some(Rebalance::Assign(added)) = &*lock(&self.client.context().pending)
            && let Some(mut entry) = added
                .find_partition(topic, partition)
                .filter(|_| offset >= 0)
        {
            return (entry.set_offset(Offset::Offset(offset))).map_err(|error| kafka_error(&error));
        }
        if offset < 0 || !self.assignment()?.contains(&(topic.to_owned(), partition)) {
            let problem = "the consumer does not read it, or the offset is negative";
            return Err(Error::config(problem).context(place()));
        }
        let started = Instant::now();
        loop {
            match self
                .client
                .seek(topic, partition, Offset::Offset(offset), REQUEST_TIMEOUT)
            {
                Ok(()) => break,
                // librdkafka starts a partition some time after it is assigned, and refuses until then.
                Err(_) if started.elapsed() < REQUEST_TIMEOUT => {
                    std::thread::sleep(Duration::from_millis(10));
                }
                Err(error) => return Err(Error::unavailable(error.to_string()).context(place())),
            }
        }
        // A loss is counted from here.
        self.saved.borrow_mut().set(topic, partition, offset);
        if let Some(lag) = &self.lag {
            lag.set_start(topic, partition, offset);
        }
        Ok(())
    }

    /// The offsets that each of these partitions holds, in their order. Under `read_committed` a
    /// range ends before any open transaction.
    pub fn offset_ranges(&self, partitions: &[TopicPartition]) -> Result<Vec<Range<i64>>> {
        if partitions.is_empty() {
            return Ok(Vec::new());
        }
        let bounds = self.bounds(&list_of(partitions));
        let bounds = bounds.map_err(|error| kafka_error(&error))?;
        Ok(bounds.into_iter().map(|(first, end)| first..end).collect())
    }

    /// Where its `auto.offset.reset` would have it start in each of these partitions, in their order.
    pub fn reset_offsets(&self, partitions: &[TopicPartition]) -> Result<Vec<i64>> {
        let ranges = self.offset_ranges(partitions)?;
        let starts = self.with_starts(list_of(partitions));
        let starts = starts.map_err(|error| kafka_error(&error))?;
        let starts = starts.elements().into_iter().zip(&ranges);
        Ok(Vec::from_iter(
            starts.map(|(start, range)| number_in(range, start.offset())),
        ))
    }

    /// How many offsets a new member of its group would have to read in each of these partitions,
    /// in their order. It does not join the group for that.
    pub fn group_lag(&self, partitions: &[TopicPartition]) -> Result<Vec<u64>> {
        self.check_group()?;
        let starts = self.group_offsets(&list_of(partitions));
        let starts = starts.map_err(|error| kafka_error(&error))?;
        let ranges = self.offset_ranges(partitions)?;
        let lags = (starts.elements().into_iter().zip(&ranges)).map(|(start, range)| {
            let next = number_in(range, start.offset()).max(range.start);
            u64::try_from(range.end - next).unwrap_or(0)
        });
        Ok(lags.collect())
    }

    /// The ids of these topics, which tell each from an earlier one of its name. A topic has none
    /// if it does not exist, or before Kafka 2.8.
    ///
    /// A following [`assign`](Self::assign) is for the topics with these ids, and
    /// [`poll`](Self::poll) fails once one of them has another.
    pub fn topic_ids(&self, topics: BTreeSet<String>) -> Result<BTreeMap<String, u128>> {
        let mut ids = self.ids.borrow_mut();
        (ids.learn(topics.clone())).map_err(|error| kafka_error(&error))?;
        let known = topics.into_iter().filter_map(|topic| {
            let id = ids.get(&topic)?;
            Some((topic, id))
        });
        Ok(known.collect())
    }

    /// The first offset and the end of each of these partitions, in their order.
    pub(crate) fn bounds(&self, partitions: &TopicPartitionList) -> KafkaResult<Vec<(i64, i64)>> {
        // To a broker these two are special times, so one request serves all partitions.
        let [firsts, ends] = [Offset::Beginning, Offset::End].map(|bound| {
            let mut asked = partitions.clone();
            asked.set_all_offsets(bound)?;
            let found = self.client.offsets_for_times(asked, REQUEST_TIMEOUT)?;
            let raw = |offset: Offset| offset.to_raw().unwrap_or(0);
            found
                .elements()
                .iter()
                .map(|it| it.error().map(|()| raw(it.offset())))
                .collect::<KafkaResult<Vec<_>>>()
        });
        Ok(firsts?.into_iter().zip(ends?).collect())
    }

    /// Lays the offsets that were sought in `added` over `starts`, and puts numbers in the place of
    /// `Beginning` and `End` where it can. librdkafka repeats its own look-up of those if a seek
    /// overtakes it, which undoes the seek.
    pub(super) fn resolve_starts(
        &self,
        starts: &TopicPartitionList,
        added: &TopicPartitionList,
    ) -> KafkaResult<()> {
        for mut start in starts.elements() {
            let sought = added.find_partition(start.topic(), start.partition());
            if let Some(offset @ Offset::Offset(_)) = sought.map(|it| it.offset()) {
                start.set_offset(offset)?;
            }
        }
        self.note_starts(starts);
        for mut start in starts.elements() {
            if let Some(offset) = self.saved.borrow().get(start.topic(), start.partition()) {
                start.set_offset(Offset::Offset(offset))?;
            }
        }
        Ok(())
    }

    /// Notes where partitions start, and looks up `Beginning` and `End` for that. Reading does not
    /// depend on the answer, so a partition that has no leader to give it holds up no other for good.
    pub(super) fn note_starts(&self, offsets: &TopicPartitionList) {
        let (mut saved, mut asked) = (self.saved.borrow_mut(), TopicPartitionList::new());
        saved.replace(offsets);
        for entry in offsets.elements() {
            if let bound @ (Offset::Beginning | Offset::End) = entry.offset() {
                let _ = asked.add_partition_offset(entry.topic(), entry.partition(), bound);
            }
        }
        if asked.count() > 0 {
            let found = self.client.offsets_for_times(asked, REQUEST_TIMEOUT);
            saved.replace(&found.unwrap_or_default());
        }
    }

    /// librdkafka's error says neither which partition it is about nor how much is gone.
    pub(super) fn find_loss(&self) -> Option<Error> {
        let (positions, saved) = (self.client.position().ok()?, self.saved.borrow());
        let entries = positions
            .elements()
            .into_iter()
            .zip(self.bounds(&positions).ok()?);
        let losses = entries.filter_map(|(entry, bounds)| {
            let (topic, partition) = (entry.topic(), entry.partition());
            let reached = entry.offset().to_raw().filter(|next| *next >= 0);
            reset::out_of_range(
                topic,
                partition,
                reached.or(saved.get(topic, partition))?,
                bounds,
            )
        });
        Error::all(losses).err()
    }

    pub(super) fn learn_ids(&self, partitions: &TopicPartitionList) -> KafkaResult<()> {
        let topics = partitions
            .elements()
            .iter()
            .map(|it| it.topic().to_owned())
            .collect();
        self.ids.borrow_mut().learn(topics)
    }
}

fn number_in(partition: &Range<i64>, offset: Offset) -> i64 {
    match offset {
        Offset::Beginning => partition.start,
        Offset::Offset(offset) => offset,
        _ => partition.end,
    }
}

fn list_of(partitions: &[TopicPartition]) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for (topic, partition) in partitions {
        list.add_partition(topic, *partition);
    }
    list
}

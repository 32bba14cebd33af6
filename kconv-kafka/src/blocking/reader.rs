//! Reading topics from a chosen start to a chosen end.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

use jiff::Timestamp;
use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Message, Params, Result, check_topic_name};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use super::{End, Selection, Start};
use crate::errors::{cannot_read, kafka_error};
use crate::settings::{Client, short_session};
use crate::{Consumed, Consumer, Positions, TopicPartition};

const POLL_WAIT: Duration = Duration::from_millis(100);

const DEFAULTS: &[(&str, &str)] = &[
    ("allow.auto.create.topics", "false"),
    ("fetch.wait.max.ms", "100"),
];

/// Reads topics, in a program that has no runtime. It expands placeholders in its settings.
pub struct TopicReader {
    consumer: Consumer,
    selection: Selection,
    /// Under [`End::Initial`], where each partition ended at the start.
    initial_ends: Positions,
    /// The index of the topic that is being read to its end; `None` while all are followed.
    turn: Cell<Option<usize>>,
}

/// The messages that were at hand.
#[derive(Debug)]
pub struct Batch<'a>(Vec<Consumed<'a>>);

impl TopicReader {
    /// Connects with a consumer's settings, Java's or librdkafka's.
    pub fn open(params: &Params, selection: Selection) -> Result<Self> {
        check(&selection)?;
        let (params, timeout) = super::connect(params, DEFAULTS, Client::Consumer)?;
        // A command that is interrupted does not leave its group, and the next has to wait for that.
        let mut params = params
            .over(&short_session(&params))
            .with("enable.partition.eof", "true");
        let start = &selection.start;
        if let Start::OffsetsOf(group) | Start::Join(group) = start {
            params.insert("group.id", group);
        }
        let mut consumer = Consumer::new(&params)?;
        if matches!(start, Start::Join(_)) {
            consumer.keep_alive(|| true)?;
        }
        consumer.needs_group = matches!(start, Start::OffsetsOf(_) | Start::Join(_));
        let mut reader = Self {
            consumer,
            selection,
            initial_ends: Positions::default(),
            turn: Cell::new(None),
        };
        let partitions = reader.partitions(timeout)?;
        if reader.selection.end == End::Initial {
            let ranges = reader.consumer.offset_ranges(&partitions)?;
            for ((topic, partition), range) in partitions.iter().zip(ranges) {
                reader.initial_ends.set(topic, *partition, range.end);
            }
        }
        reader.take_turns()?;
        let started = reader.start(&partitions, timeout);
        started.map_err(|error| cannot_read(error, &reader.selection.topics.join(",")))?;
        Ok(reader)
    }

    /// At most `most` messages; none if there are none for a moment. Commit the last batch first.
    pub fn next_batch(&self, most: usize) -> Result<Batch<'_>> {
        self.consumer.rebalance()?;
        self.take_turns()?;
        let mut messages = self.consumer.poll(most, POLL_WAIT)?;
        if self.selection.has_limit() {
            self.cut(&mut messages)?;
        }
        Ok(Batch(messages))
    }

    /// Whether each partition has been read to its [`End`].
    pub fn is_at_end(&self) -> bool {
        self.turn.get() == Some(self.selection.topics.len() - 1) && self.consumer.is_at_end()
    }

    /// As a member of a group, commits the first `count` messages of the latest batch.
    pub fn commit(&self, batch: &Batch<'_>, count: usize) -> Result<()> {
        let mut positions = Positions::default();
        match batch.0.get(..count).filter(|_| count < batch.0.len()) {
            _ if !matches!(self.selection.start, Start::Join(_)) => {}
            Some(first) => positions.pass(first),
            // The whole batch, and so also the markers of transactions behind it.
            None => self.consumer.pass_all(&mut positions),
        }

        match self.consumer.commit(&positions) {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!("the group may read some messages again: {error}");
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// The id that tells one of its topics from an earlier one of that name.
    pub(crate) fn topic_id(&self, topic: &str) -> Result<Option<u128>> {
        let ids = self.consumer.topic_ids([topic.to_owned()].into())?;
        Ok(ids.get(topic).copied())
    }

    /// Once it is time to end, goes on to the next topic that is to be read to its end.
    fn take_turns(&self) -> Result<()> {
        let Selection {
            topics,
            end,
            end_time,
            ..
        } = &self.selection;
        let has_come = |time| time <= Timestamp::now().as_millisecond();
        let next = match self.turn.get() {
            None if *end != End::Never || end_time.is_some_and(has_come) => 0,
            Some(turn) if turn + 1 < topics.len() && self.consumer.is_at_end() => turn + 1,
            _ => return Ok(()),
        };
        self.turn.set(Some(next));
        self.consumer.read_only(&topics[next])
    }

    /// Finishes each partition at its first message past the end, and drops the rest of it.
    fn cut(&self, messages: &mut Vec<Consumed<'_>>) -> Result<()> {
        let is_past = |message: &Consumed<'_>| {
            let end = self.initial_ends.get(message.topic(), message.partition());
            let times = message.timestamp().zip(self.selection.end_time);
            end.is_some_and(|end| message.offset() >= end)
                || times.is_some_and(|(time, end)| time >= end)
        };
        let mut finished: Vec<TopicPartition> = Vec::new();
        messages.retain(|message| {
            let (topic, partition) = (message.topic(), message.partition());
            if finished
                .iter()
                .any(|it| (&*it.0, it.1) == (topic, partition))
            {
                return false;
            }
            let is_past = is_past(message);
            finished.extend(is_past.then(|| (topic.to_owned(), partition)));
            !is_past
        });
        (finished.into_iter()).try_for_each(|partition| self.consumer.finish(partition))
    }

    fn partitions(&self, timeout: Duration) -> Result<Vec<TopicPartition>> {
        let mut all = Vec::new();
        for topic in &self.selection.topics {
            let numbers = self.numbers(topic, timeout);
            let numbers = numbers.map_err(|error| cannot_read(error, topic))?;
            all.extend(numbers.map(|partition| (topic.clone(), partition)));
        }
        Ok(all)
    }

    fn numbers(&self, topic: &str, timeout: Duration) -> Result<Range<i32>> {
        let count = self.consumer.partition_count(topic, timeout)?;
        let count = count.ok_or_else(|| Error::config("there is no such topic"))?;
        match self.selection.partition {
            None => Ok(0..count),
            Some(partition) if (0..count).contains(&partition) => Ok(partition..partition + 1),
            Some(partition) => Err(Error::config(format!(
                "it has no partition {partition}, but {count} from 0"
            ))),
        }
    }

    fn start(&self, partitions: &[TopicPartition], timeout: Duration) -> Result<()> {
        let client = &self.consumer.client;
        let all_at = |offset| -> KafkaResult<_> {
            let mut list = TopicPartitionList::new();
            for (topic, partition) in partitions {
                list.add_partition_offset(topic, *partition, offset)?;
            }
            Ok(list)
        };
        let offsets = match self.selection.start {
            Start::Join(_) => return self.consumer.subscribe(self.selection.topics.clone()),
            Start::Beginning => all_at(Offset::Beginning),
            Start::End | Start::Tail(0) => all_at(Offset::End),
            Start::Offset(offset) => all_at(Offset::Offset(offset)),
            Start::Tail(count) => all_at(Offset::Invalid).and_then(|mut offsets| {
                for ((topic, partition), (first, end)) in
                    partitions.iter().zip(self.consumer.bounds(&offsets)?)
                {
                    offsets.set_partition_offset(
                        topic,
                        *partition,
                        Offset::Offset(first.max(end - count)),
                    )?;
                }
                Ok(offsets)
            }),
            Start::Time(millis) => all_at(Offset::Offset(millis))
                .and_then(|times| client.offsets_for_times(times, timeout)),
            Start::OffsetsOf(ref group) => {
                let offsets =
                    all_at(Offset::Invalid).and_then(|all| self.consumer.group_offsets(&all));
                offsets.inspect(|offsets| {
                    if !offsets
                        .elements()
                        .iter()
                        .any(|it| matches!(it.offset(), Offset::Offset(_)))
                    {
                        tracing::warn!("the group {} has no offsets in this topic", Quoted(group));
                    }
                })
            }
        };
        offsets
            .and_then(|offsets| self.consumer.assign_list(&offsets))
            .map_err(|error| kafka_error(&error))
    }
}

fn check(selection: &Selection) -> Result<()> {
    for topic in &selection.topics {
        check_topic_name(topic).map_err(|error| error.with_kind(ErrorKind::Config))?;
    }
    match selection.start {
        _ if selection.topics.is_empty() => Err(Error::config("no topic is named")),
        // It would commit the messages that it has polled and dropped.
        Start::Join(_) if selection.has_limit() => Err(Error::config(
            "a member of a group can end only once it has caught up",
        )),
        _ => Ok(()),
    }
}

impl fmt::Debug for TopicReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TopicReader").finish_non_exhaustive()
    }
}

impl Batch<'_> {
    /// Each message, and a data error if a header of it could not be read.
    pub fn messages(&self) -> impl ExactSizeIterator<Item = (Message<'_>, Result<()>)> {
        self.0.iter().map(Consumed::read)
    }
}

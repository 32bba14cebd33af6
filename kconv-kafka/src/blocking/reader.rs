//! Reading one topic from a chosen start.

use std::fmt;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Message, Params, Result};
use rdkafka::consumer::Consumer as _;
use rdkafka::error::KafkaResult;
use rdkafka::{Offset, TopicPartitionList};

use crate::errors::{cannot_read, kafka_error};
use crate::settings::{Client, short_session};
use crate::{Consumed, Consumer, Positions, check_topic_name};

const POLL_WAIT: Duration = Duration::from_millis(100);

const DEFAULTS: &[(&str, &str)] = &[
    ("allow.auto.create.topics", "false"),
    ("fetch.wait.max.ms", "100"),
];

/// Where reading starts, in each partition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Start {
    /// At the first message.
    Beginning,
    /// After the last.
    End,
    /// At this offset, which must exist.
    Offset(i64),
    /// This many before the end.
    Tail(i64),
    /// At the first message of this time or later, in milliseconds since 1970.
    Time(i64),
    /// Where this group stands, without joining it.
    OffsetsOf(String),
    /// As a member of this group.
    Join(String),
}

/// Reads one topic, in a program that has no runtime. It expands placeholders in its settings.
pub struct TopicReader {
    consumer: Consumer,
    is_in_group: bool,
}

/// The messages that were at hand.
#[derive(Debug)]
pub struct Batch<'a>(Vec<Consumed<'a>>);

impl TopicReader {
    /// Connects with a consumer's settings, Java's or librdkafka's, to one partition or all.
    pub fn open(
        params: &Params,
        topic: &str,
        partition: Option<i32>,
        start: &Start,
    ) -> Result<Self> {
        check_topic_name(topic).map_err(|error| error.with_kind(ErrorKind::Config))?;
        let (params, timeout) = super::connect(params, DEFAULTS, Client::Consumer)?;
        // A command that is interrupted does not leave its group, and the next has to wait for that.
        let mut params = params
            .over(&short_session(&params))
            .with("enable.partition.eof", "true");
        if let Start::OffsetsOf(group) | Start::Join(group) = start {
            params.insert("group.id", group);
        }
        let mut consumer = Consumer::new(&params)?;
        if matches!(start, Start::Join(_)) {
            consumer.keep_alive(|| true)?;
        }
        consumer.needs_group = matches!(start, Start::OffsetsOf(_) | Start::Join(_));
        let reader = Self {
            consumer,
            is_in_group: matches!(start, Start::Join(_)),
        };
        let started = reader
            .partitions(topic, partition, timeout)
            .and_then(|partitions| reader.start(topic, &partitions, start, timeout));
        started
            .map(|()| reader)
            .map_err(|error| cannot_read(error, topic))
    }

    /// At most `most` messages; none if there are none for a moment. Commit the last batch first.
    pub fn next_batch(&self, most: usize) -> Result<Batch<'_>> {
        self.consumer.rebalance()?;
        self.consumer.poll(most, POLL_WAIT).map(Batch)
    }

    /// Whether each partition has been read to what was its end at some time.
    pub fn is_at_end(&self) -> bool {
        self.consumer.is_at_end()
    }

    /// As a member of a group, commits the first `count` messages of the latest batch.
    pub fn commit(&self, batch: &Batch<'_>, count: usize) -> Result<()> {
        let mut positions = Positions::default();
        match batch.0.get(..count).filter(|_| count < batch.0.len()) {
            _ if !self.is_in_group => {}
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

    fn partitions(&self, topic: &str, chosen: Option<i32>, timeout: Duration) -> Result<Vec<i32>> {
        let count = self.consumer.partition_count(topic, timeout)?;
        let count = count.ok_or_else(|| Error::config("there is no such topic"))?;
        match chosen {
            None => Ok((0..count).collect()),
            Some(partition) if (0..count).contains(&partition) => Ok(vec![partition]),
            Some(partition) => Err(Error::config(format!(
                "it has no partition {partition}, but {count} from 0"
            ))),
        }
    }

    fn start(
        &self,
        topic: &str,
        partitions: &[i32],
        start: &Start,
        timeout: Duration,
    ) -> Result<()> {
        let client = &self.consumer.client;
        let all_at = |offset| -> KafkaResult<_> {
            let mut list = TopicPartitionList::new();
            partitions
                .iter()
                .try_for_each(|&partition| list.add_partition_offset(topic, partition, offset))?;
            Ok(list)
        };
        let offsets = match *start {
            Start::Join(_) => {
                return self.consumer.subscribe(vec![topic.to_owned()]);
            }
            Start::Beginning => all_at(Offset::Beginning),
            Start::End | Start::Tail(0) => all_at(Offset::End),
            Start::Offset(offset) => all_at(Offset::Offset(offset)),
            Start::Tail(count) => all_at(Offset::Invalid).and_then(|mut offsets| {
                for (&partition, (first, end)) in
                    partitions.iter().zip(self.consumer.bounds(&offsets)?)
                {
                    offsets.set_partition_offset(
                        topic,
                        partition,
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

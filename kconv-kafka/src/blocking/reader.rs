use std::fmt;
use std::time::Duration;

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Message, Params, Result};
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::{Offset, TopicPartitionList};

use crate::client::{Client, Member, Positions, consumed, kafka_error, short_session};
use crate::config::topics;

const POLL_WAIT: Duration = Duration::from_millis(100);

const DEFAULTS: &[(&str, &str)] = &[
    // librdkafka wants a group's name even where it joins none.
    ("group.id", "kconv"),
    ("allow.auto.create.topics", "false"),
    ("fetch.wait.max.ms", "100"),
];

/// Where reading starts, in each partition.
#[derive(Clone, Debug, PartialEq, Eq)]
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

/// Reads one topic.
pub struct TopicReader {
    member: Member,
    is_in_group: bool,
}

/// The messages that were at hand.
#[derive(Debug)]
pub struct Batch<'a>(Vec<BorrowedMessage<'a>>);

impl TopicReader {
    /// Connects with a consumer's settings, Java's or librdkafka's, to one partition or all.
    pub fn open(
        params: &Params,
        topic: &str,
        partition: Option<i32>,
        start: &Start,
    ) -> Result<Self> {
        topics::check_name(topic).map_err(|error| error.with_kind(ErrorKind::Config))?;
        let (params, patience) = super::connect(params, DEFAULTS, Client::Consumer)?;
        // A command that is interrupted does not leave its group, and the next has to wait for that.
        let mut params = params
            .over(&short_session(&params))
            .with("enable.partition.eof", "true");
        if let Start::OffsetsOf(group) | Start::Join(group) = start {
            params.insert("group.id", group);
        }
        let mut member = Member::new(&params)?;
        if matches!(start, Start::Join(_)) {
            member.keep_alive(|| true)?;
        }
        member.needs_group = matches!(start, Start::OffsetsOf(_) | Start::Join(_));
        let reader = Self {
            member,
            is_in_group: matches!(start, Start::Join(_)),
        };
        let started = reader
            .partitions(topic, partition, patience)
            .and_then(|partitions| reader.start(topic, &partitions, start, patience));
        started
            .map(|()| reader)
            .map_err(|error| error.context(format!("cannot read {}", Quoted(topic))))
    }

    /// At most `most` messages; none if there are none for a moment. Commit the last batch first.
    pub fn next_batch(&self, most: usize) -> Result<Batch<'_>> {
        self.member.rebalance()?;
        self.member.poll(most, POLL_WAIT).map(Batch)
    }

    /// Whether each partition has been read to what was its end at some time.
    pub fn is_at_end(&self) -> bool {
        self.member.is_at_end()
    }

    /// As a member of a group, commits the first `count` messages of the latest batch.
    pub fn commit(&self, batch: &Batch<'_>, count: usize) -> Result<()> {
        let mut positions = Positions::default();
        match batch.0.get(..count).filter(|_| count < batch.0.len()) {
            _ if !self.is_in_group => {}
            Some(first) => positions.pass(first),
            None => self.member.pass_all(&mut positions),
        }
        if positions.is_empty() {
            return Ok(());
        }
        match self.member.commit(&positions) {
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!("the group may read some messages again: {error}");
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn partitions(&self, topic: &str, chosen: Option<i32>, patience: Duration) -> Result<Vec<i32>> {
        let metadata = self
            .member
            .consumer
            .fetch_metadata(Some(topic), patience)
            .map_err(|error| kafka_error(&error))?;
        match metadata
            .topics()
            .iter()
            .find_map(|topic| topic.error())
            .map(Code::from)
        {
            Some(Code::UnknownTopicOrPartition) => {
                return Err(Error::config("there is no such topic"));
            }
            Some(code) => return Err(kafka_error(&KafkaError::MetadataFetch(code))),
            None => {}
        }
        let all: Vec<_> = metadata
            .topics()
            .iter()
            .flat_map(|topic| topic.partitions())
            .map(|it| it.id())
            .collect();
        match chosen {
            None => Ok(all),
            Some(partition) if all.contains(&partition) => Ok(vec![partition]),
            Some(partition) => Err(Error::config(format!(
                "it has no partition {partition}, but {} from 0",
                all.len()
            ))),
        }
    }

    fn start(
        &self,
        topic: &str,
        partitions: &[i32],
        start: &Start,
        patience: Duration,
    ) -> Result<()> {
        let consumer = &self.member.consumer;
        let all_at = |offset| -> KafkaResult<_> {
            let mut list = TopicPartitionList::new();
            partitions
                .iter()
                .try_for_each(|&partition| list.add_partition_offset(topic, partition, offset))?;
            Ok(list)
        };
        let offsets = match *start {
            Start::Join(_) => {
                return self
                    .member
                    .subscribe(vec![topic.to_owned()])
                    .map_err(|error| kafka_error(&error));
            }
            Start::Beginning => all_at(Offset::Beginning),
            Start::End | Start::Tail(0) => all_at(Offset::End),
            Start::Offset(offset) => all_at(Offset::Offset(offset)),
            Start::Tail(count) => all_at(Offset::Invalid).and_then(|mut offsets| {
                for (&partition, (first, end)) in
                    partitions.iter().zip(self.member.bounds(&offsets)?)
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
                .and_then(|times| consumer.offsets_for_times(times, patience)),
            Start::OffsetsOf(ref group) => {
                let offsets =
                    all_at(Offset::Invalid).and_then(|all| self.member.group_offsets(&all));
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
            .and_then(|offsets| self.member.assign(&offsets))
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
        self.0.iter().map(consumed::read)
    }
}

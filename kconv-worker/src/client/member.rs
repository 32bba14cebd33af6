//! A consumer in a group, whose rebalances wait until its owner has flushed.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kconv::{ErrorKind, Result};
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientConfig, ClientContext, Message as _, Offset, TopicPartitionList};

use super::{Health, kafka_error};
use crate::lock;

/// A batch ends once it is this large, whatever its count.
const BATCH_BYTES: usize = 4 << 20;

/// A consumer. After each batch its owner looks at [`is_revoking`](Self::is_revoking), and calls
/// [`rebalance`](Self::rebalance).
pub(crate) struct Member {
    pub(crate) consumer: BaseConsumer<Deferring>,
    /// False for one that is given its partitions and offsets, and so needs no right to a group.
    pub(crate) needs_group: bool,
    is_paused: AtomicBool,
    /// The partitions whose end was reached, with `enable.partition.eof` and one topic.
    ended: Mutex<HashSet<i32>>,
}

/// Keeps a rebalance for later; librdkafka waits for the answer.
#[derive(Default)]
pub(crate) struct Deferring {
    health: Health,
    pending: Mutex<Option<Rebalance>>,
    is_closing: AtomicBool,
}

enum Rebalance {
    Assign(TopicPartitionList),
    Revoke(TopicPartitionList),
}

/// For each partition, the offset after the last message that was dealt with.
#[derive(Default)]
pub(crate) struct Positions(HashMap<String, HashMap<i32, i64>>);

impl Member {
    pub(crate) fn new(config: &ClientConfig) -> Result<Self> {
        let consumer = config
            .create_with_context(Deferring::default())
            .map_err(|error| kafka_error(&error))?;
        Ok(Self {
            consumer,
            needs_group: true,
            is_paused: AtomicBool::new(false),
            ended: Mutex::default(),
        })
    }

    /// The messages at hand, waiting only for the first. Errors that pass by themselves are logged.
    pub(crate) fn poll(&self, most: usize, wait: Duration) -> Result<Vec<BorrowedMessage<'_>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < most && bytes < BATCH_BYTES {
            match self.consumer.poll(if batch.is_empty() { wait } else { Duration::ZERO }) {
                Some(Ok(message)) => {
                    bytes += message.key_len() + message.payload_len();
                    batch.push(message);
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => {
                    lock(&self.ended).insert(partition);
                    break;
                }
                Some(Err(KafkaError::MessageConsumption(Code::GroupAuthorizationFailed)))
                    if !self.needs_group =>
                {
                    break;
                }
                Some(Err(error)) => match kafka_error(&error) {
                    error if error.kind() == ErrorKind::Unavailable => break,
                    error => {
                        let reason = self.consumer.context().health.last_trouble();
                        return Err(error.context(format!("cannot read from Kafka: {reason}")));
                    }
                },
                None => break,
            }
        }
        self.consumer.context().health.check().map(|()| batch)
    }

    /// Whether it has partitions, and has reached the end of each.
    pub(crate) fn is_at_end(&self) -> bool {
        let (assigned, ended) = (self.consumer.assignment().unwrap_or_default(), lock(&self.ended));
        assigned.count() > 0 && assigned.elements().iter().all(|it| ended.contains(&it.partition()))
    }

    /// Whether partitions are about to be taken away, so that now is the last time to commit.
    pub(crate) fn is_revoking(&self) -> bool {
        matches!(*lock(&self.consumer.context().pending), Some(Rebalance::Revoke(_)))
    }

    /// Carries out the rebalance that waits, if one does.
    pub(crate) fn rebalance(&self) -> Result<()> {
        let Some(rebalance) = lock(&self.consumer.context().pending).take() else { return Ok(()) };
        let done = rebalance.apply(&self.consumer).and_then(|()| self.apply_pause());
        done.map_err(|error| kafka_error(&error).context("cannot rebalance"))
    }

    /// A paused member stays in its group, as long as it is polled.
    pub(crate) fn set_paused(&self, is_paused: bool) -> Result<()> {
        if self.is_paused.swap(is_paused, Ordering::Relaxed) == is_paused {
            return Ok(());
        }
        self.apply_pause().map_err(|error| kafka_error(&error))
    }

    pub(crate) fn commit(&self, positions: &Positions) -> Result<()> {
        let mut offsets = TopicPartitionList::new();
        let listed = positions.0.iter().try_for_each(|(topic, partitions)| {
            partitions.iter().try_for_each(|(&partition, &next)| {
                offsets.add_partition_offset(topic, partition, Offset::Offset(next))
            })
        });
        let committed = listed.and_then(|()| self.consumer.commit(&offsets, CommitMode::Sync));
        committed.map_err(|error| kafka_error(&error).context("cannot commit offsets"))
    }

    /// Also resumes, since a partition that left while paused would come back paused.
    fn apply_pause(&self) -> KafkaResult<()> {
        let assigned = self.consumer.assignment()?;
        match self.is_paused.load(Ordering::Relaxed) {
            true => self.consumer.pause(&assigned),
            false => self.consumer.resume(&assigned),
        }
    }
}

/// Leaving the group is a rebalance too, and the consumer's own `drop` waits for its end.
impl Drop for Member {
    fn drop(&mut self) {
        self.consumer.context().is_closing.store(true, Ordering::Relaxed);
        let _ = self.rebalance();
    }
}

impl Rebalance {
    fn apply(&self, consumer: &BaseConsumer<Deferring>) -> KafkaResult<()> {
        match (self, consumer.rebalance_protocol()) {
            (Self::Assign(added), RebalanceProtocol::Cooperative) => {
                consumer.incremental_assign(added)
            }
            (Self::Revoke(lost), RebalanceProtocol::Cooperative) => {
                consumer.incremental_unassign(lost)
            }
            (Self::Assign(all), _) => consumer.assign(all),
            (Self::Revoke(_), _) => consumer.unassign(),
        }
    }
}

impl ClientContext for Deferring {
    fn error(&self, error: KafkaError, reason: &str) {
        // Closing cuts off the connections that are still being made.
        if !self.is_closing.load(Ordering::Relaxed) {
            self.health.error(error, reason);
        }
    }
}

impl ConsumerContext for Deferring {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        code: RDKafkaRespErr,
        partitions: &mut TopicPartitionList,
    ) {
        let rebalance = match code {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => {
                Rebalance::Assign(partitions.clone())
            }
            _ => Rebalance::Revoke(partitions.clone()),
        };
        match self.is_closing.load(Ordering::Relaxed) {
            true => drop(rebalance.apply(consumer)),
            false => *lock(&self.pending) = Some(rebalance),
        }
    }
}

impl Positions {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Moves past these messages, which are in the order in which they were read.
    pub(crate) fn pass(&mut self, messages: &[BorrowedMessage<'_>]) {
        let runs = messages.chunk_by(|one, next| {
            one.partition() == next.partition() && one.topic_ptr() == next.topic_ptr()
        });
        for last in runs.filter_map(<[_]>::last) {
            self.0
                .entry(last.topic().to_owned())
                .or_default()
                .insert(last.partition(), last.offset() + 1);
        }
    }
}

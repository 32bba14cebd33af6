//! A consumer that passes over no record unnoticed, and whose rebalances wait until its owner has flushed.

mod keep_alive;
mod offsets;
mod rebalance;
mod topic_ids;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Params, Result};
use rdkafka::TopicPartitionList;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;

use self::keep_alive::KeepAlive;
use self::rebalance::{Deferring, Rebalance};
use self::topic_ids::TopicIds;
use super::admin::REQUEST_TIMEOUT;
use super::reset::{self, Reset};
use super::{Client, Positions, kafka_error, translate};
use crate::lock;

/// A batch ends once it is this large, whatever its count.
const BATCH_BYTES: usize = 4 << 20;

/// A consumer. After each batch its owner looks at [`is_revoking`](Self::is_revoking), and calls
/// [`rebalance`](Self::rebalance).
pub(crate) struct Member {
    pub(crate) consumer: Arc<BaseConsumer<Deferring>>,
    /// False for one that is given its partitions and offsets, and so needs no right to a group.
    pub(crate) needs_group: bool,
    reset: Reset,
    ids: RefCell<TopicIds<Deferring>>,
    /// Where each partition was started, or what was last committed for it.
    saved: RefCell<Positions>,
    /// The subscription, from leaving the group until the partitions are gone and it joins anew.
    rejoining: RefCell<Option<Vec<String>>>,
    /// It waits until the messages before it have been handed out.
    failure: RefCell<Option<KafkaError>>,
    is_paused: Cell<bool>,
    /// The partitions whose end was reached, with `enable.partition.eof` and one topic.
    ended: RefCell<HashSet<i32>>,
    keep_alive: Option<KeepAlive>,
}

impl Member {
    /// From a consumer's settings, before translation.
    pub(crate) fn new(params: &Params) -> Result<Self> {
        let (mut config, reset) = (translate(params, Client::Consumer)?, Reset::of(params));
        let consumer = config
            .set(reset::NAME, reset.native())
            .create_with_context(Deferring::default());
        let consumer = Arc::new(consumer.map_err(|error| kafka_error(&error))?);
        Ok(Self {
            ids: RefCell::new(TopicIds::new(&consumer, REQUEST_TIMEOUT)),
            consumer,
            needs_group: true,
            reset,
            saved: RefCell::default(),
            rejoining: RefCell::default(),
            failure: RefCell::default(),
            is_paused: Cell::new(false),
            ended: RefCell::default(),
            keep_alive: None,
        })
    }

    /// Stays in the group however long a batch takes, for as long as `is_wanted` says so.
    pub(crate) fn keep_alive(
        &mut self,
        is_wanted: impl Fn() -> bool + Send + 'static,
    ) -> Result<()> {
        self.keep_alive = Some(KeepAlive::start(Arc::clone(&self.consumer), is_wanted)?);
        Ok(())
    }

    /// Joins the group for these topics, or leaves it if there are none.
    pub(crate) fn subscribe(&self, topics: Vec<String>) -> KafkaResult<()> {
        match &mut *self.rejoining.borrow_mut() {
            Some(later) => *later = topics,
            None if topics.is_empty() => self.consumer.unsubscribe(),
            None => self
                .consumer
                .subscribe(&Vec::from_iter(topics.iter().map(String::as_str)))?,
        }
        Ok(())
    }

    /// Reads these partitions from these offsets, in no group.
    pub(crate) fn assign(&self, offsets: &TopicPartitionList) -> KafkaResult<()> {
        self.learn_ids(offsets)?;
        self.note_starts(offsets);
        self.consumer.assign(offsets)
    }

    /// The messages at hand, waiting only for the first. Errors that pass by themselves are logged.
    pub(crate) fn poll(&self, most: usize, wait: Duration) -> Result<Vec<BorrowedMessage<'_>>> {
        self.consumer.context().health.check()?;
        self.check_topics(false)?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        let mut failure = self.failure.take();
        while failure.is_none() && batch.len() < most && bytes < BATCH_BYTES {
            match self.consumer.poll(if batch.is_empty() {
                wait
            } else {
                Duration::ZERO
            }) {
                Some(Ok(message)) => {
                    bytes += message.key_len() + message.payload_len();
                    batch.push(message);
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => {
                    self.ended.borrow_mut().insert(partition);
                    break;
                }
                Some(Err(error)) => failure = Some(error),
                None => break,
            }
        }
        match failure {
            Some(error) if batch.is_empty() => self.judge(&error)?,
            later => *self.failure.borrow_mut() = later,
        }
        // What was polled counts as read, so no error may take its place.
        Ok(batch)
    }

    /// Whether it has partitions, and has reached the end of each.
    pub(crate) fn is_at_end(&self) -> bool {
        let (assigned, ended) = (
            self.consumer.assignment().unwrap_or_default(),
            self.ended.borrow(),
        );
        assigned.count() > 0
            && assigned
                .elements()
                .iter()
                .all(|it| ended.contains(&it.partition()))
    }

    /// Whether partitions are about to be taken away, so that now is the last time to commit.
    pub(crate) fn is_revoking(&self) -> bool {
        matches!(
            *lock(&self.consumer.context().pending),
            Some(Rebalance::Revoke(_))
        )
    }

    /// Carries out the rebalance that waits, if one does. In an outage it goes on waiting.
    pub(crate) fn rebalance(&self) -> Result<()> {
        let pending = &self.consumer.context().pending;
        let Some(rebalance) = lock(pending).take() else {
            return Ok(());
        };
        let failed = |error| kafka_error(&error).context("cannot rebalance");
        let rebalance = match &rebalance {
            Rebalance::Revoke(_) => rebalance,
            Rebalance::Assign(partitions) => match self.group_offsets(partitions).map_err(failed) {
                Ok(offsets) => {
                    self.note_starts(&offsets);
                    Rebalance::Assign(offsets)
                }
                Err(error) => {
                    *lock(pending) = Some(rebalance);
                    return (error.kind() == ErrorKind::Unavailable)
                        .then(|| tracing::warn!("{error}"))
                        .ok_or(error);
                }
            },
        };
        rebalance
            .apply(&self.consumer)
            .and_then(|()| self.after_rebalance())
            .map_err(failed)
    }

    /// A paused member stays in its group.
    pub(crate) fn set_paused(&self, is_paused: bool) -> Result<()> {
        if self.is_paused.replace(is_paused) == is_paused {
            return Ok(());
        }
        self.check_topics(!is_paused)?;
        self.apply_pause().map_err(|error| kafka_error(&error))
    }

    /// If a topic was deleted and created again, a member of a group joins anew, to be given the
    /// new topic's partitions from their start.
    fn check_topics(&self, is_urgent: bool) -> Result<()> {
        if self.rejoining.borrow().is_some() {
            return Ok(());
        }
        let Some(topic) = self.ids.borrow_mut().find_replaced(is_urgent) else {
            return Ok(());
        };
        let problem = format!("the topic {} was deleted and created again", Quoted(&topic));
        let subscription = self
            .consumer
            .subscription()
            .map_err(|error| kafka_error(&error))?;
        if subscription.count() == 0 {
            return Err(Error::io(problem).with_help("run the command again to read the new one"));
        }
        tracing::warn!("{problem}, so it is read as a new one; what was unread of the old is gone");
        let topics = subscription
            .elements()
            .iter()
            .map(|it| it.topic().to_owned())
            .collect();
        self.rejoining.replace(Some(topics));
        self.consumer.unsubscribe();
        self.apply_pause().map_err(|error| kafka_error(&error))
    }

    fn after_rebalance(&self) -> KafkaResult<()> {
        let assigned = self.consumer.assignment()?;
        let topics: HashSet<_> = assigned
            .elements()
            .iter()
            .map(|it| it.topic().to_owned())
            .collect();
        self.ids.borrow_mut().retain(|topic| topics.contains(topic));
        let subscription = self
            .rejoining
            .borrow_mut()
            .take_if(|_| assigned.count() == 0);
        if let Some(topics) = subscription {
            self.ended.borrow_mut().clear();
            self.subscribe(topics)?;
        }
        self.apply_pause()
    }

    /// Also resumes, since a partition that left while paused would come back paused.
    fn apply_pause(&self) -> KafkaResult<()> {
        let assigned = self.consumer.assignment()?;
        match self.is_paused.get() || self.rejoining.borrow().is_some() {
            true => self.consumer.pause(&assigned),
            false => self.consumer.resume(&assigned),
        }
    }

    /// Fails unless the error passes by itself.
    fn judge(&self, error: &KafkaError) -> Result<()> {
        let reason = self.consumer.context().health.last_trouble();
        match (error.rdkafka_error_code(), kafka_error(error)) {
            (Some(Code::GroupAuthorizationFailed), _) if !self.needs_group => Ok(()),
            (Some(Code::AutoOffsetReset), _) => {
                self.check_topics(true)?;
                match self.rejoining.borrow().is_some() {
                    true => Ok(()),
                    false => Err(self.find_loss().unwrap_or_else(|| reset::lost(reason))),
                }
            }
            (_, error) if error.kind() == ErrorKind::Unavailable => Ok(()),
            (_, error) => Err(error.context(format!("cannot read from Kafka: {reason}"))),
        }
    }
}

/// Leaving the group is a rebalance too, and the consumer's own `drop` waits for its end.
impl Drop for Member {
    fn drop(&mut self) {
        let context = self.consumer.context();
        context.is_closing.store(true, Ordering::Relaxed);
        let pending = lock(&context.pending).take();
        let _ = pending.map(|rebalance| rebalance.apply(&self.consumer));
    }
}

//! Telling a topic from an earlier one of its name.
//!
//! When a topic is deleted and created again, librdkafka reads on at the offset that it had.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};

use crate::native::LoggedIn;
use crate::native::TopicIdRequest;

const INTERVAL: Duration = Duration::from_secs(5);

/// The ids that a consumer's topics had when it was given their partitions.
pub(super) struct TopicIds<C: ConsumerContext> {
    consumer: Arc<LoggedIn<BaseConsumer<C>>>,
    timeout: Duration,
    cluster: String,
    ids: BTreeMap<String, u128>,
    /// Those that have not failed to answer.
    brokers: Vec<i32>,
    pending: Option<TopicIdRequest<C>>,
    last_request: Instant,
}

impl<C: ConsumerContext> TopicIds<C> {
    pub(super) fn new(consumer: &Arc<LoggedIn<BaseConsumer<C>>>, timeout: Duration) -> Self {
        Self {
            consumer: Arc::clone(consumer),
            timeout,
            cluster: String::new(),
            ids: BTreeMap::new(),
            brokers: Vec::new(),
            pending: None,
            last_request: Instant::now(),
        }
    }

    /// Asks for the ids of the topics that are new to it. It blocks.
    pub(super) fn learn(&mut self, mut topics: BTreeSet<String>) -> KafkaResult<()> {
        topics.retain(|topic| !self.ids.contains_key(topic));
        let Some(first) = topics.first() else {
            return Ok(());
        };
        let metadata = self.consumer.fetch_metadata(Some(first), self.timeout)?;
        self.brokers = metadata
            .brokers()
            .iter()
            .map(|broker| broker.id())
            .collect();
        // So that the regular requests of many consumers spread over the brokers.
        fastrand::shuffle(&mut self.brokers);
        self.cluster = self
            .consumer
            .client()
            .fetch_cluster_id(self.timeout)
            .unwrap_or_default();
        let answer = self.request(topics.iter()).answer(self.timeout * 2);
        self.ids
            .extend(answer.unwrap_or(Err(KafkaError::AdminOp(Code::OperationTimedOut)))?);
        Ok(())
    }

    pub(super) fn get(&self, topic: &str) -> Option<u128> {
        self.ids.get(topic).copied()
    }

    pub(super) fn retain(&mut self, is_read: impl Fn(&str) -> bool) {
        self.ids.retain(|topic, _| is_read(topic));
        // Its answer could be about a topic that was just given up.
        self.pending = None;
    }

    /// A topic that has another id by now. Unless it `is_urgent`, this asks only now and then, and
    /// waits for no answer: on its connection a fetch may be waiting for records.
    pub(super) fn find_replaced(&mut self, is_urgent: bool) -> Option<String> {
        let is_due = is_urgent || self.pending.is_none() && self.last_request.elapsed() > INTERVAL;
        if is_due && !self.ids.is_empty() {
            (self.pending, self.last_request) =
                (Some(self.request(self.ids.keys())), Instant::now());
        }
        let wait = if is_urgent {
            self.timeout
        } else {
            Duration::ZERO
        };
        let answer = self.pending.as_ref()?.answer(wait)?;
        self.pending = None;
        if answer.is_err() {
            self.brokers.pop();
        }
        let mut ids = answer.ok()?.into_iter();
        ids.find(|(topic, id)| self.ids.get(topic).is_some_and(|known| known != id))
            .map(|it| it.0)
    }

    /// The metadata for a committed offset, which says what topic it is an offset of. Kafka forgets
    /// a deleted topic's offsets, but takes a late commit for one of the new topic.
    pub(super) fn label(&self, topic: &str) -> Option<String> {
        self.ids
            .get(topic)
            .map(|id| format!("{}{id:032x}", self.label_start(topic)))
    }

    /// A label from another cluster or topic has come with a mirrored offset, and says nothing.
    pub(super) fn is_of_earlier_topic(&self, topic: &str, label: &str) -> bool {
        label.starts_with(&self.label_start(topic))
            && self.label(topic).is_some_and(|it| it != label)
    }

    fn label_start(&self, topic: &str) -> String {
        format!("kconv-1 {} {topic} ", self.cluster)
    }

    fn request<'a>(&self, topics: impl Iterator<Item = &'a String>) -> TopicIdRequest<C> {
        TopicIdRequest::send(
            &self.consumer,
            topics,
            self.brokers.last().copied(),
            self.timeout,
        )
    }
}

//! A producer that knows how far Kafka has acknowledged.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use kconv::internal::text::Quoted;
use kconv::{Error, Message, Result};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::producer::{
    BaseRecord, DeliveryResult, Producer as _, ProducerContext, ThreadedProducer,
};
use rdkafka::{ClientConfig, ClientContext, Message as _};
use tokio::sync::Notify;

use super::{Health, kafka_error};
use crate::conversions::base_record;
use crate::{lock, topics};

const FULL_QUEUE_WAIT: Duration = Duration::from_millis(5);
const TOO_LARGE: &str = "set the producer's `max.request.size` and the topic's `max.message.bytes` alike, and high enough";

/// Sends in order, and counts. After the first failed delivery the count stands still for good:
/// a broker refuses whole batches, so no record can be blamed and skipped.
pub(crate) struct Producer(ThreadedProducer<Deliveries>);

#[derive(Default)]
struct Deliveries {
    ledger: Mutex<Ledger>,
    health: Health,
    /// Rung when nothing is outstanding any more, and at any error.
    bell: Notify,
}

#[derive(Default)]
struct Ledger {
    /// This many of the first messages are acknowledged.
    acknowledged: usize,
    /// For each message after those, whether it is.
    window: VecDeque<bool>,
    failure: Option<Error>,
}

impl Producer {
    pub(crate) fn new(config: &ClientConfig) -> Result<Self> {
        config
            .create_with_context(Deliveries::default())
            .map(Self)
            .map_err(|error| kafka_error(&error))
    }

    /// Queues a message, and waits while the queue is full. Only a data error is the message's fault.
    pub(crate) async fn send(&self, message: &Message<'_>) -> Result<()> {
        topics::check_name(&message.topic)?;
        if message.timestamp.is_some_and(i64::is_negative)
            || message.partition.is_some_and(i32::is_negative)
        {
            return Err(unsent(
                Error::data("its timestamp or partition is negative"),
                &message.topic,
            ));
        }
        while !self.try_send(message).map_err(|error| unsent(error, &message.topic))? {
            self.check()?;
            tokio::time::sleep(FULL_QUEUE_WAIT).await;
        }
        Ok(())
    }

    /// How many messages were queued.
    pub(crate) fn sent(&self) -> usize {
        let ledger = lock(&self.0.context().ledger);
        ledger.acknowledged + ledger.window.len()
    }

    /// How many of the first messages Kafka has acknowledged, with no gap.
    pub(crate) fn acknowledged(&self) -> usize {
        lock(&self.0.context().ledger).acknowledged
    }

    /// Fails once a delivery has failed.
    pub(crate) fn check(&self) -> Result<()> {
        let deliveries = self.0.context();
        deliveries.health.check()?;
        lock(&deliveries.ledger).failure.clone().map_or(Ok(()), Err)
    }

    /// Waits until all that was sent is acknowledged.
    pub(crate) async fn settle(&self) -> Result<()> {
        self.wait_until(|| self.acknowledged() == self.sent()).await
    }

    /// Waits for a failure.
    pub(crate) async fn watch(&self) -> Result<()> {
        self.wait_until(|| false).await
    }

    async fn wait_until(&self, is_done: impl Fn() -> bool) -> Result<()> {
        loop {
            let rung = self.0.context().bell.notified();
            self.check()?;
            if is_done() {
                return Ok(());
            }
            rung.await;
        }
    }

    /// False if the queue is full.
    fn try_send(&self, message: &Message<'_>) -> Result<bool> {
        let BaseRecord { topic, partition, payload, key, timestamp, headers, .. } =
            base_record(message);
        // Held across the call, so that the delivery finds its place in the window.
        let mut ledger = lock(&self.0.context().ledger);
        let delivery_opaque = ledger.acknowledged + ledger.window.len();
        match self.0.send(BaseRecord {
            topic,
            partition,
            payload,
            key,
            timestamp,
            headers,
            delivery_opaque,
        }) {
            Ok(()) => ledger.window.push_back(false),
            Err((error, _)) => {
                return match error.rdkafka_error_code() {
                    Some(Code::QueueFull)
                        if self.0.in_flight_count() > 0 || !ledger.window.is_empty() =>
                    {
                        Ok(false)
                    }
                    Some(Code::QueueFull) => {
                        Err(Error::config("it is larger than the producer's whole queue")
                            .with_help("raise `buffer.memory`"))
                    }
                    Some(Code::MessageSizeTooLarge) => {
                        Err(Error::data("it is too large for Kafka").with_help(TOO_LARGE))
                    }
                    _ => Err(undelivered(&error)),
                };
            }
        }
        Ok(true)
    }
}

impl ClientContext for Deliveries {
    fn error(&self, error: KafkaError, reason: &str) {
        self.health.error(error, reason);
        self.bell.notify_waiters();
    }
}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, number: usize) {
        let ledger = &mut *lock(&self.ledger);
        match result {
            Ok(_) => ledger.acknowledge(number),
            Err((error, message)) => {
                ledger.failure.get_or_insert_with(|| unsent(undelivered(error), message.topic()));
            }
        }
        if result.is_err() || ledger.window.is_empty() {
            self.bell.notify_waiters();
        }
    }
}

impl Ledger {
    fn acknowledge(&mut self, number: usize) {
        if let Some(is_acknowledged) = self.window.get_mut(number.wrapping_sub(self.acknowledged)) {
            *is_acknowledged = true;
        }
        while self.window.pop_front_if(|is_acknowledged| *is_acknowledged).is_some() {
            self.acknowledged += 1;
        }
    }
}

/// librdkafka has given up, so this is never the kind of error that is worth another try.
fn undelivered(cause: &KafkaError) -> Error {
    let error = match kafka_error(cause) {
        error if error.kind() == kconv::ErrorKind::Unavailable => {
            error.with_kind(kconv::ErrorKind::Io)
        }
        error => error,
    };
    match cause.rdkafka_error_code() {
        Some(Code::MessageSizeTooLarge | Code::MessageBatchTooLarge) => error.with_help(TOO_LARGE),
        Some(Code::UnknownTopic | Code::UnknownTopicOrPartition) => {
            error.with_help("create the topic")
        }
        Some(Code::InvalidRecord) => {
            error.with_help("a compacted topic takes no message without a key")
        }
        _ => error,
    }
}

fn unsent(error: Error, topic: &str) -> Error {
    error.context(format!("cannot send a message to {}", Quoted(topic)))
}

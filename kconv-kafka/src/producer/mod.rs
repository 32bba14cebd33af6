//! A producer that knows how far Kafka has acknowledged, and which messages it has refused.

mod ledger;
mod poller;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use kconv::{Error, Loss, Message, Result};
use rdkafka::ClientConfig;
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::{BaseRecord, Producer as _};

pub use self::ledger::Refusal;
use self::ledger::{Shared, TOO_LARGE, undelivered, unsent};
use self::poller::{Current, Poller};
use crate::config::topics;
use crate::conversions::base_record;
use crate::lock;

const FULL_QUEUE_WAIT: Duration = Duration::from_millis(5);

/// Sends in order, and counts. Each message goes with an origin `T`, which its sender gets back if
/// the broker refuses that message. After any other failed delivery the count stands still for good.
pub(crate) struct Producer<T: Send + 'static> {
    shared: Arc<Shared<T>>,
    current: Current<T>,
    poller: Option<JoinHandle<()>>,
    loss: Loss,
}

/// What a producer does with a message that cannot be written as it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct SendRules {
    /// Whether the messages behind one that the broker refuses are still sent.
    pub goes_on: bool,
    /// With `precision`, a timestamp of 0 is sent as 1.
    pub loss: Loss,
}

impl<T: Send + 'static> Producer<T> {
    pub(crate) fn new(config: &ClientConfig, rules: SendRules) -> Result<Self> {
        let (shared, current) = (
            Arc::new(Shared::new(rules.goes_on)),
            Arc::new(Mutex::new(None)),
        );
        let poller = Poller::start(config.clone(), Arc::clone(&shared), Arc::clone(&current))?;
        Ok(Self {
            shared,
            current,
            poller: Some(poller),
            loss: rules.loss,
        })
    }

    /// Queues a message, and waits while the queue is full. Only a data error is the message's fault.
    pub(crate) async fn send(&self, message: &Message<'_>, mut origin: T) -> Result<()> {
        topics::check_name(&message.topic)?;
        let unsent = |error| unsent(error, &message.topic);
        let timestamp = match (message.timestamp, message.partition) {
            (Some(..0), _) | (_, Some(..0)) => {
                return Err(unsent(Error::data(
                    "its timestamp or partition is negative",
                )));
            }
            (Some(0), _) if self.loss.contains(Loss::PRECISION) => Some(1),
            (Some(0), _) => {
                let problem = "librdkafka would replace its timestamp of 0 with the present time";
                return Err(unsent(Error::data(problem))
                    .with_help("`allow.loss=precision` sends it as 1, a millisecond later"));
            }
            (timestamp, _) => timestamp,
        };
        while let Some(kept) = self.try_send(message, timestamp, origin).map_err(unsent)? {
            self.check()?;
            tokio::time::sleep(FULL_QUEUE_WAIT).await;
            origin = kept;
        }
        Ok(())
    }

    /// How many messages were queued.
    pub(crate) fn sent(&self) -> usize {
        lock(&self.shared.ledger).sent()
    }

    /// How many of the first messages Kafka has acknowledged or were passed, with no gap.
    pub(crate) fn acknowledged(&self) -> usize {
        lock(&self.shared.ledger).acknowledged
    }

    /// The messages that the broker has refused since the last call.
    pub(crate) fn take_refusals(&self) -> Vec<Refusal<T>> {
        std::mem::take(&mut lock(&self.shared.ledger).refusals)
    }

    /// Lets the count go past a refused message that has been dealt with.
    pub(crate) fn pass(&self, number: usize) {
        lock(&self.shared.ledger).pass(number);
    }

    /// Fails once a delivery has failed, and never with a data error.
    pub(crate) fn check(&self) -> Result<()> {
        self.shared.check()
    }

    /// Waits until Kafka has acknowledged or refused all that was sent.
    pub(crate) async fn settle(&self) -> Result<()> {
        self.wait_until(|| lock(&self.shared.ledger).outstanding == 0)
            .await?;
        self.check()
    }

    /// Waits until there are refusals to take, or a delivery has failed.
    pub(crate) async fn wait_for_refusals(&self) -> Result<()> {
        self.wait_until(|| !lock(&self.shared.ledger).refusals.is_empty())
            .await
    }

    /// `is_done` is asked when nothing is outstanding any more, and at any error.
    pub(crate) async fn wait_until(&self, is_done: impl Fn() -> bool) -> Result<()> {
        loop {
            let rung = self.shared.bell.notified();
            if is_done() {
                return Ok(());
            }
            self.check()?;
            rung.await;
        }
    }

    /// Gives the origin back if the message has to wait.
    fn try_send(
        &self,
        message: &Message<'_>,
        timestamp: Option<i64>,
        origin: T,
    ) -> Result<Option<T>> {
        let current = lock(&self.current);
        let Some(client) = &*current else {
            return Ok(Some(origin));
        };
        let BaseRecord {
            topic,
            partition,
            payload,
            key,
            headers,
            ..
        } = base_record(message);
        // Held across the call, so that the delivery finds its place in the window.
        let mut ledger = lock(&self.shared.ledger);
        let delivery_opaque = ledger.sent();
        let record = BaseRecord {
            topic,
            partition,
            payload,
            key,
            timestamp,
            headers,
            delivery_opaque,
        };
        let Err((error, _)) = client.send(record) else {
            ledger.add(origin, timestamp);
            return Ok(None);
        };
        match error.rdkafka_error_code() {
            // The poller replaces such a client, or says why it cannot.
            Some(Code::Fatal) => Ok(Some(origin)),
            // A message keeps its room until its report has been dropped.
            Some(Code::QueueFull) if ledger.outstanding > 0 || client.in_flight_count() > 0 => {
                Ok(Some(origin))
            }
            Some(Code::QueueFull) => Err(Error::config(
                "it is larger than the producer's whole queue",
            )
            .with_help("raise `buffer.memory`")),
            Some(Code::MessageSizeTooLarge) => {
                Err(Error::data("it is too large for Kafka").with_help(TOO_LARGE))
            }
            _ => Err(undelivered(&error, partition.unwrap_or(-1))),
        }
    }
}

impl<T: Send + 'static> Drop for Producer<T> {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Ordering::Relaxed);
        let _ = self.poller.take().map(JoinHandle::join);
    }
}

//! A producer that knows how far Kafka has acknowledged, and which messages it has refused.

mod deliveries;
mod poller;
mod stall;
mod transactions;

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use kconv::{Error, Loss, Message, Params, Result, check_topic_name};
use rdkafka::error::RDKafkaErrorCode as Code;
use rdkafka::producer::{BaseRecord, Producer as _};
use tokio::sync::Notify;

pub use self::deliveries::{Delivery, Refusal};
use self::deliveries::{Shared, TOO_LARGE, cannot_send, undelivered};
use self::poller::{Current, Poller};
use self::transactions::Transactional;
pub(crate) use self::transactions::size_in_batch;
pub use self::transactions::{fence_producers, is_fenced};
use crate::conversions::base_record;
use crate::lock;
use crate::outage::OutageMark;
use crate::settings::{Client, translate};

/// Sends messages in order, and knows how far Kafka has acknowledged them.
///
/// Messages are numbered from 0. Each goes with an origin `T`, which comes back in its [`Refusal`]
/// or [`Delivery`]. A broker refuses whole batches; the producer finds the message that is to blame,
/// and sends the others again. Any other failed delivery fails the producer for good.
///
/// One that is [`transactional`](Self::transactional) writes all or nothing.
///
/// It waits out an outage. Meanwhile a call that waits marks its thread as [`Retrying`](kconv::Retrying).
///
/// Dropping it discards what is still queued, so [`flush`](Self::flush) first.
///
/// ```no_run
/// # use kconv_kafka::{Producer, SendRules};
/// # async fn run(params: &kconv::Params, message: &kconv::Message<'_>) -> kconv::Result<()> {
/// let producer = Producer::new(params, SendRules::default())?;
/// producer.report_deliveries();
/// producer.send(message, "the first").await?;
/// producer.flush().await?;
/// for delivery in producer.take_deliveries() {
///     println!("{} is at {:?}", delivery.origin, delivery.offset);
/// }
/// # Ok(())
/// # }
/// ```
pub struct Producer<T: Send + 'static = ()> {
    shared: Arc<Shared<T>>,
    current: Current<T>,
    poller: Option<JoinHandle<()>>,
    loss: Loss,
    transactional: Option<Transactional<T>>,
}

/// What a producer does with a message that cannot be written as it is. By default a refused
/// message ends all sending, and nothing is changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct SendRules {
    skips_refused: bool,
    loss: Loss,
}

impl SendRules {
    /// Sets whether the messages behind one that the broker refuses are still sent.
    #[must_use]
    pub fn with_refused_skipped(self, skips_refused: bool) -> Self {
        Self {
            skips_refused,
            ..self
        }
    }

    /// Sets what may be lost. With `precision` a timestamp of 0, which librdkafka cannot send, is
    /// sent as 1.
    #[must_use]
    pub fn with_allowed_loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }
}

impl<T: Send + 'static> Producer<T> {
    /// Takes a producer's settings, and starts to connect.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check_with_client`](crate::settings::check_with_client).
    pub fn new(params: &Params, rules: SendRules) -> Result<Self> {
        let config = translate(params, Client::Producer)?;
        let (shared, current) = (Arc::new(Shared::new(rules)), Arc::new(Mutex::new(None)));
        let poller = Poller::start(config, Arc::clone(&shared), Arc::clone(&current))?;
        Ok(Self {
            shared,
            current,
            poller: Some(poller),
            loss: rules.loss,
            transactional: None,
        })
    }

    /// Queues a copy of a message, and waits while the queue is full. A message that has no
    /// partition gets the one that Java would choose for its key.
    ///
    /// # Errors
    ///
    /// A data error if this message cannot be sent; it then takes no number. Any other kind is the
    /// producer's failure.
    pub async fn send(&self, message: &Message<'_>, origin: T) -> Result<()> {
        if let Some(transactional) = &self.transactional {
            self.admit(transactional, message)?;
        }
        self.queue(message, origin).await
    }

    #[inline]
    async fn queue(&self, message: &Message<'_>, origin: T) -> Result<()> {
        match self.offer(message, origin)? {
            None => Ok(()),
            Some(origin) => self.queue_later(message, origin).await,
        }
    }

    pub(crate) fn send_blocking(&self, message: &Message<'_>, origin: T) -> Result<()> {
        match self.offer(message, origin)? {
            None => Ok(()),
            Some(origin) => pollster::block_on(self.queue_later(message, origin)),
        }
    }

    async fn queue_later(&self, message: &Message<'_>, mut origin: T) -> Result<()> {
        let mut outage = OutageMark::default();
        loop {
            // Made before the offer, so that room which comes right after it is not missed.
            let progress = self.shared.progressed.notified();
            let Some(kept) = self.offer(message, origin)? else {
                return Ok(());
            };
            origin = kept;
            self.shared.mark_stall(&mut outage);
            progress.await;
        }
    }

    /// How many messages were queued.
    pub fn sent(&self) -> usize {
        lock(&self.shared.deliveries).sent()
    }

    /// How many of the first messages Kafka has acknowledged or were passed, with no gap.
    pub fn acknowledged(&self) -> usize {
        lock(&self.shared.deliveries).acknowledged
    }

    /// The messages that the broker has refused since the last call.
    pub fn take_refusals(&self) -> Vec<Refusal<T>> {
        std::mem::take(&mut lock(&self.shared.deliveries).refusals)
    }

    /// The messages that were written since the last call, after
    /// [`report_deliveries`](Self::report_deliveries). Those of one partition are in order.
    pub fn take_deliveries(&self) -> Vec<Delivery<T>> {
        let reports = &mut lock(&self.shared.deliveries).reports;
        reports.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Lets [`acknowledged`](Self::acknowledged) go past a refused message that has been dealt with.
    pub fn pass(&self, number: usize) {
        lock(&self.shared.deliveries).pass_refused(number);
        self.shared.progressed.notify_waiters();
    }

    /// Keeps each [`Delivery`] from here on, until [`take_deliveries`](Self::take_deliveries) takes it.
    pub fn report_deliveries(&self) {
        lock(&self.shared.deliveries)
            .reports
            .get_or_insert_default();
    }

    /// Fails once a delivery has failed, and never with a data error.
    pub fn check(&self) -> Result<()> {
        self.shared.check()
    }

    /// Waits until Kafka has acknowledged or refused all that was sent.
    pub async fn flush(&self) -> Result<()> {
        self.wait_until(|| lock(&self.shared.deliveries).outstanding == 0)
            .await?;
        self.check()
    }

    /// Waits until [`acknowledged`](Self::acknowledged) has reached `count`, or a delivery has failed.
    pub async fn wait_for_acknowledged(&self, count: usize) -> Result<()> {
        self.wait_on(&self.shared.progressed, || self.acknowledged() >= count)
            .await
    }

    /// Waits until there are refusals to take, or a delivery has failed.
    pub async fn wait_for_refusals(&self) -> Result<()> {
        self.wait_until(|| !lock(&self.shared.deliveries).refusals.is_empty())
            .await
    }

    /// Waits until `is_done`, or until a delivery has failed. That is asked at once, whenever Kafka
    /// has answered for all that was sent, and at each refusal.
    pub async fn wait_until(&self, is_done: impl Fn() -> bool) -> Result<()> {
        self.wait_on(&self.shared.changed, is_done).await
    }

    async fn wait_on(&self, changes: &Notify, is_done: impl Fn() -> bool) -> Result<()> {
        let mut outage = OutageMark::default();
        loop {
            // Made before the look, so that a change right after it is not missed.
            let change = changes.notified();
            if is_done() {
                return Ok(());
            }
            self.check()?;
            self.shared.mark_stall(&mut outage);
            change.await;
        }
    }

    /// Gives the origin back if the message has to wait.
    fn offer(&self, message: &Message<'_>, origin: T) -> Result<Option<T>> {
        check_topic_name(&message.topic)?;
        let queued = self
            .timestamp_of(message)
            .and_then(|timestamp| self.try_send(message, timestamp, origin));
        match queued.map_err(|error| cannot_send(error, &message.topic))? {
            None => Ok(None),
            kept => self.check().map(|()| kept),
        }
    }

    /// To librdkafka a timestamp of 0 and a partition of -1 mean that there is none.
    fn timestamp_of(&self, message: &Message<'_>) -> Result<Option<i64>> {
        match (message.timestamp, message.partition) {
            (Some(..0), _) | (_, Some(..0)) => {
                Err(Error::data("its timestamp or partition is negative"))
            }
            (Some(0), _) if self.loss.contains(Loss::PRECISION) => Ok(Some(1)),
            (Some(0), _) => {
                let problem = "librdkafka would replace its timestamp of 0 with the present time";
                Err(Error::data(problem)
                    .with_help("`allow.loss=precision` sends it as 1, a millisecond later"))
            }
            (timestamp, _) => Ok(timestamp),
        }
    }

    fn try_send(
        &self,
        message: &Message<'_>,
        timestamp: Option<i64>,
        origin: T,
    ) -> Result<Option<T>> {
        // Held to the end, so that the poller cannot replace the client between this look and the
        // send.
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
        let mut deliveries = lock(&self.shared.deliveries);
        // The caller then hears of the failure. Later messages would only be written twice.
        if deliveries.failure.is_some() {
            return Ok(Some(origin));
        }
        let delivery_opaque = deliveries.sent();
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
            deliveries.add(origin, timestamp);
            return Ok(None);
        };
        match error.rdkafka_error_code() {
            // The poller replaces such a client, or says why it cannot.
            Some(Code::Fatal) => Ok(Some(origin)),
            // Its transaction has failed, and the poller finds out why.
            Some(Code::State) => {
                deliveries.was_discarded = true;
                Ok(Some(origin))
            }
            // A message keeps its room until its report has been dropped.
            Some(Code::QueueFull) if deliveries.outstanding > 0 || client.in_flight_count() > 0 => {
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

impl<T: Send + 'static> fmt::Debug for Producer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producer").finish_non_exhaustive()
    }
}

impl<T: Send + 'static> Drop for Producer<T> {
    fn drop(&mut self) {
        self.shared.is_closing.store(true, Ordering::Relaxed);
        if let Some(poller) = self.poller.take() {
            poller.thread().unpark();
            let _ = poller.join();
        }
    }
}

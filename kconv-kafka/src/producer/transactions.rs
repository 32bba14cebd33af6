//! Writing in transactions, and fencing other producers.
//!
//! A transactional client cannot be replaced without losing its transaction, so
//! nothing is sent again here: the first failed delivery fails the producer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kconv::text::Quoted;
use kconv::{Error, Message, Params, Result};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::Producer as _;
use tokio::task::JoinSet;

use super::deliveries::{Fenced, Mode, Reports, Shared, TOO_LARGE, cannot_send, undelivered};
use super::poller::{Client, take_event};
use super::stall::StallCheck;
use super::{Producer, SendRules};
use crate::errors::{NO_TRANSACTIONS, kafka_error};
use crate::native::events::ProducerEvents;
use crate::outage::OutageMark;
use crate::settings::{self, number};
use crate::{MemberOffsets, REQUEST_TIMEOUT, lock, spawn_blocking};

const POLL_WAIT: Duration = Duration::from_millis(100);
/// A broker hangs up on a request above 100 MiB.
const LARGEST_MESSAGE: usize = 99_000_000;
/// The most that a batch adds to a message, and to each of its headers.
const MESSAGE_OVERHEAD: usize = 36;
const HEADER_OVERHEAD: usize = 10;
/// Each costs a client with its threads.
const FENCED_AT_ONCE: usize = 8;

/// What only a transactional producer has.
pub(super) struct Transactional<T: Send + 'static> {
    client: Arc<Client<T>>,
    is_open: AtomicBool,
    /// `max.request.size`, which the client itself is not held to.
    max_message_size: usize,
}

impl<T: Send + 'static> Producer<T> {
    /// A producer that writes in transactions. It fences every earlier producer with this id, and
    /// ends any transaction that one has left open.
    ///
    /// The first message begins a transaction. A message that the broker refuses fails the
    /// producer, whatever the `rules`, since Kafka takes no more of that transaction.
    ///
    /// ```no_run
    /// # use kconv_kafka::{Producer, SendRules};
    /// # async fn run(params: &kconv::Params, message: &kconv::Message<'_>) -> kconv::Result<()> {
    /// let producer = Producer::transactional(params, "orders-0", SendRules::default()).await?;
    /// producer.send(message, ()).await?;
    /// producer.commit_transaction().await
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`settings::transaction_timeout`], and `Unavailable` after ten seconds of an outage.
    pub async fn transactional(params: &Params, id: &str, rules: SendRules) -> Result<Self> {
        let (params, id) = (params.clone(), id.to_owned());
        spawn_blocking(move || Self::start_transactional(&params, &id, rules)).await
    }

    /// As [`send`](Self::send), but a transactional producer does not hold the message to
    /// `max.request.size`. It is for the dead letter of a message that was too large.
    pub async fn send_oversized(&self, message: &Message<'_>, origin: T) -> Result<()> {
        if let Some(transactional) = &self.transactional {
            self.begin(transactional)?;
        }
        self.queue(message, origin).await
    }

    /// Adds a consumer group's offsets to the transaction. The broker refuses them if their
    /// consumer's generation is over.
    pub async fn send_offsets(&self, commit: &MemberOffsets) -> Result<()> {
        self.begin(self.transactional_part()?)?;
        let MemberOffsets { offsets, member } = commit.clone();
        self.call(move |client| {
            client.send_offsets_to_transaction(&offsets, &member, REQUEST_TIMEOUT)
        })
        .await
    }

    /// Waits until Kafka has all that was sent, and commits it. It waits out an outage.
    ///
    /// # Errors
    ///
    /// Any error fails the producer; see [`has_lost_transaction`](Self::has_lost_transaction).
    pub async fn commit_transaction(&self) -> Result<()> {
        let is_open = &self.transactional_part()?.is_open;
        self.flush().await?;
        if is_open.load(Ordering::Relaxed) {
            self.call(|client| {
                wait_until_empty(client);
                client.commit_transaction(REQUEST_TIMEOUT)
            })
            .await?;
            is_open.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Aborts the open transaction, also in a producer that has failed, so that readers need not
    /// wait for it to time out. The producer can go on only if it was [flushed](Self::flush).
    pub async fn abort_transaction(&self) -> Result<()> {
        let transactional = self.transactional_part()?;
        if lock(&self.shared.deliveries).outstanding > 0 {
            self.shared.fail(Error::io("the transaction is aborted"));
        }
        // A client that is fenced can do no more: the broker has aborted for it.
        if transactional.is_open.swap(false, Ordering::Relaxed)
            && transactional.client.client().fatal_error().is_none()
        {
            self.call(|client| client.abort_transaction(REQUEST_TIMEOUT))
                .await?;
        }
        Ok(())
    }

    /// Whether it has failed in a way that a new producer need not meet again: it was fenced, its
    /// transaction has timed out, or a consumer's generation is over.
    ///
    /// That transaction may even be committed. To find out, make a new producer with the same id,
    /// and only then read the offsets that were written with it.
    pub fn has_lost_transaction(&self) -> bool {
        lock(&self.shared.deliveries).is_transaction_lost
    }

    /// What [`send`](Self::send) does first in a transactional producer.
    pub(super) fn admit(&self, part: &Transactional<T>, message: &Message<'_>) -> Result<()> {
        if size_in_batch(message) > part.max_message_size {
            let error = Error::data("it is too large for Kafka").with_help(TOO_LARGE);
            return Err(cannot_send(error, &message.topic));
        }
        self.begin(part)
    }

    fn start_transactional(params: &Params, id: &str, rules: SendRules) -> Result<Self> {
        let mut config = settings::for_transactions(params)?;
        let [max_message_size, batch_size] = ["message.max.bytes", "batch.size"]
            .map(|name| number(&config, name).map_or(0, |it| it as usize));
        config
            .set("transactional.id", id)
            .set("batch.size", batch_size.min(max_message_size).to_string())
            .set(
                "message.max.bytes",
                LARGEST_MESSAGE.max(max_message_size).to_string(),
            );
        let shared = Arc::new(Shared::new(rules));
        let reports = Reports {
            shared: Arc::clone(&shared),
            mode: Mode::Transactional,
        };
        let client: Arc<Client<T>> = Arc::new(config.create(reports)?);

        let (polled, stall) = (Arc::clone(&client), StallCheck::new(&config));
        let thread = std::thread::Builder::new().name("kconv-producer".to_owned());
        let producer = Self {
            shared,
            current: Arc::new(Some(Arc::clone(&client)).into()),
            poller: Some(thread.spawn(move || keep_polling(&polled, stall))?),
            loss: rules.loss,
            transactional: Some(Transactional {
                client: Arc::clone(&client),
                is_open: AtomicBool::new(false),
                max_message_size,
            }),
        };
        // Without a connection librdkafka would look for the coordinator only after a pause.
        client.client().fetch_cluster_id(Duration::from_secs(1));
        if let Err(error) = client.init_transactions(REQUEST_TIMEOUT) {
            // Only the poller hears that the login was refused.
            producer.shared.health.check()?;
            return Err(cannot_start(&error)
                .context(format!("cannot start transactions as {}", Quoted(id))));
        }
        Ok(producer)
    }

    fn transactional_part(&self) -> Result<&Transactional<T>> {
        (self.transactional.as_ref())
            .ok_or_else(|| Error::config("the producer is not transactional"))
    }

    fn begin(&self, part: &Transactional<T>) -> Result<()> {
        if part.is_open.load(Ordering::Relaxed) {
            return Ok(());
        }
        match part.client.begin_transaction() {
            Ok(()) => part.is_open.store(true, Ordering::Relaxed),
            Err(error) => self.shared.fail_transaction(&error),
        }
        self.check()
    }

    /// Makes a call that blocks, again for as long as librdkafka says so.
    async fn call(
        &self,
        call: impl Fn(&Client<T>) -> KafkaResult<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let (client, call) = (&self.transactional_part()?.client, Arc::new(call));
        let mut outage = OutageMark::default();
        loop {
            let (client, call) = (Arc::clone(client), Arc::clone(&call));
            match spawn_blocking(move || Ok(call(&client))).await? {
                Ok(()) => return Ok(()),
                Err(KafkaError::Flush(Code::OperationTimedOut)) => {}
                Err(KafkaError::Transaction(cause)) if cause.is_retriable() => {
                    tracing::warn!("Kafka: a transaction waits: {cause}");
                    outage.note(|| self.shared.health.outage("a transaction waits for Kafka"));
                    tokio::time::sleep(POLL_WAIT).await;
                }
                Err(error) => {
                    self.shared.fail_transaction(&error);
                    return self.check();
                }
            }
            self.shared.health.check()?;
        }
    }
}

/// Fences the producers that have these transactional ids, and ends any transaction that they have
/// left open. Of a producer's settings it takes only the [`connection`](settings::connection).
///
/// # Errors
///
/// Those of [`Producer::transactional`]. Some of the ids may be fenced by then.
pub async fn fence_producers(params: &Params, ids: impl IntoIterator<Item = String>) -> Result<()> {
    let (params, mut ids) = (settings::connection(params), ids.into_iter());
    let mut fencing = JoinSet::new();
    loop {
        for id in ids.by_ref().take(FENCED_AT_ONCE - fencing.len()) {
            let params = params.clone();
            // librdkafka has no other call for it.
            fencing.spawn_blocking(move || {
                Producer::<()>::start_transactional(&params, &id, SendRules::default()).map(drop)
            });
        }
        match fencing.join_next().await {
            Some(fenced) => fenced.map_err(|error| Error::io(error.to_string()))??,
            None => return Ok(()),
        }
    }
}

/// Whether a transactional [`Producer`] has failed with this error because a later one has taken
/// its id. A broker says the same once a transaction has timed out.
pub fn is_fenced(error: &Error) -> bool {
    std::error::Error::source(error).is_some_and(|source| source.is::<Fenced>())
}

impl<T> Shared<T> {
    fn fail_transaction(&self, cause: &KafkaError) {
        let error = undelivered(cause, -1).context("the transaction has failed");
        lock(&self.deliveries).fail_transaction(cause, error);
        self.changed.notify_waiters();
    }
}

/// The thread that hears the reports, and finds out why messages were discarded.
fn keep_polling<T: Send>(client: &Arc<Client<T>>, mut stall: StallCheck) {
    let (shared, events) = (&client.context().shared, ProducerEvents::new(client));
    while take_event(client).is_continue() {
        if let Some((code, _)) = client.client().fatal_error() {
            shared.fail_transaction(&KafkaError::MessageProduction(code));
        } else if lock(&shared.deliveries).awaits_cause()
            // In a transaction that has failed, this does nothing but give the cause.
            && let Err(KafkaError::Transaction(cause)) = client.begin_transaction()
            && cause.txn_requires_abort()
        {
            shared.fail_transaction(&KafkaError::Transaction(cause));
        }
        // No event says that a transaction has failed.
        events.wait(stall.look(shared).min(POLL_WAIT));
    }
}

/// The poller may still hold the last report. `rdkafka`'s commit would then wait for 100 ms.
fn wait_until_empty<T: Send>(client: &Client<T>) {
    let started = Instant::now();
    while client.in_flight_count() > 0 && started.elapsed() < POLL_WAIT {
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn cannot_start(error: &KafkaError) -> Error {
    kafka_error(error).with_help(match error.rdkafka_error_code() {
        Some(Code::InvalidTransactionTimeout) => {
            "lower the producer's `transaction.timeout.ms` to the brokers' `transaction.max.timeout.ms`"
        }
        Some(Code::TransactionalIdAuthorizationFailed) => {
            "allow `Write` and `Describe` on that transactional id"
        }
        _ => NO_TRANSACTIONS,
    })
}

/// The most bytes that a message takes in a batch that is not compressed.
pub(crate) fn size_in_batch(message: &Message<'_>) -> usize {
    let length = |bytes: Option<&[u8]>| bytes.map_or(0, <[u8]>::len);
    let headers = message.headers.iter();
    let headers = headers.map(|it| HEADER_OVERHEAD + it.name.len() + length(it.value.as_deref()));
    let own = length(message.key.as_deref()) + length(message.value.as_deref());
    MESSAGE_OVERHEAD + own + headers.sum::<usize>()
}

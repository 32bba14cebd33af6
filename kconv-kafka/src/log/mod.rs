//! A compacted topic, and what its records add up to.

mod follower;
mod partitioner;
mod transaction;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Message, Params, Result};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{Offset, TopicPartitionList};
use tokio::sync::watch;
use tokio::time::timeout;

use self::follower::Follower;
pub use self::transaction::{CommitError, Transaction, TransactionalWriter};
use crate::config::ClientConfig;
use crate::errors::{Health, cannot_read, kafka_error};
use crate::native::LoggedIn;
use crate::settings::{Client, translate};
use crate::{REQUEST_TIMEOUT, spawn_blocking};

/// The most records that are read or written at a time.
const BATCH: usize = 1000;

/// What the records of a [`Log`]'s topic add up to.
pub trait LogState: Default + Send + Sync + 'static {
    /// Takes in the next record of a partition. The message comes without its headers.
    ///
    /// # Errors
    ///
    /// A data error skips the record with a warning; any other kind is the log's
    /// [`failure`](Log::failure).
    fn apply(&mut self, message: &Message<'_>) -> Result<()>;
}

/// A record to write to a compacted topic.
#[derive(Clone)]
pub struct LogRecord {
    key: Vec<u8>,
    value: Option<Vec<u8>>,
}

/// The connections that the logs on one cluster share.
pub struct LogClients {
    producer: LoggedIn<FutureProducer<Health>>,
    /// Asks where topics end. A reader's own connection is busy waiting for records.
    probe: LoggedIn<BaseConsumer<Health>>,
    /// The settings of each log's reader.
    reader: ClientConfig,
}

/// A compacted topic, read from its start into a [`LogState`], as Java's `KafkaBasedLog` does. A
/// thread follows the topic until this is dropped.
pub struct Log<C> {
    topic: String,
    partitions: i32,
    contents: watch::Receiver<C>,
    reached: watch::Receiver<Result<Ends>>,
    clients: Arc<LogClients>,
}

/// For each partition, the offset after the last record.
type Ends = Vec<i64>;

impl LogRecord {
    /// A value of `None` makes a tombstone.
    pub fn new(key: impl Into<Vec<u8>>, value: Option<Vec<u8>>) -> Self {
        Self {
            key: key.into(),
            value,
        }
    }
}

impl LogClients {
    /// Takes a producer's settings and a consumer's. The consumer's `group.id` is neither joined
    /// nor committed to, but librdkafka needs one.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check_with_client`](crate::settings::check_with_client).
    pub fn new(producer: &Params, consumer: &Params) -> Result<Self> {
        let mut reader = translate(consumer, Client::Consumer)?;
        let mut probe = reader.clone();
        // So the ends that it gives lie behind any open transaction.
        probe
            .remove("group.id")
            .set("isolation.level", "read_uncommitted");
        reader.set("enable.partition.eof", "true");
        Ok(Self {
            producer: translate(producer, Client::Producer)?.create(Health::default())?,
            probe: probe.create(Health::default())?,
            reader,
        })
    }

    async fn partition_count(self: &Arc<Self>, topic: &str) -> Result<i32> {
        self.ask(topic, |probe, topic| {
            let metadata = probe.fetch_metadata(Some(topic), REQUEST_TIMEOUT)?;
            let topic = metadata.topics().first();
            let last = topic.and_then(|it| it.partitions().iter().max_by_key(|it| it.id()));
            let cause = topic
                .and_then(|it| it.error())
                .map_or(Code::LeaderNotAvailable, Code::from);
            last.map(|last| last.id() + 1)
                .ok_or(KafkaError::MetadataFetch(cause))
        })
        .await
    }

    async fn ends(self: &Arc<Self>, topic: &str, partitions: i32) -> Result<Ends> {
        self.ask(topic, move |probe, topic| ends(probe, topic, partitions))
            .await
    }

    async fn ask<T: Send + 'static>(
        self: &Arc<Self>,
        topic: &str,
        question: impl FnOnce(&BaseConsumer<Health>, &str) -> KafkaResult<T> + Send + 'static,
    ) -> Result<T> {
        let (clients, topic) = (Arc::clone(self), topic.to_owned());
        spawn_blocking(move || {
            // Its reports of lost connections would pile up.
            while clients.probe.poll(Duration::from_millis(1)).is_some() {}
            question(&clients.probe, &topic).map_err(|it| cannot_read(kafka_error(&it), &topic))
        })
        .await
    }
}

impl<C: LogState> Log<C> {
    /// Starts to read a topic, in the partitions that it has at this time.
    ///
    /// # Errors
    ///
    /// `Unavailable` also if the topic does not exist, since a new one takes a moment to appear.
    pub async fn open(clients: &Arc<LogClients>, topic: &str) -> Result<Self> {
        let partitions = clients.partition_count(topic).await?;
        let failed = |error| cannot_read(kafka_error(&error), topic);
        let consumer: LoggedIn<BaseConsumer<_>> = clients.reader.create(Health::default())?;
        let name = topic.to_owned();
        // These ends are the reader's own, and so lie before any open transaction.
        let asking = spawn_blocking(move || Ok((ends(&consumer, &name, partitions), consumer)));
        let (first_ends, consumer) = asking.await?;
        let first_ends = first_ends.map_err(failed)?;
        all_at(topic, partitions, Offset::Beginning)
            .and_then(|all| consumer.assign(&all))
            .map_err(failed)?;

        let (written, contents) = watch::channel(C::default());
        let (moved, reached) = watch::channel(Ok(vec![0; first_ends.len()]));
        let topic = topic.to_owned();
        let follower = Follower {
            consumer,
            topic: topic.clone(),
            contents: written,
            reached: moved,
            first_ends,
        };
        std::thread::Builder::new()
            .name("kconv-log".to_owned())
            .spawn(move || follower.run())?;
        Ok(Self {
            topic,
            partitions,
            contents,
            reached,
            clients: Arc::clone(clients),
        })
    }

    /// How many partitions it reads. Only with one are the records of all keys in order.
    pub fn partitions(&self) -> i32 {
        self.partitions
    }

    /// What has been read so far. Reading pauses while it is held, so never take it twice.
    pub fn contents(&self) -> watch::Ref<'_, C> {
        self.contents.borrow()
    }

    /// Tells of each record that is read.
    pub fn changes(&self) -> watch::Receiver<C> {
        self.contents.clone()
    }

    /// Waits until the contents hold all that was written before the call, also by a transaction
    /// that was open then. After ten seconds it fails as `Unavailable`.
    pub async fn read_to_end(&self) -> Result<()> {
        let ends = self.clients.ends(&self.topic, self.partitions).await?;
        let is_there = |reached: &Ends| reached.iter().zip(&ends).all(|(at, end)| at >= end);
        let mut reached = self.reached.clone();
        let waiting = reached.wait_for(|reached| reached.as_ref().map_or(true, is_there));
        match timeout(REQUEST_TIMEOUT, waiting).await {
            Ok(Ok(reached)) => reached.clone().map(drop),
            _ => {
                let problem = "its end was not reached in time; a transaction may be open on it";
                Err(cannot_read(Error::unavailable(problem), &self.topic))
            }
        }
    }

    /// Returns once Kafka has acknowledged the records. One that fails does not hold up the others.
    pub async fn append(&self, records: &[LogRecord]) -> Result<()> {
        let mut outcome = Ok(());
        for chunk in records.chunks(BATCH) {
            // All are queued before the first is awaited, so that they share requests.
            let deliveries: Vec<_> = chunk.iter().map(|record| self.send(record)).collect();
            for delivery in deliveries {
                outcome = outcome.and(delivery.await);
            }
        }
        outcome
            .map_err(|it| kafka_error(&it).context(format!("cannot write {}", Quoted(&self.topic))))
    }

    /// The message by which another producer, such as a transactional one, appends a record. It
    /// names its partition, so that no other partitioner parts a key's records.
    pub fn message<'a>(&'a self, LogRecord { key, value }: &'a LogRecord) -> Message<'a> {
        let mut message = Message::new(&*self.topic);
        message.key = Some(key.as_slice().into());
        message.value = value.as_deref().map(Into::into);
        message.partition = Some(partitioner::partition_of(key, self.partitions));
        message
    }

    /// Waits until the topic cannot be read any further, and says why.
    pub async fn failure(&self) -> Error {
        let mut reached = self.reached.clone();
        let failure = reached
            .wait_for(Result::is_err)
            .await
            .ok()
            .and_then(|it| it.clone().err());
        failure.unwrap_or_else(|| cannot_read(Error::io("its reader has panicked"), &self.topic))
    }

    /// Queues the record at once.
    fn send(
        &self,
        LogRecord { key, value }: &LogRecord,
    ) -> impl Future<Output = KafkaResult<()>> + use<C> {
        let mut record = FutureRecord::<[u8], [u8]>::to(&self.topic).key(key);
        record.payload = value.as_deref();
        let queued = self
            .clients
            .producer
            .send_result(record)
            .map_err(|(error, _)| error);
        async {
            queued?
                .await
                .map_err(|_| KafkaError::Canceled)?
                .map(drop)
                .map_err(|(it, _)| it)
        }
    }
}

impl<C> fmt::Debug for Log<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").finish_non_exhaustive()
    }
}

impl fmt::Debug for LogClients {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogClients").finish_non_exhaustive()
    }
}

// A value may hold secrets.
impl fmt::Debug for LogRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogRecord").finish_non_exhaustive()
    }
}

/// As this consumer's `isolation.level` sees them.
fn ends(consumer: &BaseConsumer<Health>, topic: &str, partitions: i32) -> KafkaResult<Ends> {
    let ends =
        consumer.offsets_for_times(all_at(topic, partitions, Offset::End)?, REQUEST_TIMEOUT)?;
    ends.elements()
        .iter()
        .map(|end| end.error().map(|()| raw(end.offset())))
        .collect()
}

fn all_at(topic: &str, partitions: i32, offset: Offset) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    (0..partitions)
        .try_for_each(|partition| list.add_partition_offset(topic, partition, offset))?;
    Ok(list)
}

/// Negative if there is none.
fn raw(offset: Offset) -> i64 {
    offset.to_raw().unwrap_or(-1)
}

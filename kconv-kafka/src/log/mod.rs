//! A compacted topic, and what its records add up to.

use std::sync::Arc;
use std::time::Duration;

use kconv::internal::text::Quoted;
use kconv::{Error, ErrorKind, Result};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{Message, Offset, TopicPartitionList};
use tokio::sync::watch;
use tokio::time::timeout;

use super::DistributedConfig;
use super::records::{Entry, Record};
use crate::client::admin::{REQUEST_TIMEOUT, unblocked};
use crate::client::{Health, kafka_error};

/// A transaction's marker moves the position without ending a poll.
const POLL_WAIT: Duration = Duration::from_millis(50);
const BATCH: usize = 1000;

/// What the records of a topic add up to.
pub(super) trait Contents: Default + Send + Sync + 'static {
    /// A data error skips the record; any other ends the worker.
    fn apply(&mut self, entry: &Entry<'_>) -> Result<()>;
}

/// What the three logs share.
pub(super) struct Clients {
    producer: FutureProducer<Health>,
    /// Asks where topics end. A reader's own connection is busy waiting for records.
    probe: BaseConsumer<Health>,
}

/// A thread follows the topic until this is dropped.
pub(super) struct Log<C> {
    topic: String,
    partitions: i32,
    contents: watch::Receiver<C>,
    reached: watch::Receiver<Result<Ends>>,
    clients: Arc<Clients>,
}

/// For each partition, the offset after the last record.
type Ends = Vec<i64>;

struct Follower<C> {
    consumer: BaseConsumer<Health>,
    topic: String,
    contents: watch::Sender<C>,
    reached: watch::Sender<Result<Ends>>,
    /// Compaction may have taken the last records before these. They lie before any open transaction,
    /// since that is where the consumer finds a partition's end.
    first_ends: Ends,
}

impl Clients {
    pub(super) fn new(config: &DistributedConfig) -> Result<Self> {
        let mut producer = config.producer.clone();
        producer.set("message.timeout.ms", config.lease.as_millis().to_string());
        let mut probe = config.consumer.clone();
        // So the ends that it gives lie behind any open transaction.
        probe.set("isolation.level", "read_uncommitted");
        let failed = |error| kafka_error(&error);
        Ok(Self {
            producer: producer
                .create_with_context(Health::default())
                .map_err(failed)?,
            probe: probe
                .create_with_context(Health::default())
                .map_err(failed)?,
        })
    }

    /// How many partitions a topic has, and the broker that leads one of them.
    pub(super) async fn look_up(self: &Arc<Self>, topic: &str) -> Result<(i32, i32)> {
        self.ask(topic, |probe, topic| {
            let metadata = probe.fetch_metadata(Some(topic), REQUEST_TIMEOUT)?;
            let topic = metadata.topics().first();
            let last = topic.and_then(|it| it.partitions().iter().max_by_key(|it| it.id()));
            let cause = topic
                .and_then(|it| it.error())
                .map_or(Code::LeaderNotAvailable, Code::from);
            last.map(|last| (last.id() + 1, last.leader()))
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
        unblocked(move || {
            // Its reports of lost connections would pile up.
            while clients.probe.poll(Duration::from_millis(1)).is_some() {}
            question(&clients.probe, &topic).map_err(|it| unreadable(kafka_error(&it), &topic))
        })
        .await
    }
}

impl<C: Contents> Log<C> {
    pub(super) async fn open(
        config: &DistributedConfig,
        topic: &str,
        partitions: i32,
        clients: &Arc<Clients>,
    ) -> Result<Self> {
        let mut consumer = config.consumer.clone();
        // It neither joins nor commits, but librdkafka wants a group.
        consumer
            .set("group.id", &config.group)
            .set("enable.partition.eof", "true");
        let failed = |error| unreadable(kafka_error(&error), topic);
        let consumer: BaseConsumer<_> = consumer
            .create_with_context(Health::default())
            .map_err(failed)?;
        let name = topic.to_owned();
        let asking = unblocked(move || Ok((ends(&consumer, &name, partitions), consumer)));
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

    /// What has been read so far. Reading pauses while it is held, so never take it twice.
    pub(super) fn contents(&self) -> watch::Ref<'_, C> {
        self.contents.borrow()
    }

    pub(super) fn changes(&self) -> watch::Receiver<C> {
        self.contents.clone()
    }

    /// Waits until the contents hold all that was written before the call.
    pub(super) async fn read_to_end(&self) -> Result<()> {
        let ends = self.clients.ends(&self.topic, self.partitions).await?;
        let is_there = |reached: &Ends| reached.iter().zip(&ends).all(|(at, end)| at >= end);
        let mut reached = self.reached.clone();
        let waiting = reached.wait_for(|reached| reached.as_ref().map_or(true, is_there));
        match timeout(REQUEST_TIMEOUT, waiting).await {
            Ok(Ok(reached)) => reached.clone().map(drop),
            _ => {
                let problem = "its end was not reached in time; a transaction may be open on it";
                Err(unreadable(Error::unavailable(problem), &self.topic))
            }
        }
    }

    /// Returns once Kafka has acknowledged the records. One that fails does not hold up the others.
    pub(super) async fn append(&self, records: &[Record]) -> Result<()> {
        let mut outcome = Ok(());
        for chunk in records.chunks(BATCH) {
            let deliveries: Vec<_> = chunk.iter().map(|record| self.send(record)).collect();
            for delivery in deliveries {
                outcome = outcome.and(delivery.await);
            }
        }
        outcome
            .map_err(|it| kafka_error(&it).context(format!("cannot write {}", Quoted(&self.topic))))
    }

    pub(super) async fn failure(&self) -> Error {
        let mut reached = self.reached.clone();
        let failure = reached
            .wait_for(Result::is_err)
            .await
            .ok()
            .and_then(|it| it.clone().err());
        failure.unwrap_or_else(|| unreadable(Error::io("its reader has panicked"), &self.topic))
    }

    /// Queues the record at once.
    fn send(
        &self,
        Record { key, value }: &Record,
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

impl<C: Contents> Follower<C> {
    fn run(self) {
        let mut reached = vec![0; self.first_ends.len()];
        while !self.contents.is_closed() {
            let read = self
                .read_batch(&mut reached)
                .map_err(|error| unreadable(error, &self.topic));
            let has_failed = read.is_err();
            self.reached
                .send_modify(|known| *known = read.map(|()| reached.clone()));
            if has_failed {
                return;
            }
        }
    }

    fn read_batch(&self, reached: &mut Ends) -> Result<()> {
        let mut advance = |partition: i32, to: i64| {
            reached
                .get_mut(partition as usize)
                .into_iter()
                .for_each(|at| *at = to.max(*at));
        };
        let waits = [POLL_WAIT].into_iter().chain([Duration::ZERO; BATCH]);
        for polled in waits.map_while(|wait| self.consumer.poll(wait)) {
            match polled {
                Ok(message) => self.apply(&message)?,
                Err(KafkaError::PartitionEOF(partition)) => {
                    advance(
                        partition,
                        self.first_ends.get(partition as usize).map_or(0, |it| *it),
                    );
                }
                Err(error) => match kafka_error(&error) {
                    error if matches!(error.kind(), ErrorKind::Denied | ErrorKind::Io) => {
                        return Err(error);
                    }
                    // `Health` has logged it, and librdkafka tries again.
                    _ => {}
                },
            }
        }
        for at in self
            .consumer
            .position()
            .map_err(|error| kafka_error(&error))?
            .elements()
        {
            advance(at.partition(), raw(at.offset()));
        }
        self.consumer.context().check()
    }

    fn apply(&self, message: &BorrowedMessage<'_>) -> Result<()> {
        let entry = Entry {
            key: message.key().unwrap_or_default(),
            value: message.payload(),
            offset: message.offset(),
            timestamp: message.timestamp().to_millis().unwrap_or(0),
        };
        let mut applied = Ok(());
        self.contents
            .send_modify(|contents| applied = contents.apply(&entry));
        match applied {
            Err(error) if error.kind() == ErrorKind::Data => {
                let (topic, partition) = (&self.topic, message.partition());
                tracing::warn!("{topic}/{partition}@{} is skipped: {error}", entry.offset);
                Ok(())
            }
            other => other,
        }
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

fn unreadable(error: Error, topic: &str) -> Error {
    error.context(format!("cannot read {}", Quoted(topic)))
}

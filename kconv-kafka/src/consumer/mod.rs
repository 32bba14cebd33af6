//! A consumer that passes over no record unnoticed, and whose rebalances wait until its owner has flushed.

mod consumed;
mod keep_alive;
mod lag;
mod member_offsets;
mod offsets;
mod paused;
mod positions;
mod rebalance;
mod reconnecting;
mod topic_ids;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, ErrorKind, Params, Result};
use rdkafka::TopicPartitionList;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode as Code};
use tokio::sync::Notify;

pub use self::consumed::Consumed;
use self::keep_alive::KeepAlive;
pub use self::lag::LagMeter;
pub use self::member_offsets::MemberOffsets;
use self::paused::Paused;
pub use self::positions::Positions;
use self::rebalance::{DeferRebalances, Rebalance};
use self::topic_ids::TopicIds;
use crate::errors::kafka_error;
use crate::native::LoggedIn;
use crate::native::events::has_events;
use crate::outage::OutageMark;
use crate::settings::reset::{self, Reset};
use crate::settings::{self, Client, translate};
use crate::{REQUEST_TIMEOUT, TopicPartition, lock};

/// A batch ends once it is this large, whatever its count.
const BATCH_BYTES: usize = 4 << 20;
/// librdkafka's `max.poll.interval.ms`, and Java's.
const MAX_POLL_INTERVAL_MS: i64 = 300_000;

/// Reads messages, as a member of a group or from the partitions that it is given. Its calls block.
///
/// It commits only when told to, and a rebalance waits for its owner, who can first write out what
/// it holds. Without an `auto.offset.reset`, a partition that has no offset is read from its start,
/// and records that were deleted before they were read are an error.
///
/// ```no_run
/// # use std::time::Duration;
/// # use kconv_kafka::{Consumer, Positions};
/// # fn run(params: &kconv::Params) -> kconv::Result<()> {
/// let consumer = Consumer::new(params)?;
/// consumer.subscribe(vec!["orders".to_owned()])?;
/// loop {
///     let batch = consumer.poll(consumer.max_poll_records(), Duration::from_millis(100))?;
///     batch.iter().for_each(|it| println!("{}@{}", it.partition(), it.offset()));
///     let mut done = Positions::default();
///     done.pass(&batch);
///     consumer.commit(&done)?;
///     consumer.rebalance()?;
/// }
/// # }
/// ```
pub struct Consumer {
    pub(crate) client: Arc<LoggedIn<BaseConsumer<DeferRebalances>>>,
    /// False for one that is given its partitions and offsets, and so needs no right to a group.
    pub(crate) needs_group: bool,
    /// Notified when the client's empty queue gets a message or another event.
    arrivals: Arc<Notify>,
    max_poll_records: usize,
    max_poll_interval: Duration,
    metadata_max_age: Option<Duration>,
    reset: Reset,
    ids: RefCell<TopicIds<DeferRebalances>>,
    /// Where each partition was started, or what was last committed for it.
    saved: RefCell<Positions>,
    /// The partitions that were started without an offset, and have had none committed since.
    never_committed: RefCell<HashSet<TopicPartition>>,
    /// The subscription, from leaving the group until the partitions are gone and it joins anew.
    rejoining: RefCell<Option<Vec<String>>>,
    /// It waits until the messages before it have been handed out.
    failure: RefCell<Option<KafkaError>>,
    is_paused: Cell<bool>,
    paused: RefCell<Paused>,
    /// The partitions whose end was reached, with `enable.partition.eof` and one topic.
    ended: RefCell<HashSet<i32>>,
    keep_alive: Option<KeepAlive>,
    lag: Option<LagMeter>,
    outage: RefCell<OutageMark>,
}

impl Consumer {
    /// Takes a consumer's settings, and starts to connect. Only one that subscribes or commits
    /// needs a `group.id`.
    ///
    /// # Errors
    ///
    /// Those of [`settings::check_with_client`].
    pub fn new(params: &Params) -> Result<Self> {
        let (mut config, reset) = (translate(params, Client::Consumer)?, Reset::of(params));
        let needs_group = config.get("group.id").is_some();
        if !needs_group {
            // librdkafka wants a group's name even where it joins none.
            config.set("group.id", "kconv");
        }
        let client = config
            .set(reset::NAME, reset.native())
            .create(DeferRebalances::default());
        let mut client: LoggedIn<BaseConsumer<_>> = client?;
        let arrivals = Arc::new(Notify::new());
        let notifier = Arc::clone(&arrivals);
        client.set_nonempty_callback(move || notifier.notify_waiters());
        let client = Arc::new(client);
        let max_interval = settings::number(&config, "max.poll.interval.ms");
        let max_interval = max_interval.unwrap_or(MAX_POLL_INTERVAL_MS).unsigned_abs();
        let max_age = config.get("topic.metadata.refresh.interval.ms");
        Ok(Self {
            ids: RefCell::new(TopicIds::new(&client, REQUEST_TIMEOUT)),
            client,
            needs_group,
            arrivals,
            max_poll_records: settings::max_poll_records(params)?,
            max_poll_interval: Duration::from_millis(max_interval),
            metadata_max_age: max_age
                .and_then(|it| it.parse().ok())
                .map(Duration::from_millis),
            reset,
            saved: RefCell::default(),
            never_committed: RefCell::default(),
            rejoining: RefCell::default(),
            failure: RefCell::default(),
            is_paused: Cell::new(false),
            paused: RefCell::default(),
            ended: RefCell::default(),
            keep_alive: None,
            lag: None,
            outage: RefCell::default(),
        })
    }

    /// Its `max.poll.records`, for its owner to give to [`poll`](Self::poll).
    pub fn max_poll_records(&self) -> usize {
        self.max_poll_records
    }

    /// Its `metadata.max.age.ms`, if that is set: how often its owner should look for new topics.
    pub fn metadata_max_age(&self) -> Option<Duration> {
        self.metadata_max_age
    }

    /// The names of all topics that it may see.
    pub fn topics(&self, timeout: Duration) -> Result<Vec<String>> {
        let metadata = self.client.fetch_metadata(None, timeout);
        let metadata = metadata.map_err(|error| kafka_error(&error))?;
        Ok(Vec::from_iter(
            metadata.topics().iter().map(|it| it.name().to_owned()),
        ))
    }

    /// How many partitions a topic has; `None` if it does not exist yet. Asking has the broker
    /// create it, if that and `allow.auto.create.topics` allow.
    pub fn partition_count(&self, topic: &str, timeout: Duration) -> Result<Option<i32>> {
        let metadata = self.client.fetch_metadata(Some(topic), timeout);
        let metadata = metadata.map_err(|error| kafka_error(&error))?;
        let Some(found) = metadata.topics().first() else {
            return Ok(None);
        };
        match found.error().map(Code::from) {
            None => Ok(Some(found.partitions().len() as i32)),
            // A whole topic has no leader only while it is being created.
            Some(Code::UnknownTopicOrPartition | Code::LeaderNotAvailable) => Ok(None),
            Some(code) => Err(kafka_error(&KafkaError::MetadataFetch(code))),
        }
    }

    /// Keeps it in its group however long a batch takes, whatever `max.poll.interval.ms` says, for
    /// as long as `is_wanted` gives true. A thread asks that three times in each such interval.
    pub fn keep_alive(&mut self, is_wanted: impl Fn() -> bool + Send + 'static) -> Result<()> {
        let (client, interval) = (Arc::clone(&self.client), self.max_poll_interval / 3);
        self.keep_alive = Some(KeepAlive::start(client, interval, is_wanted)?);
        Ok(())
    }

    /// Starts to follow its lag. Call it before the consumer is given partitions.
    #[doc(hidden)]
    pub fn lag_meter(&mut self) -> LagMeter {
        let lag = self.lag.get_or_insert_with(|| LagMeter::new(&self.client));
        lag.clone()
    }

    /// Joins the group for these topics, or leaves it if there are none.
    pub fn subscribe(&self, topics: Vec<String>) -> Result<()> {
        self.check_group()?;
        self.join(topics).map_err(|error| kafka_error(&error))
    }

    /// Reads these partitions and no others, in no group. Each starts at the offset that is given,
    /// or for `None` where `auto.offset.reset` says.
    pub fn assign(
        &self,
        starts: impl IntoIterator<Item = (TopicPartition, Option<i64>)>,
    ) -> Result<()> {
        let mut offsets = TopicPartitionList::new();
        let listed = starts
            .into_iter()
            .try_for_each(|((topic, partition), start)| {
                let start = start.map_or(rdkafka::Offset::Invalid, rdkafka::Offset::Offset);
                offsets.add_partition_offset(&topic, partition, start)
            });
        listed
            .and_then(|()| self.with_starts(offsets))
            .and_then(|offsets| self.assign_list(&offsets))
            .map_err(|error| kafka_error(&error))
    }

    /// The partitions that it reads.
    pub fn assignment(&self) -> Result<Vec<TopicPartition>> {
        let assigned = self.client.assignment();
        Ok(partitions_of(
            &assigned.map_err(|error| kafka_error(&error))?,
        ))
    }

    pub(crate) fn assign_list(&self, offsets: &TopicPartitionList) -> KafkaResult<()> {
        self.learn_ids(offsets)?;
        self.note_starts(offsets);
        self.client.assign(offsets)?;
        self.after_rebalance()
    }

    /// The messages at hand: at most `most`, and about 4 MiB. It waits only for the first.
    ///
    /// # Errors
    ///
    /// Only those that no waiting mends. An outage is logged, marks the thread as
    /// [`Retrying`](kconv::Retrying), and gives an empty batch.
    pub fn poll(&self, most: usize, wait: Duration) -> Result<Vec<Consumed<'_>>> {
        self.lag.iter().for_each(LagMeter::end_batch);
        self.client.context().health.check()?;
        self.mark_outage();
        self.check_topics(false)?;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        let mut failure = self.failure.take();
        while failure.is_none() && batch.len() < most && bytes < BATCH_BYTES {
            match self.client.poll(if batch.is_empty() {
                wait
            } else {
                Duration::ZERO
            }) {
                Some(Ok(message)) => {
                    bytes += message.key_len() + message.payload_len();
                    batch.push(Consumed(message));
                }
                Some(Err(KafkaError::PartitionEOF(partition))) => {
                    self.ended.borrow_mut().insert(partition);
                    break;
                }
                Some(Err(error)) => failure = Some(error),
                // Also at a rebalance, so no batch holds messages from both sides of one.
                None => break,
            }
        }
        // An error behind some messages is kept for the next poll, so that those are not lost.
        match failure {
            Some(error) if batch.is_empty() => self.check_error(&error)?,
            later => *self.failure.borrow_mut() = later,
        }
        self.lag.iter().for_each(|it| it.begin_batch(&batch));
        // What was polled counts as read, so no error may take its place.
        Ok(batch)
    }

    /// Waits until [`poll`](Self::poll) has messages to give, or something else to do. Poll now and
    /// then all the same, since that also looks for topics that were replaced.
    pub fn until_ready(&self) -> impl Future<Output = ()> + Send + use<> {
        // Made before the look, so that a message right after it is not missed.
        let arrival = Arc::clone(&self.arrivals).notified_owned();
        let is_ready = self.failure.borrow().is_some() || has_events(&self.client);
        async move {
            if !is_ready {
                arrival.await;
            }
        }
    }

    /// The partitions that the next [`rebalance`](Self::rebalance) takes away, if it does that.
    /// Until then is the last time to commit their offsets.
    pub fn revoking(&self) -> Option<Vec<TopicPartition>> {
        match &*lock(&self.client.context().pending) {
            Some(Rebalance::Revoke(partitions)) => Some(partitions_of(partitions)),
            _ => None,
        }
    }

    /// The partitions that the next [`rebalance`](Self::rebalance) adds, if it does that. A
    /// [`seek`](Self::seek) until then sets where one of them starts.
    pub fn assigning(&self) -> Option<Vec<TopicPartition>> {
        match &*lock(&self.client.context().pending) {
            Some(Rebalance::Assign(partitions)) => Some(partitions_of(partitions)),
            _ => None,
        }
    }

    /// Carries out the rebalance that waits, if one does, and gives the partitions that it has
    /// added. Call it after each batch: the whole group waits meanwhile. In an outage it does
    /// nothing, and is tried again at the next call.
    pub fn rebalance(&self) -> Result<Vec<TopicPartition>> {
        let pending = &self.client.context().pending;
        let Some(rebalance) = lock(pending).take() else {
            return Ok(Vec::new());
        };
        let failed = |error| kafka_error(&error).context("cannot rebalance");
        let rebalance = match &rebalance {
            Rebalance::Revoke(_) => rebalance,
            // librdkafka is given each start, since its one `auto.offset.reset` cannot tell a
            // missing offset from a lost one.
            Rebalance::Assign(partitions) => match self.group_offsets(partitions).map_err(failed) {
                Ok(offsets) => {
                    self.resolve_starts(&offsets, partitions).map_err(failed)?;
                    Rebalance::Assign(offsets)
                }
                Err(error) => {
                    *lock(pending) = Some(rebalance);
                    return (error.kind() == ErrorKind::Unavailable)
                        .then(|| tracing::warn!("{error}"))
                        .map(|()| Vec::new())
                        .ok_or(error);
                }
            },
        };
        rebalance
            .apply(&self.client)
            .and_then(|()| self.after_rebalance())
            .map_err(failed)?;
        Ok(match &rebalance {
            Rebalance::Assign(added) => partitions_of(added),
            Rebalance::Revoke(_) => Vec::new(),
        })
    }

    /// Stops or resumes reading, also of partitions that it is given later. Go on polling, to stay
    /// in the group.
    pub fn set_paused(&self, is_paused: bool) -> Result<()> {
        if self.is_paused.replace(is_paused) == is_paused {
            return Ok(());
        }
        self.lag.iter().for_each(|it| it.set_paused(is_paused));
        // The topic may have been replaced during the pause, and no record of the new one may be
        // fetched at the old offset.
        self.check_topics(!is_paused)?;
        self.apply_pause().map_err(|error| kafka_error(&error))
    }

    fn join(&self, topics: Vec<String>) -> KafkaResult<()> {
        match &mut *self.rejoining.borrow_mut() {
            Some(later) => *later = topics,
            None if topics.is_empty() => self.client.unsubscribe(),
            None => self
                .client
                .subscribe(&Vec::from_iter(topics.iter().map(String::as_str)))?,
        }
        Ok(())
    }

    /// Without this, consumers that have no group would share the one that stands in for it.
    fn check_group(&self) -> Result<()> {
        match self.needs_group {
            true => Ok(()),
            false => Err(Error::config("the consumer has no `group.id`")),
        }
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
            .client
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
        self.client.unsubscribe();
        self.apply_pause().map_err(|error| kafka_error(&error))
    }

    fn after_rebalance(&self) -> KafkaResult<()> {
        let assigned = self.client.assignment()?;
        if let Some(lag) = &self.lag {
            lag.set_assignment(&assigned, &self.saved.borrow());
        }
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
            self.join(topics)?;
        }
        self.apply_pause()
    }

    /// Fails unless the error passes by itself.
    fn check_error(&self, error: &KafkaError) -> Result<()> {
        let reason = self.client.context().health.last_error();
        match (error.rdkafka_error_code(), kafka_error(error)) {
            // librdkafka looks for the coordinator even of a group that it never joins.
            (Some(Code::GroupAuthorizationFailed), _) if !self.needs_group => Ok(()),
            // An offset is also out of range in a topic that was created again, and that is no
            // loss.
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

impl fmt::Debug for Consumer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Consumer").finish_non_exhaustive()
    }
}

/// Leaving the group is a rebalance too, and the consumer's own `drop` waits for its end.
impl Drop for Consumer {
    fn drop(&mut self) {
        self.lag.iter().for_each(LagMeter::close);
        let context = self.client.context();
        context.is_closing.store(true, Ordering::Relaxed);
        let pending = lock(&context.pending).take();
        let _ = pending.map(|rebalance| rebalance.apply(&self.client));
    }
}

/// Sorted, since librdkafka shuffles an assignment.
fn partitions_of(list: &TopicPartitionList) -> Vec<TopicPartition> {
    let entries = list.elements().into_iter();
    let mut partitions = Vec::from_iter(entries.map(|it| (it.topic().to_owned(), it.partition())));
    partitions.sort();
    partitions
}

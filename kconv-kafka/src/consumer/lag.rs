//! How far a consumer is behind, for threads other than its owner's.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use kconv::Result;
use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::{Offset, TopicPartitionList};

use super::rebalance::DeferRebalances;
use super::{Consumed, Positions};
use crate::errors::kafka_error;
use crate::{TopicPartition, lock, native, spawn_blocking};

/// Short, since dropping the consumer waits for the answer.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(2);

type Client = native::LoggedIn<BaseConsumer<DeferRebalances>>;

/// Tells any thread how far a [`Consumer`](crate::Consumer) is behind, also
/// while that one's owner is blocked. Clones share it.
///
/// The messages of a poll count as lag until the next poll begins.
#[derive(Clone)]
pub struct LagMeter(Arc<Shared>);

struct Shared {
    /// `None` once the consumer is dropped.
    client: RwLock<Option<Arc<Client>>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    topics: BTreeMap<String, BTreeMap<i32, Partition>>,
    has_batch: bool,
    is_paused: bool,
}

#[derive(Clone, Copy, Default)]
struct Partition {
    /// It stands for librdkafka's position until a message has been read.
    start: Option<i64>,
    /// The first offset in the batch that the owner is working on.
    in_batch: Option<i64>,
    /// What a broker has said when it was last asked.
    end: Option<i64>,
}

impl LagMeter {
    /// For each of the consumer's partitions, the offsets that it has yet to
    /// pass. This asks no broker, and leaves out a partition whose end is not
    /// known yet.
    pub fn read(&self) -> Vec<(TopicPartition, u64)> {
        let lags = self.lags().into_iter();
        lags.filter_map(|(partition, lag)| Some((partition, lag?)))
            .collect()
    }

    /// Asks the brokers where the partitions end, if the consumer is paused or
    /// behind. Any other hears of that with each fetch, and costs no request.
    ///
    /// # Errors
    ///
    /// `Unavailable` unless the brokers answer within two seconds.
    pub async fn refresh(&self) -> Result<()> {
        let is_paused = lock(&self.0.state).is_paused;
        if !is_paused && self.lags().iter().all(|(_, lag)| *lag == Some(0)) {
            return Ok(());
        }
        let meter = self.clone();
        spawn_blocking(move || {
            meter
                .with_client(|it| meter.ask_for_ends(it))
                .unwrap_or(Ok(()))
        })
        .await
    }

    pub(super) fn new(client: &Arc<Client>) -> Self {
        Self(Arc::new(Shared {
            client: RwLock::new(Some(Arc::clone(client))),
            state: Mutex::default(),
        }))
    }

    pub(super) fn set_assignment(&self, assigned: &TopicPartitionList, starts: &Positions) {
        let mut state = lock(&self.0.state);
        let mut earlier = std::mem::take(&mut state.topics);
        for entry in assigned.elements() {
            let (topic, number) = (entry.topic(), entry.partition());
            let kept = earlier.get_mut(topic).and_then(|it| it.remove(&number));
            let partition = Partition {
                start: starts.get(topic, number),
                ..kept.unwrap_or_default()
            };
            let partitions = state.topics.entry(topic.to_owned()).or_default();
            partitions.insert(number, partition);
        }
    }

    pub(super) fn set_start(&self, topic: &str, number: i32, offset: i64) {
        if let Some(partition) = lock(&self.0.state).partition(topic, number) {
            (partition.start, partition.in_batch) = (Some(offset), None);
        }
    }

    pub(super) fn set_paused(&self, is_paused: bool) {
        lock(&self.0.state).is_paused = is_paused;
    }

    pub(super) fn begin_batch(&self, batch: &[Consumed<'_>]) {
        let mut state = lock(&self.0.state);
        state.has_batch = !batch.is_empty();
        for first in Consumed::runs(batch).filter_map(<[_]>::first) {
            if let Some(partition) = state.partition(first.topic(), first.partition()) {
                partition.in_batch.get_or_insert(first.offset());
            }
        }
    }

    pub(super) fn end_batch(&self) {
        let mut state = lock(&self.0.state);
        if std::mem::take(&mut state.has_batch) {
            let partitions = state.topics.values_mut().flat_map(BTreeMap::values_mut);
            partitions.for_each(|it| it.in_batch = None);
        }
    }

    /// Waits for a refresh, so that no other thread is left to close the client.
    pub(super) fn close(&self) {
        *(self.0.client.write()).unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn lags(&self) -> Vec<(TopicPartition, Option<u64>)> {
        let measure = |client: &Client| {
            let mut positions = self.partitions();
            native::fill_positions(client, &mut positions);
            let mut state = lock(&self.0.state);
            let lags = positions.elements().into_iter().filter_map(|entry| {
                let (topic, number) = (entry.topic(), entry.partition());
                let fetched_end = native::cached_end(client, topic, number);
                let partition = state.partition(topic, number)?;
                let lag = partition.lag(number_of(entry.offset()), fetched_end);
                Some(((topic.to_owned(), number), lag))
            });
            lags.collect()
        };
        self.with_client(measure).unwrap_or_default()
    }

    fn ask_for_ends(&self, client: &Client) -> Result<()> {
        let mut asked = self.partitions();
        if asked.count() == 0 {
            return Ok(());
        }
        let ends = (asked.set_all_offsets(Offset::End))
            .and_then(|()| client.offsets_for_times(asked, REFRESH_TIMEOUT))
            .map_err(|error| kafka_error(&error))?;
        let mut state = lock(&self.0.state);
        for entry in ends.elements() {
            if let Some(partition) = state.partition(entry.topic(), entry.partition()) {
                partition.end = number_of(entry.offset()).or(partition.end);
            }
        }
        Ok(())
    }

    fn partitions(&self) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for (topic, partitions) in &lock(&self.0.state).topics {
            for &number in partitions.keys() {
                list.add_partition(topic, number);
            }
        }
        list
    }

    /// `None` once the consumer is being dropped, which a reader must not wait for.
    fn with_client<T>(&self, call: impl FnOnce(&Client) -> T) -> Option<T> {
        self.0.client.try_read().ok()?.as_deref().map(call)
    }
}

impl fmt::Debug for LagMeter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LagMeter").finish_non_exhaustive()
    }
}

impl State {
    fn partition(&mut self, topic: &str, number: i32) -> Option<&mut Partition> {
        self.topics.get_mut(topic)?.get_mut(&number)
    }
}

impl Partition {
    /// librdkafka's `position` also lies past the ends of transactions, which
    /// would otherwise count as lag for ever. Its `fetched_end` stands still
    /// while it is paused or its queue is full.
    fn lag(self, position: Option<i64>, fetched_end: Option<i64>) -> Option<u64> {
        let next = self.in_batch.or(position).or(self.start)?;
        let end = self.end.max(fetched_end)?;
        Some(u64::try_from(end - next).unwrap_or(0))
    }
}

fn number_of(offset: Offset) -> Option<i64> {
    offset.to_raw().filter(|number| *number >= 0)
}

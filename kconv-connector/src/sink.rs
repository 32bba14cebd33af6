//! A sink's end of a task.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use kconv::{Error, Record, Result, async_trait};

use crate::{TopicPartition, lock};

/// For each partition, the offset of the next message to read.
pub type SinkOffsets = BTreeMap<TopicPartition, i64>;

/// Writes records to another system.
///
/// It keeps its place in the consumer group however long a call takes.
#[async_trait]
pub trait SinkTask: Send {
    /// Writes the records, or keeps them for [`flush`](Self::flush). No more
    /// are read meanwhile.
    ///
    /// An error is never tolerated, since it does not say which record is at
    /// fault; [`SinkBatch::reject`] does.
    async fn put(&mut self, batch: &SinkBatch) -> Result<()>;

    /// Takes the place of [`put`](Self::put) in a task that
    /// [takes the records](SinkBatch::take_records). By default it calls `put`.
    ///
    /// A task that overrides it can write `put` as
    /// `self.put_owned(&mut batch.clone()).await`.
    async fn put_owned(&mut self, batch: &mut SinkBatch) -> Result<()> {
        self.put(batch).await
    }

    /// Makes all that was put durable. Only then are its offsets committed.
    ///
    /// It is called by [`pre_commit`](Self::pre_commit), before partitions go
    /// to another task, and before a stop. After an outage it is called again,
    /// so keep what is not written yet.
    ///
    /// Before this call and before `pre_commit`, Kafka has acknowledged the dead
    /// letters so far. So a task may store offsets past bad records here.
    async fn flush(&mut self) -> Result<()>;

    /// Says which offsets are durable, and so may be committed. By default it
    /// calls [`flush`](Self::flush), and gives all of `reached`.
    ///
    /// It is called every `offset.flush.interval.ms` and
    /// [on request](crate::TaskContext::request_commit), if there is anything
    /// to commit. `reached` has the partitions with such messages. Leave out a
    /// partition, or give a lower offset, to hold it back; a higher one counts
    /// as the one that was reached.
    async fn pre_commit(&mut self, reached: &SinkOffsets) -> Result<SinkOffsets> {
        self.flush().await?;
        Ok(reached.clone())
    }

    /// Whether the task writes to the cluster that it reads, in Kafka
    /// transactions that also commit its offsets. It is asked once, at the start.
    ///
    /// The worker then commits no offsets itself. About ten times a second it
    /// calls [`flush`](Self::flush) and then
    /// [`commit_transaction`](Self::commit_transaction). After a failed call,
    /// or a rejection that ends the task, only [`stop`](Self::stop) follows,
    /// which should abort what is left.
    fn is_transactional(&self) -> bool {
        false
    }

    /// Commits all that was put, together with the offsets behind it, in a task
    /// that [is transactional](Self::is_transactional).
    async fn commit_transaction(&mut self, _commit: &SinkCommit) -> Result<()> {
        let problem = "the task is transactional, but has no `commit_transaction`";
        Err(Error::config(problem))
    }

    /// Says that the task gets these partitions, beside those that it has. None
    /// of their records has been read yet, so this is the place to
    /// [seek](crate::TaskContext::seek).
    async fn assigned(&mut self, _partitions: &[TopicPartition]) -> Result<()> {
        Ok(())
    }

    /// Says that the task loses these partitions, in a rebalance or because
    /// it stops. All that was put has been flushed. After a failed call only
    /// [`stop`](Self::stop) follows.
    async fn revoked(&mut self, _partitions: &[TopicPartition]) -> Result<()> {
        Ok(())
    }

    /// Is called once nothing has come for 0.1 s, and then at least once a
    /// second, also while the task is paused.
    async fn idle(&mut self) -> Result<()> {
        Ok(())
    }

    /// The last call, also after a failure.
    async fn stop(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The offsets that a [transactional sink](SinkTask::is_transactional) is to
/// commit.
#[derive(Debug)]
pub struct SinkCommit {
    offsets: SinkOffsets,
    for_client: Box<dyn Any + Send + Sync>,
}

/// Records for a sink, in the order of each partition.
///
/// A clone has copies of the records, and shares the rejections.
///
/// ```
/// use kconv::{Error, Record};
/// use kconv_connector::SinkBatch;
///
/// let batch = SinkBatch::new(vec![Record::new("orders")]);
/// for (index, record) in batch.records().iter().enumerate() {
///     if record.key.is_null() {
///         batch.reject(index, Error::data("an order needs a key"));
///     }
/// }
/// assert_eq!(batch.rejections().len(), 1);
/// ```
#[derive(Clone, Debug)]
pub struct SinkBatch {
    records: Vec<Record>,
    pub(crate) origins: Arc<Origins>,
    pub(crate) rejecter: Rejecter,
}

/// The message that a record was read from, whatever the transforms have made
/// of the record. See [`SinkBatch::origin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RecordOrigin<'a> {
    /// The topic that was read.
    pub topic: &'a str,
    /// The partition in that topic.
    pub partition: i32,
    /// The message's offset. Several records share it if the message held a batch.
    pub offset: i64,
}

/// Rejects records of a batch after its `put` has returned, for a task that
/// learns only later that one is bad. See [`SinkBatch::rejecter`].
#[derive(Clone, Debug)]
pub struct Rejecter(Arc<Mutex<BTreeMap<usize, Error>>>);

/// Where a batch's messages and records are from.
#[derive(Debug, Default)]
pub(crate) struct Origins {
    /// One for each run of messages from one partition.
    runs: Vec<TopicPartition>,
    /// For each message, the index of its run, and its offset.
    messages: Vec<(usize, i64)>,
    /// For each record, the index of its message.
    pub(crate) records: Vec<usize>,
}

impl SinkCommit {
    #[doc(hidden)]
    pub fn new(offsets: SinkOffsets, for_client: impl Any + Send + Sync) -> Self {
        Self {
            offsets,
            for_client: Box::new(for_client),
        }
    }

    /// For each partition that has moved on, the next offset to read.
    pub fn offsets(&self) -> &SinkOffsets {
        &self.offsets
    }

    /// The same offsets as a Kafka client takes them, with the consumer group's
    /// generation, by which the broker refuses a task that has lost its
    /// partitions.
    ///
    /// In the worker `T` is `kconv_kafka::MemberOffsets`. The test bench has none.
    pub fn for_client<T: Any>(&self) -> Option<&T> {
        self.for_client.downcast_ref()
    }
}

impl SinkBatch {
    /// A batch of these records, for calling a task by hand. Each is its own
    /// [`origin`](Self::origin), with 0 for a missing partition or offset.
    pub fn new(records: Vec<Record>) -> Self {
        let mut origins = Origins::with_capacity(records.len());
        for (index, record) in records.iter().enumerate() {
            origins.push(&record.topic, record.partition, record.offset, index + 1);
        }
        Self::with_origins(records, origins)
    }

    /// The records.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Takes the records out. Their indexes still serve for
    /// [`origin`](Self::origin) and [`reject`](Self::reject).
    ///
    /// They are then the task's to keep: after an outage, the batch is offered
    /// again without them.
    pub fn take_records(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.records)
    }

    /// The topic, partition and offset that the record at `index` had before
    /// the transforms, or `None` if there is no such record.
    pub fn origin(&self, index: usize) -> Option<RecordOrigin<'_>> {
        let (partition, offset) = self.origins.of_message(*self.origins.records.get(index)?);
        Some(RecordOrigin {
            topic: &partition.topic,
            partition: partition.partition,
            offset,
        })
    }

    /// Reports the record at `index` as bad. With a data error its message
    /// becomes a dead letter, and `errors.tolerance` says whether the task goes on.
    pub fn reject(&self, index: usize, error: Error) {
        self.rejecter.reject(index, error);
    }

    /// A way to reject records later. Drop it and its clones by the end of the
    /// next [`flush`](SinkTask::flush): until then the worker keeps the batch's
    /// messages, and commits none of their offsets.
    pub fn rejecter(&self) -> Rejecter {
        self.rejecter.clone()
    }

    /// What was rejected, in the order of the records.
    pub fn rejections(&self) -> Vec<(usize, Error)> {
        self.rejecter.list()
    }

    pub(crate) fn with_origins(records: Vec<Record>, origins: Origins) -> Self {
        Self {
            records,
            origins: Arc::new(origins),
            rejecter: Rejecter(Arc::default()),
        }
    }
}

impl Rejecter {
    /// As [`SinkBatch::reject`].
    pub fn reject(&self, index: usize, error: Error) {
        lock(&self.0).insert(index, error);
    }

    pub(crate) fn list(&self) -> Vec<(usize, Error)> {
        lock(&self.0).clone().into_iter().collect()
    }

    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Whether no other clone is left that could reject a record.
    pub(crate) fn is_last(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl Origins {
    pub(crate) fn with_capacity(messages: usize) -> Self {
        Self {
            runs: Vec::new(),
            messages: Vec::with_capacity(messages),
            records: Vec::with_capacity(messages),
        }
    }

    /// Adds a message, after which the batch has `record_count` records.
    #[inline]
    pub(crate) fn push(
        &mut self,
        topic: &str,
        partition: Option<i32>,
        offset: Option<i64>,
        record_count: usize,
    ) {
        let partition = partition.unwrap_or(0);
        let continues = |run: &TopicPartition| run.partition == partition && run.topic == topic;
        if !self.runs.last().is_some_and(continues) {
            self.runs.push(TopicPartition::new(topic, partition));
        }
        // A message gives no record if it is dropped or bad, and several if it
        // is a batch.
        self.records.resize(record_count, self.messages.len());
        self.messages
            .push((self.runs.len() - 1, offset.unwrap_or(0)));
    }

    pub(crate) fn message_count(&self) -> usize {
        self.messages.len()
    }

    pub(crate) fn partitions(&self) -> &[TopicPartition] {
        &self.runs
    }

    /// The offset after each run among the first `count` messages.
    pub(crate) fn ends(&self, count: usize) -> impl Iterator<Item = (&TopicPartition, i64)> {
        let runs = self.messages[..count].chunk_by(|one, next| one.0 == next.0);
        runs.filter_map(<[_]>::last)
            .map(|&(run, offset)| (&self.runs[run], offset + 1))
    }

    pub(crate) fn of_message(&self, index: usize) -> (&TopicPartition, i64) {
        let (run, offset) = self.messages[index];
        (&self.runs[run], offset)
    }
}

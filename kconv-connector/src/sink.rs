//! A sink's end of a task.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use kconv::{Error, Record, Result, async_trait};

use crate::lock;

/// Writes records to another system.
#[async_trait]
pub trait SinkTask: Send {
    /// Writes the records, or keeps them for [`flush`](Self::flush). No more are read meanwhile.
    ///
    /// An error is never tolerated, since it does not say which record is at fault;
    /// [`SinkBatch::reject`] does.
    async fn put(&mut self, batch: &SinkBatch) -> Result<()>;

    /// Makes all that was put durable. Only then are its offsets committed.
    ///
    /// It is called every `offset.flush.interval.ms`, before partitions go to another task, and
    /// before a stop. After an outage it is called again, so keep what is not written yet.
    async fn flush(&mut self) -> Result<()>;

    /// The last call, also after a failure.
    async fn stop(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Records for a sink, in the order of each partition.
///
/// ```
/// use kconv::{Error, Record};
/// use kconv_worker::SinkBatch;
///
/// let batch = SinkBatch::new(vec![Record::new("orders")]);
/// for (index, record) in batch.records().iter().enumerate() {
///     if record.key.is_null() {
///         batch.reject(index, Error::data("an order needs a key"));
///     }
/// }
/// assert_eq!(batch.rejections().len(), 1);
/// ```
#[derive(Debug)]
pub struct SinkBatch {
    records: Vec<Record>,
    pub(crate) rejections: Rejections,
}

/// A batch's bad records, by their index. A task that learns of one only after `put` keeps a clone,
/// and the worker keeps the batch's messages until that is dropped, at the latest in `flush`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rejections(Arc<Mutex<BTreeMap<usize, Error>>>);

impl SinkBatch {
    /// A batch of these records, such as a task's own tests need.
    pub fn new(records: Vec<Record>) -> Self {
        Self {
            records,
            rejections: Rejections::default(),
        }
    }

    /// The records.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Reports the record at `index` as bad. With a data error its message becomes a dead letter,
    /// and `errors.tolerance` says whether the task goes on.
    pub fn reject(&self, index: usize, error: Error) {
        self.rejections.add(index, error);
    }

    /// What was rejected, in the order of the records.
    pub fn rejections(&self) -> Vec<(usize, Error)> {
        self.rejections.list()
    }
}

impl Rejections {
    pub(crate) fn add(&self, index: usize, error: Error) {
        lock(&self.0).insert(index, error);
    }

    pub(crate) fn list(&self) -> Vec<(usize, Error)> {
        lock(&self.0).clone().into_iter().collect()
    }

    /// A batch that is offered again starts with none.
    pub(crate) fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Whether no other clone is left that could add one.
    pub(crate) fn is_complete(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

//! A sink's end of a task.

use std::collections::BTreeMap;
use std::sync::Mutex;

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
    rejections: Mutex<BTreeMap<usize, Error>>,
}

impl SinkBatch {
    /// A batch of these records, such as a task's own tests need.
    pub fn new(records: Vec<Record>) -> Self {
        Self { records, rejections: Mutex::default() }
    }

    /// The records.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Reports the record at `index` as bad. With a data error its message becomes a dead letter,
    /// and `errors.tolerance` says whether the task goes on.
    pub fn reject(&self, index: usize, error: Error) {
        lock(&self.rejections).insert(index, error);
    }

    /// What was rejected, in the order of the records.
    pub fn rejections(&self) -> Vec<(usize, Error)> {
        lock(&self.rejections).clone().into_iter().collect()
    }

    /// A batch that is offered again starts with none.
    pub(crate) fn forget_rejections(&self) {
        lock(&self.rejections).clear();
    }
}

//! A sink task on the bench.

use std::fmt;

use kconv::{Error, Result, Settings};

use super::cluster::BenchHost;
use super::has_failed;
use crate::host::{SinkDriver, TaskHandle, TaskHost as _};
use crate::{SinkCommit, SinkConnector, SinkOffsets, TopicPartition, lock};

/// The default of a consumer's `max.poll.records`.
const BATCH_SIZE: usize = 500;

/// A sink task on a [`Bench`](super::Bench). Dropping it is a crash.
///
/// When a step fails, the task is stopped as the worker would stop it: what it
/// has safely written is committed, and it gets its `stop`.
pub struct SinkRun {
    driver: SinkDriver<BenchHost>,
    /// Where each of its partitions is read next.
    positions: SinkOffsets,
    has_ended: bool,
}

impl SinkRun {
    pub(super) async fn start(
        connector: &dyn SinkConnector,
        settings: &Settings,
        handle: TaskHandle,
        host: BenchHost,
    ) -> Result<Self> {
        Ok(Self {
            driver: SinkDriver::start(connector, settings, handle, host).await?,
            positions: SinkOffsets::new(),
            has_ended: false,
        })
    }

    /// Gives the task more partitions, from their committed offsets on. Another
    /// task may still have them, as one does that was frozen.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn assign(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        self.step(async |run| {
            let committed = lock(&run.driver.host.cluster).committed.clone();
            for partition in partitions {
                let start = committed.get(partition).copied().unwrap_or(0);
                run.positions.entry(partition.clone()).or_insert(start);
            }
            run.driver.assign(partitions.to_vec()).await
        })
        .await
    }

    /// Has the task flush, commits its offsets, and takes these partitions away.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn revoke(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        self.step(async |run| {
            run.commit_durable(true).await?;
            run.positions.retain(|it, _| !partitions.contains(it));
            run.driver.revoke(partitions.to_vec()).await
        })
        .await
    }

    /// Gives the task the next 500 messages of its partitions, at most, and says
    /// how many there were. With none, the task gets its `idle`. Offsets are
    /// committed if the task asks for that.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn consume(&mut self) -> Result<usize> {
        self.step(async |run| {
            let messages = run.fetch()?;
            let count = messages.len();
            match count {
                0 => run.driver.idle().await?,
                _ => run.driver.deliver(messages).await?,
            }
            if run.driver.handle.take_commit_request() {
                run.commit_durable(false).await?;
            }
            Ok(count)
        })
        .await
    }

    /// Commits what the task says is durable, as at the end of
    /// `offset.flush.interval.ms`. While Kafka is down the task is still asked,
    /// but nothing is committed. A dead letter that waits for Kafka ends it.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn commit(&mut self) -> Result<()> {
        self.step(async |run| run.commit_durable(false).await).await
    }

    /// Stops the task cleanly, which has it flush and commits its offsets.
    ///
    /// # Errors
    ///
    /// Those of the task's last calls.
    pub async fn stop(mut self) -> Result<()> {
        match self.has_ended {
            true => Err(has_failed()),
            false => self.end().await,
        }
    }

    /// The value of one of the task's own counters or gauges.
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        super::metric(self.driver.handle.counters(), name, labels)
    }

    async fn step<T>(&mut self, step: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.has_ended {
            return Err(has_failed());
        }
        // Work that the task has spawned gets its turn.
        tokio::task::yield_now().await;
        self.driver.host.transmit();
        let outcome = match self.driver.check() {
            Ok(()) => step(self).await,
            Err(error) => Err(error),
        };
        self.positions.extend(self.driver.take_seeks());
        if outcome.is_err() {
            let _ = self.end().await;
        }
        outcome
    }

    fn fetch(&mut self) -> Result<Vec<kconv::Message<'static>>> {
        let (cluster, mut messages) = (lock(&self.driver.host.cluster), Vec::new());
        for (partition, next) in self.positions.iter_mut().filter(|_| !cluster.is_down) {
            let log = cluster.logs.get(partition).map_or(&[][..], Vec::as_slice);
            let Some(unread) = usize::try_from(*next).ok().and_then(|it| log.get(it..)) else {
                return Err(Error::io(format!("{partition} has no offset {next}")));
            };
            let count = unread.len().min(BATCH_SIZE - messages.len());
            messages.extend_from_slice(&unread[..count]);
            *next += count as i64;
        }
        Ok(messages)
    }

    async fn commit_durable(&mut self, is_last: bool) -> Result<()> {
        let prepared = self.driver.prepare_commit(is_last).await;
        let (offsets, host) = (self.driver.durable(), &self.driver.host);
        // As in the worker, no offset passes a dead letter that Kafka lacks.
        if !offsets.is_empty() && host.transmit() && !lock(&host.cluster).is_down {
            if self.driver.is_transactional() {
                let commit = SinkCommit::new(offsets.clone(), ());
                self.driver.commit_transaction(&commit).await?;
            }
            lock(&self.driver.host.cluster).committed.extend(offsets);
            self.driver.mark_committed();
        }
        prepared
    }

    async fn end(&mut self) -> Result<()> {
        self.has_ended = true;
        let committed = self.commit_durable(true).await;
        committed.and(self.driver.stop().await)
    }
}

impl fmt::Debug for SinkRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.driver.host.label();
        f.debug_tuple("SinkRun").field(&label).finish()
    }
}

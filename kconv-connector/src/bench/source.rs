//! A source task on the bench.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use kconv::{Result, Settings};
use tokio::sync::Mutex;

use super::cluster::{BenchHost, retry};
use super::has_failed;
use crate::host::{self, SourceDriver, TaskHandle, TaskHost as _};
use crate::{SourceBatch, SourceConnector, SourceTask, lock};

/// A source task on a [`Bench`](super::Bench). Dropping it is a crash.
///
/// When a step fails, the task is stopped as the worker would stop it: its
/// acknowledged offsets are stored, and it gets its `stop`.
pub struct SourceRun {
    /// The call of `poll` that is under way, which holds the task's lock.
    polling: Option<Polling>,
    task: Arc<Mutex<Box<dyn SourceTask>>>,
    driver: SourceDriver<BenchHost>,
    has_ended: bool,
}

type Polling = Pin<Box<dyn Future<Output = Result<SourceBatch>>>>;

impl SourceRun {
    pub(super) async fn start(
        connector: &dyn SourceConnector,
        settings: &Settings,
        handle: TaskHandle,
        host: BenchHost,
    ) -> Result<Self> {
        let label = host.label().to_owned();
        let driver = SourceDriver::new(settings, handle, &label, async |_| Ok(host)).await?;
        Ok(Self {
            polling: None,
            task: Arc::new(Mutex::new(driver.start(connector).await?)),
            driver,
            has_ended: false,
        })
    }

    /// Polls the task once, sends what it gives, and says how many records that
    /// was. Offsets are stored if the task asks for that or ends a transaction.
    ///
    /// It waits for as long as the task does. If you cancel it, as with
    /// `tokio::time::timeout`, the task's own call is kept, and the next `poll`
    /// goes on with it.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn poll(&mut self) -> Result<usize> {
        self.check_running()?;
        let polled = self.poll_and_send().await;
        self.end_if_failed(polled).await
    }

    /// Polls until the task has given at least `count` more records.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn poll_at_least(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            count = count.saturating_sub(self.poll().await?);
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Stores the offsets that Kafka has acknowledged, as at the end of
    /// `offset.flush.interval.ms`. While Kafka is down it stores none.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn commit(&mut self) -> Result<()> {
        self.check_running()?;
        self.store();
        let announced = self.announce().await;
        self.end_if_failed(announced).await
    }

    /// Stops the task cleanly, which stores its offsets.
    ///
    /// # Errors
    ///
    /// Those of the task's last calls.
    pub async fn stop(mut self) -> Result<()> {
        self.check_running()?;
        self.end().await
    }

    /// The value of one of the task's own counters or gauges.
    pub fn metric(&self, name: &str, labels: &[(&str, &str)]) -> Option<f64> {
        super::metric(self.driver.handle.counters(), name, labels)
    }

    async fn poll_and_send(&mut self) -> Result<usize> {
        self.announce().await?;
        let task = Arc::clone(&self.task);
        // The call is kept here and not in this future, since a task is
        // promised that only a stop cancels its poll.
        let polling = self.polling.get_or_insert_with(|| {
            Box::pin(async move {
                let (mut task, mut batch) = (task.lock().await, SourceBatch::new());
                retry(async || host::poll(&mut **task, &mut batch).await).await?;
                Ok(batch)
            })
        });
        let polled = tokio::select! {
            biased;
            Err(error) = self.driver.handle.watch() => Err(error),
            polled = polling => polled,
        };
        self.polling = None;
        let mut batch = polled?;
        let count = batch.len();
        self.driver.send(&mut batch).await?;
        if self.driver.is_commit_due() {
            self.store();
        }
        Ok(count)
    }

    fn store(&self) {
        self.driver.host.transmit();
        let offsets = self.driver.offsets_to_store();
        let mut cluster = lock(&self.driver.host.cluster);
        if !offsets.is_empty() && !cluster.is_down {
            cluster.source_offsets.extend(offsets.clone());
            self.driver.mark_stored(offsets);
        }
    }

    /// Lets spawned work run, and tells the task its news unless it is in `poll`.
    async fn announce(&self) -> Result<()> {
        self.driver.host.transmit();
        tokio::task::yield_now().await;
        self.driver.handle.check()?;
        match self.polling {
            Some(_) => Ok(()),
            None => self.driver.announce(&mut **self.task.lock().await).await,
        }
    }

    async fn end_if_failed<T>(&mut self, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() {
            // The first error is the one that the worker would report.
            let _ = self.end().await;
        }
        outcome
    }

    async fn end(&mut self) -> Result<()> {
        // Dropping the call frees the task's lock.
        (self.polling, self.has_ended) = (None, true);
        self.store();
        let mut task = self.task.lock().await;
        let announced = self.driver.announce(&mut **task).await;
        announced.and(task.stop().await)
    }

    fn check_running(&self) -> Result<()> {
        match self.has_ended {
            true => Err(has_failed()),
            false => Ok(()),
        }
    }
}

impl fmt::Debug for SourceRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.driver.host.label();
        f.debug_tuple("SourceRun").field(&label).finish()
    }
}

//! A source task on the bench.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use kconv::{Result, Settings};
use tokio::sync::Mutex;

use super::cluster::{BenchHost, retry};
use super::has_failed;
use crate::host::{self, Boundary, SourceDriver, TaskHandle, TaskHost as _, Transactions};
use crate::{SourceBatch, SourceConnector, SourceTask, lock};

/// A source task on a [`Bench`](super::Bench). Dropping it is a crash.
///
/// When a step fails, the task is stopped as the worker would stop it: its
/// acknowledged offsets are stored, and it gets its `stop`.
pub struct SourceRun {
    /// The call of `poll` that is under way, which holds the task's lock.
    polling: Option<Polling>,
    task: Arc<Mutex<Box<dyn SourceTask>>>,
    sender: Sender,
    has_ended: bool,
}

enum Sender {
    AtLeastOnce(SourceDriver<BenchHost>),
    ExactlyOnce(Transactions<BenchHost>, Boundary),
}

type Polling = Pin<Box<dyn Future<Output = Result<SourceBatch>>>>;

impl SourceRun {
    pub(super) async fn start(
        connector: &dyn SourceConnector,
        settings: &Settings,
        handle: TaskHandle,
        mut host: BenchHost,
    ) -> Result<Self> {
        let (label, cx) = (host.label().to_owned(), handle.context());
        let is_exactly_once = cx.connector_context().transactional_id().is_some();
        if is_exactly_once {
            host.init_transactions(cx.task());
        }
        let driver = SourceDriver::new(settings, handle, &label, async |_| Ok(host)).await?;
        Ok(Self {
            polling: None,
            task: Arc::new(Mutex::new(driver.start(connector).await?)),
            sender: match is_exactly_once {
                true => Sender::exactly_once(driver, connector, settings),
                false => Sender::AtLeastOnce(driver),
            },
            has_ended: false,
        })
    }

    /// Polls the task once, sends what it gives, and says how many records that
    /// was. Offsets are stored if the task asks for that or ends a transaction;
    /// under exactly-once, wherever `transaction.boundary` says.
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
    /// Under exactly-once it ends `transaction.boundary.interval.ms`: the open
    /// transaction is committed now, or as soon as the task's records allow.
    ///
    /// # Errors
    ///
    /// Whatever ends the task.
    pub async fn commit(&mut self) -> Result<()> {
        self.check_running()?;
        let committing = async {
            self.sender.commit().await?;
            self.announce().await
        };
        let committed = committing.await;
        self.end_if_failed(committed).await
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
        super::metric(self.sender.driver().handle.counters(), name, labels)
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
            Err(error) = self.sender.driver().handle.watch() => Err(error),
            polled = polling => polled,
        };
        self.polling = None;
        let mut batch = polled?;
        let count = batch.len();
        self.sender.send(&mut batch).await?;
        Ok(count)
    }

    /// Lets spawned work run, and tells the task its news unless it is in `poll`.
    async fn announce(&self) -> Result<()> {
        self.sender.driver().host.transmit();
        tokio::task::yield_now().await;
        self.sender.driver().handle.check()?;
        match self.polling {
            Some(_) => Ok(()),
            None => {
                self.sender
                    .driver()
                    .announce(&mut **self.task.lock().await)
                    .await
            }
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
        let finished = self.sender.finish().await;
        let mut task = self.task.lock().await;
        let announced = self.sender.driver().announce(&mut **task).await;
        finished.and(announced).and(task.stop().await)
    }

    fn check_running(&self) -> Result<()> {
        match self.has_ended {
            true => Err(has_failed()),
            false => Ok(()),
        }
    }
}

impl Sender {
    fn exactly_once(
        driver: SourceDriver<BenchHost>,
        connector: &dyn SourceConnector,
        settings: &Settings,
    ) -> Self {
        // No test should depend on a clock.
        let boundary = match Boundary::new(settings, Duration::MAX, Duration::MAX) {
            Boundary::Interval(_) => Boundary::Interval(Duration::MAX),
            other => other,
        };
        Self::ExactlyOnce(Transactions::new(driver, connector, boundary), boundary)
    }

    fn driver(&self) -> &SourceDriver<BenchHost> {
        match self {
            Self::AtLeastOnce(driver) => driver,
            Self::ExactlyOnce(transactions, _) => &transactions.driver,
        }
    }

    async fn send(&self, batch: &mut SourceBatch) -> Result<()> {
        match self {
            Self::AtLeastOnce(driver) => {
                driver.send(batch).await?;
                if driver.is_commit_due() {
                    store(driver);
                }
            }
            Self::ExactlyOnce(transactions, boundary) => {
                transactions.send(batch).await?;
                if *boundary == Boundary::Poll {
                    transactions.commit().await?;
                }
            }
        }
        Ok(())
    }

    async fn commit(&self) -> Result<()> {
        match self {
            Self::AtLeastOnce(driver) => store(driver),
            Self::ExactlyOnce(transactions, _) if transactions.age().is_some() => {
                transactions.request_commit();
                transactions.commit().await?;
            }
            Self::ExactlyOnce(..) => {}
        }
        Ok(())
    }

    async fn finish(&self) -> Result<()> {
        match self {
            Self::AtLeastOnce(_) => self.commit().await,
            Self::ExactlyOnce(transactions, _) => transactions.finish().await,
        }
    }
}

fn store(driver: &SourceDriver<BenchHost>) {
    driver.host.transmit();
    let offsets = driver.offsets_to_store();
    let mut cluster = lock(&driver.host.cluster);
    if !offsets.is_empty() && !cluster.is_down {
        cluster.source_offsets.extend(offsets.clone());
        driver.mark_stored(offsets);
    }
}

impl fmt::Debug for SourceRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = self.sender.driver().host.label();
        f.debug_tuple("SourceRun").field(&label).finish()
    }
}

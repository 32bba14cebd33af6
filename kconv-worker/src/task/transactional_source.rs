//! A source task's loop under exactly-once: poll, send, and commit the records
//! together with their offsets.
//!
//! Where a transaction may end is in [`Transactions`], which the test bench
//! shares. This file says when each step is taken.

use std::pin::pin;
use std::time::{Duration, Instant};

use kconv::{Error, Result};
use kconv_connector::host::{self, Boundary, SourceDriver, TransactionHost as _, Transactions};
use kconv_kafka::Producer;
use kconv_kafka::settings::{Client, transaction_timeout};
use tokio::time::{sleep, timeout};

use super::clients::{Clients, SourceProducer};
use super::job::{End, Job};
use super::restarts::Cause;
use crate::storage::to_changes;
use crate::{SourceBatch, SourceConnector, SourceOffsets, SourceTask, StoredOffsets};

/// The least time between two copies of the offsets, each of which may rewrite a file.
const COPY_PAUSE: Duration = Duration::from_secs(1);

struct Source<'a> {
    job: &'a Job<'a>,
    transactions: Transactions<Clients<'a, SourceProducer>>,
    /// Holds all offsets that this run has committed.
    committed: StoredOffsets,
    transaction_timeout: Duration,
    started: Instant,
}

pub(super) async fn run(job: &Job<'_>, connector: &dyn SourceConnector) -> Result<End> {
    let control = job.control;
    let Some((source, mut task)) = job.start(Source::start(job, connector)).await? else {
        return Ok(End::Stopped);
    };

    let driver = &source.transactions.driver;
    let worked = tokio::select! {
        biased;
        // A send or a commit that is cancelled loses its transaction, so a stop
        // waits a while for the loop to end by itself.
        () = source.until_time_is_up() => Ok(()),
        failed = driver.host.wait_for_refusals() => failed,
        failed = driver.handle.watch() => failed,
        failed = source.keep_copying_offsets() => failed,
        worked = source.poll_and_send(&mut *task) => worked,
    };
    let age = source.transactions.age();
    let finished = control.unless_abandoned(source.finish(&mut *task)).await;
    let stopped = control.unless_abandoned(task.stop()).await;
    match worked.and(finished).and(stopped) {
        // Being fenced is no failure of the connector.
        Err(error) if driver.host.has_lost_transaction() => Ok(source.interruption(error, age)),
        outcome => End::of(outcome, &driver.handle),
    }
}

impl<'a> Source<'a> {
    async fn start(
        job: &'a Job<'a>,
        connector: &dyn SourceConnector,
    ) -> Result<(Self, Box<dyn SourceTask>)> {
        let open_clients = async |_| {
            let producer = job.control.retry(async || take_over_id(job).await).await?;
            Clients::transactional(job, SourceProducer::new(job, producer)?).await
        };
        let (settings, label) = (&job.definition.settings, &job.control.label);
        let driver = SourceDriver::new(settings, job.handle(), label, open_clients).await?;
        // Only now are the offsets read: no earlier task can commit any more.
        let task = driver.start(connector).await?;
        let timeout = transaction_timeout(&job.client(Client::Producer)?)?;
        let boundary = Boundary::new(settings, job.host.config.flush_interval(), timeout);
        let source = Self {
            job,
            committed: driver.handle.context().stored_offsets(),
            transactions: Transactions::new(driver, connector, boundary),
            transaction_timeout: timeout,
            started: Instant::now(),
        };
        Ok((source, task))
    }

    /// Until the order to stop.
    async fn poll_and_send(&self, task: &mut dyn SourceTask) -> Result<()> {
        let (transactions, mut batch) = (&self.transactions, SourceBatch::new());
        // A pause may also come during the poll.
        while self.may_go_on().await? {
            self.poll(task, &mut batch).await?;
            if !self.may_go_on().await? {
                break;
            }
            match batch.is_empty() {
                true => sleep(host::POLL_PAUSE).await,
                false => self.job.meters.batch(transactions.send(&mut batch)).await?,
            }
            // A task that never waits must not keep the others from their turn.
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// A pause begins at a commit point, since an open transaction would time out.
    async fn may_go_on(&self) -> Result<bool> {
        let (control, transactions) = (self.job.control, &self.transactions);
        if control.is_paused() {
            transactions.request_commit();
            if transactions.is_at_commit_point() {
                transactions.commit().await?;
                return Ok(transactions.driver.host.may_go_on().await);
            }
        }
        Ok(!control.is_stopping())
    }

    /// A transaction that falls due is committed also while the task waits for
    /// records. Only a stop cancels the task's call.
    async fn poll(&self, task: &mut dyn SourceTask, batch: &mut SourceBatch) -> Result<()> {
        let (control, driver) = (self.job.control, &self.transactions.driver);
        let mut polling = pin!(async {
            driver.announce(task).await?;
            control.retry(async || host::poll(task, batch).await).await
        });
        loop {
            tokio::select! {
                biased;
                () = control.until_stopped() => return Ok(()),
                () = self.until_commit_is_due() => self.transactions.commit().await?,
                polled = &mut polling => return polled,
            }
        }
    }

    async fn until_commit_is_due(&self) {
        let handle = &self.transactions.driver.handle;
        loop {
            let Some(time_left) = self.transactions.time_to_commit() else {
                return std::future::pending().await;
            };
            if time_left.is_zero() {
                return;
            }
            tokio::select! {
                () = self.job.control.until_paused() => return,
                () = sleep(time_left) => {}
                () = handle.commit_may_be_due().notified() => {}
            }
        }
    }

    /// From the connector's own topic to the worker's store, outside the
    /// transactions.
    async fn keep_copying_offsets(&self) -> Result<()> {
        let (store, mut committed) = (self.job.connector.offsets()?, self.committed.clone());
        let mut copied = SourceOffsets::new();
        while let Some(offsets) = committed.changed().await {
            let mut new = offsets.clone();
            new.retain(|partition, offset| copied.get(partition) != Some(offset));
            store.copy(to_changes(new)).await;
            copied = offsets;
            sleep(COPY_PAUSE).await;
        }
        std::future::pending().await
    }

    async fn until_time_is_up(&self) {
        self.job.control.until_stopped().await;
        sleep(self.job.time_to_finish()).await;
    }

    /// After a stop or a failure, commits or aborts the open transaction.
    async fn finish(&self, task: &mut dyn SourceTask) -> Result<()> {
        let (job, driver) = (self.job, &self.transactions.driver);
        let finished = timeout(job.time_to_finish(), self.transactions.finish()).await;
        let finished = finished.unwrap_or_else(|_| {
            let label = &job.control.label;
            tracing::warn!("Kafka has not ended the last transaction of {label} in time");
            Ok(())
        });
        // A task that is fenced would copy older offsets than its successor's.
        if !driver.host.has_lost_transaction()
            && let Ok(Some(offsets)) =
                timeout(Duration::ZERO, self.committed.clone().changed()).await
        {
            let copying = job.connector.offsets()?.copy(to_changes(offsets));
            let _ = timeout(job.time_to_finish(), copying).await;
        }
        finished.and(driver.announce(task).await)
    }

    /// `age` is that of the transaction which was lost.
    fn interruption(&self, error: Error, age: Option<Duration>) -> End {
        let limit = self.transaction_timeout;
        // The broker says the same of a time-out as of a successor.
        let Some(age) = age.filter(|age| *age >= limit) else {
            return End::Interrupted(Cause::of(&error), error);
        };
        let cause = match self.started.elapsed() < age + limit {
            true => Cause::TimedOut,
            false => Cause::Other,
        };
        let problem = format!("a transaction was open for over {} ms", limit.as_millis());
        let error = error.context(problem).with_help(
            "raise `producer.override.transaction.timeout.ms`, and perhaps the brokers' `transaction.max.timeout.ms`",
        );
        End::Interrupted(cause, error)
    }
}

/// Fences the task's predecessors, and ends the transaction that one has left open.
async fn take_over_id(job: &Job<'_>) -> Result<Producer> {
    let id = (job.host.config).transactional_id(job.definition.name(), job.task);
    let (params, rules) = (job.client(Client::Producer)?, SourceProducer::rules(job)?);
    job.ownership.confirm(&job.definition).await?;
    let producer = Producer::transactional(&params, &id, rules).await?;
    // Without this second look, a task that was frozen after the first would
    // fence its successor and run.
    job.ownership.confirm(&job.definition).await?;
    Ok(producer)
}

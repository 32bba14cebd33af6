//! A source task's loop: poll, send, and commit the offsets that Kafka has
//! acknowledged.
//!
//! What happens to each record is in [`SourceDriver`], which the test bench
//! shares. This file says when each step is taken. Under exactly-once,
//! `transactional_source.rs` takes its place.

use std::time::{Duration, Instant};

use kconv::{Error, ErrorKind, Result};
use kconv_connector::host::{self, SourceDriver};
use kconv_kafka::Producer;
use kconv_kafka::settings::Client;
use tokio::time::{sleep, timeout};

use super::clients::{Clients, SourceProducer};
use super::job::{End, Job};
use crate::storage::to_changes;
use crate::{SourceBatch, SourceConnector, SourceTask};

/// The least time between two commits that a task asks for, however small its
/// transactions are. Each syncs the offset file, or adds a record to the offsets topic.
const COMMIT_PAUSE: Duration = Duration::from_millis(100);

struct Source<'a> {
    job: &'a Job<'a>,
    driver: SourceDriver<Clients<'a, SourceProducer>>,
}

pub(super) async fn run(job: &Job<'_>, connector: &dyn SourceConnector) -> Result<End> {
    let control = job.control;
    let Some((source, mut task)) = job.start(Source::start(job, connector)).await? else {
        return Ok(End::Stopped);
    };

    // These run side by side on the task's thread, and return only with an error.
    let working = control.unless_stopped(async {
        tokio::select! {
            // The first knows best why the producer has failed.
            biased;
            failed = source.handle_refusals() => failed,
            failed = source.driver.host.watch_dead_letters() => failed,
            failed = source.driver.handle.watch() => failed,
            failed = source.commit_when_due() => failed,
            failed = source.poll_and_send(&mut *task) => failed,
        }
    });
    let worked = working.await.unwrap_or(Ok(()));
    // Also after a failure, so that a restart repeats as little as it can.
    let finished = control.unless_abandoned(source.finish(&mut *task)).await;
    let stopped = control.unless_abandoned(task.stop()).await;
    End::of(worked.and(finished).and(stopped), &source.driver.handle)
}

impl<'a> Source<'a> {
    async fn start(
        job: &'a Job<'a>,
        connector: &dyn SourceConnector,
    ) -> Result<(Self, Box<dyn SourceTask>)> {
        let open_clients = async |skips_refused| {
            let rules = SourceProducer::rules(job)?.with_refused_skipped(skips_refused);
            let producer = Producer::new(&job.client(Client::Producer)?, rules)?;
            Clients::open(job, SourceProducer::new(job, producer)?).await
        };
        let (settings, label) = (&job.definition.settings, &job.control.label);
        let driver = SourceDriver::new(settings, job.handle(), label, open_clients).await?;
        let task = driver.start(connector).await?;
        Ok((Self { job, driver }, task))
    }

    async fn poll_and_send(&self, task: &mut dyn SourceTask) -> Result<()> {
        let (control, mut batch) = (self.job.control, SourceBatch::new());
        loop {
            self.announce(task).await?;
            control.until_resumed().await;
            let polling = async || host::poll(task, &mut batch).await;
            control.retry(polling).await?;
            // A pause may have come during the poll.
            control.until_resumed().await;
            match batch.is_empty() {
                true => sleep(host::POLL_PAUSE).await,
                false => self.job.meters.batch(self.driver.send(&mut batch)).await?,
            }
            // A task that never waits must not keep the others from their turn.
            tokio::task::yield_now().await;
        }
    }

    /// A worker that wakes after its successor has started writes its queue behind that one's
    /// records. MirrorMaker's offset syncs for those would have a group skip the successor's.
    async fn announce(&self, task: &mut dyn SourceTask) -> Result<()> {
        match self.job.ownership.has_lapsed() {
            true => Ok(()),
            false => self.driver.announce(task).await,
        }
    }

    /// The broker may refuse a message long after it was sent.
    async fn handle_refusals(&self) -> Result<()> {
        loop {
            self.driver.host.wait_for_refusals().await?;
            self.driver.reject_refused().await?;
        }
    }

    async fn commit_when_due(&self) -> Result<()> {
        let interval = self.job.host.config.flush_interval();
        loop {
            let wanted = async {
                sleep(COMMIT_PAUSE).await;
                self.until_commit_is_wanted().await;
            };
            let _ = timeout(interval, wanted).await;
            self.commit().await?;
        }
    }

    /// Until the task asks for one, or a transaction's end is acknowledged.
    async fn until_commit_is_wanted(&self) {
        let driver = &self.driver;
        while !driver.is_commit_due() {
            let acknowledged = async {
                let sent = driver.next_transaction_end()?;
                // A failed delivery is `handle_refusals`' to report.
                driver.host.wait_for_acknowledged(sent).await.ok()
            };
            tokio::select! {
                Some(()) = acknowledged => {}
                () = driver.handle.commit_may_be_due().notified() => {}
            }
        }
    }

    /// The one place where records count as sent for good: it stores the offsets
    /// of all that Kafka has acknowledged, and only then does the task hear of
    /// them. An outage of the store leaves them for the next time.
    async fn commit(&self) -> Result<()> {
        let Job { host, control, .. } = self.job;
        let offsets = self.driver.offsets_to_store();
        if offsets.is_empty() {
            return Ok(());
        }
        let started = Instant::now();
        let writing = self
            .job
            .connector
            .offsets()?
            .write(to_changes(offsets.clone()));
        let too_slow = |_| Err(Error::unavailable("`offset.flush.timeout.ms` has passed"));
        let written = timeout(host.config.flush_timeout(), writing).await;
        match written.unwrap_or_else(too_slow) {
            Ok(()) => {
                self.driver.mark_stored(offsets);
                self.job.meters.note_commit(started);
            }
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                let label = &control.label;
                tracing::warn!("{label} cannot store its offsets for now: {error}");
                self.job.counters.failed_commits.add(1);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// After a stop or a failure, commits what Kafka still acknowledges.
    async fn finish(&self, task: &mut dyn SourceTask) -> Result<()> {
        let time_limit = self.job.time_to_finish();
        let flushing = async {
            let flushed = self.driver.flush().await;
            // A refusal says better than the flush why the producer has failed.
            self.driver.reject_refused().await.and(flushed)
        };
        let flushed = timeout(time_limit, flushing).await.unwrap_or_else(|_| {
            tracing::warn!(
                "Kafka has not acknowledged the last records of {}, so they will be read again",
                self.job.control.label
            );
            Ok(())
        });
        self.commit().await?;
        self.announce(task).await.and(flushed)
    }
}

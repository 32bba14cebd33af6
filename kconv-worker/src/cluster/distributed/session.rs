//! One unbroken stretch in the group, under an id of its own, and the lease that bounds it.

use std::sync::atomic::{AtomicBool, Ordering};

use kconv::{ErrorKind, Result};
use kconv_kafka::internal::Election;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::runner::Runner;
use super::{
    CHECK_INTERVAL, Distributed, LEAVE_TIMEOUT, Phase, fencing, leader, log_levels, reporter, stats,
};
use crate::storage::topics::Heartbeat;
use crate::storage::topics::retry_outages;

/// An id is never used again, so nothing that was assigned to it can start after it has expired.
pub(super) struct Session<'a> {
    pub(super) worker: &'a Distributed,
    pub(super) id: String,
    pub(super) election: Election,
    pub(super) runner: Runner,
    /// When the lease ends, for tasks to see.
    pub(super) lease: watch::Sender<Instant>,
    has_written: AtomicBool,
}

pub(super) enum SessionEnd {
    Shutdown,
    /// Kafka has not acknowledged a heartbeat in time.
    LeaseExpired,
}

impl<'a> Session<'a> {
    pub(super) fn new(worker: &'a Distributed) -> Result<Self> {
        worker.phase.send_replace(Phase::Joining);
        Ok(Self {
            id: format!("{}-{:016x}", worker.worker_id, fastrand::u64(..)),
            election: Election::join(&worker.config.election(), &worker.config.configs.name)?,
            runner: Runner::default(),
            lease: watch::Sender::new(Instant::now()),
            has_written: AtomicBool::new(false),
            worker,
        })
    }

    /// However it ends, every task has stopped or was abandoned.
    pub(super) async fn run(&self, shutdown: impl Future<Output = ()>) -> Result<SessionEnd> {
        let worker = self.worker;
        let running = async {
            let end = tokio::select! {
                () = shutdown => Ok(SessionEnd::Shutdown),
                error = worker.failure() => Err(error),
                error = self.election.refusal() => Err(error),
                expired = self.take_part() => expired.map(|()| SessionEnd::LeaseExpired),
            };
            worker.phase.send_replace(Phase::Ended);
            worker.is_leader.store(false, Ordering::Relaxed);
            let _ = tokio::join!(
                worker.supervisor.stop_all(),
                timeout(LEAVE_TIMEOUT, self.election.leave())
            );
            end
        };
        // Cancelling the runner would abandon the tasks that it is stopping.
        tokio::join!(running, self.runner.run(self)).0
    }

    /// Tells the others that they need not wait for the lease to expire.
    pub(super) async fn deregister(&self) -> Result<()> {
        match self.has_written.load(Ordering::Relaxed) {
            true => {
                self.worker
                    .statuses
                    .append(&[Heartbeat::record(&self.id, None)])
                    .await
            }
            false => Ok(()),
        }
    }

    /// Returns when the lease expires.
    async fn take_part(&self) -> Result<()> {
        let Distributed {
            config, worker_id, ..
        } = self.worker;
        // Nothing is written before this, since the topics may be those of a Java cluster that is
        // running, whose group refuses us.
        self.election.joined().await;
        retry_outages(|| self.worker.read_to_end()).await?;
        let Some(lease) = self.send_heartbeat().await? else {
            return Ok(());
        };
        self.lease.send_replace(lease);
        tracing::info!("the worker {worker_id} has joined its group");
        self.worker.phase.send_replace(Phase::Leased);
        tokio::select! {
            expired = self.renew_lease() => expired?,
            never = leader::lead(self) => match never {},
            never = fencing::fence(self) => match never {},
            never = reporter::report(self) => match never {},
            never = stats::share(self) => match never {},
            never = stats::follow_failed_sinks(self.worker) => match never {},
            never = log_levels::follow(self.worker) => match never {},
        }
        tracing::warn!(
            "no heartbeat has reached Kafka for {:?}, so this worker stops its tasks",
            config.lease
        );
        Ok(())
    }

    async fn renew_lease(&self) -> Result<()> {
        let mut applied = self.runner.applied();
        // The runner may have been quicker.
        applied.mark_changed();
        loop {
            let lease = *self.lease.borrow();
            let renewing = async {
                let _ = timeout(self.worker.config.heartbeat, applied.changed()).await;
                self.send_heartbeat().await
            };
            match timeout_at(lease, renewing).await {
                // A process that was suspended wakes with the answer ready and the lease long over,
                // so the clock is asked again.
                Ok(renewed) if Instant::now() < lease => {
                    self.lease.send_replace(renewed?.unwrap_or(lease));
                }
                _ => return Ok(()),
            }
        }
    }

    /// Gives the lease's new end, which counts from the sending; `None` in an outage.
    async fn send_heartbeat(&self) -> Result<Option<Instant>> {
        let Distributed {
            config,
            worker_id,
            statuses,
            ..
        } = self.worker;
        let heartbeat = Heartbeat {
            worker_id: worker_id.clone(),
            assignment: *self.runner.applied().borrow(),
            expiry_ms: config.expiry.as_millis().try_into().unwrap_or(u64::MAX),
        };
        // Before the write, which may take effect even if it fails or is cancelled.
        self.has_written.store(true, Ordering::Relaxed);
        let sent = Instant::now();
        match statuses
            .append(&[Heartbeat::record(&self.id, Some(&heartbeat))])
            .await
        {
            Ok(()) => Ok(Some(sent + config.lease)),
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!("{error}");
                sleep(CHECK_INTERVAL).await;
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

//! One unbroken stretch in the group, under an id of its own, and the lease that bounds it.

use std::sync::atomic::{AtomicBool, Ordering};

use kconv::{ErrorKind, Result};
use kconv_kafka::Election;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::runner::Runner;
use super::{Distributed, FAREWELL, Phase, TICK, leader, reporter};
use crate::storage::topics::Presence;
use crate::storage::topics::retry_outages;

/// An id is never used again, so nothing that was assigned to it can start after it has expired.
pub(super) struct Session<'a> {
    pub(super) worker: &'a Distributed,
    pub(super) id: String,
    pub(super) election: Election,
    pub(super) runner: Runner,
    has_written: AtomicBool,
}

pub(super) enum End {
    Shutdown,
    /// Kafka has not acknowledged a heartbeat in time.
    Lapsed,
}

impl<'a> Session<'a> {
    pub(super) fn new(worker: &'a Distributed) -> Result<Self> {
        worker.phase.send_replace(Phase::Joining);
        Ok(Self {
            id: format!("{}-{:016x}", worker.worker_id, fastrand::u64(..)),
            election: Election::join(&worker.config.election(), &worker.config.configs.name)?,
            runner: Runner::default(),
            has_written: AtomicBool::new(false),
            worker,
        })
    }

    /// However it ends, every task has stopped or was abandoned.
    pub(super) async fn run(&self, shutdown: impl Future<Output = ()>) -> Result<End> {
        let worker = self.worker;
        let attending = async {
            let end = tokio::select! {
                () = shutdown => Ok(End::Shutdown),
                error = worker.failure() => Err(error),
                error = self.election.refusal() => Err(error),
                lapsed = self.take_part() => lapsed.map(|()| End::Lapsed),
            };
            worker.phase.send_replace(Phase::Ended);
            worker.is_leader.store(false, Ordering::Relaxed);
            let _ = tokio::join!(
                worker.supervisor.stop_all(),
                timeout(FAREWELL, self.election.leave())
            );
            end
        };
        // Cancelling the runner would abandon the tasks that it is stopping.
        tokio::join!(attending, self.runner.run(self)).0
    }

    /// Tells the others that they need not wait for the lease to expire.
    pub(super) async fn retire(&self) -> Result<()> {
        match self.has_written.load(Ordering::Relaxed) {
            true => {
                self.worker
                    .statuses
                    .append(&[Presence::record(&self.id, None)])
                    .await
            }
            false => Ok(()),
        }
    }

    /// Returns when the lease lapses.
    async fn take_part(&self) -> Result<()> {
        let Distributed {
            config, worker_id, ..
        } = self.worker;
        self.election.joined().await;
        retry_outages(|| self.worker.catch_up()).await?;
        let Some(lease) = self.beat().await? else {
            return Ok(());
        };
        tracing::info!("the worker {worker_id} has joined its group");
        self.worker.phase.send_replace(Phase::Leased);
        tokio::select! {
            lapsed = self.keep(lease) => lapsed?,
            never = leader::lead(self) => match never {},
            never = reporter::report(self) => match never {},
        }
        tracing::warn!(
            "no heartbeat has reached Kafka for {:?}, so this worker stops its tasks",
            config.lease
        );
        Ok(())
    }

    async fn keep(&self, mut lease: Instant) -> Result<()> {
        let mut obeyed = self.runner.obeyed();
        // The runner may have been quicker.
        obeyed.mark_changed();
        loop {
            let renewing = async {
                let _ = timeout(self.worker.config.heartbeat, obeyed.changed()).await;
                self.beat().await
            };
            match timeout_at(lease, renewing).await {
                Ok(renewed) if Instant::now() < lease => lease = renewed?.unwrap_or(lease),
                _ => return Ok(()),
            }
        }
    }

    /// Gives the lease's new end, which counts from the sending; `None` in an outage.
    async fn beat(&self) -> Result<Option<Instant>> {
        let Distributed {
            config,
            worker_id,
            statuses,
            ..
        } = self.worker;
        let presence = Presence {
            worker_id: worker_id.clone(),
            assignment: *self.runner.obeyed().borrow(),
            expiry_ms: config.expiry.as_millis().try_into().unwrap_or(u64::MAX),
        };
        self.has_written.store(true, Ordering::Relaxed);
        let sent = Instant::now();
        match statuses
            .append(&[Presence::record(&self.id, Some(&presence))])
            .await
        {
            Ok(()) => Ok(Some(sent + config.lease)),
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                tracing::warn!("{error}");
                sleep(TICK).await;
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

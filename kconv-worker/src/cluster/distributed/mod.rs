//! Workers that share connectors through three topics.
//!
//! Kafka does the coordinating, in four ways:
//! - a consumer group elects the leader, which plans tasks and assigns them ([`leader`]);
//! - a transactional id makes each write of the config topic a compare-and-set, so that any worker
//!   may write, and two leaders do no harm ([`writer`]);
//! - a worker runs tasks only while the status topic acknowledges its heartbeats ([`session`]);
//! - a task is given to a worker only after all that live have confirmed the assignment in which
//!   nobody has it ([`assignment`], [`runner`]).
//!
//! Under exactly-once, [`fencing`] also stops the task of a worker that was only frozen.

mod api;
mod assignment;
mod fencing;
mod leader;
mod log_levels;
mod reporter;
mod runner;
mod session;
mod stats;
mod writer;

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use kconv::{Error, Result};
use kconv_kafka::internal::{Log, LogClients};
use tokio::sync::watch;
use tokio::time::timeout;

use self::session::{Session, SessionEnd};
use self::writer::Writer;
use crate::config::Worker;
use crate::config::WorkerConfig;
use crate::config::distributed::DistributedConfig;
use crate::storage::topics::{self, Configs, Offsets, Statuses, retry_outages};
use crate::task::Supervisor;

/// The longest that the leader and the reporter go without a look, since a worker expires with no event.
const CHECK_INTERVAL: Duration = Duration::from_millis(500);
/// Their pause after a failure. They then decide anew what to write, so it is no retry.
const FAILURE_DELAY: Duration = Duration::from_secs(2);
/// For each step of leaving. Without them the others only wait longer.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(2);

/// One worker of a group.
pub(crate) struct Distributed {
    supervisor: Supervisor,
    config: DistributedConfig,
    /// `HOST:PORT`.
    worker_id: String,
    configs: Arc<Log<Configs>>,
    statuses: Log<Statuses>,
    offsets: Arc<Log<Offsets>>,
    writer: Writer,
    phase: watch::Sender<Phase>,
    is_leader: AtomicBool,
    /// Whether a request has asked for the tasks' figures since they were last shared.
    wants_stats: AtomicBool,
}

/// How far the current [`Session`] has come. Tasks start only while it is `Leased`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Joining,
    Leased,
    Ended,
}

impl Distributed {
    /// Creates the topics that are missing, and starts to read them. Nothing is written yet.
    pub(crate) async fn open(
        catalog: Worker,
        worker: Arc<WorkerConfig>,
        config: DistributedConfig,
        worker_id: String,
    ) -> Result<Self> {
        let clients = Arc::new(LogClients::new(&config.producer, &config.consumer)?);
        let (configs, statuses, offsets) = tokio::try_join!(
            topics::open(&config.admin, &config.configs, &clients),
            topics::open(&config.admin, &config.statuses, &clients),
            topics::open(&config.admin, &config.offsets, &clients),
        )?;
        let offsets = Arc::new(offsets);
        Ok(Self {
            supervisor: Supervisor::new(catalog, worker, offsets.clone()),
            writer: Writer::new(&config)?,
            phase: watch::Sender::new(Phase::Joining),
            is_leader: AtomicBool::new(false),
            wants_stats: AtomicBool::new(false),
            config,
            worker_id,
            configs: Arc::new(configs),
            statuses,
            offsets,
        })
    }

    /// Takes part in the group until `shutdown`, joining anew after each time that it was cut off.
    pub(crate) async fn run(&self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let mut shutdown = pin!(shutdown);
        loop {
            let session = Session::new(self)?;
            let end = session.run(shutdown.as_mut()).await;
            if !matches!(end, Ok(SessionEnd::LeaseExpired)) {
                // At worst the others wait for the lease to expire, which is safe.
                let _ = timeout(LEAVE_TIMEOUT, session.deregister()).await;
                return end.map(drop);
            }
            // Its tasks have stopped. Saying so frees them at once, and shows that Kafka is back
            // before the next session starts.
            tokio::select! {
                () = &mut shutdown => return Ok(()),
                deregistered = retry_outages(|| session.deregister()) => deregistered?,
            }
        }
    }

    /// Reads the config topic and then the status topic, so that every holder of a task is known.
    async fn read_to_end(&self) -> Result<()> {
        self.configs.read_to_end().await?;
        self.statuses.read_to_end().await
    }

    /// Waits until a topic cannot be read any further.
    async fn failure(&self) -> Error {
        tokio::select! {
            error = self.configs.failure() => error,
            error = self.statuses.failure() => error,
            error = self.offsets.failure() => error,
        }
    }
}

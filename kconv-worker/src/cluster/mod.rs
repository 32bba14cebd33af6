//! Who runs what: one worker alone, or several that share a `group.id`.

pub(crate) mod distributed;
pub(crate) mod standalone;

use std::collections::BTreeMap;

use kconv::text::Quoted;
use kconv::{Params, Result, async_trait};
use kconv_kafka::settings::Client;

use crate::config::access::Trust;
use crate::config::clients::ClientSettings;
use crate::storage::stats::TaskStats;
use crate::storage::{Change, Status, Target};
use crate::task::{State, Supervisor};

/// One worker, or all that share a `group.id`: all that the REST API knows of either.
#[async_trait]
pub(crate) trait Cluster: Send + Sync {
    /// What runs on this worker.
    fn supervisor(&self) -> &Supervisor;

    /// Whether this worker can run tasks.
    fn is_ready(&self) -> bool;

    /// Whether this worker assigns the tasks.
    fn is_leader(&self) -> bool;

    /// With every change that any worker has confirmed. What runs nowhere is put down to `here`.
    async fn connectors(&self, here: &str) -> Result<BTreeMap<String, Connector>>;

    /// Makes a change if the connector still has the `expected` settings, or for `None` still does
    /// not exist; false if not. It is never called twice at once.
    async fn change(&self, name: &str, expected: Option<&Params>, change: Change) -> Result<bool>;

    /// Makes sure that no task of a connector that [has stopped](Connector::has_stopped) can commit
    /// a transaction.
    async fn fence_stopped(&self, name: &str, connector: &Connector) -> Result<()>;

    /// Has the other workers, if there are any, report their tasks' figures often for a while.
    fn want_stats(&self) {}

    /// Has the other workers, if there are any, set the level of a logger.
    async fn share_log_level(&self, _logger: &str, _level: &str) -> Result<()> {
        Ok(())
    }
}

/// A connector as the whole cluster knows it.
pub(crate) struct Connector {
    /// As they were given, secrets included.
    pub(crate) params: Params,
    pub(crate) trust: Trust,
    pub(crate) target: Target,
    pub(crate) status: Status,
    pub(crate) tasks: Vec<Task>,
    pub(crate) topics: Vec<String>,
}

pub(crate) struct Task {
    pub(crate) params: Params,
    pub(crate) status: Status,
    /// `None` if it runs nowhere, or its worker has not reported yet.
    pub(crate) stats: Option<TaskStats>,
}

impl Connector {
    /// Whether no task is left that could still store an offset.
    pub(crate) fn has_stopped(&self) -> bool {
        self.target == Target::Stopped && self.status.is_stopped()
    }
}

/// Fences the first `count` transactional ids of a source, on the cluster that it writes.
async fn fence_tasks(name: &str, source: &ClientSettings<'_>, count: u32) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let ids = Vec::from_iter((0..count).map(|task| source.worker.transactional_id(name, task)));
    let fenced = kconv_kafka::fence_producers(&source.connection(Client::Producer)?, ids).await;
    fenced.map_err(|error| error.context(format!("cannot fence the tasks of {}", Quoted(name))))
}

/// What a worker reports of a connector or a task that is in this state.
fn status_of(state: &State, worker_id: &str) -> Status {
    let (state, trace) = match state {
        State::Unassigned => ("UNASSIGNED", None),
        State::Running => ("RUNNING", None),
        State::Paused => ("PAUSED", None),
        State::Failed(trace) => ("FAILED", Some(trace.clone())),
    };
    Status {
        state: state.to_owned(),
        trace,
        worker_id: worker_id.to_owned(),
    }
}

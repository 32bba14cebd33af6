//! Who runs what: one worker alone, or several that share a `group.id`.

pub(crate) mod distributed;
pub(crate) mod standalone;

use std::collections::BTreeMap;

use kconv::{Error, Params, Result, async_trait};

use crate::config::access::Trust;
use crate::task::{State, Supervisor};

/// One worker, or all that share a `group.id`.
#[async_trait]
pub(crate) trait Cluster: Send + Sync {
    /// Of this worker.
    fn supervisor(&self) -> &Supervisor;

    /// Whether this worker can run tasks.
    fn is_ready(&self) -> bool;

    fn is_leader(&self) -> bool;

    /// With every change that any worker has confirmed. What runs nowhere is put down to `here`.
    async fn connectors(&self, here: &str) -> Result<BTreeMap<String, Connector>>;

    /// Makes a change if the connector still has the `expected` settings, or for `None` still does
    /// not exist; false if not. It is never called twice at once.
    async fn change(&self, name: &str, expected: Option<&Params>, change: Change) -> Result<bool>;
}

/// What a connector is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Running,
    Paused,
    /// It keeps its settings, and has no tasks.
    Stopped,
}

impl Target {
    /// From the `initial_state` beside a connector's `name` and `config`.
    pub(crate) fn initial(state: Option<&str>) -> Result<Self> {
        match state.map(str::to_ascii_uppercase).as_deref() {
            None | Some("RUNNING") => Ok(Self::Running),
            Some("PAUSED") => Ok(Self::Paused),
            Some("STOPPED") => Ok(Self::Stopped),
            _ => Err(Error::config(
                "`initial_state` is RUNNING, PAUSED or STOPPED",
            )),
        }
    }
}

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
}

/// Of a connector or a task.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Status {
    pub(crate) state: String,
    pub(crate) trace: Option<String>,
    pub(crate) worker_id: String,
}

pub(crate) enum Change {
    /// Creates the connector or replaces its settings.
    Put(Params, Target),
    Delete,
    SetTarget(Target),
    Restart(Restart),
    RestartTask(u32),
    ResetTopics,
}

#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Restart {
    pub(crate) include_tasks: bool,
    pub(crate) only_failed: bool,
}

impl Connector {
    /// Whether no task is left that could still store an offset.
    pub(crate) fn has_stopped(&self) -> bool {
        self.target == Target::Stopped && self.status.is_stopped()
    }
}

impl Status {
    const STOPPED: &str = "STOPPED";

    pub(crate) fn new(state: &State, worker_id: &str) -> Self {
        let (state, trace) = match state {
            State::Unassigned => ("UNASSIGNED", None),
            State::Running => ("RUNNING", None),
            State::Paused => ("PAUSED", None),
            State::Failed(trace) => ("FAILED", Some(trace.clone())),
        };
        Self {
            state: state.to_owned(),
            trace,
            worker_id: worker_id.to_owned(),
        }
    }

    pub(crate) fn stopped(worker_id: &str) -> Self {
        Self {
            state: Self::STOPPED.to_owned(),
            trace: None,
            worker_id: worker_id.to_owned(),
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.state == Self::STOPPED
    }
}

impl Restart {
    pub(crate) fn covers(self, status: &Status) -> bool {
        !self.only_failed || status.state == "FAILED"
    }
}

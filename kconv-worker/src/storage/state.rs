//! What is kept of connectors and tasks, in a standalone worker's memory or in the three topics.

use std::collections::BTreeMap;

use kconv::{Error, Params, Result};

/// A connector's name, and the number of one of its tasks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TaskId {
    pub(crate) connector: String,
    pub(crate) task: u32,
}

/// For each task, the session that may run it.
pub(crate) type Assignment = BTreeMap<TaskId, String>;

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

/// The state of a connector or a task, as the REST API and the status topic show it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Status {
    pub(crate) state: String,
    pub(crate) trace: Option<String>,
    pub(crate) worker_id: String,
}

/// What a request asks of a connector.
pub(crate) enum Change {
    /// Creates the connector or replaces its settings.
    Put(Params, Target),
    Delete,
    SetTarget(Target),
    Restart(Restart),
    RestartTask(u32),
    ResetTopics,
}

/// What to restart. The names are those of the record in the config topic.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Restart {
    pub(crate) include_tasks: bool,
    pub(crate) only_failed: bool,
}

/// The first use of a topic by a connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TopicUse {
    pub(crate) task: u32,
    /// Milliseconds since 1970.
    pub(crate) discovered: u128,
}

impl Status {
    const STOPPED: &str = "STOPPED";

    pub(crate) fn stopped(worker_id: &str) -> Self {
        Self {
            state: Self::STOPPED.to_owned(),
            trace: None,
            worker_id: worker_id.to_owned(),
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.state == "RUNNING"
    }

    /// A paused sink keeps its partitions too.
    pub(crate) fn is_started(&self) -> bool {
        self.is_running() || self.state == "PAUSED"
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

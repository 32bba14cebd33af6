//! The group as the REST API sees it. Any worker reads and writes the topics, so none forwards.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kconv::{Error, Params, Result, async_trait};
use tokio::time::timeout;

use super::{Distributed, Phase};
use crate::cluster::status_of;
use crate::cluster::{Cluster, Connector, Task};
use crate::config::access::Trust;
use crate::storage::stats::TaskStats;
use crate::storage::topics::{
    Configs, Statuses, StoredConnector, Subject, log_level_record, topic_record,
};
use crate::storage::{Change, Status, Target, TaskId};
use crate::task::{State, Supervisor};

/// Long enough for the group to give up on members that were killed.
const JOIN_TIMEOUT: Duration = Duration::from_secs(20);

#[async_trait]
impl Cluster for Distributed {
    fn supervisor(&self) -> &Supervisor {
        &self.supervisor
    }

    fn is_ready(&self) -> bool {
        *self.phase.borrow() == Phase::Leased
    }

    fn is_leader(&self) -> bool {
        self.is_leader.load(Ordering::Relaxed)
    }

    async fn connectors(&self, here: &str) -> Result<BTreeMap<String, Connector>> {
        self.read_to_end().await?;
        let own_stats = self.supervisor.stats();
        let (configs, statuses) = (self.configs.contents(), self.statuses.contents());
        let view = View {
            configs: &configs,
            statuses: &statuses,
            own_stats,
            here,
        };
        Ok(configs
            .connectors()
            .map(|(name, it)| (name.clone(), view.connector(name, it)))
            .collect())
    }

    async fn change(&self, name: &str, expected: Option<&Params>, change: Change) -> Result<bool> {
        self.until_joined().await?;
        let decide = |configs: &Configs| {
            let current = configs.connector(name).map(|stored| &stored.params);
            (current == expected).then(|| configs.change(name, &change))
        };
        // Topics in use are kept in the status topic, which needs no compare-and-set.
        let is_made = matches!(change, Change::ResetTopics) || self.write_configs(decide).await?;
        if is_made && matches!(change, Change::ResetTopics | Change::Delete) {
            let forgotten: Vec<_> = self
                .statuses
                .contents()
                .topics_of(name)
                .map(|it| topic_record(name, it, None))
                .collect();
            self.statuses.append(&forgotten).await?;
        }
        Ok(is_made)
    }

    async fn fence_stopped(&self, _: &str, _: &Connector) -> Result<()> {
        // The leader reports a stop only once it has fenced the tasks.
        Ok(())
    }

    fn want_stats(&self) {
        self.wants_stats.store(true, Ordering::Relaxed);
    }

    async fn share_log_level(&self, logger: &str, level: &str) -> Result<()> {
        self.until_joined().await?;
        let writing = self.write_configs(|_| Some(vec![log_level_record(logger, level)]));
        writing.await.map(drop)
    }
}

impl Distributed {
    /// Until then nothing may be written: the topics may be those of a Java cluster that is running.
    async fn until_joined(&self) -> Result<()> {
        let mut phase = self.phase.subscribe();
        let joining = phase.wait_for(|phase| *phase == Phase::Leased);
        let joined = timeout(JOIN_TIMEOUT, joining).await.map(drop);
        joined.map_err(|_| Error::unavailable("the worker has not joined its group"))
    }
}

/// A report counts only if it is about the current settings, and from a worker that lives.
struct View<'a> {
    configs: &'a Configs,
    statuses: &'a Statuses,
    /// Of the tasks that run on this worker.
    own_stats: BTreeMap<TaskId, TaskStats>,
    here: &'a str,
}

impl View<'_> {
    fn connector(&self, name: &str, stored: &StoredConnector) -> Connector {
        let (target, subject) = (stored.target(), Subject::Connector(name.to_owned()));
        let is_stopped = target == Target::Stopped;
        // A stop is reported by the leader for the record that asked for it; a running connector
        // reports for the record that has its settings.
        let generation = if is_stopped {
            stored.targeted_at
        } else {
            stored.configured_at
        };
        let status = self.status(&subject, generation, |status| {
            let mut workers = self.statuses.workers.values();
            status.is_stopped() == is_stopped
                && workers.any(|(heartbeat, _)| heartbeat.worker_id == status.worker_id)
        });
        let tasks = (0..)
            .zip(&stored.tasks)
            .filter(|_| !is_stopped)
            .map(|(task, params)| {
                let id = TaskId {
                    connector: name.to_owned(),
                    task,
                };
                let status = self.task(id.clone(), stored);
                Task {
                    params: params.clone(),
                    stats: self.stats(&id, &status, stored),
                    status,
                }
            });
        Connector {
            params: stored.params.clone(),
            trust: Trust::Remote,
            tasks: tasks.collect(),
            topics: self.statuses.topics_of(name).cloned().collect(),
            target,
            status,
        }
    }

    fn task(&self, id: TaskId, stored: &StoredConnector) -> Status {
        let holder = self
            .configs
            .assignment
            .get(&id)
            .and_then(|it| self.statuses.workers.get(it));
        let generation = stored.committed_at.filter(|_| stored.is_planned());
        self.status(&Subject::Task(id), generation, |status| {
            holder.is_some_and(|(heartbeat, _)| heartbeat.worker_id == status.worker_id)
        })
    }

    fn stats(&self, id: &TaskId, status: &Status, stored: &StoredConnector) -> Option<TaskStats> {
        // That is also where a task that runs nowhere is put down to.
        if status.worker_id == self.here {
            return self.own_stats.get(id).cloned();
        }
        let report = self.statuses.stats.get(id).filter(|it| {
            it.worker_id == status.worker_id && Some(it.generation) == stored.committed_at
        });
        report.map(|it| it.stats.clone())
    }

    fn status(
        &self,
        subject: &Subject,
        generation: Option<i64>,
        is_from_live_worker: impl FnOnce(&Status) -> bool,
    ) -> Status {
        let report = self.statuses.reports.get(subject);
        match report
            .filter(|it| Some(it.generation) == generation && is_from_live_worker(&it.status))
        {
            Some(report) => report.status.clone(),
            None => status_of(&State::Unassigned, self.here),
        }
    }
}

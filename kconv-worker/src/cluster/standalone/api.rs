//! A standalone worker as a cluster of one.

use std::collections::BTreeMap;

use kconv::{Params, Result, async_trait};

use super::{Entry, Standalone, fencing};
use crate::cluster::status_of;
use crate::cluster::{Cluster, Connector, Task};
use crate::config::access::Trust;
use crate::config::clients::ClientSettings;
use crate::storage::{Change, Status, Target, TaskId};
use crate::task::{State, Supervisor};

#[async_trait]
impl Cluster for Standalone {
    fn supervisor(&self) -> &Supervisor {
        &self.supervisor
    }

    fn is_ready(&self) -> bool {
        true
    }

    fn is_leader(&self) -> bool {
        true
    }

    async fn connectors(&self, here: &str) -> Result<BTreeMap<String, Connector>> {
        let entries = self.entries().await;
        let (connectors, running) = (self.supervisor.connectors(), self.supervisor.tasks());
        let status = |state: Option<&State>| status_of(state.unwrap_or(&State::Unassigned), here);
        let describe = |(
            name,
            Entry {
                params,
                trust,
                target,
                tasks,
                ..
            },
        ): (String, Entry)| {
            let tasks = (0..).zip(tasks).map(|(task, params)| {
                let id = TaskId {
                    connector: name.clone(),
                    task,
                };
                Task {
                    params,
                    status: status(running.get(&id).map(|(state, _)| state)),
                    stats: running.get(&id).map(|(_, meters)| meters.stats()),
                }
            });
            let connector = Connector {
                status: match target {
                    Target::Stopped => Status::stopped(here),
                    _ => status(connectors.get(&name)),
                },
                tasks: tasks.collect(),
                topics: self.supervisor.host.topics.of(&name).into_keys().collect(),
                params,
                trust,
                target,
            };
            (name, connector)
        };
        Ok(entries.into_iter().map(describe).collect())
    }

    async fn change(&self, name: &str, expected: Option<&Params>, change: Change) -> Result<bool> {
        let current = self.connectors("").await?.remove(name);
        if current.as_ref().map(|connector| &connector.params) != expected {
            return Ok(false);
        }
        match (change, current) {
            // A connector from a file loses the rights of its file once a request has changed it.
            (Change::Put(params, target), _) => self.put(name, params, Trust::Remote, target).await,
            (_, None) => {}
            (Change::Delete, _) => self.delete(name).await,
            (Change::SetTarget(target), _) => self.set_target(name, target).await,
            (Change::Restart(restart), Some(Connector { status, tasks, .. })) => {
                if restart.covers(&status) {
                    self.restart_connector(name).await;
                }
                let is_chosen = |task: u32| {
                    let task = tasks.get(task as usize).filter(|_| restart.include_tasks);
                    task.is_some_and(|task| restart.covers(&task.status))
                };
                self.restart_tasks(name, is_chosen).await;
            }
            (Change::RestartTask(chosen), _) => {
                self.restart_tasks(name, |task| task == chosen).await;
            }
            (Change::ResetTopics, _) => self.supervisor.host.topics.reset(name),
        }
        Ok(true)
    }

    async fn fence_stopped(&self, name: &str, connector: &Connector) -> Result<()> {
        if self.offsets.task_count(name) == 0 {
            return Ok(());
        }
        let worker = &self.supervisor.host.config;
        let source = ClientSettings::given(worker, &connector.params, connector.trust)?;
        fencing::replace_tasks(&self.offsets, name, &source, 0).await
    }
}

//! The config topic: connectors, their tasks, and who is to run those.

use std::collections::{BTreeMap, BTreeSet};

use kconv::{Message, Params, Result};
use kconv_kafka::internal::LogState;
use serde::Deserialize;
use serde_json::{Value, json};

use super::task_counts::{self, TaskCounts};
use super::{Entry, Record, VERSION, json_record, parse_task, tombstone};
use crate::storage::{Assignment, Change, Restart, Target, TaskId};

const CONNECTOR: &str = "connector-";
const TASK: &str = "task-";
const COMMIT: &str = "commit-";
const TARGET: &str = "target-state-";
const RESTART: &str = "restart-connector-";
const RESTART_TASK: &str = "kconv-restart-task-";
const ASSIGNMENT: &str = "kconv-assignment";
const LOG_LEVEL: &str = "logger-cluster-";

/// Offsets in this topic serve as its clock; `None` comes before them all.
#[derive(Default)]
pub(crate) struct Configs {
    /// Compaction can leave a connector's other records before its own, or without it.
    named: BTreeMap<String, StoredConnector>,
    /// For each name, the tasks whose records have no tombstone. These hold the connector's secrets,
    /// and Java leaves them behind.
    task_records: BTreeMap<String, BTreeSet<u32>>,
    pub(super) task_counts: TaskCounts,
    pub(crate) assignment: Assignment,
    pub(crate) assigned_at: Option<i64>,
    /// The latest for each logger, oldest first.
    pub(crate) log_levels: Vec<LogLevel>,
    pub(crate) last: Option<i64>,
}

/// A level that was set for the whole cluster.
#[derive(Deserialize)]
pub(crate) struct LogLevel {
    pub(crate) level: String,
    #[serde(skip)]
    pub(crate) logger: String,
    #[serde(skip)]
    pub(crate) set_at: Option<i64>,
}

/// All that the topic says about one connector.
#[derive(Default)]
pub(crate) struct StoredConnector {
    pub(crate) params: Params,
    pub(crate) configured_at: Option<i64>,
    pub(crate) tasks: Vec<Params>,
    pub(crate) committed_at: Option<i64>,
    uncommitted: BTreeMap<u32, Params>,
    target: Option<Target>,
    pub(crate) targeted_at: Option<i64>,
    pub(crate) restart: RestartRequests,
    restart_tasks: RestartRequests,
    restart_task: BTreeMap<u32, i64>,
}

/// When a restart was last ordered.
#[derive(Clone, Copy, Default)]
pub(crate) struct RestartRequests {
    pub(crate) always: Option<i64>,
    pub(crate) if_failed: Option<i64>,
}

#[derive(Deserialize)]
struct Properties {
    properties: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
struct Commit {
    tasks: u32,
}

#[derive(Deserialize)]
struct TargetState {
    state: State,
    #[serde(rename = "state.v2")]
    newer: Option<State>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum State {
    Started,
    Paused,
    Stopped,
}

#[derive(Deserialize)]
struct Assigned {
    workers: BTreeMap<String, BTreeMap<String, Vec<u32>>>,
}

impl Configs {
    pub(crate) fn connectors(&self) -> impl Iterator<Item = (&String, &StoredConnector)> {
        self.named
            .iter()
            .filter(|(_, stored)| stored.configured_at.is_some())
    }

    pub(crate) fn connector(&self, name: &str) -> Option<&StoredConnector> {
        self.named
            .get(name)
            .filter(|stored| stored.configured_at.is_some())
    }

    /// Whether a task exists and should be running somewhere, be it paused.
    pub(crate) fn is_runnable(&self, id: &TaskId) -> bool {
        self.connector(&id.connector).is_some_and(|stored| {
            let exists = stored.is_planned() && stored.tasks.len() > id.task as usize;
            exists && stored.target() != Target::Stopped
        })
    }

    /// The records that make a change.
    pub(crate) fn change(&self, name: &str, change: &Change) -> Vec<Record> {
        let key = |prefix| format!("{prefix}{name}");
        let current = self.connector(name).map(StoredConnector::target);
        let target_record = |target: Target| {
            // As in Java: workers from before `STOPPED` read only `state`, and so pause.
            let (state, newer) = match target {
                Target::Running => ("STARTED", "STARTED"),
                Target::Paused => ("PAUSED", "PAUSED"),
                Target::Stopped => ("PAUSED", "STOPPED"),
            };
            json_record(key(TARGET), &json!({"state": state, "state.v2": newer}))
        };
        match change {
            Change::Put(params, target) => {
                // The target goes first, or a connector that is created paused would run for a
                // moment.
                let initial = current.is_none().then(|| target_record(*target));
                initial
                    .into_iter()
                    .chain([properties(key(CONNECTOR), params)])
                    .collect()
            }
            Change::Delete => {
                let own = [CONNECTOR, TARGET, COMMIT].map(key).map(tombstone);
                own.into_iter()
                    .chain(self.task_tombstones(name, 0))
                    .collect()
            }
            Change::SetTarget(target) if current != Some(*target) => vec![target_record(*target)],
            Change::Restart(restart) => vec![json_record(key(RESTART), &json!(restart))],
            Change::RestartTask(task) => {
                let key = format!("{RESTART_TASK}{name}-{task}");
                vec![json_record(key, &json!({"version": VERSION}))]
            }
            Change::SetTarget(_) | Change::ResetTopics => Vec::new(),
        }
    }

    /// The records that give a connector new tasks. The old ones are taken from their workers
    /// first, so that none runs beside a new one that has been given its work.
    pub(crate) fn commit(&self, name: &str, tasks: &[Params]) -> Vec<Record> {
        let mut others = self.assignment.clone();
        others.retain(|id, _| id.connector != name);
        let each = (0..)
            .zip(tasks)
            .map(|(task, it)| properties(format!("{TASK}{name}-{task}"), it));
        let commit = json_record(format!("{COMMIT}{name}"), &json!({"tasks": tasks.len()}));
        let records = self.assign(&others).into_iter().chain(each).chain([commit]);
        records
            .chain(self.task_tombstones(name, tasks.len()))
            .collect()
    }

    fn task_tombstones(&self, name: &str, kept: usize) -> impl Iterator<Item = Record> {
        let written = self.task_records.get(name).into_iter().flatten();
        let surplus = written.filter(move |task| **task as usize >= kept);
        surplus.map(move |task| tombstone(format!("{TASK}{name}-{task}")))
    }

    /// `None` if that is the assignment already.
    pub(crate) fn assign(&self, assignment: &Assignment) -> Option<Record> {
        let mut workers = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for (id, worker) in assignment {
            workers
                .entry(worker)
                .or_default()
                .entry(&id.connector)
                .or_default()
                .push(id.task);
        }
        (*assignment != self.assignment).then(|| {
            json_record(
                ASSIGNMENT.to_owned(),
                &json!({"version": VERSION, "workers": workers}),
            )
        })
    }

    fn named(&mut self, name: &str) -> &mut StoredConnector {
        self.named.entry(name.to_owned()).or_default()
    }
}

impl LogState for Configs {
    fn apply(&mut self, message: &Message<'_>) -> Result<()> {
        let entry = Entry::of(message);
        let (key, now) = (entry.key(), Some(entry.offset));
        self.last = now;
        // A key of no known kind is skipped: Java also keeps session keys here.
        if let Some(name) = key.strip_prefix(CONNECTOR) {
            match entry.value::<Properties>()? {
                Some(properties) => self.named(name).configure(properties.into(), now),
                None => {
                    let deleted = self.named.remove(name).unwrap_or_default();
                    self.task_counts.keep_settings(name, deleted.params);
                }
            }
        } else if let Some(id) = key.strip_prefix(TASK) {
            let id = parse_task(id)?;
            let written = self.task_records.entry(id.connector.clone()).or_default();
            match entry.value {
                Some(_) => written.insert(id.task),
                None => written.remove(&id.task),
            };
            if written.is_empty() {
                self.task_records.remove(&id.connector);
            }
            // As in Java, a task's settings count only once the commit record follows.
            if let Some(properties) = entry.value::<Properties>()? {
                self.named(&id.connector)
                    .uncommitted
                    .insert(id.task, properties.into());
            }
        } else if let Some(name) = key.strip_prefix(COMMIT) {
            if let Some(Commit { tasks }) = entry.value()? {
                self.named(name).commit(tasks, now);
            }
        } else if let Some(name) = key.strip_prefix(TARGET) {
            let target = entry.value::<TargetState>()?.map(Target::from);
            // The tombstone that follows a deletion must not bring the name back.
            if target.is_some() || self.named.contains_key(name) {
                let stored = self.named(name);
                (stored.target, stored.targeted_at) = (target, now);
            }
        } else if let Some(name) = key.strip_prefix(RESTART) {
            if let (Some(stored), Some(restart)) = (self.named.get_mut(name), entry.value()?) {
                stored.request_restart(restart, now);
            }
        } else if let Some(id) = key.strip_prefix(RESTART_TASK) {
            let (id, order) = (parse_task(id)?, entry.own_value::<Value>()?);
            if let Some(stored) = order.and(self.named.get_mut(&id.connector)) {
                stored.restart_task.insert(id.task, entry.offset);
            }
        } else if let Some(name) = key.strip_prefix(task_counts::KEY) {
            self.task_counts.apply(name, &entry)?;
        } else if let Some(logger) = key.strip_prefix(LOG_LEVEL) {
            self.log_levels.retain(|it| it.logger != logger);
            let level = entry.value().unwrap_or_default().map(|it| LogLevel {
                logger: logger.to_owned(),
                set_at: now,
                ..it
            });
            self.log_levels.extend(level);
        } else if key == ASSIGNMENT {
            self.assignment = entry
                .own_value::<Assigned>()?
                .map(Into::into)
                .unwrap_or_default();
            self.assigned_at = now;
        }
        Ok(())
    }
}

impl StoredConnector {
    pub(crate) fn target(&self) -> Target {
        self.target.unwrap_or(Target::Running)
    }

    /// Whether its tasks were planned for the settings that it has now.
    pub(crate) fn is_planned(&self) -> bool {
        self.committed_at > self.configured_at
    }

    pub(crate) fn restart_of(&self, task: u32) -> RestartRequests {
        let always = self
            .restart_tasks
            .always
            .max(self.restart_task.get(&task).copied());
        RestartRequests {
            always,
            ..self.restart_tasks
        }
    }

    fn configure(&mut self, params: Params, now: Option<i64>) {
        (self.params, self.configured_at) = (params, now);
    }

    /// If some of the tasks' records are missing there are no tasks, until they are planned anew.
    fn commit(&mut self, count: u32, now: Option<i64>) {
        let mut written = std::mem::take(&mut self.uncommitted);
        let tasks: Option<Vec<_>> = (0..count).map(|task| written.remove(&task)).collect();
        self.committed_at = now.filter(|_| tasks.is_some());
        self.tasks = tasks.unwrap_or_default();
    }

    fn request_restart(&mut self, restart: Restart, now: Option<i64>) {
        let tasks = restart.include_tasks.then_some(&mut self.restart_tasks);
        for order in tasks.into_iter().chain([&mut self.restart]) {
            *(if restart.only_failed {
                &mut order.if_failed
            } else {
                &mut order.always
            }) = now;
        }
    }
}

pub(crate) fn log_level_record(logger: &str, level: &str) -> Record {
    json_record(format!("{LOG_LEVEL}{logger}"), &json!({"level": level}))
}

fn properties(key: String, params: &Params) -> Record {
    json_record(
        key,
        &json!({"properties": params.iter().collect::<Value>()}),
    )
}

impl From<Properties> for Params {
    fn from(Properties { properties }: Properties) -> Self {
        properties
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect()
    }
}

impl From<TargetState> for Target {
    fn from(TargetState { state, newer }: TargetState) -> Self {
        match newer.unwrap_or(state) {
            State::Started => Self::Running,
            State::Paused => Self::Paused,
            State::Stopped => Self::Stopped,
        }
    }
}

impl From<Assigned> for Assignment {
    fn from(Assigned { workers }: Assigned) -> Self {
        let mut assignment = Self::new();
        for (worker, connectors) in workers {
            for (connector, tasks) in connectors {
                let ids = tasks.into_iter().map(|task| TaskId {
                    connector: connector.clone(),
                    task,
                });
                assignment.extend(ids.map(|id| (id, worker.clone())));
            }
        }
        assignment
    }
}

//! One worker that runs all its connectors and their tasks itself.

mod api;
mod fencing;

use std::collections::BTreeMap;
use std::sync::Arc;

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use tokio::sync::Mutex;

use self::fencing::PlanOwnership;
use crate::config::Worker;
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::config::settings::{NAME, OFFSET_FILE};
use crate::storage::{OffsetFile, Target, TaskId};
use crate::task::{Supervisor, follow_failed_sinks};

/// A connector as it was given, and the tasks that were started for it.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) params: Params,
    pub(crate) trust: Trust,
    pub(crate) target: Target,
    pub(crate) tasks: Vec<Params>,
    ownership: Arc<PlanOwnership>,
}

/// Keeps the connectors in memory and their offsets in a file. Changes take turns, and one that is
/// cancelled may be left half done. Those for an unknown connector do nothing.
pub(crate) struct Standalone {
    pub(crate) supervisor: Supervisor,
    offsets: Arc<OffsetFile>,
    entries: Mutex<BTreeMap<String, Entry>>,
}

impl Standalone {
    pub(crate) fn open(catalog: Worker, config: Arc<WorkerConfig>) -> Result<Self> {
        let Some(path) = config.settings.get(&OFFSET_FILE) else {
            return Err(config
                .settings
                .invalid(&OFFSET_FILE, "it must be set")
                .with_help(OFFSET_FILE.doc()));
        };
        let offsets = Arc::new(OffsetFile::open(path.as_ref())?);
        Ok(Self {
            supervisor: Supervisor::new(catalog, config, offsets.clone()),
            offsets,
            entries: Mutex::default(),
        })
    }

    /// Checks the connectors that the worker was started with, and gives their names.
    pub(crate) fn check(&self, connectors: &[(Params, Target)]) -> Result<Vec<String>> {
        let (mut names, mut problems) = (Vec::new(), Vec::new());
        for (params, _) in connectors {
            match self.supervisor.host.define(params, Trust::Operator) {
                Ok(definition) if names.iter().any(|name| name == definition.name()) => {
                    let problem = format!(
                        "another connector is also named {}",
                        Quoted(definition.name())
                    );
                    problems.push(params.invalid(NAME.name(), problem));
                }
                Ok(definition) => names.push(definition.name().to_owned()),
                // A setting that is missing has no line by which to tell its file.
                Err(error) => {
                    problems.extend(error.problems().map(|problem| in_file_of(problem, params)))
                }
            }
        }
        Error::all(problems).map(|()| names)
    }

    pub(crate) async fn entries(&self) -> BTreeMap<String, Entry> {
        self.entries.lock().await.clone()
    }

    /// Adds a connector, or restarts it and its tasks with new settings.
    pub(crate) async fn put(&self, name: &str, params: Params, trust: Trust, target: Target) {
        let mut entries = self.entries.lock().await;
        self.stop(name).await;
        let entry = Entry {
            params,
            trust,
            target,
            tasks: Vec::new(),
            ownership: PlanOwnership::new(&self.offsets, 0),
        };
        self.start_connector(name, &entry);
        entries.insert(name.to_owned(), entry);
    }

    /// The connector's offsets stay.
    pub(crate) async fn delete(&self, name: &str) {
        let mut entries = self.entries.lock().await;
        self.stop(name).await;
        self.supervisor.host.topics.reset(name);
        entries.remove(name);
    }

    pub(crate) async fn set_target(&self, name: &str, target: Target) {
        let mut entries = self.entries.lock().await;
        let Some(entry) = entries.get_mut(name) else {
            return;
        };
        match (std::mem::replace(&mut entry.target, target), target) {
            (_, Target::Stopped) => {
                self.stop(name).await;
                entry.tasks.clear();
            }
            (Target::Stopped, _) => self.start_connector(name, entry),
            _ => self.supervisor.set_paused(name, target == Target::Paused),
        }
    }

    /// The tasks restart only if the new plan differs.
    pub(crate) async fn restart_connector(&self, name: &str) {
        if let Some(entry) = self.entries.lock().await.get(name) {
            self.supervisor.stop_connector(name).await;
            self.start_connector(name, entry);
        }
    }

    pub(crate) async fn restart_tasks(&self, name: &str, is_chosen: impl Fn(u32) -> bool) {
        if let Some(entry) = self.entries.lock().await.get(name) {
            self.supervisor
                .stop_tasks(|id| id.connector == name && is_chosen(id.task))
                .await;
            self.start_tasks(name, entry, is_chosen);
        }
    }

    /// Starts the tasks that the connectors plan, until `shutdown`; then stops everything.
    pub(crate) async fn run(&self, shutdown: impl Future<Output = ()>) {
        let (mut changes, mut shutdown) = (self.supervisor.changes(), std::pin::pin!(shutdown));
        let mut following = std::pin::pin!(follow_failed_sinks(&self.supervisor, |_| false));
        loop {
            self.follow_plans().await;
            tokio::select! {
                biased;
                () = &mut shutdown => break,
                _ = changes.changed() => {}
                never = &mut following => match never {},
            }
        }
        // A request that is still being served must not start a task behind the stop.
        let _no_changes = self.entries.lock().await;
        self.supervisor.stop_all().await;
    }

    async fn follow_plans(&self) {
        for (name, entry) in self.entries.lock().await.iter_mut() {
            if let Some(plan) = self
                .supervisor
                .plan(name)
                .filter(|plan| *plan != entry.tasks)
            {
                // All stop before any starts, since the new plan may share the work out otherwise.
                self.supervisor.stop_tasks(|id| id.connector == *name).await;
                entry.ownership = PlanOwnership::new(&self.offsets, plan.len());
                entry.tasks = plan;
                self.start_tasks(name, entry, |_| true);
            }
        }
    }

    fn start_connector(&self, name: &str, entry: &Entry) {
        if entry.target != Target::Stopped {
            self.supervisor.start_connector(
                name,
                entry.params.clone(),
                entry.trust,
                entry.target == Target::Paused,
            );
        }
    }

    fn start_tasks(&self, name: &str, entry: &Entry, is_chosen: impl Fn(u32) -> bool) {
        for (task, params) in (0..).zip(&entry.tasks).filter(|(task, _)| is_chosen(*task)) {
            let id = TaskId {
                connector: name.to_owned(),
                task,
            };
            self.supervisor.start_task(
                id,
                params.clone(),
                entry.trust,
                entry.target == Target::Paused,
                entry.ownership.clone(),
            );
        }
    }

    async fn stop(&self, name: &str) {
        tokio::join!(
            self.supervisor.stop_connector(name),
            self.supervisor.stop_tasks(|id| id.connector == name)
        );
    }
}

fn in_file_of(problem: Error, params: &Params) -> Error {
    match params.iter().find_map(|(name, _)| params.origin(name)) {
        Some(origin) if !problem.to_string().contains(origin.source()) => {
            problem.context(origin.source())
        }
        _ => problem,
    }
}

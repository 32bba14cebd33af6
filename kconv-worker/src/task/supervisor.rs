//! Starting, stopping and watching the connectors and tasks of one worker.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use tokio::sync::watch;

use super::Counters;
use super::activity::ActiveTopics;
use super::job::Job;
use super::open_files::OpenFiles;
use super::unit::{Control, State, Unit};
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::definition::Definition;
use crate::storage::{OffsetStore, TaskId};
use crate::{Worker, lock};

/// Runs what it is told to, and decides nothing: a connector only plans, and whoever owns the
/// supervisor starts the planned tasks, here or elsewhere.
///
/// Starting never fails or waits; bad settings show as [`State::Failed`]. Stop what runs before
/// starting it again, or it is abandoned without storing its offsets.
pub(crate) struct Supervisor {
    pub(crate) host: Arc<Host>,
    connectors: Mutex<BTreeMap<String, (Unit, Plan)>>,
    tasks: Mutex<BTreeMap<TaskId, (Unit, Arc<Counters>)>>,
}

/// What all connectors and tasks share.
pub(crate) struct Host {
    pub(crate) catalog: Worker,
    pub(crate) config: Arc<WorkerConfig>,
    pub(crate) offsets: Arc<dyn OffsetStore>,
    pub(crate) topics: ActiveTopics,
    open_files: OpenFiles,
    changes: watch::Sender<()>,
}

type Plan = Arc<Mutex<Option<Vec<Params>>>>;

impl Host {
    /// Checks a connector's settings. It may read files, and makes no connection.
    pub(crate) fn define(&self, params: &Params, trust: Trust) -> Result<Definition> {
        Definition::new(&self.catalog, &self.config, params, trust)
    }
}

impl Supervisor {
    pub(crate) fn new(
        catalog: Worker,
        config: Arc<WorkerConfig>,
        offsets: Arc<dyn OffsetStore>,
    ) -> Self {
        let changes = watch::Sender::new(());
        let topics = ActiveTopics::new(changes.clone());
        let host = Arc::new(Host {
            catalog,
            config,
            offsets,
            topics,
            open_files: OpenFiles::new(),
            changes,
        });
        Self {
            host,
            connectors: Mutex::default(),
            tasks: Mutex::default(),
        }
    }

    /// Rung when a state, a plan or the active topics change.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.host.changes.subscribe()
    }

    pub(crate) fn start_connector(
        &self,
        name: &str,
        params: Params,
        trust: Trust,
        is_paused: bool,
    ) {
        let (host, plan) = (Arc::clone(&self.host), Plan::default());
        let planned = Arc::clone(&plan);
        let unit = Unit::spawn(
            format!("the connector {}", Quoted(name)),
            is_paused,
            &self.host.changes,
            move |control| {
                let definition = host.define(&params, trust)?;
                let planning = keep_planning(&definition, &params, &planned, control);
                control
                    .block_on(control.unless_stopped(planning))
                    .unwrap_or(Ok(()))
            },
        );
        lock(&self.connectors).insert(name.to_owned(), (unit, plan));
    }

    /// The whole settings of each task, with placeholders unexpanded, once the connector has planned.
    pub(crate) fn plan(&self, name: &str) -> Option<Vec<Params>> {
        lock(&self.connectors)
            .get(name)
            .and_then(|(_, plan)| lock(plan).clone())
    }

    pub(crate) fn start_task(&self, id: TaskId, params: Params, trust: Trust, is_paused: bool) {
        let (host, counters) = (Arc::clone(&self.host), Arc::new(Counters::default()));
        let (task, counted) = (id.task, Arc::clone(&counters));
        let label = format!("task {task} of {}", Quoted(&id.connector));
        let unit = Unit::spawn(label, is_paused, &self.host.changes, move |control| {
            let admitting = control.unless_stopped(host.open_files.admit_task());
            let Some(()) = control.block_on(admitting).transpose()? else {
                return Ok(());
            };
            let definition = Arc::new(host.define(&params, trust)?);
            Job {
                host: &host,
                definition,
                task,
                counters: &counted,
                control,
            }
            .run()
        });
        lock(&self.tasks).insert(id, (unit, counters));
    }

    /// Stops and forgets a connector, but not its tasks.
    pub(crate) async fn stop_connector(&self, name: &str) {
        let stopped = lock(&self.connectors).remove(name);
        self.stop(stopped.into_iter().map(|(unit, _)| unit).collect())
            .await;
    }

    /// Stops and forgets the chosen tasks, all at once, within `task.shutdown.graceful.timeout.ms`.
    pub(crate) async fn stop_tasks(&self, is_chosen: impl Fn(&TaskId) -> bool) {
        let units = lock(&self.tasks)
            .extract_if(.., |id, _| is_chosen(id))
            .map(|(_, (unit, _))| unit)
            .collect();
        self.stop(units).await;
    }

    pub(crate) async fn stop_all(&self) {
        let connectors = std::mem::take(&mut *lock(&self.connectors))
            .into_values()
            .map(|(unit, _)| unit);
        let tasks = std::mem::take(&mut *lock(&self.tasks))
            .into_values()
            .map(|(unit, _)| unit);
        self.stop(connectors.chain(tasks).collect()).await;
    }

    /// Pauses or resumes a connector and those of its tasks that run here.
    pub(crate) fn set_paused(&self, name: &str, is_paused: bool) {
        if let Some((unit, _)) = lock(&self.connectors).get(name) {
            unit.set_paused(is_paused);
        }
        for (_, (unit, _)) in lock(&self.tasks)
            .iter()
            .filter(|(id, _)| id.connector == name)
        {
            unit.set_paused(is_paused);
        }
        self.host.changes.send_replace(());
    }

    /// The connectors that were started and not stopped, failed ones too.
    pub(crate) fn connectors(&self) -> BTreeMap<String, State> {
        lock(&self.connectors)
            .iter()
            .map(|(name, (unit, _))| (name.clone(), unit.state()))
            .collect()
    }

    /// The tasks that were started and not stopped, failed ones too.
    pub(crate) fn tasks(&self) -> BTreeMap<TaskId, (State, Arc<Counters>)> {
        let tasks = lock(&self.tasks);
        tasks
            .iter()
            .map(|(id, (unit, counters))| (id.clone(), (unit.state(), Arc::clone(counters))))
            .collect()
    }

    async fn stop(&self, units: Vec<Unit>) {
        Unit::stop_all(units, self.host.config.shutdown_timeout()).await;
    }
}

async fn keep_planning(
    definition: &Definition,
    given: &Params,
    plan: &Plan,
    control: &Control,
) -> Result<()> {
    let (connector, most) = (
        definition.plugin.build(&definition.settings)?,
        definition.max_tasks(),
    );
    let common = given
        .clone()
        .with("task.class", definition.plugin.task_class());
    loop {
        let tasks = control.persist(async || connector.plan(most).await).await?;
        if tasks.len() > most {
            return Err(Error::config(format!(
                "it planned {} tasks, but `tasks.max` is {most}",
                tasks.len()
            )));
        }
        *lock(plan) = Some(
            tasks
                .iter()
                .map(|own| apart_from(definition, own).over(&common))
                .collect(),
        );
        control.report_running();
        control.persist(async || connector.changed().await).await?;
        // A connector that always has news must not keep its thread from hearing of a stop.
        tokio::task::yield_now().await;
    }
}

/// A plan may copy the connector's settings, which hold expanded placeholders and the worker's
/// converters. Those must not be stored, and the task gets them anyway.
fn apart_from(definition: &Definition, task: &Params) -> Params {
    let mut apart = task.clone();
    apart.retain(|name| definition.params().get(name) != task.get(name));
    apart
}

//! Starting, stopping and watching the connectors and tasks of one worker.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use kconv::text::Quoted;
use kconv::{Params, Result};
use kconv_connector::host::Kind;
use tokio::sync::watch;
use tracing::info_span;

use super::activity::ActiveTopics;
use super::connector::{ConnectorCalls, TaskConfigs};
use super::control::{State, Thread};
use super::job::{Job, Ownership};
use super::meters::Meters;
use super::open_files::OpenFiles;
use crate::config::Worker;
use crate::config::WorkerConfig;
use crate::config::access::Trust;
use crate::config::clients::ClientSettings;
use crate::config::definition::Definition;
use crate::config::offsets_topic::OffsetsTopic;
use crate::config::settings::CLASS;
use crate::storage::stats::TaskStats;
use crate::storage::{ConnectorOffsets, OffsetStore, TaskId};
use crate::{ConnectorPlugin, lock};

/// Runs what it is told to, and decides nothing: a connector only plans, and whoever owns the
/// supervisor starts the planned tasks, here or elsewhere.
///
/// Starting never fails or waits; bad settings show as [`State::Failed`]. Stop what runs before
/// starting it again, or it is abandoned without storing its offsets.
pub(crate) struct Supervisor {
    pub(crate) host: Arc<Host>,
    connectors: Mutex<BTreeMap<String, (Thread, TaskConfigs)>>,
    tasks: Mutex<BTreeMap<TaskId, (Thread, Arc<Meters>)>>,
}

/// What all connectors and tasks share.
pub(crate) struct Host {
    pub(crate) catalog: Worker,
    pub(crate) config: Arc<WorkerConfig>,
    offsets: Arc<dyn OffsetStore>,
    pub(crate) topics: ActiveTopics,
    open_files: OpenFiles,
    changes: watch::Sender<()>,
}

impl Host {
    /// Checks a connector's settings. It may read files, and makes no connection.
    pub(crate) fn define(&self, params: &Params, trust: Trust) -> Result<Definition> {
        Definition::new(&self.catalog, &self.config, params, trust)
    }

    pub(crate) fn connector(&self, definition: Arc<Definition>) -> Result<ConnectorCalls> {
        let offsets = match definition.plugin.kind() {
            Kind::Source => self.offsets(definition.name(), &ClientSettings::of(&definition))?,
            Kind::Sink => ConnectorOffsets::new(definition.name(), Arc::clone(&self.offsets), None),
        };
        Ok(ConnectorCalls::new(definition, Some(Arc::new(offsets))))
    }

    /// A source's offsets. No connection is made until they are used.
    pub(crate) fn offsets(
        &self,
        name: &str,
        source: &ClientSettings<'_>,
    ) -> Result<ConnectorOffsets> {
        let topic = OffsetsTopic::new(source)?;
        Ok(ConnectorOffsets::new(
            name,
            Arc::clone(&self.offsets),
            topic,
        ))
    }

    /// `None` for a class that this worker lacks, as Java's cluster may have left behind.
    pub(crate) fn kind_of(&self, params: &Params) -> Option<Kind> {
        let class = params.get(CLASS.name())?.trim();
        self.catalog
            .connector(class)
            .ok()
            .map(ConnectorPlugin::kind)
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

    /// Signalled when a state, a plan or the active topics change.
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
        let (host, plan) = (Arc::clone(&self.host), TaskConfigs::default());
        let planned = Arc::clone(&plan);
        let thread = Thread::spawn(
            format!("the connector {}", Quoted(name)),
            info_span!(parent: None, "connector", connector = name),
            is_paused,
            &self.host.changes,
            move |control| {
                let connector = host.connector(Arc::new(host.define(&params, trust)?))?;
                let planning = connector.keep_planning(&params, &planned, control);
                control
                    .block_on(control.unless_stopped(planning))
                    .unwrap_or(Ok(()))
            },
        );
        lock(&self.connectors).insert(name.to_owned(), (thread, plan));
    }

    /// The whole settings of each task, with placeholders unexpanded, once the connector has planned.
    pub(crate) fn plan(&self, name: &str) -> Option<Vec<Params>> {
        lock(&self.connectors)
            .get(name)
            .and_then(|(_, plan)| lock(plan).clone())
    }

    pub(crate) fn start_task(
        &self,
        id: TaskId,
        params: Params,
        trust: Trust,
        is_paused: bool,
        ownership: Arc<dyn Ownership>,
    ) {
        let (host, meters) = (Arc::clone(&self.host), Arc::new(Meters::new()));
        let (task, measured) = (id.task, Arc::clone(&meters));
        let label = format!("task {task} of {}", Quoted(&id.connector));
        let span = info_span!(parent: None, "task", connector = id.connector, task);
        let thread = Thread::spawn(label, span, is_paused, &self.host.changes, move |control| {
            measured.retries.watch_this_thread();
            let admitting = control.unless_stopped(host.open_files.admit_task());
            let Some(()) = control.block_on(admitting).transpose()? else {
                return Ok(());
            };
            // On the task's own thread, since it may read key stores and other
            // files.
            let definition = Arc::new(host.define(&params, trust)?);
            Job {
                host: &host,
                connector: host.connector(Arc::clone(&definition))?,
                definition,
                ownership: &*ownership,
                task,
                counters: &measured.counters,
                meters: &measured,
                control,
            }
            .run()
        });
        lock(&self.tasks).insert(id, (thread, meters));
    }

    /// Stops and forgets a connector, but not its tasks.
    pub(crate) async fn stop_connector(&self, name: &str) {
        // Taken out first: no lock is held while a thread is waited for.
        let stopped = lock(&self.connectors).remove(name);
        self.stop(stopped.into_iter().map(|(thread, _)| thread).collect())
            .await;
    }

    /// Stops and forgets the chosen tasks, all at once, within `task.shutdown.graceful.timeout.ms`.
    pub(crate) async fn stop_tasks(&self, is_chosen: impl Fn(&TaskId) -> bool) {
        let threads = lock(&self.tasks)
            .extract_if(.., |id, _| is_chosen(id))
            .map(|(_, (thread, _))| thread)
            .collect();
        self.stop(threads).await;
    }

    pub(crate) async fn stop_all(&self) {
        let connectors = std::mem::take(&mut *lock(&self.connectors))
            .into_values()
            .map(|(thread, _)| thread);
        let tasks = std::mem::take(&mut *lock(&self.tasks))
            .into_values()
            .map(|(thread, _)| thread);
        self.stop(connectors.chain(tasks).collect()).await;
    }

    /// Pauses or resumes a connector and those of its tasks that run here.
    pub(crate) fn set_paused(&self, name: &str, is_paused: bool) {
        if let Some((thread, _)) = lock(&self.connectors).get(name) {
            thread.set_paused(is_paused);
        }
        for (_, (thread, _)) in lock(&self.tasks)
            .iter()
            .filter(|(id, _)| id.connector == name)
        {
            thread.set_paused(is_paused);
        }
        self.host.changes.send_replace(());
    }

    /// The connectors that were started and not stopped, failed ones too.
    pub(crate) fn connectors(&self) -> BTreeMap<String, State> {
        lock(&self.connectors)
            .iter()
            .map(|(name, (thread, _))| (name.clone(), thread.state()))
            .collect()
    }

    /// The tasks that were started and not stopped, failed ones too.
    pub(crate) fn tasks(&self) -> BTreeMap<TaskId, (State, Arc<Meters>)> {
        let tasks = lock(&self.tasks);
        tasks
            .iter()
            .map(|(id, (thread, meters))| (id.clone(), (thread.state(), Arc::clone(meters))))
            .collect()
    }

    /// The figures of those tasks. It asks no broker.
    pub(crate) fn stats(&self) -> BTreeMap<TaskId, TaskStats> {
        let tasks = self.tasks().into_iter();
        tasks.map(|(id, (_, it))| (id, it.stats())).collect()
    }

    async fn stop(&self, threads: Vec<Thread>) {
        Thread::stop_all(threads, self.host.config.shutdown_timeout()).await;
    }
}

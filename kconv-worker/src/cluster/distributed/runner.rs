//! Makes what runs here match the config topic: the assigned tasks, and on the leader the connectors.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use kconv::Params;
use tokio::sync::watch;

use super::Phase;
use super::fencing::Assigned;
use super::session::Session;
use crate::config::access::Trust;
use crate::lock;
use crate::storage::Target;
use crate::storage::topics::{Configs, RestartRequests, StoredConnector, Subject};
use crate::task::{State, Supervisor};

#[derive(Default)]
pub(super) struct Runner {
    /// What runs, each with the offset of the record that it was started from.
    started: Mutex<BTreeMap<Subject, i64>>,
    applied: watch::Sender<Option<i64>>,
}

/// What the config topic asks of this worker.
struct Desired {
    units: BTreeMap<Subject, DesiredUnit>,
    assigned_at: Option<i64>,
    last: Option<i64>,
}

struct DesiredUnit {
    params: Params,
    generation: i64,
    is_paused: bool,
    restart: RestartRequests,
}

impl Runner {
    /// The offset of the last assignment beyond which no task runs here.
    pub(super) fn applied(&self) -> watch::Receiver<Option<i64>> {
        self.applied.subscribe()
    }

    pub(super) fn generation(&self, subject: &Subject) -> Option<i64> {
        lock(&self.started).get(subject).copied()
    }

    /// Until the session has ended, after which it starts nothing.
    pub(super) async fn run(&self, session: &Session<'_>) {
        let worker = session.worker;
        let (mut configs, mut role) = (worker.configs.changes(), session.election.changes());
        let (mut phase, mut seen) = (worker.phase.subscribe(), None);
        let is_leased = || *worker.phase.borrow() == Phase::Leased;
        while *phase.borrow_and_update() != Phase::Ended {
            if is_leased() {
                let desired = Desired::new(&configs.borrow_and_update(), session);
                self.stop_outdated(&worker.supervisor, &desired, seen).await;
                // Only after the stop: the leader gives those tasks away once a heartbeat has this.
                self.applied.send_if_modified(|applied| {
                    std::mem::replace(applied, desired.assigned_at) != desired.assigned_at
                });
                seen = desired.last;
                // The lease may have expired while tasks were stopping.
                if is_leased() {
                    self.start_missing(session, desired);
                }
            }
            tokio::select! {
                Ok(()) = configs.changed() => {}
                Ok(()) = role.changed() => {}
                _ = phase.changed() => {}
            }
        }
    }

    /// Requests to restart count only after `seen`, so none is applied twice, or on replay.
    async fn stop_outdated(&self, supervisor: &Supervisor, desired: &Desired, seen: Option<i64>) {
        let states = states(supervisor);
        let is_current = |subject: &Subject, generation: i64| {
            desired.units.get(subject).is_some_and(|unit| {
                let has_failed = matches!(states.get(subject), Some(State::Failed(_)));
                let ordered = unit
                    .restart
                    .always
                    .max(unit.restart.if_failed.filter(|_| has_failed));
                unit.generation == generation && ordered <= seen
            })
        };
        let outdated: BTreeSet<_> = lock(&self.started)
            .extract_if(.., |subject, generation| !is_current(subject, *generation))
            .map(|(subject, _)| subject)
            .collect();
        let connectors = async {
            for subject in &outdated {
                if let Subject::Connector(name) = subject {
                    supervisor.stop_connector(name).await;
                }
            }
        };
        let tasks = supervisor.stop_tasks(|id| outdated.contains(&Subject::Task(id.clone())));
        tokio::join!(tasks, connectors);
    }

    fn start_missing(&self, session: &Session<'_>, desired: Desired) {
        let supervisor = &session.worker.supervisor;
        let mut pauses = BTreeMap::new();
        for (
            subject,
            DesiredUnit {
                params,
                generation,
                is_paused,
                ..
            },
        ) in desired.units
        {
            pauses.insert(subject.connector().to_owned(), is_paused);
            if lock(&self.started)
                .insert(subject.clone(), generation)
                .is_some()
            {
                continue;
            }
            match subject {
                Subject::Task(id) => {
                    let assigned = Arc::new(Assigned {
                        configs: Arc::clone(&session.worker.configs),
                        id: id.clone(),
                        session: session.id.clone(),
                        generation,
                        lease: session.lease.subscribe(),
                    });
                    supervisor.start_task(id, params, Trust::Remote, is_paused, assigned);
                }
                Subject::Connector(name) => {
                    supervisor.start_connector(&name, params, Trust::Remote, is_paused);
                }
            }
        }
        pauses
            .iter()
            .for_each(|(name, is_paused)| supervisor.set_paused(name, *is_paused));
    }
}

/// The states of all that was started here.
pub(super) fn states(supervisor: &Supervisor) -> BTreeMap<Subject, State> {
    let connectors = supervisor.connectors().into_iter();
    let tasks = supervisor
        .tasks()
        .into_iter()
        .map(|(id, (state, _))| (Subject::Task(id), state));
    connectors
        .map(|(name, state)| (Subject::Connector(name), state))
        .chain(tasks)
        .collect()
}

impl Desired {
    fn new(configs: &Configs, session: &Session<'_>) -> Self {
        let is_leader = session.election.is_leader();
        let led = configs
            .connectors()
            .filter(|(_, it)| is_leader && it.target() != Target::Stopped);
        let connectors = led.filter_map(|(name, stored)| {
            let unit = DesiredUnit::new(
                stored,
                stored.params.clone(),
                stored.configured_at?,
                stored.restart,
            );
            Some((Subject::Connector(name.clone()), unit))
        });
        let held = configs
            .assignment
            .iter()
            .filter(|(_, holder)| **holder == session.id);
        let tasks = held
            .filter(|(id, _)| configs.is_runnable(id))
            .filter_map(|(id, _)| {
                let stored = configs.connector(&id.connector)?;
                // A task that Java planned lacks the connector's converters and transforms.
                let params = stored.tasks.get(id.task as usize)?.over(&stored.params);
                let unit = DesiredUnit::new(
                    stored,
                    params,
                    stored.committed_at?,
                    stored.restart_of(id.task),
                );
                Some((Subject::Task(id.clone()), unit))
            });
        let units = connectors.chain(tasks).collect();
        Self {
            units,
            assigned_at: configs.assigned_at,
            last: configs.last,
        }
    }
}

impl DesiredUnit {
    fn new(
        stored: &StoredConnector,
        params: Params,
        generation: i64,
        restart: RestartRequests,
    ) -> Self {
        Self {
            params,
            generation,
            is_paused: stored.target() == Target::Paused,
            restart,
        }
    }
}

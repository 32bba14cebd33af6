//! Makes what runs here match the config topic: the assigned tasks, and on the leader the connectors.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use kconv::Params;
use tokio::sync::watch;

use super::Phase;
use super::session::Session;
use crate::config::access::Trust;
use crate::lock;
use crate::storage::Target;
use crate::storage::topics::{Configs, Order, Stored, Subject};
use crate::task::{State, Supervisor};

#[derive(Default)]
pub(super) struct Runner {
    /// What runs, each with the offset of the record that it was started from.
    started: Mutex<BTreeMap<Subject, i64>>,
    obeyed: watch::Sender<Option<i64>>,
}

/// What the config topic asks of this worker.
struct Duties {
    units: BTreeMap<Subject, Duty>,
    assigned_at: Option<i64>,
    last: Option<i64>,
}

struct Duty {
    params: Params,
    generation: i64,
    is_paused: bool,
    restart: Order,
}

impl Runner {
    /// The offset of the last assignment beyond which no task runs here.
    pub(super) fn obeyed(&self) -> watch::Receiver<Option<i64>> {
        self.obeyed.subscribe()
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
                let duties = Duties::new(&configs.borrow_and_update(), session);
                self.stop_outdated(&worker.supervisor, &duties, seen).await;
                self.obeyed.send_if_modified(|obeyed| {
                    std::mem::replace(obeyed, duties.assigned_at) != duties.assigned_at
                });
                seen = duties.last;
                if is_leased() {
                    self.start_missing(&worker.supervisor, duties);
                }
            }
            tokio::select! {
                Ok(()) = configs.changed() => {}
                Ok(()) = role.changed() => {}
                _ = phase.changed() => {}
            }
        }
    }

    /// Orders to restart count only after `seen`, so none is obeyed twice, or on replay.
    async fn stop_outdated(&self, supervisor: &Supervisor, duties: &Duties, seen: Option<i64>) {
        let states = states(supervisor);
        let is_current = |subject: &Subject, generation: i64| {
            duties.units.get(subject).is_some_and(|duty| {
                let has_failed = matches!(states.get(subject), Some(State::Failed(_)));
                let ordered = duty
                    .restart
                    .always
                    .max(duty.restart.if_failed.filter(|_| has_failed));
                duty.generation == generation && ordered <= seen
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

    fn start_missing(&self, supervisor: &Supervisor, duties: Duties) {
        let mut pauses = BTreeMap::new();
        for (
            subject,
            Duty {
                params,
                generation,
                is_paused,
                ..
            },
        ) in duties.units
        {
            pauses.insert(subject.connector().to_owned(), is_paused);
            if lock(&self.started)
                .insert(subject.clone(), generation)
                .is_some()
            {
                continue;
            }
            match subject {
                Subject::Task(id) => supervisor.start_task(id, params, Trust::Remote, is_paused),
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

/// Of all that was started here.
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

impl Duties {
    fn new(configs: &Configs, session: &Session<'_>) -> Self {
        let is_leader = session.election.is_leader();
        let led = configs
            .connectors()
            .filter(|(_, it)| is_leader && it.target() != Target::Stopped);
        let connectors = led.filter_map(|(name, stored)| {
            let duty = Duty::new(
                stored,
                stored.params.clone(),
                stored.configured_at?,
                stored.restart,
            );
            Some((Subject::Connector(name.clone()), duty))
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
                let duty = Duty::new(
                    stored,
                    params,
                    stored.committed_at?,
                    stored.restart_of(id.task),
                );
                Some((Subject::Task(id.clone()), duty))
            });
        let units = connectors.chain(tasks).collect();
        Self {
            units,
            assigned_at: configs.assigned_at,
            last: configs.last,
        }
    }
}

impl Duty {
    fn new(stored: &Stored, params: Params, generation: i64, restart: Order) -> Self {
        Self {
            params,
            generation,
            is_paused: stored.target() == Target::Paused,
            restart,
        }
    }
}

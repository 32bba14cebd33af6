//! What only the leader does: remove dead workers, store the connectors' plans, and assign tasks.

use std::convert::Infallible;
use std::sync::atomic::Ordering;
use std::time::Instant;

use kconv::text::{Printable, Quoted};
use kconv::{Params, Result};
use tokio::time::sleep;

use super::assignment::Balance;
use super::session::Session;
use super::{CHECK_INTERVAL, Distributed, FAILURE_DELAY};
use crate::storage::topics::{Configs, Heartbeat, Record, StoredConnector, Subject};
use crate::storage::{Target, TaskId};
use crate::task::State;

/// No failure ends the worker, since the next leader would meet it too.
pub(super) async fn lead(session: &Session<'_>) -> Infallible {
    let worker = session.worker;
    let (mut configs, mut statuses) = (worker.configs.changes(), worker.statuses.changes());
    let mut plans = worker.supervisor.changes();
    loop {
        let is_leader = session.election.is_leader();
        if !worker.is_leader.swap(is_leader, Ordering::Relaxed) && is_leader {
            tracing::info!("the worker {} leads its group", worker.worker_id);
        }
        if is_leader {
            // Each step is tried even if an earlier one has failed. The order matters: the
            // assignment is made from the workers and tasks that are left.
            let (removed, planned) = (
                remove_expired_workers(worker).await,
                store_plans(session).await,
            );
            let assigned = write_if_needed(worker, |configs| reassignment(worker, configs)).await;
            if let Err(error) = removed.and(planned).and(assigned) {
                tracing::warn!("{error}");
                sleep(FAILURE_DELAY).await;
            }
        }
        tokio::select! {
            Ok(()) = configs.changed() => {}
            Ok(()) = statuses.changed() => {}
            Ok(()) = plans.changed() => {}
            () = sleep(CHECK_INTERVAL) => {}
        }
    }
}

/// A silence counts only up to a time after which the topic was read to its end.
async fn remove_expired_workers(worker: &Distributed) -> Result<()> {
    let (statuses, now) = (&worker.statuses, Instant::now());
    if statuses.contents().expired(now).is_empty() {
        return Ok(());
    }
    statuses.read_to_end().await?;
    // A heartbeat that was only waiting to be read has renewed its worker by now.
    let dead = statuses.contents().expired(now);
    for session in &dead {
        tracing::warn!(
            "the worker {} is lost, and its tasks move",
            Printable(session)
        );
    }
    statuses
        .append(&Vec::from_iter(
            dead.iter().map(|it| Heartbeat::record(it, None)),
        ))
        .await?;
    statuses.read_to_end().await
}

/// One by one, so that a plan which Kafka refuses holds up no other.
async fn store_plans(session: &Session<'_>) -> Result<()> {
    let worker = session.worker;
    let names: Vec<_> = worker
        .configs
        .contents()
        .connectors()
        .map(|(it, _)| it.clone())
        .collect();
    let mut outcome = Ok(());
    for name in &names {
        let storing = write_if_needed(worker, |configs| {
            let plan = new_plan(session, name, configs.connector(name)?)?;
            Some(configs.commit(name, &plan))
        });
        let stored = storing
            .await
            .map_err(|it| it.context(format!("the tasks of {}", Quoted(name))));
        match stored {
            // Each of the others would wait as long.
            Err(error) if error.kind() == kconv::ErrorKind::Unavailable => return Err(error),
            stored => outcome = outcome.and(stored),
        }
    }
    outcome
}

/// The tasks that a connector should have, if it has others.
fn new_plan(session: &Session<'_>, name: &str, stored: &StoredConnector) -> Option<Vec<Params>> {
    let supervisor = &session.worker.supervisor;
    // A plan counts only if it comes from the connector that was started with the current settings.
    // One that fails before it has planned for them gets no tasks.
    let plan = if stored.target() == Target::Stopped {
        Vec::new()
    } else if session.runner.generation(&Subject::Connector(name.into())) == stored.configured_at {
        let has_failed = || matches!(supervisor.connectors().get(name), Some(State::Failed(_)));
        supervisor
            .plan(name)
            .or_else(|| (!stored.is_planned() && has_failed()).then(Vec::new))?
    } else {
        return None;
    };
    (plan != stored.tasks || !stored.is_planned() && !plan.is_empty()).then_some(plan)
}

fn reassignment(worker: &Distributed, configs: &Configs) -> Option<Vec<Record>> {
    let statuses = worker.statuses.contents();
    let planned = configs.connectors().flat_map(|(name, stored)| {
        (0..).zip(&stored.tasks).map(|(task, _)| TaskId {
            connector: name.clone(),
            task,
        })
    });
    let may_run = |id: &TaskId| {
        configs.is_runnable(id) && worker.due_fencing(configs, &id.connector).is_none()
    };
    let (tasks, being_planned): (_, Vec<_>) = planned.partition(may_run);
    let balance = Balance {
        workers: statuses.workers.keys().collect(),
        tasks,
        being_planned: being_planned.len(),
        all_have_applied: statuses.all_have_applied(configs.assigned_at),
    };
    configs
        .assign(&balance.next(&configs.assignment))
        .map(|record| vec![record])
}

/// Looks before it fences the other writers.
async fn write_if_needed(
    worker: &Distributed,
    decide: impl Fn(&Configs) -> Option<Vec<Record>>,
) -> Result<()> {
    let is_needed = decide(&worker.configs.contents()).is_some();
    if is_needed {
        worker.write_configs(decide).await.map(drop)
    } else {
        Ok(())
    }
}

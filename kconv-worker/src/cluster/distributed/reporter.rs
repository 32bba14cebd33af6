//! Keeps the status topic true to what runs here. The leader also clears what is left of the deleted.

use std::collections::BTreeSet;
use std::convert::Infallible;

use tokio::time::sleep;

use super::runner::states;
use super::session::Session;
use super::{CHECK_INTERVAL, Distributed, FAILURE_DELAY};
use crate::cluster::status_of;
use crate::storage::topics::{
    Configs, Record, Report, StatsReport, Statuses, Subject, topic_record,
};
use crate::storage::{Status, Target};
use crate::task::Host;

/// Compares with the topic itself, and so also mends a status that another worker's late write has replaced.
pub(super) async fn report(session: &Session<'_>) -> Infallible {
    let worker = session.worker;
    let (mut changes, mut listed) = (worker.supervisor.changes(), BTreeSet::new());
    let mut is_second_look = false;
    loop {
        // Both topics stand still while their contents are held, so let go before any wait.
        let records = {
            let (configs, statuses) = (worker.configs.contents(), worker.statuses.contents());
            let mut records = of_units(session, &statuses);
            records.extend(of_topics(
                &worker.supervisor.host,
                &configs,
                &statuses,
                &mut listed,
            ));
            if session.election.is_leader() {
                records.extend(of_stopped(worker, &configs, &statuses));
                records.extend(of_deleted(&configs, &statuses));
            }
            records
        };
        if !records.is_empty() {
            let written = worker.statuses.append(&records).await;
            match written.and(worker.statuses.read_to_end().await) {
                // Look again at once, to see new topics listed before a reset takes them away.
                Ok(()) if !std::mem::replace(&mut is_second_look, true) => continue,
                Ok(()) => {}
                Err(error) => {
                    tracing::warn!("{error}");
                    sleep(FAILURE_DELAY).await;
                }
            }
        }
        is_second_look = false;
        tokio::select! {
            Ok(()) = changes.changed() => {}
            () = sleep(CHECK_INTERVAL) => {}
        }
    }
}

fn of_units(session: &Session<'_>, statuses: &Statuses) -> Vec<Record> {
    let reports = states(&session.worker.supervisor)
        .into_iter()
        .filter_map(|(subject, state)| {
            let status = status_of(&state, &session.worker.worker_id);
            let report = Report {
                status,
                generation: session.runner.generation(&subject)?,
            };
            if_new(statuses, &subject, &report)
        });
    reports.collect()
}

/// Offsets may be altered once this is written, so it waits until no task can be left.
fn of_stopped(worker: &Distributed, configs: &Configs, statuses: &Statuses) -> Vec<Record> {
    let reports = configs.connectors().filter_map(|(name, stored)| {
        let is_over = stored.target() == Target::Stopped
            && configs.assignment.keys().all(|id| id.connector != *name)
            && statuses.all_have_applied(configs.assigned_at)
            && (!worker.supervisor.host.config.fences_tasks() || stored.tasks.is_empty())
            && worker.due_fencing(configs, name).is_none();
        let generation = stored.targeted_at.filter(|_| is_over)?;
        let report = Report {
            status: Status::stopped(&worker.worker_id),
            generation,
        };
        if_new(statuses, &Subject::Connector(name.clone()), &report)
    });
    reports.collect()
}

fn if_new(statuses: &Statuses, subject: &Subject, report: &Report) -> Option<Record> {
    (statuses.reports.get(subject) != Some(report)).then(|| Report::record(subject, Some(report)))
}

/// `listed` has the connectors and topics of this worker that were seen in the status topic. One
/// that is gone again was reset, and comes back only when a task next uses it.
fn of_topics(
    host: &Host,
    configs: &Configs,
    statuses: &Statuses,
    listed: &mut BTreeSet<(String, String)>,
) -> Vec<Record> {
    let reset: BTreeSet<_> = listed
        .difference(&statuses.topics)
        .map(|(it, _)| it.clone())
        .collect();
    reset.iter().for_each(|name| host.topics.reset(name));
    listed.retain(|(name, _)| !reset.contains(name));
    let mut records = Vec::new();
    for (name, _) in configs.connectors() {
        for (topic, used) in host.topics.of(name) {
            let pair = (name.clone(), topic);
            match statuses.topics.contains(&pair) {
                true => drop(listed.insert(pair)),
                false => records.push(topic_record(name, &pair.1, Some(used))),
            }
        }
    }
    records
}

fn of_deleted(configs: &Configs, statuses: &Statuses) -> Vec<Record> {
    let exists = |subject: &Subject| {
        configs
            .connector(subject.connector())
            .is_some_and(|stored| match subject {
                Subject::Connector(_) => true,
                Subject::Task(id) => stored.tasks.len() > id.task as usize,
            })
    };
    let reports = statuses.reports.keys().filter(|subject| !exists(subject));
    let topics = statuses
        .topics
        .iter()
        .filter(|(name, _)| configs.connector(name).is_none());
    let topics = topics.map(|(name, topic)| topic_record(name, topic, None));
    let stats = (statuses.stats.keys()).filter(|&id| !exists(&Subject::Task(id.clone())));
    reports
        .map(|subject| Report::record(subject, None))
        .chain(stats.map(|id| StatsReport::record(id, None)))
        .chain(topics)
        .collect()
}

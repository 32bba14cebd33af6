//! Tells the other workers the figures of the tasks that run here, so that each can show all.
//!
//! A starting worker reads all that Kafka has not compacted yet, so the figures
//! are written often only while someone asks for them.

use std::convert::Infallible;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::sleep;

use super::Distributed;
use super::session::Session;
use crate::storage::stats::TaskStats;
use crate::storage::topics::{Record, StatsReport, Statuses, Subject, stats_request};

const INTERVAL: Duration = Duration::from_secs(3);
/// For figures that have changed, while nobody asks.
const QUIET_INTERVAL_MS: i64 = 60_000;
/// How long a request for the figures holds.
const REQUEST_LIFETIME: Duration = Duration::from_secs(20);

pub(super) async fn share(session: &Session<'_>) -> Infallible {
    loop {
        sleep(INTERVAL).await;
        let records = due_records(session);
        if !records.is_empty()
            && let Err(error) = session.worker.statuses.append(&records).await
        {
            tracing::warn!("{error}");
        }
    }
}

pub(super) async fn follow_failed_sinks(worker: &Distributed) -> Infallible {
    let runs_elsewhere = |name: &str| {
        let statuses = worker.statuses.contents();
        statuses.reports.iter().any(|(subject, report)| {
            matches!(subject, Subject::Task(id) if id.connector == name)
                && report.status.is_started()
        })
    };
    crate::task::follow_failed_sinks(&worker.supervisor, runs_elsewhere).await
}

fn due_records(session: &Session<'_>) -> Vec<Record> {
    let worker = session.worker;
    if worker.statuses.contents().workers.len() < 2 {
        return Vec::new();
    }
    let (all_stats, statuses) = (worker.supervisor.stats(), worker.statuses.contents());
    let is_requested = is_requested_within(&statuses, REQUEST_LIFETIME);
    let reports = all_stats.into_iter().filter_map(|(id, stats)| {
        let report = StatsReport {
            worker_id: worker.worker_id.clone(),
            generation: session.runner.generation(&Subject::Task(id.clone()))?,
            stats,
        };
        let written = statuses.stats.get(&id);
        (is_requested || written.is_none_or(|it| is_outdated(&it.stats, &report.stats)))
            .then(|| StatsReport::record(&id, Some(&report)))
    });
    let is_wanted_here = worker.wants_stats.swap(false, Ordering::Relaxed);
    let must_request = is_wanted_here && !is_requested_within(&statuses, REQUEST_LIFETIME / 2);
    reports.chain(must_request.then(stats_request)).collect()
}

fn is_requested_within(statuses: &Statuses, time: Duration) -> bool {
    (statuses.stats_requested).is_some_and(|heard| heard.elapsed() < time)
}

/// What a status shows is written at once.
fn is_outdated(written: &TaskStats, current: &TaskStats) -> bool {
    let urgent = |it: &TaskStats| (it.started, it.is_stuck(), it.outage.is_some());
    let has_changed = || {
        let (time, written) = (current.time, written.clone());
        TaskStats { time, ..written } != *current
    };
    urgent(written) != urgent(current)
        || current.millis_since(Some(written.time)) >= QUIET_INTERVAL_MS && has_changed()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::stats::PartitionLag;

    #[test]
    fn while_nobody_asks_only_news_is_written() {
        let stats = |time, last_record, records| TaskStats {
            time,
            last_record: Some(last_record),
            lag: vec![PartitionLag {
                topic: "t".to_owned(),
                partition: 0,
                records,
            }],
            ..TaskStats::default()
        };
        let written = stats(0, 0, 0);
        let (idle, stuck) = (stats(600_000, 0, 0), stats(10_000, 0, 5));
        assert!(!is_outdated(&written, &idle));
        assert!(is_outdated(&written, &stuck));
        assert!(!is_outdated(&written, &stats(59_000, 59_000, 5)));
        assert!(is_outdated(&written, &stats(60_000, 60_000, 5)));
    }
}

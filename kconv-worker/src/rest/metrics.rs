//! What runs on this worker, in Prometheus's text format. It needs no broker.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::{Shared, Status, VERSION};
use crate::task::{self, Counters, TaskId};

type Count = fn(&Counters) -> u64;

const COUNTERS: [(&str, &str, Count); 6] = [
    (
        "records_read",
        "Records that a source gave or a sink was sent.",
        |it| it.read.get(),
    ),
    (
        "records_written",
        "Records queued for Kafka or taken by a sink.",
        |it| it.written.get(),
    ),
    (
        "records_skipped",
        "Bad records that were tolerated.",
        |it| it.skipped.get(),
    ),
    (
        "dead_letters",
        "Records sent to the dead-letter topic.",
        |it| it.dead_letters.get(),
    ),
    ("commits", "Times that offsets were stored.", |it| {
        it.commits.get()
    }),
    (
        "failed_commits",
        "Times that offsets could not be stored.",
        |it| it.failed_commits.get(),
    ),
];

pub(super) async fn read(State(api): Shared) -> impl IntoResponse {
    let (cluster, supervisor) = (&api.cluster, api.cluster.supervisor());
    let (connectors, tasks) = (supervisor.connectors(), supervisor.tasks());
    let alone = |is_so: bool| [(format!("version=\"{VERSION}\""), u64::from(is_so))];
    let connector_states = connectors
        .iter()
        .flat_map(|(name, it)| states(of_connector(name), it));
    let task_states = tasks
        .iter()
        .flat_map(|(id, (state, _))| states(of_task(id), state));
    let mut families = vec![
        family(
            "worker_ready",
            "1 if this worker can run tasks.",
            alone(cluster.is_ready()),
        ),
        family(
            "worker_leader",
            "1 if this worker assigns the tasks.",
            alone(cluster.is_leader()),
        ),
        family(
            "connector_state",
            "1 for the state that a connector is in.",
            connector_states,
        ),
        family(
            "task_state",
            "1 for the state that a task is in.",
            task_states,
        ),
    ];
    families.extend(COUNTERS.map(|(name, help, count)| {
        let samples = tasks
            .iter()
            .map(|(id, (_, counters))| (of_task(id), count(counters)));
        family(&format!("task_{name}_total"), help, samples)
    }));
    (
        [(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")],
        families.concat(),
    )
}

fn family(name: &str, help: &str, samples: impl IntoIterator<Item = (String, u64)>) -> String {
    let kind = if name.ends_with("_total") {
        "counter"
    } else {
        "gauge"
    };
    let lines = samples
        .into_iter()
        .map(|(labels, it)| format!("kconv_{name}{{{labels}}} {it}\n"));
    format!("# HELP kconv_{name} {help}\n# TYPE kconv_{name} {kind}\n") + &lines.collect::<String>()
}

/// Every state has its series, so that an alert on `failed` also ends.
fn states(labels: String, state: &task::State) -> impl Iterator<Item = (String, u64)> {
    let current = Status::new(state, "").state;
    ["unassigned", "running", "paused", "failed"]
        .into_iter()
        .map(move |state| {
            (
                format!("{labels},state=\"{state}\""),
                current.eq_ignore_ascii_case(state).into(),
            )
        })
}

fn of_connector(name: &str) -> String {
    let escaped = name
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("connector=\"{escaped}\"")
}

fn of_task(id: &TaskId) -> String {
    format!("{},task=\"{}\"", of_connector(&id.connector), id.task)
}

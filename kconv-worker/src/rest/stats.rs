//! The figures of a connector's tasks, and those that a status shows.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::connectors::type_name;
use super::reply::{Reply, reply};
use super::{Api, Connector, Shared, Task};
use crate::storage::stats::TaskStats;

pub(super) async fn read(State(api): Shared, Path(name): Path<String>) -> Reply {
    let connector = api.connector(&name).await?;
    reply(StatusCode::OK, &of_connector(&api, &name, &connector))
}

pub(super) fn of_connector(api: &Api, name: &str, connector: &Connector) -> Value {
    api.cluster.want_stats();
    let tasks = (0..).zip(&connector.tasks);
    json!({
        "name": name,
        "type": type_name(api.host().kind_of(&connector.params)),
        "tasks": tasks.filter_map(|(id, task)| of_task(id, task)).collect::<Value>(),
    })
}

/// The members that a task's status gains while it runs and is stuck. Any other
/// status is just as in Java.
pub(super) fn in_status(task: &Task) -> Vec<(&'static str, Value)> {
    match &task.stats {
        Some(stats) if task.status.is_running() && stats.is_stuck() => {
            vec![("retrying", retrying(stats)), ("lag", lag(stats))]
        }
        _ => Vec::new(),
    }
}

fn of_task(id: u32, task: &Task) -> Option<Value> {
    let stats = task.stats.as_ref()?;
    let members = [
        ("id", json!(id)),
        ("worker_id", json!(task.status.worker_id)),
        ("time", json!(stats.time)),
        ("started", json!(stats.started)),
        ("last_record", json!(stats.last_record)),
        ("last_commit", json!(stats.last_commit)),
        ("delay_ms", json!(stats.delay_ms)),
        ("lag", lag(stats)),
        ("retrying", retrying(stats)),
        ("bad_records", json!(stats.bad_records)),
    ];
    let counts = stats.counts.iter().map(|(name, it)| (&**name, json!(it)));
    Some(counts.chain(members).collect())
}

fn lag(stats: &TaskStats) -> Value {
    match stats.lag.is_empty() {
        true => Value::Null,
        false => json!({"records": stats.total_lag(), "partitions": stats.lag}),
    }
}

fn retrying(stats: &TaskStats) -> Value {
    stats.outage.as_ref().map_or(Value::Null, |outage| {
        // Up to now, since another worker's figures may be a minute old.
        let duration = Timestamp::now()
            .as_millisecond()
            .saturating_sub(outage.since);
        json!({
            "since": outage.since,
            "duration_ms": duration.max(0),
            "retries": outage.retries,
            "reason": outage.reason,
        })
    })
}

//! The routes that read connectors and their tasks.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use kconv::Params;
use kconv::text::Quoted;
use serde_json::{Value, json};

use super::reply::{ApiError, Reply, reply};
use super::{Api, Connector, Shared, Status, Task, VERSION, stats};
use crate::config::settings::TOPIC_TRACKING;
use kconv_connector::host::Kind;

/// A query's parameters, which may repeat.
pub(super) type Parameters = Query<Vec<(String, String)>>;

pub(super) async fn list(State(api): Shared, Query(query): Parameters) -> Reply {
    let connectors = api.cluster.connectors(&api.worker_id).await?;
    let expansions: Vec<_> = query.iter().filter(|(name, _)| name == "expand").collect();
    if expansions.is_empty() {
        return reply(StatusCode::OK, &connectors.into_keys().collect());
    }
    let expanded = connectors.iter().map(|(name, connector)| {
        let parts = expansions
            .iter()
            .filter_map(|(_, part)| match part.as_str() {
                "info" => Some((
                    part,
                    info(&api, name, &connector.params, connector.tasks.len()),
                )),
                "status" => Some((part, whole_status(&api, name, connector))),
                "stats" => Some((part, stats::of_connector(&api, name, connector))),
                _ => None,
            });
        (name, parts.collect::<Value>())
    });
    reply(StatusCode::OK, &expanded.collect())
}

pub(super) async fn read(State(api): Shared, Path(name): Path<String>) -> Reply {
    let connector = api.connector(&name).await?;
    reply(
        StatusCode::OK,
        &info(&api, &name, &connector.params, connector.tasks.len()),
    )
}

pub(super) async fn config(State(api): Shared, Path(name): Path<String>) -> Reply {
    reply(
        StatusCode::OK,
        &api.secrets.hide_all(&api.connector(&name).await?.params),
    )
}

pub(super) async fn status(State(api): Shared, Path(name): Path<String>) -> Reply {
    reply(
        StatusCode::OK,
        &whole_status(&api, &name, &api.connector(&name).await?),
    )
}

pub(super) async fn tasks(State(api): Shared, Path(name): Path<String>) -> Reply {
    let tasks = (0..).zip(api.connector(&name).await?.tasks).map(|(number, task)| {
        json!({"id": task_id(&name, number), "config": api.secrets.hide_all(&task.params)})
    });
    reply(StatusCode::OK, &tasks.collect())
}

pub(super) async fn task_status(
    State(api): Shared,
    Path((name, task)): Path<(String, String)>,
) -> Reply {
    let connector = api.connector(&name).await?;
    let (number, task) = find_task(&connector, &task)?;
    reply(StatusCode::OK, &status_of_task(number, task))
}

pub(super) async fn topics(State(api): Shared, Path(name): Path<String>) -> Reply {
    require(&api, &TOPIC_TRACKING)?;
    let topics = api.connector(&name).await?.topics;
    reply(StatusCode::OK, &json!({name: {"topics": topics}}))
}

/// Refuses a request that one of the worker's settings has turned off.
pub(super) fn require(api: &Api, switch: &kconv::Setting) -> Result<(), ApiError> {
    match api.host().config.settings.boolean(switch) {
        true => Ok(()),
        false => {
            let problem = format!("the worker's `{}` is false", switch.name());
            Err(ApiError::new(StatusCode::FORBIDDEN, problem))
        }
    }
}

/// A parameter that is `true` or `false`.
pub(super) fn flag(query: &[(String, String)], name: &str) -> Result<Option<bool>, ApiError> {
    let given = query.iter().find(|(own, _)| own == name);
    let parsed = given
        .map(|(_, value)| value.to_ascii_lowercase().parse())
        .transpose();
    parsed.map_err(|_| ApiError::bad_request(format!("`{name}` must be `true` or `false`")))
}

pub(super) fn find_task<'a>(
    connector: &'a Connector,
    task: &str,
) -> Result<(u32, &'a Task), ApiError> {
    let number: Option<u32> = task.parse().ok();
    number
        .and_then(|number| Some((number, connector.tasks.get(number as usize)?)))
        .ok_or_else(|| {
            ApiError::new(
                StatusCode::NOT_FOUND,
                format!("the connector has no task {}", Quoted(task)),
            )
        })
}

pub(super) fn info(api: &Api, name: &str, params: &Params, tasks: usize) -> Value {
    json!({
        "name": name,
        "config": api.secrets.hide_all(params),
        "tasks": (0..).take(tasks).map(|number| task_id(name, number)).collect::<Value>(),
        "type": type_name(api.host().kind_of(params)),
    })
}

pub(super) fn whole_status(api: &Api, name: &str, connector: &Connector) -> Value {
    let tasks = (0..)
        .zip(&connector.tasks)
        .map(|(id, task)| status_of_task(id, task));
    json!({
        "name": name,
        "connector": one_status(&connector.status, Vec::new()),
        "tasks": tasks.collect::<Value>(),
        "type": type_name(api.host().kind_of(&connector.params)),
    })
}

pub(super) fn type_name(kind: Option<Kind>) -> &'static str {
    match kind {
        Some(Kind::Source) => "source",
        Some(Kind::Sink) => "sink",
        None => "unknown",
    }
}

fn task_id(connector: &str, task: u32) -> Value {
    json!({"connector": connector, "task": task})
}

fn status_of_task(id: u32, task: &Task) -> Value {
    let mut members = stats::in_status(task);
    members.push(("id", json!(id)));
    one_status(&task.status, members)
}

fn one_status(
    Status {
        state,
        trace,
        worker_id,
    }: &Status,
    more: Vec<(&str, Value)>,
) -> Value {
    let members = [
        ("state", json!(state)),
        ("trace", json!(trace)),
        ("worker_id", json!(worker_id)),
        ("version", json!(VERSION)),
    ];
    // Java leaves out `trace` where there is none.
    members
        .into_iter()
        .chain(more)
        .filter(|(_, value)| !value.is_null())
        .collect()
}

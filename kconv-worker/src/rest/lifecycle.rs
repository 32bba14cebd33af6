//! The routes that create, change, pause, restart and delete connectors.

use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::IntoResponse;
use kconv::Params;
use kconv::text::Quoted;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::value::RawValue;

use super::audit::Stored;
use super::connectors::{Parameters, find_task, flag, info, require, whole_status};
use super::reply::{ApiError, Body, Reply, no_body, reply};
use super::{Api, Change, Connector, Restart, Shared, unknown_connector};
use crate::config::access::{Trust, check_kept_placeholders};
use crate::config::settings::rest::TOPIC_RESET;
use crate::config::settings::{NAME, TOPIC_TRACKING};
use crate::storage::Target;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(serde::Deserialize)]
struct Creation {
    name: String,
    config: Box<RawValue>,
    initial_state: Option<String>,
}

pub(super) async fn create(State(api): Shared, body: Body) -> Reply {
    let Creation {
        name,
        config,
        initial_state,
    } = body.parse(r#"{"name":"…","config":{…}}"#)?;
    let target = Target::initial(initial_state.as_deref())?;
    let (name, (given, _)) = (name.trim(), Body(config.get().to_owned()).settings()?);
    store(&api, name, target, |stored| match stored {
        Some(_) => {
            let problem = format!("the connector {} already exists", Quoted(name));
            Err(ApiError::new(StatusCode::CONFLICT, problem))
        }
        None => Ok(given.clone()),
    })
    .await
}

pub(super) async fn put(State(api): Shared, Path(name): Path<String>, body: Body) -> Reply {
    let (given, _) = body.settings()?;
    store(&api, &name, Target::Running, |_| Ok(given.clone())).await
}

pub(super) async fn patch(State(api): Shared, Path(name): Path<String>, body: Body) -> Reply {
    let (given, removed) = body.settings()?;
    store(&api, &name, Target::Running, |stored| {
        let stored = stored.ok_or_else(|| unknown_connector(&name))?;
        let mut patched = given.over(stored);
        patched.retain(|name| {
            let shown = super::salts::hide(name, stored);
            let is_shown_so = |removed| stored.get(name).is_some() && removed == &shown;
            !removed.iter().any(|it| it == name || is_shown_so(it))
        });
        Ok(patched)
    })
    .await
}

pub(super) async fn delete(State(api): Shared, Path(name): Path<String>) -> Reply {
    change_existing(&api, &name, |_| Ok(Change::Delete)).await?;
    no_body(StatusCode::NO_CONTENT)
}

pub(super) async fn pause(State(api): Shared, Path(name): Path<String>) -> Reply {
    change_existing(&api, &name, |_| Ok(Change::SetTarget(Target::Paused))).await?;
    no_body(StatusCode::ACCEPTED)
}

pub(super) async fn resume(State(api): Shared, Path(name): Path<String>) -> Reply {
    change_existing(&api, &name, |_| Ok(Change::SetTarget(Target::Running))).await?;
    no_body(StatusCode::ACCEPTED)
}

pub(super) async fn stop(State(api): Shared, Path(name): Path<String>) -> Reply {
    change_existing(&api, &name, |_| Ok(Change::SetTarget(Target::Stopped))).await?;
    no_body(StatusCode::NO_CONTENT)
}

pub(super) async fn restart(
    State(api): Shared,
    Path(name): Path<String>,
    Query(query): Parameters,
) -> Reply {
    let restart = Restart {
        include_tasks: flag(&query, "includeTasks")?.unwrap_or(false),
        only_failed: flag(&query, "onlyFailed")?.unwrap_or(false),
    };
    let mut before = change_existing(&api, &name, |_| Ok(Change::Restart(restart))).await?;
    if !restart.include_tasks && !restart.only_failed {
        return no_body(StatusCode::NO_CONTENT);
    }
    // As in Java, the reply shows what is about to restart, and does not wait for it.
    let tasks = before.tasks.iter_mut().filter(|_| restart.include_tasks);
    let statuses = tasks
        .map(|task| &mut task.status)
        .chain([&mut before.status]);
    for status in statuses.filter(|status| restart.covers(status) && !status.is_stopped()) {
        "RESTARTING".clone_into(&mut status.state);
    }
    reply(StatusCode::ACCEPTED, &whole_status(&api, &name, &before))
}

pub(super) async fn restart_task(
    State(api): Shared,
    Path((name, task)): Path<(String, String)>,
) -> Reply {
    change_existing(&api, &name, |connector| {
        Ok(Change::RestartTask(find_task(connector, &task)?.0))
    })
    .await?;
    no_body(StatusCode::NO_CONTENT)
}

pub(super) async fn reset_topics(State(api): Shared, Path(name): Path<String>) -> Reply {
    require(&api, &TOPIC_TRACKING).and(require(&api, &TOPIC_RESET))?;
    change_existing(&api, &name, |_| Ok(Change::ResetTopics)).await?;
    no_body(StatusCode::ACCEPTED)
}

/// Changes a connector that exists, and gives it as it was.
async fn change_existing(
    api: &Api,
    name: &str,
    decide: impl Fn(&Connector) -> Result<Change, ApiError>,
) -> Result<Connector, ApiError> {
    let _changing = api.change_lock.acquire().await?;
    loop {
        let connector = api.connector(name).await?;
        if api
            .cluster
            .change(name, Some(&connector.params), decide(&connector)?)
            .await?
        {
            return Ok(connector);
        }
    }
}

/// Stores the settings that `derive` makes of the stored ones, anew if another worker came between.
async fn store(
    api: &Api,
    name: &str,
    initial: Target,
    derive: impl Fn(Option<&Params>) -> Result<Params, ApiError>,
) -> Reply {
    let _changing = api.change_lock.acquire().await?;
    loop {
        let current = api.find(name).await?;
        let stored = current.as_ref().map(|connector| &connector.params);
        let params = named(api.secrets.restore(&derive(stored)?, stored)?, name)?;
        let change = if stored == Some(&params) {
            // As in Java: tools that apply the same settings again and again disturb no task.
            Change::Restart(Restart::default())
        } else {
            // A change over REST takes away the providers that only a file may use.
            if let Some(Connector {
                params: from_file,
                trust: Trust::Operator,
                ..
            }) = &current
            {
                check_kept_placeholders(from_file, &params, &api.host().config)?;
            }
            let definition = api.validate(&params).await?;
            // Its offsets and its consumer group go by the name as the tasks read it.
            if definition.name() != name {
                return Err(ApiError::bad_request(
                    "a name has no placeholder and no outer spaces",
                ));
            }
            Change::Put(
                params.clone(),
                current.as_ref().map_or(initial, |it| it.target),
            )
        };
        if !api.cluster.change(name, stored, change).await? {
            continue;
        }
        let answer = match &current {
            Some(current) => reply(
                StatusCode::OK,
                &info(api, name, &params, current.tasks.len()),
            ),
            None => {
                let location = format!("/connectors/{}", utf8_percent_encode(name, ESCAPED));
                let created = reply(StatusCode::CREATED, &info(api, name, &params, 0));
                Ok(([(LOCATION, location)], created).into_response())
            }
        };
        return Ok((Extension(Stored::new(name, stored, &params)), answer).into_response());
    }
}

fn named(params: Params, name: &str) -> Result<Params, ApiError> {
    match params.get(NAME.name()).map(str::trim) {
        Some(other) if other != name => {
            let (name, other) = (Quoted(name), Quoted(other));
            Err(ApiError::bad_request(format!(
                "the connector is {name}, but its `name` is {other}"
            )))
        }
        // Clients would take these for steps in a path.
        _ if matches!(name, "." | "..") => Err(ApiError::bad_request("a name is more than dots")),
        Some(_) => Ok(params),
        None => Ok(params.with(NAME.name(), name)),
    }
}

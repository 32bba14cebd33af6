//! The routes under `/admin/loggers`, which read and set the levels of the log.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use kconv::text::Quoted;
use serde_json::{Value, json};

use super::Shared;
use super::connectors::Parameters;
use super::reply::{ApiError, Body, Reply, no_body, reply};
use crate::logging::levels::{Levels, Logger, level_name, parse_level};

#[derive(serde::Deserialize)]
struct NewLevel {
    level: String,
}

pub(super) async fn list() -> Reply {
    let loggers = levels()?.loggers().into_iter();
    let loggers = loggers.map(|(name, logger)| (name, describe(logger)));
    reply(StatusCode::OK, &loggers.collect())
}

pub(super) async fn read(Path(name): Path<String>) -> Reply {
    let logger = levels()?.logger(&name).ok_or_else(|| {
        let problem = format!("the logger {} has no level of its own", Quoted(&name));
        ApiError::new(StatusCode::NOT_FOUND, problem)
    })?;
    reply(StatusCode::OK, &describe(logger))
}

pub(super) async fn set(
    State(api): Shared,
    Path(name): Path<String>,
    Query(query): Parameters,
    body: Body,
) -> Reply {
    let NewLevel { level } = body.parse(r#"{"level":"…"}"#)?;
    // The status is Java's.
    let level = parse_level(&level).ok_or_else(|| {
        let problem = "`level` is OFF, ERROR, WARN, INFO, DEBUG or TRACE";
        ApiError::new(StatusCode::NOT_FOUND, problem)
    })?;
    let scope = query.iter().find(|(name, _)| name == "scope");
    match scope.map(|(_, it)| it.to_ascii_lowercase()).as_deref() {
        None | Some("worker") => reply(StatusCode::OK, &json!(levels()?.set(&name, level)?)),
        Some("cluster") => {
            levels()?.set(&name, level)?;
            (api.cluster.share_log_level(&name, level_name(level))).await?;
            no_body(StatusCode::NO_CONTENT)
        }
        Some(_) => Err(ApiError::bad_request("`scope` is `worker` or `cluster`")),
    }
}

fn levels() -> Result<&'static Levels, ApiError> {
    Levels::of_process().ok_or_else(|| {
        let problem = "this program does not log through kconv's `LogLayer`";
        ApiError::new(StatusCode::NOT_IMPLEMENTED, problem)
    })
}

fn describe(Logger { level, modified }: Logger) -> Value {
    json!({"level": level_name(level), "last_modified": modified.map(|it| it.as_millisecond())})
}

//! Where a listener's requests arrive. The probes are answered here, with no password and also
//! while the worker still waits for Kafka. All others go on to the guard and the routes.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tokio::sync::watch;

use super::config::Scope;
use super::reply::{ApiError, Reply, reply};
use crate::cluster::Cluster;

pub(super) const READY: &str = "/health/ready";

/// What there is once the worker has reached Kafka.
#[derive(Clone)]
pub(super) struct Started {
    pub(super) cluster: Arc<dyn Cluster>,
    /// The routes, inside their guard.
    pub(super) app: Router,
}

#[derive(Clone)]
struct Entrance {
    scope: Scope,
    started: watch::Receiver<Option<Started>>,
}

pub(super) fn router(scope: Scope, started: watch::Receiver<Option<Started>>) -> Router {
    Router::new()
        .route("/health/live", get(live))
        .route(READY, get(ready))
        .fallback(pass_on)
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "a probe takes only GET")
        })
        .with_state(Entrance { scope, started })
}

/// It asks nothing of Kafka: a restart would not end a broker's outage.
async fn live() -> Reply {
    reply(StatusCode::OK, &json!({"status": "live"}))
}

async fn ready(State(entrance): State<Entrance>) -> Reply {
    let started = entrance.started.borrow();
    match started.as_ref().is_some_and(|it| it.cluster.is_ready()) {
        true => reply(StatusCode::OK, &json!({"status": "ready"})),
        false => reply(
            StatusCode::SERVICE_UNAVAILABLE,
            &json!({"status": "not ready"}),
        ),
    }
}

async fn pass_on(State(mut entrance): State<Entrance>, request: Request) -> Reply {
    if !entrance.scope.has(request.uri().path()) {
        let problem = "this listener has no such path; see the worker's `admin.listeners`";
        return Err(ApiError::new(StatusCode::NOT_FOUND, problem));
    }
    let started = entrance.started.wait_for(Option::is_some).await;
    let Some(Started { app, .. }) = started.ok().and_then(|it| it.clone()) else {
        let problem = "the worker has stopped";
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, problem));
    };
    let response = TowerToHyperService::new(app).call(request).await;
    Ok(response.into_response())
}

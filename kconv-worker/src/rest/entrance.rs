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

use super::audit::{self, ClientAddress};
use super::config::Scope;
use super::reply::{ApiError, Reply, reply};
use crate::cluster::Cluster;
use crate::config::settings::rest::{ALLOW_ANONYMOUS, USERS};

pub(super) const READY: &str = "/health/ready";

/// What there is once the worker has reached Kafka.
#[derive(Clone)]
pub(super) struct Started {
    pub(super) cluster: Arc<dyn Cluster>,
    /// The routes, inside their guard.
    pub(super) app: Router,
}

/// Whom a listener serves, besides the probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Clients {
    All,
    /// Those with a password or a certificate, which the guard or TLS checks.
    Authenticated,
    /// Those from a loopback address.
    Local,
}

#[derive(Clone)]
struct Entrance {
    scope: Scope,
    clients: Clients,
    started: watch::Receiver<Option<Started>>,
}

pub(super) fn router(
    scope: Scope,
    clients: Clients,
    started: watch::Receiver<Option<Started>>,
) -> Router {
    Router::new()
        .route("/health/live", get(live))
        .route(READY, get(ready))
        .fallback(pass_on)
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "a probe takes only GET")
        })
        .with_state(Entrance {
            scope,
            clients,
            started,
        })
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
    if entrance.clients == Clients::Local && !is_local(&request) {
        audit::log_forbidden(&request);
        let problem = format!("this worker {}", only_local_clients());
        return Err(ApiError::new(StatusCode::FORBIDDEN, problem));
    }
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

fn is_local(request: &Request) -> bool {
    let address = request.extensions().get();
    address.is_some_and(|ClientAddress(it)| it.ip().to_canonical().is_loopback())
}

/// Why [`Clients::Local`] holds, and how to end that.
pub(super) fn only_local_clients() -> String {
    let [users, anonymous] = [USERS, ALLOW_ANONYMOUS].map(|it| it.name());
    format!(
        "has no password, so it gives other machines only its probes; set `{users}` \
         (CONNECT_REST_BASIC_AUTH_FILE), or `{anonymous}=true` (CONNECT_REST_ALLOW_ANONYMOUS)"
    )
}

#[cfg(test)]
mod tests {
    use axum::body::Body;

    use super::*;

    /// The worker has stopped, so a request that is passed on gets a 503.
    async fn status(clients: Clients, from: &str, path: &str) -> Option<u16> {
        let app = router(Scope::All, clients, watch::channel(None).1);
        let request = Request::get(path).extension(ClientAddress(from.parse().ok()?));
        let answering = TowerToHyperService::new(app).call(request.body(Body::empty()).ok()?);
        Some(answering.await.ok()?.status().as_u16())
    }

    #[tokio::test]
    async fn a_listener_for_local_clients_gives_others_only_the_probes() {
        for (clients, from, path, expected) in [
            (Clients::Local, "192.0.2.1:1", "/connectors", 403),
            (Clients::Local, "[2001:db8::1]:1", "/admin/loggers", 403),
            (Clients::Local, "192.0.2.1:1", "/health/live", 200),
            (Clients::Local, "127.0.0.1:1", "/connectors", 503),
            (Clients::Local, "[::ffff:127.0.0.1]:1", "/connectors", 503),
            (Clients::All, "192.0.2.1:1", "/connectors", 503),
        ] {
            let status = status(clients, from, path).await;
            assert_eq!(status, Some(expected), "{from} {path}");
        }
    }
}

//! Kafka Connect's REST API, over a standalone worker or a distributed one.

mod audit;
mod change_lock;
mod client;
mod config;
mod connectors;
mod console;
mod cross_site;
mod entrance;
mod form;
mod guard;
mod labels;
mod lifecycle;
mod loggers;
mod metrics;
mod offsets;
mod plugins;
mod probe;
mod reply;
mod salts;
mod secret_hints;
mod secrets;
mod server;
mod sink_offsets;
mod stats;
mod tls;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{Method, StatusCode};
use axum::routing::{get, post, put};
use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use serde_json::json;

use self::change_lock::ChangeLock;
pub(crate) use self::client::Client;
pub(crate) use self::config::RestConfig;
pub use self::probe::probe;
use self::reply::{ApiError, Reply, reply};
pub(crate) use self::salts::mask;
use self::secrets::Secrets;
pub(crate) use self::server::Server;
use crate::VERSION;
use crate::cluster::{Cluster, Connector, Task};
use crate::config::access::Trust;
use crate::config::definition::{Definition, without_expansions};
use crate::storage::{Change, Restart, Status};
use crate::task::Host;

/// The release of Kafka Connect whose API this is.
const CONNECT_VERSION: &str = "4.3.0";

/// What the handlers share.
struct Api {
    cluster: Arc<dyn Cluster>,
    kafka_cluster_id: String,
    worker_id: String,
    secrets: Secrets,
    change_lock: ChangeLock,
}

type Shared = State<Arc<Api>>;

impl Api {
    fn host(&self) -> &Arc<Host> {
        &self.cluster.supervisor().host
    }

    async fn find(&self, name: &str) -> Result<Option<Connector>> {
        Ok(self.cluster.connectors(&self.worker_id).await?.remove(name))
    }

    async fn connector(&self, name: &str) -> Result<Connector, ApiError> {
        self.find(name)
            .await?
            .ok_or_else(|| unknown_connector(name))
    }

    async fn define(&self, params: &Params, trust: Trust) -> Result<Definition> {
        let (host, params) = (Arc::clone(self.host()), params.clone());
        // It may read key stores and other files.
        let defining = tokio::task::spawn_blocking(move || host.define(&params, trust));
        defining
            .await
            .map_err(|error| Error::io(error.to_string()))?
    }

    /// Checks settings that came over REST, and has the connector try them against its system.
    async fn validate(&self, params: &Params) -> Result<Arc<Definition>> {
        let definition = Arc::new(self.define(params, Trust::Remote).await?);
        let connector = self.host().connector(Arc::clone(&definition))?;
        match connector.validate().await {
            Ok(()) => Ok(definition),
            Err(error) => Err(without_expansions(error, params, &definition.providers)),
        }
    }
}

fn unknown_connector(name: &str) -> ApiError {
    ApiError::new(
        StatusCode::NOT_FOUND,
        format!("there is no connector {}", Quoted(name)),
    )
}

fn routes(api: Api) -> Router {
    let connector = Router::new()
        .route("/", get(connectors::read).delete(lifecycle::delete))
        .route(
            "/config",
            get(connectors::config)
                .put(lifecycle::put)
                .patch(lifecycle::patch),
        )
        .route("/status", get(connectors::status))
        .route("/stats", get(stats::read))
        .route("/tasks", get(connectors::tasks))
        .route("/tasks/{task}/status", get(connectors::task_status))
        .route("/tasks/{task}/restart", post(lifecycle::restart_task))
        .route("/pause", put(lifecycle::pause))
        .route("/resume", put(lifecycle::resume))
        .route("/stop", put(lifecycle::stop))
        .route("/restart", post(lifecycle::restart))
        .route("/topics", get(connectors::topics))
        .route("/topics/reset", put(lifecycle::reset_topics))
        .route(
            "/offsets",
            get(offsets::read)
                .patch(offsets::alter)
                .delete(offsets::reset),
        );
    Router::new()
        .route("/", get(root))
        .route("/health", get(health))
        .route("/metrics", get(metrics::read))
        .route("/admin/loggers", get(loggers::list))
        .route(
            "/admin/loggers/{logger}",
            get(loggers::read).put(loggers::set),
        )
        .route("/connectors", get(connectors::list).post(lifecycle::create))
        .nest("/connectors/{name}", connector)
        .route("/connector-plugins", get(plugins::list))
        .route("/connector-plugins/{class}/config", get(plugins::config))
        .route(
            "/connector-plugins/{class}/config/validate",
            put(plugins::validate),
        )
        .merge(console::routes())
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such path"))
        .method_not_allowed_fallback(async |method: Method| {
            ApiError::new(
                StatusCode::METHOD_NOT_ALLOWED,
                format!("this path takes no {method}"),
            )
        })
        .with_state(Arc::new(api))
}

async fn root(State(api): Shared) -> Reply {
    let id = &api.kafka_cluster_id;
    // Tools such as kcctl choose their requests by the first two numbers.
    let version = format!("{CONNECT_VERSION}-kconv-{VERSION}");
    reply(
        StatusCode::OK,
        &json!({"version": version, "commit": "kconv", "kafka_cluster_id": id}),
    )
}

async fn health(State(api): Shared) -> Reply {
    let (code, status, message) = match api.cluster.is_ready() {
        true => (StatusCode::OK, "healthy", "the worker is ready"),
        false => (
            StatusCode::SERVICE_UNAVAILABLE,
            "starting",
            "the worker is joining its group",
        ),
    };
    reply(code, &json!({"status": status, "message": message}))
}

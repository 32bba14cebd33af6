//! The route that Prometheus scrapes.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;

use super::{Shared, VERSION};
use crate::task::Metrics;

const TEXT_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) async fn read(State(api): Shared) -> impl IntoResponse {
    let cluster = &api.cluster;
    let mut metrics = Metrics::of(cluster.supervisor());
    let flag = |is_so: bool| [(vec![("version".into(), VERSION.into())], i64::from(is_so))];
    let (ready, leader) = (flag(cluster.is_ready()), flag(cluster.is_leader()));
    metrics.add_gauges("worker_ready", "1 if this worker can run tasks.", ready);
    metrics.add_gauges(
        "worker_leader",
        "1 if this worker assigns the tasks.",
        leader,
    );
    ([(CONTENT_TYPE, TEXT_FORMAT)], metrics.to_string())
}

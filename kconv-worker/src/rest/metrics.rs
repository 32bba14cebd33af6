//! The route that Prometheus scrapes.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use kconv::registry::internal::RequestCounts;

use super::{Shared, VERSION};
use crate::task::Metrics;

const TEXT_FORMAT: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) async fn read(State(api): Shared) -> impl IntoResponse {
    let cluster = &api.cluster;
    let mut metrics = Metrics::of(cluster.supervisor());
    let flag = |is_so: bool| [(vec![("version".into(), VERSION.into())], i64::from(is_so))];
    let (ready, leader) = (flag(cluster.is_ready()), flag(cluster.is_leader()));
    metrics.add_gauges(
        "kconv_worker_ready",
        "1 if this worker can run tasks.",
        ready,
    );
    metrics.add_gauges(
        "kconv_worker_leader",
        "1 if this worker assigns the tasks.",
        leader,
    );
    add_registry_requests(&mut metrics);
    metrics.add_gauges(
        "process_resident_memory_bytes",
        "The memory that the worker's process holds.",
        resident_bytes().map(|bytes| (Vec::new(), bytes)),
    );
    ([(CONTENT_TYPE, TEXT_FORMAT)], metrics.to_string())
}

fn add_registry_requests(metrics: &mut Metrics) {
    let requests = RequestCounts::so_far();
    let outcomes = [
        ("answered", requests.answered),
        ("refused", requests.refused),
        ("unavailable", requests.unavailable),
    ];
    metrics.add_counters(
        "kconv_registry_requests",
        "HTTP requests to schema registries.",
        outcomes.map(|(outcome, count)| (vec![("outcome".into(), outcome.into())], count)),
    );
    metrics.add_counters(
        "kconv_registry_request_seconds",
        "The time that requests to schema registries have taken.",
        [(Vec::new(), requests.time.as_secs_f64())],
    );
}

/// `None` but on Linux.
fn resident_bytes() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let size = status.lines().find_map(|it| it.strip_prefix("VmRSS:"))?;
    let kibibytes: i64 = size.strip_suffix("kB")?.trim().parse().ok()?;
    Some(kibibytes * 1024)
}

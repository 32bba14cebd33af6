//! `/health/live`, `/health/ready` and `admin.listeners`.

use kconv_test_servers::free_port;
use kconv_worker::Worker;
use kconv_worker::internal::probe;
use serde_json::json;

use crate::distributed::{GROUP, cluster};
use crate::http::{Api, TLS, serve};
use crate::support::{Cluster, eventually};

fn loopback(scheme: &str) -> Api {
    Api::at(format!("{scheme}://127.0.0.1:{}", free_port()))
}

fn readiness(api: &Api) -> Option<u16> {
    let answer = api.try_call("GET /health/ready", "");
    answer.ok().map(|it| it.status)
}

/// The route's own answer depends on whether this process logs through the worker's layer.
fn serves_admin(api: &Api) -> bool {
    let answer = api.try_call("GET /admin/loggers", "").unwrap();
    matches!(answer.status, 200 | 501)
}

#[test]
fn probes_need_no_password_and_only_readiness_follows_kafka() {
    let (cluster, api) = (cluster(), loopback("http"));
    std::fs::write(cluster.path("users"), "ann=pw").unwrap();
    let more = format!(
        "{GROUP} | session.timeout.ms=6000 | listeners={} | rest.basic.auth.file={}",
        api.url,
        cluster.path("users").display()
    );
    cluster.mock.broker_down(1).unwrap();
    let running = cluster.start(&Worker::new(), &more, &[]);
    eventually(|| readiness(&api) == Some(503));
    assert_eq!(api.get("/health/live"), json!({"status": "live"}));
    assert!(probe(&cluster.worker(&more)).is_err());

    cluster.mock.broker_up(1).unwrap();
    eventually(|| probe(&cluster.worker(&more)).is_ok());
    api.call("GET /health", "", 401);
    api.call("GET /health/live/../../connectors", "", 401);
    api.call("PUT /health/live", "", 405);

    cluster.mock.broker_down(1).unwrap();
    eventually(|| readiness(&api) == Some(503));
    api.get("/health/live");
    cluster.mock.broker_up(1).unwrap();
    running.stop();
}

#[test]
fn admin_listeners_have_the_admin_routes_and_the_probes_alone() {
    let (cluster, admin) = (Cluster::new(&[]), loopback("https"));
    std::fs::write(cluster.path("users"), "ann=pw").unwrap();
    let more = format!(
        "admin.listeners={} | admin.listeners.https.ssl.keystore.location={TLS}/server.pem | \
         admin.listeners.https.ssl.keystore.type=PEM | rest.basic.auth.file={}",
        admin.url,
        cluster.path("users").display()
    );
    let (running, api) = serve(&cluster, &Worker::new(), &more);
    admin.call("GET /admin/loggers", "", 401);
    assert_eq!(admin.get("/health/ready"), json!({"status": "ready"}));

    let [api, admin] = [api, admin].map(|it| it.with("authorization", "Basic YW5uOnB3"));
    assert!(serves_admin(&admin) && !serves_admin(&api));
    api.get("/connectors");
    admin.call("GET /connectors", "", 404);
    running.stop();
}

#[test]
fn the_admin_routes_are_with_the_others_unless_turned_off() {
    let cluster = Cluster::new(&[]);
    for (more, is_served) in [("", true), ("admin.listeners=", false)] {
        let (running, api) = serve(&cluster, &Worker::new(), more);
        assert_eq!(serves_admin(&api), is_served, "{more}");
        running.stop();
    }
    let same = "listeners=http://:8083 | admin.listeners=http://127.0.0.1:8083";
    let error = Worker::new().check(&cluster.worker(same)).unwrap_err();
    assert_eq!(error.setting(), Some("admin.listeners"));
}

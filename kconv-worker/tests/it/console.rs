//! The console's files, and which web pages may make changes. `test-servers` has a real browser.

use std::fs;

use kconv_worker::Worker;

use crate::http::{Api, serve};
use crate::support::Cluster;

const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/console/assets");
/// Past the guard, these are answered with 404.
const POST: &str = "POST /connectors/none/restart";
const PUT: &str = "PUT /connectors/none/pause";

/// Each case has a request, its headers as `NAME=VALUE` with spaces between, and its status.
#[track_caller]
fn check(api: &Api, cases: &[(&str, &'static str, u16)]) {
    for &(request, headers, status) in cases {
        let form = api.with("content-type", "text/plain");
        let headers_given = headers.split(' ').filter_map(|it| it.split_once('='));
        let page = headers_given.fold(form, |api, (name, value)| api.with(name, value));
        let answer = page.try_call(request, "").unwrap();
        assert_eq!(answer.status, status, "{request} with {headers}");
    }
}

#[test]
fn every_file_is_served_and_may_not_be_framed() {
    let cluster = Cluster::new(&[]);
    let (running, api) = serve(&cluster, &Worker::new(), "");
    for file in fs::read_dir(ASSETS).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        let path = format!("/ui/{name}").replace("/index.html", "");
        let answer = api.call(&format!("GET {path}"), "", 200);
        assert_eq!(answer.text, fs::read_to_string(file.path()).unwrap());
        let policy = answer.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.contains("frame-ancestors 'none'"), "{name}");
    }
    api.call("GET /ui/none.js", "", 404);
    api.call("POST /ui/", "", 405);
    running.stop();
}

#[test]
fn without_a_password_only_own_and_listed_pages_make_changes() {
    let cluster = Cluster::new(&[]);
    let more = "access.control.allow.origin=http://ui.test | rest.advertised.host.name=Own.test";
    let (running, api) = serve(&cluster, &Worker::new(), more);
    #[rustfmt::skip]
    check(&api, &[
        (POST, "", 404),
        (POST, "origin=http://ui.test sec-fetch-site=cross-site", 404),
        ("GET /connectors", "origin=http://other.test sec-fetch-site=cross-site", 200),
        (POST, "origin=http://other.test", 403),
        (POST, "origin=https://other.test", 403),
        (POST, "origin=null", 403),
        (POST, "origin=http://127.0.0.1:1", 403),
        (PUT, "origin=http://127.0.0.1:1 sec-fetch-site=same-site", 403),
        (POST, "origin=http://[::1]:1 host=[::1]:1", 404),
        (POST, "origin=http://localhost:1 host=localhost:1", 404),
        (POST, "origin=http://own.test:1 host=own.test:1", 404),
        // Behind a proxy that changes `Host`.
        (POST, "origin=https://proxy.test sec-fetch-site=same-origin", 404),
        (POST, "origin=http://192.0.2.1 content-type=application/json", 404),
        // A stranger's names, pointed at the worker.
        (PUT, "origin=http://other.test:1 host=other.test:1", 403),
        (PUT, "origin=http://localhost.other.test host=localhost.other.test", 403),
    ]);
    let refusal = api.with("origin", "http://other.test").call(PUT, "", 403);
    refusal.says("access.control.allow.origin");
    running.stop();
}

#[test]
fn another_sites_form_cannot_use_a_visitors_password() {
    let cluster = Cluster::new(&[]);
    fs::write(cluster.path("users"), "ann=pw1").unwrap();
    let users = format!("rest.basic.auth.file={}", cluster.path("users").display());
    for (origins, from_script) in [("", 403), ("*", 404)] {
        let more = format!("{users} | access.control.allow.origin={origins}");
        let (running, api) = serve(&cluster, &Worker::new(), &more);
        api.call("GET /ui/", "", 401);
        #[rustfmt::skip]
        check(&api.with("authorization", "Basic YW5uOnB3MQ=="), &[
            (POST, "origin=http://other.test", 403),
            (PUT, "origin=http://other.test sec-fetch-site=cross-site", from_script),
            (POST, "origin=http://any.test host=any.test", 404),
        ]);
        running.stop();
    }
}

//! A program from outside the repository, which `KCONV_REST_CHECKER` names, tests the REST API. It
//! takes a worker's URL, and has the connectors use files under `TMPDIR`.

use std::process::Command;

use crate::binary::{Sandbox, Worker};
use crate::end_to_end::{Cluster, standalone};
use crate::on_broker::KAFKA;

fn check(sandbox: &Sandbox, worker: &Worker) {
    let program = std::env::var_os("KCONV_REST_CHECKER");
    let mut checker = Command::new(program.expect("set KCONV_REST_CHECKER"));
    checker.arg(worker.http.url());
    kconv_test_servers::run(checker.env("TMPDIR", sandbox.folder()));
}

#[test]
#[ignore = "needs a broker and a checker"]
fn it_passes_on_a_cluster() {
    let cluster = Cluster::start(&KAFKA, "checked");
    check(&cluster.sandbox, &cluster.workers[1]);
}

#[test]
#[ignore = "needs a broker and a checker"]
fn it_passes_on_a_standalone_worker() {
    let sandbox = Sandbox::new();
    let allowed = sandbox.folder().display();
    let settings = format!("file.connectors.allowed.paths={allowed}");
    let file = standalone(&sandbox, &KAFKA, "alone", &settings);
    check(&sandbox, &sandbox.start(&file, &[]));
}

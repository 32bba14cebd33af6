//! The examples that need a broker.

use std::process::Command;

use kconv_test_servers::eventually;

use super::{consume, standalone};
use crate::binary::{Sandbox, Worker, built};
use crate::on_broker::KAFKA;

fn example(name: &str) -> Command {
    let program = built("examples").join(name);
    let hint = "run `cargo build --workspace --all-features --examples` first";
    assert!(program.exists(), "{hint}");
    Command::new(program)
}

#[test]
#[ignore = "needs a broker"]
fn the_consumer_prints_what_the_producer_sent() {
    let (sandbox, arguments) = (Sandbox::new(), [KAFKA.address(), "totals".to_owned()]);
    let producer = sandbox.spawn(example("rdkafka_producer").args(&arguments));
    producer.wait().ok();
    let consumer = sandbox.spawn(example("rdkafka_consumer").args(&arguments));
    eventually(|| {
        consumer
            .stdout()
            .lines()
            .any(|it| it == r#"{"total":12.34}"#)
    });
}

#[test]
#[ignore = "needs a broker"]
fn a_worker_with_its_own_connector_counts_from_one() {
    let sandbox = Sandbox::new();
    let file = standalone(&sandbox, &KAFKA, "own", "");
    let counter = sandbox.connector_file("counter", "Counter", "topic=numbers");
    let process = sandbox.spawn(example("own_worker").args([&file.name, &counter]));
    let worker = Worker::once_ready(process, file.http);
    eventually(|| sandbox.read("own.offsets").contains("last"));
    worker.stop("TERM");
    let numbers = consume(&sandbox, &KAFKA, "numbers").ok();
    assert!(numbers[0].contains(r#""payload":1}"#), "{numbers:?}");
}

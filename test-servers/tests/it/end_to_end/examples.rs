//! The examples that need a broker.

use std::process::Command;

use kconv_test_servers::eventually;

use crate::binary::{Sandbox, built};
use crate::on_broker::KAFKA;

pub(super) fn example(name: &str) -> Command {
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

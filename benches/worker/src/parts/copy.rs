//! `TopicCopy` on bytes, beside a bare loop of `rdkafka`.

use std::process::Command;

use kconv_benches::report::{Report, Table, at_most, figure};
use kconv_benches::sibling;
use serde_json::json;

use super::median;
use crate::broker::{Broker, RECORD_PARTITIONS, RECORDS};
use crate::process::{Process, seconds};
use crate::worker::{Program, Worker};

const ROUNDS: usize = 5;
const MOST_RATIO: f64 = 1.25;
const BYTES: &str = "\
key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
value.converter=org.apache.kafka.connect.converters.ByteArrayConverter
header.converter=org.apache.kafka.connect.converters.ByteArrayConverter
";

pub(crate) fn run(broker: &Broker, report: &mut Report) {
    let source = broker.records();
    let (mut bare, mut ours) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        let targets = ["bare", "worker"].map(|name| format!("copy-{name}-{round}"));
        broker.create(&targets, RECORD_PARTITIONS);
        bare.push(with_bare_loop(broker, source, &targets[0]));
        ours.push(with_worker(broker, source, &targets[1]));
    }
    let [bare, ours] = [bare, ours].map(|runs| median(runs) * 1e9 / RECORDS as f64);
    let target = format!("ratio; at most {MOST_RATIO}");
    let mut table = Table::new(0, ["bare loop, ns", "`TopicCopy`, ns", &target]);
    table.row([figure(bare), figure(ours), at_most(ours / bare, MOST_RATIO)]);
    report.add("copy", table);
}

fn with_bare_loop(broker: &Broker, source: &str, target: &str) -> f64 {
    let mut command = Command::new(sibling("bare-copy").unwrap());
    let process = Process::spawn(command.args([&broker.address(), source, target]));
    broker.wait_for(target, RECORDS);
    seconds(process.usage())
}

fn with_worker(broker: &Broker, source: &str, target: &str) -> f64 {
    let worker = Worker::start(Program::Kconv, broker, BYTES);
    let config = json!({"connector.class": "TopicCopy", "topics": source, "target.topic": target});
    worker.create(target, &config);
    broker.wait_for(target, RECORDS);
    seconds(worker.process.usage())
}

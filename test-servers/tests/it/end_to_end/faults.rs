//! A standalone worker copies 100,000 lines as Avro, while it, the registry and the broker fail.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use base64::prelude::{BASE64_STANDARD, Engine};
use kconv_test_servers::{Apicurio, Kafka, KafkaOptions, eventually};
use serde_json::Value;

use super::{consume, long_lines, standalone};
use crate::binary::Sandbox;

const QUARTER: usize = 25_000;
const TOLERANT: &str = "\
    errors.tolerance=all | errors.retry.timeout=-1 | errors.retry.delay.max.ms=1000 | \
    errors.deadletterqueue.topic.replication.factor=1 | \
    errors.deadletterqueue.context.headers.enable=true | errors.deadletterqueue.topic.name";

#[test]
#[ignore = "needs a broker and Apicurio"]
fn no_line_is_lost_and_each_bad_record_is_a_dead_letter() {
    let sandbox = Sandbox::new();
    let (mut kafka, mut registry) = (Kafka::start(KafkaOptions::default()), Apicurio::start());
    let settings = format!(
        "consumer.session.timeout.ms=6000 | value.converter=io.confluent.connect.avro.AvroConverter \
         | value.converter.schema.registry.url={}",
        registry.url()
    );
    let file = standalone(&sandbox, &kafka, "worker", &settings);
    let source = format!("file=in.txt | topic=lines | {TOLERANT}=source-dead");
    let source = sandbox.connector_file("in", "FileStreamSource", &source);
    let sink = format!("file=out.txt | topics=lines | {TOLERANT}=sink-dead");
    let sink = sandbox.connector_file("out", "FileStreamSink", &sink);

    add_quarter(&sandbox, &kafka, 0);
    let worker = sandbox.start(&file, &[&source, &sink]);
    eventually(|| !sandbox.read("worker.offsets").is_empty());
    add_quarter(&sandbox, &kafka, 1);
    eventually(|| last_copied(&sandbox) >= QUARTER + 1000);
    let mut log = worker.log();
    // This is SIGKILL.
    drop(worker);

    // The new worker knows no schema, so neither of its tasks can do without the registry.
    let worker = registry.while_stopped(|| {
        add_quarter(&sandbox, &kafka, 2);
        let worker = sandbox.start(&file, &[&source, &sink]);
        for cause in ["cannot write the value", "cannot read the value"] {
            let is_retry = |line: &str| line.contains("trying again") && line.contains(cause);
            eventually(|| worker.log().lines().any(is_retry));
        }
        worker
    });
    eventually(|| last_copied(&sandbox) == 3 * QUARTER);

    add_quarter(&sandbox, &kafka, 3);
    eventually(|| last_copied(&sandbox) > 3 * QUARTER);
    kafka.crash_and_restart();
    eventually(|| last_copied(&sandbox) == 4 * QUARTER);
    log += &worker.stop("TERM").stderr;

    assert!(!log.contains("has failed"), "{log}");
    let (copied, all) = (sandbox.read("out.txt"), long_lines(1..=4 * QUARTER));
    let is_whole = BTreeSet::from_iter(copied.lines())
        .into_iter()
        .eq(all.lines());
    assert!(is_whole, "lines are lost or damaged");

    let of_sink = BTreeSet::from_iter(consume(&sandbox, &kafka, "sink-dead").ok());
    assert_eq!(of_sink, (0..4).map(bad_message).collect());
    let of_source = consume(&sandbox, &kafka, "source-dead").ok();
    let of_source = BTreeSet::from_iter(of_source.iter().map(|letter| {
        let letter: Value = serde_json::from_str(letter).unwrap();
        let payload = letter["payload"].as_str().unwrap();
        BASE64_STANDARD.decode(payload).unwrap()
    }));
    assert_eq!(of_source, (0..4).map(bad_line).collect());
}

/// Lines for the source with a bad one among them, and a bad message for the sink.
fn add_quarter(sandbox: &Sandbox, kafka: &Kafka, quarter: usize) {
    let broker = kafka.address();
    let produce = format!("produce -b {broker} -t lines --from string --to string");
    sandbox.run(&produce, &[bad_message(quarter)]).ok();
    let (before, middle) = (quarter * QUARTER, quarter * QUARTER + QUARTER / 2);
    let mut lines = long_lines(before + 1..=middle).into_bytes();
    lines.extend(bad_line(quarter));
    lines.push(b'\n');
    lines.extend(long_lines(middle + 1..=before + QUARTER).into_bytes());
    sandbox.append("in.txt", lines);
}

fn bad_message(quarter: usize) -> String {
    format!("not Avro {quarter}")
}

/// It is not UTF-8.
fn bad_line(quarter: usize) -> Vec<u8> {
    [b"bad \xff ", quarter.to_string().as_bytes()].concat()
}

/// The number of the sink's last whole line, or 0. Reading only the file's end is quick enough
/// for a fault to strike while records are in flight.
fn last_copied(sandbox: &Sandbox) -> usize {
    let read = || {
        let (mut file, mut end) = (File::open(sandbox.path("out.txt")).ok()?, String::new());
        file.seek(SeekFrom::End(-200)).ok()?;
        file.read_to_string(&mut end).ok()?;
        end.rsplit('\n').nth(1)?.get(..8)?.parse().ok()
    };
    read().unwrap_or(0)
}

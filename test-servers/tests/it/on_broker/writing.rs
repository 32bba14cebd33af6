//! Producers: order, refused batches and dead letters.

use kconv_test_servers::{Api, Fault, eventually};
use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedHeaders, OwnedMessage};
use rdkafka::producer::BaseRecord;
use serde_json::{Value, json};

use super::{DEAD_LETTERS, KAFKA, TEXT, Topic, assert_same, numbered, servers};
use crate::binary::Sandbox;

const NOT_ENOUGH_REPLICAS: Fault = Fault::Refuse(19);
const LIMITED: &[(&str, &str)] = &[("max.message.bytes", "100000")];

fn header(message: &OwnedMessage, name: &str) -> String {
    let found = message
        .headers()
        .unwrap()
        .iter()
        .find(|header| header.key.ends_with(name));
    String::from_utf8(found.unwrap().value.unwrap().to_vec()).unwrap()
}

/// A file source's offset after these lines.
fn write_lines(sandbox: &Sandbox, lines: &[String]) -> usize {
    let text = lines.join("\n") + "\n";
    sandbox.write("in.txt", &text);
    text.len()
}

/// Lines of 1 KB with two too large for [`LIMITED`] among them, and the same without those.
fn with_large_lines() -> (Vec<String>, Vec<String>) {
    let (good, mut all) = (numbered(0..1000, 1000), numbered(0..1000, 1000));
    all.insert(700, "b".repeat(300_000));
    all.insert(20, "a".repeat(101_000));
    (all, good)
}

#[test]
#[ignore = "needs a broker"]
fn retries_neither_reorder_nor_repeat() {
    let (sandbox, proxy, lines) = (Sandbox::new(), KAFKA.proxy(), numbered(0..10_000, 100));
    let faults = [
        NOT_ENOUGH_REPLICAS,
        Fault::None,
        Fault::None,
        NOT_ENOUGH_REPLICAS,
        Fault::LoseAnswer,
        Fault::LoseRequest,
    ];
    let topics = ["retried-produce", "retried-source", "retried-copy"].map(Topic::new);
    topics
        .iter()
        .for_each(|topic| proxy.inject(topic.0, Api::Produce, &faults));

    // Each fault needs a request of its own, and so a batch.
    let (address, batch) = (proxy.address(), "batch.size=100000");
    let client = format!("-b {address} -X client.id=retried-produce -X {batch}");
    sandbox
        .run(
            &format!("produce {client} -t retried-produce {TEXT}"),
            &lines,
        )
        .ok();
    let worker = sandbox.worker(&format!("bootstrap.servers={address} | producer.{batch}"));
    let end = write_lines(&sandbox, &lines);
    let source = "connector.class=FileStreamSource | file=in.txt | topic=retried-source";
    worker.put(
        "source",
        &format!("{source} | producer.override.client.id=retried-source"),
    );
    let copy = "connector.class=TopicCopy | topics=retried-produce | target.topic=retried-copy";
    worker.put(
        "retried",
        &format!("{copy} | producer.override.client.id=retried-copy"),
    );
    worker.wait_for_offset("source", "position", end);
    worker.wait_for_offset("retried", "kafka_offset", topics[0].values().len());
    for topic in topics {
        assert_eq!(proxy.pending(topic.0, Api::Produce), 0);
        assert_same(&topic.values(), &lines);
    }
}

#[test]
#[ignore = "needs a broker"]
fn batches_shrink_to_what_a_topic_takes() {
    let (sandbox, lines) = (Sandbox::new(), numbered(0..2000, 1000));
    let tiny = Topic::create("shrunk-tiny", 1, &[("max.message.bytes", "3000")]);
    sandbox
        .run(
            &format!("produce -b {} -t shrunk-tiny {TEXT}", KAFKA.address()),
            &lines,
        )
        .ok();
    assert_same(&tiny.values(), &lines);

    let [source, copy] =
        ["shrunk-source", "shrunk-copy"].map(|name| Topic::create(name, 1, LIMITED));
    let (worker, end) = (sandbox.worker(&servers()), write_lines(&sandbox, &lines));
    worker.put(
        "source",
        "connector.class=FileStreamSource | file=in.txt | topic=shrunk-source",
    );
    worker.put(
        "shrunk",
        "connector.class=TopicCopy | topics=shrunk-tiny | target.topic=shrunk-copy",
    );
    worker.wait_for_offset("source", "position", end);
    worker.wait_for_offset("shrunk", "kafka_offset", lines.len());
    assert_same(&source.values(), &lines);
    assert_same(&copy.values(), &lines);
}

#[test]
#[ignore = "needs a broker"]
fn a_sources_refused_record_fails_alone() {
    let (sandbox, (all, good)) = (Sandbox::new(), with_large_lines());
    let topic = Topic::create("alone-source", 1, LIMITED);
    let (worker, end) = (sandbox.worker(&servers()), write_lines(&sandbox, &all));
    let source = format!(
        "connector.class=FileStreamSource | file=in.txt | topic=alone-source | {DEAD_LETTERS}=alone-source-dead"
    );
    worker.put("source", &source);
    assert!(
        worker
            .wait_for("source", "FAILED")
            .contains("max.message.bytes")
    );
    assert_same(&topic.values(), &good[..20]);

    worker.put("source", &format!("{source} | errors.tolerance=all"));
    worker.wait_for_offset("source", "position", end);
    assert_same(&topic.values(), &good);
    let letters = Topic("alone-source-dead").messages();
    let payload = |letter: &OwnedMessage| {
        assert_eq!(header(letter, "stage"), "KAFKA_PRODUCE");
        let envelope: Value = serde_json::from_slice(letter.payload().unwrap()).unwrap();
        envelope["payload"].as_str().unwrap().to_owned()
    };
    assert_same(
        &Vec::from_iter(letters.iter().map(payload)),
        &[20, 20, 701].map(|it| all[it].clone()),
    );
    assert_eq!(
        (
            worker.metric("records_skipped"),
            worker.metric("dead_letters")
        ),
        (2, 2)
    );
}

#[test]
#[ignore = "needs a broker"]
fn a_copied_record_that_is_refused_fails_alone() {
    let (sandbox, (all, good)) = (Sandbox::new(), with_large_lines());
    Topic::new("alone-in").send(&all);
    let [strict, tolerant] =
        ["alone-strict", "alone-tolerant"].map(|name| Topic::create(name, 1, LIMITED));
    let worker = sandbox.worker(&servers());
    let copy = "connector.class=TopicCopy | topics=alone-in | target.topic";
    worker.put("strict", &format!("{copy}=alone-strict"));
    worker.put(
        "tolerant",
        &format!("{copy}=alone-tolerant | errors.tolerance=all | {DEAD_LETTERS}=alone-copy-dead"),
    );
    worker.wait_for_offset("tolerant", "kafka_offset", all.len());
    assert_same(&tolerant.values(), &good);
    assert_same(
        &Topic("alone-copy-dead").values(),
        &[20, 701].map(|it| all[it].clone()),
    );

    assert!(
        worker
            .wait_for("strict", "FAILED")
            .contains("alone-in/0@20")
    );
    assert_eq!(
        worker.ask("GET /connectors/strict/offsets", "")["offsets"][0]["offset"]["kafka_offset"],
        20
    );
    assert_same(&strict.values()[..20], &good[..20]);
}

#[test]
#[ignore = "needs a broker"]
fn produce_skips_only_what_is_refused_and_keeps_the_rest_whole() {
    let sandbox = Sandbox::new();
    let settings = [
        ("cleanup.policy", "compact"),
        ("min.compaction.lag.ms", "9000000000000"),
    ];
    let [strict, tolerant] =
        ["keyless-strict", "keyless-tolerant"].map(|it| Topic::create(it, 2, &settings));
    let is_bad = |number: usize| number % 500 == 7 || (1000..1100).contains(&number);
    let message = |number: usize| {
        let key = (!is_bad(number) || number == 507).then(|| number.to_string());
        let timestamp = if number == 507 { 1 << 60 } else { number + 1 };
        let headers = json!([["h", null], ["h", ""]]);
        json!({"topic": "t", "partition": number % 2, "timestamp": timestamp, "key": key, "value": "", "headers": headers})
    };
    let dump = Vec::from_iter((0..3000).map(|number| message(number).to_string()));
    let (bytes, broker) = ("--from bytes --to bytes", KAFKA.address());
    let produce = |topic: &Topic, more| {
        sandbox.run(
            &format!("produce -b {broker} -t {} {bytes} {more}", topic.0),
            &dump,
        )
    };
    produce(&strict, "-p 0").says(1, "message 8 of the input");
    assert_eq!(strict.messages().len(), 7);

    let more = "--to-set errors.tolerance=all --dead-letters dead.jsonl";
    produce(&tolerant, more).says(0, "105 refused by Kafka");
    assert_eq!(sandbox.lines("dead.jsonl").len(), 105);
    for partition in 0..2 {
        let consume = format!("consume -b {broker} -t keyless-tolerant -p {partition} -e {bytes}");
        let good = (0..3000).filter(|number| number % 2 == partition && !is_bad(*number));
        let expected = good.enumerate().map(|(offset, number)| {
            let mut message = message(number);
            (message["topic"], message["offset"]) = (tolerant.0.into(), offset.into());
            message
        });
        let found = sandbox.run(&consume, &[]).ok();
        assert!(
            found
                .iter()
                .map(|line| serde_json::from_str::<Value>(line).unwrap())
                .eq(expected)
        );
    }
}

#[test]
#[ignore = "needs a broker"]
fn a_dead_letter_topic_of_the_workers_takes_a_large_letter() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("large"));
    let lines = [
        "before".to_owned(),
        "x".repeat(2_000_000),
        "after".to_owned(),
    ];
    let (worker, end) = (sandbox.worker(&servers()), write_lines(&sandbox, &lines));
    let source =
        "connector.class=FileStreamSource | file=in.txt | topic=large | errors.tolerance=all";

    worker.put(
        "source",
        &format!(
            "{source} | {DEAD_LETTERS}={}",
            Topic::new("large-users-dead").0
        ),
    );
    assert!(
        worker
            .wait_for("source", "FAILED")
            .contains("cannot keep dead letters")
    );
    assert_eq!(
        (
            worker.metric("records_skipped"),
            worker.metric("dead_letters")
        ),
        (0, 0)
    );
    assert_eq!(topic.values(), ["before"]);

    worker.put("source", &format!("{source} | {DEAD_LETTERS}=large-dead"));
    worker.wait_for_offset("source", "position", end);
    assert_eq!(topic.values(), ["before", "after"]);
    assert!(Topic("large-dead").values()[0].contains(&lines[1]));
    eventually(|| worker.metric("dead_letters") == 1);
}

#[test]
#[ignore = "needs a broker"]
fn a_letter_keeps_a_timestamp_that_its_topic_would_refuse() {
    let (sandbox, target) = (Sandbox::new(), Topic::new("future-out"));
    let source = Topic::create(
        "future-in",
        1,
        &[("message.timestamp.after.max.ms", &i64::MAX.to_string())],
    );
    let own = || {
        OwnedHeaders::new().insert(Header {
            key: "own",
            value: Some("1"),
        })
    };
    let records = [("a", 17), ("b", 1 << 50), ("c", 18)];
    source.send_records(records.map(|(it, time)| {
        BaseRecord::to(source.0)
            .payload(it)
            .timestamp(time)
            .headers(own())
    }));
    let worker = sandbox.worker(&servers());
    let copy = "connector.class=TopicCopy | topics=future-in | target.topic=future-out | errors.tolerance=all";
    worker.put("future", &format!("{copy} | {DEAD_LETTERS}=future-dead"));
    worker.wait_for_offset("future", "kafka_offset", 3);
    let copied = target.messages();
    let copied = copied
        .iter()
        .map(|it| (it.timestamp().to_millis().unwrap(), header(it, "own")));
    assert!(copied.eq([(17, "1".to_owned()), (18, "1".to_owned())]));
    assert_eq!(
        header(&Topic("future-dead").messages()[0], ".timestamp"),
        (1_i64 << 50).to_string()
    );
}

#[test]
#[ignore = "needs a broker"]
fn an_idempotent_source_goes_on_in_a_topic_that_is_created_again() {
    let (sandbox, topic, lines) = (
        Sandbox::new(),
        Topic::new("again-written"),
        numbered(0..200, 1),
    );
    let (worker, end) = (
        sandbox.worker(&servers()),
        write_lines(&sandbox, &lines[..100]),
    );
    worker.put(
        "source",
        "connector.class=FileStreamSource | file=in.txt | topic=again-written",
    );
    worker.wait_for_offset("source", "position", end);
    worker.signal("STOP");
    topic.delete();
    let (topic, end) = (Topic::new(topic.0), write_lines(&sandbox, &lines));
    worker.signal("CONT");
    worker.wait_for_offset("source", "position", end);
    assert_same(&topic.values(), &lines[100..]);
}

//! `consume`, `produce`, `explain` on a topic, and `worker`, on librdkafka's mock cluster.

mod deployed;
mod exactly_once;
mod log;
mod printing;
mod registry;
mod worker;

use std::io::{BufRead, BufReader};
use std::time::Duration;

use rdkafka::ClientConfig;
use rdkafka::message::OwnedHeaders;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};

use crate::support::{Outcome, Sandbox, TOTAL, json_lines, order};

const TEXT: &str = "-t t --from string --to string";
const FOLDER: &str = "--registry file:kconv-registry";

/// A sandbox beside a cluster with the topic `t`, of one partition.
struct Kafka {
    mock: MockCluster<'static, DefaultProducerContext>,
    sandbox: Sandbox,
}

impl Kafka {
    fn new() -> Self {
        let (mock, sandbox) = (MockCluster::new(1).unwrap(), Sandbox::new());
        mock.create_topic("t", 1, 1).unwrap();
        Self { mock, sandbox }
    }

    fn run(&self, arguments: &str, input: impl AsRef<[u8]>) -> Outcome {
        self.sandbox.run(
            &format!("{arguments} -b {}", self.mock.bootstrap_servers()),
            input,
        )
    }

    /// The newer protocol spares the mock's wait for further members.
    fn consume_in_group(&self, arguments: &str) -> Outcome {
        self.run(
            &format!("consume -e -G g -X group.protocol=consumer {arguments}"),
            "",
        )
    }
}

#[test]
fn avro_goes_there_and_back_with_keys_and_every_compression() {
    let kafka = Kafka::new();
    for (id, codec) in ["gzip", "snappy", "lz4", "zstd"].into_iter().enumerate() {
        let produce =
            format!("produce -t t -K : --from json --to avro {FOLDER} -X compression.type={codec}");
        kafka
            .run(&produce, format!("k{id}:{}", order(id, TOTAL)))
            .ok();
    }
    let expected: String = (0..4)
        .map(|id| format!("k{id}={{\"id\":{id},\"total\":12.34}}\n"))
        .collect();
    assert_eq!(
        kafka
            .run(&format!("consume -t t -e --from avro {FOLDER} -K ="), "")
            .ok(),
        expected
    );
}

#[test]
fn a_dump_is_restored_whole() {
    let kafka = Kafka::new();
    let dump = r#"{"topic":"t","partition":0,"offset":0,"timestamp":17,"key":{"base64":"/w=="},"value":null,"headers":[["h","1"],["h",null]]}"#;
    kafka.run("produce --from bytes --to bytes", dump).ok();
    assert_eq!(
        kafka
            .run("consume -t t -e --from bytes --to bytes", "")
            .ok()
            .trim_end(),
        dump
    );
}

#[test]
fn offsets_counts_and_partitions() {
    let kafka = Kafka::new();
    for line in ["a", "b", "c"] {
        kafka.run(&format!("produce {TEXT}"), line).ok();
    }
    for (range, expected) in [
        ("-c 2", "a\nb\n"),
        ("-e -o 1", "b\nc\n"),
        ("-e -o -1 -p 0", "c\n"),
        ("-e -o end", ""),
    ] {
        assert_eq!(
            kafka.run(&format!("consume {TEXT} {range}"), "").ok(),
            expected,
            "{range}"
        );
    }
    for (range, hint) in [
        ("-o 9", "range"),
        ("-o out.txt", "none of beginning"),
        ("-p 1", "no partition 1"),
    ] {
        let errors = kafka
            .run(&format!("consume {TEXT} -e {range}"), "")
            .failed(2);
        assert!(errors.contains(hint), "{errors}");
    }
    assert!(
        kafka
            .run("consume -t missing -e --from json", "")
            .failed(2)
            .contains("no such topic")
    );
    assert!(
        kafka
            .run("produce --from string --to string", "a")
            .failed(2)
            .contains("give -t")
    );
}

#[test]
fn a_group_stays_at_a_bad_message_where_explain_finds_it() {
    let kafka = Kafka::new();
    kafka
        .run(&format!("produce {TEXT}"), "1\n2\nnot JSON\n3\n")
        .ok();
    let stuck = kafka.consume_in_group("-t t --from plain-json");
    assert_eq!(stuck.text(), "1\n2\n", "{stuck:?}");
    assert!(stuck.failed(1).contains("t/0@2"));

    let explained = kafka.run("explain -t t -G g --from plain-json", "");
    assert!(explained.text().contains("first at t/0@2"), "{explained:?}");
    assert!(explained.failed(1).contains("fail on 1 of 2 messages"));

    let tolerant =
        "-t t --from plain-json --from-set errors.tolerance=all --dead-letters dead.jsonl";
    assert_eq!(
        kafka
            .consume_in_group(&format!("{tolerant} --dry-run"))
            .ok(),
        ""
    );
    assert_eq!(kafka.consume_in_group(tolerant).ok(), "3\n");
    assert_eq!(kafka.consume_in_group(tolerant).ok(), "");
    let letters = json_lines(&kafka.sandbox.read("dead.jsonl"));
    assert_eq!(
        (letters.len(), &letters[0]["value"]),
        (1, &"not JSON".into())
    );
}

#[test]
fn producing_fails_unless_kafka_has_it_all() {
    let kafka = Kafka::new();
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    kafka
        .mock
        .request_errors(RDKafkaApiKey::Produce, &[refusal]);
    let errors = kafka
        .run(
            &format!("produce {TEXT} --to-set errors.tolerance=all"),
            "a",
        )
        .failed(3);
    assert!(errors.contains("cannot send a message to `t`"), "{errors}");

    kafka.run(&format!("produce {TEXT} --dry-run"), "a").ok();
    kafka
        .run(&format!("produce {TEXT}"), "x".repeat(1_048_000))
        .ok();
    let errors = kafka
        .run(&format!("produce {TEXT}"), "x".repeat(1_048_576))
        .failed(1);
    assert!(
        errors.contains("line 1") && errors.contains("max.request.size"),
        "{errors}"
    );
    assert_eq!(
        kafka.run(&format!("consume {TEXT} -e"), "").ok().len(),
        1_048_001
    );

    kafka.mock.broker_down(1).unwrap();
    let errors = kafka
        .run(
            &format!("produce {TEXT} -X default.api.timeout.ms=200"),
            "a",
        )
        .failed(3);
    assert!(errors.contains("cannot reach Kafka"), "{errors}");
}

#[test]
fn a_dump_keeps_its_partitions() {
    let kafka = Kafka::new();
    kafka.mock.create_topic("three", 3, 1).unwrap();
    let line =
        |partition| format!(r#"{{"topic":"three","partition":{partition},"key":"k","value":"v"}}"#);
    let dump = [2, 0, 1, 2].map(line).join("\n");
    kafka.run("produce --from bytes --to bytes", &dump).ok();
    for (partition, count) in [1, 1, 2].into_iter().enumerate() {
        let consume = format!("consume -t three -e -p {partition} --from string --to string");
        assert_eq!(kafka.run(&consume, "").ok().lines().count(), count);
    }
    let errors = kafka
        .run("produce -t t --from bytes --to bytes", line(2))
        .failed(2);
    assert!(
        errors.contains("no partition 2") && errors.contains("--repartition"),
        "{errors}"
    );
    kafka
        .run("produce -t t --from bytes --to bytes --repartition", dump)
        .ok();
    assert_eq!(
        kafka
            .run(&format!("consume {TEXT} -e"), "")
            .ok()
            .lines()
            .count(),
        4
    );
}

#[test]
fn a_timestamp_of_0_is_an_error() {
    let (kafka, dump) = (
        Kafka::new(),
        r#"{"topic":"t","timestamp":0,"key":null,"value":"v"}"#,
    );
    let errors = kafka.run("produce --from bytes --to bytes", dump).failed(1);
    assert!(errors.contains("allow.loss=precision"), "{errors}");
    kafka
        .run(
            "produce --from bytes --to bytes --to-set allow.loss=precision",
            dump,
        )
        .ok();
    assert_eq!(
        json_lines(&kafka.run(&format!("consume {TEXT} -e -J"), "").ok())[0]["timestamp"],
        1
    );
}

#[test]
fn a_header_name_that_is_not_utf_8_is_a_bad_message_and_no_panic() {
    let kafka = Kafka::new();
    let headers = OwnedHeaders::new();
    #[expect(unsafe_code, reason = "`rdkafka` takes only names that are UTF-8")]
    // SAFETY: the list is alive, and the name and the value have these lengths.
    unsafe {
        let (name, value) = (c"\xff".as_ptr(), c"v".as_ptr().cast());
        rdkafka::bindings::rd_kafka_header_add(
            (&raw const *headers.as_borrowed()).cast_mut().cast(),
            name,
            1,
            value,
            1,
        );
    }
    let mut config = ClientConfig::new();
    let producer: BaseProducer = config
        .set("bootstrap.servers", kafka.mock.bootstrap_servers())
        .create()
        .unwrap();
    producer
        .send(
            BaseRecord::<str, str>::to("t")
                .payload("a")
                .headers(headers),
        )
        .unwrap();
    producer.flush(Duration::from_secs(60)).unwrap();

    let errors = kafka
        .run(&format!("consume {TEXT} -e --dead-letters dead"), "")
        .failed(1);
    assert!(
        errors.contains("header 1 is not UTF-8") && !errors.contains("panic"),
        "{errors}"
    );
    assert_eq!(
        json_lines(&kafka.sandbox.read("dead"))[0]["headers"][0],
        serde_json::json!(["\u{fffd}", "v"])
    );
}

#[test]
fn librdkafka_is_heard_but_quiet_by_default() {
    let kafka = Kafka::new();
    for command in ["produce", "consume -e"] {
        let errors = |more| {
            kafka
                .run(&format!("{command} {TEXT} {more}"), "a")
                .failed(0)
        };
        assert_eq!(errors(""), "");
        assert!(errors("-X debug=broker").contains("debug: CONNECT"));
        assert!(
            errors("-X socket.blocking.max.ms=5")
                .contains("warning: Kafka: Configuration property")
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn tiny_messages_that_become_large_are_not_all_held_at_once() {
    let kafka = Kafka::new();
    kafka
        .run(&format!("produce {TEXT}"), "1\n".repeat(2000))
        .ok();
    let large = format!(
        "transforms=h\ntransforms.h.type=HoistField$Value\ntransforms.h.field={}\n\
         key.converter=String\nvalue.converter=String",
        "x".repeat(100_000)
    );
    kafka.sandbox.write("large.properties", large);
    let consume = format!(
        "consume -b {} -t t --from string --to large.properties",
        kafka.mock.bootstrap_servers()
    );
    let mut child = kafka.sandbox.command(&consume).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).split(b'\n');
    assert_eq!(
        lines
            .by_ref()
            .take(2000)
            .filter(|line| line.as_ref().unwrap().len() > 100_000)
            .count(),
        2000
    );
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    assert!(
        peak.trim_end_matches("kB").trim().parse::<u32>().unwrap() < 100_000,
        "{peak}"
    );
}

#[test]
fn explain_reads_10_000_messages_of_a_topic() {
    let kafka = Kafka::new();
    for (more, read) in [(9999, "9,999 messages"), (2, "10,000 messages")] {
        kafka
            .run(&format!("produce {TEXT}"), "a\n".repeat(more))
            .ok();
        let explained = kafka.run("explain -t t", "").ok();
        assert!(explained.contains(read), "{explained}");
    }
}

#[test]
fn half_a_line_of_an_earlier_run_spoils_no_dead_letter() {
    let kafka = Kafka::new();
    kafka.run(&format!("produce {TEXT}"), "bad").ok();
    kafka.sandbox.write("dead", "{\"top");
    kafka
        .run("consume -t t -e --from plain-json --dead-letters dead", "")
        .failed(1);
    let letters = kafka.sandbox.read("dead");
    let letter = letters.strip_prefix("{\"top\n").unwrap();
    assert_eq!(json_lines(letter)[0]["value"], "bad");
}

#[test]
#[cfg(feature = "parquet")]
fn a_topic_goes_to_a_parquet_file_and_back() {
    let kafka = Kafka::new();
    kafka.mock.create_topic("copy", 1, 1).unwrap();
    let lines = format!("gone:null\nk:{}", order(1, TOTAL));
    let produce = format!("produce -t t -K : --from json --to avro {FOLDER}");
    kafka.run(&produce, &lines).ok();

    let consume = format!("consume -t t --from avro {FOLDER} --to parquet --columns all");
    assert!(kafka.run(&consume, "").failed(2).contains("--exit"));
    let file = kafka.run(&format!("{consume} -e"), "").bytes();
    kafka.sandbox.write("f", file);
    kafka
        .run("produce f -t copy --from parquet --to json", "")
        .ok();

    let copied = kafka.run("consume -t copy -e -K : --from json --to json", "");
    // AvroConverter gives a struct the version that it has in the registry.
    let versioned = lines.replace(r#""shop.Order""#, r#""shop.Order","version":1"#);
    assert_eq!(copied.ok(), versioned);
}

//! Java's client settings, and `kconv check --connect`.

use kconv_test_servers::{TLS_FILES, eventually, free_port};
use rdkafka::producer::BaseRecord;

use super::{KAFKA, TEXT, Topic, assert_same, group, numbered, servers};
use crate::binary::Sandbox;

/// Java's clients take each of these, and librdkafka does not as it stands.
const CONSUMERS: &[&str] = &[
    "max.poll.interval.ms=30000 | fetch.max.bytes=524288 | reconnect.backoff.ms=5000",
    "max.poll.interval.ms=2147483647 | heartbeat.interval.ms=15000 | fetch.max.bytes=2147483647",
    "fetch.max.bytes=0 | fetch.min.bytes=0 | max.partition.fetch.bytes=2147483647 | retry.backoff.ms=0",
    "connections.max.idle.ms=-1 | metadata.max.age.ms=9223372036854775807 | auto.offset.reset=by_duration:P1DT1H",
];
const PRODUCERS: &[&str] = &[
    "acks=1 | max.request.size=2147483647 | buffer.memory=9223372036854775807",
    "retries=0 | reconnect.backoff.ms=5000 | compression.type=zstd | compression.zstd.level=-7",
    "max.in.flight.requests.per.connection=2147483647 | metadata.max.age.ms=0 | batch.size=0",
    "partitioner.class=org.apache.kafka.clients.producer.RoundRobinPartitioner | socket.connection.setup.timeout.ms=999",
];

fn login(password: &str) -> String {
    format!(
        "bootstrap.servers={} | security.protocol=SASL_SSL | sasl.mechanism=SCRAM-SHA-256 | \
         ssl.truststore.type=PEM | ssl.truststore.location={TLS_FILES}/ca.pem | \
         sasl.jaas.config=a.ScramLoginModule required username=\"bob\" password=\"{password}\";",
        KAFKA.secure_address()
    )
}

fn under(prefix: &str, settings: &str) -> String {
    Vec::from_iter(
        settings
            .split('|')
            .map(|item| format!("{prefix}{}", item.trim())),
    )
    .join(" | ")
}

#[test]
#[ignore = "needs a broker"]
fn what_javas_clients_take_works() {
    let (sandbox, lines) = (Sandbox::new(), numbered(0..10, 1));
    sandbox.write("in.txt", lines.join("\n") + "\n");
    let named = format!(
        "bootstrap.servers=INTERNAL://{0}, SASL_SSL://{0}",
        KAFKA.address()
    );
    let worker = sandbox.worker(&format!(
        "{} | {named} | heartbeat.interval.ms=40000",
        group("javas")
    ));
    for (index, (consumer, producer)) in CONSUMERS.iter().zip(PRODUCERS).enumerate() {
        let source =
            format!("connector.class=FileStreamSource | file=in.txt | topic=javas-{index}");
        worker.put(
            &format!("in-{index}"),
            &format!("{source} | {}", under("producer.override.", producer)),
        );
        let sink =
            format!("connector.class=FileStreamSink | file=out-{index} | topics=javas-{index}");
        worker.put(
            &format!("javas-{index}"),
            &format!("{sink} | {}", under("consumer.override.", consumer)),
        );
    }
    for (index, (consumer, producer)) in CONSUMERS.iter().zip(PRODUCERS).enumerate() {
        worker.wait_for_offset(&format!("javas-{index}"), "kafka_offset", lines.len());
        assert_same(&sandbox.lines(&format!("out-{index}")), &lines);
        let common = format!("-F client.properties -t javas-{index} {TEXT}");
        sandbox.write_settings("client.properties", &format!("{named} | {producer}"));
        sandbox.run(&format!("produce {common}"), &lines).ok();
        sandbox.write_settings("client.properties", &format!("{named} | {consumer}"));
        assert_eq!(
            sandbox
                .run(
                    &format!("consume {common} -e -G javas-command-{index}"),
                    &[]
                )
                .ok()
                .len(),
            20
        );
    }
}

#[test]
#[ignore = "needs a broker"]
fn by_duration_starts_so_long_ago() {
    let (sandbox, topic) = (Sandbox::new(), Topic::new("by-duration"));
    let record = |value| BaseRecord::to(topic.0).payload(value);
    topic.send_records([record("old").timestamp(17), record("new")]);
    let reset = "-X auto.offset.reset=by_duration:PT1H";
    let consume = format!(
        "consume -b {} -t by-duration -e -G by-duration {TEXT} {reset}",
        KAFKA.address()
    );
    assert_eq!(sandbox.run(&consume, &[]).ok(), ["new"]);
}

#[test]
#[ignore = "needs a broker"]
fn check_finds_a_dead_broker_and_a_wrong_password() {
    let sandbox = Sandbox::new();
    let check = |worker: &str, connector: &str| {
        sandbox.write_settings(
            "worker.properties",
            &format!("key.converter=String | value.converter=String | {worker}"),
        );
        sandbox.write_settings(
            "copy.properties",
            &format!("name=c | topics=in | target.topic=out | {connector}"),
        );
        let outcome = sandbox.run(
            "check copy.properties --worker worker.properties --connect",
            &[],
        );
        assert!(
            ![&outcome.stdout, &outcome.stderr]
                .iter()
                .any(|it| it.contains("hunter2")),
            "{outcome:?}"
        );
        outcome
    };
    let (copy, wrong) = ("connector.class=TopicCopy", login("hunter2"));
    check(&login("pw2"), copy).says(0, "ok: the worker reaches Kafka");
    check(&wrong, copy).says(3, "the worker: cannot connect");
    check(
        &format!("{} | {}", servers(), under("producer.", &wrong)),
        copy,
    )
    .says(3, "the producer of a task");
    let foreign = format!(
        "connector.class=com.example.Sink | {}",
        under("consumer.override.", &wrong)
    );
    check(&servers(), &foreign).says(3, "the consumer of a task");
    let dead = format!(
        "{copy} | target.bootstrap.servers=127.0.0.1:{}",
        free_port()
    );
    check(&servers(), &dead).says(3, "the target's producer: cannot reach Kafka");
}

#[test]
#[ignore = "needs a broker"]
fn debug_lines_show_no_password() {
    let sandbox = Sandbox::new();
    let worker = sandbox.worker(&format!("{} | debug=all", login("pw2")));
    worker.put(
        "debugged",
        &format!(
            "connector.class=FileStreamSink | file=out | topics={}",
            Topic::new("debugged").0
        ),
    );
    eventually(|| worker.log().contains("debug: JOIN"));
    assert!(worker.log().contains("SCRAM") && !worker.log().contains("pw2"));
}

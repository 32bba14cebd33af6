//! Java's client settings. That TLS and SASL connect is shown on a real broker, in `test-servers`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use kconv::{ErrorKind, Message, Params};
use kconv_kafka::{Selection, TopicReader, TopicWriter};
use kconv_worker::Worker;

use crate::params;
use crate::settings::faults;
use crate::support::{Cluster, block_on, eventually};

const SASL: &str =
    "bootstrap.servers=b:1 | security.protocol=SASL_PLAINTEXT | sasl.mechanism=PLAIN";
const JAAS: &str = r#"org.apache.kafka.common.security.plain.PlainLoginModule required
    username='a\'n\156' password = "hunter2;=\"";"#;

#[test]
fn javas_settings_are_taken() {
    let settings = params(
        "producer.linger.ms=50 | producer.buffer.memory=1000000 | producer.max.request.size=2000000 | \
         producer.compression.type=zstd | producer.compression.zstd.level=19 | producer.max.block.ms=1 | \
         producer.interceptor.classes=com.example.Monitor | producer.request.timeout.ms=2147483647 | \
         producer.delivery.timeout.ms=2147483647 | producer.send.buffer.bytes=-1 | consumer.auto.offset.reset=none | \
         consumer.partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
    );
    Worker::new()
        .check(&settings.over(&params(SASL)).with("sasl.jaas.config", JAAS))
        .unwrap();
}

#[test]
fn what_cannot_be_done_is_refused_and_shows_no_secret() {
    let login = "a.PlainLoginModule required username=\"ann\"";
    for (name, value, hint) in [
        (
            "sasl.jaas.config",
            format!("{login} password=\"hunter2\""),
            "and `;`",
        ),
        (
            "sasl.jaas.config",
            format!("{login} password=\"hunter2;"),
            "not closed",
        ),
        (
            "sasl.jaas.config",
            format!("{login} hunter2;"),
            "NAME=\"VALUE\"",
        ),
        (
            "sasl.jaas.config",
            format!("{login};"),
            "needs a `password`",
        ),
        (
            "sasl.jaas.config",
            "a.Krb5LoginModule required password=hunter2;".into(),
            "ScramLoginModule",
        ),
        ("sasl.mechanism", "DIGEST-MD5".into(), "SCRAM-SHA-512"),
        (
            "sasl.login.callback.handler.class",
            "com.example.Handler".into(),
            "cannot be loaded",
        ),
        (
            "producer.partitioner.class",
            "com.example.Partitioner".into(),
            "cannot be loaded",
        ),
        (
            "producer.compression.type",
            "hunter2".into(),
            "Invalid value",
        ),
        (
            "producer.plugin.library.paths",
            "plugin.so".into(),
            "not loaded",
        ),
        (
            "consumer.topic.offset.store.method",
            "file".into(),
            "kept by the broker",
        ),
        (
            "consumer.topic.offset.store.path",
            "offsets".into(),
            "kept by the broker",
        ),
        (
            "producer.delivery.report.only.error",
            "true".into(),
            "reported as delivered",
        ),
        ("producer.test.mock.num.brokers", "1".into(), "own use"),
        (
            "producer.internal.termination.signal",
            "0".into(),
            "own use",
        ),
        ("consumer.max.poll.records", "0".into(), "from 1"),
        (
            "consumer.heartbeat.interval.ms",
            "45000".into(),
            "less than",
        ),
        (
            "consumer.auto.offset.reset",
            "by_duration:-PT1H".into(),
            "by_duration:PT1H",
        ),
        (
            "producer.bootstrap.servers",
            "SSL://ann:hunter2@b:1".into(),
            "HOST:PORT",
        ),
    ] {
        let (settings, text) = faults(
            &params(SASL)
                .with("sasl.jaas.config", JAAS)
                .with(name, value),
        );
        assert!(
            settings == [name] && text.contains(hint) && !text.contains("hunter2"),
            "{name}: {text}"
        );
    }
}

#[test]
fn stores_are_read_only_for_tls() {
    let settings = params("bootstrap.servers=b:1 | ssl.truststore.location=missing.jks");
    Worker::new().check(&settings).unwrap();
    assert_eq!(
        faults(&settings.with("security.protocol", "ssl")).0,
        ["ssl.truststore.location"]
    );
}

#[test]
fn a_mutated_login_is_read_or_refused() {
    let (worker, mut random) = (Worker::new(), fastrand::Rng::with_seed(13));
    for _ in 0..crate::cases(200) {
        let login =
            String::from_utf8_lossy(&crate::mutated(JAAS.as_bytes(), &mut random)).into_owned();
        if let Err(error) = worker.check(&params(SASL).with("sasl.jaas.config", login)) {
            assert!(
                error.kind() == ErrorKind::Config && !error.to_string().contains("hunter"),
                "{error}"
            );
        }
    }
}

#[test]
fn the_worker_decides_what_connectors_may_override() {
    let cluster = Cluster::new(&[]);
    let connector = [params(
        "name=a | connector.class=FileStreamSink | topics=t | consumer.override.group.id=g",
    )];
    let start = |policy: &str| {
        let settings: Params =
            cluster.worker(&format!("connector.client.config.override.policy={policy}"));
        block_on(Worker::new().run_until(&settings, &connector, async {}))
    };
    start("org.apache.kafka.connect.connector.policy.AllConnectorClientConfigOverridePolicy")
        .unwrap();
    start("Allowlist | connector.client.config.override.allowlist=group.id").unwrap();
    for policy in ["None", "Principal", "Allowlist"] {
        assert_eq!(
            start(policy).unwrap_err().setting(),
            Some("consumer.override.group.id")
        );
    }
}

#[test]
fn keys_go_to_javas_partitions() {
    let cluster = Cluster::new(&[]);
    cluster.mock.create_topic("offsets", 25, 1).unwrap();
    cluster.send([Message::new("offsets").with_key(br#"["src",{"filename":"in.txt"}]"#)]);
    assert_eq!(cluster.messages("offsets", 1)[0].partition, Some(11));
}

#[test]
fn a_batch_ends_once_it_has_4_mebibytes() {
    let half = 1 << 19;
    for (eighth, batch_size) in [(half - 1, 9), (half, 8)] {
        let cluster = Cluster::new(&["t"]);
        let lengths = [half; 7].into_iter().chain([eighth, 1]);
        cluster.send(lengths.map(|length| Message::new("t").with_value(vec![0; length])));
        let client = cluster.client().with("queued.max.messages.kbytes", "16384");
        // A batch also ends with the messages at hand, so only one that starts late can be full.
        eventually(|| {
            let reader = TopicReader::open(&client, Selection::new(["t"])).unwrap();
            std::thread::sleep(Duration::from_millis(500));
            let found = reader.next_batch(usize::MAX).unwrap().messages().count();
            assert!(found <= batch_size);
            found == batch_size
        });
    }
}

#[test]
fn a_producer_holds_10_000_messages_or_32_mebibytes() {
    for (count, length) in [(10_000, 1), (64, 1 << 19)] {
        let cluster = Cluster::new(&["t"]);
        let client = cluster.client().with("reconnect.backoff.max.ms", "100");
        let (writer, sent) = (TopicWriter::open(&client).unwrap(), AtomicUsize::new(0));
        cluster.mock.broker_down(1).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for _ in 0..=count {
                    writer
                        .send(&Message::new("t").with_value(vec![0; length]))
                        .unwrap();
                    sent.fetch_add(1, Ordering::SeqCst);
                }
            });
            eventually(|| sent.load(Ordering::SeqCst) >= count);
            std::thread::sleep(Duration::from_millis(200));
            let held = sent.load(Ordering::SeqCst);
            cluster.mock.broker_up(1).unwrap();
            assert_eq!(held, count);
        });
    }
}

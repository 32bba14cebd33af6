//! `TopicCopy`.

use kconv::{Header, Message};
use kconv_worker::Worker;

use crate::support::{Cluster, error_header, eventually};

const COPY: &str = "name=copy | connector.class=TopicCopy | topics=in | value.converter=Json";
const SEVEN: &str = r#"{"schema":{"type":"int32","optional":false},"payload":7}"#;

#[test]
fn copies_to_another_cluster_in_another_format() {
    let (cluster, other) = (Cluster::new(&[]), Cluster::new(&[]));
    [&cluster, &other]
        .iter()
        .for_each(|it| it.mock.create_topic("in", 3, 1).unwrap());
    let mut message = Message::new("in")
        .with_key(b"k")
        .with_value(SEVEN.as_bytes());
    (message.partition, message.timestamp) = (Some(1), Some(17));
    message.headers = vec![Header::new("trace", Some(b"abc".to_vec()))];
    cluster.send([message.clone()]);
    let connector = format!(
        "{COPY} | target.bootstrap.servers={} | target.producer.compression.type=zstd | target.partition=same | \
         target.value.converter=Json | target.value.converter.schemas.enable=false",
        other.mock.bootstrap_servers()
    );
    let running = cluster.start(&Worker::new(), "", &[&connector]);
    message.offset = Some(0);
    assert_eq!(other.messages("in", 1), [message.with_value(b"7")]);
    running.stop();
}

#[test]
fn what_cannot_be_written_is_a_dead_letter() {
    let cluster = Cluster::new(&["in", "in.int", "dead"]);
    let text = r#"{"schema":{"type":"string"},"payload":"seven"}"#;
    cluster.send_values("in", &[text, SEVEN]);
    let connector = format!(
        "{COPY} | target.topic=${{topic}}.int | target.value.converter=Integer | errors.tolerance=all | \
         errors.deadletterqueue.topic.name=dead | errors.deadletterqueue.context.headers.enable=true"
    );
    let running = cluster.start(&Worker::new(), "", &[&connector]);
    eventually(|| cluster.committed("copy", "in") == Some(2));
    running.stop();
    assert_eq!(cluster.values("in.int", 1), ["\0\0\0\x07"]);
    assert_eq!(cluster.values("dead", 1), [text]);
    assert_eq!(
        error_header(&cluster.messages("dead", 1)[0], "stage"),
        "VALUE_CONVERTER"
    );
}

#[test]
fn a_loop_that_shows_only_at_run_time_copies_nothing() {
    let cluster = Cluster::new(&["in", "dead"]);
    // Its dead letter shows that the task has come as far as the second message.
    cluster.send_values("in", &[SEVEN, "not JSON"]);
    let connector = format!(
        "{COPY} | target.bootstrap.servers={} | errors.tolerance=all | errors.deadletterqueue.topic.name=dead",
        cluster.mock.bootstrap_servers()
    );
    let running = cluster.start(&Worker::new(), "", &[&connector]);
    cluster.messages("dead", 1);
    running.stop();
    assert_eq!(cluster.messages("in", 2).len(), 2);
    assert_eq!(cluster.committed("copy", "in"), None);
}

#[test]
fn to_the_same_format_only_the_id_changes() {
    use kconv::registry::{SchemaRequest, SchemaText, SchemaType, Version, VersionRequest};

    let [source, target] = ["mock://copy-source", "mock://copy-target"].map(|url| {
        kconv::registry::connect(&kconv::Params::new().with("schema.registry.url", url)).unwrap()
    });
    let texts = [
        r#""int""#,
        r#"{"type": "enum", "name": "E", "symbols": ["A", "B"]}"#,
    ];
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let schemas = texts.map(|text| SchemaText::new(SchemaType::Avro, text));
    for schema in &schemas {
        runtime
            .block_on(source.register(&SchemaRequest::new("in-value", schema)))
            .unwrap();
    }
    let cluster = Cluster::new(&["in", "out", "dead"]);
    let broken = "\0\0\0\0\x02\x08";
    cluster.send_values("in", &[broken, "\0\0\0\0\x02\x02"]);
    let connector = "name=copy | connector.class=TopicCopy | topics=in | target.topic=out | \
        value.converter=Avro | value.converter.schema.registry.url=mock://copy-source | \
        target.value.converter=Avro | target.value.converter.schema.registry.url=mock://copy-target | \
        errors.tolerance=all | errors.deadletterqueue.topic.name=dead";
    let running = cluster.start(&Worker::new(), "", &[connector]);
    assert_eq!(cluster.values("out", 1), ["\0\0\0\0\x01\x02"]);
    assert_eq!(cluster.values("dead", 1), [broken]);
    running.stop();
    let latest = VersionRequest::new("out-value", &Version::Latest);
    let latest = runtime.block_on(target.by_version(&latest)).unwrap();
    assert_eq!(latest.unwrap().schema, schemas[1]);
}

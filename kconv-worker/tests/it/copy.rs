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

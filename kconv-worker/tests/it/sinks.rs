//! Sink tasks in a worker.

use std::sync::Arc;
use std::time::Duration;

use kconv::{
    Data, Encoded, Error, Header, Message, Plugin, Plugins, Result, SyncConverter, async_trait,
};
use kconv_worker::{ConnectorPlugin, SinkBatch, SinkConnector, SinkTask, TaskContext, Worker};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use tokio::sync::Semaphore;

use crate::support::{Cluster, Events, error_header, eventually};

const SINK: &str = "name=snk | connector.class=Noting | topics=in | value.converter=Picky";
const DEAD_LETTERS: &str =
    "errors.deadletterqueue.topic.name=dead | errors.deadletterqueue.context.headers.enable=true";

/// Notes its calls, and does what a value asks for. Each flush needs a permit.
#[derive(Clone)]
struct Noting {
    events: Events,
    flushes: Arc<Semaphore>,
    is_flush_failing: bool,
}

/// Reads text, but takes `bad` for a bad record and `outage` for a registry that is down.
#[derive(Debug)]
struct Picky;

impl Noting {
    fn new() -> Self {
        Self {
            events: Events::default(),
            flushes: Arc::new(Semaphore::new(1 << 20)),
            is_flush_failing: false,
        }
    }

    fn worker(&self) -> Worker {
        let sink = self.clone();
        Worker::new()
            .with_plugins(
                Plugins::new().with(Plugin::converter("test.Picky", &[], |_, _| Ok(Picky))),
            )
            .with_connector(ConnectorPlugin::sink("test.Noting", &[], move |_| {
                Ok(sink.clone())
            }))
    }

    /// Runs until the task fails, and gives the committed offset.
    fn fail_on(&self, cluster: &Cluster, more: &str) -> Option<i64> {
        let running = cluster.start(
            &self.worker(),
            "",
            &[&format!("{SINK} | {DEAD_LETTERS} | {more}")],
        );
        self.events.wait_for("stop", 1);
        running.stop();
        cluster.committed("snk", "in")
    }
}

fn cluster_with(values: &[&str]) -> Cluster {
    let cluster = Cluster::new(&["in", "dead"]);
    cluster.send_values("in", values);
    cluster
}

impl SyncConverter for Picky {
    fn encode_sync(&self, _: &Data, _: &mut Vec<u8>) -> Result<Encoded> {
        Ok(Encoded::Null)
    }

    fn decode_sync(&self, bytes: Option<&[u8]>) -> Result<Data> {
        match str::from_utf8(bytes.unwrap()).unwrap() {
            "bad" => Err(Error::data("it is bad")),
            "outage" => Err(Error::unavailable("the registry is down")),
            "large" => Ok(Data::schemaless("x".repeat(1 << 20))),
            text => Ok(Data::schemaless(text)),
        }
    }
}

#[async_trait]
impl SinkConnector for Noting {
    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SinkTask>> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl SinkTask for Noting {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        self.events.push(format!("batch {}", batch.records().len()));
        for (index, record) in batch.records().iter().enumerate() {
            match record.value.as_ref().as_str()? {
                "reject" => batch.reject(index, Error::data("not for me")),
                "fail" => return Err(Error::data("something is wrong")),
                "panic" => panic!("as the test asked"),
                "busy" if self.events.of("batch ").len() < 3 => {
                    return Err(Error::unavailable("busy"));
                }
                "slow" => std::thread::sleep(Duration::from_secs(5)),
                text if text.len() > 1000 => self.events.push("put large"),
                "fail to flush" => self.is_flush_failing = true,
                text => self.events.push(format!("put {text}")),
            }
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        self.events.push("flush");
        self.flushes.acquire().await.unwrap().forget();
        if self.is_flush_failing {
            Err(Error::io("the disk is full"))
        } else {
            Ok(())
        }
    }

    async fn stop(&mut self) -> Result<()> {
        self.events.push("stop");
        Ok(())
    }
}

#[test]
fn offsets_are_committed_only_after_a_flush() {
    let (cluster, sink) = (cluster_with(&["a", "b", "c"]), Noting::new());
    sink.flushes.forget_permits(usize::MAX);
    let connector = format!("{SINK} | consumer.override.max.poll.records=2");
    let running = cluster.start(&sink.worker(), "offset.flush.interval.ms=0", &[&connector]);
    sink.events.wait_for("flush", 1);
    // If the first poll was empty, the start of the partition has been committed.
    assert_eq!(cluster.committed("snk", "in").unwrap_or(0), 0);
    assert!(
        sink.events.of("put ").len() < 3,
        "a sink that is busy is given nothing more"
    );
    sink.flushes.add_permits(100);
    eventually(|| cluster.committed("snk", "in") == Some(3));
    running.stop();

    cluster.send_values("in", &["d"]);
    let running = cluster.start(&sink.worker(), "offset.flush.interval.ms=600000", &[SINK]);
    sink.events.wait_for("put d", 1);
    running.stop();
    assert_eq!(sink.events.of("put "), ["a", "b", "c", "d"]);
    assert_eq!(cluster.committed("snk", "in"), Some(4));
}

#[test]
fn a_rebalance_flushes_and_commits_first() {
    let (cluster, sink) = (Cluster::new(&["a1", "b"]), Noting::new());
    cluster.send_values("a1", &["first"]);
    cluster.send_values("b", &["unwanted"]);
    let settings = "offset.flush.interval.ms=600000 | consumer.metadata.max.age.ms=50";
    let connector = r"name=snk | connector.class=Noting | topics.regex=\p{Lower}\d";
    let running = cluster.start(&sink.worker(), settings, &[connector]);
    sink.events.wait_for("put first", 1);
    cluster.send_values("a2", &["of a new topic"]);
    sink.events.wait_for("put of a new topic", 1);
    assert_eq!(
        (
            sink.events.of("flush").len(),
            cluster.committed("snk", "a1")
        ),
        (0, None)
    );

    let (other, second) = (Cluster::new(&[]), Noting::new());
    let settings = format!(
        "{settings} | bootstrap.servers={}",
        cluster.mock.bootstrap_servers()
    );
    let joined = other.start(&second.worker(), &settings, &[connector]);
    eventually(|| cluster.committed("snk", "a1") == Some(1));
    assert_eq!(sink.events.of("flush").len(), 1);
    joined.stop();
    running.stop();
    assert_eq!(
        [sink.events.of("put "), second.events.of("put ")].concat(),
        ["first", "of a new topic"]
    );
}

#[test]
fn a_dead_letter_is_the_original_with_connects_headers() {
    let (cluster, sink) = (cluster_with(&["a"]), Noting::new());
    let mut bad = Message::new("in").with_key(b"k").with_value(b"bad");
    (bad.timestamp, bad.headers) = (Some(17), vec![Header::new("own", None)]);
    cluster.send([bad.clone()]);
    cluster.send_values("in", &["reject", "b"]);
    let settings = "consumer.group.protocol=classic";
    let running = cluster.start(
        &sink.worker(),
        settings,
        &[&format!("{SINK} | {DEAD_LETTERS} | errors.tolerance=all")],
    );
    sink.events.wait_for("put b", 1);
    running.stop();
    assert_eq!(sink.events.of("put "), ["a", "b"]);
    assert_eq!(cluster.committed("snk", "in"), Some(4));

    let [first, second] = &cluster.messages("dead", 2)[..] else {
        panic!("expected two letters")
    };
    assert_eq!(
        (&first.key, &first.value, first.timestamp),
        (&bad.key, &bad.value, Some(17))
    );
    assert_eq!(
        (&first.headers[..1], first.headers.len()),
        (&bad.headers[..], 11)
    );
    let names = [
        "topic",
        "partition",
        "offset",
        "connector.name",
        "task.id",
        "stage",
        "class.name",
    ];
    assert_eq!(
        names.map(|name| error_header(first, name)),
        ["in", "0", "1", "snk", "0", "VALUE_CONVERTER", "test.Picky"]
    );
    assert_eq!(
        ["offset", "stage"].map(|name| error_header(second, name)),
        ["2", "TASK_PUT"]
    );
}

#[test]
fn without_tolerance_a_bad_record_is_kept_and_not_committed() {
    for bad in ["bad", "reject"] {
        let cluster = cluster_with(&["a", bad, "b"]);
        assert_eq!(Noting::new().fail_on(&cluster, ""), Some(1));
        assert_eq!(cluster.values("dead", 1), [bad]);
    }
}

#[test]
fn an_outage_is_never_a_dead_letter() {
    let cluster = cluster_with(&["a", "outage", "b"]);
    assert_eq!(
        Noting::new().fail_on(&cluster, "errors.tolerance=all | errors.retry.timeout=50"),
        Some(1)
    );
    assert_eq!(cluster.messages("dead", 0), []);
}

#[test]
fn nothing_is_committed_after_a_failed_put_or_flush() {
    for value in ["fail", "fail to flush"] {
        let cluster = cluster_with(&[value]);
        assert_eq!(
            Noting::new().fail_on(&cluster, "errors.tolerance=all"),
            None
        );
        assert_eq!(cluster.messages("dead", 0), []);
    }
}

#[test]
fn no_offset_passes_a_dead_letter_that_was_refused() {
    let cluster = cluster_with(&["bad", "a"]);
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    cluster
        .mock
        .request_errors(RDKafkaApiKey::Produce, &[refusal]);
    assert_eq!(
        Noting::new().fail_on(&cluster, "errors.tolerance=all"),
        None
    );
}

#[test]
fn a_busy_sink_is_offered_its_batch_again_and_a_panic_ends_only_its_task() {
    let (cluster, sink) = (cluster_with(&["busy"]), Noting::new());
    let running = cluster.start(&sink.worker(), "", &[SINK]);
    eventually(|| cluster.committed("snk", "in") == Some(1));
    assert_eq!(sink.events.of("batch "), ["1", "1", "1"]);
    cluster.send_values("in", &["panic"]);
    sink.events.wait_for("batch ", 4);
    running.stop();
    assert_eq!(cluster.committed("snk", "in"), Some(1));
}

#[test]
fn a_task_that_will_not_stop_is_left_behind_and_commits_nothing() {
    let (cluster, sink) = (cluster_with(&["a"]), Noting::new());
    sink.flushes.forget_permits(usize::MAX);
    let running = cluster.start(
        &sink.worker(),
        "task.shutdown.graceful.timeout.ms=50",
        &[SINK],
    );
    sink.events.wait_for("flush", 1);
    running.stop();
    sink.flushes.add_permits(100);
    assert_eq!(cluster.committed("snk", "in"), None);
}

#[test]
fn a_batch_ends_at_500_messages() {
    let (cluster, sink) = (cluster_with(&["a"; 2000]), Noting::new());
    let running = cluster.start(&sink.worker(), "", &[SINK]);
    sink.events.wait_for("put ", 2000);
    running.stop();
    let sizes = sink
        .events
        .of("batch ")
        .into_iter()
        .map(|size| size.parse::<usize>().unwrap());
    assert_eq!(sizes.max(), Some(500));
}

#[test]
fn a_batch_ends_once_its_records_take_32_mebibytes() {
    let (cluster, sink) = (cluster_with(&["large"; 100]), Noting::new());
    let running = cluster.start(&sink.worker(), "", &[SINK]);
    eventually(|| cluster.committed("snk", "in") == Some(100));
    running.stop();
    let sizes = sink
        .events
        .of("batch ")
        .into_iter()
        .map(|size| size.parse::<usize>().unwrap());
    assert_eq!((sizes.max(), sink.events.of("put ").len()), (Some(32), 100));
}

#[test]
fn a_sink_keeps_its_place_for_longer_than_the_poll_interval() {
    let (cluster, sink) = (cluster_with(&["slow", "a"]), Noting::new());
    let settings = "consumer.max.poll.interval.ms=3000 | offset.flush.interval.ms=600000";
    let running = cluster.start(&sink.worker(), settings, &[SINK]);
    sink.events.wait_for("put a", 1);
    cluster.send_values("in", &["b"]);
    sink.events.wait_for("put b", 1);
    assert_eq!(
        sink.events.of("flush").len(),
        0,
        "it has lost its partition"
    );
    running.stop();
    assert_eq!(sink.events.of("put "), ["a", "b"]);
}

#[test]
fn a_header_name_with_a_nul_is_a_bad_record() {
    for value in [None, Some(b"1".to_vec())] {
        let (cluster, mut message) = (cluster_with(&["a"]), Message::new("in").with_value(b"b"));
        message.headers = vec![Header::new("fine", None), Header::new("na\0me", value)];
        cluster.send([message]);
        assert_eq!(Noting::new().fail_on(&cluster, ""), Some(1));
        let problem = error_header(&cluster.messages("dead", 1)[0], "exception.message");
        assert!(
            problem.ends_with("the name of header 2 holds a NUL"),
            "{problem}"
        );
    }
}

#[test]
fn a_broker_without_topic_ids_serves_too() {
    let (cluster, sink) = (cluster_with(&["a"]), Noting::new());
    for (api, latest) in [(RDKafkaApiKey::Metadata, 8), (RDKafkaApiKey::Fetch, 11)] {
        cluster.mock.apiversion(api, Some(0), Some(latest)).unwrap();
    }
    let running = cluster.start(&sink.worker(), "consumer.group.protocol=classic", &[SINK]);
    eventually(|| cluster.committed("snk", "in") == Some(1));
    running.stop();
}

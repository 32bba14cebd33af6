//! Source tasks in a worker.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use kconv::{Data, Error, Params, Record, Result, Settings, async_trait};
use kconv_worker::{
    ConnectorPlugin, Position, SourceConnector, SourceOffsets, SourceRecord, SourceTask,
    TaskContext, Worker,
};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use tokio::sync::Semaphore;

use crate::support::{Cluster, Events, error_header, eventually};

const SOURCE: &str = "name=src | connector.class=Scripted";
const DEAD_LETTERS: &str =
    "errors.deadletterqueue.topic.name=dead | errors.deadletterqueue.context.headers.enable=true";

/// Gives the records of its script, one for each permit, with their count as the offset.
#[derive(Clone)]
struct Scripted {
    script: Arc<Vec<SourceRecord>>,
    permits: Arc<Semaphore>,
    events: Events,
    next: usize,
}

fn line(value: impl Into<kconv::Value>) -> SourceRecord {
    SourceRecord::new(Record::new("out").with_value(Data::schemaless(value)))
}

impl Scripted {
    fn new(script: impl IntoIterator<Item = SourceRecord>, permits: usize) -> Self {
        let (script, permits) = (
            Arc::new(Vec::from_iter(script)),
            Arc::new(Semaphore::new(permits)),
        );
        Self {
            script,
            permits,
            events: Events::default(),
            next: 0,
        }
    }

    fn worker(&self) -> Worker {
        let source = self.clone();
        Worker::new().with_connector(ConnectorPlugin::source("test.Scripted", &[], move |_| {
            Ok(source.clone())
        }))
    }
}

#[async_trait]
impl SourceConnector for Scripted {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        self.events.push("start");
        let next = cx
            .offsets()
            .get(&Position::new())
            .map_or(0, |it| it.integer("count").unwrap());
        Ok(Box::new(Self {
            next: next as usize,
            ..self.clone()
        }))
    }
}

#[async_trait]
impl SourceTask for Scripted {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        let count = self
            .permits
            .forget_permits((self.script.len() - self.next).min(1000));
        let numbered = self.script[self.next..][..count]
            .iter()
            .cloned()
            .zip(self.next as i64 + 1..);
        let at = |(record, count): (SourceRecord, i64)| {
            record.at(
                &Position::new(),
                Position::new().with_integer("count", count),
            )
        };
        self.next += count;
        self.events.push(format!("polled {}", self.next));
        Ok(numbered.map(at).collect())
    }

    async fn committed(&mut self, offsets: &SourceOffsets) -> Result<()> {
        self.events
            .push(format!("committed {}", offsets[&Position::new()]));
        Ok(())
    }

    async fn stop(&mut self) -> Result<()> {
        self.events.push("stop");
        Ok(())
    }
}

#[test]
fn a_source_resumes_from_its_offset() {
    let (cluster, source) = (
        Cluster::new(&["out"]),
        Scripted::new(["a", "b", "c"].map(line), 2),
    );
    let running = cluster.start(
        &source.worker(),
        "offset.flush.interval.ms=600000",
        &[SOURCE],
    );
    assert_eq!(cluster.values("out", 2), ["a", "b"]);
    assert_eq!(cluster.stored(), None);
    running.stop();
    assert_eq!(source.events.of("committed "), [r#"{"count":2}"#]);

    source.permits.add_permits(3);
    let running = cluster.start(&source.worker(), "", &[SOURCE]);
    source.events.wait_for(r#"committed {"count":3}"#, 1);
    running.stop();
    assert_eq!(cluster.values("out", 3), ["a", "b", "c"]);
}

#[test]
fn an_outage_holds_back_the_offsets_and_the_source() {
    let cluster = Cluster::new(&["out"]);
    let source = Scripted::new((0..3000).map(|number| line(number.to_string())), 0);
    let settings =
        "producer.queue.buffering.max.messages=1500 | producer.reconnect.backoff.max.ms=100";
    let running = cluster.start(
        &source.worker(),
        settings,
        &[&format!("{SOURCE} | errors.tolerance=all")],
    );
    source.events.wait_for("start", 1);
    cluster.mock.broker_down(1).unwrap();
    source.permits.add_permits(3000);
    source.events.wait_for("polled 2000", 1);
    // Many intervals, in which nothing may happen.
    std::thread::sleep(Duration::from_millis(200));
    assert_eq!(
        (cluster.stored(), source.events.of("polled 3000").len()),
        (None, 0)
    );

    cluster.mock.broker_up(1).unwrap();
    eventually(|| cluster.stored().as_deref() == Some(r#"{"count":3000}"#));
    running.stop();
    assert!(
        cluster
            .values("out", 3000)
            .into_iter()
            .eq((0..3000).map(|number| number.to_string()))
    );
}

#[test]
fn a_source_waits_once_100_000_offsets_do() {
    let cluster = Cluster::new(&["out"]);
    let dropped = std::iter::repeat_n(line(kconv::Value::Null), 100_000);
    let source = Scripted::new([line("a")].into_iter().chain(dropped), 0);
    let connector = format!(
        "{SOURCE} | transforms=t | transforms.t.type=Filter | transforms.t.predicate=p | \
         predicates=p | predicates.p.type=RecordIsTombstone"
    );
    let running = cluster.start(
        &source.worker(),
        "producer.reconnect.backoff.max.ms=100",
        &[&connector],
    );
    source.events.wait_for("start", 1);
    cluster.mock.broker_down(1).unwrap();
    source.permits.add_permits(100_000);
    source.events.wait_for("polled 100000", 2);
    source.permits.add_permits(1);
    source.events.wait_for("polled 100001", 1);
    // Many polls' time, in which none may happen.
    std::thread::sleep(Duration::from_millis(200));
    assert_eq!(
        (cluster.stored(), source.events.of("polled 100001").len()),
        (None, 1)
    );

    cluster.mock.broker_up(1).unwrap();
    source.events.wait_for(r#"committed {"count":100001}"#, 1);
    running.stop();
}

#[test]
fn bad_records_become_dead_letters_in_an_envelope() {
    let cluster = Cluster::new(&["out", "dead"]);
    let bytes = |length| line(vec![b'x'; length]);
    let script = [
        bytes(1),
        line("text"),
        bytes(2).rejected(Error::data("smudged")),
        bytes(1000),
        bytes(900),
    ];
    let source = Scripted::new(script, 5);
    let connector = format!(
        "{SOURCE} | {DEAD_LETTERS} | errors.tolerance=all | value.converter=ByteArray | producer.override.max.request.size=1000"
    );
    let running = cluster.start(&source.worker(), "", &[&connector]);
    source.events.wait_for(r#"committed {"count":5}"#, 1);
    running.stop();

    assert_eq!(cluster.values("out", 2), ["x".to_owned(), "x".repeat(900)]);
    let letters = cluster.messages("dead", 3);
    let stages: Vec<_> = letters
        .iter()
        .map(|letter| error_header(letter, "stage"))
        .collect();
    assert_eq!(stages, ["VALUE_CONVERTER", "TASK_POLL", "KAFKA_PRODUCE"]);
    assert_eq!(
        letters[0].value.as_deref().unwrap(),
        br#"{"schema":null,"payload":"text"}"#
    );
    assert_eq!(
        error_header(&letters[1], "exception.message"),
        r#"at {"count":3} of {}: smudged"#
    );
    assert_eq!(error_header(&letters[1], "topic"), "out");
}

#[test]
fn without_tolerance_the_offset_stays_before_a_bad_record() {
    let cluster = Cluster::new(&["out", "dead"]);
    let source = Scripted::new(
        [
            line("a"),
            line("b").rejected(Error::data("smudged")),
            line("c"),
        ],
        3,
    );
    let running = cluster.start(
        &source.worker(),
        "",
        &[&format!("{SOURCE} | {DEAD_LETTERS}")],
    );
    source.events.wait_for("stop", 1);
    running.stop();
    assert_eq!(cluster.stored().unwrap(), r#"{"count":1}"#);
    assert_eq!(cluster.values("out", 1), ["a"]);
    assert_eq!(cluster.messages("dead", 1).len(), 1);
}

#[test]
fn no_offset_passes_what_the_broker_refused() {
    for refused in [
        line("a"),
        line("a").rejected(Error::data("so it is a dead letter")),
    ] {
        let (cluster, source) = (Cluster::new(&["out", "dead"]), Scripted::new([refused], 1));
        let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
        cluster
            .mock
            .request_errors(RDKafkaApiKey::Produce, &[refusal]);
        let connector = format!("{SOURCE} | {DEAD_LETTERS} | errors.tolerance=all");
        let running = cluster.start(&source.worker(), "", &[&connector]);
        source.events.wait_for("stop", 1);
        running.stop();
        assert_eq!(cluster.stored(), None);
    }
}

/// The mock refuses whatever comes, so the first refusal is the batch's and the second the record's.
#[test]
fn a_record_that_the_broker_refuses_alone_is_a_dead_letter() {
    let (cluster, source) = (
        Cluster::new(&["out", "dead"]),
        Scripted::new(["a", "b"].map(line), 2),
    );
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    cluster
        .mock
        .request_errors(RDKafkaApiKey::Produce, &[refusal; 2]);
    let connector = format!("{SOURCE} | {DEAD_LETTERS} | errors.tolerance=all");
    let running = cluster.start(&source.worker(), "", &[&connector]);
    source.events.wait_for(r#"committed {"count":2}"#, 1);
    running.stop();
    assert_eq!(cluster.values("out", 1), ["b"]);
    assert_eq!(
        cluster.values("dead", 1),
        [r#"{"schema":null,"payload":"a"}"#]
    );
    let message = error_header(&cluster.messages("dead", 1)[0], "exception.message");
    assert!(
        message.starts_with(r#"at {"count":1} of {}: cannot send"#),
        "{message}"
    );
}

#[test]
fn a_timestamp_of_0_is_never_sent_as_the_present() {
    let mut record = line("a");
    record.record.timestamp = Some(0);
    for (loss, topic) in [("none", "dead"), ("precision", "out")] {
        let (cluster, source) = (
            Cluster::new(&["out", "dead"]),
            Scripted::new([record.clone()], 1),
        );
        let connector = format!("{SOURCE} | {DEAD_LETTERS} | allow.loss={loss}");
        let running = cluster.start(&source.worker(), "", &[&connector]);
        let message = &cluster.messages(topic, 1)[0];
        match topic {
            "dead" => assert_eq!(error_header(message, "timestamp"), "0"),
            _ => assert_eq!(message.timestamp, Some(1)),
        }
        running.stop();
    }
}

/// Plans a task for each table, and is told of new tables.
#[derive(Clone)]
struct Tables {
    count: Arc<AtomicUsize>,
    news: Arc<Semaphore>,
    own: Option<String>,
    idle: Scripted,
}

#[async_trait]
impl SourceConnector for Tables {
    async fn plan(&self, max_tasks: usize) -> Result<Vec<Params>> {
        self.idle.events.push("plan");
        let tables = 0..self.count.load(Ordering::SeqCst).min(max_tasks);
        Ok(tables
            .map(|table| Params::new().with("table", format!("t{table}")))
            .collect())
    }

    async fn changed(&self) -> Result<()> {
        self.news.acquire().await.unwrap().forget();
        Ok(())
    }

    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        self.idle.events.push(format!(
            "task {} reads {}",
            cx.task(),
            self.own.as_deref().unwrap()
        ));
        Ok(Box::new(self.idle.clone()))
    }
}

#[test]
fn tasks_restart_when_a_new_plan_differs() {
    let (cluster, idle) = (Cluster::new(&[]), Scripted::new([], 0));
    let tables = Tables {
        count: Arc::new(1.into()),
        news: Arc::new(Semaphore::new(0)),
        own: None,
        idle,
    };
    let Tables {
        count,
        news,
        idle: Scripted { events, .. },
        ..
    } = tables.clone();
    let build = move |settings: &Settings| {
        Ok(Tables {
            own: settings.params().get("table").map(str::to_owned),
            ..tables.clone()
        })
    };
    let worker = Worker::new().with_connector(ConnectorPlugin::source("test.Tables", &[], build));
    let running = cluster.start(
        &worker,
        "",
        &["name=db | connector.class=Tables | tasks.max=2"],
    );
    events.wait_for("task ", 1);
    news.add_permits(1);
    events.wait_for("plan", 2);
    count.store(5, Ordering::SeqCst);
    news.add_permits(1);
    events.wait_for("task ", 3);
    assert_eq!(events.of("stop").len(), 1);
    running.stop();

    let mut tasks = events.of("task ");
    tasks.sort();
    assert_eq!(tasks, ["0 reads t0", "0 reads t0", "1 reads t1"]);
    assert_eq!(events.of("stop").len(), 3);
}

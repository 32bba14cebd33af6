//! What a source task may use besides `poll`, in a worker.

use std::sync::Arc;

use kconv::{Data, Error, Header, Message, Record, Result, async_trait};
use kconv_worker::{
    ConnectorPlugin, Delivery, Position, SourceBatch, SourceConnector, SourceRecord, SourceTask,
    TaskContext, Worker,
};
use tokio::sync::{Mutex, mpsc};

use crate::http::{Api, serve};
use crate::support::{Cluster, Events, Running, eventually};

type Step = Box<dyn FnOnce(&TaskContext, &mut SourceBatch) + Send>;

/// Each poll waits for a step from the test, and runs it.
#[derive(Clone)]
struct Remote {
    steps: Arc<Mutex<mpsc::UnboundedReceiver<Step>>>,
    events: Events,
    cx: Option<TaskContext>,
}

struct Test {
    api: Api,
    steps: mpsc::UnboundedSender<Step>,
    events: Events,
}

#[async_trait]
impl SourceConnector for Remote {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let (mut stored, mut task) = (cx.stored_offsets(), self.clone());
        let events = self.events.clone();
        cx.spawn(async move {
            while let Some(offsets) = stored.changed().await {
                events.push(format!("stored {}", offsets[&Position::new()]));
            }
            Ok(())
        });
        task.cx = Some(cx.clone());
        Ok(Box::new(task))
    }
}

#[async_trait]
impl SourceTask for Remote {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        panic!("`poll_into` takes its place")
    }

    async fn poll_into(&mut self, batch: &mut SourceBatch) -> Result<()> {
        let step = self.steps.lock().await.recv().await.unwrap();
        step(self.cx.as_ref().unwrap(), batch);
        self.events.push("polled");
        Ok(())
    }

    fn wants_deliveries(&self) -> bool {
        true
    }

    async fn delivered(&mut self, deliveries: &[Delivery]) -> Result<()> {
        for it in deliveries {
            let (source, offset) = (&it.source.as_ref().unwrap().1, it.offset.unwrap());
            let place = format!("{}-{}@{offset}", it.topic, it.partition);
            self.events.push(format!("delivered {source} to {place}"));
        }
        Ok(())
    }
}

impl Test {
    /// Its worker stores no offsets of its own accord.
    fn start(cluster: &Cluster) -> (Running, Self) {
        let ((steps, heard), events) = (mpsc::unbounded_channel(), Events::default());
        let remote = Remote {
            steps: Arc::new(Mutex::new(heard)),
            events: events.clone(),
            cx: None,
        };
        let plugin = ConnectorPlugin::source("test.Remote", &[], move |_| Ok(remote.clone()));
        let settings = "offset.flush.interval.ms=600000 | producer.reconnect.backoff.max.ms=100";
        let (running, api) = serve(cluster, &Worker::new().with_connector(plugin), settings);
        let config = r#"{"connector.class":"Remote"}"#;
        api.call("PUT /connectors/r/config", config, 201);
        api.wait_for_states("r", "RUNNING RUNNING");
        (running, Self { api, steps, events })
    }

    fn poll(&self, step: impl FnOnce(&TaskContext, &mut SourceBatch) + Send + 'static) {
        let count = self.events.of("polled").len();
        self.steps.send(Box::new(step)).unwrap();
        self.events.wait_for("polled", count + 1);
    }
}

fn offset(number: i64) -> Position {
    Position::new().with_integer("n", number)
}

fn record(number: i64) -> SourceRecord {
    let record = Record::new("out").with_value(Data::schemaless(number));
    SourceRecord::new(record).at(&Position::new(), offset(number))
}

#[test]
fn a_transactions_end_is_stored_once_acknowledged_and_heard_of_while_paused() {
    let cluster = Cluster::new(&["out"]);
    let (running, test) = Test::start(&cluster);
    cluster.mock.broker_down(1).unwrap();
    test.poll(|_, batch| {
        batch.push(record(1));
        batch.push(SourceRecord::offset_only(&Position::new(), offset(2)).ending_transaction());
    });
    let queued = r#"kconv_task_records_written_total{connector="r",task="0"} 1"#;
    eventually(|| test.api.call("GET /metrics", "", 200).text.contains(queued));
    test.api.call("PUT /connectors/r/pause", "", 202);
    test.api.wait_for_states("r", "PAUSED PAUSED");
    assert_eq!(cluster.stored(), None);

    cluster.mock.broker_up(1).unwrap();
    test.events.wait_for(r#"stored {"n":2}"#, 1);
    assert_eq!(cluster.stored().unwrap(), r#"{"n":2}"#);
    running.stop();
    assert_eq!(cluster.values("out", 1), ["1"]);
}

#[test]
fn bytes_go_as_they_are_and_the_task_hears_where_to() {
    let cluster = Cluster::new(&[]);
    cluster.mock.create_topic("out", 2, 1).unwrap();
    let mut message = Message::new("out").with_value(b"\xff\0");
    (message.partition, message.timestamp) = (Some(1), Some(17));
    message.headers = vec![Header::new("h", Some(vec![0xfe])), Header::new("h", None)];
    cluster.send([message.clone()]);
    let ((running, test), sent) = (Test::start(&cluster), message.clone());
    test.poll(move |_, batch| batch.push_message(&sent, &Position::new(), offset(7)));
    message.offset = Some(1);
    assert_eq!(cluster.messages("out", 2)[1], message);
    eventually(|| {
        test.poll(|cx, _| cx.request_commit());
        cluster.stored().is_some()
    });
    running.stop();
    assert_eq!(test.events.of("delivered "), [r#"{"n":7} to out-1@1"#]);
}

#[test]
fn spawned_work_runs_while_kafka_is_down_and_its_failure_ends_the_task() {
    let cluster = Cluster::new(&["out"]);
    let (running, test) = Test::start(&cluster);
    cluster.mock.broker_down(1).unwrap();
    test.poll(|cx, _| cx.spawn(async { Err(Error::io("the server hung up")) }));
    test.api.wait_for_states("r", "RUNNING FAILED");
    let status = test.api.call("GET /connectors/r/status", "", 200);
    status.says("the server hung up");
    cluster.mock.broker_up(1).unwrap();
    running.stop();
}

#[test]
fn a_tasks_own_metrics_are_served() {
    let cluster = Cluster::new(&[]);
    let (running, test) = Test::start(&cluster);
    test.poll(|cx, _| {
        let rows = cx.counter("rows", "Rows read.", &[("table", "a\"b")]);
        rows.unwrap().add(3);
        cx.gauge("lag_seconds", "The lag.", &[]).unwrap().set(0.5);
    });
    let metrics = test.api.call("GET /metrics", "", 200);
    metrics.says("# TYPE kconv_plugin_rows_total counter\n");
    metrics.says(r#"kconv_plugin_rows_total{connector="r",task="0",table="a\"b"} 3"#);
    metrics.says(r#"kconv_plugin_lag_seconds{connector="r",task="0"} 0.5"#);
    running.stop();
}

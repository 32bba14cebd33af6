//! What a sink task may use besides `put` and `flush`, in a worker.

use kconv::{Result, async_trait};
use kconv_worker::{
    ConnectorPlugin, SinkBatch, SinkConnector, SinkOffsets, SinkTask, TaskContext, TopicPartition,
    Worker,
};

use crate::support::{Cluster, Events, eventually};

const SINK: &str = "name=snk | connector.class=Table | topics=in | transforms=t | \
    transforms.t.type=RegexRouter | transforms.t.regex=.* | transforms.t.replacement=table";
/// Only the task's requests lead to a commit.
const WORKER: &str = "offset.flush.interval.ms=600000";

/// Keeps its own offsets, as a table would: it starts at 1, asks for commits when it is idle, and
/// has all but the last record durable.
#[derive(Clone, Default)]
struct Table {
    events: Events,
    cx: Option<TaskContext>,
}

impl Table {
    fn worker(&self) -> Worker {
        let sink = self.clone();
        let plugin = ConnectorPlugin::sink("test.Table", &[], move |_| Ok(sink.clone()));
        Worker::new().with_connector(plugin)
    }

    fn cx(&self) -> &TaskContext {
        self.cx.as_ref().unwrap()
    }
}

#[async_trait]
impl SinkConnector for Table {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        let mut task = self.clone();
        task.cx = Some(cx.clone());
        Ok(Box::new(task))
    }
}

#[async_trait]
impl SinkTask for Table {
    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        self.put_owned(&mut batch.clone()).await
    }

    async fn put_owned(&mut self, batch: &mut SinkBatch) -> Result<()> {
        for (index, record) in batch.take_records().into_iter().enumerate() {
            let (origin, value) = (
                batch.origin(index).unwrap(),
                record.value.as_ref().as_str()?,
            );
            let place = format!("{}@{}", origin.topic, origin.offset);
            self.events.push(format!("put {place} in {}", record.topic));
            if value == "go back" && self.events.of("went back").is_empty() {
                self.events.push("went back");
                self.cx().seek(&TopicPartition::new("in", 0), 0);
                break;
            }
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        self.events.push("call flush");
        Ok(())
    }

    async fn pre_commit(&mut self, reached: &SinkOffsets) -> Result<SinkOffsets> {
        let mut durable = reached.clone();
        durable.values_mut().for_each(|offset| *offset -= 1);
        Ok(durable)
    }

    async fn assigned(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        for partition in partitions {
            self.events.push(format!("call assigned {partition}"));
            self.cx().seek(partition, 1);
        }
        Ok(())
    }

    async fn revoked(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        (partitions.iter()).for_each(|it| self.events.push(format!("call revoked {it}")));
        Ok(())
    }

    async fn idle(&mut self) -> Result<()> {
        self.events.push("idle");
        self.cx().request_commit();
        Ok(())
    }
}

#[test]
fn a_sink_chooses_its_start_and_says_what_is_durable() {
    for protocol in ["consumer", "classic"] {
        let (cluster, sink) = (Cluster::new(&["in"]), Table::default());
        cluster.send_values("in", &["a", "b", "c"]);
        let settings = format!("{WORKER} | consumer.group.protocol={protocol}");
        let running = cluster.start(&sink.worker(), &settings, &[SINK]);
        eventually(|| cluster.committed("snk", "in") == Some(2));
        // Further commits do not move on to the consumer's own position.
        sink.events
            .wait_for("idle", sink.events.of("idle").len() + 3);
        assert_eq!(cluster.committed("snk", "in"), Some(2));
        running.stop();
        assert_eq!(cluster.committed("snk", "in"), Some(3));
        assert_eq!(sink.events.of("put "), ["in@1 in table", "in@2 in table"]);
        let calls = ["assigned in-0", "flush", "revoked in-0"];
        assert_eq!(sink.events.of("call "), calls);
    }
}

#[test]
fn a_sink_goes_back() {
    let (cluster, sink) = (Cluster::new(&["in"]), Table::default());
    cluster.send_values("in", &["a", "go back", "c"]);
    let running = cluster.start(&sink.worker(), WORKER, &[SINK]);
    sink.events.wait_for("put in@2", 1);
    running.stop();
    let expected = [1, 0, 1, 2].map(|offset| format!("{offset} in table"));
    assert_eq!(sink.events.of("put in@"), expected);
    assert_eq!(cluster.committed("snk", "in"), Some(3));
}

#[test]
fn a_sink_hears_of_a_rebalance_after_its_flush() {
    let (cluster, sink) = (Cluster::new(&["a", "b"]), Table::default());
    cluster.send_values("a", &["0", "1"]);
    cluster.send_values("b", &["0", "1"]);
    let connector = SINK.replace("topics=in", "topics=a,b");
    let settings = format!("{WORKER} | consumer.group.protocol=classic");
    let running = cluster.start(&sink.worker(), &settings, &[&connector]);
    sink.events.wait_for("put ", 2);

    let (other, servers) = (Cluster::new(&[]), cluster.mock.bootstrap_servers());
    let settings = format!("{settings} | bootstrap.servers={servers}");
    let joined = other.start(&Table::default().worker(), &settings, &[&connector]);
    sink.events.wait_for("call revoked", 1);
    assert_eq!(sink.events.of("call ")[2], "flush");
    joined.stop();
    running.stop();
}

//! The calls of a connector that the mock cluster cannot answer as a broker does.

use kconv::{Data, Params, Record, Result, async_trait};
use kconv_kafka::Admin;
use kconv_worker::{
    ConnectorContext, ConnectorPlugin, NewTopic, SinkBatch, SinkConnector, SinkTask,
    SourceConnector, SourceRecord, SourceTask, TaskContext, TopicPartition, Worker,
};
use tokio::sync::mpsc;

use super::{KAFKA, PATIENCE};

const TOPIC: &str = "planned";

/// Creates its topic while it plans, and writes five records to the last partition.
struct Five(Vec<SourceRecord>);

/// Starts at offset 3, goes back to 1 after the last record, and tells what it gets.
#[derive(Clone)]
struct Seeker {
    offsets: mpsc::UnboundedSender<i64>,
    cx: Option<TaskContext>,
}

#[async_trait]
impl SourceConnector for Five {
    async fn plan_with(&self, cx: &ConnectorContext, _: usize) -> Result<Vec<Params>> {
        let topic = NewTopic::new(TOPIC).with_partitions(3);
        cx.create_topic(&topic.with_setting("retention.ms", "654321"))
            .await?;
        Ok(vec![Params::new()])
    }

    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let mut record = Record::new(TOPIC).with_value(Data::schemaless("x"));
        record.partition = Some(2);
        Ok(Box::new(Self(vec![SourceRecord::new(record); 5])))
    }
}

#[async_trait]
impl SourceTask for Five {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        Ok(std::mem::take(&mut self.0))
    }
}

#[async_trait]
impl SinkConnector for Seeker {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SinkTask>> {
        let mut task = self.clone();
        task.cx = Some(cx.clone());
        Ok(Box::new(task))
    }
}

#[async_trait]
impl SinkTask for Seeker {
    async fn assigned(&mut self, partitions: &[TopicPartition]) -> Result<()> {
        for partition in partitions.iter().filter(|it| it.partition == 2) {
            self.cx.as_ref().unwrap().seek(partition, 3);
        }
        Ok(())
    }

    async fn put(&mut self, batch: &SinkBatch) -> Result<()> {
        for index in 0..batch.records().len() {
            let offset = batch.origin(index).unwrap().offset;
            self.offsets.send(offset).unwrap();
            if let Some(cx) = self.cx.take_if(|_| offset == 4) {
                cx.seek(&TopicPartition::new(TOPIC, 2), 1);
            }
        }
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

#[tokio::test]
#[ignore = "needs a broker"]
async fn a_source_creates_its_topic_and_a_sink_seeks_in_it() -> Result<()> {
    let (folder, (offsets, mut heard)) = (tempfile::tempdir()?, mpsc::unbounded_channel());
    let seeker = Seeker { offsets, cx: None };
    let worker = Worker::new()
        .with_connector(ConnectorPlugin::source("Five", &[], |_| {
            Ok(Five(Vec::new()))
        }))
        .with_connector(ConnectorPlugin::sink("Seeker", &[], move |_| {
            Ok(seeker.clone())
        }));
    let client = Params::new().with("bootstrap.servers", KAFKA.address());
    let settings = (client.clone())
        .with("listeners", "http://127.0.0.1:0")
        .with("key.converter", "String")
        .with("value.converter", "String")
        .with(
            "offset.storage.file.filename",
            folder.path().join("offsets").to_string_lossy(),
        );
    let connector = |class| {
        Params::new()
            .with("name", class)
            .with("connector.class", class)
    };

    // The sink starts only once the records are there, or offset 3 would be out of range.
    let written = async {
        let count = || tokio::task::spawn_blocking(end_offset);
        while count().await.unwrap() < 5 {}
    };
    let written = async { tokio::time::timeout(PATIENCE, written).await.unwrap() };
    worker
        .clone()
        .run_until(&settings, &[connector("Five")], written)
        .await?;
    let own = Admin::new(&client)?.topic_settings(TOPIC).await?.own;
    assert_eq!(own, Params::new().with("retention.ms", "654321"));

    let mut seen = Vec::new();
    let reading = async {
        while seen.len() < 6 {
            seen.extend(tokio::time::timeout(PATIENCE, heard.recv()).await.unwrap());
        }
    };
    let sink = connector("Seeker").with("topics", TOPIC);
    worker.run_until(&settings, &[sink], reading).await?;
    assert_eq!(seen, [3, 4, 1, 2, 3, 4]);
    Ok(())
}

/// A consumer asks, since a producer's question would have the broker create the topic.
fn end_offset() -> i64 {
    use rdkafka::consumer::{BaseConsumer, Consumer as _};
    let consumer: BaseConsumer = super::client().create().unwrap();
    let bounds = consumer.fetch_watermarks(TOPIC, 2, std::time::Duration::from_secs(1));
    bounds.map_or(0, |(_, end)| end)
}

//! A worker with a connector of its own, which counts upwards and resumes where it stopped.
//!
//! ```text
//! cargo run -p kconv-worker --features kafka --example own_worker -- worker.properties counter.properties
//! ```
//!
//! where `counter.properties` holds `name=counter`, `connector.class=Counter` and `topic=numbers`.
//! The guide `docs/guides/writing-a-connector.md` shows this file, and a test keeps the two equal.

use std::time::Duration;

use kconv::{Data, Record, Result, Schema, SchemaBuilder, Setting, async_trait};
use kconv_connector::{
    ConnectorPlugin, Position, SourceConnector, SourceRecord, SourceTask, TaskContext,
};
use kconv_worker::{LogLayer, Worker};
use tracing_subscriber::prelude::*;

const TOPIC: Setting = Setting::text("topic", "The topic that the numbers go to.").required();

fn plugin() -> ConnectorPlugin {
    ConnectorPlugin::source("com.example.CounterConnector", &[TOPIC], |settings| {
        let topic = settings.text(&TOPIC).to_owned();
        Ok(Counter { topic })
    })
}

fn main() -> Result<()> {
    let log = LogLayer::from_env();
    tracing_subscriber::registry().with(log).init();
    let worker = Worker::new().with_connector(plugin());
    worker.run_files(std::env::args_os().skip(1))
}

struct Counter {
    topic: String,
}

#[async_trait]
impl SourceConnector for Counter {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let partition = Position::new().with_text("topic", &self.topic);
        let stored = cx.offsets().get(&partition);
        let last = stored.and_then(|offset| offset.integer("last"));
        Ok(Box::new(CounterTask {
            topic: self.topic.clone(),
            schema: SchemaBuilder::int64().build()?,
            partition,
            last: last.unwrap_or(0),
        }))
    }
}

struct CounterTask {
    topic: String,
    schema: Schema,
    partition: Position,
    last: i64,
}

#[async_trait]
impl SourceTask for CounterTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.last += 1;
        let value = Data::new(&self.schema, self.last)?;
        let record = Record::new(&*self.topic).with_value(value);
        let offset = Position::new().with_integer("last", self.last);
        Ok(vec![SourceRecord::new(record).at(&self.partition, offset)])
    }
}

#[tokio::test(start_paused = true)]
async fn it_goes_on_from_its_stored_offset() -> Result<()> {
    let settings = kconv::Params::new().with("topic", "numbers");
    let bench = kconv_connector::bench::Bench::new(&plugin(), &settings)?;

    let mut task = bench.start_source(0).await?;
    task.poll().await?;
    task.commit().await?;
    task.poll().await?;
    // A crash: the second offset was not stored, so its record comes again.
    drop(task);
    bench.start_source(0).await?.poll().await?;

    assert_eq!(bench.values("numbers"), ["1", "2", "2"]);
    Ok(())
}

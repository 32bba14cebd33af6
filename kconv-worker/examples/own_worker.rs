//! A worker with a connector of its own, which counts upwards and resumes where it stopped.
//!
//! ```text
//! cargo run -p kconv-worker --features kafka --example own_worker -- worker.properties counter.properties
//! ```
//!
//! where `counter.properties` holds `name=counter`, `connector.class=Counter` and `topic=numbers`.

use std::time::Duration;

use kconv::{Data, Record, Result, SchemaBuilder, Setting, async_trait};
use kconv_worker::{
    ConnectorPlugin, LogLayer, Position, SourceConnector, SourceRecord, SourceTask, TaskContext,
    Worker,
};
use tracing_subscriber::prelude::*;

const TOPIC: Setting = Setting::text("topic", "The topic that the numbers go to.").required();

fn main() -> Result<()> {
    tracing_subscriber::registry()
        .with(LogLayer::from_env())
        .init();
    let counter = ConnectorPlugin::source("com.example.CounterConnector", &[TOPIC], |settings| {
        Ok(Counter {
            topic: settings.text(&TOPIC).to_owned(),
        })
    });
    Worker::new()
        .with_connector(counter)
        .run_files(std::env::args_os().skip(1))
}

struct Counter {
    topic: String,
}

struct CounterTask {
    topic: String,
    schema: kconv::Schema,
    partition: Position,
    last: i64,
}

#[async_trait]
impl SourceConnector for Counter {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let partition = Position::new().with_text("topic", &self.topic);
        let last = cx
            .offsets()
            .get(&partition)
            .and_then(|offset| offset.integer("last"));
        let (topic, schema) = (self.topic.clone(), SchemaBuilder::int64().build()?);
        Ok(Box::new(CounterTask {
            topic,
            schema,
            partition,
            last: last.unwrap_or(0),
        }))
    }
}

#[async_trait]
impl SourceTask for CounterTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        tokio::time::sleep(Duration::from_secs(1)).await;
        self.last += 1;
        let record = Record::new(&*self.topic).with_value(Data::new(&self.schema, self.last)?);
        let offset = Position::new().with_integer("last", self.last);
        Ok(vec![SourceRecord::new(record).at(&self.partition, offset)])
    }
}

//! Transactions that must not be committed.

use std::time::Duration;

use kconv::{Data, Message, Params, Record, Result, async_trait};
use kconv_kafka::{Consumer, GroupOffsets, Positions, Producer, SendRules};
use kconv_test_servers::{Http, eventually, free_port};
use kconv_worker::{
    ConnectorPlugin, SourceConnector, SourceRecord, SourceTask, TaskContext, Worker,
};

use super::{KAFKA, Topic};
use crate::end_to_end::get;

/// Gives records for ever, and none with an offset.
struct Endless;

#[async_trait]
impl SourceConnector for Endless {
    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SourceTask>> {
        Ok(Box::new(Endless))
    }

    fn supports_exactly_once(&self) -> bool {
        true
    }
}

#[async_trait]
impl SourceTask for Endless {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        tokio::time::sleep(Duration::from_millis(200)).await;
        let record = Record::new("endless").with_value(Data::schemaless("x"));
        Ok(vec![SourceRecord::new(record)])
    }
}

fn client() -> Params {
    Params::new().with("bootstrap.servers", KAFKA.address())
}

/// A member that has been given its partitions.
fn join(params: &Params, topic: &Topic) -> Result<Consumer> {
    let consumer = Consumer::new(params)?;
    consumer.subscribe(vec![topic.0.to_owned()])?;
    eventually(|| {
        consumer.poll(1, Duration::from_millis(50)).unwrap();
        !consumer.rebalance().unwrap().is_empty()
    });
    Ok(consumer)
}

#[tokio::test]
#[ignore = "needs a broker"]
async fn offsets_of_an_earlier_generation_lose_their_transaction() -> Result<()> {
    let [read, written] = ["generations-in", "generations-out"].map(Topic::new);
    let group = client().with("group.id", "generations");
    let producer = Producer::transactional(&client(), "generations", SendRules::default()).await?;
    let at = |next| {
        let mut positions = Positions::default();
        positions.set(read.0, 0, next);
        positions
    };
    let message = |value: &'static str| Message::new(written.0).with_value(value.as_bytes());

    let zombie = join(&group, &read)?;
    producer.send(&message("kept"), ()).await?;
    producer
        .send_offsets(&zombie.member_offsets(&at(1))?)
        .await?;
    producer.commit_transaction().await?;

    producer.send(&message("lost"), ()).await?;
    let stale = zombie.member_offsets(&at(2))?;
    drop(zombie);
    let _successor = join(&group, &read)?;
    assert!(producer.send_offsets(&stale).await.is_err());
    assert!(producer.has_lost_transaction());
    producer.abort_transaction().await?;
    assert_eq!(written.values(), ["kept"]);
    let committed = GroupOffsets::new(&group)?.read().await?;
    assert_eq!(Vec::from_iter(committed.into_values()), [1]);

    // A broker would take its offsets unchecked.
    assert!(Consumer::new(&group)?.member_offsets(&at(3)).is_err());
    Ok(())
}

#[tokio::test]
#[ignore = "needs a broker"]
async fn a_transaction_that_always_times_out_fails_its_task() -> Result<()> {
    let (folder, http) = (tempfile::tempdir()?, Http { port: free_port() });
    let (topic, offsets) = (Topic::new("endless"), folder.path().join("offsets"));
    let settings = client()
        .with("listeners", http.url())
        .with("exactly.once.source.support", "enabled")
        .with("offset.storage.file.filename", offsets.to_str().unwrap());
    let source = Params::from_iter([
        ("name", "endless"),
        ("connector.class", "Endless"),
        ("value.converter", "String"),
        ("offsets.storage.topic", "endless-offsets"),
        ("producer.override.transaction.timeout.ms", "5000"),
    ]);
    let failure = tokio::task::spawn_blocking(move || {
        let trace = || get(http, "/connectors/endless/tasks/0/status")["trace"].take();
        eventually(|| http.serves("/health") && trace().is_string());
        trace().to_string()
    });
    let plugin = ConnectorPlugin::source("Endless", &[], |_| Ok(Endless));
    let mut trace = String::new();
    let until_failed = async { trace = failure.await.unwrap() };
    let worker = Worker::new().with_connector(plugin);
    worker.run_until(&settings, &[source], until_failed).await?;
    assert!(trace.contains("transaction.timeout.ms"), "{trace}");
    assert!(topic.values().is_empty());
    Ok(())
}

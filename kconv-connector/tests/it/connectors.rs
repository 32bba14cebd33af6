//! What a connector does besides its tasks.

use kconv::{Error, Params, Result, Setting, Settings, async_trait};
use kconv_connector::bench::Bench;
use kconv_connector::{
    ConnectorContext, ConnectorPlugin, NewTopic, Position, SourceConnector, SourceTask, TaskContext,
};

use crate::params;

const TABLES: Setting = Setting::list("tables", "The tables to read.");

/// Plans a task for each table that has no offset yet.
struct Tables(Settings);

#[async_trait]
impl SourceConnector for Tables {
    async fn plan_with(&self, cx: &ConnectorContext, _: usize) -> Result<Vec<Params>> {
        let (offsets, mut tasks) = (cx.read_offsets().await?, Vec::new());
        for name in self.0.list(&TABLES) {
            cx.create_topic(&NewTopic::new(name).with_partitions(3))
                .await?;
            if !offsets.contains_key(&table(name)) {
                tasks.push(Params::new().with("table", name));
            }
        }
        Ok(tasks)
    }

    async fn start(&self, _: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let table = self.0.params().get("table").unwrap();
        Err(Error::io(format!("cannot read {table}")))
    }

    fn check(&self, _: &ConnectorContext) -> Result<()> {
        match self.0.list(&TABLES).is_empty() {
            true => Err(self.0.invalid(&TABLES, "name one")),
            false => Ok(()),
        }
    }

    async fn validate(&self, _: &ConnectorContext) -> Result<()> {
        Err(self.0.invalid(&TABLES, "the server has no such table"))
    }

    async fn alter_offsets(
        &self,
        _: &ConnectorContext,
        changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        match changes.iter().all(|(it, _)| it.text("table").is_some()) {
            true => Ok(()),
            false => Err(Error::config("a partition needs a `table`")),
        }
    }
}

fn table(name: &str) -> Position {
    Position::new().with_text("table", name)
}

fn bench(settings: &str) -> Result<Bench> {
    let plugin = ConnectorPlugin::source("test.Tables", &[TABLES], |it| Ok(Tables(it.clone())));
    Bench::new(&plugin, &params(settings))
}

#[tokio::test]
async fn settings_are_checked_and_validated() -> Result<()> {
    assert_eq!(bench("").unwrap_err().setting(), Some("tables"));
    let error = bench("tables=a")?.validate().await.unwrap_err();
    assert!(error.to_string().contains("no such table"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_plan_reads_offsets_and_creates_topics() -> Result<()> {
    let bench = bench("tables=a,b")?;
    let error = bench.plan().await.unwrap_err();
    assert!(error.to_string().contains("planned 2 tasks"), "{error}");

    let done = (table("a"), Some(Position::new()));
    bench.alter_source_offsets(&[done]).await?;
    let error = bench.start_source(0).await.unwrap_err();
    assert_eq!(error.to_string(), "cannot read b");
    let topics = ["a", "b"].map(|it| NewTopic::new(it).with_partitions(3));
    assert_eq!(bench.created_topics(), topics);
    Ok(())
}

#[tokio::test]
async fn refused_offsets_change_nothing() -> Result<()> {
    let bench = bench("tables=a")?;
    let changes = [table("a"), Position::new()].map(|it| (it, Some(Position::new())));
    assert!(bench.alter_source_offsets(&changes).await.is_err());
    assert!(bench.source_offsets().is_empty());
    Ok(())
}

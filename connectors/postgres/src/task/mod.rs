//! The connector and its one task, which turns a [`ChangeStream`] into Debezium's records.

mod dead_letter;
mod metadata;
mod records;

use std::sync::Arc;

use kconv::{Error, Result, Settings, async_trait};
use kconv_connector::{
    ConnectorContext, Position, SourceConnector, SourceOffsets, SourceRecord, SourceTask,
    TaskContext,
};
use tokio::sync::Mutex;

use self::records::RecordMaker;
use crate::changes::{ChangeStream, StartRetries};
use crate::context::Metrics;
use crate::events::Offset;
use crate::settings::Config;
use crate::{checks, wire};

pub(crate) struct PostgresConnector {
    config: Arc<Config>,
    /// Each task is started by an instance of its own.
    retries: Mutex<StartRetries>,
}

struct PostgresTask {
    /// `None` once the task has stopped.
    changes: Option<ChangeStream>,
    partition: Position,
    records: RecordMaker,
    is_finished: bool,
}

impl PostgresConnector {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            config: Arc::new(Config::new(settings)?),
            retries: Mutex::default(),
        })
    }

    fn partition(&self) -> Position {
        Position::new().with_text("server", self.config.prefix())
    }

    /// An outage goes back to the worker, which reads the offsets anew before the next try. The
    /// task before this one may store and confirm more for as long as it has the slot.
    async fn connect(&self, cx: &TaskContext) -> Result<ChangeStream> {
        let offset = cx.offsets().get(&self.partition());
        let error =
            match ChangeStream::open(Arc::clone(&self.config), Metrics::new(cx)?, offset).await {
                Ok(changes) => return Ok(changes),
                Err(error) => error,
            };
        let delay = self
            .retries
            .lock()
            .await
            .delay_after(&error, &self.config)?;
        tokio::time::sleep(delay).await;
        Err(error)
    }
}

#[async_trait]
impl SourceConnector for PostgresConnector {
    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let (changes, partition) = (self.connect(cx).await?, self.partition());
        // `committed` is called only between polls, and on a quiet database a poll waits.
        let (shared, mut stored, own) = (
            Arc::clone(changes.context()),
            cx.stored_offsets(),
            partition.clone(),
        );
        cx.spawn(async move {
            while let Some(offsets) = stored.changed().await {
                if let Some(offset) = offsets.get(&own) {
                    shared.confirmations.confirm(&Offset::read(offset)?);
                }
            }
            Ok(())
        });
        Ok(Box::new(PostgresTask {
            changes: Some(changes),
            records: RecordMaker::new(&self.config, partition.clone(), cx)?,
            partition,
            is_finished: false,
        }))
    }

    fn check(&self, cx: &ConnectorContext) -> Result<()> {
        self.config.warn();
        let settings = &self.config.settings;
        Error::all(
            wire::tls_files(settings)
                .into_iter()
                .filter_map(|(setting, path)| {
                    let refusal = cx.check_path(path).err()?;
                    Some(settings.invalid(&setting, refusal.message()))
                }),
        )
    }

    async fn validate(&self, _: &ConnectorContext) -> Result<()> {
        checks::validate(&self.config).await
    }

    async fn alter_offsets(
        &self,
        _: &ConnectorContext,
        changes: &[(Position, Option<Position>)],
    ) -> Result<()> {
        let own = self.partition();
        changes.iter().try_for_each(|change| match change {
            (_, None) => Ok(()),
            (partition, Some(offset)) if *partition == own => Offset::read(offset).map(drop),
            (partition, _) => Err(Error::config(format!(
                "expected the partition {own}, found {partition}"
            ))),
        })
    }

    fn supports_exactly_once(&self) -> bool {
        true
    }

    fn defines_transaction_boundaries(&self) -> bool {
        true
    }
}

#[async_trait]
impl SourceTask for PostgresTask {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        let Some(changes) = self.changes.as_mut().filter(|_| !self.is_finished) else {
            // As in Debezium, the task of `initial_only` keeps running after its snapshot.
            return std::future::pending().await;
        };
        let batch = changes.next_batch().await?;
        self.is_finished = batch.is_none();
        batch.map_or_else(|| Ok(Vec::new()), |batch| self.records.make(&batch))
    }

    fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// The offsets that are stored as the task stops must reach the stream before it closes.
    async fn committed(&mut self, offsets: &SourceOffsets) -> Result<()> {
        match (&self.changes, offsets.get(&self.partition)) {
            (Some(changes), Some(offset)) => changes.confirm(offset),
            _ => Ok(()),
        }
    }

    async fn stop(&mut self) -> Result<()> {
        match self.changes.take() {
            Some(changes) => changes.close().await,
            None => Ok(()),
        }
    }
}

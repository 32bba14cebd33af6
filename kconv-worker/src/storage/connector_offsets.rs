//! One source's offsets: in the worker's store, and perhaps in a topic of its own.

use std::sync::Arc;
use std::time::Duration;

use kconv::text::Quoted;
use kconv::{Error, Params, Result};
use kconv_kafka::internal::{Log, LogClients};
use kconv_kafka::{Admin, Producer};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::topics::{self, Offsets};
use super::{OffsetChange, OffsetStore};
use crate::SourceOffsets;
use crate::config::offsets_topic::OffsetsTopic;

/// A request over REST may be waiting.
const OPEN_TIMEOUT: Duration = Duration::from_secs(20);

/// For each source partition the connector's own topic counts, and else the worker's store. That
/// gets a copy, so that the connector can do without its topic again.
pub(crate) struct ConnectorOffsets {
    connector: String,
    workers: Arc<dyn OffsetStore>,
    topic: Option<OffsetsTopic>,
    /// Opened at its first use. `None` inside if it is the worker's topic after all.
    own: OnceCell<Option<Log<Offsets>>>,
}

impl ConnectorOffsets {
    pub(crate) fn new(
        connector: &str,
        workers: Arc<dyn OffsetStore>,
        topic: Option<OffsetsTopic>,
    ) -> Self {
        Self {
            connector: connector.to_owned(),
            workers,
            topic,
            own: OnceCell::new(),
        }
    }

    /// All that was stored so far, by any worker.
    pub(crate) async fn read(&self) -> Result<SourceOffsets> {
        let mut offsets = self.workers.read(&self.connector).await?;
        if let Some(own) = self.own().await? {
            offsets.extend(own.read(&self.connector).await?);
        }
        Ok(offsets)
    }

    /// Returns once the changes are durable. It may be cancelled.
    pub(crate) async fn write(&self, changes: Vec<OffsetChange>) -> Result<()> {
        let Some(own) = self.own().await? else {
            return self.workers.write(&self.connector, changes).await;
        };
        // An offset is forgotten in the worker's store first, or that copy would count.
        let (forgotten, moved): (Vec<_>, _) =
            (changes.iter().cloned()).partition(|(_, offset)| offset.is_none());
        if !forgotten.is_empty() {
            self.workers.write(&self.connector, forgotten).await?;
        }
        own.write(&self.connector, changes).await?;
        self.copy(moved).await;
        Ok(())
    }

    /// Adds offsets to a task's transaction. They must have been [`read`](Self::read) before.
    pub(crate) async fn send(&self, producer: &Producer, changes: Vec<OffsetChange>) -> Result<()> {
        let Some(log) = self.own().await?.or(self.workers.as_topic()) else {
            return Err(Error::config("an offset file cannot join a transaction"));
        };
        let records = log.contents().records(&self.connector, changes);
        for record in &records {
            producer.send(&log.message(record), ()).await?;
        }
        Ok(())
    }

    /// Gives the worker's store what the connector's own topic has got. A failure loses nothing.
    pub(crate) async fn copy(&self, changes: Vec<OffsetChange>) {
        if matches!(self.own.get(), Some(Some(_)))
            && !changes.is_empty()
            && let Err(error) = self.workers.write(&self.connector, changes).await
        {
            let name = Quoted(&self.connector);
            tracing::warn!("the worker has no copy of the latest offsets of {name}: {error}");
        }
    }

    async fn own(&self) -> Result<Option<&Log<Offsets>>> {
        let Some(topic) = &self.topic else {
            return Ok(None);
        };
        let opening = timeout(OPEN_TIMEOUT, self.own.get_or_try_init(|| open(topic)));
        let too_slow = |_| Err(Error::unavailable("Kafka has not answered in time"));
        let opened = opening.await.unwrap_or_else(too_slow);
        opened.map(Option::as_ref).map_err(|error| {
            let name = Quoted(&topic.topic.name);
            error.context(format!("cannot use the offsets topic {name}"))
        })
    }
}

async fn open(own: &OffsetsTopic) -> Result<Option<Log<Offsets>>> {
    // A late copy into the very same topic would undo a later transaction's offsets.
    if let Some(worker) = &own.namesake
        && cluster_id(worker).await? == cluster_id(&own.admin).await?
    {
        return Ok(None);
    }
    let clients = Arc::new(LogClients::new(&own.producer, &own.consumer)?);
    topics::open(&own.admin, &own.topic, &clients)
        .await
        .map(Some)
}

async fn cluster_id(client: &Params) -> Result<String> {
    Admin::new(client)?.cluster_id(OPEN_TIMEOUT).await
}

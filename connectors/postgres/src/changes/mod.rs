//! A database's changes, with no worker and no Kafka.

mod reader;
mod retries;
mod start;

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use kconv::{Error, Params, Plugins, Result};
use kconv_connector::Position;
use tokio::time::timeout;

use self::reader::Reader;
pub(crate) use self::retries::StartRetries;
use crate::catalogue::slot;
use crate::context::{Confirmations, Context, Metrics};
use crate::events::{Batch, Offset};
use crate::settings::table::{self, DROP_SLOT};
use crate::settings::{Config, SnapshotMode};

/// How long closing waits for the last confirmation to be sent, and for the slot to be dropped.
const TIME_TO_CONFIRM: Duration = Duration::from_secs(2);
const TIME_TO_DROP_SLOT: Duration = Duration::from_secs(30);

/// A snapshot of a PostgreSQL database and then its changes, as typed rows.
///
/// It takes the connector's settings, and needs a Tokio runtime. The server keeps every change
/// until you [`confirm`](Self::confirm) a later checkpoint, so none is lost in a crash; those after
/// the checkpoint that you have stored come again. See the [crate's example](crate).
///
/// The lists of tables and columns apply. The settings that shape records, such as masks and
/// `decimal.handling.mode`, apply once you give a change to an
/// [`Emitter`](kconv::debezium::Emitter).
pub struct ChangeStream {
    cx: Arc<Context>,
    /// The reading of the next batch. It is kept here, so that a cancelled call loses nothing.
    reading: Reading,
}

type Reading = Pin<Box<dyn Future<Output = (Box<Reader>, Result<Option<Batch>>)> + Send>>;

impl ChangeStream {
    /// Connects, and creates the publication and the slot if the settings ask for that. `offset`
    /// is the last [checkpoint](crate::Event::Checkpoint) that you have stored, if any.
    ///
    /// # Errors
    ///
    /// - A configuration error for bad settings, or if the slot cannot give the changes that
    ///   follow `offset`.
    /// - [`Denied`](kconv::ErrorKind::Denied) for a wrong password or a missing right.
    /// - [`Unavailable`](kconv::ErrorKind::Unavailable) if the server is down or the slot is in
    ///   use. This call does not try again.
    pub async fn connect(params: &Params, offset: Option<&Position>) -> Result<Self> {
        let config = Config::new(&Plugins::new().read_settings(params, &table::all())?)?;
        config.warn();
        Self::open(Arc::new(config), Metrics::default(), offset).await
    }

    /// Waits for more events. It gives `None` only after the snapshot of
    /// `snapshot.mode=initial_only`. It may be cancelled, and then goes on at the next call.
    ///
    /// After an outage it connects again, as often as `errors.max.retries` allows, and goes on
    /// after the last event that it has given. Only a snapshot starts again.
    ///
    /// # Errors
    ///
    /// Those of [`connect`](Self::connect), but an outage that outlasts the retries is
    /// [`Io`](kconv::ErrorKind::Io).
    pub async fn next_batch(&mut self) -> Result<Option<Batch>> {
        let (reader, batch) = self.reading.as_mut().await;
        self.reading = read(reader);
        batch
    }

    /// Says that a checkpoint and all the events before it are stored, so the server may forget
    /// them. It does not wait.
    ///
    /// # Errors
    ///
    /// A configuration error if `offset` is no checkpoint of a PostgreSQL stream.
    pub fn confirm(&self, offset: &Position) -> Result<()> {
        self.cx.confirmations.confirm(&Offset::read(offset)?);
        Ok(())
    }

    /// Sends the last confirmation and closes the connections. Dropping the stream does that too,
    /// but does not wait for it, and does not obey `slot.drop.on.stop`.
    ///
    /// # Errors
    ///
    /// If the slot was to be dropped, and could not be.
    pub async fn close(self) -> Result<()> {
        let Self { cx, reading } = self;
        drop(reading);
        // A confirmation that is lost only leaves the slot behind the offset.
        let _ = timeout(TIME_TO_CONFIRM, cx.confirmations.unsubscribed()).await;
        cx.metrics.connected.set(0.0);
        if !cx.config.settings.boolean(&DROP_SLOT)
            || cx.config.snapshot_mode() == SnapshotMode::InitialOnly
        {
            return Ok(());
        }
        let dropped = timeout(TIME_TO_DROP_SLOT, slot::remove(&cx.config)).await;
        dropped.unwrap_or_else(|_| Err(Error::io("cannot drop the slot, since it is still in use")))
    }

    pub(crate) async fn open(
        config: Arc<Config>,
        metrics: Metrics,
        offset: Option<&Position>,
    ) -> Result<Self> {
        let offset = offset.map(Offset::read).transpose()?;
        let cx = Arc::new(Context {
            config,
            metrics,
            confirmations: Confirmations::default(),
        });
        let reader = Box::new(Reader::open(Arc::clone(&cx), offset).await?);
        Ok(Self {
            cx,
            reading: read(reader),
        })
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.cx
    }
}

impl fmt::Debug for ChangeStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slot = self.cx.config.slot();
        f.debug_struct("ChangeStream")
            .field("slot", &slot)
            .finish_non_exhaustive()
    }
}

fn read(mut reader: Box<Reader>) -> Reading {
    Box::pin(async move {
        let batch = reader.next().await;
        (reader, batch)
    })
}

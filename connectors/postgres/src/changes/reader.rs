//! Takes a snapshot, streams, and connects again after an outage.

use std::sync::Arc;

use kconv::retry::Backoff;
use kconv::{Error, ErrorKind, Result, Retrying};

use super::retries::{self, outage_policy};
use super::start::{Occasion, Start};
use crate::catalogue::publication::{self, Publication};
use crate::catalogue::slot::{self, Slot};
use crate::catalogue::{ServerState, check_table_count, list_tables};
use crate::context::Context;
use crate::events::{Batch, Offset, Stage};
use crate::protocol::Lsn;
use crate::settings::SnapshotMode;
use crate::settings::table::PUBLICATION;
use crate::snapshot::{Scope, Snapshot};
use crate::stream::{PartlyGiven, Stream, StreamStart};
use crate::wire::{Connection, Purpose};

pub(super) struct Reader {
    cx: Arc<Context>,
    phase: Phase,
    /// The last checkpoint that was handed out. A new connection goes on from there, since all
    /// before it is on its way to be stored.
    offset: Option<Offset>,
    partly_given: Option<PartlyGiven>,
    /// Since the last batch.
    backoff: Option<Backoff>,
    /// Until there is a connection again. On a quiet database no batch follows.
    retrying: Retrying,
}

enum Phase {
    Disconnected,
    Snapshot(Box<Snapshot>),
    Stream(Box<Stream>),
    /// After the snapshot of `initial_only`.
    Ended,
}

impl Reader {
    /// Connects, and does not try again.
    pub(super) async fn open(cx: Arc<Context>, offset: Option<Offset>) -> Result<Self> {
        let mut reader = Self {
            cx,
            phase: Phase::Disconnected,
            offset,
            partly_given: None,
            backoff: None,
            retrying: Retrying::default(),
        };
        reader.connect(Occasion::Start).await?;
        Ok(reader)
    }

    pub(super) async fn next(&mut self) -> Result<Option<Batch>> {
        loop {
            let error = match self.try_next().await {
                Ok(batch) => {
                    self.backoff = None;
                    return Ok(batch);
                }
                Err(error) => error,
            };
            let phase = std::mem::replace(&mut self.phase, Phase::Disconnected);
            self.cx.metrics.connected.set(0.0);
            if error.kind() != ErrorKind::Unavailable
                && !matches!(phase, Phase::Stream(_))
                && self.give_up_blocking_snapshot(&error)?
            {
                continue;
            }
            drop(phase);
            let backoff = self
                .backoff
                .get_or_insert_with(|| outage_policy(&self.cx.config).start());
            let Some(delay) = backoff.delay_after(&error) else {
                return Err(retries::final_error(error));
            };
            self.retrying.note(&error);
            tracing::warn!("connecting again in {} ms: {error}", delay.as_millis());
            tokio::time::sleep(delay).await;
        }
    }

    async fn try_next(&mut self) -> Result<Option<Batch>> {
        loop {
            let batch = match &mut self.phase {
                Phase::Snapshot(snapshot) if !snapshot.is_over() => snapshot.next().await?,
                Phase::Stream(stream) if !stream.is_over() => {
                    let batch = stream.next().await?;
                    self.partly_given = stream.partly_given();
                    batch
                }
                Phase::Ended => return Ok(None),
                _ => {
                    self.disconnect().await;
                    Box::pin(self.connect(Occasion::Reconnection)).await?;
                    self.retrying = Retrying::default();
                    continue;
                }
            };
            if let Some(offset) = batch.last_checkpoint() {
                self.cx.confirmations.hand_out(offset);
                self.offset = Some(offset.clone());
            }
            return Ok(Some(batch));
        }
    }

    async fn disconnect(&mut self) {
        if let Phase::Snapshot(snapshot) = std::mem::replace(&mut self.phase, Phase::Disconnected) {
            snapshot.close().await;
        }
    }

    async fn connect(&mut self, occasion: Occasion) -> Result<()> {
        let cx = Arc::clone(&self.cx);
        let is_only_snapshot = cx.config.snapshot_mode() == SnapshotMode::InitialOnly;
        let finished = self
            .offset
            .clone()
            .filter(|it| it.stage != Stage::InSnapshot);
        let blocking = finished
            .as_ref()
            .map(Offset::progress)
            .transpose()?
            .unwrap_or_default()
            .blocking;
        self.phase = match finished {
            Some(_) if is_only_snapshot => Phase::Ended,
            // At the start the slot is checked first, and the stream then makes way at once.
            Some(offset) if !blocking.is_empty() && occasion == Occasion::Reconnection => {
                Phase::Snapshot(Box::new(
                    Snapshot::begin(&cx, Scope::Signalled(&blocking), None, offset).await?,
                ))
            }
            _ => {
                let mut sql = Connection::open(&cx.config.settings, Purpose::Sql).await?;
                if occasion == Occasion::Start {
                    check_table_count(&mut sql, &cx.config).await?;
                }
                match is_only_snapshot {
                    true => {
                        let end_of_log = ServerState::read(&mut sql).await?.end_of_log;
                        sql.close().await;
                        self.begin_snapshot(end_of_log, None).await?
                    }
                    false => self.connect_to_slot(sql, occasion).await?,
                }
            }
        };
        cx.metrics
            .connected
            .set(f64::from(!matches!(self.phase, Phase::Ended)));
        Ok(())
    }

    async fn connect_to_slot(&mut self, mut sql: Connection, occasion: Occasion) -> Result<Phase> {
        let (cx, config) = (Arc::clone(&self.cx), &*Arc::clone(&self.cx.config));
        let slot = Slot::read(&mut sql, config).await?;
        slot.iter()
            .try_for_each(|slot| slot.check_is_free(config))?;
        let server = ServerState::read(&mut sql).await?;
        server.check_wal_level()?;
        let start = Start::choose(
            config,
            occasion,
            self.offset.as_ref(),
            slot.as_ref(),
            server.end_of_log,
        )?;
        if occasion == Occasion::Start || start.lsn.is_none() {
            self.prepare_publication(&mut sql, &start).await?;
        }
        match &self.offset {
            // This one has been stored, and after a crash the slot may not have heard of it.
            Some(offset) if start.follows_offset && occasion == Occasion::Start => {
                cx.confirmations.hand_out(offset);
                cx.confirmations.confirm(offset);
            }
            _ if start.follows_offset => {}
            _ => {
                cx.confirmations.forget();
                self.partly_given = None;
            }
        }

        let confirmed = slot
            .as_ref()
            .and_then(|it| it.confirmed)
            .unwrap_or_default();
        let (lsn, new_slot) = match start.lsn {
            Some(lsn) => (lsn, None),
            None => {
                if slot.is_some() {
                    slot::remove(config).await?;
                }
                let new_slot = slot::create(config, &server).await?;
                (new_slot.consistent_point, Some(new_slot))
            }
        };
        let phase = if start.takes_snapshot {
            sql.close().await;
            self.begin_snapshot(lsn, new_slot.as_ref().map(|it| it.snapshot_name.as_str()))
                .await
        } else {
            let finished = self
                .offset
                .take()
                .filter(|it| it.stage != Stage::InSnapshot);
            let offset =
                finished.map_or_else(|| Offset::new(Stage::AfterSnapshot, lsn), |it| it.at(lsn));
            self.offset = Some(offset.clone());
            let start = StreamStart {
                offset,
                confirmed,
                partly_given: self.partly_given,
            };
            Stream::open(&cx, sql, &server, start)
                .await
                .map(Box::new)
                .map(Phase::Stream)
        };
        if let Some(new_slot) = new_slot {
            new_slot.connection.close().await;
        }
        phase
    }

    /// The publication comes before the slot, since pgoutput looks it up as of each change.
    async fn prepare_publication(&self, sql: &mut Connection, start: &Start) -> Result<()> {
        let config = &self.cx.config;
        let (existing, tables) = (
            Publication::read(sql, config).await?,
            list_tables(sql, config).await?,
        );
        if existing.is_none() && start.follows_offset {
            let problem = "there is no such publication, and a new one could not give the changes since the stored offset";
            let help = "correct the name, or drop the slot and reset the connector's offsets";
            return Err(config
                .settings
                .invalid(&PUBLICATION, problem)
                .with_help(help));
        }
        let mut statements = Vec::new();
        for table in &tables {
            statements.extend(publication::identity_statement(config, table)?);
        }
        statements.extend(publication::statement(config, existing.as_ref(), &tables)?);
        for statement in statements {
            publication::apply(sql, &statement).await?;
        }
        publication::warn_of_gaps(config, existing.as_ref(), &tables);
        Ok(())
    }

    /// The stream will start at `lsn`.
    async fn begin_snapshot(&mut self, lsn: Lsn, exported: Option<&str>) -> Result<Phase> {
        let progress = self.offset.take().and_then(|it| it.progress);
        let offset = Offset {
            progress,
            ..Offset::new(Stage::InSnapshot, lsn)
        };
        self.offset = Some(offset.clone());
        let snapshot = Snapshot::begin(&self.cx, Scope::Initial, exported, offset).await?;
        Ok(Phase::Snapshot(Box::new(snapshot)))
    }

    /// A signal with a bad filter would stay in the offset, and fail the task at every start.
    /// Says whether there was one.
    fn give_up_blocking_snapshot(&mut self, error: &Error) -> Result<bool> {
        let Some(offset) = self
            .offset
            .as_mut()
            .filter(|it| it.stage != Stage::InSnapshot)
        else {
            return Ok(false);
        };
        let mut progress = offset.progress()?;
        if std::mem::take(&mut progress.blocking).is_empty() {
            return Ok(false);
        }
        offset.progress = progress.text();
        tracing::error!("the blocking snapshot is given up: {error}");
        self.cx.metrics.failed_signals.add(1);
        Ok(true)
    }
}

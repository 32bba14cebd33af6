//! Reading tables whole, as of one moment.

mod plan;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kconv::debezium::Table;
use kconv::text::Quoted;
use kconv::{Error, Result};
use serde::Deserialize;
use tokio::task::JoinSet;

use self::plan::PlannedTable;
pub(crate) use self::plan::Scope;
use crate::catalogue::{begin_reading, slot};
use crate::context::Context;
use crate::events::{self, Batch, Entry, Layout, Offset, Place, Row, Stage};
use crate::settings::table::STATUS_INTERVAL;
use crate::wire::{Connection, Purpose, Reply};

/// A snapshot cannot be resumed, but its checkpoints bound the transactions of an exactly-once worker.
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

/// One transaction that reads some tables, one after the other.
pub(crate) struct Snapshot {
    cx: Arc<Context>,
    sql: Connection,
    tables: VecDeque<PlannedTable>,
    reading: Option<Reading>,
    /// A row waits for the next one, which shows whether it was the last.
    held: Option<HeldRow>,
    has_begun: bool,
    place: Place,
    /// The offset until the last row.
    offset: Offset,
    /// The offset after it, until it has been handed out.
    final_offset: Option<Offset>,
    next_checkpoint: Instant,
    /// Dropping it stops the measuring of the slot's lag.
    _monitor: JoinSet<Result<()>>,
}

/// A table whose query is under way.
struct Reading {
    table: Table,
    /// Known once the server has named the columns.
    layout: Option<Arc<Layout>>,
    /// The word for its next row, unless that turns out to be a last one.
    word: &'static str,
}

struct HeldRow {
    row: Row,
    is_last_of_table: bool,
}

#[derive(Deserialize)]
struct Moment {
    xid: i64,
}

impl Snapshot {
    /// Reads as of the `exported` snapshot of a new slot, or as of now. `offset` holds meanwhile.
    pub(crate) async fn begin(
        cx: &Arc<Context>,
        scope: Scope<'_>,
        exported: Option<&str>,
        mut offset: Offset,
    ) -> Result<Self> {
        let mut sql = Connection::open(&cx.config.settings, Purpose::Sql).await?;
        begin_reading(&mut sql, exported).await?;
        // `txid_current` would fail on a standby.
        let Moment { xid } = sql
            .select_one("SELECT txid_snapshot_xmax(txid_current_snapshot()) AS xid")
            .await?;
        let tables = plan::tables(&mut sql, &cx.config, scope).await?;
        tracing::info!("a snapshot of {} tables begins", tables.len());
        let expected = tables.iter().map(|it| it.listed.estimated_rows);
        cx.metrics
            .snapshot_rows_expected
            .set(expected.fold(0.0, |sum, it| sum + it));

        (offset.xid, offset.time) = (Some(xid), events::now());
        let mut monitor = JoinSet::new();
        monitor.spawn(measure_lag(Arc::clone(cx)));
        Ok(Self {
            cx: Arc::clone(cx),
            sql,
            tables,
            reading: None,
            held: None,
            has_begun: false,
            place: Place {
                xid: offset.xid,
                ..Place::logged(offset.lsn, None, offset.time)
            },
            final_offset: Some(final_offset(&offset)?),
            offset,
            next_checkpoint: Instant::now(),
            _monitor: monitor,
        })
    }

    /// Whether the last batch has been given.
    pub(crate) fn is_over(&self) -> bool {
        self.final_offset.is_none()
    }

    pub(crate) async fn close(self) {
        self.sql.close().await;
    }

    pub(crate) async fn next(&mut self) -> Result<Batch> {
        let mut batch = Batch::new();
        while !batch.has_enough() {
            let reply = match (&self.reading, self.sql.buffered_reply()) {
                (_, Err(error)) => return Err(self.locate(error)),
                (_, Ok(Some(reply))) => reply,
                // What has arrived is handed on before any wait, since a query may stall.
                _ if !batch.is_empty() => break,
                (Some(_), _) => self.sql.reply().await.map_err(|error| self.locate(error))?,
                (None, _) => match self.tables.pop_front() {
                    Some(table) => {
                        self.start_table(table).await?;
                        continue;
                    }
                    None => {
                        // The locks must not outlast the reading, even if the task is paused now.
                        self.sql.execute("ROLLBACK").await?;
                        return Ok(self.last_batch());
                    }
                },
            };
            self.take(reply, &mut batch);
        }
        if self.next_checkpoint <= Instant::now() {
            self.next_checkpoint = Instant::now() + CHECKPOINT_INTERVAL;
            batch.push(Entry::Checkpoint(self.offset.clone()));
        }
        Ok(batch)
    }

    async fn start_table(&mut self, planned: PlannedTable) -> Result<()> {
        self.cx
            .metrics
            .snapshot_tables_left
            .set((self.tables.len() + 1) as f64);
        let (table, query) = planned.prepare(&mut self.sql, &self.cx.config).await?;
        let word = if self.has_begun {
            "first_in_data_collection"
        } else {
            "first"
        };
        self.reading = Some(Reading {
            table,
            layout: None,
            word,
        });
        self.has_begun = true;
        self.sql.send(&query).await
    }

    #[inline]
    fn take(&mut self, reply: Reply, batch: &mut Batch) {
        match (reply, &mut self.reading) {
            (
                Reply::Row(bytes),
                Some(Reading {
                    layout: Some(layout),
                    word,
                    ..
                }),
            ) => {
                let (size, mut place) = (bytes.len(), self.place.clone());
                place.snapshot = std::mem::replace(word, "true");
                let row = Row::selected(layout, bytes, place);
                if let Some(mut held) = self.held.replace(HeldRow {
                    row,
                    is_last_of_table: false,
                }) {
                    // The first row of all keeps its word.
                    if held.is_last_of_table && held.row.place.snapshot != "first" {
                        held.row.place.snapshot = "last_in_data_collection";
                    }
                    batch.push(Entry::Row(held.row));
                }
                batch.count_bytes(size);
                self.cx.metrics.snapshot_rows.add(1);
            }
            (Reply::Columns(names), Some(reading)) => {
                let layout = Layout::new(reading.table.clone(), names.iter().map(String::as_str));
                reading.layout = Some(Arc::new(layout));
            }
            (Reply::Done, reading) => {
                *reading = None;
                if let Some(held) = &mut self.held {
                    held.is_last_of_table = true;
                }
            }
            _ => {}
        }
    }

    fn last_batch(&mut self) -> Batch {
        let mut batch = Batch::new();
        if let Some(HeldRow { mut row, .. }) = self.held.take() {
            row.place.snapshot = "last";
            batch.push(Entry::Row(row));
        }
        if let Some(offset) = self.final_offset.take() {
            batch.push(Entry::Checkpoint(offset));
        }
        self.cx.metrics.snapshot_tables_left.set(0.0);
        tracing::info!("the snapshot has been read");
        batch
    }

    #[cold]
    fn locate(&self, error: Error) -> Error {
        let Some(Reading { table, .. }) = &self.reading else {
            return error;
        };
        let name = format!("{}.{}", table.schema(), table.name());
        error.context(format!("cannot read {}", Quoted(&name)))
    }
}

/// A blocking snapshot leaves the stream where it was.
fn final_offset(during: &Offset) -> Result<Offset> {
    let mut offset = during.clone();
    if offset.stage == Stage::InSnapshot {
        offset.stage = Stage::AfterSnapshot;
    } else {
        let mut progress = offset.progress()?;
        progress.blocking.clear();
        offset.progress = progress.text();
    }
    Ok(offset)
}

/// The slot holds the log for as long as the snapshot takes. A failure only ends the measuring.
async fn measure_lag(cx: Arc<Context>) -> Result<()> {
    let interval = cx.config.duration(&STATUS_INTERVAL);
    tokio::time::sleep(interval).await;
    let mut sql = Connection::open(&cx.config.settings, Purpose::Sql).await?;
    loop {
        cx.metrics
            .slot_lag
            .set(slot::lag(&mut sql, &cx.config).await?);
        tokio::time::sleep(interval).await;
    }
}

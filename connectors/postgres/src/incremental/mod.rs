//! Snapshots that signals ask for, read in chunks beside the stream.
//!
//! A chunk is put into the stream before the first transaction that it does not show, or once the
//! stream has reached the end of the log as it was then. So no row of a chunk follows a newer change
//! of that row, and none has to be left out.

mod chunk;
mod signal;

use std::collections::VecDeque;
use std::sync::Arc;

use kconv::text::{Printable, Quoted};
use kconv::{Error, ErrorKind, Result};
use tokio::time::Instant;
use uuid::Uuid;

use self::chunk::{Chunk, ChunkReader};
pub(crate) use self::signal::Signal;
use self::signal::{Command, Options, SnapshotKind, WINDOW_CLOSE, WINDOW_OPEN};
use crate::catalogue::{ListedTable, ServerState, VISIBILITY_DELAY, list_tables};
use crate::context::Context;
use crate::events::{self, Batch, Entry, Offset, Place, Progress, Request, Row};
use crate::protocol::Lsn;
use crate::settings::table::{CHUNK_SIZE, READ_ONLY, SIGNAL_TABLE, WATERMARKS};
use crate::wire::{Connection, identifier, literal};

/// How many streamed transactions are remembered. Far fewer can be committing at once.
const RECENT_TRANSACTIONS: usize = 1024;

pub(crate) struct Incremental {
    cx: Arc<Context>,
    progress: Progress,
    /// `progress` as an offset holds it.
    progress_text: Option<Arc<str>>,
    /// For the first of the requested tables.
    reader: Option<ChunkReader>,
    /// A chunk that waits for its place in the stream, and the end of the log when it was read.
    waiting: Option<(Chunk, Lsn)>,
    next_read: Instant,
    recent: VecDeque<u32>,
    /// Whether a table was given up since the last checkpoint.
    has_given_up: bool,
}

impl Incremental {
    pub(crate) fn new(cx: &Arc<Context>, offset: &Offset) -> Result<Self> {
        let mut incremental = Self {
            cx: Arc::clone(cx),
            progress: offset.progress()?,
            progress_text: None,
            reader: None,
            waiting: None,
            next_read: Instant::now(),
            recent: VecDeque::new(),
            has_given_up: false,
        };
        incremental.note_progress();
        Ok(incremental)
    }

    pub(crate) fn progress(&self) -> Option<Arc<str>> {
        self.progress_text.clone()
    }

    pub(crate) fn wants_blocking_snapshot(&self) -> bool {
        !self.progress.blocking.is_empty()
    }

    /// When [`read_chunk`](Self::read_chunk) is to be called, if at all.
    pub(crate) fn next_chunk_time(&self) -> Option<Instant> {
        let has_work = !self.progress.incremental.is_empty() && !self.progress.is_paused;
        (has_work && self.waiting.is_none()).then_some(self.next_read)
    }

    /// It fails only with an outage. A bad signal must not stop the stream, where it would stay.
    pub(crate) async fn obey(&mut self, signal: &Signal, sql: &mut Connection) -> Result<()> {
        if let Err(error) = self.try_to_obey(signal, sql).await {
            self.give_up(
                error.context(format!("the signal {} is not obeyed", Quoted(&signal.id))),
            )?;
        }
        // The chunk may be of a table that is no longer wanted.
        (self.reader, self.waiting) = (None, None);
        self.note_progress();
        Ok(())
    }

    /// Reads the next chunk, which then waits. It fails only with an outage.
    pub(crate) async fn read_chunk(&mut self, sql: &mut Connection) -> Result<()> {
        let Some(request) = self.progress.incremental.front().cloned() else {
            return Ok(());
        };
        match self.try_to_read(&request, sql).await {
            // Such a chunk would undo a change that has been handed out.
            Ok((chunk, _)) if !self.recent.iter().all(|&xid| chunk.seen.includes(xid)) => {
                self.next_read = Instant::now() + VISIBILITY_DELAY;
            }
            Ok(waiting) => self.waiting = Some(waiting),
            Err(error) => {
                self.give_up(error.context(format!(
                    "the snapshot of {} is given up",
                    Quoted(&request.table)
                )))?;
                self.finish_table();
                self.note_progress();
                self.has_given_up = true;
            }
        }
        Ok(())
    }

    /// Is told of each transaction before its events. Says whether a checkpoint is due.
    pub(crate) fn release_before(&mut self, xid: u32, batch: &mut Batch) -> bool {
        if self.recent.len() == RECENT_TRANSACTIONS {
            self.recent.pop_front();
        }
        self.recent.push_back(xid);
        let due = self.waiting.take_if(|(chunk, _)| !chunk.seen.includes(xid));
        due.map(|(chunk, _)| self.release(chunk, batch)).is_some()
    }

    /// Is told how far the stream is, between transactions. Says whether a checkpoint is due.
    pub(crate) fn release_at(&mut self, lsn: Lsn, batch: &mut Batch) -> bool {
        let due = self.waiting.take_if(|(_, end_of_log)| *end_of_log <= lsn);
        let is_released = due.map(|(chunk, _)| self.release(chunk, batch)).is_some();
        std::mem::take(&mut self.has_given_up) || is_released
    }

    fn release(&mut self, chunk: Chunk, batch: &mut Batch) {
        self.cx.metrics.snapshot_rows.add(chunk.rows.len() as u64);
        let place = Place {
            lsn: None,
            snapshot: "incremental",
            ..Place::logged(Lsn(0), None, events::now())
        };
        for bytes in chunk.rows {
            let size = bytes.len();
            batch.push(Entry::Row(Row::selected(
                &chunk.layout,
                bytes,
                place.clone(),
            )));
            batch.count_bytes(size);
        }
        match (chunk.rest, self.progress.incremental.front_mut()) {
            (Some(rest), Some(request)) => request.range = Some(rest),
            _ => self.finish_table(),
        }
        self.note_progress();
    }

    fn finish_table(&mut self) {
        self.reader = None;
        if let Some(request) = self.progress.incremental.pop_front() {
            tracing::info!(
                "the incremental snapshot of {} has ended",
                Quoted(&request.table)
            );
        }
    }

    async fn try_to_obey(&mut self, signal: &Signal, sql: &mut Connection) -> Result<()> {
        match signal.command()? {
            Command::Execute(options) => self.add_tables(&options, sql).await?,
            Command::Stop(options) => {
                let (tables, mut kept) = (options.tables()?, VecDeque::new());
                for request in &self.progress.incremental {
                    if !tables
                        .as_ref()
                        .map_or(Ok(true), |it| it.matches(&request.table))?
                    {
                        kept.push_back(request.clone());
                    }
                }
                self.progress.incremental = kept;
            }
            Command::Pause => self.progress.is_paused = true,
            Command::Resume => self.progress.is_paused = false,
            Command::Log(message) => tracing::info!("{}", Printable(&message)),
        }
        Ok(())
    }

    async fn add_tables(&mut self, options: &Options, sql: &mut Connection) -> Result<()> {
        let wanted = options
            .tables()?
            .ok_or_else(|| Error::config("it has no `data-collections`"))?;
        let mut requests = Vec::new();
        for table in self
            .readable_tables(sql)
            .await?
            .iter()
            .map(ListedTable::full_name)
        {
            if wanted.matches(&table)? {
                requests.push(Request {
                    filter: options.filter(&table)?,
                    surrogate_key: options.surrogate_key.clone(),
                    range: None,
                    table,
                });
            }
        }
        if requests.is_empty() {
            return Err(Error::config(
                "its `data-collections` match no captured table",
            ));
        }
        match options.kind {
            SnapshotKind::Incremental => self.progress.incremental.extend(requests),
            SnapshotKind::Blocking => self.progress.blocking.extend(requests),
        }
        Ok(())
    }

    async fn readable_tables(&self, sql: &mut Connection) -> Result<Vec<ListedTable>> {
        let config = &self.cx.config;
        let mut tables = list_tables(sql, config).await?;
        // The signal table grows by the marks of each chunk.
        tables.retain(|it| {
            it.is_captured && !it.is_narrowed_elsewhere && !config.is_signal_table(&it.full_name())
        });
        Ok(tables)
    }

    async fn try_to_read(
        &mut self,
        request: &Request,
        sql: &mut Connection,
    ) -> Result<(Chunk, Lsn)> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => {
                let mut tables = self.readable_tables(sql).await?.into_iter();
                let table = tables.find(|it| it.full_name() == request.table);
                ChunkReader {
                    table: table.ok_or_else(|| Error::config("it is no captured table"))?,
                    size: self.cx.config.settings.size(&CHUNK_SIZE),
                }
            }
        };
        let marks = self.window_marks();
        mark(sql, marks.as_ref().map(|[open, _]| open)).await?;
        let chunk = reader.read(sql, &self.cx.config, request).await;
        let closed = mark(sql, marks.as_ref().map(|[_, close]| close)).await;
        let chunk = chunk.and_then(|chunk| closed.map(|()| chunk))?;
        self.reader = Some(reader);
        let server = ServerState::read(sql).await?;
        // A standby does not say which transactions a chunk lacks, so there it comes before all.
        let due = match server.is_standby {
            true => Lsn(0),
            false => server.end_of_log,
        };
        Ok((chunk, due))
    }

    /// The statements with which Debezium marks a chunk's start and end in the signal table.
    fn window_marks(&self) -> Option<[String; 2]> {
        let settings = &self.cx.config.settings;
        let table = settings
            .get(&SIGNAL_TABLE)
            .filter(|_| !settings.boolean(&READ_ONLY))?;
        let (schema, name) = table.split_once('.')?;
        let (table, id) = (
            format!("{}.{}", identifier(schema), identifier(name)),
            Uuid::new_v4(),
        );
        let [open, close] = ["open", "close"].map(|end| literal(&format!("{id}-{end}")));
        Some([
            format!("INSERT INTO {table} VALUES ({open}, '{WINDOW_OPEN}', NULL)"),
            match settings.choice(&WATERMARKS) {
                "insert_delete" => format!("DELETE FROM {table} WHERE id = {open}"),
                _ => format!("INSERT INTO {table} VALUES ({close}, '{WINDOW_CLOSE}', NULL)"),
            },
        ])
    }

    fn give_up(&self, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::Unavailable {
            return Err(error);
        }
        tracing::error!("{error}");
        self.cx.metrics.failed_signals.add(1);
        Ok(())
    }

    fn note_progress(&mut self) {
        let left = self.progress.incremental.len();
        // As in Debezium, a pause holds only for a snapshot that is under way.
        self.progress.is_paused &= left > 0;
        self.progress_text = self.progress.text();
        self.cx.metrics.snapshot_tables_left.set(left as f64);
    }
}

async fn mark(sql: &mut Connection, statement: Option<&String>) -> Result<()> {
    let Some(statement) = statement else {
        return Ok(());
    };
    let help = "let the user write to the signal table, or set `read.only=true`";
    sql.execute(statement)
        .await
        .map_err(|error| match error.kind() {
            ErrorKind::Unavailable => error,
            _ => error.with_help(help),
        })
}

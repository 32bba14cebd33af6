//! Following the log: whole transactions, with a checkpoint after each.

mod link;
mod relations;
mod transaction;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kconv::debezium::Operation;
use kconv::{Error, ErrorKind, Result};
use tokio::sync::Mutex;
use tokio::time::Instant;

use self::link::Link;
use self::relations::Relations;
use self::transaction::OpenTransaction;
pub(crate) use self::transaction::PartlyGiven;
use crate::catalogue::ServerState;
use crate::context::Context;
use crate::events::{Batch, Entry, Image, Offset, Origin, Place, Row, Stage};
use crate::incremental::{Incremental, Signal};
use crate::protocol::Lsn;
use crate::protocol::pgoutput::{Change, Message, Packet, Tuple};
use crate::settings::table::{HEARTBEAT_INTERVAL, HEARTBEAT_QUERY, TRANSACTIONS};
use crate::wire::Connection;

/// One replication connection, from an offset until it fails or a blocking snapshot is asked for.
pub(crate) struct Stream {
    cx: Arc<Context>,
    link: Link,
    /// For the catalogue, heartbeats and incremental snapshots. The link uses it too.
    sql: Arc<Mutex<Connection>>,
    relations: Relations,
    incremental: Incremental,
    transaction: Option<OpenTransaction>,
    /// A transaction that an earlier connection was cut off in, until it comes again.
    awaited: Option<PartlyGiven>,
    last_commit: Option<Lsn>,
    /// The latest place between two transactions.
    offset: Offset,
    /// Whether that is further than the last checkpoint.
    has_moved: bool,
    /// When a checkpoint may next be given for no other reason than that.
    next_quiet_checkpoint: Instant,
    quiet_interval: Duration,
    next_heartbeat: Option<Instant>,
    marks_transactions: bool,
}

/// Where a stream starts.
pub(crate) struct StreamStart {
    pub(crate) offset: Offset,
    /// What the slot has confirmed.
    pub(crate) confirmed: Lsn,
    pub(crate) partly_given: Option<PartlyGiven>,
}

impl Stream {
    pub(crate) async fn open(
        cx: &Arc<Context>,
        sql: Connection,
        server: &ServerState,
        start: StreamStart,
    ) -> Result<Self> {
        let (sql, offset) = (Arc::new(Mutex::new(sql)), start.offset);
        let has_heartbeats = !cx.config.duration(&HEARTBEAT_INTERVAL).is_zero();
        Ok(Self {
            cx: Arc::clone(cx),
            incremental: Incremental::new(cx, &offset)?,
            link: Link::open(cx, &sql, server, offset.lsn, start.confirmed).await?,
            sql,
            relations: Relations::default(),
            transaction: None,
            awaited: start.partly_given,
            last_commit: offset.last_commit(),
            offset,
            has_moved: false,
            next_quiet_checkpoint: Instant::now(),
            quiet_interval: server.status_interval(&cx.config),
            next_heartbeat: has_heartbeats.then(Instant::now),
            marks_transactions: cx.config.settings.boolean(&TRANSACTIONS),
        })
    }

    /// Whether the last checkpoint asks for a blocking snapshot, which the stream must make way for.
    pub(crate) fn is_over(&self) -> bool {
        self.incremental.wants_blocking_snapshot()
    }

    /// How much of an unfinished transaction the batches so far have covered.
    pub(crate) fn partly_given(&self) -> Option<PartlyGiven> {
        self.transaction
            .as_ref()
            .map(OpenTransaction::partly_given)
            .or(self.awaited)
    }

    /// A batch ends between two transactions, unless one is too large for it.
    pub(crate) async fn next(&mut self) -> Result<Batch> {
        let mut batch = Batch::new();
        loop {
            let is_between = self.transaction.is_none() && self.awaited.is_none();
            if is_between && !self.is_over() {
                self.between_transactions(&mut batch).await?;
            }
            if batch.is_full() || is_between && (batch.has_enough() || self.is_over()) {
                return Ok(batch);
            }
            match self.link.buffered()? {
                Some(packet) => self.take(&packet, &mut batch).await?,
                None if is_between && !batch.is_empty() => return Ok(batch),
                None => {
                    self.link
                        .fill(self.deadline().filter(|_| is_between))
                        .await?
                }
            }
        }
    }

    async fn take(&mut self, packet: &Bytes, batch: &mut Batch) -> Result<()> {
        match Packet::parse(packet)? {
            Packet::Keepalive { lsn, wants_reply } => {
                if wants_reply {
                    self.link.request_status();
                }
                if self.transaction.is_none() {
                    self.advance(lsn);
                }
            }
            Packet::Data { lsn, message } => match message {
                Message::Change(change) => self.change(&change, lsn, packet, batch)?,
                Message::Begin {
                    commit_lsn,
                    time,
                    xid,
                } => self.begin(OpenTransaction::new(commit_lsn, xid, time), lsn, batch),
                Message::Commit { end_lsn } => self.commit(end_lsn, batch).await?,
                Message::Origin { lsn, name } => {
                    current(&mut self.transaction)?.origin = Some(Arc::new(Origin {
                        name: name.into(),
                        lsn,
                    }));
                }
                Message::Relation(relation) => {
                    let xid = current(&mut self.transaction)?.xid;
                    Box::pin(
                        self.relations
                            .add(&relation, xid, &self.sql, &self.cx.config),
                    )
                    .await?
                }
                Message::Type { oid, schema, name } => self.relations.add_type(oid, schema, name),
                Message::Truncate { relations } => self.truncate(&relations, lsn, batch)?,
                Message::Logical {
                    is_transactional,
                    prefix,
                    content,
                } => {
                    let is_published = self.cx.config.publishes_message(prefix)?;
                    let entry = |place| Entry::Message {
                        prefix: prefix.into(),
                        content: packet.slice_ref(content),
                        place,
                    };
                    match is_transactional {
                        true if is_published => current(&mut self.transaction)?.give(
                            batch,
                            lsn,
                            self.last_commit,
                            entry,
                        ),
                        false if is_published => self.lone_message(lsn, entry, batch),
                        _ => {}
                    }
                }
            },
        }
        batch.count_bytes(packet.len());
        Ok(())
    }

    fn begin(&mut self, mut transaction: OpenTransaction, lsn: Lsn, batch: &mut Batch) {
        if self.incremental.release_before(transaction.xid, batch) {
            self.checkpoint(batch);
        }
        match self.awaited.take_if(|awaited| transaction.is(awaited)) {
            Some(awaited) => transaction.resume(awaited),
            None if self.marks_transactions => batch.push(Entry::Begin(transaction.marker(lsn))),
            None => {}
        }
        self.transaction = Some(transaction);
    }

    #[inline]
    fn change(
        &mut self,
        change: &Change<'_>,
        lsn: Lsn,
        packet: &Bytes,
        batch: &mut Batch,
    ) -> Result<()> {
        let transaction = current(&mut self.transaction)?;
        let Some(table) = self.relations.get(change.relation)? else {
            return Ok(());
        };
        if let (true, Operation::Create, Some(row)) =
            (table.is_signal_table, change.operation, change.new)
        {
            transaction.signals.extend(Signal::read(row)?);
        }
        let image = |tuple: Tuple<'_>| Image {
            bytes: packet.slice_ref(tuple.bytes),
            format: tuple.format,
        };
        transaction.give(batch, lsn, self.last_commit, |place| {
            Entry::Row(Row {
                layout: Arc::clone(&table.layout),
                operation: change.operation,
                before: change.old.map(image),
                after: change.new.map(image),
                place,
            })
        });
        Ok(())
    }

    fn truncate(&mut self, relations: &[u32], lsn: Lsn, batch: &mut Batch) -> Result<()> {
        let transaction = current(&mut self.transaction)?;
        for &oid in relations {
            if let Some(table) = self.relations.get(oid)? {
                let (layout, operation) = (Arc::clone(&table.layout), Operation::Truncate);
                let row = |place| {
                    Entry::Row(Row {
                        layout,
                        operation,
                        before: None,
                        after: None,
                        place,
                    })
                };
                transaction.give(batch, lsn, self.last_commit, row);
            }
        }
        Ok(())
    }

    /// A message outside a transaction is a boundary of its own. Its `lsn` is its end.
    fn lone_message(&mut self, lsn: Lsn, entry: impl FnOnce(Place) -> Entry, batch: &mut Batch) {
        // Debezium counts it as a commit, in its own `sequence` too.
        self.last_commit = Some(lsn);
        batch.push(entry(Place::logged(
            lsn,
            self.last_commit,
            self.offset.time,
        )));
        self.advance(lsn);
        self.checkpoint(batch);
    }

    async fn commit(&mut self, end_lsn: Lsn, batch: &mut Batch) -> Result<()> {
        let transaction = self.transaction.take().ok_or_else(outside_transaction)?;
        self.advance(end_lsn);
        self.last_commit = Some(end_lsn);
        (self.offset.xid, self.offset.time) = (Some(transaction.xid.into()), transaction.time);
        if self.marks_transactions {
            batch.push(Entry::Commit(transaction.marker(end_lsn)));
        }
        // Signals take effect at the commit, so the offset that has their effect is also past them.
        for signal in &transaction.signals {
            Box::pin(self.incremental.obey(signal, &mut *self.sql.lock().await)).await?;
        }
        if self.marks_transactions || transaction.has_events() {
            self.checkpoint(batch);
        }
        Ok(())
    }

    /// Does what is due, of all that must not come within a transaction.
    async fn between_transactions(&mut self, batch: &mut Batch) -> Result<()> {
        let now = Instant::now();
        if self
            .incremental
            .next_chunk_time()
            .is_some_and(|time| time <= now)
        {
            Box::pin(self.incremental.read_chunk(&mut *self.sql.lock().await)).await?;
        }
        let mut is_checkpoint_due = self.incremental.release_at(self.offset.lsn, batch);
        if self.next_heartbeat.is_some_and(|time| time <= now) {
            Box::pin(self.heartbeat(batch)).await?;
            is_checkpoint_due = true;
        }
        // The log belongs to the whole server, and the slot keeps it until we have stored and
        // confirmed a later place.
        if is_checkpoint_due || self.has_moved && self.next_quiet_checkpoint <= now {
            self.next_quiet_checkpoint = now + self.quiet_interval;
            self.checkpoint(batch);
        }
        Ok(())
    }

    /// When [`between_transactions`](Self::between_transactions) has next something to do.
    fn deadline(&self) -> Option<Instant> {
        let checkpoint = self.has_moved.then_some(self.next_quiet_checkpoint);
        [
            checkpoint,
            self.next_heartbeat,
            self.incremental.next_chunk_time(),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    async fn heartbeat(&mut self, batch: &mut Batch) -> Result<()> {
        let settings = &self.cx.config.settings;
        if let Some(query) = settings.get(&HEARTBEAT_QUERY) {
            match self.sql.lock().await.execute(query).await {
                Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error),
                Err(error) => settings.warn(&HEARTBEAT_QUERY, format_args!("has failed: {error}")),
                Ok(()) => {}
            }
        }
        self.next_heartbeat = Some(Instant::now() + self.cx.config.duration(&HEARTBEAT_INTERVAL));
        batch.push(Entry::Heartbeat);
        Ok(())
    }

    /// Notes that every transaction which commits before `lsn` has been received.
    fn advance(&mut self, lsn: Lsn) {
        // While the server reads up to our start, it reports places before it.
        if lsn > self.offset.lsn {
            (self.offset.lsn, self.offset.greatest_lsn) = (lsn, lsn);
            (self.offset.stage, self.has_moved) = (Stage::Streaming, true);
        }
        // After a failover the transaction may not exist.
        self.awaited.take_if(|awaited| awaited.commit_lsn < lsn);
    }

    fn checkpoint(&mut self, batch: &mut Batch) {
        self.has_moved = false;
        self.offset.progress = self.incremental.progress();
        batch.push(Entry::Checkpoint(self.offset.clone()));
    }
}

#[inline]
fn current(transaction: &mut Option<OpenTransaction>) -> Result<&mut OpenTransaction> {
    transaction.as_mut().ok_or_else(outside_transaction)
}

#[cold]
fn outside_transaction() -> Error {
    Error::io("PostgreSQL has sent a part of a transaction that has not begun")
}

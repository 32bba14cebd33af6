//! Events that were read together.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use kconv::debezium::{LogPosition, Operation, RowChange};
use kconv::{Result, Text};
use kconv_connector::Position;

use super::{Image, Layout, Offset, Spelling};
use crate::protocol::Lsn;

/// A batch ends at the first chance once it holds this many events or bytes.
const ENOUGH_EVENTS: usize = 256;
const ENOUGH_BYTES: usize = 256 << 10;

/// Events that were read together. It keeps the server's bytes, and the events borrow from those.
pub struct Batch {
    entries: Vec<Entry>,
    /// Of the read buffer that the entries keep from being freed.
    bytes: usize,
}

/// One thing that has happened in the database.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A row was read by a snapshot or changed, or a table was truncated.
    Change(RowChange<'a>),
    /// An application has called `pg_logical_emit_message`.
    Message(LogicalMessage<'a>),
    /// A transaction's events follow. It comes only with `provide.transaction.metadata=true`.
    Begin(Transaction),
    /// A transaction's events are over. It comes only with `provide.transaction.metadata=true`.
    Commit(Transaction),
    /// `heartbeat.interval.ms` has passed.
    Heartbeat,
    /// An offset from which a new stream goes on after the events so far. It never lies within a
    /// transaction. Store it with or after those events, and then
    /// [`confirm`](crate::ChangeStream::confirm) it.
    Checkpoint(Position),
}

/// What an application has written to the log with `pg_logical_emit_message`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogicalMessage<'a> {
    /// The name by which readers tell their own messages.
    pub prefix: &'a str,
    /// The message itself.
    pub content: &'a [u8],
    /// Where it is in the log. Outside a transaction it has no `tx_id`.
    pub position: LogPosition,
}

/// The start or the end of a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transaction {
    /// PostgreSQL's transaction id.
    pub id: u32,
    /// Where this start or end is in the log.
    pub lsn: i64,
    /// The time of the commit, in microseconds since 1970.
    pub ts_us: i64,
}

/// An [`Event`] whose values are still the server's bytes.
pub(crate) enum Entry {
    Row(Row),
    Message {
        prefix: Text,
        content: Bytes,
        place: Place,
    },
    Begin(Transaction),
    Commit(Transaction),
    Heartbeat,
    Checkpoint(Offset),
}

pub(crate) struct Row {
    pub(crate) layout: Arc<Layout>,
    pub(crate) operation: Operation,
    pub(crate) before: Option<Image>,
    pub(crate) after: Option<Image>,
    pub(crate) place: Place,
}

/// A [`LogPosition`] that is not yet spelled out.
#[derive(Clone)]
pub(crate) struct Place {
    pub(crate) lsn: Option<Lsn>,
    pub(crate) last_commit: Option<Lsn>,
    pub(crate) xid: Option<i64>,
    pub(crate) time: i64,
    /// The word for `source.snapshot`.
    pub(crate) snapshot: &'static str,
    pub(crate) origin: Option<Arc<Origin>>,
}

/// The server from which this one has received a transaction.
pub(crate) struct Origin {
    pub(crate) name: Text,
    pub(crate) lsn: Lsn,
}

impl Batch {
    /// The events in order. A row's cells have the variants that suit their columns' types.
    ///
    /// # Errors
    ///
    /// An item is an error if the server has sent a row that cannot be read.
    pub fn events(&self) -> impl Iterator<Item = Result<Event<'_>>> {
        self.events_in(Spelling::Typed)
    }

    pub(crate) fn events_in(
        &self,
        spelling: Spelling,
    ) -> impl ExactSizeIterator<Item = Result<Event<'_>>> {
        self.entries.iter().map(move |entry| entry.event(spelling))
    }

    pub(crate) fn new() -> Self {
        Self {
            entries: Vec::new(),
            bytes: 0,
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Counts bytes that were read. Those that gave no entry count too, since they share a buffer
    /// with the entries around them.
    #[inline]
    pub(crate) fn count_bytes(&mut self, count: usize) {
        if !self.is_empty() {
            self.bytes += count;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn has_enough(&self) -> bool {
        self.entries.len() >= ENOUGH_EVENTS || self.bytes >= ENOUGH_BYTES
    }

    /// Whether it must end, even within a transaction.
    pub(crate) fn is_full(&self) -> bool {
        self.entries.len() >= 2 * ENOUGH_EVENTS || self.bytes >= 2 * ENOUGH_BYTES
    }

    pub(crate) fn last_checkpoint(&self) -> Option<&Offset> {
        self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Checkpoint(offset) => Some(offset),
            _ => None,
        })
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("events", &self.entries.len())
            .finish()
    }
}

impl Entry {
    #[inline]
    fn event(&self, spelling: Spelling) -> Result<Event<'_>> {
        Ok(match self {
            Self::Row(row) => Event::Change(row.change(spelling)?),
            Self::Message {
                prefix,
                content,
                place,
            } => Event::Message(LogicalMessage {
                prefix,
                content,
                position: place.position(),
            }),
            Self::Begin(transaction) => Event::Begin(*transaction),
            Self::Commit(transaction) => Event::Commit(*transaction),
            Self::Heartbeat => Event::Heartbeat,
            Self::Checkpoint(offset) => Event::Checkpoint(offset.position()),
        })
    }
}

impl Row {
    /// A row that a snapshot has selected.
    pub(crate) fn selected(layout: &Arc<Layout>, bytes: Bytes, place: Place) -> Self {
        Self {
            layout: Arc::clone(layout),
            operation: Operation::Read,
            before: None,
            after: Some(Image::selected(bytes)),
            place,
        }
    }

    #[inline]
    fn change(&self, spelling: Spelling) -> Result<RowChange<'_>> {
        let cells = |image| self.layout.cells(image, spelling);
        let mut change = RowChange::new(self.layout.table(), self.operation);
        change.before = self.before.as_ref().map(cells).transpose()?;
        change.after = self.after.as_ref().map(cells).transpose()?;
        change.position = self.place.position();
        super::layout::allow_nulls(&mut change)?;
        Ok(change)
    }
}

impl Place {
    /// The place of something in the log.
    pub(crate) fn logged(lsn: Lsn, last_commit: Option<Lsn>, time: i64) -> Self {
        Self {
            lsn: Some(lsn),
            last_commit,
            xid: None,
            time,
            // Debezium leaves it null, for which Java's converters write the default.
            snapshot: "false",
            origin: None,
        }
    }

    #[inline]
    fn position(&self) -> LogPosition {
        let mut position = LogPosition::default();
        position.ts_us = Some(self.time);
        position.snapshot = Some(self.snapshot.into());
        position.sequence = Some(self.sequence());
        position.tx_id = self.xid.map(|xid| itoa::Buffer::new().format(xid).into());
        position.lsn = self.lsn.map(Lsn::signed);
        if let Some(origin) = &self.origin {
            position.origin = Some(origin.name.clone());
            position.origin_lsn = Some(origin.lsn.signed());
        }
        position
    }

    /// JSON such as `["24023128","24023184"]` or `[null,"24023184"]`.
    fn sequence(&self) -> Text {
        let (mut json, mut digits) = (String::with_capacity(48), itoa::Buffer::new());
        for (start, lsn) in [("[", self.last_commit), (",", self.lsn)] {
            match lsn {
                Some(lsn) => json.extend([start, "\"", digits.format(lsn.signed()), "\""]),
                None => json.extend([start, "null"]),
            }
        }
        json.push(']');
        json.into()
    }
}

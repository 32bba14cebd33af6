//! The events that a receiver makes of records.

use converter_core::{Data, DataRef, Header, Result};

use super::members::member;
use super::{EventTable, LogicalMessage, Row, SchemaChange, Transaction, TransactionPosition};
use crate::{Cell, LogPosition, Operation, RowChange};

/// One of Debezium's records.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "nearly every event is a change")]
pub enum Event<'a> {
    /// A row has changed, or a table was emptied.
    Change(ChangeEvent<'a>),
    /// The null value after a delete, which lets compaction drop the key.
    Tombstone,
    /// A heartbeat from the connector.
    Heartbeat,
    /// The marker before a transaction's changes.
    TransactionBegin(Transaction<'a>),
    /// The marker after a transaction's changes.
    TransactionEnd(Transaction<'a>),
    /// A DDL statement. The table's next change event has the new columns.
    SchemaChange(SchemaChange),
    /// What `pg_logical_emit_message` wrote to the log.
    LogicalMessage(LogicalMessage<'a>),
}

/// A change to one row, as a sink receives it.
///
/// To keep a copy of the table, apply its [`actions`](Self::actions). A sink that only upserts
/// `after` and deletes `key` loses a row's TOASTed values when its key changes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChangeEvent<'a> {
    /// The table, as it was at the time.
    pub table: EventTable,
    /// What happened. A change of key arrives as a delete and a create; see
    /// [`key_change`](Self::key_change).
    pub operation: Operation,
    /// The key's columns; none for a truncate, or if the table has no key.
    pub key: Option<Row<'a>>,
    /// As much of the old row as is known: for PostgreSQL, often only a deleted row's key.
    pub before: Option<Row<'a>>,
    /// The new row; none for a delete or a truncate.
    pub after: Option<Row<'a>>,
    /// Where and when it happened.
    pub position: LogPosition,
    /// The whole `source`, for what other connectors put there.
    pub source: DataRef<'a>,
    pub(super) raw: RawParts<'a>,
}

/// The parts of the record that are read only on demand.
#[derive(Clone, Debug)]
pub(super) struct RawParts<'a> {
    /// Only a key of named columns.
    pub(super) key: Option<DataRef<'a>>,
    pub(super) headers: &'a [Header<Data>],
    pub(super) envelope: DataRef<'a>,
}

impl<'a> ChangeEvent<'a> {
    /// The change's place in its transaction, under the source's `provide.transaction.metadata`.
    ///
    /// # Errors
    ///
    /// A data error if the member `transaction` lacks one of its parts.
    pub fn transaction(&self) -> Result<Option<TransactionPosition<'a>>> {
        let block = member(self.raw.envelope, "transaction").and_then(DataRef::non_null);
        let position = block.map(TransactionPosition::read).transpose();
        position.map_err(|error| error.in_field("transaction"))
    }

    /// The change with each value as its database's text.
    ///
    /// Under `dt.add.original.type.info` each column has its own type again. Otherwise it has the
    /// PostgreSQL type that holds its values, and they are PostgreSQL's text.
    ///
    /// # Errors
    ///
    /// A data error, naming the column, if a value does not fit its type, and those of
    /// [`key_change`](Self::key_change).
    pub fn to_row_change(&self) -> Result<RowChange<'a>> {
        let print = |row: &Row<'a>| self.printed(row);
        Ok(RowChange {
            table: self.table.restored().clone(),
            operation: self.operation,
            before: self.before.as_ref().map(print).transpose()?,
            after: self.after.as_ref().map(print).transpose()?,
            other_key: self.other_key()?,
            position: self.position.clone(),
        })
    }

    /// The key that the other half of an update of the key has.
    fn other_key(&self) -> Result<Option<Vec<Cell<'a>>>> {
        let keys = self.key_change()?;
        let key = match (self.operation, &keys) {
            (Operation::Delete, Some(keys)) => keys.new_key(),
            (Operation::Create, Some(keys)) => keys.old_key(),
            _ => return Ok(None),
        };
        let cells = self.printed(&key)?;
        Ok(Some(cells.into_iter().map(Cell::into_owned).collect()))
    }

    fn printed<'r>(&self, row: &Row<'r>) -> Result<Vec<Cell<'r>>> {
        let cells = row.cells()?.into_iter().zip(self.table.columns());
        Ok(cells
            .map(|(cell, column)| column.printer.print(cell))
            .collect())
    }
}

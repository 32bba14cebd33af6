//! A change to one row.

use converter_core::text::Quoted;
use converter_core::{Error, Result, Text};

use crate::{Cell, Table};

/// A change to one row, as a database's log has it.
///
/// A row has one [`Cell`] for each of the table's columns, in their order.
///
/// ```
/// use converter_debezium::{Cell, Column, Operation, RowChange, Table};
///
/// let columns = [Column::new("id", "bigint").not_null(), Column::new("note", "text")];
/// let orders = Table::new("public", "orders", columns, &["id"])?;
///
/// let mut delete = RowChange::new(&orders, Operation::Delete).with_before([7.into(), Cell::Absent]);
/// delete.position.lsn = Some(24_023_128);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowChange<'a> {
    /// The table, as it was at the time.
    pub table: Table,
    /// What happened.
    pub operation: Operation,
    /// As much of the old row as the log has.
    pub before: Option<Vec<Cell<'a>>>,
    /// The new row.
    pub after: Option<Vec<Cell<'a>>>,
    /// If this is a half of an update of the key: the new key for the delete, or the old key for
    /// the create. It is a row whose other cells are absent. A log's own update needs none.
    pub other_key: Option<Vec<Cell<'a>>>,
    /// Where and when it happened.
    pub position: LogPosition,
}

/// What happened to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// A snapshot read it.
    Read,
    /// It was inserted.
    Create,
    /// It was updated.
    Update,
    /// It was deleted.
    Delete,
    /// The whole table was emptied.
    Truncate,
}

/// Where in its database's log a change is. Each part is a member of Debezium's `source`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogPosition {
    /// The time of the commit or the snapshot, in microseconds since 1970. If it is `None`, the
    /// emitter uses the current time.
    pub ts_us: Option<i64>,
    /// A snapshot row's place: `first`, `true`, `last` and so on.
    pub snapshot: Option<Text>,
    /// PostgreSQL's last commit and this change, as the text of a JSON array.
    pub sequence: Option<Text>,
    /// The transaction, which is a number in PostgreSQL and YDB.
    pub tx_id: Option<Text>,
    /// PostgreSQL's log sequence number.
    pub lsn: Option<i64>,
    /// The replication origin, for a change that PostgreSQL itself received from another server.
    pub origin: Option<Text>,
    /// The commit's log sequence number on that server.
    pub origin_lsn: Option<i64>,
    /// MySQL's server.
    pub server_id: Option<i64>,
    /// MySQL's global transaction id.
    pub gtid: Option<Text>,
    /// MySQL's log file.
    pub file: Option<Text>,
    /// The event's offset in MySQL's log file.
    pub pos: Option<i64>,
    /// The row's number in MySQL's event.
    pub row: Option<i32>,
    /// MySQL's thread.
    pub thread: Option<i64>,
    /// YDB's global time.
    pub step: Option<i64>,
}

impl<'a> RowChange<'a> {
    /// A change with no rows and no position yet.
    pub fn new(table: &Table, operation: Operation) -> Self {
        let position = LogPosition::default();
        Self {
            table: table.clone(),
            operation,
            before: None,
            after: None,
            other_key: None,
            position,
        }
    }

    /// Sets the old row.
    #[must_use]
    pub fn with_before(self, cells: impl Into<Vec<Cell<'a>>>) -> Self {
        Self {
            before: Some(cells.into()),
            ..self
        }
    }

    /// Sets the new row.
    #[must_use]
    pub fn with_after(self, cells: impl Into<Vec<Cell<'a>>>) -> Self {
        Self {
            after: Some(cells.into()),
            ..self
        }
    }

    /// Checks that each row has a cell for each column.
    #[inline]
    pub(crate) fn check_width(&self) -> Result<()> {
        let columns = self.table.columns().len();
        let mut widths = [&self.before, &self.after, &self.other_key]
            .into_iter()
            .flatten()
            .map(Vec::len);
        widths
            .find(|&cells| cells != columns)
            .map_or(Ok(()), |cells| {
                Err(Error::data(format!(
                    "a row has {cells} cells, but the table has {columns} columns"
                )))
            })
    }
}

impl Operation {
    /// Debezium's `op`: `r`, `c`, `u`, `d` or `t`.
    pub fn code(self) -> &'static str {
        match self {
            Self::Read => "r",
            Self::Create => "c",
            Self::Update => "u",
            Self::Delete => "d",
            Self::Truncate => "t",
        }
    }

    pub(crate) fn from_code(code: &str) -> Result<Self> {
        let all = [
            Self::Create,
            Self::Update,
            Self::Delete,
            Self::Read,
            Self::Truncate,
        ];
        all.into_iter()
            .find(|operation| operation.code() == code)
            .ok_or_else(|| {
                // The text comes from a record, so only its start is shown.
                let found = Quoted(&code[..code.floor_char_boundary(8)]);
                Error::data(format!("expected `r`, `c`, `u`, `d` or `t`, found {found}"))
                    .in_field("op")
            })
    }
}

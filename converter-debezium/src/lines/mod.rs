//! Row changes as lines of JSON: our own notation, and wal2json's.

mod json;
mod own;
mod wal2json;
mod wal2json_bytes;
mod wal2json_table;
mod write;

use std::borrow::Cow;
use std::collections::HashMap;

use converter_core::{Error, Loss, Result, Text};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{RowChange, Table};
use json::{Members, parse};

const HELP: &str = "the input must be row-change lines, or the output of wal2json";

/// Reads and writes row changes as JSON, one document a line.
///
/// A table line describes a table from there on, so one instance must see a whole stream in order.
/// It also reads formats 1 and 2 of PostgreSQL's wal2json, which need no table line.
///
/// ```
/// use converter_debezium::{Cell, RowLines};
///
/// let mut lines = RowLines::new();
/// lines.read(r#"{"table":{"schema":"public","name":"tags","key":["id"],
///     "columns":[{"name":"id","type":"integer","nullable":false}]}}"#)?;
///
/// let changes = lines.read(r#"{"op":"c","schema":"public","name":"tags","after":{"id":"7"}}"#)?;
/// assert_eq!(changes[0].after, Some(vec![Cell::from("7")]));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct RowLines {
    /// By schema and name.
    tables: HashMap<(Text, Text), KnownTable, foldhash::fast::RandomState>,
    allowed: Loss,
    /// wal2json has named some table's key, so it was given `include-pk`.
    names_keys: bool,
    /// A value has shown that wal2json runs under `bytea_output=escape`.
    has_escaped_bytes: bool,
}

#[derive(Clone, Debug)]
struct KnownTable {
    table: Table,
    /// A table line described it, and says more than wal2json can.
    is_declared: bool,
}

/// The members of all the kinds of line, so that one pass reads any.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Line<'a> {
    /// A table's description; in wal2json, its name.
    #[serde(borrow)]
    table: Option<&'a RawValue>,
    #[serde(borrow, default)]
    schema: Cow<'a, str>,

    #[serde(borrow, default)]
    op: Cow<'a, str>,
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    before: Option<Members<'a>>,
    #[serde(borrow)]
    after: Option<Members<'a>>,
    #[serde(borrow)]
    other_key: Option<Members<'a>>,
    #[serde(borrow)]
    source: Option<own::Source<'a>>,

    #[serde(borrow)]
    change: Option<Vec<wal2json::Change<'a>>>,
    action: Option<char>,
    #[serde(borrow)]
    columns: Option<Vec<wal2json::LoggedColumn<'a>>>,
    #[serde(borrow)]
    identity: Option<Vec<wal2json::LoggedColumn<'a>>>,
    #[serde(borrow)]
    pk: Option<Vec<wal2json::LoggedColumn<'a>>>,
    xid: Option<u64>,
    timestamp: Option<&'a str>,
    lsn: Option<&'a str>,
    nextlsn: Option<&'a str>,
}

impl RowLines {
    /// A stream in which no table is known yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Accepts these kinds of loss in what it reads: with [`Loss::UNDECLARED`], wal2json's logical
    /// messages are skipped.
    #[must_use]
    pub fn with_allowed_loss(self, allowed: Loss) -> Self {
        Self { allowed, ..self }
    }

    /// The changes in one line: one, or none for a table line or a commit, or a whole transaction
    /// in wal2json's format 1. Their cells borrow the line's text.
    ///
    /// # Errors
    ///
    /// A data error if the line is none of these, names a table or a column that is unknown, or
    /// holds a logical message, which is no row change.
    pub fn read<'a>(&mut self, line: &'a str) -> Result<Vec<RowChange<'a>>> {
        let line: Line<'a> = parse(line).map_err(|error| error.with_help(HELP))?;
        match line.table {
            // wal2json's lines have `table` too, so the members that only changes have are tried
            // first.
            _ if !line.op.is_empty() => Ok(vec![self.read_change(line)?]),
            _ if line.action.is_some() || line.change.is_some() => self.read_wal2json(line),
            Some(table) => self.read_table(table).map(|()| Vec::new()),
            None => Err(
                Error::data("expected a member `table`, `op`, `action` or `change`")
                    .with_help(HELP),
            ),
        }
    }

    fn known(&self, schema: &str, name: &str) -> Option<&KnownTable> {
        self.tables.get(&(schema.into(), name.into()))
    }

    fn remember(&mut self, table: &Table, is_declared: bool) {
        let name = (table.schema().into(), table.name().into());
        self.tables.insert(
            name,
            KnownTable {
                table: table.clone(),
                is_declared,
            },
        );
    }
}

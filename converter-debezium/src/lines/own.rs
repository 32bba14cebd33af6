//! Reading table lines and change lines.

use std::borrow::Cow;

use converter_core::text::Quoted;
use converter_core::{Error, Result, Text};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::{Members, Name, cell, parse};
use super::{Line, RowLines};
use crate::table::full_name;
use crate::{Cell, Column, LogPosition, Operation, RowChange, Table};

/// A misspelling such as `keys` would lose the key in silence, so no other member is allowed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object that describes a table")]
struct TableLine {
    #[serde(default)]
    schema: String,
    name: String,
    #[serde(default)]
    key: Vec<String>,
    columns: Vec<ColumnLine>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object that describes a column")]
struct ColumnLine {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    nullable: Option<bool>,
    default: Option<String>,
    #[serde(default)]
    computed_default: bool,
    #[serde(rename = "enum")]
    labels: Option<Vec<String>>,
    base: Option<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object as `source`")]
pub(super) struct Source<'a> {
    ts_us: Option<i64>,
    #[serde(borrow)]
    snapshot: Option<&'a RawValue>,
    #[serde(borrow)]
    sequence: Option<Name<'a>>,
    #[serde(borrow, rename = "txId")]
    tx_id: Option<&'a RawValue>,
    lsn: Option<i64>,
    #[serde(borrow)]
    origin: Option<Name<'a>>,
    origin_lsn: Option<i64>,
    server_id: Option<i64>,
    #[serde(borrow)]
    gtid: Option<Name<'a>>,
    #[serde(borrow)]
    file: Option<Name<'a>>,
    pos: Option<i64>,
    row: Option<i32>,
    thread: Option<i64>,
    step: Option<i64>,
}

impl RowLines {
    pub(super) fn read_table(&mut self, description: &RawValue) -> Result<()> {
        let line: TableLine = parse(description.get()).map_err(|error| error.in_field("table"))?;
        // If this description is bad, later rows must not be read by the one before it.
        self.tables
            .remove(&(line.schema.as_str().into(), line.name.as_str().into()));
        let key: Vec<_> = line.key.iter().map(String::as_str).collect();
        let columns = line.columns.into_iter().map(ColumnLine::into_column);
        self.remember(&Table::new(line.schema, line.name, columns, &key)?, true);
        Ok(())
    }

    pub(super) fn read_change<'a>(&self, line: Line<'a>) -> Result<RowChange<'a>> {
        let operation = Operation::from_code(&line.op)?;
        let Some(known) = self.known(&line.schema, &line.name) else {
            let name = full_name(&line.schema, &line.name);
            return Err(
                Error::data(format!("no table line has described {}", Quoted(&name)))
                    .with_help(r#"put a line {"table":{…}} before the table's first change"#),
            );
        };
        let table = &known.table;
        let read = |name, members: Option<Members<'a>>| {
            let cells = members.map(|members| {
                row(
                    table,
                    members
                        .0
                        .into_iter()
                        .map(|(name, value)| (name.0, cell(value))),
                )
            });
            cells
                .transpose()
                .map_err(|error| table.locate(error.in_field(name)))
        };
        let position = line.source.map(Source::into_position).transpose();
        Ok(RowChange {
            table: table.clone(),
            operation,
            before: read("before", line.before)?,
            after: read("after", line.after)?,
            other_key: read("other_key", line.other_key)?,
            position: position
                .map_err(|error| error.in_field("source"))?
                .unwrap_or_default(),
        })
    }
}

/// Puts named cells into the table's order. The columns that are not named are absent.
pub(super) fn row<'a>(
    table: &Table,
    named: impl Iterator<Item = (Cow<'a, str>, Result<Cell<'a>>)>,
) -> Result<Vec<Cell<'a>>> {
    let mut cells = vec![Cell::Absent; table.columns().len()];
    // Columns nearly always come in the table's order, so the position is tried before a search.
    for (guess, (name, cell)) in named.enumerate() {
        let index = table
            .position(&name, guess)
            .ok_or_else(|| table.no_such_column(&name))?;
        if !matches!(cells[index], Cell::Absent) {
            return Err(Error::data("the column is given twice").in_field(&name));
        }
        cells[index] = cell.map_err(|error| error.in_field(&name))?;
    }
    Ok(cells)
}

impl ColumnLine {
    fn into_column(self) -> Column {
        let mut column = Column::new(self.name, self.type_name);
        column.is_nullable = self.nullable.unwrap_or(true);
        (column.default, column.is_default_computed) = (self.default, self.computed_default);
        (column.labels, column.base) = (self.labels, self.base);
        column
    }
}

impl Source<'_> {
    fn into_position(self) -> Result<LogPosition> {
        let text = |name: Option<Name<'_>>| name.map(|name| Text::from(&*name.0));
        let scalar = |name, value: Option<&RawValue>| match value.map(cell) {
            None => Ok(None),
            Some(Ok(Cell::Text(text))) => Ok(Some(Text::from(&*text))),
            Some(_) => Err(Error::data("expected a string or a number").in_field(name)),
        };
        Ok(LogPosition {
            ts_us: self.ts_us,
            snapshot: scalar("snapshot", self.snapshot)?,
            sequence: text(self.sequence),
            tx_id: scalar("txId", self.tx_id)?,
            lsn: self.lsn,
            origin: text(self.origin),
            origin_lsn: self.origin_lsn,
            server_id: self.server_id,
            gtid: text(self.gtid),
            file: text(self.file),
            pos: self.pos,
            row: self.row,
            thread: self.thread,
            step: self.step,
        })
    }
}

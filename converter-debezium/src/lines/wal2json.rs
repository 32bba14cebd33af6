//! Reading the output of PostgreSQL's wal2json: a transaction a line (format 1), or a change (2).

use std::borrow::Cow;

use converter_core::{Error, Loss, Result, TimeUnit};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json::{Name, cell, parse};
use super::own::row;
use super::wal2json_table::can_be_toasted;
use super::{Line, RowLines};
use crate::text::{expected, parse_timestamp};
use crate::{Cell, LogPosition, Operation, RowChange, Table};

/// A delete of a few bytes stands for a whole row, so a line's length does not bound its changes' size.
const MOST_CELLS: usize = 1 << 22;

/// What a message says of one column.
#[derive(Deserialize)]
#[serde(expecting = "an object that holds a column")]
pub(super) struct LoggedColumn<'a> {
    #[serde(borrow)]
    pub(super) name: Cow<'a, str>,
    /// Empty under `include-types=false`.
    #[serde(borrow, default, rename = "type")]
    pub(super) type_name: Cow<'a, str>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    value: Option<&'a RawValue>,
    pub(super) optional: Option<bool>,
    pub(super) default: Option<String>,
}

/// A change in either format.
pub(super) struct LoggedChange<'a> {
    pub(super) operation: Operation,
    pub(super) schema: Cow<'a, str>,
    pub(super) table: Cow<'a, str>,
    pub(super) new: Option<Vec<LoggedColumn<'a>>>,
    pub(super) old: Option<Vec<LoggedColumn<'a>>>,
    /// None without `include-pk`.
    pub(super) key: Option<Vec<Cow<'a, str>>>,
}

/// A change in format 1, which has a list for each property of the columns.
#[derive(Deserialize)]
#[serde(expecting = "an object that holds a change")]
pub(super) struct Change<'a> {
    kind: Kind,
    #[serde(borrow, default)]
    schema: Cow<'a, str>,
    #[serde(borrow, default)]
    table: Cow<'a, str>,
    #[serde(borrow)]
    columnnames: Option<Vec<Name<'a>>>,
    #[serde(borrow, default)]
    columntypes: Vec<Name<'a>>,
    #[serde(borrow, default)]
    columnvalues: Vec<&'a RawValue>,
    #[serde(default)]
    columnoptionals: Vec<bool>,
    #[serde(default)]
    columndefaults: Vec<Option<String>>,
    #[serde(borrow)]
    oldkeys: Option<OldKeys<'a>>,
    #[serde(borrow)]
    pk: Option<PrimaryKey<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Insert,
    Update,
    Delete,
    Truncate,
    Message,
}

#[derive(Deserialize)]
struct OldKeys<'a> {
    #[serde(borrow)]
    keynames: Vec<Name<'a>>,
    #[serde(borrow, default)]
    keytypes: Vec<Name<'a>>,
    #[serde(borrow)]
    keyvalues: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct PrimaryKey<'a> {
    #[serde(borrow)]
    pknames: Vec<Name<'a>>,
}

impl RowLines {
    pub(super) fn read_wal2json<'a>(&mut self, mut line: Line<'a>) -> Result<Vec<RowChange<'a>>> {
        let position = position(&line)?;
        let mut changes = line.change.iter().flatten();
        let has_message =
            line.action == Some('M') || changes.any(|change| matches!(change.kind, Kind::Message));
        if has_message && !self.allowed.contains(Loss::UNDECLARED) {
            return Err(logical_message());
        }
        let logged = match line.change.take() {
            Some(changes) => changes
                .into_iter()
                .map(Change::into_logged)
                .collect::<Result<_>>()?,
            None => vec![format_2(line)?],
        };
        // Once one change has `pk`, a change without it is known to be of a table that has none.
        self.names_keys |= logged.iter().flatten().any(|logged| logged.key.is_some());
        let mut cells = 0;
        let change = |logged: LoggedChange<'a>| {
            let table = self.table_of(&logged)?;
            cells += table.columns().len();
            if cells > MOST_CELLS {
                return Err(too_many_cells());
            }
            let mut cells = |given: Option<_>| given.map(|it| self.cells(&table, it)).transpose();
            let rows = cells(logged.old).and_then(|before| Ok((before, cells(logged.new)?)));
            let (before, after) = rows.map_err(|error| table.locate(error))?;
            let (operation, position) = (logged.operation, position.clone());
            Ok(completed(RowChange {
                table,
                operation,
                before,
                after,
                other_key: None,
                position,
            }))
        };
        logged.into_iter().flatten().map(change).collect()
    }

    fn cells<'a>(&mut self, table: &Table, given: Vec<LoggedColumn<'a>>) -> Result<Vec<Cell<'a>>> {
        let given = given
            .into_iter()
            .filter_map(|column| Some((column.name, cell(column.value?))));
        let mut cells = row(table, given)?;
        for (cell, column) in cells.iter_mut().zip(table.columns()) {
            self.restore_bytes(cell, column)?;
        }
        Ok(cells)
    }
}

#[cold]
fn logical_message() -> Error {
    let problem = "the log has a message from `pg_logical_emit_message`, which is no row change";
    Error::data(problem).with_help(
        "have wal2json leave it out, with `-o filter-msg-prefixes=PREFIX`; \
         or else `allow.loss=undeclared` skips it",
    )
}

#[cold]
fn too_many_cells() -> Error {
    Error::data(format!(
        "the rows of the transaction have more than {MOST_CELLS} columns in all"
    ))
    .with_help("give wal2json the option `format-version=2`, which writes a line for each row")
}

/// None for the start or end of a transaction, and for a logical message.
fn format_2(line: Line<'_>) -> Result<Option<LoggedChange<'_>>> {
    let operation = match line.action {
        Some('I') => Operation::Create,
        Some('U') => Operation::Update,
        Some('D') => Operation::Delete,
        Some('T') => Operation::Truncate,
        Some('B' | 'C' | 'M') => return Ok(None),
        _ => return Err(Error::data("expected one of the letters BCIUDTM").in_field("action")),
    };
    let table = parse::<Name<'_>>(line.table.map_or("null", RawValue::get));
    Ok(Some(LoggedChange {
        operation,
        schema: line.schema,
        table: table
            .map_err(|_| Error::data("expected a table's name").in_field("table"))?
            .0,
        new: line.columns,
        old: line.identity,
        key: line
            .pk
            .map(|key| key.into_iter().map(|column| column.name).collect()),
    }))
}

impl<'a> Change<'a> {
    fn into_logged(self) -> Result<Option<LoggedChange<'a>>> {
        let operation = match self.kind {
            Kind::Insert => Operation::Create,
            Kind::Update => Operation::Update,
            Kind::Delete => Operation::Delete,
            Kind::Truncate => Operation::Truncate,
            Kind::Message => return Ok(None),
        };
        let new = self
            .columnnames
            .map(|names| zip(names, self.columntypes, self.columnvalues));
        let mut new = new.transpose()?;
        let (mut optionals, mut defaults) = (
            self.columnoptionals.into_iter(),
            self.columndefaults.into_iter(),
        );
        for column in new.iter_mut().flatten() {
            (column.optional, column.default) = (optionals.next(), defaults.next().flatten());
        }
        Ok(Some(LoggedChange {
            operation,
            schema: self.schema,
            table: self.table,
            new,
            old: self
                .oldkeys
                .map(|old| zip(old.keynames, old.keytypes, old.keyvalues))
                .transpose()?,
            key: self
                .pk
                .map(|key| key.pknames.into_iter().map(|name| name.0).collect()),
        }))
    }
}

fn zip<'a>(
    names: Vec<Name<'a>>,
    types: Vec<Name<'a>>,
    values: Vec<&'a RawValue>,
) -> Result<Vec<LoggedColumn<'a>>> {
    if names.len() != values.len() || !types.is_empty() && names.len() != types.len() {
        return Err(Error::data(
            "the lists of the columns' names, types and values differ in length",
        ));
    }
    let mut types = types.into_iter();
    let given = |(name, value): (Name<'a>, _)| LoggedColumn {
        name: name.0,
        type_name: types.next().map(|name| name.0).unwrap_or_default(),
        value: Some(value),
        optional: None,
        default: None,
    };
    Ok(names.into_iter().zip(values).map(given).collect())
}

/// Marks the columns that an update left unchanged, and drops an old row that only repeats the key.
fn completed(mut change: RowChange<'_>) -> RowChange<'_> {
    let RowChange {
        table,
        operation: Operation::Update,
        before,
        after: Some(after),
        ..
    } = &mut change
    else {
        return change;
    };
    for (index, (cell, column)) in after.iter_mut().zip(table.columns()).enumerate() {
        // wal2json leaves an unchanged TOASTed column out of the new row, with no mark.
        if *cell == Cell::Absent && can_be_toasted(column) {
            // A large key that was left alone is in the old key.
            let old = before.as_ref().map(|before| &before[index]);
            *cell = old
                .filter(|old| **old != Cell::Absent)
                .cloned()
                .unwrap_or(Cell::Unchanged);
        }
    }
    before.take_if(|before| only_repeats_key(table, before, after));
    change
}

/// Where the log has no old row, wal2json makes one of the new key, and Debezium has none.
fn only_repeats_key(table: &Table, before: &[Cell<'_>], after: &[Cell<'_>]) -> bool {
    let known = before.iter().filter(|cell| **cell != Cell::Absent).count();
    let key = table.key_positions();
    known == key.len() && key.iter().all(|&index| before[index] == after[index])
}

fn position(line: &Line<'_>) -> Result<LogPosition> {
    let micros = |text| {
        let (local, offset) = parse_timestamp(text)?;
        let micros = local
            .plus_seconds(-offset.unwrap_or(0))
            .count(TimeUnit::Microseconds);
        micros.ok_or_else(|| expected("the time of a commit", text))
    };
    let lsn = |text: &str| {
        let half = |digits| u32::from_str_radix(digits, 16).ok().map(i64::from);
        // PostgreSQL prints a log position as its two halves of 32 bits, in hexadecimal.
        let number = text
            .split_once('/')
            .and_then(|(high, low)| Some(half(high)? << 32 | half(low)?));
        number.ok_or_else(|| expected("a position such as 0/2552AB0", text).in_field("lsn"))
    };
    Ok(LogPosition {
        ts_us: line
            .timestamp
            .map(micros)
            .transpose()
            .map_err(|error| error.in_field("timestamp"))?,
        tx_id: line.xid.map(|xid| xid.to_string().into()),
        // Format 1 has no position for a change, and gives its transaction's `nextlsn`.
        lsn: line.lsn.or(line.nextlsn).map(lsn).transpose()?,
        ..LogPosition::default()
    })
}

fn even_if_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<&'de RawValue>, D::Error> {
    // serde would read a null as `None`, which here means that the member is missing.
    Deserialize::deserialize(value).map(Some)
}

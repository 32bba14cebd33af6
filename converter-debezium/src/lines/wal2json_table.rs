//! A table, as far as wal2json's messages and any table line have shown it.

use std::collections::{HashMap, HashSet};

use converter_core::text::Quoted;
use converter_core::{Error, Result};

use super::wal2json::{LoggedChange, LoggedColumn};
use super::{KnownTable, RowLines};
use crate::types::{Dialect, SqlType};
use crate::{Column, Operation, Table};

impl RowLines {
    /// The table that is known if the change fits it, and else the table as it must be now.
    pub(super) fn table_of(&mut self, logged: &LoggedChange<'_>) -> Result<Table> {
        let known = self.known(&logged.schema, &logged.table);
        if let Some(known) = known.filter(|known| known.fits(logged)) {
            return Ok(known.table.clone());
        }
        let table = updated_table(known, logged, self.names_keys)?;
        let is_declared = known.is_some_and(|known| known.is_declared);
        // A truncate that came first has left a table without columns.
        let is_first_row = known.is_none_or(|known| known.table.columns().is_empty());
        if is_first_row && !self.names_keys && logged.operation != Operation::Truncate {
            tracing::warn!(
                "wal2json does not say what the key of {} is, so its messages have none; \
                 give it the option `include-pk=1`, or put a table line before its output",
                Quoted(&table.full_name())
            );
        }
        self.remember(&table, is_declared);
        Ok(table)
    }
}

impl KnownTable {
    /// Whether the change agrees with this table. If in doubt, it does not.
    fn fits(&self, logged: &LoggedChange<'_>) -> bool {
        let columns = self.table.columns();
        let is_known = |(guess, given): (usize, &LoggedColumn<'_>)| {
            let index = self.table.position(&given.name, guess);
            index.is_some_and(|index| self.agrees(&columns[index], given))
        };
        let has_same_key = logged.key.as_ref().is_none_or(|key| {
            self.is_declared
                || self
                    .table
                    .key()
                    .map(Column::name)
                    .eq(key.iter().map(|name| &**name))
        });
        has_same_key
            && logged
                .new
                .as_ref()
                .is_none_or(|new| new.len() == columns.len())
            && [&logged.new, &logged.old]
                .into_iter()
                .flatten()
                .all(|row| row.iter().enumerate().all(is_known))
    }

    /// A table line may spell a type in another way, or say what a domain or an enum is.
    fn agrees(&self, column: &Column, given: &LoggedColumn<'_>) -> bool {
        let is_same_type = given.type_name.is_empty() || given.type_name == column.type_name();
        if self.is_declared {
            let logged = || sql_type(&Column::new("", &*given.type_name));
            let is_described = column.base.is_some() || column.labels.is_some();
            return is_same_type
                || is_described && logged().is_none()
                || logged() == sql_type(column);
        }
        is_same_type
            && given
                .optional
                .is_none_or(|is_optional| is_optional == column.is_nullable)
            && (given.default.is_none() || given.default == column.default)
    }

    fn column(&self, given: &LoggedColumn<'_>) -> Option<&Column> {
        let column = &self.table.columns()[self.table.position(&given.name, 0)?];
        self.agrees(column, given).then_some(column)
    }
}

/// An insert has every column. An update lacks the large values that it left alone, and a delete
/// may have only the key, so they keep the known columns that they could not have shown.
fn updated_table(
    known: Option<&KnownTable>,
    logged: &LoggedChange<'_>,
    names_keys: bool,
) -> Result<Table> {
    let known_columns = known.map_or(&[][..], |known| known.table.columns());
    let key: Vec<&str> = match (known, &logged.key) {
        (
            Some(KnownTable {
                is_declared: false, ..
            })
            | None,
            Some(key),
        ) => key.iter().map(|name| &**name).collect(),
        _ => known
            .iter()
            .flat_map(|known| known.table.key())
            .map(Column::name)
            .collect(),
    };
    let (key_names, mut names) = (key.iter().copied().collect::<HashSet<_>>(), HashSet::new());
    let rows = [&logged.new, &logged.old].into_iter().flatten().flatten();
    let mut columns = Vec::new();
    for given in rows.filter(|given| names.insert(&*given.name)) {
        let kept = known.and_then(|known| known.column(given)).cloned();
        columns.push(kept.map_or_else(|| column(given, key_names.contains(&*given.name)), Ok)?);
    }
    let may_be_left_out = |column: &Column| match logged.operation {
        Operation::Create => false,
        Operation::Update => can_be_toasted(column),
        _ => true,
    };
    let unseen = known_columns
        .iter()
        .filter(|column| !names.contains(column.name()));
    columns.extend(unseen.filter(|column| may_be_left_out(column)).cloned());
    // Only a new row that has them all shows their order.
    if logged
        .new
        .as_ref()
        .is_none_or(|new| new.len() < columns.len())
    {
        let places: HashMap<_, _> = known_columns.iter().map(Column::name).zip(0..).collect();
        // The sort is stable, so new columns keep their order, after the known ones.
        columns.sort_by_key(|column| places.get(column.name()).copied().unwrap_or(usize::MAX));
    }
    // wal2json lists a key's columns in the table's order, and none of a deferrable key. Format 1
    // also names no key under a replica identity other than the default.
    let is_key_uncertain = key.len() != 1
        && names_keys
        && !known.is_some_and(|known| known.is_declared)
        // A truncate has no key.
        && (known.is_some() || logged.operation != Operation::Truncate);
    let (schema, name) = (logged.schema.to_string(), logged.table.to_string());
    Table::with_uncertain_key(schema, name, columns, &key, is_key_uncertain)
}

fn column(given: &LoggedColumn<'_>, is_in_key: bool) -> Result<Column> {
    if given.type_name.is_empty() {
        return Err(
            Error::data(format!("column {} has no type", Quoted(&given.name)))
                .with_help("leave wal2json's option `include-types` on"),
        );
    }
    let mut column = Column::new(&*given.name, &*given.type_name);
    // Without `include-not-null`, only the key's columns are known to be NOT NULL.
    column.is_nullable = given.optional.unwrap_or(!is_in_key);
    column.default.clone_from(&given.default);
    Ok(column)
}

/// Whether PostgreSQL may store the column's values out of line, and so leave them out of the log.
pub(super) fn can_be_toasted(column: &Column) -> bool {
    use SqlType as T;
    !matches!(
        sql_type(column),
        Some(
            T::Boolean
                | T::Integer { .. }
                | T::Float32
                | T::Float64
                | T::Money
                | T::Uuid
                | T::Enum(_)
                | T::Date
                | T::Time(_)
                | T::ZonedTime
                | T::Timestamp(_)
                | T::ZonedTimestamp(_)
                | T::Interval
                | T::Point
        )
    )
}

fn sql_type(column: &Column) -> Option<SqlType> {
    Dialect::Postgres.type_of(column.type_name(), column)
}

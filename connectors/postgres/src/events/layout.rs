//! How the values that the server sends become a table's cells.

use bytes::Bytes;
use kconv::debezium::{Cell, CellParser, Column, RowChange, Table};
use kconv::{Error, Result};

use crate::protocol::{RowFormat, Values};

/// What is worked out once for the rows of one query, or of one `Relation` message.
pub(crate) struct Layout {
    table: Table,
    /// One for each value of a row. It is `None` for a column that is not published.
    targets: Vec<Option<Target>>,
    parser: CellParser,
}

#[derive(Clone, Copy)]
struct Target {
    column: usize,
    is_in_identity: bool,
}

/// A row, as the server has sent it.
pub(crate) struct Image {
    pub(crate) bytes: Bytes,
    pub(crate) format: RowFormat,
}

/// The form of a cell that holds a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// The server's text, which the emitter converts at once.
    Text,
    Typed,
}

impl Layout {
    /// `sent` names the column of each value in a row.
    pub(crate) fn new<'a>(table: Table, sent: impl Iterator<Item = &'a str>) -> Self {
        let target = |name| {
            let column = table.columns().iter().position(|it| it.name() == name)?;
            Some(Target {
                column,
                is_in_identity: false,
            })
        };
        Self {
            targets: sent.map(target).collect(),
            parser: CellParser::postgres(&table),
            table,
        }
    }

    /// Says of each value in a row whether it is in the replica identity.
    pub(crate) fn with_identity(mut self, flags: impl Iterator<Item = bool>) -> Self {
        for (target, is_in_identity) in self.targets.iter_mut().zip(flags) {
            if let Some(target) = target {
                target.is_in_identity = is_in_identity;
            }
        }
        self
    }

    pub(crate) fn table(&self) -> &Table {
        &self.table
    }

    #[inline]
    pub(super) fn cells<'a>(&self, image: &'a Image, spelling: Spelling) -> Result<Vec<Cell<'a>>> {
        let values = Values::new(&image.bytes, image.format)?;
        if values.len() != self.targets.len() {
            return Err(Error::io(
                "PostgreSQL has sent a row that does not fit its table",
            ));
        }
        // As in Debezium, a column that the user's own query leaves out is null.
        let mut cells = Vec::from_iter(self.table.columns().iter().map(|_| Cell::Null));
        for (value, target) in values.zip(&self.targets) {
            let (
                value,
                &Some(Target {
                    column,
                    is_in_identity,
                }),
            ) = (value?, target)
            else {
                continue;
            };
            cells[column] = match value {
                Cell::Null if image.format == RowFormat::IdentityOnly && !is_in_identity => {
                    Cell::Absent
                }
                Cell::Text(std::borrow::Cow::Borrowed(text)) if spelling == Spelling::Typed => {
                    self.parser.parse(column, text)
                }
                value => value,
            };
        }
        Ok(cells)
    }
}

impl Image {
    pub(super) fn selected(bytes: Bytes) -> Self {
        Self {
            bytes,
            format: RowFormat::Selected,
        }
    }
}

/// Makes the columns optional in which a change has a null. NOT NULL comes from the catalogue,
/// and may be newer than the change.
#[inline]
pub(super) fn allow_nulls(change: &mut RowChange<'_>) -> Result<()> {
    let rows = [&change.before, &change.after];
    let has_null = |index: usize| {
        rows.into_iter()
            .flatten()
            .any(|row| matches!(row[index], Cell::Null))
    };
    let (table, columns) = (&change.table, change.table.columns().iter().enumerate());
    if columns
        .clone()
        .all(|(index, it)| it.is_nullable() || !has_null(index))
    {
        return Ok(());
    }
    let columns = columns.map(|(index, column)| match has_null(index) {
        true => column.clone().nullable(),
        false => column.clone(),
    });
    let key = Vec::from_iter(table.key().map(Column::name));
    change.table = Table::new(table.schema(), table.name(), columns, &key)?;
    Ok(())
}

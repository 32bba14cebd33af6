//! What a change means for a sink's copy of the table.

use converter_core::{Data, Error, Result};

use super::{ChangeEvent, EventColumn, EventTable, Row, key_header};
use crate::names::{NEW_KEY_HEADER, OLD_KEY_HEADER};
use crate::{Cell, Operation};

/// One step that brings a copy of a table up to date. See [`ChangeEvent::actions`].
///
/// A sink that left one out would lose data, so the enum is exhaustive.
#[derive(Clone, Debug)]
pub enum Action<'a> {
    /// Give the row of the old key the new key, and keep its other columns. Do nothing if there is
    /// no such row, or if one has the new key already.
    ///
    /// This keeps the TOASTed values, which the event with the new row does not have.
    Move(KeyChange<'a>),
    /// Insert the row, or update the one with its key. Leave its [`Cell::Unchanged`] columns alone.
    Upsert(&'a Row<'a>),
    /// Delete the row with this key, if there is one.
    Delete(Row<'a>),
    /// Delete all rows.
    Truncate,
}

/// The two keys of a row whose key was updated.
#[derive(Clone, Debug)]
pub struct KeyChange<'a> {
    old: Key<'a>,
    new: Key<'a>,
}

#[derive(Clone, Debug)]
enum Key<'a> {
    Own(Row<'a>),
    FromHeader(EventTable, Data),
}

/// A column that a change has given a value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChangedCell<'a> {
    /// The column.
    pub column: &'a EventColumn,
    /// Its old value, or [`Cell::Absent`] if the event does not have that.
    pub before: Cell<'a>,
    /// Its new value.
    pub after: Cell<'a>,
}

impl<'a> ChangeEvent<'a> {
    /// The steps that apply this change to a copy of the table, in their order.
    ///
    /// Both halves of a change of key start with an [`Action::Move`], since they may be in
    /// different partitions, and so either may come first.
    ///
    /// # Errors
    ///
    /// Those of [`key_change`](Self::key_change), and a data error for an update or a delete in a
    /// table without a key.
    pub fn actions(&self) -> Result<impl Iterator<Item = Action<'_>>> {
        let key_change = self.key_change()?;
        let removal = match (self.operation, &self.key, &key_change) {
            (Operation::Truncate, ..) => Some(Action::Truncate),
            (Operation::Update | Operation::Delete, None, _) => return Err(self.has_no_key()),
            (Operation::Delete, Some(key), _) => Some(Action::Delete(key.clone())),
            // If the new key was taken, as when changes are repeated, the old row has not moved.
            (Operation::Update, _, Some(_)) => self.old_key().map(Action::Delete),
            _ => None,
        };
        let upsert = self.after.as_ref().map(Action::Upsert);
        let actions = [key_change.map(Action::Move), removal, upsert];
        Ok(actions.into_iter().flatten())
    }

    /// The old and the new key, if this change is an update of the key or a half of one.
    ///
    /// Debezium sends such an update as a delete and a create, and names the other key in the
    /// header `__debezium.newkey` or `__debezium.oldkey`. It stays an update if only the receiver's
    /// `message.key.columns` gives the table a key.
    ///
    /// # Errors
    ///
    /// A data error if the header holds no key of this table.
    pub fn key_change(&self) -> Result<Option<KeyChange<'a>>> {
        let Some(key) = &self.key else {
            return Ok(None);
        };
        let own = || Key::Own(key.clone());
        Ok(match self.operation {
            Operation::Delete => {
                (self.key_in(NEW_KEY_HEADER)?).map(|new| KeyChange { old: own(), new })
            }
            Operation::Create => {
                (self.key_in(OLD_KEY_HEADER)?).map(|old| KeyChange { old, new: own() })
            }
            // A source that knows the key has split the update, and may have made up this old key.
            Operation::Update if self.raw.key.is_none() => {
                let old = self.old_key().filter(|old| old.has_other_key_than(key));
                old.map(|old| KeyChange {
                    old: Key::Own(old),
                    new: own(),
                })
            }
            _ => None,
        })
    }

    /// The columns that have, or may have, another value than before: all of a new row's, and none
    /// for a delete.
    ///
    /// PostgreSQL logs the old row only under `REPLICA IDENTITY FULL`. Without it, these are all of
    /// an update's columns but for the key and the [`Cell::Unchanged`] ones.
    ///
    /// # Errors
    ///
    /// A data error, naming the column, if a value does not fit its type.
    pub fn changed_cells(&self) -> Result<Vec<ChangedCell<'_>>> {
        let Some(after) = &self.after else {
            return Ok(Vec::new());
        };
        let keeps_key = self.operation == Operation::Update && self.raw.key.is_some();
        let before = self.before.as_ref();
        let is_changed = |&(index, column): &(usize, &EventColumn)| {
            let (old, new) = (before.and_then(|row| row.value(index)), after.value(index));
            new.is_some() && new != old && !(keeps_key && column.key_position.is_some())
        };
        let columns = self.table.columns().iter().enumerate();
        let changed = columns.filter(is_changed).map(|(index, column)| {
            let known = before.filter(|row| row.value(index).is_some());
            Ok(ChangedCell {
                column,
                before: known.map_or(Ok(Cell::Absent), |row| row.cell(index))?,
                after: after.cell(index)?,
            })
        });
        changed.collect()
    }

    fn old_key(&self) -> Option<Row<'a>> {
        self.before.as_ref()?.key()
    }

    fn key_in(&self, name: &str) -> Result<Option<Key<'a>>> {
        let header = self.raw.headers.iter().rfind(|header| header.name == name);
        let Some((header, own)) = header.zip(self.raw.key) else {
            return Ok(None);
        };
        let key = key_header::read(header.value.as_ref(), own);
        let key = key.map_err(|error| self.locate(error.context(format!("header `{name}`"))))?;
        Ok(Some(Key::FromHeader(self.table.clone(), key)))
    }

    #[cold]
    fn has_no_key(&self) -> Error {
        let error = Error::data("without a key, nothing says which row has changed");
        self.locate(error.with_help("name the key's columns in `message.key.columns`"))
    }

    fn locate(&self, error: Error) -> Error {
        self.table.restored().locate(error)
    }
}

impl KeyChange<'_> {
    /// The key before the update.
    pub fn old_key(&self) -> Row<'_> {
        self.old.row()
    }

    /// The key after the update.
    pub fn new_key(&self) -> Row<'_> {
        self.new.row()
    }
}

impl Key<'_> {
    fn row(&self) -> Row<'_> {
        match self {
            Self::Own(row) => row.clone(),
            Self::FromHeader(table, key) => Row::new(table, None, Some(key.as_ref()), None),
        }
    }
}

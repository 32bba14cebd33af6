//! A table, as an event describes it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use converter_core::Result;

use super::EventColumn;
use crate::Table;

/// A table as an event describes it: enough for a sink to create or alter its own.
///
/// It is cheap to clone and to compare. Keep the last one, and compare each event's with it to
/// notice a change of the table; [`differences_from`](Self::differences_from) then says what it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventTable(Arc<EventTableParts>);

#[derive(Debug, PartialEq, Eq)]
struct EventTableParts {
    /// First, since it has a hash that ends most comparisons.
    restored: Table,
    database: String,
    columns: Vec<EventColumn>,
    tells_nullability: bool,
}

impl EventTable {
    pub(super) fn schema_size(&self) -> usize {
        self.0.restored.schema_size()
    }

    pub(super) fn new(
        [database, schema, name]: [&str; 3],
        mut columns: Vec<EventColumn>,
        key: &[&str],
        tells_nullability: bool,
    ) -> Result<Self> {
        let restored = columns.iter().map(|column| column.restored.clone());
        let restored = Table::new(schema, name, restored, key)?;
        for (place, &index) in restored.key_positions().iter().enumerate() {
            columns[index].key_position = Some(place);
        }
        let database = database.to_owned();
        Ok(Self(Arc::new(EventTableParts {
            restored,
            database,
            columns,
            tells_nullability,
        })))
    }

    /// The database, or empty text if the event names none.
    pub fn database(&self) -> &str {
        &self.0.database
    }

    /// The schema. For a database without schemas, such as MySQL, it is the database.
    pub fn schema(&self) -> &str {
        self.0.restored.schema()
    }

    /// The table's name within its schema.
    pub fn name(&self) -> &str {
        self.0.restored.name()
    }

    /// The columns, in their order.
    pub fn columns(&self) -> &[EventColumn] {
        &self.0.columns
    }

    /// The column of this name.
    pub fn column(&self, name: &str) -> Option<&EventColumn> {
        self.0
            .restored
            .position(name, 0)
            .map(|index| &self.0.columns[index])
    }

    /// The key's columns, in the key's order.
    pub fn key(&self) -> impl ExactSizeIterator<Item = &EventColumn> {
        self.0
            .restored
            .key_positions()
            .iter()
            .map(|&index| &self.0.columns[index])
    }

    pub(super) fn restored(&self) -> &Table {
        &self.0.restored
    }

    pub(super) fn tells_nullability(&self) -> bool {
        self.0.tells_nullability
    }
}

impl Hash for EventTable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.restored.hash(state);
    }
}

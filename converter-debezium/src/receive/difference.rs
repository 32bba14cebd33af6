//! The difference between two versions of a table.

use converter_core::Schema;

use super::{EventColumn, EventTable};

/// One way in which a table differs from an earlier version. See [`EventTable::differences_from`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableDifference<'a> {
    /// The column is gone.
    ColumnDropped(&'a EventColumn),
    /// The column is new. Rows that were there before have its [default](EventColumn::default_value).
    ColumnAdded(&'a EventColumn),
    /// A column has another kind, precision, scale or source type.
    TypeChanged {
        /// The column as it was.
        old: &'a EventColumn,
        /// The column as it is.
        new: &'a EventColumn,
    },
    /// The column, as it is, has begun or ceased to allow NULL.
    NullabilityChanged(&'a EventColumn),
    /// A column has gained or lost a default, or has another.
    DefaultChanged {
        /// The column as it was.
        old: &'a EventColumn,
        /// The column as it is.
        new: &'a EventColumn,
    },
    /// The key has other columns, or another order.
    KeyChanged,
}

impl EventTable {
    /// What a sink must alter to turn `earlier` into this table: dropped columns first, then the
    /// others in their order, and the key last.
    ///
    /// Columns go by name, so one that was renamed is dropped and added, and their order does not
    /// count. A message without a schema shows only the columns that it has values for.
    pub fn differences_from<'a>(&'a self, earlier: &'a Self) -> Vec<TableDifference<'a>> {
        use TableDifference as D;
        let is_dropped = |old: &&EventColumn| self.column(old.name()).is_none();
        let dropped = earlier.columns().iter().filter(is_dropped);
        let mut differences: Vec<_> = dropped.map(D::ColumnDropped).collect();
        for new in self.columns() {
            let Some(old) = earlier.column(new.name()) else {
                differences.push(D::ColumnAdded(new));
                continue;
            };
            let changes = [
                (!has_same_type(old, new)).then_some(D::TypeChanged { old, new }),
                (old.is_nullable() != new.is_nullable()).then_some(D::NullabilityChanged(new)),
                (!has_same_default(old, new)).then_some(D::DefaultChanged { old, new }),
            ];
            differences.extend(changes.into_iter().flatten());
        }
        let [old_key, new_key] = [earlier, self].map(|table| table.key().map(EventColumn::name));
        differences.extend(old_key.ne(new_key).then_some(D::KeyChanged));
        differences
    }
}

fn has_same_type(old: &EventColumn, new: &EventColumn) -> bool {
    let [old, new] = [old, new].map(|it| (it.kind(), it.precision(), it.scale(), it.source_type()));
    old == new
}

/// Cells are equal across the widths of a type, and values where they are NaN.
fn has_same_default(old: &EventColumn, new: &EventColumn) -> bool {
    let [old_value, new_value] = [old, new].map(|it| it.schema().and_then(Schema::default_value));
    match (old.default_value(), new.default_value()) {
        (Ok(old), Ok(new)) if old == new => true,
        _ => old_value == new_value && has_same_type(old, new),
    }
}

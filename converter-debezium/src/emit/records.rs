//! The records of one change.

use std::time::{SystemTime, UNIX_EPOCH};

use converter_core::in_place::{fill, nulls};
use converter_core::{Data, Error, Header, Loss, Record, Result, Value};

use super::column::{ColumnPlan, LOG_WHOLE_ROWS};
use super::plan::TablePlan;
use super::settings::Config;
use crate::names::{NEW_KEY_HEADER, OLD_KEY_HEADER};
use crate::{Cell, Operation, RowChange};

/// Makes the records of one change.
pub(super) struct Emission<'a> {
    config: &'a Config,
    plan: &'a TablePlan,
    change: &'a RowChange<'a>,
    /// Nanoseconds since 1970.
    now: i64,
}

type Row<'a> = &'a [Cell<'a>];

impl<'a> Emission<'a> {
    pub(super) fn new(config: &'a Config, plan: &'a TablePlan, change: &'a RowChange<'a>) -> Self {
        Self {
            config,
            plan,
            change,
            now: nanos_since_1970(),
        }
    }

    /// Appends nothing if it fails.
    pub(super) fn append(&self, out: &mut Vec<Record>) -> Result<()> {
        let change = self.change;
        change.check_width()?;
        let source = self.plan.source.value(&change.position, self.now / 1000)?;
        match change.operation {
            Operation::Read | Operation::Create => {
                let (after, key) = self.new_row_and_key()?;
                let envelope = self.envelope(change.operation, Value::Null, after, source);
                out.push(self.record(key, envelope, self.other_key(OLD_KEY_HEADER)?));
            }
            Operation::Update => self.update(source, out)?,
            Operation::Delete => {
                let header = self.other_key(NEW_KEY_HEADER)?;
                self.delete(self.deleted_key()?, self.old_row()?, source, header, out)
            }
            Operation::Truncate => {
                let envelope = self.envelope(change.operation, Value::Null, Value::Null, source);
                out.push(self.record(Data::NULL, envelope, None));
            }
        }
        Ok(())
    }

    /// An update that changes the key becomes a delete and a create.
    fn update(&self, source: Value, out: &mut Vec<Record>) -> Result<()> {
        // All that can fail comes before the first record is pushed.
        let (before, (after, key)) = (self.old_row()?, self.new_row_and_key()?);
        let old_key = self.old_key()?;
        if old_key.is_none() {
            self.check_key_is_logged()?;
        }
        // Converted keys are compared, as in Debezium, so numeric `10.5` to `10.500` stays an
        // update.
        let Some(old_key) = old_key.filter(|old_key| old_key.value() != key.value()) else {
            // Made-up values in an incomplete old row could equal the new ones by chance.
            if !(self.config.skips_without_change && before == after && self.is_old_row_whole()) {
                out.push(self.record(
                    key,
                    self.envelope(Operation::Update, before, after, source),
                    None,
                ));
            }
            return Ok(());
        };
        if !self.config.skipped.contains(&Operation::Delete) {
            let header = Header::new(NEW_KEY_HEADER, key.clone());
            self.delete(old_key.clone(), before, source.clone(), Some(header), out);
        }
        if !self.config.skipped.contains(&Operation::Create) {
            let envelope = self.envelope(Operation::Create, Value::Null, after, source);
            out.push(self.record(key, envelope, Some(Header::new(OLD_KEY_HEADER, old_key))));
        }
        Ok(())
    }

    fn delete(
        &self,
        key: Data,
        before: Value,
        source: Value,
        header: Option<Header<Data>>,
        out: &mut Vec<Record>,
    ) {
        // The tombstone is built first, to copy the key and the header, but goes after the delete.
        let tombstone = self
            .config
            .has_tombstones
            .then(|| self.record(key.clone(), Data::NULL, header.clone()));
        out.push(self.record(
            key,
            self.envelope(Operation::Delete, before, Value::Null, source),
            header,
        ));
        out.extend(tombstone);
    }

    /// The header of a change that is a half of an update of the key already.
    #[inline]
    fn other_key(&self, header: &str) -> Result<Option<Header<Data>>> {
        let key = self.key_in(self.change.other_key.as_deref());
        let key = key.map_err(|error| error.in_field("other_key"))?;
        Ok(key
            .filter(|key| !key.is_null())
            .map(|key| Header::new(header, key)))
    }

    fn new_row_and_key(&self) -> Result<(Value, Data)> {
        let cells = self.change.after.as_deref();
        let cells =
            cells.ok_or_else(|| Error::data("expected the new row in `after`, found none"))?;
        let cell = |column: &ColumnPlan| self.new_cell(cells, column);
        let value = |column: &ColumnPlan, cell: &Cell<'_>| match cell {
            Cell::Unchanged => column.placeholder(),
            cell => self.value(column, cell),
        };
        let both =
            structure(&self.plan.columns, cell, value).and_then(|row| Ok((row, self.key(cell)?)));
        both.map_err(|error| error.in_field("after"))
    }

    /// An unchanged value is taken from the old row, if that has it.
    #[inline]
    fn new_cell(&self, cells: Row<'a>, column: &ColumnPlan) -> &'a Cell<'a> {
        match (&cells[column.index], &self.change.before) {
            (Cell::Unchanged, Some(old))
                // A value that is stored out of line is never null, so a null here is not the old
                // value.
                if !matches!(old[column.index], Cell::Absent | Cell::Null) =>
            {
                &old[column.index]
            }
            (cell, _) => cell,
        }
    }

    fn old_row(&self) -> Result<Value> {
        let Some(cells) = &self.change.before else {
            return Ok(Value::Null);
        };
        let value = |column: &ColumnPlan, cell: &Cell<'_>| match cell {
            // A row's struct has every field, so Debezium makes up what the log left out.
            Cell::Absent => Ok(column.made_up()),
            Cell::Unchanged => column.placeholder(),
            cell => self.value(column, cell),
        };
        structure(&self.plan.columns, |column| &cells[column.index], value)
            .map_err(|error| error.in_field("before"))
    }

    fn is_old_row_whole(&self) -> bool {
        self.change
            .before
            .as_ref()
            .is_some_and(|cells| !cells.contains(&Cell::Absent))
    }

    /// None if the log does not have all of it.
    fn old_key(&self) -> Result<Option<Data>> {
        let key = self.key_in(self.change.before.as_deref());
        key.map_err(|error| error.in_field("before"))
    }

    #[inline]
    fn key_in(&self, row: Option<Row<'a>>) -> Result<Option<Data>> {
        let has_key = |cells: &Row<'_>| {
            let is_known = |column: &ColumnPlan| {
                !matches!(cells[column.index], Cell::Absent | Cell::Unchanged)
            };
            self.plan.key.iter().all(is_known)
        };
        let cells = row.filter(has_key);
        let key = cells.map(|cells| self.key(|column| &cells[column.index]));
        key.transpose()
    }

    /// An old row without the table's key comes from another replica identity, under which a change
    /// of the key would go unseen. A key from `message.key.columns` is the user's own choice.
    fn check_key_is_logged(&self) -> Result<()> {
        let key = self.change.table.key_positions();
        let lacks_key = |old: Row<'_>| key.iter().any(|&index| old[index] == Cell::Absent);
        let is_tables_key = self.plan.key.iter().map(|column| &column.index).eq(key);
        if is_tables_key
            && self.change.before.as_deref().is_some_and(lacks_key)
            && !self.config.modes.allowed.contains(Loss::GUESS)
        {
            let problem = "the old row lacks the key, so a change of the key would go unseen";
            return Err(Loss::GUESS
                .refusal(problem, Some(LOG_WHOLE_ROWS))
                .in_field("before"));
        }
        Ok(())
    }

    fn deleted_key(&self) -> Result<Data> {
        let key = self
            .old_key()?
            .or_else(|| self.plan.key.is_empty().then_some(Data::NULL));
        key.ok_or_else(|| {
            Error::data("a delete needs all of the key's columns in `before`")
                .with_help(LOG_WHOLE_ROWS)
        })
    }

    #[inline]
    fn key(&self, cell: impl Fn(&ColumnPlan) -> &'a Cell<'a>) -> Result<Data> {
        if self.plan.key.is_empty() {
            return Ok(Data::NULL);
        }
        let value = structure(&self.plan.key, cell, |column, cell| {
            self.value(column, cell)
        })?;
        Ok(Data::from_parts(Some(self.plan.key_schema.get()), value))
    }

    #[inline]
    fn value(&self, column: &ColumnPlan, cell: &Cell<'_>) -> Result<Value> {
        column.value(cell, self.config, self.change.operation == Operation::Read)
    }

    fn mask(&self, row: &mut Value) {
        if let Value::Struct(values) = row {
            for (column, value) in self.plan.columns.iter().zip(values) {
                column.apply_mask(value);
            }
        }
    }

    fn envelope(
        &self,
        operation: Operation,
        mut before: Value,
        mut after: Value,
        source: Value,
    ) -> Data {
        if self.plan.has_masks {
            self.mask(&mut before);
            self.mask(&mut after);
        }
        let (transaction, op) = (Value::Null, operation.code().into());
        let [millis, micros, nanos] =
            [1_000_000, 1000, 1].map(|unit| Value::Int64(self.now / unit));
        // These are in the order of the fields of the envelope's schema.
        let values = vec![
            before,
            after,
            source,
            transaction,
            op,
            millis,
            micros,
            nanos,
        ];
        Data::from_parts(Some(self.plan.envelope_schema.get()), Value::Struct(values))
    }

    fn record(&self, key: Data, value: Data, header: Option<Header<Data>>) -> Record {
        let mut record = Record::new(self.plan.topic.clone())
            .with_key(key)
            .with_value(value);
        record.partition = self.config.partition;
        record.headers.extend(header);
        record
    }
}

pub(super) fn nanos_since_1970() -> i64 {
    let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH);
    since_1970.unwrap_or_default().as_nanos() as i64
}

/// `value` makes those that are not of the commonest.
#[inline]
fn structure<'a>(
    columns: &[ColumnPlan],
    cell: impl Fn(&ColumnPlan) -> &'a Cell<'a>,
    value: impl Fn(&ColumnPlan, &Cell<'_>) -> Result<Value>,
) -> Result<Value> {
    let mut values = nulls(columns.len());
    for (column, place) in columns.iter().zip(&mut values) {
        let cell = cell(column);
        if !column.fill_common(cell, place) {
            fill(place, value(column, cell)?);
        }
    }
    Ok(Value::Struct(values))
}

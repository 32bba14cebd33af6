//! A received row.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use converter_core::{DataRef, Decimal, Error, MaybeUnchanged, Result, SchemaRef, Value};
use serde::Deserialize;

use super::members::members;
use super::shape::DOCUMENT;
use super::{EventColumn, EventTable};
use crate::placeholder::Placeholder;
use crate::{Cell, Interval, Timestamp};

/// The old row, the new row or the key of a [`ChangeEvent`](crate::ChangeEvent).
///
/// Read it as [`Cell`]s, or into a type of your own with [`deserialize`](Self::deserialize).
#[derive(Clone, Debug)]
pub struct Row<'a> {
    table: EventTable,
    /// One for each of the table's columns; none where nothing is known.
    slots: Vec<Option<MaybeUnchanged<DataRef<'a>>>>,
    /// By position, the unsigned numbers that the record has as negative ones. They are kept here
    /// so that `deserialize` can lend them.
    unwrapped: OnceLock<Vec<(usize, Value)>>,
}

impl<'a> Row<'a> {
    /// What `row` lacks is taken from `key`.
    pub(super) fn new(
        table: &EventTable,
        row: Option<DataRef<'a>>,
        key: Option<DataRef<'a>>,
        placeholder: Option<&Placeholder>,
    ) -> Self {
        let mut slots = vec![None; table.columns().len()];
        let document = row.filter(|row| matches!(row.value(), Value::String(_)));
        let values = row
            .into_iter()
            .flat_map(members)
            .chain(document.map(|text| (DOCUMENT, text)));
        // The row comes before the key and the first value wins, so the key only fills gaps.
        for (guess, (name, data)) in values
            .enumerate()
            .chain(key.into_iter().flat_map(members).enumerate())
        {
            let Some(index) = table.restored().position(name, guess) else {
                continue;
            };
            // Only lenient reading lets a required value be missing.
            if slots[index].is_none() && (!data.is_null() || table.columns()[index].is_nullable()) {
                slots[index] = Some(
                    match placeholder.is_some_and(|it| it.is(data.value(), data.schema().is_some()))
                    {
                        true => MaybeUnchanged::Unchanged,
                        false => MaybeUnchanged::Value(data),
                    },
                );
            }
        }
        Self {
            table: table.clone(),
            slots,
            unwrapped: OnceLock::new(),
        }
    }

    /// The cell of a column: [`Cell::Absent`] if the event does not have its value.
    ///
    /// # Errors
    ///
    /// A data error if the table has no such column, or the value does not fit its type.
    pub fn get(&self, column: &str) -> Result<Cell<'a>> {
        self.cell(self.position(column)?)
    }

    /// One column as a Rust type, as [`deserialize`](Self::deserialize) reads a field.
    ///
    /// # Errors
    ///
    /// A data error, naming the column, if the table has no such column, the event does not have
    /// its value, or that does not fit `T`.
    pub fn get_as<'r, T: Deserialize<'r>>(&'r self, column: &str) -> Result<T> {
        let wanted = self.position(column)?;
        let mut only: BTreeMap<&str, T> = self.deserialize_some(|index| index == wanted)?;
        only.pop_first().map(|(_, value)| value).ok_or_else(|| {
            let error = Error::data("the event does not hold its value").in_field(column);
            self.table.restored().locate(error)
        })
    }

    /// A cell for each of the table's columns, in their order.
    ///
    /// # Errors
    ///
    /// A data error, naming the column, if a value does not fit its type.
    pub fn cells(&self) -> Result<Vec<Cell<'a>>> {
        (0..self.slots.len())
            .map(|index| self.cell(index))
            .collect()
    }

    /// Reads the row as a Rust type, as [`Data::deserialize`](converter_core::Data::deserialize) does.
    ///
    /// An absent column is a missing field. An unchanged one needs a [`MaybeUnchanged`] field, or none.
    /// A `serde_json::Value` has a member for neither. A JSON column reads into any type.
    ///
    /// # Errors
    ///
    /// A data error, naming the column, if a value does not fit its field or would lose digits.
    pub fn deserialize<'r, T: Deserialize<'r>>(&'r self) -> Result<T> {
        self.deserialize_some(|_| true)
    }

    fn deserialize_some<'r, T: Deserialize<'r>>(
        &'r self,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<T> {
        let columns = self.table.columns().iter().zip(&self.slots).enumerate();
        let known = columns.filter_map(|(index, (column, slot))| Some((index, column, (*slot)?)));
        let unwrapped = self.unwrapped.get_or_init(|| {
            let unwrap = |(index, column, slot): (_, &EventColumn, MaybeUnchanged<DataRef<'_>>)| {
                let MaybeUnchanged::Value(data) = slot else {
                    return None;
                };
                Some((index, column.reader.unwrapped(data.value())?))
            };
            known.clone().filter_map(unwrap).collect()
        });
        let wanted = known.filter(|&(index, ..)| is_wanted(index));
        let members = wanted.map(|(index, column, slot)| {
            let number = unwrapped.iter().find(|(position, _)| *position == index);
            let number =
                number.map(|(_, number)| MaybeUnchanged::Value(DataRef::new(None, number)));
            (column.name(), number.unwrap_or(slot))
        });
        DataRef::deserialize_row(members).map_err(|error| self.table.restored().locate(error))
    }

    /// The row with only the key's columns; none if the table has no key.
    pub(super) fn key(&self) -> Option<Self> {
        let mut key = (self.table.key().len() > 0).then(|| self.clone())?;
        key.forget_all_but_key();
        Some(key)
    }

    /// Whether both rows have all of the key's values, and those differ.
    pub(super) fn has_other_key_than(&self, other: &Self) -> bool {
        let key = self.table.restored().key_positions().iter();
        let pairs = key.map(|&index| self.value(index).zip(other.value(index)));
        pairs.clone().all(|pair| pair.is_some()) && pairs.flatten().any(|(own, other)| own != other)
    }

    /// A column's value, unless it is unchanged or absent.
    pub(super) fn value(&self, index: usize) -> Option<&'a Value> {
        Some(self.slots[index]?.into_value()?.value())
    }

    /// Forgets all but the key if every other value may be one that Debezium made up. No flag says
    /// that an old row is only a key, and leaving out a true value does less harm than keeping a
    /// false one.
    pub(super) fn forget_made_up_values(&mut self) {
        let is_real = |(column, slot): (&EventColumn, &Option<_>)| match *slot {
            Some(MaybeUnchanged::Value(data)) if column.key_position.is_none() => {
                !self.may_be_made_up(column, data)
            }
            _ => false,
        };
        if self.table.key().len() > 0 && !self.table.columns().iter().zip(&self.slots).any(is_real)
        {
            self.forget_all_but_key();
        }
    }

    fn forget_all_but_key(&mut self) {
        for (column, slot) in self.table.columns().iter().zip(&mut self.slots) {
            slot.take_if(|_| column.key_position.is_none());
        }
    }

    fn may_be_made_up(&self, column: &EventColumn, data: DataRef<'_>) -> bool {
        let may_be_required = !column.is_nullable() || !self.table.tells_nullability();
        data.is_null()
            || data.schema().and_then(SchemaRef::default_value) == Some(data.value())
            || may_be_required && column.reader.read(data).is_ok_and(|cell| is_zero(&cell))
    }

    fn position(&self, column: &str) -> Result<usize> {
        let table = self.table.restored();
        let index = table.position(column, 0);
        index.ok_or_else(|| table.locate(table.no_such_column(column)))
    }

    pub(super) fn cell(&self, index: usize) -> Result<Cell<'a>> {
        let column = &self.table.columns()[index];
        match self.slots[index] {
            None => Ok(Cell::Absent),
            Some(MaybeUnchanged::Unchanged) => Ok(Cell::Unchanged),
            Some(MaybeUnchanged::Value(data)) => column
                .reader
                .read(data)
                .map_err(|error| self.table.restored().locate(error.in_field(column.name()))),
        }
    }
}

fn is_zero(cell: &Cell<'_>) -> bool {
    let is_nought = |number: &Decimal| number.unscaled() == Some(0);
    match cell {
        Cell::Boolean(false) | Cell::Integer(0) | Cell::Unsigned(0) | Cell::Date(0) => true,
        Cell::Time(0) | Cell::ZonedTime(0) | Cell::Duration(0) => true,
        Cell::Float32(0.0) | Cell::Float64(0.0) | Cell::Point { x: 0.0, y: 0.0, .. } => true,
        // Where the schema does not say more, these are the zeros of other types.
        Cell::Text(text) => {
            matches!(
                &**text,
                "" | "{}" | "AA==" | "00:00:00Z" | "1970-01-01T00:00:00Z"
            ) || matches!(&**text, "1970-01-01Z" | "P0Y0M0DT0H0M0S")
                || text.starts_with('0') && text.bytes().all(|byte| matches!(byte, b'0' | b'.'))
        }
        Cell::Decimal(number) => is_nought(number),
        Cell::Bytes(bytes) | Cell::Geometry { wkb: bytes, .. } => bytes.is_empty(),
        Cell::Bits(bits) => !bits.contains(&true),
        Cell::Timestamp(time) | Cell::ZonedTimestamp(time) => *time == Timestamp::default(),
        Cell::Interval(interval) => *interval == Interval::default(),
        Cell::Hstore(entries) => entries.is_empty(),
        Cell::Array(items) => items.is_empty(),
        Cell::Other(data) => match data.value() {
            Value::Array(items) => items.is_empty(),
            // An hstore, a `VariableScaleDecimal` or a point.
            Value::Map(map) => {
                let is = |name, zero: Value| map.get(name) == Some(&zero);
                map.is_empty()
                    || is("value", "AA==".into())
                    || is("x", 0.0_f64.into()) && is("y", 0.0_f64.into())
            }
            _ => false,
        },
        _ => false,
    }
}

//! Carrying out a plan.

use converter_core::borrowed::{Store, Tree};
use converter_core::text::utf8;
use converter_core::{Error, Kind, Limits, Loss, Map, Result, Text, Value};

use super::{Items, Op, Record, Slot, Source};
use crate::binary::{Input, ends_early};
use crate::mapping::{Conversion, Packed, check_unrounded, time_of_day};
use crate::settings::Options;

/// Room is made for at most this many items before they are read, since a count may lie.
const MAX_RESERVED_ITEMS: usize = 1024;

/// How many fields of a union's struct do not count as values that take up no bytes.
const FREE_UNION_FIELDS: usize = 16;

/// How many digits of a decimal take up about the memory of one value.
const DIGITS_PER_VALUE: usize = 64;

pub(super) struct Reader<'a, 'p> {
    pub(super) input: Input<'a>,
    limits: &'p Limits,
    allowed: Loss,
    records: &'p [Record],
    /// The fields, items, keys and values so far.
    values: usize,
    /// The values so far that took up no bytes, and so could multiply without bound.
    empty_values: usize,
}

impl<'a, 'p> Reader<'a, 'p> {
    #[inline]
    pub(super) fn read<S: Store<'a>>(
        store: S,
        root: &Items,
        records: &'p [Record],
        options: &'p Options,
        input: &mut Input<'a>,
    ) -> Result<S::Value> {
        let Options {
            ref limits,
            allowed,
            ..
        } = *options;
        let mut reader = Self {
            input: *input,
            limits,
            allowed,
            records,
            values: 0,
            empty_values: 0,
        };
        reader.count_empty(root.empty_values)?;
        let value = reader.part_in(store, &root.slot, 0);
        *input = reader.input;
        value
    }

    /// Reads a value into `place`, which holds a null. `level` counts the containers around it.
    #[inline(always)]
    fn value<S: Store<'a>>(
        &mut self,
        store: S,
        slot: &Slot,
        level: usize,
        place: &mut S::Value,
    ) -> Result<()> {
        // `place` holds a null already.
        if let Some(null_branch) = slot.null_branch
            && self.input.branch_of_two()? == null_branch
        {
            return Ok(());
        }
        match slot.op {
            Op::String => store.put_text(place, utf8(self.input.bytes()?)?),
            Op::Int64 => store.put(place, Value::Int64(self.input.long()?)),
            Op::Int32 => store.put(place, Value::Int32(self.input.int()?)),
            Op::Int16 => store.put(place, Value::Int16(narrow(self.input.int()?, Kind::Int16)?)),
            Op::Boolean => store.put(place, Value::Boolean(self.input.boolean()?)),
            Op::Float32 => store.put(place, Value::Float32(self.input.float()?)),
            Op::Float64 => store.put(place, Value::Float64(self.input.double()?)),
            Op::Date => store.put(place, Value::Date(self.input.int()?)),
            Op::Timestamp => store.put(place, Value::Timestamp(self.input.long()?)),
            Op::Bytes => store.put_bytes(place, self.input.bytes()?),
            Op::Decimal { scale } => {
                let decimal = self.limits.decimal_from_bytes(self.input.bytes()?, scale)?;
                store.put(place, decimal.into());
            }
            Op::Record(index) => self.record(store, index, level + 1, place)?,
            Op::Array(ref items) => self.array(store, items, level + 1, place)?,
            _ => store.put(place, self.uncommon_value(&slot.op, level)?),
        }
        Ok(())
    }

    /// [`value`](Self::value) as a call, for all but the loops over fields and items.
    #[inline(never)]
    fn part_in<S: Store<'a>>(&mut self, store: S, slot: &Slot, level: usize) -> Result<S::Value> {
        let mut value = S::Value::default();
        self.value(store, slot, level, &mut value)?;
        Ok(value)
    }

    /// A part of an uncommon value, which is always read as a tree.
    fn part(&mut self, slot: &Slot, level: usize) -> Result<Value> {
        self.part_in(Tree, slot, level)
    }

    #[inline(never)]
    fn uncommon_value(&mut self, op: &Op, level: usize) -> Result<Value> {
        match op {
            Op::Map(values) => self.map(0, level + 1, |this| {
                Ok((Value::String(this.text()?), this.part(values, level + 1)?))
            }),
            Op::Pairs { entries, key } => self.map(entries.empty_values, level + 1, |this| {
                this.part(&entries.slot, level)
                    .map(|entry| into_pair(entry, *key))
            }),
            Op::Union(branches) => {
                let index = self.input.index(branches.len(), "branches")?;
                self.part(&branches[index], level)
            }
            Op::Branch {
                value,
                position,
                fields,
            } => self.branch(value, *position, *fields, level + 1),
            Op::Promote { number, to } => self
                .part(number, level)
                .and_then(|number| promote(number, *to, self.allowed)),
            Op::Convert {
                value,
                conversion,
                is_timestamp,
            } => self.converted(value, *conversion, *is_timestamp, level),
            Op::SkipMap(values) => {
                let entry = |this: &mut Self| {
                    this.input.bytes()?;
                    this.part(values, level + 1).map(drop)
                };
                self.items(0, 2, level + 1, entry).map(|_| Value::Null)
            }
            Op::Anything => self.anything(level),
            _ => self.uncommon_scalar(op),
        }
    }

    fn uncommon_scalar(&mut self, op: &Op) -> Result<Value> {
        Ok(match *op {
            Op::Int8 => Value::Int8(narrow(self.input.int()?, Kind::Int8)?),
            Op::Time => Value::Time(time_of_day(self.input.int()?)?),
            Op::Fixed { size } => self.input.take(size)?.into(),
            Op::FixedDecimal { size, scale } => self
                .limits
                .decimal_from_bytes(self.input.take(size)?, scale)?
                .into(),
            Op::Packed(packed) => {
                // A `big-decimal` becomes a struct of two fields.
                self.count(if packed == Packed::BigDecimal { 2 } else { 0 })?;
                packed.read(&mut self.input, self.limits)?
            }
            Op::Enum(ref symbols) => {
                // One byte can name a long symbol, so its copies count as values without bytes.
                let symbol = symbols[self.input.index(symbols.len(), "symbols")?].clone()?;
                self.count_empty(symbol.len() / size_of::<Value>())?;
                Value::String(symbol)
            }
            Op::SkipBytes => self.input.bytes().map(|_| Value::Null)?,
            Op::SkipFixed { size } => self.input.take(size).map(|_| Value::Null)?,
            Op::Refuse(ref error) => return Err(error.clone()),
            _ => Value::Null,
        })
    }

    #[inline(never)]
    fn record<S: Store<'a>>(
        &mut self,
        store: S,
        index: usize,
        level: usize,
        place: &mut S::Value,
    ) -> Result<()> {
        let record = &self.records[index];
        self.limits.check_nesting(level)?;
        self.count_empty(record.empty_values)?;
        self.count(record.slots.len())?;
        let mut values = store.nulls(record.slots.len());
        for (position, (slot, value)) in record.slots.iter().zip(&mut *values).enumerate() {
            self.value(store, slot, level, value)
                .map_err(|error| error.in_field(&record.names[position]))?;
        }
        match &record.sources {
            None => store.put_struct(place, values),
            Some(sources) => store.put_struct(place, rearrange(store, &mut values, sources)),
        }
        Ok(())
    }

    #[inline(never)]
    fn array<S: Store<'a>>(
        &mut self,
        store: S,
        items: &Items,
        level: usize,
        place: &mut S::Value,
    ) -> Result<()> {
        let append = |this: &mut Self, values: &mut _| {
            this.value(store, &items.slot, level, store.push_null(values))
        };
        let values = self.blocks(
            items.empty_values,
            1,
            level,
            |room| store.parts(room),
            append,
        )?;
        store.put_array(place, values);
        Ok(())
    }

    fn branch(
        &mut self,
        slot: &Slot,
        position: usize,
        fields: usize,
        level: usize,
    ) -> Result<Value> {
        self.limits.check_nesting(level)?;
        self.count_empty(fields.saturating_sub(FREE_UNION_FIELDS))?;
        self.count(fields)?;
        let value = self.part(slot, level)?;
        let mut values = vec![Value::Null; fields];
        values[position] = value;
        Ok(Value::Struct(values))
    }

    fn converted(
        &mut self,
        slot: &Slot,
        conversion: Conversion,
        is_timestamp: bool,
        level: usize,
    ) -> Result<Value> {
        // A larger scale appends zeros, which take memory although the message has no bytes for
        // them.
        self.count_empty(conversion.padding() / DIGITS_PER_VALUE)?;
        Ok(match conversion.apply(&self.part(slot, level)?)? {
            Value::Int64(millis) if is_timestamp => Value::Timestamp(millis),
            value => value,
        })
    }

    pub(super) fn map(
        &mut self,
        empty_values: usize,
        level: usize,
        read: impl Fn(&mut Self) -> Result<(Value, Value)>,
    ) -> Result<Value> {
        let entries = self.items(empty_values, 2, level, read)?;
        let (count, map) = (entries.len(), Map::from(entries));
        // Java keeps the last value of a repeated key without a word.
        if map.len() < count && !self.allowed.contains(Loss::GUESS) {
            return Err(repeated_key());
        }
        Ok(Value::Map(map))
    }

    pub(super) fn items<T>(
        &mut self,
        empty_values: usize,
        values: usize,
        level: usize,
        read: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.blocks(
            empty_values,
            values,
            level,
            Vec::with_capacity,
            |this, items| read(this).map(|item| items.push(item)),
        )
    }

    /// Reads the blocks of an array or a map. `empty_values` and `values` are those of one item.
    #[inline]
    fn blocks<T>(
        &mut self,
        empty_values: usize,
        values: usize,
        level: usize,
        with_capacity: impl Fn(usize) -> T,
        append: impl Fn(&mut Self, &mut T) -> Result<()>,
    ) -> Result<T> {
        self.limits.check_nesting(level)?;
        let mut count = self.block_count(empty_values, values)?;
        let (mut items, mut index) = (with_capacity(count.min(MAX_RESERVED_ITEMS)), 0);
        while count > 0 {
            for _ in 0..count {
                append(self, &mut items).map_err(|error| error.at_index(index))?;
                index += 1;
            }
            count = self.block_count(empty_values, values)?;
        }
        Ok(items)
    }

    #[inline]
    fn block_count(&mut self, empty_values: usize, values: usize) -> Result<usize> {
        let count = self.input.block_count()?;
        // Each item takes at least a byte, so a larger count is refused before any allocation.
        if empty_values == 0 && count > self.input.0.len() {
            return Err(ends_early(count, self.input.0.len()));
        }
        self.count_empty(count.saturating_mul(empty_values))?;
        self.count(count.saturating_mul(values)).map(|()| count)
    }

    #[inline(always)]
    pub(super) fn text(&mut self) -> Result<Text> {
        utf8(self.input.bytes()?).map(Text::from)
    }

    #[inline]
    fn count(&mut self, values: usize) -> Result<()> {
        self.values = self.values.saturating_add(values);
        self.limits.check_values(self.values)
    }

    #[inline]
    fn count_empty(&mut self, values: usize) -> Result<()> {
        self.empty_values = self.empty_values.saturating_add(values);
        self.limits.check_empty_values(self.empty_values)
    }
}

fn rearrange<'a, S: Store<'a>>(store: S, written: &mut [S::Value], sources: &[Source]) -> S::Parts {
    let mut values = store.nulls(sources.len());
    for (source, place) in sources.iter().zip(&mut *values) {
        match source {
            // Values are moved, not cloned, since the writer's struct is dropped afterwards.
            Source::Field(position) => std::mem::swap(place, &mut written[*position]),
            Source::Default(default) => store.put(place, default.clone()),
        }
    }
    values
}

/// The plan reads an entry as a struct of two.
fn into_pair(entry: Value, key: usize) -> (Value, Value) {
    match entry {
        Value::Struct(mut fields) => (fields[key].take(), fields[1 - key].take()),
        _ => (Value::Null, Value::Null),
    }
}

fn promote(number: Value, to: Kind, allowed: Loss) -> Result<Value> {
    let integer = match number {
        Value::Int32(integer) => integer.into(),
        Value::Int64(integer) => integer,
        Value::Float32(float) => return Ok(Value::Float64(float.into())),
        _ => return Ok(number),
    };
    let unrounded = |float, value| check_unrounded(integer, float, allowed).map(|()| value);
    match to {
        Kind::Float32 => unrounded((integer as f32).into(), Value::Float32(integer as f32)),
        Kind::Float64 => unrounded(integer as f64, Value::Float64(integer as f64)),
        Kind::Timestamp => Ok(Value::Timestamp(integer)),
        _ => Ok(Value::Int64(integer)),
    }
}

#[cold]
fn repeated_key() -> Error {
    Loss::GUESS.refusal(
        "the map has a key twice, and only its last value would be kept",
        None,
    )
}

#[inline]
fn narrow<T: TryFrom<i32>>(number: i32, kind: Kind) -> Result<T> {
    #[cold]
    fn out_of_range(number: i32, kind: Kind) -> Error {
        Error::data(format!("expected {kind}, found a number beyond its range"))
            .with_content(number.to_string())
    }
    T::try_from(number).map_err(|_| out_of_range(number, kind))
}

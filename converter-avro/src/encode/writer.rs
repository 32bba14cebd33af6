//! Carrying out a plan.

use converter_core::borrowed::{AnyValue, View};
use converter_core::text::Quoted;
use converter_core::{Error, Kind, Loss, Map, Result, Value};

use super::{Op, OtherNull, Record, Slot, Step, WritePlan};
use crate::binary::{write_bytes, write_items, write_long, write_size};
use crate::mapping::time_of_day;

const NO_SYMBOL: &str = "expected one of the enum's symbols, found another string";

pub(super) struct Writer<'a> {
    plan: &'a WritePlan,
    /// Where the value starts in the output.
    start: usize,
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn write(
        plan: &'a WritePlan,
        value: &impl AnyValue,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        Self {
            plan,
            start: out.len(),
        }
        .part(&plan.root, value, 0, out)
    }

    /// `level` counts the containers around the value.
    #[inline(always)]
    fn value(
        &self,
        slot: &Slot,
        value: &impl AnyValue,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if value.is_null() {
            return self.null(slot, level, out);
        }
        // The branch was chosen when the plan was compiled, so no value is searched for its
        // type.
        if let Some(branch) = slot.branch {
            write_long(out, branch.into());
        }
        // The operation is looked at first, so that each arm tests the value for one variant only.
        match slot.op {
            Op::String if let View::String(text) = value.view() => {
                write_bytes(out, text.as_bytes())
            }
            Op::Int64 if let View::Int64(number) = value.view() => write_long(out, number),
            Op::Int32 if let View::Int32(number) = value.view() => write_long(out, number.into()),
            Op::Int16 if let View::Int16(number) = value.view() => write_long(out, number.into()),
            Op::Int8 if let View::Int8(number) = value.view() => write_long(out, number.into()),
            Op::Date if let View::Date(days) = value.view() => write_long(out, days.into()),
            Op::Time if let View::Time(time) = value.view() => {
                write_long(out, time_of_day(time)?.into())
            }
            Op::Timestamp if let View::Timestamp(millis) = value.view() => write_long(out, millis),
            Op::Boolean if let View::Boolean(value) = value.view() => out.push(value.into()),
            Op::Float32 if let View::Float32(number) = value.view() => {
                out.extend_from_slice(&number.to_le_bytes())
            }
            Op::Float64 if let View::Float64(number) = value.view() => {
                out.extend_from_slice(&number.to_le_bytes())
            }
            Op::Bytes if let View::Bytes(bytes) = value.view() => write_bytes(out, bytes),
            Op::Decimal { scale } if let View::Decimal(decimal) = value.view() => {
                decimal.check_scale(scale)?;
                decimal.with_be_bytes(|bytes| write_bytes(out, bytes));
            }
            Op::Record(index) if let View::Struct(values) = value.view() => {
                return self.record(&self.plan.records[index], values, level + 1, out);
            }
            Op::Array(ref item) if let View::Array(items) = value.view() => {
                return self.array(item, items, level + 1, out);
            }
            _ => return self.uncommon_value(slot, value, level, out),
        }
        Ok(())
    }

    /// [`value`](Self::value) as a call, for all but the loop over a record's fields.
    #[inline(never)]
    fn part(
        &self,
        slot: &Slot,
        value: &impl AnyValue,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.value(slot, value, level, out)
    }

    #[inline(never)]
    fn uncommon_value(
        &self,
        slot: &Slot,
        value: &impl AnyValue,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let value = &*value.to_tree();
        match (&slot.op, value) {
            (Op::Record(index), Value::Struct(values)) => {
                self.record(&self.plan.records[*index], values, level + 1, out)
            }
            (Op::Array(item), Value::Array(items)) => self.array(item, items, level + 1, out),
            (Op::Map(values), Value::Map(map)) => self.map(values, map, level + 1, out),
            (Op::Pairs(index), Value::Map(map)) => {
                self.plan.limits.check_nesting(level + 1)?;
                write_items(out, map.iter(), |out, (key, value)| {
                    self.steps(
                        &self.plan.records[*index],
                        |at| [key, value][at],
                        level + 1,
                        out,
                    )
                })
            }
            (Op::Union(fields), Value::Struct(values)) => {
                self.union(slot, fields, values, level + 1, out)
            }
            (Op::Enum(indexes), Value::String(symbol)) => {
                write_size(
                    out,
                    *indexes
                        .get(symbol.as_str())
                        .ok_or_else(|| no_symbol(symbol))?,
                );
                Ok(())
            }
            (Op::Symbol(symbols), Value::String(symbol)) => {
                if !symbols.contains(symbol.as_str()) {
                    return Err(Loss::RANGE
                        .refusal(NO_SYMBOL, None)
                        .with_content(symbol.as_str()));
                }
                write_bytes(out, symbol.as_bytes());
                Ok(())
            }
            (Op::Coerce(coercion), _) if Kind::of_value(value) == Some(slot.kind) => coercion
                .write(value, out)
                .and_then(|()| self.check_size(out)),
            (Op::Refuse(error), _) => Err(error.clone()),
            _ => self.narrowed(slot, value, out),
        }
    }

    /// Writes Java's value for one that is too wide for its type, if that loss is allowed.
    #[cold]
    fn narrowed(&self, slot: &Slot, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        // `value` has already written the index of the union's branch, if there is one.
        match self.plan.allowed.narrow(slot.kind, value)? {
            Value::Int64(number) | Value::Timestamp(number) => write_long(out, number),
            Value::Time(time) => write_long(out, time_of_day(time)?.into()),
            _ => return Err(Error::mismatch(slot.kind, value)),
        }
        Ok(())
    }

    #[inline(always)]
    fn null(&self, slot: &Slot, level: usize, out: &mut Vec<u8>) -> Result<()> {
        match &slot.default {
            None => write_null(slot, out),
            Some(default) => self
                .part(slot, &**default, level, out)
                .and_then(|()| self.check_size(out)),
        }
    }

    #[inline(never)]
    fn record(
        &self,
        record: &Record,
        values: &[impl AnyValue],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.enter(record, values, level)?;
        if !record.is_in_order {
            return self.steps(record, |position| &values[position], level, out);
        }
        for (position, (slot, value)) in record.slots.iter().zip(values).enumerate() {
            self.value(slot, value, level, out)
                .map_err(|error| record.locate(error, position))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn array(
        &self,
        item: &Slot,
        items: &[impl AnyValue],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.plan.limits.check_nesting(level)?;
        write_items(out, items.iter(), |out, value| {
            self.part(item, value, level, out)
        })
    }

    fn steps<'v, V: AnyValue + 'v>(
        &self,
        record: &Record,
        value_at: impl Fn(usize) -> &'v V,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        record.steps.iter().try_for_each(|step| match *step {
            Step::Field(position) => self
                .part(&record.slots[position], value_at(position), level, out)
                .map_err(|error| record.locate(error, position)),
            Step::Constant(ref bytes) => {
                out.extend_from_slice(bytes);
                self.check_size(out)
            }
        })
    }

    fn map(&self, values: &Slot, map: &Map, level: usize, out: &mut Vec<u8>) -> Result<()> {
        self.plan.limits.check_nesting(level)?;
        write_items(out, map.iter(), |out, (key, value)| {
            let Value::String(key) = key else {
                return Err(key_is_no_string(key));
            };
            write_bytes(out, key.as_bytes());
            self.part(values, value, level, out)
        })
    }

    fn union(
        &self,
        slot: &Slot,
        fields: &Record,
        values: &[Value],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.enter(fields, values, level)?;
        // Java writes one of two fields that are set, and loses the other.
        let mut set = (0..values.len()).filter(|&position| !values[position].is_null());
        let with_default = || {
            fields
                .slots
                .iter()
                .position(|field| field.default.is_some())
        };
        match (set.next().or_else(with_default), set.next()) {
            (Some(first), Some(second)) => {
                Err(two_branches(&fields.names[first], &fields.names[second]))
            }
            (Some(position), None) => self
                .part(&fields.slots[position], &values[position], level, out)
                .map_err(|error| fields.locate(error, position)),
            (None, _) if slot.other_null != OtherNull::Forbidden => write_null(slot, out),
            (None, _) => Err(Error::data(
                "expected one field of the union to be set, found none",
            )),
        }
    }

    #[inline]
    fn enter(&self, record: &Record, values: &[impl AnyValue], level: usize) -> Result<()> {
        // Callers index `values` by the plan's positions, and rely on this check.
        if values.len() != record.slots.len() {
            return Err(Error::wrong_field_count(record.slots.len(), values.len()));
        }
        self.plan.limits.check_nesting(level)
    }

    /// To be called after writing what may be far larger than the value: a default, or padding.
    fn check_size(&self, out: &[u8]) -> Result<()> {
        self.plan.limits.check_message_bytes(out.len() - self.start)
    }
}

impl Record {
    #[cold]
    fn locate(&self, error: Error, position: usize) -> Error {
        error.in_field(&self.names[position])
    }
}

#[inline(always)]
fn write_null(slot: &Slot, out: &mut Vec<u8>) -> Result<()> {
    let Some(branch) = slot.null_branch else {
        return other_null(slot);
    };
    write_long(out, branch.into());
    Ok(())
}

#[cold]
fn other_null(slot: &Slot) -> Result<()> {
    const MESSAGE: &str = "the registered schema expects a value, found null";
    match slot.other_null {
        OtherNull::Empty => Ok(()),
        OtherNull::Forbidden => Err(Error::mismatch(slot.kind, &Value::Null)),
        OtherNull::Refused { has_default: false } => Err(Error::data(MESSAGE)),
        OtherNull::Refused { has_default: true } => {
            Err(Loss::NULL.refusal(MESSAGE, Some("register a schema that allows null here")))
        }
    }
}

#[cold]
fn key_is_no_string(key: &Value) -> Error {
    Error::mismatch(Kind::String, key).with_help("every key of an Avro map is a string")
}

#[cold]
fn no_symbol(found: &str) -> Error {
    Error::data(NO_SYMBOL).with_content(found)
}

#[cold]
fn two_branches(first: &str, second: &str) -> Error {
    let (first, second) = (Quoted(first), Quoted(second));
    Error::data(format!(
        "expected one field of the union to be set, found {first} and {second}"
    ))
}

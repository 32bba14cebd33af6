//! Writes Connect values as Protobuf, in one pass.

mod compile;
mod logical;
mod output;
mod plan;
mod rules;

use converter_core::internal::text::utf8;
use converter_core::internal::{Kind, mismatch, wrong_arity};
use converter_core::{Error, Limits, Map, Result, Value};

pub(crate) use compile::Fit;
use output::Tag;
use plan::{Entry, FieldPlan, Integer, OnNull, Op, Slot, StructPlan};

use crate::schema::Scalar;

/// Writes the values of one Connect schema as one message.
#[derive(Debug)]
pub(crate) struct Encoder {
    /// The field of a wrapper, if the root is no struct. Otherwise the first plan is the root's.
    primitive: Option<Slot>,
    structs: Vec<StructPlan>,
    limits: Limits,
}

impl Encoder {
    /// Appends the message. After an error, a part of it may be there.
    #[inline]
    pub(crate) fn encode(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        match (&self.primitive, value) {
            (Some(slot), _) => self.write_outlined(slot, value, 0, out),
            (None, Value::Struct(values)) => self.write_fields(0, values, 1, out),
            (None, _) => Err(mismatch(Kind::Struct, value)),
        }
    }

    fn write_fields(
        &self,
        plan: usize,
        values: &[Value],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let plan = &self.structs[plan];
        self.limits.check_nesting(level)?;
        if values.len() != plan.arity {
            return Err(wrong_arity(plan.arity, values.len()));
        }
        for rule in &plan.rules {
            rule.check(&plan.fields, values)?;
        }
        for field in &plan.fields {
            let written = self.write(&field.slot, &values[field.position], level, out);
            written.map_err(|error| error.in_field(&field.name))?;
        }
        Ok(())
    }

    /// The commonest cases, inlined into each loop. `level` is that of the value's container.
    #[inline(always)]
    fn write(&self, slot: &Slot, value: &Value, level: usize, out: &mut Vec<u8>) -> Result<()> {
        match (&slot.op, value) {
            (Op::Bool, &Value::Boolean(value)) => slot.varint(out, value.into()),
            (Op::Int32, &Value::Int32(value)) => slot.varint(out, value.into()),
            (Op::Int64, &Value::Int64(value)) => slot.varint(out, value),
            (Op::Float, &Value::Float32(value)) => slot.fixed(out, value.to_le_bytes()),
            (Op::Double, &Value::Float64(value)) => slot.fixed(out, value.to_le_bytes()),
            (Op::String, Value::String(text)) => slot.bytes(out, text.as_bytes()),
            (Op::Bytes, Value::Bytes(bytes)) => slot.bytes(out, bytes),
            (_, Value::Null) if matches!(slot.on_null, OnNull::Skip) => {}
            _ => return self.write_other(slot, value, level, out),
        }
        Ok(())
    }

    #[inline(never)]
    fn write_outlined(
        &self,
        slot: &Slot,
        value: &Value,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.write(slot, value, level, out)
    }

    fn write_other(
        &self,
        slot: &Slot,
        value: &Value,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let tag = slot.tag;
        match (&slot.op, value) {
            (_, Value::Null) => self.write_null(slot, level, out),
            (&Op::Struct(plan), Value::Struct(values)) => {
                delimited(tag, out, |out| self.write_fields(plan, values, level + 1, out))
            }
            (Op::Wrapper(inner), _) => {
                delimited(tag, out, |out| self.write_outlined(inner, value, level, out))
            }
            (Op::Packed(_), Value::Array(items)) if items.is_empty() => Ok(()),
            (Op::Packed(item), Value::Array(items)) => {
                delimited(tag, out, |out| self.write_items(item, items, level + 1, out))
            }
            (Op::List(item), Value::Array(items)) => self.write_items(item, items, level + 1, out),
            (Op::Map(entry), Value::Map(map)) => self.write_map(tag, entry, map, level + 1, out),
            (Op::Member(position, member), Value::Struct(members)) => {
                self.write_member(member, members.get(*position), level + 1, out)
            }
            _ => slot.write_leaf(value, out),
        }
    }

    fn write_null(&self, slot: &Slot, level: usize, out: &mut Vec<u8>) -> Result<()> {
        match &slot.on_null {
            OnNull::Skip => Ok(()),
            OnNull::Default(default) => self.write_outlined(slot, default, level, out),
            OnNull::Mismatch => Err(mismatch(slot.kind, &Value::Null)),
            OnNull::Refuse(reason) => Err(Error::data(*reason)),
        }
    }

    fn write_items(
        &self,
        slot: &Slot,
        items: &[Value],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.limits.check_nesting(level)?;
        for (index, item) in items.iter().enumerate() {
            self.write(slot, item, level, out).map_err(|error| error.at_index(index))?;
        }
        Ok(())
    }

    fn write_map(
        &self,
        tag: Tag,
        entry: &Entry,
        map: &Map,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.limits.check_nesting(level)?;
        for (index, (key, value)) in map.iter().enumerate() {
            let mut parts = [(&entry.key, key), (&entry.value, value)];
            if !entry.is_key_first {
                parts.reverse();
            }
            let open = tag.open(out);
            for (slot, part) in parts {
                self.write(slot, part, level, out).map_err(|error| error.at_index(index))?;
            }
            open.close(out);
        }
        Ok(())
    }

    /// The union's rule has checked its arity.
    fn write_member(
        &self,
        member: &FieldPlan,
        value: Option<&Value>,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Some(value) = value.filter(|value| !value.is_null()) else { return Ok(()) };
        self.limits.check_nesting(level)?;
        let written = self.write_outlined(&member.slot, value, level, out);
        written.map_err(|error| error.in_field(&member.name))
    }
}

impl Slot {
    fn write_leaf(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        let tag = self.tag;
        match (&self.op, value) {
            (Op::Decimal, Value::Decimal(decimal)) => delimited(tag, out, |out| {
                logical::decimal(out, decimal);
                Ok(())
            })?,
            (Op::Date, &Value::Date(days)) => delimited(tag, out, |out| logical::date(out, days))?,
            (Op::Time, &Value::Time(time)) => delimited(tag, out, |out| logical::time(out, time))?,
            (Op::Timestamp, &Value::Timestamp(millis)) => {
                delimited(tag, out, |out| logical::timestamp(out, millis))?;
            }
            (Op::Refuse(error), _) => return Err(error.clone()),
            _ if Kind::of_value(value) != Some(self.kind) => {
                return Err(mismatch(self.kind, value));
            }
            (Op::Integer(to), &Value::Int8(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int16(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int32(value)) => self.integer(out, to, value.into())?,
            (Op::Integer(to), &Value::Int64(value)) => self.integer(out, to, value)?,
            (Op::Symbol(numbers), Value::String(symbol)) => {
                let number = numbers.get(symbol).ok_or_else(|| no_constant(symbol))?;
                self.varint(out, (*number).into());
            }
            (Op::Constant(numbers), &Value::Int32(number)) => {
                numbers.get(&number).ok_or_else(|| no_constant(&number))?;
                self.varint(out, number.into());
            }
            (&Op::Converted(to), _) => self.convert(out, to, value)?,
            _ => return Err(mismatch(self.kind, value)),
        }
        Ok(())
    }

    #[inline(always)]
    fn integer(&self, out: &mut Vec<u8>, to: &Integer, value: i64) -> Result<()> {
        if !to.range.contains(&value) {
            return Err(out_of_range(to, value));
        }
        match to.scalar {
            Scalar::Sint32 | Scalar::Sint64 => self.varint(out, value << 1 ^ value >> 63),
            Scalar::Fixed32 | Scalar::Sfixed32 => self.fixed(out, (value as i32).to_le_bytes()),
            Scalar::Fixed64 | Scalar::Sfixed64 => self.fixed(out, value.to_le_bytes()),
            _ => self.varint(out, value),
        }
        Ok(())
    }

    #[cold]
    fn convert(&self, out: &mut Vec<u8>, to: Scalar, value: &Value) -> Result<()> {
        match *value {
            Value::Bytes(ref bytes) => self.bytes(out, utf8(bytes)?.as_bytes()),
            Value::Float32(float) => self.fixed(out, f64::from(float).to_le_bytes()),
            Value::Float64(double) if f64::from(double as f32) == double || double.is_nan() => {
                self.fixed(out, (double as f32).to_le_bytes());
            }
            _ => return Err(Error::data(format!("the value would change as a `{to}`"))),
        }
        Ok(())
    }

    #[inline(always)]
    fn varint(&self, out: &mut Vec<u8>, value: i64) {
        if value != 0 || self.keeps_zero {
            self.tag.varint(out, value.cast_unsigned());
        }
    }

    /// Goes by the bits, so that `-0.0` is no zero.
    #[inline(always)]
    fn fixed<const N: usize>(&self, out: &mut Vec<u8>, bytes: [u8; N]) {
        if bytes != [0; N] || self.keeps_zero {
            self.tag.fixed(out, bytes);
        }
    }

    #[inline(always)]
    fn bytes(&self, out: &mut Vec<u8>, bytes: &[u8]) {
        if !bytes.is_empty() || self.keeps_zero {
            self.tag.bytes(out, bytes);
        }
    }
}

#[inline(always)]
fn delimited(
    tag: Tag,
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let open = tag.open(out);
    write(out)?;
    open.close(out);
    Ok(())
}

#[cold]
fn out_of_range(to: &Integer, value: i64) -> Error {
    let (scalar, min, max) = (to.scalar, to.range.start(), to.range.end());
    Error::data(format!("the integer is out of range: this `{scalar}` holds {min} to {max}"))
        .with_content(value.to_string())
}

#[cold]
fn no_constant(found: &dyn std::fmt::Display) -> Error {
    Error::data("the value is none of the enum's constants").with_content(found.to_string())
}

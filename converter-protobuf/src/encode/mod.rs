//! Writes Connect values as Protobuf, in one pass.

mod compile;
mod element;
mod fit;
mod leaf;
mod logical;
mod output;
mod plan;
mod rules;

use converter_core::{Error, Kind, Limits, Loss, Map, Result, Value};

pub(crate) use fit::Fit;
use output::Tag;
use plan::{Entry, FieldWritePlan, OnNull, Op, Slot, StructWritePlan};

/// Writes the values of one Connect schema as one message.
#[derive(Debug)]
pub(crate) struct Encoder {
    /// The field of a wrapper, if the root is no struct. Otherwise the first plan is the root's.
    primitive: Option<Slot>,
    structs: Vec<StructWritePlan>,
    allowed: Loss,
    limits: Limits,
}

impl Encoder {
    /// Appends the message. After an error, a part of it may be there.
    #[inline]
    pub(crate) fn encode(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        let Self {
            structs,
            allowed,
            limits,
            ..
        } = self;
        let writing = RecordWriter {
            structs,
            allowed: *allowed,
            limits,
            start: out.len(),
        };
        match (&self.primitive, value) {
            (Some(slot), _) => writing.write_not_inlined(slot, value, 0, out),
            (None, Value::Struct(values)) => writing.write_fields(0, values, 1, out),
            (None, _) => Err(Error::mismatch(Kind::Struct, value)),
        }
    }
}

/// The state of writing one record.
struct RecordWriter<'a> {
    structs: &'a [StructWritePlan],
    allowed: Loss,
    limits: &'a Limits,
    /// Where the record begins in the output.
    start: usize,
}

impl RecordWriter<'_> {
    fn write_fields(
        &self,
        plan: usize,
        values: &[Value],
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let plan = &self.structs[plan];
        self.limits.check_nesting(level)?;
        // The loop below indexes `values` by the plan's positions, and relies on this check.
        if values.len() != plan.arity {
            return Err(Error::wrong_field_count(plan.arity, values.len()));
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
    fn write_not_inlined(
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
                tag.delimited(out, |out| self.write_fields(plan, values, level + 1, out))
            }
            (Op::Group(group), Value::Struct(values)) => {
                let (plan, end) = **group;
                tag.write_tag_only(out);
                self.write_fields(plan, values, level + 1, out)
                    .map(|()| end.write_tag_only(out))
            }
            (Op::Wrapper(inner), _) => {
                tag.delimited(out, |out| self.write_not_inlined(inner, value, level, out))
            }
            // An empty list has no tag at all.
            (Op::Packed(_), Value::Array(items)) if items.is_empty() => Ok(()),
            (Op::Packed(item), Value::Array(items)) => {
                tag.delimited(out, |out| self.write_items(item, items, level + 1, out))
            }
            (Op::List(item), Value::Array(items)) => self.write_items(item, items, level + 1, out),
            (Op::Map(entry), Value::Map(map)) => self.write_map(tag, entry, map, level + 1, out),
            (Op::Member(member), Value::Struct(members)) => {
                self.write_member(member, members.get(member.position), level + 1, out)
            }
            // A larger scale can make thousands of bytes of one digit.
            (Op::Rescaled(_), _) => {
                slot.write_leaf(value, self.allowed, out)?;
                self.limits.check_message_bytes(out.len() - self.start)
            }
            _ => slot.write_leaf(value, self.allowed, out),
        }
    }

    fn write_null(&self, slot: &Slot, level: usize, out: &mut Vec<u8>) -> Result<()> {
        match &slot.on_null {
            OnNull::Skip => Ok(()),
            // A default may hold nulls that have defaults in turn, and so double at each level.
            OnNull::Default(default) => {
                self.limits.check_message_bytes(out.len() - self.start)?;
                self.write_not_inlined(slot, default, level, out)
            }
            OnNull::Mismatch => Err(Error::mismatch(slot.kind, &Value::Null)),
            OnNull::Required => Err(Error::data("the field is `required` in Protobuf, but null")),
            OnNull::InList => {
                Err(Error::data("the item is null, which a list in Protobuf cannot hold"))
            }
            OnNull::Zero => Err(Loss::NULL.refusal(
                "the value is null, and its field in Protobuf would be read as zero or empty",
                Some("label the field `optional`, in a registered schema or by `optional.for.nullables=true`"),
            )),
            OnNull::Empty => Err(Loss::NULL.refusal(
                "the value is null, and a repeated field in Protobuf would be read as empty",
                None,
            )),
            OnNull::InMap => Err(Loss::NULL
                .refusal("a key or a value is null, which a map in Protobuf cannot hold", None)),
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
            self.write(slot, item, level, out)
                .map_err(|error| error.at_index(index))?;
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
            // An entry is a message, so its fields too are written by rising number.
            if !entry.is_key_first {
                parts.reverse();
            }
            let open = tag.open(out);
            for (slot, part) in parts {
                self.write(slot, part, level, out)
                    .map_err(|error| error.at_index(index))?;
            }
            open.close(out);
        }
        Ok(())
    }

    /// The union's rule has checked its arity.
    fn write_member(
        &self,
        member: &FieldWritePlan,
        value: Option<&Value>,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Some(value) = value.filter(|value| !value.is_null()) else {
            return Ok(());
        };
        self.limits.check_nesting(level)?;
        let written = self.write_not_inlined(&member.slot, value, level, out);
        written.map_err(|error| error.in_field(&member.name))
    }
}

//! Writes Connect values as Protobuf, in one pass.

mod compile;
mod element;
mod fit;
mod leaf;
mod logical;
mod output;
mod plan;
mod rules;

use converter_core::borrowed::{AnyValue, View};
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
    pub(crate) fn encode(&self, value: &impl AnyValue, out: &mut Vec<u8>) -> Result<()> {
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
        match (&self.primitive, value.view()) {
            (Some(slot), _) => writing.write_not_inlined(slot, value, 0, out),
            (None, View::Struct(values)) => writing.write_fields(0, values, 1, out),
            (None, View::Tree(Value::Struct(values))) => writing.write_fields(0, values, 1, out),
            (None, _) => Err(Error::mismatch(Kind::Struct, &value.to_tree())),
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
        values: &[impl AnyValue],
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
    fn write(
        &self,
        slot: &Slot,
        value: &impl AnyValue,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if value.is_null() {
            return match slot.on_null {
                OnNull::Skip => Ok(()),
                _ => self.write_null(slot, level, out),
            };
        }
        // The operation is looked at first, so that each arm tests the value for one variant only.
        match slot.op {
            Op::Bool if let View::Boolean(it) = value.view() => slot.varint(out, it.into()),
            Op::Int32 if let View::Int32(it) = value.view() => slot.varint(out, it.into()),
            Op::Int64 if let View::Int64(it) = value.view() => slot.varint(out, it),
            Op::Float if let View::Float32(it) = value.view() => slot.fixed(out, it.to_le_bytes()),
            Op::Double if let View::Float64(it) = value.view() => slot.fixed(out, it.to_le_bytes()),
            Op::String if let View::String(it) = value.view() => slot.bytes(out, it.as_bytes()),
            Op::Bytes if let View::Bytes(it) = value.view() => slot.bytes(out, it),
            _ => return self.write_nested(slot, value, level, out),
        }
        Ok(())
    }

    #[inline(never)]
    fn write_not_inlined(
        &self,
        slot: &Slot,
        value: &impl AnyValue,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.write(slot, value, level, out)
    }

    /// Messages and lists.
    #[inline(never)]
    fn write_nested(
        &self,
        slot: &Slot,
        value: &impl AnyValue,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let tag = slot.tag;
        match &slot.op {
            &Op::Struct(plan) if let View::Struct(values) = value.view() => {
                tag.delimited(out, |out| self.write_fields(plan, values, level + 1, out))
            }
            Op::Decimal if let View::Decimal(decimal) = value.view() => {
                slot.decimal(out, decimal);
                Ok(())
            }
            Op::Wrapper(inner) => {
                tag.delimited(out, |out| self.write_not_inlined(inner, value, level, out))
            }
            // An empty list has no tag at all.
            Op::Packed(_) if let View::Array([]) = value.view() => Ok(()),
            Op::Packed(item) if let View::Array(items) = value.view() => {
                tag.delimited(out, |out| self.write_items(item, items, level + 1, out))
            }
            Op::List(item) if let View::Array(items) = value.view() => {
                self.write_items(item, items, level + 1, out)
            }
            // The arms above take such a value once it is seen as the tree that it is.
            _ if let View::Tree(tree @ (Value::Struct(_) | Value::Array(_))) = value.view() => {
                self.write_nested(slot, tree, level, out)
            }
            _ => self.write_other(slot, &value.to_tree(), level, out),
        }
    }

    #[inline]
    fn write_other(
        &self,
        slot: &Slot,
        value: &Value,
        level: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match (&slot.op, value) {
            (Op::Group(group), Value::Struct(values)) => {
                let (plan, end) = **group;
                slot.tag.write_tag_only(out);
                self.write_fields(plan, values, level + 1, out)
                    .map(|()| end.write_tag_only(out))
            }
            (Op::Map(entry), Value::Map(map)) => {
                self.write_map(slot.tag, entry, map, level + 1, out)
            }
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
                self.write_not_inlined(slot, &**default, level, out)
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
        items: &[impl AnyValue],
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

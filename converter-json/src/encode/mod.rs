//! Writing values under a plan.

mod scalar;
mod schemaless;
mod unusual;

use converter_core::borrowed::{AnyValue, View};
use converter_core::buffer::Room;
use converter_core::float::{self, Float};
use converter_core::json_text::put_plain_string;
use converter_core::time::MILLIS_PER_DAY;
use converter_core::{Decimal, Error, Kind, Limits, Loss, Map, Result, Value};
use scalar::{
    append_base64, append_boolean, append_decimal, append_integer, append_text, put_integer,
};

use crate::decode::Decoder;
use crate::plan::{Container, Entry, JsonPlan, Slot, Struct};
use crate::reader::{Reader, out_of_range};
use crate::rules::Dialect;

/// The state of writing one message.
#[derive(Debug)]
pub struct Encoder<'a> {
    /// The text so far.
    pub out: &'a mut Vec<u8>,
    plan: &'a JsonPlan,
    start: usize,
    level: usize,
}

/// In Confluent's dialect a null may be left out of its struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Written {
    /// A JSON value was appended.
    Value,
    /// Nothing was appended.
    Nothing,
}

impl JsonPlan {
    /// Appends a value's JSON. After an error, a part of it may be left in `out`.
    #[inline]
    pub fn encode(&self, value: &impl AnyValue, out: &mut Vec<u8>) -> Result<()> {
        let mut encoder = Encoder {
            start: out.len(),
            out,
            plan: self,
            level: 0,
        };
        match &self.root {
            None => encoder.schemaless(&value.to_tree())?,
            Some((_, slot)) if encoder.value(slot, value)? == Written::Value => {}
            Some((_, slot)) if value.is_null() => return Err(mismatch(slot, value)),
            Some(_) => return Err(Error::data(unusual::EMPTY_UNION)),
        }
        encoder.check_size()
    }
}

impl<'a> Encoder<'a> {
    /// The limits.
    #[inline]
    pub fn limits(&self) -> &'a Limits {
        &self.plan.rules.limits
    }

    /// Checks the length of what is written so far.
    #[inline]
    fn check_size(&self) -> Result<()> {
        self.limits()
            .check_message_bytes(self.out.len() - self.start)
    }

    /// A decoder of what was written from the position `start` on.
    pub fn read_back(&self, start: usize) -> Result<Decoder<'a, '_>> {
        Ok(Decoder::new(
            self.plan,
            Reader::new(&self.out[start..], self.plan.rules.dialect)?,
        ))
    }

    /// Writes a value of the slot's schema.
    pub fn value(&mut self, slot: &Slot, value: &impl AnyValue) -> Result<Written> {
        if value.is_null() {
            return self.null(slot);
        }
        // The kind is looked at first, so that each arm tests the value for one variant only.
        match slot.kind {
            Kind::String if let View::String(text) = value.view() => {
                // Only an enum's slot lacks this kind.
                if slot.unchecked_kind.is_none() {
                    self.check_symbol(slot, text)?;
                }
                append_text(self.out, text);
            }
            Kind::Boolean if let View::Boolean(it) = value.view() => append_boolean(self.out, it),
            Kind::Int8 if let View::Int8(it) = value.view() => append_integer(self.out, it.into()),
            Kind::Int16 if let View::Int16(it) = value.view() => {
                append_integer(self.out, it.into())
            }
            Kind::Int32 if let View::Int32(it) = value.view() => {
                append_integer(self.out, it.into())
            }
            Kind::Int64 if let View::Int64(it) = value.view() => append_integer(self.out, it),
            Kind::Date if let View::Date(it) = value.view() => append_integer(self.out, it.into()),
            Kind::Time if let View::Time(it) = value.view() => self.time(it.into())?,
            Kind::Timestamp if let View::Timestamp(it) = value.view() => {
                append_integer(self.out, it)
            }
            Kind::Float32 if let View::Float32(it) = value.view() => self.float(it)?,
            Kind::Float64 if let View::Float64(it) = value.view() => self.float(it)?,
            Kind::Bytes if let View::Bytes(it) = value.view() => append_base64(self.out, it),
            Kind::Decimal if let View::Decimal(it) = value.view() => self.decimal(it, slot)?,
            Kind::Array | Kind::Map | Kind::Struct => return self.container(slot, value),
            _ => return self.of_another_kind(slot, &value.to_tree()),
        }
        Ok(Written::Value)
    }

    #[inline]
    fn null(&mut self, slot: &Slot) -> Result<Written> {
        match slot.default_for_null() {
            Some(default) => self.default(slot, &default.value),
            None => self.absent(slot),
        }
    }

    /// A default may hold nulls that have defaults in turn, so the text can double at each level.
    fn default(&mut self, slot: &Slot, default: &Value) -> Result<Written> {
        self.check_size()?;
        self.value(slot, default)
    }

    #[inline]
    fn absent(&mut self, slot: &Slot) -> Result<Written> {
        if slot.writes_null {
            self.out.extend_from_slice(b"null");
            return Ok(Written::Value);
        }
        match self.plan.rules.dialect {
            Dialect::Connect => Err(Error::mismatch(slot.kind, &Value::Null)),
            Dialect::Confluent => Ok(Written::Nothing),
        }
    }

    fn time(&mut self, millis: i64) -> Result<()> {
        if !(0..=MILLIS_PER_DAY).contains(&millis) {
            return Err(out_of_range(Kind::Time, millis));
        }
        append_integer(self.out, millis);
        Ok(())
    }

    fn float(&mut self, value: impl Float) -> Result<()> {
        if !value.into().is_finite() {
            return self.not_finite(value);
        }
        float::append(self.out, value);
        Ok(())
    }

    fn decimal(&mut self, decimal: &Decimal, slot: &Slot) -> Result<()> {
        if slot.is_numeric {
            append_decimal(self.out, decimal);
        } else if slot.is_digits {
            self.digits(decimal);
        } else if decimal.scale() == slot.scale() {
            decimal.with_be_bytes(|bytes| append_base64(self.out, bytes));
        } else {
            return self.at_another_scale(decimal, slot.scale());
        }
        Ok(())
    }

    fn container(&mut self, slot: &Slot, value: &impl AnyValue) -> Result<Written> {
        match &self.plan.containers[slot.container] {
            Container::Struct(plan) if let View::Struct(values) = value.view() => {
                self.nested(|this| this.structure(plan, values))?;
            }
            Container::Array(slot) if let View::Array(items) = value.view() => {
                self.nested(|this| this.array(slot, items))?;
            }
            _ => return self.nested(|this| this.rarer_container(slot, &value.to_tree())),
        }
        Ok(Written::Value)
    }

    /// Writes a container that is a tree.
    #[inline(never)]
    fn rarer_container(&mut self, slot: &Slot, value: &Value) -> Result<Written> {
        match (&self.plan.containers[slot.container], value) {
            (Container::Struct(plan), Value::Struct(values)) => self.structure(plan, values),
            (Container::Open(plan, others), Value::Struct(values)) => {
                self.open_structure(plan, others, values)
            }
            (Container::Array(slot), Value::Array(items)) => self.array(slot, items),
            (Container::Object(entry), Value::Map(map)) => self.object(entry, map),
            (Container::Entries(entry), Value::Map(map)) => self.entries(
                map,
                |this, key| this.item(&entry.key, key),
                |this, value| this.item(&entry.value, value),
            ),
            (Container::Special(special), Value::Struct(values)) => {
                return match special.write(self, values)? {
                    Written::Value => Ok(Written::Value),
                    Written::Nothing => self.empty_union(slot),
                };
            }
            _ => Err(mismatch(slot, value)),
        }
        .map(|()| Written::Value)
    }

    fn array(&mut self, slot: &Slot, items: &[impl AnyValue]) -> Result<()> {
        self.each(*b"[]", items, |this, item| this.item(slot, item))
    }

    #[inline]
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.level += 1;
        self.limits().check_nesting(self.level)?;
        let written = write(self);
        self.level -= 1;
        // Each struct repeats its fields' names, so a small message can become a huge text.
        self.check_size()?;
        written
    }

    #[inline(always)]
    fn structure(&mut self, structure: &Struct, values: &[impl AnyValue]) -> Result<()> {
        if structure.members.len() != values.len() {
            return Err(Error::wrong_field_count(
                structure.members.len(),
                values.len(),
            ));
        }
        let (start, mut labels) = (self.out.len(), structure.labels.all());
        for (position, (member, value)) in structure.members.iter().zip(values).enumerate() {
            let label = labels.take(member.label_length);
            if put_common(&mut label.append(self.out), &member.slot, value) {
                continue;
            }
            match self.value(&member.slot, value) {
                Ok(Written::Value) => {}
                Ok(Written::Nothing) => self.out.truncate(self.out.len() - member.label_length),
                Err(error) => return Err(structure.locate(error, position)),
            }
        }
        // Every label starts with a comma, so that any member can be left out. The first one that
        // was written becomes the brace.
        match self.out.get_mut(start) {
            Some(first_comma) => *first_comma = b'{',
            None => self.out.push(b'{'),
        }
        self.out.push(b'}');
        Ok(())
    }

    /// A struct whose last field is a map of further members.
    #[inline(never)]
    fn open_structure(&mut self, named: &Struct, others: &Entry, values: &[Value]) -> Result<()> {
        let Some((Value::Map(map), values)) = values.split_last() else {
            return Err(Error::mismatch(
                Kind::Map,
                values.last().unwrap_or(&Value::Null),
            ));
        };
        let is_field =
            |key: &Value| matches!(key, Value::String(it) if named.position_of(it).is_some());
        if map.iter().any(|(key, _)| is_field(key)) {
            return Err(Error::data(
                "an additional property has the name of a field",
            ));
        }
        self.structure(named, values)?;
        if !map.is_empty() {
            // The two objects are joined where one closes and the other opens.
            self.out.pop();
            let joint = self.out.len();
            self.object(others, map)?;
            match self.out[joint - 1] {
                b'{' => drop(self.out.remove(joint)),
                _ => self.out[joint] = b',',
            }
        }
        Ok(())
    }

    /// Writes a value in a place that cannot be left out.
    fn item(&mut self, slot: &Slot, value: &impl AnyValue) -> Result<()> {
        if self.value(slot, value)? == Written::Nothing {
            if !self.plan.rules.allows(Loss::NULL) {
                return Err(mismatch(slot, value));
            }
            self.out.extend_from_slice(b"null");
        }
        Ok(())
    }

    fn object(&mut self, entry: &Entry, map: &Map) -> Result<()> {
        self.each(*b"{}", map.iter(), |this, (key, value)| {
            if key.is_null() && entry.key.default_for_null().is_none() {
                return Err(Error::data(
                    "a map's key is null, which no member can be named",
                ));
            }
            this.item(&entry.key, key)?;
            this.out.push(b':');
            this.item(&entry.value, value)
        })
    }

    fn entries(
        &mut self,
        map: &Map,
        write_key: impl Fn(&mut Self, &Value) -> Result<()>,
        write_value: impl Fn(&mut Self, &Value) -> Result<()>,
    ) -> Result<()> {
        let [before, between, after] = match self.plan.rules.dialect {
            Dialect::Connect => ["[", ",", "]"],
            Dialect::Confluent => [r#"{"key":"#, r#","value":"#, "}"],
        };
        self.each(*b"[]", map.iter(), |this, (key, value)| {
            this.out.extend_from_slice(before.as_bytes());
            write_key(this, key)?;
            this.out.extend_from_slice(between.as_bytes());
            write_value(this, value)?;
            this.out.extend_from_slice(after.as_bytes());
            Ok(())
        })
    }

    /// Writes parts between brackets, with commas between them.
    #[inline]
    fn each<T>(
        &mut self,
        [open, close]: [u8; 2],
        parts: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.out.push(open);
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                self.out.push(b',');
            }
            write(self, part).map_err(|error| error.at_index(index))?;
            // Items may share one long text, such as an enum's symbol.
            self.check_size()?;
        }
        self.out.push(close);
        Ok(())
    }
}

/// Puts a value if it is one of the commonest, which cannot fail, and says whether it is.
#[inline(always)]
fn put_common(room: &mut Room<'_>, slot: &Slot, value: &impl AnyValue) -> bool {
    let integer = match slot.unchecked_kind {
        Some(Kind::String) if let View::String(text) = value.view() => {
            return put_plain_string(room, text);
        }
        Some(Kind::Int64) if let View::Int64(it) = value.view() => it,
        Some(Kind::Int32) if let View::Int32(it) = value.view() => it.into(),
        _ if value.is_null() && slot.writes_null => {
            room.put(b"null");
            return true;
        }
        _ => return false,
    };
    put_integer(room, integer);
    true
}

#[cold]
fn mismatch(slot: &Slot, value: &impl AnyValue) -> Error {
    Error::mismatch(slot.kind, &value.to_tree())
}

//! The one pass over a message's own bytes.

use converter_core::in_place::{fill, push_null};
use converter_core::{Error, Result, Value};

use super::input::Input;
use super::plan::{FieldReadPlan, Item, Leaf, MessageReadPlan, Read};
use super::{Piece, RecordReader};
use crate::wire::WireType;

/// Room for the pieces of most records, taken at the first of them.
const USUAL_PIECES: usize = 16;

impl<'a> RecordReader<'a> {
    /// Reads or defers each field, and counts them. `values` grows as far as the fields reach.
    pub(super) fn scan(
        &mut self,
        plan: &'a MessageReadPlan,
        mut input: Input<'a>,
        level: usize,
        values: &mut Vec<Value>,
    ) -> Result<usize> {
        let mut found = 0;
        while !input.is_empty() {
            let tag = input.tag()?;
            if let Some(Some(field)) = plan.scalars.get((tag >> 3) as usize)
                && field.tag == tag
            {
                let place = clear(plan, field.position, values);
                let read = input.scalar_into(field.scalar, self.decoder.allowed, place);
                read.map_err(|error| in_field(error, plan, tag))?;
            } else if let Some(field) = plan.field(tag >> 3) {
                let read = match field.read {
                    Read::One(Item::Nested(_))
                    | Read::List(Item::Nested(_))
                    | Read::Member(Item::Nested(_), _)
                    | Read::Map(_)
                        if tag == field.tag
                            && WireType::of_tag(tag) == Some(WireType::Delimited) =>
                    {
                        input.delimited().and_then(|bytes| self.defer(field, bytes))
                    }
                    _ => self
                        .other(plan, field, tag, input, level, values)
                        .map(|rest| input = rest),
                };
                read.map_err(|error| in_field(error, plan, tag))?;
            } else {
                input = self.decoder.undeclared(input, tag, level)?;
                continue;
            }
            found += 1;
        }
        Ok(found)
    }

    /// The less common fields. Gives what follows.
    #[inline(never)]
    fn other(
        &mut self,
        plan: &MessageReadPlan,
        field: &'a FieldReadPlan,
        tag: u32,
        mut input: Input<'a>,
        level: usize,
        values: &mut Vec<Value>,
    ) -> Result<Input<'a>> {
        let is_expected = tag == field.tag;
        match field.read {
            Read::Scalar(scalar) if is_expected => {
                let value = input.scalar(scalar, self.decoder.allowed)?;
                fill(clear(plan, field.position, values), value);
            }
            Read::One(Item::Leaf(leaf)) if is_expected => {
                if let Some(value) = self.leaf(leaf, &mut input)? {
                    fill(clear(plan, field.position, values), value);
                }
            }
            Read::Member(Item::Leaf(leaf), _) if is_expected => {
                let bytes = input.0;
                // A number that a closed enum skips must not displace another member.
                if let Leaf::Enum(_) = leaf
                    && self.leaf(leaf, &mut Input(bytes))?.is_none()
                {
                    return input.skip(tag, level, &self.decoder.limits);
                }
                input = input.skip(tag, level, &self.decoder.limits)?;
                self.defer(field, bytes)?;
            }
            // A reader must take a list of numbers packed or not, whatever the schema declares.
            Read::List(Item::Leaf(leaf))
                if is_expected || WireType::of_tag(tag) == Some(WireType::Delimited) =>
            {
                self.decoder.limits.check_nesting(level + 1)?;
                fill_up_to(plan, field.position + 1, values);
                if let Value::Array(items) = &mut values[field.position] {
                    match is_expected {
                        true => self
                            .count(1)
                            .and_then(|()| self.append(leaf, &mut input, items))?,
                        false => self.append_packed(leaf, field, input.delimited()?, items)?,
                    }
                }
            }
            _ if is_expected => {
                self.defer(
                    field,
                    input.group(tag >> 3, level + 1, &self.decoder.limits)?,
                )?;
            }
            _ => return self.decoder.undeclared(input, tag, level),
        }
        Ok(input)
    }

    #[inline]
    fn append(&self, leaf: Leaf, input: &mut Input<'_>, items: &mut Vec<Value>) -> Result<()> {
        if let Some(item) = self
            .leaf(leaf, input)
            .map_err(|error| error.at_index(items.len()))?
        {
            items.push(item);
        }
        Ok(())
    }

    fn append_packed(
        &self,
        leaf: Leaf,
        field: &FieldReadPlan,
        run: &[u8],
        items: &mut Vec<Value>,
    ) -> Result<()> {
        let count = match WireType::of_tag(field.tag) {
            Some(WireType::Fixed32) => run.len() / 4,
            Some(WireType::Fixed64) => run.len() / 8,
            // Each varint has exactly one byte without the high bit.
            _ => run.iter().filter(|&&byte| byte < 0x80).count(),
        };
        self.count(count)?;
        items.reserve(count);
        let mut input = Input(run);
        while !input.is_empty() {
            self.append(leaf, &mut input, items)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn defer(&mut self, field: &'a FieldReadPlan, bytes: &'a [u8]) -> Result<()> {
        if self.pieces.len() == self.pieces.capacity() {
            // Each will be a value, so the limit holds before they are read.
            self.decoder.limits.check_values(self.pieces.len() + 1)?;
            self.pieces.reserve(USUAL_PIECES);
        }
        self.pieces.push(Piece { field, bytes });
        Ok(())
    }
}

#[cold]
fn in_field(error: Error, plan: &MessageReadPlan, tag: u32) -> Error {
    match plan.field(tag >> 3) {
        Some(field) => error.in_field(&field.name),
        None => error,
    }
}

/// The place for a field's value, with a null in it. Fields mostly come once, and in order.
#[inline(always)]
fn clear<'v>(plan: &MessageReadPlan, position: usize, values: &'v mut Vec<Value>) -> &'v mut Value {
    if position < values.len() {
        values[position] = Value::Null;
    } else {
        fill_up_to(plan, position, values);
        push_null(values);
    }
    &mut values[position]
}

/// Gives the positions before `end` that have no value yet that of an absent field.
#[inline(always)]
pub(super) fn fill_up_to(plan: &MessageReadPlan, end: usize, values: &mut Vec<Value>) {
    while values.len() < end {
        let absent = &plan.absent[values.len()];
        let place = push_null(values);
        // A clone would be built elsewhere, and moved.
        match *absent {
            Value::Null => {}
            Value::Int32(number) => fill(place, Value::Int32(number)),
            Value::Int64(number) => fill(place, Value::Int64(number)),
            Value::Boolean(value) => fill(place, Value::Boolean(value)),
            Value::String(ref text) if text.is_empty() => fill(place, "".into()),
            _ => fill(place, absent.clone()),
        }
    }
}

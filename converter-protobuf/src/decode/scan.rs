//! The one pass over a message's own bytes.

use converter_core::borrowed::{AnyValue, Store};
use converter_core::{Error, Result};

use super::input::Input;
use super::plan::{FieldReadPlan, Item, Leaf, MessageReadPlan, Read};
use super::{Piece, RecordReader};
use crate::wire::WireType;

/// Room for the pieces of most records, taken at the first of them.
const USUAL_PIECES: usize = 16;

impl<'p, 'a> RecordReader<'p, 'a> {
    /// Reads or defers each field, and counts them.
    #[inline(always)]
    pub(super) fn scan<S: Store<'a>>(
        &mut self,
        store: S,
        plan: &'p MessageReadPlan,
        mut input: Input<'a>,
        level: usize,
        values: &mut [S::Value],
    ) -> Result<usize> {
        let mut found = 0;
        while !input.is_empty() {
            let tag = input.tag()?;
            if let Some(Some(field)) = plan.scalars.get((tag >> 3) as usize)
                && field.tag == tag
            {
                let place = cleared(&mut values[field.position]);
                let read = input.scalar_into(store, field.scalar, self.decoder.allowed, place);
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
                        .other(store, field, tag, input, level, values)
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
    fn other<S: Store<'a>>(
        &mut self,
        store: S,
        field: &'p FieldReadPlan,
        tag: u32,
        mut input: Input<'a>,
        level: usize,
        values: &mut [S::Value],
    ) -> Result<Input<'a>> {
        let (is_expected, limits) = (tag == field.tag, &self.decoder.limits);
        match field.read {
            Read::Scalar(scalar) if is_expected => {
                let value = input.scalar(scalar, self.decoder.allowed)?;
                store.put(cleared(&mut values[field.position]), value);
            }
            Read::One(Item::Leaf(leaf)) if is_expected => {
                if let Some(value) = self.leaf(leaf, &mut input)? {
                    store.put(cleared(&mut values[field.position]), value);
                }
            }
            Read::Member(Item::Leaf(leaf), _) if is_expected => {
                let bytes = input.0;
                // A number that a closed enum skips must not displace another member.
                if let Leaf::Enum(_) = leaf
                    && self.leaf(leaf, &mut Input(bytes))?.is_none()
                {
                    return input.skip(tag, level, limits);
                }
                input = input.skip(tag, level, limits)?;
                self.defer(field, bytes)?;
            }
            Read::List(Item::Leaf(_)) if is_expected => {
                let bytes = input.0;
                input = input.skip(tag, level, limits)?;
                self.defer(field, &bytes[..bytes.len() - input.0.len()])?;
            }
            // A reader must take a list of numbers packed or not, whatever the schema declares.
            Read::List(Item::Leaf(_)) if WireType::of_tag(tag) == Some(WireType::Delimited) => {
                self.defer(field, input.delimited()?)?;
            }
            _ if is_expected => {
                self.defer(field, input.group(tag >> 3, level + 1, limits)?)?;
            }
            _ => return self.decoder.undeclared(input, tag, level),
        }
        Ok(input)
    }

    #[inline(always)]
    fn defer(&mut self, field: &'p FieldReadPlan, bytes: &'a [u8]) -> Result<()> {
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

/// The place with a null in it. The last occurrence of a field wins, but most come only once.
#[inline(always)]
fn cleared<V: AnyValue>(place: &mut V) -> &mut V {
    if !place.is_null() {
        *place = V::default();
    }
    place
}

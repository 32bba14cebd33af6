//! Structs: quickly while their members come as a converter writes them, then in any form.

use converter_core::borrowed::{AnyValue, Store, Tree};
use converter_core::in_place::{fill, nulls};
use converter_core::{Error, Loss, Result, Value};

use super::{Decoder, repeated_member};
use crate::label::Labels;
use crate::plan::{Entry, Slot, Struct};
use crate::rules::{Dialect, Reading};

/// The members that came in an order that was expected.
#[derive(Clone, Copy, Default)]
struct Given<'s> {
    /// So many of the schema's first.
    first: usize,
    /// The positions of those after them.
    further: &'s [usize],
}

impl Given<'_> {
    #[inline]
    fn count(self) -> usize {
        self.first + self.further.len()
    }
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn structure<S: Store<'a>>(
        &mut self,
        store: S,
        structure: &Struct,
        place: &mut S::Value,
    ) -> Result<()> {
        self.count(structure.members.len())?;
        let mut values = store.nulls(structure.members.len());
        let (labels, mut given) = (&structure.labels, Given::default());
        given.first = self.in_order(store, structure, labels, 0..values.len(), 0, &mut values)?;
        if given.first < values.len() {
            given.further = self.in_other_order(store, structure, given.first, &mut values)?;
        }
        let more = match given.count() {
            0 => self.reader.open_object()?,
            _ => self.reader.next_member()?,
        };
        if more || given.count() < values.len() {
            self.other_members(store, structure, &mut values, given, more, Self::undeclared)?;
        }
        store.put_struct(place, values);
        Ok(())
    }

    /// Reads the members at `positions` for as long as they come so, after `before` others, and
    /// counts them. A converter writes no whitespace, so each name is matched as bytes, with its
    /// punctuation, and is not parsed.
    #[inline(always)]
    fn in_order<S: Store<'a>>(
        &mut self,
        store: S,
        structure: &Struct,
        labels: &Labels,
        positions: impl Iterator<Item = usize>,
        before: usize,
        values: &mut [S::Value],
    ) -> Result<usize> {
        let (mut count, mut labels) = (0, labels.all());
        for position in positions {
            let member = &structure.members[position];
            let separator = if before + count == 0 { b'{' } else { b',' };
            let label = labels.take(member.label_length);
            if !label.starts(self.reader.rest(), separator) {
                break;
            }
            self.reader.advance(member.label_length);
            self.value_into(store, &member.slot, &mut values[position])
                .map_err(|error| structure.locate(error, position))?;
            count += 1;
        }
        Ok(count)
    }

    /// Reads on in the order of an earlier object, and gives the positions that it has read.
    #[inline(never)]
    fn in_other_order<'s, S: Store<'a>>(
        &mut self,
        store: S,
        structure: &'s Struct,
        before: usize,
        values: &mut [S::Value],
    ) -> Result<&'s [usize]> {
        let Some(order) = structure.other_order.get().filter(|it| it.start == before) else {
            return Ok(&[]);
        };
        let positions = order.positions.iter().copied();
        let count = self.in_order(store, structure, &order.labels, positions, before, values)?;
        Ok(&order.positions[..count])
    }

    /// A struct whose last field takes the members that have no field of their own.
    #[inline(never)]
    pub(super) fn open_structure(
        &mut self,
        structure: &Struct,
        others: &Entry,
        place: &mut Value,
    ) -> Result<()> {
        self.count(structure.members.len() + 1)?;
        let (start, mut entries) = (self.reader.position(), Vec::new());
        let mut values = nulls(structure.members.len() + 1);
        let more = self.reader.open_object()?;
        let given = Given::default();
        self.other_members(Tree, structure, &mut values, given, more, |this, name| {
            this.count(1)?;
            this.value(&others.value)
                .map(|value| entries.push((name.into(), value)))
        })?;
        values[structure.members.len()] = self.map(entries, start)?;
        fill(place, Value::Struct(values));
        Ok(())
    }

    /// Reads what follows the `given` members. `unnamed` reads the value of a member that has no field.
    #[inline(never)]
    fn other_members<S: Store<'a>>(
        &mut self,
        store: S,
        structure: &Struct,
        values: &mut [S::Value],
        given: Given<'_>,
        mut more: bool,
        mut unnamed: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let (members, mut is_given) = (&structure.members, vec![true; given.first]);
        is_given.resize(members.len(), false);
        given.further.iter().for_each(|&it| is_given[it] = true);
        let mut order = structure.other_order.get().is_none().then(Vec::new);
        while more {
            let name = self.reader.name()?;
            let locate = |error: Error| error.in_field(&name);
            if let Some(index) = structure.position_of(&name) {
                let mut value = S::Value::default();
                self.part_into(store, &members[index].slot, &mut value)
                    .map_err(locate)?;
                if is_given[index]
                    && values[index].to_tree() != value.to_tree()
                    && !self.rules().allows(Loss::GUESS)
                {
                    return Err(repeated_member(&name));
                }
                if let Some(order) = order.as_mut().filter(|_| !is_given[index]) {
                    order.push(index);
                }
                (values[index], is_given[index]) = (value, true);
            } else {
                unnamed(self, &name).map_err(locate)?;
            }
            more = self.reader.next_member()?;
        }
        if let Some(order) = order.filter(|it| !it.is_empty()) {
            structure.note_order(given.first, order);
        }
        for index in (given.first..members.len()).filter(|&index| !is_given[index]) {
            let missing = self.missing(&members[index].slot);
            let value = missing.map_err(|error| structure.locate(error, index))?;
            store.put(&mut values[index], value);
        }
        Ok(())
    }

    #[cold]
    fn undeclared(&mut self, _: &str) -> Result<()> {
        const MESSAGE: &str = "the schema does not declare this member";
        const REMEDY: &str = "add a field for it to the schema";
        match self.rules().reading {
            Reading::Plain { .. } => Err(Error::data(MESSAGE).with_help(REMEDY)),
            Reading::Standard if !self.rules().allows(Loss::UNDECLARED) => {
                Err(Loss::UNDECLARED.refusal(MESSAGE, Some(REMEDY)))
            }
            _ => self.reader.skip(self.limits()).map(drop),
        }
    }

    fn missing(&mut self, slot: &Slot) -> Result<Value> {
        let rules = &self.plan.rules;
        if let Some(default) = slot.default_for_missing(rules.nulls) {
            return self.copy_of(default);
        }
        let is_confluent = rules.dialect == Dialect::Confluent;
        // Confluent's converter checks only nested structs for missing fields, and leaves a null in
        // the outermost one.
        if slot.is_optional || rules.is_lenient() || is_confluent && self.open_structs == 1 {
            return self.count_unspelled(1).map(|()| Value::Null);
        }
        let help = match is_confluent {
            true => "if `required` does not list it, set `use.optional.for.nonrequired=true`",
            false => "give it a value, or make it optional",
        };
        Err(
            Error::data(format!("expected {}, but the member is missing", slot.kind))
                .with_help(help),
        )
    }
}

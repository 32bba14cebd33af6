//! Structs: quickly while their members come as a converter writes them, then in any form.

use converter_core::borrowed::{AnyValue, Store, Tree};
use converter_core::in_place::{fill, nulls};
use converter_core::{Error, Loss, Result, Value};

use super::{Decoder, repeated_member};
use crate::plan::{Entry, Slot, Struct};
use crate::rules::{Dialect, Reading};

impl<'a> Decoder<'_, 'a> {
    pub(super) fn structure<S: Store<'a>>(
        &mut self,
        store: S,
        structure: &Struct,
        place: &mut S::Value,
    ) -> Result<()> {
        self.count(structure.members.len())?;
        let mut values = store.nulls(structure.members.len());
        // A converter writes every member in order and with no whitespace, so each name is matched
        // as bytes, with its punctuation, and is not parsed.
        let (mut given, mut labels) = (0, structure.labels.all());
        for (member, value) in structure.members.iter().zip(&mut *values) {
            let separator = if given == 0 { b'{' } else { b',' };
            if !labels
                .take(member.label_length)
                .starts(self.reader.rest(), separator)
            {
                break;
            }
            self.reader.advance(member.label_length);
            self.value_into(store, &member.slot, value)
                .map_err(|error| structure.locate(error, given))?;
            given += 1;
        }
        let more = match given {
            0 => self.reader.open_object()?,
            _ => self.reader.next_member()?,
        };
        if more || given < values.len() {
            self.other_members(store, structure, &mut values, given, more, Self::undeclared)?;
        }
        store.put_struct(place, values);
        Ok(())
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
        self.other_members(Tree, structure, &mut values, 0, more, |this, name| {
            this.count(1)?;
            this.value(&others.value)
                .map(|value| entries.push((name.into(), value)))
        })?;
        values[structure.members.len()] = self.map(entries, start)?;
        fill(place, Value::Struct(values));
        Ok(())
    }

    /// Reads what follows the `given` members that came in their order. `unnamed` reads the value
    /// of a member that has no field.
    #[inline(never)]
    fn other_members<S: Store<'a>>(
        &mut self,
        store: S,
        structure: &Struct,
        values: &mut [S::Value],
        given: usize,
        mut more: bool,
        mut unnamed: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let (members, mut is_given) = (&structure.members, vec![true; given]);
        is_given.resize(members.len(), false);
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
                (values[index], is_given[index]) = (value, true);
            } else {
                unnamed(self, &name).map_err(locate)?;
            }
            more = self.reader.next_member()?;
        }
        for index in (given..members.len()).filter(|&index| !is_given[index]) {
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

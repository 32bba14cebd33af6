//! Structs: quickly while their members come as a converter writes them, then in any form.

use converter_core::internal::place::{fill, nulls};
use converter_core::{Error, Result, Value};

use super::Decoder;
use crate::plan::{Slot, Struct};
use crate::rules::Dialect;

impl Decoder<'_, '_> {
    pub(super) fn structure(&mut self, structure: &Struct, place: &mut Value) -> Result<()> {
        let mut values = nulls(structure.members.len());
        let (mut given, mut labels) = (0, structure.labels.all());
        for (member, value) in structure.members.iter().zip(&mut values) {
            let separator = if given == 0 { b'{' } else { b',' };
            if !labels.take(member.label_length).starts(self.reader.rest(), separator) {
                break;
            }
            self.reader.advance(member.label_length);
            self.value_into(&member.slot, value).map_err(|error| structure.locate(error, given))?;
            given += 1;
        }
        let more = match given {
            0 => self.reader.open_object()?,
            _ => self.reader.next_member()?,
        };
        if more || given < values.len() {
            self.other_members(structure, &mut values, given, more)?;
        }
        fill(place, Value::Struct(values));
        Ok(())
    }

    /// Reads what follows the `given` members that came in their order.
    #[inline(never)]
    fn other_members(
        &mut self,
        structure: &Struct,
        values: &mut [Value],
        given: usize,
        mut more: bool,
    ) -> Result<()> {
        let (members, mut is_given) = (&structure.members, vec![true; given]);
        is_given.resize(members.len(), false);
        while more {
            let name = self.reader.name()?;
            match structure.position_of(&name) {
                Some(index) => self.value(&members[index].slot).map(|value| {
                    (values[index], is_given[index]) = (value, true);
                }),
                None => self.drop_member(&name),
            }
            .map_err(|error| error.in_field(&name))?;
            more = self.reader.next_member()?;
        }
        for index in (given..members.len()).filter(|&index| !is_given[index]) {
            let missing = self.missing(&members[index].slot);
            values[index] = missing.map_err(|error| structure.locate(error, index))?;
        }
        Ok(())
    }

    fn missing(&mut self, slot: &Slot) -> Result<Value> {
        let rules = &self.plan.rules;
        if let Some(default) = slot.default_for_missing(rules.dialect) {
            return self.copy_of(default);
        }
        let is_confluent = rules.dialect == Dialect::Confluent;
        if slot.is_optional || rules.is_lenient() || is_confluent && self.open_structs == 1 {
            return self.count_unspelled(1).map(|()| Value::Null);
        }
        let help = match is_confluent {
            true => "if `required` does not list it, set `use.optional.for.nonrequired=true`",
            false => "give it a value, or make it optional",
        };
        Err(Error::data(format!("expected {}, but the member is missing", slot.kind))
            .with_help(help))
    }
}

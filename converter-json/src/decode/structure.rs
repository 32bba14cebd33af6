//! Structs: quickly while their members come as a converter writes them, then in any form.

use converter_core::internal::place::{fill, nulls};
use converter_core::{Error, Result, Value};

use super::Decoder;
use crate::plan::{Slot, Struct};
use crate::rules::Dialect;

impl Decoder<'_, '_> {
    pub(super) fn structure(&mut self, structure: &Struct, place: &mut Value) -> Result<()> {
        let mut values = nulls(structure.members.len());
        let mut given = 0;
        for (member, value) in structure.members.iter().zip(&mut values) {
            if !member.label.starts(self.reader.rest(), if given == 0 { b'{' } else { b',' }) {
                break;
            }
            self.reader.advance(member.label.len());
            self.value_into(&member.slot, value).map_err(|error| error.in_field(&member.name))?;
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
        Struct { members, positions }: &Struct,
        values: &mut [Value],
        given: usize,
        mut more: bool,
    ) -> Result<()> {
        let mut is_given = vec![true; given];
        is_given.resize(members.len(), false);
        while more {
            let name = self.reader.name()?;
            match positions.get(&*name) {
                Some(&index) => self.value(&members[index].slot).map(|value| {
                    (values[index], is_given[index]) = (value, true);
                }),
                None => self.drop_member(&name),
            }
            .map_err(|error| error.in_field(&name))?;
            more = self.reader.next_member()?;
        }
        for ((member, value), is_given) in members.iter().zip(values).zip(is_given) {
            if !is_given {
                *value =
                    self.missing(&member.slot).map_err(|error| error.in_field(&member.name))?;
            }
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

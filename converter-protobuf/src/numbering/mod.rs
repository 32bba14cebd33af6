//! Keeps the numbers of fields and constants the same from one version of a subject to the next.
//!
//! Protobuf's readers go by number, so a number that passes to another name gives them its values.

mod compare;

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use converter_core::text::Quoted;
use converter_core::{Error, Result};

use crate::mapping::{Claim, Claims};
use crate::schema::{Enum, File, MAX_FIELD_NUMBER, Message, Reserved, names};
pub(crate) use compare::Comparison;
use compare::Counterpart;

/// protoc keeps these for itself.
const RESERVED_BY_PROTOC: RangeInclusive<i32> = 19_000..=19_999;

impl Comparison {
    /// Gives the new file the old one's numbers. What is new takes a number that was not in use,
    /// and the number of what is gone is reserved.
    pub(crate) fn renumber(&self, file: &mut File, claims: &Claims) -> Result<()> {
        let File {
            package,
            messages,
            enums,
            ..
        } = file;
        for definition in enums {
            self.renumber_enum(package, definition, claims)?;
        }
        messages
            .iter_mut()
            .try_for_each(|root| self.renumber_message(package, root, claims))
    }

    fn renumber_message(&self, scope: &str, message: &mut Message, claims: &Claims) -> Result<()> {
        let full_name = names::join(scope, &message.name);
        if let Some(old) = self.counterpart(&full_name) {
            let fields = &mut message.fields;
            let claims = |index: usize| claims.get(&names::join(&full_name, &fields[index].name));
            let numbers = old.assign(&full_name, claims)?;
            message.reserved = old.reserved_beside(&numbers);
            for (field, number) in fields.iter_mut().zip(numbers) {
                field.number = number.cast_unsigned();
            }
        }
        for nested in &mut message.enums {
            self.renumber_enum(&full_name, nested, claims)?;
        }
        let mut nested = message.messages.iter_mut();
        nested.try_for_each(|nested| self.renumber_message(&full_name, nested, claims))
    }

    fn renumber_enum(&self, scope: &str, definition: &mut Enum, claims: &Claims) -> Result<()> {
        let full_name = names::join(scope, &definition.name);
        let Some(old) = self.counterpart(&full_name) else {
            return Ok(());
        };
        let mut numbers = old.assign(&full_name, |_| claims.get(&full_name))?;
        for ((_, place), &number) in definition.constants.iter_mut().zip(&numbers) {
            *place = number;
        }
        // The constant 0 cannot be reserved, so it stays.
        definition.put_zero_first(old.zero.as_deref());
        numbers.push(0);
        definition.reserved = old.reserved_beside(&numbers);
        Ok(())
    }
}

impl Counterpart {
    /// The number of each member: its old one, or else the one that it claims, or else a fresh one.
    fn assign<'a>(
        &self,
        full_name: &str,
        claim_of: impl Fn(usize) -> Option<&'a Claim>,
    ) -> Result<Vec<i32>> {
        // A number that a field of the old version still has must not go to another field.
        let kept: HashSet<i32> = self
            .members
            .iter()
            .filter_map(|member| member.old)
            .collect();
        let settled =
            self.members
                .iter()
                .enumerate()
                .map(|(index, member)| match claim_of(index) {
                    Some(Claim::Fixed) => Some(member.own),
                    Some(Claim::Preferred) if !kept.contains(&member.own) => {
                        member.old.or(Some(member.own))
                    }
                    _ => member.old,
                });
        let settled: Vec<_> = settled.collect();

        let in_use = self.used.iter().chain(settled.iter().flatten());
        // A gap in the numbers may have belonged to a field of an older version, so new numbers
        // come after the highest. Gaps are used only when those run out.
        let highest = in_use
            .clone()
            .copied()
            .max()
            .unwrap_or(0)
            .clamp(0, MAX_FIELD_NUMBER as i32);
        let mut blocked: Reserved = in_use.map(|&number| number..=number).collect();
        blocked.extend(self.reserved.iter().cloned().chain([RESERVED_BY_PROTOC]));
        blocked.sort_by_key(|range| *range.start());
        let mut fresh = free_in(highest + 1..=MAX_FIELD_NUMBER as i32, &blocked)
            .chain(free_in(1..=highest, &blocked));
        let numbers = settled
            .into_iter()
            .map(|number| number.or_else(|| fresh.next()));
        numbers.collect::<Option<_>>().ok_or_else(|| {
            Error::data(format!(
                "{} has no number left that is not reserved",
                Quoted(full_name)
            ))
        })
    }

    /// All that was used or reserved, less `numbers`.
    fn reserved_beside(&self, numbers: &[i32]) -> Reserved {
        let numbers: BTreeSet<i32> = numbers.iter().copied().collect();
        let mut ranges: Reserved = self.used.iter().map(|&number| number..=number).collect();
        ranges.extend(self.reserved.iter().cloned());
        ranges.sort_by_key(|range| *range.start());
        // In an i64, since an enum's range can end at `i32::MAX`.
        let (mut reserved, mut next) = (Reserved::new(), i64::MIN);
        for range in ranges {
            let end = i64::from(*range.end());
            next = next.max((*range.start()).into());
            if next > end {
                continue;
            }
            // Each range is split at the numbers that are still in use. `next` never goes back, so
            // overlapping ranges reserve no number twice.
            let holes = numbers
                .range(next as i32..=end as i32)
                .map(|&number| number.into());
            for hole in holes.chain([end + 1]) {
                reserved.extend((next < hole).then(|| next as i32..=(hole - 1) as i32));
                next = (hole + 1).min(end + 1);
            }
        }
        reserved
    }
}

/// The numbers of `wanted` that are in none of `blocked`, which is sorted by its starts.
fn free_in(wanted: RangeInclusive<i32>, blocked: &Reserved) -> impl Iterator<Item = i32> {
    // In an i64, since a blocked range can end at `i32::MAX`.
    let (mut next, last) = (i64::from(*wanted.start()), i64::from(*wanted.end()));
    let mut blocked = blocked.iter().peekable();
    std::iter::from_fn(move || {
        while let Some(range) = blocked.next_if(|range| i64::from(*range.start()) <= next) {
            next = next.max(i64::from(*range.end()) + 1);
        }
        next += 1;
        (next - 1 <= last).then_some((next - 1) as i32)
    })
}

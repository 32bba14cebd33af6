//! Finds, for the messages and enums of a new version, what they are in an old one.

use std::collections::{HashMap, HashSet};

use crate::schema::{
    EnumId, FieldType, Label, LinkedField, MessageId, Pool, Reserved, Scalar, WellKnown,
};

/// By full name, the new definitions that have an old one.
pub(crate) struct Comparison(HashMap<String, Counterpart>);

/// A message or an enum of the old version, as a new one sees it.
pub(super) struct Counterpart {
    /// The new fields or constants, in order.
    pub(super) members: Vec<Member>,
    /// The numbers of all the old ones.
    pub(super) used: HashSet<i32>,
    pub(super) reserved: Reserved,
    /// An enum's old constant 0.
    pub(super) zero: Option<String>,
}

pub(super) struct Member {
    pub(super) own: i32,
    /// The number of its old namesake, if each can read the other's values.
    pub(super) old: Option<i32>,
}

impl Comparison {
    /// Pairs types by the fields that use them, and not by name, since the numbers in the names of
    /// unnamed types shift between versions.
    pub(crate) fn new(new: (&Pool, MessageId), old: (&Pool, MessageId)) -> Self {
        let mut pairing = Pairing {
            new: new.0,
            old: old.0,
            messages: HashMap::from([(new.1, old.1)]),
            enums: HashMap::new(),
            pending: vec![(new.1, old.1)],
        };
        let mut counterparts = HashMap::new();
        while let Some((own, other)) = pairing.pending.pop() {
            counterparts.insert(new.0[own].full_name.clone(), pairing.message(own, other));
        }
        for (&own, &other) in &pairing.enums {
            counterparts.insert(
                new.0[own].full_name.clone(),
                pairing.enumeration(own, other),
            );
        }
        Self(counterparts)
    }

    /// Whether nothing is added or dropped. An old enum may have kept its constant 0.
    pub(crate) fn has_same_members(&self) -> bool {
        self.0.values().all(|it| {
            let kept: Option<HashSet<i32>> = it.members.iter().map(|member| member.old).collect();
            kept.is_some_and(|kept| it.used.difference(&kept).all(|&dropped| dropped == 0))
        })
    }

    /// Whether each name has one number in both, and each number one name.
    pub(crate) fn agrees(&self) -> bool {
        self.0.values().all(|it| {
            let agrees =
                |&Member { own, old }| old.map_or(!it.used.contains(&own), |old| old == own);
            it.members.iter().all(agrees)
        })
    }

    pub(super) fn counterpart(&self, full_name: &str) -> Option<&Counterpart> {
        self.0.get(full_name)
    }
}

struct Pairing<'a> {
    new: &'a Pool,
    old: &'a Pool,
    /// A new type has one numbering, and so follows only the first old one that it meets.
    messages: HashMap<MessageId, MessageId>,
    enums: HashMap<EnumId, EnumId>,
    pending: Vec<(MessageId, MessageId)>,
}

impl Pairing<'_> {
    fn message(&mut self, own: MessageId, other: MessageId) -> Counterpart {
        let (new, old) = (&self.new[own], &self.old[other]);
        let by_name: HashMap<_, _> = old
            .fields
            .iter()
            .map(|field| (&field.name, field))
            .collect();
        let members = new.fields.iter().map(|field| {
            let namesake = by_name
                .get(&field.name)
                .filter(|old| self.is_alike(field, old));
            let old = namesake.map(|old| old.number.cast_signed());
            Member {
                own: field.number.cast_signed(),
                old,
            }
        });
        Counterpart {
            members: members.collect(),
            used: old
                .fields
                .iter()
                .map(|field| field.number.cast_signed())
                .collect(),
            reserved: old.reserved.clone(),
            zero: None,
        }
    }

    fn enumeration(&self, own: EnumId, other: EnumId) -> Counterpart {
        let (new, old) = (&self.new[own], &self.old[other]);
        let by_name: HashMap<_, _> = old.constants.iter().map(|(name, it)| (name, *it)).collect();
        let member = |(name, own): &(String, i32)| Member {
            own: *own,
            old: by_name.get(name).copied(),
        };
        Counterpart {
            members: new.constants.iter().map(member).collect(),
            used: by_name.values().copied().collect(),
            reserved: old.reserved.clone(),
            zero: old
                .constants
                .iter()
                .find(|(_, number)| *number == 0)
                .map(|(name, _)| name.clone()),
        }
    }

    /// Whether two fields can share a number. If so, their types are paired.
    fn is_alike(&mut self, new: &LinkedField, old: &LinkedField) -> bool {
        if !has_same_form(new, old) {
            return false;
        }
        match (new.of_type, old.of_type) {
            (FieldType::Enum(new), FieldType::Enum(old)) => {
                *self.enums.entry(new).or_insert(old) == old
            }
            (FieldType::Message(new), FieldType::Message(old)) => self.pair(new, old),
            _ => true,
        }
    }

    fn pair(&mut self, own: MessageId, other: MessageId) -> bool {
        let (new, old) = (&self.new[own], &self.old[other]);
        // A Duration is read as a plain struct, and so written again as one.
        let meanings = [new, old].map(|it| it.well_known().filter(|&it| it != WellKnown::Duration));
        if meanings != [None, None] {
            return meanings[0] == meanings[1];
        }
        // A map's key and value stay 1 and 2, so if their types change, the map's own number must.
        if let Some((new, old)) = new.entry_fields().zip(old.entry_fields())
            && !new
                .iter()
                .zip(old)
                .all(|(new, old)| has_same_form(new, old))
        {
            return false;
        }
        let partner = self.messages.entry(own).or_insert_with(|| {
            self.pending.push((own, other));
            other
        });
        *partner == other
    }
}

/// Whether the bytes of each are read rightly as the other, what lies inside a message aside.
fn has_same_form(new: &LinkedField, old: &LinkedField) -> bool {
    use Scalar::{Bytes, String};
    let is_same_type = match (new.of_type, old.of_type) {
        // A string and bytes have the same encoding.
        (FieldType::Scalar(String | Bytes), FieldType::Scalar(String | Bytes))
        | (FieldType::Enum(_), FieldType::Enum(_)) => true,
        (FieldType::Scalar(new), FieldType::Scalar(old)) => {
            new == old || new.is_integer() && old.is_integer() && new.is_encoded_like(old)
        }
        (FieldType::Message(_), FieldType::Message(_)) => new.is_group == old.is_group,
        _ => false,
    };
    is_same_type && (new.label == Label::Repeated) == (old.label == Label::Repeated)
}

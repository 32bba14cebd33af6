//! Which schema an id stands for. A transform copies the id to a struct that it has changed, and a
//! reference from that one would describe other data.

use converter_core::internal::node_id;
use converter_core::{Limits, Result, SchemaRef};
use foldhash::{HashMap, HashSet};

use super::{NODE_TEXT_SIZE, parts};
use crate::mapping::ID;
use crate::union::is_union;
use crate::variant::is_variant;

#[derive(Default)]
pub(super) struct Ids<'s> {
    owners: HashMap<&'s str, SchemaRef<'s>>,
    /// Counted like text, so that the limit on a schema's size ends the comparing too.
    compared_size: usize,
}

/// What a schema's parameter amounts to.
#[derive(Clone, Copy)]
pub(super) enum Id<'s> {
    New(&'s str),
    Written(&'s str),
    /// There is none, or it stands for a schema of another shape.
    None,
}

impl<'s> Id<'s> {
    pub(super) fn text(self) -> Option<&'s str> {
        match self {
            Self::New(text) | Self::Written(text) => Some(text),
            Self::None => None,
        }
    }
}

impl<'s> Ids<'s> {
    /// The first schema that claims an id owns it.
    pub(super) fn claim(&mut self, schema: SchemaRef<'s>, limits: &Limits) -> Result<Id<'s>> {
        let Some(id) = schema.parameter(ID) else { return Ok(Id::None) };
        let Some(&owner) = self.owners.get(id) else {
            self.owners.insert(id, schema);
            return Ok(Id::New(id));
        };
        Ok(if self.have_one_shape(owner, schema, limits)? { Id::Written(id) } else { Id::None })
    }

    /// Labels may differ, and each use is optional or not by itself.
    fn have_one_shape(
        &mut self,
        owner: SchemaRef<'s>,
        other: SchemaRef<'s>,
        limits: &Limits,
    ) -> Result<bool> {
        let kind =
            |it: SchemaRef<'s>| (it.base_type(), it.logical_type(), is_union(it), is_variant(it));
        let place = |(name, part): (&'s str, SchemaRef<'s>)| (name, part.is_optional());
        let (mut seen, mut pending) = (HashSet::default(), vec![(owner, other)]);
        while let Some((one, other)) = pending.pop() {
            if node_id(one) == node_id(other) || !seen.insert((node_id(one), node_id(other))) {
                continue;
            }
            self.compared_size += NODE_TEXT_SIZE * parts(other).count();
            limits.check_schema_bytes(self.compared_size)?;
            if kind(one) != kind(other) || !parts(one).map(place).eq(parts(other).map(place)) {
                return Ok(false);
            }
            pending.extend(parts(one).zip(parts(other)).map(|(one, other)| (one.1, other.1)));
        }
        Ok(true)
    }
}

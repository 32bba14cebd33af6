//! Which schema an id stands for. A transform copies the id to a struct that it has changed, and a
//! reference from that one would describe other data.

use converter_core::variant::is_variant;
use converter_core::{Loss, Result, SchemaRef, Type};
use foldhash::{HashMap, HashSet};

use super::NODE_TEXT_SIZE;
use crate::mapping::{ID, enum_symbols, parts};
use crate::settings::Options;
use crate::union::is_union;

#[derive(Default)]
pub(super) struct Ids<'s> {
    /// Each with whether its id stands for a schema that allows null.
    owners: HashMap<&'s str, (SchemaRef<'s>, bool)>,
    /// Counted like text, so that the limit on a schema's size ends the comparing too.
    compared_size: usize,
}

/// What a schema's parameter amounts to.
#[derive(Clone, Copy)]
pub(super) enum Id<'s> {
    New(&'s str),
    Written {
        id: &'s str,
        is_nullable: bool,
    },
    /// There is none, or it stands for a schema of another shape.
    None,
}

impl<'s> Id<'s> {
    pub(super) fn text(self) -> Option<&'s str> {
        match self {
            Self::New(text) | Self::Written { id: text, .. } => Some(text),
            Self::None => None,
        }
    }
}

impl<'s> Ids<'s> {
    /// The first schema that claims an id owns it.
    pub(super) fn claim(
        &mut self,
        schema: SchemaRef<'s>,
        is_branch: bool,
        options: &Options,
    ) -> Result<Id<'s>> {
        let Some(id) = schema.parameter(ID) else {
            return Ok(Id::None);
        };
        let Some(&(owner, is_nullable)) = self.owners.get(id) else {
            let is_nullable =
                schema.is_optional() && !is_branch && schema.base_type() == Type::Struct;
            self.owners.insert(id, (schema, is_nullable));
            return Ok(Id::New(id));
        };
        Ok(if self.have_one_shape(owner, schema, options)? {
            Id::Written { id, is_nullable }
        } else {
            Id::None
        })
    }

    /// Labels may differ, and each use is optional or not by itself.
    fn have_one_shape(
        &mut self,
        owner: SchemaRef<'s>,
        other: SchemaRef<'s>,
        options: &Options,
    ) -> Result<bool> {
        let kind = |it: SchemaRef<'s>| {
            let symbols = enum_symbols(it).filter(|_| !options.rules.allows(Loss::SCHEMA));
            let symbols = symbols.map(Vec::from_iter);
            (
                it.base_type(),
                it.logical_type(),
                is_union(it),
                is_variant(it),
                symbols,
            )
        };
        let place = |(name, part): (&'s str, SchemaRef<'s>)| (name, part.is_optional());
        let (mut seen, mut pending) = (HashSet::default(), vec![(owner, other)]);
        while let Some((one, other)) = pending.pop() {
            if one.node_id() == other.node_id() || !seen.insert((one.node_id(), other.node_id())) {
                continue;
            }
            self.compared_size += NODE_TEXT_SIZE * parts(other).count();
            options.limits().check_schema_bytes(self.compared_size)?;
            if kind(one) != kind(other) || !parts(one).map(place).eq(parts(other).map(place)) {
                return Ok(false);
            }
            pending.extend(
                parts(one)
                    .zip(parts(other))
                    .map(|(one, other)| (one.1, other.1)),
            );
        }
        Ok(true)
    }
}

//! Finding where a value ends, since a block does not say.

use converter_core::{Limits, Result};

use crate::binary::Input;
use crate::schema::{AvroSchema, NodeId, Nodes, Shape};

/// How many values one compressed byte may hold before they count against the limit.
const VALUES_PER_BYTE: usize = 8;
/// A map without a schema is a record, an array and an entry in Avro.
const CONTAINERS_PER_LEVEL: usize = 3;

/// Steps over one value without building it.
///
/// A few packed bytes can stand for millions of values. Those that the packed size does not
/// account for count as values of zero width, so that decoding them cannot fill the memory.
pub(super) struct Walk<'a> {
    nodes: &'a Nodes,
    limits: &'a Limits,
    accounted_for: usize,
    values: usize,
    empty_values: usize,
}

impl<'a> Walk<'a> {
    /// Skips one value, and returns how many of the values in it took up no bytes.
    pub(super) fn skip(
        schema: &'a AvroSchema,
        packed_size: usize,
        limits: &'a Limits,
        input: &mut Input<'_>,
    ) -> Result<usize> {
        let accounted_for = packed_size.saturating_mul(VALUES_PER_BYTE);
        let mut walk = Self {
            nodes: &schema.nodes,
            limits,
            accounted_for,
            values: 0,
            empty_values: 0,
        };
        walk.value(schema.root, 0, input)
            .map(|()| walk.empty_values)
    }

    /// `depth` counts Avro's containers around the value.
    fn value(&mut self, mut id: NodeId, depth: usize, input: &mut Input<'_>) -> Result<()> {
        self.limits.check_nesting(depth / CONTAINERS_PER_LEVEL)?;
        let nodes = self.nodes;
        if let Shape::Union(branches) = &nodes[id].shape {
            id = branches[input.index(branches.len(), "branches")?];
            // A union may be read as a struct with a field for each branch.
            self.values += branches.len();
        }
        self.values += 1;
        self.empty_values += usize::from(nodes[id].empty_values > 0);
        let surplus = self
            .limits
            .check_empty_values(self.values.saturating_sub(self.accounted_for));
        surplus.map_err(|error| error.context("it has far more parts than its block has bytes"))?;
        match &nodes[id].shape {
            // A union was replaced by its branch above, and no branch is itself a union.
            Shape::Null | Shape::Union(_) => Ok(()),
            Shape::Boolean => input.take(1).map(drop),
            Shape::Int | Shape::Long | Shape::Enum(..) => input.long().map(drop),
            Shape::Float => input.float().map(drop),
            Shape::Double => input.double().map(drop),
            Shape::Bytes | Shape::String => input.bytes().map(drop),
            Shape::Fixed(_, size) => input.take(*size).map(drop),
            Shape::Array(items) => self.items(*items, false, depth + 1, input),
            Shape::Map(values) => self.items(*values, true, depth + 1, input),
            Shape::Record(_, fields) => fields.iter().try_for_each(|field| {
                let skipped = self.value(field.node, depth + 1, input);
                skipped.map_err(|error| error.in_field(&field.name))
            }),
        }
    }

    fn items(
        &mut self,
        id: NodeId,
        has_keys: bool,
        depth: usize,
        input: &mut Input<'_>,
    ) -> Result<()> {
        while let count @ 1.. = input.block_count()? {
            for _ in 0..count {
                if has_keys {
                    input.bytes()?;
                }
                self.value(id, depth, input)?;
            }
        }
        Ok(())
    }
}

//! The hash, depth and size of every node, worked out once.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use super::{Labels, Measures, Node, SchemaRef, Target};
use crate::{Error, Limits, Result};

/// About what a node costs in a schema's text, besides its names.
const NODE_TEXT_SIZE: usize = 16;

// All schemas of a process use one seed, so that their stored hashes can be compared.
static HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);

/// The state of one list of children. Structs that share their fields share it, so that a struct
/// that is used inside itself under many labels is one cycle.
#[derive(Clone, Copy)]
enum Visit {
    New,
    Open,
    Measured(Measures),
}

/// Measures children before their parents, depth first and without recursion.
///
/// `owners` has, for each node, the node whose children it has.
pub(super) fn measure(nodes: &mut [Node], owners: &[usize], root: usize) -> Result<()> {
    for node in nodes.iter_mut() {
        node.measures = node.labels.measures();
    }
    let mut visits = vec![Visit::New; nodes.len()];
    // Each entry is a node and the next of its edges to follow.
    let mut open = Vec::new();
    // Where a cycle is cut decides the depths, so the walk starts at the root.
    for &start in std::iter::once(&owners[root]).chain(owners) {
        if let Visit::New = visits[start] {
            open.push((start, 0));
        }
        while let Some((index, next_edge)) = open.pop() {
            visits[index] = Visit::Open;
            let Some(edge) = nodes[index].children.edges.get(next_edge) else {
                let children = of_children(nodes, index, |child| visits[owners[child]])?;
                visits[index] = Visit::Measured(children);
                continue;
            };
            open.push((index, next_edge + 1));
            if let Target::Local(child) = edge.target
                && let Visit::New = visits[owners[child]]
            {
                open.push((owners[child], 0));
            }
        }
    }
    for (node, &owner) in nodes.iter_mut().zip(owners) {
        node.measures = node.measures.with_children(visits[owner]);
    }
    Ok(())
}

fn of_children(nodes: &[Node], index: usize, visit: impl Fn(usize) -> Visit) -> Result<Measures> {
    let node = &nodes[index];
    let mut sum = Measures::default();
    for edge in &node.children.edges {
        let (labels, child) = match &edge.target {
            Target::Local(child) => (
                &nodes[*child].labels,
                nodes[*child].measures.with_children(visit(*child)),
            ),
            Target::Outer(schema) => (&schema.as_ref().node().labels, schema.as_ref().measures()),
        };
        // Equal cycles may be unrolled differently, so the hash does not look into them.
        let hash = if child.recursive {
            HASHER.hash_one(&labels.name)
        } else {
            child.hash
        };
        // Reuse can double the written size at each level, so the sums saturate.
        let size = child.written_size.saturating_add(edge.name.len());
        sum = Measures {
            hash: HASHER.hash_one((sum.hash, &edge.name, hash)),
            depth: sum.depth.max(child.depth),
            written_size: sum.written_size.saturating_add(size),
            recursive: sum.recursive || child.recursive,
        };
    }
    // A struct counts as a level even if it has no fields.
    sum.depth += usize::from(node.is_struct() || !node.children.edges.is_empty());
    if sum.depth > Limits::NESTING_CEILING {
        let ceiling = Limits::NESTING_CEILING;
        return Err(Error::data(format!(
            "the schema is nested more than {ceiling} levels deep"
        )));
    }
    Ok(sum)
}

impl Measures {
    /// A node's measures from those of its labels. Children that are still open close a cycle.
    fn with_children(self, children: Visit) -> Self {
        let Visit::Measured(children) = children else {
            return Self {
                recursive: true,
                ..self
            };
        };
        Self {
            hash: HASHER.hash_one((self.hash, children.hash)),
            written_size: self.written_size.saturating_add(children.written_size),
            ..children
        }
    }
}

impl Labels {
    fn measures(&self) -> Measures {
        let parameters = self
            .parameters
            .iter()
            .flat_map(|(name, value)| [name, value]);
        let texts = self.name.iter().chain(&self.doc).chain(parameters);
        let default = self
            .default
            .as_ref()
            .map_or(0, crate::Value::approximate_size);
        let written_size = NODE_TEXT_SIZE + default + texts.map(|text| text.len()).sum::<usize>();
        Measures {
            hash: HASHER.hash_one(self),
            written_size,
            ..Measures::default()
        }
    }
}

impl SchemaRef<'_> {
    /// About the bytes of the schema's text, with every reuse of a type written out. It costs nothing.
    pub fn written_size(self) -> usize {
        self.measures().written_size
    }
}

impl Limits {
    /// Checks a schema's depth, and its size with all reuse written out, in constant time.
    ///
    /// A cycle counts once, so a walk over a recursive schema must still count its own levels.
    pub fn check_schema(&self, schema: SchemaRef<'_>) -> Result<()> {
        self.check_nesting(schema.measures().depth)?;
        self.check_schema_bytes(schema.measures().written_size)
    }
}

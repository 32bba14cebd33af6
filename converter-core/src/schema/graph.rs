//! Checking and building schemas, recursive ones too.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use super::builder::Part;
use super::{
    Children, Edge, Handle, Labels, LogicalType, Measures, Node, Schema, SchemaBuilder, SchemaPart,
    SchemaRef, Target, Type, check_value,
};
use crate::internal::text::Quoted;
use crate::{Error, Limits, Result};

/// About what a node costs in a schema's text, besides its names.
const NODE_TEXT_SIZE: usize = 16;

/// Builds schemas that refer to each other, or to themselves.
///
/// ```
/// use converter_core::{SchemaBuilder, SchemaGraph};
///
/// let mut graph = SchemaGraph::new();
/// let node = graph.declare();
/// let next = SchemaBuilder::structure().name("Node").optional().fields_of(node);
/// graph.define(node, SchemaBuilder::structure().name("Node").field("next", next));
/// let list = graph.build(node)?;
///
/// let next = list.field("next").unwrap().schema();
/// assert_eq!(next.field("next").unwrap().schema(), next);
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct SchemaGraph {
    slots: Vec<Option<SchemaBuilder>>,
}

/// Stands for a schema in the [`SchemaGraph`] that gave it out, and means nothing in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SchemaId(usize);

impl SchemaGraph {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// An id that can be used as a part at once, and must be [defined](Self::define) later.
    pub fn declare(&mut self) -> SchemaId {
        self.slots.push(None);
        SchemaId(self.slots.len() - 1)
    }

    /// Says what a declared id stands for.
    pub fn define(&mut self, id: SchemaId, schema: SchemaBuilder) {
        if let Some(slot) = self.slots.get_mut(id.0) {
            *slot = Some(schema);
        }
    }

    /// Declares and defines in one step.
    pub fn add(&mut self, schema: SchemaBuilder) -> SchemaId {
        let id = self.declare();
        self.define(id, schema);
        id
    }

    /// Checks all the schemas, and gives the one that `root` stands for.
    ///
    /// # Errors
    ///
    /// Those of [`SchemaBuilder::build`], and an id that was never defined.
    pub fn build(self, root: SchemaId) -> Result<Schema> {
        if root.0 >= self.slots.len() {
            return Err(undefined());
        }
        let mut nodes = self.into_nodes()?;
        measure(&mut nodes, root.0)?;
        let nodes: Arc<[Node]> = nodes.into();
        for index in 0..nodes.len() {
            let schema = SchemaRef { nodes: &nodes, index };
            if let Some(default) = schema.default_value() {
                check_value(schema, default).map_err(|error| error.context("invalid default"))?;
            }
        }
        Ok(Schema(Arc::new(Handle { nodes, index: root.0 })))
    }

    /// Nested builders join the end of the list, so that this needs no recursion.
    fn into_nodes(mut self) -> Result<Vec<Node>> {
        let declared = self.slots.len();
        let mut nodes = Vec::with_capacity(declared);
        let mut lenders = Vec::with_capacity(declared);
        while let Some(slot) = self.slots.get_mut(nodes.len()) {
            let SchemaBuilder { mut labels, parts, fields_of } =
                slot.take().ok_or_else(undefined)?;
            let edges = parts.into_iter().map(|(name, part)| self.edge(name, part, declared));
            let children = Children::new(labels.base_type, edges.collect::<Result<_>>()?)?;
            labels.merge_repeated_parameters();
            let logical = LogicalType::of(&labels)?;
            lenders.push(fields_of.map(|id| id.0));
            let children = Arc::new(children);
            nodes.push(Node { labels, logical, children, measures: Measures::default() });
        }
        for borrower in 0..nodes.len() {
            lend_fields(&mut nodes, &lenders, borrower)?;
        }
        Ok(nodes)
    }

    fn edge(&mut self, name: Box<str>, part: SchemaPart, declared: usize) -> Result<Edge> {
        let target = match part.0 {
            Part::Built(schema) => Target::Outer(schema),
            Part::Described(builder) => Target::Local(self.add(*builder).0),
            Part::Declared(id) if id.0 < declared => Target::Local(id.0),
            Part::Declared(_) => return Err(undefined()),
        };
        Ok(Edge { name, target })
    }
}

impl Children {
    fn new(base_type: Type, edges: Vec<Edge>) -> Result<Self> {
        let expected = match base_type {
            Type::Struct => return Self::of_struct(edges),
            Type::Array => 1,
            Type::Map => 2,
            _ => 0,
        };
        if edges.len() != expected {
            let found = edges.len();
            let message = format!("a schema of type {base_type} has {expected} parts, not {found}");
            return Err(Error::data(message).with_help("only a struct has fields"));
        }
        Ok(Self { edges, by_name: Vec::new() })
    }

    fn of_struct(edges: Vec<Edge>) -> Result<Self> {
        let mut by_name: Vec<usize> = (0..edges.len()).collect();
        by_name.sort_unstable_by_key(|&index| &edges[index].name);
        let names = || by_name.iter().map(|&index| &*edges[index].name);
        if names().next() == Some("") {
            return Err(Error::data("a field's name is empty"));
        }
        if let Some((name, _)) = names().zip(names().skip(1)).find(|(a, b)| a == b) {
            return Err(Error::data(format!("two fields are named {}", Quoted(name))));
        }
        Ok(Self { edges, by_name })
    }
}

/// Carries out `fields_of`, which may name a struct that itself borrows its fields.
fn lend_fields(nodes: &mut [Node], lenders: &[Option<usize>], borrower: usize) -> Result<()> {
    let mut owner = borrower;
    for _ in 0..=Limits::NESTING_CEILING {
        let Some(lender) = lenders[owner] else {
            nodes[borrower].children = Arc::clone(&nodes[owner].children);
            return Ok(());
        };
        let is_struct = |index| nodes.get(index).is_some_and(|node: &Node| node.is_struct());
        if !is_struct(owner) || !is_struct(lender) {
            break;
        }
        owner = lender;
    }
    Err(Error::data("`fields_of` does not lead from a struct to a struct with fields of its own"))
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Measured,
}

/// Measures every node after its children, depth first and without recursion.
fn measure(nodes: &mut [Node], root: usize) -> Result<()> {
    let mut visits = vec![Visit::New; nodes.len()];
    let mut open = Vec::new();
    for start in std::iter::once(root).chain(0..nodes.len()) {
        if visits[start] == Visit::New {
            open.push((start, 0));
        }
        while let Some((index, next_edge)) = open.pop() {
            visits[index] = Visit::Open;
            let Some(edge) = nodes[index].children.edges.get(next_edge) else {
                nodes[index].measures = measures_of(nodes, &visits, index)?;
                visits[index] = Visit::Measured;
                continue;
            };
            open.push((index, next_edge + 1));
            if let Target::Local(child) = edge.target
                && visits[child] == Visit::New
            {
                open.push((child, 0));
            }
        }
    }
    Ok(())
}

fn measures_of(nodes: &[Node], visits: &[Visit], index: usize) -> Result<Measures> {
    static HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);

    let node = &nodes[index];
    let mut hasher = HASHER.build_hasher();
    node.labels.hash(&mut hasher);
    let mut measures = Measures { written_size: node.labels.text_size(), ..Measures::default() };
    for edge in &node.children.edges {
        let (child, closes_cycle) = match &edge.target {
            Target::Local(child) => (&nodes[*child], visits[*child] == Visit::Open),
            Target::Outer(schema) => (schema.as_ref().node(), false),
        };
        edge.name.hash(&mut hasher);
        if closes_cycle || child.measures.recursive {
            // Equal cycles may be unrolled differently, so the hash does not look into them.
            measures.recursive = true;
            child.labels.name.hash(&mut hasher);
        } else {
            hasher.write_u64(child.measures.hash);
        }
        measures.depth = measures.depth.max(child.measures.depth);
        let size = child.measures.written_size.saturating_add(edge.name.len());
        measures.written_size = measures.written_size.saturating_add(size);
    }
    measures.depth += usize::from(node.is_struct() || !node.children.edges.is_empty());
    if measures.depth > Limits::NESTING_CEILING {
        let ceiling = Limits::NESTING_CEILING;
        return Err(Error::data(format!("the schema is nested more than {ceiling} levels deep")));
    }
    Ok(Measures { hash: hasher.finish(), ..measures })
}

impl Node {
    fn is_struct(&self) -> bool {
        self.labels.base_type == Type::Struct
    }
}

impl Labels {
    fn text_size(&self) -> usize {
        let parameters = self.parameters.iter().flat_map(|(name, value)| [name, value]);
        let texts = self.name.iter().chain(&self.doc).chain(parameters);
        let default = self.default.as_ref().map_or(0, crate::Value::approximate_size);
        NODE_TEXT_SIZE + default + texts.map(|text| text.len()).sum::<usize>()
    }
}

fn undefined() -> Error {
    Error::data("a schema id is not defined in the graph that is being built")
}

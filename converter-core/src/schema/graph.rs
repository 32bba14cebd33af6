//! Checking and building schemas, recursive ones too.

use std::sync::Arc;

use super::builder::Part;
use super::measure::measure;
use super::{
    Children, Edge, Handle, LogicalType, Measures, Node, Schema, SchemaBuilder, SchemaPart,
    SchemaRef, Target, Type, check_value,
};
use crate::text::Quoted;
use crate::{Error, Limits, Result};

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
        let (mut nodes, sources) = self.into_nodes()?;
        // Fields are shared before measuring, since they can close a cycle.
        let owners = (0..nodes.len()).map(|index| share_fields(&mut nodes, &sources, index));
        let owners: Vec<usize> = owners.collect::<Result<_>>()?;
        measure(&mut nodes, &owners, root.0)?;
        let nodes: Arc<[Node]> = nodes.into();
        // Defaults are checked last, since one may reach into any other node.
        for index in 0..nodes.len() {
            let schema = SchemaRef {
                nodes: &nodes,
                index,
            };
            if let Some(default) = schema.default_value() {
                check_value(schema, default).map_err(|error| error.context("invalid default"))?;
            }
        }
        Ok(Schema(Arc::new(Handle {
            nodes,
            index: root.0,
        })))
    }

    /// The nodes, and the struct whose fields each shares.
    ///
    /// Nested builders join the end of the list, so that this needs no recursion.
    fn into_nodes(mut self) -> Result<(Vec<Node>, Vec<Option<usize>>)> {
        // Ids beyond this count are given to nested builders below, and no caller can know them.
        let declared = self.slots.len();
        let mut nodes = Vec::with_capacity(declared);
        let mut sources = Vec::with_capacity(declared);
        while let Some(slot) = self.slots.get_mut(nodes.len()) {
            let SchemaBuilder {
                mut labels,
                parts,
                fields_of,
            } = slot.take().ok_or_else(undefined)?;
            let edges = parts
                .into_iter()
                .map(|(name, part)| self.edge(name, part, declared));
            let children = Children::new(labels.base_type, edges.collect::<Result<_>>()?)?;
            labels.merge_repeated_parameters();
            let logical = LogicalType::of(&labels)?;
            sources.push(fields_of.map(|id| id.0));
            let children = Arc::new(children);
            nodes.push(Node {
                labels,
                logical,
                children,
                measures: Measures::default(),
            });
        }
        Ok((nodes, sources))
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
        Ok(Self {
            edges,
            by_name: Vec::new(),
        })
    }

    fn of_struct(edges: Vec<Edge>) -> Result<Self> {
        let mut by_name: Vec<usize> = (0..edges.len()).collect();
        by_name.sort_unstable_by_key(|&index| &edges[index].name);
        let names = || by_name.iter().map(|&index| &*edges[index].name);
        // An empty name sorts first.
        if names().next() == Some("") {
            return Err(Error::data("a field's name is empty"));
        }
        // After sorting, equal names are neighbours.
        if let Some((name, _)) = names().zip(names().skip(1)).find(|(a, b)| a == b) {
            return Err(Error::data(format!(
                "two fields are named {}",
                Quoted(name)
            )));
        }
        Ok(Self { edges, by_name })
    }
}

/// Carries out `fields_of`, which may name a struct that itself shares its fields. Gives the
/// node whose children the one at `index` has.
fn share_fields(nodes: &mut [Node], sources: &[Option<usize>], index: usize) -> Result<usize> {
    let mut owner = index;
    // The bound ends a cycle of structs that take their fields from each other.
    for _ in 0..=Limits::NESTING_CEILING {
        let Some(source) = sources[owner] else {
            nodes[index].children = Arc::clone(&nodes[owner].children);
            return Ok(owner);
        };
        let is_struct = |index| nodes.get(index).is_some_and(|node: &Node| node.is_struct());
        if !is_struct(owner) || !is_struct(source) {
            break;
        }
        owner = source;
    }
    Err(Error::data(
        "`fields_of` does not lead from a struct to a struct with fields of its own",
    ))
}

impl Node {
    pub(super) fn is_struct(&self) -> bool {
        self.labels.base_type == Type::Struct
    }
}

fn undefined() -> Error {
    Error::data("a schema id is not defined in the graph that is being built")
}

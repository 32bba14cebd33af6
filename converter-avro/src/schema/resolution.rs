//! The specification's rules for matching a writer's type to a reader's.
//!
//! When data is written under a registered schema, its own schema is the writer's.

use converter_core::Error;
use foldhash::HashMap;

use super::{Field, Name, Node, NodeId, Nodes, Shape};

/// The branches of a reader's type, ready to be searched.
pub(crate) struct Branches<'a> {
    nodes: Vec<&'a Node>,
    by_identity: HashMap<(&'static str, Option<&'a Name>), usize>,
}

impl<'a> Branches<'a> {
    pub(crate) fn of(nodes: &'a Nodes, id: NodeId) -> Self {
        let nodes: Vec<_> = nodes
            .branches(&id)
            .iter()
            .map(|&branch| &nodes[branch])
            .collect();
        let by_identity = nodes.iter().map(|node| node.identity()).zip(0..).collect();
        Self { nodes, by_identity }
    }

    /// The branch of the writer's type and name, or else the first that it can be promoted to.
    pub(crate) fn branch_for(&self, writer: &Node) -> Option<usize> {
        let same = self.by_identity.get(&writer.identity()).copied();
        same.or_else(|| self.find(|reader| has_name_of(reader, writer)))
            .or_else(|| self.find(|reader| is_promotion(&writer.shape, &reader.shape)))
    }

    /// The first record, whatever its name, whose fields all get a value from the writer's record
    /// or from a default. If there is none, the first record.
    pub(crate) fn record_like(&self, writer: &Node) -> Option<usize> {
        let is_record = |node: &Node| matches!(node.shape, Shape::Record(..));
        let is_filled = |reader: &Node| {
            let sources = field_sources(writer.fields(), reader.fields());
            let mut places = reader.fields().iter().zip(sources);
            places.all(|(field, source)| source.is_some() || field.default.is_some())
        };
        let filled = self.find(|reader| is_record(reader) && is_filled(reader));
        filled
            .or_else(|| self.find(is_record))
            .filter(|_| is_record(writer))
    }

    pub(crate) fn find(&self, is_wanted: impl Fn(&Node) -> bool) -> Option<usize> {
        self.nodes.iter().position(|node| is_wanted(node))
    }

    /// The error for a writer's type that has no place here. `schema` says whose these are.
    pub(crate) fn no_branch_for(&self, writer: &Node, schema: &str) -> Error {
        const MAX_SHOWN: usize = 8;
        let mut shown: Vec<_> = self
            .nodes
            .iter()
            .take(MAX_SHOWN)
            .map(ToString::to_string)
            .collect();
        if self.nodes.len() > MAX_SHOWN {
            shown.push("others".to_owned());
        }
        let expected = if shown.is_empty() {
            "nothing".to_owned()
        } else {
            shown.join(" or ")
        };
        Error::data(format!("{schema} expects {expected}, found {writer}"))
    }
}

/// For each of the reader's fields, the position of the writer's with its name or an alias.
pub(crate) fn field_sources(writer: &[Field], reader: &[Field]) -> Vec<Option<usize>> {
    // All names are matched before any alias, and each of the writer's fields is used once.
    let mut unclaimed: HashMap<_, _> = writer.iter().map(|field| &field.name).zip(0..).collect();
    let by_name: Vec<_> = reader
        .iter()
        .map(|field| unclaimed.remove(&field.name))
        .collect();
    let or_by_alias = |(source, field): (Option<usize>, &Field)| {
        source.or_else(|| {
            field
                .aliases
                .iter()
                .find_map(|alias| unclaimed.remove(alias))
        })
    };
    by_name.into_iter().zip(reader).map(or_by_alias).collect()
}

pub(crate) fn is_promotion(writer: &Shape, reader: &Shape) -> bool {
    use Shape::{Bytes, Double, Float, Int, Long, String};
    matches!(
        (writer, reader),
        (Int, Long | Float | Double)
            | (Long, Float | Double)
            | (Float, Double)
            | (String, Bytes)
            | (Bytes, String)
    )
}

/// Namespaces do not count, except in an alias.
fn has_name_of(reader: &Node, writer: &Node) -> bool {
    let (Some(named), Some(name)) = (reader.named(), writer.name()) else {
        return false;
    };
    reader.shape.keyword() == writer.shape.keyword()
        && (named.name.short() == name.short() || named.aliases.contains(name))
}

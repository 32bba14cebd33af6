//! Avro's own schemas, with every property that their text has.

mod defaults;
mod name;
mod parse;
mod print;
pub(crate) mod resolution;

use std::fmt;
use std::ops::Index;

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Result};
pub(crate) use defaults::DefaultEncoder;
use foldhash::HashSet;
pub(crate) use name::{Name, check_identifier};
pub(crate) use parse::{TypeNames, is_property};

/// A schema whose types refer to each other by position, so that a named one exists once.
#[derive(Debug)]
pub(crate) struct AvroSchema {
    pub(crate) nodes: Nodes,
    pub(crate) root: NodeId,
}

#[derive(Debug, Default)]
pub(crate) struct Nodes(Vec<Node>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

pub(crate) type Properties = Vec<(String, Json)>;

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) shape: Shape,
    /// The members that Avro does not interpret when it reads and writes, in order.
    pub(crate) properties: Properties,
    /// If this type takes up no bytes, the number of values that it consists of; else 0.
    pub(crate) empty_values: usize,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Array(NodeId),
    Map(NodeId),
    Union(Vec<NodeId>),
    Record(Named, Vec<Field>),
    Enum(Named, Symbols),
    Fixed(Named, usize),
}

/// What records, enums and fixed types have in common.
#[derive(Clone, Debug)]
pub(crate) struct Named {
    pub(crate) name: Name,
    pub(crate) doc: Option<String>,
    pub(crate) aliases: Vec<Name>,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) node: NodeId,
    pub(crate) doc: Option<String>,
    pub(crate) default: Option<Json>,
    pub(crate) aliases: Vec<String>,
    /// The column's type in its database, where the field's named type states another column's.
    pub(crate) original_type: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Symbols {
    pub(crate) names: Vec<String>,
    /// What a reader takes in the place of a symbol that it lacks.
    pub(crate) default: Option<String>,
}

impl AvroSchema {
    pub(crate) fn top(&self) -> &Node {
        &self.nodes[self.root]
    }

    /// Whether a message's body is the bytes of its value, with no length before them.
    pub(crate) fn is_bare(&self) -> bool {
        matches!(self.top().shape, Shape::Bytes)
    }

    /// Refuses the names of types, fields and symbols that the specification forbids.
    pub(crate) fn check_names(&self) -> Result<()> {
        self.nodes.0.iter().try_for_each(|node| {
            let symbols = if let Shape::Enum(_, it) = &node.shape {
                &it.names[..]
            } else {
                &[]
            };
            let parts = node.fields().iter().map(|field| &field.name).chain(symbols);
            let mut names = node
                .name()
                .map(Name::short)
                .into_iter()
                .chain(parts.map(|it| &**it));
            names.try_for_each(check_identifier)
        })
    }
}

impl Nodes {
    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        self.0.iter_mut()
    }

    /// Refuses two types of one name, which a text could not tell apart.
    pub(crate) fn check_distinct_names(&self) -> Result<()> {
        let names = self.0.iter().filter_map(Node::name);
        check_distinct(
            Vec::from_iter(names.map(|it| it.full().to_owned())).iter(),
            "types",
        )
    }

    /// Adds a type. A record is added without its fields, so that they can refer to it.
    pub(crate) fn add(&mut self, shape: Shape, properties: Properties) -> NodeId {
        let empty_values = usize::from(matches!(shape, Shape::Null | Shape::Fixed(_, 0)));
        self.0.push(Node {
            shape,
            properties,
            empty_values,
        });
        NodeId(self.0.len() - 1)
    }

    pub(crate) fn add_union(&mut self, branches: Vec<NodeId>) -> Result<NodeId> {
        let mut seen = HashSet::default();
        for branch in branches.iter().map(|&branch| &self[branch]) {
            if let Shape::Union(_) = branch.shape {
                return Err(Error::data("a union cannot hold another union"));
            }
            if !seen.insert(branch.identity()) {
                return Err(Error::data(format!(
                    "a union has two branches of the type {branch}"
                )));
            }
        }
        Ok(self.add(Shape::Union(branches), Vec::new()))
    }

    pub(crate) fn set_fields(&mut self, record: NodeId, fields: Vec<Field>) -> Result<()> {
        check_distinct(fields.iter().map(|field| &field.name), "fields")?;
        // A record takes up no bytes only if none of its fields does. The 1 is the record itself.
        let empty_values = fields.iter().try_fold(1_usize, |sum, field| {
            let of_field = self[field.node].empty_values;
            (of_field > 0).then(|| sum.saturating_add(of_field))
        });
        let node = &mut self.0[record.0];
        node.empty_values = empty_values.unwrap_or(0);
        if let Shape::Record(_, place) = &mut node.shape {
            *place = fields;
        }
        Ok(())
    }

    /// The branches of a union; any other type is its own only branch.
    pub(crate) fn branches<'a>(&'a self, id: &'a NodeId) -> &'a [NodeId] {
        match &self[*id].shape {
            Shape::Union(branches) => branches,
            _ => std::slice::from_ref(id),
        }
    }

    /// The branches other than `null`, each with its index.
    pub(crate) fn value_branches(&self, id: NodeId) -> Vec<(usize, NodeId)> {
        let branches = self.branches(&id).iter().copied().enumerate();
        branches
            .filter(|&(_, branch)| !self[branch].is_null())
            .collect()
    }

    /// The index of a union's branch `null`.
    pub(crate) fn null_branch(&self, id: NodeId) -> Option<usize> {
        let Shape::Union(branches) = &self[id].shape else {
            return None;
        };
        branches.iter().position(|&branch| self[branch].is_null())
    }
}

impl Index<NodeId> for Nodes {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.0[id.0]
    }
}

impl Node {
    pub(crate) fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Null)
    }

    pub(crate) fn named(&self) -> Option<&Named> {
        match &self.shape {
            Shape::Record(named, _) | Shape::Enum(named, _) | Shape::Fixed(named, _) => Some(named),
            _ => None,
        }
    }

    pub(crate) fn name(&self) -> Option<&Name> {
        self.named().map(|named| &named.name)
    }

    /// A record's fields. Other types have none.
    pub(crate) fn fields(&self) -> &[Field] {
        if let Shape::Record(_, fields) = &self.shape {
            fields
        } else {
            &[]
        }
    }

    pub(crate) fn property(&self, name: &str) -> Option<&Json> {
        self.properties
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value)
    }

    pub(crate) fn logical_type(&self) -> Option<&str> {
        self.property("logicalType")?.as_str()
    }

    /// The scale, if this is Avro's `decimal`.
    pub(crate) fn decimal_scale(&self) -> Option<i32> {
        let is_decimal = matches!(self.shape, Shape::Bytes | Shape::Fixed(..))
            && self.logical_type() == Some("decimal");
        is_decimal.then(|| {
            self.property("scale")
                .and_then(Json::as_number)
                .unwrap_or(0)
        })
    }

    /// What tells a union's branches apart.
    fn identity(&self) -> (&'static str, Option<&Name>) {
        (self.shape.keyword(), self.name())
    }
}

/// For messages: `` `int` ``, ``record `shop.Order` ``.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Fixed(Named { name, .. }, size) => write!(f, "fixed {name} of {size} bytes"),
            shape => match self.name() {
                Some(name) => write!(f, "{} {name}", shape.keyword()),
                None => Quoted(shape.keyword()).fmt(f),
            },
        }
    }
}

impl Shape {
    fn primitive(keyword: &str) -> Option<Self> {
        use Shape::{Boolean, Bytes, Double, Float, Int, Long, Null, String};
        let primitives = [Null, Boolean, Int, Long, Float, Double, Bytes, String];
        primitives
            .into_iter()
            .find(|shape| shape.keyword() == keyword)
    }

    pub(crate) fn keyword(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "boolean",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::Bytes => "bytes",
            Self::String => "string",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Union(_) => "union",
            Self::Record(..) => "record",
            Self::Enum(..) => "enum",
            Self::Fixed(..) => "fixed",
        }
    }
}

impl Symbols {
    pub(crate) fn new(names: Vec<String>, default: Option<String>) -> Result<Self> {
        check_distinct(names.iter(), "symbols")?;
        if let Some(default) = default.as_ref().filter(|default| !names.contains(default)) {
            let default = Quoted(default);
            return Err(Error::data(format!(
                "an enum's default {default} is none of its symbols"
            )));
        }
        Ok(Self { names, default })
    }
}

fn check_distinct<'a>(mut names: impl Iterator<Item = &'a String>, what: &str) -> Result<()> {
    let mut seen = HashSet::default();
    match names.find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::data(format!(
            "two {what} are named {}",
            Quoted(name)
        ))),
        None => Ok(()),
    }
}

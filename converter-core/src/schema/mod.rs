//! Connect's schemas.

mod builder;
mod compare;
mod conform;
mod debug;
mod graph;
mod kind;
mod logical;
mod measure;

use std::fmt;
use std::sync::Arc;

pub(crate) use builder::{AVRO_LOGICAL_TYPE, UNION_PARAMETER};
pub use builder::{SchemaBuilder, SchemaPart};
pub(crate) use conform::check_value;
pub use graph::{SchemaGraph, SchemaId};
pub use kind::Kind;
pub use logical::{LogicalType, TimeUnit};

use crate::Value;

/// The type of a Connect value, with its name, version, doc, parameters and default.
///
/// A schema is immutable and cheap to clone, and may be recursive. Make one with a
/// [`SchemaBuilder`]. Equality is by content, and counts the order of parameters.
///
/// ```
/// use converter_core::{LogicalType, SchemaBuilder, Type};
///
/// let order = SchemaBuilder::structure()
///     .name("shop.Order")
///     .field("id", SchemaBuilder::int64())
///     .field("total", SchemaBuilder::decimal(2).optional())
///     .build()?;
///
/// let total = order.field("total").unwrap().schema();
/// assert_eq!(total.base_type(), Type::Bytes);
/// assert_eq!(total.logical_type(), Some(LogicalType::Decimal { scale: 2 }));
/// # Ok::<(), converter_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Schema(Arc<Handle>);

/// The indirection lets each thread count its own references to nodes that all threads share.
struct Handle {
    nodes: Arc<[Node]>,
    index: usize,
}

/// A borrowed [`Schema`], or a part of one.
#[derive(Clone, Copy)]
pub struct SchemaRef<'a> {
    nodes: &'a Arc<[Node]>,
    index: usize,
}

/// A field of a struct's schema.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    name: &'a str,
    index: usize,
    schema: SchemaRef<'a>,
}

/// Connect's twelve types. A [`LogicalType`] gives one of them a further meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// True or false.
    Boolean,
    /// A signed integer of 8 bits.
    Int8,
    /// A signed integer of 16 bits.
    Int16,
    /// A signed integer of 32 bits.
    Int32,
    /// A signed integer of 64 bits.
    Int64,
    /// A floating-point number of 32 bits.
    Float32,
    /// A floating-point number of 64 bits.
    Float64,
    /// Unicode text.
    String,
    /// A sequence of bytes.
    Bytes,
    /// A list of items of one schema.
    Array,
    /// Keys of one schema with values of another.
    Map,
    /// Named fields, each with its own schema.
    Struct,
}

/// The nodes that are built together share one allocation and refer to each other by position,
/// so that a cycle holds no reference count.
struct Node {
    labels: Labels,
    logical: Option<LogicalType>,
    /// A struct's fields, an array's items, or a map's keys and values.
    children: Arc<Children>,
    measures: Measures,
}

/// The properties of a schema itself, as opposed to its fields, items, keys and values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Labels {
    base_type: Type,
    optional: bool,
    name: Option<Box<str>>,
    version: Option<i32>,
    doc: Option<Box<str>>,
    parameters: Vec<(Box<str>, Box<str>)>,
    default: Option<Value>,
}

#[derive(Default)]
struct Children {
    edges: Vec<Edge>,
    /// The positions of a struct's fields, sorted by name.
    by_name: Vec<usize>,
}

struct Edge {
    name: Box<str>,
    target: Target,
}

enum Target {
    // The position of a node in the same allocation.
    Local(usize),
    // A schema that was built earlier. It cannot refer back to this one, so counts form no cycle.
    Outer(Schema),
}

/// Worked out once, when a node is built.
#[derive(Clone, Copy, Default)]
pub(crate) struct Measures {
    hash: u64,
    /// Levels of arrays, maps and structs. A cycle counts once.
    pub(crate) depth: usize,
    /// About the bytes of the schema's text with all reuse written out. A cycle counts once.
    pub(crate) written_size: usize,
    recursive: bool,
}

macro_rules! accessors {
    ($life:lifetime, $($receiver:tt)+) => {
        /// The type, leaving aside any logical type.
        pub fn base_type($($receiver)+) -> Type {
            this!($($receiver)+).node().labels.base_type
        }

        /// The logical type that the name stands for, if it is one of Connect's or Debezium's.
        pub fn logical_type($($receiver)+) -> Option<LogicalType> {
            this!($($receiver)+).node().logical
        }

        /// Whether the value may be null.
        pub fn is_optional($($receiver)+) -> bool {
            this!($($receiver)+).node().labels.optional
        }

        /// Whether this schema, or any part of it, contains itself.
        pub fn is_recursive($($receiver)+) -> bool {
            this!($($receiver)+).node().measures.recursive
        }

        /// The name of a struct or of a logical type.
        pub fn name($($receiver)+) -> Option<&$life str> {
            this!($($receiver)+).node().labels.name.as_deref()
        }

        /// The version.
        pub fn version($($receiver)+) -> Option<i32> {
            this!($($receiver)+).node().labels.version
        }

        /// The documentation.
        pub fn doc($($receiver)+) -> Option<&$life str> {
            this!($($receiver)+).node().labels.doc.as_deref()
        }

        /// The default. No getter puts it in the place of a null.
        pub fn default_value($($receiver)+) -> Option<&$life Value> {
            this!($($receiver)+).node().labels.default.as_ref()
        }

        /// The parameters, in order.
        pub fn parameters($($receiver)+) -> impl ExactSizeIterator<Item = (&$life str, &$life str)> + Clone {
            let parameters = &this!($($receiver)+).node().labels.parameters;
            parameters.iter().map(|(name, value)| (&**name, &**value))
        }

        /// The value of one parameter.
        pub fn parameter($($receiver)+, name: &str) -> Option<&$life str> {
            this!($($receiver)+).node().labels.parameter(name)
        }

        /// A struct's fields, in order. Other types have none.
        pub fn fields($($receiver)+) -> impl ExactSizeIterator<Item = Field<$life>> + DoubleEndedIterator + Clone {
            let this = this!($($receiver)+);
            let edges = this.edges_of(Type::Struct);
            edges.iter().enumerate().map(move |(index, edge)| this.field_of(index, edge))
        }

        /// A struct's field of this name.
        pub fn field($($receiver)+, name: &str) -> Option<Field<$life>> {
            let this = this!($($receiver)+);
            let Children { edges, by_name } = &*this.node().children;
            let rank = by_name.binary_search_by(|&index| (*edges[index].name).cmp(name)).ok()?;
            Some(this.field_of(by_name[rank], &edges[by_name[rank]]))
        }

        /// The schema of an array's items.
        pub fn items($($receiver)+) -> Option<SchemaRef<$life>> {
            this!($($receiver)+).part(Type::Array, 0)
        }

        /// The schema of a map's keys.
        pub fn keys($($receiver)+) -> Option<SchemaRef<$life>> {
            this!($($receiver)+).part(Type::Map, 0)
        }

        /// The schema of a map's values.
        pub fn values($($receiver)+) -> Option<SchemaRef<$life>> {
            this!($($receiver)+).part(Type::Map, 1)
        }

        /// A builder that starts as a copy of this schema.
        pub fn to_builder($($receiver)+) -> SchemaBuilder {
            SchemaBuilder::copy_of(this!($($receiver)+))
        }
    };
}

/// The receiver of an accessor, as a `SchemaRef`.
macro_rules! this {
    (&$schema:ident) => {
        $schema.as_ref()
    };
    ($schema:ident) => {
        $schema
    };
}

impl Schema {
    /// Borrows the schema as a `SchemaRef`, the type that its fields and items have.
    #[inline]
    pub fn as_ref(&self) -> SchemaRef<'_> {
        SchemaRef {
            nodes: &self.0.nodes,
            index: self.0.index,
        }
    }

    accessors!('_, &self);
}

impl<'a> SchemaRef<'a> {
    /// An owned schema that shares this one's memory.
    pub fn to_schema(self) -> Schema {
        Schema(Arc::new(Handle {
            nodes: Arc::clone(self.nodes),
            index: self.index,
        }))
    }

    accessors!('a, self);

    /// A number that identifies this node for as long as its schema is alive.
    ///
    /// Code that walks a schema keeps these to find recursion and reuse. Equal schemas that were
    /// built separately have different numbers.
    #[inline]
    pub fn node_id(self) -> usize {
        std::ptr::from_ref(self.node()).addr()
    }

    pub(crate) fn measures(self) -> Measures {
        self.node().measures
    }

    #[inline]
    fn node(self) -> &'a Node {
        &self.nodes[self.index]
    }

    fn edges_of(self, base_type: Type) -> &'a [Edge] {
        if self.base_type() == base_type {
            &self.node().children.edges
        } else {
            &[]
        }
    }

    fn part(self, base_type: Type, position: usize) -> Option<Self> {
        self.edges_of(base_type)
            .get(position)
            .map(|edge| self.follow(edge))
    }

    fn field_of(self, index: usize, edge: &'a Edge) -> Field<'a> {
        Field {
            name: &edge.name,
            index,
            schema: self.follow(edge),
        }
    }

    fn follow(self, edge: &'a Edge) -> Self {
        match &edge.target {
            Target::Local(index) => Self {
                nodes: self.nodes,
                index: *index,
            },
            Target::Outer(schema) => schema.as_ref(),
        }
    }
}

impl<'a> From<&'a Schema> for SchemaRef<'a> {
    fn from(schema: &'a Schema) -> Self {
        schema.as_ref()
    }
}

impl<'a> Field<'a> {
    /// The field's name.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The position of the field's value in a [`Value::Struct`].
    pub fn index(self) -> usize {
        self.index
    }

    /// The field's schema.
    pub fn schema(self) -> SchemaRef<'a> {
        self.schema
    }
}

impl Labels {
    fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters
            .iter()
            .find(|(key, _)| &**key == name)
            .map(|(_, value)| &**value)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Boolean => "boolean",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Array => "array",
            Self::Map => "map",
            Self::Struct => "struct",
        })
    }
}

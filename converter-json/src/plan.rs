//! A schema, compiled for reading and writing JSON.

use std::fmt::Debug;
use std::sync::OnceLock;

use converter_core::cache::SharedSchema;
use converter_core::schema_parameters::{PROTOBUF_TAG, PROTOBUF_TYPE};
use converter_core::{
    Error, Field, Kind, LogicalType, Result, Schema, SchemaRef, Type, Value, additional_properties,
};
use foldhash::{HashMap, HashSet};

use crate::decode::Decoder;
use crate::encode::{Encoder, Written};
use crate::label::Labels;
use crate::rules::{Dialect, Nulls, Rules};

/// Reads and writes the values of one schema, or those without any.
#[derive(Debug)]
pub struct JsonPlan {
    pub(crate) rules: Rules,
    pub(crate) root: Option<(SharedSchema, Slot)>,
    /// Slots refer to these by position, so that reuse and recursion cost nothing.
    pub(crate) containers: Vec<Container>,
}

/// The place of one value.
#[derive(Debug)]
pub struct Slot {
    pub(crate) kind: Kind,
    pub(crate) logical: Option<LogicalType>,
    pub(crate) is_optional: bool,
    /// Whether the default also stands in for an explicit null.
    replaces_null: bool,
    /// Whether a null is written as `null`.
    pub(crate) writes_null: bool,
    /// The kind, if a value of that kind can be written without a further check. An enum has
    /// `None`.
    pub(crate) unchecked_kind: Option<Kind>,
    /// Whether a Decimal is written as a number.
    pub(crate) is_numeric: bool,
    /// Whether a Decimal is written as a string of digits.
    pub(crate) is_digits: bool,
    /// Whether it is a Protobuf field that holds more than its Connect type: a `uint64`, or a time
    /// with nanoseconds.
    pub(crate) is_wide: bool,
    default: Option<Box<Fallback>>,
    /// The position in [`JsonPlan::containers`] of an array, a map, a struct or a string's symbols.
    pub(crate) container: usize,
}

/// A default, and its [`weight`].
#[derive(Debug)]
pub(crate) struct Fallback {
    pub(crate) value: Value,
    pub(crate) weight: usize,
}

#[derive(Debug)]
pub(crate) enum Container {
    Array(Slot),
    /// A map that is an object.
    Object(Entry),
    /// A map that is a list of entries.
    Entries(Entry),
    Struct(Struct),
    /// A struct whose last field is a map of additional properties, which are members of the same
    /// object: the other fields, and the map's entries.
    Open(Struct, Entry),
    Special(Box<dyn Special>),
    /// The only strings that may be written.
    Symbols(HashSet<Box<str>>),
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) key: Slot,
    pub(crate) value: Slot,
}

#[derive(Debug)]
pub(crate) struct Struct {
    pub(crate) members: Vec<Member>,
    pub(crate) labels: Labels,
    schema: Schema,
    /// Only needed once members come in another order.
    positions: OnceLock<HashMap<Box<str>, usize>>,
    /// From the first object whose members came in another order. Its writer likely keeps to that.
    pub(crate) other_order: OnceLock<Box<Order>>,
}

/// The members of an object, from the first that was not in the schema's order.
#[derive(Debug)]
pub(crate) struct Order {
    /// How many came before those.
    pub(crate) start: usize,
    /// Different ones, none of which is below `start`.
    pub(crate) positions: Vec<usize>,
    pub(crate) labels: Labels,
}

#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) label_length: usize,
    pub(crate) slot: Slot,
}

/// A struct whose JSON is not an object of its fields.
pub trait Special: Debug + Send + Sync {
    /// Reads the next value. That is `null` only if the struct is required and has no default.
    fn read(&self, decoder: &mut Decoder<'_, '_>) -> Result<Value>;

    /// Writes a struct's values. One that writes nothing counts as null.
    fn write(&self, encoder: &mut Encoder<'_>, values: &[Value]) -> Result<Written>;
}

/// What JSON Schema adds to a plan. `()` adds nothing.
pub trait Extension: Debug {
    /// Compiles a struct, if it is special.
    fn special<'s>(&self, _: SchemaRef<'s>, _: &mut Compiler<'s>) -> Option<Box<dyn Special>> {
        None
    }

    /// The only strings that may be written under a schema, if there are such.
    fn symbols<'s>(&self, _: SchemaRef<'s>) -> Option<Vec<&'s str>> {
        None
    }

    /// Whether an optional field of this schema is left out if it is null.
    fn leaves_out_null(&self, _: SchemaRef<'_>) -> bool {
        false
    }
}

impl Extension for () {}

/// Compiles each container of a schema once, without recursion.
#[derive(Debug)]
pub struct Compiler<'s> {
    rules: &'s Rules,
    extension: &'s dyn Extension,
    containers: Vec<SchemaRef<'s>>,
    positions: HashMap<usize, usize>,
    /// Whether the whole schema is a Protobuf message's, since a list's items have no tag.
    is_protobuf: bool,
}

impl JsonPlan {
    /// The plan for the values of `schema`.
    pub fn new(schema: &Schema, rules: &Rules) -> Self {
        Self::extended(schema, rules, &())
    }

    /// [`new`](Self::new), with an extension.
    pub fn extended(schema: &Schema, rules: &Rules, extension: &dyn Extension) -> Self {
        let mut compiler = Compiler {
            rules,
            extension,
            containers: Vec::new(),
            positions: HashMap::default(),
            is_protobuf: (schema.fields()).any(|it| it.schema().parameter(PROTOBUF_TAG).is_some()),
        };
        let root = compiler.slot(schema.as_ref());
        let mut containers = Vec::new();
        // Compiling a container appends those inside it, so this is a work queue.
        while let Some(&next) = compiler.containers.get(containers.len()) {
            containers.push(compiler.container(next));
        }
        let root = Some((SharedSchema::new(schema.clone()), root));
        Self {
            root,
            containers,
            ..Self::schemaless(rules)
        }
    }

    /// The plan for values without a schema.
    pub fn schemaless(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            root: None,
            containers: Vec::new(),
        }
    }

    /// About how many slots were compiled.
    pub fn size(&self) -> usize {
        let slots = |container: &Container| match container {
            Container::Struct(structure) | Container::Open(structure, _) => {
                1 + structure.members.len()
            }
            _ => 1,
        };
        self.containers.iter().map(slots).sum()
    }

    /// The schema.
    pub fn schema(&self) -> Option<&Schema> {
        self.root.as_ref().map(|(schema, _)| schema.schema())
    }
}

impl Struct {
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.schema
            .fields()
            .map(Field::name)
            .take(self.members.len())
    }

    pub(crate) fn position_of(&self, name: &str) -> Option<usize> {
        let positions = || self.names().map(Box::from).zip(0..).collect();
        self.positions.get_or_init(positions).get(name).copied()
    }

    #[cold]
    pub(crate) fn note_order(&self, start: usize, positions: Vec<usize>) {
        let names = Vec::from_iter(self.names());
        let (labels, _) = Labels::new(positions.iter().map(|&position| names[position]));
        let _ = self.other_order.set(Box::new(Order {
            start,
            positions,
            labels,
        }));
    }

    #[cold]
    pub(crate) fn locate(&self, error: Error, position: usize) -> Error {
        error.in_field(self.names().nth(position).unwrap_or_default())
    }
}

impl Slot {
    #[inline]
    pub(crate) fn default_for_null(&self) -> Option<&Fallback> {
        self.default.as_deref().filter(|_| self.replaces_null)
    }

    pub(crate) fn default_for_missing(&self, nulls: Nulls) -> Option<&Fallback> {
        self.default.as_deref().filter(|_| nulls != Nulls::Kept)
    }

    /// A Decimal's scale.
    #[inline]
    pub(crate) fn scale(&self) -> i32 {
        if let Some(LogicalType::Decimal { scale }) = self.logical {
            scale
        } else {
            0
        }
    }
}

impl<'s> Compiler<'s> {
    /// The slot for the values of `schema`.
    pub fn slot(&mut self, schema: SchemaRef<'s>) -> Slot {
        let kind = Kind::of(schema);
        // An enum takes a container too, which keeps its symbols out of the slot that every value
        // reads.
        let has_symbols = kind == Kind::String && self.extension.symbols(schema).is_some();
        let has_container = has_symbols || matches!(kind, Kind::Array | Kind::Map | Kind::Struct);
        let is_optional = schema.is_optional();
        let replaces_null = match self.rules.nulls {
            Nulls::Replaced => true,
            Nulls::KeptIfOptional => !is_optional,
            Nulls::Kept => false,
        };
        let default = schema.default_value();
        let fallback = |value: &Value| Fallback {
            value: value.clone(),
            weight: weight(value),
        };
        Slot {
            kind,
            logical: schema.logical_type(),
            is_optional,
            replaces_null,
            writes_null: is_optional
                && !(replaces_null && default.is_some())
                && !self.extension.leaves_out_null(schema),
            unchecked_kind: (!has_symbols).then_some(kind),
            is_numeric: kind == Kind::Decimal && self.rules.has_numeric_decimals(schema),
            is_digits: kind == Kind::Decimal && self.rules.has_digits_in_strings(schema),
            is_wide: self.is_wide(schema),
            default: default.map(fallback).map(Box::new),
            container: if has_container {
                self.position_of(schema)
            } else {
                0
            },
        }
    }

    fn is_wide(&self, schema: SchemaRef<'_>) -> bool {
        match Kind::of(schema) {
            Kind::Int64 => matches!(schema.parameter(PROTOBUF_TYPE), Some("uint64" | "fixed64")),
            Kind::Time | Kind::Timestamp => self.is_protobuf,
            _ => false,
        }
    }

    fn position_of(&mut self, schema: SchemaRef<'s>) -> usize {
        *self.positions.entry(schema.node_id()).or_insert_with(|| {
            self.containers.push(schema);
            self.containers.len() - 1
        })
    }

    fn container(&mut self, schema: SchemaRef<'s>) -> Container {
        if let Some(items) = schema.items() {
            return Container::Array(self.slot(items));
        }
        if let Some(entry) = self.entry(schema) {
            return match schema
                .keys()
                .is_some_and(|it| self.rules.dialect.names_members_by(it))
            {
                true => Container::Object(entry),
                false => Container::Entries(entry),
            };
        }
        if let Some(symbols) = self.extension.symbols(schema) {
            return Container::Symbols(symbols.into_iter().map(Box::from).collect());
        }
        if let Some(special) = self.extension.special(schema, self) {
            return Container::Special(special);
        }
        // An envelope's payload must have the shape that its schema spells out.
        let may_flatten = self.rules.is_bare || self.rules.dialect == Dialect::Confluent;
        let others = additional_properties::field_of(schema).filter(|_| may_flatten);
        let others = others.and_then(|field| self.entry(field.schema()));
        let named = schema
            .fields()
            .take(schema.fields().len() - usize::from(others.is_some()));
        let (labels, lengths) = Labels::new(named.clone().map(Field::name));
        let member = |(field, label_length): (Field<'s>, _)| Member {
            label_length,
            slot: self.slot(field.schema()),
        };
        let structure = Struct {
            members: named.zip(lengths).map(member).collect(),
            labels,
            schema: schema.to_schema(),
            positions: OnceLock::new(),
            other_order: OnceLock::new(),
        };
        match others {
            Some(entry) => Container::Open(structure, entry),
            None => Container::Struct(structure),
        }
    }

    fn entry(&mut self, map: SchemaRef<'s>) -> Option<Entry> {
        Some(Entry {
            key: self.slot(map.keys()?),
            value: self.slot(map.values()?),
        })
    }
}

impl Dialect {
    /// Whether a map with these keys is an object.
    pub fn names_members_by(self, keys: SchemaRef<'_>) -> bool {
        keys.base_type() == Type::String && (self == Self::Connect || !keys.is_optional())
    }
}

/// About how many values' worth of memory a copy takes.
pub fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / size_of::<Value>(),
        Value::Bytes(bytes) => bytes.len() / size_of::<Value>(),
        Value::Decimal(decimal) => decimal.with_be_bytes(<[u8]>::len) / size_of::<Value>(),
        Value::Array(parts) | Value::Struct(parts) => parts.iter().map(weight).sum(),
        Value::Map(map) => map
            .iter()
            .map(|(key, value)| weight(key) + weight(value))
            .sum(),
        _ => 0,
    }
}

//! Compiling a plan from a Connect schema, its own Avro schema, and the one to write under.

use std::sync::Arc;

use converter_core::json_text::Json;
use converter_core::text::Quoted;
use converter_core::{Error, Kind, Result, Schema, SchemaRef};
use foldhash::HashMap;

use super::coerce::Target;
use super::scalar::scalar;
use super::{Op, OtherNull, Record, Slot, Step, SymbolIndexes, TARGET, WritePlan};
use crate::mapping::{enum_name, fields_id, is_anything, is_union, parts};
use crate::schema::resolution::{Branches, field_sources};
use crate::schema::{AvroSchema, DefaultEncoder, Field, Node, NodeId, Nodes, Shape, Symbols};
use crate::settings::Options;

/// How well the data's schema must fit the one that it is written under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fit {
    /// Names agree, and every possible value has a place.
    Whole,
    /// Each value is written if it has a place.
    EachValue,
}

impl WritePlan {
    /// `own` is what the mapping makes of `schema`. It may be `target` too.
    pub(crate) fn compile(
        schema: Option<&Schema>,
        own: &AvroSchema,
        target: &AvroSchema,
        fit: Fit,
        options: &Options,
    ) -> Result<Self> {
        let mut compiler = Compiler {
            own: &own.nodes,
            target: &target.nodes,
            fit,
            options,
            records: Vec::new(),
            known_records: HashMap::default(),
            known_enums: HashMap::default(),
            defaults: DefaultEncoder::new(&target.nodes, &options.limits),
        };
        let root = match schema {
            Some(schema) => compiler.slot(
                Source {
                    schema: schema.as_ref(),
                    id: own.root,
                },
                target.root,
                0,
            )?,
            None if is_anything(target) => Slot::required(Op::Anything, Kind::Struct),
            None => {
                let message = format!("data without a schema cannot be written under {TARGET}");
                return Err(Error::data(message).with_help("give the data a schema"));
            }
        };
        Ok(Self {
            root,
            records: compiler.records,
            is_bare: target.is_bare() && options.has_bare_bytes(),
            limits: options.limits,
            allowed: options.allowed,
        })
    }
}

/// A Connect schema and its own Avro type.
#[derive(Clone, Copy)]
struct Source<'a> {
    schema: SchemaRef<'a>,
    id: NodeId,
}

struct Compiler<'a> {
    own: &'a Nodes,
    target: &'a Nodes,
    fit: Fit,
    options: &'a Options,
    records: Vec<Record>,
    known_records: HashMap<(usize, NodeId), usize>,
    /// By the enum of the data, which a string lacks, and that of the target.
    known_enums: HashMap<(Option<NodeId>, NodeId), SymbolIndexes>,
    defaults: DefaultEncoder<'a>,
}

impl<'a> Compiler<'a> {
    /// `level` counts the containers around the value.
    fn slot(&mut self, source: Source<'a>, target: NodeId, level: usize) -> Result<Slot> {
        self.options.limits.check_nesting(level)?;
        let places = Branches::of(self.target, target);
        let values = self.own.value_branches(source.id);
        let slot = match values[..] {
            [(_, id)] if !is_union(source.schema) => {
                self.branch(Source { id, ..source }, target, &places, level)?
            }
            [] if !is_union(source.schema) => {
                let error = Error::data("expected null, since the field's Avro type is `null`");
                Slot::required(Op::Refuse(error), Kind::of(source.schema))
            }
            _ => self.union(source.schema, &values, target, &places, level + 1)?,
        };
        if !source.schema.is_optional() {
            return Ok(slot);
        }
        if self.target[target].is_null() {
            return Ok(Slot {
                other_null: OtherNull::Empty,
                ..slot
            });
        }
        let null_branch = self.target.null_branch(target);
        if null_branch.is_none() && self.fit == Fit::Whole {
            return Err(Error::data(format!(
                "{TARGET} requires a value, but the data's is optional"
            )));
        }
        let other_null = OtherNull::Refused {
            has_default: source.schema.default_value().is_some(),
        };
        Ok(Slot {
            other_null,
            null_branch: null_branch.map(|index| index as u32),
            ..slot
        })
    }

    fn union(
        &mut self,
        schema: SchemaRef<'a>,
        branches: &[(usize, NodeId)],
        target: NodeId,
        places: &Branches<'_>,
        level: usize,
    ) -> Result<Slot> {
        // A union is a struct with one field for each branch but null, in the same order.
        let mut fields = Record::default();
        for ((name, schema), &(_, id)) in parts(schema).zip(branches) {
            let slot = self.branch(Source { schema, id }, target, places, level);
            fields
                .slots
                .push(self.with_default(slot.map_err(|error| error.in_field(name))?, schema));
            fields.names.push(name.into());
        }
        Ok(Slot::required(Op::Union(Box::new(fields)), Kind::Struct))
    }

    /// The slot for a type that is no union, in the branch of `target` that suits it.
    fn branch(
        &mut self,
        source: Source<'a>,
        target: NodeId,
        places: &Branches<'_>,
        level: usize,
    ) -> Result<Slot> {
        let (own, kind) = (&self.own[source.id], Kind::of(source.schema));
        let Some(index) = (self.enum_branch(source.schema, places))
            .or_else(|| places.branch_for(own))
            .or_else(|| self.lenient_branch(own, places))
        else {
            return self
                .refusal(places.no_branch_for(own, TARGET))
                .map(|op| Slot::required(op, kind));
        };
        let op = self.op(source, self.target.branches(&target)[index], level)?;
        let is_union = matches!(self.target[target].shape, Shape::Union(_));
        Ok(Slot {
            branch: is_union.then_some(index as u32),
            ..Slot::required(op, kind)
        })
    }

    /// An enum's own Avro type is a `string` by default, which would take a union's `string` or
    /// `bytes` in place of the enum of its name.
    fn enum_branch(&self, schema: SchemaRef<'_>, places: &Branches<'_>) -> Option<usize> {
        let is_sought = self.fit == Fit::EachValue && !self.options.has_javas_schemas();
        let name = enum_name(schema).filter(|_| is_sought)?;
        places.find(|place| match &place.shape {
            Shape::Enum(named, _) => name.rsplit('.').next() == Some(named.name.short()),
            _ => false,
        })
    }

    fn lenient_branch(&self, own: &Node, places: &Branches<'_>) -> Option<usize> {
        if self.fit == Fit::Whole {
            return None;
        }
        // Without the strict check, names do not count. A type of the same kind is preferred to one
        // that only some values fit.
        let is_alike = |place: &Node| match (&own.shape, &place.shape) {
            (Shape::Fixed(_, own), Shape::Fixed(_, size)) => own == size,
            (Shape::String | Shape::Enum(..), Shape::Enum(..)) => true,
            _ => false,
        };
        let may_fit = |place: &Node| Target::between(&own.shape, &place.shape).is_some();
        places
            .record_like(own)
            .or_else(|| places.find(is_alike))
            .or_else(|| places.find(may_fit))
    }

    fn op(&mut self, source: Source<'a>, target_id: NodeId, level: usize) -> Result<Op> {
        let (own, target) = (&self.own[source.id], &self.target[target_id]);
        let inner = source.schema.items().or(source.schema.values());
        let mut part = |id, schema, target| {
            self.slot(Source { schema, id }, target, level + 1)
                .map(Box::new)
        };
        match (&own.shape, &target.shape, inner) {
            (Shape::Record(..), Shape::Record(..), _) => {
                self.record(source, target_id, level + 1).map(Op::Record)
            }
            // A Connect map whose Avro type is an array is a map of key and value pairs.
            (Shape::Array(id), Shape::Array(entry), _) if source.schema.keys().is_some() => {
                self.pairs(Source { id: *id, ..source }, *entry, level + 1)
            }
            (Shape::Array(id), Shape::Array(items), Some(schema)) => {
                part(*id, schema, *items).map(Op::Array)
            }
            (Shape::Map(id), Shape::Map(values), Some(schema)) => {
                part(*id, schema, *values).map(Op::Map)
            }
            (_, Shape::Enum(_, symbols), _) => self.enumeration(source.id, target_id, symbols),
            _ => scalar(source.schema, own, target, self.fit, self.options)
                .or_else(|error| self.refusal(error)),
        }
    }

    fn enumeration(&mut self, own: NodeId, target: NodeId, symbols: &Symbols) -> Result<Op> {
        let own_symbols = match &self.own[own].shape {
            Shape::Enum(_, symbols) => Some(&symbols.names),
            _ => None,
        };
        let key = (own_symbols.map(|_| own), target);
        if let Some(known) = self.known_enums.get(&key) {
            return Ok(Op::Enum(Arc::clone(known)));
        }
        let places: HashMap<_, _> = symbols.names.iter().zip(0..).collect();
        let mut indexes = HashMap::default();
        for symbol in own_symbols.unwrap_or(&symbols.names) {
            indexes.extend(places.get(symbol).map(|&index| (symbol.clone(), index)));
            // Java's check lets an enum with a default pass, though it never writes that default.
            if !places.contains_key(symbol) && self.fit == Fit::Whole && symbols.default.is_none() {
                return Err(Error::data(format!(
                    "{TARGET} lacks the symbol {}",
                    Quoted(symbol)
                )));
            }
        }
        Ok(Op::Enum(Arc::clone(
            self.known_enums.entry(key).or_insert(Arc::new(indexes)),
        )))
    }

    fn pairs(&mut self, entry: Source<'a>, target: NodeId, level: usize) -> Result<Op> {
        let (own, places) = (&self.own[entry.id], Branches::of(self.target, target));
        let has_place = places
            .branch_for(own)
            .or_else(|| self.lenient_branch(own, &places))
            .is_some();
        match self.target[target].shape {
            Shape::Record(..) if has_place => self.record(entry, target, level).map(Op::Pairs),
            _ => self.refusal(places.no_branch_for(own, TARGET)),
        }
    }

    /// Compiles a struct, or a map's entry, and gives its position among the records.
    fn record(&mut self, source: Source<'a>, target: NodeId, level: usize) -> Result<usize> {
        let index = self.records.len();
        let known = *self
            .known_records
            .entry((fields_id(source.schema), target))
            .or_insert(index);
        if known != index {
            return Ok(known);
        }
        // The position is taken before the fields are compiled, so a recursive type finds it.
        self.records.push(Record::default());
        let (own_fields, places) = (self.own[source.id].fields(), self.target[target].fields());
        let sources = field_sources(own_fields, places);
        let place_by_position: HashMap<_, _> = sources.iter().copied().zip(places).collect();
        let mut record = Record::default();
        for (position, ((name, schema), own)) in parts(source.schema).zip(own_fields).enumerate() {
            // Java drops a field that the target lacks. That is a silent loss, so it fails here
            // even when the check is not strict.
            let place = place_by_position
                .get(&Some(position))
                .ok_or_else(|| no_field(name))?;
            let slot = self.slot(
                Source {
                    schema,
                    id: own.node,
                },
                place.node,
                level,
            );
            let slot = slot.map_err(|error| error.in_field(name))?;
            // Java puts a default in the place of a null only in a struct's field.
            let is_entry = source.schema.keys().is_some();
            record.slots.push(if is_entry {
                slot
            } else {
                self.with_default(slot, schema)
            });
            record.names.push(name.into());
        }
        record.steps = self.steps(&sources, places)?;
        record.is_in_order = sources.iter().copied().eq((0..own_fields.len()).map(Some));
        self.records[index] = record;
        Ok(index)
    }

    fn steps(&mut self, sources: &[Option<usize>], places: &[Field]) -> Result<Vec<Step>> {
        let step = |(source, place): (&Option<usize>, &Field)| match source {
            Some(position) => Ok(Step::Field(*position)),
            None => self.default_bytes(place).map(Step::Constant),
        };
        sources.iter().zip(places).map(step).collect()
    }

    /// What is written for a field that the data lacks.
    fn default_bytes(&mut self, place: &Field) -> Result<Vec<u8>> {
        let bytes = match (&place.default, self.fit) {
            // Without the strict check, an optional field needs no declared default.
            (None, Fit::EachValue) => self.defaults.encode(place.node, &Json::Null)?,
            _ => self.defaults.of_field(place)?,
        };
        bytes.ok_or_else(|| {
            Error::data(format!(
                "the data lacks this field, and {TARGET} has no default for it"
            ))
            .in_field(&place.name)
            .with_help("add the field to the data, or register a schema that gives it a default")
        })
    }

    fn with_default(&self, slot: Slot, schema: SchemaRef<'_>) -> Slot {
        Slot {
            default: self.options.default_for_null(schema).cloned().map(Box::new),
            ..slot
        }
    }

    /// Fails the whole plan, or only the values that come here.
    fn refusal(&self, error: Error) -> Result<Op> {
        if self.fit == Fit::Whole {
            Err(error)
        } else {
            Ok(Op::Refuse(error))
        }
    }
}

impl Slot {
    fn required(op: Op, kind: Kind) -> Self {
        let other_null = OtherNull::Forbidden;
        Self {
            op,
            kind,
            branch: None,
            null_branch: None,
            other_null,
            default: None,
        }
    }
}

fn no_field(name: &str) -> Error {
    Error::data(format!(
        "{TARGET} has no place for this field, so its value would be lost"
    ))
    .in_field(name)
    .with_help("register a schema that has the field, or drop it with a `ReplaceField` transform")
}

//! Compiling a plan from a writer's schema and a reader's.
//!
//! A type that the reader's schema lacks fails only the messages that hold it, as in Java.

use std::sync::Arc;

use converter_core::{Error, Result, Text, Value};
use foldhash::HashMap;

use super::scalar::{resolve_symbols, scalar};
use super::{DefaultReader, Items, Op, READER, ReadPlan, Record, Slot, Source};
use crate::mapping::{entry_positions, is_anything, is_struct_union};
use crate::schema::resolution::{Branches, field_sources};
use crate::schema::{AvroSchema, Field, Node, NodeId, Nodes, Shape};
use crate::settings::Options;

impl ReadPlan {
    pub(crate) fn compile(
        writer: &AvroSchema,
        reader: &AvroSchema,
        options: &Options,
    ) -> Result<Self> {
        let mut compiler = Compiler::new(&writer.nodes, &reader.nodes, options);
        let root = match is_anything(reader) {
            true => Items {
                slot: anything(writer).into(),
                empty_values: 0,
            },
            false => compiler.items(writer.root, Some(reader.root), 0)?,
        };
        Ok(Self {
            root,
            records: compiler.records,
            is_bare: writer.is_bare() && options.has_bare_bytes(),
            options: *options,
        })
    }
}

/// Compiles read operations. Where the reader's type is `None`, the value is skipped.
pub(super) struct Compiler<'a> {
    writer: &'a Nodes,
    reader: &'a Nodes,
    options: &'a Options,
    pub(super) records: Vec<Record>,
    known_records: HashMap<(NodeId, Option<NodeId>), usize>,
    known_enums: HashMap<(NodeId, NodeId), Arc<[Result<Text>]>>,
    /// Made when it is first needed, since it has a compiler of its own.
    defaults: Option<Box<DefaultReader<'a>>>,
}

/// A reader's type, seen as a union.
struct ReaderBranches<'a> {
    id: NodeId,
    branches: Branches<'a>,
    null_branch: Option<usize>,
    is_struct: bool,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(writer: &'a Nodes, reader: &'a Nodes, options: &'a Options) -> Self {
        Self {
            writer,
            reader,
            options,
            records: Vec::new(),
            known_records: HashMap::default(),
            known_enums: HashMap::default(),
            defaults: None,
        }
    }

    pub(super) fn items(
        &mut self,
        writer: NodeId,
        reader: Option<NodeId>,
        level: usize,
    ) -> Result<Items> {
        let slot = self.slot(writer, reader, level)?;
        Ok(Items {
            slot,
            empty_values: self.writer[writer].empty_values,
        })
    }

    /// `level` counts the containers around the value.
    fn slot(&mut self, writer: NodeId, reader: Option<NodeId>, level: usize) -> Result<Slot> {
        self.options.limits.check_nesting(level)?;
        let places = reader.map(|id| ReaderBranches {
            id,
            branches: Branches::of(self.reader, id),
            null_branch: self.reader.null_branch(id),
            is_struct: is_struct_union(self.reader, id, self.options),
        });
        let mut ops = Vec::new();
        for &branch in self.writer.branches(&writer) {
            ops.push(match &places {
                Some(places) => self.branch(branch, places, level)?,
                None => self.skip(branch, level)?,
            });
        }
        Ok(fold(
            ops,
            matches!(self.writer[writer].shape, Shape::Union(_)),
        ))
    }

    /// The operation for a writer's type that is no union.
    fn branch(&mut self, writer: NodeId, places: &ReaderBranches<'_>, level: usize) -> Result<Op> {
        let (node, branches) = (&self.writer[writer], &places.branches);
        // Java does not compare the names of records when it reads, hence the second search.
        let Some(index) = branches
            .branch_for(node)
            .or_else(|| branches.record_like(node))
        else {
            return Ok(Op::Refuse(branches.no_branch_for(node, READER)));
        };
        if node.is_null() {
            return Ok(Op::Null);
        }
        let readers = self.reader.branches(&places.id);
        let op = self.op(
            writer,
            readers[index],
            level + usize::from(places.is_struct),
        )?;
        if !places.is_struct {
            return Ok(op);
        }
        // The struct of a union has no field for the null branch.
        let nulls_before = |index| usize::from(places.null_branch.is_some_and(|null| null < index));
        let [position, fields] = [index, readers.len()].map(|index| index - nulls_before(index));
        Ok(Op::Branch {
            value: Box::new(op.into()),
            position,
            fields,
        })
    }

    fn op(&mut self, writer: NodeId, reader: NodeId, level: usize) -> Result<Op> {
        match (&self.writer[writer].shape, &self.reader[reader].shape) {
            (Shape::Record(..), _) => self.record(writer, Some(reader), level + 1),
            (Shape::Array(writer), Shape::Array(reader)) => self.array(*writer, *reader, level),
            (Shape::Map(writer), Shape::Map(reader)) => self
                .slot(*writer, Some(*reader), level + 1)
                .map(|values| Op::Map(Box::new(values))),
            (Shape::Enum(_, written), Shape::Enum(_, known)) => {
                let symbols = self.known_enums.entry((writer, reader));
                Ok(Op::Enum(Arc::clone(
                    symbols.or_insert_with(|| resolve_symbols(written, known)),
                )))
            }
            _ => {
                let op = scalar(&self.writer[writer], &self.reader[reader], self.options);
                Ok(op.unwrap_or_else(Op::Refuse))
            }
        }
    }

    fn array(&mut self, writer: NodeId, reader: NodeId, level: usize) -> Result<Op> {
        Ok(match entry_positions(&self.reader[reader])? {
            // A map and its entries are one level.
            Some([key, _]) => Op::Pairs {
                entries: self.items(writer, Some(reader), level)?.into(),
                key,
            },
            None => Op::Array(self.items(writer, Some(reader), level + 1)?.into()),
        })
    }

    fn skip(&mut self, writer: NodeId, level: usize) -> Result<Op> {
        // A skipped value must still be parsed, since Avro does not give its length.
        Ok(match self.writer[writer].shape {
            Shape::Null | Shape::Union(_) => Op::Null,
            Shape::Boolean => Op::Boolean,
            Shape::Int | Shape::Enum(..) => Op::Int32,
            Shape::Long => Op::Int64,
            Shape::Float => Op::Float32,
            Shape::Double => Op::Float64,
            Shape::Bytes | Shape::String => Op::SkipBytes,
            Shape::Fixed(_, size) => Op::SkipFixed { size },
            Shape::Array(items) => Op::Array(self.items(items, None, level + 1)?.into()),
            Shape::Map(values) => Op::SkipMap(self.slot(values, None, level + 1)?.into()),
            Shape::Record(..) => self.record(writer, None, level + 1)?,
        })
    }

    fn record(&mut self, writer: NodeId, reader: Option<NodeId>, level: usize) -> Result<Op> {
        if let Some(&known) = self.known_records.get(&(writer, reader)) {
            return Ok(Op::Record(known));
        }
        let written = self.writer[writer].fields();
        let wanted = reader.map_or(&[][..], |reader| self.reader[reader].fields());
        let positions = field_sources(written, wanted);
        let sources = match self.sources(&positions, wanted)? {
            Ok(sources) => sources,
            Err(lacking) => return Ok(Op::Refuse(no_default(lacking))),
        };
        let index = self.records.len();
        // The position is taken before the fields are compiled, so a recursive type finds it.
        self.known_records.insert((writer, reader), index);
        self.records.push(Record::default());

        let places: HashMap<_, _> = positions.iter().copied().zip(wanted).collect();
        let mut record = Record::default();
        for (position, field) in written.iter().enumerate() {
            let slot = self.slot(
                field.node,
                places.get(&Some(position)).map(|place| place.node),
                level,
            );
            record
                .slots
                .push(slot.map_err(|error| error.in_field(&field.name))?);
            record.names.push(field.name.as_str().into());
        }
        record.empty_values = self.empty_values(writer, &sources);
        let is_in_order = positions.into_iter().eq((0..written.len()).map(Some));
        // Fields are read in the writer's order, and moved only if the reader's differs.
        record.sources = (!is_in_order).then_some(sources);
        self.records[index] = record;
        Ok(Op::Record(index))
    }

    /// Where each of the reader's fields comes from, or else the first that comes from nowhere.
    fn sources<'f>(
        &mut self,
        positions: &[Option<usize>],
        wanted: &'f [Field],
    ) -> Result<Result<Vec<Source>, &'f Field>> {
        let mut sources = Vec::with_capacity(wanted.len());
        for (position, field) in positions.iter().zip(wanted) {
            let source = match position {
                Some(position) => Some(Source::Field(*position)),
                None => self.default_of(field)?.map(Source::Default),
            };
            let Some(source) = source else {
                return Ok(Err(field));
            };
            sources.push(source);
        }
        Ok(Ok(sources))
    }

    fn default_of(&mut self, field: &Field) -> Result<Option<Value>> {
        let Some(default) = &field.default else {
            return Ok(None);
        };
        let (reader, options) = (self.reader, self.options);
        let defaults = self
            .defaults
            .get_or_insert_with(|| DefaultReader::new(reader, options).into());
        defaults.read(field.node, default)
    }

    fn empty_values(&self, writer: NodeId, sources: &[Source]) -> usize {
        let record = &self.writer[writer];
        // A record that is empty as a whole was counted, with its fields, by what holds it.
        let fields = if record.empty_values == 0 {
            record.fields()
        } else {
            &[]
        };
        let defaults = sources.iter().map(|source| match source {
            Source::Field(_) => 0,
            Source::Default(default) => size_in_values(default),
        });
        let written = fields.iter().map(|field| &self.writer[field.node]);
        // One that only wraps other records has no byte of its own either.
        let has_bytes = |node: &Node| node.empty_values == 0 && node.fields().is_empty();
        let itself = usize::from(!fields.is_empty() && !written.clone().any(has_bytes));
        written
            .map(|node| node.empty_values)
            .chain(defaults)
            .fold(itself, usize::saturating_add)
    }
}

impl From<Op> for Slot {
    fn from(op: Op) -> Self {
        Self {
            op,
            null_branch: None,
        }
    }
}

/// The operation for a reader whose schema is `Anything`.
fn anything(writer: &AvroSchema) -> Op {
    let message = format!("{READER} is that of data without a schema, but the data has one");
    if is_anything(writer) {
        Op::Anything
    } else {
        Op::Refuse(Error::data(message))
    }
}

/// The slot for the operations of a writer's branches. An optional needs no `Op::Union`.
fn fold(mut ops: Vec<Op>, is_union: bool) -> Slot {
    match (ops.as_slice(), is_union) {
        ([_], false) => ops.remove(0).into(),
        ([Op::Null, _], _) => Slot {
            op: ops.remove(1),
            null_branch: Some(0),
        },
        ([_, Op::Null], _) => Slot {
            op: ops.remove(0),
            null_branch: Some(1),
        },
        _ => Op::Union(ops.into_iter().map(Slot::from).collect()).into(),
    }
}

/// About how many values take up the memory that this one does.
fn size_in_values(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / size_of::<Value>(),
        Value::Bytes(bytes) => bytes.len() / size_of::<Value>(),
        Value::Array(parts) | Value::Struct(parts) => parts.iter().map(size_in_values).sum(),
        Value::Map(map) => map
            .iter()
            .map(|(key, value)| size_in_values(key) + size_in_values(value))
            .sum(),
        _ => 0,
    }
}

fn no_default(field: &Field) -> Error {
    Error::data(format!(
        "the message lacks this field, and {READER} has no default for it"
    ))
    .in_field(&field.name)
}

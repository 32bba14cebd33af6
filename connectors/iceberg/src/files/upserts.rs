//! Upserts and deletes, of which only each key's last is written.
//!
//! A snapshot gets the rows that are left, and every key as an equality delete.
//! Such a delete reaches only the rows of earlier snapshots.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_select::filter::filter_record_batch;
use converter_arrow::BatchBuilder;
use iceberg::spec::{Literal, PrimitiveLiteral};
use kconv::{DataRef, Error, Loss, MaybeUnchanged, Result, Value};
use serde::de::IgnoredAny;

use super::partitioner::Partitioner;
use super::{FileKind, Operation, WriteRules};
use crate::errors::OrFail;

/// What a key of one column takes in the set of those that were seen.
const BYTES_PER_KEY: usize = 128;

/// The key and the operation of each record in an intake.
pub(super) struct Keys {
    kind: Arc<FileKind>,
    builder: BatchBuilder,
    operations: Vec<Operation>,
}

/// The records that wait for the commit, oldest first.
#[derive(Default)]
pub(super) struct Changes {
    chunks: Vec<Chunk>,
    size: usize,
    /// The keys of the chunks that were popped.
    seen: HashSet<Vec<Option<Literal>>>,
}

/// A batch, and the kind of file that it is for.
type Part = (Arc<FileKind>, RecordBatch);

struct Chunk {
    /// One for each operation.
    keys: Part,
    /// One for each operation that writes.
    rows: Part,
    operations: Vec<Operation>,
}

impl Keys {
    pub(super) fn new(kind: &Arc<FileKind>, rules: &WriteRules) -> Result<Self> {
        Ok(Self {
            kind: Arc::clone(kind),
            // The row's other fields have no column here.
            builder: kind.builder(rules.allowed_loss | Loss::UNDECLARED, rules)?,
            operations: Vec::new(),
        })
    }

    /// Takes a record's key, and gives `rows` its row. A delete needs no more
    /// than a key, which is all that Debezium's may have.
    pub(super) fn push(
        &mut self,
        row: DataRef<'_>,
        operation: Operation,
        rows: &mut BatchBuilder,
    ) -> Result<()> {
        (self.builder.append(row)).map_err(|error| error.context("in the key"))?;
        self.operations.push(operation);
        match operation {
            Operation::Write => check_no_placeholder(row)
                .and_then(|()| rows.append(row))
                .inspect_err(|_| self.pop()),
            Operation::Delete => Ok(()),
        }
    }

    fn pop(&mut self) {
        self.operations.pop();
        self.builder.truncate(self.operations.len());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.operations.is_empty()
    }

    pub(super) fn size(&self) -> usize {
        self.builder.size_in_bytes() + self.operations.len()
    }
}

impl Changes {
    /// Empties `keys`, whose rows are `rows`.
    pub(super) fn push(
        &mut self,
        keys: &mut Keys,
        kind: &Arc<FileKind>,
        rows: RecordBatch,
    ) -> Result<()> {
        let chunk = Chunk {
            keys: (Arc::clone(&keys.kind), keys.builder.finish()?),
            rows: (Arc::clone(kind), rows),
            operations: std::mem::take(&mut keys.operations),
        };
        self.size += chunk.keys.1.get_array_memory_size()
            + chunk.rows.1.get_array_memory_size()
            + chunk.operations.len() * BYTES_PER_KEY;
        self.chunks.push(chunk);
        Ok(())
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Takes the newest chunk, and gives those of its keys and rows that no
    /// later record has replaced.
    pub(super) fn pop(&mut self) -> Result<Option<[Part; 2]>> {
        let Some(chunk) = self.chunks.pop() else {
            return Ok(None);
        };
        let (kind, batch) = &chunk.keys;
        let ids = kind.equality_ids.as_deref().unwrap_or_default();
        let keys = Partitioner::of_columns(&kind.schema, ids)?.values(batch)?;
        let newest_first = keys.into_iter().rev();
        let mut is_last = Vec::from_iter(newest_first.map(|it| self.seen.insert(widened(it))));
        is_last.reverse();
        let of_rows = (is_last.iter().zip(&chunk.operations))
            .filter_map(|(&is_last, &it)| (it == Operation::Write).then_some(is_last));
        let rows = filtered(chunk.rows, of_rows.collect())?;
        Ok(Some([filtered(chunk.keys, is_last)?, rows]))
    }
}

/// A key stays the same when its column is widened between two records.
fn widened(mut key: Vec<Option<Literal>>) -> Vec<Option<Literal>> {
    for value in key.iter_mut().flatten() {
        if let Literal::Primitive(PrimitiveLiteral::Int(number)) = *value {
            *value = Literal::long(number);
        }
    }
    key
}

fn filtered((kind, batch): Part, is_kept: Vec<bool>) -> Result<Part> {
    let kept = filter_record_batch(&batch, &BooleanArray::from(is_kept));
    Ok((kind, kept.or_fail("drop the replaced rows")?))
}

/// Debezium's placeholder for a large value that has not changed would take the
/// place of that value.
fn check_no_placeholder(row: DataRef<'_>) -> Result<()> {
    let is_placeholder = |value: &Value| {
        let may_be = match value {
            // Most strings are told apart without a deserializer.
            Value::String(text) => text.starts_with(['_', '{']),
            Value::Bytes(_) | Value::Array(_) => true,
            Value::Map(map) => map.len() == 1,
            _ => false,
        };
        let read = || DataRef::new(None, value).deserialize::<MaybeUnchanged<IgnoredAny>>();
        may_be && matches!(read(), Ok(MaybeUnchanged::Unchanged))
    };
    let name = match row.value() {
        Value::Struct(values) => (values.iter().position(is_placeholder))
            .and_then(|index| Some(row.schema()?.fields().nth(index)?.name())),
        Value::Map(members) => (members.iter().find(|(_, value)| is_placeholder(value)))
            .and_then(|(name, _)| DataRef::new(None, name).as_str().ok()),
        _ => None,
    };
    name.map_or(Ok(()), |name| {
        let error = Error::data("it has Debezium's placeholder for an unchanged value");
        let help = "set the source table to `REPLICA IDENTITY FULL`";
        Err(error.in_field(name).with_help(help))
    })
}

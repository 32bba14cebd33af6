//! Writing values by a plan that is compiled once for each schema.

mod anything;
mod coerce;
mod compile;
mod scalar;
mod writer;

use std::sync::Arc;

use coerce::Coercion;
pub(crate) use compile::Fit;
use converter_core::borrowed::AnyValue;
use converter_core::{Error, Kind, Limits, Loss, Result, Value};
use foldhash::{HashMap, HashSet};
use writer::Writer;

use crate::binary::Input;

/// What error messages call the schema that the data is written under.
const TARGET: &str = "the registered schema";

/// The index to write for each symbol of an enum, shared by all its uses.
type SymbolIndexes = Arc<HashMap<String, usize>>;

/// How to write the values of one Connect schema under one Avro schema.
#[derive(Debug)]
pub(crate) struct WritePlan {
    root: Slot,
    /// Operations name a record by its position here, so that it can contain itself.
    records: Vec<Record>,
    is_bare: bool,
    limits: Limits,
    allowed: Loss,
}

/// A place for one value.
#[derive(Debug)]
struct Slot {
    op: Op,
    /// What the value must be, if it is not null.
    kind: Kind,
    /// The index to write before a value, in a union.
    branch: Option<u32>,
    /// The index to write for a null, if the Connect schema allows one and Avro has a place for it.
    null_branch: Option<u32>,
    /// What becomes of a null that has no such index.
    other_null: OtherNull,
    /// What is written in the place of a null.
    default: Option<Box<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum OtherNull {
    /// The Connect schema allows none.
    Forbidden,
    /// The Avro type is `null`, which takes no bytes.
    Empty,
    /// The Avro type has no place for it. Java would write the field's default, if it has one.
    Refused { has_default: bool },
}

#[derive(Debug)]
enum Op {
    Boolean,
    Int8,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
    Date,
    Time,
    Timestamp,
    String,
    Bytes,
    Decimal {
        scale: i32,
    },
    Record(usize),
    Array(Box<Slot>),
    Map(Box<Slot>),
    /// A map as an array of this record.
    Pairs(usize),
    /// A struct of which one field is set. Each field's slot writes its own branch.
    Union(Box<Record>),
    Enum(SymbolIndexes),
    /// An enum that is written as a string.
    Symbol(Box<HashSet<Box<str>>>),
    Coerce(Box<Coercion>),
    /// Only at the top.
    Anything,
    /// The Avro schema has no place for a value here.
    Refuse(Error),
}

#[derive(Debug, Default)]
struct Record {
    /// In the order of the Connect fields.
    slots: Vec<Slot>,
    names: Vec<Box<str>>,
    /// In the order of the Avro fields.
    steps: Vec<Step>,
    /// Whether the steps are just the slots, one after the other.
    is_in_order: bool,
}

#[derive(Debug, PartialEq)]
enum Step {
    Field(usize),
    /// The default of a field that the data lacks.
    Constant(Vec<u8>),
}

impl WritePlan {
    /// Appends the body of a message.
    #[inline]
    pub(crate) fn write_body(&self, value: &impl AnyValue, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.write(value, out)?;
        // As in Java, a message whose whole schema is `bytes` has no length before its bytes.
        if self.is_bare {
            let length = Input(&out[start..]).bytes()?.len();
            out.drain(start..out.len() - length);
        }
        Ok(())
    }

    /// Appends a value as the specification encodes it.
    #[inline]
    pub(crate) fn write(&self, value: &impl AnyValue, out: &mut Vec<u8>) -> Result<()> {
        match self.root.op {
            Op::Anything => anything::write(&value.to_tree(), 0, self, out),
            _ => Writer::write(self, value, out),
        }
    }
}

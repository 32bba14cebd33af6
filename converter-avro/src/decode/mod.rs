//! Reading values by a plan that is compiled once for each schema.

mod anything;
mod compile;
mod defaults;
mod reader;
mod scalar;

use std::sync::Arc;

use converter_core::borrowed::{Store, Tree};
use converter_core::{Error, Kind, Result, Text, Value};
pub(crate) use defaults::DefaultReader;
use reader::Reader;

use crate::binary::{Input, write_bytes};
use crate::mapping::{Conversion, Packed};
use crate::settings::Options;

/// What error messages call the schema that the data is read as.
const READER: &str = "the reader's schema";

/// How to read the bytes of one Avro schema as the Connect values of the same or another.
#[derive(Debug)]
pub(crate) struct ReadPlan {
    root: Items,
    /// Operations name a record by its position here, so that it can contain itself.
    records: Vec<Record>,
    is_bare: bool,
    options: Options,
}

/// The place of one value in the bytes.
#[derive(Debug)]
struct Slot {
    op: Op,
    /// The index of `null`, if the value is in a union of two with it.
    null_branch: Option<u8>,
}

/// A slot that is not a record's field.
#[derive(Debug)]
struct Items {
    slot: Slot,
    /// If an item takes up no bytes, the number of values that it consists of; else 0.
    empty_values: usize,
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
    Null,
    Fixed {
        size: usize,
    },
    FixedDecimal {
        size: usize,
        scale: i32,
    },
    Packed(Packed),
    /// The reader's symbol for each of the writer's.
    Enum(Arc<[Result<Text>]>),
    Array(Box<Items>),
    Map(Box<Slot>),
    /// A map that is an array of records, with the position of the key in each.
    Pairs {
        entries: Box<Items>,
        key: usize,
    },
    Union(Box<[Slot]>),
    /// A value as one field of the struct that stands for the reader's union.
    Branch {
        value: Box<Slot>,
        position: usize,
        fields: usize,
    },
    /// A number as a wider one.
    Promote {
        number: Box<Slot>,
        to: Kind,
    },
    /// A time in another unit, or a decimal at another scale.
    Convert {
        value: Box<Slot>,
        conversion: Conversion,
        /// Whether the reader's type is Connect's Timestamp, and not an int64.
        is_timestamp: bool,
    },
    /// `bytes` or a `string` that the reader has no use for.
    SkipBytes,
    SkipFixed {
        size: usize,
    },
    SkipMap(Box<Slot>),
    Anything,
    /// The reader's schema has no place for a value here.
    Refuse(Error),
}

#[derive(Debug, Default)]
struct Record {
    /// In the order of the writer's fields.
    slots: Vec<Slot>,
    names: Vec<Box<str>>,
    /// Where each of the reader's fields comes from, unless they are the writer's.
    sources: Option<Vec<Source>>,
    /// How many of the values that reading it gives take up no bytes, and are not counted already.
    empty_values: usize,
}

#[derive(Debug)]
enum Source {
    Field(usize),
    Default(Value),
}

impl ReadPlan {
    /// Reads the body of a message.
    #[inline]
    pub(crate) fn read_body<'a, S: Store<'a>>(&self, store: S, body: &'a [u8]) -> Result<S::Value> {
        if !self.is_bare {
            return self.read_whole(store, body);
        }
        let mut value = S::Value::default();
        store.put(&mut value, self.read_bare(body)?);
        Ok(value)
    }

    /// [`read`](Self::read), where nothing should follow the value.
    #[inline]
    pub(crate) fn read_whole<'a, S: Store<'a>>(
        &self,
        store: S,
        bytes: &'a [u8],
    ) -> Result<S::Value> {
        let mut input = Input(bytes);
        let value = self.read(store, &mut input)?;
        if !input.0.is_empty() && self.options.fail_on_trailing_data {
            return Err(trailing_bytes(input.0.len()));
        }
        Ok(value)
    }

    /// Reads a value as the specification encodes it.
    #[inline]
    fn read<'a, S: Store<'a>>(&self, store: S, input: &mut Input<'a>) -> Result<S::Value> {
        Reader::read(store, &self.root, &self.records, &self.options, input)
    }

    fn read_bare(&self, body: &[u8]) -> Result<Value> {
        if let Op::Bytes = self.root.slot.op {
            return Ok(body.into());
        }
        // The body has no length, but the other operations, such as that of a Decimal, expect one.
        let mut with_length = Vec::new();
        write_bytes(&mut with_length, body);
        self.read(Tree, &mut Input(&with_length))
    }
}

#[cold]
fn trailing_bytes(count: usize) -> Error {
    Error::data(format!(
        "expected the end of the message, found {count} more bytes"
    ))
    .with_help(
        "check that it was written under this schema, or set `avro.fail.on.trailing.data=false`",
    )
}

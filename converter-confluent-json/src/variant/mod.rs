//! Variant: any JSON value, held in Connect as the two byte strings of Parquet's variant encoding.
//!
//! `metadata` lists the keys of all objects. `value` starts with a byte whose low two bits give
//! its basic type, and whose others a primitive's type, a length or widths. Numbers are little-endian.

mod from_json;
mod to_json;

use converter_core::internal::{Kind, mismatch, wrong_arity};
use converter_core::{Result, SchemaRef, Value};
use converter_json::internal::{Compile, Decoder, Encoder, Special, Written};

/// The name of a Variant's struct.
pub(crate) const NAME: &str = "org.apache.kafka.connect.data.Variant";
/// Its fields, which are bytes.
pub(crate) const FIELDS: [&str; 2] = ["metadata", "value"];

const VERSION: u8 = 1;

mod basic {
    pub(super) const PRIMITIVE: u8 = 0;
    pub(super) const SHORT_STRING: u8 = 1;
    pub(super) const OBJECT: u8 = 2;
    pub(super) const ARRAY: u8 = 3;
}

mod primitive {
    pub(super) const NULL: u8 = 0;
    pub(super) const TRUE: u8 = 1;
    pub(super) const FALSE: u8 = 2;
    pub(super) const INT8: u8 = 3;
    pub(super) const INT16: u8 = 4;
    pub(super) const INT32: u8 = 5;
    pub(super) const INT64: u8 = 6;
    pub(super) const DOUBLE: u8 = 7;
    pub(super) const DECIMAL4: u8 = 8;
    pub(super) const DECIMAL8: u8 = 9;
    pub(super) const DECIMAL16: u8 = 10;
    pub(super) const DATE: u8 = 11;
    pub(super) const MICRO_INSTANT: u8 = 12;
    pub(super) const MICRO_TIMESTAMP: u8 = 13;
    pub(super) const FLOAT: u8 = 14;
    pub(super) const BINARY: u8 = 15;
    pub(super) const STRING: u8 = 16;
    pub(super) const MICRO_TIME: u8 = 17;
    pub(super) const NANO_INSTANT: u8 = 18;
    pub(super) const NANO_TIMESTAMP: u8 = 19;
    pub(super) const UUID: u8 = 20;
}

#[derive(Debug)]
struct Variant;

/// A struct of that name with other fields is a struct like any other.
pub(crate) fn is_variant(schema: SchemaRef<'_>) -> bool {
    let fields = schema.fields().map(|field| (field.name(), Kind::of(field.schema())));
    schema.name() == Some(NAME) && fields.eq(FIELDS.map(|name| (name, Kind::Bytes)))
}

pub(crate) fn compiler(schema: SchemaRef<'_>) -> Option<Compile> {
    is_variant(schema).then_some(|_, _| Box::new(Variant))
}

impl Special for Variant {
    fn read(&self, decoder: &mut Decoder<'_, '_>) -> Result<Value> {
        let limits = decoder.limits();
        let parts = from_json::read(&mut decoder.reader, limits)?;
        Ok(Value::Struct(parts.map(Value::from).into()))
    }

    fn write(&self, encoder: &mut Encoder<'_>, values: &[Value]) -> Result<Written> {
        let part = |index: usize| match &values[index] {
            Value::Bytes(bytes) => Ok(&**bytes),
            other => Err(mismatch(Kind::Bytes, other).in_field(FIELDS[index])),
        };
        if values.len() != FIELDS.len() {
            return Err(wrong_arity(FIELDS.len(), values.len()));
        }
        to_json::write(encoder, part(0)?, part(1)?).map(|()| Written::Value)
    }
}

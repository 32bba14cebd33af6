//! Variant: any JSON value, held in Connect as the two byte strings of Parquet's variant encoding.
//!
//! `metadata` lists the keys of all objects. `value` starts with a byte whose low two bits give
//! its basic type, and whose others a primitive's type, a length or widths. Numbers are little-endian.

mod json;
mod read;
mod write;

pub use json::append_json;
pub(crate) use read::{Item, Node, Parts, Reader};
pub(crate) use write::of_json;

use crate::{DataRef, Kind, SchemaBuilder, SchemaRef, Value};

/// The name of a Variant's struct.
pub const NAME: &str = "org.apache.kafka.connect.data.Variant";
/// Its fields, which are bytes.
pub const FIELDS: [&str; 2] = ["metadata", "value"];
/// The version of the encoding.
#[doc(hidden)]
pub const VERSION: u8 = 1;

/// The basic types.
#[doc(hidden)]
pub mod basic_type {
    pub const PRIMITIVE: u8 = 0;
    pub const SHORT_STRING: u8 = 1;
    pub const OBJECT: u8 = 2;
    pub const ARRAY: u8 = 3;
}

/// The primitive types.
#[doc(hidden)]
pub mod primitive {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const INT8: u8 = 3;
    pub const INT16: u8 = 4;
    pub const INT32: u8 = 5;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL8: u8 = 9;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const MICRO_INSTANT: u8 = 12;
    pub const MICRO_TIMESTAMP: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const MICRO_TIME: u8 = 17;
    pub const NANO_INSTANT: u8 = 18;
    pub const NANO_TIMESTAMP: u8 = 19;
    pub const UUID: u8 = 20;
}

pub(crate) fn schema() -> SchemaBuilder {
    let named = SchemaBuilder::structure().name(NAME);
    (FIELDS.into_iter()).fold(named, |it, name| it.field(name, SchemaBuilder::bytes()))
}

/// Whether the schema is a Variant's. A struct with that name but other fields is not.
#[inline]
pub fn is_variant(schema: SchemaRef<'_>) -> bool {
    let fields = || {
        schema
            .fields()
            .map(|field| (field.name(), Kind::of(field.schema())))
    };
    schema.name() == Some(NAME) && fields().eq(FIELDS.map(|name| (name, Kind::Bytes)))
}

/// The values of the data's fields, if it is a Variant.
#[inline]
pub(crate) fn fields_of(data: DataRef<'_>) -> Option<&[Value]> {
    match data.value() {
        Value::Struct(fields) if is_variant(data.schema()?) => Some(fields),
        _ => None,
    }
}

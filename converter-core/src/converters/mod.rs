//! The converters that need nothing but this crate.

mod bytes;
mod encoding;
mod fixed;
mod guess;
mod header;
mod readable;
mod string;

pub use bytes::ByteArrayConverter;
pub use fixed::{
    BooleanConverter, DoubleConverter, FloatConverter, IntegerConverter, LongConverter,
    ShortConverter,
};
pub use header::SimpleHeaderConverter;
pub use readable::ReadableConverter;
pub use string::StringConverter;

use crate::cache::SharedSchema;
use crate::{Data, Error, Limits, Params, Plugin, Result, SchemaBuilder, Settings, Type, Value};

impl Plugin {
    /// The string, bytes, number and header converters, under their Java class names.
    pub fn basic_converters() -> Vec<Plugin> {
        let limits = Limits::SETTINGS;
        vec![
            Plugin::sync_converter(
                StringConverter::CLASS,
                &string::settings(),
                StringConverter::new,
            ),
            Plugin::sync_converter(ByteArrayConverter::CLASS, limits, ByteArrayConverter::new),
            Plugin::sync_converter(BooleanConverter::CLASS, &[], BooleanConverter::new),
            Plugin::sync_converter(ShortConverter::CLASS, &[], ShortConverter::new),
            Plugin::sync_converter(IntegerConverter::CLASS, &[], IntegerConverter::new),
            Plugin::sync_converter(
                LongConverter::CLASS,
                LongConverter::SETTINGS,
                LongConverter::new,
            ),
            Plugin::sync_converter(FloatConverter::CLASS, &[], FloatConverter::new),
            Plugin::sync_converter(DoubleConverter::CLASS, &[], DoubleConverter::new),
            Plugin::sync_converter(ReadableConverter::CLASS, limits, ReadableConverter::new),
            Plugin::header_converter(
                SimpleHeaderConverter::CLASS,
                &header::settings(),
                SimpleHeaderConverter::new,
            ),
        ]
    }
}

fn read_limits(params: &Params) -> Result<Limits> {
    Ok(Limits::from_settings(&Settings::read(
        params,
        Limits::SETTINGS,
    )?))
}

/// The optional schema that a converter gives to every value that it reads, null included.
#[derive(Debug)]
struct OptionalSchema(SharedSchema);

impl OptionalSchema {
    fn new(base_type: Type) -> Result<Self> {
        Ok(Self(SharedSchema::new(
            SchemaBuilder::new(base_type).optional().build()?,
        )))
    }

    #[inline]
    fn holding(&self, value: impl Into<Value>) -> Data {
        Data::from_parts(Some(self.0.get()), value.into())
    }

    /// Refuses data under a schema of another type, even a null.
    #[inline]
    fn check_type_of(&self, data: &Data) -> Result<()> {
        let expected = self.0.schema().base_type();
        match data.schema().map(crate::Schema::base_type) {
            Some(found) if found != expected => Err(other_type(expected, found)),
            _ => Ok(()),
        }
    }
}

#[cold]
fn other_type(expected: Type, found: Type) -> Error {
    Error::data(format!(
        "expected a schema of type {expected}, found one of type {found}"
    ))
    .with_help(WRITES_ONE_TYPE)
}

const WRITES_ONE_TYPE: &str =
    "this converter writes one type only; choose another, or change the type with a transform";

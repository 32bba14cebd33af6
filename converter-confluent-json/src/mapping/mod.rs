//! Between Connect's schemas and JSON Schema.

mod definitions;
mod form;
mod from_connect;
mod properties;
mod simple;
mod to_connect;

use converter_core::Type;
pub(crate) use from_connect::from_connect;
pub(crate) use to_connect::to_connect;

/// Parameters that start with this stand for keywords, and are not written as parameters.
const OWN_PARAMETERS: &str = "io.confluent.connect.json";
/// The parameter of a schema that later uses refer to.
const ID: &str = "io.confluent.connect.json.Id";
/// The parameter that marks an enum. Its symbols' parameters add a point and the symbol.
const ENUM: &str = "io.confluent.connect.json.Enum";
const GENERALIZED_ENUM: &str = "org.apache.kafka.connect.data.Enum";
const NULL_SYMBOL: &str = "<NULL>";

/// The types that `connect.type` can name on a number. Each is spelled as it prints.
const NUMBER_TYPES: [Type; 7] =
    [Type::Int8, Type::Int16, Type::Int32, Type::Int64, Type::Float32, Type::Float64, Type::Bytes];

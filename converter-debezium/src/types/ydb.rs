//! YDB's types.

use converter_core::Type;

use super::{SqlType, TypeName};

pub(super) fn type_of(type_name: &str) -> Option<SqlType> {
    let spelling = TypeName::of(unwrap_optional(type_name));
    Some(match &*spelling.words {
        "bool" => SqlType::Boolean,
        "int8" => SqlType::signed(Type::Int8, 8),
        "int16" => SqlType::signed(Type::Int16, 16),
        "int32" => SqlType::signed(Type::Int32, 32),
        "int64" => SqlType::signed(Type::Int64, 64),
        "uint8" => SqlType::unsigned(Type::Int16, 8),
        "uint16" => SqlType::unsigned(Type::Int32, 16),
        "uint32" => SqlType::unsigned(Type::Int64, 32),
        "uint64" => SqlType::Unsigned64,
        "float" => SqlType::Float32,
        "double" => SqlType::Float64,
        "decimal" => match *spelling.arguments {
            // These are the precision and the scale of a `Decimal` that Transferia assumes.
            [] => SqlType::decimal(22, 9)?,
            [precision, scale] => SqlType::decimal(precision, scale)?,
            _ => return None,
        },
        "dynumber" => SqlType::VariableDecimal,
        "string" => SqlType::Binary { padded_to: 0 },
        "utf8" => SqlType::Characters,
        "uuid" => SqlType::Verbatim(None),
        "json" | "jsondocument" => SqlType::Json,
        "date" => SqlType::Date,
        "datetime" => SqlType::Timestamp(0),
        "timestamp" => SqlType::Timestamp(6),
        "interval" => SqlType::Interval,
        _ => return None,
    })
}

/// `T` for `Optional<T>` and for `T?`.
pub(super) fn unwrap_optional(type_name: &str) -> &str {
    let wrapped = type_name
        .strip_prefix("Optional<")
        .and_then(|rest| rest.strip_suffix('>'));
    wrapped
        .or_else(|| type_name.strip_suffix('?'))
        .unwrap_or(type_name)
}

/// The name with neither `Optional` nor a decimal's arguments.
pub(super) fn bare(type_name: &str) -> &str {
    let required = unwrap_optional(type_name);
    if required.starts_with("Decimal(") {
        "Decimal"
    } else {
        required
    }
}

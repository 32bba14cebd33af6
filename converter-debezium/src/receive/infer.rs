//! The PostgreSQL type that holds the values of a Connect schema.

use converter_core::schema_parameters::DECIMAL_PRECISION;
use converter_core::{LogicalType, SchemaRef, Type};

use crate::Column;
use crate::types::{Dialect, GEOGRAPHY, GEOMETRY, POINT, SqlType};

/// The type's name, and what it is; nested data is `jsonb` in name only.
pub(super) fn postgres_type(schema: SchemaRef<'_>) -> (String, Option<SqlType>) {
    let typed = match schema.items() {
        Some(items) => {
            scalar(items).map(|(name, items)| (name + "[]", SqlType::Array(Box::new(items))))
        }
        None => scalar(schema),
    };
    typed.map_or(("jsonb".to_owned(), None), |(name, sql_type)| {
        (name, Some(sql_type))
    })
}

/// The labels in `allowed`, where MySQL's have `\,` for a comma.
pub(super) fn labels(schema: SchemaRef<'_>) -> Vec<String> {
    let Some(allowed) = schema.parameter("allowed") else {
        return Vec::new();
    };
    crate::patterns::between_commas(allowed).collect()
}

fn scalar(schema: SchemaRef<'_>) -> Option<(String, SqlType)> {
    let source_type = schema
        .parameter("__debezium.source.column.type")
        .unwrap_or_default();
    let (name, sql_type) = match schema.logical_type() {
        Some(LogicalType::Enum) => ("text".to_owned(), SqlType::Enum(labels(schema))),
        Some(LogicalType::EnumSet) => ("text".to_owned(), SqlType::Set(labels(schema))),
        // PostgreSQL has no unsigned type, and twenty digits hold any such number.
        None if source_type.starts_with("BIGINT UNSIGNED") => {
            ("numeric(20,0)".to_owned(), SqlType::Unsigned64)
        }
        _ => {
            let name = with_arguments(schema).or_else(|| plain(schema).map(str::to_owned))?;
            let sql_type = Dialect::Postgres.type_of(&name, &Column::new("", ""))?;
            (name, sql_type)
        }
    };
    Some((name, sql_type))
}

/// None also where the arguments are beyond PostgreSQL's.
fn with_arguments(schema: SchemaRef<'_>) -> Option<String> {
    let number = |name| schema.parameter(name)?.parse::<i32>().ok();
    match schema.logical_type()? {
        LogicalType::Decimal {
            scale: scale @ -1000..=1000,
        } => {
            let precision = number(DECIMAL_PRECISION).filter(|digits| (1..=1000).contains(digits));
            Some(format!("numeric({},{scale})", precision?))
        }
        LogicalType::Bits => Some(format!(
            "bit({})",
            // One bit would read as a boolean, and `i32::MAX` stands for `bit varying` without a
            // length.
            number("length").filter(|length| (2..i32::MAX).contains(length))?
        )),
        _ => None,
    }
}

fn plain(schema: SchemaRef<'_>) -> Option<&'static str> {
    use LogicalType as L;
    let is_text =
        |part: Option<SchemaRef<'_>>| part.is_some_and(|part| part.base_type() == Type::String);
    Some(
        match (
            schema.logical_type(),
            schema.name().unwrap_or_default(),
            schema.base_type(),
        ) {
            (Some(L::Decimal { .. } | L::VariableScaleDecimal), ..) => "numeric",
            (Some(L::Date | L::EpochDate | L::IsoDate), ..) => "date",
            (Some(L::Time | L::MilliTime), ..) => "time(3) without time zone",
            (Some(L::MicroTime | L::NanoTime | L::IsoTime), ..) => "time without time zone",
            (Some(L::Timestamp | L::MilliTimestamp), ..) => "timestamp(3) without time zone",
            (Some(L::MicroTimestamp | L::NanoTimestamp | L::IsoTimestamp), ..) => {
                "timestamp without time zone"
            }
            (Some(L::ZonedTime), ..) => "time with time zone",
            (Some(L::ZonedTimestamp | L::MicroInstant | L::NanoInstant), ..) => {
                "timestamp with time zone"
            }
            (Some(L::MicroDuration | L::Interval), ..) => "interval",
            // Before Debezium 0.10 it was a float.
            (_, name, Type::Float64) if name == L::MicroDuration.name() => "interval",
            (Some(L::Bits), ..) => "bit varying",
            (Some(L::Json), ..) => "json",
            (Some(L::Uuid), ..) => "uuid",
            (Some(L::Xml), ..) => "xml",
            (_, POINT, Type::Struct) => "point",
            (_, GEOMETRY, Type::Struct) => "geometry",
            (_, GEOGRAPHY, Type::Struct) => "geography",
            (.., Type::Boolean) => "boolean",
            (.., Type::Int8 | Type::Int16) => "smallint",
            (.., Type::Int32) => "integer",
            (.., Type::Int64) => "bigint",
            (.., Type::Float32) => "real",
            (.., Type::Float64) => "double precision",
            (.., Type::String) => "text",
            (.., Type::Bytes) => "bytea",
            (.., Type::Map) if is_text(schema.keys()) && is_text(schema.values()) => "hstore",
            (.., Type::Array | Type::Map | Type::Struct) => return None,
        },
    )
}

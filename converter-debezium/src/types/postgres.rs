//! PostgreSQL's types, as `format_type` prints them or by their short names.

use converter_core::Type;

use super::{SqlType, TypeName};
use crate::Column;

pub(super) fn type_of(type_name: &str, column: &Column) -> Option<SqlType> {
    if column.base.is_some() && type_name.ends_with("[]") {
        // Debezium has no mapping for an array of a domain.
        return None;
    }
    let resolved = column.base.as_deref().unwrap_or(type_name);
    let element = resolved.trim_end_matches("[]");
    let spelling = TypeName::of(element);
    let scalar = match &column.labels {
        Some(labels) => SqlType::Enum(labels.clone()),
        None => built_in(&spelling).or_else(|| from_extension(&spelling))?,
    };
    if element.len() == resolved.len() {
        return Some(scalar);
    }
    // Debezium has no mapping for arrays of these types, though it has for the types themselves.
    let is_dropped = matches!(
        scalar,
        SqlType::Interval | SqlType::Money | SqlType::Xml | SqlType::Point
    ) || matches!(scalar, SqlType::Vector(_))
        || matches!(&*spelling.words, "bit varying" | "varbit" | "name");
    (!is_dropped).then(|| SqlType::Array(Box::new(scalar)))
}

/// What Transferia puts between `pg:` and the name of a type that is no domain.
pub(super) fn category(type_name: &str, column: &Column) -> &'static str {
    const UNMAPPED: &[&str] = &[
        "box",
        "lseg",
        "path",
        "polygon",
        "circle",
        "line",
        "tsquery",
        "jsonpath",
        "pg_lsn",
        "xid",
        "xid8",
        "cid",
        "tid",
        "pg_snapshot",
        "txid_snapshot",
        "regclass",
        "regproc",
        "regtype",
    ];
    const UNMAPPED_EXTENSIONS: &[&str] = &[
        "cube",
        "ean13",
        "isbn13",
        "ismn",
        "issn",
        "upc",
        "lquery",
        "seg",
        "sparsevec",
    ];

    let spelling = TypeName::of(type_name.trim_end_matches("[]"));
    let words = &*spelling.words;
    if column.labels.is_some() {
        "USER-DEFINED:ENUM:"
    } else if built_in(&spelling).is_some()
        || UNMAPPED.contains(&words)
        || words.ends_with("multirange")
    {
        ""
    } else if from_extension(&spelling).is_some() || UNMAPPED_EXTENSIONS.contains(&bare(words)) {
        "USER-DEFINED:"
    } else {
        "USER-DEFINED:COMPOSITE:"
    }
}

fn built_in(spelling: &TypeName) -> Option<SqlType> {
    let first = spelling.arguments.first().copied();
    Some(match &*spelling.words {
        "boolean" | "bool" => SqlType::Boolean,
        "smallint" | "int2" => SqlType::signed(Type::Int16, 16),
        "integer" | "int" | "int4" => SqlType::signed(Type::Int32, 32),
        "bigint" | "int8" => SqlType::signed(Type::Int64, 64),
        "oid" => SqlType::unsigned(Type::Int64, 32),
        "real" | "float4" => SqlType::Float32,
        "double precision" | "float8" => SqlType::Float64,
        "numeric" | "decimal" => match *spelling.arguments {
            [] => SqlType::VariableDecimal,
            [precision] => SqlType::decimal(precision, 0)?,
            [precision, scale, ..] => SqlType::decimal(precision, scale)?,
        },
        "money" => SqlType::Money,
        "bit" => SqlType::bits(first.unwrap_or(1), false)?,
        "bit varying" | "varbit" | "\"bit\"" => SqlType::bits(first.unwrap_or(i32::MAX), true)?,
        "text" | "character" | "character varying" | "varchar" | "bpchar" => SqlType::Characters,
        "\"char\"" | "char" | "name" | "inet" | "cidr" | "macaddr" | "macaddr8" | "int4range"
        | "int8range" | "numrange" | "daterange" | "tsrange" | "tstzrange" => {
            SqlType::Verbatim(None)
        }
        "tsvector" => SqlType::Verbatim(Some("io.debezium.data.Tsvector")),
        "json" | "jsonb" => SqlType::Json,
        "xml" => SqlType::Xml,
        "uuid" => SqlType::Uuid,
        "bytea" => SqlType::Binary { padded_to: 0 },
        "date" => SqlType::Date,
        "time" | "time without time zone" => SqlType::Time(spelling.digits(6)?),
        "timetz" | "time with time zone" => SqlType::ZonedTime,
        "timestamp" | "timestamp without time zone" => SqlType::Timestamp(spelling.digits(6)?),
        "timestamptz" | "timestamp with time zone" => SqlType::ZonedTimestamp(spelling.digits(6)?),
        "point" => SqlType::Point,
        words if words == "interval" || words.starts_with("interval ") => SqlType::Interval,
        _ => return None,
    })
}

fn from_extension(spelling: &TypeName) -> Option<SqlType> {
    Some(match bare(&spelling.words) {
        "citext" | "isbn" => SqlType::Verbatim(None),
        "ltree" => SqlType::Verbatim(Some("io.debezium.data.Ltree")),
        "hstore" => SqlType::Hstore,
        "geometry" => SqlType::Geometry,
        "geography" => SqlType::Geography,
        "vector" => SqlType::Vector(Type::Float64),
        "halfvec" => SqlType::Vector(Type::Float32),
        _ => return None,
    })
}

/// A replication connection has an empty search path, so it names a type with its schema.
fn bare(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

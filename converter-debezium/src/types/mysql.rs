//! MySQL's types, as `COLUMN_TYPE` has them.

use converter_core::Type;

use super::{SqlType, TypeName};

pub(super) fn type_of(type_name: &str) -> Option<SqlType> {
    let spelling = TypeName::of(type_name);
    let mut words = spelling.words.split(' ');
    let name = words.next()?;
    // In MySQL, `zerofill` implies `unsigned`.
    let is_unsigned = words.any(|word| word == "unsigned" || word == "zerofill");
    let integer = |bits, signed, unsigned| match is_unsigned {
        true => SqlType::unsigned(unsigned, bits),
        false => SqlType::signed(signed, bits),
    };
    let first = spelling.arguments.first().copied();
    Some(match (name, &*spelling.arguments) {
        // `boolean` is `tinyint(1)`, which Debezium writes as an int16 when it reads the table from
        // the server.
        ("tinyint" | "boolean" | "bool", _) => integer(8, Type::Int16, Type::Int16),
        ("smallint", _) => integer(16, Type::Int16, Type::Int32),
        ("mediumint", _) => integer(24, Type::Int32, Type::Int32),
        ("int" | "integer", _) => integer(32, Type::Int32, Type::Int64),
        ("bigint", _) if is_unsigned => SqlType::Unsigned64,
        ("bigint", _) => SqlType::signed(Type::Int64, 64),
        ("float" | "double" | "real", &[_, scale]) => SqlType::ScaledFloat {
            is_single: name == "float",
            scale: scale.try_into().ok()?,
        },
        // MySQL takes `float(p)` for a double from 25 bits of precision on.
        ("float", [] | [..=24]) => SqlType::Float32,
        ("float" | "double" | "real", _) => SqlType::Float64,
        ("decimal" | "numeric", arguments) => {
            SqlType::decimal(first.unwrap_or(10), arguments.get(1).copied().unwrap_or(0))?
        }
        ("bit", [] | [..=64]) => SqlType::bits(first.unwrap_or(1), false)?,
        ("char" | "varchar" | "tinytext" | "text" | "mediumtext" | "longtext", _) => {
            SqlType::Characters
        }
        ("binary", _) => SqlType::Binary {
            padded_to: first.unwrap_or(1).try_into().ok()?,
        },
        ("varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob", _) => {
            SqlType::Binary { padded_to: 0 }
        }
        ("enum", _) => SqlType::Enum(labels(type_name)?),
        ("set", _) => SqlType::Set(labels(type_name)?),
        ("json", _) => SqlType::Json,
        ("date", _) => SqlType::Date,
        ("time", _) => SqlType::Time(spelling.digits(0)?),
        ("datetime", _) => SqlType::Timestamp(spelling.digits(0)?),
        ("timestamp", _) => SqlType::ZonedTimestamp(spelling.digits(0)?),
        ("year", _) => SqlType::Year,
        ("point", _) => SqlType::Point,
        ("geometry" | "linestring" | "polygon" | "geomcollection" | "geometrycollection", _)
        | ("multipoint" | "multilinestring" | "multipolygon", _) => SqlType::Geometry,
        ("vector", _) => SqlType::Vector(Type::Float32),
        _ => return None,
    })
}

pub(super) fn zero_fill(type_name: &str) -> usize {
    let spelling = TypeName::of(type_name);
    let width = match *spelling.arguments {
        _ if !spelling.words.ends_with(" zerofill") => 0,
        // A decimal with a scale is one wider, for its point.
        [digits, 1..=i32::MAX] if spelling.words.starts_with("decimal") => digits.saturating_add(1),
        [width, ..] => width,
        [] => 0,
    };
    u8::try_from(width).map_or(0, usize::from)
}

/// The type in lower case, but for its labels.
pub(super) fn normalized(type_name: &str) -> String {
    let (start, labels) = type_name.split_at(type_name.find('\'').unwrap_or(type_name.len()));
    start.to_ascii_lowercase() + labels
}

/// The labels of `enum('a','it''s')`.
fn labels(type_name: &str) -> Option<Vec<String>> {
    let mut rest = type_name.split_once('(')?.1.chars().peekable();
    let mut labels = Vec::new();
    while rest.find(|&character| character == '\'' || character == ')')? == '\'' {
        let mut label = String::new();
        loop {
            label.push(match rest.next()? {
                '\'' if rest.next_if_eq(&'\'').is_none() => break,
                '\\' => match rest.next()? {
                    '0' => '\0',
                    'n' => '\n',
                    'r' => '\r',
                    escaped => escaped,
                },
                character => character,
            });
        }
        labels.push(label);
    }
    Some(labels)
}

//! A database's text, read as the cell of its type.

use converter_core::time::{NANOS_PER_DAY, NANOS_PER_SECOND};
use converter_core::{Limits, Result};

use super::collections::{parse_array, parse_hstore};
use super::numbers::{parse_bits, parse_float, parse_money};
use super::spatial::{parse_geometry, parse_point, parse_vector};
use super::temporal::is_zero_date;
use super::{expected, parse_date, parse_decimal, parse_interval, parse_time, parse_timestamp};
use crate::Cell;
use crate::types::{Dialect, SqlType};

/// An array's items stay text. A MySQL date with a zero in it is null.
#[inline]
pub(crate) fn parse<'a>(
    text: &'a str,
    sql_type: &SqlType,
    dialect: Dialect,
    limits: &Limits,
) -> Result<Cell<'a>> {
    let integer = || expected("an integer in its type's range", text);
    Ok(match sql_type {
        SqlType::Boolean => Cell::Boolean(match text {
            "t" | "true" => true,
            "f" | "false" => false,
            _ => return Err(expected("`t`, `f`, `true` or `false`", text)),
        }),
        SqlType::Integer { .. } | SqlType::Year => {
            Cell::Integer(text.parse().map_err(|_| integer())?)
        }
        SqlType::Unsigned64 => Cell::Unsigned(text.parse().map_err(|_| integer())?),
        SqlType::Float32
        | SqlType::ScaledFloat {
            is_single: true, ..
        } => Cell::Float32(parse_float(text)?),
        SqlType::Float64 | SqlType::ScaledFloat { .. } => Cell::Float64(parse_float(text)?),
        SqlType::Decimal { .. } | SqlType::VariableDecimal => parse_decimal(text, limits)?,
        SqlType::Money => Cell::Decimal(parse_money(text, limits)?),
        SqlType::Bit | SqlType::Bits { .. } => Cell::Bits(parse_bits(text)?),
        SqlType::Binary { .. } => Cell::Bytes(parse_bytes(text)?.into()),
        SqlType::Date | SqlType::Timestamp(_) | SqlType::ZonedTimestamp(_) => {
            parse_dated(text, sql_type, dialect)?
        }
        SqlType::Time(_) | SqlType::ZonedTime => match (sql_type, parse_time(text)?) {
            (SqlType::Time(_), (nanos, None)) => Cell::Time(nanos),
            (SqlType::ZonedTime, (nanos @ 0..=NANOS_PER_DAY, Some(offset))) => {
                // This may leave the day. It is wrapped into it when it is written.
                Cell::ZonedTime(nanos - offset * NANOS_PER_SECOND)
            }
            (SqlType::Time(_), _) => return Err(expected("a time without an offset", text)),
            _ => return Err(expected("a time of day with its offset", text)),
        },
        SqlType::Interval => Cell::Interval(parse_interval(text)?),
        SqlType::Hstore => Cell::Hstore(parse_hstore(text)?),
        SqlType::Point => parse_point(text, dialect)?,
        SqlType::Geometry | SqlType::Geography => parse_geometry(text, dialect)?,
        SqlType::Vector(width) => parse_vector(text, *width, dialect)?,
        SqlType::Array(items) => Cell::Array(parse_array(text, array_delimiter(items))?),
        SqlType::Characters
        | SqlType::Verbatim(_)
        | SqlType::Json
        | SqlType::Xml
        | SqlType::Uuid
        | SqlType::Enum(_)
        | SqlType::Set(_) => Cell::Text(text.into()),
    })
}

#[inline]
fn parse_dated(text: &str, sql_type: &SqlType, dialect: Dialect) -> Result<Cell<'static>> {
    Ok(match (dialect, text) {
        (Dialect::Postgres, "infinity") => Cell::Infinity,
        (Dialect::Postgres, "-infinity") => Cell::NegativeInfinity,
        (Dialect::MySql, _) if is_zero_date(text) => Cell::Null,
        _ if matches!(sql_type, SqlType::Date) => Cell::Date(parse_date(text)?),
        _ => match (sql_type, parse_timestamp(text)?) {
            // An offset of zero is let pass, since YDB's timestamps end in `Z`.
            (SqlType::Timestamp(_), (local, None | Some(0))) => Cell::Timestamp(local),
            (SqlType::Timestamp(_), _) => {
                return Err(expected("a timestamp without an offset", text));
            }
            (_, (local, Some(offset))) => Cell::ZonedTimestamp(local.plus_seconds(-offset)),
            // MySQL's `timestamp` is logged in UTC, with no offset.
            (_, (in_utc, None)) if dialect == Dialect::MySql => Cell::ZonedTimestamp(in_utc),
            _ => return Err(expected("a timestamp with its offset", text)),
        },
    })
}

/// Hexadecimal digits after `\x` or `0x`.
pub(super) fn parse_bytes(text: &str) -> Result<Vec<u8>> {
    let digits = text.strip_prefix(r"\x").or_else(|| text.strip_prefix("0x"));
    let bytes = digits.and_then(|digits| hex::decode(digits).ok());
    bytes.ok_or_else(|| expected(r"hexadecimal digits after `\x` or `0x`", text))
}

pub(crate) fn parse_uuid(text: &str) -> Result<[u8; 16]> {
    // PostgreSQL takes dashes in other places than the usual four, which the `uuid` crate does not.
    let mut uuid = [0; 16];
    hex::decode_to_slice(text.replace('-', ""), &mut uuid).map_err(|_| expected("a UUID", text))?;
    Ok(uuid)
}

pub(super) fn array_delimiter(items: &SqlType) -> char {
    // PostGIS declares a colon as the delimiter of its arrays.
    if matches!(items, SqlType::Geometry | SqlType::Geography) {
        ':'
    } else {
        ','
    }
}

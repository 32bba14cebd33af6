//! Points, shapes and vectors.

use converter_core::{Result, Type};

use super::expected;
use super::numbers::parse_float;
use super::parse::parse_bytes;
use crate::Cell;
use crate::types::Dialect;

/// Little-endian, and the type of a point.
const POINT_HEADER: [u8; 5] = [1, 1, 0, 0, 0];

pub(super) fn parse_point(text: &str, dialect: Dialect) -> Result<Cell<'static>> {
    let invalid = || expected("a point", text);
    if dialect == Dialect::Postgres {
        let inside = text
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        let (x, y) = inside
            .and_then(|inside| inside.split_once(','))
            .ok_or_else(invalid)?;
        return Ok(Cell::Point {
            x: parse_float(x)?,
            y: parse_float(y)?,
            srid: None,
        });
    }
    let (srid, wkb) = mysql_shape(text)?;
    match wkb.strip_prefix(&POINT_HEADER).map(<[u8]>::as_chunks) {
        Some((&[x, y], [])) => Ok(Cell::Point {
            x: f64::from_le_bytes(x),
            y: f64::from_le_bytes(y),
            srid,
        }),
        _ => Err(invalid()),
    }
}

pub(crate) fn point_to_wkb(x: f64, y: f64) -> Vec<u8> {
    [&POINT_HEADER[..], &x.to_le_bytes(), &y.to_le_bytes()].concat()
}

pub(super) fn parse_geometry(text: &str, dialect: Dialect) -> Result<Cell<'static>> {
    let (srid, wkb) = if dialect == Dialect::MySql {
        mysql_shape(text)
    } else {
        postgis_shape(text)
    }?;
    Ok(Cell::Geometry {
        wkb: wkb.into(),
        srid,
    })
}

pub(super) fn geometry_text(wkb: &[u8], srid: Option<i32>, dialect: Dialect) -> String {
    match dialect {
        Dialect::MySql => {
            format!(
                "0x{}{}",
                hex::encode(srid.unwrap_or(0).to_le_bytes()),
                hex::encode(wkb)
            )
        }
        _ => hex::encode_upper(wkb),
    }
}

/// MySQL's little-endian floats, or pgvector's `[1,2.5]`.
pub(super) fn parse_vector(text: &str, width: Type, dialect: Dialect) -> Result<Cell<'static>> {
    let invalid = || expected("a vector", text);
    if dialect == Dialect::MySql {
        let bytes = parse_bytes(text)?;
        let (floats, []) = bytes.as_chunks() else {
            return Err(invalid());
        };
        return Ok(Cell::Array(
            floats
                .iter()
                .map(|&bits| f32::from_le_bytes(bits).into())
                .collect(),
        ));
    }
    let inside = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    let items = inside
        .ok_or_else(invalid)?
        .split_terminator(',')
        .map(|item| match width {
            Type::Float32 => parse_float(item).map(Cell::Float32),
            _ => parse_float(item).map(Cell::Float64),
        });
    items.collect::<Result<_>>().map(Cell::Array)
}

/// Four bytes of SRID, of which 0 is none, and then well-known binary.
fn mysql_shape(text: &str) -> Result<(Option<i32>, Vec<u8>)> {
    let bytes = parse_bytes(text)?;
    let (srid, wkb) = bytes
        .split_first_chunk()
        .ok_or_else(|| expected("a shape", text))?;
    Ok((
        Some(i32::from_le_bytes(*srid)).filter(|&srid| srid != 0),
        wkb.to_vec(),
    ))
}

/// Extended well-known binary, where a flag in the type says that an SRID follows it.
fn postgis_shape(text: &str) -> Result<(Option<i32>, Vec<u8>)> {
    const HAS_SRID: i32 = 0x2000_0000;
    let invalid = || expected("a shape in hexadecimal digits", text);
    let bytes = hex::decode(text).map_err(|_| invalid())?;
    let (&is_little_endian, rest) = bytes.split_first().ok_or_else(invalid)?;
    let word = if is_little_endian == 1 {
        i32::from_le_bytes
    } else {
        i32::from_be_bytes
    };
    let srid = match *rest.as_chunks().0 {
        [kind, srid, ..] => (word(kind) & HAS_SRID != 0).then(|| word(srid)),
        _ => return Err(invalid()),
    };
    // The bytes keep their SRID, as Debezium's `wkb` does.
    Ok((srid, bytes))
}

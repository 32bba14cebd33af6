//! Resolving the types that hold no others.

use std::sync::Arc;

use converter_core::text::Quoted;
use converter_core::{Error, Kind, Result, Text, Type};
use foldhash::HashSet;

use super::{Op, READER};
use crate::mapping::{Conversion, Scalar};
use crate::schema::{Node, Shape, Symbols};
use crate::settings::Options;

/// The operation for a primitive or a `fixed` that the reader has, or promotes to.
pub(super) fn scalar(writer: &Node, reader: &Node, options: &Options) -> Result<Op> {
    let scalar = Scalar::of(reader, options)?;
    let Some(conversion) = Conversion::between(None, writer, reader, READER, options)? else {
        return read_as(writer, reader, scalar);
    };
    // The value is first read in the writer's unit or scale, and converted afterwards.
    let written = match conversion {
        Conversion::Unit { .. } => Scalar::Plain(Type::Int64),
        Conversion::Scale { from, .. } => Scalar::Decimal { scale: from },
    };
    let value = Box::new(read_as(writer, reader, written)?.into());
    Ok(Op::Convert {
        value,
        conversion,
        is_timestamp: scalar == Scalar::Timestamp,
    })
}

fn read_as(writer: &Node, reader: &Node, scalar: Scalar) -> Result<Op> {
    let promote = |number: Op, to| Op::Promote {
        number: Box::new(number.into()),
        to,
    };
    Ok(match (&writer.shape, &reader.shape, scalar) {
        (Shape::Fixed(_, written), Shape::Fixed(_, size), _) if written != size => {
            return Err(Error::data(format!(
                "{READER} expects {reader}, found {writer}"
            )));
        }
        (.., Scalar::Packed(packed)) => Op::Packed(packed),
        (&Shape::Fixed(_, size), _, Scalar::Decimal { scale }) => Op::FixedDecimal { size, scale },
        (&Shape::Fixed(_, size), ..) => Op::Fixed { size },
        (Shape::Int, Shape::Long, Scalar::Timestamp) => promote(Op::Int32, Kind::Timestamp),
        (Shape::Int, Shape::Long, _) => promote(Op::Int32, Kind::Int64),
        (Shape::Int, Shape::Float, _) => promote(Op::Int32, Kind::Float32),
        (Shape::Int, Shape::Double, _) => promote(Op::Int32, Kind::Float64),
        (Shape::Long, Shape::Float, _) => promote(Op::Int64, Kind::Float32),
        (Shape::Long, Shape::Double, _) => promote(Op::Int64, Kind::Float64),
        (Shape::Float, Shape::Double, _) => promote(Op::Float32, Kind::Float64),
        (.., Scalar::Decimal { scale }) => Op::Decimal { scale },
        (.., Scalar::Date) => Op::Date,
        (.., Scalar::Time) => Op::Time,
        (.., Scalar::Timestamp) => Op::Timestamp,
        (.., Scalar::Plain(Type::Boolean)) => Op::Boolean,
        (.., Scalar::Plain(Type::Int8)) => Op::Int8,
        (.., Scalar::Plain(Type::Int16)) => Op::Int16,
        (.., Scalar::Plain(Type::Int32)) => Op::Int32,
        (.., Scalar::Plain(Type::Int64)) => Op::Int64,
        (.., Scalar::Plain(Type::Float32)) => Op::Float32,
        (.., Scalar::Plain(Type::Float64)) => Op::Float64,
        (.., Scalar::Plain(Type::String)) => Op::String,
        (.., Scalar::Plain(_)) => Op::Bytes,
    })
}

pub(super) fn resolve_symbols(written: &Symbols, known: &Symbols) -> Arc<[Result<Text>]> {
    let names: HashSet<_> = known.names.iter().collect();
    // The error for a missing symbol is stored, so it fails only the messages that use the symbol.
    let resolve = |symbol: &String| match names.get(symbol).copied().or(known.default.as_ref()) {
        Some(symbol) => Ok(symbol.as_str().into()),
        None => Err(Error::data(format!(
            "{READER} lacks the symbol {}",
            Quoted(symbol)
        ))),
    };
    written.names.iter().map(resolve).collect()
}

//! Resolving the types that hold no others.

use std::sync::Arc;

use converter_core::internal::Kind;
use converter_core::internal::text::Quoted;
use converter_core::{Error, Result, Text, Type};
use foldhash::HashSet;

use super::{Op, READER};
use crate::mapping::Scalar;
use crate::schema::resolution::check_same_unit;
use crate::schema::{Node, Shape, Symbols};
use crate::settings::Options;

/// The operation for a primitive or a `fixed` that the reader has, or promotes to.
pub(super) fn scalar(writer: &Node, reader: &Node, options: &Options) -> Result<Op> {
    check_same_unit(writer, reader, READER)?;
    let promote = |number: Op, to| Op::Promote { number: Box::new(number.into()), to };
    Ok(match (&writer.shape, &reader.shape, Scalar::of(reader, options)?) {
        (Shape::Fixed(_, written), Shape::Fixed(_, size), _) if written != size => {
            return Err(Error::data(format!("{READER} expects {reader}, found {writer}")));
        }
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
    let resolve = |symbol: &String| match names.get(symbol).copied().or(known.default.as_ref()) {
        Some(symbol) => Ok(symbol.as_str().into()),
        None => Err(Error::data(format!("{READER} lacks the symbol {}", Quoted(symbol)))),
    };
    written.names.iter().map(resolve).collect()
}

//! Compiling the types that hold no others.

use converter_core::{Error, Kind, LogicalType, Loss, Result, SchemaRef};
use foldhash::HashSet;

use super::coerce::{Coercion, Target};
use super::{Fit, Op, TARGET};
use crate::mapping::{Conversion, Packed, declared_symbols};
use crate::schema::{Node, Shape};
use crate::settings::Options;

/// The operation that writes values of `schema`, whose Avro type is `own`, as a primitive or a
/// `fixed`.
pub(super) fn scalar(
    schema: SchemaRef<'_>,
    own: &Node,
    target: &Node,
    fit: Fit,
    options: &Options,
) -> Result<Op> {
    let conversion = Conversion::between(schema.logical_type(), own, target, TARGET, options)?;
    let no_place = || Error::data(format!("{TARGET} expects {target}, found {own}"));
    match (&own.shape, &target.shape) {
        (Shape::Fixed(_, own), Shape::Fixed(_, size)) if own != size && fit == Fit::Whole => {
            return Err(no_place());
        }
        // A decimal is padded to this size, so a huge `fixed` would allocate that much for each
        // value.
        (_, Shape::Fixed(_, size)) => options.limits.check_message_bytes(*size)?,
        _ => {}
    }
    let scale = match schema.logical_type() {
        Some(LogicalType::Decimal { scale }) => scale,
        _ => 0,
    };
    let kind = Kind::of(schema);
    // A `string` takes a UUID or a duration as the text that it is.
    let stays_text = kind == Kind::String && matches!(target.shape, Shape::String);
    let packed = Packed::of_connect(schema).filter(|_| !stays_text);
    match direct_op(kind, &target.shape, scale).filter(|_| conversion.is_none() && packed.is_none())
    {
        Some(Op::String) => Ok(string(schema, options)),
        Some(op) => Ok(op),
        None => {
            let target = Target::between(&own.shape, &target.shape).ok_or_else(no_place)?;
            let allowed = options.allowed;
            Ok(Op::Coerce(Box::new(Coercion {
                target,
                scale,
                conversion,
                packed,
                allowed,
            })))
        }
    }
}

fn string(schema: SchemaRef<'_>, options: &Options) -> Op {
    // An enum that is written as a `string` keeps its symbols as parameters. Java does not check
    // the value against them.
    let symbols: HashSet<_> = declared_symbols(schema).map(Box::from).collect();
    let is_unchecked = symbols.is_empty() || options.allowed.contains(Loss::RANGE);
    if is_unchecked {
        Op::String
    } else {
        Op::Symbol(Box::new(symbols))
    }
}

/// The operation for a type that encodes the value just as its own does.
fn direct_op(kind: Kind, target: &Shape, scale: i32) -> Option<Op> {
    Some(match (kind, target) {
        (Kind::Boolean, Shape::Boolean) => Op::Boolean,
        // An `int` and a `long` of the same value have the same bytes.
        (Kind::Int8, Shape::Int | Shape::Long) => Op::Int8,
        (Kind::Int16, Shape::Int | Shape::Long) => Op::Int16,
        (Kind::Int32, Shape::Int | Shape::Long) => Op::Int32,
        (Kind::Date, Shape::Int | Shape::Long) => Op::Date,
        (Kind::Time, Shape::Int | Shape::Long) => Op::Time,
        (Kind::Int64, Shape::Long) => Op::Int64,
        (Kind::Timestamp, Shape::Long) => Op::Timestamp,
        (Kind::Float32, Shape::Float) => Op::Float32,
        (Kind::Float64, Shape::Double) => Op::Float64,
        (Kind::String, Shape::String | Shape::Bytes) => Op::String,
        (Kind::Bytes, Shape::Bytes) => Op::Bytes,
        (Kind::Decimal, Shape::Bytes) => Op::Decimal { scale },
        _ => return None,
    })
}

//! How one value is written as one occurrence of a field.

use converter_core::text::Quoted;
use converter_core::{Error, Kind, LogicalType, Loss, Result, SchemaRef, Type};

use super::compile::Compiler;
use super::fit::Fit;
use super::output::Tag;
use super::plan::{Constants, Integer, Op, Slot, Symbols};
use crate::mapping::{marks, narrowing};
use crate::schema::{
    EnumType, FieldType, LinkedField, MessageId, Params, Scalar, WellKnown, names,
};
use crate::wire::WireType;

impl<'a> Compiler<'a> {
    pub(super) fn element(&mut self, schema: SchemaRef<'a>, to: &LinkedField) -> Result<Op> {
        let op = match to.of_type {
            _ if has_other_unit(schema, to) => None,
            FieldType::Scalar(scalar) => self.scalar_op(schema, scalar, narrowing(to))?,
            FieldType::Enum(id) => self.enum_op(schema, &self.pool[id])?,
            FieldType::Message(id) => self.message_op(schema, id, to)?,
        };
        match op {
            Some(op) if self.fit == Fit::Lax || self.has_own_type(schema, to)? => Ok(op),
            Some(_) => Err(self.type_differs(schema, to)),
            None => self.cannot_hold(schema, to),
        }
    }

    /// The slot for a primitive inside a wrapper.
    pub(super) fn wrapped(&mut self, schema: SchemaRef<'a>, wrapper: MessageId) -> Result<Slot> {
        let wrapper = &self.pool[wrapper];
        let (Some(WellKnown::Wrapper(scalar)), [to]) = (wrapper.well_known(), &wrapper.fields[..])
        else {
            let (name, kind) = (Quoted(&wrapper.full_name), Kind::of(schema));
            return Err(Error::data(format!(
                "the message {name} cannot hold {kind}"
            )));
        };
        let op = self.scalar_op(schema, scalar, None)?;
        Ok(Slot::new(
            op.map_or_else(|| self.cannot_hold(schema, to), Ok)?,
            schema,
            to,
        ))
    }

    fn message_op(
        &mut self,
        schema: SchemaRef<'a>,
        message: MessageId,
        to: &LinkedField,
    ) -> Result<Option<Op>> {
        Ok(Some(
            match (Kind::of(schema), self.pool[message].well_known()) {
                (Kind::Struct, _) if to.is_group => {
                    let end = Tag::new(to.number, WireType::GroupEnd);
                    Op::Group(Box::new((self.position_of(schema, message), end)))
                }
                (Kind::Struct, _) => Op::Struct(self.position_of(schema, message)),
                _ if to.is_group => return Ok(None),
                (Kind::Decimal, Some(WellKnown::Decimal)) => self.decimal_op(schema, to),
                (Kind::Date, Some(WellKnown::Date)) => Op::Date,
                (Kind::Time, Some(WellKnown::TimeOfDay)) => Op::Time,
                (Kind::Timestamp, Some(WellKnown::Timestamp)) => Op::Timestamp,
                (_, Some(WellKnown::Wrapper(_))) => {
                    Op::Wrapper(Box::new(self.wrapped(schema, message)?))
                }
                (_, Some(known)) => {
                    let fits = |&logical: &LogicalType| marks::message_of(logical) == Some(known);
                    return Ok(schema.logical_type().filter(fits).map(Op::Counted));
                }
                (_, None) => return Ok(None),
            },
        ))
    }

    /// A value has its scale with it, but a reader's Connect schema gets that of the field's option.
    fn decimal_op(&self, schema: SchemaRef<'_>, to: &LinkedField) -> Op {
        let declared = to
            .params
            .get(Params::SCALE)
            .and_then(|scale| scale.parse().ok());
        let is_other = |&scale: &i32| {
            schema.logical_type() != Some(LogicalType::Decimal { scale })
                && !self.options.allowed.contains(Loss::SCHEMA)
        };
        declared.filter(is_other).map_or(Op::Decimal, Op::Rescaled)
    }

    fn enum_op(&mut self, schema: SchemaRef<'_>, to: &EnumType) -> Result<Option<Op>> {
        self.budget.spend(to.constants.len())?;
        let numbers: foldhash::HashMap<_, _> = to
            .constants
            .iter()
            .map(|(symbol, number)| (symbol.as_str().into(), *number))
            .collect();
        let (kind, allowed) = (Kind::of(schema), self.options.allowed);
        if kind == Kind::String {
            // An open enum's unknown number is read as `UNKNOWN_ENUM_VALUE_…`, which is written as
            // that number again.
            let unknown_prefix =
                (!to.is_closed).then(|| names::unknown_symbol_prefix(&to.full_name));
            return Ok(Some(Op::Symbol(Box::new(Symbols {
                numbers,
                unknown_prefix,
            }))));
        }
        let symbols = self
            .options
            .symbols(schema)
            .filter(|_| !allowed.contains(Loss::SCHEMA));
        // The data holds numbers. If a symbol has another number in the target's enum, writing the
        // data's number would change its meaning.
        let moved = symbols.filter_map(|(symbol, own)| {
            own.parse()
                .ok()
                .filter(|own| numbers.get(symbol).is_some_and(|number| number != own))
        });
        let is_checked = to.is_closed && (kind == Kind::Int32 || !allowed.contains(Loss::RANGE));
        let only = is_checked.then(|| numbers.values().copied().collect());
        let constants = Constants {
            only,
            moved: moved.collect(),
        };
        Ok(self
            .scalar_op(schema, Scalar::Int32, None)?
            .map(|op| match constants {
                Constants {
                    only: None,
                    ref moved,
                } if moved.is_empty() => op,
                _ => Op::Constant(Box::new(constants)),
            }))
    }

    /// How a primitive is written as a scalar, if it can be.
    fn scalar_op(
        &self,
        schema: SchemaRef<'_>,
        to: Scalar,
        narrow: Option<Type>,
    ) -> Result<Option<Op>> {
        Ok(Some(match (Kind::of(schema), to) {
            (Kind::Boolean, Scalar::Bool) => Op::Bool,
            // A negative `int32` is sign-extended to 64 bits, so both types have the same bytes.
            (Kind::Int32, Scalar::Int32 | Scalar::Int64) if narrow.is_none() => Op::Int32,
            (Kind::Int64, Scalar::Int64) => Op::Int64,
            (Kind::Float32, Scalar::Float) => Op::Float,
            (Kind::Float64, Scalar::Double) => Op::Double,
            (Kind::String, Scalar::String | Scalar::Bytes) => Op::String,
            (Kind::Bytes, Scalar::Bytes) => Op::Bytes,
            (Kind::Float32, Scalar::Double)
            | (Kind::Float64, Scalar::Float)
            | (Kind::Bytes, Scalar::String) => Op::Converted(to),
            (Kind::Int8 | Kind::Int16 | Kind::Int32 | Kind::Int64, _) if to.is_integer() => {
                self.integer_op(schema, to, narrow)?
            }
            (Kind::Decimal, _) if to.is_unsigned_64() => self.integer_op(schema, to, narrow)?,
            _ => return Ok(None),
        }))
    }

    fn integer_op(&self, schema: SchemaRef<'_>, to: Scalar, narrow: Option<Type>) -> Result<Op> {
        // Java reads a `uint64` of 2^63 or more as a negative int64 with the same bits, and writes
        // it back that way.
        let may_be_bits = to.is_unsigned_64()
            && Kind::of(schema) == Kind::Int64
            && marks::scalar_of(schema)?.is_some_and(Scalar::is_unsigned_64);
        let takes_bits = may_be_bits && self.options.allowed.contains(Loss::RANGE);
        let range = match (narrow, to.wrappable()) {
            (Some(Type::Int8), _) => i8::MIN.into()..=i8::MAX.into(),
            (Some(_), _) => i16::MIN.into()..=i16::MAX.into(),
            (_, Scalar::Int32) => i32::MIN.into()..=i32::MAX.into(),
            (_, Scalar::Uint32) => 0..=u32::MAX.into(),
            (_, Scalar::Uint64) if !takes_bits => 0..=i64::MAX,
            _ => i64::MIN..=i64::MAX,
        };
        Ok(Op::Integer(Box::new(Integer {
            scalar: to,
            range,
            may_be_bits,
        })))
    }
}

/// Whether an integer field's option names another type of time than the data's.
fn has_other_unit(schema: SchemaRef<'_>, to: &LinkedField) -> bool {
    matches!(to.of_type, FieldType::Scalar(_))
        && schema.logical_type().and_then(marks::message_of).is_some()
        && to
            .params
            .get(Params::CONNECT_NAME)
            .is_some_and(|name| Some(name) != schema.name())
}

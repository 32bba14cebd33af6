//! Reads scalars and enums, and handles the fields that the schema does not declare.

use converter_core::borrowed::Store;
use converter_core::{Decimal, Error, Loss, Result, Type, Value};

use super::input::Input;
use super::plan::Leaf;
use super::{Decoder, Piece, RecordReader};
use crate::wire::WireType;

impl<'a> RecordReader<'_, 'a> {
    /// Reads a list from its pieces, each of which holds one item or several that are packed.
    #[inline(never)]
    pub(super) fn leaves<S: Store<'a>>(
        &self,
        store: S,
        leaf: Leaf,
        pieces: &[Piece<'_, 'a>],
    ) -> Result<S::Parts> {
        let count = pieces.iter().map(items_in).sum();
        self.count(count)?;
        let mut items = store.parts(count);
        for piece in pieces {
            let mut input = Input(piece.bytes);
            while !input.is_empty() {
                let index = items.len();
                let read = match leaf {
                    Leaf::Scalar(scalar) => input.scalar_into(
                        store,
                        scalar,
                        self.decoder.allowed,
                        store.push_null(&mut items),
                    ),
                    _ => self.leaf(leaf, &mut input).map(|item| {
                        item.into_iter()
                            .for_each(|item| store.put(store.push_null(&mut items), item));
                    }),
                };
                read.map_err(|error| error.at_index(index))?;
            }
        }
        Ok(items)
    }
    /// `None` for a number that a closed enum lacks, if that is to be skipped.
    #[inline]
    pub(super) fn leaf(&self, leaf: Leaf, input: &mut Input<'_>) -> Result<Option<Value>> {
        let allowed = self.decoder.allowed;
        match leaf {
            Leaf::Scalar(scalar) => input.scalar(scalar, allowed).map(Some),
            Leaf::Narrow(scalar, to) => narrow(&input.scalar(scalar, allowed)?, to).map(Some),
            Leaf::Decimal(scalar) => input.scalar(scalar, allowed).map(decimal).map(Some),
            Leaf::Enum(plan) => {
                let number = input.int32(allowed)?;
                let Some(value) = self.decoder.enums[plan].value(number) else {
                    let problem = || "the number is none of the enum's constants".to_owned();
                    let skipped = self.decoder.may_skip(problem).map(|()| None);
                    return skipped.map_err(|error| error.with_content(number.to_string()));
                };
                // A byte of the message can stand for a symbol of any length.
                self.count(weight(&value) - 1)?;
                Ok(Some(value))
            }
        }
    }
}

impl Decoder {
    /// Refuses or skips a field that its message lacks, or has with another wire type.
    #[cold]
    pub(super) fn undeclared<'a>(
        &self,
        input: Input<'a>,
        tag: u32,
        level: usize,
    ) -> Result<Input<'a>> {
        let rest = input.skip(tag, level, &self.limits)?;
        let (number, wire_type) = (tag >> 3, tag & 7);
        self.may_skip(|| {
            format!("the message has a field {number} of the wire type {wire_type}, which its schema does not declare")
        })?;
        Ok(rest)
    }

    #[cold]
    fn may_skip(&self, problem: impl FnOnce() -> String) -> Result<()> {
        if self.allowed.contains(Loss::UNDECLARED) {
            return Ok(());
        }
        let remedy =
            "register a schema that declares it, and read by that with `use.latest.version=true`";
        Err(Loss::UNDECLARED.refusal(problem(), Some(remedy)))
    }
}

fn items_in(piece: &Piece<'_, '_>) -> usize {
    match WireType::of_tag(piece.field.tag) {
        Some(WireType::Fixed32) => piece.bytes.len() / 4,
        Some(WireType::Fixed64) => piece.bytes.len() / 8,
        // Each varint has exactly one byte without the high bit.
        Some(WireType::Varint) => piece.bytes.iter().filter(|&&byte| byte < 0x80).count(),
        _ => 1,
    }
}

/// An int32 as an int8 or an int16.
pub(super) fn narrow(wide: &Value, to: Type) -> Result<Value> {
    #[cold]
    fn out_of_range(wide: &Value, to: Type) -> Error {
        Error::data(format!(
            "the integer is out of range for its `connect.type`, {to}"
        ))
        .with_content(format!("{wide:?}"))
    }
    let narrowed = match (wide, to) {
        (&Value::Int32(wide), Type::Int8) => wide.try_into().ok().map(Value::Int8),
        (&Value::Int32(wide), _) => wide.try_into().ok().map(Value::Int16),
        _ => None,
    };
    narrowed.ok_or_else(|| out_of_range(wide, to))
}

/// What was read from an unsigned type, as a Decimal. An int64 holds its bits.
pub(super) fn decimal(unsigned: Value) -> Value {
    match unsigned {
        Value::Int64(bits) => Decimal::new(bits.cast_unsigned().into(), 0).into(),
        Value::UInt64(number) => Decimal::new(number.into(), 0).into(),
        other => other,
    }
}

/// How many values this counts as against the limits, if its contents come from the schema and not
/// from the message.
#[inline]
pub(super) fn weight(value: &Value) -> usize {
    let length = match value {
        Value::String(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        _ => 0,
    };
    1 + length / size_of::<Value>()
}

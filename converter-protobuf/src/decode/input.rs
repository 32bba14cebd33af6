//! Reads the parts of the wire format.

use converter_core::borrowed::{Store, Tree};
use converter_core::text::utf8;
use converter_core::{Error, Limits, Loss, Result, Value};

use crate::schema::Scalar;
use crate::wire::WireType;

const LONGEST_VARINT: usize = 10;

/// The bytes of a message that are still to be read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub(super) fn varint(&mut self) -> Result<u64> {
        let (value, length) = match *self.0 {
            [first @ ..0x80, ..] => (first.into(), 1),
            [low, high @ ..0x80, ..] => (u64::from(low & 0x7f) | u64::from(high) << 7, 2),
            _ => long_varint(self.0).ok_or_else(|| bad_varint(self.0))?,
        };
        self.0 = &self.0[length..];
        Ok(value)
    }

    #[inline(always)]
    pub(crate) fn tag(&mut self) -> Result<u32> {
        u32::try_from(self.varint()?).map_err(|_| malformed("a tag has more than 32 bits"))
    }

    #[inline(always)]
    pub(crate) fn delimited(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        let split = usize::try_from(length)
            .ok()
            .and_then(|length| self.0.split_at_checked(length));
        let bytes;
        (bytes, self.0) = split.ok_or_else(|| cut_off(length, self.0.len()))?;
        Ok(bytes)
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes;
        (bytes, self.0) = self
            .0
            .split_first_chunk()
            .ok_or_else(|| cut_off(N as u64, self.0.len()))?;
        Ok(*bytes)
    }

    #[inline(always)]
    pub(super) fn int32(&mut self, allowed: Loss) -> Result<i32> {
        let wide = self.varint()?.cast_signed();
        i32::try_from(wide).or_else(|_| cut(wide, allowed).map(u32::cast_signed))
    }

    #[inline(always)]
    fn uint32(&mut self, allowed: Loss) -> Result<u32> {
        let wide = self.varint()?.cast_signed();
        u32::try_from(wide).or_else(|_| cut(wide, allowed))
    }

    #[inline(always)]
    fn boolean(&mut self, allowed: Loss) -> Result<bool> {
        match self.varint()? {
            bit @ ..=1 => Ok(bit == 1),
            wide => cut(wide.cast_signed(), allowed).map(|_| true),
        }
    }

    #[inline]
    pub(crate) fn scalar(&mut self, scalar: Scalar, allowed: Loss) -> Result<Value> {
        let mut value = Value::Null;
        self.scalar_into(Tree, scalar, allowed, &mut value)?;
        Ok(value)
    }

    /// `place` holds a null.
    #[inline(always)]
    pub(super) fn scalar_into<S: Store<'a>>(
        &mut self,
        store: S,
        scalar: Scalar,
        allowed: Loss,
        place: &mut S::Value,
    ) -> Result<()> {
        use Value::{Boolean, Float32, Float64, Int32, Int64};
        match scalar {
            Scalar::Bool => store.put(place, Boolean(self.boolean(allowed)?)),
            Scalar::Int32 => store.put(place, Int32(self.int32(allowed)?)),
            Scalar::Int64 => store.put(place, Int64(self.varint()?.cast_signed())),
            Scalar::Uint32 => store.put(place, Int64(self.uint32(allowed)?.into())),
            Scalar::Uint64 => put_unsigned(store, place, self.varint()?, allowed),
            Scalar::Sint32 => {
                store.put(place, Int32(unzigzag(self.uint32(allowed)?.into()) as i32))
            }
            Scalar::Sint64 => store.put(place, Int64(unzigzag(self.varint()?))),
            Scalar::Fixed32 => store.put(place, Int64(u32::from_le_bytes(self.fixed()?).into())),
            Scalar::Sfixed32 => store.put(place, Int32(i32::from_le_bytes(self.fixed()?))),
            Scalar::Fixed64 => {
                put_unsigned(store, place, u64::from_le_bytes(self.fixed()?), allowed)
            }
            Scalar::Sfixed64 => store.put(place, Int64(i64::from_le_bytes(self.fixed()?))),
            Scalar::Float => store.put(place, Float32(f32::from_le_bytes(self.fixed()?))),
            Scalar::Double => store.put(place, Float64(f64::from_le_bytes(self.fixed()?))),
            Scalar::String => store.put_text(place, utf8(self.delimited()?)?),
            Scalar::Bytes => store.put_bytes(place, self.delimited()?),
        }
        Ok(())
    }

    /// What follows the field that `tag` began. `level` is that of its message.
    pub(crate) fn skip(mut self, tag: u32, level: usize, limits: &Limits) -> Result<Self> {
        if tag >> 3 == 0 {
            return Err(malformed("a field has the number 0"));
        }
        match WireType::of_tag(tag) {
            Some(WireType::Varint) => _ = self.varint()?,
            Some(WireType::Fixed32) => _ = self.fixed::<4>()?,
            Some(WireType::Fixed64) => _ = self.fixed::<8>()?,
            Some(WireType::Delimited) => _ = self.delimited()?,
            Some(WireType::GroupStart) => _ = self.group(tag >> 3, level + 1, limits)?,
            Some(WireType::GroupEnd) => return Err(malformed("a group ends that has not begun")),
            None => return Err(malformed("a field has a wire type that does not exist")),
        }
        Ok(self)
    }

    /// The fields of a group that has begun. `level` is its own.
    pub(crate) fn group(&mut self, number: u32, level: usize, limits: &Limits) -> Result<&'a [u8]> {
        limits.check_nesting(level)?;
        let all = self.0;
        while !self.is_empty() {
            let fields = &all[..all.len() - self.0.len()];
            match self.tag()? {
                tag if tag == WireType::GroupEnd.tag(number) => return Ok(fields),
                tag => *self = self.skip(tag, level, limits)?,
            }
        }
        Err(malformed("a group does not end"))
    }
}

/// Not inlined, so that its choice of a variant does not slow the other scalars.
#[inline(never)]
fn put_unsigned<'a, S: Store<'a>>(store: S, place: &mut S::Value, number: u64, allowed: Loss) {
    store.put(place, unsigned(number, allowed));
}

#[inline]
pub(super) fn unsigned(number: u64, allowed: Loss) -> Value {
    match allowed.contains(Loss::RANGE) {
        true => Value::Int64(number.cast_signed()),
        false => Value::from_unsigned(number),
    }
}

/// Protobuf's own parsers keep the low bits of a varint that is too wide for its type.
#[cold]
fn cut(wide: i64, allowed: Loss) -> Result<u32> {
    if allowed.contains(Loss::RANGE) {
        return Ok(wide as u32);
    }
    let remedy = "read it by a schema in which the field is as wide as it was written";
    let error = Loss::RANGE.refusal(
        "the integer is out of range for its field's type",
        Some(remedy),
    );
    Err(error.with_content(wide.to_string()))
}

/// A varint's value and length. Up to eight bytes are gathered from one word, without a loop.
#[inline]
fn long_varint(bytes: &[u8]) -> Option<(u64, usize)> {
    if let Some(word) = bytes.first_chunk().copied().map(u64::from_le_bytes)
        && let ends @ 1.. = !word & 0x8080_8080_8080_8080
    {
        let groups = word & (ends ^ (ends - 1));
        let pairs = groups & 0x007f_007f_007f_007f | (groups & 0x7f00_7f00_7f00_7f00) >> 1;
        let fours = pairs & 0x0000_3fff_0000_3fff | (pairs & 0x3fff_0000_3fff_0000) >> 2;
        let value = fours & 0x0fff_ffff | (fours >> 32) << 28;
        return Some((value, ends.trailing_zeros() as usize / 8 + 1));
    }
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(LONGEST_VARINT).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((value, index + 1));
        }
    }
    None
}

#[inline(always)]
fn unzigzag(value: u64) -> i64 {
    (value >> 1).cast_signed() ^ -(value & 1).cast_signed()
}

#[cold]
fn bad_varint(bytes: &[u8]) -> Error {
    match bytes.len() {
        ..LONGEST_VARINT => malformed("a varint is cut off"),
        _ => malformed("a varint has more than ten bytes"),
    }
}

#[cold]
fn cut_off(wanted: u64, left: usize) -> Error {
    malformed(&format!(
        "a value needs {wanted} bytes, but its message has {left} left"
    ))
}

#[cold]
fn malformed(problem: &str) -> Error {
    Error::data(format!("the Protobuf message is malformed: {problem}"))
}

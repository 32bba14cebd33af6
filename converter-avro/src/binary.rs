//! The primitives of Avro's binary encoding.

use converter_core::buffer::Room;
use converter_core::{Error, Result};

/// The bit of each byte that says that another byte of the varint follows.
const CONTINUATIONS: u64 = 0x8080_8080_8080_8080;
const LONGEST_INT: usize = 5;
pub(crate) const LONGEST_LONG: usize = 10;

/// Appends an `int` or a `long`.
#[inline(always)]
pub(crate) fn write_long(out: &mut Vec<u8>, value: i64) {
    // Zigzag encoding: 0, -1, 1, -2 become 0, 1, 2, 3, so a small negative number stays short.
    write_varint(out, ((value << 1) ^ (value >> 63)).cast_unsigned());
}

/// Appends a length, a count or an index.
#[inline(always)]
pub(crate) fn write_size(out: &mut Vec<u8>, size: usize) {
    // A size is never negative, so its zigzag encoding is twice the size.
    write_varint(out, (size as u64) << 1);
}

/// Appends `bytes` or a `string`.
#[inline(always)]
pub(crate) fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    if bytes.len() > Room::SHORT {
        write_size(out, bytes.len());
        return out.extend_from_slice(bytes);
    }
    let mut room = Room::new(out);
    room.put(&[(bytes.len() as u8) << 1]);
    room.put_short(bytes);
}

/// Appends a two's complement number of at most `size` bytes as exactly that many.
pub(crate) fn write_sign_extended(out: &mut Vec<u8>, number: &[u8], size: usize) {
    let sign = if number.first().is_some_and(|&first| first >= 0x80) {
        0xff
    } else {
        0
    };
    out.resize(out.len() + size.saturating_sub(number.len()), sign);
    out.extend_from_slice(number);
}

/// Appends the items of an array or a map, as one block and the empty block that ends them.
#[inline]
pub(crate) fn write_items<T>(
    out: &mut Vec<u8>,
    items: impl ExactSizeIterator<Item = T>,
    mut write: impl FnMut(&mut Vec<u8>, T) -> Result<()>,
) -> Result<()> {
    if items.len() > 0 {
        write_size(out, items.len());
    }
    for (index, item) in items.enumerate() {
        write(out, item).map_err(|error| error.at_index(index))?;
    }
    out.push(0);
    Ok(())
}

#[inline(always)]
fn write_varint(out: &mut Vec<u8>, bits: u64) {
    if bits < 0x80 {
        out.push(bits as u8);
    } else {
        write_wide_varint(out, bits);
    }
}

/// Spreads the bits over eight bytes at once, and then drops the bytes that are not needed.
#[inline(always)]
fn write_wide_varint(out: &mut Vec<u8>, bits: u64) {
    // The low 56 bits are split into groups of 28, then 14, then 7: one group in each byte.
    let word = (bits & 0x0fff_ffff) | (bits & 0x00ff_ffff_f000_0000) << 4;
    let word = (word & 0x0000_3fff_0000_3fff) | (word & 0x0fff_c000_0fff_c000) << 2;
    let word = (word & 0x007f_007f_007f_007f) | (word & 0x3f80_3f80_3f80_3f80) << 1;
    let mut room = Room::new(out);
    match (bits >> 56) as u8 {
        0 => {
            // Every byte but the last used one gets a continuation bit.
            let unused = word.leading_zeros() / 8;
            let bytes = (word | CONTINUATIONS >> 8 >> (8 * unused)).to_le_bytes();
            room.put_first(&bytes, 8 - unused as usize);
        }
        rest => {
            room.put(&(word | CONTINUATIONS).to_le_bytes());
            // Bit 63 sits where the ninth byte has its continuation bit, and is the tenth byte.
            room.put_first(&[rest, 1], 1 + usize::from(rest >> 7));
        }
    }
}

/// The bytes that are still to be read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub(crate) fn long(&mut self) -> Result<i64> {
        let bits = self.varint()?;
        Ok((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed())
    }

    #[inline(always)]
    pub(crate) fn int(&mut self) -> Result<i32> {
        let before = self.0.len();
        match i32::try_from(self.long()?) {
            Ok(value) if before - self.0.len() <= LONGEST_INT => Ok(value),
            _ => Err(too_wide("an `int` of at most 32 bits")),
        }
    }

    #[inline(always)]
    pub(crate) fn boolean(&mut self) -> Result<bool> {
        match self.array()? {
            [0] => Ok(false),
            [1] => Ok(true),
            _ => Err(Error::data(
                "expected a boolean, found a byte other than 0 and 1",
            )),
        }
    }

    #[inline(always)]
    pub(crate) fn float(&mut self) -> Result<f32> {
        self.array().map(f32::from_le_bytes)
    }

    #[inline(always)]
    pub(crate) fn double(&mut self) -> Result<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// Reads `bytes` or a `string`.
    #[inline(always)]
    pub(crate) fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = self.long()?;
        self.take(usize::try_from(length).map_err(|_| negative_length())?)
    }

    #[inline(always)]
    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self
            .0
            .split_at_checked(length)
            .ok_or_else(|| ends_early(length, self.0.len()))?;
        self.0 = rest;
        Ok(taken)
    }

    /// Reads the index of one of `count` branches or symbols.
    #[inline(never)]
    pub(crate) fn index(&mut self, count: usize, of: &str) -> Result<usize> {
        let index = self.int()?;
        let known = usize::try_from(index).ok().filter(|&index| index < count);
        known.ok_or_else(|| no_such_index(index, count, of))
    }

    /// [`index`](Self::index) for the union that makes a type optional.
    #[inline(always)]
    pub(crate) fn branch_of_two(&mut self) -> Result<u8> {
        match *self.0 {
            // These are the indexes 0 and 1 in zigzag encoding.
            [byte @ (0 | 2), ref rest @ ..] => {
                self.0 = rest;
                Ok(byte >> 1)
            }
            _ => self.index(2, "branches").map(|index| index as u8),
        }
    }

    /// Reads the number of items in the next block of an array or a map; 0 ends them.
    #[inline]
    pub(crate) fn block_count(&mut self) -> Result<usize> {
        let count = self.long()?;
        // A negative count is followed by the block's size in bytes, which only serves to skip it.
        if count < 0 && self.long()? < 0 {
            return Err(negative_length());
        }
        Ok(usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX))
    }

    #[inline(always)]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self
            .0
            .split_first_chunk()
            .ok_or_else(|| ends_early(N, self.0.len()))?;
        self.0 = rest;
        Ok(*taken)
    }

    #[inline(always)]
    fn varint(&mut self) -> Result<u64> {
        match *self.0 {
            [byte @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Ok(byte.into())
            }
            _ => self.wide_varint(),
        }
    }

    /// Gathers the bits of up to eight bytes at once.
    #[inline(always)]
    fn wide_varint(&mut self) -> Result<u64> {
        // With fewer than eight bytes left, the word has no last byte, which selects the slow path.
        let word = self
            .0
            .first_chunk()
            .map_or(CONTINUATIONS, |chunk| u64::from_le_bytes(*chunk));
        let ends = !word & CONTINUATIONS;
        if ends == 0 {
            return self.varint_by_bytes();
        }
        self.0 = &self.0[ends.trailing_zeros() as usize / 8 + 1..];
        // The mask keeps the bytes up to the varint's last. The groups of 7 bits are then joined
        // into groups of 14, 28 and 56.
        let word = word & (ends ^ (ends - 1));
        let word = (word & 0x007f_007f_007f_007f) | (word & 0x7f00_7f00_7f00_7f00) >> 1;
        let word = (word & 0x0000_3fff_0000_3fff) | (word & 0x3fff_0000_3fff_0000) >> 2;
        Ok((word & 0x0fff_ffff) | (word & 0x0fff_ffff_0000_0000) >> 4)
    }

    #[inline(never)]
    fn varint_by_bytes(&mut self) -> Result<u64> {
        let mut bits = 0;
        for (position, &byte) in self.0.iter().enumerate() {
            // Nine bytes hold 63 bits, so the tenth may hold only one. This also bounds the shift.
            if position == LONGEST_LONG - 1 && byte > 1 {
                return Err(too_wide("a number of at most 64 bits"));
            }
            bits |= u64::from(byte & 0x7f) << (7 * position);
            if byte < 0x80 {
                self.0 = &self.0[position + 1..];
                return Ok(bits);
            }
        }
        Err(ends_early(self.0.len() + 1, self.0.len()))
    }
}

#[cold]
pub(crate) fn ends_early(needed: usize, left: usize) -> Error {
    Error::data(format!(
        "the bytes end early: expected at least {needed} more, found {left}"
    ))
    .with_help("check that the message is whole, and was written under this schema")
}

#[cold]
fn too_wide(expected: &str) -> Error {
    Error::data(format!("expected {expected}, found a longer one"))
}

#[cold]
fn negative_length() -> Error {
    Error::data("expected a length, found a negative number")
}

#[cold]
fn no_such_index(index: i32, count: usize, of: &str) -> Error {
    Error::data(format!(
        "expected the index of one of {count} {of}, found {index}"
    ))
}

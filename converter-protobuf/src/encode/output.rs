//! Appends the parts of the wire format.
//!
//! Short pieces are put together in a word, which is stored whole and then cut to its length: one
//! check of the capacity and no loop.

use converter_core::Result;
use converter_core::buffer::Room;

use crate::wire::WireType;

/// The bytes of a field's tag, ready to be written.
#[derive(Clone, Copy, Debug)]
// The smaller a plan, the more of them stay in the processor's cache.
#[repr(Rust, packed)]
pub(super) struct Tag {
    bytes: u64,
    length: u8,
}

impl Tag {
    /// No tag, for the items of a packed list.
    pub(super) const NONE: Self = Self {
        bytes: 0,
        length: 0,
    };

    #[inline]
    pub(super) const fn new(number: u32, wire_type: WireType) -> Self {
        let (bytes, length) = spread(wire_type.tag(number) as u64);
        Self {
            bytes,
            length: length as u8,
        }
    }

    #[inline(always)]
    pub(super) fn varint(self, out: &mut Vec<u8>, value: u64) {
        self.put_varint(&mut Room::new(out), value);
    }

    #[inline(always)]
    fn put_varint(self, room: &mut Room<'_>, value: u64) {
        let length = usize::from(self.length);
        // A tag has at most five bytes, so a value of one byte fits into the same word.
        if value < 0x80 {
            put(room, self.bytes | value << (8 * length), length + 1);
        } else {
            put(room, self.bytes, length);
            put_varint(room, value);
        }
    }

    /// Without a value, as at either end of a group.
    pub(super) fn write_tag_only(self, out: &mut Vec<u8>) {
        self.fixed(out, []);
    }

    /// Leaves a zero out.
    #[inline(always)]
    pub(super) fn nonzero_varint(self, out: &mut Vec<u8>, value: u64) {
        if value != 0 {
            self.varint(out, value);
        }
    }

    #[inline(always)]
    pub(super) fn fixed<const N: usize>(self, out: &mut Vec<u8>, bytes: [u8; N]) {
        let room = &mut Room::new(out);
        put(room, self.bytes, self.length.into());
        room.put(&bytes);
    }

    #[inline(always)]
    pub(super) fn bytes(self, out: &mut Vec<u8>, bytes: &[u8]) {
        if bytes.len() > Room::SHORT {
            self.varint(out, bytes.len() as u64);
            return out.extend_from_slice(bytes);
        }
        let room = &mut Room::new(out);
        self.put_varint(room, bytes.len() as u64);
        room.put_short(bytes);
    }

    /// A field of all that `write` appends.
    #[inline(always)]
    pub(super) fn delimited(
        self,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let open = self.open(out);
        write(out)?;
        open.close(out);
        Ok(())
    }

    /// Begins a field whose length is not yet known.
    #[inline(always)]
    pub(super) fn open(self, out: &mut Vec<u8>) -> OpenField {
        self.varint(out, 0);
        OpenField { start: out.len() }
    }
}

/// A field that has one byte set aside for its length.
#[must_use]
pub(super) struct OpenField {
    start: usize,
}

impl OpenField {
    #[inline(always)]
    pub(super) fn close(self, out: &mut Vec<u8>) {
        // Most messages are shorter than 128 bytes, so moving the others is cheaper than
        // measuring each one first.
        match out.len() - self.start {
            length @ ..0x80 => out[self.start - 1] = length as u8,
            length => self.widen_length(out, length),
        }
    }

    fn widen_length(self, out: &mut Vec<u8>, length: usize) {
        let (bytes, size) = spread(length as u64);
        let (first, moved) = (self.start - 1, self.start - 1 + size);
        // One byte of the length is reserved already. The body moves up to make room for the rest.
        put(&mut Room::new(out), 0, size - 1);
        out.copy_within(self.start..self.start + length, moved);
        for (place, byte) in out[first..moved].iter_mut().zip(bytes.to_le_bytes()) {
            *place = byte;
        }
    }
}

#[inline(always)]
fn put(room: &mut Room<'_>, bytes: u64, length: usize) {
    room.put_first(&bytes.to_le_bytes(), length);
}

#[inline(always)]
fn put_varint(room: &mut Room<'_>, mut value: u64) {
    const LOW_BITS: u64 = (1 << 56) - 1;
    // One word holds eight groups of 7 bits, so a larger value takes two steps.
    if value > LOW_BITS {
        put(room, spread(value & LOW_BITS).0 | CONTINUATIONS, 8);
        value >>= 56;
    }
    let (bytes, length) = spread(value);
    put(room, bytes, length);
}

const CONTINUATIONS: u64 = 0x8080_8080_8080_8080;

/// The varint of a value below 2<sup>56</sup> as a little-endian word, and its length.
#[inline(always)]
const fn spread(value: u64) -> (u64, usize) {
    // The 56 bits are split into groups of 28, then 14, then 7: one group in each byte.
    let halves = value & 0x0fff_ffff | (value & 0x00ff_ffff_f000_0000) << 4;
    let quarters = halves & 0x0000_3fff_0000_3fff | (halves & 0x0fff_c000_0fff_c000) << 2;
    let bytes = quarters & 0x007f_007f_007f_007f | (quarters & 0x3f80_3f80_3f80_3f80) << 1;
    // The `| 1` gives zero a length of one byte. All bytes before `last` get a continuation bit.
    let last = (bytes | 1).ilog2() / 8;
    (
        bytes | CONTINUATIONS & ((1 << (8 * last)) - 1),
        last as usize + 1,
    )
}

//! Reading and appending bytes in a converter's inner loop.
//!
//! Short runs of bytes are handled a word at a time, since a call to `memcpy` costs more than they do.

use crate::Result;

/// Runs `write`, and takes back what it appended to `out` if it fails, as an encoder must.
///
/// ```
/// use converter_core::{Error, Result, buffer::append_or_undo};
///
/// let mut out = b"kept".to_vec();
/// let outcome: Result<()> = append_or_undo(&mut out, |out| {
///     out.push(b'!');
///     Err(Error::data("the value does not fit"))
/// });
/// assert!(outcome.is_err());
/// assert_eq!(out, b"kept");
/// ```
#[inline]
pub fn append_or_undo<T>(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<T>,
) -> Result<T> {
    let start = out.len();
    write(out).inspect_err(|_| out.truncate(start))
}

/// A word in which every byte is 1.
#[doc(hidden)]
pub const ONES: u64 = u64::from_ne_bytes([1; 8]);
/// The high bit of each byte of a word.
#[doc(hidden)]
pub const HIGH_BITS: u64 = ONES * 0x80;

/// The first eight bytes as a little-endian word, padded with zeros if there are fewer.
#[inline(always)]
#[doc(hidden)]
pub fn first_word(bytes: &[u8]) -> u64 {
    if let Some(word) = bytes.first_chunk() {
        return u64::from_le_bytes(*word);
    }
    // Loads that overlap cover each length without a loop.
    match (bytes.first_chunk(), bytes.last_chunk(), bytes.len()) {
        (Some(first), Some(last), length) => {
            let half = |half: &[u8; 4]| u64::from(u32::from_le_bytes(*half));
            half(first) | half(last) << (8 * (length - 4))
        }
        (.., 0) => 0,
        (.., length) => {
            let byte = |index: usize| u64::from(bytes[index]) << (8 * index);
            byte(0) | byte(length / 2) | byte(length - 1)
        }
    }
}

/// Appends the first `length` of `bytes`, or all of them if there are fewer.
#[inline(always)]
#[doc(hidden)]
pub fn append_first<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], length: usize) {
    // A copy of a fixed size is a few instructions, so all is copied and the excess cut off.
    let end = out.len() + length;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

/// Appends a few short pieces to a vector, for one check of its capacity and one store of its
/// length. They count once this is dropped. More than [`SIZE`](Self::SIZE) bytes are a panic.
#[derive(Debug)]
#[doc(hidden)]
pub struct Room<'a> {
    out: &'a mut Vec<u8>,
    /// The length of `out`, which has at least `SIZE` bytes of spare capacity.
    start: usize,
    /// The first of those.
    spare: *mut u8,
    /// So many of them are written.
    length: usize,
}

#[expect(unsafe_code, reason = "it saves a tenth of writing JSON")]
impl<'a> Room<'a> {
    /// It holds a member's name in JSON, and a string of [`SHORT`](Self::SHORT) bytes.
    pub const SIZE: usize = 128;
    /// The most bytes that [`put_short`](Self::put_short) takes.
    pub const SHORT: usize = 63;

    /// Makes room at the end of `out`.
    #[inline(always)]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        out.reserve(Self::SIZE);
        Self {
            start: out.len(),
            spare: out.spare_capacity_mut().as_mut_ptr().cast(),
            length: 0,
            out,
        }
    }

    /// Puts all of `bytes`.
    #[inline(always)]
    pub fn put<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.put_first(bytes, N);
    }

    /// Puts the first `length` of `bytes`, or all of them if there are fewer. It needs room for all.
    #[inline(always)]
    pub fn put_first<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        assert!(self.length <= const { Self::SIZE - N });
        // SAFETY: all `N` bytes lie in the spare capacity of a vector that nothing else can touch.
        unsafe { self.spare.add(self.length).cast::<[u8; N]>().write(*bytes) };
        self.length += length.min(N);
    }

    /// Puts at most [`SHORT`](Self::SHORT) bytes.
    #[inline(always)]
    pub fn put_short(&mut self, bytes: &[u8]) {
        assert!(bytes.len() <= Self::SHORT);
        match bytes.len() {
            ..8 => self.put_first(&first_word(bytes).to_le_bytes(), bytes.len()),
            8..16 => self.put_both_ends::<8>(bytes),
            16..32 => self.put_both_ends::<16>(bytes),
            _ => self.put_both_ends::<32>(bytes),
        }
    }

    /// Two copies that overlap cover from `N` to twice as many bytes.
    #[inline(always)]
    fn put_both_ends<const N: usize>(&mut self, bytes: &[u8]) {
        if let Some((first, last)) = bytes.first_chunk::<N>().zip(bytes.last_chunk::<N>()) {
            self.put_first(first, bytes.len() - N);
            self.put(last);
        }
    }
}

#[expect(unsafe_code, reason = "see above")]
impl Drop for Room<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: only `put_first` raises `length`, and by no more than it has written there.
        unsafe { self.out.set_len(self.start + self.length) }
    }
}

/// Does what `<[u8]>::is_ascii` does, but faster, since that checks its last bytes one by one.
#[inline(always)]
pub(crate) fn is_ascii(bytes: &[u8]) -> bool {
    let bits = match (bytes.first_chunk::<8>(), bytes.last_chunk::<8>()) {
        (Some(first), Some(last)) if bytes.len() <= 16 => {
            u64::from_le_bytes(*first) | u64::from_le_bytes(*last)
        }
        (_, Some(last)) => {
            let (blocks, _) = bytes.as_chunks::<16>();
            let all = blocks
                .iter()
                .fold(0, |all, block| all | u128::from_le_bytes(*block));
            // The last 16 bytes overlap the blocks, and cover whatever those leave.
            let before_last = first_word(&bytes[bytes.len() - 16..]);
            all as u64 | (all >> 64) as u64 | before_last | u64::from_le_bytes(*last)
        }
        _ => first_word(bytes),
    };
    bits & HIGH_BITS == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_room_takes_short_bytes_of_each_length() {
        for length in 0..=Room::SHORT {
            let (bytes, mut out) = (Vec::from_iter(1..=length as u8), b"<".to_vec());
            let mut room = Room::new(&mut out);
            room.put_short(&bytes);
            room.put_first(b">?", 1);
            drop(room);
            assert_eq!(out, [b"<", &bytes[..], b">"].concat());
        }
    }
}

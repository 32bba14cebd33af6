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

//! Finding the bytes that a JSON string cannot hold as they are.
//!
//! Every x86-64 processor has SSE2. The portable form is left for the compiler to vectorise.

use crate::buffer::{HIGH_BITS, ONES};
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub(super) use portable::{Marks, mark};
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) use sse2::{Marks, mark};

/// A mark takes one bit with SSE2, and one byte without.
const BITS_PER_MARK: u32 = Marks::BITS / 16;

/// The place of the first marked byte, or 16.
#[inline(always)]
pub(super) fn first(marks: Marks) -> usize {
    (marks.trailing_zeros() / BITS_PER_MARK) as usize
}

/// How many bytes of `block` come before a quote, a backslash or a control character.
#[inline(always)]
#[doc(hidden)]
pub fn plain_in_block(block: &[u8; 16]) -> usize {
    if BITS_PER_MARK > 1 {
        return portable::plain_in_block(block);
    }
    let (quoting, rare) = mark(block, u8::MAX);
    first(quoting | rare)
}

/// How many bytes of `word` come before a quote, a backslash, a control character or the first byte
/// of a character beyond U+FFFF.
#[inline(always)]
pub(super) fn plain_in_word(word: u64) -> usize {
    // A matching byte becomes zero, and subtracting 1 from that sets its high bit.
    let equal_to = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
    let below_space = word.wrapping_sub(ONES * u64::from(b' '));
    // A borrow can mark a further byte, but only after one that is marked rightly.
    let ascii = (equal_to(b'"') | equal_to(b'\\') | below_space) & !word;
    // A character beyond U+FFFF starts with a byte whose four high bits are set.
    let high_pairs = word & word << 1;
    ((ascii | high_pairs & high_pairs << 2) & HIGH_BITS).trailing_zeros() as usize / 8
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use std::arch::x86_64::{
        _mm_cmpeq_epi8 as equal, _mm_loadu_si128, _mm_max_epu8, _mm_min_epu8, _mm_movemask_epi8,
        _mm_or_si128, _mm_set1_epi8,
    };

    /// One bit for each marked byte of a block, the first lowest.
    pub(crate) type Marks = u16;

    /// Marks the quotes and backslashes, and apart from them the control characters and the bytes
    /// above `highest`.
    #[inline(always)]
    pub(crate) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
        #[expect(
            unsafe_code,
            reason = "the compiler does not find `pmovmskb` in the portable form"
        )]
        // SAFETY: the `cfg` guarantees SSE2, and the one load takes the 16 bytes of `block` at any
        // alignment.
        unsafe {
            let all = |byte: u8| _mm_set1_epi8(byte.cast_signed());
            let bytes = _mm_loadu_si128(block.as_ptr().cast());
            // SSE2 cannot compare unsigned bytes by size. A byte is in range if clamping leaves it
            // as it is.
            let clamped = _mm_min_epu8(_mm_max_epu8(bytes, all(b' ')), all(highest));
            let quoting = _mm_or_si128(equal(bytes, all(b'"')), equal(bytes, all(b'\\')));
            (
                _mm_movemask_epi8(quoting) as Marks,
                !_mm_movemask_epi8(equal(clamped, bytes)) as Marks,
            )
        }
    }
}

#[cfg_attr(
    all(target_arch = "x86_64", target_feature = "sse2"),
    allow(dead_code, reason = "only the tests compare with all of it")
)]
mod portable {
    /// The lowest bit of each marked byte of a block.
    pub(crate) type Marks = u128;

    /// As the SSE2 form.
    #[inline(always)]
    pub(crate) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
        let quoting = block.map(|byte| u8::from((byte == b'"') | (byte == b'\\')));
        let rare = block.map(|byte| u8::from(!(b' '..=highest).contains(&byte)));
        (Marks::from_le_bytes(quoting), Marks::from_le_bytes(rare))
    }

    /// Here one set of marks takes half the time of two.
    #[inline(always)]
    pub(super) fn plain_in_block(block: &[u8; 16]) -> usize {
        let is_special = |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        let marks = block.map(|byte| if is_special(byte) { u8::MAX } else { 0 });
        u128::from_le_bytes(marks).trailing_zeros() as usize / 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_form_in_use_marks_what_the_portable_one_does() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (place, byte) in (0..16).flat_map(|place| (0..=u8::MAX).map(move |it| (place, it))) {
            for mut block in [[b'a'; 16], rng.u128(..).to_le_bytes()] {
                block[place] = byte;
                assert_eq!(plain_in_block(&block), portable::plain_in_block(&block));
                for highest in [0xef, u8::MAX] {
                    let spread = |marks: Marks| {
                        let is_marked = |place| (marks >> (place as u32 * BITS_PER_MARK)) as u8 & 1;
                        u128::from_le_bytes(std::array::from_fn(is_marked))
                    };
                    let (quoting, rare) = mark(&block, highest);
                    let expected = portable::mark(&block, highest);
                    assert_eq!((spread(quoting), spread(rare)), expected, "{block:?}");
                }
            }
        }
    }
}

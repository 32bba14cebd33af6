//! Finding the bytes that a JSON string cannot hold as they are.

use crate::buffer::{HIGH_BITS, ONES};

/// One bit for each marked byte of a block, the first lowest.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) type Marks = u16;
#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub(super) type Marks = u128;

/// The place of the first marked byte, or 16.
#[inline(always)]
pub(super) fn first(marks: Marks) -> usize {
    // A mark takes one bit with SSE2, and one byte without.
    (marks.trailing_zeros() / (Marks::BITS / 16)) as usize
}

/// How many bytes of `block` come before a quote, a backslash or a control character.
#[inline(always)]
pub fn plain_in_block(block: &[u8; 16]) -> usize {
    if cfg!(all(target_arch = "x86_64", target_feature = "sse2")) {
        let (quoting, rare) = mark(block, u8::MAX);
        return first(quoting | rare);
    }
    // In the portable form, one set of marks takes half the time of two.
    let is_special = |byte| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    let marks = block.map(|byte| if is_special(byte) { u8::MAX } else { 0 });
    u128::from_le_bytes(marks).trailing_zeros() as usize / 8
}

/// Marks the quotes and backslashes, and apart from them the control characters and the bytes above
/// `highest`.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
pub(super) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
    use std::arch::x86_64::{
        _mm_cmpeq_epi8 as equal, _mm_loadu_si128, _mm_max_epu8, _mm_min_epu8, _mm_movemask_epi8,
        _mm_or_si128, _mm_set1_epi8,
    };

    #[expect(
        unsafe_code,
        reason = "the compiler does not find `pmovmskb` in the portable form"
    )]
    // SAFETY: the `cfg` guarantees SSE2, and the one load takes the 16 bytes of `block` at any
    // alignment.
    unsafe {
        let all = |byte: u8| _mm_set1_epi8(byte.cast_signed());
        let bytes = _mm_loadu_si128(block.as_ptr().cast());
        // SSE2 cannot compare unsigned bytes by size. A byte is in range if clamping leaves it as
        // it is.
        let in_range = equal(
            _mm_min_epu8(_mm_max_epu8(bytes, all(b' ')), all(highest)),
            bytes,
        );
        let quoting = _mm_or_si128(equal(bytes, all(b'"')), equal(bytes, all(b'\\')));
        (
            _mm_movemask_epi8(quoting) as Marks,
            !_mm_movemask_epi8(in_range) as Marks,
        )
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
#[inline(always)]
pub(super) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
    let quoting = block.map(|byte| u8::from((byte == b'"') | (byte == b'\\')));
    let rare = block.map(|byte| u8::from(!(b' '..=highest).contains(&byte)));
    (Marks::from_le_bytes(quoting), Marks::from_le_bytes(rare))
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

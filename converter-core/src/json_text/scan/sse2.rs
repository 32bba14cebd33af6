//! Marking a block on x86-64.

use std::arch::x86_64::{
    _mm_cmpeq_epi8 as equal, _mm_loadu_si128, _mm_max_epu8, _mm_min_epu8, _mm_movemask_epi8,
    _mm_or_si128, _mm_set1_epi8,
};

/// One bit for each byte of a block, the first lowest.
pub(crate) type Marks = u16;

/// As the portable form.
#[inline(always)]
pub(crate) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
    #[expect(
        unsafe_code,
        reason = "the compiler does not find `pmovmskb` in the portable form"
    )]
    // SAFETY: the module's `cfg` guarantees SSE2, and the one load takes the 16 bytes of `block` at
    // any alignment.
    unsafe {
        let all = |byte: u8| _mm_set1_epi8(byte.cast_signed());
        let bytes = _mm_loadu_si128(block.as_ptr().cast());
        // SSE2 cannot compare unsigned bytes by size. A byte is in range if clamping leaves it as
        // it is.
        let clamped = _mm_min_epu8(_mm_max_epu8(bytes, all(b' ')), all(highest));
        let quoting = _mm_or_si128(equal(bytes, all(b'"')), equal(bytes, all(b'\\')));
        (
            _mm_movemask_epi8(quoting) as Marks,
            !_mm_movemask_epi8(equal(clamped, bytes)) as Marks,
        )
    }
}

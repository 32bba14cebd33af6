//! Marking a block on AArch64.

use std::arch::aarch64::{
    vceqq_u8, vcgtq_u8, vcltq_u8, vdupq_n_u8 as all, vget_lane_u64, vld1q_u8, vorrq_u8,
    vreinterpret_u64_u8, vreinterpretq_u16_u8, vshrn_n_u16,
};

/// Four bits for each byte of a block, the first lowest.
pub(crate) type Marks = u64;

/// As the portable form.
#[inline(always)]
pub(crate) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
    #[expect(
        unsafe_code,
        reason = "the compiler does not find `shrn` in the portable form"
    )]
    // SAFETY: the module's `cfg` guarantees NEON, and the one load takes the 16 bytes of `block` at
    // any alignment.
    unsafe {
        // NEON cannot gather a bit of each byte. Narrowing keeps half of each.
        let marks = |matches| {
            let halves = vshrn_n_u16::<4>(vreinterpretq_u16_u8(matches));
            vget_lane_u64::<0>(vreinterpret_u64_u8(halves)) & 0x1111_1111_1111_1111
        };
        let bytes = vld1q_u8(block.as_ptr());
        let quoting = vorrq_u8(vceqq_u8(bytes, all(b'"')), vceqq_u8(bytes, all(b'\\')));
        let rare = vorrq_u8(vcltq_u8(bytes, all(b' ')), vcgtq_u8(bytes, all(highest)));
        (marks(quoting), marks(rare))
    }
}

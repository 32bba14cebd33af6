//! Finding the bytes that a JSON string cannot hold as they are.
//!
//! Most strings are short, and are scanned in line, a block of 16 bytes at a time: with SSE2 or
//! NEON, which every x86-64 or AArch64 processor has. Long runs take AVX2 where that is found.

#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
#[allow(dead_code, reason = "beside another form, only the tests use it")]
mod portable;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2;

cfg_select! {
    all(target_arch = "x86_64", target_feature = "sse2") => {
        pub(super) use sse2::{Marks, mark};
    }
    all(target_arch = "aarch64", target_feature = "neon", target_endian = "little") => {
        pub(super) use neon::{Marks, mark};
    }
    _ => {
        pub(super) use portable::{Marks, mark};
    }
}

/// Each byte of a block has so many bits, of which a mark sets the lowest.
const BITS_PER_MARK: u32 = Marks::BITS / 16;
/// The bytes that a long run is scanned by.
const CHUNK: usize = 64;

/// The place of the first marked byte, or 16.
#[inline(always)]
pub(super) fn first(marks: Marks) -> usize {
    (marks.trailing_zeros() / BITS_PER_MARK) as usize
}

/// How many bytes of `block` come before a quote, a backslash or a control character.
#[inline(always)]
#[doc(hidden)]
pub fn plain_in_block(block: &[u8; 16]) -> usize {
    let (quoting, rare) = mark(block, u8::MAX);
    first(quoting | rare)
}

/// The length of the whole chunks at the start of `bytes` that have no quote, backslash, control
/// character or byte above `highest`.
#[inline(never)]
#[doc(hidden)]
pub fn plain_chunks(bytes: &[u8], highest: u8) -> usize {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(bytes: &[u8], highest: u8) -> usize {
            vectorised_chunks(bytes, highest)
        }
        #[expect(unsafe_code, reason = "it takes AVX2 little over half the time")]
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(bytes, highest) };
    }
    vectorised_chunks(bytes, highest)
}

/// The compiler vectorises the loop over a chunk, since that has no early end.
#[inline(always)]
fn vectorised_chunks(bytes: &[u8], highest: u8) -> usize {
    let is_special = |byte: u8| (byte < b' ') | (byte > highest) | (byte == b'"') | (byte == b'\\');
    let is_plain =
        |chunk: &&[u8; CHUNK]| !chunk.iter().fold(false, |any, &it| any | is_special(it));
    CHUNK * bytes.as_chunks().0.iter().take_while(is_plain).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HIGHEST: [u8; 2] = [0xef, u8::MAX];

    fn each_byte_at_each_place(places: usize) -> impl Iterator<Item = (usize, u8)> {
        (0..places).flat_map(|place| (0..=u8::MAX).map(move |byte| (place, byte)))
    }

    #[test]
    fn the_form_in_use_marks_what_the_portable_one_does() {
        let spread = |marks: Marks| {
            let mark_at = |place| marks >> (place as u32 * BITS_PER_MARK) & !(!0 << BITS_PER_MARK);
            u128::from_le_bytes(std::array::from_fn(|place| mark_at(place) as u8))
        };
        let mut rng = fastrand::Rng::with_seed(0);
        for (place, byte) in each_byte_at_each_place(16) {
            for mut block in [[b'a'; 16], rng.u128(..).to_le_bytes()] {
                block[place] = byte;
                for highest in HIGHEST {
                    let (quoting, rare) = mark(&block, highest);
                    let expected = portable::mark(&block, highest);
                    assert_eq!((spread(quoting), spread(rare)), expected, "{block:?}");
                }
            }
        }
    }

    #[test]
    fn chunks_end_where_the_portable_form_marks_a_byte() {
        for (place, byte) in each_byte_at_each_place(2 * CHUNK + 1) {
            let mut bytes = [b'a'; 2 * CHUNK + 1];
            bytes[place] = byte;
            for highest in HIGHEST {
                let is_plain = portable::mark(&[byte; 16], highest) == (0, 0);
                let expected = if is_plain { 2 } else { place / CHUNK } * CHUNK;
                assert_eq!(plain_chunks(&bytes, highest), expected);
                assert_eq!(vectorised_chunks(&bytes, highest), expected);
            }
        }
    }
}

//! Marking a block on any processor.

/// The lowest bit of each marked byte of a block.
pub(crate) type Marks = u128;

/// Marks the quotes and backslashes, and apart from them the control characters and the bytes
/// above `highest`.
#[inline(always)]
pub(crate) fn mark(block: &[u8; 16], highest: u8) -> (Marks, Marks) {
    let quoting = block.map(|byte| u8::from((byte == b'"') | (byte == b'\\')));
    let rare = block.map(|byte| u8::from(!(b' '..=highest).contains(&byte)));
    (Marks::from_le_bytes(quoting), Marks::from_le_bytes(rare))
}

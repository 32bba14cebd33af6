//! Protobuf's message indexes in Confluent's tag: a count and that many positions, as zigzag varints.

use converter_core::{Error, Limits, Result};

/// Calls `visit` with each of the message indexes that `bytes` start with, and gives the rest.
#[inline]
pub(super) fn visit<'a>(
    mut bytes: &'a [u8],
    limits: &Limits,
    mut visit: impl FnMut(usize),
) -> Result<&'a [u8]> {
    let count = take_index(&mut bytes)?;
    limits
        .check_nesting(count)
        .map_err(|error| error.context("the message indexes"))?;
    // A count of 0 is the short form of `[0]`, the first message.
    if count == 0 {
        visit(0);
    }
    for _ in 0..count {
        visit(take_index(&mut bytes)?);
    }
    Ok(bytes)
}

pub(super) fn append(out: &mut Vec<u8>, indexes: &[usize]) {
    // The first message is so common that it is written as no index at all.
    let indexes = if indexes == [0] { &[] } else { indexes };
    for number in std::iter::once(indexes.len()).chain(indexes.iter().copied()) {
        let mut zigzag = (number as u64) << 1;
        while zigzag >= 0x80 {
            out.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        out.push(zigzag as u8);
    }
}

/// Takes a zigzag varint of 32 bits that is not negative.
#[inline]
fn take_index(bytes: &mut &[u8]) -> Result<usize> {
    let mut zigzag = 0_u64;
    for shift in [0, 7, 14, 21, 28] {
        let Some(byte) = bytes.split_off_first() else {
            return Err(Error::data(
                "the message indexes after the id are missing or cut short",
            ));
        };
        zigzag |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            match u32::try_from(zigzag) {
                // An odd number is a negative one in zigzag encoding.
                Ok(zigzag) if zigzag & 1 == 0 => return Ok((zigzag >> 1) as usize),
                _ => break,
            }
        }
    }
    Err(Error::data(
        "the message indexes after the id hold a negative or overlong number",
    ))
}

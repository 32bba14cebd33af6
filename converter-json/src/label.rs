//! The text before each member's value, ready to be copied and compared in whole words.

use converter_core::buffer::Room;
use converter_core::json_text::{Escaping, append_string};

const WIDTH: usize = 32;

/// For each label length, a mask over the label's bytes. It leaves out the leading comma, which
/// `starts` compares by itself.
static MASKS: [[u8; WIDTH]; WIDTH + 1] = {
    let (mut masks, mut length) = ([[0; WIDTH]; WIDTH + 1], 2);
    while length <= WIDTH {
        masks[length] = masks[length - 1];
        masks[length][length - 1] = !0;
        length += 1;
    }
    masks
};

/// A struct's labels in one piece of memory, so that many plans fit the processor's cache.
#[derive(Debug)]
pub(crate) struct Labels(Box<[u8]>);

/// `,"name":`, and whatever follows it.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    text: &'a [u8],
    length: usize,
}

/// The labels that are still to come.
pub(crate) struct Rest<'a>(&'a [u8]);

impl Labels {
    /// The labels, and the length of each.
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a str>) -> (Self, Vec<usize>) {
        let mut text = Vec::new();
        let append = |name| {
            let start = text.len();
            text.push(b',');
            append_string(&mut text, name, Escaping::SurrogatePairs);
            text.push(b':');
            text.len() - start
        };
        let lengths = names.map(append).collect();
        // The padding lets the last label, too, be read as a whole block.
        text.extend([0; WIDTH]);
        (Self(text.into()), lengths)
    }

    #[inline]
    pub(crate) fn all(&self) -> Rest<'_> {
        Rest(&self.0)
    }
}

impl<'a> Rest<'a> {
    #[inline(always)]
    pub(crate) fn take(&mut self, length: usize) -> Label<'a> {
        let text = self.0;
        self.0 = &text[length..];
        Label { text, length }
    }
}

impl Label<'_> {
    /// Appends the label, and gives room for a short value. A short label is copied as a whole
    /// block and then cut, since a copy of a fixed size needs no call to `memcpy`.
    #[inline(always)]
    pub(crate) fn append(self, out: &mut Vec<u8>) -> Room<'_> {
        match self.text.first_chunk::<WIDTH>() {
            Some(padded) if self.length <= WIDTH => {
                let mut room = Room::new(out);
                room.put_first(padded, self.length);
                room
            }
            _ => {
                out.extend_from_slice(&self.text[..self.length]);
                Room::new(out)
            }
        }
    }

    /// Whether `bytes` start with the label, with `separator` in the place of its comma.
    #[inline(always)]
    pub(crate) fn starts(self, bytes: &[u8], separator: u8) -> bool {
        match (
            bytes.first_chunk(),
            self.text.first_chunk(),
            MASKS.get(self.length),
        ) {
            (Some(found), Some(padded), Some(mask)) => {
                let differing = |index: usize| {
                    let word =
                        |bytes: &[u8; WIDTH]| u128::from_ne_bytes(bytes.as_chunks().0[index]);
                    (word(found) ^ word(padded)) & word(mask)
                };
                found[0] == separator && differing(0) | differing(1) == 0
            }
            _ => {
                bytes.first() == Some(&separator)
                    && bytes[1..].starts_with(&self.text[1..self.length])
            }
        }
    }
}

//! The text before a member's value, ready to be copied and compared in whole words.

use converter_core::internal::json::{Astral, append_string};
use converter_core::internal::words::append_first;

const WIDTH: usize = 32;

/// `,"name":`.
#[derive(Debug)]
pub(crate) struct Label {
    /// The text with zeros after it, if it fits.
    padded: [u8; WIDTH],
    /// All ones where `padded` is text.
    mask: [u8; WIDTH],
    text: Box<[u8]>,
}

impl Label {
    pub(crate) fn new(name: &str) -> Self {
        let mut text = vec![b','];
        append_string(&mut text, name, Astral::Escaped);
        text.push(b':');
        Self {
            padded: std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)),
            mask: std::array::from_fn(
                |index| if (1..text.len()).contains(&index) { !0 } else { 0 },
            ),
            text: text.into(),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.text.len()
    }

    /// A copy of a fixed size takes two instructions, and one of any other a call.
    #[inline]
    pub(crate) fn append(&self, out: &mut Vec<u8>) {
        if self.len() <= WIDTH {
            append_first(out, &self.padded, self.len());
        } else {
            out.extend_from_slice(&self.text);
        }
    }

    /// Whether `bytes` start with the label, with `separator` in the place of its comma.
    #[inline(always)]
    pub(crate) fn starts(&self, bytes: &[u8], separator: u8) -> bool {
        match bytes.first_chunk::<WIDTH>() {
            Some(found) if self.len() <= WIDTH => {
                let differing = |index: usize| {
                    let word =
                        |bytes: &[u8; WIDTH]| u128::from_ne_bytes(bytes.as_chunks().0[index]);
                    (word(found) ^ word(&self.padded)) & word(&self.mask)
                };
                found[0] == separator && differing(0) | differing(1) == 0
            }
            _ => bytes.first() == Some(&separator) && bytes[1..].starts_with(&self.text[1..]),
        }
    }
}

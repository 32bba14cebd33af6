//! JSON strings as Jackson writes them.

use super::scan::{plain_in_block, plain_in_word};
use crate::internal::words::{append_first, first_word};

/// Any higher byte starts a character beyond U+FFFF.
const HIGHEST_PLAIN: u8 = 0xef;

/// How characters beyond U+FFFF are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Astral {
    /// As UTF-8, which Jackson does when it writes to a string: the text of registered schemas.
    Plain,
    /// As two `\u` escapes, which Jackson does when it writes bytes: messages.
    Escaped,
}

/// Appends `text` in quotes.
#[inline]
pub fn append_string(out: &mut Vec<u8>, text: &str, astral: Astral) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    loop {
        rest = append_plain(out, rest);
        let length = match *rest {
            [] => return out.push(b'"'),
            [byte @ (b'"' | b'\\'), ..] => {
                out.extend_from_slice(&[b'\\', byte]);
                1
            }
            _ => append_rarer(out, &text[text.len() - rest.len()..], astral),
        };
        rest = &rest[length..];
    }
}

/// Copies bytes until one may need an escape, and gives the rest.
#[inline(always)]
fn append_plain<'a>(out: &mut Vec<u8>, mut bytes: &'a [u8]) -> &'a [u8] {
    while let Some((block, rest)) = bytes.split_first_chunk() {
        let plain = plain_in_block(block, HIGHEST_PLAIN);
        if plain < block.len() {
            append_first(out, block, plain);
            return &bytes[plain..];
        }
        out.extend_from_slice(block);
        bytes = rest;
    }
    loop {
        // The zeros beyond the end count as control characters.
        let word = first_word(bytes);
        let plain = plain_in_word(word);
        if plain < 8 {
            append_first(out, &word.to_le_bytes(), plain);
            return &bytes[plain..];
        }
        out.extend_from_slice(&word.to_le_bytes());
        bytes = &bytes[8..];
    }
}

/// Appends the first character of `text`, and gives its length.
#[inline(never)]
fn append_rarer(out: &mut Vec<u8>, text: &str, astral: Astral) -> usize {
    let character = text.chars().next().unwrap_or_default();
    match character {
        '\x08' => out.extend_from_slice(br"\b"),
        '\x0c' => out.extend_from_slice(br"\f"),
        '\n' => out.extend_from_slice(br"\n"),
        '\r' => out.extend_from_slice(br"\r"),
        '\t' => out.extend_from_slice(br"\t"),
        '\u{10000}'.. if astral == Astral::Plain => {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        _ => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| append_unit(out, unit)),
    }
    character.len_utf8()
}

fn append_unit(out: &mut Vec<u8>, unit: u16) {
    let digit = |shift: u16| b"0123456789ABCDEF"[usize::from(unit >> shift & 0xf)];
    out.extend_from_slice(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
}

//! JSON strings as Jackson writes them.

use super::scan::{Marks, first, mark, plain_in_word};
use crate::buffer::{append_first, first_word};

/// Any higher byte starts a character beyond U+FFFF.
const HIGHEST_PLAIN: u8 = 0xef;

/// Which characters of a JSON string are written as escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Escaping {
    /// Only those that JSON requires, as when Jackson writes to a string: in registered schemas.
    Minimal,
    /// Also those beyond U+FFFF, each as two `\u` escapes, as when Jackson writes bytes: in messages.
    SurrogatePairs,
}

/// Appends `text` in quotes.
#[inline]
pub fn append_string(out: &mut Vec<u8>, text: &str, escaping: Escaping) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    loop {
        rest = append_common(out, rest);
        let length = match *rest {
            [] => return out.push(b'"'),
            [byte @ (b'"' | b'\\'), ..] => {
                out.extend_from_slice(&[b'\\', byte]);
                1
            }
            // Only whole characters have been taken off, so `rest` starts at one.
            _ => append_rarer(out, &text[text.len() - rest.len()..], escaping),
        };
        rest = &rest[length..];
    }
}

/// Appends bytes by blocks and words, and returns the rest, whose first byte may need an escape.
#[inline(always)]
fn append_common<'a>(out: &mut Vec<u8>, mut bytes: &'a [u8]) -> &'a [u8] {
    while let Some((block, rest)) = bytes.split_first_chunk() {
        match mark(block, HIGHEST_PLAIN) {
            (0, 0) => out.extend_from_slice(block),
            (quoting, 0) => append_with_backslashes(out, block, quoting),
            (quoting, rare) => {
                let plain = first(quoting | rare);
                append_first(out, block, plain);
                return &bytes[plain..];
            }
        }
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

/// Puts a backslash before each marked byte. JSON in a string has several in a block, and scanning
/// again after each would make every one wait for the last.
#[inline(always)]
fn append_with_backslashes(out: &mut Vec<u8>, block: &[u8; 16], mut marks: Marks) {
    let start = out.len();
    // Sixteen bytes may each gain a backslash, and the last copy writes sixteen more.
    out.extend_from_slice(&[0; 48]);
    let (room, mut added) = (&mut out[start..][..48], 0);
    room[..16].copy_from_slice(block);
    while marks != 0 {
        let place = first(marks);
        let from_mark = u128::from_le_bytes(*block) >> (8 * place);
        room[place + added] = b'\\';
        added += 1;
        // The rest of the block moves up by one, to make room for the backslash.
        room[place + added..][..16].copy_from_slice(&from_mark.to_le_bytes());
        // This clears the lowest mark.
        marks &= marks - 1;
    }
    out.truncate(start + block.len() + added);
}

/// Appends the first character of `text`, and gives its length.
#[inline(never)]
fn append_rarer(out: &mut Vec<u8>, text: &str, escaping: Escaping) -> usize {
    let character = text.chars().next().unwrap_or_default();
    match character {
        '\x08' => out.extend_from_slice(br"\b"),
        '\x0c' => out.extend_from_slice(br"\f"),
        '\n' => out.extend_from_slice(br"\n"),
        '\r' => out.extend_from_slice(br"\r"),
        '\t' => out.extend_from_slice(br"\t"),
        '\u{10000}'.. if escaping == Escaping::Minimal => {
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
        _ => character
            .encode_utf16(&mut [0; 2])
            .iter()
            .for_each(|&unit| append_unit(out, unit)),
    }
    character.len_utf8()
}

fn append_unit(out: &mut Vec<u8>, unit: u16) {
    // Jackson writes these digits in upper case, and the bytes must be the same.
    let digit = |shift: u16| b"0123456789ABCDEF"[usize::from(unit >> shift & 0xf)];
    out.extend_from_slice(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
}

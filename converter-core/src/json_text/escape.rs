//! JSON strings as Jackson writes them.

use super::scan::{Marks, first, mark, plain_chunks};
use crate::buffer::{ONES, Room, append_first, first_word};

/// Any higher byte starts a character beyond U+FFFF.
const HIGHEST_PLAIN: u8 = 0xef;
/// From this many bytes on, it pays to look for whole chunks that need no escape.
const LONG_RUN: usize = 128;
const SPACES: u64 = ONES * b' ' as u64;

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
    if !put_plain_string(&mut Room::new(out), text) {
        append_any_string(out, text, escaping);
    }
}

/// Puts `text` in quotes if it is short and needs no escape, and says whether it is so.
#[inline(always)]
#[doc(hidden)]
pub fn put_plain_string(room: &mut Room<'_>, text: &str) -> bool {
    let bytes = text.as_bytes();
    if bytes.len() > Room::SHORT {
        return false;
    }
    let is_plain = |block: &[u8; 16]| mark(block, HIGHEST_PLAIN) == (0, 0);
    let is_plain = match bytes.last_chunk() {
        Some(last) => is_plain(last) && bytes.as_chunks().0.iter().all(is_plain),
        None => is_plain(&block_of_same_bytes(bytes)),
    };
    if is_plain {
        room.put(b"\"");
        room.put_short(bytes);
        room.put(b"\"");
    }
    is_plain
}

/// Fewer than 16 bytes as a block, in which they may be repeated or padded with spaces.
#[inline(always)]
fn block_of_same_bytes(bytes: &[u8]) -> [u8; 16] {
    let words = match bytes.first_chunk().zip(bytes.last_chunk()) {
        Some((first, last)) => [*first, *last],
        None => [(first_word(bytes) | SPACES << (8 * bytes.len())).to_le_bytes(); 2],
    };
    let [low, high] = words.map(|word| u128::from(u64::from_le_bytes(word)));
    (low | high << 64).to_le_bytes()
}

#[inline(never)]
fn append_any_string(out: &mut Vec<u8>, text: &str, escaping: Escaping) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let block = rest.first_chunk().copied();
        let block = block.unwrap_or_else(|| padded_block(rest));
        let mut taken = rest.len().min(block.len());
        match mark(&block, HIGHEST_PLAIN) {
            (0, 0) if rest.len() >= LONG_RUN => {
                taken += plain_chunks(&rest[taken..], HIGHEST_PLAIN);
                out.extend_from_slice(&rest[..taken]);
            }
            (quoting, 0) => append_with_backslashes(out, block, taken, quoting),
            (quoting, rare) => {
                let plain = first(quoting | rare);
                append_first(out, &block, plain);
                // A marked byte is the first of its character.
                let marked = &text[text.len() - rest.len() + plain..];
                taken = plain + append_rarer(out, marked, escaping);
            }
        }
        rest = &rest[taken..];
    }
    out.push(b'"');
}

/// Fewer than 16 bytes, with spaces after them.
#[inline(always)]
fn padded_block(bytes: &[u8]) -> [u8; 16] {
    let [low, high] = [bytes, bytes.get(8..).unwrap_or_default()].map(first_word);
    let spaces = u128::from_ne_bytes([b' '; 16]) << (8 * bytes.len());
    (u128::from(low) | u128::from(high) << 64 | spaces).to_le_bytes()
}

/// Appends the first `length` of `block`, with a backslash before each marked byte. JSON in a string
/// has several in a block, and scanning again after each would make every one wait for the last.
#[inline(always)]
fn append_with_backslashes(out: &mut Vec<u8>, block: [u8; 16], length: usize, mut marks: Marks) {
    let mut room = Room::new(out);
    let (mut rest, mut start) = (block, 0);
    while marks != 0 {
        let place = first(marks);
        room.put_first(&rest, place - start);
        room.put(b"\\");
        rest = (u128::from_le_bytes(block) >> (8 * place)).to_le_bytes();
        start = place;
        // This clears the lowest mark.
        marks &= marks - 1;
    }
    room.put_first(&rest, length - start);
}

/// Appends the first character of `text`, and gives its length.
#[inline(never)]
fn append_rarer(out: &mut Vec<u8>, text: &str, escaping: Escaping) -> usize {
    let character = text.chars().next().unwrap_or_default();
    match character {
        '"' => out.extend_from_slice(br#"\""#),
        '\\' => out.extend_from_slice(br"\\"),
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

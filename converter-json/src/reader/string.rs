//! Strings, scanned a block at a time.

use std::borrow::Cow;

use converter_core::borrowed::Store;
use converter_core::json_text::{plain_chunks, plain_in_block};
use converter_core::text::utf8;
use converter_core::{Error, Result};

use super::Reader;

/// The bytes that are scanned at once.
const BLOCK: usize = 16;
/// A string that goes on after so many bytes is scanned by larger chunks.
const LONG_RUN: usize = 8 * BLOCK;
/// Up to about this many bytes are unescaped on the stack.
const SHORT_STRING: usize = 192;
/// Room for the rest of a string with escapes, which spares most of them a second allocation.
const SPARE_CAPACITY: usize = 112;

impl<'a> Reader<'a> {
    /// Reads a string, which is borrowed unless it has escapes.
    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        if !self.eat(b'"') {
            return Err(self.unexpected("a string"));
        }
        let start = self.plain_run();
        if self.byte_at(self.position) == b'"' {
            self.position += 1;
            return Ok(Cow::Borrowed(start));
        }
        self.unescape_after(start).map(Cow::Owned)
    }

    /// Reads a string into `place`, which holds a null.
    #[inline(always)]
    pub(crate) fn string_into<S: Store<'a>>(
        &mut self,
        store: S,
        place: &mut S::Value,
    ) -> Result<()> {
        if self.byte_at(self.position) == b'"' {
            let start = self.position + 1;
            let end = self.end_of_plain(start);
            if self.byte_at(end) == b'"' {
                self.position = end + 1;
                store.put_text(place, &self.text[start..end]);
                return Ok(());
            }
        }
        self.rarer_string_into(store, place)
    }

    #[inline(never)]
    fn rarer_string_into<S: Store<'a>>(&mut self, store: S, place: &mut S::Value) -> Result<()> {
        match self.short_string(&mut [0; SHORT_STRING]) {
            Some(bytes) => store.copy_text(place, utf8(bytes)?),
            None => store.put(place, self.string()?.into_owned().into()),
        }
        Ok(())
    }

    /// Reads a string, if it fits `buffer` and has no `\u` escape.
    #[inline(always)]
    fn short_string<'b>(&mut self, buffer: &'b mut [u8; SHORT_STRING]) -> Option<&'b [u8]> {
        let (mut rest, mut length) = (self.rest().strip_prefix(b"\"")?, 0);
        loop {
            let block = rest.first_chunk()?;
            // The whole block is copied, and what follows its plain part is overwritten later.
            *buffer.get_mut(length..)?.first_chunk_mut()? = *block;
            let plain = plain_in_block(block);
            (rest, length) = (&rest[plain..], length + plain);
            match *rest {
                _ if plain == BLOCK => {}
                [b'"', ref after @ ..] => {
                    self.position = self.text.len() - after.len();
                    return Some(&buffer[..length]);
                }
                [b'\\', letter, ref after @ ..] => {
                    buffer[length] = unescaped(letter)?;
                    (rest, length) = (after, length + 1);
                }
                _ => return None,
            }
        }
    }

    /// Reads up to the next quote, backslash or control character.
    #[inline]
    fn plain_run(&mut self) -> &'a str {
        let end = self.end_of_plain(self.position);
        &self.text[std::mem::replace(&mut self.position, end)..end]
    }

    #[inline(always)]
    fn end_of_plain(&self, start: usize) -> usize {
        let mut position = start;
        while let Some(block) = self.bytes_at(position).first_chunk() {
            let plain = plain_in_block(block);
            if plain < BLOCK {
                return position + plain;
            }
            position += BLOCK;
            if position - start == LONG_RUN {
                position += plain_chunks(self.bytes_at(position), u8::MAX);
            }
        }
        let is_plain = |byte: &&u8| !matches!(byte, ..b' ' | b'"' | b'\\');
        position + self.bytes_at(position).iter().take_while(is_plain).count()
    }

    fn unescape_after(&mut self, start: &str) -> Result<String> {
        let mut text = String::with_capacity(start.len() + SPARE_CAPACITY);
        text.push_str(start);
        loop {
            match self.byte_at(self.position) {
                b'"' => {
                    self.position += 1;
                    return Ok(text);
                }
                b'\\' => text.push(self.escape()?),
                _ => return Err(self.malformed("`\"`, or an escape for a control character")),
            }
            text.push_str(self.plain_run());
        }
    }

    #[inline]
    fn escape(&mut self) -> Result<char> {
        let Some(byte) = unescaped(self.byte_at(self.position + 1)) else {
            return self.unicode_escape();
        };
        self.position += 2;
        Ok(byte.into())
    }

    fn unicode_escape(&mut self) -> Result<char> {
        let start = self.position;
        let first = self
            .code_unit()
            .ok_or_else(|| self.malformed("an escape that JSON has"))?;
        // The decoder asks for a second escape only if the first is a high surrogate.
        let units = std::iter::once(first).chain(std::iter::from_fn(|| self.code_unit()));
        char::decode_utf16(units)
            .next()
            .and_then(Result::ok)
            .ok_or_else(|| {
                Error::data(format!(
                    "the string has half a surrogate pair at the text's byte {start}"
                ))
            })
    }

    /// Reads `\uXXXX`, if that comes next.
    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.rest().strip_prefix(br"\u")?.first_chunk::<4>()?;
        let append = |unit: u16, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16);
        let unit = digits.iter().try_fold(0, append)?;
        self.position += 6;
        Some(unit)
    }
}

/// What a backslash and `letter` stand for.
#[inline(always)]
fn unescaped(letter: u8) -> Option<u8> {
    // By far the commonest, and so kept out of the table of jumps.
    if letter == b'"' {
        return Some(letter);
    }
    Some(match letter {
        b'\\' | b'/' => letter,
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        _ => return None,
    })
}

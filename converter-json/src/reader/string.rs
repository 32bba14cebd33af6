//! Strings, scanned a word at a time.

use std::borrow::Cow;

use converter_core::{Error, Result};

use super::{HIGH_BITS, ONES, Reader};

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

    /// Reads up to the next quote, backslash or control character.
    #[inline]
    fn plain_run(&mut self) -> &'a str {
        let mut end = self.position;
        loop {
            let word = self.word_at(end);
            let equal_to = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
            let below_space = word.wrapping_sub(ONES * u64::from(b' '));
            // A borrow can mark a further byte, but only after one that is marked rightly.
            let marks = (equal_to(b'"') | equal_to(b'\\') | below_space) & !word & HIGH_BITS;
            if marks != 0 {
                end += marks.trailing_zeros() as usize / 8;
                return &self.text[std::mem::replace(&mut self.position, end)..end];
            }
            end += 8;
        }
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
        let character = match self.byte_at(self.position + 1) {
            same @ (b'"' | b'\\' | b'/') => char::from(same),
            b'b' => '\x08',
            b'f' => '\x0c',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            _ => return self.unicode_escape(),
        };
        self.position += 2;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Result<char> {
        let start = self.position;
        let first = self.code_unit().ok_or_else(|| self.malformed("an escape that JSON has"))?;
        let units = std::iter::once(first).chain(std::iter::from_fn(|| self.code_unit()));
        char::decode_utf16(units).next().and_then(Result::ok).ok_or_else(|| {
            Error::data(format!("the string has half a surrogate pair at the text's byte {start}"))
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

//! The six encodings that every Java runtime supports.

use crate::text::utf8;
use crate::{Error, Result, Text};

const BIG_ENDIAN_MARK: [u8; 2] = [0xfe, 0xff];
const LITTLE_ENDIAN_MARK: [u8; 2] = [0xff, 0xfe];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    /// Big-endian, unless a byte order mark says otherwise.
    Utf16,
    Utf16Be,
    Utf16Le,
    Latin1,
    Ascii,
}

impl Encoding {
    /// Takes Java's usual names, in any case.
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "utf-8" | "utf8" => Self::Utf8,
            "utf-16" | "utf_16" | "utf16" | "unicode" | "unicodebig" => Self::Utf16,
            "utf-16be" | "utf_16be" | "x-utf-16be" | "unicodebigunmarked" => Self::Utf16Be,
            "utf-16le" | "utf_16le" | "x-utf-16le" | "unicodelittleunmarked" => Self::Utf16Le,
            "iso-8859-1" | "iso8859-1" | "iso8859_1" | "iso_8859-1" | "iso_8859_1" | "8859_1"
            | "latin1" | "l1" => Self::Latin1,
            "us-ascii" | "ascii" => Self::Ascii,
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn decode(self, bytes: &[u8]) -> Result<Text> {
        let text = match (self, bytes.split_first_chunk()) {
            (Self::Utf8, _) => return utf8(bytes).map(Text::from),
            // Only plain `UTF-16` takes a byte order mark off. The other two keep it as text, as in
            // Java.
            (Self::Utf16, Some((&LITTLE_ENDIAN_MARK, rest))) => utf16(rest, u16::from_le_bytes),
            (Self::Utf16, Some((&BIG_ENDIAN_MARK, rest))) => utf16(rest, u16::from_be_bytes),
            (Self::Utf16 | Self::Utf16Be, _) => utf16(bytes, u16::from_be_bytes),
            (Self::Utf16Le, _) => utf16(bytes, u16::from_le_bytes),
            (Self::Ascii, _) if !bytes.is_ascii() => None,
            (Self::Latin1 | Self::Ascii, _) => {
                // Latin-1's bytes are the first 256 code points of Unicode.
                Some(bytes.iter().copied().map(char::from).collect())
            }
        };
        text.map(Text::from)
            .ok_or_else(|| Error::data("the bytes are not text in this encoding"))
    }

    /// Re-encodes in this encoding the UTF-8 that `out` holds from `start` on.
    #[inline]
    pub(super) fn reencode(self, out: &mut Vec<u8>, start: usize) -> Result<()> {
        // Java writes no byte order mark for an empty string.
        if self == Self::Utf8 || out.len() == start {
            return Ok(());
        }
        let written = out.split_off(start);
        let text = utf8(&written)?;
        if self == Self::Utf16 {
            out.extend(BIG_ENDIAN_MARK);
        }
        match self {
            Self::Latin1 => append_narrow(out, text, u8::MAX)?,
            Self::Ascii => append_narrow(out, text, 0x7f)?,
            Self::Utf16Le => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            _ => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
        }
        Ok(())
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else {
        return None;
    };
    char::decode_utf16(pairs.iter().copied().map(unit))
        .collect::<Result<_, _>>()
        .ok()
}

fn append_narrow(out: &mut Vec<u8>, text: &str, highest: u8) -> Result<()> {
    for (position, character) in text.chars().enumerate() {
        let byte = u8::try_from(character).ok().filter(|&byte| byte <= highest);
        // Java would write `?` in the place of the character.
        out.push(byte.ok_or_else(|| {
            Error::data(format!(
                "the encoding lacks the text's character {position}"
            ))
            .with_content(character)
            .with_help("set `converter.encoding` to UTF-8")
        })?);
    }
    Ok(())
}

//! JSON strings as Jackson writes them.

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
    out.reserve(text.len() + 2);
    out.push(b'"');
    // Without an early exit, this loop is vectorised.
    if text.bytes().fold(false, |found, byte| found | may_need_escape(byte)) {
        append_escaped(out, text, astral);
    } else {
        out.extend_from_slice(text.as_bytes());
    }
    out.push(b'"');
}

#[inline]
fn may_need_escape(byte: u8) -> bool {
    !(0x20..0xf0).contains(&byte) | (byte == b'"') | (byte == b'\\')
}

fn append_escaped(out: &mut Vec<u8>, mut text: &str, astral: Astral) {
    while let Some(position) = text.bytes().position(may_need_escape) {
        let (plain, rest) = text.split_at(position);
        out.extend_from_slice(plain.as_bytes());
        let mut rest = rest.chars();
        match rest.next().unwrap_or_default() {
            '"' => out.extend_from_slice(br#"\""#),
            '\\' => out.extend_from_slice(br"\\"),
            '\x08' => out.extend_from_slice(br"\b"),
            '\x0c' => out.extend_from_slice(br"\f"),
            '\n' => out.extend_from_slice(br"\n"),
            '\r' => out.extend_from_slice(br"\r"),
            '\t' => out.extend_from_slice(br"\t"),
            wide @ '\u{10000}'.. if astral == Astral::Plain => {
                out.extend_from_slice(wide.encode_utf8(&mut [0; 4]).as_bytes());
            }
            other => {
                other.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| append_unit(out, unit))
            }
        }
        text = rest.as_str();
    }
    out.extend_from_slice(text.as_bytes());
}

fn append_unit(out: &mut Vec<u8>, unit: u16) {
    let digit = |shift: u16| b"0123456789ABCDEF"[usize::from(unit >> shift & 0xf)];
    out.extend_from_slice(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
}

//! Java's `.properties` format.

use super::ParsedSetting;
use crate::{Error, Result};

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub(super) fn parse(text: &str, source: &str) -> Result<Vec<ParsedSetting>> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1..).zip(
        text.split(['\n', '\r'])
            .map(|line| line.trim_start_matches(BLANKS)),
    );
    let mut entries = Vec::new();
    // A comment ends with its line even after a backslash, as in Java.
    while let Some((line, mut part)) = lines.next() {
        if part.is_empty() || part.starts_with(['#', '!']) {
            continue;
        }
        let mut joined = String::new();
        while let Some(start) = without_continuation(part) {
            joined.push_str(start);
            part = lines.next().map_or("", |(_, next)| next);
        }
        joined.push_str(part);

        let (name, value) = split(&joined);
        let located = |error: Error| error.context(format!("{source}:{line}"));
        // As properties, JSON after a comment would be read as nonsense with no error.
        if name.starts_with('{') {
            return Err(located(
                Error::config("JSON starts here, after other text").with_help(
                    "JSON must be all of the file; remove the comments or fences around it",
                ),
            ));
        }
        let (name, value) = (
            unescape(name).map_err(located)?,
            unescape(value).map_err(located)?,
        );
        entries.push(ParsedSetting { name, value, line });
    }
    Ok(entries)
}

/// The line without its last backslash, if that is not itself escaped.
fn without_continuation(line: &str) -> Option<&str> {
    let backslashes = line.len() - line.trim_end_matches('\\').len();
    (backslashes % 2 == 1).then(|| &line[..line.len() - 1])
}

/// The name ends at the first `=`, `:` or blank that is not escaped.
fn split(line: &str) -> (&str, &str) {
    let mut is_escaped = false;
    let end = line.find(|character| {
        let ends_name =
            !is_escaped && (matches!(character, '=' | ':') || BLANKS.contains(&character));
        is_escaped = !is_escaped && character == '\\';
        ends_name
    });
    let (name, rest) = line.split_at(end.unwrap_or(line.len()));
    // Blanks may stand on both sides of one `=` or `:`. Those after the value are kept.
    let rest = rest.trim_start_matches(BLANKS);
    (
        name,
        rest.strip_prefix(['=', ':'])
            .unwrap_or(rest)
            .trim_start_matches(BLANKS),
    )
}

/// Goes through UTF-16, since two `\u` escapes may make one character.
fn unescape(text: &str) -> Result<String> {
    let invalid = || {
        Error::config("`\\u` must be followed by the four hex digits of a character")
            .with_help("write a backslash as `\\\\`, or use `/` in a path")
    };
    let mut units = Vec::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            character = match characters.next() {
                Some('t') => '\t',
                Some('n') => '\n',
                Some('r') => '\r',
                Some('f') => '\x0c',
                Some('u') => {
                    let unit = (0..4).try_fold(0, |unit, _| {
                        Some(unit << 4 | characters.next()?.to_digit(16)? as u16)
                    });
                    units.push(unit.ok_or_else(invalid)?);
                    continue;
                }
                // Java drops the backslash before any other character.
                Some(other) => other,
                None => break,
            };
        }
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).map_err(|_| invalid())
}

//! The tokens of a `.proto` text, and the changes that let a strict parser read what registries store.

use super::names;

/// Stand-ins for what an identifier cannot hold. They are taken out again after parsing.
const HYPHEN: &str = "_0hyphen0_";
const BEFORE_DIGIT: &str = "_0digit0_";
/// The one member of the message that an option's list is put into.
pub(super) const LIST: &str = "_0list0_";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// A name with its dots and hyphens, or a number.
    Word,
    /// A string with its quotes.
    Quoted,
    Comment,
    Space,
    Punctuation,
}

/// Splits any text into tokens that add up to it.
pub(super) fn tokens(mut rest: &str) -> impl Iterator<Item = (TokenKind, &str)> + Clone {
    std::iter::from_fn(move || {
        let (kind, length) = first_token(rest)?;
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some((kind, token))
    })
}

/// A token without a length takes all that is left.
fn first_token(text: &str) -> Option<(TokenKind, Option<usize>)> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    Some(match text.chars().next()? {
        '/' if text.starts_with("//") => (TokenKind::Comment, text.find('\n')),
        '/' if text.starts_with("/*") => match text[2..].find("*/") {
            Some(end) => (TokenKind::Comment, Some(end + 4)),
            // Left for the parser to refuse.
            None => (TokenKind::Punctuation, None),
        },
        quote @ ('"' | '\'') => (TokenKind::Quoted, quoted_length(text, quote)),
        first if is_in_word(first) => (TokenKind::Word, text.find(|c| !is_in_word(c))),
        first if first.is_whitespace() => (TokenKind::Space, Some(first.len_utf8())),
        first => (TokenKind::Punctuation, Some(first.len_utf8())),
    })
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return Some(index + 1);
        } else if character == '\\' {
            characters.next();
        }
    }
    None
}

/// The text without comments, with packages such as `my-db.2024` spelled as identifiers, and with
/// an option's list, as in `tags = ["PII"]`, inside a message. Every token stays on its line.
pub(super) fn escape_for_parser(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let (mut previous, mut depth) = ("", 0_usize);
    let mut open_lists = 0_usize;
    for (kind, token) in tokens(text) {
        if token == "[" && (open_lists > 0 || previous == "=") {
            if open_lists == 0 {
                escaped.extend(["{", LIST, ":"]);
            }
            open_lists += 1;
        }
        let is_package = previous == "package" && depth == 0;
        match kind {
            TokenKind::Comment => {
                escaped.push(' ');
                escaped.extend(token.matches('\n'));
            }
            TokenKind::Word if is_package || is_qualified_name(token) => {
                escaped.push_str(&escape_name(token));
            }
            _ => escaped.push_str(token),
        }
        match (kind, token) {
            (TokenKind::Comment | TokenKind::Space, _) => continue,
            (_, "{") => depth += 1,
            (_, "}") => depth = depth.saturating_sub(1),
            (_, "]") if open_lists > 0 => {
                open_lists -= 1;
                escaped.extend((open_lists == 0).then_some('}'));
            }
            _ => {}
        }
        previous = token;
    }
    escaped
}

/// A number such as `-1.5e-3` has a dot too, but does not end in an identifier.
fn is_qualified_name(word: &str) -> bool {
    word.contains('.') && names::is_identifier(names::short(word)) && word.parse::<f64>().is_err()
}

fn escape_name(name: &str) -> String {
    let parts = name.split('.').map(|part| {
        let starts_with_digit = part.starts_with(|first: char| first.is_ascii_digit());
        let prefix = if starts_with_digit { BEFORE_DIGIT } else { "" };
        format!("{prefix}{}", part.replace('-', HYPHEN))
    });
    parts.collect::<Vec<_>>().join(".")
}

/// A package or a type's name as it was before [`escape_for_parser`].
pub(super) fn unescape_name(name: &str) -> String {
    name.replace(BEFORE_DIGIT, "").replace(HYPHEN, "-")
}

/// The bytes that a string with C's escapes stands for.
pub(crate) fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let Some((&byte, after)) = rest.split_first() {
        let unescaped;
        (unescaped, rest) = match (byte, after) {
            (b'\\', [b'x' | b'X', digits @ ..]) => number(digits, 16, 2),
            (b'\\', [b'0'..=b'7', ..]) => number(after, 8, 3),
            (b'\\', [letter, after @ ..]) => (escaped_by(*letter), after),
            _ => (byte, after),
        };
        bytes.push(unescaped);
    }
    bytes
}

fn number(text: &[u8], radix: u32, most_digits: usize) -> (u8, &[u8]) {
    let digits = text
        .iter()
        .take(most_digits)
        .map_while(|&byte| char::from(byte).to_digit(radix));
    let (sum, count) = digits.fold((0, 0), |(sum, count), digit| {
        (sum * radix + digit, count + 1)
    });
    (sum as u8, &text[count..])
}

fn escaped_by(letter: u8) -> u8 {
    match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        other => other,
    }
}

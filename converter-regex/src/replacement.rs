//! The replacement text of `Matcher.replaceFirst`.

use converter_core::text::Quoted;
use converter_core::{Error, Result};
use fancy_regex::Captures;

use super::JavaRegex;

/// Text with references to groups that the pattern is known to have.
#[derive(Debug)]
pub struct Replacement(Vec<Piece>);

#[derive(Debug)]
enum Piece {
    Literal(char),
    Group(usize),
}

impl Replacement {
    /// Reads a text in which `$1` and `${name}` stand for groups of `regex`, and a backslash quotes.
    ///
    /// # Errors
    ///
    /// A configuration error if it names a group that the pattern lacks, or ends in a backslash.
    pub fn new(text: &str, regex: &JavaRegex) -> Result<Self> {
        let mut pieces = Vec::new();
        let mut characters = text.chars();
        while let Some(character) = characters.next() {
            pieces.push(match character {
                '\\' => Piece::Literal(characters.next().ok_or_else(|| {
                    Error::config("it ends in a backslash, which has nothing to quote")
                })?),
                '$' => {
                    let (group, rest) = reference(characters.as_str(), regex)?;
                    characters = rest.chars();
                    Piece::Group(group)
                }
                other => Piece::Literal(other),
            });
        }
        Ok(Self(pieces))
    }

    /// A group that took no part in the match is empty.
    pub(super) fn expand(&self, captures: &Captures<'_, str>) -> String {
        let mut text = String::new();
        for piece in &self.0 {
            match *piece {
                Piece::Literal(character) => text.push(character),
                Piece::Group(group) => text.extend(captures.get(group).map(|found| found.as_str())),
            }
        }
        text
    }
}

/// The group that the text after a `$` names, and the rest of the text.
fn reference<'a>(text: &'a str, regex: &JavaRegex) -> Result<(usize, &'a str)> {
    let unknown = |group| Error::config(format!("the pattern has no group {}", Quoted(group)));
    if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
        return Ok((
            *regex.group_numbers.get(name).ok_or_else(|| unknown(name))?,
            rest,
        ));
    }
    let groups = regex.anywhere.captures_len() - 1;
    match group_number(text, groups) {
        Some((group, rest)) if group <= groups => Ok((group, rest)),
        Some(_) => Err(unknown(&text[..1])),
        None => Err(
            Error::config("expected a group's number or `{name}` after `$`")
                .with_help(r"write `\$` for the sign itself"),
        ),
    }
}

/// Reads a group's number as Java does: the first digit, and each further one as long as the number
/// is still one of the `groups`. Returns the rest of the text too.
pub(super) fn group_number(text: &str, groups: usize) -> Option<(usize, &str)> {
    let mut digits = text
        .chars()
        .map_while(|digit| Some(digit.to_digit(10)? as usize));
    let (mut number, mut length) = (digits.next()?, 1);
    while let Some(longer) = digits.next().map(|digit| number * 10 + digit)
        && longer <= groups
    {
        (number, length) = (longer, length + 1);
    }
    Some((number, &text[length..]))
}

//! Taking text off the front of a pattern.

use converter_core::{Error, Result};

use super::translate::Translator;

impl Translator<'_> {
    /// Skips the marks of quoting and, under the flag `x`, blanks and comments.
    pub(super) fn skip_layout(&mut self) {
        loop {
            let mark = if self.is_quoting { r"\E" } else { r"\Q" };
            let has_comments = self.flags.comments && !self.is_quoting;
            if let Some(rest) = self.rest.strip_prefix(mark) {
                (self.rest, self.is_quoting) = (rest, !self.is_quoting);
            } else if has_comments && self.rest.starts_with('#') {
                self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
            } else if has_comments
                && self
                    .rest
                    .starts_with([' ', '\t', '\n', '\x0b', '\x0c', '\r'])
            {
                self.rest = &self.rest[1..];
            } else {
                return;
            }
        }
    }

    /// Takes syntax, which quoted text is not.
    pub(super) fn eat(&mut self, syntax: &str) -> bool {
        let rest = self.rest.strip_prefix(syntax).filter(|_| !self.is_quoting);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    pub(super) fn copy_one_of(&mut self, signs: &[&str]) -> bool {
        let sign = signs.iter().find(|sign| self.eat(sign));
        self.out.extend(sign.copied());
        sign.is_some()
    }

    pub(super) fn next(&mut self) -> Result<char> {
        let mut characters = self.rest.chars();
        let character = characters
            .next()
            .ok_or_else(|| self.invalid("it ends too early"))?;
        self.rest = characters.as_str();
        Ok(character)
    }

    pub(super) fn until(&mut self, end: char) -> Result<String> {
        let missing = || self.invalid(format!("`{end}` is missing"));
        let (text, rest) = self.rest.split_once(end).ok_or_else(missing)?;
        self.rest = rest;
        Ok(text.to_owned())
    }

    pub(super) fn invalid(&self, problem: impl std::fmt::Display) -> Error {
        let position = self.pattern[..self.pattern.len() - self.rest.len()]
            .chars()
            .count();
        Error::config(format!(
            "invalid regular expression near its character {position}: {problem}"
        ))
    }
}

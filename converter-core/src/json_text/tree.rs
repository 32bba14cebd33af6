//! Builds the tree in one pass, over a text whose syntax `serde_json` has checked.

use indexmap::IndexMap;
use serde::de::IgnoredAny;

use super::Json;
use crate::{Error, Limits, Result};

pub(super) fn parse(text: &str, limits: &Limits, span: usize) -> Result<Json> {
    // Once the syntax is known to be right, the cursor can skip commas and colons like spaces.
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| not_json(&error))?;
    Cursor {
        rest: text,
        limits,
        span: span.max(1),
    }
    .value(0)
}

struct Cursor<'a> {
    rest: &'a str,
    limits: &'a Limits,
    span: usize,
}

impl<'a> Cursor<'a> {
    /// Reads a value that is inside `depth` containers.
    fn value(&mut self, depth: usize) -> Result<Json> {
        // The limit counts levels of the schema, not of JSON. One level is allowed to spare.
        self.limits
            .check_nesting(depth.saturating_sub(self.span).div_ceil(self.span))?;
        match self.next_token() {
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self.array(depth + 1),
            Some(b'"') => self.string().map(Json::String),
            _ => Ok(self.word()),
        }
    }

    fn object(&mut self, depth: usize) -> Result<Json> {
        let mut members = IndexMap::new();
        self.take(1);
        while self.next_token() == Some(b'"') {
            // As in Jackson, a repeated name keeps its first place and takes its last value.
            members.insert(self.string()?, self.value(depth)?);
        }
        self.take(1);
        Ok(Json::Object(members.into_iter().collect()))
    }

    fn array(&mut self, depth: usize) -> Result<Json> {
        let mut items = Vec::new();
        self.take(1);
        while self.next_token().is_some_and(|byte| byte != b']') {
            items.push(self.value(depth)?);
        }
        self.take(1);
        Ok(Json::Array(items))
    }

    fn string(&mut self) -> Result<String> {
        // serde_json undoes the escapes, and its stream reader tells where the string ends.
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let string = strings
            .next()
            .transpose()
            .map_err(|error| not_json(&error))?;
        self.take(strings.byte_offset());
        Ok(string.unwrap_or_default())
    }

    fn word(&mut self) -> Json {
        let end = self
            .rest
            .find(|c| is_separator(c) || matches!(c, ']' | '}'));
        match self.take(end.unwrap_or(self.rest.len())) {
            "null" => Json::Null,
            "true" => Json::Boolean(true),
            "false" => Json::Boolean(false),
            number => Json::Number(number.to_owned()),
        }
    }

    /// The first byte of the next value or closing bracket.
    fn next_token(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_start_matches(is_separator);
        self.rest.bytes().next()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        taken
    }
}

fn is_separator(character: char) -> bool {
    character.is_ascii_whitespace() || matches!(character, ',' | ':')
}

fn not_json(error: &serde_json::Error) -> Error {
    Error::data(format!("it is not JSON: {error}"))
}

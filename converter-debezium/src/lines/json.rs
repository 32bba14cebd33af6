//! Reading JSON without copying it, and without showing it in errors.

use std::borrow::Cow;
use std::fmt;

use converter_core::{Error, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::Cell;

/// An object's members in order, with their values unparsed.
pub(super) struct Members<'a>(pub(super) Vec<(Name<'a>, &'a RawValue)>);

/// A string that is borrowed unless it has escapes.
#[derive(serde::Deserialize)]
pub(super) struct Name<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Marker {
    unchanged: bool,
}

pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| without_contents(&error))
}

/// A string's text; a number or a boolean counts as the text that spells it.
#[inline]
pub(super) fn cell(value: &RawValue) -> Result<Cell<'_>> {
    let json = value.get();
    Ok(match json.as_bytes() {
        // The line has been checked as JSON, so a string without escapes can be borrowed as it
        // stands.
        [b'"', inside @ .., _] if !inside.contains(&b'\\') => json[1..json.len() - 1].into(),
        [b'"', ..] => parse::<String>(json)?.into(),
        b"null" => Cell::Null,
        [b'{' | b'[', ..] => match parse(json) {
            Ok(Marker { unchanged: true }) => Cell::Unchanged,
            _ => {
                return Err(
                    Error::data(r#"expected a string, null or {"unchanged":true}"#).with_help(
                        "give an array or a JSON document as the database's text, in a string",
                    ),
                );
            }
        },
        // A number keeps its digits: the column's type decides how they are read.
        _ => json.into(),
    })
}

/// serde quotes a value of the wrong type, which may be a row's.
#[cold]
fn without_contents(error: &serde_json::Error) -> Error {
    let whole = error.to_string();
    let problem = whole
        .rsplit_once(" at line ")
        .map_or(&*whole, |(problem, _)| problem);
    let column = error.column();
    match problem.rsplit_once(", expected ") {
        _ if !error.is_data() => {
            Error::data(format!("it is not JSON: {problem} at column {column}"))
        }
        Some((found, expected)) if found.starts_with("invalid ") => {
            Error::data(format!("expected {expected} before column {column}")).with_content(found)
        }
        _ => Error::data(problem),
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MembersVisitor)
    }
}

struct MembersVisitor;

impl<'de> Visitor<'de> for MembersVisitor {
    type Value = Members<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of columns")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity(16);
        while let Some(member) = map.next_entry()? {
            members.push(member);
        }
        Ok(Members(members))
    }
}

//! PostgreSQL's arrays and `hstore`.

use std::borrow::Cow;

use converter_core::json_text::{Json, raw_members};
use converter_core::{Error, Result};

use super::expected;
use crate::Cell;

type Entry<'a> = (Cow<'a, str>, Option<Cow<'a, str>>);

/// The items of `{a,"b c",NULL}`, as text.
pub(super) fn parse_array(text: &str, delimiter: char) -> Result<Vec<Cell<'_>>> {
    let invalid = || expected("an array such as {1,2}", text);
    // An array that does not start at 1 is printed after its bounds, as in `[0:1]={a,b}`.
    let after_bounds = text
        .strip_prefix('[')
        .and_then(|bounds| bounds.split_once('='));
    let body = after_bounds
        .map_or(text, |(_, body)| body)
        .strip_prefix('{');
    let mut rest = body
        .and_then(|body| body.strip_suffix('}'))
        .ok_or_else(invalid)?;
    let mut items = Vec::new();
    while !rest.is_empty() {
        if !items.is_empty() {
            rest = rest.strip_prefix(delimiter).ok_or_else(invalid)?;
        }
        if rest.starts_with('{') {
            return Err(
                Error::data("expected an array of one dimension, found one of several").with_help(
                    "Debezium has no form for it; leave it out with `column.exclude.list`",
                ),
            );
        }
        items.push(
            token(&mut rest, delimiter)
                .ok_or_else(invalid)?
                .map_or(Cell::Null, Cell::Text),
        );
    }
    Ok(items)
}

pub(super) fn array_text(items: &[Option<Cow<'_, str>>], delimiter: char) -> String {
    let is_special = |c: char| c == delimiter || "{}\"\\ \t\n\r\x0b\x0c".contains(c);
    let item_text = |item: &Option<Cow<'_, str>>| match item.as_deref() {
        None => "NULL".to_owned(),
        Some(text) if text.is_empty() || is_null(text) || text.contains(is_special) => quote(text),
        Some(text) => text.to_owned(),
    };
    let items: Vec<_> = items.iter().map(item_text).collect();
    format!("{{{}}}", items.join(&delimiter.to_string()))
}

/// The entries of `"a"=>"1", "b"=>NULL`.
pub(super) fn parse_hstore(text: &str) -> Result<Vec<Entry<'_>>> {
    let read = || {
        let (mut rest, mut entries) = (text.trim(), Vec::new());
        while !rest.is_empty() {
            if !entries.is_empty() {
                rest = rest.strip_prefix(',')?;
            }
            let key = token(&mut rest, '=')??;
            rest = rest.strip_prefix("=>")?;
            entries.push((key, token(&mut rest, ',')?));
        }
        Some(entries)
    };
    read().ok_or_else(|| expected(r#"an hstore such as "a"=>"1""#, text))
}

pub(super) fn hstore_text(entries: &[Entry<'_>]) -> String {
    let entry_text = |(key, value): &Entry<'_>| {
        format!(
            "{}=>{}",
            quote(key),
            value.as_deref().map_or_else(|| "NULL".to_owned(), quote)
        )
    };
    entries
        .iter()
        .map(entry_text)
        .collect::<Vec<_>>()
        .join(", ")
}

pub(crate) fn hstore_to_json(entries: &[Entry<'_>]) -> String {
    let members = entries
        .iter()
        .map(|(key, value)| (&**key, value.as_deref().map_or(Json::Null, Json::from)));
    Json::object(members).to_string()
}

pub(crate) fn hstore_from_json(json: &str) -> Result<Vec<Entry<'static>>> {
    let read = || -> serde_json::Result<_> {
        let members = raw_members(json)?.into_iter();
        members
            .map(|(key, value)| Ok((key.into(), serde_json::from_str(value.get())?)))
            .collect()
    };
    read().map_err(|_| expected("an hstore as a JSON object of strings", json))
}

/// Takes a string in quotes, or else a word that ends before `end`, from the start of `rest`.
fn token<'a>(rest: &mut &'a str, end: char) -> Option<Option<Cow<'a, str>>> {
    let text = rest.trim_ascii_start();
    let Some(mut quoted) = text.strip_prefix('"') else {
        let word;
        (word, *rest) = text.split_at(text.find(end).unwrap_or(text.len()));
        let word = word.trim_ascii_end();
        let is_plain = !word.is_empty() && !word.contains(['"', '\\', '{', '}']);
        // Only a bare `NULL` is null. In quotes it is text.
        return is_plain.then(|| (!is_null(word)).then_some(word.into()));
    };
    let mut unescaped = Cow::Borrowed("");
    loop {
        let (plain, special) = quoted.split_at(quoted.find(['"', '\\'])?);
        unescaped += plain;
        let mut characters = special.chars();
        if characters.next() == Some('"') {
            *rest = characters.as_str().trim_ascii_start();
            return Some(Some(unescaped));
        }
        unescaped.to_mut().push(characters.next()?);
        quoted = characters.as_str();
    }
}

fn is_null(word: &str) -> bool {
    word.eq_ignore_ascii_case("NULL")
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\""))
}

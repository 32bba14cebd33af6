//! Finds options among those that the parser of texts leaves uninterpreted.

use prost_types::UninterpretedOption;

use super::Params;
use super::source::{LIST, TokenKind, tokens, unescape};

/// The value of an option such as `packed = true`.
pub(super) fn switch(options: &[UninterpretedOption], name: &str) -> Option<bool> {
    let is_it = |option: &&UninterpretedOption| matches!(&option.name[..], [only] if only.name_part == name && !only.is_extension);
    options
        .iter()
        .find(is_it)
        .map(|option| option.identifier_value() == "true")
}

/// Each feature of an edition with its value, from `features.NAME = …` or `features = { … }`.
pub(super) fn features(options: &[UninterpretedOption]) -> Vec<(&str, &str)> {
    let mut features = Vec::new();
    for option in options {
        match &option.name[..] {
            [set, ..] if set.is_extension || set.name_part != "features" => {}
            [_, feature] => features.push((&*feature.name_part, option.identifier_value())),
            [_] => {
                let words = tokens(option.aggregate_value());
                let words: Vec<_> = words.filter(|(kind, _)| *kind == TokenKind::Word).collect();
                features.extend(words.windows(2).map(|pair| (pair[0].1, pair[1].1)));
            }
            _ => {}
        }
    }
    features
}

/// Adds the `params` of `(confluent.field_meta)`, however they are spelled.
pub(super) fn add_params(options: &[UninterpretedOption], params: &mut Params) {
    // This collects `(confluent.field_meta).params.key = …` and `.value = …`, which are two
    // options.
    let mut loose = Entry::default();
    for option in options {
        let Some((extension, members)) = option.name.split_first() else {
            continue;
        };
        let name = extension.name_part.trim_start_matches('.');
        if !extension.is_extension || !matches!(name, "confluent.field_meta" | "field_meta") {
            continue;
        }
        let path: Vec<_> = members
            .iter()
            .map(|member| member.name_part.as_str())
            .collect();
        match path[..] {
            [] => scan(option.aggregate_value(), path, params),
            ["params"] => match option.aggregate_value().strip_prefix(LIST) {
                Some(list) => scan(&format!("params{list}"), Vec::new(), params),
                // The parser strips the outer braces, and `scan` ends an entry at the closing one.
                None => scan(&format!("{} }}", option.aggregate_value()), path, params),
            },
            ["params", member] => loose.append(member, option.string_value()),
            _ => {}
        }
    }
    loose.finish(params);
}

/// Walks a message in text format. `path` names the members that it lies in.
fn scan<'a>(text: &'a str, mut path: Vec<&'a str>, params: &mut Params) {
    let mut entry = Entry::default();
    let (mut member, mut previous) = ("", "");
    for (kind, token) in tokens(text).filter(|(kind, _)| *kind != TokenKind::Space) {
        let is_in_entry = path == ["params"];
        match (kind, token) {
            (TokenKind::Word, _) if previous == ":" && is_in_entry => {
                entry.append(member, token.as_bytes());
            }
            (TokenKind::Word, _) => member = token,
            (TokenKind::Quoted, _) if is_in_entry => {
                let inside = token.get(1..token.len() - 1).unwrap_or_default();
                entry.append(member, &unescape(inside));
            }
            (_, "{" | "<") => path.push(member),
            (_, "}" | ">") => {
                if is_in_entry {
                    std::mem::take(&mut entry).finish(params);
                }
                // The next message of a list belongs to the same member.
                member = path.pop().unwrap_or_default();
            }
            _ => {}
        }
        previous = token;
    }
}

#[derive(Default)]
struct Entry {
    key: Vec<u8>,
    value: Vec<u8>,
}

impl Entry {
    /// Strings that follow each other are one.
    fn append(&mut self, member: &str, text: &[u8]) {
        match member {
            "key" => self.key.extend(text),
            "value" => self.value.extend(text),
            _ => {}
        }
    }

    fn finish(self, params: &mut Params) {
        if !self.key.is_empty() {
            params.push(
                &String::from_utf8_lossy(&self.key),
                String::from_utf8_lossy(&self.value),
            );
        }
    }
}

//! Protobuf Editions: their features, and their texts in a syntax that the parser knows.

use converter_core::text::Quoted;
use converter_core::{Error, Result};
use prost_types::UninterpretedOption;

use super::descriptor::FeatureSet;
use super::source::{TokenKind, tokens};
use super::{Label, options};

/// What a descriptor of any edition has as its syntax.
pub(super) const SYNTAX: &str = "editions";

/// The known editions, with their numbers in a descriptor. A later one is refused, since it may
/// have other defaults.
const EDITIONS: [(&str, i32); 2] = [("2023", 1000), ("2024", 1001)];

/// How fields and enums are encoded, unless their own options say otherwise.
#[derive(Clone, Copy)]
pub(super) struct Features {
    /// The label of a field that is written without one.
    pub(super) label: Label,
    pub(super) is_closed: bool,
    pub(super) is_packed: bool,
    pub(super) is_group: bool,
}

impl Features {
    pub(super) fn of_syntax(syntax: &str, edition: i32) -> Result<Self> {
        let (label, is_proto2) = match syntax {
            "" | "proto2" => (Label::Optional, true),
            "proto3" => (Label::Plain, false),
            SYNTAX if EDITIONS.iter().any(|&(_, known)| known == edition) => {
                (Label::Optional, false)
            }
            SYNTAX => return Err(unknown(&edition.to_string())),
            other => {
                return Err(Error::data(format!(
                    "the syntax {} is unknown",
                    Quoted(other)
                )));
            }
        };
        Ok(Self {
            label,
            is_closed: is_proto2,
            is_packed: !is_proto2,
            is_group: false,
        })
    }

    /// These, changed by the options of a descriptor or of a text.
    pub(super) fn with(mut self, set: Option<FeatureSet>, in_text: &[UninterpretedOption]) -> Self {
        let set = set.unwrap_or_default();
        // A descriptor numbers each feature's values from 1, and has 0 where it is not set.
        let named = |feature, number: i32, values: &[&'static str]| {
            Some((
                feature,
                *values.get(usize::try_from(number).ok()?.checked_sub(1)?)?,
            ))
        };
        let described = [
            named(
                "field_presence",
                set.field_presence,
                &["EXPLICIT", "IMPLICIT", "LEGACY_REQUIRED"],
            ),
            named("enum_type", set.enum_type, &["OPEN", "CLOSED"]),
            named(
                "repeated_field_encoding",
                set.repeated_field_encoding,
                &["PACKED", "EXPANDED"],
            ),
            named(
                "message_encoding",
                set.message_encoding,
                &["LENGTH_PREFIXED", "DELIMITED"],
            ),
        ];
        for feature in options::features(in_text)
            .into_iter()
            .chain(described.into_iter().flatten())
        {
            match feature {
                ("field_presence", "IMPLICIT") => self.label = Label::Plain,
                ("field_presence", "LEGACY_REQUIRED") => self.label = Label::Required,
                ("field_presence", _) => self.label = Label::Optional,
                ("enum_type", value) => self.is_closed = value == "CLOSED",
                ("repeated_field_encoding", value) => self.is_packed = value == "PACKED",
                ("message_encoding", value) => self.is_group = value == "DELIMITED",
                _ => {}
            }
        }
        self
    }
}

/// What a pair of braces holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    File,
    Fields,
    Enum,
    /// A oneof, a service or an option's value, which are the same in proto2.
    Other,
}

/// A text's edition, and the text as proto2 spells it. `None` if it has no edition.
///
/// The features stay, as options. `text` has no comments, and every token stays on its line.
pub(super) fn as_proto2(text: &str) -> Result<Option<(i32, String)>> {
    let is_not_space = |(kind, _): &(TokenKind, &str)| *kind != TokenKind::Space;
    let start: Vec<_> = tokens(text)
        .filter(is_not_space)
        .map(|(_, token)| token)
        .take(3)
        .collect();
    let ["edition", "=", name] = start[..] else {
        return Ok(None);
    };
    let name = name.trim_matches(['"', '\'']);
    let &(_, edition) = EDITIONS
        .iter()
        .find(|(known, _)| *known == name)
        .ok_or_else(|| unknown(name))?;

    let mut proto2 = String::with_capacity(text.len());
    // `keyword` is the first token of the current statement, and `None` at its start.
    let (mut rest, mut blocks, mut keyword) = (tokens(text), Vec::new(), None);
    while let Some((kind, token)) = rest.next() {
        let block = blocks.last().copied().unwrap_or(Block::File);
        let next = || rest.clone().find(is_not_space).map(|(_, next)| next);
        match (kind, keyword, token) {
            _ if block == Block::Other => proto2.push_str(token),
            (TokenKind::Word, None, "export" | "local")
                if matches!(next(), Some("message" | "enum")) =>
            {
                continue;
            }
            (TokenKind::Word, None, "edition") if block == Block::File => proto2.push_str("syntax"),
            (TokenKind::Quoted, Some("edition"), _) if block == Block::File => {
                proto2.push_str("\"proto2\"");
            }
            (TokenKind::Word, Some("import"), "option") => {}
            (TokenKind::Word, Some("reserved"), _) if is_reserved_name(token, &proto2) => {
                proto2.extend(["\"", token, "\""]);
            }
            (TokenKind::Word, None, _) if block == Block::Fields && needs_label(token, next()) => {
                proto2.extend(["optional ", token]);
            }
            _ => proto2.push_str(token),
        }
        match token {
            "{" => blocks.push(match keyword {
                _ if block == Block::Other => Block::Other,
                Some("message" | "extend") => Block::Fields,
                Some("enum") => Block::Enum,
                _ => Block::Other,
            }),
            "}" => _ = blocks.pop(),
            _ => {}
        }
        keyword = match token {
            "{" | "}" | ";" => None,
            _ => keyword.or((kind != TokenKind::Space).then_some(token)),
        };
    }
    Ok(Some((edition, proto2)))
}

/// Whether a statement in a message that begins with these tokens is a field without a label.
fn needs_label(first: &str, second: Option<&str>) -> bool {
    match first {
        "map" => second != Some("<"),
        "enum" | "extend" | "extensions" | "message" | "oneof" | "option" | "optional"
        | "repeated" | "required" | "reserved" => false,
        _ => true,
    }
}

/// A name is at the start of the list or after a comma, where `to` and `max` never are.
fn is_reserved_name(word: &str, before: &str) -> bool {
    let before = before.trim_end();
    super::names::is_identifier(word) && (before.ends_with(',') || before.ends_with("reserved"))
}

fn unknown(edition: &str) -> Error {
    Error::data(format!(
        "the Protobuf edition {} is unknown",
        Quoted(edition)
    ))
    .with_help("register the schema in the edition 2023 or 2024, or as proto2 or proto3")
}

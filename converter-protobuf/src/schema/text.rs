//! Parses a `.proto` text into a descriptor.
//!
//! Like protoc, the parser stops at 31 levels of messages, but Java writes and reads deeper ones.
//! Those are cut out, parsed as files of their own, and then put back.

use converter_core::text::Quoted;
use converter_core::text::without_byte_order_mark;
use converter_core::{Error, Limits, Result};
use prost::Message as _;

use super::descriptor::{FileDescriptor, MessageDescriptor};
use super::editions;
use super::source::{self, TokenKind};

/// How many levels of messages one piece has. The parser stops at 31.
const LEVELS_PER_PIECE: usize = 24;
/// Follows the name of a message that was cut out, and is followed by the position of its piece.
const CUT: &str = "_0cut0_";

/// The file or one of its messages, less the messages that lie too deep inside.
#[derive(Default)]
struct Piece {
    text: String,
    lines_before: usize,
    /// How many braces are open around it.
    depth: usize,
}

pub(super) fn parse(text: &str, limits: &Limits) -> Result<FileDescriptor> {
    let text = source::escape_for_parser(without_byte_order_mark(text));
    let edition = editions::as_proto2(&text)?;
    let (edition, text) = edition.map_or((None, text), |(edition, text)| (Some(edition), text));
    let pieces = cut(&text, limits)?;
    let mut file = pieces[0].parse("")?;
    let syntax = if file.syntax == "proto3" {
        r#"syntax = "proto3";"#
    } else {
        ""
    };
    let parsed = pieces[1..]
        .iter()
        .map(|piece| Ok(piece.parse(syntax)?.messages.pop()));
    reinsert(&mut file.messages, &mut parsed.collect::<Result<Vec<_>>>()?);
    if let Some(edition) = edition {
        (file.syntax, file.edition) = (editions::SYNTAX.to_owned(), edition);
    }
    Ok(file)
}

/// The file's piece comes first.
fn cut(text: &str, limits: &Limits) -> Result<Vec<Piece>> {
    let mut pieces = vec![Piece::default()];
    let (mut current, mut enclosing) = (0, Vec::new());
    let (mut depth, mut lines, mut recent) = (0_usize, 0, ["", ""]);
    for (kind, token) in source::tokens(text) {
        if let ("{", ["message", name]) = (token, recent) {
            limits.check_nesting(depth + 1)?;
            if depth >= pieces[current].depth + LEVELS_PER_PIECE {
                let stub = format!("{CUT}{} {{}}", pieces.len() - 1);
                pieces[current].end_name_with(&stub);
                enclosing.push(std::mem::replace(&mut current, pieces.len()));
                pieces.push(Piece {
                    text: format!("message {name}"),
                    lines_before: lines,
                    depth,
                });
            }
        }
        pieces[current].text.push_str(token);
        match token {
            "\n" => lines += 1,
            "{" => depth += 1,
            "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if let Some(outer) = enclosing.pop_if(|_| depth == pieces[current].depth) {
            // The outer piece gets the lines that were cut out, so its errors have the right line.
            let line_ends = "\n".repeat(lines - pieces[current].lines_before);
            pieces[outer].text.push_str(&line_ends);
            current = outer;
        }
        if kind != TokenKind::Space {
            recent = [recent[1], token];
        }
    }
    Ok(pieces)
}

/// Puts each message that was cut out in the place of its stub.
fn reinsert(messages: &mut [MessageDescriptor], cut_out: &mut [Option<MessageDescriptor>]) {
    for message in messages {
        let position = message
            .name
            .rsplit_once(CUT)
            .and_then(|(_, at)| at.parse::<usize>().ok());
        if let Some(whole) = position.and_then(|position| cut_out.get_mut(position)?.take()) {
            *message = whole;
        }
        reinsert(&mut message.messages, cut_out);
    }
}

impl Piece {
    /// Appends to the name that the text ends with, before any space.
    fn end_name_with(&mut self, suffix: &str) {
        self.text.insert_str(self.text.trim_end().len(), suffix);
    }

    fn parse(&self, syntax: &str) -> Result<FileDescriptor> {
        let text = format!("{syntax}{}", self.text);
        let mut parsed = protox_parse::parse("", &text).map_err(|error| {
            let end = error.span().map_or(text.len(), |span| span.start);
            let lines = text.bytes().take(end).filter(|&byte| byte == b'\n').count();
            let (line, problem) = (
                self.lines_before + lines + 1,
                source::unescape_name(&error.to_string()),
            );
            Error::data(format!(
                "the schema is not valid Protobuf: line {line}: {}",
                Quoted(&problem)
            ))
        })?;
        parsed.source_code_info = None;
        // The parser returns the descriptor of `prost_types`. Its bytes convert it to this crate's.
        FileDescriptor::decode(parsed.encode_to_vec().as_slice())
            .map_err(|error| Error::data(format!("the schema is not valid Protobuf: {error}")))
    }
}

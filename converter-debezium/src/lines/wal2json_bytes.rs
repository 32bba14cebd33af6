//! wal2json's `bytea`.
//!
//! wal2json cuts the first two characters from the text of a `bytea`, taking them for `\x`. Under
//! `bytea_output=escape` they are data, and what is left may well look like hexadecimal digits.

use converter_core::{Error, Loss, Result};

use super::RowLines;
use crate::{Cell, Column};

impl RowLines {
    /// Gives a `bytea` its `\x` back. Once a value has shown that the output is `escape`, no later
    /// one is trusted.
    pub(super) fn restore_bytes(&mut self, cell: &mut Cell<'_>, column: &Column) -> Result<()> {
        let Cell::Text(text) = cell else {
            return Ok(());
        };
        let is_hex = match (column.type_name(), column.base.as_deref()) {
            // The text of an array or a domain is left whole.
            ("bytea[]", _) | (_, Some("bytea[]")) => {
                let items = text.split_once('{').map_or("", |(_, items)| items);
                let mut items = items
                    .split(['{', '}', ','])
                    .filter(|it| !matches!(*it, "" | "NULL"));
                items.all(|item| item.starts_with(r#""\\x"#))
            }
            (_, Some("bytea")) if !self.allowed.contains(Loss::GUESS) => text.starts_with(r"\x"),
            ("bytea", _) | (_, Some("bytea")) => {
                if !text.starts_with('\\') {
                    text.to_mut().insert_str(0, r"\x");
                }
                text.strip_prefix(r"\x").is_some_and(|digits| {
                    digits.len() % 2 == 0
                        && digits
                            .bytes()
                            .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
                })
            }
            _ => return Ok(()),
        };
        self.has_escaped_bytes |= !is_hex;
        if self.has_escaped_bytes && !self.allowed.contains(Loss::GUESS) {
            return Err(escaped().in_field(column.name()));
        }
        Ok(())
    }
}

#[cold]
fn escaped() -> Error {
    Error::data(
        "the log was read under `bytea_output=escape`, of which wal2json cuts off the start",
    )
    .with_help("read it again with `PGOPTIONS='-c bytea_output=hex'`")
}

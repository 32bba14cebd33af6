//! How names are spelled.

use std::fmt::Write as _;

const ENTRY: &str = "Entry";

/// What follows the last dot.
pub(crate) fn short(name: &str) -> &str {
    split(name).1
}

/// What stands before the last dot, and what follows it.
pub(crate) fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// The full name of `name` inside a package or a message.
pub(crate) fn join(scope: &str, name: &str) -> String {
    if scope.is_empty() {
        name.to_owned()
    } else {
        format!("{scope}.{name}")
    }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Registries allow more here than protoc does: hyphens, and digits in front.
pub(crate) fn is_package(name: &str) -> bool {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    name.split('.')
        .all(|part| !part.is_empty() && part.bytes().all(is_legal))
}

/// What stands before the number in the symbol for a number that an enum lacks.
pub(crate) fn unknown_symbol_prefix(of_enum: &str) -> String {
    format!("UNKNOWN_ENUM_VALUE_{}_", short(of_enum))
}

/// Makes an identifier of any name, as `scrub.invalid.names` does.
pub(crate) fn scrub(name: &str) -> String {
    let needs_letter = name.starts_with(|first: char| first.is_ascii_digit() || first == '_');
    let mut scrubbed = String::from(if needs_letter { "x" } else { "" });
    for byte in name.bytes() {
        match byte {
            b' ' | b'-' | b'.' | b'*' | b'_' => scrubbed.push('_'),
            _ if byte.is_ascii_alphanumeric() => scrubbed.push(byte.into()),
            // Writing to a `String` cannot fail.
            _ => _ = write!(scrubbed, "_{byte:02X}"),
        }
    }
    scrubbed
}

/// The message for a map's entries: `unit_prices` gives `UnitPricesEntry`, `byID` gives `byIDEntry`.
pub(crate) fn entry_of_map(map: &str) -> String {
    if !map.contains('_') {
        return format!("{map}{ENTRY}");
    }
    let mut entry = String::new();
    for part in map.split('_') {
        let mut letters = part.chars();
        entry.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        entry.extend(letters.map(|letter| letter.to_ascii_lowercase()));
    }
    entry + ENTRY
}

pub(crate) fn is_entry(message: &str) -> bool {
    message.ends_with(ENTRY)
}

/// The name of the map for an entry message. As in Java, this does not undo `entry_of_map` exactly:
/// `byIDEntry` gives `by_i_d`.
pub(crate) fn map_of_entry(entry: &str) -> String {
    let (scope, name) = split(entry.strip_suffix(ENTRY).unwrap_or(entry));
    let mut map = String::new();
    for (index, letter) in name.char_indices() {
        if index > 0 && letter.is_ascii_uppercase() {
            map.push('_');
        }
        map.push(letter.to_ascii_lowercase());
    }
    join(scope, &map)
}

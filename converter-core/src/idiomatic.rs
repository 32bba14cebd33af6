//! The parameters that ask a format for the schema text that a person would write.
//!
//! By default a converter registers the text that Java's does. The schema of a
//! [`ConnectSchema`](crate::ConnectSchema) type has no Java counterpart to match, so a typed codec
//! marks it. It then gets enums and no `connect.*` properties in Avro, `required` and `definitions`
//! in JSON Schema, and `map<>`, comments and top-level types in Protobuf.

use crate::SchemaRef;

/// Marks the root of such a schema.
pub const ROOT: &str = "kconv.idiomatic";
/// The name of a type that is defined once, and referred to wherever it is used.
pub const DEFINITION: &str = "kconv.idiomatic.definition";
/// The doc of a type, since a schema's own doc is that of its field. After a point and a symbol, it
/// is that symbol's doc.
pub const DOC: &str = "kconv.idiomatic.doc";
/// A string's `format` in JSON Schema.
pub const FORMAT: &str = "kconv.idiomatic.format";

/// Whether the schema has the parameter [`ROOT`].
pub fn is_marked(root: SchemaRef<'_>) -> bool {
    root.parameter(ROOT).is_some()
}

/// A name that Avro and Protobuf allow: `in-progress` gives `in_progress`, and `2fa` gives `_2fa`.
pub(crate) fn identifier(name: &str) -> String {
    let mut identifier = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if !identifier.starts_with(|first: char| !first.is_ascii_digit()) {
        identifier.insert(0, '_');
    }
    identifier
}

/// A name in Protobuf's style: `InProgress` gives `in_progress`, and `HTTPError` gives `http_error`.
pub fn snake_case(name: &str) -> String {
    let letters = identifier(name).into_bytes();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map_or(b'_', |before| letters[before]);
        let is_lower_next = letters.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        let starts_word = before != b'_' && (!before.is_ascii_uppercase() || is_lower_next);
        if letter.is_ascii_uppercase() && starts_word {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase().into());
    }
    snake
}

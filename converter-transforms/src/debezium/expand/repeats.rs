//! Finding the members that parsing a payload has dropped.

use converter_core::json_text::Json;

/// Whether an object of `text` has a name twice, of which `parsed` has kept only the last value.
pub(super) fn repeats_a_name(text: &str, parsed: &Json) -> bool {
    let (mut is_in_string, mut is_escaped) = (false, false);
    // In valid JSON, each colon outside a string belongs to exactly one member.
    let colons = text.bytes().filter(|&byte| {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        byte == b':' && !is_in_string
    });
    colons.count() > count_members(parsed)
}

fn count_members(json: &Json) -> usize {
    match json {
        Json::Array(items) => items.iter().map(count_members).sum(),
        Json::Object(members) => members
            .iter()
            .map(|(_, value)| 1 + count_members(value))
            .sum(),
        _ => 0,
    }
}

//! What befalls files of JSON lines on their way through editors, chats and other tools.

use serde_json::value::RawValue;

use super::message_line;

/// What to do about a line that could not be read, if its file rather than its message is at fault.
pub(super) fn advice(line: &[u8]) -> Option<&'static str> {
    match line.trim_ascii() {
        [b'`', b'`', b'`', ..] => Some("this line is a Markdown fence; remove it"),
        [b'#', b' ', ..] | [b'/', b'/', ..] => Some("JSON has no comments; remove this line"),
        line if memchr::memmem::find(line, b"}\r{").is_some() => {
            Some("the lines end with a carriage return alone; save the file with LF or CRLF")
        }
        line if is_array_of_messages(line) => {
            Some("this is one array of all the messages; `jq -c '.[]'` puts each on a line")
        }
        _ => None,
    }
}

fn is_array_of_messages(line: &[u8]) -> bool {
    let items: Vec<&RawValue> = serde_json::from_slice(line).unwrap_or_default();
    let is_envelope =
        |item: &[u8]| kconv::Format::guess(item, kconv::Side::Value, &[]) == kconv::Format::Json;
    items
        .first()
        .map(|item| item.get().as_bytes())
        .is_some_and(|item| message_line::resembles(item) || is_envelope(item))
}

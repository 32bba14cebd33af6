//! Advice for errors that are caused by the file's layout, which a converter cannot see.

use serde_json::value::RawValue;

use super::message_line;
use crate::json_parts::visit_json_parts;
use crate::{Format, Side};

/// What to do about a line that could not be read, if its file rather than its message is at fault.
pub(super) fn on_line(line: &[u8]) -> Option<&'static str> {
    match line.trim_ascii() {
        [b'`', b'`', b'`', ..] => Some("this line is a Markdown fence; remove it"),
        [b'#', b' ', ..] | [b'/', b'/', ..] => Some("JSON has no comments; remove this line"),
        b"," | b"]" => Some("a comma or a bracket is one too many here; remove it"),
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
    let (Ok(line), [b'[', ..]) = (str::from_utf8(line), line) else {
        return false;
    };
    // The first item decides most cases, so a huge array is seldom read to its end.
    let mut items = serde_json::Deserializer::from_str(&line[1..]).into_iter::<&RawValue>();
    let starts_with_message = items.next().and_then(Result::ok).is_some_and(|item| {
        message_line::resembles(item.get())
            || Format::guess(item.get().as_bytes(), Side::Value, &[]) == Format::Json
    });
    starts_with_message && visit_json_parts(line, |_, _| {}).is_ok()
}

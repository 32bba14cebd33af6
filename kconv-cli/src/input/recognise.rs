//! Telling a file's framing from its start.

use kconv::Result;
use kconv::avro::internal::MAGIC as AVRO_FILE_MAGIC;

use super::source::Source;
use super::split::{BYTE_ORDER_MARK, text_frame_length};
use super::{Contents, message_line};
use crate::framing::Framing;

pub(super) fn framing(source: &mut Source, contents: Contents) -> Result<Framing> {
    source.fill_while(|start| start.len() < 4 && !start.contains(&b'\n'))?;
    match source.pending[..] {
        _ if source.pending.starts_with(&AVRO_FILE_MAGIC) => return Ok(Framing::AvroFile),
        // No text starts as a length of under 128 MiB does, or as a tombstone's.
        [0..8, ..] | [0xff, 0xff, 0xff, 0xff, ..] => return Ok(Framing::LengthPrefixed),
        _ => {}
    }
    // Looking again after every read of a very long line would take quadratic time.
    let mut next_look = 0;
    source.fill_while(|start| {
        if start.len() < next_look {
            return true;
        }
        next_look = if start.len() > 1 << 20 { start.len() * 2 } else { 0 };
        start.len() < contents.frame_limit && first_document(start, false).is_none()
    })?;
    let is_message = first_document(&source.pending, true).is_some_and(message_line::resembles);
    Ok(if is_message { Framing::Messages } else { Framing::Lines })
}

fn first_document(start: &[u8], has_ended: bool) -> Option<&[u8]> {
    let start = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start();
    text_frame_length(start, false, has_ended).map(|length| &start[..length])
}

//! The events in the control topic of Java's sink.
//!
//! One is `C2 01`, an Avro schema after its length in two bytes, and a record
//! that starts with `id`, `type` and `timestamp`. Apache's has `group_id` next,
//! and Tabular's has it last.

const MAGIC: &[u8] = &[0xc2, 0x01];
const ID_LENGTH: usize = 16;
/// `DATA_WRITTEN`, or Tabular's `COMMIT_RESPONSE`.
const LISTS_FILES: u64 = 1;

/// Whether an event lists files that a task of this group has written.
pub(super) fn lists_files_of(event: &[u8], group: &str) -> bool {
    let is_match = || {
        let (length, rest) = event.strip_prefix(MAGIC)?.split_first_chunk()?;
        let mut rest = rest.get(usize::from(u16::from_be_bytes(*length)) + ID_LENGTH..)?;
        let (event_type, _timestamp) = (read_long(&mut rest)?, read_long(&mut rest)?);
        let name = avro_string(group);
        Some(event_type == LISTS_FILES && (rest.starts_with(&name) || rest.ends_with(&name)))
    };
    is_match().unwrap_or(false)
}

/// An Avro long that is not negative.
fn read_long(bytes: &mut &[u8]) -> Option<u64> {
    let length = 1 + bytes.iter().take(10).position(|it| it & 0x80 == 0)?;
    let groups = bytes.split_off(..length)?.iter().rev();
    Some(groups.fold(0, |all, it| all << 7 | u64::from(it & 0x7f)) >> 1)
}

fn avro_string(text: &str) -> Vec<u8> {
    let (mut length, mut bytes) = (text.len() << 1, Vec::new());
    while length >= 0x80 {
        bytes.push(length as u8 | 0x80);
        length >>= 7;
    }
    bytes.push(length as u8);
    [&bytes, text.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(event_type: u8, rest: &[&[u8]]) -> Vec<u8> {
        let head: [&[u8]; 4] = [MAGIC, b"\0\x02{}", &[7; 16], &[event_type << 1, 0x80, 0x01]];
        [head.concat(), rest.concat()].concat()
    }

    #[test]
    fn only_files_of_the_group_count() {
        let group = "g".repeat(70);
        let name = [b"\x8c\x01", group.as_bytes()].concat();
        let apache = event(1, &[&name, b"files"]);
        assert!(lists_files_of(&apache, &group));
        assert!(lists_files_of(&event(1, &[b"files", &name]), &group));
        assert!(!lists_files_of(&event(2, &[&name, b"files"]), &group));
        assert!(!lists_files_of(&apache, &group[1..]));
        assert!((0..90).all(|length| !lists_files_of(&apache[..length], &group)));
    }
}

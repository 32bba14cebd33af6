//! The events in the control topic of Java's sink.
//!
//! One is `C2 01`, an Avro schema after its length in two bytes, and a record
//! that starts with `id`, `type` and `timestamp`. Apache's has `group_id` next,
//! and Tabular's has it last. The payload starts with the id of its round.

const MAGIC: &[u8] = &[0xc2, 0x01];
const ID_LENGTH: usize = 16;
/// `DATA_WRITTEN`, or Tabular's `COMMIT_RESPONSE`.
const LISTS_FILES: u64 = 1;
/// `COMMIT_COMPLETE`, which follows the commit of the coordinator's offsets.
const ENDS_ROUND: u64 = 4;

/// The latest of one group's events, in whatever order they are read.
#[derive(Default)]
pub(super) struct Rounds {
    files: Option<Event>,
    end: Option<Event>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    timestamp: u64,
    round: [u8; ID_LENGTH],
}

impl Rounds {
    pub(super) fn add(&mut self, event: &[u8], group: &str) {
        match read(event, group) {
            Some((LISTS_FILES, event)) => self.files = self.files.max(Some(event)),
            Some((ENDS_ROUND, event)) => self.end = self.end.max(Some(event)),
            _ => {}
        }
    }

    /// Whether a task has listed files.
    pub(super) fn has_files(&self) -> bool {
        self.files.is_some()
    }

    /// Whether the round of the last files, or a later one, has ended. The ids
    /// come first, as the clocks of two workers may differ.
    pub(super) fn has_ended(&self) -> bool {
        (self.files.zip(self.end))
            .is_some_and(|(files, end)| end.round == files.round || end.timestamp > files.timestamp)
    }
}

/// An event of this group, with its type.
fn read(event: &[u8], group: &str) -> Option<(u64, Event)> {
    let (length, rest) = event.strip_prefix(MAGIC)?.split_first_chunk()?;
    let mut rest = rest.get(usize::from(u16::from_be_bytes(*length)) + ID_LENGTH..)?;
    let (event_type, timestamp) = (read_long(&mut rest)?, read_long(&mut rest)?);
    let name = avro_string(group);
    let payload = (rest.strip_prefix(&*name)).or_else(|| rest.strip_suffix(&*name))?;
    let round = *payload.first_chunk()?;
    Some((event_type, Event { timestamp, round }))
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

    fn event(event_type: u8, timestamp: u8, rest: &[&[u8]]) -> Vec<u8> {
        let numbers = [event_type << 1, 0x80, timestamp];
        [MAGIC, b"\0\x02{}", &[7; 16], &numbers, &rest.concat()].concat()
    }

    fn rounds(events: &[&[u8]], group: &str) -> Rounds {
        let mut rounds = Rounds::default();
        events.iter().for_each(|it| rounds.add(it, group));
        rounds
    }

    #[test]
    fn only_files_of_the_group_count() {
        let group = "g".repeat(70);
        let (name, payload) = ([b"\x8c\x01", group.as_bytes()].concat(), [1; 20]);
        let has_files = |event: &[u8], group| rounds(&[event], group).has_files();
        let apache = event(1, 1, &[&name, &payload]);
        assert!(has_files(&apache, &group));
        assert!(has_files(&event(1, 1, &[&payload, &name]), &group));
        assert!(!has_files(&event(2, 1, &[&name, &payload]), &group));
        assert!(!has_files(&apache, &group[1..]));
        assert!((0..110).all(|length| !has_files(&apache[..length], &group)));
    }

    #[test]
    fn files_are_committed_by_the_end_of_their_round_or_of_a_later_one() {
        let of_round = |event_type, time, round| event(event_type, time, &[b"\x02g", &[round; 16]]);
        let files = of_round(1, 5, 2);
        assert!(!rounds(&[&files], "g").has_ended());
        for (time, round, has_ended) in [(4, 1, false), (4, 2, true), (9, 3, true)] {
            let end = of_round(4, time, round);
            assert_eq!(rounds(&[&end, &files], "g").has_ended(), has_ended);
        }
    }
}

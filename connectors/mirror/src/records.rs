//! The records of MirrorMaker's own topics, byte for byte as Java writes them.
//!
//! Numbers are big-endian, and a string is an `i16` length and UTF-8.

use std::time::{SystemTime, UNIX_EPOCH};

use kconv::{Error, Header, Message, Result};
use kconv_kafka::TopicPartition;

use crate::translation::Run;

const VERSION: i16 = 0;
/// Holds the upstream offset at which a sync's run starts, as an `i64`. Java ignores headers.
const RUN_HEADER: &str = "kconv-1-run-start";

/// Says where the last record of a run was copied to.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct OffsetSync {
    /// On the source.
    pub(crate) partition: TopicPartition,
    pub(crate) run: Run,
}

/// A group's offset in a partition on the source, and the same place in its copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkpoint {
    pub(crate) group: String,
    /// On the target.
    pub(crate) partition: TopicPartition,
    pub(crate) upstream: i64,
    pub(crate) downstream: i64,
    pub(crate) metadata: String,
}

struct Fields<'a>(&'a [u8]);

/// Milliseconds since 1970.
pub(crate) fn now() -> i64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.map_or(0, |it| it.as_millis() as i64)
}

pub(crate) fn heartbeat<'a>(
    topic: &'a str,
    source_alias: &str,
    target_alias: &str,
    millis: i64,
) -> Result<Message<'a>> {
    let key = [string(source_alias)?, string(target_alias)?].concat();
    let value = [&VERSION.to_be_bytes()[..], &millis.to_be_bytes()].concat();
    let mut message = message(topic, key, value);
    message.timestamp = Some(millis);
    Ok(message)
}

impl OffsetSync {
    /// Unlike the other two, it has no version.
    pub(crate) fn encode<'a>(&self, topic: &'a str) -> Result<Message<'a>> {
        let run = self.run;
        let value = [run.upstream, run.downstream].map(i64::to_be_bytes);
        let mut message = message(topic, partition(&self.partition)?, value.concat());
        if run.start < run.upstream {
            let start = run.start.to_be_bytes().to_vec();
            message.headers.push(Header::new(RUN_HEADER, Some(start)));
        }
        Ok(message)
    }

    pub(crate) fn decode(message: &Message<'_>) -> Result<Self> {
        let mut value = Fields::of(message.value.as_deref());
        let (upstream, downstream) = (value.long()?, value.long()?);
        let start = match message.headers.iter().find(|it| it.name == RUN_HEADER) {
            Some(header) => Fields::of(header.value.as_deref()).long()?,
            None => upstream,
        };
        Ok(Self {
            partition: Fields::of(message.key.as_deref()).partition()?,
            run: Run::checked(start, upstream, downstream)
                .ok_or_else(|| Error::data("its offsets are impossible"))?,
        })
    }
}

impl Checkpoint {
    pub(crate) fn encode<'a>(&self, topic: &'a str) -> Result<Message<'a>> {
        let key = [string(&self.group)?, partition(&self.partition)?].concat();
        let offsets = [self.upstream, self.downstream].map(i64::to_be_bytes);
        let metadata = string(&self.metadata)?;
        let value = [&VERSION.to_be_bytes(), offsets.as_flattened(), &metadata].concat();
        Ok(message(topic, key, value))
    }

    pub(crate) fn decode(message: &Message<'_>) -> Result<Self> {
        let mut key = Fields::of(message.key.as_deref());
        let mut value = Fields::of(message.value.as_deref());
        if i16::from_be_bytes(value.array()?) != VERSION {
            return Err(Error::data("its version is unknown"));
        }
        Ok(Self {
            group: key.string()?,
            partition: key.partition()?,
            upstream: value.long()?,
            downstream: value.long()?,
            metadata: value.string()?,
        })
    }
}

/// Java's readers look only at partition 0.
fn message(topic: &str, key: Vec<u8>, value: Vec<u8>) -> Message<'_> {
    let mut message = Message::new(topic).with_key(key).with_value(value);
    message.partition = Some(0);
    message
}

fn string(text: &str) -> Result<Vec<u8>> {
    let too_long = |_| Error::data("a name or metadata is longer than 32,767 bytes");
    let length = i16::try_from(text.len()).map_err(too_long)?;
    Ok([&length.to_be_bytes(), text.as_bytes()].concat())
}

fn partition((topic, number): &TopicPartition) -> Result<Vec<u8>> {
    Ok([&string(topic)?[..], &number.to_be_bytes()].concat())
}

impl<'a> Fields<'a> {
    fn of(bytes: Option<&'a [u8]>) -> Self {
        Self(bytes.unwrap_or_default())
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*first)
    }

    fn long(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    fn string(&mut self) -> Result<String> {
        let length = u16::from_be_bytes(self.array()?);
        let bytes = self.0.split_off(..length.into()).ok_or_else(cut_short)?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    fn partition(&mut self) -> Result<TopicPartition> {
        Ok((self.string()?, i32::from_be_bytes(self.array()?)))
    }
}

fn cut_short() -> Error {
    Error::data("it ends too early")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_bytes(message: &Message<'_>, key: &str, value: &str) {
        let found = [&message.key, &message.value].map(|it| hex::encode(it.as_ref().unwrap()));
        assert_eq!(found, [key, value].map(|it| it.replace(' ', "")));
    }

    #[test]
    fn a_heartbeat_has_javas_bytes() -> Result<()> {
        let message = heartbeat("t", "A", "B", 258)?;
        assert_bytes(&message, "0001 41 0001 42", "0000 0000000000000102");
        Ok(())
    }

    #[test]
    fn a_checkpoint_has_javas_bytes() -> Result<()> {
        let checkpoint = Checkpoint {
            group: "g".into(),
            partition: ("A.x".into(), 2),
            upstream: 7,
            downstream: 5,
            metadata: "m".into(),
        };
        let message = checkpoint.encode("t")?;
        let value = "0000 0000000000000007 0000000000000005 0001 6d";
        assert_bytes(&message, "0001 67 0003 412e78 00000002", value);
        assert_eq!(Checkpoint::decode(&message)?, checkpoint);
        Ok(())
    }

    #[test]
    fn an_offset_sync_has_javas_bytes_and_its_runs_start_in_a_header() -> Result<()> {
        let sync = OffsetSync {
            partition: ("x".into(), 2),
            run: Run::checked(4, 7, 5).unwrap(),
        };
        let mut message = sync.encode("t")?;
        let value = "0000000000000007 0000000000000005";
        assert_bytes(&message, "0001 78 00000002", value);
        let header = Header::new("kconv-1-run-start", Some(vec![0, 0, 0, 0, 0, 0, 0, 4]));
        assert_eq!(message.headers, [header]);
        assert_eq!(OffsetSync::decode(&message)?, sync);

        message.headers.clear();
        assert_eq!(OffsetSync::decode(&message)?.run.start, 7);
        Ok(())
    }

    #[test]
    fn a_record_that_is_cut_short_or_impossible_is_an_error() {
        let key = [0, 1, b'x', 0, 0, 0, 0];
        let sync = |key: &[u8], value: &[u8]| {
            OffsetSync::decode(&Message::new("t").with_key(key).with_value(value))
        };
        assert!(sync(&key, &[0; 16]).is_ok());
        assert!(sync(&key, &[0xff; 16]).is_err());
        assert!((0..16).all(|length| sync(&key, &[0; 16][..length]).is_err()));
        assert!((0..7).all(|length| sync(&key[..length], &[0; 16]).is_err()));
        assert!(Checkpoint::decode(&Message::new("t")).is_err());
    }
}
